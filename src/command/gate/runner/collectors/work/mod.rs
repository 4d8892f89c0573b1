//! The collector of the `work` family: steps and bulk bytes.
//!
//! It builds the suite a second time, with this very program as cargo's wrapper around rustc. The
//! wrapper has LLVM add a call to each basic block, and the library reports what those counted.

mod flags;
mod linker;
pub mod wrapper;

use std::env;
use std::ffi::OsString;
use std::time::Duration;

use serde::Deserialize;

use self::wrapper::Setup;
use super::collector::{self, Collector, Kind, Subject};
use crate::command::gate::runner::cargo::{self, Build, Executable};
use crate::command::gate::runner::protocol::{Counted, Verb};
use crate::command::gate::runner::{ask, child};
use crate::measure::family::{NATIVE, WORK, work::STEPS};
use crate::runtime::source;

pub const KIND: Kind = Kind {
    family: &WORK,
    exists_on: |target| target.contains("-linux-") && !target.contains("android"),
    prepare: |subject| prepare(subject).map_err(collector::Error::from),
};

/// About how many stacks a trace of steps takes. A scenario with fewer steps gets one for each.
const SAMPLES: u64 = 50_000;

#[derive(Debug)]
struct Work {
    suites: Vec<Executable>,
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
        "this check-perf command is too old to count steps with the project's check-perf library: run `cargo install check-perf`"
    )]
    NewerLibrary,
    #[error(
        "the build that counts steps failed its self-check: the linker did not instrument std's precompiled code. \
         Use a toolchain from rustup, or take \"work\" out of `collect` in check-perf.toml."
    )]
    StdNotReached,
    #[error("the build that counts steps failed its self-check: {0}")]
    Proof(#[from] ask::Error),
}

/// The reply to `prove`.
#[derive(Deserialize)]
struct Proof {
    reaches_std: bool,
}

fn prepare(subject: &Subject<'_>) -> Result<Box<dyn Collector>, Error> {
    if (subject.listings.iter()).any(|listed| listed.runtime > source::INTERFACE) {
        return Err(Error::NewerLibrary);
    }
    let host_flags = subject
        .listings
        .first()
        .map(|listed| listed.host_flags.clone());
    let setup = Setup {
        users_wrapper: subject.site.config.rustc_wrapper(),
        host_flags: host_flags.unwrap_or_default(),
        is_sampling: subject.build.debug_info,
        has_native: subject.families.contains(&&NATIVE),
    };
    let suites = subject
        .site
        .build(subject.bench, &build(subject, &setup)?)?;
    for suite in &suites {
        let run = |command: &mut _| child::run(command, subject.timeout);
        if !ask::ask::<Proof>(suite, &["prove"], run)?.reaches_std {
            return Err(Error::StdNotReached);
        }
    }
    Ok(Box::new(Work {
        suites,
        timeout: subject.timeout,
    }))
}

/// The second build. Steps are counted before LLVM optimises, but after rustc has inlined, which it
/// does only in an optimised build that is not incremental. So those settings are fixed.
fn build(subject: &Subject<'_>, setup: &Setup) -> std::io::Result<Build> {
    let mut build = subject.build.clone();
    build.flavour = Some(setup.flavour());
    // An explicit target tells the suite's crates from build scripts and procedural macros.
    if subject.bench.target.is_none() {
        build.arguments.push(format!("--target={}", subject.target));
    }
    // The wrapper sets the level of Rust code, but a build script goes by its package's own.
    let settings = (subject.plain.iter()).flat_map(|suite| suite.speed_settings.keys());
    let packages =
        settings.filter_map(|key| key.split_once(".package.")?.1.strip_suffix(".opt-level"));
    let levels = packages.map(|package| format!("package.{package:?}.opt-level=3"));
    for setting in levels.chain(["opt-level=3", "lto=\"off\""].map(String::from)) {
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
        ask::ask(&suite, words, |command| {
            child::run(command, self.timeout).map_err(|error| match error {
                child::Error::TimedOut(after) => child::Error::TimedOutInstrumented(after),
                other => other,
            })
        })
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
}
