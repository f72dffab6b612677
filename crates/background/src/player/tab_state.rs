//! What is going on in one tab, as the debugger's events tell it.

use super::intercept::{self, Rule};
use super::stage::Runner;
use reenact_chrome::debugger;
use reenact_chrome::global::now;
use reenact_chrome::web_navigation::Frame;
use reenact_model::address;
use reenact_model::finding::{Defect, MOST_FINDINGS};
use reenact_model::secret::Vault;
use reenact_model::text::shorten;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::HashMap;

const MOST_CONSOLE_LINES: usize = 2000;

#[derive(Clone)]
pub struct Dialog {
    kind: String,
    pub message: String,
    /// Of the frame that opened it.
    pub address: String,
}

impl Dialog {
    /// For an agent, with its words only if they may be `read`.
    pub fn report(&self, read: bool, secrets: &Vault) -> Value {
        json!({ "type": self.kind, "message": read.then(|| secrets.redact(&self.message)) })
    }
}

#[derive(Serialize)]
pub struct ConsoleLine {
    level: String,
    message: String,
    timestamp: u64,
    #[serde(skip)]
    pub origin: String,
}

/// A server error or an uncaught exception.
pub struct Trouble {
    pub origin: String,
    pub kind: Defect,
    /// The end of a sentence.
    pub what: String,
}

#[derive(Default)]
pub struct TabState {
    /// The run that is using it. Without one, the debugger is only staying on for the next.
    pub runner: Option<Runner>,
    /// How many runs have used it.
    pub uses: u32,
    /// It has been given the test's viewport.
    pub sized: bool,
    /// Its page did not answer when the debugger attached.
    pub silent: bool,
    /// Whether the debugger is attached, and if Chrome refused, its reason.
    pub attached: bool,
    pub refusal: Option<String>,
    pub closed: bool,
    /// Its page's process has died, and no page has loaded since.
    pub crashed: bool,
    /// The debugger came after a crash, when there was no page to turn its events on in.
    pub lacks_events: bool,
    pub is_popup: bool,
    pub main_frame: String,
    /// The tab's one frame, if it is known to have no other, and how often its frames have changed.
    pub(super) lone_frame: Option<Frame>,
    pub(super) frame_changes: u32,
    /// When the page asked to go elsewhere, if that has not begun yet.
    pub leaving_since: Option<f64>,
    pub loading: bool,
    /// When the loading document was parsed.
    pub parsed_at: Option<f64>,
    /// How many times the tab has come to a new address.
    pub loads: u32,
    /// The page's own requests and frame loads under way, each with when it began.
    pub requests: HashMap<String, f64>,
    pub dialog: Option<Dialog>,
    /// Whether an agent's step may not download, and whether it has tried.
    pub bars_downloads: bool,
    pub downloaded: bool,
    /// The frame in which an agent's step is kept from the clipboard.
    pub clipboard_barred_in: Option<i32>,
    pub console: Vec<ConsoleLine>,
    /// The origin of each of the page's script contexts, while the console is captured.
    pub contexts: HashMap<u64, String>,
    /// What the browser's own drag and drop is carrying.
    pub drag: Option<Value>,
    /// The input whose file chooser has opened.
    pub chooser: Option<Value>,
    /// What is done to its requests, how many rules it has had, and how many requests the last has struck.
    pub rule: Option<Rule>,
    pub rules: u32,
    pub struck: u32,
    /// While a security test watches: what has gone wrong since it last looked.
    pub troubles: Option<Vec<Trouble>>,
}

