//! `chrome.downloads`.

use crate::{Pending, call, on, run, to_js};
use serde::Deserialize;
use serde_json::json;

/// Saves base64 content under a path in the downloads folder, and returns the download's id. Chrome adds a number to a
/// name that is taken. A service worker has no object URLs.
pub fn save(path: &str, base64: &str) -> Pending<i32> {
    let url = format!("data:application/octet-stream;base64,{base64}");
    call("downloads.download", &[to_js(&json!({ "url": url, "filename": path, "conflictAction": "uniquify" }))])
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Download {
    pub id: i32,
    pub url: String,
    /// After any redirects.
    pub final_url: String,
    pub referrer: String,
    /// The whole path, once the browser has chosen it.
    pub filename: String,
    /// `in_progress`, `complete` or `interrupted`, and for the last why, such as `FILE_NO_SPACE`.
    pub state: String,
    pub error: Option<String>,
    pub by_extension_id: Option<String>,
}

/// As a list of at most one.
pub fn get(download: i32) -> Pending<Vec<Download>> {
    call("downloads.search", &[to_js(&json!({ "id": download }))])
}

/// The latest first.
pub fn started_after(since: reenact_model::time::Timestamp) -> Pending<Vec<Download>> {
    let since = String::from(js_sys::Date::new(&since.0.into()).to_iso_string());
    call("downloads.search", &[to_js(&json!({ "startedAfter": since, "orderBy": ["-startTime"], "limit": 50 }))])
}

pub fn on_created(listener: impl Fn(Download) + 'static) {
    on("downloads.onCreated", listener);
}

/// Stops a download, and deletes its file if it was too quick for that.
pub async fn undo(download: i32) {
    _ = run("downloads.cancel", &[download.into()]).await;
    _ = run("downloads.removeFile", &[download.into()]).await;
}

/// Takes a download off the browser's list. Its file stays.
pub async fn erase(download: i32) {
    _ = run("downloads.erase", &[to_js(&json!({ "id": download }))]).await;
}
