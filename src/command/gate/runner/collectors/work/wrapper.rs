//! This program as cargo's `RUSTC_WRAPPER`, in a counting build and in one for timing.
//!
//! It adds flags to each call of rustc, so that those which cargo and the user gave survive, and
//! passes the call on through the user's own wrapper.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use super::flags::{self, Added, Driver, Product, Tools};
use super::patched::{self, Copy};
use super::toolbox::Toolbox;
use super::{linker, patches};
use crate::command::gate::runner::cargo;
use crate::command::gate::verdict::environment::Link;
use crate::runtime::source;

/// Holds a [`Setup`] as JSON. That it is set is what makes this program a wrapper.
pub const VARIABLE: &str = "CHECK_PERF_AS_RUSTC_WRAPPER";

/// What the command tells the wrapper.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub users_wrapper: Option<PathBuf>,
    /// Whether the suites are the project's own benchmarks, tests or programs, whose harness is patched.
    pub adopts: bool,
    /// `None` in a build for timing.
    pub counting: Option<Counting>,
}

#[derive(Serialize, Deserialize)]
pub struct Counting {
    /// The `rustflags` of build scripts and procedural macros, which our `--target` keeps from them.
    pub host_flags: Vec<String>,
    pub link: Link,
    /// Whether C code calls the runtime too.
    pub has_native: bool,
}

impl Setup {
    /// Names the build's folder after all that the wrapper adds, since cargo sees none of that.
    pub fn flavour(&self) -> String {
        let mut added = Vec::new();
        if let Some(Counting {
            host_flags,
            link,
            has_native,
        }) = &self.counting
        {
            for driver in [Driver::Gcc, Driver::Clang, Driver::Linker] {
                let tools = Tools {
                    link: *link,
                    has_native: *has_native,
                    runtime: Path::new("runtime"),
                    allocator: "",
                    lld: Path::new("lld"),
                    driver,
                };
                for product in Product::ALL {
                    let Added { before, after } = flags::added(product, &[], &tools);
                    added.extend(before.into_iter().chain(after));
                }
            }
            added.extend(flags::of_runtime(*link, *has_native));
            added.extend_from_slice(host_flags);
        }
        let patches = patches::ALL.iter().flat_map(patches::Patches::texts);
        let ours = source::FILES.iter().map(|(_, text)| *text).chain(patches);
        let mut hash = crc32fast::Hasher::new();
        for text in added
            .iter()
            .map(String::as_str)
            .chain(ours.map(|text| text as &str))
        {
            hash.update(text.as_bytes());
            hash.update(&[0]);
        }
        let purpose = match (&self.counting, self.adopts) {
            (None, _) => "time",
            (Some(_), true) => "own",
            (Some(_), false) => "work",
        };
        format!("{purpose}-{:08x}", hash.finalize())
    }
}

/// Runs the call of rustc that this process's arguments hold, if cargo started it as a wrapper.
pub fn run_as_wrapper() -> Option<io::Result<ExitCode>> {
    let setup = env::var(VARIABLE).ok()?;
    let call = Vec::from_iter(env::args_os().skip(1));
    Some(
        serde_json::from_str(&setup)
            .map_err(io::Error::from)
            .and_then(|setup| run(&setup, call)),
    )
}

