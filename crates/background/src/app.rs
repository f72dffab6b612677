//! The state, and the queue in which events take turns with it.

use crate::agent::publish::{self, Pace};
use crate::agent::{self, AgentState};
use crate::{broker, store, toolbar};
use futures::channel::oneshot;
use reenact_api::library;
use reenact_api::message::{REVISION_KEY, State};
use reenact_api::settings::Settings;
use reenact_chrome::global::{now, sleep};
use reenact_chrome::storage::{Entries, LOCAL, SESSION};
use reenact_model::classification::Classification;
use reenact_model::edit::UndoHistory;
use reenact_model::json::Unknown;
use reenact_model::run::Run;
use reenact_model::secret::Vault;
use reenact_model::suite::SuiteRun;
use reenact_model::{Code, Error, Test};
use reenact_recorder::{RecordContext, Recorder};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};

/// In `storage.local`, written together with the steps that they go with.
const CURRENT: &str = "current";
const RECORDER: &str = "recorder";
/// In `storage.session`, which is empty after the browser has been closed.
const AWAKE: &str = "awake";
const UNDO: &str = "undo";
const RUN: &str = "run";
const NOTICE: &str = "notice";
const PROPOSED: &str = "proposed";
const SUITE: &str = "suite";
/// The current test and the recorder, while the disk will not take them.
const UNSAVED: &str = "unsaved";

#[derive(Default)]
pub struct App {
    pub settings: Settings,
    pub current: Option<Test>,
    /// The current test's secrets.
    pub vault: Vault,
    pub recorder: Option<Recorder>,
    pub history: UndoHistory,
    /// The last replay of the current test.
    pub run: Option<Run>,
    pub replaying: bool,
    /// What the classifier proposes for the current test, until the person has answered.
    pub proposed: Option<Classification>,
    /// The suite that is running, or ran last.
    pub suite: Option<SuiteRun>,
    pub notice: Option<Error>,
    pub agents: AgentState,
    /// The last write of the current test failed.
    unsaved: bool,
    /// Settings from the file that the `reenact` command puts into the copy of the extension that it launches.
    preset: Option<Unknown>,
    stored_vault: Vault,
}

/// One event's hold on the state. Dropping it hands the state to the next in line.
pub struct StateGuard {
    app: Box<App>,
    next: Option<oneshot::Sender<Box<App>>>,
}

thread_local!(static LAST_IN_LINE: RefCell<Option<oneshot::Receiver<Box<App>>>> = const { RefCell::new(None) });

/// Joins the queue now, so that events are handled in the order they came. If the future is dropped, so is its place in the queue.
pub fn lock_state() -> impl Future<Output = StateGuard> {
    let ((next, after), (give, given)) = (oneshot::channel(), oneshot::channel());
    let before = LAST_IN_LINE.replace(Some(after));
    wasm_bindgen_futures::spawn_local(async move {
        let handed = match before {
            Some(before) => before.await.ok(),
            None => None,
        };
        let app = match handed {
            Some(app) => app,
            None => Box::new(load_when_readable().await),
        };
        _ = give.send(StateGuard { app, next: Some(next) });
    });
    async move {
        match given.await {
            Ok(guard) => guard,
            // The task above always gives.
            Err(oneshot::Canceled) => std::future::pending().await,
        }
    }
}

/// How often the state is read in vain before those who wait for it are told, and the longest pause between two tries.
const QUIET_TRIES: u32 = 3;
const LONGEST_PAUSE_MS: u32 = 2000;

thread_local! {
    /// Those who want to hear that storage cannot be read. `None` once it has been.
    static AWAITING_LOAD: RefCell<Option<Vec<oneshot::Sender<Error>>>> = const { RefCell::new(Some(Vec::new())) };
}

/// No event is handled on a part of the state, since the next write would overwrite the rest.
async fn load_when_readable() -> App {
    let mut tries = 0;
    loop {
        match App::load().await {
            Ok(app) => {
                AWAITING_LOAD.set(None);
                return app;
            }
            Err(error) if tries >= QUIET_TRIES => {
                for waiter in AWAITING_LOAD.replace(Some(Vec::new())).into_iter().flatten() {
                    _ = waiter.send(error.clone());
                }
            }
            Err(_) => {}
        }
        tries += 1;
        sleep(tries.saturating_mul(100).min(LONGEST_PAUSE_MS)).await;
    }
}

