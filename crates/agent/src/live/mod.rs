//! A session of the live protocol, from the side that has the tools. It has no transport and no clock: it takes
//! messages and reports, and gives lines to send and calls to make.

mod calls;
pub mod lines;
pub mod message;
mod outflow;
#[cfg(test)]
mod tests;
pub mod transcript;

use calls::Call;
pub use message::{ErrorCode, LiveError, Message, Type};
use outflow::Outflow;
use reenact_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};

/// How many calls a peer is invited to have under way.
pub const WINDOW: usize = 256;
/// While more than this waits for credits or for a connection, new calls are refused.
const MOST_HELD_BYTES: usize = 32 * 1024 * 1024;
const SEQS_REMEMBERED: usize = 256;

/// What the host has to do for a message.
#[derive(Clone, Debug, PartialEq)]
pub enum SessionOutput {
    /// Make the call in this `tool_call_request`, and `report` how it goes.
    Call(Message),
    /// Stop the call with this id, which is then reported like any other.
    Cancel(String),
    /// Show this input or streamed text to the person.
    Show(Message),
    /// Answer this `session_state` with `state`.
    State(Message),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    id: String,
    /// How many bytes of unacknowledged messages are kept.
    keep: usize,
    /// The peer is a `reenact` command, which holds the client's own session: it gets the bare answers.
    relayed: bool,
    out: Outflow,
    /// Lines to send again, ahead of anything new but a `session_start`.
    replay: VecDeque<String>,
    calls: BTreeMap<String, Call>,
    /// The latest numbers of the peer's messages, to know one that is replayed.
    seen: VecDeque<u64>,
    /// How many `session_state` questions the host has yet to answer.
    questions: u32,
    /// The peer has been told to slow down.
    warned: bool,
    /// Why the session ends, once its calls are answered.
    ending: Option<String>,
    over: bool,
    /// When the peer was last heard.
    pub heard: Timestamp,
}

impl Session {
    pub fn new(id: &str, keep: usize, now: Timestamp) -> Self {
        Self { id: id.to_owned(), keep, heard: now, ..Self::default() }
    }

    fn send(&mut self, kind: Type, data: Value, correlation: Option<String>, now: Timestamp) {
        let lasting = matches!(kind, Type::ToolCallResponse | Type::ToolCallConfirmation | Type::UserInput);
        let ack_required = lasting && !self.relayed;
        self.out.push(Message { correlation_id: correlation, ack_required, ..Message::new(kind, &self.id, data, now) });
    }

    /// Says something that is no answer to a call: the person's input or interrupt, or a heartbeat.
    pub fn say(&mut self, kind: Type, data: Value, now: Timestamp) {
        if self.out.held_bytes() < MOST_HELD_BYTES {
            self.send(kind, data, None, now);
        }
    }

    pub fn complain(&mut self, problem: &LiveError, now: Timestamp) {
        let session = problem.session_id.as_ref().unwrap_or(&self.id);
        let error = Message::new(Type::Error, session, problem.data(), now);
        self.out.push(Message { correlation_id: problem.correlation_id.clone(), ..error });
    }

