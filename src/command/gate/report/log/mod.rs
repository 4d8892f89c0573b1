//! The history of accepted changes, in each format of `check-perf log`. Each takes its records
//! oldest first, and shows them newest first.

pub mod json;
pub mod markdown;
pub mod page;
pub mod terminal;
