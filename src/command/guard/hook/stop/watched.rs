//! The files that decide what the gate accepts, and whether it runs at all: the protected ones,
//! the code owners, and the CI jobs that run it. A script can change them unseen by the hook.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::command::base::fingerprint::{Evidence, Scope, Snapshot, Times};
use crate::command::base::layout;
use crate::command::base::store::{folder, text};
use crate::command::guard::model::invocation::PROGRAM;
use crate::command::guard::model::pattern_search::PatternSearch;
use crate::command::guard::model::{Project, protected};

/// From the top of the repository.
const OWNERS: &str = "CODEOWNERS .github/CODEOWNERS .gitlab/CODEOWNERS docs/CODEOWNERS";
/// Files and folders of CI jobs, from there too.
const JOBS: &str = ".github/workflows .github/actions .gitlab-ci.yml .gitlab/ci .circleci .buildkite \
    .forgejo/workflows .woodpecker azure-pipelines.yml bitbucket-pipelines.yml Jenkinsfile";

/// A digest of each file that exists, or of a whole folder, by the name that messages show.
pub type Digests = BTreeMap<String, u64>;

/// The digests of working trees, by the project's root in each.
pub type Trees = BTreeMap<PathBuf, Digests>;

/// What is watched for an agent in `tree`: that, and the project's own.
pub fn trees(project: &Project, tree: &Path) -> Trees {
    let roots = BTreeSet::from([&*project.root, tree]).into_iter();
    Trees::from_iter(roots.map(|root| (root.into(), digests(project, root))))
}

/// What is watched in the working tree where the project's root is `root`.
pub fn digests(project: &Project, root: &Path) -> Digests {
    let top = layout::checkout_top(root).unwrap_or(root);
    let (baselines, mut paths) = (
        root.join(layout::BASELINES),
        protected::names(project, root),
    );
    paths.retain(|path| *path != baselines && !path.ends_with(layout::STATE));
    let names = folder::names(&baselines).into_iter().flatten();
    let ours = names.filter(|name| protected::is_ours_in_baselines(name.as_ref()));
    paths.extend(ours.map(|name| baselines.join(name)));
    let mut search = PatternSearch::new(project);
    search.add_trees([root.to_path_buf()].into_iter());
    paths.extend(search.below(root));
    let clients = project.clients.files.iter().flat_map(|own| own.settings);
    let at_top = clients.copied().chain(OWNERS.split(' '));
    paths.extend(at_top.map(|name| top.join(name)).chain(jobs(top)));
    let entry = |path: PathBuf| Some((project.shown(&path), digest(&path)?));
    paths.into_iter().filter_map(entry).collect()
}

/// The names whose digests differ.
pub fn changed(before: &Digests, after: &Digests) -> BTreeSet<String> {
    let names = before.keys().chain(after.keys());
    let changed = names.filter(|name| before.get(*name) != after.get(*name));
    changed.cloned().collect()
}

/// The CI jobs that name this program. If none does, a script runs it, and any job may run that.
fn jobs(top: &Path) -> Vec<PathBuf> {
    let runs_it = |line: &str| line.contains(PROGRAM) && !line.trim_start().starts_with('#');
    let entries = (JOBS.split_whitespace()).flat_map(|name| walkdir::WalkDir::new(top.join(name)));
    let files = entries.flatten().filter(|entry| entry.path().is_file());
    let (naming, others): (Vec<PathBuf>, _) =
        files.map(|entry| entry.into_path()).partition(|file| {
            text::read(file, text::SETTINGS_LIMIT).is_ok_and(|text| text.lines().any(runs_it))
        });
    if naming.is_empty() { others } else { naming }
}

/// `None` for what does not exist.
fn digest(path: &Path) -> Option<u64> {
    path.symlink_metadata().ok()?;
    let mut hasher = DefaultHasher::new();
    let is_personal = path.ends_with("settings.local.json");
    let text = is_personal.then(|| text::read(path, text::SETTINGS_LIMIT).ok());
    match (text.flatten()).and_then(|text| serde_json::from_str::<Map<_, Value>>(&text).ok()) {
        // The client writes `permissions` itself, when a person allows a command for good.
        Some(mut settings) => {
            settings.shift_remove("permissions");
            Some(settings)
                .filter(|rest| !rest.is_empty())?
                .hash(&mut hasher);
        }
        None => (Snapshot::take(&Everything, path, vec![path.into()]).ok()).hash(&mut hasher),
    }
    Some(hasher.finish())
}

struct Everything;

impl Scope for Everything {
    fn omits(&self, _: &Path) -> bool {
        false
    }

    fn enters(&self, _: &Path) -> bool {
        true
    }

    fn follows(&self, link: &Path) -> bool {
        link.is_file()
    }

    /// A prompt waits for this, so a large file is not read.
    fn evidence(&self, times: &Times) -> Evidence {
        match times.size > 8 << 20 {
            true => Evidence::Times,
            false => Evidence::Content,
        }
    }
}
