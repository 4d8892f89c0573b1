//! Refuses a build in which some allocations or some `count!`s could not reach the suite.
//!
//! The command looks for these itself, because the suite's library may be an earlier release.

use std::collections::BTreeSet;

use super::error::Error;
use super::executable::Executable;
use super::messages::Messages;

/// Fails unless all that `suites` do can be counted. `name` is that of their bench target.
pub fn require_whole(name: &str, messages: &Messages, suites: &[Executable]) -> Result<(), Error> {
    let artifacts = messages.artifacts.iter();
    let copies: BTreeSet<&String> = (artifacts.clone())
        .filter(|artifact| artifact.target.name == "check_perf" && artifact.target.is_lib())
        .map(|artifact| &artifact.package_id.repr)
        .collect();
    if copies.len() > 1 {
        return Err(Error::SecondLibrary {
            name: name.to_owned(),
            copies: copies.into_iter().cloned().collect(),
        });
    }
    let has_dylib = { artifacts }.any(|artifact| artifact.target.is_dylib());
    let is_shared = |suite: &Executable| {
        let mut flags = suite.overrides.values();
        // Reading a whole program is slow, so it is done only where there is cause.
        (has_dylib || flags.any(|flags| flags.contains("prefer-dynamic")))
            && std::fs::read(&suite.path).is_ok_and(|program| names_shared_std(&program))
    };
    match suites.iter().any(is_shared) {
        true => Err(Error::SharedStd(name.to_owned())),
        false => Ok(()),
    }
}

/// Whether a program holds the file name of the shared standard library, such as `libstd-HASH.so`.
fn names_shared_std(program: &[u8]) -> bool {
    const HASH_DIGITS: usize = 16;

    (0..program.len()).any(|start| {
        let named = program[start..].strip_prefix(b"std-");
        named
            .and_then(|rest| rest.split_at_checked(HASH_DIGITS))
            .is_some_and(|(hash, rest)| {
                let endings: [&[u8]; 3] = [b".so", b".dylib", b".dll"];
                hash.iter().all(u8::is_ascii_hexdigit)
                    && endings.iter().any(|e| rest.starts_with(e))
            })
    })
}
