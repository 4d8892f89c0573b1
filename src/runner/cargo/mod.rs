//! Builds suites with cargo, in a folder of the gate's own, and makes sure that each build is of
//! the sources that are on the disk now.

mod build;
mod config;
mod dep_info;
mod error;
mod executable;
mod freshness;
mod messages;
mod place;
mod workspace;

pub use self::build::{Build, build};
pub use self::config::Config;
pub use self::error::Error;
pub use self::executable::{Executable, Package};
