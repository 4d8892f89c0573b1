//! Proves the form of what some commands print, such as the hash from `git merge-base`.
//!
//! What a substitution, `read` or `xargs` receives is unknown as a rule, and could become a flag
//! that writes. It cannot where the command prints only hashes or numbers. Each answer here must
//! cover all that the command can print, even when it fails: `None` is always safe.

use std::path::Path;

use super::options::{self, Flag, Order, Parsed};
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::command::{Command, Source};
use crate::command::guard::shell::error::{Error, deeper};
use crate::command::guard::shell::word::{self, NUMBER, TOKEN, UNKNOWN, Values, Word};

/// The flags of `git log` and `git rev-list` that choose commits, and add nothing to the output.
const COMMIT_SELECTORS: &str = "-# -n= -i -s -G= -S= --after= --all --ancestry-path --author= \
    --before= --date-order --diff-filter= --first-parent --follow --grep= --max-count= \
    --max-parents --merges --no-merges --no-patch --reverse --since= --skip= --tags --topo-order \
    --until= --abbrev-commit --count --format --pretty";
/// The flags of `grep` that choose lines, and add at most a count or a line number.
const LINE_SELECTORS: &str = "-c -n -e= -m= -E -F -G -P -i -v -w -x";
/// The fields of `gh … --json` that hold a number or a hash.
const GH_TOKENS: [&str; 4] = ["number", "databaseId", "headRefOid", "headSha"];

/// The lines that a command may print.
struct Lines {
    /// Every line is one of these values.
    forms: Vec<String>,
    /// Whether there is at most one line.
    single: bool,
}

fn one(forms: &[&str]) -> Option<Lines> {
    let forms = forms
        .iter()
        .map(|form| form.replace('N', &NUMBER.to_string()));
    Some(Lines {
        forms: forms
            .map(|form| form.replace('T', &TOKEN.to_string()))
            .collect(),
        single: true,
    })
}

fn many(forms: &[&str]) -> Option<Lines> {
    one(forms).map(|lines| Lines {
        single: false,
        ..lines
    })
}

// The forms of a line, with `N` for a number and `T` for a token.
const A_NUMBER: &[&str] = &["N"];
const A_HASH: &[&str] = &["T"];
/// A name has no white space and no wildcard, but even that of a branch can start with a dash.
const A_NAME: &[&str] = &["T", "-T"];
/// What `grep -n` prints.
const A_NUMBERED_LINE: &[&str] = &["N:\0"];

/// The values of a substitution whose output comes from `sources`, if their form is certain.
pub fn substituted(
    sources: &[Source],
    commands: &[Command],
    budget: &Budget,
) -> Result<Option<Values>, Error> {
    let [Source::Command(index)] = sources else {
        return Ok(None);
    };
    let prover = Prover { commands, budget };
    let paths = commands
        .get(*index)
        .and_then(|command| paths(command, budget));
    let texts = match paths {
        Some(paths) => Some(paths),
        None => prover.lines(*index, 0)?.map(|lines| {
            // Three lines show one that is first, one in the middle and one that is last.
            let repeated = lines.forms.iter().filter(|_| !lines.single);
            let repeated = repeated.map(|form| format!("{form}\n{form}\n{form}"));
            repeated.chain(lines.forms.iter().cloned()).collect()
        }),
    };
    // A command that fails prints nothing.
    Ok(texts.map(|texts| word::distinct(texts.into_iter().chain([String::new()]))))
}

