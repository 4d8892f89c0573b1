//! `log`, in each of its formats and as a page.

use serde_json::json;

use crate::counts::{UPDATE, entry, measurement, today};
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
        "- n: 8 -> 2 (-6), -75%",
        "| shadows",
        "* a",
        "- n: 4 -> 8 (+4), +100%",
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
fn the_log_in_json_and_markdown_names_the_commit_that_first_added_each_review() {
    let project = Project::accepted("a.n=4");
    project.commit("the first commit");
    let first = project.git(&["rev-parse", "HEAD"]);
    project
        .bash("mkdir sub && git mv baselines .perf-baseline.json sub")
        .exits(0);
    project.commit("a move");
    project.write("sub/m.json", &measurement("a.n=6").to_string());
    let in_sub = |line: &str| {
        project
            .bash(&format!("cd sub && check-perf {line}"))
            .exits(0)
    };
    in_sub("--update --reason shadows --from m.json");

    let log = in_sub("log --format json").json();
    let counters = json!([{"counter": "n", "before": 4, "after": 6}]);
    assert_eq!(
        log["reviews"][0]["changes"],
        json!([{"scenario": "a", "change": "changed", "counters": counters}])
    );
    assert!(log["reviews"][0]["commit"].is_null());
    assert_eq!(
        log["reviews"][1]["commit"],
        json!({"hash": first.trim(), "subject": "the first commit"})
    );
    in_sub("log --format markdown")
        .says("`shadows`")
        .says("| `a` | `n` | +50% | 4 -> 6 (+2) |")
        .says(first.trim());

    let shallow = "git clone -q --depth 1 \"file://$PWD\" clone && cd clone/sub && check-perf log";
    assert!(!project.bash(shallow).exits(0).stdout.contains("Commit "));
}

/// A project of `count` scenarios, of which a second review doubles the last one's `n`.
fn large(count: usize) -> Project {
    let mut counts = measurement("");
    for index in 0..count {
        counts["scenarios"][format!("group/{index}")] = json!({"n": 10, "steady": 1});
    }
    counts["scenarios"]["last"] = json!({"n": 10, "steady": 1});
    let project = crate::reading::accepted(&counts);
    counts["scenarios"]["last"]["n"] = 20.into();
    project.feed(&counts, &UPDATE).exits(0);
    project
}

#[test]
fn the_page_holds_the_history_and_fetches_nothing() {
    let project = project();
    project
        .check_perf(&["log", "a", "--html", "log.html"])
        .exits(0);
    let page = project.read("log.html");
    assert!(page.contains(r#"["n","4","8"]"#) && !page.contains("tidying"));
    assert!(!page.contains("src=") && !page.contains("href="));
}

/// Opens the project's history page in Chromium, 360 pixels wide, and prints what `script` returns.
/// The script has `all(selector)`, `page`, and `set(id, value)` for a filter.
fn in_chromium(project: &Project, script: &str) -> Run {
    project.check_perf(&["log", "--html", "log.html"]).exits(0);
    project.write(
        "probe.html",
        &format!(
            r#"<script>function probe(page) {{
                const all = (what) => page.querySelectorAll(what);
                const set = (id, value) => {{
                    const input = page.getElementById(id);
                    input[input.type === "checkbox" ? "checked" : "value"] = value;
                    input.dispatchEvent(new Event("input", {{ bubbles: true }}));
                }};
                {script}
            }}</script>
            <iframe src="log.html" width="360" onload="document.body.textContent = probe(this.contentDocument)"></iframe>"#
        ),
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
    Run::of(&mut chromium).exits(0)
}

#[test]
#[ignore = "needs Chromium"]
fn in_chromium_the_page_opens_on_what_changed_and_its_filters_work() {
    let script =
        "const seen = [], look = () => seen.push(`${all('section').length}/${all('.row').length}`);
        look();
        set('unchanged', true); look();
        page.getElementById('more-scenarios').click(); look();
        set('counter', 'steady'); look();
        set('scenario', '/99'); look();
        return seen.join(' ');";
    in_chromium(&large(1_000), script).says("1/1 20/40 40/80 20/20 11/11");
}

#[test]
#[ignore = "needs Chromium"]
fn in_chromium_the_page_has_its_charts_and_hostile_text_stays_text() {
    let project = Project::new();
    let reason = format!("</title></svg></script><script>alert(1)</script>{HOSTILE}");
    for value in [4, 8, u64::MAX] {
        project
            .feed(&hostile(value), &["--update", "--reason", &reason])
            .exits(0);
    }
    let script = "return [`charts=${all('svg').length} dots=${all('circle').length}`,
        `drawn=${all('.line')[0].getBBox().height > 0} injected=${all('img, script').length - 2}`,
        `fits=${page.documentElement.scrollWidth <= 360} text=${all('h3')[0].textContent.startsWith('<img src=x')}`,
        all('.row')[0].children[2].textContent.split(' ').pop()].join(' ');";
    in_chromium(&project, script).says(
        "charts=1 dots=3 drawn=true injected=0 fits=true text=true 18,446,744,073,709,551,615",
    );
}
