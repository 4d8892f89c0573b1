//! Times one decision of the guard, as a whole process, beside `/bin/true` and a Python hook.
//!
//! ```sh
//! cargo build --release
//! cargo run --release --manifest-path benchmarks/hook/Cargo.toml -- target/release/check-perf
//! ```

mod project;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 600;
const WARM_UP: usize = 20;
/// Python takes part in one round of this many.
const PYTHON_EVERY: usize = 10;
const LONG: usize = 100_000;
/// The size of the large tree, and how many `**` patterns its settings protect.
const FILES: usize = 200_000;
const PATTERNS: usize = 25;

const LOOK: &str = "git log --oneline -20 | head -5";
const COMMIT: &str = "git add -A && git commit -m 'Cache the glyphs'";
const REMOVE: &str = "rm -rf baselines";

/// A process to time.
struct Subject {
    command: Command,
    event: PathBuf,
    status: i32,
    times: Vec<Duration>,
}

/// What a subject is asked, and the exit status that it must answer with.
struct Call {
    label: String,
    tool: &'static str,
    input: Value,
    status: i32,
}

fn bash(line: &str, status: i32) -> Call {
    let label = format!(
        "`{}`{}",
        line.replace('|', "\\|"),
        if status == 0 { "" } else { ", refused" }
    );
    Call {
        label,
        tool: "Bash",
        input: json!({ "command": line }),
        status,
    }
}

fn edit() -> Call {
    let input = json!({"file_path": "tests/parse.rs", "old_string": "1", "new_string": "2"});
    Call {
        label: "an edit".to_owned(),
        tool: "Edit",
        input,
        status: 0,
    }
}

impl Subject {
    fn new(root: &Path, words: &[&str], call: &Call) -> Result<Self> {
        let event = tempfile::NamedTempFile::new_in(root)?.keep()?.1;
        fs::write(&event, project::event(root, call.tool, &call.input))?;
        Ok(Self {
            command: command(root, words),
            event,
            status: call.status,
            times: Vec::new(),
        })
    }

    fn time(&mut self) -> Result<()> {
        self.command.stdin(File::open(&self.event)?);
        let start = Instant::now();
        let status = self.command.status()?;
        self.times.push(start.elapsed());
        if status.code() != Some(self.status) {
            return Err(format!("{:?} ended with {status}", self.command).into());
        }
        Ok(())
    }

    /// In milliseconds.
    fn median(&self) -> f64 {
        let mut times = self.times.clone();
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e3
    }
}

/// With a bare environment: `cargo run` sets a library path that would slow every start alike.
fn command(root: &Path, words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .env_clear()
        .env("CLAUDE_PROJECT_DIR", root)
        .env("HOME", root.join("home"));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn run(root: &Path, words: &[&str]) -> Result<()> {
    let status = command(root, words).status()?;
    Ok(status
        .success()
        .then_some(())
        .ok_or(format!("{words:?} ended with {status}"))?)
}

/// The interpreter itself, and not a version manager's script in front of it.
fn python() -> Result<String> {
    let output = Command::new("python3")
        .args(["-c", "import sys; print(sys.executable)"])
        .output()?;
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn main() -> Result<()> {
    let binary = fs::canonicalize(
        std::env::args()
            .nth(1)
            .ok_or("name a release build of check-perf")?,
    )?;
    let binary = binary.to_str().ok_or("the path is not UTF-8")?;
    let scratch = tempfile::tempdir()?;
    let roots = |name: &str| -> Result<[PathBuf; 2]> {
        let roots = [0, LONG].map(|records| scratch.path().join(format!("{name}-{records}")));
        project::create(&roots[0], 0)?;
        project::create(&roots[1], LONG)?;
        Ok(roots)
    };

    // Two subjects to a row: the empty journal, and the long one.
    let (mut labels, mut subjects) = (Vec::new(), Vec::new());
    for (profile, calls) in [
        (
            "protect",
            vec![bash(LOOK, 0), bash(COMMIT, 0), bash(REMOVE, 2), edit()],
        ),
        ("read-only", vec![bash(LOOK, 0), bash(COMMIT, 2)]),
        ("workflow", vec![bash(LOOK, 0), bash(COMMIT, 0), edit()]),
    ] {
        let roots = roots(profile)?;
        run(&roots[1], &[binary, "guard", "journal", "--verify"])?;
        for root in &roots {
            run(root, &[binary, "guard", "phase", "set", "implementation"])?;
        }
        for call in calls {
            for root in &roots {
                subjects.push(Subject::new(
                    root,
                    &[binary, "guard", "hook", "--profile", profile],
                    &call,
                )?);
            }
            labels.push(format!("{profile} | {}", call.label));
        }
    }
    let first_python = subjects.len();
    let (script, call) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/hook.py"),
        bash(LOOK, 0),
    );
    for root in roots("python")? {
        subjects.push(Subject::new(&root, &[&python()?, script], &call)?);
    }
    labels.push(format!("a Python hook | {}", call.label));
    let floor = subjects.len();
    subjects.push(Subject::new(scratch.path(), &["/bin/true"], &call)?);

    let (large, first_large) = (scratch.path().join("large"), subjects.len());
    project::create_large(&large, FILES, PATTERNS)?;
    let large_calls = [
        bash(LOOK, 0),
        bash(COMMIT, 0),
        bash("rm -rf build", 0),
        bash(REMOVE, 2),
        edit(),
    ];
    for call in &large_calls {
        let hook = [binary, "guard", "hook", "--profile", "protect"];
        subjects.push(Subject::new(&large, &hook, call)?);
    }

    // A new order in each round gives every subject the same share of the machine's moods.
    let mut random = fastrand::Rng::with_seed(1);
    let mut order: Vec<usize> = (0..subjects.len()).collect();
    for round in 0..WARM_UP + ROUNDS {
        if round == WARM_UP {
            subjects
                .iter_mut()
                .for_each(|subject| subject.times.clear());
        }
        random.shuffle(&mut order);
        for &index in &order {
            if round % PYTHON_EVERY == 0 || !(first_python..floor).contains(&index) {
                subjects[index].time()?;
            }
        }
    }

    let floor = subjects[floor].median();
    println!("| Hook | Call | New journal | × `/bin/true` | {LONG} records | × new |");
    println!("|---|---|--:|--:|--:|--:|");
    println!("| `/bin/true` | | {floor:.2} ms | 1.00 | | |");
    for (label, pair) in labels.iter().zip(subjects.chunks(2)) {
        let (new, long) = (pair[0].median(), pair[1].median());
        println!(
            "| {label} | {new:.2} ms | {:.2} | {long:.2} ms | {:.2} |",
            new / floor,
            long / new
        );
    }
    println!("\n| Call, with {FILES} files and {PATTERNS} `**` patterns | Time | × `/bin/true` |");
    println!("|---|--:|--:|");
    for (call, subject) in large_calls.iter().zip(&subjects[first_large..]) {
        let time = subject.median();
        println!("| {} | {time:.2} ms | {:.2} |", call.label, time / floor);
    }
    Ok(())
}
