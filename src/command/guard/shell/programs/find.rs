//! Reads the expression of `find`: what it does, and which watched paths it would do it to.

use std::path::Path;

use super::placeholders;
use super::wrappers::{Runs, Wrapping};
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::error::{DEPTH_LIMIT, Error};
use crate::command::guard::shell::pattern::Pattern;
use crate::command::guard::shell::word::{self, TOKEN, UNKNOWN, Values, Word};
use crate::command::guard::wording::is_in;

/// What only tests or prints, and takes no value.
const PLAIN: &str = "( ) ! , -not -a -and -o -or -true -false -empty -readable -writable -executable \
    -nouser -nogroup -depth -xdev -mount -follow -daystart -noleaf -nowarn -warn -prune -quit \
    -print -print0 -ls -ignore_readdir_race --help --version";
/// What only tests or prints, and takes one value.
const VALUED: &str = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype \
    -lname -ilname -type -xtype -size -perm -user -group -uid -gid -links -inum -samefile -fstype \
    -newer -anewer -cnewer -newermt -newerct -newerat -mtime -atime -ctime -mmin -amin -cmin -used \
    -maxdepth -mindepth -printf";
const RUNNERS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];
const WRITERS: [&str; 4] = ["-fprint", "-fprint0", "-fls", "-fprintf"];

/// A test, an action or an operator, with its values.
struct Term<'w> {
    name: &'w str,
    values: &'w [Word],
}

/// The arguments of one `find`.
pub struct Search<'w> {
    /// The paths that it starts from.
    pub starts: &'w [Word],
    terms: Vec<Term<'w>>,
    /// The first word that is not known to be read-only. The commands of `-exec` are left out,
    /// because they are judged on their own.
    pub offence: Option<&'w Word>,
}

impl<'w> Search<'w> {
    pub fn parse(arguments: &'w [Word]) -> Self {
        let flags = arguments
            .iter()
            .take_while(|word| word.is_among(&["-H", "-L", "-P", "-E"]));
        let rest = &arguments[flags.count()..];
        let starts = rest
            .iter()
            .take_while(|word| !word.prefix().starts_with('-') && !word.is_among(&["(", "!"]));
        let (starts, mut rest) = rest.split_at(starts.count());
        let (mut terms, mut offence) = (
            Vec::new(),
            starts.iter().find(|word| word.may_start_with("-")),
        );
        while let [word, after @ ..] = rest {
            let name = word.literal().unwrap_or_default();
            let listed = |list: &str| is_in(list, name);
            let (count, harmless) = if RUNNERS.contains(&name) {
                let ends = |at: &usize| {
                    after[*at].is_among(&[";"])
                        || *at > 0 && after[*at].is_among(&["+"]) && after[at - 1].is_among(&["{}"])
                };
                let end = (0..after.len()).find(ends);
                // A word that may be `;` would end the command early, and start more of find's own.
                let open = |word: &Word| word.may_start_with(";") || word.may_start_with("+");
                let certain = end.is_some_and(|end| end > 0 && !after[..end].iter().any(open));
                (end.map_or(after.len(), |end| end + 1), certain)
            } else if listed(VALUED) {
                (1, !after.first().is_some_and(|value| value.spreads))
            } else if WRITERS.contains(&name) {
                (1 + usize::from(name == "-fprintf"), false)
            } else {
                (0, listed(PLAIN))
            };
            let (values, after) = after.split_at(count.min(after.len()));
            offence = offence.or((!harmless).then_some(word));
            terms.push(Term { name, values });
            rest = after;
        }
        Self {
            starts,
            terms,
            offence,
        }
    }

    /// The files that `-fprint` and its like write.
    pub fn written(&self) -> impl Iterator<Item = &Word> {
        let writers = self
            .terms
            .iter()
            .filter(|term| WRITERS.contains(&term.name));
        writers.filter_map(|term| term.values.first())
    }

