//! The list of clients, and what the rest of the guard asks of them together.

use std::path::{Path, PathBuf};

use super::client::Client;
use super::settings_file::{Error, File};
use super::{claude, codex, copilot, cursor, gemini, hooks, vscode};
use crate::command::base::layout;
use crate::command::guard::model::Profile;
use crate::command::guard::model::client_facts::ClientFacts;
use crate::command::guard::model::invocation::PROGRAM;
use crate::command::guard::paths;

pub const ALL: &[&dyn Client] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &cursor::Cursor,
];

/// The client that is meant where none is named.
pub const DEFAULT: &dyn Client = ALL[0];

/// The other clients that run the hook of `hooked`.
pub fn guests(hooked: &dyn Client) -> &'static [&'static dyn Client] {
    match hooked.description().name {
        "claude" => &[&cursor::Cursor, &vscode::VsCode, &copilot::Copilot],
        "copilot" => &[&vscode::VsCode],
        _ => &[],
    }
}

/// The client with this value of `--client`.
pub fn named(name: &str) -> Option<&'static dyn Client> {
    let mut clients = ALL.iter().copied();
    clients.find(|client| client.description().name == name)
}

/// The file that `guard install` writes for `client` in `root`, if it holds the guard.
pub fn installed(client: &'static dyn Client, root: &Path) -> Option<File> {
    let path = Some(root.join(client.description().hook_files[0])).filter(|path| path.is_file())?;
    File::read(client, path).ok().filter(File::has_guard)
}

/// Every client's files in `root` that hold the guard.
pub fn all_installed(root: &Path) -> Result<Vec<File>, Error> {
    let files = ALL.iter().flat_map(|client| {
        let names = client.description().hook_files.iter();
        names.map(|name| File::read(*client, root.join(name)))
    });
    (files.filter(|file| file.as_ref().is_err() || file.as_ref().is_ok_and(File::has_guard)))
        .collect()
}

/// The settings with which one of `clients` puts the guard over `root`. The client may have been
/// started further up.
pub fn installed_in(root: &Path, clients: &[&'static dyn Client]) -> Result<Option<File>, Error> {
    for folder in root.ancestors() {
        for client in clients {
            let names = client.description().hook_files.iter();
            let paths = names.map(|name| folder.join(name));
            for path in paths.filter(|path| path.is_file()) {
                let file = File::read(*client, path)?;
                if file.has_guard() {
                    return Ok(Some(file));
                }
            }
        }
    }
    Ok(None)
}

/// The command that installs the guard for `client` with `profile`.
pub fn install_command(client: &dyn Client, profile: Option<Profile>) -> String {
    format!("{PROGRAM} guard install{}", hooks::flags(client, profile))
}

/// What the rules need to know of the clients, for an event from `sender` in the project at `root`.
///
/// The files of a third client are protected once the project has its file of hooks, so that one
/// client's agent cannot unhook another's.
pub fn facts(sender: &dyn Client, root: &Path) -> ClientFacts {
    let sender = sender.description();
    let others = ALL.iter().map(|client| client.description());
    let in_use = others.filter(|own| {
        own.name != sender.name && (own.is_default || root.join(own.hook_files[0]).exists())
    });
    ClientFacts {
        files: in_use.chain([sender]).map(|own| &own.files).collect(),
        tools: sender.tools.as_ref(),
    }
}

/// The root for a command that is run in `start`: the one that the default client names, or else
/// the gate's.
pub fn find_root(start: &Path) -> Result<PathBuf, paths::RootError> {
    let named = DEFAULT.description().root_from_variable();
    paths::real_root(&named.unwrap_or_else(|| layout::find_root(start)))
}
