//! The `work` family: what it sees, and what must not move it.

mod outside;

use std::os::unix::fs::PermissionsExt;

use crate::fixture::{assert_rose, collecting, findings};
use crate::project::{BINARY, Project, Run};

pub const LIBRARY: &str = r#"use std::hint::black_box;

pub fn duplicates(sorted: &[u32]) -> usize {
    (1..sorted.len()).filter(|&i| sorted[i - 1..i].iter().any(|n| *n == sorted[i])).count()
}

pub fn columns(text: &str) -> usize {
    text.char_indices().enumerate().map(|(column, (at, _))| black_box((column, at)).0).sum()
}

pub fn drain(mut queue: Vec<u64>) -> u64 {
    (0..queue.len()).map(|_| black_box(&mut queue).swap_remove(0)).sum()
}
"#;

pub const SCENARIOS: &str = r#"
    .scenario("duplicates", |s| { let all: Vec<u32> = (0..2_000).collect(); s.measure(|| subject::duplicates(&all)); })
    .scenario("columns", |s| { let text = "é".repeat(8_000); s.measure(|| subject::columns(&text)); })
    .scenario("drain", |s| { let all = vec![1; 2_000]; s.measure(|| subject::drain(all)); })"#;

/// Code whose steps follow the alignment of constants, the heap and the stack; hash order; threads.
const SENSITIVE: &str = r#"
    .scenario("literal", |s| drop(s.measure(|| black_box("a constant of more than thirty-two bytes, é").chars().count())))
    .scenario("heap", |s| { let all: Vec<String> = (90..110).map(|n| "é".repeat(n)).collect();
        s.measure(|| all.iter().map(|text| unsafe { text.as_bytes().align_to::<std::arch::x86_64::__m256i>() }.0.iter().map(black_box).count()).sum::<usize>()); })
    .scenario("stack", |s| { let bytes = [1_u8; 200];
        s.measure(|| (0..black_box(&bytes).as_ptr().align_offset(64)).map(black_box).count()); })
    .scenario("map", |s| drop(s.measure(|| (0..500).map(|n| (n.to_string(), n)).collect::<std::collections::HashMap<_, _>>())))
    .scenario("threads", |s| s.measure(|| for _ in 0..3 {
        std::thread::spawn(|| subject::columns(&"é".repeat(1_000))).join().unwrap();
    }))"#;

fn sensitive() -> Project {
    let scenarios = format!("{SCENARIOS}{SENSITIVE}").replace("std::arch::x86_64::__m256i", "Wide");
    let project = collecting(&["work", "io", "stack"], &scenarios);
    project.write("src/lib.rs", LIBRARY);
    project.edit(
        "benches/counters.rs",
        "fn main",
        "#[repr(align(64))] struct Wide([u8; 64]);\nfn main",
    );
    project
}

/// Makes each function of [`LIBRARY`] quadratic, with no allocation.
pub fn make_quadratic(project: &Project) {
    project.edit("src/lib.rs", "sorted[i - 1..i]", "sorted[..i]");
    project.edit(
        "src/lib.rs",
        "black_box((column, at)).0",
        "black_box((column, text[..at].chars().count())).0",
    );
    project.edit("src/lib.rs", "swap_remove", "remove");
}

#[test]
fn quadratic_loops_that_allocate_nothing_are_regressions() {
    let project = collecting(&["work"], SCENARIOS);
    project.write("src/lib.rs", LIBRARY);
    project.accept();
    make_quadratic(&project);
    let run = project.report(&[]).exits(1);
    assert_rose(&run.json(), "duplicates", "work.steps", 100);
    assert_rose(&run.json(), "columns", "work.steps", 5);
    assert_rose(&run.json(), "drain", "work.bulk_bytes", 0);
    assert!(
        !findings(&run)
            .iter()
            .any(|finding| finding.contains("alloc."))
    );
}

