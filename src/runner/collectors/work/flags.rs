//! The flags that make rustc count steps, as a pure function of the call that cargo makes.
//!
//! LLVM's SanitizerCoverage adds a call to each basic block. Each crate is instrumented before LLVM
//! has optimised it, so that no count depends on what is inlined where. Optimising is left to the
//! link, which inlines the calls and merges their additions. The link also instruments std's
//! precompiled code, which is all that is not yet marked `nosanitize_coverage` by then.

use std::path::Path;

/// Has each block call `__sanitizer_cov_trace_pc`, and then marks every function as done.
const INSTRUMENT: [&str; 5] = [
    "-Cno-prepopulate-passes",
    "-Cllvm-args=-sanitizer-coverage-level=2",
    "-Cllvm-args=-sanitizer-coverage-trace-pc",
    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
    MARK_AS_DONE,
];
const MARK_AS_DONE: &str = "-Cllvm-args=-force-attribute=nosanitize_coverage";

/// Has lld instrument what is left, through `__sanitizer_cov_trace_pc_guard`, and then optimise.
const INSTRUMENT_STD: [&str; 4] = [
    "--lto-newpm-passes=sancov-module,default<O3>",
    "-mllvm=-sanitizer-coverage-level=2",
    "-mllvm=-sanitizer-coverage-trace-pc-guard",
    "-mllvm=-sanitizer-coverage-prune-blocks=0",
];

/// The C functions whose callers the linker sends to the runtime.
const WRAPPED: [&str; 7] = [
    "main",
    "pthread_create",
    "memcpy",
    "memmove",
    "memset",
    "memcmp",
    "bcmp",
];

/// Aligns every constant to 64 bytes. The steps of code that reads a string literal follow its
/// alignment, which would otherwise move with any edit.
pub const LINKER_SCRIPT: &str =
    "SECTIONS { .rodata : SUBALIGN(64) { *(.rodata .rodata.*) } } INSERT BEFORE .eh_frame_hdr;\n";

/// The name of the runtime's crate, as the library knows it.
pub const RUNTIME_CRATE: &str = "check_perf_steps";

/// What one call of rustc makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// This library.
    Harness,
    /// Any other library that is not linked yet.
    Library,
    Suite,
    /// Another program or shared library of the build. It must link and run, and is not counted.
    OtherLinked,
    /// A build script or a procedural macro.
    HostLinked,
}

/// What a call of rustc needs from outside its own arguments.
pub struct Tools<'a> {
    /// The compiled runtime.
    pub runtime: &'a Path,
    pub linker_script: &'a Path,
    /// The folder of the toolchain's own `ld.lld`. Without it, std's code cannot be reached.
    pub lld: Option<&'a Path>,
}

/// The values that `arguments` give an option such as `--target`.
pub fn values<'a>(arguments: &'a [String], option: &'a str) -> impl Iterator<Item = &'a str> {
    let following = arguments
        .iter()
        .skip(1)
        .map(|next| Some(next.as_str()))
        .chain([None]);
    arguments
        .iter()
        .zip(following)
        .filter_map(move |(word, next)| match word.strip_prefix(option)? {
            "" => next,
            attached => attached.strip_prefix('='),
        })
}

/// What a call makes, or `None` if it needs no flags. Cargo's queries need none, and nor do the
/// trial builds by which build scripts probe the compiler.
pub fn product(arguments: &[String]) -> Option<Product> {
    let values = |option| values(arguments, option);
    let is_cargos = values("-C").any(|option| option.starts_with("metadata="));
    if !is_cargos || !values("--emit").any(|kinds| kinds.contains("link")) {
        return None;
    }
    let is_linked =
        values("--crate-type").any(|kind| !["lib", "rlib", "staticlib"].contains(&kind));
    match (values("--target").next(), values("--crate-type").next()) {
        (None, _) => is_linked.then_some(Product::HostLinked),
        (_, None) => Some(Product::Suite),
        _ if is_linked => Some(Product::OtherLinked),
        _ if values("--crate-name").eq(["check_perf"]) => Some(Product::Harness),
        _ => Some(Product::Library),
    }
}

