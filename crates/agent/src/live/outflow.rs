//! The sending half of a session: numbers, credits, priorities, and what is kept until it is acknowledged.

use super::message::{Message, Type};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Past this, the oldest unacknowledged message is forgotten. A repeat of its call still gets the answer.
const MOST_UNACKNOWLEDGED: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Outflow {
    seq: u64,
    /// `None` until the peer has sent `flow_control`.
    credits: Option<u64>,
    /// Waiting to be sent, by priority, each with its size.
    held: [VecDeque<(Message, usize)>; 4],
    held_bytes: usize,
    /// Each line with its number.
    unacknowledged: VecDeque<(u64, String)>,
    unacknowledged_bytes: usize,
}

impl Outflow {
    pub fn push(&mut self, message: Message) {
        let size = message.line().len();
        self.held_bytes += size;
        self.held[message.kind.priority()].push_back((message, size));
    }

    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    pub fn set_credits(&mut self, credits: Option<u64>) {
        self.credits = credits;
    }

    pub fn is_throttled(&self) -> bool {
        self.credits == Some(0)
    }

    pub fn acknowledge(&mut self, seq: u64) {
        let at = self.unacknowledged.iter().position(|(own, _)| *own == seq);
        self.unacknowledged_bytes -= at.and_then(|at| self.unacknowledged.remove(at)).map_or(0, |(_, line)| line.len());
    }

    pub fn unacknowledged(&self) -> impl Iterator<Item = &String> {
        self.unacknowledged.iter().map(|(_, line)| line)
    }

    /// The type of the most urgent message that is waiting.
    pub fn next_kind(&self) -> Option<Type> {
        self.held.iter().find_map(VecDeque::front).map(|(message, _)| message.kind)
    }

    /// The next line that may go. Up to `keep` bytes are kept for a replay.
    pub fn pop(&mut self, keep: usize) -> Option<String> {
        let allowed = if self.is_throttled() { 1 } else { self.held.len() };
        let (mut message, size) = self.held[..allowed].iter_mut().find_map(VecDeque::pop_front)?;
        self.held_bytes -= size;
        self.credits = self.credits.map(|credits| credits - u64::from(message.kind.priority() > 0));
        self.seq += 1;
        message.seq = Some(self.seq);
        let line = message.line();
        if message.ack_required {
            self.unacknowledged_bytes += line.len();
            self.unacknowledged.push_back((self.seq, line.clone()));
        }
        while self.unacknowledged.len() > MOST_UNACKNOWLEDGED || self.unacknowledged_bytes > keep {
            self.unacknowledged_bytes -= self.unacknowledged.pop_front().map_or(0, |(_, line)| line.len());
        }
        Some(line)
    }
}
