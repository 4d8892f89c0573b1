//! From the bytes that a client sends to the bytes and exit status that it gets back.

use std::io::Read;

use super::error::Error;
use super::fail_closed;
use super::judge::{self, Answer};
use crate::guard::clients::Client;
use crate::guard::model::{Profile, run};
use crate::guard::rules::Refusal;
use crate::store::text;

const EVENT_LIMIT: text::Limit = text::Limit { mebibytes: 32 };

/// What the hook's process writes, and its exit status.
#[derive(Default)]
pub struct Response {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

/// Reads one event of `client` from `input`, and answers it. A call that cannot be judged is
/// refused.
pub fn respond(client: &dyn Client, input: impl Read, profile: Option<Profile>) -> Response {
    let profile = run::profile().or(profile);
    let parsed = text::read_stream(input, "the event", EVENT_LIMIT)
        .map_err(Error::from)
        .and_then(|text| Ok(client.parse(&text)?));
    let parsed = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return refuse(&Refusal::from(&error), &[]),
    };
    if !parsed.decisive {
        fail_closed::allow_on_failure();
    }
    let event = parsed.event.map_err(Error::from);
    let notices = match event.and_then(|event| judge::answer(client, &event, profile)) {
        Ok(Answer {
            refusal: None,
            notices,
        }) => notices,
        Ok(Answer {
            refusal: Some(refusal),
            notices,
        }) => return refuse(&refusal, &notices),
        Err(error) if parsed.decisive => return refuse(&Refusal::from(&error), &[]),
        Err(error) => vec![format!(
            "This event was not recorded: {}.",
            Refusal::from(&error).objection.why
        )],
    };
    let mut response = Response::default();
    if !notices.is_empty() {
        let text = format!("check-perf guard: {}", notices.join("\n"));
        response.stdout = client.notice(&parsed.name, &text);
    }
    response
}

fn refuse(refusal: &Refusal, notices: &[String]) -> Response {
    let notes: String = notices
        .iter()
        .map(|notice| format!("Note: {notice}.\n"))
        .collect();
    Response {
        stdout: String::new(),
        stderr: format!("{refusal}\n{notes}"),
        status: fail_closed::REFUSED,
    }
}
