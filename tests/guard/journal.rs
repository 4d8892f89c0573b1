//! The journal: complete under contention, private, and honest about damage.

use std::collections::BTreeSet;

use std::os::unix::fs::PermissionsExt;
use std::sync::Barrier;
use std::thread;

use serde_json::json;

use crate::agent::JOURNAL;
use crate::project::Project;

fn with_five_records() -> Project {
    let project = Project::new();
    for number in 1..=5 {
        project
            .agent("protect")
            .asks(&format!("echo {number}"))
            .exits(0);
    }
    project
}

#[test]
fn two_hundred_hooks_at_once_lose_no_record() {
    let project = Project::new();
    let agent = project.agent("workflow");
    let decide = |number: usize| {
        // On a crowded machine a hook may meet its deadline first, and then nothing has passed.
        let mut runs = (0..10).map(|_| agent.asks(&format!("echo {number}")));
        runs.find(|run| !run.stderr.contains("within 5 s"))
            .unwrap()
            .exits(0);
    };
    let start = Barrier::new(200);
    thread::scope(|scope| {
        for number in 0..200 {
            let (start, decide) = (&start, &decide);
            scope.spawn(move || {
                start.wait();
                decide(number);
            });
        }
    });
    project.guard(&["journal", "--verify"]).exits(0);
    let subjects: BTreeSet<String> = project
        .records()
        .iter()
        .map(|record| record["subject"].to_string())
        .collect();
    assert_eq!(subjects.len(), 200);
}

#[test]
fn an_edited_removed_moved_or_torn_line_is_reported_then_and_later() {
    type Harm = fn(&mut Vec<String>);
    let harms: [(Harm, &str); 8] = [
        (
            |lines| lines[1] = lines[1].replace("echo 2", "echo two"),
            "line 2: edited",
        ),
        (|lines| drop(lines.remove(0)), "line 1: out of place"),
        (|lines| drop(lines.remove(2)), "line 3: out of place"),
        (|lines| drop(lines.pop()), "line 5: "),
        (|lines| lines.clear(), "line 1: "),
        (|lines| lines.swap(1, 2), "line 2: out of place"),
        (|lines| lines[4].truncate(60), "line 5: torn"),
        (
            |lines| lines.insert(3, "\0".repeat(3 << 20) + "\n"),
            "line 4: damaged",
        ),
    ];
    for (harm, report) in harms {
        let project = with_five_records();
        let mut lines = project
            .read(JOURNAL)
            .split_inclusive('\n')
            .map(String::from)
            .collect();
        harm(&mut lines);
        project.write(JOURNAL, &lines.concat());
        project
            .guard(&["journal", "--verify"])
            .exits(1)
            .says(report);
        project.agent("protect").asks("echo later").exits(0);
        project
            .guard(&["journal", "--verify"])
            .exits(1)
            .says(report);
        let listed = project
            .guard(&["journal"])
            .exits(0)
            .says("echo later")
            .says(report);
        assert!(
            !listed.stdout.contains("echo two"),
            "a damaged line was used"
        );
    }
}

#[test]
fn a_crash_in_the_middle_of_a_record_costs_no_other() {
    let project = with_five_records();
    project.write(JOURNAL, &(project.read(JOURNAL) + "{\"checksum\":\"12"));
    project.agent("protect").asks("echo 6").exits(0);
    project
        .guard(&["journal", "--verify"])
        .exits(1)
        .says("line 6: torn")
        .says("6 intact records, 1 damaged line");
}

#[test]
fn a_crash_before_the_head_was_written_costs_nothing() {
    let project = with_five_records();
    for head in [
        project.read(".check-perf/journal.head"),
        "{\"check".to_owned(),
    ] {
        project.agent("protect").asks("echo a").exits(0);
        project.write(".check-perf/journal.head", &head);
        project.agent("protect").asks("echo b").exits(0);
        project.guard(&["journal", "--verify"]).exits(0);
    }
}

#[test]
fn other_line_ends_and_a_byte_order_mark_break_no_seal() {
    let project = with_five_records();
    project.write(
        JOURNAL,
        &format!("\u{feff}{}", project.read(JOURNAL).replace('\n', "\r\n")),
    );
    project.agent("workflow").asks("echo 6").exits(0);
    project
        .guard(&["journal", "--verify"])
        .exits(0)
        .says("6 intact records");
}

#[test]
fn it_is_private_hidden_from_git_and_free_of_file_contents() {
    let project = Project::new();
    project.commit("first");
    project.write("check-perf.toml", "[guard]\nprofile = 'workflow'\n");
    let agent = project.agent("workflow");
    agent.prepares();
    agent.write("a.txt", "SECRET").ran();
    agent.edit("a.txt", "SECRET", "SECRET!").ran();
    agent.read("a.txt").ran();
    agent.bash("head a.txt").ran();
    agent.bash("cat > b.txt <<'EOF'\nSECRET\nEOF").ran();
    agent
        .bash("cat > baselines/a.json <<'EOF'\nSECRET\nEOF")
        .refused("protected-path", "baselines/a.json");
    assert!(project.read(JOURNAL).contains("cat > b.txt"));
    for name in ["journal.jsonl", "journal.head", "state.json", "tally.json"] {
        let path = format!(".check-perf/{name}");
        assert!(!project.read(&path).contains("SECRET"), "{name}");
        assert_eq!(
            project
                .root
                .join(path)
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
    }
    assert!(!project.git(&["status", "--short"]).contains(".check-perf/"));
}

#[test]
fn a_project_without_a_journal_has_an_empty_one() {
    let project = Project::new();
    project
        .guard(&["journal", "--verify"])
        .exits(0)
        .says("0 intact records");
    assert!(!project.exists(".check-perf"));
}

/// The kernel counts the bytes that a shell's children have read.
#[cfg(target_os = "linux")]
#[test]
fn a_decision_reads_no_more_of_a_long_journal_than_of_a_short_one() {
    use crate::project::{BINARY, Run};

    for profile in ["protect", "read-only", "workflow"] {
        let project = Project::new();
        let agent = project.agent(profile);
        let bytes_read = || {
            let mut shell = project.tooled("bash");
            shell.args([
                "-c",
                "\"$0\" guard hook --profile $1 && head -1 /proc/$$/io; true",
                BINARY,
                profile,
            ]);
            let run = Run::with_input(
                &mut shell,
                agent
                    .event("PreToolUse", "Bash", &json!({"command": "ls"}))
                    .to_string(),
            );
            run.stdout
                .trim()
                .strip_prefix("rchar: ")
                .unwrap()
                .parse::<usize>()
                .unwrap()
        };
        agent.asks("ls").exits(0);
        let short = bytes_read();
        for _ in 0..25 {
            agent.asks(&format!("echo {}", "a".repeat(4000))).exits(0);
        }
        assert!(project.read(JOURNAL).len() > 100_000);
        let long = bytes_read();
        assert!(long < short + 2000, "{profile}: {short}, then {long}");
    }
}
