//! The run's tabs: attaching to them, moving between them and through their history, and waiting for their pages.

use super::Player;
use super::stage::{self, Runner};
use crate::{browser_error, frames};
use reenact_chrome::global::{now, sleep, within};
use reenact_chrome::{debugger, tabs};
use reenact_model::step::TabMove;
use reenact_model::{Code, Error, address};
use reenact_protocol::page::ToPage;
use serde_json::{Value, json};

/// How long a navigation that the page asked for may take to begin.
const LEAVING_MS: f64 = 500.0;
/// How long a parsed page's images and late scripts are waited for.
const LOAD_GRACE_MS: f64 = 1000.0;
/// How long a request that a step set off is waited for. It may be a long poll.
const REQUEST_GRACE_MS: f64 = 2000.0;
/// How long a step that loaded a page or opened a tab when it was recorded has to do so again.
const CONSEQUENCE_MS: f64 = 3000.0;
/// How long a popup has to close itself.
const CLOSING_MS: f64 = 700.0;
const LINGER_MS: u32 = 3000;

impl Player {
    /// Attaches the debugger unless it is. Returns whether the tab takes trusted input.
    pub(super) async fn attach(&self) -> bool {
        let tab = self.tab.get();
        let resize = || {
            let size = self.viewport.filter(|_| {
                stage::with_tab(tab, |state| !state.is_popup && !std::mem::replace(&mut state.sized, true))
            })?;
            let metrics =
                json!({ "width": size.width, "height": size.height, "deviceScaleFactor": 0, "mobile": false });
            Some(debugger::send(tab, "Emulation.setDeviceMetricsOverride", &metrics))
        };
        if stage::with_tab(tab, |state| state.attached) {
            if let Some(resized) = resize() {
                within(frames::PATIENCE_MS, resized).await;
            }
            return true;
        }
        if let Err(failure) = debugger::attach(tab).await {
            stage::with_tab(tab, |state| state.refusal = Some(failure.0));
            return false;
        }
        stage::with_tab(tab, |state| (state.attached, state.refusal) = (true, None));
        let send = |method, parameters| debugger::send(tab, method, &parameters);
        let tree = send("Page.getFrameTree", json!({}));
        let enabled = futures::future::join_all(resize().into_iter().chain([
            send("Page.enable", json!({})),
            send("Network.enable", json!({ "maxTotalBufferSize": 0, "maxPostDataSize": 0 })),
            // Or a window that lacks the focus fires no focus events and draws no frames.
            send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
        ]));
        if let Some(Ok(tree)) = within(frames::PATIENCE_MS, tree).await {
            stage::with_tab(tab, |state| {
                state.main_frame = tree["frameTree"]["frame"]["id"].as_str().unwrap_or_default().into()
            });
            enabled.await;
        } else {
            // The debugger tells of no crash that came before it.
            let crashed = tabs::get(tab).await.is_ok_and(|tab| tab.has_crashed());
            stage::with_tab(tab, |state| {
                state.silent = !crashed;
                state.crashed = crashed;
                state.lacks_events = crashed;
            });
        }
        true
    }

    /// Sends a DevTools command to the current tab.
    pub(super) async fn cdp(&self, method: &str, parameters: Value) -> Result<Value, Error> {
        if !self.attach().await {
            let reason = stage::with_tab(self.tab.get(), |state| state.refusal.clone()).unwrap_or_default();
            let cause = match reason.contains("chrome-extension://") {
                true => {
                    "Another extension, such as a password manager, has put a frame in this page. Turn it off for \
                        this site"
                }
                false => reason.trim_end_matches('.'),
            };
            return Err(Error::new(Code::Unsupported, format!("Chrome allows no trusted input here. {cause}.")));
        }
        debugger::send(self.tab.get(), method, &parameters).await.map_err(browser_error)
    }

    pub(super) async fn enter_tab(&self, number: u32, tab: i32) -> Result<(), Error> {
        let closed = |_| Error::new(Code::Browser, format!("Tab {} is closed.", number.saturating_add(1)));
        let is_taken = stage::with_tab(tab, |state| {
            state.uses += 1;
            *state.runner.get_or_insert(self.runner) != self.runner
        });
        if is_taken {
            return Err(Error::new(Code::WrongState, "Another run is using that tab."));
        }
        if !self.locks.borrow().contains_key(&tab) {
            let lock = frames::lock(tab).lock_owned().await;
            self.locks.borrow_mut().insert(tab, lock);
        }
        let window = match tabs::get(tab).await.map_err(closed)? {
            shown if shown.active => shown.window_id,
            _ => tabs::activate(tab).await.map_err(closed)?.window_id,
        };
        let first = self.tabs.borrow().values().next().copied().unwrap_or(tab);
        self.tabs.borrow_mut().insert(number, tab);
        self.tab.set(tab);
        // A popup has the size that its page gave it.
        let is_popup = first != tab && tabs::get(first).await.is_ok_and(|first| first.window_id != window);
        stage::with_tab(tab, |state| state.is_popup = is_popup);
        self.attach().await;
        Ok(())
    }

