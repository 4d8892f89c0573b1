//! Tells a suite which compiler and target built it, since either can change a count.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

/// The `rustflags` that cargo gave this very script. It gives none in a build for a named target,
/// whose output lies in a folder of that name, apart from the scripts.
fn host_flags(target: &str) -> Result<String, Box<dyn Error>> {
    let script = env::current_exe()?.canonicalize()?;
    let output = Path::new(&env::var_os("OUT_DIR").ok_or("no OUT_DIR")?).canonicalize()?;
    let parting = output.iter().zip(&script).find(|(a, b)| a != b);
    Ok(match parting.is_some_and(|(folder, _)| folder == target) {
        true => String::new(),
        false => env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default(),
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_HARNESS").is_none() {
        return Ok(());
    }
    let output = Command::new(env::var("RUSTC")?).arg("-V").output()?;
    if !output.status.success() {
        return Err(format!("`rustc -V` failed: {}", output.status).into());
    }
    let (compiler, target) = (String::from_utf8(output.stdout)?, env::var("TARGET")?);
    println!("cargo::rustc-env=CHECK_PERF_COMPILER={}", compiler.trim());
    println!("cargo::rustc-env=CHECK_PERF_TARGET={target}");
    let host_flags = host_flags(&target)?;
    println!("cargo::rustc-env=CHECK_PERF_HOST_FLAGS={host_flags}");
    Ok(())
}
