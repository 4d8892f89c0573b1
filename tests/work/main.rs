//! Steps, I/O, sweeps, ceilings and `counted`, through the real command.

#[path = "../project/mod.rs"]
mod project;

mod ceilings;
mod counted;
#[cfg(target_os = "linux")]
mod crates;
#[cfg(target_os = "linux")]
mod explaining;
mod fixture;
#[cfg(target_os = "linux")]
mod io;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(target_os = "linux")]
mod steps;
mod sweeps;
#[cfg(target_os = "linux")]
mod toolchains;
