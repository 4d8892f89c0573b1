//! What a sandbox hides, and what it shows again because the client or a toolchain needs it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::view::{Access, View};
use crate::command::guard::clients::claude;
use crate::command::guard::unattended::client;

/// People's files, other programs' temporary files, and the sockets of services.
const HIDDEN: [&str; 8] = [
    "/home", "/root", "/mnt", "/media", "/tmp", "/var/tmp", "/run", "/var/run",
];
const HIDDEN_BY_VARIABLE: [&str; 3] = ["HOME", "TMPDIR", "XDG_RUNTIME_DIR"];

/// What name look-ups and some distributions' programs keep in a hidden folder.
const SYSTEM: [&str; 5] = [
    "/etc/resolv.conf",
    "/run/systemd/resolve",
    "/run/nscd",
    "/run/current-system",
    "/run/opengl-driver",
];

/// Toolchains and git's settings, in the home folder. None is where its tool keeps credentials.
const TOOLCHAINS: [&str; 17] = [
    ".asdf",
    ".config/git/attributes",
    ".config/git/config",
    ".config/git/ignore",
    ".config/mise",
    ".gitconfig",
    ".gitignore",
    ".gitignore_global",
    ".local/pipx",
    ".local/share/mise",
    ".local/share/pipx",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".nvm",
    ".pyenv",
    ".tool-versions",
    ".volta",
];

/// Variables that name something to read.
const READ_BY_VARIABLE: [&str; 6] = [
    "GIT_CONFIG_GLOBAL",
    "NODE_EXTRA_CA_CERTS",
    "PYENV_ROOT",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "VIRTUAL_ENV",
];

/// What would steer the client's later sessions, which run outside any sandbox.
const CLIENT_INSTRUCTIONS: [&str; 9] = [
    "CLAUDE.md",
    "agents",
    "commands",
    "hooks",
    "local",
    "plugins",
    "rules",
    "settings.json",
    "skills",
];

/// What the client keeps of all its sessions, whichever project they were in.
const CLIENT_RECORDS: [&str; 9] = [
    "backups",
    "debug",
    "file-history",
    "paste-cache",
    "plans",
    "session-env",
    "shell-snapshots",
    "tasks",
    "todos",
];
/// After this many characters, the client cuts the name of a project's folder and adds a hash.
const LONGEST_PROJECT_NAME: usize = 200;

/// The path in a variable, if it is absolute.
pub fn variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name)?);
    path.is_absolute().then_some(path)
}

/// A tool's folder: where its variable says, else in the home folder.
fn tool_folder(name: &str, default: &str) -> Option<PathBuf> {
    variable(name).or_else(|| Some(variable("HOME")?.join(default)))
}

pub fn hide_private(view: &mut View) {
    let named = HIDDEN_BY_VARIABLE.into_iter().filter_map(variable);
    for folder in HIDDEN.into_iter().map(PathBuf::from).chain(named) {
        view.set(&folder, Access::Hidden);
    }
}

pub fn show_toolchains(view: &mut View) {
    let home = variable("HOME");
    let in_home = home
        .iter()
        .flat_map(|home| TOOLCHAINS.map(|name| home.join(name)));
    let named = READ_BY_VARIABLE.into_iter().filter_map(variable);
    let rustup = tool_folder("RUSTUP_HOME", ".rustup");
    for path in in_home
        .chain(named)
        .chain(rustup)
        .chain(SYSTEM.map(PathBuf::from))
    {
        view.reveal(&path, Access::Read);
    }
    if let Some(cargo) = tool_folder("CARGO_HOME", ".cargo") {
        // Hidden wherever it is: that keeps its tokens out, and lets cargo take its locks.
        view.set(&cargo, Access::Hidden);
        for name in ["bin", "env", "config", "config.toml"] {
            view.reveal(&cargo.join(name), Access::Read);
        }
        for name in ["registry", "git"] {
            view.reveal(&cargo.join(name), Access::Scratch);
        }
    }
    let path = env::var_os("PATH");
    for folder in path
        .iter()
        .flat_map(env::split_paths)
        .filter(|it| it.is_absolute())
    {
        show_programs(view, &folder);
    }
}

