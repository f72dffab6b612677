//! `chrome.runtime`: messages within the extension.

use crate::{ChromeError, Pending, call, field, from_js, invoke, listen, run, start, to_js, to_json};
use js_sys::Function;
use reenact_model::id::FrameId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sender {
    pub origin: String,
    pub tab: Option<crate::tabs::Tab>,
    pub frame_id: FrameId,
}

pub struct Responder(Function);

/// The messages that wait for a reply. They are kept outside wasm, where the next instance finds them after a panic.
fn unanswered() -> js_sys::Set {
    const NAME: &str = "reenactUnanswered";
    field(&js_sys::global(), NAME).dyn_into().unwrap_or_else(|_| {
        let new = js_sys::Set::new(&JsValue::UNDEFINED);
        _ = js_sys::Reflect::set(&js_sys::global(), &NAME.into(), &new);
        new
    })
}

/// Answers the messages that an instance before this one has left.
pub fn answer_abandoned(reply: &JsValue) {
    js_sys::Array::from(&unanswered()).iter().for_each(|respond| Responder(respond.unchecked_into()).send_value(reply));
}

impl Responder {
    pub fn send(self, reply: &impl Serialize) {
        self.send_value(&to_js(reply));
    }

    pub fn send_value(self, reply: &JsValue) {
        unanswered().delete(&self.0);
        // It throws if the sender has gone, and then no one is waiting.
        _ = self.0.call1(&JsValue::UNDEFINED, reply);
    }
}

pub fn send_message<T: DeserializeOwned + 'static>(message: &impl Serialize) -> Pending<T> {
    call("runtime.sendMessage", &[to_js(message)])
}

pub fn send_value(message: &JsValue) -> impl Future<Output = Result<JsValue, ChromeError>> + use<> {
    start("runtime.sendMessage", std::slice::from_ref(message))
}

/// The listener gets the message as JSON text, and may reply later.
pub fn on_message(listener: impl Fn(String, Sender, Responder) + 'static) {
    on_value(move |message, sender, responder| {
        listener(to_json(&message), from_js(&sender).unwrap_or_default(), responder)
    });
}

/// As `on_message`, with the message and its sender as they come.
pub fn on_value(listener: impl Fn(JsValue, JsValue, Responder) + 'static) {
    listen("runtime.onMessage", move |message, sender, respond| {
        unanswered().add(&respond);
        listener(message, sender, Responder(respond.unchecked_into()));
        JsValue::TRUE
    });
}

/// Also wakes the service worker when the browser starts.
pub fn on_startup(listener: impl Fn() + 'static) {
    crate::on("runtime.onStartup", move |()| listener());
}

/// The extension has been installed for the first time, and not updated.
pub fn on_first_install(listener: impl Fn() + 'static) {
    crate::on("runtime.onInstalled", move |details: serde_json::Value| {
        if details["reason"] == "install" {
            listener();
        }
    });
}

/// `chrome-extension://<id>`.
pub fn origin() -> String {
    let root = invoke("runtime.getURL", &["".into()]).ok().and_then(|url| url.as_string()).unwrap_or_default();
    root.trim_end_matches('/').to_owned()
}

pub fn open_options_page() -> Pending<()> {
    run("runtime.openOptionsPage", &[])
}

/// The text of one of the extension's own files, if it has that file.
pub async fn own_file(address: &str) -> Option<String> {
    crate::http::fetch(address, &serde_json::json!({})).await.ok().map(|(_, text)| text)
}