/// As `lock_state`, for a request that a person is waiting on: it fails while storage cannot be read.
pub fn lock_state_unless_unreadable() -> impl Future<Output = Result<StateGuard, Error>> {
    let (waiter, unreadable) = oneshot::channel();
    AWAITING_LOAD.with_borrow_mut(|waiters| waiters.as_mut().map(|waiters| waiters.push(waiter)));
    let locking = lock_state();
    async move {
        match unreadable.await {
            Ok(error) => Err(error),
            Err(oneshot::Canceled) => Ok(locking.await),
        }
    }
}

/// Loads the state ahead of the first event, and takes up what the last worker left.
pub fn wake(fault: Option<Error>) {
    let first = lock_state();
    wasm_bindgen_futures::spawn_local(async move {
        let mut app = first.await;
        if let Some(preset) = app.preset.take() {
            app.notice = agent::person::change_settings(&mut app, &preset).await.err().or(app.notice.take());
        }
        if fault.is_some() {
            app.notice = fault;
            app.remember().await;
        }
        broker::configure(&app.settings.mqtt);
        agent::commit_and_dispatch(&mut app).await;
        publish::after_pause();
        app.show();
        let stranded = app
            .recorder
            .iter()
            .flat_map(|recorder| recorder.open_tabs().filter(|tab| !recorder.is_paused() && !recorder.observes(*tab)));
        stranded.for_each(|tab| wasm_bindgen_futures::spawn_local(crate::recording::drive(tab, false)));
    });
}

/// Tells the extension's pages that there is something new.
pub fn announce() {
    drop(SESSION.set(&json!({ REVISION_KEY: reenact_chrome::global::uuid() })));
}

impl Drop for StateGuard {
    fn drop(&mut self) {
        if let Some(next) = self.next.take() {
            _ = next.send(std::mem::take(&mut self.app));
        }
    }
}

impl Deref for StateGuard {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl DerefMut for StateGuard {
    fn deref_mut(&mut self) -> &mut App {
        &mut self.app
    }
}

/// Larger values are stored as JSON text, which Chrome neither walks nor reorders.
pub fn packed(value: &impl serde::Serialize) -> Value {
    serde_json::to_string(value).unwrap_or_default().into()
}

pub fn unpacked<T: DeserializeOwned>(entries: &Entries, key: &str) -> Option<T> {
    serde_json::from_str(entries.get(key)?.as_str()?).ok()
}

pub fn no_test() -> Error {
    Error::new(Code::NoSuchTest, "There is no test yet. Record one, or open one from the library.")
}

fn open_storage_warning(failure: &reenact_chrome::ChromeError) -> Error {
    let message = format!(
        "Chrome did not close Reenact's storage to the scripts that Reenact runs in web pages ({failure}). A page that \
         breaks into Chrome could read your tests and the broker's password. Update Chrome, or restart it."
    );
    Error::new(Code::Browser, message)
}

fn recording_cut_off(test: &Test) -> Error {
    let message = format!(
        "The recording of \"{}\" ended early, because Reenact was updated or the browser was closed. It has {}. \
         To go on, open its last step and click Record from here.",
        test.details.title,
        reenact_model::text::count(test.steps.len(), "step"),
    );
    Error::new(Code::Stopped, message)
}

impl App {
    async fn load() -> Result<Self, Error> {
        let session =
            SESSION.get(&[AWAKE, UNDO, RUN, NOTICE, PROPOSED, SUITE, UNSAVED]).await.map_err(store::read_error)?;
        let local = LOCAL.get(&[CURRENT, RECORDER]).await.map_err(store::read_error)?;
        let same_browser = session.contains_key(AWAKE);
        let mut app =
            Self { settings: store::settings().await?, notice: unpacked(&session, NOTICE), ..Self::default() };
        app.recorder = unpacked(&local, RECORDER);
        app.load_current(&session, &local).await?;
        // The last read: a load that fails is tried again, and this one fills the outbox.
        app.agents = AgentState::load(same_browser).await?;
        // At every start, so that a failure is made good as soon as Chrome allows.
        if let Err(failure) = LOCAL.hide_from_content_scripts().await {
            app.notice = Some(open_storage_warning(&failure));
        }
        if same_browser {
            app.history = unpacked(&session, UNDO).unwrap_or_default();
            app.run = unpacked(&session, RUN);
            app.run.iter_mut().for_each(Run::interrupt);
            app.proposed = unpacked(&session, PROPOSED);
            app.suite = unpacked(&session, SUITE);
            app.suite.iter_mut().for_each(SuiteRun::finish);
            reenact_chrome::debugger::detach_all().await;
        } else {
            app.start_afresh().await;
        }
        Ok(app)
    }

