//! The scenarios of an adopted target, and those of them that `only` and `skip` leave.

use super::process::{self, Run, Way};
use super::target::Target;
use crate::command::gate::runner::ask;
use crate::command::gate::runner::spec::Adopted;
use crate::command::gate::verdict::selection::Pattern;

/// The names of a target's scenarios. One whose harness is not known has a single scenario, with
/// the target's own name, that always fails. So it can be skipped, and is never passed over.
pub fn list(target: &Target) -> Result<Vec<String>, ask::Error> {
    let ids = match target.runs() {
        Some(runs) => Vec::from_iter(runs.iter().map(|run| run.name.clone())),
        None if !target.has_known_harness() => return Ok(vec![target.prefix.clone()]),
        None => {
            let Run {
                mut ended,
                sections,
                ..
            } = process::benchmarks(
                &target.executable,
                target.job(),
                &[],
                Way {
                    is_watched: false,
                    ..target.way(false)
                },
            )?;
            let status = ended
                .as_mut()
                .map_err(|cause| ask::Error::Ended(cause.to_string()))?;
            if !status.status.success() {
                return Err(ask::Error::Ended(status.account()?));
            }
            sections
                .into_iter()
                .skip(1)
                .map(|section| section.name)
                .collect()
        }
    };
    Ok(ids.iter().map(|id| target.name_of(id)).collect())
}

/// Takes out of each target's list what `adopted` does not want. A pattern is matched against a
/// scenario's name, with and without the target's prefix. Returns a key's pattern that matches nothing.
pub fn narrow(
    lists: &mut [(&str, &mut Vec<String>)],
    adopted: &Adopted,
) -> Option<(&'static str, String)> {
    let mut idle = None;
    for (key, patterns) in [("only", &adopted.only), ("skip", &adopted.skip)] {
        let all = Vec::from_iter(lists.iter().flat_map(|(prefix, names)| {
            names
                .iter()
                .map(|name| [&**name, name.get(prefix.len() + 1..).unwrap_or(name)])
        }));
        let mut matched = std::collections::HashSet::new();
        for text in patterns {
            // An exact name wins over a glob, since a benchmark's name may hold `[` or `*`.
            let is_exact = all.iter().any(|[name, _]| name == text);
            let pattern = Pattern::from(text.clone());
            let is_meant = |[name, id]: &&[&str; 2]| match is_exact {
                true => name == text,
                false => pattern.matches(name) || pattern.matches(id),
            };
            let meant = Vec::from_iter(all.iter().filter(is_meant));
            idle = idle.or(meant.is_empty().then(|| (key, text.clone())));
            matched.extend(meant.into_iter().map(|[name, _]| (*name).to_owned()));
        }
        for (_, names) in lists.iter_mut().filter(|_| !patterns.is_empty()) {
            names.retain(|name| matched.contains(name) == (key == "only"));
        }
    }
    idle
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(only: &[&str], skip: &[&str]) -> (String, Option<String>) {
        let owned = |texts: &[&str]| Vec::from_iter(texts.iter().map(|text| text.to_string()));
        let mut names = owned(&["t/a::x", "t/a::slow", "t/b[1]", "t/b1"]);
        let adopted = Adopted {
            only: owned(only),
            skip: owned(skip),
            ..Adopted::default()
        };
        let idle = narrow(&mut [("t", &mut names)], &adopted);
        (names.join(" "), idle.map(|(_, pattern)| pattern))
    }

    #[test]
    fn only_and_skip_match_with_or_without_the_target_and_an_exact_name_wins() {
        assert_eq!(left(&["a::*"], &["*slow"]), ("t/a::x".into(), None));
        assert_eq!(left(&[], &["t/a::*", "t/b[1]"]), ("t/b1".into(), None));
        assert_eq!(
            left(&["t/b1"], &["a::x"]),
            ("t/b1".into(), Some("a::x".into()))
        );
    }
}
