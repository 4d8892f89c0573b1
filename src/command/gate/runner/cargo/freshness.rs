//! Finds the packages whose build is not of the sources that are on the disk now.
//!
//! Cargo builds a crate again when a source is newer than the last build. So it misses an older
//! file that was moved into place, and it never looks at vendored sources. For each thing that
//! cargo makes, this module records the content that went into it, and compares that later.
//! Packages that cargo downloaded and keeps in its own folder are taken on trust.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::config::cargo_home;
use super::dep_info::{self, DepInfo, Inputs};
use super::error::Error;
use super::messages::{Messages, folder};
use super::place;
use crate::command::base::fingerprint::{self, Times};
use crate::command::base::store::cache;

/// How many records one path keeps. Cargo links the builds of a program with different features
/// to one path, in turn.
const RECORDS_FOR_A_PATH: usize = 8;

/// What went into each product in one build folder, by the product's path.
#[derive(Default, Serialize, Deserialize)]
struct Records(BTreeMap<PathBuf, Vec<Record>>);

#[derive(Serialize, Deserialize)]
struct Record {
    package_id: String,
    /// The product's own time, which tells it from another at the same path.
    made: SystemTime,
    inputs: BTreeMap<PathBuf, Content>,
    /// Whether nothing said what the inputs are, so that they are all of the package's files.
    is_whole_package: bool,
    reads_own_path: bool,
}

/// A file's content at one moment.
#[derive(Default, Serialize, Deserialize)]
struct Content {
    digest: Option<u64>,
    /// While this stays the same, the file need not be read again.
    identity: Option<Times>,
}

/// A compiled crate, or the output of a build script.
struct Product<'a> {
    package_id: &'a str,
    package: &'a Path,
    path: &'a Path,
    made: SystemTime,
}

/// What the records say of one build.
#[derive(Default)]
pub struct Audit {
    /// The ids of the packages of which cargo kept something that is out of date.
    pub stale: BTreeSet<String>,
    /// Whether a crate was compiled with the path of its own folder.
    pub reads_own_path: bool,
}

/// Records the inputs of what a build has just made, and checks those of what it kept. `start` is
/// when the build began, by the file system's clock.
pub fn audit(
    messages: &Messages,
    build_folder: &Path,
    workspace: &Path,
    start: SystemTime,
) -> Result<Audit, Error> {
    let cache = place::beside(build_folder, ".inputs.json");
    let mut records: Records = cache::read(&cache).unwrap_or_default();
    let downloads = cargo_home().map(|home| ["registry", "git"].map(|name| home.join(name)));
    let is_download = |folder: &Path| downloads.iter().flatten().any(|d| folder.starts_with(d));
    let dep_info = LazyCell::new(|| DepInfo::read(build_folder, workspace, start));
    let (mut audit, mut has_news) = (Audit::default(), false);

    let mut judge = |product: Product<'_>, is_new: bool, inputs: &dyn Fn() -> Option<Inputs>| {
        has_news |= is_new;
        let record = match is_new {
            true => records.add(&product, inputs()),
            false => records.current(&product, &mut has_news),
        };
        match record {
            Some(record) => audit.reads_own_path |= record.reads_own_path,
            None => drop(audit.stale.insert(product.package_id.to_owned())),
        }
    };
    let mut packages = BTreeMap::new();
    for artifact in messages
        .artifacts
        .iter()
        .filter(|a| !is_download(folder(a)))
    {
        packages.insert(&artifact.package_id, folder(artifact));
        if let Some(path) = artifact.filenames.first() {
            let product = Product::at(path.as_ref(), &artifact.package_id.repr, folder(artifact));
            judge(product, !artifact.fresh, &|| dep_info.of(artifact));
        }
    }
    for run in &messages.scripts {
        if let Some(package) = packages.get(&run.package_id) {
            let output = dep_info::script_output(run).unwrap_or_else(|| run.out_dir.clone().into());
            let product = Product::at(&output, &run.package_id.repr, package);
            let read = product.made;
            judge(product, read >= start, &|| {
                Some(Inputs {
                    files: dep_info::declared(&output, package)?,
                    read,
                    reads_own_path: false,
                })
            });
        }
    }

    if has_news {
        records.0.retain(|path, _| path.exists());
        cache::write(&cache, &records)?;
    }
    Ok(audit)
}

