//! Call sites: stacks, summed by their first frame in the user's own code.

use std::collections::BTreeMap;

use serde::Serialize;

use super::names;
use super::origin::Origin;
use crate::command::gate::runner::stacks::Stacks;

/// The functions that `#[global_allocator]` writes into the user's file.
const ALLOCATOR_ENTRIES: [&str; 4] = [
    "__rust_alloc",
    "__rust_alloc_zeroed",
    "__rust_realloc",
    "__rust_dealloc",
];

pub type Counts = BTreeMap<String, u64>;

/// A frame whose file has been looked up.
pub struct Frame {
    pub origin: Origin,
    function: Option<String>,
    /// The function's short name. Many stacks share a frame, so this and the next are worked out once.
    pub short: Option<String>,
    is_allocators_entry: bool,
    /// From the project's root, for the user's own code.
    file: Option<String>,
    line: Option<u32>,
}

impl Frame {
    pub fn new(
        origin: Origin,
        function: Option<String>,
        file: Option<String>,
        line: Option<u32>,
    ) -> Self {
        let own_name = function
            .as_deref()
            .and_then(|path| path.rsplit("::").next());
        Self {
            is_allocators_entry: own_name.is_some_and(|name| ALLOCATOR_ENTRIES.contains(&name)),
            short: function.as_deref().map(names::short),
            line: line.filter(|&line| line > 0),
            origin,
            function,
            file,
        }
    }
}

/// A line of the user's code. One site, with no file, stands for stacks that have no such line.
#[derive(Debug, Default, Serialize)]
pub struct Site {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub function: Option<String>,
    /// The line's text, without its indentation.
    pub source: Option<String>,
    pub counters: Counts,
    #[serde(skip)]
    pub callees: Vec<Callee>,
}

/// The function outside the user's code that did a share of a site's counting.
#[derive(Debug, Serialize)]
pub struct Callee {
    /// Its short name, which instances of a generic share.
    pub function: String,
    /// Name and version. `None` is the standard library.
    pub package: Option<String>,
    pub counters: Counts,
}

/// A scenario's sites in order of file and line, and the text of their files.
#[derive(Debug)]
pub struct Sites {
    pub list: Vec<Site>,
    /// Lines, without their indentation.
    pub files: BTreeMap<String, Vec<String>>,
}

impl Sites {
    pub const fn new() -> Self {
        Self {
            list: Vec::new(),
            files: BTreeMap::new(),
        }
    }

    /// Sums the counters that are `wanted`. `read` gives a file's text, if it is to be had.
    pub fn of(
        stacks: &Stacks<Frame>,
        wanted: impl Fn(&str) -> bool,
        read: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let mut sites = BTreeMap::<_, Site>::new();
        stacks.each(wanted, |counter, amount, frames| {
            let (own, outside) = split(frames);
            let (file, line) = own.map_or((None, None), |own| (own.file.as_ref(), own.line));
            let function = own.and_then(|own| own.function.as_ref());
            // Where the optimiser merged lines, the function is all that tells sites apart.
            let key = (file, line, function.filter(|_| line.is_none()));
            let site = sites.entry(key).or_insert_with(|| Site {
                file: file.cloned(),
                line,
                ..Site::default()
            });
            // Closures and instances of generics share a line. Stacks come in any order.
            if function.is_some_and(|own| site.function.as_ref().is_none_or(|known| own < known)) {
                site.function = function.cloned();
            }
            add(&mut site.counters, counter, amount);
            if let Some((function, package)) = callee(outside) {
                add(site.counters_of(function, package), counter, amount);
            }
        });

        let mut files = BTreeMap::<String, Vec<String>>::new();
        let mut list: Vec<Site> = sites.into_values().collect();
        for site in &mut list {
            if let (Some(file), Some(line)) = (&site.file, site.line) {
                let lines = files.entry(file.clone()).or_insert_with(|| {
                    let text = read(file);
                    let lines = text.iter().flat_map(|text| text.lines());
                    lines.map(|line| line.trim().to_owned()).collect()
                });
                site.source = lines.get(line as usize - 1).cloned();
            }
            site.callees
                .sort_by(|a, b| (&a.function, &a.package).cmp(&(&b.function, &b.package)));
        }
        Self { list, files }
    }

    pub fn totals(&self) -> Counts {
        let mut totals = Counts::new();
        for (counter, &amount) in self.list.iter().flat_map(|site| &site.counters) {
            add(&mut totals, counter, amount);
        }
        totals
    }
}

impl Site {
    fn counters_of(&mut self, function: &str, package: Option<&str>) -> &mut Counts {
        let is_it = |c: &Callee| c.function == function && c.package.as_deref() == package;
        let index = self.callees.iter().position(is_it).unwrap_or_else(|| {
            self.callees.push(Callee {
                function: function.to_owned(),
                package: package.map(str::to_owned),
                counters: Counts::new(),
            });
            self.callees.len() - 1
        });
        &mut self.callees[index].counters
    }
}

