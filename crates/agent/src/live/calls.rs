//! A session's tool calls: taking them, telling how they go, and answering them.

use super::{ErrorCode, LiveError, MOST_HELD_BYTES, Message, Session, SessionOutput, Type, WINDOW};
use crate::scheduler::MOST_WAITING;
use crate::wire::{MAX_MESSAGE_BYTES, Report, Status, too_large};
use reenact_model::json::{MAX_DEPTH, depth};
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// How often a call that is under way is reported on.
const STATUS_MS: f64 = 1000.0;
/// An export of more than this is streamed, in deltas of this size.
const DELTA_BYTES: usize = 2048;
/// A confirmation has an argument within `args`, `request`, `data` and the message, and must keep to the limit too.
const MOST_ECHOED_DEPTH: usize = MAX_DEPTH - 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Call {
    pub name: String,
    /// Its arguments, without what could be a secret or large, to say which call a card is for.
    arguments: Value,
    correlation: Option<String>,
    since: Timestamp,
    told: Timestamp,
    progress: f64,
    on_card: bool,
}

impl Call {
    pub fn status(&self) -> &'static str {
        if self.on_card { "pending" } else { "running" }
    }
}

impl Session {
    pub(super) fn call(&mut self, request: Message, now: Timestamp) -> Option<SessionOutput> {
        let id = request.text("call_id").to_owned();
        let is_new = !self.calls.contains_key(&id);
        let correlation = Some(request.correlation_id.clone().unwrap_or_else(|| id.clone()));
        if is_new && (self.calls.len() >= MOST_WAITING || self.out.held_bytes() > MOST_HELD_BYTES) {
            let message =
                format!("Call {id} was not taken: 2,000 calls or 32 MiB of answers are waiting, which is the limit.");
            self.complain(
                &LiveError { correlation_id: correlation, ..LiveError::new(ErrorCode::ResourceExhausted, message) },
                now,
            );
            return None;
        }
        let mut arguments = request.get("args").as_object().cloned().unwrap_or_default();
        arguments.retain(|name, value| {
            let is_small = value.to_string().len() < 500 && depth(value) <= MOST_ECHOED_DEPTH;
            is_small && !["value", "values", "variables"].contains(&name.as_str())
        });
        let name = reenact_model::text::shorten(request.text("name"), 80);
        let call = Call { name, arguments: arguments.into(), correlation, since: now, told: now, ..Call::default() };
        self.calls.entry(id).or_insert(call);
        if is_new && [WINDOW / 4, WINDOW].contains(&self.calls.len()) && !self.relayed {
            self.warned = true;
            self.announce_capacity(now);
        }
        Some(SessionOutput::Call(request))
    }

    fn tell_status(&mut self, id: &str, message: &str, now: Timestamp) {
        let Some(call) = self.calls.get_mut(id) else { return };
        call.told = now;
        let data = json!({ "call_id": id, "status": call.status(), "progress": call.progress, "message": message });
        let correlation = call.correlation.clone();
        // It would be out of date by the time that it could go.
        if !self.out.is_throttled() && self.out.held_bytes() < MOST_HELD_BYTES / 32 {
            self.send(Type::ToolExecutionStatus, data, correlation, now);
        }
    }

    /// `progress` is from 0 to 1.
    pub fn progress(&mut self, id: &str, progress: f64, message: &str, now: Timestamp) {
        if let Some(call) = self.calls.get_mut(id) {
            (call.progress, call.on_card) = (progress, false);
        }
        self.tell_status(id, message, now);
    }

    /// Reports on the oldest calls that have been silent for a second.
    pub fn tick(&mut self, now: Timestamp) {
        let mut calls: Vec<_> = self.calls.iter().filter(|_| !self.relayed).collect();
        calls.sort_by(|(_, a), (_, b)| a.since.total_cmp(&b.since));
        let silent = calls
            .into_iter()
            .take(8)
            .filter(|(_, call)| now - call.told >= STATUS_MS * if call.on_card { 10.0 } else { 1.0 });
        let due: Vec<_> = silent.map(|(id, call)| (id.clone(), call.on_card, (now - call.since) / 1000.0)).collect();
        for (id, on_card, seconds) in due {
            let doing = if on_card { "Waiting for the person" } else { "Under way" };
            self.tell_status(&id, &format!("{doing} for {seconds:.0} s"), now);
        }
    }

    pub fn report(&mut self, id: &str, mut report: Report, now: Timestamp) {
        if report.status == Status::Pending {
            if let Some((call, details)) = self.calls.get_mut(id).zip(report.result) {
                call.on_card = true;
                let request = json!({ "call_id": id, "name": call.name, "args": call.arguments });
                let correlation = call.correlation.clone();
                self.send(
                    Type::ToolCallConfirmation,
                    json!({ "call_id": id, "request": request, "details": details }),
                    correlation,
                    now,
                );
            }
            return;
        }
        let call = self.calls.remove(id).unwrap_or_else(|| Call {
            correlation: Some(id.to_owned()),
            since: now,
            ..Call::default()
        });
        let size = report.result.as_ref().map_or(0, |result| result.to_string().len());
        if size > MAX_MESSAGE_BYTES - 4096 {
            report = Report::ended(Status::Failed, too_large());
        } else if size > DELTA_BYTES && self.out.held_bytes() > 2 * MOST_HELD_BYTES {
            let message = "The call ran, but its result was dropped: 64 MiB of answers have not been read.";
            report = Report::ended(Status::Failed, Error::new(Code::LimitExceeded, message));
        }
        if let Some(result) =
            report.result.as_ref().filter(|_| call.name == "export" && size > DELTA_BYTES && !self.relayed)
        {
            self.stream(id, result, &call.correlation, now);
        }
        let Report { status, result, error } = report;
        let ms = (now - call.since).max(0.0) as u64;
        let data =
            json!({ "call_id": id, "status": status, "result": result, "error": error, "execution_time_ms": ms });
        self.send(Type::ToolCallResponse, data, call.correlation.clone(), now);
        if let Some(error) = error.filter(|_| !self.relayed) {
            let mut data = LiveError::new(error.code.into(), error.message).data();
            data["details"] = json!({ "call_id": id, "code": error.code });
            self.send(Type::Error, data, call.correlation, now);
        }
        if self.calls.len() <= WINDOW / 8 && std::mem::take(&mut self.warned) {
            self.announce_capacity(now);
        }
    }

    /// One content block for each file of an export.
    fn stream(&mut self, id: &str, export: &Value, correlation: &Option<String>, now: Timestamp) {
        let mut send = |kind, data| self.send(kind, data, correlation.clone(), now);
        send(Type::MessageStart, json!({ "message": { "id": id, "role": "tool" } }));
        for (index, file) in export["files"].as_array().into_iter().flatten().enumerate() {
            send(
                Type::ContentBlockStart,
                json!({ "index": index, "content_block": { "type": "text", "name": file["name"] } }),
            );
            let mut rest = file["content"].as_str().unwrap_or_default();
            while !rest.is_empty() {
                let end = (DELTA_BYTES..rest.len()).find(|at| rest.is_char_boundary(*at)).unwrap_or(rest.len());
                send(
                    Type::ContentBlockDelta,
                    json!({ "index": index, "delta": { "type": "text_delta", "text": &rest[..end] } }),
                );
                rest = &rest[end..];
            }
            send(Type::ContentBlockStop, json!({ "index": index }));
        }
        send(Type::MessageStop, json!({}));
    }
}
