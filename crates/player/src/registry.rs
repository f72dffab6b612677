//! The runs that are under way and their tabs, and waiting for either to change.

use crate::routes::{InterceptedRequest, RouteDecision};
use crate::tab_state::{Dialog, TabEvent, TabState};
use futures::channel::oneshot;
use futures::future::{Either, select};
use futures::lock::Mutex;
use reenact_model::id::{JobId, TabId};
use reenact_model::run::Control;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::pin::pin;
use std::sync::{Arc, Weak};

/// Whose run it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runner {
    /// The person's replay. There is one at a time.
    Person,
    /// The person's Undo of what an agent did in this tab.
    Undo(TabId),
    Agent(JobId),
}

#[derive(Default)]
struct RunState {
    /// Tabs that the run's pages opened and no step has claimed yet.
    opened_tabs: VecDeque<TabId>,
    stopped: bool,
    holding: bool,
    /// How many steps may go ahead while it is holding.
    passes: u32,
}

#[derive(Default)]
pub(crate) struct State {
    pub tabs: HashMap<TabId, TabState>,
    runs: HashMap<Runner, RunState>,
}

impl State {
    pub fn is_stopped(&self, runner: Runner) -> bool {
        self.runs.get(&runner).is_none_or(|run| run.stopped)
    }

    pub fn take_opened_tab(&mut self, runner: Runner) -> Option<TabId> {
        self.runs.get_mut(&runner)?.opened_tabs.pop_front()
    }
}

#[derive(Default)]
pub struct RunRegistry {
    state: RefCell<State>,
    waiters: RefCell<Vec<oneshot::Sender<()>>>,
    tab_locks: RefCell<HashMap<TabId, Weak<Mutex<()>>>>,
}

pub(crate) fn stopped() -> Error {
    Error::new(Code::Stopped, "The replay was stopped.")
}

