//! `chrome.action`: the toolbar button.

use crate::{Pending, run, to_js};
use serde_json::{Map, Value, json};

/// `paths` has a file for each size in pixels.
pub fn set_icon(paths: impl Iterator<Item = (u32, String)>) -> Pending<()> {
    let path: Map<String, Value> = paths.map(|(size, file)| (size.to_string(), file.into())).collect();
    run("action.setIcon", &[to_js(&json!({ "path": path }))])
}

pub fn set_title(title: &str) -> Pending<()> {
    run("action.setTitle", &[to_js(&json!({ "title": title }))])
}

pub fn set_badge_text(text: &str) -> Pending<()> {
    run("action.setBadgeText", &[to_js(&json!({ "text": text }))])
}

pub fn set_badge_color(color: &str) -> Pending<()> {
    run("action.setBadgeBackgroundColor", &[to_js(&json!({ "color": color }))])
}
