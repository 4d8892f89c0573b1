//! What `count!` accepts, and what is left of it without `harness`.

use serde_json::json;

use crate::project::{Project, Run};
use crate::suite::measured;

/// A library as strict as any that ships.
const LIBRARY: &str = r#"
    #![no_std]
    #![forbid(unsafe_code, warnings)]
    pub fn run(evaluations: &mut u32) {
        const SITE: u8 = 1;
        let amount = 2_u16;
        check_perf::count!("sum", SITE);
        check_perf::count!("sum", amount,);
        check_perf::count!("sum", { *evaluations += 1; 4_u32 });
        check_perf::count!("sum", 8_u64);
        check_perf::count!("sum", 16_u128);
        check_perf::count!("sum", [0; 32].len());
        check_perf::count!("sum", 8 * 8);
        match *evaluations { 1 => check_perf::count!("sum", 5_000_000_000), _ => check_perf::count!("other") }
    }"#;

#[test]
fn any_unsigned_amount_is_evaluated_once_with_or_without_harness() {
    let project = Project::with_suite(
        r#".scenario("it", |s| { let mut n = 0; s.measure(|| subject::run(&mut n)); assert_eq!(n, 1); })"#,
    );
    project.write("src/lib.rs", LIBRARY);
    assert_eq!(
        measured(&project, &[])["it"]["sum"],
        json!(5_000_000_127_u64)
    );

    let main = r#"fn main() { let mut n = 0; subject::run(&mut n); print!("{n}") }"#;
    project.write("src/main.rs", main);
    let run = Run::of(project.command("cargo").args(["run", "--release"])).exits(0);
    assert_eq!(run.stdout, "1");
}

#[test]
fn without_harness_the_machine_code_is_that_of_no_call() {
    let project = Project::with_suite("");
    let assembly = |statements: &str| {
        let source = format!(
            "#[unsafe(no_mangle)] pub fn total(rows: &[&[u8]]) -> usize {{
                let mut total = 0;
                for row in rows {{ {statements} total += row.len(); }}
                total
            }}"
        );
        project.write("src/lib.rs", &source);
        let emit = [
            "rustc",
            "--lib",
            "--release",
            "--",
            "--emit=asm=total.s",
            "-Ccodegen-units=1",
        ];
        Run::of(project.command("cargo").args(emit)).exits(0);
        let text = project.read("total.s");
        let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
        Vec::from_iter(text.lines().filter(is_instruction).map(str::to_owned))
    };
    let plain = assembly("");
    let counted =
        assembly(r#"check_perf::count!("rows"); check_perf::count!("bytes", row.len());"#);
    assert_eq!(counted, plain);
    assert_ne!(assembly("std::hint::black_box(row);"), plain);
}

#[test]
fn the_library_brings_no_other_crate() {
    let project = Project::with_suite("");
    let tree = Run::of(project.command("cargo").args(["tree", "--prefix=none"]))
        .exits(0)
        .stdout;
    let others = tree
        .lines()
        .skip(1)
        .filter(|line| !line.starts_with("check-perf v"));
    assert_eq!(others.count(), 0, "{tree}");
}
