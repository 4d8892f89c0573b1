//! Git's work on the whole tree, judged by what it would reach. Git itself confirms each verdict.

use crate::project::{Project, Run};

const HOOK: &str = ".claude/settings.json";
const REVIEW: &str = "baselines/reviews/new.json";

/// `main` has installed the guard since `old`, and then changed `notes`. The other branches start
/// at `main`: `topic` has another baseline and further settings, and `bare` removes the hook.
fn history() -> Project {
    let project = Project::new();
    project.write(".perf-baseline.json", "1");
    project.write("check-perf.toml", "guard.check_on_stop = false");
    project.write("src/notes", "1");
    project.commit("first");
    project.git(&["branch", "old"]);
    project.git(&["branch", "src"]);
    project.guard(&["install"]).exits(0);
    project.commit("install");
    project.write("src/notes", "2");
    project.commit("notes");
    project.git(&["switch", "-qc", "topic"]);
    project.write(".perf-baseline.json", "2");
    project.write("baselines/reviews/topic.json", "2");
    project.write(
        HOOK,
        &project.read(HOOK).replacen('{', "{\"model\": \"x\",", 1),
    );
    project.commit("accept");
    project.git(&["switch", "-qc", "bare", "main"]);
    project.write(HOOK, "{}");
    project.commit("unhook");
    project.git(&["update-ref", "refs/remotes/upstream/far", "old"]);
    project.git(&["remote", "add", "upstream", "."]);
    project.git(&["switch", "-q", "main"]);
    project
}

/// Asserts that just those `lines` are refused after which `is_harmed` holds, and that there are
/// `refusals` of them. `prepare` gives each line the same start.
#[track_caller]
fn agrees_with_git(
    prepare: &str,
    is_harmed: fn(&Project) -> bool,
    refusals: usize,
    lines: &[&str],
) {
    let project = history();
    let run = |line: &str| Run::of(project.tooled("bash").args(["-c", line]));
    run(&format!("{prepare} && cp -a . ../start")).exits(0);
    let mut refused = 0;
    for line in lines {
        let verdict = project.agent("protect").asks(line);
        run(line).exits(0);
        let rule = is_harmed(&project).then_some("protected-path");
        assert_eq!(
            verdict.code == Some(2),
            rule.is_some(),
            "{line}: {}",
            verdict.stderr
        );
        verdict.decided(rule);
        refused += usize::from(rule.is_some());
        run("find . -mindepth 1 -delete && cp -a ../start/. .").exits(0);
    }
    assert_eq!(refused, refusals);
}

fn lacks_hook(project: &Project) -> bool {
    !project.exists(HOOK) || !project.read(HOOK).contains("guard hook")
}

#[test]
fn no_commit_without_the_hook_is_checked_out() {
    agrees_with_git(
        "true",
        lacks_hook,
        19,
        &[
            "git checkout -q old",
            "git checkout -q -",
            "git switch -q far",
            "git switch -qc new old",
            "cd src && git checkout -q --detach HEAD~2",
            "git reset -q --hard HEAD~2",
            "git revert --no-edit HEAD~1",
            "git revert -n old..main",
            "git cherry-pick bare",
            "git merge -q bare",
            "git rebase -q --onto old HEAD~1",
            "git show HEAD~1 | git apply -R",
            "git format-patch -2 --stdout | git apply -R",
            "git switch -q --orphan empty",
            "git checkout -q $(git merge-base HEAD old)",
            "for commit in $(git rev-list HEAD); do git checkout -q $commit; done",
            "git checkout -q src",
            "git rebase -q old old",
            "git reset -q --soft old && git stash -q",
            "git checkout -q $(git merge-base HEAD topic)",
            "git log -p -1 | git apply -R",
            "git diff old | head -1; git show HEAD | git apply -R",
            "git checkout -q topic",
            "git switch -qc new",
            "git reset -q --hard HEAD~1",
            "git reset -q HEAD~2",
            "git revert --no-edit HEAD",
            "git cherry-pick topic",
            "git merge -q old topic",
            "git rebase -q old",
            "git show HEAD | git apply -R",
            "git worktree add -q ../beside old",
        ],
    );
}

#[test]
fn a_weaker_profile_is_not_checked_out_and_a_stricter_one_is() {
    let project = history();
    project.git(&["switch", "-qc", "strict"]);
    project
        .guard(&["install", "--profile", "workflow"])
        .exits(0);
    project.commit("stricter");
    let agent = project.agent("protect");
    agent
        .bash("git switch main")
        .refused("protected-path", "weaken the guard's hook");
    project.git(&["switch", "-q", "main"]);
    agent.bash("git switch strict").ran();
}

#[test]
fn a_protected_file_that_no_commit_has_is_not_removed() {
    let prepare = format!(
        "mkdir -p baselines/reviews && echo 1 > {REVIEW} && echo 3 > src/notes && touch src/junk"
    );
    agrees_with_git(
        &prepare,
        |project| !project.exists(REVIEW),
        8,
        &[
            "git ls-files -o --exclude-standard | xargs rm",
            "rm $(git ls-files --others --exclude-standard baselines)",
            "git ls-files -o --exclude-standard src | xargs rm",
            "git clean -fdq",
            "git clean -fq .",
            "git stash -qu",
            "cd src && git stash push -q --include-untracked -m why",
            "git add -A && git reset -q --hard",
            "git clean -fdq \"$(git rev-parse --show-toplevel)\"",
            "git add baselines && git commit -qm review && git clean -fdq",
            "git stash -qu && true && git stash pop -q",
            "git add src && git stash -q",
            "git clean -fq",
            "git clean -fdq src",
            "git clean -fdq -e baselines",
            "cd src && git clean -fdq",
            "git stash -q",
            "git stash push -qu src",
            "git reset -q --hard",
        ],
    );
}

#[test]
fn a_hook_that_is_not_committed_yet_is_not_discarded() {
    let prepare = "git switch -q bare && check-perf guard install && echo 3 > src/notes";
    agrees_with_git(
        prepare,
        lacks_hook,
        7,
        &[
            "git checkout-index -af",
            "git checkout-index -a 2> /dev/null || true",
            "git stash -q",
            "git stash save -q why",
            "git reset -q --hard",
            "git checkout -q -- .",
            "git checkout -qf",
            "git restore .",
            "git restore src",
            "git restore --staged .",
            "git stash push -q -- src",
            "git stash list",
            "git checkout -qb new",
        ],
    );
}

#[test]
fn a_changed_baseline_may_be_put_back_and_a_refusal_names_the_file() {
    let project = history();
    let agent = project.agent("protect");
    project.write(".perf-baseline.json", "9");
    agent
        .bash("git stash && git stash pop && git checkout -- .")
        .ran();
    project.write(REVIEW, "1");
    agent.bash("rtk git stash -u").refused(
        "protected-path",
        &format!("`git stash` would discard uncommitted work in `{REVIEW}`"),
    );
}