/// Shows a folder of programs, with their libraries and what their links lead to.
fn show_programs(view: &mut View, folder: &Path) {
    let real = view.resolve(folder);
    if !view.is_concealed(&real) {
        return;
    }
    view.reveal(&real, Access::Read);
    if real.ends_with("bin") {
        for name in ["lib", "lib64", "libexec", "pyvenv.cfg"] {
            view.reveal(&real.with_file_name(name), Access::Read);
        }
    }
    for entry in real.read_dir().into_iter().flatten().flatten() {
        if entry.path().is_symlink() {
            show_file(view, &entry.path());
        }
    }
}

/// Shows a file. For one in an npm package, it shows all of that `node_modules`.
fn show_file(view: &mut View, path: &Path) {
    let real = view.resolve(path);
    if real.is_file() {
        let packages = real
            .ancestors()
            .filter(|step| step.ends_with("node_modules"));
        view.reveal(packages.last().unwrap_or(&real), Access::Read);
    }
}

/// Shows the programs of the command, and each file that it names.
pub fn show_command(view: &mut View, command: &[OsString], here: &Path) {
    let programs = command.first().map(OsString::as_os_str);
    for program in programs.into_iter().chain([OsStr::new(client::PROGRAM)]) {
        if let Ok(found) = which::which(program) {
            show_file(view, &here.join(found));
        }
    }
    for word in command {
        let flag = word.to_str().filter(|word| word.starts_with("--"));
        let value = flag.and_then(|flag| flag.split_once('='));
        show_file(
            view,
            &here.join(value.map_or(&**word, |(_, value)| value.as_ref())),
        );
    }
}

/// Lets the client sign in and keep its transcripts. Returns what it must not change meanwhile.
pub fn show_client(view: &mut View) -> Vec<PathBuf> {
    let Some(folder) = claude::user_folder().filter(|folder| folder.is_absolute()) else {
        return Vec::new();
    };
    view.set(&folder, Access::Write);
    if let Some(home) = variable("HOME") {
        view.reveal(&home.join(".claude.json"), Access::Scratch);
    }
    let kept = CLIENT_INSTRUCTIONS.map(|name| folder.join(name));
    for path in &kept {
        view.reveal(path, Access::Read);
    }
    kept.into()
}

/// Hides the client's prompts and records of earlier sessions, and its transcripts and memory for
/// every folder but those in `own` and their worktrees. `empty` is an empty file.
pub fn hide_other_sessions(view: &mut View, own: &[&Path], empty: &Path) {
    let Some(folder) = claude::user_folder().filter(|folder| folder.is_absolute()) else {
        return;
    };
    view.set(
        &folder.join("history.jsonl"),
        Access::Replaced(empty.into()),
    );
    let projects = folder.join("projects").read_dir();
    let others = projects.into_iter().flatten().flatten().filter(|entry| {
        let name = entry.file_name();
        !own.iter()
            .any(|path| is_named_for(&name.to_string_lossy(), path))
    });
    let records = CLIENT_RECORDS.map(|name| folder.join(name));
    for path in others.map(|entry| entry.path()).chain(records) {
        if path.is_dir() {
            view.set(&path, Access::Hidden);
        }
    }
}

/// Whether the client would keep the sessions in `path`, or in a worktree of its own there, under
/// `name`. It writes a dash for each UTF-16 unit that is no ASCII letter or digit.
fn is_named_for(name: &str, path: &Path) -> bool {
    let spelled = |unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '-',
    };
    let own: String = path.to_string_lossy().encode_utf16().map(spelled).collect();
    match own.get(..LONGEST_PROJECT_NAME) {
        Some(start) => name.starts_with(start),
        None => name == own || name.starts_with(&format!("{own}--claude-worktrees-")),
    }
}
