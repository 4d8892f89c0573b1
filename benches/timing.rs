//! The draw path under `timing`.

fn main() {}
