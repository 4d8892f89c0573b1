//! Proves one command read-only: its program, each flag and each operand must be on the
//! allowlist, and a script that it is given must only print.

use std::borrow::Cow;

use super::allowlist::{Allowlist, Entry};
use super::{gh_api, help};
use crate::command::guard::shell::command::Command;
use crate::command::guard::shell::fault::{Fault, refuse};
use crate::command::guard::shell::line::Line;
use crate::command::guard::shell::pattern::Pattern;
use crate::command::guard::shell::programs::find::Search;
use crate::command::guard::shell::programs::options::{self, Order, Parsed};
use crate::command::guard::shell::programs::readers::{self, AWKS, ReaderArguments};
use crate::command::guard::shell::programs::{awk, sed, wrappers};
use crate::command::guard::shell::word::{NUMBER, Word};

/// The folders in which a program's name still means that program.
const SYSTEM_FOLDERS: [&str; 4] = ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];

impl Line {
    /// Proves that the line changes nothing, or names the first word that stands in the way.
    pub fn read_only(&self, allowlist: &Allowlist) -> Result<(), Fault> {
        if let Some(fault) = self.faults.first() {
            return Err(fault.clone());
        }
        let mut commands = self.commands.iter();
        commands.try_for_each(|command| command.read_only(allowlist))
    }
}

impl Command {
    /// Proves that the program, with these flags and operands, changes nothing.
    pub fn read_only(&self, allowlist: &Allowlist) -> Result<(), Fault> {
        let first = &self.words[0];
        let Some(path) = first.literal() else {
            return refuse(&first.text, "is a program that is not known in advance");
        };
        let program = match path.rsplit_once('/') {
            Some((folder, name)) if SYSTEM_FOLDERS.contains(&folder) => name,
            _ => path,
        };
        let arguments = &self.words[1..self.own_words];
        if program.contains(' ') {
            return refuse(program, UNLISTED);
        }
        if !self.is_wrapper && help::is_asked_for(program, arguments) {
            return Ok(());
        }
        if let Some((name, arguments)) = reading_mode(program, arguments) {
            return check_arguments(name, arguments, allowlist);
        }
        if program == "find" {
            let offence = Search::parse(arguments).offence;
            return offence.map_or(Ok(()), |word| {
                refuse(&word.text, "is not known to be read-only in find")
            });
        }
        let arguments = &*as_read_by(program, arguments)?;
        check_arguments(program, arguments, allowlist).map_err(|fault| {
            match &arguments[..arguments.len().min(2)] {
                [flag, module] if flag.may_be("-m") && module.may_be("json.tool") => Fault {
                    why: "can load a module from the current folder, unless `-I` comes first",
                    ..fault
                },
                _ => fault,
            }
        })?;
        let unfollowed = wrappers::is_wrapper(program) && !self.is_wrapper && program != "command";
        if let Some(word) = arguments.last().filter(|_| unfollowed) {
            return refuse(&word.text, "is not a command that the guard can follow");
        }
        match program {
            "sed" => check_sed_script(arguments),
            _ if AWKS.contains(&program) => check_awk_program(arguments),
            _ => Ok(()),
        }
    }
}

/// `arguments` in the form in which they are checked, for a program that reads some of them oddly.
fn as_read_by<'w>(program: &str, arguments: &'w [Word]) -> Result<Cow<'w, [Word]>, Fault> {
    match program {
        "npm" => split_at_equals(arguments).map(Cow::Owned),
        // `cargo fmt` hands `--check` on to rustfmt.
        "cargo" => Ok(match arguments {
            [start @ .., dashes, flag]
                if start.first().is_some_and(|name| name.is_among(&["fmt"]))
                    && dashes.is_among(&["--"])
                    && flag.is_among(&["--check"]) =>
            {
                start.iter().chain([flag]).cloned().collect()
            }
            _ => arguments.into(),
        }),
        // sed rejects a negative number as a flag, and then runs nothing. So a script such as
        // `$((n - 5))p` only matters where its number has no sign.
        "sed" => {
            let unsigned = |value: &str| match value.strip_prefix('-') {
                Some(rest) if rest.starts_with(NUMBER) => rest.to_owned(),
                _ => value.to_owned(),
            };
            Ok(arguments.iter().map(|word| word.map(unsigned)).collect())
        }
        _ => Ok(arguments.into()),
    }
}

/// `arguments` with each `--flag=text` as two words. npm does that even to a flag that takes no
/// value, so `--version=init` names a command, and `--json=--logs-dir=x` holds a second flag.
fn split_at_equals(arguments: &[Word]) -> Result<Vec<Word>, Fault> {
    let mut words = Vec::new();
    for word in arguments {
        match word.prefix().split_once('=') {
            Some((flag, _)) if flag.starts_with('-') => {
                let value = word.map(|value| value[flag.len() + 1..].to_owned());
                if value.may_start_with("-") {
                    return refuse(&word.text, POSSIBLE_FLAG);
                }
                words.extend([Word::plain(flag), value]);
            }
            _ => words.push(word.clone()),
        }
    }
    Ok(words)
}

