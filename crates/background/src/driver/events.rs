//! Turns the DevTools protocol's events into the player's.

use super::session::{self, Session};
use super::{network, registry, traffic};
use crate::storage::log::unawaited;
use reenact_chrome::global::now;
use reenact_chrome::{debugger, web_navigation};
use reenact_model::id::{FrameId, TabId};
use reenact_player::tab_state::{Dialog, TabEvent};
use serde_json::{Value, json};
use std::cell::LazyCell;

/// The starts of the names of the events that are worth reading.
const FOLLOWED: [&str; 8] =
    ["Page.", "Input.", "Log.", "Network.requestWillBeSent", "Network.loading", "Runtime.", "Fetch.", "Inspector."];

/// `on_event` hears of each event of a run's tab, and `on_cancel` of Cancel on Chrome's debugger banner.
pub fn listen(on_event: fn(TabId, &TabEvent), on_cancel: fn()) {
    debugger::on_event(move |tab, method, parameters| {
        let watches = registry()
            .read_tab(tab, |state| (state.page_errors.is_some(), state.traffic.is_some() || state.is_observed));
        let Some((watches_errors, is_traced)) = watches else { return };
        let is_followed = FOLLOWED.iter().any(|start| method.starts_with(start)) && !method.ends_with("ExtraInfo");
        let is_wanted = is_followed || (watches_errors && method == "Network.responseReceived");
        let parameters = LazyCell::new(parameters);
        if is_traced {
            for event in traffic::translate(tab, method, &parameters).into_iter().map(TabEvent::Traffic) {
                on_event(tab, &event);
                registry().apply(tab, event, now());
            }
        }
        if is_wanted && let Some(event) = take(tab, method, &parameters) {
            on_event(tab, &event);
            registry().apply(tab, event, now());
        }
    });
    // The debugger may tell of a new page before the browser has taken it in, while the tab still has the last one's zoom.
    web_navigation::on_committed(|navigation| {
        if navigation.frame_id == FrameId::TOP {
            session::follow_zoom(navigation.tab_id);
        }
    });
    debugger::on_detach(move |tab, is_cancelled| {
        if is_cancelled {
            on_cancel();
            registry().stop_where(|_| true);
        }
        session::detached(tab);
    });
}

/// Answers the events that the driver answers by itself, and translates the others.
fn take(tab: TabId, method: &str, event: &Value) -> Option<TabEvent> {
    match method {
        "Fetch.requestPaused" => network::answer(tab, event),
        // Unless a step says Stay, the person left that page while recording, so they said yes.
        "Page.javascriptDialogOpening"
            if event["type"] == "beforeunload" && registry().read_tab(tab, |state| state.stays) != Some(true) =>
        {
            unawaited(debugger::send(tab, "Page.handleJavaScriptDialog", &json!({ "accept": true })));
        }
        _ => return session::if_any(tab, |session| translate(session, method, event)),
    }
    None
}

