//! `chrome.debugger`: the DevTools protocol, for one tab at a time.

use crate::{Pending, call, field, from_js, listen, run, to_js};
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

fn debuggee(tab: i32) -> JsValue {
    to_js(&json!({ "tabId": tab }))
}

fn tab_of(debuggee: &JsValue) -> i32 {
    from_js(&field(debuggee, "tabId")).unwrap_or(-1)
}

pub fn attach(tab: i32) -> Pending<()> {
    run("debugger.attach", &[debuggee(tab), "1.3".into()])
}

pub fn detach(tab: i32) -> Pending<()> {
    run("debugger.detach", &[debuggee(tab)])
}

/// Detaches from every tab. An attachment outlives the worker that made it.
pub async fn detach_all() {
    let targets: Vec<Value> = call("debugger.getTargets", &[]).await.unwrap_or_default();
    for tab in targets.iter().filter(|target| target["attached"] == true).filter_map(|target| target["tabId"].as_i64())
    {
        // It fails for a tab that someone else is attached to.
        _ = detach(tab as i32).await;
    }
}

pub fn send(tab: i32, method: &str, parameters: &Value) -> Pending<Value> {
    call("debugger.sendCommand", &[debuggee(tab), method.into(), to_js(parameters)])
}

/// The listener gets the tab, the event's name, and a function that reads its parameters.
pub fn on_event(listener: impl Fn(i32, &str, &dyn Fn() -> Value) + 'static) {
    listen("debugger.onEvent", move |source, method, parameters| {
        listener(tab_of(&source), &method.as_string().unwrap_or_default(), &|| {
            from_js(&parameters).unwrap_or_default()
        });
        JsValue::UNDEFINED
    });
}

/// The listener gets the tab, and whether the person pressed Cancel on the browser's banner.
pub fn on_detach(listener: impl Fn(i32, bool) + 'static) {
    listen("debugger.onDetach", move |source, reason, _| {
        listener(tab_of(&source), reason == "canceled_by_user");
        JsValue::UNDEFINED
    });
}
