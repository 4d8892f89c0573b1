//! A `command` suite: a program in any language that prints a whole measurement.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::harness::{Harness, Order, Round, Spread, Suite};
use crate::command::base::store::text;
use crate::command::gate::runner::error::Error;
use crate::command::gate::runner::protocol::Counted;
use crate::command::gate::runner::{ask, child};
use crate::command::gate::verdict::counters::Scenarios;
use crate::command::gate::verdict::document;
use crate::command::gate::verdict::measurement::Measurement;

#[derive(Debug)]
struct Producer {
    label: String,
    folder: PathBuf,
    program: PathBuf,
    arguments: Vec<String>,
    timeout: Duration,
    /// Only a run tells its scenarios, so the counts of that run are kept.
    first: Scenarios,
}

pub fn prepare(
    order: &Order<'_>,
    program: &str,
    arguments: &[String],
) -> Result<Vec<Suite>, Error> {
    let folder = order.spec.folder(order.root);
    let label = format!(
        "`{}`",
        [&[program.to_owned()], arguments].concat().join(" ")
    );
    let mut producer = Producer {
        label: label.clone(),
        // Platforms differ on what a relative program is relative to.
        program: match program.contains('/') {
            true => folder.join(program),
            false => program.into(),
        },
        folder,
        arguments: arguments.to_vec(),
        timeout: order.plan.timeout,
        first: Scenarios::new(),
    };
    let first = producer.produce().map_err(Error::of_suite(&label))?;
    producer.first = first.scenarios;
    Ok(vec![Suite {
        label,
        scenarios: producer.first.keys().cloned().collect(),
        sweeps: Vec::new(),
        environment: first.environment,
        left_out: Vec::new(),
        harness: Box::new(producer),
    }])
}

impl Producer {
    fn produce(&self) -> Result<Measurement, ask::Error> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder);
        let mut ended = child::run(&mut command, self.timeout)?;
        if !ended.status.success() {
            return Err(ask::Error::Ended(ended.account()?));
        }
        let printed = text::read_stream(&ended.stdout[..], "its output", text::DATA_LIMIT)?;
        let run = Measurement::parse(&printed)?;
        // The gate repeats a `command` suite, and judges that itself.
        match run.marks.iter().find(|(_, marks)| !marks.is_empty()) {
            None => Ok(run),
            Some((name, _)) => Err(document::Error::Invalid(format!(
                "it has marks for scenario {name:?}, which a `command` suite may not print"
            ))
            .into()),
        }
    }

    /// A further run, which must have the scenarios of the first.
    fn produce_again(&self) -> Result<Scenarios, Error> {
        let run = self.produce().map_err(Error::of_suite(&self.label))?;
        let odd = (self.first.beside(&run.scenarios))
            .find(|(_, first, again)| first.is_none() || again.is_none())
            .map(|(name, ..)| name.to_owned());
        match odd {
            None => Ok(run.scenarios),
            Some(name) => Err(Error::ScenarioSetChanged {
                label: self.label.clone(),
                name,
            }),
        }
    }
}

impl Harness for Producer {
    fn run(&self, scenarios: &[&str], round: Round) -> Result<Vec<Counted>, Error> {
        let run = match round {
            Round::First => &self.first,
            Round::Again => &self.produce_again()?,
        };
        let counted = |name: &&str| Counted {
            counters: run[*name].clone(),
            ..Counted::nothing(name)
        };
        Ok(scenarios.iter().map(counted).collect())
    }

    fn has_named_counters(&self) -> bool {
        true
    }

    fn spread(&self) -> Spread {
        Spread::Together
    }
}
