//! The data that the rest of the guard works on, in terms that belong to no client.

pub mod ban;
pub mod call;
pub mod client_facts;
mod default_verify;
pub mod denial;
pub mod event;
pub mod file_tail;
pub mod invocation;
pub mod outline;
pub mod patch;
pub mod pattern_search;
mod profile;
mod project;
pub mod protected;
pub mod repository;
mod rule;
pub mod run;
pub mod settings;
pub mod stop_timeout;

pub use profile::Profile;
pub use project::{BudgetedFile, Project};
pub use rule::Rule;
pub use settings::Settings;
