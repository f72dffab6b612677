//! Starts, pauses and stops a recording.

pub mod effects;
mod observer;
mod order;
mod pages;
pub mod traffic;

use crate::driver::{browser_error, driver, registry, workable_tab};
use crate::library;
use crate::state::{App, StateGuard, lock_state};
use crate::storage::log::OrLog;
use crate::storage::store;
use futures::future::{AbortHandle, abortable, join_all};
use observer::tell;
pub use observer::{RecordingEvent, RecordingObserver, set_observer};
pub use order::lock_in_order;
use pages::observe_all;
pub use pages::{observe, receive};
use reenact_api::library::NO_STEPS;
use reenact_chrome::global::{now, sleep, within};
use reenact_chrome::{scripting, tabs};
use reenact_model::id::TabId;
use reenact_model::locator::strategy::Ranking;
use reenact_model::{Code, Error, Step};
use reenact_protocol::page::{Frame, PageFacts};
use reenact_protocol::request;
use reenact_recorder::{RecordContext, Recorder, Start};
use std::cell::RefCell;

/// How long a page may take to answer before `start` gives up on it.
const START_MS: u32 = 10_000;
/// How long Stop waits for a start that came just before it, before it calls that off.
const START_GRACE_MS: f64 = 1000.0;

thread_local! {
    /// Calls off the start that is waiting for its page.
    static STARTING: RefCell<Option<AbortHandle>> = const { RefCell::new(None) };
}

fn not_recording() -> Error {
    Error::new(Code::WrongState, "Nothing is being recorded.")
}

