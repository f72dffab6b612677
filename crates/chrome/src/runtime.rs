//! `chrome.runtime`: messages within the extension.

use crate::{Pending, call, field, from_js, invoke, listen, run, to_js, to_json};
use js_sys::Function;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sender {
    pub origin: String,
    pub tab: Option<crate::tabs::Tab>,
    pub frame_id: i32,
}

pub struct Responder(Function);

/// The messages that wait for a reply. They are kept outside wasm, where the next instance finds them after a panic.
fn unanswered() -> js_sys::Set {
    const NAME: &str = "reenactUnanswered";
    if field(&js_sys::global(), NAME).is_undefined() {
        _ = js_sys::Reflect::set(&js_sys::global(), &NAME.into(), &js_sys::Set::<JsValue>::new(&JsValue::UNDEFINED));
    }
    field(&js_sys::global(), NAME).unchecked_into()
}

/// Answers the messages that an instance before this one has left.
pub fn answer_abandoned(reply: &impl Serialize) {
    js_sys::Array::from(&unanswered()).iter().for_each(|respond| Responder(respond.unchecked_into()).send(reply));
}

impl Responder {
    pub fn send(self, reply: &impl Serialize) {
        unanswered().delete(&self.0);
        // It throws if the sender has gone, and then no one is waiting.
        _ = self.0.call1(&JsValue::UNDEFINED, &to_js(reply));
    }
}

pub fn send_message<T: DeserializeOwned + 'static>(message: &impl Serialize) -> Pending<T> {
    call("runtime.sendMessage", &[to_js(message)])
}

/// The listener gets the message as JSON text, and may reply later.
pub fn on_message(listener: impl Fn(String, Sender, Responder) + 'static) {
    listen("runtime.onMessage", move |message, sender, respond| {
        unanswered().add(&respond);
        listener(to_json(&message), from_js(&sender).unwrap_or_default(), Responder(respond.unchecked_into()));
        JsValue::TRUE
    });
}

/// Also wakes the service worker when the browser starts.
pub fn on_startup(listener: impl Fn() + 'static) {
    crate::on("runtime.onStartup", move |()| listener());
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
    let call = |on: &JsValue, method: &str, argument: JsValue| {
        let started = field(on, method).dyn_into::<Function>().ok()?.call1(on, &argument).ok()?;
        Some(wasm_bindgen_futures::JsFuture::from(js_sys::Promise::resolve(&started)))
    };
    let response = call(&js_sys::global(), "fetch", address.into())?.await.ok()?;
    call(&response, "text", JsValue::UNDEFINED)?.await.ok()?.as_string()
}
