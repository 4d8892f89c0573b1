//! Writing an update: all of it or none.

use std::fs;

use super::error::Error;
use super::read::{Ledger, LostReview};
use crate::command::base::layout;
use crate::command::base::store::atomic::{self, Renamed, Staged};
use crate::command::base::store::seal::{self, Sealed};
use crate::command::base::store::state::{self, Lock};
use crate::command::base::store::text;
use crate::command::gate::verdict::baseline::Baseline;
use crate::command::gate::verdict::document;
use crate::command::gate::verdict::review::{Review, ReviewId};

impl Ledger {
    /// Waits for other updates of this project, and clears away what a killed one left.
    pub fn lock(&self) -> Result<Lock, Error> {
        let lock = state::lock(&self.root, "update")?;
        for folder in [".", layout::BASELINES, &self.reviews] {
            atomic::sweep(&self.root.join(folder))?;
        }
        Ok(lock)
    }

    pub fn review_path(&self, review: &Sealed<Review>) -> String {
        format!("{}/{}.json", self.reviews, ReviewId::of(review))
    }

    /// Puts lost reviews back, byte for byte. This may be interrupted, since each is whole or
    /// absent, and git still has them all.
    pub fn restore(&self, _lock: &Lock, lost: &[LostReview]) -> Result<(), Error> {
        for lost in lost {
            atomic::write_unsynced(&self.root.join(&lost.path), &lost.bytes)?;
        }
        Ok(())
    }

    /// Writes the review, and then the baseline. After a crash between the two, the baseline is behind its reviews, which
    /// fails the gate, and the next update finishes the job.
    pub fn write(
        &self,
        _lock: &Lock,
        review: Option<&Sealed<Review>>,
        baseline: Option<&Baseline>,
    ) -> Result<(), Error> {
        let baseline = baseline
            .map(|baseline| self.stage(&self.baseline, baseline))
            .transpose()?;
        let path = review.map(|review| self.review_path(review));
        let staged = (path.as_ref().zip(review))
            .map(|(path, review)| self.stage(path, review))
            .transpose()?;
        let new = (path.map(|path| self.root.join(path))).filter(|path| !path.exists());

        let placed = staged
            .map_or(Ok(()), Staged::commit)
            .and_then(|()| baseline.map(Staged::rename).transpose());
        match placed {
            // Once the baseline is in place, its review must stay, whatever fails next.
            Ok(baseline) => Ok(baseline.map_or(Ok(()), Renamed::sync)?),
            Err(error) => {
                if let Some(path) = new.filter(|path| path.exists()) {
                    fs::remove_file(&path).map_err(atomic::Error::at(&path))?;
                }
                Err(error.into())
            }
        }
    }

    fn stage(&self, path: &str, content: &impl serde::Serialize) -> Result<Staged, Error> {
        let content = document::render(content).map_err(seal::Error::Json)?;
        // Write nothing that the next check could not read.
        if content.len() as u64 > text::DATA_LIMIT.bytes() {
            let name = format!("{path}, as this update would write it,");
            return Err(text::Error::TooLarge {
                name,
                limit: text::DATA_LIMIT,
            }
            .into());
        }
        Ok(atomic::stage(&self.root.join(path), content.as_bytes())?)
    }
}
