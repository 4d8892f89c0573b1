//! Reads the arguments of `fd`, which finds files and can run a command for each.

use super::options::{self, Order, Parsed};
use crate::command::guard::shell::word::{self, UNKNOWN, Word};

pub const NAMES: [&str; 2] = ["fd", "fdfind"];
const RUNNERS: [&str; 4] = ["-x", "-X", "--exec", "--exec-batch"];
const FLAGS: &str = "-d= -t= -e= -E= -S= -c= -j= -o= --max-depth= --min-depth= --exact-depth= \
    --type= --extension= --exclude= --size= --changed-within= --changed-before= --color= \
    --max-results= --threads= --owner=";
/// What `fd` replaces by a part of the path: its name, its folder, or either without extension.
const PATH_PARTS: [&str; 4] = ["{/}", "{//}", "{.}", "{/.}"];

/// The flags, the pattern and the folders among `arguments`, which end before any command.
pub fn parse(arguments: &[Word]) -> Parsed<'_> {
    options::parse(arguments, FLAGS, Order::Mixed)
}

/// The position of `-x` or its like in `arguments`, and the command after it, with `{}` wherever
/// a path may go. `None` if there is no command, or if it is not certain where that ends.
pub fn command(arguments: &[Word]) -> Option<(usize, Vec<Word>)> {
    let at = arguments.iter().position(|word| word.is_among(&RUNNERS))?;
    // In `-E -x` it is the value of another flag.
    if !parse(&arguments[..=at]).has(&RUNNERS) {
        return None;
    }
    let words = match &arguments[at + 1..] {
        [words @ .., end] if end.literal() == Some(";") => words,
        words => words,
    };
    // After a `;` the flags are those of `fd` again, and can start a second command.
    if words.is_empty() || words.iter().any(|word| word.may_start_with(";")) {
        return None;
    }
    let marked = words.iter().map(|word| {
        let values = word.values.iter().flat_map(|value| {
            let part = PATH_PARTS
                .iter()
                .fold(value.clone(), |value, part| value.replace(part, "{}"));
            // Braces of any other kind may be escapes, and the word is then not known.
            let is_odd = part.replace("{}", "").contains(['{', '}']);
            [part].into_iter().chain(is_odd.then(|| UNKNOWN.into()))
        });
        Word::new(&word.text, word::distinct(values), word.spreads)
    });
    Some((at, marked.collect()))
}