    pub(super) async fn open_tab(&self, number: u32) -> Result<(), Error> {
        let tab = match self.runner {
            Runner::Person => tabs::create("about:blank").await.map_err(browser_error)?.id,
            Runner::Agent(_) => crate::agent::tabs::open(false).await?,
        };
        self.enter_tab(number, tab).await
    }

    async fn next_opened(&self, deadline: f64) -> Option<i32> {
        within(
            (deadline - now()).max(0.0) as u32,
            stage::until_any(|stage| stage.runs.get_mut(&self.runner)?.opened.pop_front()),
        )
        .await
    }

    /// Gives a number to the tab that the last step opened. If it opens later, the step that needs it waits.
    pub(super) async fn claim_tab(&self, number: u32) {
        if let Some(tab) = self.next_opened(now() + CONSEQUENCE_MS).await {
            self.tabs.borrow_mut().insert(number, tab);
        }
    }

    pub(super) async fn move_tab(&self, how: TabMove, number: u32) -> Result<(), Error> {
        let known = self.tabs.borrow().get(&number).copied();
        match (how, known) {
            (TabMove::Open, _) => self.open_tab(number).await,
            (TabMove::Switch, Some(tab)) => self.enter_tab(number, tab).await,
            (TabMove::Switch, None) => match self.next_opened(self.deadline()).await {
                Some(tab) => self.enter_tab(number, tab).await,
                None => Err(Error::new(Code::ElementNotFound, "No page opened a tab.")),
            },
            (TabMove::Close, Some(tab)) => {
                if stage::until(tab, now() + CLOSING_MS, |state| state.closed.then_some(())).await.is_none() {
                    self.may_close(tab).await?;
                    // It fails only if the tab has closed after all.
                    _ = tabs::remove(tab).await;
                }
                Ok(())
            }
            (TabMove::Close, None) => Err(Error::new(Code::InvalidTest, "That tab was never opened.")),
        }
    }

    pub(super) async fn current_address(&self) -> String {
        frames::address_of(self.tab.get()).await.unwrap_or_default()
    }

    /// An address in the test as a whole one: against the base URL, else against the tab's origin.
    pub(super) async fn resolve(&self, path: &str) -> Result<String, Error> {
        match &self.plan.base_url {
            // As in the exports, a base with a path is a prefix.
            Some(base) if path.starts_with('/') && !path.starts_with("//") => {
                address::resolve(&format!("{}{path}", base.trim_end_matches('/')), None)
            }
            Some(base) => address::resolve(path, Some(&format!("{}/", base.trim_end_matches('/')))),
            None => address::resolve(path, address::origin(&self.current_address().await).as_deref()),
        }
    }

    /// Starts something that loads a page, and waits until it has arrived.
    async fn travel(&self, start: impl Future<Output = Result<Value, Error>>) -> Result<(), Error> {
        let (tab, loads) = (self.tab.get(), stage::with_tab(self.tab.get(), |state| state.loads));
        let slow = || {
            Error::new(
                Code::NavigationFailed,
                format!("The page did not answer within {} s.", f64::from(self.timeout_ms.get()) / 1000.0),
            )
        };
        self.acted.set(true);
        let started = within(self.timeout_ms.get(), start).await.ok_or_else(slow)??;
        if started["isDownload"] == true {
            return Ok(());
        }
        if let Some(reason) = started["errorText"].as_str().filter(|reason| !reason.is_empty()) {
            return Err(Error::new(Code::NavigationFailed, format!("The page did not load: {reason}.")));
        }
        if stage::with_tab(tab, |state| state.lacks_events) {
            return self.attach_once_loaded().await.then_some(()).ok_or_else(slow);
        }
        stage::until(tab, self.deadline(), |state| (state.loads > loads || !state.attached).then_some(()))
            .await
            .ok_or_else(slow)
    }

    /// Attaches afresh to a tab that is coming back from a crash. Returns whether its page loaded in time.
    async fn attach_once_loaded(&self) -> bool {
        let tab = self.tab.get();
        while tabs::get(tab).await.is_ok_and(|tab| tab.status != "complete") {
            if now() > self.deadline() {
                return false;
            }
            sleep(50).await;
        }
        _ = debugger::detach(tab).await;
        stage::with_tab(tab, |state| *state = state.detached());
        self.attach().await;
        true
    }

