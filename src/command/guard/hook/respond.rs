//! From the bytes that a client sends to the bytes and exit status that it gets back.

use std::io::Read;

use super::error::Error;
use super::fail_closed;
use super::judge::{self, Answer};
use crate::command::base::store::text;
use crate::command::guard::clients::{self, Client, EventKind, PREFIX, Parsed, Reply};
use crate::command::guard::model::Profile;
use crate::command::guard::rules::Refusal;

const EVENT_LIMIT: text::Limit = text::Limit { mebibytes: 32 };

/// What the hook's process writes, and its exit status.
#[derive(Default)]
pub struct Response {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

/// Reads one event from `input`, which came to the hook of `hooked`, and answers it. A call that
/// cannot be judged is refused.
pub fn respond(
    hooked: &'static dyn Client,
    input: impl Read,
    profile: Option<Profile>,
) -> Response {
    let parsed = text::read_stream(input, "the event", EVENT_LIMIT)
        .map_err(Error::from)
        .and_then(|text| Ok(clients::parse(hooked, text)?));
    let Parsed {
        sender,
        name,
        kind,
        event,
    } = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return refusal(hooked, "", &Refusal::from(&error), &[]),
    };
    let is_call = kind == Some(EventKind::Before);
    if !is_call {
        fail_closed::allow_on_failure();
    }
    let answer = event
        .map_err(Error::from)
        .and_then(|event| judge::answer(sender, &event, profile));
    let answer = answer.unwrap_or_else(|error| {
        let refusal = Refusal::from(&error);
        if is_call {
            return Answer {
                refusal: Some(refusal),
                ..Answer::default()
            };
        }
        let loss = match kind {
            Some(EventKind::Stop) => "The counts were not checked",
            _ => "This event was not recorded",
        };
        Answer {
            notices: vec![format!("{loss}: {}.", refusal.objection.why)],
            ..Answer::default()
        }
    });
    let text =
        |lines: &[String]| (!lines.is_empty()).then(|| format!("{PREFIX}{}", lines.join("\n")));
    let notice = text(&answer.notices);
    let sent_back = text(answer.send_back.as_slice());
    let reply = match (kind, &answer.refusal) {
        (Some(EventKind::Stop), _) => {
            let told = notice.as_deref().map(Reply::TellPerson);
            sent_back.as_deref().map(Reply::SendBack).or(told)
        }
        (_, Some(objection)) => return refusal(sender, &name, objection, &answer.notices),
        _ if is_call => Some(Reply::Pass(notice.as_deref())),
        _ => notice.as_deref().map(Reply::Notice),
    };
    Response {
        stdout: reply
            .map(|reply| output(sender, &name, reply))
            .unwrap_or_default(),
        ..Response::default()
    }
}

fn refusal(client: &dyn Client, event: &str, refusal: &Refusal, notices: &[String]) -> Response {
    let notes: String = notices
        .iter()
        .map(|notice| format!("Note: {notice}.\n"))
        .collect();
    let text = format!("{refusal}\n{notes}");
    Response {
        stdout: output(client, event, Reply::Refuse(text.trim_end())),
        stderr: text,
        status: fail_closed::REFUSED,
    }
}

fn output(client: &dyn Client, event: &str, reply: Reply<'_>) -> String {
    client
        .reply(event, reply)
        .map(|json| format!("{json}\n"))
        .unwrap_or_default()
}
