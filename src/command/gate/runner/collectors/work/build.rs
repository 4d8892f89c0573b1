//! How cargo is called for a counting build, and for one in which adopted benchmarks are timed.

use std::ffi::OsString;
use std::{env, io};

use super::wrapper::{self, Counting, Setup};
use crate::command::gate::runner::cargo::{Build, Site};
use crate::command::gate::runner::spec::Bench;
use crate::command::gate::verdict::environment::Link;
use crate::measure::family::{Family, NATIVE};

/// The counting build that goes with the plain one `plain`, or `None` if `families` need none on
/// the suite's target.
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
    let target = site.target(bench);
    let exists = (super::KIND.exists_on)(&target);
    (exists.then(|| instrumented(site, bench, &target, plain, families, link, false))).transpose()
}

/// The one build of a project's own benchmarks, tests or programs.
pub fn adopted(
    site: &Site,
    bench: &Bench,
    target: &str,
    plain: &Build,
    families: &[&Family],
    link: Link,
) -> io::Result<Build> {
    instrumented(site, bench, target, plain, families, link, true)
}

/// Those as the project builds them, but for the patched harness.
pub fn timed(site: &Site, plain: &Build) -> io::Result<Build> {
    wrapped(site, plain, true, None)
}

fn wrapped(
    site: &Site,
    plain: &Build,
    adopts: bool,
    counting: Option<Counting>,
) -> io::Result<Build> {
    let setup = Setup {
        users_wrapper: site.config.rustc_wrapper(),
        adopts,
        counting,
    };
    let mut build = plain.clone();
    build.flavour = Some(setup.flavour() + plain.flavour.as_deref().unwrap_or_default());
    build.variables.extend([
        ("RUSTC_WRAPPER".to_owned(), env::current_exe()?.into()),
        (
            wrapper::VARIABLE.to_owned(),
            serde_json::to_string(&setup)?.into(),
        ),
    ]);
    Ok(build)
}

/// Steps are counted before LLVM optimises, but after rustc has inlined, which it does only in an
/// optimised build that is not incremental. So those settings are fixed.
fn instrumented(
    site: &Site,
    bench: &Bench,
    target: &str,
    plain: &Build,
    families: &[&Family],
    link: Link,
    adopts: bool,
) -> io::Result<Build> {
    let has_native = families.contains(&&NATIVE);
    let counting = Counting {
        host_flags: match bench.target.is_some() || site.config.named_target().is_some() {
            true => Vec::new(),
            false => site.config.rustflags(target),
        },
        link,
        has_native,
    };
    let mut build = wrapped(site, plain, adopts, Some(counting))?;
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
    build
        .variables
        .push(("CARGO_INCREMENTAL".to_owned(), "0".into()));
    if has_native {
        let languages = ["CFLAGS", "CXXFLAGS"];
        (build.variables).extend(languages.map(|name| native_flags(name, target)));
    }
    Ok(build)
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
