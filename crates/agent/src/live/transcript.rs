//! What the side panel shows of live sessions: the agent's text, its calls, and what was typed to it.

use super::{Message, Type};
use crate::wire::Status;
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
    /// `status` is absent while the call runs.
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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    pub entries: VecDeque<Entry>,
}

impl Transcript {
    pub fn add(&mut self, session: &str, speaker: Speaker, text: &str) {
        self.entries.drain(..self.entries.len().saturating_sub(MOST_ENTRIES));
        self.entries.push_back(Entry { session: session.to_owned(), speaker, text: shorten(text, LONGEST_BYTES) });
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

    pub fn call_stands(&mut self, session: &str, call: &str, status: Option<Status>) {
        if let Some(entry) = self.latest(session, |speaker| matches!(speaker, Speaker::Call { id, .. } if id == call)) {
            entry.speaker = Speaker::Call { id: call.to_owned(), status };
        }
    }
}
