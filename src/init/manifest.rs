//! What `check-perf init` makes of a manifest. Everything that it need not change keeps its bytes.

use toml_edit::{
    Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value, value,
};

const LIBRARY: &str = env!("CARGO_PKG_NAME");
const BENCH: &str = "counters";

/// Where the library comes from, if not from the registry.
#[derive(Debug)]
pub enum Origin {
    Git(String),
    Path(String),
}

#[derive(Debug)]
pub struct Setup {
    pub manifest: String,
    /// From the manifest's folder.
    pub suite_path: String,
    /// What to write there, if nothing is.
    pub suite: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}\nCorrect it, then run `check-perf init` again.", .0.to_string().trim_end())]
    Malformed(#[from] toml_edit::TomlError),
    #[error(
        "it has no [package]. In a workspace, run `check-perf init` in the folder of the member to be measured."
    )]
    NoPackage,
    #[error("its `{0}` has a form that cargo does not accept. `cargo check` says more.")]
    Unexpected(&'static str),
}

pub fn set_up(text: &str, origin: Option<&Origin>) -> Result<Setup, Error> {
    let mut manifest: DocumentMut = text.parse()?;
    let untouched = manifest.to_string();
    let package = manifest.get("package").ok_or(Error::NoPackage)?;
    // A package's name is unique in its workspace, as a scenario's must be.
    let name = package
        .get("name")
        .and_then(Item::as_str)
        .ok_or(Error::Unexpected("package.name"))?;
    let mut suite = include_str!("suite.rs.in").replace("{package}", name);
    if package
        .get("edition")
        .is_none_or(|edition| edition.as_str() == Some("2015"))
    {
        suite = suite.replacen(
            "use check_perf",
            "extern crate check_perf;\n\nuse check_perf",
            1,
        );
        // In that edition, the first `[[bench]]` stops cargo from finding the others by itself.
        if !manifest.contains_key("bench")
            && let Some(package) = manifest["package"].as_table_like_mut()
        {
            package.entry("autobenches").or_insert(value(true));
        }
    }

    add_dependency(&mut manifest, origin)?;
    let suite_path = add_bench(&mut manifest)?;
    let manifest = match manifest.to_string() {
        edited if edited == untouched => text.to_owned(),
        // toml_edit writes LF, whatever it read.
        edited if text.contains("\r\n") => edited.replace("\r\n", "\n").replace('\n', "\r\n"),
        edited => edited,
    };
    Ok(Setup {
        manifest,
        suite_path,
        suite,
    })
}

fn add_dependency(manifest: &mut DocumentMut, origin: Option<&Origin>) -> Result<(), Error> {
    let unexpected = || Error::Unexpected("dev-dependencies");
    // Cargo wants one source for both kinds of dependency.
    let table = manifest
        .as_table_mut()
        .get_mut("dependencies")
        .and_then(Item::as_table_like_mut);
    if let (Some(origin), Some(shipped)) = (origin, table.and_then(|table| table.get_mut(LIBRARY)))
    {
        if let Some(table) = inline(shipped).filter(|_| shipped.is_str()) {
            *shipped = value(table);
        }
        set_origin(
            shipped
                .as_table_like_mut()
                .ok_or(Error::Unexpected("dependencies"))?,
            origin,
        );
    }
    let shipped = manifest
        .get("dependencies")
        .and_then(|table| table.get(LIBRARY))
        .and_then(inline);
    let dependencies = manifest
        .entry("dev-dependencies")
        .or_insert(Item::Table(Table::new()));
    let entry = dependencies
        .as_table_like_mut()
        .ok_or_else(unexpected)?
        .entry(LIBRARY)
        .or_insert_with(|| {
            let mut fresh = shipped.unwrap_or_else(|| {
                InlineTable::from_iter([("version", env!("CARGO_PKG_VERSION"))])
            });
            fresh.retain(|key, _| !["features", "optional"].contains(&key));
            value(fresh)
        });
    if entry.is_str() {
        *entry = value(inline(entry).ok_or_else(unexpected)?);
    }
    let before = entry.to_string();
    let dependency = entry.as_table_like_mut().ok_or_else(unexpected)?;
    if let Some(origin) = origin {
        set_origin(dependency, origin);
    }
    if !dependency.contains_key("workspace") {
        dependency.entry("default-features").or_insert(value(false));
    }
    let features = dependency
        .entry("features")
        .or_insert(value(Array::new()))
        .as_array_mut()
        .ok_or_else(unexpected)?;
    if !features
        .iter()
        .any(|feature| feature.as_str() == Some("harness"))
    {
        features.push("harness");
    }
    if entry.to_string() != before
        && let Some(edited) = entry.as_inline_table_mut()
    {
        edited.fmt();
    }
    Ok(())
}

/// A dependency in any of its three spellings, as a table on one line.
fn inline(dependency: &Item) -> Option<InlineTable> {
    let mut table = match dependency.clone().into_value().ok()? {
        Value::String(version) => InlineTable::from_iter([("version", version.into_value())]),
        table => table.as_inline_table()?.clone(),
    };
    table.set_dotted(false);
    table.decor_mut().clear();
    Some(table)
}

