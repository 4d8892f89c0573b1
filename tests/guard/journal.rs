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
        let line = format!("echo {} {}", number / 100, number % 100);
        let mut runs = (0..10).map(|_| agent.asks(&line));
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
            |lines| lines[1] = lines[1].replace("echo 2", "echo 22"),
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
        project.agent("protect").asks("echo 99").exits(0);
        project
            .guard(&["journal", "--verify"])
            .exits(1)
            .says(report);
        let listed = project
            .guard(&["journal"])
            .exits(0)
            .says("echo 99")
            .says(report);
        assert!(
            !listed.stdout.contains("echo 22"),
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
    for name in [
        "journal.jsonl",
        "journal.head",
        "state.json",
        "tally.json",
        "key.json",
    ] {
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
fn a_full_journal_drops_its_oldest_records_and_keeps_the_task_and_the_bans() {
    let project = crate::state::verifying();
    for arguments in [
        ["add", "make one1"],
        ["add", "make two2"],
        ["remove", "make two2"],
    ] {
        project
            .guard(&[&["bans"], &arguments[..]].concat())
            .exits(0);
    }
    let mut journal = project.read(JOURNAL);
    let last: serde_json::Value = serde_json::from_str(journal.lines().last().unwrap()).unwrap();
    let (mut previous, filler) = (last["checksum"].to_string(), "a".repeat(1_000_000));
    while journal.len() <= 32 << 20 {
        let data = format!(
            r#"{{"kind":"call","previous":{previous},"subject":"{filler}","time":"2026-01-01T00:00:00Z","tool":"Read","version":1}}"#
        );
        previous = format!("\"{:08x}\"", crc32fast::hash(data.as_bytes()));
        journal += &format!("{{\"checksum\":{previous},\"data\":{data}}}\n");
    }
    project.write(JOURNAL, &journal);

    // The second waits for the lock on the file that the first replaces.
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| project.guard(&["phase", "next", "--note", "kept"]).exits(1));
        }
    });
    let journal = project.read(JOURNAL);
    assert!(
        (7 << 20..9 << 20).contains(&journal.len()),
        "{}",
        journal.len()
    );
    assert_eq!(journal.matches(r#""note":"kept""#).count(), 2);
    assert!(!journal.contains(r#""kind":"repair""#));
    project.guard(&["journal", "--verify"]).exits(0);
    assert_eq!(project.phase(), "verification");
    project.guard(&["phase", "set", "implementation"]).exits(0);
    let agent = project.agent("workflow");
    agent.asks("make one1").refused_by("learned-ban");
    agent.asks("make two2").exits(0);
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
        let long_path = vec!["a".repeat(250); 15].join("/");
        project.write(&long_path, "");
        for _ in 0..27 {
            let input = json!({"file_path": long_path});
            agent
                .send(&agent.event("PreToolUse", "Read", &input))
                .exits(0);
        }
        assert!(project.read(JOURNAL).len() > 100_000);
        let long = bytes_read();
        assert!(long < short + 2000, "{profile}: {short}, then {long}");
    }
}
