//! The runs that are under way and their tabs, and waiting for either to change.

pub use super::tab_state::{ConsoleLine, Dialog, TabState};
use futures::channel::oneshot;
use futures::future::{Either, select};
use reenact_agent::desk::Ticket;
use reenact_chrome::debugger;
use reenact_chrome::global::{now, within};
use reenact_model::run::Control;
use reenact_model::{Code, Error};
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::pin::pin;

/// Whose run it is. The person has one at a time; agents may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runner {
    Person,
    Agent(Ticket),
}

#[derive(Default)]
pub struct RunState {
    /// Tabs that the run's pages opened and no step has claimed yet.
    pub opened: VecDeque<i32>,
    pub stopped: bool,
    pub holding: bool,
    /// How many steps may go ahead while holding.
    passes: u32,
}

#[derive(Default)]
pub struct Stage {
    pub tabs: HashMap<i32, TabState>,
    pub runs: HashMap<Runner, RunState>,
    waiting: Vec<oneshot::Sender<()>>,
}

thread_local!(static STAGE: RefCell<Stage> = RefCell::default());

/// Changes the stage and wakes whoever waits on it.
pub fn update<T>(change: impl FnOnce(&mut Stage) -> T) -> T {
    let (result, waiting) = STAGE.with_borrow_mut(|stage| (change(stage), std::mem::take(&mut stage.waiting)));
    waiting.into_iter().for_each(|waiter| _ = waiter.send(()));
    result
}

pub fn with_tab<T>(tab: i32, act: impl FnOnce(&mut TabState) -> T) -> T {
    STAGE.with_borrow_mut(|stage| act(stage.tabs.entry(tab).or_default()))
}

/// As `with_tab`, for a tab that may be no run's.
pub fn if_on_stage<T>(tab: i32, act: impl FnOnce(&mut TabState) -> Option<T>) -> Option<T> {
    STAGE.with_borrow_mut(|stage| act(stage.tabs.get_mut(&tab)?))
}

/// Waits, however long, until `test` has a result.
pub async fn until_any<T>(mut test: impl FnMut(&mut Stage) -> Option<T>) -> T {
    loop {
        let (waiter, changed) = oneshot::channel();
        if let Some(result) = STAGE.with_borrow_mut(&mut test) {
            return result;
        }
        STAGE.with_borrow_mut(|stage| stage.waiting.push(waiter));
        _ = changed.await;
    }
}

/// Waits until `test` has a result for a tab, or the deadline has passed.
pub async fn until<T>(tab: i32, deadline: f64, mut test: impl FnMut(&mut TabState) -> Option<T>) -> Option<T> {
    within((deadline - now()).max(0.0) as u32, until_any(|stage| test(stage.tabs.entry(tab).or_default()))).await
}

pub fn with_run<T>(runner: Runner, act: impl FnOnce(&mut RunState) -> T) -> T {
    STAGE.with_borrow_mut(|stage| act(stage.runs.get_mut(&runner).unwrap_or(&mut RunState::default())))
}

pub fn enlist(runner: Runner) {
    update(|stage| stage.runs.insert(runner, RunState::default()));
}

pub fn halt(runner: Runner) {
    update(|stage| stage.runs.get_mut(&runner).map(|run| run.stopped = true));
}

pub fn stopped() -> Error {
    Error::new(Code::Stopped, "The replay was stopped.")
}

/// Resolves, with the error for it, when the run is stopped.
pub async fn halted(runner: Runner) -> Error {
    until_any(|stage| stage.runs.get(&runner).is_none_or(|run| run.stopped).then(stopped)).await
}

/// The work's result, unless the run is stopped first.
pub async fn unless_halted<T>(runner: Runner, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    match select(pin!(halted(runner)), pin!(work)).await {
        Either::Left((stopped, _)) => Err(stopped),
        Either::Right((result, _)) => result,
    }
}

pub fn tabs_of(runner: Runner) -> Vec<i32> {
    STAGE.with_borrow(|stage| {
        stage.tabs.iter().filter(|(_, state)| state.runner == Some(runner)).map(|(tab, _)| *tab).collect()
    })
}

pub fn dialog_in(tab: i32) -> Option<Dialog> {
    STAGE.with_borrow(|stage| stage.tabs.get(&tab)?.dialog.clone())
}

pub fn control(command: Control) -> Result<(), Error> {
    update(|stage| {
        let run =
            stage.runs.get_mut(&Runner::Person).ok_or_else(|| Error::new(Code::WrongState, "No replay is running."))?;
        match command {
            Control::Stop => run.stopped = true,
            Control::Hold => (run.holding, run.passes) = (true, 0),
            Control::Step => (run.holding, run.passes) = (true, run.passes + 1),
            Control::Continue => run.holding = false,
        }
        Ok(())
    })
}

/// Resolves when the person lets the next step go ahead, or stops the run.
pub async fn released() {
    until_any(|stage| {
        let run = stage.runs.get_mut(&Runner::Person)?;
        (!run.holding || run.stopped || run.passes > 0).then(|| run.passes = run.passes.saturating_sub(1))
    })
    .await;
}

pub fn tab_opened(opener: i32, tab: i32) {
    update(|stage| {
        let runner = stage.tabs.get(&opener)?.runner.filter(|_| !stage.tabs.contains_key(&tab))?;
        stage.tabs.insert(tab, TabState { runner: Some(runner), ..TabState::default() });
        stage.runs.get_mut(&runner).map(|run| run.opened.push_back(tab))
    });
}

pub fn tab_closed(tab: i32) {
    update(|stage| {
        stage.runs.values_mut().for_each(|run| run.opened.retain(|opened| *opened != tab));
        stage.tabs.entry(tab).and_modify(|state| state.closed = true);
    });
}

pub fn listen() {
    debugger::on_event(|tab, method, parameters| {
        let followed =
            ["Page.", "Input.", "Network.requestWillBeSent", "Network.loading", "Runtime.", "Fetch.", "Inspector."];
        let is_watched =
            || STAGE.with_borrow(|stage| stage.tabs.get(&tab).is_some_and(|state| state.troubles.is_some()));
        if (followed.iter().any(|start| method.starts_with(start)) && !method.ends_with("ExtraInfo"))
            || (method == "Network.responseReceived" && is_watched())
        {
            update(|stage| stage.tabs.get_mut(&tab).map(|state| state.note(tab, method, &parameters())));
        }
    });
    debugger::on_detach(|tab, cancelled| {
        if cancelled {
            let turn = crate::app::turn();
            wasm_bindgen_futures::spawn_local(async move { _ = crate::agent::stop(&mut *turn.await, true).await });
        }
        update(|stage| {
            stage.runs.values_mut().for_each(|run| run.stopped |= cancelled);
            if let Some(state) = stage.tabs.get_mut(&tab) {
                *state = state.detached();
            }
        });
    });
}
