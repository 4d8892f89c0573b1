//! The parts of the command that its binary, tests and fuzzers import. Not part of the API: any
//! release may change them.

pub use crate::cli::{command, main};

/// The shell analysis.
pub mod shell {
    pub use crate::shell::programs::{awk, sed};
    pub use crate::shell::*;
}

/// The lines of the guard's journal.
pub mod journal {
    pub use crate::guard::state::journal::line::{Chain, Linked};
    pub use crate::store::seal::seal;
}

/// The reader of a suite's replies.
pub mod protocol {
    pub use crate::runner::protocol::{Counted, Listed, reply};
}

/// The scripted model that stands in for a real one when an agent client is driven.
#[cfg(unix)]
pub mod model {
    pub use crate::unattended::probe::model::*;
}
