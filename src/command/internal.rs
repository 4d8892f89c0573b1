//! The parts of the command that its binary, tests and fuzzers import. Not part of the API: any
//! release may change them.

pub use crate::command::cli::{command, main};

/// The shell analysis.
pub mod shell {
    pub use crate::command::guard::shell::programs::{awk, sed};
    pub use crate::command::guard::shell::*;
}

/// The lines of the guard's journal.
pub mod journal {
    pub use crate::command::base::store::seal::seal;
    pub use crate::command::guard::state::journal::line::{Chain, Linked};
}

/// The reader of a suite's replies.
pub mod protocol {
    pub use crate::command::gate::runner::protocol::{Counted, Listed, reply};
}

/// The scripted model that stands in for a real one when an agent client is driven.
#[cfg(unix)]
pub mod model {
    pub use crate::command::guard::unattended::probe::model::*;
}
