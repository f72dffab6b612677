//! What the side panel shows of live sessions: the agent's text, its calls, and what was typed to it.

use super::{Message, Type};
use crate::proposal::Route;
use crate::scheduler::{Job, Phase, Scheduler};
use crate::wire::{Report, Status};
use reenact_model::text::shorten;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const MOST_ENTRIES: usize = 100;
const LONGEST_BYTES: usize = 16 * 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    /// `open` while its message is still streaming.
    Agent {
        open: bool,
    },
    /// Input that a client passed on.
    Client,
    Person,
    /// `status` is absent while the call waits for its turn or runs.
    Call {
        id: String,
        status: Option<Status>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub session: String,
    pub speaker: Speaker,
    pub text: String,
    /// Why a call failed or was not run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The call waits behind others.
    #[serde(default, skip_serializing_if = "reenact_model::json::is_default")]
    pub is_queued: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    pub entries: VecDeque<Entry>,
}

impl Transcript {
    pub fn add(&mut self, session: &str, speaker: Speaker, text: &str) {
        self.entries.drain(..self.entries.len().saturating_sub(MOST_ENTRIES));
        let (session, text) = (session.to_owned(), shorten(text, LONGEST_BYTES));
        self.entries.push_back(Entry { session, speaker, text, reason: None, is_queued: false });
    }

    fn latest(&mut self, session: &str, wanted: impl Fn(&Speaker) -> bool) -> Option<&mut Entry> {
        self.entries.iter_mut().rev().find(|entry| entry.session == session && wanted(&entry.speaker))
    }

    pub fn show(&mut self, message: &Message) {
        let (session, streaming) = (&message.session_id, Speaker::Agent { open: true });
        let delta = message.get("delta")["text"].as_str().unwrap_or_default();
        match (message.kind, self.latest(session, |speaker| *speaker == streaming)) {
            (Type::UserInput, _) => self.add(session, Speaker::Client, message.text("content")),
            (Type::ContentBlockDelta, Some(entry)) if entry.text.len() < LONGEST_BYTES => {
                entry.text += &shorten(delta, LONGEST_BYTES)
            }
            (Type::ContentBlockDelta, _) => self.add(session, streaming, delta),
            (Type::ContentBlockStart, Some(entry)) => entry.text.push('\n'),
            (Type::MessageStart | Type::MessageStop, Some(entry)) => entry.speaker = Speaker::Agent { open: false },
            _ => {}
        }
    }

    fn call(&mut self, session: &str, call: &str) -> Option<&mut Entry> {
        self.latest(session, |speaker| matches!(speaker, Speaker::Call { id, .. } if id == call))
    }

    pub fn call_reported(&mut self, session: &str, call: &str, report: &Report) {
        if let Some(entry) = self.call(session, call) {
            entry.speaker = Speaker::Call { id: call.to_owned(), status: Some(report.status) };
            entry.reason = report.error.as_ref().map(|error| shorten(&error.message, LONGEST_BYTES));
        }
    }

    /// Has a call say what it did, now that its elements have been found.
    pub fn call_did(&mut self, session: &str, call: &str, words: &str) {
        if let Some(entry) = self.call(session, call) {
            entry.text = shorten(words, LONGEST_BYTES);
        }
    }

    /// With each unfinished call in the state that the scheduler has for it now.
    pub fn as_it_stands(&self, scheduler: &Scheduler) -> Self {
        let mut now = self.clone();
        for (_, Job { proposal, phase, .. }) in scheduler.jobs() {
            let Route { id, session: Some(session) } = &proposal.route else { continue };
            let Some(entry) = now.call(session, id) else { continue };
            let status = matches!(phase, Phase::Asking(_)).then_some(Status::Pending);
            entry.speaker = Speaker::Call { id: id.clone(), status };
            entry.is_queued = matches!(phase, Phase::Queued { .. });
        }
        now
    }
}
