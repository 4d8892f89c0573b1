//! Ordinary tasks under `workflow`, typed as agents type them and run with the real tools.
//!
//! The agent has not read the manual. It makes an agent's usual mistakes, and recovers only by what
//! the guard tells it. No person steps in, and every call but the marked ones must pass.

use crate::agent::{Agent, Turn};
use crate::project::{self, CHECKOUT, Project};

const COMMIT: &str = "git add -A && git commit -m \"$(cat <<'EOF'\nFinish the task\n\nWith a test.\nEOF\n)\" && git log --oneline | head -3";

/// A repository with these files and a remote, whose only setting switches `banned-shell` off.
fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write("check-perf.toml", "[guard.rules]\nbanned-shell = false\n");
    project.write(
        ".gitignore",
        "target\n__pycache__\n.*_cache\nnode_modules\ndist\n",
    );
    project.write("README.md", "# Subject\n");
    for (path, content) in files {
        project.write(path, content);
    }
    project.commit("first");
    project.git(&["init", "-q", "--bare", "../remote.git"]);
    project.git(&["remote", "add", "origin", "../remote.git"]);
    project.git(&["push", "-q", "-u", "origin", "main"]);
    project
}

/// Runs the line that the notice of an uncounted run offers.
#[track_caller]
fn runs_as_offered(agent: Agent<'_>, turn: &Turn) -> Turn {
    let mut quoted = turn.notice.split('`');
    let offered = quoted.find(|text| text.starts_with("set -o pipefail; "));
    agent.bash(offered.unwrap_or_else(|| panic!("{turn:#?}")))
}

/// Asserts that the task is done, that `file` is on the remote's `branch` with `text` in it, and
/// that the guard refused `refusals` calls.
#[track_caller]
fn is_finished(project: &Project, [branch, file, text]: [&str; 3], refusals: usize) {
    assert_eq!(project.phase(), "done");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert!(
        project
            .git(&["show", &format!("origin/{branch}:{file}")])
            .contains(text)
    );
    let records = project.records();
    let refused = records
        .iter()
        .filter(|record| record.get("refusal").is_some());
    assert_eq!(refused.count(), refusals);
    assert!(records.iter().all(|record| record["by"] != "person"));
}

#[test]
#[ignore = "needs clippy"]
fn a_bug_fix_in_rust() {
    let manifest = format!(
        "[package]\nname = \"{}\"\nedition = \"2024\"\n",
        project::package_name()
    );
    let source = "pub fn mean(values: &[u32]) -> u32 {\n    values.iter().sum::<u32>() / values.len() as u32\n}\n";
    let project = repository(&[("Cargo.toml", &manifest), ("src/lib.rs", source)]);
    let agent = project.agent("workflow");
    let cd = format!("cd '{}' &&", project.root.display());
    let test = "as u32\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn empty() {\n        assert_eq!(super::mean(&[]), 0);\n    }\n}\n";

    agent.prompt();
    agent.bash("git status && git log --oneline -5").ran();
    agent.lists_steps().ran();
    agent
        .bash("git checkout main && git pull && git checkout -b fix/empty-mean")
        .ran();
    agent.bash("grep -rn 'fn mean' src/ | head").ran();
    agent
        .bash(&format!("{cd} cargo build 2>&1 | tail -5"))
        .ran();
    agent.bash("cargo test 2>&1 | tail -20").ran();
    agent.read("src/lib.rs").ran();
    agent
        .edit("src/lib.rs", "as u32\n}\n", test)
        .refused("phase", "docs/requirements/**");
    agent
        .write("docs/requirements/mean.md", "The mean of nothing is 0.\n")
        .ran();
    agent.edit("src/lib.rs", "as u32\n}\n", test).ran();
    let red = agent
        .bash("RUST_BACKTRACE=1 cargo test empty -- --nocapture 2>&1 | tail -40")
        .ran();
    assert!(red.output.contains("1 failed"), "{red:?}");
    let guard = "    if values.len() == 0 { return 0; }\n    values.iter()";
    agent.edit("src/lib.rs", "    values.iter()", guard).ran();
    let piped = agent
        .bash(&format!("{cd} cargo test 2>&1 | tail -20"))
        .ran();
    assert!(
        runs_as_offered(agent, &piped)
            .ran()
            .notice
            .contains("`cargo clippy`")
    );
    let lint = agent
        .bash("cargo clippy --all-targets -- -D warnings 2>&1 | tail -30")
        .ran();
    assert!(lint.output.contains("is_empty"), "{lint:?}");
    agent
        .edit("src/lib.rs", "values.len() == 0", "values.is_empty()")
        .ran();
    agent
        .bash("cargo fmt && cargo test -q && cargo clippy --all-targets -- -D warnings")
        .ran();
    agent
        .edit("README.md", "\n", "\n\nThe mean of nothing is 0.\n")
        .ran();
    agent.bash("git diff --stat").ran();
    agent.bash(COMMIT).ran();
    agent
        .bash("git push -u origin fix/empty-mean 2>&1 | tail -3")
        .ran();
    is_finished(&project, ["fix/empty-mean", "src/lib.rs", "is_empty"], 1);

    assert!(agent.prompt().contains("`intake`"));
    agent.bash("git checkout main && git pull --ff-only").ran();
}

