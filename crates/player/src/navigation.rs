//! Loading pages, and waiting for what a step has set off.

use crate::Player;
use crate::driver::{Navigation, NavigationStart};
use crate::tab_state::TabState;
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
    pub(crate) async fn resolve(&self, path: &str) -> Result<String, Error> {
        match &self.plan.base_url {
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
        match self.attach().await {
            Ok(()) => self.load(Navigation::To(url.to_owned())).await,
            Err(_) => self.driver.navigate_unattached(self.tab(), url).await,
        }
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

    /// Waits for what a step set off: a page load, and the page's own requests. It never fails; the next step may.
    /// With `loads_before`, the step is known to load a page, though perhaps only after a while.
    pub(crate) async fn wait_for_load_state(&self, loads_before: Option<u32>) {
        let (tab, limit) = (self.tab(), self.now() + f64::from(self.timeout_ms.get()));
        let expected_until = self.now() + EXPECTED_LOAD_MS;
        while self.registry.with_tab(tab, |tab| tab.attached && !tab.closed) {
            let busy_until = self.registry.with_tab(tab, |tab| {
                let expected = loads_before.filter(|loads| tab.loads <= *loads).map(|_| expected_until);
                self.busy_until(tab, limit).max(expected.unwrap_or(Timestamp::EPOCH)).min(limit)
            });
            if busy_until <= self.now() {
                return;
            }
            self.driver.by(busy_until + 1.0, self.registry.next_change()).await;
        }
        // Without the debugger there are no events to follow.
        self.driver.sleep(2 * POLL_MS).await;
        while self.now() < limit && self.driver.tab(tab).await.is_ok_and(|tab| tab.is_loading) {
            self.driver.sleep(POLL_MS).await;
        }
    }

    /// Until when the tab is waited for, if nothing more happens in it.
    fn busy_until(&self, tab: &TabState, limit: Timestamp) -> Timestamp {
        let began = self.step.began.get();
        let leaving = tab.leaving_since.map(|since| since + LEAVING_MS);
        let loading = tab.loading.then(|| tab.parsed_at.map_or(limit, |parsed| parsed + LOAD_GRACE_MS));
        // A page that polls always has a request under way.
        let still_counts = self.now() - began < 2.0 * REQUEST_GRACE_MS;
        let requests = tab.requests.values().filter(|since| **since >= began && still_counts);
        leaving
            .into_iter()
            .chain(loading)
            .chain(requests.map(|since| *since + REQUEST_GRACE_MS))
            .fold(Timestamp::EPOCH, Timestamp::max)
    }
}
