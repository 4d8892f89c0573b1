//! This program as cargo's `RUSTC_WRAPPER`, in the build that counts steps.
//!
//! It appends flags to each call of rustc, so that those which cargo and the user gave survive, and
//! passes the call on through the user's own wrapper. It also compiles the runtime when a call first
//! needs it, since only the call says which compiler cargo has chosen.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use serde::{Deserialize, Serialize};

use super::flags::{self, Product, Tools};

/// Holds a [`Setup`] as JSON. That it is set is what makes this program a wrapper.
pub const VARIABLE: &str = "CHECK_PERF_AS_RUSTC_WRAPPER";

/// What the collector tells the wrapper.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// The runtime's source.
    pub runtime: PathBuf,
    pub users_wrapper: Option<PathBuf>,
    /// Whether the build is for `explain`, which takes a stack at every so many steps.
    pub is_sampling: bool,
    /// Whether C code calls the runtime too.
    pub has_native: bool,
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
    let rustc = call.iter().take_while(is_program).last();
    let product = flags::product(&arguments)
        .filter(|product| setup.has_native || *product != Product::HostLinked);
    let added = match product.zip(rustc) {
        None => Vec::new(),
        Some((product, rustc)) => {
            let rustc = Path::new(rustc);
            let target = flags::values(&arguments, "--target").next();
            let (runtime, linker_script) = prepare_runtime(setup, rustc, target)?;
            let libraries = PathBuf::from(ask(rustc, "--print=target-libdir")?.trim_end());
            let lld = libraries.with_file_name("bin").join("gcc-ld");
            let tools = Tools {
                runtime: &runtime,
                linker_script: &linker_script,
                lld: lld.join("ld.lld").is_file().then_some(&lld),
            };
            flags::added(product, &arguments, &tools)
        }
    };

    let users_wrapper = setup.users_wrapper.iter().map(|path| path.as_os_str());
    let mut words = users_wrapper.chain(call.iter().map(OsString::as_os_str));
    let program = words.next().ok_or(io::ErrorKind::InvalidInput)?;
    let status = Command::new(program).args(words).args(added).status()?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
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

/// Compiles the runtime for this compiler and target, unless an earlier call has. Returns it, and
/// the linker script.
fn prepare_runtime(
    setup: &Setup,
    rustc: &Path,
    target: Option<&str>,
) -> io::Result<(PathBuf, PathBuf)> {
    let build_folder = std::env::var_os(crate::runner::cargo::FOLDER_VARIABLE);
    let build_folder = build_folder.ok_or_else(|| io::Error::other("no build folder is set"))?;
    let inputs = format!(
        "{}{target:?}{}",
        ask(rustc, "-vV")?,
        fs::read_to_string(&setup.runtime)?
    );
    let name = format!("runtime-{:08x}", crc32fast::hash(inputs.as_bytes()));
    let folder = Path::new(&build_folder).join(name);
    let runtime = folder.join(format!("lib{}.rlib", flags::RUNTIME_CRATE));
    let linker_script = folder.join("align.ld");

    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    // The script is written last, so that a compilation which was killed is done again.
    if !fs::read(&linker_script).is_ok_and(|script| script == flags::LINKER_SCRIPT.as_bytes()) {
        let mut compile = Command::new(rustc);
        compile
            .arg(&setup.runtime)
            .args(flags::of_runtime(setup.is_sampling));
        compile.args(target.map(|target| format!("--target={target}")));
        if !compile.arg("--out-dir").arg(&folder).status()?.success() {
            return Err(io::Error::other(
                "the runtime that counts steps did not compile",
            ));
        }
        fs::write(&linker_script, flags::LINKER_SCRIPT)?;
    }
    Ok((runtime, linker_script))
}

/// What rustc prints for one option.
fn ask(rustc: &Path, option: &str) -> io::Result<String> {
    let output = Command::new(rustc)
        .arg(option)
        .stderr(Stdio::inherit())
        .output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(io::Error::other(format!("`rustc {option}` failed"))),
    }
}
