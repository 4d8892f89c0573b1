//! Where a proposal waits: one file for each baseline, in the folder of local state.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::error::Failure;
use crate::command::base::layout;
use crate::command::base::store::state::{self, Lock};
use crate::command::base::store::{atomic, folder, text};
use crate::command::gate::ledger::BaselineName;
use crate::command::gate::verdict::document;
use crate::command::gate::verdict::proposal::Proposal;

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot read the proposal in {path}: {cause}. Replace it with `check-perf propose`, or delete the file."
)]
struct Damaged {
    path: String,
    cause: document::Error,
}

/// The place of the proposal that was made with one value of `--baseline`, or without that flag.
pub struct ProposalFile {
    root: PathBuf,
    /// From the root.
    pub path: String,
}

impl ProposalFile {
    pub fn new(root: &Path, baseline: Option<&BaselineName>) -> Self {
        let suffix = baseline.map(|name| format!("-{name}")).unwrap_or_default();
        Self {
            root: root.to_path_buf(),
            path: format!("{}/{}{suffix}.json", layout::STATE, layout::PROPOSAL),
        }
    }

    /// The value of `--baseline` for each proposal in the project at `root`, sorted.
    pub fn baselines(root: &Path) -> io::Result<Vec<Option<BaselineName>>> {
        let names = folder::names(&root.join(layout::STATE))?;
        let baseline = |name: OsString| {
            let name = name.into_string().ok()?;
            match name.strip_prefix(layout::PROPOSAL)?.strip_suffix(".json")? {
                "" => Some(None),
                suffix => suffix.strip_prefix('-')?.parse().ok().map(Some),
            }
        };
        let mut baselines: Vec<_> = names.into_iter().filter_map(baseline).collect();
        baselines.sort();
        Ok(baselines)
    }

    pub fn exists(&self) -> bool {
        self.root.join(&self.path).exists()
    }

    pub fn read(&self) -> Result<Option<Proposal>, Failure> {
        let text = text::read_if_present(&self.root.join(&self.path), text::DATA_LIMIT)?;
        let proposal = text.as_deref().map(Proposal::parse).transpose();
        let path = self.path.clone();
        Ok(proposal.map_err(|cause| Damaged { path, cause })?)
    }

    /// Waits for other processes that write or remove a proposal.
    pub fn lock(&self) -> Result<Lock, Failure> {
        Ok(state::lock(&self.root, layout::PROPOSAL)?)
    }

    pub fn write(&self, _lock: &Lock, proposal: &Proposal) -> Result<(), Failure> {
        let content = document::render(proposal)?;
        Ok(atomic::write(
            &self.root.join(&self.path),
            content.as_bytes(),
        )?)
    }

    pub fn remove(&self, _lock: &Lock) -> Result<(), Failure> {
        let path = self.root.join(&self.path);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => Ok(removed.map_err(atomic::Error::at(&path))?),
        }
    }
}