/// What `read` or `xargs` may take from a line of `sources`, if that has only hashes or numbers.
/// Any piece of such a line is as harmless as the whole, so it does not matter how it is split, or
/// that another command may have read the start of it.
pub fn items(
    sources: &[Source],
    commands: &[Command],
    budget: &Budget,
) -> Result<Option<Values>, Error> {
    let texts: Option<Vec<String>> = match sources {
        [Source::Command(index) | Source::RestOf(index)] => {
            let lines = Prover { commands, budget }.lines(*index, 0)?;
            lines.map(|lines| lines.forms)
        }
        [Source::Text(text)] => Some(text.values.to_vec()),
        [Source::File(file)] if file.text.starts_with("<(") => {
            let contents = file.values.iter().map(|value| word::process_content(value));
            contents.map(|content| content.map(String::from)).collect()
        }
        _ => None,
    };
    let Some(text) = texts.map(|texts| texts.concat()) else {
        return Ok(None);
    };
    let is_harmless = text
        .chars()
        .all(|c| [TOKEN, NUMBER, ' ', '\n'].contains(&c));
    let item = if text.contains(TOKEN) { TOKEN } else { NUMBER };
    let spaced = text.contains(' ').then(|| format!("{item} {item} {item}"));
    let items = [String::new(), item.to_string()].into_iter().chain(spaced);
    Ok(is_harmless.then(|| word::distinct(items)))
}

/// The path that `command` prints. A path can hold a newline, so these are not [`Lines`].
fn paths(command: &Command, budget: &Budget) -> Option<Vec<String>> {
    let words: Option<Vec<&str>> = command.arguments().iter().map(Word::literal).collect();
    match (command.program()?, &words?[..]) {
        ("pwd", []) => Some(command.all_folders.to_vec()),
        ("git", ["rev-parse", "--show-toplevel" | "--absolute-git-dir"])
        | ("go", ["env", "GOROOT" | "GOPATH" | "GOMODCACHE"]) => {
            Some(vec![format!("{TOKEN}{UNKNOWN}")])
        }
        ("which", [name]) | ("command", ["-v", name])
            if name.starts_with(char::is_alphanumeric) && !name.contains('/') =>
        {
            let search = budget.context.system.variable("PATH")?;
            let found = search.split(':').map(|folder| word::join(folder, name));
            // The token keeps any of these from being taken for certain.
            Some(found.chain([(*name).to_owned(), TOKEN.into()]).collect())
        }
        _ => None,
    }
}

/// `arguments`, if each flag among them is certainly one of `flags`.
fn parse_only<'w>(arguments: &'w [Word], flags: &str) -> Option<Parsed<'w>> {
    let parsed = options::parse(arguments, flags, Order::Mixed);
    let is_certain = parsed.possible_flag.is_none() && parsed.flags.iter().all(|flag| flag.listed);
    is_certain.then_some(parsed)
}

/// Whether `flags` are among `parsed`, and each of their values is `wanted`.
fn values_are(parsed: &Parsed, flags: &[&str], wanted: impl Fn(&str) -> bool) -> bool {
    let mut named = parsed.named(flags);
    parsed.has(flags) && named.all(|flag| flag.value.as_ref().is_some_and(|v| v.always(&wanted)))
}

struct Prover<'p> {
    commands: &'p [Command],
    budget: &'p Budget<'p>,
}

impl Prover<'_> {
    /// The lines that the command with this `index` prints.
    fn lines(&self, index: usize, depth: usize) -> Result<Option<Lines>, Error> {
        let Some(command) = self.commands.get(index) else {
            return Ok(None);
        };
        self.budget.spend_each(command.words.len(), 0)?;
        let (program, arguments) = (command.program().unwrap_or_default(), command.arguments());
        Ok(match (program, &*command.input) {
            ("git", _) => git(arguments),
            ("gh", _) => gh(arguments),
            ("grep", _) => self.grep(command)?,
            ("head" | "tail" | "sort" | "uniq" | "tac" | "cut", [Source::Command(earlier)]) => {
                let Ok(depth) = deeper(depth) else {
                    return Ok(None);
                };
                let input = self.lines(*earlier, depth)?;
                input.and_then(|input| filtered(program, arguments, input))
            }
            _ => counted(program, arguments),
        })
    }

    /// The count of `grep -c`, or the numbered lines of `grep -n`, for a single file.
    fn grep(&self, command: &Command) -> Result<Option<Lines>, Error> {
        let Some(parsed) = parse_only(command.arguments(), LINE_SELECTORS) else {
            return Ok(None);
        };
        let patterns = usize::from(!parsed.has(&["-e"]));
        let files = parsed.operands.get(patterns..).unwrap_or_default();
        if files.len() > 1 || parsed.operands.iter().any(|word| word.spreads) {
            return Ok(None);
        }
        if parsed.has(&["-c"]) {
            return Ok(one(A_NUMBER));
        }
        let (true, Some(file)) = (parsed.has(&["-n"]), files.first()) else {
            return Ok(None);
        };
        // For a file that is not text, some greps print a sentence in place of the lines.
        for folder in command.all_folders.iter() {
            for name in file.values.iter() {
                let text = self.budget.read(&Path::new(folder).join(name))?;
                if name == "-" || text.is_none_or(|text| text.contains(['\0', '\u{fffd}'])) {
                    return Ok(None);
                }
            }
        }
        let single = values_are(&parsed, &["-m"], |most| most == "1");
        Ok(many(A_NUMBERED_LINE).map(|lines| Lines { single, ..lines }))
    }
}

