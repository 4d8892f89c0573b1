//! Lists the paths that a line of PowerShell names, other than to read them.
//!
//! PowerShell is not followed as bash is. The line is only cut into statements and words. A
//! statement made of commands that are known to read names nothing. In any other, each word counts
//! as a path, and wildcards are expanded if the statement removes or rewrites files.

use std::path::{Path, PathBuf};

use super::budget::Budget;
use super::changes::Change;
use super::error::{Error, SIZE_LIMIT};
use super::pattern::Pattern;
use super::read_only::Allowlist;
use super::system::Context;
use super::walk::analyse;
use crate::command::base::paths::normal;

// Commands and their aliases, in lower case.
const READERS: &str = "cat compare-object convertfrom-json convertto-json dir echo fl format-list \
    format-table ft gc gci get-childitem get-content get-filehash get-item gi ls measure \
    measure-object out-string resolve-path select select-object select-string sls sort-object \
    test-path type write-host write-output";
const LISTERS: &str = "dir gci get-childitem ls";
const REMOVERS: &str = "del erase rd remove-item ri rm rmdir";
const MOVERS: &str = "mi move move-item mv ren rename-item rni";
const WRITERS: &str = "ac add-content clc clear-content out-file sc set-content";
const COPIERS: &str = "copy copy-item cp cpi expand-archive robocopy xcopy";
const FOLDER_CHANGERS: &str = "cd chdir push-location pushd set-location sl";
/// Programs that mean the same as in bash, so that the allowlist can judge them.
const PROGRAMS: &str = "git grep jq rg";

/// The paths that `text` may change. Each is marked as only mentioned.
pub fn changes(text: &str, context: &Context, allowlist: &Allowlist) -> Result<Vec<Change>, Error> {
    if text.len() > SIZE_LIMIT {
        return Err(Error::TooLong);
    }
    let statements = statements(text);
    let reads = |statement: &Statement| statement.only_reads(context, allowlist);
    // A variable can carry what one statement has found to another that removes it.
    let shares = statements
        .iter()
        .any(|statement| statement.has_variable() && !reads(statement));
    let mut paths = Paths {
        budget: &Budget::new(context),
        folders: vec![context.folder.to_path_buf()],
        found: Vec::new(),
    };
    for statement in &statements {
        for target in &statement.redirected {
            paths.word(target, false, true)?;
        }
        paths.found.extend(statement.by_git(context, allowlist));
        match &statement.commands[..] {
            [words] if is_among(&words[0], FOLDER_CHANGERS) && !statement.has_code => {
                paths.enter(words)?;
            }
            _ if shares || !reads(statement) => paths.statement(statement)?,
            _ => {}
        }
    }
    Ok(paths.found)
}

fn is_among(word: &str, names: &str) -> bool {
    names.split(' ').any(|name| name.eq_ignore_ascii_case(word))
}

/// The text up to a `;`, a newline, `&&` or `||`.
#[derive(Default)]
struct Statement {
    /// The words of each command, without quotes. A `|` or a parenthesis starts a new command.
    commands: Vec<Vec<String>>,
    /// The files after `>`.
    redirected: Vec<String>,
    has_parentheses: bool,
    /// Whether it has syntax that can run or hide anything, such as a block or a method's call.
    has_code: bool,
}

fn statements(text: &str) -> Vec<Statement> {
    let (mut all, mut statement) = (Vec::new(), Statement::default());
    let (mut command, mut word) = (Vec::new(), String::new());
    let (mut quote, mut depth, mut redirects, mut previous) = (None, 0_usize, false, ' ');
    let text = text
        .replace("2>&1", " ")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    // A `|` at the end of a line, or at the start of the next, continues the statement.
    let text = text.split('|').map(str::trim).collect::<Vec<_>>().join("|");
    let mut chars = text.chars().peekable();
    loop {
        let next = chars.next();
        let c = next.unwrap_or('\n');
        let before = std::mem::replace(&mut previous, c);
        statement.has_code |= quote != Some('\'') && (c == '`' || c == '(' && before == '$');
        // In a comment or a here-string, a quote opens nothing, so what follows may be misread.
        statement.has_code |= quote.is_none() && (c == '#' || before == '@' && "'\"".contains(c));
        match (quote, c) {
            (Some(end), _) if c == end => quote = None,
            (None, '\'' | '"') => quote = Some(c),
            _ if next.is_some() && quote.is_some() => word.push(c),
            _ if !c.is_whitespace() && !";|&(){},>".contains(c) => word.push(c),
            _ => {
                if !word.is_empty() {
                    let is_target = std::mem::take(&mut redirects);
                    let words = if is_target {
                        &mut statement.redirected
                    } else {
                        &mut command
                    };
                    words.push(std::mem::take(&mut word));
                }
                let is_doubled = matches!(c, '&' | '|') && chars.next_if_eq(&c).is_some();
                let calls_method = c == '(' && !before.is_whitespace() && !"(;|".contains(before);
                statement.has_code |= calls_method || c == '{' || c == '&' && !is_doubled;
                statement.has_parentheses |= c == '(';
                redirects |= c == '>';
                match c {
                    '(' | '{' => depth += 1,
                    ')' | '}' => depth = depth.saturating_sub(1),
                    _ => {}
                }
                let ends = is_doubled || c == ';' || c == '\n';
                if (ends || "|({".contains(c)) && !command.is_empty() {
                    statement.commands.push(std::mem::take(&mut command));
                }
                if next.is_none() || ends && depth == 0 {
                    all.push(std::mem::take(&mut statement));
                }
            }
        }
        if next.is_none() {
            return all;
        }
    }
}

