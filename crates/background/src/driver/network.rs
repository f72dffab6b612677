//! Intercepts a tab's requests, slows it down or takes it offline, and swaps its cookies.

use super::session::{self, command};
use super::{browser_error, registry};
use crate::storage::log::unawaited;
use base64::Engine;
use futures::future::join_all;
use reenact_chrome::global::{sleep, within};
use reenact_chrome::{alarms, debugger};
use reenact_model::Error;
use reenact_model::id::TabId;
use reenact_player::driver::{Cookies, PAGE_TIMEOUT_MS};
use reenact_player::routes::{
    Answer, InterceptedRequest, Interference, NetworkError, RequestPattern, ResourceKind, RouteDecision,
};
use serde_json::{Value, json};

/// It starts a worker that Chrome has killed, whose first act is to detach from every tab.
const ALARM: &str = "interception";

fn fetch_patterns(pattern: &RequestPattern) -> Vec<Value> {
    match pattern {
        RequestPattern::All => vec![json!({})],
        RequestPattern::Api => vec![json!({ "resourceType": "XHR" }), json!({ "resourceType": "Fetch" })],
        RequestPattern::Containing(text) => {
            vec![json!({ "urlPattern": format!("*{}*", text.replace('\\', "\\\\").replace('?', "\\?")) })]
        }
    }
}

