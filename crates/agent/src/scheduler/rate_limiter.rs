//! Counts automatic actions against the policy's limit for a minute.

use crate::policy::Policy;
use reenact_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const MINUTE_S: u64 = 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RateLimiter {
    /// Automatic actions of the last minute, by second.
    spent: VecDeque<(u64, u32)>,
}

impl RateLimiter {
    /// When the rate limit next allows an action, if that is not now.
    pub fn next_action(&self, policy: &Policy, now: Timestamp) -> Option<Timestamp> {
        let (limit, mut count) = (policy.rate_limit.actions_per_minute?, 0u32);
        let reaches = |(_, actions): &&(u64, u32)| {
            count = count.saturating_add(*actions);
            count >= limit
        };
        let (second, _) = self.spent.iter().rev().find(reaches)?;
        // A clock that was set back must not stop all work.
        Some(Timestamp(((second + MINUTE_S + 1) * 1000) as f64))
            .filter(|free| (now..now + 62_000.0).contains(free) && *free > now)
    }

    /// Counts an automatic action, or says when to try again.
    pub fn spend(&mut self, policy: &Policy, now: Timestamp) -> Result<(), Timestamp> {
        if let Some(free) = self.next_action(policy, now) {
            return Err(free);
        }
        let second = now.whole_ms() / 1000;
        self.spent.retain(|(earlier, _)| (second.saturating_sub(MINUTE_S)..=second).contains(earlier));
        match self.spent.back_mut() {
            _ if policy.rate_limit.actions_per_minute.is_none() => {}
            Some((last, actions)) if *last == second => *actions += 1,
            _ => self.spent.push_back((second, 1)),
        }
        Ok(())
    }
}
