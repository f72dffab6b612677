//! The state of one run.

use crate::effects::{Baseline, Judging};
use crate::elements::InspectedElement;
use crate::findings::Findings;
use crate::hooks::StepPlace;
use crate::plan::Plan;
use crate::routes::{FailingWrite, Mock, Route};
use crate::scope::Scope;
use crate::tab_state::TabState;
use crate::{Authorizer, Driver, RunHooks, RunRegistry, Runner};
use futures::lock::OwnedMutexGuard;
use reenact_model::effect::Effect;
use reenact_model::id::TabId;
use reenact_model::locator::strategy::Ranking;
use reenact_model::run::{DEFAULT_TIMEOUT_MS, Heal, Run};
use reenact_model::secret::Vault;
use reenact_model::test::Viewport;
use reenact_model::time::Timestamp;
use reenact_model::trace::{TraceOptions, WriteRequest};
use reenact_model::variable::generalise::Known;
use reenact_model::{Error, Step};
use reenact_protocol::page::Frame;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

/// A browser as all runs share it.
#[derive(Clone)]
pub struct Browser {
    pub driver: Rc<dyn Driver>,
    /// The one that `driver` reports its events to.
    pub registry: Rc<RunRegistry>,
}

#[derive(Clone)]
pub struct PlayerOptions {
    pub ranking: Ranking,
    pub viewport: Option<Viewport>,
    /// For each step.
    pub timeout_ms: u32,
    /// How long each element is highlighted before it is used.
    pub slow_ms: u32,
    /// Whether anyone could see a highlight.
    pub highlights: bool,
    /// The steps are a whole test, not single commands. Then elements that have no fingerprint are described, and a
    /// field that a recording has seen is filled at once.
    pub is_test: bool,
    pub screenshot_on_failure: bool,
    /// After a step that has no effect, wait until the page is still, and offer what followed.
    pub learns_effects: bool,
    pub updates_baselines: bool,
    /// The run is the person's own, so it may run scripts, mock pages and follow redirects to other sites.
    pub runs_scripts: bool,
    /// The `$unique` of the run that this one takes up.
    pub unique: Option<String>,
    pub trace: Option<TraceOptions>,
    /// This request is answered with an error, and an effect that fails does not end the run.
    pub failing_write: Option<WriteRequest>,
    pub hooks: Vec<Rc<dyn RunHooks>>,
    pub authorizer: Option<Rc<dyn Authorizer>>,
}

impl Default for PlayerOptions {
    fn default() -> Self {
        Self {
            ranking: Ranking::default(),
            viewport: None,
            timeout_ms: DEFAULT_TIMEOUT_MS,
            slow_ms: 0,
            highlights: true,
            is_test: false,
            screenshot_on_failure: false,
            learns_effects: false,
            updates_baselines: false,
            runs_scripts: false,
            unique: None,
            trace: None,
            failing_write: None,
            hooks: Vec::new(),
            authorizer: None,
        }
    }
}

/// What the player knows of the step that it is playing.
#[derive(Default)]
pub(crate) struct CurrentStep {
    /// Such as "Step 2 of login.reenact.json".
    pub name: RefCell<String>,
    /// The values of the variables in its elements.
    pub known: RefCell<Vec<Known>>,
    /// Whether a handler may still come before it, and whether one has ended its wait.
    pub yields_to_handlers: Cell<bool>,
    pub has_yielded: Cell<bool>,
    /// What its script has returned.
    pub returned: RefCell<serde_json::Value>,
    /// What it saw in the place of its baseline, in base64.
    pub baseline_seen: RefCell<Option<String>>,
    /// When its time started to count.
    pub began: Cell<Timestamp>,
    /// Its input has gone to the page.
    pub acted: Cell<bool>,
    pub inspected: Cell<Option<InspectedElement>>,
    pub heal: RefCell<Option<Heal>>,
    /// Its elements as a recording would describe them, if it knew them by no fingerprint.
    pub learned: RefCell<Option<Heal>>,
    /// Absent unless its effect is judged or learned.
    pub judging: RefCell<Option<Judging>>,
    /// The frame as it was before the input. A dialog's answer goes by that of the step that opened it.
    pub baseline: Cell<Option<Baseline>>,
    /// When its effect was last held to what had been seen. The next step takes this over.
    pub judged_at: Cell<Option<Timestamp>>,
    pub drift: RefCell<Option<String>>,
    /// What followed it, where that is for the person to accept.
    pub offered_effect: RefCell<Option<Effect>>,
    /// In a run with a failing write: the facts of its effect that did not come true.
    pub unmet: RefCell<Effect>,
    /// The one origin that its text may be typed on, if that is a security probe.
    pub probe_origin: RefCell<Option<String>>,
}

