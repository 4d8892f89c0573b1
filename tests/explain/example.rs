//! The example that gates ratatui.

use std::path::Path;

use crate::project::{BINARY, CHECKOUT, Project, Run};

#[test]
#[ignore = "needs the crates in examples/ratatui/Cargo.lock"]
fn the_ratatui_example_passes_its_gate_and_explains_itself() {
    let project = Project::new();
    let run = |arguments: &[&str]| {
        let mut command = project.command(BINARY);
        command.current_dir(Path::new(CHECKOUT).join("examples/ratatui"));
        Run::of(command.env_remove("CARGO_NET_OFFLINE").args(arguments)).exits(0)
    };
    assert_eq!(run(&["--format", "json"]).json()["verdict"], "pass");
    assert_eq!(
        run(&["--baseline", "rust-1.95", "--format", "json"]).json()["verdict"],
        "pass"
    );
    let explained = run(&["explain", "table/200-rows"]).says("The totals equal the gate's.");
    explained.says("src/lib.rs:").says("[ratatui-");
}
