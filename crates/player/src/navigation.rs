//! Loading pages, and waiting for what a step has set off.

use crate::Player;
use crate::driver::{Navigation, NavigationStart};
use crate::tab_state::TabState;
use reenact_model::effect::observed::{Request, RequestKind};
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, address};

/// How long a navigation that the page asked for may take to begin.
const LEAVING_MS: f64 = 500.0;
/// How long a parsed page's images and late scripts are waited for.
const LOAD_GRACE_MS: f64 = 1000.0;
/// How long a request that a step set off is waited for. It may be a long poll.
const REQUEST_GRACE_MS: f64 = 2000.0;
/// How long a step that loaded a page when it was recorded has to do so again.
const EXPECTED_LOAD_MS: f64 = 3000.0;
const POLL_MS: u32 = 50;

impl Player {
    /// An address in the test as a whole one: against the base URL, else against the tab's origin.
    /// A flow that was recorded on another site has its own base URL.
    pub async fn resolve(&self, path: &str) -> Result<String, Error> {
        let flows = self.scope.borrow().flows();
        let of_flow =
            flows.iter().rev().find_map(|flow| self.plan.test.flow(flow.as_deref()).details.base_url.as_ref());
        let is_elsewhere =
            |base: &&String| address::origin(base) != self.plan.base_url.as_deref().and_then(address::origin);
        match of_flow.filter(is_elsewhere).or(self.plan.base_url.as_ref()) {
            // As in the exports, a base with a path is a prefix.
            Some(base) if path.starts_with('/') && !path.starts_with("//") => {
                address::resolve(&format!("{}{path}", base.trim_end_matches('/')), None)
            }
            Some(base) => address::resolve(path, Some(&format!("{}/", base.trim_end_matches('/')))),
            None => address::resolve(path, address::origin(&self.current_address().await).as_deref()),
        }
    }

    pub(crate) async fn navigate(&self, url: &str) -> Result<(), Error> {
        self.check_origin(url).await?;
        let Err(refusal) = self.attach().await else { return self.load(Navigation::To(url.to_owned())).await };
        self.require_no_routes(&refusal)?;
        self.driver.navigate_unattached(self.tab(), url).await?;
        // The refusal may have been for the page that it has left, such as a new tab's.
        self.input_or_fallback().await.map(drop)
    }

    pub(crate) async fn reload(&self) -> Result<(), Error> {
        self.load(Navigation::Reload).await
    }

    pub(crate) async fn traverse_history(&self, offset: i64) -> Result<(), Error> {
        let entry = self.driver.history_entry(self.tab(), offset).await?.filter(|entry| entry.url != "about:blank");
        let entry = entry.ok_or_else(|| Error::new(Code::NavigationFailed, "The tab's history has no page there."))?;
        self.check_origin(&entry.url).await?;
        self.load(Navigation::History(entry)).await
    }

    /// Starts a navigation, and waits until the tab has come to its address.
    async fn load(&self, navigation: Navigation) -> Result<(), Error> {
        let (tab, loads) = (self.tab(), self.with_tab(|tab| tab.loads));
        let timeout_ms = self.timeout_ms.get();
        let seconds = f64::from(timeout_ms) / 1000.0;
        let too_slow = || Error::new(Code::NavigationFailed, format!("The page did not answer within {seconds} s."));
        self.attach().await.or_else(|refusal| self.require_no_routes(&refusal))?;
        self.step.acted.set(true);
        let start =
            self.driver.within(timeout_ms, self.driver.navigate(tab, &navigation)).await.ok_or_else(too_slow)??;
        if start == NavigationStart::Download {
            return Ok(());
        }
        if self.with_tab(|tab| tab.lacks_events) {
            return self.reattach_once_loaded(tab).await.then_some(()).ok_or_else(too_slow);
        }
        let has_arrived = |tab: &mut TabState| (tab.loads > loads || !tab.attached).then_some(());
        self.until(tab, self.deadline(), has_arrived).await.ok_or_else(too_slow)
    }

