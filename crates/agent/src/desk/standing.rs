//! What outlasts a request: shared and owned tabs, the running test, the rate limit's count and the refs' documents.

use crate::card::FailedCard;
use crate::lifecycle::Lifecycle;
use crate::policy::Policy;
use crate::sharing::{Scope, Sharing};
use reenact_protocol::outline;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const MINUTE_S: u64 = 60;
const DOCUMENTS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    pub sharing: Sharing,
    pub lifecycle: Lifecycle,
    /// The agent's own tab that it used last, and when.
    pub latest_own: Option<(i32, f64)>,
    /// The window that agents' tabs open in.
    pub window: Option<i32>,
    /// Accepted cards whose work failed, the oldest first, until the person dismisses them.
    pub failed_cards: Vec<FailedCard>,
    /// Automatic actions of the last minute, by second.
    spent: VecDeque<(u64, u32)>,
    /// The letters of refs, each with its tab and frame.
    documents: VecDeque<(String, i32, i32)>,
    prefixes: u32,
}

impl Standing {
    pub fn scope<'a>(&'a self, policy: &'a Policy) -> Scope<'a> {
        Scope { policy, sharing: &self.sharing }
    }

    pub(super) fn browser_restarted(&mut self, now: f64) {
        self.lifecycle.browser_restarted(now as u64);
        *self = Self {
            lifecycle: std::mem::take(&mut self.lifecycle),
            prefixes: self.prefixes % 17_576,
            ..Self::default()
        };
    }

    /// An agent opened a tab, directly or from `opener`.
    pub fn tab_opened(&mut self, tab: i32, opener: Option<i32>) {
        self.sharing.own(tab);
        self.lifecycle.tab_opened(tab, opener);
    }

    /// A tab has closed, or the person has taken it back.
    pub fn tab_left(&mut self, tab: i32) {
        self.sharing.release(tab);
        self.lifecycle.tab_left(tab);
        self.latest_own.take_if(|(own, _)| *own == tab);
    }

    /// When the rate limit next allows an action, if that is not now.
    pub fn next_action(&self, policy: &Policy, now: f64) -> Option<f64> {
        let (limit, mut count) = (policy.rate_limit.actions_per_minute?, 0u32);
        let reaches = |(_, actions): &&(u64, u32)| {
            count = count.saturating_add(*actions);
            count >= limit
        };
        let (second, _) = self.spent.iter().rev().find(reaches)?;
        // A clock that was set back must not stop all work.
        Some(((second + MINUTE_S + 1) * 1000) as f64).filter(|free| (now..now + 62_000.0).contains(free) && *free > now)
    }

    /// Counts an automatic action, or says when to try again.
    pub fn spend(&mut self, policy: &Policy, now: f64) -> Result<(), f64> {
        if let Some(free) = self.next_action(policy, now) {
            return Err(free);
        }
        let second = now as u64 / 1000;
        self.spent.retain(|(earlier, _)| (second.saturating_sub(MINUTE_S)..=second).contains(earlier));
        match self.spent.back_mut() {
            _ if policy.rate_limit.actions_per_minute.is_none() => {}
            Some((last, actions)) if *last == second => *actions += 1,
            _ => self.spent.push_back((second, 1)),
        }
        Ok(())
    }

    /// Letters that no document has yet, for one that has none.
    pub fn new_prefix(&mut self) -> String {
        self.prefixes = self.prefixes.wrapping_add(1);
        outline::prefix(self.prefixes.wrapping_sub(1))
    }

    pub fn note_document(&mut self, prefix: String, tab: i32, frame: i32) {
        if self.documents.iter().any(|known| *known == (prefix.clone(), tab, frame)) {
            return;
        }
        self.documents.retain(|(known, ..)| *known != prefix);
        self.documents.drain(..self.documents.len().saturating_sub(DOCUMENTS));
        self.documents.push_back((prefix, tab, frame));
    }

    /// The tab and frame that a ref is from.
    pub fn document(&self, reference: &str) -> Option<(i32, i32)> {
        let prefix = outline::prefix_of(reference)?;
        self.documents.iter().find(|(known, ..)| known == prefix).map(|(_, tab, frame)| (*tab, *frame))
    }
}
