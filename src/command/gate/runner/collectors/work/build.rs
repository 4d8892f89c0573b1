//! How cargo is called for the counting build.

use std::ffi::OsString;
use std::{env, io};

use super::wrapper::{self, Setup};
use crate::command::gate::runner::cargo::{Build, Site};
use crate::command::gate::runner::spec::Bench;
use crate::command::gate::verdict::environment::Link;
use crate::measure::family::{Family, NATIVE};

/// The counting build that goes with the plain one `plain`, or `None` if `families` need none on
/// the suite's target.
///
/// Steps are counted before LLVM optimises, but after rustc has inlined, which it does only in an
/// optimised build that is not incremental. So those settings are fixed.
pub fn counting(
    site: &Site,
    bench: &Bench,
    plain: &Build,
    families: &[&Family],
    link: Link,
) -> io::Result<Option<Build>> {
    let is_counted = |family: &&Family| super::KIND.families.contains(family) && link.has(family);
    if !families.iter().any(is_counted) {
        return Ok(None);
    }
    let named = (bench.target.clone()).or_else(|| site.config.named_target());
    let target = named.clone().unwrap_or_else(|| site.config.host());
    if !(super::KIND.exists_on)(&target) {
        return Ok(None);
    }
    let setup = Setup {
        users_wrapper: site.config.rustc_wrapper(),
        host_flags: match named {
            Some(_) => Vec::new(),
            None => site.config.rustflags(&target),
        },
        link,
        has_native: families.contains(&&NATIVE),
    };

    let mut build = plain.clone();
    build.flavour = Some(setup.flavour());
    // An explicit target tells the suite's crates from build scripts and procedural macros.
    if bench.target.is_none() {
        build.arguments.push(format!("--target={target}"));
    }
    // The wrapper sets the level of Rust code, but a build script goes by its package's own.
    let settings = site.speed_settings(bench);
    let packages = (settings.keys())
        .filter_map(|key| key.split_once(".package.")?.1.strip_suffix(".opt-level"));
    let levels = packages.map(|package| format!("package.{package:?}.opt-level=3"));
    for setting in levels.chain(["opt-level=3", "lto=\"off\""].map(String::from)) {
        let profile = bench.profile();
        (build.arguments).push(format!("--config=profile.{profile}.{setting}"));
    }
    build.variables.extend([
        ("CARGO_INCREMENTAL".to_owned(), "0".into()),
        ("RUSTC_WRAPPER".to_owned(), env::current_exe()?.into()),
        (
            wrapper::VARIABLE.to_owned(),
            serde_json::to_string(&setup)?.into(),
        ),
    ]);
    if setup.has_native {
        let languages = ["CFLAGS", "CXXFLAGS"];
        (build.variables).extend(languages.map(|name| native_flags(name, &target)));
    }
    Ok(Some(build))
}

/// The variable that has the `cc` crate instrument its code. Older releases of that crate read only
/// the most specific one that is set, so this one repeats the user's flags.
fn native_flags(name: &str, target: &str) -> (String, OsString) {
    let specific = format!("{name}_{target}");
    let names = [
        &specific,
        &specific.replace('-', "_"),
        &format!("TARGET_{name}"),
        name,
    ];
    let mut flags = names.into_iter().find_map(env::var_os).unwrap_or_default();
    flags.push(" -fsanitize-coverage=trace-pc -fno-omit-frame-pointer -g1");
    (specific, flags)
}