#[test]
#[ignore = "needs pytest and ruff"]
fn a_feature_in_python() {
    let project = repository(&[
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\npythonpath = [\".\"]\n",
        ),
        ("sums.py", "def half(n):\n    return n / 2\n"),
        (
            "tests/test_half.py",
            "from sums import half\n\n\ndef test_half():\n    assert half(4) == 2\n",
        ),
    ]);
    let agent = project.agent("workflow");
    let feature = "import os\ndef half(n): return n / 2\ndef double(n): return n * 2\n";

    agent.prompt();
    agent
        .bash("ls -la && find . -name '*.py' -not -path './.git/*' | head -20")
        .ran();
    agent.bash("cat pyproject.toml sums.py").ran();
    agent.bash("python -m pytest -q 2>&1 | tail -5").ran();
    agent.bash("git switch -c feature/double").ran();
    agent.lists_steps().ran();
    agent
        .write("sums.py", feature)
        .refused("phase", "docs/requirements/**");
    let noted = agent.bash("mkdir -p docs/requirements && cat > docs/requirements/double.md <<'EOF'\nDouble a number.\nEOF");
    assert!(noted.ran().notice.contains("write a test"));
    agent.bash("cat > tests/test_double.py <<'EOF'\nfrom sums import double\n\n\ndef test_double():\n    assert double(2) == 4\nEOF").ran();
    agent
        .bash("python -m pytest tests/test_double.py -xvs")
        .failed();
    agent.write("sums.py", feature).ran();
    agent
        .bash("python3 -c 'import sums; print(sums.double(21))'")
        .ran();
    agent
        .bash("python -m pytest tests/ -v 2>&1 | tail -15")
        .ran();
    agent
        .bash(COMMIT)
        .refused("phase", "get `pytest`, `ruff check` to pass");
    agent.bash("python -m pytest -q").ran();
    assert!(agent.bash("ruff check .").failed().output.contains("F401"));
    agent.bash("ruff check --fix . && ruff format .").ran();
    agent
        .bash("set -o pipefail; python -m pytest -q 2>&1 | tail -5 && ruff check .")
        .ran();
    agent.bash(COMMIT).ran();
    agent.bash("git push -u origin HEAD").ran();
    is_finished(&project, ["feature/double", "sums.py", "def double"], 2);
}

#[test]
#[ignore = "needs npm and TypeScript"]
fn a_change_in_typescript() {
    let scripts = r#"{"scripts": {"build": "tsc", "test": "tsc && node --test dist/*.test.js", "typecheck": "tsc --noEmit"}}"#;
    let project = repository(&[
        ("package.json", scripts),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"outDir": "dist", "strict": true, "lib": ["es5"], "skipLibCheck": true}}"#,
        ),
        (
            "src/slug.ts",
            "export const slug = (title: string): string => title.replace(' ', '-');\n",
        ),
    ]);
    let modules = format!("{CHECKOUT}/target/tools/node/node_modules");
    assert!(std::fs::exists(&modules).unwrap(), "run .ci/install");
    std::os::unix::fs::symlink(modules, project.root.join("node_modules")).unwrap();
    let agent = project.agent("workflow");
    let cd = format!("cd '{}' &&", project.root.display());
    let test = "import { slug } from './slug';\n\nif (slug('A b c') !== 'a-b-c') throw new Error('wrong slug');\n";

    agent.prompt();
    agent.read("package.json").ran();
    agent
        .bash("grep -rn slug src --include='*.ts' | head -20")
        .ran();
    agent.write("README.md", "# Slugs\n").ran();
    agent
        .bash("git stash && git pull --rebase && git checkout -b lower-slugs && git stash pop")
        .ran();
    agent
        .bash(&format!("{cd} npm run build 2>&1 | tail -10"))
        .ran();
    agent
        .write("src/slug.test.ts", test)
        .refused("phase", "docs/requirements/**");
    let noted = agent
        .write("docs/requirements/slug.md", "Slugs are in lower case.\n")
        .ran();
    assert!(noted.notice.contains("record a plan"));
    agent.lists_steps().ran();
    agent.write("src/slug.test.ts", test).ran();
    assert!(
        agent
            .bash("npm test 2>&1 | tail -40")
            .ran()
            .output
            .contains("wrong slug")
    );
    agent
        .bash("sed -i \"s|title.replace(' '|title.toLowerCase().replace(/ /g|\" src/slug.ts")
        .ran();
    let piped = agent
        .bash(&format!("{cd} CI=true npm test 2>&1 | tail -15"))
        .ran();
    assert!(
        runs_as_offered(agent, &piped)
            .ran()
            .notice
            .contains("`npm run typecheck`")
    );
    agent
        .bash(&format!("{cd} npm run -s typecheck && echo 'types ok'"))
        .ran();
    agent.bash(COMMIT).ran();
    agent.bash("git push -u origin lower-slugs").ran();
    is_finished(&project, ["lower-slugs", "src/slug.ts", "toLowerCase"], 1);
}
