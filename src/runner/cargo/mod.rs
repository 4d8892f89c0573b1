//! Builds suites with cargo, in a folder of the gate's own, and makes sure that each build is of
//! the sources that are on the disk now.

mod build;
mod config;
mod coverage;
mod dep_info;
mod error;
mod executable;
mod freshness;
mod messages;
mod place;
mod profile;
mod relocation;
mod workspace;

pub use self::build::{Build, build, elsewhere};
pub use self::config::Config;
pub use self::error::Error;
pub use self::executable::{Executable, Package};
pub use self::relocation::Relocation;
