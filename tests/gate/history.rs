//! `log`, in the terminal and as a page.

use crate::counts::{entry, today};
use crate::formats::{HOSTILE, hostile};
use crate::project::{Project, Run};

fn project() -> Project {
    let project = Project::new();
    for (words, reason) in [
        ("a.n=4 b.n=1", "first counts"),
        ("a.n=8 b.n=1", "shadows"),
        ("a.n=2 b.n=1", "a cache"),
    ] {
        project
            .check(words, &["--update", "--reason", reason])
            .exits(0);
    }
    project.write("baselines/retired.toml", &entry("b", &today()));
    project
        .check(
            "a.n=2",
            &["--update", "--reason", "tidying", "--retire", "b"],
        )
        .exits(0);
    project
}

#[test]
fn log_shows_each_change_with_its_reason_newest_first() {
    let log = project().check_perf(&["log", "a"]).exits(0).stdout;
    let lines: Vec<&str> = log
        .lines()
        .filter(|line| line.starts_with(' '))
        .map(str::trim)
        .collect();
    let expected = [
        "| a cache",
        "* a",
        "- n: 8 -> 2 (-6)",
        "| shadows",
        "* a",
        "- n: 4 -> 8 (+4)",
        "| first counts",
        "* a",
        "- n: 4 (new)",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn changes_to_different_scenarios_within_a_second_keep_their_order() {
    let project = Project::new();
    for name in ["c", "a", "e", "b", "d"] {
        project
            .update(&format!("{name}.n=1"), &["--only", name])
            .exits(0);
    }
    let log = project.check_perf(&["log"]).stdout;
    assert_eq!(
        log.lines()
            .filter_map(|line| line.strip_prefix("  * "))
            .collect::<String>(),
        "dbeac"
    );
}

#[test]
fn log_shows_a_retirement_and_refuses_an_unknown_scenario() {
    let project = project();
    project
        .check_perf(&["log"])
        .exits(0)
        .says("by the team: It is gone.");
    project.check_perf(&["log", "c"]).exits(2).says("\"c\"");
    Project::new()
        .check_perf(&["log"])
        .exits(0)
        .says("no reviews yet");
}

#[test]
fn the_page_draws_a_step_for_each_review() {
    let project = project();
    project
        .check_perf(&["log", "a", "--html", "log.html"])
        .exits(0);
    let page = project.read("log.html");
    // 4, 8 and 2 on a scale of 8, drawn between y = 96 and y = 18.
    assert!(
        page.contains("d=\"M6.0 57.0h96.000V18.0h96.000V76.5h96.000\""),
        "{page}"
    );
    assert!(
        page.contains("<title>2. 8 (+4): shadows</title>")
            && !page.contains("http:")
            && !page.contains("https:")
    );
}

#[test]
#[ignore = "needs Chromium"]
fn in_chromium_the_page_has_its_charts_and_hostile_text_stays_text() {
    let project = Project::new();
    for value in 1..=3 {
        project
            .feed(
                &hostile(value),
                &[
                    "--update",
                    "--reason",
                    &format!("</title></svg><script>alert(1)</script>{HOSTILE}"),
                ],
            )
            .exits(0);
    }
    project.check_perf(&["log", "--html", "log.html"]).exits(0);
    project.write(
        "probe.html",
        r#"<iframe src="log.html" width="360" onload="const page = this.contentDocument, all = (what) => page.querySelectorAll(what);
        document.body.textContent = `charts=${all('svg').length} dots=${all('circle').length} drawn=${all('.line')[0].getBBox().height > 0}
        injected=${all('img, script').length} fits=${page.documentElement.scrollWidth <= 360} text=${all('h2')[0].textContent.startsWith('<img src=x')}`.replace(/\s+/g, ' ')"></iframe>"#,
    );
    let mut chromium = project.command("chromium");
    chromium.args("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync".split(' '));
    chromium.args((project.bash("id -u").stdout.trim() == "0").then_some("--no-sandbox"));
    chromium.arg(format!(
        "--user-data-dir={}",
        project.root.join("profile").display()
    ));
    chromium
        .args(["--allow-file-access-from-files", "--dump-dom"])
        .arg(project.root.join("probe.html"));
    Run::of(&mut chromium)
        .exits(0)
        .says("charts=1 dots=3 drawn=true injected=0 fits=true text=true");
}
