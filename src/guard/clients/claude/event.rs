//! The JSON that the client sends a hook, and the JSON that it reads back.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::tools;
use crate::guard::clients::client::{EventError as Error, Parsed};
use crate::guard::model::event::{Event, Moment, Outcome, Request};

pub(super) const BEFORE: &str = "PreToolUse";
pub(super) const AFTER: &str = "PostToolUse";
pub(super) const FAILED: &str = "PostToolUseFailure";
pub(super) const PROMPT: &str = "UserPromptSubmit";
pub(super) const START: &str = "SessionStart";

/// Each release of the client adds fields, so unknown ones are skipped. Large ones stay unparsed.
#[derive(Deserialize)]
struct Fields<'a> {
    hook_event_name: String,
    session_id: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    is_interrupt: Option<bool>,
}

/// The signs that a command which the client calls successful did not end with status 0.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    interrupted: Option<bool>,
    /// It was sent to the background, by request or by its time-out.
    background_task_id: Option<IgnoredAny>,
    /// It exited 1, as `grep` and `diff` do to give an answer.
    return_code_interpretation: Option<IgnoredAny>,
    exit_meaning: Option<IgnoredAny>,
}

pub fn parse(text: &str) -> Result<Parsed, Error> {
    if text.trim().is_empty() {
        return Err(Error::Empty);
    }
    let fields: Fields<'_> = serde_json::from_str(text)?;
    let name = fields.hook_event_name.clone();
    // A call under a name that is new here may be about to run.
    let decisive = name == BEFORE || (fields.tool_name.is_some() && !name.starts_with("Post"));
    let event = fields.moment(decisive).map(|moment| Event {
        session: fields.session_id,
        folder: fields.cwd,
        moment,
    });
    Ok(Parsed {
        name,
        decisive,
        event,
    })
}

impl Fields<'_> {
    fn moment(&self, decisive: bool) -> Result<Moment, Error> {
        // The end of a background task arrives as a prompt that no user typed.
        let automatic = || {
            self.prompt
                .is_some_and(|text| text.get().starts_with("\"<task-notification>"))
        };
        Ok(match self.hook_event_name.as_str() {
            _ if decisive => Moment::Before(self.request()?),
            AFTER => Moment::After(self.request()?, self.outcome()?),
            FAILED if self.is_interrupt == Some(true) => {
                Moment::After(self.request()?, Outcome::Unfinished)
            }
            FAILED => Moment::After(self.request()?, Outcome::Failed),
            PROMPT if !automatic() => Moment::Prompt,
            START => Moment::Start,
            _ => Moment::Idle,
        })
    }

    fn request(&self) -> Result<Request, Error> {
        let tool = self
            .tool_name
            .clone()
            .filter(|name| !name.is_empty())
            .ok_or(Error::Lacks("tool_name"))?;
        let input = self
            .tool_input
            .map(RawValue::get)
            .filter(|input| input.starts_with('{'));
        Ok(Request {
            id: self.tool_use_id.clone(),
            action: tools::action(&tool, input.ok_or(Error::Lacks("tool_input"))?)?,
            tool,
        })
    }

    fn outcome(&self) -> Result<Outcome, Error> {
        let response = match self.tool_response.map(RawValue::get) {
            Some(object) if object.starts_with('{') => serde_json::from_str(object)?,
            _ => Response::default(),
        };
        Ok(
            if response.interrupted == Some(true) || response.background_task_id.is_some() {
                Outcome::Unfinished
            } else if response
                .return_code_interpretation
                .or(response.exit_meaning)
                .is_some()
            {
                Outcome::Failed
            } else {
                Outcome::Succeeded
            },
        )
    }
}

/// The output that gives the agent `text` to read after the event `name`, and decides nothing.
pub fn notice(name: &str, text: &str) -> String {
    let output = serde_json::json!({
        "hookSpecificOutput": { "hookEventName": name, "additionalContext": text }
    });
    format!("{output}\n")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn moment(event: &Value) -> Moment {
        parse(&event.to_string()).unwrap().event.unwrap().moment
    }

    #[test]
    fn only_a_command_that_ended_with_status_0_succeeded() {
        for (name, more, expected) in [
            (
                AFTER,
                json!({"tool_response": {"stdout": "1 failed", "interrupted": false}}),
                Outcome::Succeeded,
            ),
            (AFTER, json!({"tool_response": "text"}), Outcome::Succeeded),
            (
                AFTER,
                json!({"tool_response": {"interrupted": true}}),
                Outcome::Unfinished,
            ),
            (
                AFTER,
                json!({"tool_response": {"backgroundTaskId": "b1"}}),
                Outcome::Unfinished,
            ),
            (
                AFTER,
                json!({"tool_response": {"returnCodeInterpretation": "Files differ"}}),
                Outcome::Failed,
            ),
            (
                AFTER,
                json!({"tool_response": {"exitMeaning": "no match"}}),
                Outcome::Failed,
            ),
            (
                FAILED,
                json!({"error": "Exit code 3", "is_interrupt": false}),
                Outcome::Failed,
            ),
            (FAILED, json!({"is_interrupt": true}), Outcome::Unfinished),
        ] {
            let mut event = more.clone();
            event["hook_event_name"] = name.into();
            event["tool_name"] = "Bash".into();
            event["tool_input"] = json!({"command": "make"});
            assert!(
                matches!(moment(&event), Moment::After(_, outcome) if outcome == expected),
                "{more}"
            );
        }
    }

    #[test]
    fn the_end_of_a_background_task_is_not_a_prompt() {
        let prompt = |text| moment(&json!({"hook_event_name": PROMPT, "prompt": text}));
        assert!(matches!(prompt("go on"), Moment::Prompt));
        assert!(matches!(prompt("<task-notification>\n…"), Moment::Idle));
    }

    #[test]
    fn a_call_under_an_unknown_name_is_judged() {
        let event =
            json!({"hook_event_name": "PermissionRequest", "tool_name": "Glob", "tool_input": {}});
        assert!(matches!(moment(&event), Moment::Before(_)));
        assert!(matches!(
            moment(&json!({"hook_event_name": "Stop"})),
            Moment::Idle
        ));
    }
}
