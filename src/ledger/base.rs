//! The reviews of an earlier revision, which must all still be here.

use super::error::Error;
use super::read::{Ledger, LostReview, is_review};
use crate::gate::document;
use crate::gate::review::Review;
use crate::git;
use crate::store::seal::Sealed;
use crate::store::text;

impl Ledger {
    /// The reviews in the merge base of `reference` and HEAD, by path.
    pub fn reviews_at(&self, reference: &str) -> Result<Vec<(String, Sealed<Review>)>, Error> {
        let commit = git::merge_base(&self.root, reference)?;
        let mut reviews = Vec::new();
        for (path, content) in git::files_at(&self.root, &commit, &self.reviews)? {
            if !is_review(&path) {
                continue;
            }
            let text = text::read_stream(&content[..], &path, text::DATA_LIMIT);
            let text = text.map_err(|cause| document::Error::Invalid(cause.to_string()));
            match text.and_then(|text| Review::parse(&text)) {
                Ok(review) => reviews.push((path, review)),
                Err(cause @ document::Error::LaterVersion(_)) => {
                    return Err(Error::Review { path, cause });
                }
                // Damage that was committed must stay repairable: any whole review may take its place.
                Err(_) if self.root.join(&path).exists() => {}
                Err(cause) => return Err(Error::Review { path, cause }),
            }
        }
        Ok(reviews)
    }

    /// Those of [`Self::reviews_at`] that are gone or altered, sorted by path. Content is
    /// compared, so a checkout with other line ends alters nothing.
    pub fn lost_since(&self, reference: Option<&str>) -> Result<Vec<LostReview>, Error> {
        let Some(reference) = reference else {
            return Ok(Vec::new());
        };
        let mut lost = Vec::new();
        for (path, review) in self.reviews_at(reference)? {
            let here = text::read_if_present(&self.root.join(&path), text::DATA_LIMIT)?;
            if !here
                .is_some_and(|text| Review::parse(&text).is_ok_and(|here| here.data == review.data))
            {
                lost.push(LostReview { path, review });
            }
        }
        lost.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(lost)
    }
}