impl Callee {
    /// Its function, with the package in brackets.
    pub fn label(&self) -> String {
        match &self.package {
            Some(package) => format!("{} [{package}]", self.function),
            None => self.function.clone(),
        }
    }
}

fn add(sum: &mut Counts, counter: &str, amount: u64) {
    match sum.get_mut(counter) {
        Some(sum) => *sum = sum.saturating_add(amount),
        None => drop(sum.insert(counter.to_owned(), amount)),
    }
}

/// A stack without the frames of the allocator itself.
pub fn outside_allocator<'a, 'f>(frames: &'a [&'f Frame]) -> &'a [&'f Frame] {
    // An allocator of the user's may stand between the entry and ours. Neither is a call site.
    let entry = frames.iter().rposition(|frame| frame.is_allocators_entry);
    &frames[entry.map_or(0, |at| at + 1)..]
}

/// The first frame in the user's code, and the frames that it called.
fn split<'a, 'f>(frames: &'a [&'f Frame]) -> (Option<&'f Frame>, &'a [&'f Frame]) {
    let frames = outside_allocator(frames);
    match frames.iter().position(|frame| frame.origin == Origin::Own) {
        Some(at) => (Some(frames[at]), &frames[..at]),
        None => (None, frames),
    }
}

/// Crates that stand in for the standard library's collections. Like those, they allocate only
/// because their caller asked.
const CONTAINERS: [&str; 4] = ["allocator-api2", "hashbrown", "indexmap", "smallvec"];

/// The innermost function of a dependency, which is where its author would look. Without one, the
/// function of the standard library or of a container that the user's line called.
fn callee<'f>(outside: &[&'f Frame]) -> Option<(&'f str, Option<&'f str>)> {
    let mut named = outside.iter().filter_map(|frame| match &frame.origin {
        Origin::Dependency(package) => Some((frame.short.as_deref()?, Some(package.as_str()))),
        Origin::Standard => Some((frame.short.as_deref()?, None)),
        Origin::Own | Origin::Harness => None,
    });
    let is_to_blame = |package: &str| !package.split(' ').any(|word| CONTAINERS.contains(&word));
    let innermost = named
        .clone()
        .find(|(_, package)| package.is_some_and(is_to_blame));
    innermost.or_else(|| named.next_back())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `own 3`, `std push`, `map grow` or `dep diff`, innermost first.
    fn stack(count: u64, frames: &[&str]) -> (Counts, Vec<Frame>) {
        let frame = |text: &&str| {
            let (origin, name) = text.split_once(' ').unwrap();
            let known = match origin {
                "own" => Origin::Own,
                "map" => Origin::Dependency("hashbrown 0.16.0".into()),
                "dep" => Origin::Dependency("dep 1.0.0".into()),
                _ => Origin::Standard,
            };
            let file = (origin == "own").then(|| "a.rs".to_owned());
            Frame::new(known, Some(name.to_owned()), file, name.parse().ok())
        };
        (
            [("n".to_owned(), count)].into(),
            frames.iter().map(frame).collect(),
        )
    }

    #[test]
    fn stacks_are_summed_by_their_first_own_line_and_then_by_callee() {
        let stacks = [
            stack(
                1,
                &[
                    "own wrap",
                    "own x::__rust_alloc",
                    "std grow",
                    "std push",
                    "own 2",
                    "own 1",
                ],
            ),
            stack(
                2,
                &["std grow", "dep diff", "dep draw", "std call", "own 2"],
            ),
            stack(4, &["map grow", "dep diff", "dep flush", "own 2", "own 3"]),
            stack(8, &["std grow", "dep work", "std thread_start"]),
            stack(16, &["own 1"]),
        ];
        let mut all = Stacks::default();
        (stacks.into_iter()).for_each(|(counts, frames)| all.add_whole(counts, frames));
        let sites = Sites::of(&all, |_| true, |_| Some("one\r\n  two\r\n".into()));
        let summary = sites.list.iter().map(|site| {
            let callees = site
                .callees
                .iter()
                .map(|c| (c.function.as_str(), c.counters["n"]));
            (
                site.source.as_deref(),
                site.counters["n"],
                callees.collect(),
            )
        });
        assert_eq!(
            summary.collect::<Vec<(_, _, Vec<_>)>>(),
            [
                (None, 8, vec![("work", 8)]),
                (Some("one"), 16, vec![]),
                (Some("two"), 7, vec![("diff", 6), ("push", 1)]),
            ]
        );
        assert_eq!(sites.totals()["n"], 31);
    }
}
