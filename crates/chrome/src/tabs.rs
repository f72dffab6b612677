//! `chrome.tabs`.

use crate::{Pending, call, on, run, to_js};
use reenact_model::id::{FrameId, TabId, WindowId};
use reenact_model::time::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tab {
    pub id: TabId,
    pub window_id: WindowId,
    pub url: String,
    pub pending_url: String,
    pub title: String,
    /// "loading", "complete", or "unloaded" if no process holds its page.
    pub status: String,
    /// Chrome has unloaded it on purpose, to save memory.
    pub discarded: bool,
    pub active: bool,
    pub pinned: bool,
    /// When it last became the active tab of its window.
    pub last_accessed: Timestamp,
}

impl Tab {
    pub fn has_crashed(&self) -> bool {
        self.status == "unloaded" && !self.discarded
    }
}

pub fn get(tab: TabId) -> Pending<Tab> {
    call("tabs.get", &[tab.0.into()])
}

/// The active tab of the window that last had the focus, as a list of at most one.
pub fn active() -> Pending<Vec<Tab>> {
    call("tabs.query", &[to_js(&json!({ "active": true, "lastFocusedWindow": true }))])
}

pub fn create(url: &str) -> Pending<Tab> {
    call("tabs.create", &[to_js(&json!({ "url": url }))])
}

pub fn activate(tab: TabId) -> Pending<Tab> {
    call("tabs.update", &[tab.0.into(), to_js(&json!({ "active": true }))])
}

pub fn open(tab: TabId, url: &str) -> Pending<()> {
    run("tabs.update", &[tab.0.into(), to_js(&json!({ "url": url }))])
}

pub fn reload(tab: TabId) -> Pending<()> {
    run("tabs.reload", &[tab.0.into()])
}

/// 1 at 100%.
pub fn zoom(tab: TabId) -> Pending<f64> {
    call("tabs.getZoom", &[tab.0.into()])
}

pub fn remove(tab: TabId) -> Pending<()> {
    run("tabs.remove", &[tab.0.into()])
}

pub fn send_message<T: DeserializeOwned + 'static>(tab: TabId, frame: FrameId, message: &impl Serialize) -> Pending<T> {
    call("tabs.sendMessage", &[tab.0.into(), to_js(message), to_js(&json!({ "frameId": frame }))])
}

pub fn on_created(listener: impl Fn(Tab) + 'static) {
    on("tabs.onCreated", listener);
}

pub fn on_removed(listener: impl Fn(TabId) + 'static) {
    on("tabs.onRemoved", listener);
}

pub fn all() -> Pending<Vec<Tab>> {
    call("tabs.query", &[to_js(&json!({}))])
}

pub fn create_in(window: WindowId, url: &str) -> Pending<Tab> {
    call("tabs.create", &[to_js(&json!({ "windowId": window, "url": url }))])
}

/// A tab has been moved to another window.
pub fn on_attached(listener: impl Fn(TabId) + 'static) {
    on("tabs.onAttached", listener);
}

/// Another tab has come to the front, or a tab has loaded another page.
pub fn on_shown(listener: impl Fn() + Clone + 'static) {
    for event in ["tabs.onActivated", "webNavigation.onCommitted"] {
        let listener = listener.clone();
        on(event, move |_: serde::de::IgnoredAny| listener());
    }
}
