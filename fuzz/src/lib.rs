//! The command's readers of outside input, included from its source as they are.

#![allow(dead_code)]

#[path = "../../src/guard/shell/programs/awk.rs"]
#[allow(clippy::duplicate_mod)]
pub mod awk;
#[path = "../../src/guard/journal/line.rs"]
pub mod journal;
#[path = "../../src/runner/protocol.rs"]
pub mod protocol;
#[path = "../../src/guard/shell/programs/sed.rs"]
#[allow(clippy::duplicate_mod)]
pub mod sed;
#[path = "../../src/guard/shell/mod.rs"]
pub mod shell;

#[path = "../../src/gate"]
pub mod gate {
    pub mod counters;
}

#[path = "../../src/store"]
pub mod store {
    mod canonical;
    pub mod seal;
}
