//! Holds the source to the table in `docs/architecture.md`, and forbids circles among its files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module or an item, by its path from the crate's root.
type Name = Vec<String>;

/// For each module that has a file, the paths that the file names outside its tests.
type Uses = BTreeMap<Name, BTreeSet<Name>>;

/// Reads the modules that `lib.rs` declares, and theirs in turn. `read` gives the text of a file
/// under `src`.
fn uses(read: &dyn Fn(&str) -> Option<String>) -> Uses {
    let (mut uses, mut waiting) = (Uses::new(), vec![Name::new()]);
    while let Some(module) = waiting.pop() {
        let path = module.join("/");
        let text = match module.is_empty() {
            true => read("lib.rs"),
            false => read(&format!("{path}.rs")).or_else(|| read(&format!("{path}/mod.rs"))),
        };
        let text = text.unwrap_or_else(|| panic!("no file for the module {path}"));
        let (mut children, mut paths) = (Vec::new(), Vec::new());
        scan(text.parse().unwrap(), &module, &mut children, &mut paths);
        let absolute = paths.into_iter().filter_map(|(mut from, path)| {
            match path[0].as_str() {
                "crate" => from.clear(),
                "self" | "super" => {}
                first if children.iter().any(|child| child.last().unwrap() == first) => {}
                _ => return None,
            }
            for segment in path {
                match segment.as_str() {
                    "crate" | "self" => {}
                    "super" => drop(from.pop()),
                    _ => from.push(segment),
                }
            }
            Some(from)
        });
        uses.insert(module, absolute.collect());
        waiting.extend(children);
    }
    uses
}

/// Finds the declarations of modules in other files, and each path with the module that holds it.
fn scan(code: TokenStream, module: &Name, children: &mut Vec<Name>, paths: &mut Vec<(Name, Name)>) {
    let tokens = Vec::from_iter(code);
    let mut rest = &tokens[..];
    while let [first, tail @ ..] = rest {
        rest = match (first, tail) {
            (TokenTree::Group(attribute), _) if is_test_only(&attribute.stream()) => {
                let is_end = |token: &TokenTree| is_mark(token, ';') || braced(token).is_some();
                &tail[tail.iter().position(is_end).map_or(0, |end| end + 1)..]
            }
            (TokenTree::Ident(word), [TokenTree::Ident(name), end, tail @ ..]) if word == "mod" => {
                let inner = [&module[..], &[name.to_string()]].concat();
                match braced(end) {
                    Some(body) => scan(body, &inner, children, paths),
                    None => children.push(inner),
                }
                tail
            }
            (TokenTree::Ident(_), [a, b, ..]) if is_mark(a, ':') && is_mark(b, ':') => {
                let (found, tail) = expand(rest);
                paths.extend(found.into_iter().map(|path| (module.clone(), path)));
                tail
            }
            (TokenTree::Group(group), _) => {
                scan(group.stream(), module, children, paths);
                tail
            }
            _ => tail,
        };
    }
}

/// The paths that the start of `tokens` spells, as `a::{b, c::d}` spells two, and what follows.
fn expand(tokens: &[TokenTree]) -> (Vec<Name>, &[TokenTree]) {
    match tokens {
        [TokenTree::Ident(head), a, b, tail @ ..] if is_mark(a, ':') && is_mark(b, ':') => {
            let (ends, tail) = expand(tail);
            let whole = |end: Name| [vec![head.to_string()], end].concat();
            (ends.into_iter().map(whole).collect(), tail)
        }
        [TokenTree::Ident(last), tail @ ..] => (vec![vec![last.to_string()]], tail),
        [list, tail @ ..] if braced(list).is_some() => {
            let list = Vec::from_iter(braced(list).unwrap());
            let items = list.split(|token| is_mark(token, ','));
            let items = items.filter(|item| !item.is_empty());
            (items.flat_map(|item| expand(item).0).collect(), tail)
        }
        _ => (vec![Name::new()], tokens),
    }
}

fn is_test_only(attribute: &TokenStream) -> bool {
    let text = attribute.to_string().replace(' ', "");
    text == "cfg(test)" || text.starts_with("cfg(all(test,")
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == mark)
}

fn braced(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.stream()),
        _ => None,
    }
}

/// Each pair of modules of which the first uses the second. `lib.rs` only lists and re-exports.
fn arrows(uses: &Uses) -> BTreeSet<(&[String], &[String])> {
    let mut arrows = BTreeSet::new();
    for (user, paths) in uses.iter().filter(|(user, _)| !user.is_empty()) {
        for path in paths {
            let mut modules = (1..=path.len()).rev().map(|length| &path[..length]);
            let used = modules.find(|module| uses.contains_key(*module));
            arrows.extend(
                used.filter(|used| used != user)
                    .map(|used| (&user[..], used)),
            );
        }
    }
    arrows
}

/// The arrows that lie on a circle. In each folder, a subfolder counts as one, and so does `mod.rs`.
fn circles(uses: &Uses) -> Vec<String> {
    let mut graph = BTreeMap::<&[String], BTreeSet<&[String]>>::new();
    for (user, used) in arrows(uses) {
        let shared = user.iter().zip(used).take_while(|(a, b)| a == b).count();
        let [from, to] = [user, used].map(|module| &module[..module.len().min(shared + 1)]);
        graph.entry(from).or_default().insert(to);
    }
    let mut found = Vec::new();
    for (&from, targets) in &graph {
        for &to in targets {
            // Only the folder in which the two part ways is searched.
            let depth = from.len().max(to.len());
            let (mut seen, mut waiting) = (BTreeSet::new(), vec![to]);
            while let Some(next) = waiting.pop() {
                let onward = graph.get(next).into_iter().flatten().copied();
                let in_folder = |module: &&[String]| {
                    module.len() <= depth && module.starts_with(&from[..depth - 1])
                };
                waiting.extend(
                    onward
                        .filter(in_folder)
                        .filter(|module| seen.insert(*module)),
                );
            }
            if seen.contains(from) {
                found.push(format!("{} -> {}", from.join("/"), to.join("/")));
            }
        }
    }
    found
}