pub struct Player {
    pub(crate) driver: Rc<dyn Driver>,
    pub(crate) registry: Rc<RunRegistry>,
    pub(crate) runner: Runner,
    pub(crate) plan: Plan,
    pub(crate) options: PlayerOptions,
    /// For each step. A security test shortens it for the steps that it plays again.
    pub(crate) timeout_ms: Cell<u32>,
    /// The test's tabs, by their numbers.
    pub(crate) tabs: RefCell<BTreeMap<u32, TabId>>,
    /// The lock of each tab that it has entered.
    pub(crate) tab_locks: RefCell<BTreeMap<TabId, OwnedMutexGuard<()>>>,
    pub(crate) current_tab: Cell<TabId>,
    pub(crate) step: CurrentStep,
    pub(crate) findings: Findings,
    pub(crate) started: Timestamp,
    pub(crate) scope: RefCell<Scope>,
    pub(crate) results: RefCell<Run>,
    /// Of the test's own step that is being played.
    pub(crate) own_place: Cell<StepPlace>,
    /// How many steps have begun.
    pub(crate) played: Cell<usize>,
    /// The latest steps as they were played, without their elements.
    pub(crate) recent: RefCell<VecDeque<Step>>,
    pub(crate) is_handling: Cell<bool>,
    pub(crate) is_tearing_down: Cell<bool>,
    /// A teardown is being played after a failure.
    pub(crate) is_cleaning_up: Cell<bool>,
    pub(crate) mocks: RefCell<Vec<Mock>>,
    pub(crate) header_route: RefCell<Option<Route>>,
    pub(crate) failing_write: Option<Rc<FailingWrite>>,
    /// The cookies and tokens that a trace has seen, which its pictures hide too.
    pub(crate) credentials: RefCell<Vault>,
    pub(crate) reported_exceptions: RefCell<BTreeSet<String>>,
    /// The tabs that have been given the test's emulation, headers and mocks.
    pub(crate) prepared_tabs: RefCell<BTreeSet<TabId>>,
    pub(crate) has_reported_dom_events: Cell<bool>,
}

impl Player {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn ranking(&self) -> &Ranking {
        &self.options.ranking
    }

    /// The tab that the next step is in.
    pub fn tab(&self) -> TabId {
        self.current_tab.get()
    }

    /// Whether the current step's input has gone to the page.
    pub fn has_acted(&self) -> bool {
        self.step.acted.get()
    }

    pub async fn current_address(&self) -> String {
        self.driver.address(self.tab()).await.unwrap_or_default()
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.driver.now()
    }

    pub(crate) fn deadline(&self) -> Timestamp {
        self.step.began.get() + f64::from(self.timeout_ms.get())
    }

    /// Gives the current step its whole time again.
    pub(crate) fn restart_clock(&self) {
        self.step.began.set(self.now());
    }

    pub(crate) fn with_tab<T>(&self, act: impl FnOnce(&mut TabState) -> T) -> T {
        self.registry.with_tab(self.tab(), act)
    }

    /// Waits until `test` has a result for a tab, or the deadline has passed.
    pub(crate) async fn until<T>(
        &self,
        tab: TabId,
        deadline: Timestamp,
        test: impl FnMut(&mut TabState) -> Option<T>,
    ) -> Option<T> {
        self.driver.by(deadline, self.registry.until_tab(tab, test)).await
    }

    /// The steps are an agent's commands, which no recording has seen work.
    pub(crate) fn is_commanded(&self) -> bool {
        !self.options.is_test && self.options.authorizer.is_some() && self.plan.mode == crate::plan::RunMode::Plain
    }

    /// Lets the run into a page of the current tab that is at this address.
    pub(crate) async fn check_origin(&self, address: &str) -> Result<(), Error> {
        match &self.options.authorizer {
            Some(authorizer) => authorizer.check_origin(self.tab(), address).await,
            None => Ok(()),
        }
    }

    pub(crate) async fn check_frame(&self, frame: Frame) -> Result<(), Error> {
        if self.options.authorizer.is_none() {
            return Ok(());
        }
        self.check_origin(&self.driver.origin_of(frame).await.unwrap_or_default()).await
    }

    pub(crate) async fn may_read(&self, origin: &str) -> bool {
        match &self.options.authorizer {
            Some(authorizer) => authorizer.may_read(self.tab(), origin).await,
            None => true,
        }
    }
}