impl App {
    /// Lets the recorder take an event, and stores what that changed. Trouble becomes a notice.
    pub async fn record(&mut self, event: impl FnOnce(&mut Recorder, &mut RecordContext<'_>) -> Result<(), Error>) {
        let (Some(recorder), Some(test)) = (&mut self.recorder, &mut self.current) else { return };
        let before = recorder.clone();
        let result = event(recorder, &mut RecordContext { test, vault: &mut self.vault, now: now() });
        let mut changed = recorder.take_changes();
        // An agent's step may be of format 2.
        if test.details.format < 2
            && test.steps.iter().skip(changed.unwrap_or(usize::MAX)).any(Step::has_format_2_fields)
        {
            test.raise();
            changed = Some(0);
        }
        if changed.is_none() && *recorder == before {
            return;
        }
        tell(self, RecordingEvent::Changed).await;
        let forgets_undo = changed.is_some_and(|from| self.history.steps_changed(from));
        if result.is_err() || forgets_undo {
            self.notice = result.err().or(self.notice.take());
            self.remember().await;
        }
        self.save(changed.map_or(NO_STEPS, |from| from..usize::MAX)).await.or_log();
    }
}

/// What to record, and how.
#[derive(Default)]
pub struct Order {
    pub tab: Option<TabId>,
    pub ranking: Option<Ranking>,
    /// Go on in the current test, before this step.
    pub at: Option<usize>,
    /// Also capture the HTTP requests behind the steps.
    pub traffic: bool,
    pub by_agent: bool,
}

/// Asks a tab's page about itself without the state lock, which comes back with the answer.
async fn ask_page(app: StateGuard, tab: Option<TabId>) -> Result<(StateGuard, TabId, PageFacts), Error> {
    if STARTING.with_borrow(Option::is_some) {
        return Err(Error::new(Code::WrongState, "A recording is about to start. Its page has not answered yet."));
    }
    let (asking, call_off) = abortable(async {
        let tab = workable_tab(tab).await?.id;
        let silent =
            || Error::new(Code::Browser, "The page does not answer. Close its dialog, or reload it, and try again.");
        let facts = within(START_MS, driver().call_or_inject(Frame::top(tab), request::Facts)).await;
        Ok::<_, Error>((tab, facts.ok_or_else(silent)??))
    });
    STARTING.set(Some(call_off));
    drop(app);
    let answer = asking.await.map_err(|_| Error::new(Code::Stopped, "The recording was stopped before it began."))?;
    STARTING.take();
    let (tab, facts) = answer?;
    Ok((lock_state().await, tab, facts))
}

/// Lets a start that is waiting for its page finish, or else calls it off. Returns whether it did the latter.
pub async fn settle_start(app: StateGuard) -> (StateGuard, bool) {
    let is_starting = || STARTING.with_borrow(Option::is_some);
    if app.recorder.is_some() {
        return (app, false);
    }
    // Also when no start is waiting for its page, since one may be waiting for the lock.
    drop(app);
    let deadline = now() + START_GRACE_MS;
    while is_starting() && now() < deadline {
        sleep(20).await;
    }
    let called_off = STARTING.take().inspect(AbortHandle::abort).is_some();
    (lock_state().await, called_off)
}

pub async fn start(app: StateGuard, Order { tab, ranking, at, traffic, by_agent }: Order) -> Result<(), Error> {
    app.require_idle()?;
    if traffic && at.is_some() {
        return Err(Error::new(Code::InvalidRequest, "Requests can be captured only from the start of a new test."));
    }
    let continued = |app: &App| app.current.as_ref().filter(|_| at.is_some()).map(|test| test.details.id.clone());
    let asked_for = continued(&app);
    let (mut app, tab, facts) = ask_page(app, tab).await?;
    app.require_idle()?;
    if continued(&app) != asked_for {
        return Err(Error::new(Code::WrongState, "Another test has been opened meanwhile, so nothing is recorded."));
    }
    app.require_saved().await?;
    let ranking = ranking.unwrap_or_else(|| app.settings.locators.clone());
    let now = now();
    let page = Start { tab, address: &facts.address, title: &facts.title, viewport: Some(facts.viewport), now };
    scripting::unregister_all().await.or_log();
    let mut recorder = match at {
        Some(at) => Recorder::go_on(app.test()?, at, &page, ranking.clone()),
        None => {
            let (recorder, test) = Recorder::start(library::new_id(), &page, ranking.clone());
            store::put(&test).await?;
            app.switch_to(Some(test)).await?;
            recorder
        }
    };
    scripting::register("stub.js").await.map_err(browser_error)?;
    effects::start(now);
    recorder.by_agent = by_agent;
    (app.recorder, app.run, app.notice) = (Some(recorder), None, None);
    if traffic {
        traffic::start(&mut app).await;
    }
    tell(&mut app, RecordingEvent::Started { tab, address: &facts.address }).await;
    app.remember().await;
    app.save(NO_STEPS).await.or_log();
    drop(app);
    traffic::settle().await;
    observe_all(tab, &ranking).await;
    Ok(())
}

/// A player takes a tab, or gives it back. Meanwhile its pages do not observe, and the player tells the steps.
pub async fn drive(mut app: StateGuard, tab: TabId, driven: bool) {
    let Some(recorder) = app.recorder.as_ref().filter(|recorder| recorder.covers(tab)) else { return };
    let (ranking, answers) = (recorder.ranking.clone(), registry().dialog_in(tab).is_none());
    if driven && answers {
        drop(app);
        pages::flush(vec![tab]).await;
        app = lock_in_order().await;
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
    let (app, _) = settle_start(app).await;
    let open: Vec<TabId> = app.recorder.as_ref().ok_or_else(not_recording)?.open_tabs().collect();
    drop(app);
    pages::flush(open).await;
    traffic::settle().await;
    let mut app = lock_in_order().await;
    effects::note(&mut app).await;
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
    let addresses: Vec<(TabId, String)> = open.into_iter().flatten().map(|tab| (tab.id, tab.url)).collect();
    app.record(|recorder, context| recorder.resume(context, &addresses)).await;
    traffic::follow(&mut app).await;
    drop(app);
    traffic::settle().await;
    join_all(addresses.iter().map(|(tab, _)| observe_all(*tab, &ranking))).await;
    Ok(())
}

async fn finish(app: &mut App) {
    tell(app, RecordingEvent::StepsComplete).await;
    traffic::finish(app).await;
    tell(app, RecordingEvent::Ending).await;
    app.recorder = None;
    effects::stop();
    pages::forget_frames();
    scripting::unregister_all().await.or_log();
    // A failure is in the notice, and the test stays in memory to be exported.
    app.save(NO_STEPS).await.or_log();
}

/// Returns the indexes of the steps that were recorded.
pub async fn stop(app: StateGuard) -> Result<(StateGuard, std::ops::Range<usize>), Error> {
    let mut app = gather(app).await?;
    let recorded = app.recorder.as_ref().map(Recorder::made_steps).unwrap_or_default();
    finish(&mut app).await;
    app.remember().await;
    Ok((app, recorded))
}
