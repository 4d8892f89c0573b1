//! The names of programs, subcommands and flags that are built into this program.

use super::{allowlist, help};

/// Common words of commands that change things, which the lists of what only reads lack.
const WRITING: &str = "sudo doas env exec eval source kill pkill ssh scp npx pnpm yarn bun just \
    pytest terraform nextest deploy release lint format dev upgrade uninstall delete create edit \
    close comment origin main master HEAD accept propose --reason --update --force --no-verify \
    --force-with-lease --amend --hard --soft --abort --continue --release --workspace --all-targets \
    --message --recursive --in-place --write --fix --note";

/// Whether `word` stands, as a whole, in one of the built-in lists.
pub fn is_built_in(word: &str) -> bool {
    let is_inner = |letter: char| letter.is_alphanumeric() || letter == '-';
    let subcommands = help::SUBCOMMANDS.iter().map(|(_, words)| *words);
    let lists = [WRITING, help::PROGRAMS].into_iter().chain(subcommands);
    lists.chain([allowlist::BUILT_IN]).any(|list| {
        list.match_indices(word).any(|(start, _)| {
            !list[..start].ends_with(is_inner) && !list[start + word.len()..].starts_with(is_inner)
        })
    })
}