/// The commands that take a tab from one interference to another.
fn commands(old: &Interference, new: &Interference) -> Vec<(&'static str, Value)> {
    let mut commands = Vec::new();
    if old.cpu_rate != new.cpu_rate {
        commands.push(("Emulation.setCPUThrottlingRate", json!({ "rate": new.cpu_rate.unwrap_or(1) })));
    }
    if old.offline != new.offline {
        let conditions =
            json!({ "offline": new.offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
        commands.push(("Network.emulateNetworkConditions", conditions));
    }
    if old.patterns != new.patterns {
        let patterns: Vec<Value> = new.patterns.iter().flat_map(fetch_patterns).collect();
        let intercepts = !patterns.is_empty();
        commands.extend([
            // Or the page's service worker and the cache would answer unseen.
            ("Network.setBypassServiceWorker", json!({ "bypass": intercepts })),
            ("Network.setCacheDisabled", json!({ "cacheDisabled": intercepts })),
            if intercepts { ("Fetch.enable", json!({ "patterns": patterns })) } else { ("Fetch.disable", json!({})) },
        ]);
    }
    commands
}

pub async fn interfere(tab: TabId, new: Interference) -> Result<(), Error> {
    let is_ending = new == Interference::default();
    let old = session::with(tab, |session| std::mem::replace(&mut session.interference, new.clone()));
    if !is_ending {
        unawaited(alarms::repeat(ALARM, 0.5));
    }
    let sent =
        join_all(commands(&old, &new).into_iter().map(|(method, parameters)| debugger::send(tab, method, &parameters)));
    // A page behind a dialog takes them later.
    let replies = if is_ending { within(PAGE_TIMEOUT_MS, sent).await.unwrap_or_default() } else { sent.await };
    if !session::any(|session| session.interference != Interference::default()) {
        unawaited(alarms::clear(ALARM));
    }
    replies.into_iter().try_for_each(|reply| reply.map(drop).map_err(browser_error))
}

fn intercepted(event: &Value) -> InterceptedRequest {
    let request = &event["request"];
    InterceptedRequest {
        method: request["method"].as_str().unwrap_or_default().to_owned(),
        url: request["url"].as_str().unwrap_or_default().to_owned(),
        kind: match event["resourceType"].as_str().unwrap_or_default() {
            "XHR" | "Fetch" => ResourceKind::Api,
            "Script" | "Stylesheet" | "Font" => ResourceKind::Asset,
            "Image" | "Media" | "Ping" => ResourceKind::Decoration,
            _ => ResourceKind::Other,
        },
        is_preflight: request["method"] == "OPTIONS" && !request["headers"]["Access-Control-Request-Method"].is_null(),
    }
}

/// `own` and those of `others` that have another name, as DevTools lists headers.
fn header_list(own: Vec<(String, String)>, others: impl IntoIterator<Item = (String, String)>) -> Vec<Value> {
    let others: Vec<_> =
        others.into_iter().filter(|(name, _)| !own.iter().any(|(own, _)| own.eq_ignore_ascii_case(name))).collect();
    own.into_iter().chain(others).map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

fn continuation(added: Vec<(String, String)>, request: &Value) -> Value {
    let sent = request["headers"].as_object().into_iter().flatten();
    let sent = sent.map(|(name, value)| (name.clone(), reenact_model::json::as_text(value)));
    if added.is_empty() { json!({}) } else { json!({ "headers": header_list(added, sent) }) }
}

fn fulfilment(Answer { status, headers, body }: Answer, request: &Value) -> Value {
    let asked = |name: &str| request["headers"][name].as_str().unwrap_or("*");
    // Or a page on another origin would see a failed request in place of the answer.
    let usual = [
        ("Cache-Control", "no-store"),
        ("Access-Control-Allow-Origin", asked("Origin")),
        ("Access-Control-Allow-Methods", asked("Access-Control-Request-Method")),
        ("Access-Control-Allow-Headers", asked("Access-Control-Request-Headers")),
        ("Access-Control-Allow-Credentials", "true"),
    ];
    let headers = header_list(headers, usual.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let body = base64::engine::general_purpose::STANDARD.encode(body);
    // Chrome refuses a status for which it knows no phrase itself.
    json!({ "responseCode": status, "responsePhrase": "Mocked", "responseHeaders": headers, "body": body })
}

/// Answers `Fetch.requestPaused` as the tab's routes say.
pub fn answer(tab: TabId, event: &Value) {
    let request = intercepted(event);
    let decision = registry().route(tab, &request);
    let (method, mut parameters) = match decision.clone() {
        RouteDecision::Continue | RouteDecision::Delay { .. } => {
            let added = registry().read_tab(tab, |state| state.routes.added_headers(&request.url));
            ("Fetch.continueRequest", continuation(added.unwrap_or_default(), &event["request"]))
        }
        RouteDecision::Fulfill(answer) => ("Fetch.fulfillRequest", fulfilment(answer, &event["request"])),
        RouteDecision::Abort(error) => {
            let reason = match error {
                NetworkError::ConnectionReset => "ConnectionReset",
                NetworkError::Offline => "InternetDisconnected",
                NetworkError::Blocked => "BlockedByClient",
            };
            ("Fetch.failRequest", json!({ "errorReason": reason }))
        }
    };
    parameters["requestId"] = event["requestId"].clone();
    wasm_bindgen_futures::spawn_local(async move {
        if let RouteDecision::Delay { ms } = decision {
            sleep(ms).await;
        }
        if let Err(failure) = debugger::send(tab, method, &parameters).await {
            log::debug!("an intercepted request was gone, or had been let go: {failure}");
        }
    });
}

fn with_fields(cookie: &Value, keep: impl Fn(&str) -> bool) -> Value {
    let fields = cookie.as_object().into_iter().flatten();
    fields.filter(|(name, _)| keep(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// A cookie as it was read, with only what may be set.
fn settable(cookie: &Value) -> Value {
    let ends_with_browser = cookie["session"] == true;
    with_fields(cookie, |name| !["size", "session"].contains(&name) && (name != "expires" || !ends_with_browser))
}

pub async fn swap_cookies(tab: TabId, addresses: &[&str], Cookies(new): Cookies) -> Result<Cookies, Error> {
    let mut read = command(tab, "Network.getCookies", json!({ "urls": addresses })).await?;
    let old: Vec<Value> = serde_json::from_value(read["cookies"].take()).unwrap_or_default();
    for cookie in &old {
        let identity = with_fields(cookie, |name| ["name", "domain", "path", "partitionKey"].contains(&name));
        command(tab, "Network.deleteCookies", identity).await?;
    }
    if !new.is_empty() {
        let cookies: Vec<Value> = new.iter().map(settable).collect();
        command(tab, "Network.setCookies", json!({ "cookies": cookies })).await?;
    }
    Ok(Cookies(old))
}
