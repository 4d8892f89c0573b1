//! `--list`: the names of the scenarios that a check would measure.

use super::error::Failure;
use super::options::Options;
use super::source::Source;
use crate::command::gate::report::natural;
use crate::command::gate::verdict::heads::Heads;

/// Builds the suites, or reads `--from`, and names the selected scenarios in natural order.
pub fn list(options: &Options) -> Result<Vec<String>, Failure> {
    let (source, ledger) = Source::open(options)?;
    // Only a shard depends on the baseline.
    let baseline = options
        .shard
        .map(|_| ledger.read_baseline())
        .transpose()?
        .flatten();
    let selection = source.select(options, baseline.as_ref(), &Heads::default())?;
    let mut names = source.names();
    names.retain(|name| selection.includes(name));
    names.sort_by(|a, b| natural::order(a, b));
    Ok(names.into_iter().map(str::to_owned).collect())
}
