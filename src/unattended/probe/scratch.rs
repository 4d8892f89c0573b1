//! The probe's copy of a project, its home folder, and an environment without the user's keys.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::guard::claude;
use crate::store::text;
use crate::unattended::client::{self, Error};
use crate::unattended::{FileError, cannot, folder, survey};

/// Scripts, prompts and hooks are small. Nothing larger is copied.
const LARGEST_COPIED: u64 = 1 << 20;
/// They are near the top, too. Of a larger project, the deepest files are left out.
const MOST_COPIED: usize = 2_000;
/// It would start the project's tool servers, with their credentials.
const NOT_COPIED: &str = ".mcp.json";

/// How the names start of variables that hold a key, or could send the client elsewhere.
const WITHHELD: [&str; 13] = [
    "AI_AGENT",
    "ALL_PROXY",
    "ANTHROPIC_",
    "AWS_",
    "AZURE_",
    "CHECK_PERF_",
    "CLAUDE",
    "CLOUD_ML_",
    "GIT_",
    "GOOGLE_",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "XDG_",
];

pub struct Scratch {
    _folder: tempfile::TempDir,
    pub top: PathBuf,
    pub project: PathBuf,
}

impl Scratch {
    /// Copies `files`, which are relative to `root`.
    pub fn of<'a>(root: &Path, files: impl Iterator<Item = &'a Path>) -> Result<Self, Error> {
        let made = tempfile::Builder::new()
            .prefix("check-perf-probe-")
            .tempdir();
        let (top, made) = made
            .and_then(|made| Ok((made.path().canonicalize()?, made)))
            .map_err(cannot("create a folder in", &env::temp_dir()))?;
        let scratch = Self {
            _folder: made,
            project: top.join("project"),
            top,
        };
        let mut files: Vec<_> = files
            .filter(|file| !file.ends_with(NOT_COPIED) && survey::is_in_this_tree(file))
            .collect();
        files.sort_by_key(|file| (!file.starts_with(".claude"), file.components().count()));
        for file in files.into_iter().take(MOST_COPIED) {
            let found = root.join(file).metadata();
            if found.is_ok_and(|found| found.is_file() && found.len() <= LARGEST_COPIED) {
                folder::copy(&root.join(file), &scratch.project.join(file))?;
            }
        }
        for name in [claude::SETTINGS, claude::LOCAL_SETTINGS] {
            copy_settings(&root.join(name), &scratch.project.join(name))?;
        }
        if let Some(own) = claude::user_folder() {
            let name = claude::USER_SETTINGS;
            copy_settings(&own.join(name), &scratch.client_folder().join(name))?;
        }
        // The client heeds a project's `allow` rules only where its user has said so.
        let project = client::spoken(&scratch.project)?;
        let trust = json!({"projects": {project: {"hasTrustDialogAccepted": true}}});
        write(
            &scratch.client_folder().join(".claude.json"),
            &trust.to_string(),
        )?;
        Ok(scratch)
    }

    fn client_folder(&self) -> PathBuf {
        self.top.join("home/.claude")
    }

    /// The variables that tie a client to the model at `url`.
    pub fn variables(&self, url: &str) -> Result<Value, Error> {
        Ok(json!({
            "ANTHROPIC_API_KEY": "check-perf-probe",
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CONFIG_DIR": client::spoken(&self.client_folder())?,
            "HOME": client::spoken(&self.top.join("home"))?,
            "TMPDIR": client::spoken(&self.top)?,
        }))
    }
}

/// Takes from `command` the user's keys, and all that could send it to another model.
pub fn withhold_keys(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if WITHHELD.iter().any(|start| upper.starts_with(start)) {
            command.env_remove(name);
        }
    }
}

/// Keeps what decides whether a call runs, but for an installed guard. Keys, helpers and other
/// hooks are dropped.
pub fn keep_harmless(settings: &mut Value) {
    let mut keep = |pointer: &str, keys: &[&str]| {
        if let Some(Value::Object(members)) = settings.pointer_mut(pointer) {
            members.retain(|key, _| keys.contains(&key.as_str()));
        }
    };
    keep("", &["permissions", "hooks", "disableAllHooks", "sandbox"]);
    keep("/hooks", &["PreToolUse", "PermissionRequest"]);
    if let Some(members) = settings.as_object_mut() {
        claude::remove_hooks(members);
    }
}

fn copy_settings(from: &Path, to: &Path) -> Result<(), Error> {
    let Some(text) = text::read_if_present(from, text::SETTINGS_LIMIT)? else {
        return Ok(());
    };
    let mut settings = client::parse(&text, &from.display().to_string())?;
    keep_harmless(&mut settings);
    Ok(write(to, &settings.to_string())?)
}

/// Writes a new file, whatever the permissions of one that was copied there.
pub fn write(path: &Path, content: &str) -> Result<(), FileError> {
    let written = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        crate::unattended::if_present(fs::remove_file(path))?;
        fs::write(path, content)
    };
    written().map_err(cannot("write", path))
}
