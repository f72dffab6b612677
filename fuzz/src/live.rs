//! The live protocol, from the bytes of a stream to the lines of the answer.

use crate::{NOW, stored};
use reenact_agent::live::lines::Lines;
use reenact_agent::live::transcript::Transcript;
use reenact_agent::live::{LiveError, Message, Session, SessionOutput};
use reenact_agent::proposal::{self, Route};
use reenact_agent::wire::{Report, Status};
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use serde_json::{Value, json};

fn split(bytes: &[u8], piece: usize) -> Vec<Result<Message, LiveError>> {
    let mut lines = Lines::new(Message::read);
    let whole: Vec<_> = bytes.chunks(piece).flat_map(|piece| lines.feed(piece)).collect();
    whole.into_iter().chain(lines.finish()).collect()
}

/// A call's argument `answer` says how it goes: absent, it runs on; true, it gets a card; else that is its result.
fn call(session: &mut Session, request: &Message, now: Timestamp) {
    let (id, arguments) = (request.text("call_id"), request.get("args"));
    let route = Route { id: id.to_owned(), session: Some(request.session_id.clone()) };
    let fields = arguments.as_object().cloned().unwrap_or_default();
    match (proposal::call(route, request.text("name"), fields, false, now), &arguments["answer"]) {
        (Err(error), _) => session.report(id, Report::ended(Status::Refused, error), now),
        (Ok(_), Value::Null) => session.progress(id, 0.5, "Half way", now),
        (Ok(_), Value::Bool(true)) => session.report(id, Report::pending(Some(json!({}))), now),
        (Ok(_), result) => {
            session.report(id, Report::of(Ok::<_, Error>(json!({ "files": [{ "content": result.as_str() }] }))), now)
        }
    }
}

/// Our own client must be able to read all that the session says.
fn drain(session: &mut Session, now: Timestamp) {
    while let Some(line) = session.pop(now) {
        assert!(!line.contains('\n'));
        Message::read(line.as_bytes()).unwrap_or_else(|problem| panic!("{}: {line}", problem.message));
    }
}

pub fn session(bytes: &[u8]) {
    let messages = split(bytes, usize::MAX);
    assert_eq!(messages, split(bytes, 7), "the lines depend on how the bytes arrive");
    let (mut session, mut transcript) = (Session::new("s", 2048, NOW), Transcript::default());
    let mut now = NOW;
    let stopped = || Report::ended(Status::Failed, Error::new(Code::Stopped, "Stopped."));
    for message in messages {
        now += 700.0;
        let outputs = message.inspect_err(|problem| session.complain(problem, now));
        for output in outputs.map(|message| session.receive(message, now)).unwrap_or_default() {
            match output {
                SessionOutput::Call(request) => call(&mut session, &request, now),
                SessionOutput::Cancel(id) => session.report(&id, stopped(), now),
                SessionOutput::Show(message) => transcript.show(&message),
                SessionOutput::State(asked) => session.state(&asked, json!({}), now),
            }
        }
        session.tick(now);
        drain(&mut session, now);
    }
    session = stored(&session);
    session.end("The input ended.");
    for id in session.active_calls().cloned().collect::<Vec<_>>() {
        session.report(&id, stopped(), now);
    }
    drain(&mut session, now);
    assert!(session.is_over() && session.held_bytes() == 0, "the session does not end");
}
