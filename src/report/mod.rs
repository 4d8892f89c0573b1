//! Reports.

pub mod text;
