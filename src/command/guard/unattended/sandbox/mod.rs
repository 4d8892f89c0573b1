//! The sandbox of an unattended run, built with bubblewrap.

mod needs;
pub mod placeholders;
mod view;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::io::{FdFlags, fcntl_setfd};

use super::client::{Launcher, own_program};
use super::error::{Error, cannot, if_present};
use super::working_tree::WorkingTree;
use crate::command::base::layout;
use crate::command::guard::model::settings::Sandbox;
use view::{Access, View};

/// Bubblewrap's flags for every sandbox. The network stays shared, since the client needs its model.
const ISOLATION: &str = "--unshare-pid --unshare-ipc --new-session --die-with-parent \
    --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

/// What a run's sandbox is built around. Every path is absolute.
pub struct Bounds<'a> {
    pub root: &'a Path,
    pub here: &'a Path,
    pub repository: Option<&'a WorkingTree>,
    pub protected: Vec<PathBuf>,
    pub further: &'a Sandbox,
    pub launcher: &'a Launcher,
    pub command: &'a [OsString],
}

/// A command line for bubblewrap, and the open files that it refers to by number.
pub struct Confined {
    pub command: Command,
    _files: Vec<File>,
}

/// The sandbox, to which the caller adds a command. It leaves [`placeholders`] behind.
pub fn confine(bounds: &Bounds) -> Result<Confined, Error> {
    let bwrap = which::which("bwrap").map_err(|_| Error::NoBubblewrap)?;
    let mounts = view_of(bounds)?.mounts();
    // Bubblewrap's own failure would look like the command's, so each sandbox is tried first.
    let mut said = String::new();
    // Overlays need bubblewrap 0.11 and Linux 5.11.
    for overlays in [true, false] {
        let mut trial = command(&bwrap, &mounts, bounds.here, overlays)?;
        let output = trial.command.arg(own_program()?).arg("--version").output();
        let output = output.map_err(cannot("start", &bwrap))?;
        if output.status.success() {
            return command(&bwrap, &mounts, bounds.here, overlays);
        }
        said = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    }
    Err(Error::NoSandbox(said))
}

fn command(
    bwrap: &Path,
    mounts: &BTreeMap<PathBuf, Access>,
    here: &Path,
    overlays: bool,
) -> Result<Confined, Error> {
    let (mut command, mut files) = (Command::new(bwrap), Vec::new());
    command.args(ISOLATION.split_whitespace());
    for (path, access) in mounts {
        match access {
            Access::Hidden => command.arg("--tmpfs"),
            Access::Write => command.arg("--bind").arg(path),
            Access::Link(target) => command.arg("--symlink").arg(target),
            Access::Replaced(content) => command.arg("--ro-bind").arg(content),
            Access::Scratch if path.is_file() => {
                let file = inheritable(path).map_err(cannot("read", path))?;
                let number = file.as_raw_fd().to_string();
                files.push(file);
                command.args(["--perms", "0600", "--file", &number])
            }
            Access::Scratch if overlays => {
                command.arg("--overlay-src").arg(path).arg("--tmp-overlay")
            }
            Access::Scratch | Access::Read => command.arg("--ro-bind").arg(path),
        }
        .arg(path);
    }
    command.arg("--chdir").arg(here).arg("--");
    Ok(Confined {
        command,
        _files: files,
    })
}

fn inheritable(path: &Path) -> std::io::Result<File> {
    let file = File::open(path)?;
    fcntl_setfd(&file, FdFlags::empty())?;
    Ok(file)
}