#[test]
fn the_harness_takes_no_steps_and_every_thread_does() {
    let project = collecting(
        &["work"],
        r#"
        .scenario("empty", |s| s.measure(|| ()))
        .scenario("count", |s| s.measure(|| { count!("a"); count!("b", black_box(3_usize)); }))
        .scenario("uncounted", |s| s.measure(|| check_perf::uncounted(|| drop(black_box(vec![1_u8; 1 << 20].clone())))))
        .scenario("allocator", |s| s.measure(|| unsafe {
            let layout = const { std::alloc::Layout::new::<[u8; 4096]>() };
            std::alloc::dealloc(black_box(std::alloc::realloc(std::alloc::alloc_zeroed(layout), layout, 4096)), layout);
        }))
        .scenario("kept", |s| s.measure(subject::kept))
        .scenario("removed", |s| s.measure(subject::removed))
        .scenario("counted", |s| drop(s.measure(|| assert_eq!(check_perf::counted(|| count!("a")).1["a"], 1))))
        .scenario("loop/1", |s| s.measure(|| spin(1_000)))
        .scenario("loop/2", |s| s.measure(|| spin(2_000)))
        .scenario("pool", |s| with_worker(s, || spin(1_000_000)))
        .scenario("mock", |s| with_worker(s, || check_perf::uncounted(|| { spin(1_000_000); std::thread::park() })))
        .scenario("ending", |s| s.measure(|| std::thread::spawn(|| LAST.with(|_| ())).join().unwrap()))"#,
    );
    let helpers = "
        fn spin(rounds: u64) { for round in 0..black_box(rounds) { black_box(round); } }
        /// The worker is there before the window opens, and still there when it has closed.
        fn with_worker(s: &mut check_perf::Scenario, work: fn()) {
            let worker = std::thread::spawn(move || { std::thread::park(); work(); loop { std::thread::park() } });
            s.measure(|| worker.thread().unpark());
        }
        struct Last;
        impl Drop for Last { fn drop(&mut self) { spin(1_000_000) } }
        thread_local! { static LAST: Last = Last; }
        fn main";
    project.edit("benches/counters.rs", "fn main", helpers);
    // In the crate that has the allocator, what the optimiser removes follows the codegen units.
    project.write(
        "src/lib.rs",
        "#[inline(never)] pub fn kept() { drop(std::hint::black_box(Box::new(1))) }
        #[inline(never)] pub fn removed() { std::hint::black_box(0); drop(Box::new(1)) }",
    );
    let counts = project.accept();
    let steps = |scenario: &str| counts[scenario]["work.steps"].as_u64().unwrap();
    // One step is the closure's own, and std takes one before it calls the allocator for a new block.
    assert_eq!(
        ["empty", "count", "uncounted", "allocator"].map(steps),
        [1, 1, 1, 2]
    );
    assert_eq!(
        [
            &counts["uncounted"]["work.bulk_bytes"],
            &counts["allocator"]["work.bulk_bytes"]
        ],
        [0, 0]
    );
    assert_eq!(
        [
            &counts["kept"]["alloc.count"],
            &counts["removed"]["alloc.count"]
        ],
        [1, 0]
    );
    assert_eq!(steps("kept"), steps("removed"));
    let per_thousand = steps("loop/2") - steps("loop/1");
    assert!(per_thousand >= 1_000 && per_thousand % 1_000 == 0);
    let millions = |scenario| steps(scenario) / (1_000 * per_thousand);
    assert_eq!(["pool", "mock", "ending"].map(millions), [1, 0, 1]);
}

#[test]
fn steps_do_not_move_with_the_machine_the_checkout_or_an_unrelated_edit() {
    let project = sensitive();
    project.accept();
    let check =
        |name: &str, value: &str| Run::of(project.command(BINARY).env(name, value)).exits(0);
    for length in [1, 17, 33, 50, 3_000] {
        check("PADDING", &"x".repeat(length));
    }
    check(
        "GLIBC_TUNABLES",
        "glibc.cpu.hwcaps=-AVX2,-AVX,-ERMS,-AVX512F,-AVX_Fast_Unaligned_Load",
    );
    Run::of(project.command("taskset").args(["-c", "0", BINARY])).exits(0);

    let moved = Project::new();
    let elsewhere = moved.root.join("a longer path/to/the/checkout");
    for (path, content) in project.files() {
        let path = elsewhere.join(path.strip_prefix(&project.root).unwrap());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let unrelated = r#"pub fn other(text: &str) -> Vec<String> {
        let counted = text.chars().count() + columns(text) + duplicates(&[1]) + "odd".len();
        (0..counted).map(|n| format!("another constant {n}")).collect()
    }"#;
    std::fs::write(
        elsewhere.join("src/lib.rs"),
        format!("{LIBRARY}{unrelated}"),
    )
    .unwrap();
    let suite = project.read("benches/counters.rs").replace(
        "Suite::new()",
        "black_box(subject::other(black_box(\"a\"))); Suite::new()",
    );
    std::fs::write(elsewhere.join("benches/counters.rs"), suite).unwrap();
    Run::of(
        moved
            .command(BINARY)
            .current_dir(elsewhere)
            .env("CARGO_PROFILE_BENCH_CODEGEN_UNITS", "1")
            .env("CARGO_INCREMENTAL", "1"),
    )
    .exits(0);
}

