//! Suggests what to do about scenarios that are no longer measured: which of them look renamed,
//! and the fewest arguments of `--rename` and `--retire` that cover them all.

use std::collections::{BTreeMap, BTreeSet};

use super::counters::Counters;
use super::delta::Rename;
use super::heads::Standing;
use super::reconcile::Evidence;

/// Suggestions for the scenarios that have vanished.
#[derive(Debug, Default)]
pub struct Vanished {
    /// Those beside a new scenario with the same counts.
    pub renames: Vec<Rename>,
    /// The arguments of `--rename` that make those renames.
    pub rename: Vec<String>,
    /// For each of the others, the argument of `--retire` that names it or its group.
    pub retire: BTreeMap<String, String>,
}

impl Vanished {
    /// Finds the suggestions. They leave out the names, old or new, for which `is_handled` holds.
    pub fn find(evidence: Evidence<'_>, is_handled: impl Fn(&str) -> bool) -> Self {
        let (heads, measured) = (evidence.heads, evidence.samples.first());
        let names = evidence.names();
        let mut gone: BTreeSet<&str> = (names.iter().copied())
            .filter(|name| !measured.contains_key(*name) && !is_handled(name))
            .filter(|name| {
                heads.standing(name) != Standing::Retired && heads.renamed_to(name).is_none()
            })
            .collect();
        // Part of a run shows neither what is new nor whether a whole group has gone.
        if gone.is_empty() || evidence.selection.is_partial() {
            return Self {
                retire: gone
                    .iter()
                    .map(|&name| (name.into(), name.into()))
                    .collect(),
                ..Self::default()
            };
        }

        let mut by_counts: BTreeMap<_, [Vec<&str>; 2]> = BTreeMap::new();
        let mut file = |side: usize, name, counters| {
            let counters: &Counters = counters;
            by_counts.entry(&counters.0).or_default()[side].push(name);
        };
        for &name in &gone {
            if let Some(counters) = heads.standing(name).counters() {
                file(0, name, counters);
            }
        }
        for (name, counters) in measured.iter().filter(|(name, _)| !is_handled(name)) {
            if matches!(heads.standing(name), Standing::Unknown | Standing::Retired) {
                file(1, name, counters);
            }
        }
        let mut renames: Vec<Rename> = by_counts
            .values()
            .flat_map(|[old, new]| pairs(old, new))
            .collect();
        renames.sort_by(|a, b| a.old.cmp(&b.old));
        for rename in &renames {
            gone.remove(&*rename.old);
        }

        let recorded = names
            .iter()
            .copied()
            .filter(|name| {
                heads.standing(name) != Standing::Unknown || !measured.contains_key(*name)
            })
            .collect();
        Self {
            rename: rename_arguments(&renames, &recorded),
            retire: retire_arguments(&gone, &names),
            renames,
        }
    }
}

/// Pairs old names with new ones that all have the same counts: by the ends of their names where
/// that is unambiguous, and the rest in order if there are equally many.
fn pairs(old: &[&str], new: &[&str]) -> Vec<Rename> {
    let mut by_end: BTreeMap<_, [Vec<&str>; 2]> = BTreeMap::new();
    for (side, names) in [old, new].into_iter().enumerate() {
        for name in names {
            by_end.entry(name.rsplit('/').next()).or_default()[side].push(name);
        }
    }
    let (mut paired, mut unpaired): (Vec<_>, Vec<_>) = by_end
        .into_values()
        .partition(|[old, new]| old.len() == new.len());
    let [old, new] = [0, 1].map(|side| {
        let mut names: Vec<&str> = unpaired
            .iter_mut()
            .flat_map(|both| both[side].drain(..))
            .collect();
        names.sort_unstable();
        names
    });
    paired.extend((old.len() == new.len()).then_some([old, new]));
    (paired.iter())
        .flat_map(|[old, new]| old.iter().zip(new))
        .map(|(old, new)| Rename::new(old, new))
        .collect()
}

/// The starts of `name` that end in `/`, shortest first, as far as a pattern can spell them.
fn groups_of(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/')
        .map(|(at, _)| &name[..=at])
        .take_while(|group| !group.contains(['*', '?', '[']))
}

/// How many of `names` each group holds.
fn group_sizes<'a>(names: &BTreeSet<&'a str>) -> BTreeMap<&'a str, usize> {
    let mut sizes = BTreeMap::new();
    for group in names.iter().flat_map(|name| groups_of(name)) {
        *sizes.entry(group).or_default() += 1;
    }
    sizes
}

/// `old/*=new/*` for each group that moved as a whole, and `OLD=NEW` for the rest.
fn rename_arguments(renames: &[Rename], recorded: &BTreeSet<&str>) -> Vec<String> {
    fn moves(Rename { old, new }: &Rename) -> impl Iterator<Item = (&str, &str)> {
        groups_of(old)
            .filter_map(|group| Some((group, new.strip_suffix(&old[group.len()..])?)))
            .filter(|(_, target)| !target.contains('*'))
    }

    let sizes = group_sizes(recorded);
    let mut moved: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for one in renames.iter().flat_map(moves) {
        *moved.entry(one).or_default() += 1;
    }
    let is_whole = |one: &(&str, &str)| {
        moved[one] > 1
            && sizes.get(one.0) == Some(&moved[one])
            && !recorded.contains(&*format!("{}*", one.0))
    };
    let argument = |rename: &Rename| match moves(rename).find(is_whole) {
        Some((group, target)) => format!("{group}*={target}*"),
        None => format!("{}={}", rename.old, rename.new),
    };
    Vec::from_iter(renames.iter().map(argument).collect::<BTreeSet<_>>())
}

/// For each name, `group/*` for the widest group that has gone as a whole, or else the name.
fn retire_arguments(gone: &BTreeSet<&str>, all: &BTreeSet<&str>) -> BTreeMap<String, String> {
    let (lost, sizes) = (group_sizes(gone), group_sizes(all));
    let argument = |name: &str| {
        groups_of(name)
            .filter(|group| lost[group] > 1 && lost[group] == sizes[group])
            .map(|group| format!("{group}*"))
            .find(|pattern| !all.contains(&**pattern))
            .unwrap_or_else(|| name.to_owned())
    };
    gone.iter()
        .map(|&name| (name.to_owned(), argument(name)))
        .collect()
}
