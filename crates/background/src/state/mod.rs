//! The worker's state: its data, and how that is loaded and stored.

pub mod agents;
mod lock;
mod toolbar;

use crate::storage::log::{OrLog, unawaited};
use crate::storage::{packed, revision, store, unpacked};
use agents::AgentState;
pub use lock::{StateGuard, lock_state, lock_state_unless_unreadable};
use reenact_api::folder::{Link, rebase};
use reenact_api::library;
use reenact_api::reply::{Access, REVISION_KEY, RepairOffer, State};
use reenact_api::settings::Settings;
use reenact_chrome::global::now;
use reenact_chrome::storage::{Entries, LOCAL, SESSION};
use reenact_model::advice::Made;
use reenact_model::classification::Classification;
use reenact_model::edit::{Edit, UndoHistory};
use reenact_model::json::Unknown;
use reenact_model::repair::Repair;
use reenact_model::run::Run;
use reenact_model::secret::Vault;
use reenact_model::suite::SuiteRun;
use reenact_model::{Code, Error, Test};
use reenact_recorder::Recorder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::ops::Range;

/// In `storage.local`, written together with the steps that they go with.
const CURRENT: &str = "current";
const RECORDER: &str = "recorder";
const FOLDER: &str = "folder";
/// In `storage.session`, which is empty after the browser has been closed.
const AWAKE: &str = "awake";
const UNDO: &str = "undo";
const RUN: &str = "run";
const NOTICE: &str = "notice";
const PROPOSED: &str = "proposed";
const SUITE: &str = "suite";
const SEEN: &str = "seen";
const REPAIRS: &str = "repairs";
const COPIED: &str = "copied";
/// The current test and the recorder, while the disk will not take them.
const UNSAVED: &str = "unsaved";

/// The values that the current test's pages have had since it was opened.
#[derive(Default, Serialize, Deserialize)]
pub struct SeenValues {
    /// The ids that came up while it was recorded.
    pub made: Vec<Made>,
    /// Those that the person does not want stored.
    pub declined: Vec<String>,
    /// What its variables stood for in its last run.
    pub values: BTreeMap<String, String>,
}

/// The elements that the current test has found anew, for the other steps that use them.
#[derive(Default, Serialize, Deserialize)]
pub struct Repairs {
    pub found: Vec<Repair>,
    pub offer: Option<RepairOffer>,
    /// For each test that took the last offer: its id, its version afterwards, and the edit that undoes it.
    pub undo: Vec<(String, u32, Edit)>,
}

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
    pub seen: SeenValues,
    /// What the classifier proposes for the current test, until the person has answered.
    pub proposed: Option<Classification>,
    /// The suite that is running, or ran last.
    pub suite: Option<SuiteRun>,
    pub notice: Option<Error>,
    pub agents: AgentState,
    pub repairs: Repairs,
    /// The steps that the person has copied, as a test.
    pub copied: Option<Test>,
    pub folder: Option<Link>,
    /// As of the last attempt to read the folder.
    pub folder_access: Access,
    /// The last write of the current test failed.
    unsaved: bool,
    /// Settings from the file that the `reenact` command puts into the copy of the extension that it launches.
    pub preset: Option<Unknown>,
    /// The browser has started, or the extension was updated or reloaded, and `note_browser_known` is still to come.
    pub is_new_browser: bool,
    stored_vault: Vault,
}

