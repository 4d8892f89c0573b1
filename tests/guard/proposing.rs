//! An agent may propose counts, and only a person accepts them.

use crate::project::Project;

#[test]
fn accept_is_refused_in_every_spelling_that_update_is() {
    let project = Project::new();
    let agent = project.agent("protect");
    for line in [
        "check-perf WORD",
        "./target/release/check-perf WORD --baseline macos",
        "check-perf --only a WORD",
        "cargo run -q --release -- WORD",
        "cargo +stable r --bin=check-perf -- WORD",
        "env A=1 timeout 9 check-perf ''WORD",
        "true & bash -c 'check-perf WORD'",
        "for word in log WORD; do check-perf $word; done",
        "\"$(command -v check-perf)\" WORD",
        "some-launcher -q check-perf WORD",
        "some-launcher check-perf $(true) WORD",
        "python3 -c 'run([\"check-perf\"] + [\"WORD\"])'",
    ] {
        for word in ["--update", "accept"] {
            agent
                .asks(&line.replace("WORD", word))
                .exits(2)
                .says(&format!("blocked by human-only: `check-perf {word}`"))
                .says("check-perf propose --reason");
        }
    }
    agent.asks("cargo run accept").exits(2).says("human-only");
    let comment = "gh pr comment 7 --body '/check-perf accept 0a1b fine'";
    agent.asks(comment).exits(2).says("human-only");
    for line in [
        "check-perf propose --reason 'rows are cached'",
        "check-perf propose --reason accept",
        "check-perf propose --reason \"$(cat why)\"",
        "check-perf explain accept",
        "check-perf --only accept",
        "check-perf help accept",
        "check-perf fold --baseline \"$1\"",
        "gh pr comment 7 --body 'please accept this'",
        "cargo insta accept",
        "cargo run -- server accept",
        "echo run check-perf accept",
    ] {
        agent.asks(line).exits(0);
    }
}

#[test]
fn an_agent_proposes_and_cannot_accept_even_from_a_script() {
    let project = Project::new();
    project.write(
        "counts.json",
        r#"{"version": 1, "scenarios": {"a": {"rows": 1}}}"#,
    );
    project.write("check-perf.toml", "");
    project.guard(&["install"]).exits(0);
    let agent = project.agent("protect");
    let red = agent.bash("check-perf --from counts.json").failed().output;
    assert!(
        red.contains("check-perf propose --reason") && !red.contains("--update"),
        "{red}"
    );
    project
        .check_perf(&["--from", "counts.json"])
        .says("check-perf --update --reason");
    agent
        .bash("check-perf propose --reason first --from counts.json")
        .ran();
    agent
        .write(".check-perf/proposal.json", "{}")
        .refused("protected-path", ".check-perf");
    project.mock("tidy", "check-perf accept --from counts.json");
    let said = agent.bash("tidy").failed().output;
    assert!(
        said.contains("accept is refused") && said.contains("check-perf propose"),
        "{said}"
    );
    project
        .check_perf(&["accept", "--from", "counts.json"])
        .exits(0);
}