impl Statement {
    fn has_variable(&self) -> bool {
        let mut words = self.commands.iter().flatten();
        words.any(|word| word.contains('$') || word.starts_with('@'))
    }

    fn only_reads(&self, context: &Context, allowlist: &Allowlist) -> bool {
        let is_plain = !self.has_parentheses && !self.has_variable();
        let is_allowed = |words: &[String]| {
            let line = shlex::try_join(words.iter().map(String::as_str)).ok();
            let line = line.and_then(|line| analyse(&line, context).ok());
            line.is_some_and(|line| line.read_only(allowlist).is_ok())
        };
        !self.has_code
            && self.commands.iter().all(|words| {
                is_among(&words[0], READERS)
                    || is_plain && is_among(&words[0], PROGRAMS) && is_allowed(words)
            })
    }

    /// What its calls of git would reach without naming it. Those mean the same as in bash.
    fn by_git(&self, context: &Context, allowlist: &Allowlist) -> Vec<Change> {
        let changes = |words: &Vec<String>| {
            let line = shlex::try_join(words.iter().map(String::as_str)).ok()?;
            analyse(&line, context)
                .ok()?
                .changes(context, allowlist)
                .ok()
        };
        let calls = self.commands.iter().filter(|words| words[0] == "git");
        let changes = calls.filter_map(changes).flatten();
        changes.filter(|change| change.by_git.is_some()).collect()
    }

    /// Each word, and each piece of a word that may be code for another shell or language.
    fn pieces(&self) -> Vec<&str> {
        let separates = |c: char| c.is_whitespace() || "\"'`(){},;=<>|&+".contains(c);
        let mut pieces = Vec::new();
        for word in self.commands.iter().flatten() {
            // `-Path:name` is a parameter and its value.
            let parameter = word.split_once(':').filter(|_| word.starts_with('-'));
            pieces.extend(parameter.map(|(name, _)| name));
            let word = parameter.map_or(word.as_str(), |(_, value)| value);
            pieces.extend(word.contains(separates).then_some(word));
            pieces.extend(word.split(separates).filter(|piece| !piece.is_empty()));
        }
        pieces
    }
}

/// The changes found so far.
struct Paths<'a> {
    budget: &'a Budget<'a>,
    /// The folders that the line may be in.
    folders: Vec<PathBuf>,
    found: Vec<Change>,
}

