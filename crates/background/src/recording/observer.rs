//! How other features follow a recording, which knows nothing of them.

use crate::state::App;
use async_trait::async_trait;
use reenact_model::id::TabId;
use std::cell::Cell;

pub enum RecordingEvent<'a> {
    Started {
        tab: TabId,
        address: &'a str,
    },
    /// The person has used an element of a page on this origin.
    PersonActed {
        tab: TabId,
        origin: &'a str,
    },
    /// The recorder has changed, and is about to be stored.
    Changed,
    /// No more steps will come. The captured requests are not in the test yet.
    StepsComplete,
    /// The test is complete, and the recorder about to go.
    Ending,
}

#[async_trait(?Send)]
pub trait RecordingObserver {
    /// It runs under the state lock.
    async fn on_event(&self, app: &mut App, event: RecordingEvent<'_>);
}

thread_local!(static OBSERVER: Cell<Option<&'static dyn RecordingObserver>> = const { Cell::new(None) });

pub fn set_observer(observer: &'static dyn RecordingObserver) {
    OBSERVER.set(Some(observer));
}

pub async fn tell(app: &mut App, event: RecordingEvent<'_>) {
    if let Some(observer) = OBSERVER.get() {
        observer.on_event(app, event).await;
    }
}
