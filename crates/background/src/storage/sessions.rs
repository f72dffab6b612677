//! The live protocol's sessions, and their transcript.

use super::outbox::OutboundMessage;
use super::records::{Records, SESSION_PREFIX};
use super::{packed, unpacked};
use crate::storage::log::unawaited;
use reenact_agent::live::transcript::{Speaker, Transcript};
use reenact_agent::live::{Session, Type};
use reenact_agent::proposal::Route;
use reenact_agent::wire::Report;
use reenact_chrome::global::now;
use reenact_chrome::storage::SESSION;
use reenact_model::{Code, Error};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const TRANSCRIPT: &str = "agent/transcript";
const MOST_SESSIONS: usize = 64;
/// A session is stored with each message, so it keeps little for a replay.
const KEEP_BYTES: usize = 128 * 1024;
/// A session that has been silent for longer is not offered in the side panel.
const OFFERED_MS: f64 = 3_600_000.0;

#[derive(Default)]
pub struct Sessions {
    pub transcript: Transcript,
    all: BTreeMap<String, Session>,
    changed: BTreeSet<String>,
}

impl Sessions {
    pub async fn load(all: BTreeMap<String, Session>) -> Result<Self, reenact_model::Error> {
        let stored = SESSION.get(&[TRANSCRIPT]).await.map_err(crate::storage::store::read_error)?;
        Ok(Self { transcript: unpacked(&stored, TRANSCRIPT).unwrap_or_default(), all, changed: BTreeSet::new() })
    }

    pub fn session(&mut self, id: &str) -> &mut Session {
        if !self.all.contains_key(id) && self.all.len() >= MOST_SESSIONS {
            let idle = self.all.iter().filter(|(_, session)| session.active_calls().len() == 0);
            if let Some(oldest) = idle.min_by(|(_, a), (_, b)| a.heard.total_cmp(&b.heard)).map(|(id, _)| id.clone()) {
                self.all.remove(&oldest);
                self.changed.insert(oldest);
            }
        }
        self.changed.insert(id.to_owned());
        self.all.entry(id.to_owned()).or_insert_with(|| Session::new(id, KEEP_BYTES, now()))
    }

    pub fn has_calls(&self) -> bool {
        self.all.values().any(Session::wants_ticks)
    }

    pub fn offered(&self) -> Vec<String> {
        let mut open: Vec<_> =
            self.all.iter().filter(|(_, session)| !session.is_over() && now() - session.heard < OFFERED_MS).collect();
        open.sort_by(|(_, a), (_, b)| b.heard.total_cmp(&a.heard));
        open.into_iter().map(|(id, _)| id.clone()).collect()
    }

    pub fn report(&mut self, session: &str, call: &str, report: Report) {
        self.transcript.call_reported(session, call, &report);
        self.session(session).report(call, report, now());
    }

    pub fn progress(&mut self, session: &str, call: &str, done: usize, all: usize) {
        self.session(session).progress(
            call,
            done as f64 / all.max(1) as f64,
            &format!("{done} of {all} steps done"),
            now(),
        );
    }

    /// Posts what the sessions have to say, and stores those that changed. Returns whether any did.
    pub fn flush(&mut self, records: &mut Records) -> bool {
        for (id, session) in &mut self.all {
            session.tick(now());
            while let Some(payload) = session.pop(now()) {
                records.post(OutboundMessage { topic: format!("live/{id}/out"), payload });
                self.changed.insert(id.clone());
            }
        }
        let changed = std::mem::take(&mut self.changed);
        for id in &changed {
            records.put(format!("{SESSION_PREFIX}{id}"), self.all.get(id).map_or(Value::Null, packed));
        }
        !changed.is_empty()
    }

    /// So that it outlasts the worker.
    pub fn store_transcript(&self) {
        if !self.all.is_empty() {
            unawaited(SESSION.set(&json!({ TRANSCRIPT: packed(&self.transcript) })));
        }
    }

    fn open(&mut self, id: &str) -> Result<&mut Session, Error> {
        match self.all.get(id) {
            Some(session) if !session.is_over() => Ok(self.session(id)),
            _ => Err(Error::new(Code::WrongState, "That agent's session has ended.")),
        }
    }

    pub fn tell(&mut self, session: &str, content: &str) -> Result<(), Error> {
        self.open(session)?.say(Type::UserInput, json!({ "content": content }), now());
        self.transcript.add(session, Speaker::Person, content);
        Ok(())
    }

    /// Tells the agent to stop, and returns its calls.
    pub fn interrupt(&mut self, id: &str) -> Result<Vec<Route>, Error> {
        let session = self.open(id)?;
        session.say(Type::Interrupt, json!({ "reason": "The person interrupted." }), now());
        Ok(session.active_calls().map(|call| Route { id: call.clone(), session: Some(id.to_owned()) }).collect())
    }
}
