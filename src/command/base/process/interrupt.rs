//! Ctrl-C and its like: end every child, then end as the signal would have.
//!
//! Children run in process groups of their own, so that a time-out can end all that one started.
//! The price is that a terminal's Ctrl-C no longer reaches them by itself.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(not(unix))]
pub use other::{ProcessGroup, defer};
#[cfg(unix)]
pub use unix::{ProcessGroup, defer};

/// The temporary folders to remove on a signal, when no destructor runs.
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A folder or a link that is removed when this is dropped, or when a signal ends the command.
/// What a link leads to is left alone.
#[derive(Debug)]
pub struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    /// An empty folder. Its path has links resolved, as the programs that run there will see it.
    pub fn new() -> io::Result<Self> {
        let parent = crate::command::base::layout::real_path(&std::env::temp_dir())?;
        Self::made_by(|| Ok(tempfile::tempdir_in(parent)?.keep()))
    }

    /// Takes over the path that `make` creates.
    pub fn made_by(make: impl FnOnce() -> io::Result<PathBuf>) -> io::Result<Self> {
        let _deferred = defer()?;
        let path = make()?;
        folders().push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let mut folders = folders();
        // This follows no link. What it cannot remove is litter, and nothing worse.
        std::fs::remove_dir_all(&self.0).ok();
        folders.retain(|path| *path != self.0);
    }
}

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
mod unix {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};
    use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

    use rustix::process::{Pid, Signal, kill_process_group};

    use crate::command::base::process::signals;

    /// The live groups. `None` until signals are watched.
    static GROUPS: Mutex<Option<Vec<Pid>>> = Mutex::new(None);
    /// Held for writing from the moment that a signal is acted on.
    static ENDING: RwLock<()> = RwLock::new(());

    /// A child and whatever it starts.
    pub struct ProcessGroup {
        pub child: Child,
    }

    impl ProcessGroup {
        pub fn start(command: &mut Command) -> io::Result<Self> {
            let _deferred = defer()?;
            let child = command.process_group(0).spawn()?;
            groups()
                .get_or_insert_default()
                .push(Pid::from_child(&child));
            Ok(Self { child })
        }

        /// Kills what is left of the group, and says whether anything was.
        pub fn kill(&mut self) -> bool {
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).is_ok()
        }
    }

    impl Drop for ProcessGroup {
        fn drop(&mut self) {
            // After a signal, wait here for the end, or the killed child would be reported as failed.
            let _running = ENDING.read();
            groups()
                .get_or_insert_default()
                .retain(|group| *group != Pid::from_child(&self.child));
        }
    }

    /// Holds a signal back until the result is dropped.
    pub fn defer() -> io::Result<RwLockReadGuard<'static, ()>> {
        watch()?;
        Ok(ENDING.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn watch() -> io::Result<()> {
        let mut watched = groups();
        if watched.is_none() {
            let mut signals = signals::queue(&[])?;
            std::thread::Builder::new()
                .spawn(move || signals.forever().next().map(|signal| end(signal)))?;
            *watched = Some(Vec::new());
        }
        Ok(())
    }

    fn end(signal: i32) -> ! {
        let _ending = ENDING.write();
        for group in groups().iter().flatten() {
            // An error means that the group has just ended by itself.
            kill_process_group(*group, Signal::KILL).ok();
        }
        for folder in super::folders().iter() {
            // There is no one left to tell of a failure.
            std::fs::remove_dir_all(folder).ok();
        }
        signal_hook::low_level::emulate_default_handler(signal).ok();
        std::process::exit(128 + signal)
    }

    fn groups() -> MutexGuard<'static, Option<Vec<Pid>>> {
        GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A Windows console sends Ctrl-C to every process that is attached to it.
#[cfg(not(unix))]
mod other {
    use std::io;
    use std::process::{Child, Command};

    pub struct ProcessGroup {
        pub child: Child,
    }

    impl ProcessGroup {
        pub fn start(command: &mut Command) -> io::Result<Self> {
            Ok(Self {
                child: command.spawn()?,
            })
        }

        pub fn kill(&mut self) -> bool {
            matches!(self.child.try_wait(), Ok(None)) && self.child.kill().is_ok()
        }
    }

    pub fn defer() -> io::Result<impl Sized> {
        Ok(())
    }
}
