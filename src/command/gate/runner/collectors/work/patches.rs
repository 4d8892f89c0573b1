//! What is changed in a copy of a harness, so that it hands each benchmark to the runtime.
//!
//! Nearly every change is code at the start of a function, which does that function's job and
//! returns. So a patch depends only on names and parameters, which have outlasted many releases.

use std::collections::BTreeMap;

/// The changes to one harness.
pub struct Patches {
    /// The packages that they fit. CodSpeed's crates hand their work to the last of these.
    pub packages: &'static [&'static str],
    all: &'static [Patch],
}

struct Patch {
    /// The first of these files that has `at` is the one.
    files: &'static [&'static str],
    /// Text that starts a function or, if it ends in `;`, a statement that is replaced.
    at: &'static str,
    /// The code for each place that has the text, in their order. The first `needed` must be there.
    code: &'static [&'static str],
    needed: usize,
}

/// In `code`, this and a closing `]` stand around the call that is counted.
const WINDOW: &str = "WINDOW[";

const BENCHER: &[&str] = &["src/bencher.rs", "src/lib.rs"];
const CRITERION: &[&str] = &["src/criterion.rs", "src/lib.rs"];

/// The code for a kind of `iter`, and then that for its async form.
macro_rules! iter {
    ($before:literal, $set_up:literal, $call:literal) => {
        &[
            concat!("self.iterated = true; while GLUE::again(", $before, ") { ", $set_up, " WINDOW[", $call, "] } return;"),
            iter!(async $before, $set_up, $call),
        ]
    };
    (async $before:literal, $set_up:literal, $call:literal) => {
        concat!(
            "self.b.iterated = true; return self.runner.block_on(async { while GLUE::again(",
            $before, ") { ", $set_up, " WINDOW[", $call, ".await] } });"
        )
    };
}

const fn patch(
    files: &'static [&'static str],
    at: &'static str,
    needed: usize,
    code: &'static [&'static str],
) -> Patch {
    Patch {
        files,
        at,
        code,
        needed,
    }
}

pub const ALL: [Patches; 2] = [
    Patches {
        packages: &[
            "criterion",
            "criterion2",
            "codspeed-criterion-compat-walltime",
        ],
        all: &[
            patch(
                &["src/analysis/mod.rs"],
                "fn common<M",
                1,
                &[
                    "return GLUE::benchmark(id.id(), &mut || drop(routine.bench(&criterion.measurement, &[1], parameter)));",
                ],
            ),
            // It would read the arguments, and write reports.
            patch(
                CRITERION,
                "fn configure_from_args(",
                1,
                &["GLUE::boundary(); return self;"],
            ),
            patch(CRITERION, "fn final_summary(", 0, &["return;"]),
            patch(BENCHER, "fn assert_iterated(", 0, &["return;"]),
            patch(&["src/benchmark_group.rs"], "fn drop(", 1, &["return;"]),
            patch(BENCHER, "pub fn iter<", 1, iter!(0, "", "routine()")),
            patch(
                BENCHER,
                "pub fn iter_batched<",
                1,
                iter!(0, "let input = GLUE::black_box(setup());", "routine(input)"),
            ),
            patch(
                BENCHER,
                "pub fn iter_batched_ref<",
                1,
                iter!(
                    0,
                    "let mut input = GLUE::black_box(setup());",
                    "routine(&mut input)"
                ),
            ),
            // The iterations before tell which reading of the clock is the last. The first may have more.
            patch(
                BENCHER,
                "pub fn iter_custom<",
                1,
                &[
                    "self.iterated = true; while GLUE::again(2) { GLUE::open_at_clock(); let _value = routine(1); GLUE::close(); } return;",
                    "self.b.iterated = true; return self.runner.block_on(async { while GLUE::again(2) { GLUE::open_at_clock(); let _value = routine(1).await; GLUE::close(); } });",
                ],
            ),
            // These are criterion2's.
            patch(
                BENCHER,
                "pub fn iter_batched_async_setup<",
                0,
                &[iter!(async 0, "let input = GLUE::black_box(setup().await);", "routine(input)")],
            ),
            patch(
                BENCHER,
                "pub fn iter_with_setup_wrapper<",
                0,
                &[
                    "self.iterated = true; while GLUE::again(0) { WrapperRunner::execute(self, &mut setup); } return;",
                    "",
                ],
            ),
            patch(
                BENCHER,
                "pub fn run<",
                0,
                &[
                    "self.has_run = true; GLUE::open(); let output = routine(); GLUE::close(); return output;",
                ],
            ),
            // This is CodSpeed's.
            patch(
                &["src/codspeed_iter_manual.rs"],
                "pub fn __codspeed_root_frame__iter_manual_unstable<",
                0,
                iter!(0, "", "routine()"),
            ),
        ],
    },
    Patches {
        packages: &["divan", "codspeed-divan-compat-walltime"],
        all: &[
            patch(
                &["src/divan.rs"],
                "fn run_action(",
                1,
                &["let action = Action::Test;"],
            ),
            patch(
                &["src/divan.rs"],
                "with_bencher(Bencher::new(&mut bench_context));",
                1,
                &[
                    "GLUE::benchmark(&GLUE::path(), &mut || with_bencher(Bencher::new(&mut bench_context))); bench_context.did_run = true;",
                ],
            ),
            patch(
                &["src/tree_painter.rs"],
                "pub fn start_parent(",
                1,
                &["return GLUE::PARENTS.lock().unwrap().push(name.into());"],
            ),
            patch(
                &["src/tree_painter.rs"],
                "pub fn finish_parent(",
                1,
                &["return drop(GLUE::PARENTS.lock().unwrap().pop());"],
            ),
            patch(
                &["src/tree_painter.rs"],
                "pub fn start_leaf(",
                1,
                &["return *GLUE::LEAF.lock().unwrap() = name.into();"],
            ),
            patch(
                &["src/tree_painter.rs"],
                "pub fn finish_empty_leaf(",
                1,
                &["return;"],
            ),
            patch(
                &["src/tree_painter.rs"],
                "pub fn ignore_leaf(",
                1,
                &["return;"],
            ),
            // Several threads run one after another, so that their counts do not depend on the scheduler.
            patch(
                &["src/benchmark/mod.rs", "src/bench/mod.rs"],
                "fn bench_loop_threaded<",
                1,
                &["let run = || while GLUE::again(0) { \
                     let (mut routine, input) = (&benched, UnsafeCell::new(MaybeUninit::new(GLUE::black_box(gen_input())))); \
                     { WINDOW[benched(&input)] } drop_input(&input); \
                 }; \
                 return match self.thread_count.get() { \
                     1 => run(), \
                     count => for _ in 0..count { std::thread::scope(|scope| scope.spawn(&run).join().unwrap()) }, \
                 };"],
            ),
        ],
    },
];