/// The flags to append to `arguments`. Where rustc takes only one value, the last one wins.
pub fn added(product: Product, arguments: &[String], tools: &Tools<'_>) -> Vec<String> {
    let runtime = tools.runtime.display();
    if product == Product::HostLinked {
        return vec![format!("-Clink-arg={runtime}")];
    }
    let mut flags = Vec::from(INSTRUMENT.map(String::from));
    let mut add = |flag: &str| flags.push(flag.to_owned());
    let folder = tools.runtime.with_file_name("");
    add(&format!("-Ldependency={}", folder.display()));
    // The plain build has shown the warnings already.
    if values(arguments, "--cap-lints").next().is_none() {
        add("--cap-lints=allow");
    }
    if tools.lld.is_some() {
        add("-Cpasses=sancov-module forceattrs name-anon-globals");
        add("-Cembed-bitcode=yes");
        add("-Clinker-plugin-lto");
    } else {
        add("-Cpasses=sancov-module default<O3>");
    }

    let mut linker = Vec::new();
    match product {
        Product::Harness => {
            add("--cfg=check_perf_work");
            add(&format!("--extern={RUNTIME_CRATE}={runtime}"));
        }
        // As an archive, the runtime is taken only if the library has not brought it already.
        Product::OtherLinked => add(&format!("-Clink-arg={runtime}")),
        Product::Suite => {
            for name in WRAPPED {
                // Most calls of `memcpy` appear only after the link has dropped what is unused.
                linker.extend([
                    format!("--wrap={name}"),
                    format!("--undefined=__wrap_{name}"),
                ]);
            }
            linker.push(format!("--script={}", tools.linker_script.display()));
            if tools.lld.is_some() {
                add("-Clto=fat");
                linker.extend(INSTRUMENT_STD.map(String::from));
            }
        }
        Product::Library | Product::HostLinked => {}
    }
    if let (Some(lld), Product::Suite | Product::OtherLinked) = (tools.lld, product) {
        add("-Clink-arg=-fuse-ld=lld");
        add(&format!("-Clink-arg=-B{}", lld.display()));
    }
    for option in linker {
        // `-Wl,` would split the option at its commas.
        add("-Clink-arg=-Xlinker");
        add(&format!("-Clink-arg={option}"));
    }
    flags
}

/// The flags with which the runtime itself is compiled: optimised as usual, and not instrumented.
pub fn of_runtime(is_sampling: bool) -> Vec<String> {
    let always = [
        &format!("--crate-name={RUNTIME_CRATE}"),
        "--crate-type=rlib",
        "--edition=2024",
        "--cap-lints=allow",
        "-Copt-level=3",
        "-Ccodegen-units=1",
        "-Cembed-bitcode=yes",
        "-Cpasses=forceattrs",
        MARK_AS_DONE,
    ];
    let sampling = ["--cfg=check_perf_sampling", "-Cdebuginfo=1"];
    let flags = always
        .into_iter()
        .chain(sampling.into_iter().filter(|_| is_sampling));
    flags.map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_of_rustc_is_known_by_what_it_makes() {
        let cargos = "--emit=dep-info,link -C metadata=1";
        for (call, expected) in [
            ("-vV", None),
            (
                "--crate-name probe --crate-type=lib --emit=metadata --target t",
                None,
            ),
            (
                "--crate-name probe --crate-type=lib --emit=link --target t",
                None,
            ),
            ("--crate-name syn --crate-type lib CARGOS", None),
            (
                "--crate-name build --crate-type bin CARGOS",
                Some(Product::HostLinked),
            ),
            (
                "--crate-name a --crate-type proc-macro CARGOS",
                Some(Product::HostLinked),
            ),
            (
                "--crate-name a --crate-type lib CARGOS --target t",
                Some(Product::Library),
            ),
            (
                "--crate-name check_perf --crate-type lib CARGOS --target=t",
                Some(Product::Harness),
            ),
            (
                "--crate-name a --crate-type rlib --crate-type cdylib CARGOS --target t",
                Some(Product::OtherLinked),
            ),
            (
                "--crate-name counters CARGOS --cfg test --target t",
                Some(Product::Suite),
            ),
        ] {
            let arguments =
                Vec::from_iter(call.replace("CARGOS", cargos).split(' ').map(String::from));
            assert_eq!(product(&arguments), expected, "{call}");
        }
    }
}
