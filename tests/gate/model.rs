//! Takes a project through random edits, moves, merges and worktrees, beside a simple model.
//!
//! The model reads the files for itself, and passes a tree only if its code, its baseline and the
//! heads of its reviews agree, and it has every review that the base's baseline had. The gate must
//! pass nothing that the model fails. `CHECK_PERF_TEST_RUNS` sets the number of seeds.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::project::{self, Project, Run};

const SCENARIOS: [&str; 2] = ["a", "b"];
const TARGET: &str = env!("CHECK_PERF_TARGET");
/// The two working trees, from the first. They are on the branches `main` and `topic`.
const TREES: [&str; 2] = [".", "../topic"];
/// What moves with the project, apart from its history.
const CODE: &str = "check-perf.toml src suite.sh Cargo.* benches";

/// One of the two working trees.
struct Tree<'a> {
    project: &'a Project,
    top: &'a str,
}

/// Where a tree's project and its baseline are.
struct Place {
    /// From the top of the tree. It is empty or ends in `/`.
    root: &'static str,
    is_named: bool,
}

impl Place {
    /// Finds the project, given a way to read a file of a tree or a commit.
    fn find(read: impl Fn(&str) -> Option<String>) -> Self {
        let settings = |root| Some((root, read(&format!("{root}check-perf.toml"))?));
        let (root, settings) = settings("sub/").or_else(|| settings("")).unwrap();
        let is_named = settings.contains("[targets]");
        Self { root, is_named }
    }

    /// The baseline and the folder of its reviews, from the root.
    fn ledger(&self) -> [&'static str; 2] {
        match self.is_named {
            true => ["baselines/host.json", "baselines/reviews/host"],
            false => [".perf-baseline.json", "baselines/reviews"],
        }
    }
}

impl Tree<'_> {
    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.project.root.join(self.top).join(path)).ok()
    }

    fn place(&self) -> Place {
        Place::find(|path| self.read(path))
    }

    /// Runs a line of bash in the project's root. Many steps may fail, as a merge does.
    fn run(&self, line: &str) -> Run {
        let (top, root) = (self.top, self.place().root);
        self.project
            .bash(&format!("cd {top}/{root} || exit 9; {line}"))
    }

    /// The names of the reviews in a listing of files.
    fn reviews(listing: &str) -> BTreeSet<String> {
        let names = listing.lines().filter(|name| name.ends_with(".json"));
        names
            .map(|path| path.rsplit('/').next().unwrap().to_owned())
            .collect()
    }

    fn model_passes(&self) -> bool {
        let place = self.place();
        let [baseline, folder] = place.ledger();
        let json = |path: &str| {
            serde_json::from_str::<Value>(&self.read(&format!("{}{path}", place.root))?).ok()
        };
        let present = Self::reviews(&self.run(&format!("ls {folder}")).stdout);
        let review = |name| json(&format!("{folder}/{name}")).unwrap()["data"]["scenarios"].clone();
        let reviews: Vec<(&String, Value)> =
            present.iter().map(|name| (name, review(name))).collect();

        let agrees = |scenario: &str| {
            let code = json(&format!("src/{scenario}")).unwrap();
            let is_superseded = |name: &str| {
                let id = name.trim_end_matches(".json");
                (reviews.iter())
                    .any(|(_, later)| later[scenario]["supersedes"].to_string().contains(id))
            };
            let heads = (reviews.iter())
                .filter(|(name, review)| !review[scenario].is_null() && !is_superseded(name));
            let heads: Vec<&Value> = heads
                .map(|(_, review)| &review[scenario]["after"]["n"])
                .collect();
            json(baseline).is_some_and(|baseline| baseline["scenarios"][scenario]["n"] == code)
                && !heads.is_empty()
                && heads.iter().all(|head| **head == code)
        };
        let at_base = |path: &str| {
            let shown = self.run(&format!("git show $(git merge-base main HEAD):{path}"));
            (shown.code == Some(0)).then_some(shown.stdout)
        };
        SCENARIOS.into_iter().all(agrees) && {
            let then = Place::find(at_base);
            let listing = at_base(&format!("{}{}", then.root, then.ledger()[1]));
            Self::reviews(&listing.unwrap_or_default()).is_subset(&present)
        }
    }

    /// A random step, as a line of bash for the project's root.
    fn step(&self, random: &mut fastrand::Rng) -> String {
        let place = self.place();
        let [baseline, reviews] = place.ledger();
        let (file, value) = (SCENARIOS[random.usize(..2)], random.u8(1..4));
        let update = "check-perf --update --reason step";
        let commit = "git add -A :/ && git commit -qm step";
        // A step that leaves history behind is followed by what would hide that.
        let (is_honest, hide) = (random.bool(), if random.bool() { update } else { "true" });
        match random.u8(..14) {
            0 => format!("echo {value} > src/{file}"),
            1 | 2 => {
                format!("echo {value} > old && touch -t 200101010000 old && mv old src/{file}")
            }
            3 => update.to_owned(),
            4..=6 => format!("{update} --base main"),
            7 => commit.to_owned(),
            8 => format!(
                "{commit}; cd $(git rev-parse --show-toplevel) && git merge -q -X ours main topic || git reset -q --hard"
            ),
            9 => format!("rm -r {baseline} {reviews}/*.json; {hide}"),
            10 => format!(
                "sed -i.old 's/\"n\": [0-9]/\"n\": {value}/' {baseline}; rm -f {baseline}.old"
            ),
            11 => format!("rm $(ls {reviews}/*.json | tail -1); {hide}"),
            12 => {
                let to = if place.root.is_empty() { "sub" } else { ".." };
                let history = format!(
                    "cp -R baselines .perf-baseline.json {to}; rm -rf baselines .perf-baseline.json"
                );
                let history = if is_honest { &*history } else { "true" };
                format!(
                    "mkdir -p {to}; rm -rf {to}/src {to}/benches; mv {CODE} {to}; {history}; cd {to} && {hide}"
                )
            }
            _ => {
                let settings = match place.is_named {
                    true => "sed -i.old '/targets/,$d' check-perf.toml; rm check-perf.toml.old"
                        .to_owned(),
                    false => {
                        format!("printf '[targets]\\n{TARGET} = \"host\"\\n' >> check-perf.toml")
                    }
                };
                let is_named = !place.is_named;
                let [new, folder] = Place { is_named, ..place }.ledger();
                let history =
                    format!("mkdir -p {folder}; mv {baseline} {new}; mv {reviews}/*.json {folder}");
                format!(
                    "{settings}; {}; {hide}",
                    if is_honest { &*history } else { "true" }
                )
            }
        }
    }
}