#[test]
#[ignore = "runs each scenario 1,000 times"]
fn a_thousand_runs_under_load_give_one_result() {
    let project = sensitive();
    // More jobs than cores are the load. An update runs each scenario at least ten times.
    project.write(
        "check-perf.toml",
        "collect = ['work', 'io', 'stack']\njobs = 8\n",
    );
    let first = project.accept();
    for _ in 1..100 {
        assert_eq!(project.accept(), first);
    }
}

#[test]
#[ignore = "slow: links several programs with steps"]
fn the_users_flags_wrapper_and_programs_survive_the_second_build() {
    let project = collecting(
        &["work"],
        r#".scenario("a", |s| {
            assert!(cfg!(from_flags) && cfg!(from_wrapper));
            assert_eq!(std::process::Command::new(env!("CARGO_BIN_EXE_tool")).output().unwrap().stdout, b"hello");
            unsafe extern "C" { fn dlopen(name: *const u8, flags: i32) -> usize; }
            assert_ne!(unsafe { dlopen(b"libsubject.so\0".as_ptr(), 2) }, 0);
            s.measure(|| ());
        })
        .scenario("usual", |s| drop(s.measure(|| usual::sum(black_box(100)))))
        .scenario("overridden", |s| drop(s.measure(|| overridden::sum(black_box(100)))))"#,
    );
    let mut manifest = project.read("Cargo.toml");
    for name in ["usual", "overridden"] {
        let package = format!("[package]\nname = '{name}'\nedition = '2024'\n");
        project.write(&format!("{name}/Cargo.toml"), &package);
        let source = "const _: () = assert!(cfg!(from_flags));
            #[inline(never)] pub fn sum(n: u64) -> u64 { (0..n * LEVEL).map(|n| n.pow(2)).sum() }
            const LEVEL: u64 = env!(\"LEVEL\").as_bytes()[0] as u64;";
        let script = r#"fn main() { println!("cargo::rustc-env=LEVEL={}", std::env::var("OPT_LEVEL").unwrap()) }"#;
        project.write(&format!("{name}/build.rs"), script);
        project.write(&format!("{name}/src/lib.rs"), source);
        manifest += &format!("{name} = {{ path = '{name}' }}\n");
    }
    manifest += "[build-dependencies]\nusual = { path = 'usual' }\n";
    manifest += "[profile.bench.package.overridden]\nopt-level = 0\n";
    project.write("Cargo.toml", &manifest);
    project.write("build.rs", "fn main() { assert!(cfg!(from_flags)) }");
    project.write("src/lib.rs", r#"pub fn f() { check_perf::count!("n") }"#);
    project.write("src/bin/tool.rs", r#"fn main() { print!("hello") }"#);
    project.edit(
        "Cargo.toml",
        "[lib]",
        "[lib]\ncrate-type = ['rlib', 'cdylib']",
    );
    project.write("wrap", "#!/bin/sh\nexec \"$@\" --cfg from_wrapper\n");
    std::fs::set_permissions(project.root.join("wrap"), PermissionsExt::from_mode(0o755)).unwrap();
    project.write(
        ".cargo/config.toml",
        "[build]\nrustflags = ['--cfg', 'from_flags']\nrustc-wrapper = './wrap'\n",
    );
    let mut command = project.command(BINARY);
    Run::of(
        command
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_TARGET_DIR")
            .args(crate::fixture::UPDATE),
    )
    .exits(0);
    let baseline: serde_json::Value =
        serde_json::from_str(&project.read(".perf-baseline.json")).unwrap();
    let steps = |scenario: &str| &baseline["scenarios"][scenario]["work.steps"];
    assert_eq!(steps("a"), 1);
    assert_eq!(steps("overridden"), steps("usual"));
}

#[test]
fn a_glob_for_the_bench_gives_each_suite_its_own_steps() {
    let project = collecting(&["work"], r#".scenario("a", |s| s.measure(|| ()))"#);
    let second = r#".scenario("b", |s| drop(s.measure(|| (0..1_000).map(black_box).count())))"#;
    project.write("benches/counters2.rs", &crate::project::suite(second));
    let bench = "[[bench]]\nname = 'counters2'\nharness = false\n[[bench]]";
    project.edit("Cargo.toml", "[[bench]]", bench);
    project.edit(
        "check-perf.toml",
        "\n",
        "\n[[suite]]\nbench = 'counters*'\n",
    );
    let counts = project.accept();
    assert_eq!(counts["a"]["work.steps"], 1);
    assert!(counts["b"]["work.steps"].as_u64().unwrap() > 1_000);
}