/// What is left of the lines `input` after a program that only picks, orders or cuts lines.
fn filtered(program: &str, arguments: &[Word], input: Lines) -> Option<Lines> {
    let flags = match program {
        "head" | "tail" => "-# -n=",
        "sort" => "-n -r -u",
        "cut" => "-d= -f=",
        _ => "",
    };
    let parsed = parse_only(arguments, flags).filter(|parsed| parsed.operands.is_empty())?;
    if program == "cut" {
        let takes_number = input.forms == many(A_NUMBERED_LINE)?.forms
            && values_are(&parsed, &["-d"], |delimiter| delimiter == ":")
            && values_are(&parsed, &["-f"], |field| field == "1");
        let forms = one(A_NUMBER)?.forms;
        return takes_number.then_some(Lines { forms, ..input });
    }
    let words: Vec<Option<&str>> = arguments.iter().map(Word::literal).collect();
    let takes_one = matches!(program, "head" | "tail")
        && matches!(words[..], [Some("-1" | "-n1")] | [Some("-n"), Some("1")]);
    Some(Lines {
        single: input.single || takes_one,
        ..input
    })
}

/// The output of a program that prints numbers.
fn counted(program: &str, arguments: &[Word]) -> Option<Lines> {
    let is_number = |word: &Word| {
        let is_digit = |c: char| c.is_ascii_digit() || c == NUMBER;
        word.values.iter().all(|value| value.chars().all(is_digit))
    };
    // seq counts up to its last operand, so it prints no sign even if that has one.
    if let ("seq", [start @ .., end]) = (program, arguments)
        && start.iter().all(is_number)
        && (is_number(end) || !end.spreads && is_number(&end.map(|end| end.replacen('-', "", 1))))
    {
        return many(A_NUMBER);
    }
    let words: Option<Vec<&str>> = arguments.iter().map(Word::literal).collect();
    match (program, &words?[..]) {
        ("nproc", []) | ("id", ["-u" | "-g"]) | ("date", ["+%s"] | ["-u", "+%s"]) => one(A_NUMBER),
        // On macOS, spaces come first.
        ("wc", ["-l" | "-c" | "-w" | "-m"]) => one(&["N", " N"]),
        _ => None,
    }
}

