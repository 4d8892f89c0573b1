//! Starting other programs, and making sure that they end.
//!
//! There are two ways, because a signal must mean two things. It ends a check at once, with all the
//! children that the check runs side by side: that is [`interrupt`]. It must not end an unattended
//! run, which passes it on to its one child and then cleans up: that is [`supervisor`].

pub mod interrupt;
#[cfg(unix)]
mod signals;
pub mod supervisor;
