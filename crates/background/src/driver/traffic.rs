//! Turns the DevTools protocol's network events into those of a trace.

use super::session;
use reenact_model::id::TabId;
use reenact_model::secret::is_secret_name;
use reenact_player::traffic::TrafficEvent;
use serde_json::Value;
use std::ops::Deref;

/// What some headers hold that could let someone in: each cookie's value, and a token with and without its scheme.
fn credentials(headers: &Value) -> TrafficEvent {
    let mut found = Vec::new();
    for (name, value) in headers.as_object().into_iter().flatten() {
        let (name, value) = (name.to_ascii_lowercase().replace('-', "_"), value.as_str().unwrap_or_default());
        if name == "cookie" {
            found.extend(value.split(';').filter_map(|pair| Some(pair.split_once('=')?.1)));
        } else if !name.starts_with(':') && (name.contains("auth") || name.contains("csrf") || is_secret_name(&name)) {
            found.extend([value].into_iter().chain(value.split_once(' ').map(|(_, token)| token)));
        }
    }
    TrafficEvent::Credentials(found.into_iter().map(str::to_owned).collect())
}

fn status(response: &Value) -> Option<u16> {
    response["status"].as_u64()?.try_into().ok()
}

/// `event` is read only if it is of use.
pub fn translate(tab: TabId, method: &str, event: &impl Deref<Target = Value>) -> Vec<TrafficEvent> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let id = || text(&event["requestId"]);
    match method {
        "Network.requestWillBeSent" => {
            let request = &event["request"];
            let url = text(&request["url"]);
            // Chrome asks for the icon by itself, and many apps have none.
            if !url.starts_with("http") || url.ends_with("/favicon.ico") || event["type"] == "Preflight" {
                return Vec::new();
            }
            let is_apps = ["Document", "XHR", "Fetch"].iter().any(|kind| event["type"] == *kind);
            let (method, redirected_with) = (text(&request["method"]), status(&event["redirectResponse"]));
            let in_top_frame =
                || session::if_any(tab, |session| Some(event["frameId"] == session.main_frame)) == Some(true);
            let (document, loads_page) = (text(&event["documentURL"]), event["type"] == "Document" && in_top_frame());
            vec![
                credentials(&request["headers"]),
                TrafficEvent::Sent { id: id(), method, url, is_apps, document, loads_page, redirected_with },
            ]
        }
        "Network.requestWillBeSentExtraInfo" => vec![credentials(&event["headers"])],
        "Network.responseReceived" => {
            Vec::from_iter(status(&event["response"]).map(|status| TrafficEvent::Answered { id: id(), status }))
        }
        "Network.loadingFinished" => vec![TrafficEvent::Ended { id: id(), failure: None, cancelled: false }],
        "Network.loadingFailed" => {
            let cancelled = event["canceled"] == true;
            vec![TrafficEvent::Ended { id: id(), failure: (!cancelled).then(|| text(&event["errorText"])), cancelled }]
        }
        _ => Vec::new(),
    }
}
