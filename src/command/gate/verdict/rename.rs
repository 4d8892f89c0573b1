//! Works out what `--rename OLD=NEW` means, and whether it may be done.
//!
//! A rename takes a name out of the baseline with no retirement entry. So it must prove that the
//! scenario lives on: the old name is gone, and the new one is new and has the same counts.

use std::collections::{BTreeMap, BTreeSet};

use super::counters::Count;
use super::delta::{self, Rename};
use super::heads::Standing;
use super::reconcile::{self, Evidence};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("--rename {0:?} lacks a name. Write OLD=NEW, or 'old/*=new/*' for a group.")]
    Malformed(String),
    #[error("--rename {0:?} needs as many `*` in the new name as in the old, as in 'old/*=new/*'.")]
    Stars(String),
    #[error(
        "cannot rename {0:?}: it matches no accepted scenario. Run `check-perf` to see which scenarios have vanished."
    )]
    NoMatch(String),
    #[error(
        "a rename needs a whole run, to show that the old name is gone. Leave out --only and --shard."
    )]
    Partial,
    #[error("cannot rename {:?} to {:?}: {cause}", rename.old, rename.new)]
    Refused { rename: Rename, cause: Cause },
}

/// Why one scenario cannot be renamed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("the new name is in use. Choose another, or first retire the scenario that has it.")]
    InUse,
    #[error("{0:?} is renamed to that name too. Give each scenario a name of its own.")]
    SameTarget(String),
    #[error("it is also renamed to {0:?}. Give it one new name.")]
    Twice(String),
    #[error("the old name is still measured. Rename the scenario in its suite first.")]
    StillMeasured,
    #[error("no scenario of the new name is measured. `check-perf --list` shows the names.")]
    NotMeasured,
    #[error(
        "its reviews do not hold one set of counts for it. Update once under the old name, and then rename it."
    )]
    NotAccepted,
    #[error(
        "{counter:?} was {}, and is now {}. A rename changes no count: accept the change under the old name first, or retire the old name.",
        number(*before), number(*after)
    )]
    CountsDiffer {
        counter: String,
        before: Option<Count>,
        after: Option<Count>,
    },
}

fn number(count: Option<Count>) -> String {
    count.map_or("absent".into(), |count| count.to_string())
}

/// The new name of each scenario that `arguments` rename, by its old one.
pub fn resolve(
    arguments: &[String],
    evidence: Evidence<'_>,
) -> Result<BTreeMap<String, String>, Error> {
    let (mut by_old, mut by_new) = (BTreeMap::new(), BTreeMap::new());
    if arguments.is_empty() {
        return Ok(by_old);
    }
    if evidence.selection.is_partial() {
        return Err(Error::Partial);
    }
    let known: BTreeSet<&str> = reconcile::recorded(evidence.baseline, evidence.heads)
        .filter(|name| evidence.heads.standing(name) != Standing::Retired)
        .collect();
    for argument in arguments {
        // An update that was killed may have written its review. Repeating it then renames no more.
        let done = already_done(argument, evidence);
        let mut known = known.clone();
        known.retain(|name| !done.contains(*name));
        let renames = match read(argument, &known, evidence) {
            Err(Error::NoMatch(_)) if !done.is_empty() => continue,
            renames => renames?,
        };
        for rename in renames {
            let other_new = by_old.insert(rename.old.clone(), rename.new.clone());
            let other_old = by_new.insert(rename.new.clone(), rename.old.clone());
            let cause = (other_new.filter(|new| *new != rename.new).map(Cause::Twice))
                .or(other_old
                    .filter(|old| *old != rename.old)
                    .map(Cause::SameTarget))
                .or_else(|| obstacle(&rename, evidence));
            if let Some(cause) = cause {
                return Err(Error::Refused { rename, cause });
            }
        }
    }
    Ok(by_old)
}

/// The new names of the renames that `argument` stands for and that a review has made already.
fn already_done(argument: &str, evidence: Evidence<'_>) -> BTreeSet<String> {
    let (heads, measured) = (evidence.heads, evidence.samples.first());
    let former = (heads.standings())
        .filter(|(name, standing)| *standing == Standing::Retired && !measured.contains_key(*name))
        .map(|(name, _)| name);
    let renames = read(argument, &former.collect(), evidence).unwrap_or_default();
    let is_done = |Rename { old, new }: &Rename| heads.renamed_to(old) == Some(new);
    renames
        .into_iter()
        .filter(is_done)
        .map(|rename| rename.new)
        .collect()
}