impl RunRegistry {
    /// Changes the state, and wakes whoever waits on it.
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.borrow_mut());
        // Dropping a sender wakes its receiver.
        self.waiters.take();
        result
    }

    /// Waits, however long, until `test` has a result.
    pub(crate) async fn until<T>(&self, mut test: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            if let Some(result) = test(&mut self.state.borrow_mut()) {
                return result;
            }
            self.next_change().await;
        }
    }

    pub(crate) fn next_change(&self) -> impl Future<Output = ()> + use<> {
        let (waiter, changed) = oneshot::channel();
        self.waiters.borrow_mut().push(waiter);
        async { changed.await.unwrap_or_default() }
    }

    pub(crate) async fn until_tab<T>(&self, tab: TabId, mut test: impl FnMut(&mut TabState) -> Option<T>) -> T {
        self.until(|state| test(state.tabs.entry(tab).or_default())).await
    }

    /// Reads or changes a run's tab, and wakes no one.
    pub fn with_tab<T>(&self, tab: TabId, act: impl FnOnce(&mut TabState) -> T) -> T {
        act(self.state.borrow_mut().tabs.entry(tab).or_default())
    }

    /// Reads a tab that may be no run's.
    pub fn read_tab<T>(&self, tab: TabId, read: impl FnOnce(&TabState) -> T) -> Option<T> {
        self.state.borrow().tabs.get(&tab).map(read)
    }

    pub fn dialog_in(&self, tab: TabId) -> Option<Dialog> {
        self.read_tab(tab, |tab| tab.dialog.clone()).flatten()
    }

    pub fn tabs_of(&self, runner: Runner) -> Vec<TabId> {
        let state = self.state.borrow();
        state.tabs.iter().filter(|(_, tab)| tab.runner == Some(runner)).map(|(id, _)| *id).collect()
    }

    /// The tabs that the run's pages opened and no step has claimed.
    pub fn unclaimed_tabs(&self, runner: Runner) -> Vec<TabId> {
        self.state.borrow().runs.get(&runner).map(|run| run.opened_tabs.iter().copied().collect()).unwrap_or_default()
    }

    /// A frame holds one element at a time. So a run, a card's preview and an outline take turns in a tab: pointing at
    /// a card must never change what a run is about to type into.
    pub fn tab_lock(&self, tab: TabId) -> Arc<Mutex<()>> {
        let mut locks = self.tab_locks.borrow_mut();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&tab).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(tab, Arc::downgrade(&lock));
        lock
    }

    /// From now on the run can be stopped. With `holding`, it waits before each step.
    pub fn register(&self, runner: Runner, holding: bool) {
        self.update(|state| state.runs.insert(runner, RunState { holding, ..RunState::default() }));
    }

    /// Forgets a run, and the tabs that neither a run nor the driver has any more.
    pub(crate) fn unregister(&self, runner: Runner) {
        self.update(|state| {
            state.runs.remove(&runner);
            state.tabs.retain(|_, tab| tab.runner.is_some() || tab.attached);
        });
    }

    /// The driver has let go of a tab.
    pub fn forget_tab(&self, tab: TabId) {
        self.update(|state| state.tabs.remove(&tab));
    }

    pub fn stop(&self, runner: Runner) {
        self.stop_where(|other| other == runner);
    }

    /// Returns whether there was such a run.
    pub fn stop_where(&self, is_meant: impl Fn(Runner) -> bool) -> bool {
        self.update(|state| {
            let mut any = false;
            for (_, run) in state.runs.iter_mut().filter(|(runner, _)| is_meant(**runner)) {
                run.stopped = true;
                any = true;
            }
            any
        })
    }

    pub(crate) fn is_stopped(&self, runner: Runner) -> bool {
        self.state.borrow().is_stopped(runner)
    }

    /// Resolves, with the error for it, when the run is stopped.
    pub async fn when_stopped(&self, runner: Runner) -> Error {
        self.until(|state| state.is_stopped(runner).then(stopped)).await
    }

    /// The work's result, unless the run is stopped first.
    pub async fn unless_stopped<T>(
        &self,
        runner: Runner,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        match select(pin!(self.when_stopped(runner)), pin!(work)).await {
            Either::Left((stopped, _)) => Err(stopped),
            Either::Right((result, _)) => result,
        }
    }

    /// Steers the person's replay. Stop also ends their Undo.
    pub fn control(&self, command: Control) -> Result<(), Error> {
        let steer = |change: fn(&mut RunState)| self.update(|state| state.runs.get_mut(&Runner::Person).map(change));
        let is_running = match command {
            Control::Stop => self.stop_where(|runner| !matches!(runner, Runner::Agent(_))),
            Control::Hold => steer(|run| {
                run.holding = true;
                run.passes = 0;
            })
            .is_some(),
            Control::Step => steer(|run| {
                run.holding = true;
                run.passes += 1;
            })
            .is_some(),
            Control::Continue => steer(|run| run.holding = false).is_some(),
        };
        if is_running { Ok(()) } else { Err(Error::new(Code::WrongState, "No replay is running.")) }
    }

    pub(crate) fn is_holding(&self, runner: Runner) -> bool {
        self.state.borrow().runs.get(&runner).is_some_and(|run| run.holding)
    }

    /// Resolves when the person lets the next step go ahead, or stops the run.
    pub(crate) async fn released(&self, runner: Runner) {
        self.until(|state| {
            let run = state.runs.get_mut(&runner)?;
            (!run.holding || run.stopped || run.passes > 0).then(|| run.passes = run.passes.saturating_sub(1))
        })
        .await;
    }

    /// A page has opened a tab, which belongs to the run that has the page.
    pub fn tab_opened(&self, opener: TabId, tab: TabId) {
        self.update(|state| {
            let runner = state.tabs.get(&opener)?.runner.filter(|_| !state.tabs.contains_key(&tab))?;
            state.tabs.insert(tab, TabState { runner: Some(runner), ..TabState::default() });
            state.runs.get_mut(&runner).map(|run| run.opened_tabs.push_back(tab))
        });
    }

    pub fn tab_closed(&self, tab: TabId) {
        self.update(|state| {
            for run in state.runs.values_mut() {
                run.opened_tabs.retain(|opened| *opened != tab);
            }
            state.tabs.entry(tab).and_modify(|tab| tab.closed = true);
        });
    }

    /// Takes in what has happened in a tab at `now`. It is ignored for a tab that no run has had.
    pub fn apply(&self, tab: TabId, event: TabEvent, now: Timestamp) {
        self.update(|state| state.tabs.get_mut(&tab).map(|tab| tab.apply(event, now)));
    }

    /// A download has begun. One that opens in a tab of its own is not known to be any page's.
    pub fn downloaded(&self) {
        self.update(|state| state.tabs.values_mut().for_each(|tab| tab.downloads += 1));
    }

    /// What becomes of a request that the driver has intercepted.
    pub fn route(&self, tab: TabId, request: &InterceptedRequest) -> RouteDecision {
        self.state.borrow_mut().tabs.get_mut(&tab).map(|tab| tab.routes.decide(request)).unwrap_or_default()
    }
}
