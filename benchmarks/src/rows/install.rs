//! How long `cargo install` takes, beside an earlier release.

use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::fixture::{self, Bench};
use crate::table::{Row, duration, times};
use crate::timing::{self, Contender};

/// Names the folder of the earlier release's source.
const EARLIER: &str = "CHECK_PERF_EARLIER";

pub fn rows(_: &Bench) -> Result<Vec<Row>> {
    let Some(earlier) = std::env::var_os(EARLIER) else {
        eprintln!("skipped: set {EARLIER} to a checkout of the release to compare with");
        return Ok(Vec::new());
    };
    let checkout = fixture::checkout();
    let costs = timing::interleave(1, &mut [install(&checkout), install(earlier.as_ref())])?;
    let ratio = costs[0].seconds / costs[1].seconds;
    Ok(vec![Row {
        work: "`cargo install --locked --path .`".to_owned(),
        ours: format!("{}, {}", duration(costs[0].seconds), times(ratio)),
        beside: vec![format!(
            "the earlier release {}",
            duration(costs[1].seconds)
        )],
        aim: "at most half",
        met: ratio <= 0.5,
    }])
}

/// A cold build with the crates downloaded. It installs into a folder of the benchmark's own.
fn install(source: &Path) -> Contender<'_> {
    Box::new(move || {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/install");
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        let cargo = |arguments: &[&str]| {
            let mut cargo = Command::new("cargo");
            cargo.args(arguments).current_dir(source);
            cargo
                .env("CARGO_TARGET_DIR", &folder)
                .env("CARGO_INSTALL_ROOT", &folder);
            cargo
        };
        timing::run(cargo(&["fetch", "--locked"]))?;
        Ok(timing::run(cargo(&["install", "--locked", "--offline", "--path", "."]))?.0)
    })
}
