//! Stands between a tab and the network: for a chaos test's fault, and to keep a security test on its origin.

use super::Player;
use super::stage::{self, TabState};
use crate::frames::PATIENCE_MS;
use futures::future::join_all;
use reenact_chrome::global::{sleep, within};
use reenact_chrome::{alarms, debugger};
use reenact_model::chaos::{ChaosConfig, Fault};
use reenact_model::{Error, address};
use serde_json::{Value, json};
use wasm_bindgen_futures::spawn_local;

/// It starts a worker that Chrome has killed, whose first act is to detach from every tab.
const ALARM: &str = "interception";

#[derive(Clone, PartialEq)]
pub enum Rule {
    Fault(ChaosConfig),
    /// Nothing but scripts, styles and fonts comes from another origin than this.
    Fence(String),
    /// Every page is empty, and no server hears of it.
    Blank,
}

fn network(offline: bool) -> (&'static str, Value) {
    let conditions = json!({ "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    ("Network.emulateNetworkConditions", conditions)
}

impl Rule {
    /// The DevTools commands that put it in force, or with `on` false that end it.
    fn commands(&self, on: bool) -> Vec<(&'static str, Value)> {
        let patterns = match self {
            Self::Fault(config) if config.fault_type == Fault::Cpu => {
                return vec![(
                    "Emulation.setCPUThrottlingRate",
                    json!({ "rate": if on { config.cpu_rate() } else { 1 } }),
                )];
            }
            Self::Fault(config) if !config.strikes_requests() => return vec![network(on)],
            Self::Fault(config) if config.targets.is_empty() => {
                json!([{ "resourceType": "XHR" }, { "resourceType": "Fetch" }])
            }
            Self::Fault(config) => {
                let literal = |target: &String| target.replace('\\', "\\\\").replace('?', "\\?");
                config.targets.iter().map(|target| json!({ "urlPattern": format!("*{}*", literal(target)) })).collect()
            }
            Self::Fence(_) | Self::Blank => json!([{}]),
        };
        vec![
            // Or the page's service worker and the cache would answer unseen.
            ("Network.setBypassServiceWorker", json!({ "bypass": on })),
            ("Network.setCacheDisabled", json!({ "cacheDisabled": on })),
            if on { ("Fetch.enable", json!({ "patterns": patterns })) } else { ("Fetch.disable", json!({})) },
        ]
    }
}

/// Answers `Fetch.requestPaused`.
pub(super) fn answer(tab: i32, state: &mut TabState, event: &Value) {
    let request = &event["request"];
    let fail = |reason: &str| ("Fetch.failRequest", json!({ "errorReason": reason }));
    let respond = |status: u16, kind: &str| {
        // Or a page on another origin would see a failed request in place of the status.
        let headers = [
            ("Content-Type", kind),
            ("Cache-Control", "no-store"),
            ("Access-Control-Allow-Origin", request["headers"]["Origin"].as_str().unwrap_or("*")),
            ("Access-Control-Allow-Credentials", "true"),
        ];
        let headers = headers.map(|(name, value)| json!({ "name": name, "value": value }));
        ("Fetch.fulfillRequest", json!({ "responseCode": status, "responseHeaders": headers, "body": "" }))
    };
    let is_preflight = request["method"] == "OPTIONS" && !request["headers"]["Access-Control-Request-Method"].is_null();
    let is_asset = ["Script", "Stylesheet", "Font"].iter().any(|kind| event["resourceType"] == *kind);
    let origin = request["url"].as_str().and_then(address::origin);
    let (mut delay, pass) = (0, ("Fetch.continueRequest", json!({})));
    let struck = match &state.rule {
        Some(Rule::Fault(config)) if !is_preflight => Some(match config.fault_type {
            Fault::Latency | Fault::Cpu => {
                delay = config.latency_ms();
                pass.clone()
            }
            Fault::Error => respond(config.status(), "text/plain"),
            Fault::Drop => fail("ConnectionReset"),
            Fault::Offline => fail("InternetDisconnected"),
        }),
        Some(Rule::Fence(home)) if origin.as_ref() != Some(home) && !is_asset => Some(fail("BlockedByClient")),
        Some(Rule::Blank) => Some(respond(200, "text/html")),
        _ => None,
    };
    // A picture that stays away is no reason for a page to fail.
    state.struck += u32::from(
        struck.is_some()
            && !matches!(
                (&state.rule, event["resourceType"].as_str()),
                (Some(Rule::Fence(_)), Some("Image" | "Media" | "Ping"))
            ),
    );
    let (method, mut parameters) = struck.unwrap_or(pass);
    parameters["requestId"] = event["requestId"].clone();
    spawn_local(async move {
        if delay > 0 {
            sleep(delay).await;
        }
        // It fails if the request is gone, or has been let go.
        _ = debugger::send(tab, method, &parameters).await;
    });
}

/// Ends the tab's rule, if it has one. Requests that were being held go on.
pub(super) async fn lift(tab: i32) {
    let (rule, is_last) = stage::update(|stage| {
        let rule = stage.tabs.get_mut(&tab).and_then(|state| state.rule.take());
        (rule, stage.tabs.values().all(|state| state.rule.is_none()))
    });
    let Some(rule) = rule else { return };
    let sent = rule.commands(false).into_iter().map(|(method, parameters)| debugger::send(tab, method, &parameters));
    // A page behind a dialog takes them later.
    within(PATIENCE_MS, join_all(sent)).await;
    if is_last {
        drop(alarms::clear(ALARM));
    }
}

impl Player {
    /// Puts a rule in force in the current tab, in place of any other. `dismiss` lifts it at the latest.
    pub(super) async fn impose(&self, rule: Rule) -> Result<(), Error> {
        let tab = self.tab.get();
        self.attach().await;
        drop(alarms::repeat(ALARM, 0.5));
        let uses = stage::with_tab(tab, |state| {
            (state.rule, state.struck) = (Some(rule.clone()), 0);
            state.rules += 1;
            state.rules
        });
        for (method, parameters) in rule.commands(true) {
            self.cdp(method, parameters).await?;
        }
        if let Rule::Fault(ChaosConfig { duration: Some(seconds), .. }) = rule {
            let runner = self.runner;
            spawn_local(async move {
                let ended = within((seconds * 1000.0).min(f64::from(i32::MAX)) as u32, stage::halted(runner)).await;
                if ended.is_none() && stage::with_tab(tab, |state| state.rules == uses) {
                    lift(tab).await;
                }
            });
        }
        Ok(())
    }
}