fn run(setup: &Setup, mut call: Vec<OsString>) -> io::Result<ExitCode> {
    let arguments = expanded(&call)?;
    // A wrapper for the workspace's own crates, such as clippy, may stand before rustc.
    let is_program = |word: &&OsString| {
        !word.as_encoded_bytes().starts_with(b"-") && !word.as_encoded_bytes().starts_with(b"@")
    };
    let mut rest = call.split_off(call.iter().take_while(is_program).count());
    let rustc = Path::new(call.last().ok_or(io::ErrorKind::InvalidInput)?);
    let mut programs = (setup.users_wrapper.iter().map(|path| path.as_os_str()))
        .chain(call.iter().map(OsString::as_os_str));
    let mut command = Command::new(programs.next().ok_or(io::ErrorKind::InvalidInput)?);
    command.args(programs);

    // A build script that runs cargo passes this wrapper on, to a build that is not ours.
    let is_nested = env::var_os("CARGO_CFG_TARGET_ARCH").is_some();
    let product = flags::product(&arguments, setup.adopts).filter(|_| !is_nested);
    let (mut added, mut copy) = (Added::default(), None);
    if let Some((counting, product)) = setup.counting.as_ref().zip(product) {
        added = counting.added(product, rustc, &arguments, &mut command)?;
    }
    if setup.adopts && product.is_some() {
        if env::var_os("CARGO_PRIMARY_PACKAGE").is_some() {
            command.envs(env::vars_os().filter_map(|(name, path)| cargo::padded(name, &path)));
        }
        let mut kinds = flags::values(&arguments, "--crate-type");
        match (kinds.next(), patched::wanted()) {
            (None, _) => added.after.extend(of_harness(setup, rustc, &arguments)?),
            (Some("lib" | "rlib"), Some(patches)) => {
                let folder = Toolbox::open(rustc, &arguments)?.folder;
                let glue = folder.join(source::GLUE);
                copy = Copy::make(patches, &mut rest, &arguments, &folder, &glue)?.zip(Some(glue));
                if setup.counting.is_none() {
                    added.after.extend(flags::without_lints(&arguments));
                }
            }
            _ => {}
        }
    }
    let status = command
        .args(added.before)
        .args(rest)
        .args(added.after)
        .status()?;
    if let Some((copy, glue)) = copy.filter(|_| status.success()) {
        copy.correct_sources(&arguments, &glue)?;
    }
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}

impl Counting {
    /// The flags that make one call of rustc count.
    fn added(
        &self,
        product: Product,
        rustc: &Path,
        arguments: &[String],
        command: &mut Command,
    ) -> io::Result<Added> {
        let is_host = matches!(product, Product::HostLinked | Product::HostLibrary);
        let mut added = Added::default();
        if !is_host || self.has_native && product == Product::HostLinked {
            let toolbox = Toolbox::open(rustc, arguments)?;
            let (runtime, allocator) = toolbox.runtime(self.link, self.has_native)?;
            let (mut lld, mut driver) = (PathBuf::new(), Driver::Gcc);
            if matches!(
                product,
                Product::Suite | Product::Program | Product::OtherLinked
            ) {
                lld = linker::find_lld(&linker::libraries(rustc, None)?, &toolbox.version)?;
                driver = linker::driver(arguments);
                // `mold -run` has every linker replaced by the program that this names.
                if env::var_os("MOLD_PATH").is_some() {
                    command.env("MOLD_PATH", &lld);
                }
            }
            let tools = Tools {
                link: self.link,
                has_native: self.has_native,
                runtime: &runtime,
                allocator: &allocator,
                lld: &lld,
                driver,
            };
            added = flags::added(product, arguments, &tools);
        }
        if is_host {
            added.after.extend_from_slice(&self.host_flags);
        }
        Ok(added)
    }
}

/// The flags that give a bench or test target what its harness calls.
fn of_harness(setup: &Setup, rustc: &Path, arguments: &[String]) -> io::Result<Vec<String>> {
    let (toolbox, mut flags) = (Toolbox::open(rustc, arguments)?, Vec::new());
    if arguments.iter().any(|word| word == "--test") {
        flags.push(format!("--extern=test={}", toolbox.libtest()?.display()));
    }
    if setup.counting.is_none() {
        flags.push(format!("-Clink-arg={}", toolbox.timer()?.display()));
    }
    Ok(flags)
}

/// The arguments as text, with those that cargo has put in an `@file` because they were too many.
fn expanded(call: &[OsString]) -> io::Result<Vec<String>> {
    let mut arguments = Vec::new();
    for word in call.iter().map(|word| word.to_string_lossy()) {
        match word.strip_prefix('@') {
            Some(path) => arguments.extend(fs::read_to_string(path)?.lines().map(String::from)),
            None => arguments.push(word.into_owned()),
        }
    }
    Ok(arguments)
}