/// The renames that one argument stands for. Names may hold `=` themselves, so each `=` is tried,
/// and the reading whose old and new names exist is preferred.
fn read(
    argument: &str,
    known: &BTreeSet<&str>,
    evidence: Evidence<'_>,
) -> Result<Vec<Rename>, Error> {
    let is_measured = |rename: &Rename| evidence.samples.first().contains_key(&rename.new);
    argument
        .match_indices('=')
        .map(|(at, _)| (&argument[..at], &argument[at + 1..]))
        .filter(|(old, new)| !old.is_empty() && !new.is_empty())
        .map(|(old, new)| expand(old, new, known))
        .min_by_key(|reading| match reading {
            Ok(renames) if renames.iter().all(is_measured) => 0,
            Ok(_) => 1,
            Err(_) => 2,
        })
        .unwrap_or_else(|| Err(Error::Malformed(argument.to_owned())))
}

/// The renames from `old` to `new`. A scenario that is named exactly `old` is meant first.
fn expand(old: &str, new: &str, known: &BTreeSet<&str>) -> Result<Vec<Rename>, Error> {
    if known.contains(old) {
        return Ok(vec![Rename::new(old, new)]);
    }
    let [from, to] = [old, new].map(|pattern| pattern.split('*').collect::<Vec<_>>());
    let matched: Vec<_> = (known.range(from[0]..))
        .take_while(|name| name.starts_with(from[0]))
        .filter_map(|name| Some((*name, captures(&from, name)?)))
        .collect();
    if matched.is_empty() {
        return Err(Error::NoMatch(old.to_owned()));
    }
    if from.len() != to.len() {
        return Err(Error::Stars(format!("{old}={new}")));
    }
    let rename = |(name, captures): (&str, Vec<&str>)| {
        let pieces = to.iter().zip(captures.into_iter().chain([""]));
        let new: String = pieces
            .flat_map(|(fixed, capture)| [fixed, capture])
            .collect();
        Rename::new(name, &new)
    };
    Ok(matched.into_iter().map(rename).collect())
}

/// What each `*` stands for in `name`, given the text between a pattern's stars. Each but the last
/// takes as little as it can.
fn captures<'a>(fixed: &[&str], name: &'a str) -> Option<Vec<&'a str>> {
    let [first, middle @ .., last] = fixed else {
        return None;
    };
    let mut rest = name.strip_prefix(first)?.strip_suffix(last)?;
    let mut captures = Vec::new();
    for fixed in middle {
        let (capture, after) = rest.split_once(fixed)?;
        captures.push(capture);
        rest = after;
    }
    captures.push(rest);
    Some(captures)
}

/// What forbids `rename`, if anything does.
fn obstacle(Rename { old, new }: &Rename, evidence: Evidence<'_>) -> Option<Cause> {
    let (heads, measured) = (evidence.heads, evidence.samples.first());
    if !matches!(heads.standing(new), Standing::Unknown | Standing::Retired) {
        return Some(Cause::InUse);
    }
    if measured.contains_key(old) {
        return Some(Cause::StillMeasured);
    }
    match (heads.standing(old).counters(), measured.get(new)) {
        (None, _) => Some(Cause::NotAccepted),
        (_, None) => Some(Cause::NotMeasured),
        (before, after) => delta::moved(before, after)
            .next()
            .map(|(counter, before, after)| Cause::CountsDiffer {
                counter: counter.to_owned(),
                before: before.copied(),
                after: after.copied(),
            }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(old: &str, new: &str, known: &[&str]) -> Result<Vec<String>, Error> {
        let renames = expand(old, new, &known.iter().copied().collect())?;
        Ok(renames.into_iter().map(|rename| rename.new).collect())
    }

    #[test]
    fn each_star_carries_what_it_stands_for() {
        let known = ["a/1/x", "a/2/y/x", "aba", "b/1/x"];
        assert_eq!(
            expanded("a/*", "c/*", &known).unwrap(),
            ["c/1/x", "c/2/y/x"]
        );
        assert_eq!(
            expanded("*/*/x", "*-*", &known).unwrap(),
            ["a-1", "a-2/y", "b-1"]
        );
        assert_eq!(
            expanded("ab*ba", "*", &known),
            Err(Error::NoMatch("ab*ba".into()))
        );
        assert_eq!(expanded("a", "c", &known), Err(Error::NoMatch("a".into())));
        assert_eq!(
            expanded("a/*", "c", &known),
            Err(Error::Stars("a/*=c".into()))
        );
    }

    #[test]
    fn a_scenario_with_a_star_in_its_name_is_meant_first() {
        assert_eq!(expanded("a*b", "mul", &["a*b", "a+b"]).unwrap(), ["mul"]);
    }
}