    async fn load_current(&mut self, session: &Entries, local: &Entries) -> Result<(), Error> {
        if let Some((test, recorder)) = unpacked(session, UNSAVED) {
            self.current = Some(test);
            self.recorder = recorder;
            self.unsaved = true;
        } else if let Some(id) = local.get(CURRENT).and_then(Value::as_str) {
            match store::read(id).await {
                Ok(test) => self.current = Some(test),
                Err(error) if error.code == Code::StorageFailed => return Err(error),
                Err(error) => self.notice = Some(error),
            }
        }
        match &self.current {
            Some(test) => self.vault = store::vault_for(test).await?,
            None => self.recorder = None,
        }
        self.stored_vault = self.vault.clone();
        Ok(())
    }

    /// The browser has started, or the extension was updated or reloaded. Either empties `storage.session`.
    async fn start_afresh(&mut self) {
        if let (Some(_), Some(test)) = (self.recorder.take(), &self.current) {
            self.notice = self.notice.take().or(Some(recording_cut_off(test)));
        }
        _ = LOCAL.remove(&[RECORDER]).await;
        let preset = reenact_chrome::runtime::own_file("/preset.json").await;
        self.preset = preset.and_then(|text| serde_json::from_str(&text).ok());
        // Before the browser counts as known: the tab ids of the last one must never be taken for this one's.
        agent::commit_and_dispatch(self).await;
        _ = SESSION.set(&json!({ AWAKE: true, NOTICE: packed(&self.notice) })).await;
    }

    pub fn state(&self) -> State {
        match &self.recorder {
            _ if self.replaying => State::Replaying,
            Some(recorder) if recorder.is_paused() => State::Paused,
            Some(_) => State::Recording,
            None => State::Idle,
        }
    }

    /// False in a headless browser that the command has launched.
    pub fn is_watched(&self) -> bool {
        !(self.settings.execution_policy.unattended && reenact_chrome::global::is_headless())
    }

    pub fn require_idle(&self) -> Result<(), Error> {
        match self.state() {
            State::Idle => Ok(()),
            State::Replaying => Err(Error::new(Code::WrongState, "A replay is running. Stop it first.")),
            State::Recording | State::Paused => {
                Err(Error::new(Code::WrongState, "A recording is running. Stop it first."))
            }
        }
    }

    pub fn test(&self) -> Result<&Test, Error> {
        self.current.as_ref().ok_or_else(no_test)
    }

    pub fn is_current(&self, id: &str) -> bool {
        self.current.as_ref().is_some_and(|test| test.details.id == id)
    }

    /// Makes a stored test the current one, or none.
    pub async fn switch_to(&mut self, test: Option<Test>) -> Result<(), Error> {
        self.require_saved().await?;
        let vault = match &test {
            Some(test) => store::vault_for(test).await?,
            None => Vault::default(),
        };
        LOCAL.set(&json!({ CURRENT: test.as_ref().map(|test| &test.details.id) })).await.map_err(store::write_error)?;
        self.vault = vault;
        self.stored_vault = self.vault.clone();
        (self.current, self.history, self.run, self.proposed) = (test, UndoHistory::default(), None, None);
        self.remember().await;
        Ok(())
    }

