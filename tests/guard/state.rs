//! Damaged state is flagged and rebuilt from the journal, and never gives a looser phase.

use std::fs;

use crate::agent::{JOURNAL, STATE};
use crate::project::Project;

/// In verification, one step after the loosest phase, with one command still to pass.
pub fn verifying() -> Project {
    let project = Project::new();
    project.write(
        "check-perf.toml",
        "[guard]\nverify = ['sh test.sh', 'sh lint.sh']\n",
    );
    project.write("test.sh", "");
    project.write("lint.sh", "");
    let agent = project.agent("workflow");
    agent.prepares();
    agent.write("src/lib.rs", "").ran();
    agent.bash("sh test.sh").ran();
    project
}

#[track_caller]
fn is_no_looser(project: &Project) {
    let agent = project.agent("workflow");
    agent.write("src/lib.rs", "").refused("phase", "");
    agent.bash("git commit -m x").refused("phase", "must wait");
}

#[test]
fn state_that_is_damaged_in_any_way_is_rebuilt_whole() {
    let project = verifying();
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..24 {
        let mut bytes = project.read(STATE).trim_end().as_bytes().to_vec();
        let place = random.usize(..bytes.len());
        match round % 4 {
            0 => bytes.truncate(place * (round > 0) as usize),
            1 => bytes[place] ^= 1,
            2 => bytes[place..].fill(0),
            _ => {
                bytes = project
                    .read(STATE)
                    .replace("verification", "implementation")
                    .into_bytes()
            }
        }
        fs::write(project.root.join(STATE), bytes).unwrap();
        let run = project
            .guard(&["phase"])
            .exits(0)
            .says("state.json is damaged")
            .says("get `sh lint.sh` to pass");
        assert!(run.stdout.starts_with("verification\n"));
    }
    is_no_looser(&project);
}

#[test]
fn missing_or_stale_state_catches_up() {
    let project = verifying();
    project.guard(&["phase", "back"]).exits(0);
    let stale = project.read(STATE);
    project.agent("workflow").bash("sh test.sh").ran();
    project.write(STATE, &stale);
    assert_eq!(project.phase(), "verification");
    fs::remove_file(project.root.join(STATE)).unwrap();
    assert_eq!(project.phase(), "verification");
}

#[test]
fn damage_to_any_one_line_as_well_never_loosens_the_phase() {
    let project = verifying();
    let (journal, head) = (
        project.read(JOURNAL),
        project.read(".check-perf/journal.head"),
    );
    let count = journal.lines().count();
    for (index, replacement) in (0..count).flat_map(|index| [(index, ""), (index, "{\"check\n")]) {
        let mut lines: Vec<&str> = journal.split_inclusive('\n').collect();
        lines[index] = replacement;
        project.write(JOURNAL, &lines.concat());
        project.write(".check-perf/journal.head", &head);
        project.write(STATE, "");
        // Any later record restores the task. With none, it starts again.
        assert_eq!(
            project.phase(),
            if index + 1 < count {
                "verification"
            } else {
                "intake"
            },
            "line {index}"
        );
        is_no_looser(&project);
    }
}

#[test]
fn a_journal_that_lost_its_end_and_its_head_never_loosens_the_phase() {
    for keeps_state in [true, false] {
        let project = verifying();
        let journal = project.read(JOURNAL);
        let lines: Vec<&str> = journal.split_inclusive('\n').collect();
        let torn = if keeps_state { "" } else { "{\"check" };
        project.write(JOURNAL, &(lines[..lines.len() - 4].concat() + torn));
        project.write(".check-perf/journal.head", "");
        if !keeps_state {
            project.write(STATE, "");
        }
        project
            .guard(&["phase"])
            .exits(0)
            .says("starts again at `intake`");
        is_no_looser(&project);
    }
}

#[test]
fn a_night_of_reading_leaves_the_task_where_it_was() {
    let project = verifying();
    project.agent("read-only").bash("ls").ran();
    project.agent("protect").write("notes.txt", "").ran();
    let run = project.guard(&["phase"]).exits(0);
    assert!(
        run.stdout.starts_with("verification\n") && run.stderr.is_empty(),
        "{run:?}"
    );
}
