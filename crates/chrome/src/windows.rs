//! `chrome.windows`.

use crate::tabs::Tab;
use crate::{Pending, call, run, to_js};
use reenact_model::id::WindowId;
use serde::Deserialize;
use serde_json::json;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Window {
    pub id: WindowId,
    pub tabs: Vec<Tab>,
}

/// Opens a window without taking the focus.
pub fn create(url: &str) -> Pending<Window> {
    call("windows.create", &[to_js(&json!({ "url": url, "focused": false }))])
}

pub fn focus(window: WindowId) -> Pending<()> {
    run("windows.update", &[window.0.into(), to_js(&json!({ "focused": true }))])
}
