//! `chrome.webNavigation`.

use crate::{Pending, call, on, to_js};
use reenact_model::id::{FrameId, TabId};
use reenact_model::time::Timestamp;
use serde::Deserialize;
use serde_json::json;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Frame {
    pub frame_id: FrameId,
    pub parent_frame_id: FrameId,
    pub url: String,
    pub document_lifecycle: String,
    pub error_occurred: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Navigation {
    pub tab_id: TabId,
    pub frame_id: FrameId,
    pub url: String,
    pub time_stamp: Timestamp,
    pub transition_type: String,
    pub transition_qualifiers: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NewTarget {
    pub source_tab_id: TabId,
    pub time_stamp: Timestamp,
    pub tab_id: TabId,
}

/// `None` if there is no such tab.
pub fn all_frames(tab: TabId) -> Pending<Option<Vec<Frame>>> {
    call("webNavigation.getAllFrames", &[to_js(&json!({ "tabId": tab }))])
}

pub fn on_before_navigate(listener: impl Fn(Navigation) + 'static) {
    on("webNavigation.onBeforeNavigate", listener);
}

pub fn on_committed(listener: impl Fn(Navigation) + 'static) {
    on("webNavigation.onCommitted", listener);
}

pub fn on_history_state(listener: impl Fn(Navigation) + 'static) {
    on("webNavigation.onHistoryStateUpdated", listener);
}

pub fn on_fragment(listener: impl Fn(Navigation) + 'static) {
    on("webNavigation.onReferenceFragmentUpdated", listener);
}

pub fn on_created_target(listener: impl Fn(NewTarget) + 'static) {
    on("webNavigation.onCreatedNavigationTarget", listener);
}
