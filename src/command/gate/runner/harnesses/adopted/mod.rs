//! The benchmarks, tests and programs that a project already has.
//!
//! Their source is not touched. They are built once, as a counting build in which the harness is a
//! patched copy, and the runtime there counts every family in one run.

mod listing;
mod process;
mod scratch;
mod target;

use std::path::Path;
use std::sync::Arc;

use self::target::{Shared, Target};
use super::harness::{Order, Suite};
use crate::command::gate::runner::cargo::{Executable, Site, targets};
use crate::command::gate::runner::error::Error;
use crate::command::gate::runner::spec::{Adopted, Bench, Source};
use crate::command::gate::runner::{collecting, collectors};
use crate::command::gate::verdict::environment::{Environment, METHOD};
use crate::measure::family::WORK;

/// One suite for each target.
pub fn prepare(order: &Order<'_>, bench: &Bench, adopted: &Adopted) -> Result<Vec<Suite>, Error> {
    let Order { plan, spec, .. } = *order;
    let site = Site::open(&spec.folder(order.root), order.build)?;
    let (chosen, idle) = site.adopted(bench);
    match idle.first() {
        Some(name) if !plan.is_borrowed => {
            return Err(Error::NoTarget {
                kind: bench.targets.noun(),
                name: (*name).to_owned(),
            });
        }
        _ if chosen.is_empty() => return Ok(Vec::new()),
        _ => {}
    }
    let (link, target) = (plan.link_of(spec), site.target(bench));
    if !cfg!(target_os = "linux") || !collecting::exists_on(&WORK, &target) {
        return Err(Error::NotOnLinux(target));
    }
    let (families, left_out) = collecting::sort_out(plan.families_of(spec), &target, link);
    let build = collectors::build::adopted(&site, bench, &target, order.build, &families, link);
    let executables = site.build(bench, &build.map_err(Error::Wrapper)?)?;

    let environment = Environment {
        compiler: site.config.compiler(),
        target: Some(target),
        profile: Some(bench.profile().to_owned()),
        method: Some(METHOD),
        link: Some(link),
        build: Some(spec.named(&site.speed_settings(bench))),
        machine: None,
    };
    let describe = |executable: Executable| {
        let mut own = chosen.iter();
        let is_named = own.any(|own| own.is_named && is_of(own, &executable));
        (prefix(order, &site, &executable), is_named, executable)
    };
    let described = Vec::from_iter(executables.into_iter().map(describe));
    let shared = Arc::new(Shared::new(order, site, bench, adopted, families));

    let mut targets = Vec::new();
    for (prefix, is_named, executable) in described {
        let label = order.label(&executable);
        let target = Target::new(Arc::clone(&shared), executable, prefix);
        let listed = listing::list(&target).map_err(Error::of_suite(&label))?;
        if is_named && listed.is_empty() && !plan.is_borrowed {
            return Err(Error::NothingFound {
                label,
                kind: bench.targets.noun(),
            });
        }
        targets.push((label, target, listed));
    }
    let mut lists = Vec::from_iter(
        targets
            .iter_mut()
            .map(|(_, target, listed)| (&*target.prefix, listed)),
    );
    let idle = listing::narrow(&mut lists, adopted);
    if let Some((key, pattern)) = idle.filter(|_| !plan.is_borrowed) {
        return Err(Error::IdlePattern { key, pattern });
    }
    targets.retain(|(.., listed)| !listed.is_empty());
    if targets.is_empty() && !plan.is_borrowed {
        let label = format!("`{}`", bench.name());
        return Err(Error::NothingFound {
            label,
            kind: bench.targets.noun(),
        });
    }
    let suite = |(label, target, scenarios)| Suite {
        label,
        scenarios,
        sweeps: Vec::new(),
        environment: environment.clone(),
        left_out: left_out.clone(),
        harness: Box::<Target>::new(target),
    };
    Ok(targets.into_iter().map(suite).collect())
}

fn is_of(chosen: &targets::Chosen<'_>, executable: &Executable) -> bool {
    let folder = chosen.package.manifest_path.parent().map(Path::new);
    folder == Some(&*executable.folder) && targets::label(chosen.target) == executable.name
}

/// What the names of a target's scenarios start with: its own name, behind its package's if
/// another package's target in any suite is called the same.
fn prefix(order: &Order<'_>, site: &Site, executable: &Executable) -> String {
    let beside = (order.plan.all.iter()).filter(|spec| spec.directory == order.spec.directory);
    let all = beside.flat_map(|spec| match &spec.source {
        Source::Adopted(bench, _) => site.adopted(bench).0,
        _ => Vec::new(),
    });
    let namesakes = all.filter(|other| targets::label(other.target) == executable.name);
    match namesakes.partition::<Vec<_>, _>(|other| is_of(other, executable)) {
        (own, others) if !own.is_empty() && !others.is_empty() => {
            format!("{}/{}", own[0].package.name, executable.name)
        }
        _ => executable.name.clone(),
    }
}
