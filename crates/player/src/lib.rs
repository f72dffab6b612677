//! The one player: runs a test's steps for a person, an agent or `reenact run`.
//!
//! It knows the browser only as a [`Driver`], and whoever wants the run only as [`RunHooks`] and an [`Authorizer`].
//! So it has no I/O and no clock of its own, and its tests run against a fake browser in no time.

mod actions;
mod drag;
pub mod driver;
mod effects;
mod elements;
mod findings;
pub mod frames;
pub mod hooks;
mod modes;
mod navigation;
pub mod plan;
mod player;
pub mod registry;
pub mod routes;
mod run_loop;
mod screenshot;
mod start;
pub mod tab_state;
mod tabs;
#[cfg(test)]
mod tests;
mod typing;
mod upload;

pub use driver::Driver;
pub use hooks::{Authorizer, RunEvent, RunHooks};
pub use player::{Browser, Player, PlayerOptions};
pub use registry::{RunRegistry, Runner};
