//! What the shells share: the messages between the extension's pages and the background, settings, the storage
//! layout, and reading a file of any kind.

pub mod files;
pub mod library;
pub mod message;
#[cfg(test)]
mod schema;
pub mod settings;
