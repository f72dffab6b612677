//! The live protocol's cases that need no transport or browser, under their ids. The others are in tests/e2e.

use super::lines::Lines;
use super::*;
use crate::wire::{MAX_MESSAGE_BYTES, Report, Status};
use reenact_model::{Code, Error};

struct Peer {
    session: Session,
    now: Timestamp,
}

fn line(kind: &str, data: Value) -> Value {
    json!({ "type": kind, "timestamp": "2025-01-01T00:00:00Z", "session_id": "s", "data": data })
}

fn types(messages: &[Value]) -> Vec<&str> {
    messages.iter().map(|message| message["type"].as_str().unwrap()).collect()
}

impl Peer {
    fn new() -> Self {
        Self { session: Session::new("s", 1 << 20, Timestamp::EPOCH), now: Timestamp::EPOCH }
    }

    fn send(&mut self, message: Value) -> Vec<SessionOutput> {
        // The extension's worker may die between any two messages.
        self.session = serde_json::from_str(&json!(self.session).to_string()).unwrap();
        self.session.receive(Message::read(message.to_string().as_bytes()).unwrap(), self.now)
    }

    fn call(&mut self, id: &str, name: &str) {
        assert!(matches!(
            self.send(line("tool_call_request", json!({ "call_id": id, "name": name })))[..],
            [SessionOutput::Call(_)]
        ));
    }

    fn answer(&mut self, id: &str, result: Value) {
        self.session.report(id, Report::of(Ok::<_, Error>(result)), self.now);
    }

    fn read(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| self.session.pop(self.now)).map(|line| serde_json::from_str(&line).unwrap()).collect()
    }
}

fn problem(message: &Value) -> ErrorCode {
    Message::read(message.to_string().as_bytes()).unwrap_err().code
}

#[test]
fn tf_002_a_message_has_its_required_fields_and_may_have_a_correlation_id() {
    let mut request = line("tool_call_request", json!({ "call_id": "c", "name": "snapshot" }));
    for field in ["type", "timestamp", "session_id", "data"] {
        let mut without = request.clone();
        without.as_object_mut().unwrap().remove(field);
        assert_eq!(problem(&without), ErrorCode::MissingRequiredField, "{field}");
    }
    (request["correlation_id"], request["timestamp"]) = ("k".into(), 1_700_000_000.into());
    let mut peer = Peer::new();
    peer.send(request);
    peer.answer("c", json!({}));
    let reply = peer.read().remove(0);
    assert_eq!(
        [&reply["timestamp"], &reply["session_id"], &reply["correlation_id"]],
        ["1970-01-01T00:00:00.000Z", "s", "k"]
    );
    assert!(reply["data"].is_object());
}

#[test]
fn tf_003_every_type_is_recognised_and_an_unknown_one_is_an_error() {
    let data = json!({ "call_id": "c", "name": "n", "content": "", "available_capacity": 1, "seq": 1, "delta": {} });
    let all = "error interrupt session_start session_end flow_control ack heartbeat tool_call_confirmation user_input \
        tool_call_request tool_call_response tool_execution_status session_state message_start message_stop \
        content_block_start content_block_delta content_block_stop";
    for kind in all.split(' ') {
        assert_eq!(json!(Message::read(line(kind, data.clone()).to_string().as_bytes()).unwrap().kind), kind);
    }
    assert_eq!(problem(&line("tool_call", data)), ErrorCode::UnknownMessageType);
}

#[test]
fn tc_001_a_request_becomes_a_call_with_all_its_fields() {
    let data = json!({ "call_id": "c", "name": "click", "args": { "ref": "a1" }, "is_client_initiated": true });
    let [SessionOutput::Call(request)] = &Peer::new().send(line("tool_call_request", data.clone()))[..] else {
        panic!()
    };
    assert_eq!(json!(request.data), data);
    assert_eq!(problem(&line("tool_call_request", json!({ "call_id": "c" }))), ErrorCode::MissingRequiredField);
    assert_eq!(
        problem(&line("tool_call_request", json!({ "call_id": "c", "name": "n", "args": [] }))),
        ErrorCode::InvalidMessageFormat
    );
}

#[test]
fn tc_002_a_response_has_the_result_no_error_and_the_time_taken() {
    let mut peer = Peer::new();
    peer.call("c", "snapshot");
    peer.now = Timestamp(42.0);
    peer.answer("c", json!({ "tabId": 7 }));
    let expected = json!({ "call_id": "c", "status": "executed", "result": { "tabId": 7 }, "error": null,
        "execution_time_ms": 42 });
    assert_eq!(peer.read()[0]["data"], expected);
}

#[test]
fn bp_001_flow_control_announces_what_capacity_is_left() {
    let mut peer = Peer::new();
    let ids: Vec<String> = (0..WINDOW).map(|number| number.to_string()).collect();
    ids.iter().for_each(|id| {
        drop(peer.session.receive(
            Message::new(Type::ToolCallRequest, "s", json!({ "call_id": id }), Timestamp::EPOCH),
            Timestamp::EPOCH,
        ))
    });
    ids.iter().for_each(|id| peer.answer(id, json!({})));
    let announced: Vec<_> =
        peer.read().iter().filter_map(|message| message["data"]["available_capacity"].as_u64()).collect();
    assert_eq!(announced, [192, 0, 224]);
}

