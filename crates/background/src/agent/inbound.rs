//! Takes each message from the broker.

use super::{commit_and_dispatch, live};
use crate::state::{App, lock_state};
use futures::future::LocalBoxFuture;
use reenact_agent::proposal::{self, Malformed, Proposal, Request, Route};
use reenact_chrome::global::now;
use reenact_mqtt::Message;

/// A message on a topic that is not ours takes its turn too, since messages are acknowledged in order.
pub fn receive(topic: Option<String>, message: Message) -> LocalBoxFuture<'static, ()> {
    let locking = lock_state();
    Box::pin(async move {
        let mut app = locking.await;
        if let Some(topic) = topic {
            take(&mut app, &topic, message.payload, message.retained).await;
        }
    })
}

/// Returns once the message is stored.
async fn take(app: &mut App, topic: &str, payload: Vec<u8>, retained: bool) {
    // An empty message only clears what a topic retains.
    let Some(whole) = app.agents.joiner.take(payload).transpose().filter(|whole| whole.as_deref() != Ok(&[])) else {
        return;
    };
    match (topic.strip_prefix("live/").and_then(|rest| rest.strip_suffix("/in")), whole) {
        (Some(session), whole) => live::take(app, session, whole, retained).await,
        (None, Err(error)) => app.agents.scheduler.turn_away(Route::default(), error),
        (None, Ok(payload)) if app.agents.records.is_own(&payload) => {}
        (None, Ok(payload)) => match proposal::read(&payload, retained, now()) {
            Ok(Request::Propose(proposal)) => propose(app, *proposal, payload.len()).await,
            Ok(Request::Cancel(id)) => app.agents.scheduler.cancel(&Route { id, session: None }),
            Ok(Request::Ignore) => {}
            Err(Malformed { id, error }) => {
                app.agents.scheduler.turn_away(Route { id: id.unwrap_or_default(), session: None }, error)
            }
        },
    }
    commit_and_dispatch(app).await;
}

pub(super) async fn propose(app: &mut App, proposal: Proposal, bytes: usize) {
    let agents = &mut app.agents;
    let known = match agents.scheduler.receipt(&proposal.route) {
        None => agents.records.receipt(&proposal.route).await,
        under_way => Ok(under_way),
    };
    match known {
        Ok(known) => agents.scheduler.submit(proposal, bytes, known.as_ref()),
        Err(error) => agents.scheduler.turn_away(proposal.route, error),
    }
}
