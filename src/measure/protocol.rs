//! The suite's side of its talk with the command: a request in the arguments, and a reply in one
//! last line of standard output. `docs/scenarios.md` gives the format.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::ExitCode;

use super::misuse::Misuse;
use super::scenario::Outcome;
use super::suite::Suite;
use super::window::Mode;
use super::{json, trace};

pub const COMPILER: &str = env!("CHECK_PERF_COMPILER");
pub const TARGET: &str = env!("CHECK_PERF_TARGET");

/// Followed by the highest version that the caller speaks. There is only one so far.
const FLAG: &str = "--check-perf=";
const REPLY: &str = "\n@check-perf ";

pub fn is_request(first_argument: &OsStr) -> bool {
    first_argument
        .as_encoded_bytes()
        .starts_with(FLAG.as_bytes())
}

pub fn answer(suite: Suite<'_>, arguments: &[OsString]) -> ExitCode {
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

fn serve(suite: Suite<'_>, arguments: &[OsString]) -> Result<Members, Misuse> {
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

/// The arguments with which a suite has a fresh process of itself run one scenario.
pub fn run_request(name: &str) -> [String; 3] {
    [format!("{FLAG}1"), "run".to_owned(), name.to_owned()]
}

pub enum Reply {
    Counters(Vec<(String, u64)>),
    Error(String),
    /// Absent, cut off, or one of several.
    Unusable,
}

/// Splits that process's output into what the scenario printed and the reply.
pub fn read_run_reply(stdout: &str) -> (&str, Reply) {
    let Some((printed, reply)) = stdout.split_once(REPLY) else {
        return (stdout, Reply::Unusable);
    };
    let read = || {
        let members = reply.strip_prefix(r#"{"protocol":1,"#)?;
        if let Some(error) = members.strip_prefix(r#""error":"#) {
            return Some(Reply::Error(json::read_string(error)?.0));
        }
        let (_, rest) = json::read_string(members.strip_prefix(r#""scenario":"#)?)?;
        let counters = json::read_counters(rest.strip_prefix(r#","counters":"#)?)?;
        (!reply.contains(REPLY)).then_some(Reply::Counters(counters))
    };
    (printed, read().unwrap_or(Reply::Unusable))
}
