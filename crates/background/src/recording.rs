//! Starts, pauses and stops a recording, and takes in what its pages report.

use crate::app::{App, StateGuard, lock_state};
use crate::driver::{browser_error, driver, registry, workable_tab};
use crate::{agent, library, traffic};
use futures::future::join_all;
use reenact_api::library::NO_STEPS;
use reenact_chrome::global::within;
use reenact_chrome::runtime::Sender;
use reenact_chrome::scripting::{self, World};
use reenact_chrome::tabs;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::{Code, Error};
use reenact_player::driver::PAGE_TIMEOUT_MS;
use reenact_protocol::gesture::{Gesture, Report};
use reenact_protocol::page::{Frame, FromPage, PageFacts, Receipt};
use reenact_protocol::request;
use reenact_recorder::{Recorder, Start};
use std::cell::RefCell;
use std::collections::HashMap;

/// How long a page may take to start observing before `record` gives up on it.
const START_MS: u32 = 10_000;

thread_local! {
    /// Where each frame was when the person went into it. A click may remove it before it can be asked.
    static PATHS: RefCell<HashMap<Frame, Vec<Element>>> = RefCell::default();
}

fn not_recording() -> Error {
    Error::new(Code::WrongState, "Nothing is being recorded.")
}

pub async fn observe(frame: Frame, ranking: &Ranking) -> Result<(), Error> {
    let in_page_world = scripting::execute(frame.tab, frame.id, "page-world.js", World::Main);
    let observing = driver().call_or_inject(frame, request::Observe(ranking.clone())).await;
    _ = in_page_world.await;
    observing
}