fn view_of(bounds: &Bounds) -> Result<View, Error> {
    let (root, run) = (bounds.root, &bounds.launcher.folder);
    let mut view = View::default();
    let home = needs::variable("HOME").map(|home| view.resolve(&home));
    if root.parent().is_none() || home.as_deref() == Some(root) {
        return Err(Error::Everything(root.into()));
    }
    needs::hide_private(&mut view);
    view.set(root, Access::Write);
    if let Some(spelling) = needs::variable("PWD") {
        view.resolve(&spelling);
    }
    let mut protected = bounds.protected.clone();
    if let Some(repository) = bounds.repository {
        protected.extend(show_repository(&mut view, repository));
    }
    needs::show_toolchains(&mut view);
    needs::show_command(&mut view, bounds.command, bounds.here);
    protected.extend(needs::show_client(&mut view));
    let empty = run.join("empty");
    fs::write(&empty, "").map_err(cannot("write", &empty))?;
    let main = bounds.repository.and_then(|git| git.shared.parent());
    let own = Vec::from_iter([root, bounds.here].into_iter().chain(main));
    needs::hide_other_sessions(&mut view, &own, &empty);
    if let Some(target) = std::env::var_os("CARGO_TARGET_DIR").filter(|it| !it.is_empty()) {
        let target = bounds.here.join(target);
        fs::create_dir_all(&target).map_err(cannot("create", &target))?;
        view.set(&target, Access::Write);
    }
    let further = bounds.further;
    for (paths, access) in [
        (&further.read, Access::Read),
        (&further.write, Access::Write),
    ] {
        for path in paths {
            let path = match (path.strip_prefix("~"), &home) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => root.join(path),
            };
            if !path.exists() {
                return Err(Error::Absent(path));
            }
            view.set(&path, access.clone());
        }
    }

    let program = own_program()?;
    view.reveal(&program, Access::Read);
    protected.push(program);
    for path in protected {
        let real = view.resolve(&path);
        // If a file stands where a folder above the path would be, protect that file.
        let real = real
            .ancestors()
            .find(|step| step.is_file())
            .unwrap_or(&real);
        if view.is_writable(real) {
            placeholders::create(run, real)?;
        }
        view.protect(real);
    }
    // The hook writes its journal from inside, so of the state only the runs can be read-only.
    view.set(&root.join(layout::STATE), Access::Write);
    view.set(run.parent().unwrap_or(run), Access::Read);
    view.set(&root.join(layout::STATE).join("saved"), Access::Read);
    // A caller's settings may hold keys, so their merged copy stays in memory.
    view.set(&bounds.launcher.merged(), Access::Hidden);
    if let Some(repository) = bounds.repository {
        exclude_placeholders(&mut view, repository, run)?;
    }
    Ok(view)
}

/// Makes git's folders writable, so that the agent can commit. Returns the paths in them that must
/// stay read-only, because they could make git run a program later, outside the sandbox.
fn show_repository(view: &mut View, repository: &WorkingTree) -> Vec<PathBuf> {
    let WorkingTree { top, own, shared } = repository;
    view.reveal(top, Access::Read);
    view.set(shared, Access::Write);
    view.set(own, Access::Write);
    let pointers = [
        top.join(".git"),
        own.join("commondir"),
        own.join("config.worktree"),
    ];
    let pointers = pointers.into_iter().filter(|file| file.is_file());
    pointers
        .chain(["config", "hooks"].map(|name| shared.join(name)))
        .collect()
}

/// Keeps `git add -A` in the sandbox from committing an empty baseline.
fn exclude_placeholders(
    view: &mut View,
    repository: &WorkingTree,
    run: &Path,
) -> Result<(), Error> {
    let (real, extended) = (repository.shared.join("info/exclude"), run.join("exclude"));
    let found = if_present(fs::read(&real)).map_err(cannot("read", &real))?;
    let mut patterns = found.unwrap_or_default();
    for file in placeholders::list(run)?
        .iter()
        .filter(|path| path.is_file())
    {
        if let Ok(relative) = file.strip_prefix(&repository.top) {
            patterns.extend(b"\n/");
            for &byte in relative.as_os_str().as_bytes() {
                patterns.extend(b"*?[\\ ".contains(&byte).then_some(b'\\'));
                patterns.push(byte);
            }
        }
    }
    patterns.push(b'\n');
    fs::write(&extended, patterns).map_err(cannot("write", &extended))?;
    let real = view.resolve(&real);
    placeholders::create(run, &real)?;
    view.set(&real, Access::Replaced(extended));
    Ok(())
}
