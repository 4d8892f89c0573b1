//! What changed since a revision.

use std::fs;
use std::path::{Path, PathBuf};

use crate::project::{Project, suite};
use crate::sites::without_callees;
use crate::subject::{
    LIBRARY, SCENARIO, changes, edit, explain, explain_json, run_in, subject, write_crate,
    write_dependency,
};

fn every_file(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let contents = |path: PathBuf| match path.is_dir() {
        true => every_file(&path),
        false => vec![(path.clone(), fs::read(path).unwrap())],
    };
    paths.into_iter().flat_map(contents).collect()
}

#[test]
fn only_changed_sites_show_and_the_repository_is_left_as_it_was() {
    let project = subject();
    project.commit("base");
    project.git(&["config", "core.splitIndex", "true"]);
    // The code moves down, into a file that git has not heard of.
    project.write("src/lib.rs", "mod moved;\npub use moved::work;\n");
    project.write("src/moved.rs", &format!("// A comment.\n\n{LIBRARY}"));
    let before = (project.files(), every_file(&project.root.join(".git")));

    explain(&project, &["work", "--base", "HEAD"])
        .exits(0)
        .says("no site changed since HEAD (");
    assert!(before == (project.files(), every_file(&project.root.join(".git"))));

    edit(&project, "src/moved.rs", "3_u64", "5_u64");
    edit(
        &project,
        "src/moved.rs",
        "work() {\n",
        "work() {\n    std::mem::forget(black_box(String::from(\"new\")));\n",
    );
    let run = explain(&project, &["work", "--base", "main"]).exits(0);
    assert!(
        !run.stderr.contains("package/base"),
        "the base was built again:\n{}",
        run.stderr
    );
    let commit = &project.git(&["rev-parse", "HEAD"])[..10];
    insta::assert_snapshot!(
        "changes",
        without_callees(&run.stdout).replace(commit, "COMMIT")
    );

    let json = explain_json(&project, &["work", "--base", "main"]);
    assert_eq!(json["sites"][0]["base"]["file"], "src/lib.rs");
    assert_eq!(json["sites"][0]["base"]["line"], 6);
    assert_eq!(json["base"]["counters"]["alloc.bytes"], 124);
    assert_eq!(json["now"]["counters"]["alloc.bytes"], 143);
    let gate = run_in(&project, "", &[]).exits(1);
    assert!(!gate.stderr.contains("Compiling"), "{}", gate.stderr);
}

#[test]
#[ignore = "builds for ten seconds or more"]
fn each_revision_is_measured_as_itself() {
    let project = subject();
    project.commit("100 bytes");
    project.git(&["tag", "-a", "-m", "first", "v1"]);
    project.git(&["switch", "-q", "-c", "other"]);
    edit(&project, "src/lib.rs", "100", "130");
    project.commit("130 bytes");
    project.git(&["switch", "-q", "main"]);
    edit(&project, "src/lib.rs", "100", "107");
    project.set_suite(&format!(
        "{SCENARIO}{}",
        SCENARIO.replace("\"work\"", "\"young\"")
    ));

    let other = explain_json(&project, &["work", "--base", "other"]);
    assert_eq!(changes(&other, "alloc.bytes"), ["src/lib.rs:4 -23"]);
    let fork = &project.git(&["rev-parse", "main"])[..10];
    assert!(
        other["notes"]
            .to_string()
            .contains(&format!("--base {fork}"))
    );

    let tag = explain_json(&project, &["work", "--base", "v1"]);
    assert_eq!(changes(&tag, "alloc.bytes"), ["src/lib.rs:4 7"]);
    assert!(!tag["notes"].to_string().contains("--base"));

    let young = explain(&project, &["young", "--base", "v1"]).exits(0);
    young
        .says("The base has no such scenario")
        .says("+107  src/lib.rs:4 in subject::work (new)");
}

/// The dependency is a git repository beside the project. Cargo checks it out under its home.
#[test]
#[ignore = "builds for a quarter of a minute or more"]
fn an_upgrade_names_the_dependencys_function_and_a_missing_lock_file_is_borrowed() {
    let project = Project::new();
    let release = |version, size| {
        write_dependency(&project, "../maker", "maker", version, size);
        for arguments in [
            &["init", "-q"][..],
            &["add", "-A"],
            &["commit", "-q", "-m", version],
        ] {
            project.git(&[&["-C", "../maker"], arguments].concat());
        }
    };
    let in_own_home = |program: &str, arguments: &[&str]| {
        let mut command = project.command(program);
        command.env("CARGO_HOME", project.root.with_file_name("home"));
        command
            .env_remove("CARGO_TARGET_DIR")
            .env_remove("CARGO_NET_OFFLINE");
        crate::project::Run::of(command.args(arguments)).exits(0)
    };
    let explain = |base| in_own_home(crate::project::BINARY, &["explain", "work", "--base", base]);
    release("1.0.0", 10);
    let url = format!("file://{}", project.root.with_file_name("maker").display());
    write_crate(&project, "", &format!("maker = {{ git = {url:?} }}"));
    project.write(
        "benches/counters.rs",
        &suite(r#".scenario("work", |s| { s.measure(|| black_box(maker::make())); })"#),
    );
    project.commit("without a lock file");
    in_own_home(env!("CARGO"), &["generate-lockfile"]);
    project.commit("with one");

    release("1.1.0", 64);
    explain("HEAD~")
        .says("no site changed")
        .says("built with today's");

    in_own_home(env!("CARGO"), &["update", "maker"]);
    let upgraded = explain("HEAD").says("+54  benches/counters.rs:10");
    assert!(!upgraded.stdout.contains("Cargo.lock"));
    upgraded.says("by maker::make [maker 1.0.0 -> maker 1.1.0]");
}

#[cfg(unix)]
#[test]
#[ignore = "builds for a quarter of a minute or more"]
fn the_base_s_own_path_changes_no_count() {
    let project = subject();
    let library = r#"pub fn work() {
        let paths = [env!("CARGO_MANIFEST_DIR").into(), std::env::var("CARGO_MANIFEST_DIR").unwrap()];
        std::hint::black_box((paths, std::env::current_dir().unwrap().join("a")));
    }"#;
    project.write("src/lib.rs", library);
    run_in(&project, "", &[]).exits(1);
    project.commit("first");
    let explained = explain_json(&project, &["work", "--base", "HEAD"]);
    assert!(changes(&explained, "alloc.bytes").is_empty(), "{explained}");
    run_in(&project, "", &["diff", "HEAD"]).exits(0);
}
