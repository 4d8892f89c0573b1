//! What the analysis knows of particular programs: their arguments, scripts and output.

pub mod awk;
pub mod fd;
pub mod find;
pub mod handed_on;
pub mod interpreters;
pub mod known_output;
pub mod options;
pub mod output;
pub mod placeholders;
pub mod readers;
mod regex;
mod searches;
pub mod sed;
pub mod wrappers;
