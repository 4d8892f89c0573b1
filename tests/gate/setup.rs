//! `init`, from nothing to a green gate.

use crate::counts::UPDATE;
use crate::project::{self, CHECKOUT, Project, Run};

const INIT: [&str; 3] = ["init", "--path", CHECKOUT];

pub fn bare_crate(folder: &str) -> Project {
    let project = Project::new();
    let manifest = format!(
        "# Ours.\n[package]\nname    = \"{}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
        project::package_name()
    );
    project.write(&format!("{folder}Cargo.toml"), &manifest);
    project.write(&format!("{folder}src/lib.rs"), "");
    project
}

/// Runs `init` with `flags`, which must succeed, and turns the slower families of counters off.
pub fn init(project: &Project, folder: &str, flags: &str) -> Run {
    let run = project.bash(&format!("cd '{folder}' && check-perf init {flags}"));
    if project.exists("check-perf.toml") {
        let settings = project.read("check-perf.toml");
        project.write(
            "check-perf.toml",
            &settings.replace(r#""work", "io", "stack", "wait""#, ""),
        );
    }
    run.exits(0)
}

fn append(project: &Project, path: &str, text: &str) {
    project.write(path, &(project.read(path) + text));
}

#[test]
fn init_leaves_a_scenario_that_runs_and_is_safe_to_repeat() {
    let project = bare_crate("");
    let manifest = project.read("Cargo.toml");
    // With no flag, the library comes from where the command was built.
    init(&project, ".", "")
        .says("check-perf --update")
        .says(CHECKOUT);
    assert!(project.read("Cargo.toml").starts_with(&manifest));
    project.check_perf(&[]).exits(1).says("empty-baseline");
    project.check_perf(&UPDATE).exits(0);
    project.replace("benches/counters.rs", "The set-up", "Our set-up");
    for flags in [&INIT[..], &["init"]] {
        project
            .untouched_by(|project| project.check_perf(flags))
            .exits(0)
            .says("set up already");
    }
    project.check_perf(&[]).exits(0);

    // Cargo gives criterion's and divan's options to every bench target.
    for options in [
        "--save-baseline x",
        "--sample-count=3",
        "--output-format bencher",
    ] {
        let run = project.bash(&format!("cargo bench --bench counters -- {options}"));
        assert_eq!(run.exits(0).says("suite is skipped").stdout, "");
    }
}

#[cfg(unix)]
#[test]
fn init_works_in_a_workspace_member_with_a_relative_path_and_an_old_edition() {
    let project = bare_crate("member/");
    project.replace("member/Cargo.toml", "edition = \"2021\"\n", "");
    project.write("Cargo.toml", "[workspace]\nmembers = [\"member\"]\n");
    std::os::unix::fs::symlink(CHECKOUT, project.root.join("../library")).unwrap();
    project
        .untouched_by(|project| project.check_perf(&INIT))
        .exits(2)
        .says("folder of the member");
    init(&project, "member/src", "--path ../../../library").says("resolver = \"2\"");
    assert!(
        project
            .read("member/Cargo.toml")
            .contains("path = \"../../library\"")
    );
    project
        .bash("cd member && check-perf --update --reason first")
        .exits(0);
    project.check_perf(&[]).exits(0);
}

#[test]
fn init_refuses_what_it_cannot_set_up_and_loses_nothing() {
    Project::new()
        .check_perf(&["init"])
        .exits(2)
        .says("cargo new");
    let project = bare_crate("");
    project
        .untouched_by(|project| project.check_perf(&["init", "--path", "absent"]))
        .exits(2)
        .says("absent");
    project.write(
        "../other/Cargo.toml",
        "[package]\nname = 'other'\n[lib]\npath = 'lib.rs'\n",
    );
    let nowhere = format!("file://{}", project.root.with_file_name("absent").display());
    for flags in [["init", "--path", "../other"], ["init", "--git", &nowhere]] {
        project
            .untouched_by(|project| project.check_perf(&flags))
            .exits(2)
            .says("cannot get the library");
    }
    for (folder, cause) in [
        ("src", "no check-perf suite"),
        (".", "no check-perf suite"),
        ("../out", "outside"),
    ] {
        project
            .untouched_by(|project| project.check_perf(&["init", "--standalone", folder]))
            .exits(2)
            .says(cause);
    }
    project.write(
        "benches/counters.rs",
        "fn main() {} // someone's own benchmark",
    );
    project
        .untouched_by(|project| project.check_perf(&INIT))
        .exits(2)
        .says("no check-perf suite");
    project.write("Cargo.toml", "[package");
    project
        .untouched_by(|project| project.check_perf(&INIT))
        .exits(2)
        .says("Cargo.toml")
        .says("line 1");
}

#[test]
fn an_inherited_dependency_stays_inherited_and_ships_no_feature() {
    let project = bare_crate("member/");
    let shared = "[workspace]\nresolver = '2'\nmembers = ['member']\n\n[workspace.dependencies]\n";
    project.write(
        "Cargo.toml",
        &format!("{shared}check-perf = {{ version = '0.1', default-features = false }}\n"),
    );
    append(
        &project,
        "member/Cargo.toml",
        "\n[dependencies]\ncheck-perf.workspace = true\n",
    );
    let run = init(&project, "member", &format!("--path '{CHECKOUT}'"));
    assert_eq!(run.stderr, "");
    assert!(
        project
            .read("member/Cargo.toml")
            .contains("check-perf.workspace = true")
    );
    let features = |edges: &str| {
        let line = format!("cargo tree -e {edges} -i check-perf --depth 0 -f '[{{f}}]'");
        project.bash(&line).exits(0).stdout
    };
    assert_eq!(
        (&*features("normal"), &*features("all")),
        ("[]\n", "[harness]\n")
    );
}

#[test]
fn init_and_an_update_say_what_makes_count_live_in_shipped_code() {
    for (edition, keys, cure) in [
        (
            "2018",
            ", default-features = false",
            Some("resolver = \"2\""),
        ),
        ("2021", "", Some("`default-features = false`")),
        (
            "2021",
            ", default-features = false, features = ['harness']",
            Some("only under [dev-dependencies]"),
        ),
        ("2021", ", default-features = false", None),
    ] {
        let project = bare_crate("");
        project.replace("Cargo.toml", "2021", edition);
        append(
            &project,
            "Cargo.toml",
            &format!("[dependencies]\ncheck-perf = {{ path = {CHECKOUT:?}{keys} }}\n"),
        );
        let initialised = init(&project, ".", "");
        // A `command` suite, since default features would build the whole command.
        project.write(
            "check-perf.toml",
            "[[suite]]\ncommand = ['cat', 'm.json']\n",
        );
        project.write("m.json", &crate::counts::measurement("a.n=1").to_string());
        for run in [initialised, project.check_perf(&UPDATE).exits(0)] {
            match cure {
                Some(cure) => drop(run.says("`count!` is live").says(cure)),
                None => assert!(!(run.stdout + &run.stderr).contains("live")),
            }
        }
    }
}

#[test]
fn init_says_what_else_a_crate_needs() {
    let allocator =
        "// Ours.\n#[global_allocator]\nstatic A: std::alloc::System = std::alloc::System;\n";
    let warned = |change: &dyn Fn(&Project)| {
        let project = bare_crate("");
        change(&project);
        init(&project, ".", &format!("--path '{CHECKOUT}'"))
    };
    warned(&|project| drop(project.bash("mv src/lib.rs src/main.rs"))).says("has no library");
    warned(&|project| drop(project.bash("git init -q; echo '.*' > .gitignore")))
        .says("`!.perf-baseline.json`");
    warned(&|project| append(project, "Cargo.toml", "[lib]\ncrate-type = ['cdylib']\n"))
        .says("Add \"rlib\"");
    warned(&|project| project.write("src/heap.rs", allocator))
        .says("src/heap.rs:2 sets a `#[global_allocator]`");
    assert_eq!(
        warned(&|project| project.write("src/main.rs", allocator)).stderr,
        ""
    );
}

#[test]
fn a_published_crate_still_packages_and_is_offered_a_standalone_suite() {
    let project = bare_crate("");
    append(&project, "Cargo.toml", "description = 'Ours'\n");
    let run = init(&project, ".", "").says("--standalone");
    assert!(!run.stdout.contains("[dependencies]"), "{}", run.stdout);
    project.bash("cargo package --no-verify").exits(0);
}

#[test]
fn a_standalone_suite_measures_a_crate_for_an_older_rust_and_leaves_its_manifest_alone() {
    let project = bare_crate("");
    append(
        &project,
        "Cargo.toml",
        "rust-version = '1.80'\n[lib]\nname = 'subject'\n[dependencies]\nunpublished = '1'\n\
         [patch.crates-io]\nunpublished = { path = 'vendor' }\n",
    );
    project.write(
        "vendor/Cargo.toml",
        "[package]\nname = 'unpublished'\nversion = '1.0.0'\nedition = '2021'\n",
    );
    project.write("vendor/src/lib.rs", "");
    project.write(
        "src/lib.rs",
        "pub fn join(words: &[&str]) -> String {\n    words.join(\" \")\n}\n",
    );
    let manifest = project.read("Cargo.toml");
    project
        .untouched_by(|project| project.check_perf(&INIT))
        .exits(2)
        .says("Rust 1.80")
        .says("--standalone");

    init(&project, "src", "--standalone").says("../perf/benches/counters.rs");
    assert_eq!(project.read("Cargo.toml"), manifest);
    project.replace(
        "perf/benches/counters.rs",
        "words.join(\" \")",
        "subject::join(&words)",
    );
    project.check_perf(&UPDATE).exits(0);
    project
        .untouched_by(|project| project.check_perf(&["init", "--standalone"]))
        .exits(0)
        .says("set up already");
    project.replace(
        "src/lib.rs",
        "words.join",
        "std::hint::black_box(words.to_vec()).join",
    );
    project.check_perf(&[]).exits(1).says("regression");
}

#[test]
fn only_a_project_with_no_baseline_and_no_choice_of_its_own_collects_work_and_io() {
    const COLLECT: &str = "collect = [\"work\", \"io\", \"stack\", \"wait\"]\n";
    let settings_after_init = |file: &str, content: &str| {
        let project = bare_crate("member/");
        project.write(
            "Cargo.toml",
            "[workspace]\nresolver = '2'\nmembers = ['member']\n",
        );
        project.write(file, content);
        project.bash("cd member && check-perf init").exits(0);
        assert!(!project.exists("member/check-perf.toml"));
        project
            .exists("check-perf.toml")
            .then(|| project.read("check-perf.toml"))
    };
    assert_eq!(settings_after_init("notes", "").unwrap(), COLLECT);
    assert_eq!(settings_after_init(".perf-baseline.json", "{}"), None);
    assert_eq!(settings_after_init("baselines/macos.json", "{}"), None);
    let (top, table) = ("# Ours.\njobs = 1 # one port\n", "\n[guard] # kept\n");
    assert_eq!(
        settings_after_init("check-perf.toml", &format!("{top}{table}")).unwrap(),
        format!("{top}{COLLECT}{table}")
    );
    assert_eq!(
        settings_after_init("check-perf.toml", "collect = []").unwrap(),
        "collect = []"
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs cc from the registry"]
fn init_counts_c_code_where_the_crate_has_some_and_it_builds() {
    let project = bare_crate("");
    append(&project, "Cargo.toml", "[build-dependencies]\ncc = '1'\n");
    project.write(
        "build.rs",
        r#"fn main() { cc::Build::new().file("a.c").compile("a") }"#,
    );
    project.write("a.c", "int twice(int n) { return 2 * n; }");
    let init = |variables: &str| {
        project.bash(&format!(
            "rm -f check-perf.toml; CARGO_NET_OFFLINE=false {variables} check-perf init"
        ))
    };
    init("").exits(0);
    assert_eq!(
        project.read("check-perf.toml"),
        "collect = [\"work\", \"io\", \"stack\", \"wait\", \"native\"]\n"
    );

    project.write(
        "../old-cc",
        "case \"$*\" in *sanitize*) exit 1;; esac; exec cc \"$@\"",
    );
    init("CC='sh ../old-cc'")
        .exits(0)
        .says("C code is not counted");
    assert!(!project.read("check-perf.toml").contains("native"));
}

#[test]
fn a_separate_crate_inside_another_project_gets_settings_of_its_own() {
    let project = bare_crate("inner/");
    project.write("check-perf.toml", "jobs = 1\n");
    project.bash("cd inner && check-perf init").exits(0);
    assert_eq!(project.read("check-perf.toml"), "jobs = 1\n");
    assert!(project.read("inner/check-perf.toml").starts_with("collect"));
}

#[test]
fn init_lists_its_suite_beside_those_that_run_today() {
    let project = bare_crate("");
    let theirs = "# Ours.\r\n[[suite]]\r\ncommand = ['true'] # kept\r\n";
    project.write("check-perf.toml", theirs);
    init(&project, ".", "");
    let listed = format!(
        "{theirs}\r\n[[suite]]\r\npackage = \"{}\"\r\n",
        project::package_name()
    );
    assert!(project.read("check-perf.toml").ends_with(&listed));

    project.remove("check-perf.toml");
    append(&project, "Cargo.toml", "[workspace]\nmembers = ['p*']\n");
    project.write(
        "parser/Cargo.toml",
        "[package]\nname = 'parser'\n[lib]\npath = 'lib.rs'\n",
    );
    init(&project, ".", "--standalone");
    let settings = project.read("check-perf.toml");
    assert!(
        settings.ends_with("[[suite]]\n\n[[suite]]\ndirectory = \"perf\"\n"),
        "{settings}"
    );
    project.bash("cargo tree && cd perf && cargo tree").exits(0);
}

#[test]
fn a_suite_in_another_folder_of_the_workspace_does_not_stand_for_the_new_one() {
    let project = Project::new();
    project.write("Cargo.toml", "[workspace]\nmembers = ['a', 'b', 'c']\n");
    for name in ["a", "b", "c"] {
        let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n");
        project.write(&format!("{name}/Cargo.toml"), &manifest);
        project.write(&format!("{name}/src/lib.rs"), "");
    }
    init(&project, "a", "--standalone");
    append(&project, "check-perf.toml", "[[suite]]\ndirectory = 'c'\n");
    init(&project, "b", "");
    init(&project, "c", "");
    let names = project.check_perf(&["--list"]).exits(0).stdout;
    assert_eq!(names, "a/example\nb/example\nc/example\n");
}

#[test]
#[ignore = "needs the registry, and builds the command twice"]
fn installed_from_a_package_or_a_git_url_the_command_gates_a_new_crate() {
    let source = Project::new();
    let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("installs");
    let bash = |project: &Project, line: &str| {
        let mut command = project.command("bash");
        command
            .args(["-euc", line])
            .env("CARGO_TARGET_DIR", &target)
            .env_remove("CARGO_NET_OFFLINE");
        Run::of(
            command
                .env("SOURCE", &source.root)
                .env("CHECKOUT", CHECKOUT)
                .env(
                    "URL",
                    format!("file://{}/library", source.root.display()).replace(' ', "%20"),
                ),
        )
    };
    let packaged = bash(
        &source,
        "cargo package --manifest-path \"$CHECKOUT/Cargo.toml\" --allow-dirty --no-verify",
    )
    .exits(0);
    assert!(!packaged.stderr.contains("warning"), "{}", packaged.stderr);
    let unpack = format!(
        "tar xzf \"$CARGO_TARGET_DIR\"/package/check-perf-{}.crate -m && mv check-perf-* package",
        env!("CARGO_PKG_VERSION")
    );
    bash(&source, &unpack).exits(0);
    bash(&source, "git clone -q \"$CHECKOUT\" library").exits(0);

    for origin in ["--path \"$SOURCE/package\"", "--git \"$URL\""] {
        let project = bare_crate("");
        let install =
            format!("cargo install --debug --locked --root ../installed {origin} check-perf");
        let gate = "../installed/bin/check-perf";
        bash(
            &project,
            &format!("{install}; {gate} init; rm -f check-perf.toml; {gate} --update --reason first; {gate}"),
        )
        .exits(0)
        .says("pass: ");
        let source = if origin.contains("git") {
            "rev = "
        } else {
            "/package"
        };
        assert!(project.read("Cargo.toml").contains(source));
        project.replace(
            "benches/counters.rs",
            "words.join(\" \")",
            "std::hint::black_box(words.clone()).join(\" \")",
        );
        bash(&project, gate).exits(1).says("regression");
    }
}
