//! What is kept in `chrome.storage`, and how it is read and written.

pub mod audit;
pub mod history;
pub mod log;
pub mod outbox;
pub mod records;
pub mod revision;
pub mod sessions;
pub mod store;

use reenact_chrome::storage::Entries;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Larger values are stored as JSON text, which Chrome neither walks nor reorders.
pub fn packed(value: &impl serde::Serialize) -> Value {
    serde_json::to_string(value).unwrap_or_default().into()
}

pub fn unpacked<T: DeserializeOwned>(entries: &Entries, key: &str) -> Option<T> {
    // Not the error's words, which may quote what is stored.
    let unreadable = |error: &serde_json::Error| {
        ::log::warn!("{key} is stored in a form that cannot be read: {:?}", error.classify())
    };
    serde_json::from_str(entries.get(key)?.as_str()?).inspect_err(unreadable).ok()
}
