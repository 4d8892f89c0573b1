//! A sweep: one scenario at several sizes, with the growth that its author declares.

use super::growth::Growth;
use super::json;
use super::misuse::Misuse;

#[derive(Debug)]
pub struct Sweep {
    pub name: String,
    /// In rising order.
    pub sizes: Vec<u64>,
    pub growth: Growth,
}

impl Sweep {
    /// Refuses sizes from which no growth could be told.
    pub fn validate(&self) -> Result<(), Misuse> {
        match self.growth.probes(&self.sizes).is_empty() {
            true => Err(Misuse::SweepSizes {
                sweep: self.name.clone(),
                too_few: self.sizes.len() < 3,
            }),
            false => Ok(()),
        }
    }

    pub fn to_json(&self) -> String {
        json::object([
            ("name", json::string(&self.name)),
            ("growth", json::string(self.growth.word())),
            ("sizes", json::array(self.sizes.iter().map(u64::to_string))),
        ])
    }
}
