//! Has a recording's pages observe, and takes in what they report.

use super::effects;
use super::observer::{RecordingEvent, tell};
use super::order::{Turn, next_turn};
use crate::driver::driver;
use crate::state::{App, lock_state};
use crate::storage::log::OrLog;
use futures::future::join_all;
use reenact_chrome::global::within;
use reenact_chrome::scripting::{self, World};
use reenact_model::Error;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::run::DEFAULT_TIMEOUT_MS;
use reenact_player::driver::PAGE_TIMEOUT_MS;
use reenact_protocol::gesture::{Gesture, Report};
use reenact_protocol::page::{Frame, FromPage, Receipt};
use reenact_protocol::request;
use reenact_recorder::Recorder;
use std::cell::RefCell;
use std::collections::HashMap;

thread_local! {
    /// Where each frame was when the person went into it. A click may remove it before it can be asked.
    static PATHS: RefCell<HashMap<Frame, Vec<Element>>> = RefCell::default();
}

pub async fn observe(frame: Frame, ranking: &Ranking) -> Result<(), Error> {
    let in_page_world = scripting::execute(frame.tab, frame.id, "page-world.js", World::Main);
    let observing = driver().call_or_inject(frame, request::Observe(ranking.clone())).await;
    in_page_world.await.or_log();
    observing
}

/// A frame that is not ready now says hello when it is.
/// A frame that is slow to answer is not waited for without end, and still starts to observe once it does.
pub async fn observe_all(tab: TabId, ranking: &Ranking) {
    // Frames that share a process start one after the other.
    const PER_FRAME_MS: u32 = 200;
    let start = |frame: Frame| {
        let ((started, has_started), ranking) = (futures::channel::oneshot::channel(), ranking.clone());
        wasm_bindgen_futures::spawn_local(async move { _ = started.send(observe(frame, &ranking).await) });
        has_started
    };
    let all: Vec<_> = driver().all_frames(tab).await.into_iter().map(start).collect();
    within(PAGE_TIMEOUT_MS + PER_FRAME_MS * all.len().saturating_sub(1).min(150) as u32, join_all(all)).await;
}

/// Takes its place among the recorder's events now. `origin` is the sender's, as Chrome gives it.
pub fn receive(frame: Frame, origin: String, mut message: FromPage) -> impl Future<Output = Receipt> {
    if let FromPage::Saw { changes } = &mut message {
        effects::saw(frame, std::mem::take(changes));
    }
    let turn = (!matches!(message, FromPage::Saw { .. })).then(next_turn);
    async move {
        // A page heeds no receipt for what it saw.
        let Some(turn) = turn else { return Receipt { recording: true } };
        let turn = turn.await;
        if let FromPage::Action { report } = &message {
            locate_frame(&turn, frame, report).await;
        }
        let mut app = turn.lock_state().await;
        let observed = app.recorder.as_ref().filter(|recorder| recorder.observes(frame.tab));
        let ranking = observed.map(|recorder| recorder.ranking.clone());
        match (message, &ranking) {
            (FromPage::Action { report }, _) => take(&mut app, frame, &origin, report).await,
            (FromPage::Hello, Some(ranking)) => {
                drop(app);
                // If this fails, the document is gone already, or the next navigation reports that it is off limits.
                observe(frame, ranking).await.or_log();
            }
            (FromPage::Hello, None) | (FromPage::Saw { .. }, _) => {}
        }
        Receipt { recording: ranking.is_some() }
    }
}

/// The recorder, if this report is for it. What comes from a tab that a player is driving is the player's own input.
fn recorder_for<'a>(app: &'a App, tab: TabId, report: &Report) -> Option<&'a Recorder> {
    let is_driven = |recorder: &Recorder| recorder.covers(tab) && !recorder.is_paused() && !recorder.observes(tab);
    app.recorder.as_ref().filter(|recorder| !report.gestures.is_empty() && !is_driven(recorder))
}

/// Asks the pages around a frame where it is, if the report needs that. The turn keeps later events behind it.
async fn locate_frame(_turn: &Turn, frame: Frame, report: &Report) {
    let is_known = PATHS.with_borrow(|paths| paths.contains_key(&frame));
    if frame.is_top() || (is_known && report.gestures.last() != Some(&Gesture::Entered)) {
        return;
    }
    let app = lock_state().await;
    let recorder = recorder_for(&app, frame.tab, report).filter(|recorder| recorder.covers(frame.tab));
    let Some(ranking) = recorder.map(|recorder| recorder.ranking.clone()) else { return };
    drop(app);
    // Without a path the gesture is lost, so a busy page gets longer to tell the first one.
    let patience_ms = if is_known { PAGE_TIMEOUT_MS } else { DEFAULT_TIMEOUT_MS };
    match within(patience_ms, driver().frame_elements(frame, &ranking)).await {
        Some(Ok(path)) => _ = PATHS.with_borrow_mut(|paths| paths.insert(frame, path)),
        Some(Err(error)) => log::info!("a frame was not found in its page: {:?}", error.code),
        None => log::info!("the page around a frame did not answer"),
    }
}

async fn take(app: &mut App, frame: Frame, origin: &str, mut report: Report) {
    if recorder_for(app, frame.tab, &report).is_none() {
        return;
    }
    let path = if frame.is_top() { Some(Vec::new()) } else { PATHS.with_borrow(|paths| paths.get(&frame).cloned()) };
    for gesture in &mut report.gestures {
        match &path {
            Some(path) => gesture.set_frames(path),
            None if gesture.subject_mut().is_some() => {
                *gesture =
                    Gesture::Missed { reason: "a gesture in a frame that Reenact could not place in its page".into() };
            }
            None => {}
        }
    }
    if report.gestures.iter_mut().any(|gesture| gesture.subject_mut().is_some()) {
        tell(app, RecordingEvent::PersonActed { tab: frame.tab, origin }).await;
    }
    app.record(|recorder, context| recorder.report(context, frame, origin, report)).await;
    effects::note_soon();
}

/// Has the pages of these tabs hand over what they still hold, and stop observing. Call it without the state lock.
pub async fn flush(tabs: Vec<TabId>) {
    let reports = join_all(tabs.into_iter().map(|tab| driver().call_all(tab, request::Flush))).await;
    let reports: Vec<_> = reports.into_iter().flatten().collect();
    let turn = next_turn().await;
    for (frame, (_, report)) in &reports {
        locate_frame(&turn, *frame, report).await;
    }
    let mut app = turn.lock_state().await;
    for (frame, (origin, report)) in reports {
        take(&mut app, frame, &origin, report).await;
    }
}

pub fn forget_frames() {
    PATHS.take();
}
