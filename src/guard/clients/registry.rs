//! The list of clients, and what the rest of the guard asks of them together.

use std::io;
use std::path::{Path, PathBuf};

use super::claude::Claude;
use super::client::Client;
use crate::guard::model::client_facts::ClientFacts;
use crate::guard::paths;
use crate::layout;

pub const ALL: &[&dyn Client] = &[&Claude];

/// The client that is meant where none is named.
pub const DEFAULT: &dyn Client = ALL[0];

#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as the project's root: {cause}", path.display())]
pub struct RootError {
    path: PathBuf,
    cause: io::Error,
}

/// What the rules need to know of the clients, for an event from `sender`.
pub fn facts(sender: &dyn Client) -> ClientFacts {
    ClientFacts {
        files: ALL.iter().map(|client| client.files()).collect(),
        tools: sender.tools(),
    }
}

/// The project's root, without links: the one that `client` names, or else the gate's for `start`.
pub fn find_root(client: &dyn Client, start: &Path) -> Result<PathBuf, RootError> {
    let path = client.root().unwrap_or_else(|| layout::find_root(start));
    paths::real_root(&path).map_err(|cause| RootError { path, cause })
}