/// Tells the extension's pages that there is something new.
pub fn announce() {
    unawaited(SESSION.set(&json!({ REVISION_KEY: reenact_chrome::global::uuid() })));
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
        let session = SESSION
            .get(&[AWAKE, UNDO, RUN, NOTICE, PROPOSED, SUITE, SEEN, REPAIRS, COPIED, UNSAVED])
            .await
            .map_err(store::read_error)?;
        let local = LOCAL.get(&[CURRENT, RECORDER, FOLDER]).await.map_err(store::read_error)?;
        let same_browser = session.contains_key(AWAKE);
        let mut app =
            Self { settings: store::settings().await?, notice: unpacked(&session, NOTICE), ..Self::default() };
        app.recorder = unpacked(&local, RECORDER);
        app.folder = unpacked(&local, FOLDER);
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
            app.seen = unpacked(&session, SEEN).unwrap_or_default();
            app.repairs = unpacked(&session, REPAIRS).unwrap_or_default();
            app.copied = unpacked(&session, COPIED);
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
        LOCAL.remove(&[RECORDER]).await.or_log();
        let preset = reenact_chrome::runtime::own_file("/preset.json").await;
        self.preset = preset.and_then(|text| serde_json::from_str(&text).ok());
        self.is_new_browser = true;
    }

    /// From now on, a worker that starts takes the stored tab ids for this browser's.
    pub async fn note_browser_known(&mut self) {
        self.is_new_browser = false;
        SESSION.set(&json!({ AWAKE: true, NOTICE: packed(&self.notice) })).await.or_log();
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
        self.seen = SeenValues::default();
        self.repairs = Repairs { undo: std::mem::take(&mut self.repairs.undo), ..Repairs::default() };
        self.remember().await;
        Ok(())
    }

    /// Keeps a test's secrets until the browser closes.
    pub async fn keep_secrets(&mut self, test: &Test, vault: Vault) {
        store::set_vault(test, &vault).await;
        if self.is_current(&test.details.id) {
            self.stored_vault = vault.clone();
            self.vault = vault;
        } else {
            self.agents.records.mask_secrets(vault.with_origins(&test.details));
        }
    }

    /// The current test's secrets on the site that its project moves it to. They are not in `vault`.
    pub async fn secrets_in_environment(&self) -> Result<Vault, Error> {
        let test = self.test()?;
        let project =
            self.folder.as_ref().filter(|link| link.holds(&test.details.id)).and_then(|link| link.project().ok());
        let Some(project) = project.filter(|project| project.base_url.is_some()) else { return Ok(Vault::default()) };
        let mut moved = test.clone();
        rebase(&project, &mut moved);
        if moved.details.id == test.details.id { Ok(Vault::default()) } else { store::vault_for(&moved).await }
    }

    /// Takes back what the last runs say of a test, since it would not be played in the same way now.
    pub fn outdate_results(&mut self, id: &str) {
        if self.is_current(id) {
            self.run = None;
        }
        // It may be a flow that the current test calls.
        self.run.iter_mut().for_each(Run::forget_flows);
        if let Some(suite) = &mut self.suite {
            suite.outdate(id);
        }
    }

    pub async fn save_folder(&mut self) -> Result<(), Error> {
        LOCAL.set(&json!({ FOLDER: packed(&self.folder) })).await.map_err(store::write_error)?;
        revision::advance();
        self.show();
        Ok(())
    }

    pub async fn keep_copied(&mut self, steps: Test) {
        self.copied = Some(steps);
        if SESSION.set(&json!({ COPIED: packed(&self.copied) })).await.is_err() {
            SESSION.remove(&[COPIED]).await.or_log();
        }
        self.show();
    }

    /// Fails while the current test exists only in memory, so that nothing takes its place.
    pub async fn require_saved(&mut self) -> Result<(), Error> {
        if self.unsaved { self.save(library::ALL_STEPS).await } else { Ok(()) }
    }

    /// Gives up a current test that could not be saved.
    pub async fn discard_unsaved(&mut self) {
        self.unsaved = false;
        SESSION.remove(&[UNSAVED]).await.or_log();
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
            SESSION.set(&json!({ UNSAVED: packed(&(test, &self.recorder)) })).await.or_log();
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
        let small = json!({
            NOTICE: packed(&self.notice), PROPOSED: packed(&self.proposed), SUITE: packed(&self.suite),
            REPAIRS: packed(&self.repairs),
        });
        SESSION.set(&small).await.or_log();
        for (key, value) in [(UNDO, packed(&self.history)), (RUN, packed(&self.run)), (SEEN, packed(&self.seen))] {
            // What is too large is forgotten with the worker, which is better than a stale copy.
            if SESSION.set(&json!({ key: value })).await.is_err() {
                SESSION.remove(&[key]).await.or_log();
            }
        }
        self.show();
    }

    /// Tells the toolbar and the extension's pages that there is something new.
    pub fn show(&mut self) {
        let (cards, working) = self.agents.scheduler.counts();
        if self.is_watched() {
            let verdict = self.run.as_ref().and_then(toolbar::Verdict::of);
            toolbar::show(toolbar::Look { state: self.state(), cards, agent_at_work: working > 0, verdict });
        }
        announce();
    }
}
