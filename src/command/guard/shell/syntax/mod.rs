//! Parses shell text into a tree of statements, by bash's rules.
//!
//! `parser` reads commands by recursive descent. It takes characters from `scanner`, and leaves
//! single words to `words`, here-documents to `here_document` and `[[ … ]]` to `conditional`.
//! Text that bash rejects is never accepted: a line that the two read differently could hide a
//! command.

mod conditional;
mod escapes;
mod here_document;
mod parser;
mod scanner;
mod tree;
mod words;

pub use escapes::unescape;
pub use parser::{check_syntax, parse};
pub use scanner::Steps;
pub use tree::*;