fn git(arguments: &[Word]) -> Option<Lines> {
    let global = options::parse(arguments, "-C= -P --no-pager", Order::FlagsFirst);
    let own = arguments.len() - global.operands.len();
    parse_only(&arguments[..own], "-C= -P --no-pager")?;
    let (subcommand, arguments) = arguments[own..].split_first()?;
    match subcommand.literal()? {
        "merge-base" => parse_only(arguments, "--fork-point --octopus").and(one(A_HASH)),
        "rev-parse" => rev_parse(&parse_only(
            arguments,
            "-q --quiet --verify --short --abbrev-ref",
        )?),
        "branch" => parse_only(arguments, "--show-current")
            .filter(|parsed| parsed.has(&["--show-current"]))
            .and(one(A_NAME)),
        "describe" => {
            // The description of a blob ends in its path, which can hold anything.
            let is_step = |c: char| c.is_ascii_digit() || c == '^' || c == '~';
            let is_commit =
                |word: &&Word| word.always(|name| name.trim_end_matches(is_step) == "HEAD");
            parse_only(arguments, "--tags --abbrev --always")
                .filter(|parsed| parsed.operands.iter().all(is_commit))
                .and(one(A_NAME))
        }
        subcommand @ ("log" | "rev-list") => {
            let parsed = parse_only(arguments, COMMIT_SELECTORS)?;
            let is_hash = |format: &str| {
                let prefixes = ["format:", "tformat:"].iter();
                let bare = prefixes.filter_map(|prefix| format.strip_prefix(prefix));
                bare.chain([format])
                    .any(|format| matches!(format, "%H" | "%h"))
            };
            let formats = ["--format", "--pretty"];
            let mut lines = match subcommand {
                "log" if values_are(&parsed, &formats, is_hash) => many(A_HASH),
                _ if subcommand == "log" || parsed.has(&formats) => None,
                _ if parsed.has(&["--count"]) => one(A_NUMBER),
                _ => many(A_HASH),
            }?;
            lines
                .forms
                .extend(parsed.has(&["--count"]).then(|| NUMBER.into()));
            Some(lines)
        }
        _ => None,
    }
}

/// `git rev-parse` prints a hash or a name for each operand, but repeats one that is no revision.
/// It also repeats a flag that it does not know, such as `-qq` or `--verify=x`.
fn rev_parse(parsed: &Parsed) -> Option<Lines> {
    let is_token = |text: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_./~^@{}:".contains(c);
        text.chars().all(is_plain)
    };
    let is_name = |text: &str| is_token(&text.replace('-', ""));
    let is_known = |flag: &Flag| flag.name == "--short" || flag.word.literal() == Some(&flag.name);
    if parsed.separator.is_some()
        || !parsed.flags.iter().all(is_known)
        || !parsed.operands.iter().all(|word| word.always(is_name))
    {
        return None;
    }
    let mut lines = many(if parsed.has(&["--abbrev-ref"]) {
        A_NAME
    } else {
        A_HASH
    })?;
    let operands = parsed.operands.iter().flat_map(|word| word.values.iter());
    // The token beside each keeps it from being taken for certain.
    lines
        .forms
        .extend(operands.clone().filter(|text| !is_token(text)).cloned());
    lines.single = matches!(parsed.operands[..], [only] if !only.spreads)
        && operands.clone().all(|text| !text.contains(['^', '.']));
    Some(lines)
}

/// The output of a `gh` that selects one field, such as `gh pr list --json number -q '.[].number'`.
fn gh(arguments: &[Word]) -> Option<Lines> {
    let flags = "-q= --jq= --json= -R= --repo= -L= --limit= -s= --state= --status= -b= --branch= \
        --workflow= --author= --label= --head= --base= --search=";
    let parsed = parse_only(arguments, flags)?;
    let selects = |fields: &[&str]| {
        values_are(&parsed, &["-q", "--jq"], |path| {
            let field = path.strip_prefix(".[]").or(path.strip_prefix(".[0]"));
            let field = field.unwrap_or(path).strip_prefix('.');
            field.is_some_and(|field| fields.contains(&field))
        })
    };
    match (
        parsed.operands.first()?.literal()?,
        parsed.operands.get(1)?.literal()?,
    ) {
        ("pr" | "issue" | "run", "list" | "view") if selects(&GH_TOKENS) => {
            let single = values_are(&parsed, &["-q", "--jq"], |path| !path.starts_with(".[]"));
            many(A_HASH).map(|lines| Lines { single, ..lines })
        }
        ("repo", "view") if selects(&["nameWithOwner"]) => one(A_NAME),
        _ => None,
    }
}