/// A value that was logged, as the console shows it.
fn spell(value: &Value) -> String {
    let property = |property: &Value| format!("{}: {}", property["name"].as_str().unwrap_or_default(), spell(property));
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

impl TabState {
    /// A number that stays the same for as long as the tab's frames do. Absent while that cannot be told.
    pub fn frames_version(&self) -> Option<u32> {
        let is_followed = self.attached && !self.closed && !self.main_frame.is_empty();
        (is_followed && !self.loading && self.leaving_since.is_none()).then_some(self.frame_changes)
    }

    pub fn lone_frame(&self) -> Option<Frame> {
        self.frames_version().and(self.lone_frame.clone())
    }

    /// Takes the browser's word on the frames, unless they have changed since it was asked.
    pub fn note_frames(&mut self, asked_at: u32, frames: &[Frame]) {
        if let ([only], true) = (frames, self.frames_version() == Some(asked_at)) {
            self.lone_frame = Some(only.clone());
        }
    }

    /// What is still true once the debugger has left.
    pub fn detached(&self) -> Self {
        let Self { runner, closed, is_popup, loads, .. } = *self;
        Self { runner, closed, is_popup, loads, frame_changes: self.frame_changes.wrapping_add(1), ..Self::default() }
    }

    fn log(&mut self, level: String, message: &str, context: &Value) {
        let origin = context.as_u64().and_then(|context| self.contexts.get(&context).cloned());
        if let Some(origin) = origin.filter(|_| self.console.len() <= MOST_CONSOLE_LINES) {
            let message = if self.console.len() < MOST_CONSOLE_LINES {
                shorten(message, 4000)
            } else {
                "(More than 2,000 lines: the rest are left out.)".into()
            };
            self.console.push(ConsoleLine { level, message, timestamp: now() as u64, origin });
        }
    }

    fn trouble(&mut self, origin: Option<String>, kind: Defect, what: String) {
        let troubles = self.troubles.as_mut().filter(|troubles| troubles.len() < MOST_FINDINGS);
        troubles
            .zip(origin)
            .into_iter()
            .for_each(|(troubles, origin)| troubles.push(Trouble { origin, kind, what: what.clone() }));
    }

    pub(super) fn note(&mut self, tab: i32, method: &str, event: &Value) {
        let text = |name: &str| event[name].as_str().unwrap_or_default().to_owned();
        let in_main_frame = text("frameId") == self.main_frame;
        if method.starts_with("Page.frame") && method != "Page.frameResized" || method == "Page.navigatedWithinDocument"
        {
            (self.lone_frame, self.frame_changes) = (None, self.frame_changes.wrapping_add(1));
        }
        match method {
            "Page.frameRequestedNavigation" if in_main_frame && event["disposition"] == "currentTab" => {
                self.leaving_since = Some(now());
            }
            "Page.frameStartedLoading" if in_main_frame => {
                (self.loading, self.leaving_since, self.parsed_at) = (true, None, None)
            }
            "Page.frameStoppedLoading" if in_main_frame => (self.loading, self.leaving_since) = (false, None),
            "Inspector.targetCrashed" => self.crashed = true,
            "Inspector.targetReloadedAfterCrash" => self.crashed = false,
            "Page.domContentEventFired" => self.parsed_at = Some(now()),
            "Page.frameNavigated" if event["frame"]["parentId"].is_null() => {
                self.main_frame = event["frame"]["id"].as_str().unwrap_or_default().to_owned();
                self.loads += 1;
                self.requests.clear();
            }
            "Page.navigatedWithinDocument" if in_main_frame => {
                (self.loads, self.leaving_since) = (self.loads + 1, None)
            }
            "Page.frameStartedLoading" => _ = self.requests.insert(text("frameId"), now()),
            "Page.frameStoppedLoading" | "Page.frameDetached" => _ = self.requests.remove(&text("frameId")),
            "Network.requestWillBeSent" if event["type"] == "XHR" || event["type"] == "Fetch" => {
                self.requests.insert(text("requestId"), now());
            }
            "Network.loadingFinished" | "Network.loadingFailed" => _ = self.requests.remove(&text("requestId")),
            // The person left that page while recording, so they said yes.
            "Page.javascriptDialogOpening" if event["type"] == "beforeunload" => {
                drop(debugger::send(tab, "Page.handleJavaScriptDialog", &json!({ "accept": true })));
            }
            "Page.javascriptDialogOpening" => {
                self.dialog = Some(Dialog { kind: text("type"), message: text("message"), address: text("url") });
            }
            "Page.downloadWillBegin" if self.bars_downloads => {
                self.downloaded = true;
                crate::agent::downloads::bar(text("url"));
            }
            "Runtime.executionContextCreated" if event["context"]["auxData"]["isDefault"] == true => {
                let context = &event["context"];
                self.contexts.extend(context["id"].as_u64().zip(context["origin"].as_str().map(str::to_owned)));
            }
            "Runtime.consoleAPICalled" => {
                let words = event["args"].as_array().into_iter().flatten().map(spell).collect::<Vec<_>>().join(" ");
                self.log(text("type").replace("warning", "warn"), &words, &event["executionContextId"]);
            }
            "Runtime.exceptionThrown" => {
                let details = &event["exceptionDetails"];
                let origin =
                    details["executionContextId"].as_u64().and_then(|context| self.contexts.get(&context).cloned());
                let thrown = shorten(spell(&details["exception"]).lines().next().unwrap_or_default(), 200);
                self.trouble(
                    origin,
                    Defect::UncaughtException,
                    format!("the page throws \"{thrown}\", and nothing catches it"),
                );
                self.log(
                    "error".into(),
                    &format!("Uncaught {}", spell(&details["exception"])),
                    &details["executionContextId"],
                );
            }
            "Network.responseReceived" if event["response"]["status"].as_u64() >= Some(500) => {
                let (page, status) =
                    (event["response"]["url"].as_str().unwrap_or_default(), &event["response"]["status"]);
                let path = shorten(address::without_query(&address::relative(page, Some(page))), 200);
                self.trouble(
                    address::origin(page),
                    Defect::ServerError,
                    format!("{path} answers with status {status}"),
                );
            }
            "Fetch.requestPaused" => intercept::answer(tab, self, event),
            "Page.javascriptDialogClosed" => self.dialog = None,
            "Page.fileChooserOpened" => self.chooser = Some(event["backendNodeId"].clone()),
            "Input.dragIntercepted" => self.drag = Some(event["data"].clone()),
            _ => {}
        }
    }
}
