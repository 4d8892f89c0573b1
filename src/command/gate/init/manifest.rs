//! The lines that `check-perf init` adds to a crate's manifest: a dev-dependency and a bench target.

use toml_edit::{Array, InlineTable, Item, Table, TableLike, value};

use super::error::Error;
use super::origin::{self, LIBRARY, Origin};
use super::toml_file::TomlFile;

pub const BENCH: &str = "counters";

/// A crate's manifest, and its workspace's if that is another file.
pub struct Manifests {
    pub member: TomlFile,
    pub workspace: Option<TomlFile>,
}

const SHIPPED: [&str; 2] = ["dependencies", LIBRARY];
const DEV: [&str; 2] = ["dev-dependencies", LIBRARY];
const SHARED: [&str; 3] = ["workspace", "dependencies", LIBRARY];

impl Manifests {
    /// The manifest at the root of the workspace.
    pub fn root(&self) -> &TomlFile {
        self.workspace.as_ref().unwrap_or(&self.member)
    }

    pub fn root_mut(&mut self) -> &mut TomlFile {
        self.workspace.as_mut().unwrap_or(&mut self.member)
    }

    /// Where the crate or its workspace takes the library from already.
    pub fn origin(&self) -> Option<Origin> {
        let patched = ["patch", "crates-io", LIBRARY];
        let places = [
            (&self.member, &DEV[..]),
            (&self.member, &SHIPPED),
            (self.root(), &SHARED),
            (self.root(), &patched),
        ];
        let mut places = places.into_iter();
        places.find_map(|(file, keys)| Origin::of(file.get(keys)?, file.folder()))
    }

    /// Gives `origin` to every dependency on the library. Cargo wants one source for all of a
    /// crate's, and a `count!` through a second copy would reach no suite.
    pub fn set_origin(&mut self, origin: &Origin) {
        let give = |file: &mut TomlFile, keys: &[&str]| {
            let folder = file.folder().to_path_buf();
            if let Some(dependency) = file.get_mut(keys).filter(|item| !is_inherited(item)) {
                origin.give_to(dependency, &folder);
            }
        };
        give(&mut self.member, &SHIPPED);
        give(&mut self.member, &DEV);
        give(self.root_mut(), &SHARED);
    }

    /// Makes sure that the library is a dev-dependency with `harness`. A new one copies the crate's
    /// own dependency, else inherits the workspace's, else takes `origin`.
    pub fn add_dependency(&mut self, origin: &Origin) -> Result<(), Error> {
        let fresh = match self.member.get(&SHIPPED).and_then(origin::inline) {
            Some(mut shipped) => {
                shipped.retain(|key, _| !["features", "optional"].contains(&key));
                shipped
            }
            None if self.root().get(&SHARED).is_some() => {
                InlineTable::from_iter([("workspace", true)])
            }
            None => origin.keys_in(self.member.folder()),
        };
        let table = self.member.document.entry(DEV[0]);
        let table = table.or_insert(Item::Table(Table::new()));
        table
            .as_table_like_mut()
            .and_then(|table| add_harness(table.entry(LIBRARY).or_insert(value(fresh))))
            .ok_or_else(|| self.member.unexpected(DEV[0]))
    }

    /// The line of `[dependencies]` with which the crate's own code can use `count!`, unless it
    /// has one.
    pub fn line_for_count(&self, origin: &Origin) -> Option<String> {
        let mut dependency = origin.keys_in(self.member.folder());
        dependency.insert("default-features", false.into());
        if self.root().get(&SHARED).is_some() {
            dependency = InlineTable::from_iter([("workspace", true)]);
        }
        dependency.fmt();
        let is_absent = self.member.get(&SHIPPED).is_none();
        is_absent.then(|| format!("{LIBRARY} = {dependency}"))
    }

    /// Makes sure that the crate has the suite's bench target, and returns the path of its source
    /// from the crate's folder.
    pub fn add_bench(&mut self, edition: &str) -> Result<String, Error> {
        let file = &mut self.member;
        // In that edition, the first `[[bench]]` stops cargo from finding the others by itself.
        if edition == "2015"
            && file.get(&["bench"]).is_none()
            && let Some(package) = file.get_mut(&["package"]).and_then(Item::as_table_like_mut)
        {
            package.entry("autobenches").or_insert(value(true));
        }
        let is_ours =
            |bench: &&mut dyn TableLike| bench.get("name").and_then(Item::as_str) == Some(BENCH);
        if !file.tables("bench").iter().any(is_ours) {
            file.push("bench", InlineTable::from_iter([("name", BENCH)]))?;
        }
        let mut path = format!("benches/{BENCH}.rs");
        for bench in file.tables("bench").into_iter().filter(is_ours) {
            if bench.get("harness").and_then(Item::as_bool) != Some(false) {
                bench.insert("harness", value(false));
            }
            if let Some(own) = bench.get("path").and_then(Item::as_str) {
                path = own.to_owned();
            }
        }
        Ok(path)
    }
}

fn is_inherited(dependency: &Item) -> bool {
    dependency.get("workspace").is_some()
}

