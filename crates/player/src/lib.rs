//! The one player: runs a test's steps for a person, an agent or `reenact run`.
//!
//! It knows the browser only as a [`Driver`], and whoever wants the run only as [`RunHooks`] and an [`Authorizer`].
//! So it has no I/O and no clock of its own, and its tests run against a fake browser in no time.

mod actions;
mod assertions;
mod attachment;
mod baselines;
mod clicking;
mod drag;
pub mod driver;
mod effects;
mod elements;
mod environment;
mod findings;
pub mod frames;
mod handlers;
pub mod hooks;
mod logic;
mod modes;
mod navigation;
mod network;
pub mod plan;
mod player;
pub mod registry;
pub mod routes;
mod run_loop;
mod scope;
mod screenshot;
mod start;
mod step;
mod storage_state;
mod storing;
pub mod tab_state;
mod tabs;
#[cfg(test)]
mod tests;
mod trace;
pub mod traffic;
mod typing;
mod upload;

pub use driver::Driver;
pub use hooks::{Authorizer, RunEvent, RunHooks};
pub use player::{Browser, Player, PlayerOptions};
pub use registry::{RunRegistry, Runner};
