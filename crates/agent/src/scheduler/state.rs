//! What outlasts a request: shared and owned tabs, the running test, the rate limit's count and the refs' documents.

use super::{RateLimiter, RefRegistry};
use crate::card::FailedCard;
use crate::lifecycle::Lifecycle;
use crate::policy::Policy;
use crate::sharing::{Scope, SharedTabs};
use reenact_model::id::{TabId, WindowId};
use reenact_model::time::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SchedulerState {
    pub sharing: SharedTabs,
    pub lifecycle: Lifecycle,
    /// The agent's own tab that it used last, and when.
    pub latest_own: Option<(TabId, Timestamp)>,
    /// The window that agents' tabs open in.
    pub window: Option<WindowId>,
    /// Accepted cards whose work failed, the oldest first, until the person dismisses them.
    pub failed_cards: Vec<FailedCard>,
    #[serde(flatten)]
    pub rate_limiter: RateLimiter,
    #[serde(flatten)]
    pub refs: RefRegistry,
}

impl SchedulerState {
    pub fn scope<'a>(&'a self, policy: &'a Policy) -> Scope<'a> {
        Scope { policy, sharing: &self.sharing }
    }

    pub(super) fn browser_restarted(&mut self, now: Timestamp) {
        self.lifecycle.browser_restarted(now.whole_ms());
        *self = Self {
            lifecycle: std::mem::take(&mut self.lifecycle),
            refs: self.refs.after_browser_restart(),
            ..Self::default()
        };
    }

    /// An agent opened a tab, directly or from `opener`.
    pub fn tab_opened(&mut self, tab: TabId, opener: Option<TabId>) {
        self.sharing.own(tab);
        self.lifecycle.tab_opened(tab, opener);
    }

    /// A tab has closed, or the person has taken it back.
    pub fn tab_left(&mut self, tab: TabId) {
        self.sharing.release(tab);
        self.lifecycle.tab_left(tab);
        self.latest_own.take_if(|(own, _)| *own == tab);
    }
}
