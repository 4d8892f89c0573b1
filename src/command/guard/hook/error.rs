//! Why the hook could not judge an event, and the refusal that this becomes.

use crate::command::base::display::plain;
use crate::command::base::store::{atomic, text};
use crate::command::guard::clients::EventError;
use crate::command::guard::model::call;
use crate::command::guard::paths::RootError;
use crate::command::guard::rules::{FAIL_CLOSED, Objection, Refusal};
use crate::command::guard::state::journal;
use crate::command::guard::wording::shortened;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] text::Error),
    #[error(transparent)]
    Event(#[from] EventError),
    #[error(transparent)]
    Root(#[from] RootError),
    #[error(transparent)]
    Settings(#[from] crate::command::base::settings::Error),
    #[error(transparent)]
    Call(#[from] call::Error),
    #[error(transparent)]
    Turn(#[from] atomic::Error),
    #[error(transparent)]
    Journal(#[from] journal::Error),
}

impl Error {
    /// The cause, for the journal. Most messages can quote the call or a file, and so a secret.
    pub fn for_journal(&self) -> String {
        match self {
            Self::Call(call::Error::Shell(cause)) => cause.to_string(),
            Self::Call(call::Error::Patch(_)) => "the patch cannot be followed".to_owned(),
            Self::Call(call::Error::Path(_)) => "a path cannot be followed".to_owned(),
            Self::Settings(_) => "the settings do not load".to_owned(),
            _ => "the call could not be examined".to_owned(),
        }
    }
}

impl From<&Error> for Refusal {
    fn from(error: &Error) -> Self {
        let instead = match error {
            Error::Event(EventError::UnknownName { .. }) => {
                "stop, and ask a person to run `check-perf guard install --client NAME` for this client"
            }
            Error::Event(EventError::GuessedPath(_)) => "give the file's whole path",
            Error::Event(EventError::Patch(_)) | Error::Call(call::Error::Patch(_)) => {
                "send a smaller patch, with a heading such as `*** Update File: PATH` for each file"
            }
            Error::Input(_) | Error::Event(_) => {
                "send the call again, smaller if it was large. If that fails too, tell a person"
            }
            Error::Call(call::Error::Shell(_)) => {
                "split it into simpler commands, or put it in a script and run that"
            }
            Error::Call(call::Error::Path(_)) => "name the file by a path without that loop",
            _ => "stop, and ask a person to mend this: no call can pass until then",
        };
        let why = error
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let why = plain(&shortened(why.trim_end_matches('.'), 1000)).into_owned();
        Self {
            rule: FAIL_CLOSED,
            objection: Objection {
                why,
                instead: instead.to_owned(),
            },
        }
    }
}
