//! A `[[suite]]` as it is written, and the combinations of its keys that mean something.

use std::collections::BTreeSet;
use std::path::{Component, PathBuf};

use serde::{Deserialize, Deserializer};

use super::spec::{Adopted, Bench, ProgramRun, Source, Spec, Targets};
use crate::command::base::settings::Collect;
use crate::command::gate::ledger::BaselineName;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    baseline: Option<BaselineName>,
    directory: Option<PathBuf>,
    collect: Option<Collect>,
    #[serde(alias = "optimize")]
    optimise: Option<bool>,

    command: Option<Vec<String>>,
    bench: Option<String>,
    benches: Option<Vec<String>>,
    tests: Option<Vec<String>>,
    bin: Option<String>,
    example: Option<String>,

    package: Option<String>,
    features: Vec<String>,
    #[serde(alias = "default-features")]
    default_features: Option<bool>,
    profile: Option<String>,
    target: Option<String>,

    only: Vec<String>,
    skip: Vec<String>,
    #[serde(alias = "warm-up")]
    warm_up: Option<u64>,
    run: Vec<ProgramRun>,
}

impl<'de> Deserialize<'de> for Spec {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(try_from = "Table")]
        struct Checked(Spec);

        impl TryFrom<Table> for Checked {
            type Error = &'static str;

            fn try_from(table: Table) -> Result<Self, Self::Error> {
                spec(table).map(Self)
            }
        }
        Checked::deserialize(input).map(|checked| checked.0)
    }
}

fn spec(table: Table) -> Result<Spec, &'static str> {
    let kinds = [
        table.bench.map(Targets::Suite),
        table.benches.map(Targets::Benches),
        table.tests.map(Targets::Tests),
        table.bin.map(Targets::Bin),
        table.example.map(Targets::Example),
    ];
    let mut kinds = kinds.into_iter().flatten();
    let (targets, None) = (kinds.next(), kinds.next()) else {
        return Err(
            "a suite has only one of `bench`, `benches`, `tests`, `bin` and `example`. Give the other a [[suite]] of its own",
        );
    };
    let bench = Bench {
        package: table.package,
        targets: targets.clone().unwrap_or_default(),
        features: table.features,
        default_features: table.default_features,
        profile: table.profile,
        target: table.target,
    };
    let adopted = Adopted {
        only: table.only,
        skip: table.skip,
        warm_up: table.warm_up,
        runs: table.run,
    };
    require_sense(&bench.targets, &adopted)?;
    let source = match (table.command.as_deref(), &bench.targets) {
        (None, Targets::Suite(_)) => Source::Bench(bench),
        (None, _) => Source::Adopted(bench, adopted),
        (Some([]), _) => return Err("`command` needs at least a program"),
        (Some(_), _)
            if targets.is_some()
                || bench != Bench::default()
                || table.collect.is_some()
                || table.optimise.is_some() =>
        {
            return Err(
                "a suite with `command` takes no `package`, `bench`, `features`, `default_features`, `profile`, `target`, `collect` or `optimise`",
            );
        }
        (Some([program, arguments @ ..]), _) => Source::Command {
            program: program.clone(),
            arguments: arguments.to_vec(),
        },
    };
    Ok(Spec {
        baseline: table.baseline,
        directory: table.directory,
        collect: table.collect,
        optimise: table.optimise,
        source,
    })
}

fn require_sense(targets: &Targets, adopted: &Adopted) -> Result<(), &'static str> {
    let Adopted {
        only,
        skip,
        warm_up,
        runs,
    } = adopted;
    let names = BTreeSet::from_iter(runs.iter().map(|run| &run.name));
    let mut files = runs
        .iter()
        .flat_map(|run| run.files.iter().flatten())
        .flat_map(|path| path.components());
    Err(match targets {
        Targets::Suite(_) if !only.is_empty() || !skip.is_empty() || warm_up.is_some() => {
            "`only`, `skip` and `warm_up` go with `benches` or `tests`"
        }
        _ if targets.names().is_empty() => {
            "the list of targets is empty. Name one, or write [\"*\"] for all"
        }
        Targets::Tests(_) if only.is_empty() => {
            "`tests` needs `only`, such as only = [\"parser::*\"], or each new test would fail the gate"
        }
        _ if targets.is_program() && runs.is_empty() => {
            "a program needs at least one [[suite.run]], with a `name`"
        }
        _ if targets.is_program() && warm_up.is_some() => {
            "a program is run once, so it has no `warm_up`"
        }
        _ if !targets.is_program() && !runs.is_empty() => {
            "[[suite.run]] goes with `bin` or `example`"
        }
        _ if names.len() < runs.len()
            || names
                .iter()
                .any(|name| name.is_empty() || name.contains('\0')) =>
        {
            "each [[suite.run]] needs a `name` of its own"
        }
        _ if files.any(|part| !matches!(part, Component::Normal(_))) => {
            "`files` names files and folders within the suite's folder"
        }
        _ => return Ok(()),
    })
}
