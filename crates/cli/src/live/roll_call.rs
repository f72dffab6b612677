//! Asks the browsers to say that they are online, where the broker has sent no retained status. RabbitMQ and AWS IoT
//! send none to a wildcard.

use crate::broker::connection::{Post, now};
use reenact_agent::wire::{ROLL_CALL, ROLL_CALL_ANSWER};
use reenact_model::time::Timestamp;

/// Retained statuses have come by then.
const SILENCE_MS: f64 = 200.0;
/// A broker that ends a connection this soon after a call may not allow it.
const REFUSAL_MS: f64 = 2000.0;
/// How long the answers take.
pub const ANSWERS_MS: f64 = 400.0;

#[derive(Default)]
pub struct RollCall {
    /// On this connection.
    pub called: Option<Timestamp>,
    is_forbidden: bool,
}

impl RollCall {
    /// What to post, for a connection that has heard of no browser since it came up. `prefix` ends in a slash.
    pub fn posts(&mut self, prefix: &str, up_since: Timestamp) -> Vec<Post> {
        if self.called.is_some() || self.is_forbidden || now() - up_since < SILENCE_MS {
            return Vec::new();
        }
        self.called = Some(now());
        vec![
            Post::TryToSubscribe(format!("{prefix}{ROLL_CALL_ANSWER}")),
            Post::TryToPublish(format!("{prefix}{ROLL_CALL}")),
        ]
    }

    pub fn connection_lost(&mut self) {
        self.is_forbidden |= self.called.take().is_some_and(|called| now() - called < REFUSAL_MS);
    }
}
