//! Keeps a suite that has a crate of its own in step with the project that it measures.
//!
//! Cargo reads the lock file, `[patch]` and `[profile]` only from the workspace that it builds. So
//! the suite's crate holds copies of the project's, and they are brought up to date before each
//! build. At a desk they stay so, as a lock file that cargo updates does. In CI they are put back.

mod lock;
mod manifest;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use toml_edit::DocumentMut;

use self::lock::Lock;
pub use self::manifest::copy_settings;
use super::error::Error;
use super::workspace::Subject;
use crate::command::base::layout;
use crate::command::base::store::{atomic, text};

/// A suite's crate, and the project that it measures.
pub struct Standalone<'a> {
    /// The root of the suite's own workspace.
    pub folder: &'a Path,
    pub lock_file: &'a Path,
    pub subject: &'a Subject,
    pub subject_lock_file: &'a Path,
    /// Whether the suite's lock file must already pin all that the project's does not.
    pub is_locked: bool,
    /// Gives a command of cargo's that runs in a folder.
    pub cargo: &'a dyn Fn(&Path, &str) -> Command,
}

/// Copies that are up to date, for as long as this lives.
pub struct Followed {
    /// Whether cargo chose a version that neither lock file had.
    pub has_new_pins: bool,
    to_put_back: Vec<Replaced>,
    _turn: File,
}

/// A file that was replaced, with the bytes that it had.
struct Replaced {
    path: PathBuf,
    before: Vec<u8>,
}

impl Standalone<'_> {
    /// Brings the copies up to date. `turn` keeps other commands from doing so at the same time.
    pub fn follow(&self, turn: File) -> Result<Followed, Error> {
        let mut followed = Followed {
            has_new_pins: false,
            to_put_back: Vec::new(),
            _turn: turn,
        };
        let before = read_lock(self.lock_file)?;
        self.follow_manifest(&before, &mut followed)?;
        let after = self.follow_lock(&mut followed)?;

        let theirs = read_lock(self.subject_lock_file)?;
        followed.has_new_pins = after.has_pins_beyond(&[&before, &theirs]);
        if followed.has_new_pins && self.is_locked {
            return Err(Error::OutOfDate(self.lock_file.to_path_buf()));
        }
        if !layout::in_ci() {
            followed.to_put_back.clear();
        }
        Ok(followed)
    }

    fn follow_manifest(&self, lock: &Lock, followed: &mut Followed) -> Result<(), Error> {
        let path = self.folder.join("Cargo.toml");
        let text = text::read(&path, text::SETTINGS_LIMIT)?;
        let mut own: DocumentMut = text.parse().map_err(Error::in_file(&path))?;
        let root = &self.subject.workspace_root;
        let theirs = root.join("Cargo.toml");
        let theirs = (text::read(&theirs, text::SETTINGS_LIMIT)?.parse())
            .map_err(Error::in_file(&theirs))?;
        let used = lock.used_by(&self.subject.packages);
        let is_measured = |name: &str| used.iter().any(|pin| pin.name == name);
        if copy_settings(&mut own, self.folder, &theirs, root, &is_measured) {
            let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let edited = String::from_iter(own.to_string().lines().flat_map(|l| [l, ending]));
            followed.replace(&path, &edited)?;
        }
        Ok(())
    }

    /// Makes the suite's lock file complete, with the project's versions, and returns it.
    fn follow_lock(&self, followed: &mut Followed) -> Result<Lock, Error> {
        let packages = &self.subject.packages;
        let (mut own, mut theirs) = (
            read_lock(self.lock_file)?,
            read_lock(self.subject_lock_file)?,
        );
        if own.strays(packages, &theirs).is_empty() && self.is_complete() {
            return Ok(own);
        }
        let mut is_refreshed = false;
        loop {
            let merged = own.overlaid(packages, &theirs);
            followed.replace(self.lock_file, &merged.to_string())?;
            self.resolve(self.folder, false)?;
            own = read_lock(self.lock_file)?;
            let Some((used, pinned)) = own.conflict(packages, &theirs) else {
                return Ok(own);
            };
            if is_refreshed {
                return Err(Error::OtherVersion {
                    suite: self.folder.join("Cargo.toml"),
                    used: used.to_string(),
                    pinned: pinned.to_string(),
                });
            }
            // The project's manifest may be ahead of its own lock file.
            self.resolve(&self.subject.workspace_root, self.is_locked)?;
            (theirs, is_refreshed) = (read_lock(self.subject_lock_file)?, true);
        }
    }

    /// Has cargo complete the lock file of the workspace in `folder`.
    fn resolve(&self, folder: &Path, is_locked: bool) -> Result<(), Error> {
        let status = self.resolving(folder, is_locked).status();
        match status.map_err(Error::running_in(folder))?.success() {
            true => Ok(()),
            false => Err(Error::Unresolved(folder.to_path_buf())),
        }
    }

    /// Whether the suite's lock file needs no change.
    fn is_complete(&self) -> bool {
        let status = self
            .resolving(self.folder, true)
            .stderr(Stdio::null())
            .status();
        status.is_ok_and(|status| status.success())
    }

    /// Of cargo's commands that resolve, `tree` downloads the least.
    fn resolving(&self, folder: &Path, is_locked: bool) -> Command {
        let mut cargo = (self.cargo)(folder, "tree");
        cargo.args(["--quiet", "--depth=0", "--edges=normal"]);
        cargo.args(is_locked.then_some("--locked"));
        cargo.stdin(Stdio::null()).stdout(Stdio::null());
        cargo
    }
}

impl Followed {
    fn replace(&mut self, path: &Path, content: &str) -> Result<(), Error> {
        if path.exists() {
            let before = fs::read(path).map_err(atomic::Error::at(path))?;
            let path = path.to_path_buf();
            self.to_put_back.push(Replaced { path, before });
        }
        Ok(atomic::write(path, content.as_bytes())?)
    }
}

impl Drop for Followed {
    fn drop(&mut self) {
        for Replaced { path, before } in self.to_put_back.iter().rev() {
            // A copy that stays is only more up to date than the one that was committed.
            atomic::write(path, before).ok();
        }
    }
}

/// An absent lock file pins nothing.
fn read_lock(path: &Path) -> Result<Lock, Error> {
    let text = text::read_if_present(path, text::DATA_LIMIT)?.unwrap_or_default();
    Lock::parse(&text).map_err(Error::in_file(path))
}