fn set_origin(dependency: &mut dyn TableLike, origin: &Origin) {
    let (key, place) = match origin {
        Origin::Git(url) => ("git", url),
        Origin::Path(path) => ("path", path),
    };
    if dependency.get(key).and_then(Item::as_str) != Some(place) {
        for old in [
            "version",
            "registry",
            "workspace",
            "path",
            "git",
            "branch",
            "tag",
            "rev",
        ] {
            dependency.remove(old);
        }
        dependency.insert(key, value(place));
    }
}

/// Returns the path of the bench target's source.
fn add_bench(manifest: &mut DocumentMut) -> Result<String, Error> {
    let is_ours = |bench: &dyn TableLike| bench.get("name").and_then(Item::as_str) == Some(BENCH);
    let ours = InlineTable::from_iter([("name", BENCH)]);
    let benches = manifest
        .entry("bench")
        .or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
    let bench: Option<&mut dyn TableLike> = match benches {
        Item::ArrayOfTables(tables) => {
            if !tables.iter().any(|bench| is_ours(bench)) {
                tables.push(ours.into_table());
            }
            tables
                .iter_mut()
                .map(|bench| bench as &mut dyn TableLike)
                .find(|bench| is_ours(*bench))
        }
        Item::Value(Value::Array(values)) => {
            if !values
                .iter()
                .filter_map(Value::as_inline_table)
                .any(|bench| is_ours(bench))
            {
                values.push(ours);
            }
            values
                .iter_mut()
                .filter_map(Value::as_inline_table_mut)
                .map(|bench| bench as &mut dyn TableLike)
                .find(|bench| is_ours(*bench))
        }
        _ => None,
    };
    let bench = bench.ok_or(Error::Unexpected("bench"))?;
    if bench.get("harness").and_then(Item::as_bool) != Some(false) {
        bench.insert("harness", value(false));
    }
    Ok(bench
        .get("path")
        .and_then(Item::as_str)
        .map_or(format!("benches/{BENCH}.rs"), str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACKAGE: &str = "[package]\nname   = 'demo' # ours\nedition = \"2021\"\n";
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The manifest after `init`, which a second `init` must leave alone.
    fn edited(text: &str, origin: Option<Origin>) -> String {
        let once = set_up(text, origin.as_ref()).unwrap().manifest;
        assert_eq!(set_up(&once, origin.as_ref()).unwrap().manifest, once);
        assert_eq!(set_up(&once, None).unwrap().manifest, once);
        once
    }

    #[test]
    fn it_adds_two_tables_and_keeps_every_other_byte_and_line_end() {
        let added = format!(
            "\n[dev-dependencies]\ncheck-perf = {{ version = \"{VERSION}\", default-features = false, features = [\"harness\"] }}\n\n\
             [[bench]]\nname = \"counters\"\nharness = false\n"
        );
        let expected = format!("{PACKAGE}{added}");
        assert_eq!(edited(PACKAGE, None), expected);
        assert_eq!(
            edited(&PACKAGE.replace('\n', "\r\n"), None),
            expected.replace('\n', "\r\n")
        );
    }

    #[test]
    fn a_flag_names_the_source_and_otherwise_an_existing_dependency_does() {
        let with = |tables: &str, origin| edited(&format!("{PACKAGE}{tables}"), origin);
        let rest = "default-features = false, features = [\"harness\"] }";
        assert!(
            with("", Some(Origin::Git("u".into()))).contains(&format!("{{ git = \"u\", {rest}"))
        );
        assert!(
            with(
                "[dependencies.check-perf]\npath = \"p\"\noptional = true\n",
                None
            )
            .contains(&format!("{{ path = \"p\", {rest}"))
        );
        assert!(
            with("[dev-dependencies]\ncheck-perf = \"9\"\n", None)
                .contains(&format!("{{ version = \"9\", {rest}"))
        );
        assert!(
            with("[dependencies]\ncheck-perf.workspace = true\n", None)
                .contains("{ workspace = true, features = [\"harness\"] }")
        );
    }

    #[test]
    fn a_crate_of_the_2015_edition_keeps_the_benches_that_cargo_found_by_itself() {
        let old = "[package]\nname = 'demo'\n";
        assert!(edited(old, None).starts_with(&format!("{old}autobenches = true\n")));
        assert!(
            !edited(&format!("{old}[[bench]]\nname = 'listed'\n"), None).contains("autobenches")
        );
    }

    #[test]
    fn a_new_source_is_given_to_both_kinds_of_dependency() {
        let text = format!("{PACKAGE}[dependencies]\ncheck-perf = '0.1'\n");
        let text = edited(&text, Some(Origin::Path("p".into())));
        assert_eq!(
            text.matches("check-perf = { path = \"p\"").count(),
            2,
            "{text}"
        );
    }

    #[test]
    fn other_bench_targets_stay_and_ours_keeps_its_path() {
        let tables = format!(
            "{PACKAGE}[[bench]]\nname = 'other'\n[[bench]]\nname = 'counters'\npath = 'perf.rs'\n"
        );
        assert_eq!(set_up(&tables, None).unwrap().suite_path, "perf.rs");
        for text in [tables, format!("bench = [{{ name = 'other' }}]\n{PACKAGE}")] {
            let benches = edited(&text, None).parse::<toml::Table>().unwrap()["bench"].clone();
            assert_eq!(benches.as_array().unwrap().len(), 2);
            assert_eq!(
                (benches[0].get("harness"), benches[1]["harness"].as_bool()),
                (None, Some(false))
            );
        }
    }
}
