//! Harnesses: the kinds of suite, each with its own way to be built, listed and run.
//!
//! To add one, implement [`Harness`] in a file or folder here, give it a variant of [`Source`] for
//! its settings, and an arm in [`prepare`].

mod adopted;
mod bench;
mod command;
mod harness;

pub use self::bench::build_settings;
pub use self::harness::{Harness, Order, Round, Spread, Suite, Taken};
use super::error::Error;
use super::spec::Source;

/// Builds the suites of one `[[suite]]`, and lists their scenarios.
pub fn prepare(order: &Order<'_>) -> Result<Vec<Suite>, Error> {
    match &order.spec.source {
        Source::Bench(bench) => bench::prepare(order, bench),
        Source::Adopted(bench, adopted) => adopted::prepare(order, bench, adopted),
        Source::Command { program, arguments } => command::prepare(order, program, arguments),
    }
}