impl Patches {
    /// The new text of each file that changes, given a way to `read` the package's files. It is
    /// `None` unless every patch fits.
    pub fn apply(
        &self,
        read: impl Fn(&str) -> Option<String>,
    ) -> Option<BTreeMap<&'static str, String>> {
        let mut files = BTreeMap::<&str, String>::new();
        for patch in self.all {
            let mut texts = patch.files.iter().filter_map(|&name| {
                let text = files.get(name).cloned().or_else(|| read(name))?;
                Some((name, places(&text, patch.at), text))
            });
            match texts.find(|(_, places, _)| !places.is_empty()) {
                None if patch.needed == 0 => {}
                Some((name, places, mut text)) if places.len() <= patch.code.len() => {
                    for (&start, code) in places.iter().zip(patch.code).rev() {
                        patch.insert(&mut text, start, code)?;
                    }
                    files.insert(name, text);
                }
                _ => return None,
            }
        }
        Some(files)
    }

    /// All that decides what a patched copy holds.
    pub fn texts(&self) -> impl Iterator<Item = &'static str> {
        let patches = self.all.iter();
        patches.flat_map(|patch| patch.code.iter().copied().chain([patch.at]))
    }
}

impl Patch {
    /// It adds no line, so that the harness's own messages keep their line numbers.
    fn insert(&self, text: &mut String, start: usize, code: &str) -> Option<()> {
        let code = match code.split_once(WINDOW) {
            Some((before, rest)) => {
                let (call, after) = rest.split_once(']')?;
                format!(
                    "{before}GLUE::black_box(&routine); GLUE::open(); let output = {call}; GLUE::black_box(&output); GLUE::close();{after}"
                )
            }
            None => code.to_owned(),
        };
        let code = code.replace("GLUE", "crate::check_perf");
        match self.at.ends_with(';') {
            true => text.replace_range(start..start + self.at.len(), &code),
            false => text.insert_str(start + text[start..].find('{')? + 1, &code),
        }
        Some(())
    }
}

/// Where `text` has `wanted`, outside comments.
fn places(text: &str, wanted: &str) -> Vec<usize> {
    let is_code = |start: &usize| {
        !text[..*start]
            .rsplit('\n')
            .next()
            .unwrap_or("")
            .contains("//")
    };
    let found = text.match_indices(wanted).map(|(start, _)| start);
    found.filter(is_code).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE: Patches = Patches {
        packages: &[],
        all: &[
            patch(&["absent", "a"], "fn f(", 1, &["first;", "second;"]),
            patch(&["a"], "old();", 0, &["new();"]),
        ],
    };

    fn applied(text: &str) -> Option<String> {
        ONE.apply(|name| (name == "a").then(|| text.to_owned()))?
            .remove("a")
    }

    #[test]
    fn code_goes_at_the_start_of_each_function_and_never_into_a_comment() {
        assert_eq!(
            applied("/// fn f() {}\r\nfn f(a: A) where A: B { old(); }\nfn f() {}").unwrap(),
            "/// fn f() {}\r\nfn f(a: A) where A: B {first; new(); }\nfn f() {second;}"
        );
    }

    #[test]
    fn a_patch_that_matches_too_seldom_or_too_often_does_not_fit() {
        assert_eq!(applied("fn g() {}"), None);
        assert_eq!(applied(&"fn f() {}".repeat(3)), None);
        assert_eq!(applied("fn f() { old(); old(); }"), None);
    }
}