/// Turns `harness` on in a dependency, and the default features off unless it says otherwise.
/// Returns `None` if it has a form that cargo does not accept.
fn add_harness(entry: &mut Item) -> Option<()> {
    if entry.is_str() {
        *entry = value(origin::inline(entry)?);
    }
    let (before, is_inherited) = (entry.to_string(), is_inherited(entry));
    let dependency = entry.as_table_like_mut()?;
    if !is_inherited && !dependency.contains_key("default_features") {
        dependency.entry("default-features").or_insert(value(false));
    }
    let features = dependency.entry("features").or_insert(value(Array::new()));
    let features = features.as_array_mut()?;
    if !features.iter().any(|name| name.as_str() == Some("harness")) {
        features.push("harness");
    }
    if entry.to_string() != before
        && let Some(edited) = entry.as_inline_table_mut()
    {
        edited.fmt();
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACKAGE: &str = "[package]\nname   = 'demo' # ours\nedition = \"2021\"\n";
    const REST: &str = "default-features = false, features = [\"harness\"] }";

    fn set_up(text: &str, url: Option<&str>) -> (String, String) {
        let mut manifests = Manifests {
            member: TomlFile::parse("/demo/Cargo.toml".into(), text).unwrap(),
            workspace: None,
        };
        if let Some(url) = url {
            manifests.set_origin(&Origin::git(url));
        }
        let origin = manifests.origin();
        let origin = origin.unwrap_or_else(|| Origin::git(url.unwrap()));
        manifests.add_dependency(&origin).unwrap();
        let edition = if text.contains("edition") {
            "2021"
        } else {
            "2015"
        };
        let suite = manifests.add_bench(edition).unwrap();
        (manifests.member.edited().unwrap_or(text.into()), suite)
    }

    /// The manifest after `init`, which a second `init` must leave alone.
    fn edited(text: &str, url: Option<&str>) -> String {
        let once = set_up(text, url).0;
        assert_eq!(set_up(&once, url).0, once);
        assert_eq!(set_up(&once, None).0, once);
        once
    }

    #[test]
    fn it_adds_two_tables_and_keeps_every_other_byte_and_line_end() {
        let expected = format!(
            "{PACKAGE}\n[dev-dependencies]\ncheck-perf = {{ git = \"u\", {REST}\n\n\
             [[bench]]\nname = \"counters\"\nharness = false\n"
        );
        assert_eq!(edited(PACKAGE, Some("u")), expected);
        assert_eq!(
            edited(&PACKAGE.replace('\n', "\r\n"), Some("u")),
            expected.replace('\n', "\r\n")
        );
    }

    #[test]
    fn without_a_flag_an_existing_dependency_names_the_source() {
        let shared = "[workspace.dependencies]\ncheck-perf = '9'\n";
        let inherited = "{ workspace = true, features = [\"harness\"] }";
        for (tables, expected) in [
            (
                "[dependencies.check-perf]\npath = \"p\"\noptional = true\n",
                &*format!("{{ path = \"p\", {REST}"),
            ),
            (
                "[dev-dependencies]\ncheck-perf = \"9\"\n",
                &format!("{{ version = \"9\", {REST}"),
            ),
            (
                "[patch.crates-io]\ncheck-perf = { path = \"p\" }\n",
                &format!("{{ path = \"p\", {REST}"),
            ),
            (shared, inherited),
            (
                &format!("{shared}[dependencies]\ncheck-perf.workspace = true\n"),
                inherited,
            ),
        ] {
            let text = edited(&format!("{PACKAGE}{tables}"), None);
            assert!(text.contains(expected), "{text}");
        }
    }

    #[test]
    fn a_crate_of_the_2015_edition_keeps_the_benches_that_cargo_found_by_itself() {
        let old = "[package]\nname = 'demo'\n";
        assert!(edited(old, Some("u")).starts_with(&format!("{old}autobenches = true\n")));
        let listed = format!("{old}[[bench]]\nname = 'listed'\n");
        assert!(!edited(&listed, Some("u")).contains("autobenches"));
    }

    #[test]
    fn a_new_source_is_given_to_both_kinds_of_dependency() {
        let text = format!("{PACKAGE}[dependencies]\ncheck-perf = '0.1'\n");
        let text = edited(&text, Some("u"));
        let given = text.matches("check-perf = { git = \"u\"");
        assert_eq!(given.count(), 2, "{text}");
    }

    #[test]
    fn other_bench_targets_stay_and_ours_keeps_its_path() {
        let tables = format!(
            "{PACKAGE}[[bench]]\nname = 'other'\n[[bench]]\nname = 'counters'\npath = 'perf.rs'\n"
        );
        assert_eq!(set_up(&tables, Some("u")).1, "perf.rs");
        for text in [tables, format!("bench = [{{ name = 'other' }}]\n{PACKAGE}")] {
            let manifest = edited(&text, Some("u")).parse::<toml::Table>().unwrap();
            let benches = &manifest["bench"];
            assert_eq!(benches.as_array().unwrap().len(), 2);
            assert_eq!(
                (benches[0].get("harness"), benches[1]["harness"].as_bool()),
                (None, Some(false))
            );
        }
    }
}
