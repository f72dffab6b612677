//! The live protocol for programs on this machine. Sessions are kept here, and their calls go on to the browser.

mod client;
mod hub;
pub mod listen;
pub mod relay;
mod roll_call;
pub mod stream;

pub use client::{Client, Update};
pub use hub::Hub;