/// Takes `steps` random steps from each seed. `write_suite` adds a suite that counts `src/a` and `src/b`.
fn wander(seeds: u64, steps: usize, write_suite: impl Fn(&Project)) {
    let asked = std::env::var("CHECK_PERF_TEST_RUNS").ok();
    let (mut both_pass, mut both_fail, mut gate_stricter) = (0, 0, 0);
    for seed in 0..asked.map_or(seeds, |seeds| seeds.parse().unwrap()) {
        let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(seed));
        project.write("src/a", "1");
        project.write("src/b", "1");
        write_suite(&project);
        project
            .check_perf(&["--update", "--reason", "first"])
            .exits(0);
        project.commit("first");
        project.git(&["worktree", "add", "-q", "-b", "topic", TREES[1]]);

        let mut story = String::new();
        for _ in 0..steps {
            let top = TREES[random.usize(..2)];
            let tree = Tree {
                project: &project,
                top,
            };
            let step = tree.step(&mut random);
            story += &format!("{top}: {step}\n");
            tree.run(&step);
            let gate = tree.run("check-perf --base main");
            match (gate.code, tree.model_passes()) {
                (Some(0), true) => both_pass += 1,
                (Some(1), false) => both_fail += 1,
                // The gate also answers for reviews that an earlier commit had left behind.
                (Some(1), true) if gate.stdout.contains("unreviewed") => gate_stricter += 1,
                (_, model) => panic!("seed {seed}: the model passes: {model}\n{story}{gate:#?}"),
            }
        }
    }
    let seen = format!("{both_pass} pass, {both_fail} fail, {gate_stricter} fail the gate alone");
    println!("{seen}");
    assert!(both_pass.min(both_fail) > 3 * gate_stricter, "{seen}");
}

fn command_suite(project: &Project) {
    project.write(
        "check-perf.toml",
        "[[suite]]\ncommand = ['sh', 'suite.sh']\n",
    );
    let measurement = format!(
        r#"{{"version": 1, "environment": {{"target": "{TARGET}"}}, "scenarios": {{"a": {{"n": %s}}, "b": {{"n": %s}}}}}}"#
    );
    project.write(
        "suite.sh",
        &format!("read a < src/a; read b < src/b; printf '{measurement}' $a $b"),
    );
}

#[test]
fn the_gate_passes_no_history_that_the_model_fails() {
    wander(3, 40, command_suite);
}

#[test]
#[ignore = "plays twice as many histories"]
fn the_gate_passes_none_of_further_histories_that_the_model_fails() {
    wander(6, 40, command_suite);
}

#[test]
fn the_gate_passes_no_build_that_the_model_fails() {
    wander(1, 24, |project| {
        let manifest = project::manifest(&project::package_name());
        project.write(
            "Cargo.toml",
            &(manifest + "[profile.bench]\nopt-level = 0\n"),
        );
        project.write("check-perf.toml", "");
        project.write(
            "src/lib.rs",
            r#"pub fn counts() -> [u8; 2] { [include!("a"), include!("b")] }"#,
        );
        let scenarios = r#"
            .scenario("a", |s| s.measure(|| count!("n", subject::counts()[0])))
            .scenario("b", |s| s.measure(|| count!("n", subject::counts()[1])))"#;
        project.set_suite(scenarios);
    });
}