impl<'a> Product<'a> {
    fn at(path: &'a Path, package_id: &'a str, package: &'a Path) -> Self {
        Self {
            package_id,
            package,
            path,
            made: modified(path).unwrap_or(SystemTime::UNIX_EPOCH),
        }
    }
}

impl Records {
    /// Records a new product. The result is `None` if an input has changed since it was read.
    /// `inputs` is `None` if nothing names them.
    fn add(&mut self, product: &Product<'_>, inputs: Option<Inputs>) -> Option<&Record> {
        let is_whole_package = inputs.is_none();
        let Inputs {
            files,
            read,
            reads_own_path,
        } = inputs.unwrap_or_else(|| Inputs {
            files: dep_info::package_files(product.package),
            read: product.made,
            reads_own_path: false,
        });
        let inputs: BTreeMap<PathBuf, Content> = (files.into_iter())
            .map(|path| (path.clone(), Content::of(&path)))
            .collect();
        let records = self.0.entry(product.path.to_path_buf()).or_default();
        // A time in the future comes from a file server's clock, and says nothing.
        let now = SystemTime::now();
        let has_changed = |(path, content): (&PathBuf, &Content)| {
            let changed = content
                .identity
                .as_ref()
                .and_then(|identity| identity.changed);
            let before = records.first().and_then(|record| record.inputs.get(path));
            changed.is_some_and(|changed| read < changed && changed <= now)
                // Cargo sees to an ordinary edit in the next build. Some files are no source at
                // all, though a script watches them: a log of this very build, for one.
                && modified(path).is_some_and(|modified| modified <= read)
                // A script that links to its input, or sets its mode, changes only its identity.
                && before.is_none_or(|before| before.digest != content.digest)
        };
        let is_sure = !inputs.iter().any(has_changed);
        records.retain(|record| record.made != product.made);
        records.truncate(RECORDS_FOR_A_PATH - 1);
        let record = Record {
            package_id: product.package_id.to_owned(),
            // An unsure record matches no product, and only tells the next build what came before.
            made: if is_sure {
                product.made
            } else {
                SystemTime::UNIX_EPOCH
            },
            inputs,
            is_whole_package,
            reads_own_path,
        };
        records.insert(0, record);
        records.first().filter(|_| is_sure)
    }

    /// A product's record, if its inputs are as they were. Sets `has_news` if that was refreshed.
    fn current(&mut self, product: &Product<'_>, has_news: &mut bool) -> Option<&Record> {
        let mut records = self.0.get_mut(product.path)?.iter_mut();
        let record =
            records.find(|r| r.made == product.made && r.package_id == product.package_id)?;
        if record.is_whole_package {
            for path in dep_info::package_files(product.package) {
                record.inputs.entry(path).or_default();
            }
        }
        // Cargo watches a package with a path by itself, and knows better which files belong to it.
        let is_left_to_cargo = |path: &Path| {
            record.is_whole_package
                && product.package_id.starts_with("path+")
                && modified(path).is_some_and(|modified| modified > product.made)
        };
        let is_current = record.inputs.iter_mut().all(|(path, then)| {
            if then.identity.is_some() && then.identity == identity(path) || is_left_to_cargo(path)
            {
                return true;
            }
            let now = Content::of(path);
            let is_same = now.digest == then.digest;
            if is_same && now.identity != then.identity {
                (*then, *has_news) = (now, true);
            }
            is_same
        });
        is_current.then_some(record)
    }
}

impl Content {
    fn of(path: &Path) -> Self {
        // In this order, a write between the two leaves an identity that no longer matches.
        Self {
            identity: identity(path),
            digest: fingerprint::digest(path),
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().as_ref().ok().map(Metadata::modified)?.ok()
}

/// Only Unix has a time that no program can set back. Elsewhere every file is read every time.
fn identity(path: &Path) -> Option<Times> {
    let times = fingerprint::times(&path.metadata().ok()?);
    times.changed.is_some().then_some(times)
}
