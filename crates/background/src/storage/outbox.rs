//! Messages on their way to the broker. Each is stored until the broker has acknowledged it.

use crate::storage::log::unawaited;
use reenact_agent::{parts, wire};
use reenact_chrome::global::now;
use reenact_chrome::storage::LOCAL;
use reenact_model::time::Timestamp;
use reenact_mqtt::{Link, Refusal};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

pub const KEY_PREFIX: &str = "agent/out/";
const MOST_MESSAGES: usize = 20_000;
const MOST_BYTES: usize = 64 * 1024 * 1024;
const EVENTS_PER_SECOND: u32 = 50;
/// What a packet needs beside its topic and payload.
const HEADER_BYTES: usize = 16;
/// A broker that drops the connection over a smaller message than this has another reason.
const SMALL_BYTES: usize = 2048;
/// After a refusal for the quota, nothing is sent for this long, and then twice as long each time.
const QUOTA_PAUSE_MS: f64 = 1000.0;
/// Some brokers say the same when one subscriber's queue is full, and the others get the message each time.
const MOST_QUOTA_RETRIES: u32 = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutboundMessage {
    /// Under `{prefix}/{clientId}/`.
    pub topic: String,
    pub payload: String,
}

impl OutboundMessage {
    /// Whether no one asked for it. Those are rate-limited, and give way to answers.
    pub fn is_unasked(&self) -> bool {
        [wire::EVENTS, wire::SNAPSHOTS, wire::PLANS, wire::ASSERTIONS].contains(&self.topic.as_str())
    }
}

#[derive(Default)]
pub struct Outbox {
    outbound_messages: BTreeMap<u64, OutboundMessage>,
    bytes: usize,
    last: u64,
    /// Not sent on this connection: the answers, and what no one asked for.
    unsent: [BTreeSet<u64>; 2],
    /// The payloads of the letter that is going out.
    parts: VecDeque<(u64, String)>,
    /// For each unacknowledged packet, its letter and its size.
    flying: HashMap<u16, (u64, usize)>,
    /// The second, and how many events have gone in it.
    rate: (u64, u32),
    /// The packet size that a broker which announces none has been found to take.
    learned: Option<usize>,
    /// The letter that was in flight when the last connection broke.
    suspect: Option<u64>,
    /// How often the broker's quota has refused each letter, and until when nothing is sent.
    over_quota: HashMap<u64, u32>,
    paused_until: Timestamp,
}

thread_local!(static OUTBOX: RefCell<Outbox> = RefCell::default());

pub fn with<T>(act: impl FnOnce(&mut Outbox) -> T) -> T {
    OUTBOX.with_borrow_mut(act)
}

pub fn key(number: u64) -> String {
    format!("{KEY_PREFIX}{number}")
}

impl Outbox {
    pub fn len(&self) -> usize {
        self.outbound_messages.len()
    }

    /// What no one asked for may take up half, so that there is room for answers.
    pub fn has_room(&self, outbound: &OutboundMessage) -> bool {
        let share = if outbound.is_unasked() { 2 } else { 1 };
        self.outbound_messages.len() < MOST_MESSAGES / share
            && self.bytes + outbound.payload.len() <= MOST_BYTES / share
    }

    pub fn next_number(&mut self) -> u64 {
        self.last += 1;
        self.last
    }

    /// Takes a letter that has been stored.
    pub fn add(&mut self, number: u64, outbound: OutboundMessage) {
        (self.last, self.bytes) = (self.last.max(number), self.bytes + outbound.payload.len());
        self.unsent[usize::from(outbound.is_unasked())].insert(number);
        self.outbound_messages.insert(number, outbound);
    }

    fn forget(&mut self, number: u64) {
        self.over_quota.remove(&number);
        self.bytes -= self.outbound_messages.remove(&number).map_or(0, |outbound| outbound.payload.len());
        unawaited(LOCAL.remove(&[key(number)]));
    }

    /// Drops what the person no longer wants published.
    pub fn discard(&mut self, topics: &[&str]) {
        let unwanted = self.outbound_messages.iter().filter(|(_, outbound)| topics.contains(&outbound.topic.as_str()));
        unwanted.map(|(number, _)| *number).collect::<Vec<_>>().into_iter().for_each(|number| self.forget(number));
    }