/// The entry and the further arguments of an interpreter whose first flags make it only read.
/// Without `-I`, Python would run a `json.py` from the current folder.
fn reading_mode<'w>(program: &str, arguments: &'w [Word]) -> Option<(&'static str, &'w [Word])> {
    const JSON_TOOL: &str = "python -I -m json.tool";
    let first: Vec<&str> = arguments.iter().take(3).map_while(Word::literal).collect();
    match (program, &first[..]) {
        ("python" | "python3", ["-I", "-m", "json.tool"]) => Some((JSON_TOOL, &arguments[3..])),
        ("python" | "python3", ["-Im", "json.tool", ..]) => Some((JSON_TOOL, &arguments[2..])),
        ("bash" | "sh", ["-n", ..]) => Some(("bash -n", &arguments[1..])),
        _ => None,
    }
}

const UNLISTED: &str = "is not on the list of read-only programs";
const UNLISTED_FLAG: &str = "is not a flag that is known to be read-only";
const POSSIBLE_FLAG: &str = "could become a flag that writes";

/// Checks the arguments of `name`, which is a program and any subcommands so far.
fn check_arguments(name: &str, arguments: &[Word], allowlist: &Allowlist) -> Result<(), Fault> {
    let entry = allowlist.entry(name);
    let flags = entry.as_ref().map_or("", |entry| &entry.flags);
    let branches = allowlist.has_subcommands(name);
    if branches {
        let own = options::parse(arguments, flags, Order::FlagsFirst);
        let longer = own
            .operands
            .first()
            .map(|word| format!("{name} {}", word.text));
        if let (Some(longer), [word, ..]) = (longer, &own.operands[..])
            && own.separator.is_none()
        {
            check_flags(&own, flags)?;
            let exact = word.literal().is_some_and(|text| !text.contains(' '));
            if exact && (allowlist.entry(&longer).is_some() || allowlist.has_subcommands(&longer)) {
                return check_arguments(
                    &longer,
                    &arguments[arguments.len() + 1 - own.operands.len()..],
                    allowlist,
                );
            }
            // tar takes a first word without a dash for a bundle of flags, and not for an operand.
            let is_bundle = name == "tar" && own.flags.is_empty();
            if is_bundle
                || entry
                    .as_ref()
                    .is_none_or(|entry| entry.operands == Some(0) && entry.listing.is_empty())
            {
                return refuse(&longer, UNLISTED);
            }
        }
    }
    let Some(entry) = &entry else {
        return refuse(name, UNLISTED);
    };
    // Some programs that write their second operand take even `-p` for it, after the first.
    let positional = entry.operands.is_some_and(|most| most > 0);
    let order = match positional || wrappers::is_wrapper(name) || AWKS.contains(&name) {
        true => Order::FlagsFirst,
        false => Order::Mixed,
    };
    let parsed = options::parse(arguments, flags, order);
    check_flags(&parsed, flags)?;
    let mut pairs = parsed
        .flags
        .windows(2)
        .filter(|_| entry.bundles == Some(false));
    if let Some(pair) = pairs.find(|pair| std::ptr::eq(pair[0].word, pair[1].word)) {
        return refuse(
            &pair[0].word.text,
            "joins flags that this program only reads apart",
        );
    }
    // A shell reads `+e` as a flag, and goes on to read any flags after it.
    if let ("bash" | "sh", [first, ..]) = (name, &parsed.operands[..])
        && first.prefix().starts_with('+')
    {
        return refuse(&first.text, UNLISTED_FLAG);
    }
    match name {
        "gh api" => gh_api::check(&parsed)?,
        "git blame" => check_blamed_revision(&parsed)?,
        "rustc" => check_rustc_topics(&parsed)?,
        _ => {}
    }
    check_operands(name, &parsed, entry)
}

/// Checks the second word after `--`. git blame moves it to the front, where it can be a flag.
fn check_blamed_revision(parsed: &Parsed) -> Result<(), Fault> {
    let after = parsed
        .separator
        .map_or(&[][..], |at| &parsed.operands[at..]);
    let is_one_path = after.first().is_some_and(|path| !path.spreads);
    let mut rest = after.iter().skip(usize::from(is_one_path));
    rest.find(|word| word.may_start_with("-"))
        .map_or(Ok(()), |word| refuse(&word.text, POSSIBLE_FLAG))
}

