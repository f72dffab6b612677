//! What the popup and the other pages share. They show the background's state and send it intents.
//!
//! The popup has a wasm file of its own, so that it starts without the code of the editor and the workbench.

pub mod agents;
pub mod backend;
pub mod controls;
pub mod export;
pub mod metadata;
pub mod outcome;
pub mod pages;
pub mod repair;
pub mod replay;
pub mod steps;
pub mod transport;
