//! Takes the live protocol's messages from the `live/` topics.

use super::reading::ReadScope;
use super::{commands, inbound};
use crate::state::App;
use reenact_agent::live::transcript::Speaker;
use reenact_agent::live::{ErrorCode, LiveError, Message, SessionOutput};
use reenact_agent::proposal::{self, Proposal, Route};
use reenact_agent::scheduler::{in_words, without_typing};
use reenact_agent::wire::is_topic_level;
use reenact_chrome::global::now;
use reenact_model::locator::{Element, Fingerprint, Target};
use reenact_model::{Error, Step, sentence};
use reenact_protocol::outline::{REF_PREFIX, name_of};
use serde_json::json;

/// What a call would do. Where it names an element by a ref, this has the name from the snapshot.
fn for_transcript(app: &App, proposal: &Proposal) -> String {
    let Some(play) = proposal.play() else { return in_words(proposal).concat() };
    let named = |element: &Element| {
        let reference = element.path.strip_prefix(REF_PREFIX)?;
        let (tab, _) = app.agents.scheduler.state.refs.document(reference)?;
        let (role, name) = app.agents.outlines.get(&tab)?.iter().rev().find_map(|lines| name_of(reference, lines))?;
        let print = Fingerprint { role: role.into(), name: name.into(), ..Fingerprint::default() };
        Some(Element {
            path: element.path.clone(),
            target: Target { fingerprint: Some(Box::new(print)), ..Target::default() },
        })
    };
    let sentence = |step: &Step| {
        let mut step = without_typing(step);
        for element in step.action.parts_mut().elements {
            *element = named(element).unwrap_or_else(|| element.clone());
        }
        if let Some(element) = step.element().as_ref().and_then(named) {
            step.set_element(element);
        }
        sentence::step(&step).to_string()
    };
    let sentences: Vec<String> = play.steps().iter().map(sentence).collect();
    ReadScope::new(app, None).secrets.redact(&sentences.join("\n"))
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
                let words = proposal.as_ref().ok().map(|proposal| for_transcript(app, proposal));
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
                let running = app.agents.scheduler.state.lifecycle.status(now().whole_ms())["activeTest"].take();
                let mut state = json!({ "tabs": commands::shared_tabs(app).await, "running_test": running });
                if let Some(test) =
                    app.current.as_ref().filter(|_| app.recorder.as_ref().is_some_and(|own| own.by_agent))
                {
                    // It changes whenever the test does, and says nothing of it.
                    state["recording"] = reenact_model::text::hash(&json!(test).to_string()).into();
                }
                app.agents.live.session(id).state(&asked, state, now());
            }
        }
    }
}