    /// The commands of `-exec` and its like, with what they may be given in place of `{}`.
    pub fn commands(&self, folders: &Values, budget: &Budget) -> Result<Vec<Wrapping>, Error> {
        let mut commands = Vec::new();
        for (index, term) in self.terms.iter().enumerate() {
            if let [words @ .., end] = term.values
                && RUNNERS.contains(&term.name)
                && !words.is_empty()
            {
                let paths = self.reaching(|at, _| at == index, folders, budget)?;
                let mut words = placeholders::fill(words, Some("{}"), &paths, false, budget)?;
                if let Some(last) = words.last_mut() {
                    last.spreads |= end.may_be("+");
                }
                commands.push(Wrapping {
                    folder: term.name.ends_with("dir").then(|| folders_of(&paths)),
                    ..Wrapping::of(Runs::Program(words))
                });
            }
        }
        Ok(commands)
    }

    /// The paths that `-delete` may remove, if it is there.
    pub fn deleted(&self, folders: &Values, budget: &Budget) -> Result<Option<Word>, Error> {
        if !self.terms.iter().any(|term| term.name == "-delete") {
            return Ok(None);
        }
        let paths = self.reaching(|_, name| name == "-delete", folders, budget)?;
        Ok(Some(Word::new("-delete", paths, true)))
    }

    /// The paths that it may print.
    pub fn printed(&self, folders: &Values, budget: &Budget) -> Result<Values, Error> {
        let prints = |name: &str| name.starts_with("-print");
        let explicit = self.terms.iter().any(|term| prints(term.name));
        self.reaching(
            |_, name| prints(name) || !explicit && name == IMPLIED_PRINT,
            folders,
            budget,
        )
    }

    /// The paths for which evaluation may get to a term that is `wanted`, by its index and name.
    /// The watched paths are tried one by one, and an unknown value stands for all others.
    fn reaching(
        &self,
        wanted: impl Fn(usize, &str) -> bool,
        folders: &Values,
        budget: &Budget,
    ) -> Result<Values, Error> {
        let dot = [".".to_owned()];
        let starts = self.starts.iter().flat_map(|word| word.values.iter());
        let size: usize = self
            .terms
            .iter()
            .flat_map(|term| term.values)
            .map(|word| word.text.len())
            .sum();
        let limit = |name: &str| {
            self.terms
                .iter()
                .rfind(|term| term.name == name)?
                .values
                .first()?
                .literal()?
                .parse()
                .ok()
        };
        let depths = limit("-mindepth").unwrap_or(0)..=limit("-maxdepth").unwrap_or(usize::MAX);
        let prunes = !self
            .terms
            .iter()
            .any(|term| matches!(term.name, "-depth" | "-delete"));
        let mut paths = Vec::new();
        // Without a start it takes the current folder, and an unquoted variable may come to none.
        let vanishes = |word: &Word| {
            word.spreads && (word.may_be(&UNKNOWN.to_string()) || word.may_be(&TOKEN.to_string()))
        };
        let startless = self.starts.iter().all(vanishes);
        for start in starts.chain(dot.iter().filter(|_| startless)) {
            paths.push(word::join(start, &format!(".{UNKNOWN}")));
            for folder in folders.iter() {
                let (root, mut pruned) = (word::join(folder, start), Vec::new());
                for below in budget.watched_below(Path::new(&root))? {
                    budget.spend_each(
                        self.terms.len() + pruned.len(),
                        size / self.terms.len().max(1),
                    )?;
                    if !depths.contains(&below.iter().count())
                        || pruned.iter().any(|top| below.starts_with(top))
                    {
                        continue;
                    }
                    let path = match below.to_string_lossy() {
                        rest if rest.is_empty() => start.clone(),
                        rest => word::join(start, &rest),
                    };
                    let whole = Path::new(&root).join(&below);
                    let mut evaluation = Evaluation {
                        terms: &self.terms,
                        at: 0,
                        path: &path,
                        is_folder: budget.disk(&whole)?.is_folder(&whole),
                        wanted: &wanted,
                        reached: false,
                        pruned: false,
                    };
                    let passes = evaluation.alternatives(Some(true), 0) != Some(false);
                    let (cut, found) = (
                        evaluation.pruned,
                        evaluation.reached || passes && wanted(usize::MAX, IMPLIED_PRINT),
                    );
                    paths.extend(found.then_some(path));
                    pruned.extend((prunes && cut).then_some(below));
                }
            }
        }
        Ok(word::distinct(paths))
    }
}