    pub fn receive(&mut self, message: Message, now: Timestamp) -> Vec<SessionOutput> {
        self.heard = now;
        // A session begins with its first message of substance, whether or not that is a `session_start`.
        self.over &= message.kind.priority() == 0;
        let correlation = message.correlation_id.clone();
        if message.kind == Type::SessionStart {
            self.start(&message, now);
        }
        if let Some(seq) = message.seq {
            if message.ack_required {
                self.send(Type::Ack, json!({ "seq": seq }), correlation.clone(), now);
            }
            // A call is known by its id, and a repeat of it is answered again.
            if self.seen.contains(&seq) && message.kind.priority() % 2 == 1 {
                return Vec::new();
            }
            self.seen.drain(..self.seen.len().saturating_sub(SEQS_REMEMBERED));
            self.seen.push_back(seq);
        }
        match message.kind {
            Type::ToolCallRequest => return self.call(message, now).into_iter().collect(),
            Type::Interrupt => {
                let meant = |id: &&String| message.get("call_id").as_str().is_none_or(|named| named == *id);
                return self.calls.keys().filter(meant).cloned().map(SessionOutput::Cancel).collect();
            }
            Type::SessionState => {
                self.questions += 1;
                return vec![SessionOutput::State(message)];
            }
            Type::UserInput | Type::MessageStart | Type::MessageStop => return vec![SessionOutput::Show(message)],
            Type::ContentBlockStart | Type::ContentBlockDelta | Type::ContentBlockStop => {
                return vec![SessionOutput::Show(message)];
            }
            Type::SessionEnd => self.end("The client ended the session."),
            Type::FlowControl => {
                self.out.set_credits(message.get("available_capacity").as_u64());
                if message.get("requested_capacity").as_u64().is_some_and(|wanted| wanted > 0) {
                    self.announce_capacity(now);
                }
            }
            Type::Ack => self.out.acknowledge(message.get("seq").as_u64().unwrap_or(0)),
            Type::Heartbeat => self.send(Type::Heartbeat, json!({}), correlation, now),
            Type::ToolCallConfirmation => {
                let problem =
                    LiveError::new(ErrorCode::PermissionDenied, "Only the person, in the browser, can answer a card.");
                self.complain(&LiveError { correlation_id: correlation, ..problem }, now);
            }
            // The peer has no tools of ours to answer for, and its errors are its own.
            Type::SessionStart | Type::Error | Type::ToolCallResponse | Type::ToolExecutionStatus => {}
        }
        Vec::new()
    }

    fn start(&mut self, message: &Message, now: Timestamp) {
        self.relayed = message.get("session_type") == "relay";
        if message.get("resume_from").is_null() {
            self.seen.clear();
        }
        (self.ending, self.over) = (None, false);
        self.out.set_credits(None);
        self.replay = self.out.unacknowledged().cloned().collect();
        let metadata =
            json!({ "server": "reenact", "version": env!("CARGO_PKG_VERSION"), "replayed": self.replay.len() });
        let data =
            json!({ "session_type": message.get("session_type").as_str().unwrap_or("live"), "metadata": metadata });
        self.send(Type::SessionStart, data, message.correlation_id.clone(), now);
    }

    fn announce_capacity(&mut self, now: Timestamp) {
        let data = json!({ "available_capacity": WINDOW.saturating_sub(self.calls.len()), "requested_capacity": 0 });
        self.send(Type::FlowControl, data, None, now);
    }

    /// Answers `SessionOutput::State`. `browser` has the `tabs` and the `running_test`.
    pub fn state(&mut self, asked: &Message, mut browser: Value, now: Timestamp) {
        let call = |(id, call): (&String, &Call)| json!({ "call_id": id, "name": call.name, "status": call.status() });
        self.questions = self.questions.saturating_sub(1);
        browser["active_calls"] = self.calls.iter().map(call).collect();
        if self.out.held_bytes() < MOST_HELD_BYTES {
            self.send(Type::SessionState, browser, asked.correlation_id.clone(), now);
        }
    }

    /// No more will come from the peer, credits included. The session ends when its calls are answered.
    pub fn end(&mut self, reason: &str) {
        self.out.set_credits(None);
        self.ending.get_or_insert_with(|| reason.to_owned());
    }

    /// Whether `tick` may have something to say.
    pub fn wants_ticks(&self) -> bool {
        !self.relayed && !self.calls.is_empty()
    }

    /// How much waits for credits or for a connection.
    pub fn held_bytes(&self) -> usize {
        self.out.held_bytes()
    }

    pub fn is_over(&self) -> bool {
        self.over
    }

    pub fn active_calls(&self) -> impl ExactSizeIterator<Item = &String> {
        self.calls.keys()
    }

    /// The next line to send, if any may go.
    pub fn pop(&mut self, now: Timestamp) -> Option<String> {
        let greeting = self.out.next_kind().is_some_and(|kind| kind.priority() == 0);
        if !greeting && let Some(line) = self.replay.pop_front() {
            return Some(line);
        }
        if self.out.next_kind().is_none()
            && self.calls.is_empty()
            && self.questions == 0
            && let Some(reason) = self.ending.take()
        {
            self.over = true;
            self.send(Type::SessionEnd, json!({ "status": "completed", "completion_reason": reason }), None, now);
        }
        self.out.pop(self.keep)
    }
}
