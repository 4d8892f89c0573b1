//! The steps by which bash expands a word, as functions that need no variables: braces, putting
//! in the values of expansions, splitting, globs, and the operators of `${…}`.

pub mod braces;
pub mod fields;
mod glob;
pub mod parameter;
pub mod template;
