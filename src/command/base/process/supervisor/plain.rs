//! The supervisor where there are no signals or process groups.

use std::process::Command;
use std::time::Duration;

use wait_timeout::ChildExt;

use super::terms::{Ending, Error, Kind};

pub struct Supervisor;

impl Supervisor {
    pub fn new() -> Result<Self, Error> {
        Ok(Self)
    }

    /// Runs `command` to its end, or kills it at `limit`.
    pub fn run(
        &mut self,
        command: &mut Command,
        _: Kind,
        limit: Option<Duration>,
    ) -> Result<Ending, Error> {
        let mut child = command.spawn().map_err(|cause| Error::Start {
            program: command.get_program().to_owned(),
            cause,
        })?;
        let is_late = match limit {
            Some(limit) => child.wait_timeout(limit)?.is_none(),
            None => false,
        };
        if is_late {
            child.kill()?;
        }
        let code = child.wait()?.code().and_then(|code| code.try_into().ok());
        Ok(Ending {
            code: code.unwrap_or(u8::MAX),
            is_late,
            ..Ending::default()
        })
    }
}
