//! Takes each message from the broker.

use super::{live, settle};
use crate::app::App;
use reenact_agent::proposal::{self, Malformed, Proposal, Request, Route};
use reenact_chrome::global::now;

/// Returns once the message is stored.
pub async fn take(app: &mut App, topic: &str, payload: Vec<u8>, retained: bool) {
    // An empty message only clears what a topic retains.
    let Some(whole) = app.office.joiner.take(payload).transpose().filter(|whole| whole.as_deref() != Ok(&[])) else {
        return;
    };
    match (topic.strip_prefix("live/").and_then(|rest| rest.strip_suffix("/in")), whole) {
        (Some(session), whole) => live::take(app, session, whole, retained).await,
        (None, Err(error)) => app.office.desk.turn_away(Route::default(), error),
        (None, Ok(payload)) if app.office.records.is_own(&payload) => {}
        (None, Ok(payload)) => match proposal::read(&payload, retained, now()) {
            Ok(Request::Propose(proposal)) => propose(app, *proposal, payload.len()).await,
            Ok(Request::Cancel(id)) => app.office.desk.cancel(&Route { id, session: None }),
            Ok(Request::Ignore) => {}
            Err(Malformed { id, error }) => {
                app.office.desk.turn_away(Route { id: id.unwrap_or_default(), session: None }, error)
            }
        },
    }
    settle(app).await;
}

pub(super) async fn propose(app: &mut App, proposal: Proposal, bytes: usize) {
    let office = &mut app.office;
    let known = match office.desk.receipt(&proposal.route) {
        None => office.records.receipt(&proposal.route).await,
        under_way => Ok(under_way),
    };
    match known {
        Ok(known) => office.desk.admit(proposal, bytes, known.as_ref()),
        Err(error) => office.desk.turn_away(proposal.route, error),
    }
}
