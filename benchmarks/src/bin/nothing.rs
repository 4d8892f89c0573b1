//! The least that starting a Rust program costs.

fn main() {}
