//! The probe's copy of a project, with a home folder of its own.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use crate::command::base::store::text;
use crate::command::guard::clients::claude;
use crate::command::guard::unattended::client;
use crate::command::guard::unattended::error::{Error, cannot, if_present};
use crate::command::guard::unattended::folder;
use crate::command::guard::unattended::harmless::keep_harmless;

/// No larger file is copied. The scripts, prompts and hooks that a probe needs are small.
const LARGEST_COPIED: u64 = 1 << 20;
/// No more files are copied. The deepest are left out, since those that matter are near the top.
const MOST_COPIED: usize = 2_000;
/// This file is left out, since it would start the project's tool servers with their credentials.
const NOT_COPIED: &str = ".mcp.json";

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
        let mut files: Vec<_> = files.filter(|file| !file.ends_with(NOT_COPIED)).collect();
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
        let project = client::as_text(&scratch.project)?;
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
            "CLAUDE_CONFIG_DIR": client::as_text(&self.client_folder())?,
            "HOME": client::as_text(&self.top.join("home"))?,
            "TMPDIR": client::as_text(&self.top)?,
        }))
    }
}

fn copy_settings(from: &Path, to: &Path) -> Result<(), Error> {
    let Some(text) = text::read_if_present(from, text::SETTINGS_LIMIT)? else {
        return Ok(());
    };
    let mut settings = client::parse(&text, &from.display().to_string())?;
    keep_harmless(&mut settings);
    write(to, &settings.to_string())
}

/// Writes a new file, whatever the permissions of one that was copied there.
pub fn write(path: &Path, content: &str) -> Result<(), Error> {
    let written = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        if_present(fs::remove_file(path))?;
        fs::write(path, content)
    };
    written().map_err(cannot("write", path))
}
