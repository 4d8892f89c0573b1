//! The collector of the `io` family. It runs the suite's plain build under `ptrace`, and so sees
//! every system call, whether or not it is made through the C library.

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod calls;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod tally;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod tracer;

use std::time::Duration;

use super::collector::{Collector, Kind};
use crate::command::gate::runner::ask;
use crate::command::gate::runner::cargo::Executable;
use crate::command::gate::runner::protocol::{Counted, Verb};
use crate::measure::family::IO;

pub const KIND: Kind = Kind {
    families: &[&IO],
    // A program for another processor numbers its system calls differently.
    exists_on: |target| {
        cfg!(all(
            target_os = "linux",
            any(target_arch = "x86_64", target_arch = "aarch64")
        )) && target.starts_with(std::env::consts::ARCH)
            && target.contains("-linux-")
            && !target.ends_with("x32")
    },
    prepare: |subject, _| Ok(Box::new(Io(subject.timeout))),
};

#[derive(Debug)]
struct Io(Duration);

impl Collector for Io {
    fn count(&self, plain: &Executable, verb: Verb, scenario: &str) -> Result<Counted, ask::Error> {
        #[cfg(not(all(
            target_os = "linux",
            any(target_arch = "x86_64", target_arch = "aarch64")
        )))]
        use crate::command::gate::runner::child as tracer;

        let words: &[&str] = match verb {
            Verb::Run => &[verb.word(), scenario, IO.name],
            Verb::Trace => &[verb.word(), scenario, IO.name, "1"],
        };
        ask::ask(plain, words, |command| tracer::run(command, self.0))
    }
}
