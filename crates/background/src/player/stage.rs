//! What is going on in a run's tabs, as the browser's events tell it, and waiting for that to change.

use futures::channel::oneshot;
use reenact_chrome::debugger;
use reenact_chrome::global::{now, within};
use reenact_model::run::Control;
use reenact_model::{Code, Error};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

#[derive(Default)]
pub struct TabState {
    /// Whether the debugger is attached, and if Chrome refused, its reason.
    pub attached: bool,
    pub refusal: Option<String>,
    pub closed: bool,
    pub is_popup: bool,
    pub main_frame: String,
    /// When the page asked to go elsewhere, if that has not begun yet.
    pub leaving_since: Option<f64>,
    pub loading: bool,
    /// When the loading document was parsed.
    pub parsed_at: Option<f64>,
    /// How many times the tab has come to a new address.
    pub loads: u32,
    /// The page's own requests and frame loads under way, each with when it began.
    pub requests: HashMap<String, f64>,
    /// The message of the dialog that is open.
    pub dialog: Option<String>,
    /// What the browser's own drag and drop is carrying.
    pub drag: Option<Value>,
    /// The input whose file chooser has opened.
    pub chooser: Option<Value>,
}

#[derive(Default)]
pub struct Stage {
    pub tabs: HashMap<i32, TabState>,
    /// Tabs that the run's pages opened and no step has claimed yet.
    pub opened: VecDeque<i32>,
    pub stopped: bool,
    running: bool,
    holding: bool,
    /// How many steps may go ahead while holding.
    passes: u32,
    waiting: Vec<oneshot::Sender<()>>,
}

thread_local!(static STAGE: RefCell<Stage> = RefCell::default());

/// Changes the stage and wakes whoever waits on it.
pub fn update<T>(change: impl FnOnce(&mut Stage) -> T) -> T {
    let (result, waiting) = STAGE.with_borrow_mut(|stage| (change(stage), std::mem::take(&mut stage.waiting)));
    waiting.into_iter().for_each(|waiter| _ = waiter.send(()));
    result
}

pub fn with_tab<T>(tab: i32, act: impl FnOnce(&mut TabState) -> T) -> T {
    STAGE.with_borrow_mut(|stage| act(stage.tabs.entry(tab).or_default()))
}

/// Waits, however long, until `test` has a result.
pub async fn until_any<T>(mut test: impl FnMut(&mut Stage) -> Option<T>) -> T {
    loop {
        let (waiter, changed) = oneshot::channel();
        if let Some(result) = STAGE.with_borrow_mut(&mut test) {
            return result;
        }
        STAGE.with_borrow_mut(|stage| stage.waiting.push(waiter));
        _ = changed.await;
    }
}

/// Waits until `test` has a result for a tab, or the deadline has passed.
pub async fn until<T>(tab: i32, deadline: f64, mut test: impl FnMut(&mut TabState) -> Option<T>) -> Option<T> {
    within((deadline - now()).max(0.0) as u32, until_any(|stage| test(stage.tabs.entry(tab).or_default()))).await
}

pub fn open(holding: bool) {
    STAGE.set(Stage { running: true, holding, ..Stage::default() });
}

/// Ends the run, and returns its tabs.
pub fn close() -> HashMap<i32, TabState> {
    STAGE.take().tabs
}

pub fn control(command: Control) -> Result<(), Error> {
    update(|stage| {
        match command {
            _ if !stage.running => return Err(Error::new(Code::WrongState, "No replay is running.")),
            Control::Stop => stage.stopped = true,
            Control::Hold => (stage.holding, stage.passes) = (true, 0),
            Control::Step => (stage.holding, stage.passes) = (true, stage.passes + 1),
            Control::Continue => stage.holding = false,
        }
        Ok(())
    })
}

pub fn is_holding() -> bool {
    STAGE.with_borrow(|stage| stage.holding)
}

/// Resolves when the person lets the next step go ahead, or stops the run.
pub async fn released() {
    until_any(|stage| {
        (!stage.holding || stage.stopped || stage.passes > 0).then(|| stage.passes = stage.passes.saturating_sub(1))
    })
    .await;
}

pub fn tab_opened(opener: i32, tab: i32) {
    update(|stage| {
        if stage.tabs.contains_key(&opener) && !stage.tabs.contains_key(&tab) {
            stage.tabs.insert(tab, TabState::default());
            stage.opened.push_back(tab);
        }
    });
}

pub fn tab_closed(tab: i32) {
    update(|stage| {
        stage.opened.retain(|opened| *opened != tab);
        stage.tabs.entry(tab).and_modify(|state| state.closed = true);
    });
}

pub fn listen() {
    debugger::on_event(|tab, method, parameters| {
        let followed = ["Page.", "Input.", "Network.requestWillBeSent", "Network.loading"];
        if followed.iter().any(|start| method.starts_with(start)) && !method.ends_with("ExtraInfo") {
            update(|stage| stage.tabs.get_mut(&tab).map(|state| state.note(tab, method, &parameters())));
        }
    });
    debugger::on_detach(|tab, cancelled| {
        update(|stage| {
            stage.stopped |= cancelled;
            if let Some(state) = stage.tabs.get_mut(&tab) {
                *state = TabState {
                    closed: state.closed,
                    is_popup: state.is_popup,
                    loads: state.loads,
                    ..TabState::default()
                };
            }
        });
    });
}

impl TabState {
    fn note(&mut self, tab: i32, method: &str, event: &Value) {
        let text = |name: &str| event[name].as_str().unwrap_or_default().to_owned();
        let in_main_frame = text("frameId") == self.main_frame;
        match method {
            "Page.frameRequestedNavigation" if in_main_frame && event["disposition"] == "currentTab" => {
                self.leaving_since = Some(now());
            }
            "Page.frameStartedLoading" if in_main_frame => {
                (self.loading, self.leaving_since, self.parsed_at) = (true, None, None)
            }
            "Page.frameStoppedLoading" if in_main_frame => (self.loading, self.leaving_since) = (false, None),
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
            "Page.javascriptDialogOpening" => self.dialog = Some(text("message")),
            "Page.javascriptDialogClosed" => self.dialog = None,
            "Page.fileChooserOpened" => self.chooser = Some(event["backendNodeId"].clone()),
            "Input.dragIntercepted" => self.drag = Some(event["data"].clone()),
            _ => {}
        }
    }
}