#[test]
fn bp_002_a_credit_is_one_message() {
    let mut peer = Peer::new();
    peer.send(line("flow_control", json!({ "available_capacity": 2 })));
    for id in ["a", "b", "c", "d", "e"] {
        peer.call(id, "snapshot");
        peer.answer(id, json!({}));
    }
    assert_eq!([peer.read().len(), peer.read().len()], [2, 0]);
    peer.send(line("flow_control", json!({ "available_capacity": 1 })));
    assert_eq!(peer.read().len(), 1);
    peer.send(line("session_end", json!({})));
    assert_eq!(types(&peer.read()), ["tool_call_response", "tool_call_response", "session_end"]);
}

#[test]
fn bp_003_critical_messages_bypass_flow_control_and_the_rest_go_by_priority() {
    let mut peer = Peer::new();
    peer.send(line("flow_control", json!({ "available_capacity": 0 })));
    peer.call("c", "click");
    peer.session.report("c", Report::ended(Status::Failed, Error::new(Code::Browser, "")), Timestamp::EPOCH);
    peer.session.say(Type::UserInput, json!({ "content": "hi" }), Timestamp::EPOCH);
    peer.session.say(Type::Interrupt, json!({}), Timestamp::EPOCH);
    peer.send(line("heartbeat", json!({})));
    assert_eq!(types(&peer.read()), ["error", "interrupt", "heartbeat"]);
    peer.send(line("flow_control", json!({ "available_capacity": 9 })));
    let rest = peer.read();
    assert_eq!((types(&rest), &rest[1]["seq"]), (vec!["user_input", "tool_call_response"], &json!(5)));
}

#[test]
fn se_002_a_streamed_message_starts_first_stops_last_and_leaves_no_block_open() {
    let mut peer = Peer::new();
    peer.call("c", "export");
    peer.answer("c", json!({ "files": [{ "content": "é".repeat(1500) }, { "content": "x" }] }));
    let (start, delta, stop) = ("content_block_start", "content_block_delta", "content_block_stop");
    assert_eq!(
        types(&peer.read())[1..],
        ["message_start", start, delta, delta, stop, start, delta, stop, "message_stop"]
    );
}

#[test]
fn only_what_is_not_acknowledged_is_replayed_and_a_replayed_input_is_shown_once() {
    let mut peer = Peer::new();
    ["a", "b"].into_iter().for_each(|id| peer.answer(id, json!({})));
    let sent = peer.read();
    peer.send(line("ack", json!({ "seq": sent[0]["seq"] })));
    let mut input = line("user_input", json!({ "content": "hi" }));
    (input["seq"], input["ack_required"]) = (4.into(), true.into());
    assert_eq!(peer.send(input.clone()).len(), 1);
    peer.send(line("session_start", json!({ "resume_from": 1 })));
    assert!(peer.send(input).is_empty());
    let again = peer.read();
    assert_eq!((types(&again), &again[3]), (vec!["ack", "session_start", "ack", "tool_call_response"], &sent[1]));
}

#[test]
fn a_bad_line_gets_its_error_at_once_and_the_next_is_read() {
    let (mut lines, good) = (Lines::new(Message::read), line("heartbeat", json!({})).to_string());
    let codes = |found: Vec<Result<Message, LiveError>>| {
        found.into_iter().map(|line| line.err().map(|problem| problem.code)).collect::<Vec<_>>()
    };
    assert_eq!(codes(lines.feed(&vec![b'x'; MAX_MESSAGE_BYTES + 2])), [Some(ErrorCode::ResourceExhausted)]);
    let rest = [
        b"more\n\xff\n\r\n",
        "[".repeat(65).as_bytes(),
        "]".repeat(65).as_bytes(),
        b"\n",
        good.as_bytes(),
        b"\r\n{\"type",
    ]
    .concat();
    let invalid = Some(ErrorCode::InvalidMessageFormat);
    assert_eq!(codes(lines.feed(&rest)), [invalid, invalid, None]);
    assert!(lines.finish().unwrap().unwrap_err().message.contains("ended within a line"));
    let at_the_limit = good.clone() + &" ".repeat(MAX_MESSAGE_BYTES - good.len()) + "\n";
    assert_eq!(codes(lines.feed(at_the_limit.as_bytes())), [None]);
}

#[test]
fn a_confirmation_keeps_to_the_nesting_limit_however_deep_its_call_is() {
    let deepest = reenact_model::json::MAX_DEPTH - 3;
    for (levels, is_echoed) in [(deepest - 1, true), (deepest, false)] {
        let nested = (0..levels).fold(Value::Null, |inner, _| json!([inner]));
        let mut peer = Peer::new();
        peer.send(line("tool_call_request", json!({ "call_id": "c", "name": "click", "args": { "deep": nested } })));
        peer.session.report("c", Report::pending(Some(json!({}))), Timestamp::default());
        let confirmation = peer.read().pop().unwrap();
        assert!(Message::read(confirmation.to_string().as_bytes()).is_ok());
        assert_eq!(confirmation["data"]["request"]["args"].get("deep").is_some(), is_echoed);
    }
}