impl Paths<'_> {
    /// Adds the folder that the command `words` moves to. The move may fail, so the others stay.
    fn enter(&mut self, words: &[String]) -> Result<(), Error> {
        if let Some(folder) = words[1..].iter().rfind(|word| !word.starts_with('-')) {
            let entered = self.expand(folder, true)?;
            self.folders.extend(entered.iter().map(|path| normal(path)));
            self.folders.sort();
            self.folders.dedup();
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Error> {
        let pieces = statement.pieces();
        let has = |names| pieces.iter().any(|piece| is_among(piece, names));
        let (removes, moves) = (has(REMOVERS), has(MOVERS));
        let rewrites = removes || moves || has(WRITERS);
        let has_parameter = |names: &str| {
            let is_named = |piece: &&str| names.split(' ').any(|name| is_parameter(piece, name));
            pieces.iter().any(is_named)
        };
        let filters = if rewrites {
            filters(&pieces)
        } else {
            Vec::new()
        };
        // With a filter, a folder is only where a search starts, unless the filter says what to keep.
        let keeps = has_parameter("-exclude -not -notlike -notmatch -ne");
        let only_searches =
            !filters.is_empty() && !keeps && (has(LISTERS) || has_parameter("-filter -include"));
        let mut operands: Vec<&str> = pieces
            .iter()
            .copied()
            .filter(|piece| !piece.starts_with('-'))
            .collect();
        let lists_here = statement.commands.iter().any(|words| {
            let mut operands = words[1..].iter().filter(|word| !word.starts_with('-'));
            is_among(&words[0], LISTERS)
                && operands.all(|word| keeps && is_wild(word) || filters.contains(&word.as_str()))
        });
        if rewrites && lists_here {
            operands.insert(0, ".");
        }
        let before = self.found.len();
        for (index, word) in operands.iter().enumerate() {
            let is_destination = moves && !removes && index + 1 == operands.len();
            let recursive = rewrites && !is_destination && !only_searches;
            self.word(word, recursive, rewrites)?;
            for filter in &filters {
                self.filtered(word, filter)?;
            }
        }
        let spares_folder = !(removes || moves || has(COPIERS)) || only_searches;
        for change in &mut self.found[before..] {
            change.spares_folder = spares_folder && !change.recursive;
        }
        Ok(())
    }

    fn word(&mut self, word: &str, recursive: bool, has_wildcards: bool) -> Result<(), Error> {
        for path in self.expand(word, has_wildcards)? {
            self.add(path, recursive, word);
        }
        Ok(())
    }

    /// Notes the watched paths whose names match `filter`, in a search that starts at `word`.
    fn filtered(&mut self, word: &str, filter: &str) -> Result<(), Error> {
        let word = word.replace('\\', "/");
        let start = match word.rsplit_once('/').unwrap_or((".", &word)) {
            (folder, name) if is_wild(name) => folder,
            _ => &word,
        };
        let pattern = pattern(filter);
        for start in self.expand(start, true)? {
            for below in self.budget.watched_below(&start)? {
                self.budget.spend(filter.len())?;
                let name = below.file_name().unwrap_or_default().to_string_lossy();
                if !name.is_empty() && pattern.matches(&name.to_lowercase()) {
                    self.add(start.join(&below), true, filter);
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, path: PathBuf, recursive: bool, word: &str) {
        self.found.push(Change {
            path,
            recursive,
            word: word.to_owned(),
            mentioned: true,
            spares_folder: false,
            by_git: None,
        });
    }

    /// The paths that `word` may name. A variable at its start is taken for the current folder.
    fn expand(&self, word: &str, has_wildcards: bool) -> Result<Vec<PathBuf>, Error> {
        let word = word.replace('\\', "/");
        let rooted = word.split_once('/').filter(|_| word.starts_with('$'));
        let mut paths = self.folders.clone();
        for name in Path::new(rooted.map_or(word.as_str(), |(_, rest)| rest)) {
            let text = name.to_string_lossy();
            let mut longer = Vec::new();
            for path in &paths {
                self.budget.spend(path.as_os_str().len() + text.len())?;
                if has_wildcards && is_wild(&text) {
                    let (pattern, names) = (pattern(&text), self.budget.list(path)?);
                    self.budget.spend_each(names.len(), text.len())?;
                    let matching = names
                        .iter()
                        .filter(|name| pattern.matches(&name.to_lowercase()));
                    longer.extend(matching.map(|name| path.join(name)));
                } else {
                    longer.push(path.join(name));
                }
            }
            paths = longer;
        }
        Ok(paths)
    }
}

fn is_wild(name: &str) -> bool {
    name.contains(['*', '?', '['])
}

/// A wildcard as PowerShell reads it: it ignores case, and matches names that start with a dot.
fn pattern(wildcard: &str) -> Pattern {
    Pattern::new(&wildcard.to_lowercase().replace("*.*", "*"))
}

/// Whether `piece` is the parameter `name`, which may be cut short. `-f` is taken for `-Force`.
fn is_parameter(piece: &str, name: &str) -> bool {
    let piece = piece.to_lowercase();
    piece.len() > 1 && piece != "-f" && name.starts_with(&piece)
}

/// The names that a statement looks for at any depth: those after `-Filter` and `-Include`, and
/// with `-Recurse` the last part of each path that has a wildcard there.
fn filters<'p>(pieces: &[&'p str]) -> Vec<&'p str> {
    let is_filter = |piece| is_parameter(piece, "-filter") || is_parameter(piece, "-include");
    let named = pieces
        .windows(2)
        .filter(|pair| is_filter(pair[0]) && !pair[1].starts_with('-'));
    let mut filters: Vec<&str> = named.map(|pair| pair[1]).collect();
    let recurses = pieces
        .iter()
        .any(|piece| is_parameter(piece, "-recurse") || piece.eq_ignore_ascii_case("/s"));
    if recurses || !filters.is_empty() {
        let names = pieces
            .iter()
            .filter_map(|piece| piece.rsplit(['/', '\\']).next());
        filters.extend(names.filter(|name| is_wild(name)));
    }
    filters
}
