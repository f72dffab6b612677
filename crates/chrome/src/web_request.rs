//! `chrome.webRequest`, which sees a page's requests with no debugger.

use crate::{from_js, global, invoke, to_js};
use reenact_model::id::{FrameId, TabId};
use reenact_model::time::Timestamp;
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Details {
    pub request_id: String,
    pub tab_id: TabId,
    pub frame_id: FrameId,
    #[serde(rename = "type")]
    pub kind: String,
    pub method: String,
    pub url: String,
    /// The origin that made the request.
    pub initiator: Option<String>,
    pub time_stamp: Timestamp,
    /// Of one that has completed.
    pub status_code: Option<u16>,
    /// Of one that has failed, such as `net::ERR_ABORTED`.
    pub error: Option<String>,
}

/// A listener that is removed when this is dropped.
pub struct Subscription {
    event: &'static str,
    listener: Closure<dyn Fn(JsValue)>,
}

/// Hears of the requests of these types, with no header or body.
pub fn subscribe(event: &'static str, types: &[&str], listener: fn(Details)) -> Subscription {
    let listener = Closure::<dyn Fn(JsValue)>::new(move |details| match from_js(&details) {
        Ok(details) => listener(details),
        Err(failure) => global::log_error(&failure.0),
    });
    let filter = to_js(&json!({ "urls": ["http://*/*", "https://*/*"], "types": types }));
    if let Err(failure) = invoke(&format!("webRequest.{event}.addListener"), &[listener.as_ref().clone(), filter]) {
        global::log_error(&failure.0);
    }
    Subscription { event, listener }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let path = format!("webRequest.{}.removeListener", self.event);
        if let Err(failure) = invoke(&path, &[self.listener.as_ref().clone()]) {
            global::log_error(&failure.0);
        }
    }
}
