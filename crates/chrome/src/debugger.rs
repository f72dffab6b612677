//! `chrome.debugger`: the DevTools protocol, for one tab at a time.
//!
//! An extension has one attachment to a tab. A watcher, which only listens, shares it with whoever calls `attach`:
//! neither's leaving ends it for the other.

use crate::{Pending, call, field, from_js, listen, run, to_js};
use reenact_model::id::TabId;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::HashMap;
use wasm_bindgen::JsValue;

#[derive(Default)]
struct Attachment {
    /// Between `attach` and `detach`.
    driven: bool,
    /// The watcher's command, whose parameters no one else may change.
    watch: Option<(String, Value)>,
    /// The commands that take back what the driver has set, as detaching would.
    undo: HashMap<String, Value>,
}

thread_local!(static ATTACHED: RefCell<HashMap<TabId, Attachment>> = RefCell::default());

fn debuggee(tab: TabId) -> JsValue {
    to_js(&json!({ "tabId": tab }))
}

fn tab_of(debuggee: &JsValue) -> Option<TabId> {
    from_js(&field(debuggee, "tabId")).ok()
}

fn join(tab: TabId, note: impl FnOnce(&mut Attachment)) -> Pending<()> {
    let is_shared = ATTACHED.with_borrow(|all| all.contains_key(&tab));
    ATTACHED.with_borrow_mut(|all| note(all.entry(tab).or_default()));
    let attached = (!is_shared).then(|| run("debugger.attach", &[debuggee(tab), "1.3".into()]));
    Box::pin(async move {
        let Some(attached) = attached else { return Ok(()) };
        attached.await.inspect_err(|_| forget(tab))
    })
}

fn forget(tab: TabId) {
    ATTACHED.with_borrow_mut(|all| all.remove(&tab));
}

fn leave(tab: TabId) -> Pending<()> {
    forget(tab);
    run("debugger.detach", &[debuggee(tab)])
}

pub fn attach(tab: TabId) -> Pending<()> {
    join(tab, |attachment| attachment.driven = true)
}

pub fn detach(tab: TabId) -> Pending<()> {
    let undo = ATTACHED.with_borrow_mut(|all| {
        let watched = all.get_mut(&tab).filter(|attachment| attachment.watch.is_some())?;
        watched.driven = false;
        Some(std::mem::take(&mut watched.undo))
    });
    let Some(undo) = undo else { return leave(tab) };
    // Not awaited: a page behind a dialog answers nothing.
    undo.iter().for_each(|(method, parameters)| drop(command(tab, method, parameters)));
    Box::pin(std::future::ready(Ok(())))
}

/// Attaches unless someone has, and sends the command that turns a domain's events on.
pub async fn watch(tab: TabId, method: &str, parameters: &Value) -> Result<Pending<Value>, crate::ChromeError> {
    join(tab, |attachment| attachment.watch = Some((method.to_owned(), parameters.clone()))).await?;
    Ok(command(tab, method, parameters))
}

pub async fn unwatch(tab: TabId) {
    let is_last = ATTACHED
        .with_borrow_mut(|all| all.get_mut(&tab).is_some_and(|shared| shared.watch.take().is_some() && !shared.driven));
    if is_last {
        // It fails only if the tab has gone.
        _ = leave(tab).await;
    }
}

/// The command that takes this one back, if it sets something that lasts.
fn opposite(method: &str, parameters: &Value) -> Option<(String, Value)> {
    let online = || json!({ "offline": false, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    Some(match method {
        "Network.enable" => return None,
        "Emulation.setDeviceMetricsOverride" => ("Emulation.clearDeviceMetricsOverride".into(), json!({})),
        "Emulation.setCPUThrottlingRate" => (method.into(), json!({ "rate": 1 })),
        "Emulation.setTimezoneOverride" => (method.into(), json!({ "timezoneId": "" })),
        "Emulation.setUserAgentOverride" => (method.into(), json!({ "userAgent": "" })),
        "Emulation.setLocaleOverride" | "Emulation.setEmulatedMedia" => (method.into(), json!({})),
        "Network.emulateNetworkConditions" => (method.into(), online()),
        _ if parameters["enabled"] == true => (method.into(), json!({ "enabled": false })),
        _ => (format!("{}.disable", method.strip_suffix(".enable")?), json!({})),
    })
}

/// Detaches from every tab. An attachment outlives the worker that made it.
pub async fn detach_all() {
    let targets: Vec<Value> = call("debugger.getTargets", &[]).await.unwrap_or_default();
    for tab in targets.iter().filter(|target| target["attached"] == true).filter_map(|target| target["tabId"].as_i64())
    {
        // It fails for a tab that someone else is attached to.
        _ = leave(TabId(tab as i32)).await;
    }
}

pub fn send(tab: TabId, method: &str, parameters: &Value) -> Pending<Value> {
    let watched = ATTACHED.with_borrow_mut(|all| {
        let attachment = all.get_mut(&tab)?;
        attachment.undo.extend(opposite(method, parameters));
        attachment.watch.clone().filter(|(watched, _)| watched == method)
    });
    command(tab, method, watched.as_ref().map_or(parameters, |(_, kept)| kept))
}

fn command(tab: TabId, method: &str, parameters: &Value) -> Pending<Value> {
    call("debugger.sendCommand", &[debuggee(tab), method.into(), to_js(parameters)])
}

/// The listener gets the tab, the event's name, and a function that reads its parameters.
pub fn on_event(listener: impl Fn(TabId, &str, &dyn Fn() -> Value) + 'static) {
    listen("debugger.onEvent", move |source, method, parameters| {
        if let Some(tab) = tab_of(&source) {
            listener(tab, &method.as_string().unwrap_or_default(), &|| from_js(&parameters).unwrap_or_default());
        }
        JsValue::UNDEFINED
    });
}

/// The listener gets the tab, and whether the person pressed Cancel on the browser's banner.
pub fn on_detach(listener: impl Fn(TabId, bool) + 'static) {
    listen("debugger.onDetach", move |source, reason, _| {
        if let Some(tab) = tab_of(&source) {
            forget(tab);
            listener(tab, reason == "canceled_by_user");
        }
        JsValue::UNDEFINED
    });
}