    /// Keeps a test's secrets until the browser closes.
    pub async fn keep_secrets(&mut self, test: &Test, vault: Vault) {
        store::set_vault(test, &vault).await;
        if self.is_current(&test.details.id) {
            self.stored_vault = vault.clone();
            self.vault = vault;
        }
    }

    /// Takes back what the last runs say of a test, since it would not be played in the same way now.
    pub fn outdate_results(&mut self, id: &str, changed_step: impl Fn(usize) -> bool) {
        if self.is_current(id)
            && let Some(run) = &mut self.run
        {
            run.outdate(changed_step);
        }
        if let Some(suite) = &mut self.suite {
            suite.outdate(id);
        }
    }

    /// Fails while the current test exists only in memory, so that nothing takes its place.
    pub async fn require_saved(&mut self) -> Result<(), Error> {
        if self.unsaved { self.save(library::ALL_STEPS).await } else { Ok(()) }
    }

    /// Gives up a current test that could not be saved.
    pub async fn discard_unsaved(&mut self) {
        self.unsaved = false;
        _ = SESSION.remove(&[UNSAVED]).await;
    }

    /// Lets the recorder take an event, and stores what that changed. Trouble becomes a notice.
    pub async fn record(&mut self, event: impl FnOnce(&mut Recorder, &mut RecordContext<'_>) -> Result<(), Error>) {
        let (Some(recorder), Some(test)) = (&mut self.recorder, &mut self.current) else { return };
        let before = recorder.clone();
        let result = event(recorder, &mut RecordContext { test, vault: &mut self.vault, now: now() });
        let changed = recorder.take_changes();
        if changed.is_none() && *recorder == before {
            return;
        }
        publish::events(self, Pace::Busy).await;
        let forgets_undo = changed.is_some_and(|from| self.history.steps_changed(from));
        if result.is_err() || forgets_undo {
            self.notice = result.err().or(self.notice.take());
            self.remember().await;
        }
        _ = self.save(changed.map_or(library::NO_STEPS, |from| from..usize::MAX)).await;
    }

    /// Stores the current test, in which these steps have changed, and the recorder with it.
    pub async fn save(&mut self, changed: Range<usize>) -> Result<(), Error> {
        let changed = if self.unsaved { library::ALL_STEPS } else { changed };
        let test = self.current.as_ref().ok_or_else(no_test)?;
        if self.vault != self.stored_vault {
            store::set_vault(test, &self.vault).await;
            self.stored_vault = self.vault.clone();
        }
        let mut entries = library::entries(test, changed, now());
        entries.extend([(CURRENT.to_owned(), json!(test.details.id)), (RECORDER.to_owned(), packed(&self.recorder))]);
        let result = store::write(&entries).await;
        if let Err(error) = &result {
            _ = SESSION.set(&json!({ UNSAVED: packed(&(test, &self.recorder)) })).await;
            (self.unsaved, self.notice) = (true, Some(error.clone()));
            self.remember().await;
        } else if self.unsaved {
            self.discard_unsaved().await;
            self.notice = None;
            self.remember().await;
        }
        self.show();
        result
    }

    /// Stores what has to outlive the worker but not the browser.
    pub async fn remember(&mut self) {
        let small =
            json!({ NOTICE: packed(&self.notice), PROPOSED: packed(&self.proposed), SUITE: packed(&self.suite) });
        _ = SESSION.set(&small).await;
        for (key, value) in [(UNDO, packed(&self.history)), (RUN, packed(&self.run))] {
            // What is too large is forgotten with the worker, which is better than a stale copy.
            if SESSION.set(&json!({ key: value })).await.is_err() {
                _ = SESSION.remove(&[key]).await;
            }
        }
        self.show();
    }

    /// Tells the toolbar and the extension's pages that there is something new.
    pub fn show(&mut self) {
        let (cards, working) = self.agents.scheduler.counts();
        if self.is_watched() {
            toolbar::show(toolbar::Look { state: self.state(), cards, agent_at_work: working > 0 });
        }
        announce();
    }
}