/// The folders that `-execdir` may run a command in for `paths`. The current one is among them,
/// because the paths in place of `{}` start there.
fn folders_of(paths: &[String]) -> Word {
    let parents = paths
        .iter()
        .filter_map(|path| Some(path.rsplit_once('/')?.0.to_owned()));
    let folders = parents.chain([".".into(), UNKNOWN.into()]);
    Word::new("-execdir", word::distinct(folders), false)
}

/// Stands for the `-print` that find adds after an expression without one.
const IMPLIED_PRINT: &str = "end";

/// True, false, or not known.
type Truth = Option<bool>;

fn and(left: Truth, right: Truth) -> Truth {
    match (left, right) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        (Some(true), Some(true)) => Some(true),
        _ => None,
    }
}

fn not(truth: Truth) -> Truth {
    truth.map(|truth| !truth)
}

/// The evaluation of the expression for one path.
struct Evaluation<'t> {
    terms: &'t [Term<'t>],
    /// The index of the next term.
    at: usize,
    path: &'t str,
    is_folder: bool,
    wanted: &'t dyn Fn(usize, &str) -> bool,
    /// Whether a wanted term may have been evaluated.
    reached: bool,
    /// Whether `-prune` certainly was.
    pruned: bool,
}

impl Evaluation<'_> {
    /// Evaluates up to a `)`. `runs` is whether evaluation gets here.
    fn alternatives(&mut self, runs: Truth, depth: usize) -> Truth {
        let (mut earlier, mut current, mut negated) = (Some(false), Some(true), false);
        while let Some(term) = self.terms.get(self.at) {
            self.at += 1;
            let runs = and(runs, and(not(earlier), current));
            let truth = match term.name {
                ")" if depth > 0 => break,
                "-a" | "-and" => continue,
                "!" | "-not" => {
                    negated = !negated;
                    continue;
                }
                "-o" | "-or" => {
                    (earlier, current) = (not(and(not(earlier), not(current))), Some(true));
                    continue;
                }
                "," => {
                    (earlier, current) = (Some(false), Some(true));
                    continue;
                }
                "(" if depth == DEPTH_LIMIT => {
                    self.reached = true;
                    None
                }
                "(" => self.alternatives(runs, depth + 1),
                name => {
                    self.reached |= runs != Some(false) && (self.wanted)(self.at - 1, name);
                    self.pruned |= runs == Some(true) && name == "-prune";
                    self.test(term)
                }
            };
            current = and(
                current,
                if std::mem::take(&mut negated) {
                    not(truth)
                } else {
                    truth
                },
            );
        }
        not(and(not(earlier), not(current)))
    }

    fn test(&self, term: &Term) -> Truth {
        let value = term.values.first().and_then(Word::literal);
        let name = word::base_name(self.path);
        let matches = |pattern: &str, text: &str| {
            let pattern = Pattern::new(pattern);
            pattern.is_exact().then(|| pattern.matches(text))
        };
        let folded = |text: &str| matches(&value?.to_lowercase(), &text.to_lowercase());
        match term.name {
            "-name" => matches(value?, name),
            "-path" | "-wholename" => matches(value?, self.path),
            "-iname" => folded(name),
            "-ipath" | "-iwholename" => folded(self.path),
            "-type" => Some(value?.contains(if self.is_folder { 'd' } else { 'f' })),
            "-regex" => (!super::regex::may_match(value?, self.path)).then_some(false),
            "-false" => Some(false),
            // An empty file or folder holds nothing to protect, so it is taken not to match.
            "-empty" => Some(false),
            "-true" | "-prune" | "-print" | "-print0" | "-maxdepth" | "-mindepth" | "-depth"
            | "-xdev" => Some(true),
            _ => None,
        }
    }
}
