//! A workspace's packages as `cargo metadata` describes them, and the choice of those to build.
//!
//! Asking cargo would cost a warm check half as much again, so its answer is kept for as long as
//! the manifests and `Cargo.lock` stay as they are. A new member always changes `Cargo.lock`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::error::Error;
use super::place;
use crate::layout;
use crate::runner::spec::Bench;

#[derive(Debug, Serialize, Deserialize)]
pub struct Workspace {
    pub workspace_root: PathBuf,
    packages: Vec<Member>,
    /// The files that this answer came from, each with its digest.
    #[serde(default)]
    read_from: Vec<(PathBuf, Option<u64>)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Member {
    name: String,
    version: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
    authors: Vec<String>,
    description: Option<String>,
    homepage: Option<String>,
    repository: Option<String>,
    license: Option<String>,
    license_file: Option<String>,
    readme: Option<String>,
    rust_version: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Dependency {
    name: String,
    path: Option<PathBuf>,
}

/// The project that a standalone suite measures.
pub struct Subject {
    pub workspace_root: PathBuf,
    /// The packages whose dependencies must have the project's versions.
    pub packages: Vec<String>,
}

impl Workspace {
    /// The workspace that `folder` is in, or `None` if cargo cannot read it and has said why.
    pub fn load(mut metadata: Command, folder: &Path, cache: &Path) -> Result<Option<Self>, Error> {
        if let Some(kept) = place::read_cache::<Self>(cache).filter(Self::is_current) {
            return Ok(Some(kept));
        }
        let output = metadata
            .args(["--no-deps", "--format-version=1"])
            .stdin(Stdio::null())
            .stderr(Stdio::inherit())
            .output()
            .map_err(Error::running_in(folder))?;
        if !output.status.success() {
            return Ok(None);
        }
        let mut workspace: Self = serde_json::from_slice(&output.stdout)
            .map_err(|cause| Error::running_in(folder)(cause.into()))?;
        let manifests = workspace.packages.iter().map(|p| p.manifest_path.clone());
        // A manifest that appears on the way up can put `folder` in another workspace.
        let above = folder.ancestors().map(|up| up.join("Cargo.toml"));
        let own = ["Cargo.toml", "Cargo.lock"].map(|name| workspace.workspace_root.join(name));
        workspace.read_from = (manifests.chain(above).chain(own))
            .map(|path| (path.clone(), place::digest(&path)))
            .collect();
        place::write_cache(cache, &workspace)?;
        Ok(Some(workspace))
    }

    pub fn is_current(&self) -> bool {
        (self.read_from.iter()).all(|(path, digest)| place::digest(path) == *digest)
    }

    /// What this workspace measures, if it is a standalone suite: one crate that ships nothing, or
    /// that is named as `init --standalone` names one.
    pub fn subject(&self) -> Option<Subject> {
        let [suite] = &self.packages[..] else {
            return None;
        };
        let is_from_init = suite.name.ends_with("-perf") && suite.version == "0.0.0";
        let mut kinds = suite.targets.iter().flat_map(|target| &target.kind);
        if !is_from_init && !kinds.all(|kind| kind == "bench" || kind == "custom-build") {
            return None;
        }
        let others = (suite.dependencies.iter())
            .filter(|dependency| dependency.name != env!("CARGO_PKG_NAME"))
            .filter_map(|used| Some((layout::workspace_root(used.path.as_ref()?)?, &used.name)));
        let others = Vec::from_iter(others);
        let around = self
            .workspace_root
            .parent()
            .and_then(layout::workspace_root);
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
                packages: vec![suite.name.clone()],
            },
        })
    }

    pub fn member(&self, folder: &Path) -> Option<&Member> {
        self.packages
            .iter()
            .find(|member| member.folder() == folder)
    }

    /// Cargo's options that select the packages of `bench`, with the features that their bench
    /// targets require. `None` if no package has the target.
    ///
    /// At the workspace's root, that is every member, wherever it is. Anywhere else it is the
    /// members under `folder`, and the others have no part in the build.
    pub fn select(&self, folder: &Path, bench: &Bench) -> Option<Vec<String>> {
        let is_whole = bench.package.is_none() && self.workspace_root == folder;
        let chosen: Vec<&Member> = (self.packages.iter())
            .filter(|member| match &bench.package {
                Some(name) => member.name == *name,
                None => is_whole || member.folder().starts_with(folder),
            })
            .filter(|member| member.benches(bench.name()).next().is_some())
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
        let is_alone = if is_whole {
            self.packages.len()
        } else {
            chosen.len()
        } == 1;
        for member in chosen {
            let targets = member.benches(bench.name());
            options.extend(
                targets
                    .flat_map(|target| &target.required_features)
                    .map(|feature| match is_alone || feature.contains('/') {
                        true => format!("--features={feature}"),
                        false => format!("--features={}/{feature}", member.name),
                    }),
            );
        }
        Some(options)
    }
}

impl Member {
    fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    /// The bench targets that `name` stands for. Cargo takes a pattern for it.
    fn benches(&self, name: &str) -> impl Iterator<Item = &Target> {
        let pattern = glob::Pattern::new(name).ok();
        self.targets.iter().filter(move |target| {
            target.kind == ["bench"] && pattern.as_ref().is_some_and(|p| p.matches(&target.name))
        })
    }

    /// The `CARGO_PKG_*` variables, as cargo sets them for a program of this package.
    pub fn variables(&self) -> Vec<(String, String)> {
        let release = self.version.split('+').next().unwrap_or_default();
        let (numbers, pre) = release.split_once('-').unwrap_or((release, ""));
        let number = |place| numbers.split('.').nth(place);
        let authors = self.authors.join(":");
        [
            ("NAME", Some(&*self.name)),
            ("VERSION", Some(&self.version)),
            ("VERSION_MAJOR", number(0)),
            ("VERSION_MINOR", number(1)),
            ("VERSION_PATCH", number(2)),
            ("VERSION_PRE", Some(pre)),
            ("AUTHORS", Some(&authors)),
            ("DESCRIPTION", self.description.as_deref()),
            ("HOMEPAGE", self.homepage.as_deref()),
            ("REPOSITORY", self.repository.as_deref()),
            ("LICENSE", self.license.as_deref()),
            ("LICENSE_FILE", self.license_file.as_deref()),
            ("README", self.readme.as_deref()),
            ("RUST_VERSION", self.rust_version.as_deref()),
        ]
        .map(|(name, value)| (format!("CARGO_PKG_{name}"), value.unwrap_or("").to_owned()))
        .into()
    }
}