/// Checks what rustc is asked about: `--print cfg=file` writes, and `@file` reads more flags.
fn check_rustc_topics(parsed: &Parsed) -> Result<(), Fault> {
    let mut topics = parsed.values(&["--print", "--explain"]);
    topics
        .find(|topic| !topic.always(|text| !text.contains(['=', '@'])))
        .map_or(Ok(()), |topic| refuse(&topic.text, "can make rustc write"))
}

fn check_flags(parsed: &Parsed, flags: &str) -> Result<(), Fault> {
    if flags.split_ascii_whitespace().any(|flag| flag == "*") {
        return Ok(());
    }
    if let Some(flag) = parsed.flags.iter().find(|flag| !flag.listed) {
        return refuse(&flag.word.text, UNLISTED_FLAG);
    }
    match parsed.possible_flag {
        Some(word) => refuse(&word.text, POSSIBLE_FLAG),
        None => Ok(()),
    }
}

fn check_operands(name: &str, parsed: &Parsed, entry: &Entry) -> Result<(), Fault> {
    let has = |flags: &str| parsed.has(&flags.split_ascii_whitespace().collect::<Vec<_>>());
    if !entry.requires.is_empty() && !has(&entry.requires) {
        return refuse(name, "lacks the flag that makes it read-only");
    }
    let most = entry.operands.filter(|_| !has(&entry.listing));
    // What stands before a wrapped command must be one word, or the command would be another.
    let single = most.unwrap_or(usize::from(wrappers::is_wrapper(name)));
    let spreading = parsed
        .operands
        .iter()
        .take(single)
        .find(|word| word.spreads);
    if let Some(word) = spreading.or(most.and_then(|most| parsed.operands.get(most))) {
        return refuse(&word.text, "is an operand that can make the command write");
    }
    let (barred, wanted): (Vec<&str>, Vec<&str>) = entry
        .words
        .split_ascii_whitespace()
        .partition(|word| word.starts_with('!'));
    let fits = |value: &str| {
        !barred
            .iter()
            .any(|word| Pattern::new(&word[1..]).matches(value))
            && (wanted.is_empty() || wanted.iter().any(|word| Pattern::new(word).matches(value)))
    };
    let mut checked = parsed.operands.iter().filter(|_| !entry.words.is_empty());
    match checked.find(|word| !word.always(fits)) {
        Some(word) => refuse(
            &word.text,
            "is not an operand that is known to be read-only",
        ),
        None => Ok(()),
    }
}

const UNKNOWN_SCRIPT: &str = "is a script that is not known in advance";

fn check_sed_script(arguments: &[Word]) -> Result<(), Fault> {
    let ReaderArguments {
        parsed, scripts, ..
    } = readers::parse("sed", arguments);
    let first = parsed.named(&["-e", "--expression"]).next();
    let position = |word: &Word| arguments.iter().position(|other| std::ptr::eq(other, word));
    if let (Some(flag), [operand, ..]) = (first, &parsed.operands[..])
        && position(operand) < position(flag.word)
    {
        return refuse(
            &operand.text,
            "is a script to the sed of BSD, unless `-e` comes first",
        );
    }
    // sed joins the pieces by newlines, so each may change how the next is read.
    let pieces: Option<Vec<&str>> = scripts.iter().map(Word::literal).collect();
    let script = match (pieces, &scripts[..]) {
        (Some(pieces), _) => Word::plain(&pieces.join("\n")),
        (None, [only]) if !only.spreads && only.with_sample_numbers().always(|_| true) => {
            only.with_sample_numbers()
        }
        (None, _) => {
            return scripts
                .iter()
                .filter(|word| word.literal().is_none())
                .try_for_each(|word| refuse(&word.text, UNKNOWN_SCRIPT));
        }
    };
    match script
        .values
        .iter()
        .flat_map(|script| sed::effects(script))
        .next()
    {
        Some(sed::Effect::Writes(_)) => refuse(&script.text, "is a sed script that writes a file"),
        Some(sed::Effect::Runs) => refuse(&script.text, "is a sed script that runs a command"),
        Some(sed::Effect::Unknown) => {
            refuse(&script.text, "is a sed script that the guard cannot follow")
        }
        None => Ok(()),
    }
}

fn check_awk_program(arguments: &[Word]) -> Result<(), Fault> {
    let reading = readers::parse("awk", arguments);
    for script in reading.scripts.iter().map(Word::with_sample_numbers) {
        if script.spreads || !script.always(|_| true) {
            return refuse(&script.text, UNKNOWN_SCRIPT);
        }
        if let Some(token) = script
            .values
            .iter()
            .find_map(|program| awk::offence(program))
        {
            return refuse(&token, "is not known to be read-only in an awk program");
        }
    }
    Ok(())
}