    /// For a tab that is coming back from a crash. Returns whether its page loaded in time.
    async fn reattach_once_loaded(&self, tab: TabId) -> bool {
        while self.driver.tab(tab).await.is_ok_and(|tab| !tab.has_loaded) {
            if self.now() > self.deadline() {
                return false;
            }
            self.driver.sleep(POLL_MS).await;
        }
        self.driver.reattach(tab).await;
        true
    }

    /// For a step that has no effect: waits for a page load, and the page's own requests. It never fails; the next
    /// step may. With `loads_before`, the step is known to load a page, though perhaps only after a while.
    pub(crate) async fn wait_for_load_state(&self, loads_before: Option<u32>, awaits_requests: bool) {
        let (began, expected_until) = (self.step.began.get(), self.now() + EXPECTED_LOAD_MS);
        let lacks_load = |tab: &TabState| loads_before.is_some_and(|loads| tab.loads <= loads);
        let last_request = |tab: &TabState| {
            tab.requests.values().copied().filter(|since| awaits_requests && *since >= began).reduce(Timestamp::max)
        };
        self.wait_while_busy(|tab, limit| {
            let loading = tab.loading.then(|| tab.parsed_at.map_or(limit, |parsed| parsed + LOAD_GRACE_MS));
            // A page that polls always has a request under way.
            let request = last_request(tab).filter(|_| self.now() - began < 2.0 * REQUEST_GRACE_MS);
            let ends =
                [loading, request.map(|since| since + REQUEST_GRACE_MS), lacks_load(tab).then_some(expected_until)];
            ends.into_iter().flatten().reduce(Timestamp::max)
        })
        .await;
        let awaited = self.with_tab(|tab| match tab {
            _ if !tab.attached || tab.closed => None,
            _ if lacks_load(tab) => Some("the page that it loaded when it was recorded"),
            _ if tab.loading && tab.parsed_at.is_none() => Some("the page that was loading"),
            _ => last_request(tab).map(|_| "the answer to a request that it set off"),
        });
        self.report_given_up(awaited);
    }

    /// After a step's effect: a page that it has loaded must be parsed and have its scripts, or it would not take the
    /// next step's input. `began` is when the step did.
    pub(crate) async fn wait_until_usable(&self, began: Timestamp) {
        let is_own_script = |request: &Request| request.kind == RequestKind::Script && request.began >= began;
        let awaited = |tab: &TabState| match tab {
            _ if tab.loading && tab.parsed_at.is_none() => Some("the page that was loading"),
            _ => tab
                .request_log
                .0
                .iter()
                .any(|request| is_own_script(request) && request.end.is_none())
                .then_some("a script that it set off"),
        };
        self.wait_while_busy(|tab, limit| {
            // Many pages start on their load event, which an image of another site can hold up without end.
            let starting = tab.parsed_at.filter(|_| tab.loading).map(|parsed| parsed + LOAD_GRACE_MS);
            awaited(tab).map(|_| limit).or(starting)
        })
        .await;
        self.report_given_up(self.with_tab(|tab| awaited(tab).filter(|_| tab.attached && !tab.closed)));
    }

    fn report_given_up(&self, awaited: Option<&str>) {
        if let Some(awaited) = awaited {
            self.note(&format!("{} went on without {awaited}.", self.step.name.borrow()));
        }
    }

    /// `busy_until` says until when the tab is waited for if nothing more happens in it. It is given the latest time.
    async fn wait_while_busy(&self, busy_until: impl Fn(&TabState, Timestamp) -> Option<Timestamp>) {
        let (tab, limit) = (self.tab(), self.now() + f64::from(self.timeout_ms.get()));
        while self.registry.with_tab(tab, |tab| tab.attached && !tab.closed) {
            let end = self.registry.with_tab(tab, |tab| {
                let leaving = tab.leaving_since.map(|since| since + LEAVING_MS);
                busy_until(tab, limit).into_iter().chain(leaving).fold(Timestamp::EPOCH, Timestamp::max).min(limit)
            });
            if end <= self.now() {
                return;
            }
            self.driver.by(end + 1.0, self.registry.next_change()).await;
        }
        // Without the debugger there are no events to follow.
        self.driver.sleep(2 * POLL_MS).await;
        while self.now() < limit && self.driver.tab(tab).await.is_ok_and(|tab| tab.is_loading) {
            self.driver.sleep(POLL_MS).await;
        }
    }
}