/// What the source does that the table forbids, and what the two do not both have.
fn breaches(uses: &Uses, page: &str) -> Vec<String> {
    let table = page.split_once("| In `src/` |").unwrap().1.lines().skip(2);
    let mut rows = BTreeMap::<Name, usize>::new();
    for (row, line) in table.take_while(|line| line.starts_with('|')).enumerate() {
        let names = line
            .split('|')
            .nth(1)
            .unwrap()
            .split('`')
            .skip(1)
            .step_by(2);
        rows.extend(names.map(|name| (name.split('/').map(String::from).collect(), row)));
    }
    let part = |module: &[String]| rows.iter().rfind(|(name, _)| module.starts_with(name));
    let absent = rows.keys().filter(|name| !uses.contains_key(*name));
    let mut found = Vec::from_iter(absent.map(|name| format!("{} is no module", name.join("/"))));
    // A folder that only lists its parts needs no row.
    let is_list =
        |module: &Name| uses[module].is_empty() && rows.keys().any(|row| row.starts_with(module));
    for module in uses
        .keys()
        .filter(|module| !module.is_empty() && !is_list(module))
    {
        found.extend(
            part(module)
                .is_none()
                .then(|| format!("{} has no row", module.join("/"))),
        );
    }
    for (user, used) in arrows(uses) {
        if let (Some(from), Some(to)) = (part(user), part(used))
            && from.0 != to.0
            && from.1 >= to.1
        {
            found.push(format!("{} uses {}", user.join("/"), used.join("/")));
        }
    }
    found
}

/// The imports between the gate and the guard, in either direction.
fn crossings(uses: &Uses) -> Vec<String> {
    let half = |module: &[String]| match module {
        [command, half, ..] if command == "command" => {
            ["gate", "guard"].iter().position(|name| name == half)
        }
        _ => None,
    };
    let crosses = |(user, used): &(&[String], &[String])| {
        half(user).zip(half(used)).is_some_and(|(a, b)| a != b)
    };
    let named = |(user, used): (&[String], &[String])| {
        format!("{} uses {}", user.join("/"), used.join("/"))
    };
    arrows(uses)
        .into_iter()
        .filter(crosses)
        .map(named)
        .collect()
}

fn in_checkout(path: &str) -> Option<String> {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).ok()
}

fn source() -> Uses {
    uses(&|path| in_checkout(&format!("src/{path}")))
}

fn example(files: &[(&str, &str)]) -> Uses {
    uses(&|path| Some(files.iter().find(|file| file.0 == path)?.1.to_owned()))
}

#[test]
fn each_part_uses_only_the_rows_below_it() {
    let page = in_checkout("docs/architecture.md").unwrap();
    assert_eq!(breaches(&source(), &page), [""; 0]);
}

#[test]
fn the_gate_and_the_guard_do_not_import_each_other() {
    assert_eq!(crossings(&source()), [""; 0]);
    let both_ways = example(&[
        ("lib.rs", "mod command;"),
        ("command.rs", "mod gate; mod guard; use gate::A;"),
        ("command/gate.rs", "use crate::command::guard::B;"),
        ("command/guard.rs", "use super::gate::A;"),
    ]);
    assert_eq!(crossings(&both_ways).len(), 2);
}

#[test]
fn no_files_or_folders_use_each_other_in_a_circle() {
    assert_eq!(circles(&source()), [""; 0]);
}

#[test]
fn an_import_that_runs_upwards_is_found_in_any_spelling_but_not_in_a_test() {
    let page = "| In `src/` | Job |\n|---|---|\n| `top` | |\n| `low` | |\n";
    let with = |low| {
        let files = [
            ("lib.rs", "mod top; mod low;"),
            ("top.rs", ""),
            ("low.rs", low),
        ];
        breaches(&example(&files), page)
    };
    for upwards in [
        "use crate::top::A;",
        "use crate::{low::B, top::{self, A}};",
        "fn f() { g(super::top::a::<u8>()) }",
        "mod inner { use super::super::top::*; }",
    ] {
        assert_eq!(with(upwards), ["low uses top"], "{upwards}");
    }
    for harmless in [
        "#[cfg(test)] mod tests { use crate::top::A; }",
        "// crate::top::A",
    ] {
        assert_eq!(with(harmless), [""; 0], "{harmless}");
    }
    let unlisted = example(&[
        ("lib.rs", "mod top; mod new;"),
        ("top.rs", ""),
        ("new.rs", ""),
    ]);
    assert_eq!(
        breaches(&unlisted, page),
        ["low is no module", "new has no row"]
    );
}

#[test]
fn a_circle_is_found_through_a_subfolder_and_through_a_parent() {
    let with = |parent, inner| {
        circles(&example(&[
            ("lib.rs", "mod a;"),
            ("a/mod.rs", parent),
            ("a/b.rs", "use super::c::d::D;"),
            ("a/c/mod.rs", "mod d;"),
            ("a/c/d.rs", inner),
        ]))
    };
    assert_eq!(with("mod b; mod c; pub use b::B;", ""), [""; 0]);
    assert_eq!(
        with("mod b; mod c;", "use crate::a::b::B;"),
        ["a/b -> a/c", "a/c -> a/b"]
    );
    assert_eq!(
        with("mod b; mod c; pub use b::B;", "use crate::a::A;").len(),
        3
    );
}
