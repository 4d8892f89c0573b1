//! A workspace's packages as `cargo metadata` describes them, and the choice of those to build.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Metadata, Package, Target};

use super::error::Error;
use crate::command::base::layout;
use crate::command::gate::runner::spec::Bench;

#[derive(Debug)]
pub struct Workspace {
    pub root: PathBuf,
    /// Cargo's target folder.
    pub target_folder: PathBuf,
    /// The members, with all that they inherit from the workspace filled in.
    pub packages: Vec<Package>,
}

/// The project that a standalone suite measures.
pub struct Subject {
    pub workspace_root: PathBuf,
    /// The packages whose dependencies must have the project's versions.
    pub packages: Vec<String>,
}

impl Workspace {
    /// The workspace that `folder` is in.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        Self::read_with(layout::cargo().current_dir(folder).arg("metadata"), folder)
    }

    /// As [`Self::read`], with a `cargo metadata` that has settings of its own.
    pub(super) fn read_with(metadata: &mut Command, folder: &Path) -> Result<Self, Error> {
        layout::workspace_root(folder).ok_or_else(|| Error::NoPackage(folder.to_path_buf()))?;
        metadata.args(["--no-deps", "--format-version=1"]);
        let output = (metadata.stdin(Stdio::null()).output()).map_err(Error::running_in(folder))?;
        if !output.status.success() {
            let cause = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Unreadable(cause.trim().to_owned()));
        }
        let metadata: Metadata = serde_json::from_slice(&output.stdout)
            .map_err(|cause| Error::running_in(folder)(cause.into()))?;
        Ok(Self {
            root: metadata.workspace_root.into(),
            target_folder: metadata.target_directory.into(),
            packages: metadata.packages,
        })
    }

    /// Whether any member has a bench target that `name` stands for.
    pub fn has_bench(&self, name: &str) -> bool {
        (self.packages.iter()).any(|package| benches(package, name).next().is_some())
    }

    /// What this workspace measures, if it is a standalone suite: one crate that ships nothing, or
    /// that is named as `init --standalone` names one.
    pub(super) fn subject(&self) -> Option<Subject> {
        let [suite] = &self.packages[..] else {
            return None;
        };
        let is_from_init = suite.name.ends_with("-perf") && suite.version.to_string() == "0.0.0";
        let ships_nothing =
            (suite.targets.iter()).all(|own| own.is_bench() || own.is_custom_build());
        if !is_from_init && !ships_nothing {
            return None;
        }
        let others = (suite.dependencies.iter())
            .filter(|dependency| dependency.name != env!("CARGO_PKG_NAME"))
            .filter_map(|used| {
                let root = layout::workspace_root(used.path.as_ref()?.as_ref())?;
                Some((root, &used.name))
            });
        let others = Vec::from_iter(others);
        let around = self.root.parent().and_then(layout::workspace_root);
        let is_around = |(root, _): &&(PathBuf, _)| Some(root) == around.as_ref();
        Some(match others.iter().find(is_around).or(others.first()) {
            Some((root, _)) => Subject {
                workspace_root: root.clone(),
                packages: (others.iter().filter(|(other, _)| other == root))
                    .map(|(_, name)| (*name).clone())
                    .collect(),
            },
            // The suite of a binary includes its files, and lists its dependencies itself.
            None => Subject {
                workspace_root: around.filter(|_| is_from_init)?,
                packages: vec![suite.name.to_string()],
            },
        })
    }

    /// Cargo's options that select the packages of `bench`, with the features that their bench
    /// targets require. `None` if no package has the target.
    ///
    /// At the workspace's root, that is every member, wherever it is. Anywhere else it is the
    /// members under `folder`, and the others have no part in the build.
    pub(super) fn select(&self, folder: &Path, bench: &Bench) -> Option<Vec<String>> {
        let name = bench.name();
        let is_whole = bench.package.is_none() && self.root == folder;
        let chosen: Vec<&Package> = (self.packages.iter())
            .filter(|member| match &bench.package {
                Some(name) => *member.name == *name,
                None => is_whole || member.manifest_path.starts_with(folder),
            })
            .filter(|member| benches(member, &name).next().is_some())
            .collect();
        let mut options = match &bench.package {
            // It may be a pattern or hold a version, so cargo judges it.
            Some(name) => vec![format!("--package={name}")],
            None if chosen.is_empty() => return None,
            None if is_whole => vec!["--workspace".to_owned()],
            None => (chosen.iter())
                .map(|member| format!("--package={}", member.name))
                .collect(),
        };
        options.push(format!("--bench={name}"));
        let is_alone = chosen.len() == 1 && (!is_whole || self.packages.len() == 1);
        for member in chosen {
            let required = benches(member, &name).flat_map(|own| &own.required_features);
            options.extend(
                required.map(|feature| match is_alone || feature.contains('/') {
                    true => format!("--features={feature}"),
                    false => format!("--features={}/{feature}", member.name),
                }),
            );
        }
        Some(options)
    }
}

/// The bench targets of `package` that `name` stands for. Cargo takes a pattern for it.
fn benches<'a>(package: &'a Package, name: &str) -> impl Iterator<Item = &'a Target> + use<'a> {
    let pattern = glob::Pattern::new(name).ok();
    package.targets.iter().filter(move |target| {
        target.is_bench() && pattern.as_ref().is_some_and(|p| p.matches(&target.name))
    })
}

/// The `CARGO_PKG_*` variables, as cargo sets them for a program of `package`.
pub(super) fn variables(package: &Package) -> [(String, String); 14] {
    fn text(value: &Option<impl ToString>) -> String {
        value.as_ref().map(ToString::to_string).unwrap_or_default()
    }
    let version = &package.version;
    [
        ("NAME", package.name.to_string()),
        ("VERSION", version.to_string()),
        ("VERSION_MAJOR", version.major.to_string()),
        ("VERSION_MINOR", version.minor.to_string()),
        ("VERSION_PATCH", version.patch.to_string()),
        ("VERSION_PRE", version.pre.to_string()),
        ("AUTHORS", package.authors.join(":")),
        ("DESCRIPTION", text(&package.description)),
        ("HOMEPAGE", text(&package.homepage)),
        ("REPOSITORY", text(&package.repository)),
        ("LICENSE", text(&package.license)),
        ("LICENSE_FILE", text(&package.license_file)),
        ("README", text(&package.readme)),
        ("RUST_VERSION", rust_version(package).unwrap_or_default()),
    ]
    .map(|(name, value)| (format!("CARGO_PKG_{name}"), value))
}

/// The package's `rust-version` as it is written. `cargo_metadata` adds a `.0` to a short one.
pub fn rust_version(package: &Package) -> Option<String> {
    let whole = package.rust_version.as_ref()?.to_string();
    let folder = package.manifest_path.parent()?.as_std_path();
    let own = layout::manifest(folder)?;
    let root = layout::manifest(&layout::workspace_root(folder)?)?;
    let inherited = || {
        root.get("workspace")?
            .get("package")?
            .get("rust-version")?
            .as_str()
    };
    let written = own.get("package")?.get("rust-version")?.as_str();
    Some(written.or_else(inherited).map_or(whole, str::to_owned))
}
