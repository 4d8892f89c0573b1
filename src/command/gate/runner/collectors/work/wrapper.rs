//! This program as cargo's `RUSTC_WRAPPER`, in the build that counts steps.
//!
//! It adds flags to each call of rustc, so that those which cargo and the user gave survive, and
//! passes the call on through the user's own wrapper. It also compiles the runtime when a call first
//! needs it, since only the call says which compiler cargo has chosen.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

use super::flags::{self, Added, Driver, Product, Tools};
use super::{linker, std_code};
use crate::command::gate::verdict::environment::Link;
use crate::runtime::source;

/// Holds a [`Setup`] as JSON. That it is set is what makes this program a wrapper.
pub const VARIABLE: &str = "CHECK_PERF_AS_RUSTC_WRAPPER";
const LINKER_SCRIPT: &str = "align.ld";
const CACHE: &str = "modules";

/// What the collector tells the wrapper.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub users_wrapper: Option<PathBuf>,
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
        for driver in [Driver::Gcc, Driver::Clang, Driver::Linker] {
            let tools = Tools {
                link: self.link,
                has_native: self.has_native,
                runtime: Path::new("runtime"),
                cache: Path::new(CACHE),
                linker_script: Path::new(flags::LINKER_SCRIPT),
                lld: Path::new("lld"),
                driver,
            };
            for product in Product::ALL {
                let Added { before, after } = flags::added(product, &[], &tools);
                added.extend(before.into_iter().chain(after));
            }
        }
        added.extend(flags::of_runtime(self.link, self.has_native));
        let mut hash = crc32fast::Hasher::new();
        let flags = added.iter().chain(&self.host_flags).map(String::as_str);
        for text in flags.chain(source::FILES.map(|(_, text)| text)) {
            hash.update(text.as_bytes());
            hash.update(&[0]);
        }
        let family = if self.has_native { "native" } else { "work" };
        format!("{family}-{:08x}", hash.finalize())
    }
}

/// Runs the call of rustc that this process's arguments hold, if cargo started it as a wrapper.
pub fn run_as_wrapper() -> Option<io::Result<ExitCode>> {
    let setup = std::env::var(VARIABLE).ok()?;
    let call = Vec::from_iter(std::env::args_os().skip(1));
    Some(
        serde_json::from_str(&setup)
            .map_err(io::Error::from)
            .and_then(|setup| run(&setup, &call)),
    )
}

fn run(setup: &Setup, call: &[OsString]) -> io::Result<ExitCode> {
    let arguments = expanded(call)?;
    // A wrapper for the workspace's own crates, such as clippy, may stand before rustc.
    let is_program = |word: &&OsString| {
        !word.as_encoded_bytes().starts_with(b"-") && !word.as_encoded_bytes().starts_with(b"@")
    };
    let (programs, rest) = call.split_at(call.iter().take_while(is_program).count());
    let rustc = Path::new(programs.last().ok_or(io::ErrorKind::InvalidInput)?);
    let mut programs = (setup.users_wrapper.iter().map(|path| path.as_os_str()))
        .chain(programs.iter().map(OsString::as_os_str));
    let mut command = Command::new(programs.next().ok_or(io::ErrorKind::InvalidInput)?);
    command.args(programs);

    // A build script that runs cargo passes this wrapper on, to a build that is not ours.
    let is_nested = std::env::var_os("CARGO_CFG_TARGET_ARCH").is_some();
    let mut added = Added::default();
    if let Some(product) = flags::product(&arguments).filter(|_| !is_nested) {
        let is_host = matches!(product, Product::HostLinked | Product::HostLibrary);
        if !is_host || setup.has_native && product == Product::HostLinked {
            let version = linker::ask(rustc, &["-vV"])?;
            let folder = prepare_runtime(setup, rustc, &version, &arguments)?;
            let (mut lld, mut driver) = (PathBuf::new(), Driver::Gcc);
            if matches!(product, Product::Suite | Product::OtherLinked) {
                lld = linker::find_lld(&linker::libraries(rustc, None)?, &version)?;
                driver = linker::driver(&arguments);
                // `mold -run` has every linker replaced by the program that this names.
                if std::env::var_os("MOLD_PATH").is_some() {
                    command.env("MOLD_PATH", &lld);
                }
            }
            let tools = Tools {
                link: setup.link,
                has_native: setup.has_native,
                runtime: &folder.join(format!("lib{}.rlib", source::CRATE)),
                linker_script: &folder.join(LINKER_SCRIPT),
                cache: &folder.join(CACHE),
                lld: &lld,
                driver,
            };
            added = flags::added(product, &arguments, &tools);
        }
        if is_host {
            added.after.extend_from_slice(&setup.host_flags);
        }
    }
    command.args(added.before).args(rest).args(added.after);
    let code = command.status()?.code();
    let code = code.and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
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

/// Compiles the runtime for the compiler and the target of a call, unless an earlier call has.
/// Returns the folder that holds it, std's bitcode and the linker script.
fn prepare_runtime(
    setup: &Setup,
    rustc: &Path,
    version: &str,
    arguments: &[String],
) -> io::Result<PathBuf> {
    let build_folder = std::env::var_os(crate::command::gate::runner::cargo::FOLDER_VARIABLE);
    let build_folder = build_folder.ok_or_else(|| io::Error::other("no build folder is set"))?;
    let target = flags::values(arguments, "--target").next();
    let aborts = flags::codegen_values(arguments, "panic").pop() == Some("abort");
    let hash = crc32fast::hash(format!("{version}{target:?}{aborts}").as_bytes());
    let folder = Path::new(&build_folder).join(format!("{}{hash:08x}", source::FOLDER));
    let linker_script = folder.join(LINKER_SCRIPT);

    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    // The script is written last, so that a compilation which was killed is done again.
    if !fs::read(&linker_script).is_ok_and(|script| script == flags::LINKER_SCRIPT.as_bytes()) {
        for (name, text) in source::FILES {
            fs::write(folder.join(name), text)?;
        }
        let mut compile = Command::new(rustc);
        compile
            .arg(folder.join(source::ROOT))
            .args(flags::of_runtime(setup.link, setup.has_native));
        compile.args(target.map(|target| format!("--target={target}")));
        if !compile.arg("--out-dir").arg(&folder).status()?.success() {
            return Err(io::Error::other(
                "the runtime that counts steps did not compile",
            ));
        }
        if setup.link == Link::Unoptimised && target.is_some() {
            let archive = folder.join(format!("lib{}.a", flags::STD_CODE));
            std_code::collect(&linker::libraries(rustc, target)?, aborts, &archive)?;
        }
        fs::write(&linker_script, flags::LINKER_SCRIPT)?;
    }
    Ok(folder)
}
