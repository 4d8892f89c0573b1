//! Answers one request of the `check-perf` command.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use super::catalogue::Catalogue;
use super::misuse::Misuse;
use super::protocol::{COMPILER, FLAG, REPLY, TARGET};
use super::recording::Mode;
use super::scenario::Outcome;
use super::{json, trace};

/// Does what `arguments` ask, and prints the reply.
pub fn answer(suite: Catalogue<'_>, arguments: &[OsString]) -> ExitCode {
    let (members, code) = match serve(suite, arguments) {
        Ok(members) => (members, ExitCode::SUCCESS),
        Err(misuse) => {
            let message = json::string(&misuse.to_string());
            (vec![("error", message)], ExitCode::from(2))
        }
    };
    let reply = json::object([("protocol", "1".to_owned())].into_iter().chain(members));
    let mut stdout = io::stdout().lock();
    let line = format!("{REPLY}{reply}\n");
    match stdout
        .write_all(line.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Ok(()) => code,
        Err(error) => {
            eprintln!("error: the suite could not write its reply: {error}");
            ExitCode::from(2)
        }
    }
}

type Members = Vec<(&'static str, String)>;

fn serve(suite: Catalogue<'_>, arguments: &[OsString]) -> Result<Members, Misuse> {
    let words: Option<Vec<&str>> = arguments.iter().map(|word| word.to_str()).collect();
    let Some([flag, request @ ..]) = words.as_deref() else {
        return Err(Misuse::BadRequest);
    };
    match (flag[FLAG.len()..].parse::<u64>(), request) {
        (Ok(1..), ["list"]) => {
            let names = suite.names()?.into_iter().map(json::string);
            Ok(vec![
                ("compiler", json::string(COMPILER)),
                ("target", json::string(TARGET)),
                ("scenarios", json::array(names)),
            ])
        }
        (Ok(1..), ["run", name]) => Ok(counted(name, &suite.measure(name, Mode::Count)?)),
        (Ok(1..), ["trace", _]) if !trace::SUPPORTED => Err(Misuse::CannotTrace),
        (Ok(1..), ["trace", name]) => {
            let outcome = suite.measure(name, Mode::Trace)?;
            let mut members = counted(name, &outcome);
            let reported = |counter: &str| outcome.counters.contains_key(counter);
            members.push(("stacks", outcome.stacks.into_json(&reported)));
            Ok(members)
        }
        _ => Err(Misuse::BadRequest),
    }
}

fn counted(name: &str, outcome: &Outcome) -> Members {
    let counters = outcome.counters.iter().map(|(name, value)| (*name, value));
    vec![
        ("scenario", json::string(name)),
        ("counters", json::object(counters)),
        ("threads", outcome.threads.to_string()),
    ]
}
