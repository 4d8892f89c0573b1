//! Follows a script as bash would run it, through every branch, and lists its commands.
//!
//! `state` defines the `Walk`, and each of the other files adds its methods for one kind of
//! syntax. They call each other as the syntax nests.

mod arithmetic;
mod builtins;
mod flow;
mod redirects;
mod simple;
mod state;
mod variables;
mod words;

use super::budget::Budget;
use super::error::{Error, SIZE_LIMIT};
use super::line::Line;
use super::system::Context;
use super::word::UNKNOWN;
use state::{Surroundings, Walk};

/// Reads `text` as bash would, without running any of it.
pub fn analyse(text: &str, context: &Context) -> Result<Line, Error> {
    if text.len() > SIZE_LIMIT {
        return Err(Error::TooLong);
    }
    if text.contains(UNKNOWN) {
        return Err(Error::Syntax("it holds a NUL character"));
    }
    let budget = Budget::new(context);
    let mut walk = Walk::new(&budget);
    let around = Surroundings {
        vouched: true,
        ..Surroundings::default()
    };
    walk.code(text, &around)?;
    Ok(walk.line)
}
