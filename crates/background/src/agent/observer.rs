//! What a recording means for agents: its tabs are shared, and its steps published.

use super::publish::{self, Pace};
use super::{commit_and_dispatch, tabs};
use crate::recording::{RecordingEvent, RecordingObserver};
use crate::state::App;
use async_trait::async_trait;

pub struct AgentsFollow;

#[async_trait(?Send)]
impl RecordingObserver for AgentsFollow {
    async fn on_event(&self, app: &mut App, event: RecordingEvent<'_>) {
        match event {
            RecordingEvent::Started { tab, address } => {
                if app.recorder.as_ref().is_some_and(|recorder| !recorder.by_agent) {
                    tabs::taken_over(app, tab);
                    tabs::person_is_at(app, tab, address);
                    app.agents.scheduler.state.latest_own = None;
                }
                publish::events(app, Pace::Busy).await;
                publish::snapshot_soon(app, tab);
                commit_and_dispatch(app).await;
            }
            RecordingEvent::PersonActed { tab, origin } => {
                tabs::person_is_at(app, tab, origin);
                commit_and_dispatch(app).await;
            }
            RecordingEvent::Changed => publish::events(app, Pace::Busy).await,
            // Before the requests join the test: the privacy settings know steps, not requests.
            RecordingEvent::StepsComplete => publish::finished(app).await,
            RecordingEvent::Ending => {
                app.agents.records.learn_secrets(app.secrets());
                app.agents.scheduler.state.sharing.recording_ended();
                commit_and_dispatch(app).await;
            }
        }
    }
}
