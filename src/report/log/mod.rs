//! The history of accepted changes.

mod change;
mod chart;
pub mod page;
pub mod terminal;