    pub(super) async fn navigate(&self, url: &str) -> Result<(), Error> {
        self.admit(url).await?;
        if self.attach().await {
            return self.travel(self.cdp("Page.navigate", json!({ "url": url }))).await;
        }
        tabs::open(self.tab.get(), url).await.map_err(browser_error)
    }

    pub(super) async fn reload(&self) -> Result<(), Error> {
        self.travel(async { tabs::reload(self.tab.get()).await.map(|()| Value::Null).map_err(browser_error) }).await
    }

    /// Not `tabs.goBack`, which skips pages that Chrome thinks no one interacted with.
    pub(super) async fn traverse(&self, by: i64) -> Result<(), Error> {
        let history = self.cdp("Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"].as_i64().and_then(|at| usize::try_from(at + by).ok());
        let entry = index.and_then(|index| history["entries"].get(index)).filter(|entry| entry["url"] != "about:blank");
        let entry = entry.ok_or_else(|| Error::new(Code::NavigationFailed, "The tab's history has no page there."))?;
        self.admit(entry["url"].as_str().unwrap_or_default()).await?;
        self.travel(self.cdp("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] }))).await
    }

    /// Waits for what a step set off: a page load, and the page's own requests. It never fails; the next step may.
    /// With `loaded_before`, the step is known to load a page, though perhaps only after a while.
    pub(super) async fn settle(&self, loaded_before: Option<u32>) {
        let (tab, limit) = (self.tab.get(), now() + f64::from(self.timeout_ms.get()));
        let expected_until = now() + CONSEQUENCE_MS;
        loop {
            let (busy_until, attached) = stage::with_tab(tab, |state| {
                let expected = loaded_before.filter(|loads| state.loads <= *loads).map(|_| expected_until);
                let leaving = state.leaving_since.map(|since| since + LEAVING_MS);
                let loading = state.loading.then(|| state.parsed_at.map_or(limit, |parsed| parsed + LOAD_GRACE_MS));
                let own = state
                    .requests
                    .values()
                    .filter(|since| **since >= self.began.get() && now() - self.began.get() < 2.0 * REQUEST_GRACE_MS);
                let waits =
                    [expected, leaving, loading].into_iter().flatten().chain(own.map(|since| since + REQUEST_GRACE_MS));
                (waits.fold(0.0, f64::max).min(limit), state.attached && !state.closed)
            });
            if !attached {
                break;
            }
            if busy_until <= now() {
                return;
            }
            let mut looks = 0..;
            stage::until(tab, busy_until + 1.0, |_| looks.next().filter(|look| *look > 0)).await;
        }
        // Without the debugger there are no events to follow.
        sleep(100).await;
        while now() < limit && tabs::get(tab).await.is_ok_and(|tab| tab.status == "loading") {
            sleep(50).await;
        }
    }

    pub(super) fn has_crashed(&self) -> bool {
        stage::with_tab(self.tab.get(), |state| state.crashed)
    }

    /// Whether the page has nothing under way that could still bring the element.
    pub(super) fn is_quiet(&self) -> bool {
        stage::with_tab(self.tab.get(), |state| !state.loading && state.requests.is_empty())
    }
}

/// Ends a run. The debugger stays a while in an agent's tabs, since its next step is likely to come soon, and for as
/// long as a dialog is open, since only one that was attached before can answer it.
pub async fn dismiss(runner: Runner) {
    for tab in stage::tabs_of(runner) {
        super::intercept::lift(tab).await;
        if stage::with_tab(tab, |state| !state.closed && state.dialog.is_none()) {
            frames::all(tab).await.into_iter().for_each(|frame| frame.post(&ToPage::Release));
        }
        let stopped = stage::with_run(runner, |run| run.stopped);
        let (uses, stays) = stage::with_tab(tab, |state| {
            (state.runner, state.troubles) = (None, None);
            (state.uses, runner != Runner::Person && state.attached && !state.sized && !state.closed && !stopped)
        });
        if !stays {
            leave(tab).await;
            continue;
        }
        wasm_bindgen_futures::spawn_local(async move {
            loop {
                sleep(LINGER_MS).await;
                match stage::update(|stage| {
                    stage.tabs.get(&tab).map(|state| (state.uses, state.dialog.is_some() && !state.closed))
                }) {
                    Some((now, true)) if now == uses => {}
                    Some((now, false)) if now == uses => return leave(tab).await,
                    _ => return,
                }
            }
        });
    }
    stage::update(|stage| {
        stage.runs.remove(&runner);
        stage.tabs.retain(|_, state| state.runner.is_some() || state.attached);
    });
}

async fn leave(tab: i32) {
    if stage::update(|stage| stage.tabs.remove(&tab)).is_some_and(|state| state.attached) {
        _ = debugger::detach(tab).await;
    }
}