    /// Publishes what may go now. Returns whether the rate limit holds something back.
    pub fn send(&mut self, link: &mut Link, root: &str, configured: Option<u32>) -> bool {
        let limits = [link.largest_packet(), configured.map(|bytes| bytes as usize), self.learned];
        let limit = limits.into_iter().flatten().fold(wire::MAX_MESSAGE_BYTES, usize::min);
        if now() < self.paused_until {
            return true;
        }
        while link.can_publish() {
            if let Some((number, payload)) = self.parts.pop_front() {
                let topic = self.outbound_messages.get(&number).map(|outbound| format!("{root}{}", outbound.topic));
                let packet = topic.and_then(|topic| link.publish(&topic, payload.as_bytes(), false));
                self.flying.extend(packet.map(|packet| (packet, (number, payload.len()))));
                continue;
            }
            let second = now().whole_ms() / 1000;
            self.rate = if self.rate.0 == second { self.rate } else { (second, 0) };
            let number = match self.unsent[0].pop_first() {
                None if self.rate.1 >= EVENTS_PER_SECOND => return !self.unsent[1].is_empty(),
                None => self.unsent[1].pop_first().inspect(|_| self.rate.1 += 1),
                answer => answer,
            };
            let Some(number) = number else { break };
            if let Some(outbound) = self.outbound_messages.get(&number) {
                let room = limit.saturating_sub(root.len() + outbound.topic.len() + HEADER_BYTES);
                self.parts.extend(parts::split(&outbound.payload, room).into_iter().map(|payload| (number, payload)));
            }
        }
        false
    }

    /// The broker has answered a packet. Returns what to tell the person, if it would not take it.
    pub fn published(&mut self, packet: u16, refusal: Option<Refusal>) -> Option<String> {
        let (number, size) = self.flying.remove(&packet)?;
        let outbound = self.outbound_messages.get(&number)?;
        let goes_again = match refusal {
            Some(Refusal::Other(_)) if size > SMALL_BYTES => {
                self.learned = Some(size / 2);
                true
            }
            Some(Refusal::Quota) => {
                let refusals = self.over_quota.entry(number).or_default();
                self.paused_until = now() + QUOTA_PAUSE_MS * f64::from(1 << *refusals);
                *refusals += 1;
                *refusals <= MOST_QUOTA_RETRIES
            }
            _ => false,
        };
        if goes_again {
            self.unsent[usize::from(outbound.is_unasked())].insert(number);
            self.flying.retain(|_, (other, _)| *other != number);
            self.parts.retain(|(other, _)| *other != number);
            return (refusal == Some(Refusal::Quota))
                .then(|| "The broker's quota is used up, so messages wait.".into());
        }
        let trouble = refusal.map(|reason| format!("The broker refused a message on {}: {reason}.", outbound.topic));
        if !self.flying.values().any(|(other, _)| *other == number)
            && self.parts.front().is_none_or(|(other, _)| *other != number)
        {
            self.forget(number);
        }
        trouble
    }

    /// All that is not acknowledged goes again. A letter that two connections in a row broke over goes in parts.
    pub fn connection_lost(&mut self) {
        let largest = self.flying.drain().map(|(_, flying)| flying).max_by_key(|(_, size)| *size);
        let largest = largest.filter(|(_, size)| *size > SMALL_BYTES);
        if let Some((_, size)) = largest.filter(|(number, _)| self.suspect == Some(*number)) {
            self.learned = Some(size / 4);
        }
        self.suspect = largest.map(|(number, _)| number);
        self.parts.clear();
        for (number, outbound) in &self.outbound_messages {
            self.unsent[usize::from(outbound.is_unasked())].insert(*number);
        }
    }

    /// The broker has ended the connection over its quota, and not over the size of what was in flight.
    pub fn was_over_quota(&mut self) {
        self.flying.clear();
        self.paused_until = now() + QUOTA_PAUSE_MS;
    }

    pub fn broker_changed(&mut self) {
        (self.learned, self.suspect) = (None, None);
    }
}