/// A frame that is not ready now says hello when it is.
/// A frame that is slow to answer is not waited for without end, and still starts to observe once it does.
async fn observe_all(tab: i32, ranking: &Ranking) {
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

/// What to record, and how.
#[derive(Default)]
pub struct Order {
    pub tab: Option<i32>,
    pub ranking: Option<Ranking>,
    /// Go on in the current test, before this step.
    pub at: Option<usize>,
    /// Also capture the HTTP requests behind the steps.
    pub traffic: bool,
    pub by_agent: bool,
}

pub async fn start(mut app: StateGuard, Order { tab, ranking, at, traffic, by_agent }: Order) -> Result<(), Error> {
    app.require_idle()?;
    if traffic && at.is_some() {
        return Err(Error::new(Code::InvalidRequest, "Requests can be captured only from the start of a new test."));
    }
    app.require_saved().await?;
    let tab = workable_tab(tab).await?.id;
    let ranking = ranking.unwrap_or_else(|| app.settings.locators.clone());
    let silent =
        || Error::new(Code::Browser, "The page does not answer. Close its dialog, or reload it, and try again.");
    let facts: PageFacts =
        within(START_MS, driver().call_or_inject(Frame::top(tab), request::Facts)).await.ok_or_else(silent)??;
    let page = Start { tab, address: &facts.address, title: &facts.title, viewport: Some(facts.viewport) };
    _ = scripting::unregister_all().await;
    let mut recorder = match at {
        Some(at) => Recorder::go_on(app.test()?, at, &page, ranking.clone()),
        None => {
            let (recorder, test) = Recorder::start(library::new_id(), &page, ranking.clone());
            crate::store::put(&test).await?;
            app.switch_to(Some(test)).await?;
            recorder
        }
    };
    scripting::register("stub.js").await.map_err(browser_error)?;
    recorder.by_agent = by_agent;
    (app.recorder, app.run, app.notice) = (Some(recorder), None, None);
    if traffic {
        traffic::start(&mut app).await;
    }
    if !by_agent {
        agent::tabs::taken_over(&mut app, tab);
        agent::tabs::person_is_at(&mut app, tab, &facts.address);
        app.agents.scheduler.state.latest_own = None;
    }
    agent::publish::events(&mut app, agent::publish::Pace::Busy).await;
    agent::publish::snapshot_soon(&app, tab);
    agent::commit_and_dispatch(&mut app).await;
    app.remember().await;
    _ = app.save(NO_STEPS).await;
    drop(app);
    observe_all(tab, &ranking).await;
    Ok(())
}

pub async fn from_page(mut app: StateGuard, message: FromPage, sender: &Sender) -> Receipt {
    let frame = Frame { tab: sender.tab.as_ref().map_or(-1, |tab| tab.id), id: sender.frame_id };
    let observed = app.recorder.as_ref().filter(|recorder| recorder.observes(frame.tab));
    let ranking = observed.map(|recorder| recorder.ranking.clone());
    match (message, &ranking) {
        (FromPage::Action { report }, _) => take(&mut app, frame, &sender.origin, report).await,
        (FromPage::Hello, Some(ranking)) => {
            drop(app);
            // If this fails, the document is gone already, or `browsing` will report that it is off limits.
            _ = observe(frame, ranking).await;
        }
        (FromPage::Hello, None) => {}
    }
    Receipt { recording: ranking.is_some() }
}

async fn take(app: &mut App, frame: Frame, origin: &str, mut report: Report) {
    // What is reported from a tab that an agent is driving is the agent's own input.
    let is_driven =
        |recorder: &Recorder| recorder.covers(frame.tab) && !recorder.is_paused() && !recorder.observes(frame.tab);
    let Some(recorder) = app.recorder.as_ref().filter(|recorder| !report.gestures.is_empty() && !is_driven(recorder))
    else {
        return;
    };
    let is_new = PATHS.with_borrow(|paths| !paths.contains_key(&frame));
    if recorder.covers(frame.tab)
        && (is_new || report.gestures.last() == Some(&Gesture::Entered))
        && let Some(Ok(path)) = within(PAGE_TIMEOUT_MS, driver().frame_elements(frame, &recorder.ranking)).await
    {
        PATHS.with_borrow_mut(|paths| paths.insert(frame, path));
    }
    let path = PATHS.with_borrow(|paths| paths.get(&frame).cloned());
    for gesture in &mut report.gestures {
        match &path {
            Some(path) => gesture.set_frames(path),
            None if gesture.subject_mut().is_some() && frame != Frame::top(frame.tab) => {
                *gesture =
                    Gesture::Missed { reason: "a gesture in a frame that Reenact could not place in its page".into() };
            }
            None => {}
        }
    }
    if report.gestures.iter_mut().any(|gesture| gesture.subject_mut().is_some()) {
        agent::tabs::person_is_at(app, frame.tab, origin);
        agent::commit_and_dispatch(app).await;
    }
    app.record(|recorder, context| recorder.report(context, frame.tab, origin, report)).await;
}

/// An agent takes a tab, or gives it back. Meanwhile its pages do not observe, and the player tells the steps.
pub async fn drive(tab: i32, driven: bool) {
    let mut app = lock_state().await;
    app.set_driven(tab, driven);
    let Some(recorder) = app.recorder.as_ref().filter(|recorder| recorder.covers(tab)) else { return };
    let (ranking, answers) = (recorder.ranking.clone(), registry().dialog_in(tab).is_none());
    if driven && answers {
        drop(app);
        let reports = driver().call_all(tab, request::Flush).await;
        app = lock_state().await;
        for (frame, (origin, report)) in reports {
            take(&mut app, frame, &origin, report).await;
        }
    }
    app.record(|recorder, context| {
        recorder.drive(tab, driven, context.now);
        Ok(())
    })
    .await;
    if app.recorder.as_ref().is_some_and(|recorder| recorder.observes(tab)) {
        drop(app);
        let observing = async move { observe_all(tab, &ranking).await };
        if answers { observing.await } else { wasm_bindgen_futures::spawn_local(observing) }
    }
}

/// Has every page of the recording hand over what it still holds, and stop observing.
async fn gather(app: StateGuard) -> Result<StateGuard, Error> {
    let open: Vec<i32> = app.recorder.as_ref().ok_or_else(not_recording)?.open_tabs().collect();
    drop(app);
    let reports = join_all(open.into_iter().map(|tab| driver().call_all(tab, request::Flush))).await;
    let mut app = lock_state().await;
    for (frame, (origin, report)) in reports.into_iter().flatten() {
        take(&mut app, frame, &origin, report).await;
    }
    Ok(app)
}

pub async fn pause(app: StateGuard) -> Result<(), Error> {
    let mut app = gather(app).await?;
    app.record(|recorder, _| {
        recorder.pause();
        Ok(())
    })
    .await;
    traffic::pause().await;
    Ok(())
}

pub async fn resume(mut app: StateGuard) -> Result<(), Error> {
    let recorder = app.recorder.as_ref().ok_or_else(not_recording)?;
    let ranking = recorder.ranking.clone();
    let open = join_all(recorder.open_tabs().map(tabs::get)).await;
    let addresses: Vec<(i32, String)> = open.into_iter().flatten().map(|tab| (tab.id, tab.url)).collect();
    app.record(|recorder, context| recorder.resume(context, &addresses)).await;
    traffic::follow(&mut app).await;
    drop(app);
    join_all(addresses.iter().map(|(tab, _)| observe_all(*tab, &ranking))).await;
    Ok(())
}

async fn finish(app: &mut App) {
    agent::publish::finished(app).await;
    // After publishing: the privacy settings know steps, not requests.
    traffic::finish(app).await;
    app.agents.records.learn_secrets(app.secrets());
    app.agents.scheduler.state.sharing.recording_ended();
    agent::commit_and_dispatch(app).await;
    app.recorder = None;
    PATHS.take();
    _ = scripting::unregister_all().await;
    // A failure is in the notice, and the test stays in memory to be exported.
    _ = app.save(NO_STEPS).await;
}

pub async fn stop(app: StateGuard) -> Result<StateGuard, Error> {
    let mut app = gather(app).await?;
    finish(&mut app).await;
    Ok(app)
}
