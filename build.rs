//! Tells a suite which compiler and target built it, since either can change a count.

use std::env;
use std::error::Error;
use std::process::Command;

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
    Ok(())
}
