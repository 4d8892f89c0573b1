//! The draw path under `counters`.

fn main() {}
