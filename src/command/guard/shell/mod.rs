//! Works out what a line of bash would do, without running it: the commands that it runs, whether
//! it provably only reads, and the paths that it may change.
//!
//! `syntax` parses the text. `walk` follows the tree as bash would and lists its commands in a
//! [`Line`], with `expand` working out each word. `read_only` and `changes` then judge those
//! commands, using what `programs` knows about particular programs. `powershell` gives a much
//! rougher answer for that language.

mod budget;
mod changes;
mod command;
mod error;
mod expand;
mod fault;
mod line;
mod pattern;
pub mod powershell;
pub(crate) mod programs;
mod read_only;
mod syntax;
mod system;
mod walk;
mod word;

pub use changes::{ByGit, Change};
pub use command::Command;
pub use error::{DEPTH_LIMIT, Error, SIZE_LIMIT, STEP_LIMIT};
pub use fault::{Fault, FaultKind};
pub use line::Line;
pub use programs::handed_on::HandedOn;
pub use read_only::{Allowlist, is_built_in};
pub use syntax::check_syntax;
pub use system::{Context, Host, System};
pub use walk::analyse;
pub use word::Word;
