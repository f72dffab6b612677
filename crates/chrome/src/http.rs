//! `fetch` in the worker, and the `chrome.declarativeNetRequest` rules that change its requests.

use crate::{ChromeError, Pending, call_method, field, run, to_js};
use js_sys::{Array, Function, Promise, Reflect};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// Aborts its request when it is dropped.
struct Controller(JsValue);

impl Drop for Controller {
    fn drop(&mut self) {
        _ = call_method(&self.0, "abort", &[]);
    }
}

/// The status and the text of the answer. `options` are those of `fetch`.
pub async fn fetch(url: &str, options: &Value) -> Result<(u16, String), ChromeError> {
    let class: Function = field(&js_sys::global(), "AbortController").unchecked_into();
    let (controller, options) = (Controller(Reflect::construct(&class, &Array::new())?), to_js(options));
    Reflect::set(&options, &"signal".into(), &field(&controller.0, "signal"))?;
    let settled = |started: JsValue| JsFuture::from(Promise::resolve(&started));
    let response = settled(call_method(&js_sys::global(), "fetch", &[url.into(), options])?).await?;
    let text = settled(call_method(&response, "text", &[])?).await?;
    Ok((field(&response, "status").as_f64().unwrap_or_default() as u16, text.as_string().unwrap_or_default()))
}

/// Puts rules in the place of those with these ids, until the browser closes.
pub fn replace_rules(ids: &[u32], rules: &[Value]) -> Pending<()> {
    run("declarativeNetRequest.updateSessionRules", &[to_js(&json!({ "removeRuleIds": ids, "addRules": rules }))])
}

/// The host of the extension's own origin.
pub fn own_host() -> String {
    field(&field(&js_sys::global(), "location"), "host").as_string().unwrap_or_default()
}
