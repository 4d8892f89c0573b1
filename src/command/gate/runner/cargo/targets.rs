//! Chooses among a workspace's own benchmarks, tests and programs.

use std::collections::BTreeSet;
use std::path::Path;

use cargo_metadata::{Artifact, Package, Target};

use super::workspace::Workspace;
use crate::command::gate::runner::spec::{Bench, Targets};
use crate::command::gate::verdict::selection::Pattern;

/// What the settings call a package's library.
const LIB: &str = "lib";

/// One target of one package.
pub struct Chosen<'a> {
    pub package: &'a Package,
    pub target: &'a Target,
    /// What the settings and the names of scenarios call it.
    pub label: String,
    /// Whether the settings name it, and not just by a glob.
    pub is_named: bool,
}

/// What `target` is called among `targets`. A bench or test target wins over a library or a program of its name.
fn label(package: &Package, target: &Target, targets: &Targets) -> String {
    let name = if is_library(target) {
        LIB
    } else {
        &target.name
    };
    let is_rival = |other: &Target| match targets {
        Targets::Benches(_) => other.is_bench(),
        Targets::Tests(_) => other.is_test(),
        _ => false,
    };
    let mut others = package.targets.iter();
    match !is_rival(target) && others.any(|other| is_rival(other) && other.name == name) {
        true => format!("src:{name}"),
        false => name.to_owned(),
    }
}

fn is_library(target: &Target) -> bool {
    !(target.is_bench() || target.is_test() || target.is_bin() || target.is_example())
}

impl Workspace {
    /// The targets that `bench` adopts in `folder`, and those of its names that match none.
    pub fn adopted<'a>(
        &'a self,
        folder: &Path,
        bench: &'a Bench,
    ) -> (Vec<Chosen<'a>>, Vec<&'a str>) {
        let names = Vec::from_iter(
            bench
                .targets
                .names()
                .into_iter()
                .map(|name| Pattern::from(name.to_owned())),
        );
        let is_meant = |name: &Pattern, package: &Package, target: &Target| {
            let label = label(package, target, &bench.targets);
            let is_kind = match bench.targets {
                // A library or a program may hold `#[bench]` functions, but seldom does.
                Targets::Benches(_) if name.text != label => {
                    target.is_bench() && !is_ours(package, target)
                }
                Targets::Benches(_) => !target.is_test() && !target.is_example(),
                Targets::Tests(_) if name.text != label => {
                    target.test && !target.is_bench() && !target.is_example()
                }
                Targets::Tests(_) => !target.is_bench() && !target.is_example(),
                Targets::Bin(_) => target.is_bin(),
                Targets::Example(_) => target.is_example(),
                Targets::Suite(_) => false,
            };
            // A procedural macro's own tests are built for the compiler, and cannot be counted.
            is_kind && !target.is_custom_build() && !target.is_proc_macro() && name.matches(&label)
        };
        let wanted = bench.package.clone().map(Pattern::from);
        let members = self.packages.iter().filter(|member| match &wanted {
            Some(name) => name.matches(&member.name),
            None => self.root == folder || member.manifest_path.starts_with(folder),
        });

        let (mut chosen, mut idle) = (Vec::<Chosen<'a>>::new(), bench.targets.names());
        for package in members {
            for target in &package.targets {
                let meaning =
                    Vec::from_iter(names.iter().filter(|name| is_meant(name, package, target)));
                if !meaning.is_empty() {
                    idle.retain(|own| meaning.iter().all(|name| name.text != *own));
                    let label = label(package, target, &bench.targets);
                    chosen.push(Chosen {
                        package,
                        target,
                        is_named: meaning.iter().any(|name| name.text == label),
                        label,
                    });
                }
            }
        }
        (chosen, idle)
    }
}

/// Whether a bench target is a suite of scenarios, by its usual name.
fn is_ours(package: &Package, target: &Target) -> bool {
    let mut dependencies = package.dependencies.iter();
    target.name == Bench::default().name()
        && dependencies.any(|used| used.name == env!("CARGO_PKG_NAME"))
}

/// Cargo's options that build `chosen`, with the features that they require.
pub fn options(chosen: &[Chosen<'_>]) -> Vec<String> {
    let is_alone = chosen
        .iter()
        .all(|own| own.package.id == chosen[0].package.id);
    let all = chosen.iter().flat_map(|own| own.options(is_alone));
    Vec::from_iter(BTreeSet::from_iter(all))
}

impl Chosen<'_> {
    fn options(&self, is_alone: bool) -> impl Iterator<Item = String> {
        let Self {
            package, target, ..
        } = *self;
        let kind = match &target.kind[..] {
            [kind] if !is_library(target) => format!("--{kind}={}", target.name),
            _ => "--lib".to_owned(),
        };
        let features = target.required_features.iter().map(move |feature| {
            match is_alone || feature.contains('/') {
                true => format!("--features={feature}"),
                false => format!("--features={}/{feature}", package.name),
            }
        });
        [format!("--package={}", package.id), kind]
            .into_iter()
            .chain(features)
    }

    /// Whether cargo has built this. A program is built once to be run, and once for its tests.
    pub fn is(&self, artifact: &Artifact, as_program: bool) -> bool {
        artifact.manifest_path == self.package.manifest_path
            && (&artifact.target.name, &artifact.target.kind)
                == (&self.target.name, &self.target.kind)
            && (artifact.profile.test != as_program
                || self.target.is_bench()
                || self.target.is_test())
    }
}
