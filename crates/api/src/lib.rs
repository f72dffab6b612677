//! What the shells share: the messages between the extension's pages and the background, settings, the storage
//! layout, and reading a file of any kind.

pub mod diagnostics;
pub mod files;
pub mod folder;
pub mod library;
pub mod reply;
pub mod request;
#[cfg(test)]
mod schema;
pub mod settings;