fn translate(session: &mut Session, method: &str, event: &Value) -> Option<TabEvent> {
    let text = |name: &str| event[name].as_str().unwrap_or_default().to_owned();
    let in_main_frame = text("frameId") == session.main_frame;
    if method.starts_with("Page.frame") && method != "Page.frameResized" || method == "Page.navigatedWithinDocument" {
        session.lone_frame = None;
        session.frame_changes = session.frame_changes.wrapping_add(1);
    }
    let origin_of = |context: &Value| session.contexts.get(&context.as_u64()?).cloned();
    Some(match method {
        "Page.frameRequestedNavigation" if in_main_frame && event["disposition"] == "currentTab" => {
            TabEvent::NavigationRequested
        }
        "Page.frameStartedLoading" if in_main_frame => TabEvent::LoadStarted,
        "Page.frameStoppedLoading" if in_main_frame => TabEvent::LoadEnded,
        "Page.domContentEventFired" => TabEvent::DocumentParsed,
        "Page.frameNavigated" if event["frame"]["parentId"].is_null() => {
            session.main_frame = event["frame"]["id"].as_str().unwrap_or_default().to_owned();
            session.announced.clear();
            TabEvent::Navigated
        }
        "Page.navigatedWithinDocument" if in_main_frame => TabEvent::NavigatedWithinDocument,
        "Page.frameStartedLoading" => TabEvent::RequestStarted(text("frameId")),
        "Page.frameStoppedLoading" | "Page.frameDetached" => TabEvent::RequestEnded(text("frameId")),
        "Network.requestWillBeSent" if event["type"] == "XHR" || event["type"] == "Fetch" => {
            TabEvent::RequestStarted(text("requestId"))
        }
        "Network.loadingFinished" | "Network.loadingFailed" => TabEvent::RequestEnded(text("requestId")),
        "Network.responseReceived" => {
            let status = event["response"]["status"].as_u64().filter(|status| *status >= 500)?;
            TabEvent::ServerError { url: event["response"]["url"].as_str()?.to_owned(), status }
        }
        "Inspector.targetCrashed" => TabEvent::Crashed,
        "Inspector.targetReloadedAfterCrash" => TabEvent::Recovered,
        "Page.javascriptDialogOpening" => {
            TabEvent::DialogOpened(Dialog { kind: text("type"), message: text("message"), address: text("url") })
        }
        "Page.javascriptDialogClosed" => TabEvent::DialogClosed,
        "Page.downloadWillBegin" => TabEvent::DownloadStarted { url: text("url"), name: text("suggestedFilename") },
        "Page.fileChooserOpened" => {
            session.chooser = event["backendNodeId"].clone();
            TabEvent::FileChooserOpened
        }
        "Runtime.consoleAPICalled" => TabEvent::Console {
            level: text("type").replace("warning", "warn"),
            message: event["args"].as_array().into_iter().flatten().map(logged_text).collect::<Vec<_>>().join(" "),
            origin: origin_of(&event["executionContextId"])?,
        },
        "Runtime.exceptionThrown" => {
            let details = &event["exceptionDetails"];
            TabEvent::Exception {
                text: logged_text(&details["exception"]),
                origin: origin_of(&details["executionContextId"])?,
            }
        }
        "Runtime.executionContextCreated" if event["context"]["auxData"]["isDefault"] == true => {
            let context = &event["context"];
            session.contexts.insert(context["id"].as_u64()?, context["origin"].as_str()?.to_owned());
            return None;
        }
        "Runtime.executionContextDestroyed" => {
            session.contexts.remove(&event["executionContextId"].as_u64()?);
            return None;
        }
        "Runtime.executionContextsCleared" => {
            session.contexts.clear();
            return None;
        }
        // The browser's own lines, as on CORS or a security policy. A failed request is reported by itself.
        "Log.entryAdded" if event["entry"]["source"] != "network" && event["entry"]["level"] == "error" => {
            let entry = &event["entry"];
            let origin = reenact_model::address::origin(entry["url"].as_str()?)?;
            TabEvent::Console { level: "error".into(), message: entry["text"].as_str()?.into(), origin }
        }
        "Input.dragIntercepted" => {
            session.drag = Some(event["data"].clone());
            return None;
        }
        _ => return None,
    })
}

/// A value that was logged, as the console shows it.
fn logged_text(value: &Value) -> String {
    let property =
        |property: &Value| format!("{}: {}", property["name"].as_str().unwrap_or_default(), logged_text(property));
    match (&value["value"], value["preview"]["properties"].as_array().filter(|_| value["subtype"] != "error")) {
        (Value::String(text), _) => text.clone(),
        (Value::Null, Some(properties)) => {
            format!("{{{}}}", properties.iter().map(property).collect::<Vec<_>>().join(", "))
        }
        (Value::Null, None) => {
            ["description", "subtype", "type"].iter().find_map(|field| value[field].as_str()).unwrap_or_default().into()
        }
        (other, _) => other.to_string(),
    }
}
