//! A scratch project for one subject to decide in, with a journal of a given length.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Result;

const SETTINGS: &str = r#"[guard]
protect = ["scripts/verify"]
ownership_fix = "make fix-ownership"
host_paths = { "/home/host/" = "/home/dev/" }
"#;

pub fn create(root: &Path, records: usize) -> Result<()> {
    for folder in [".check-perf", "baselines", "src", "tests"] {
        fs::create_dir_all(root.join(folder))?;
    }
    fs::write(root.join("check-perf.toml"), SETTINGS)?;
    for file in ["Cargo.toml", ".perf-baseline.json", "src/lib.rs"] {
        fs::write(root.join(file), "\n")?;
    }
    let mut journal = BufWriter::new(File::create(root.join(".check-perf/journal.jsonl"))?);
    let mut previous = None;
    for number in 0..records {
        // A `Value` prints with sorted keys and no spaces, which is the form that is sealed.
        let data = json!({
            "version": 1, "previous": previous, "time": "2026-01-01T00:00:00Z",
            "session": format!("session-{}", number / 200),
            "kind": "call", "tool": "Bash", "subject": format!("git log -{number}"),
        })
        .to_string();
        let checksum = format!("{:08x}", crc32fast::hash(data.as_bytes()));
        writeln!(journal, r#"{{"checksum":"{checksum}","data":{data}}}"#)?;
        previous = Some(checksum);
    }
    // Or the kernel would be writing it out while the timing runs.
    Ok(journal.into_inner()?.sync_all()?)
}

/// A project of `files` source files, whose settings protect `patterns` patterns with `**`.
pub fn create_large(root: &Path, files: usize, patterns: usize) -> Result<()> {
    create(root, 0)?;
    let patterns: Vec<String> = (0..patterns)
        .map(|number| format!("**/*.gold{number}"))
        .collect();
    fs::write(
        root.join("check-perf.toml"),
        format!("[guard]\nprotect = {patterns:?}\n"),
    )?;
    for number in 0..files {
        let folder = root.join(format!("src/{}/{}", number / 10_000, number / 100));
        if number % 100 == 0 {
            fs::create_dir_all(&folder)?;
        }
        File::create(folder.join(format!("{number}.rs")))?;
    }
    fs::create_dir(root.join("build"))?;
    fs::write(root.join("build/out"), "\n")?;
    // Or the kernel would be writing it out while the timing runs.
    Command::new("sync").status()?;
    Ok(())
}

/// The event before a call, as Claude Code sends it.
pub fn event(root: &Path, tool: &str, input: &Value) -> String {
    json!({
        "session_id": "6f1d7c52-52a1-4f0e-9a57-3a1f0c2d9b11",
        "transcript_path": "/home/dev/.claude/projects/app/6f1d7c52.jsonl",
        "cwd": root, "permission_mode": "default", "hook_event_name": "PreToolUse",
        "tool_name": tool, "tool_input": input, "tool_use_id": "toolu_01A9bq3rYw6kT2mN8sLxVc4E",
    })
    .to_string()
}
