//! `chrome.downloads`.

use crate::{Pending, run, to_js};
use serde_json::json;

/// Saves base64 content under a path in the downloads folder. A service worker has no object URLs.
pub fn save(path: &str, base64: &str, overwrite: bool) -> Pending<()> {
    let url = format!("data:application/octet-stream;base64,{base64}");
    let conflict = if overwrite { "overwrite" } else { "uniquify" };
    run("downloads.download", &[to_js(&json!({ "url": url, "filename": path, "conflictAction": conflict }))])
}
