//! The collector of the `work` family: steps and bulk bytes.
//!
//! It builds the suite a second time, with this very program as cargo's wrapper around rustc. The
//! wrapper has LLVM add a call to each basic block, and the library reports what those counted.

mod flags;
pub mod wrapper;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use self::wrapper::Setup;
use super::collector::{self, Collector, Kind, Subject};
use crate::measure::family::{NATIVE, WORK, work::STEPS};
use crate::runner::cargo::{self, Build, Executable};
use crate::runner::protocol::{Counted, Verb};
use crate::runner::{ask, child};

pub const KIND: Kind = Kind {
    family: &WORK,
    exists_on: |target| target.contains("-linux-") && !target.contains("android"),
    prepare: |subject| prepare(subject).map_err(collector::Error::from),
};

/// The source of the functions that instrumented code calls, in the library's package.
const RUNTIME: &str = "src/measure/work/runtime.rs";
/// About how many stacks a trace of steps takes. A scenario with fewer steps gets one for each.
const SAMPLES: u64 = 50_000;

#[derive(Debug)]
struct Work {
    suites: Vec<Executable>,
    reaches_std: bool,
    timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(
        "{0}\nThat was the second build, which counts steps. To do without it, take \"work\" out of `collect` in check-perf.toml."
    )]
    Build(#[from] cargo::Error),
    #[error("cannot have cargo call this program in place of rustc: {0}")]
    Wrapper(#[from] std::io::Error),
    #[error(
        "the check-perf library that the suite is built with has no {RUNTIME}. Depend on an unaltered release of it."
    )]
    NoRuntime,
    #[error("the build that counts steps failed its self-check: {0}")]
    Proof(#[from] ask::Error),
}

/// The reply to `prove`.
#[derive(Deserialize)]
struct Proof {
    reaches_std: bool,
}

fn prepare(subject: &Subject<'_>) -> Result<Box<dyn Collector>, Error> {
    let setup = Setup {
        runtime: runtime_source(subject.plain).ok_or(Error::NoRuntime)?,
        users_wrapper: subject.build.config(subject.folder)?.rustc_wrapper(),
        is_sampling: subject.build.debug_info,
        has_native: subject.families.contains(&&NATIVE),
    };
    let suites = cargo::build(subject.folder, subject.bench, &build(subject, &setup)?)?;
    let mut reaches_std = true;
    for suite in &suites {
        let run = |command: &mut _| child::run(command, subject.timeout);
        reaches_std &= ask::ask::<Proof>(suite, &["prove"], run)?.reaches_std;
    }
    Ok(Box::new(Work {
        suites,
        reaches_std,
        timeout: subject.timeout,
    }))
}

fn runtime_source(suites: &[Executable]) -> Option<PathBuf> {
    let packages = suites.iter().flat_map(|suite| suite.packages.iter());
    let libraries = packages.filter(|package| package.id.contains(env!("CARGO_PKG_NAME")));
    let mut sources = libraries.map(|library| library.folder.join(RUNTIME));
    sources.find(|source| source.is_file())
}

/// The second build. Steps are counted before LLVM optimises, but after rustc has inlined, which it
/// does only in an optimised build that is not incremental. So those settings are fixed.
fn build(subject: &Subject<'_>, setup: &Setup) -> std::io::Result<Build> {
    let mut build = subject.build.clone();
    // Cargo does not see the wrapper's flags. Raise the number whenever they change.
    build.flavour = Some(
        match (setup.has_native, setup.is_sampling) {
            (false, false) => "work1",
            (true, false) => "native1",
            (false, true) => "work1-sampled",
            (true, true) => "native1-sampled",
        }
        .to_owned(),
    );
    // An explicit target tells the suite's crates from build scripts and procedural macros.
    if subject.bench.target.is_none() {
        build.arguments.push(format!("--target={}", subject.target));
    }
    for setting in ["opt-level=3", "lto=\"off\""] {
        let profile = subject.bench.profile();
        build
            .arguments
            .push(format!("--config=profile.{profile}.{setting}"));
    }
    build.variables.extend([
        ("CARGO_INCREMENTAL".to_owned(), "0".into()),
        ("RUSTC_WRAPPER".to_owned(), env::current_exe()?.into()),
        (
            wrapper::VARIABLE.to_owned(),
            serde_json::to_string(setup)?.into(),
        ),
    ]);
    if setup.has_native {
        let languages = ["CFLAGS", "CXXFLAGS"];
        build
            .variables
            .extend(languages.map(|name| native_flags(name, subject.target)));
    }
    Ok(build)
}

/// The variable that has the `cc` crate instrument its code. Older releases of that crate read only
/// the most specific one that is set, so this one repeats the user's flags.
fn native_flags(name: &str, target: &str) -> (String, OsString) {
    let specific = format!("{name}_{target}");
    let names = [
        &specific,
        &specific.replace('-', "_"),
        &format!("TARGET_{name}"),
        name,
    ];
    let mut flags = names.into_iter().find_map(env::var_os).unwrap_or_default();
    flags.push(" -fsanitize-coverage=trace-pc");
    (specific, flags)
}

impl Work {
    fn ask(&self, plain: &Executable, words: &[&str]) -> Result<Counted, ask::Error> {
        let suite = self.suites.iter().find(|suite| suite.is_same_target(plain));
        let mut suite = suite.ok_or(ask::Error::NoCounters)?.clone();
        suite.variation = plain.variation.clone();
        let run = |command: &mut _| child::run(command, self.timeout);
        ask::ask(&suite, words, run)
    }
}

impl Collector for Work {
    fn count(&self, plain: &Executable, verb: Verb, scenario: &str) -> Result<Counted, ask::Error> {
        let counted = self.ask(plain, &[Verb::Run.word(), scenario, WORK.name])?;
        if verb == Verb::Run {
            return Ok(counted);
        }
        let steps = counted.counters.get(STEPS).or(counted.capped.get(STEPS));
        // A scenario that ignores its steps still has its bulk bytes traced.
        let stride = steps.map_or(u32::MAX.into(), |steps| steps.0.div_ceil(SAMPLES).max(1));
        self.ask(
            plain,
            &[verb.word(), scenario, WORK.name, &stride.to_string()],
        )
    }

    fn limit(&self) -> Option<&'static str> {
        (!self.reaches_std).then_some("without the steps of std's precompiled code")
    }
}
