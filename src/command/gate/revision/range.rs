//! The commits between two revisions, and a search among them for the first that changed something.

use std::collections::HashMap;

use super::commit::Revision;
use crate::command::base::git;

/// One of the commits that descend from the older revision and lead to the newer.
#[derive(Clone, Debug)]
pub struct Commit {
    pub id: String,
    /// The first line of its message.
    pub subject: String,
    /// Its parents among these commits, by their places in the list.
    parents: Vec<usize>,
    /// For a merge, a parent that does not descend from the older revision.
    pub outside_parent: Option<String>,
}

/// What measuring a commit showed, when compared with the older revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Equal,
    Different,
    /// It could not be measured.
    Skipped,
}

/// The state of a search. It starts from the knowledge that the last commit is different.
pub struct Search<'a> {
    commits: &'a [Commit],
    /// The commits that may still be the first, in order. The last one is known to be different.
    suspects: Vec<usize>,
    is_skipped: Vec<bool>,
}

/// The commits after `old`, up to and including `new`, each after its parents. There are none
/// unless `new` descends from `old`.
pub fn between(old: &Revision, new: &Revision) -> Result<Vec<Commit>, git::Error> {
    let range = format!("{}..{}", old.commit, new.commit);
    let order = ["rev-list", "--ancestry-path", "--topo-order", "--reverse"];
    let listing = git::line(
        &old.top,
        &[&order[..], &["--format=%H %P%x00%s", &range, "--"]].concat(),
    )?;
    let (mut commits, mut places) = (Vec::new(), HashMap::new());
    // Before each commit, git prints a line of its own, which has no NUL.
    for (ids, subject) in listing.lines().filter_map(|line| line.split_once('\0')) {
        let (id, parents) = ids.split_once(' ').unwrap_or((ids, ""));
        let parents = || parents.split(' ');
        let is_outside = |parent: &&str| *parent != old.commit && !places.contains_key(parent);
        commits.push(Commit {
            id: id.to_owned(),
            subject: subject.to_owned(),
            parents: parents().filter_map(|id| places.get(id).copied()).collect(),
            outside_parent: parents().find(is_outside).map(str::to_owned),
        });
        places.insert(id, commits.len() - 1);
    }
    Ok(commits)
}

impl<'a> Search<'a> {
    pub fn new(commits: &'a [Commit]) -> Self {
        Self {
            commits,
            suspects: (0..commits.len()).collect(),
            is_skipped: vec![false; commits.len()],
        }
    }

    /// The commits that may be the first different one, oldest first. When the search has ended,
    /// all but the last are skipped ones.
    pub fn suspects(&self) -> &[usize] {
        &self.suspects
    }

    /// The commit to measure next, or `None` when no measurement can tell more.
    pub fn next(&self) -> Option<usize> {
        let (_, open) = self.suspects.split_last()?;
        if open.iter().any(|&commit| self.is_skipped[commit]) {
            // A broken commit's neighbours are often broken too, so keep away from it.
            let stretches = open.split(|&commit| self.is_skipped[commit]);
            let longest = stretches.max_by_key(|stretch| stretch.len())?;
            return longest.get(longest.len() / 2).copied();
        }
        // How many suspects each commit is or descends from. Those that are none count 0.
        let mut weights = vec![0; self.commits.len()];
        for &commit in open {
            weights[commit] = match self.commits[commit].parents[..] {
                [] => 1,
                [parent] => weights[parent] + 1,
                _ => {
                    let is_ancestor = self.ancestors(commit);
                    open.iter().filter(|&&other| is_ancestor[other]).count()
                }
            };
        }
        let left_at_worst =
            |&commit: &usize| weights[commit].max(self.suspects.len() - weights[commit]);
        open.iter().copied().min_by_key(left_at_worst)
    }

    pub fn record(&mut self, commit: usize, mark: Mark) {
        let is_ancestor = self.ancestors(commit);
        match mark {
            Mark::Equal => self.suspects.retain(|&other| !is_ancestor[other]),
            Mark::Different => self.suspects.retain(|&other| is_ancestor[other]),
            Mark::Skipped => self.is_skipped[commit] = true,
        }
    }

    /// For each commit, whether it is `commit` or one of its ancestors.
    fn ancestors(&self, commit: usize) -> Vec<bool> {
        let mut is_ancestor = vec![false; self.commits.len()];
        is_ancestor[commit] = true;
        for child in (0..=commit).rev() {
            if is_ancestor[child] {
                for &parent in &self.commits[child].parents {
                    is_ancestor[parent] = true;
                }
            }
        }
        is_ancestor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(parents: impl Iterator<Item = Vec<usize>>) -> Vec<Commit> {
        let commit = |parents| Commit {
            id: String::new(),
            subject: String::new(),
            parents,
            outside_parent: None,
        };
        parents.map(commit).collect()
    }

    /// The suspects that are left, and how many commits were measured.
    fn search(commits: &[Commit], first: usize, broken: &[usize]) -> (Vec<usize>, usize) {
        let mut is_different = Vec::<bool>::new();
        for (index, commit) in commits.iter().enumerate() {
            let inherited = commit.parents.iter().any(|&parent| is_different[parent]);
            is_different.push(index == first || inherited);
        }
        let (mut search, mut measured) = (Search::new(commits), 0);
        while let Some(commit) = search.next() {
            measured += 1;
            let mark = match is_different[commit] {
                _ if broken.contains(&commit) => Mark::Skipped,
                true => Mark::Different,
                false => Mark::Equal,
            };
            search.record(commit, mark);
        }
        (search.suspects, measured)
    }

    #[test]
    fn any_of_100_commits_in_a_line_is_found_with_7_measurements() {
        let line = history((0..100_usize).map(|index| Vec::from_iter(index.checked_sub(1))));
        for first in 0..100 {
            let (suspects, measured) = search(&line, first, &[]);
            assert!(
                suspects == [first] && measured <= 7,
                "{first}: {suspects:?} {measured}"
            );
        }
        assert_eq!(search(&line, 60, &[49, 50, 51]).0, [60]);
        assert_eq!(search(&line, 50, &[10, 49, 50, 51]).0, [49, 50, 51, 52]);
    }

    #[test]
    fn among_merges_the_first_is_found_with_8_and_a_broken_commit_never_clears_it() {
        let mut random = fastrand::Rng::with_seed(13);
        for _ in 0..200 {
            // Short branches, each from a recent commit of the trunk and merged at its tip.
            let (mut parents, mut trunk) = (vec![vec![]], vec![0]);
            while parents.len() < 96 {
                let mut tip = trunk[random.usize(trunk.len().saturating_sub(3)..trunk.len())];
                for _ in 0..random.u8(1..4) {
                    parents.push(vec![tip]);
                    tip = parents.len() - 1;
                }
                parents.push(vec![trunk[trunk.len() - 1], tip]);
                trunk.push(parents.len() - 1);
            }
            let commits = history(parents.into_iter());
            let first = random.usize(..commits.len());
            let (suspects, measured) = search(&commits, first, &[]);
            assert!(
                suspects == [first] && measured <= 8,
                "{suspects:?} {measured}"
            );

            let broken = Vec::from_iter((0..30).map(|_| random.usize(..commits.len() - 1)));
            let (suspects, _) = search(&commits, first, &broken);
            assert!(suspects.contains(&first));
            assert!(
                suspects
                    .iter()
                    .rev()
                    .skip(1)
                    .all(|commit| broken.contains(commit))
            );
        }
    }
}
