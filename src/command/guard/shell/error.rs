//! The limits on a line, and the reasons for which one cannot be analysed.

/// The longest line that is analysed, in bytes.
pub const SIZE_LIMIT: usize = 1 << 20;
/// How deeply groups, substitutions, expansions and wrappers may nest.
pub const DEPTH_LIMIT: usize = 64;
/// How many commands, keywords and operators a line may hold.
pub const STEP_LIMIT: usize = 20_000;

/// Why a line could not be analysed. Such a line has not passed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the command is longer than 1 MiB")]
    TooLong,
    #[error("the command nests more than {DEPTH_LIMIT} levels deep")]
    TooDeep,
    #[error("the command holds more than {STEP_LIMIT} commands and operators")]
    TooMany,
    #[error("the command expands to more words and files than can be checked")]
    TooLarge,
    #[error("the command cannot be read as shell: {0}")]
    Syntax(&'static str),
}

/// The depth one level further in than `depth`, if the limit allows it.
pub fn deeper(depth: usize) -> Result<usize, Error> {
    if depth < DEPTH_LIMIT {
        Ok(depth + 1)
    } else {
        Err(Error::TooDeep)
    }
}
