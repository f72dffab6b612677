//! Takes the live protocol's messages from the `live/` topics.

use super::{commands, inbound};
use crate::state::App;
use reenact_agent::live::transcript::Speaker;
use reenact_agent::live::{ErrorCode, LiveError, Message, SessionOutput};
use reenact_agent::proposal::{self, Route};
use reenact_agent::scheduler::in_words;
use reenact_agent::wire::is_topic_level;
use reenact_chrome::global::now;
use reenact_model::Error;
use serde_json::json;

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
