//! The live protocol's sessions on the `live/` topics.

use super::records::{Records, SESSION_PREFIX};
use super::{commands, inbound};
use crate::app::{App, packed, unpacked};
use crate::broker::outbox::OutboundMessage;
use reenact_agent::live::transcript::{Speaker, Transcript};
use reenact_agent::live::{ErrorCode, LiveError, Message, Session, SessionOutput, Type};
use reenact_agent::proposal::{self, Route};
use reenact_agent::scheduler::in_words;
use reenact_agent::wire::{Report, is_topic_level};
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
        let stored = SESSION.get(&[TRANSCRIPT]).await.map_err(crate::store::read_error)?;
        Ok(Self { transcript: unpacked(&stored, TRANSCRIPT).unwrap_or_default(), all, changed: BTreeSet::new() })
    }

    fn session(&mut self, id: &str) -> &mut Session {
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
        self.transcript.call_stands(session, call, Some(report.status));
        self.session(session).report(call, report, now());
    }

    pub fn progress(&mut self, session: &str, call: &str, done: usize, all: usize) {
        self.transcript.call_stands(session, call, None);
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
        if !changed.is_empty() {
            drop(SESSION.set(&json!({ TRANSCRIPT: packed(&self.transcript) })));
        }
        !changed.is_empty()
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

pub(super) async fn take(app: &mut App, id: &str, payload: Result<Vec<u8>, Error>, retained: bool) {
    if !is_topic_level(id) {
        return;
    }
    let bytes = payload.as_ref().map_or(0, Vec::len);
    let elsewhere = || LiveError::new(ErrorCode::InvalidMessageFormat, "The session_id is not the one in the topic.");
    let message = payload.map_err(LiveError::from).and_then(|payload| Message::read(&payload));
    let session = app.agents.live.session(id);
    let outputs = match message
        .and_then(|message| Some(message).filter(|message| message.session_id == id).ok_or_else(elsewhere))
    {
        Ok(message) => session.receive(message, now()),
        Err(problem) => return session.complain(&LiveError { session_id: None, ..problem }, now()),
    };
    let route = |call: &str| Route { id: call.to_owned(), session: Some(id.to_owned()) };
    for output in outputs {
        match output {
            SessionOutput::Call(request) => {
                let (call, name) = (request.text("call_id"), request.text("name"));
                let arguments = request.get("args").as_object().cloned().unwrap_or_default();
                let proposal = proposal::call(route(call), name, arguments, retained, now());
                let words =
                    proposal.as_ref().ok().map(in_words).filter(|words| words.len() == 1).map(|words| words.concat());
                app.agents.live.transcript.add(
                    id,
                    Speaker::Call { id: call.into(), status: None },
                    words.as_deref().unwrap_or(name),
                );
                match proposal {
                    Ok(proposal) => inbound::propose(app, proposal, bytes).await,
                    Err(error) => app.agents.scheduler.turn_away(route(call), error),
                }
            }
            SessionOutput::Cancel(call) => app.agents.scheduler.cancel(&route(&call)),
            SessionOutput::Show(message) => app.agents.live.transcript.show(&message),
            SessionOutput::State(asked) => {
                let running = app.agents.scheduler.state.lifecycle.status(now() as u64)["activeTest"].take();
                let state = json!({ "tabs": commands::shared_tabs(app).await, "running_test": running });
                app.agents.live.session(id).state(&asked, state, now());
            }
        }
    }
}
