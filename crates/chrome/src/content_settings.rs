//! `chrome.contentSettings`, for which only the copy of the extension in a disposable browser has the permission.

use crate::{Pending, call, run, to_js};
use serde::Deserialize;
use serde_json::json;

/// The permissions that a page can ask for, and an extension can read.
pub const PERMISSIONS: [&str; 5] = ["notifications", "location", "camera", "microphone", "clipboard"];

#[derive(Deserialize)]
pub struct Setting {
    /// "allow", "block" or "ask".
    pub setting: String,
}

pub fn get(permission: &str, origin: &str) -> Pending<Setting> {
    call(&format!("contentSettings.{permission}.get"), &[to_js(&json!({ "primaryUrl": origin }))])
}

/// This goes before an answer that Chrome has stored.
pub fn ask_again(permission: &str, origin: &str) -> Pending<()> {
    let rule = json!({ "primaryPattern": format!("{origin}/*"), "setting": "ask" });
    run(&format!("contentSettings.{permission}.set"), &[to_js(&rule)])
}
