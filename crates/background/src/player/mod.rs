//! The one player: runs a test's steps in real tabs, with trusted input.

mod actions;
mod drag;
mod errand;
mod input;
mod intercept;
mod keyboard;
mod screenshot;
mod security;
mod seek;
mod session;
mod stage;
mod tab_state;
mod tabs;
mod trial;
mod upload;
mod vet;

use crate::app::{App, Turn, turn};
use crate::{browser_error, frames, store};
pub use errand::{Account, carry_out, home_of};
use futures::lock::OwnedMutexGuard;
use reenact_agent::command::ImageFormat;
use reenact_chrome::browsing_data;
use reenact_chrome::global::{now, within};
use reenact_model::edit::Edit;
use reenact_model::locator::strategy::Ranking;
use reenact_model::run::{DEFAULT_TIMEOUT_MS, Heal, Run, RunOptions, Status, StepResult};
use reenact_model::security::WARNING;
use reenact_model::test::{TestType, Viewport};
use reenact_model::{Action, Code, Error, Step, Test, address};
use reenact_player::plan::{Plan, Trial};
pub use screenshot::photograph;
use serde_json::Value;
pub use stage::{
    Runner, control, dialog_in, enlist, halt, if_on_stage, listen, tab_closed, tab_opened, tabs_of, unless_halted,
};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
pub use tabs::dismiss;

struct Player {
    runner: Runner,
    /// For an agent's run.
    errand: Option<errand::Errand>,
    plan: Plan,
    ranking: Ranking,
    viewport: Option<Viewport>,
    timeout_ms: Cell<u32>,
    slow_ms: u32,
    /// Whether anyone could see a highlight.
    is_watched: bool,
    /// The browser's ids of the test's tabs, by their numbers.
    tabs: RefCell<BTreeMap<u32, i32>>,
    /// Its turn in each tab that it has entered.
    locks: RefCell<BTreeMap<i32, OwnedMutexGuard<()>>>,
    /// The id of the tab that the next step is in.
    tab: Cell<i32>,
    /// When the current step began, and whether its input has gone to the page.
    began: Cell<f64>,
    acted: Cell<bool>,
    inspected: Cell<Option<seek::Inspected>>,
    heal: RefCell<Option<Heal>>,
    /// Whether it describes the elements that have no fingerprint, and what it has of the current step's.
    learns: bool,
    learned: RefCell<Option<Heal>>,
    notebook: trial::Notebook,
    /// The tab that it began in, if that was open before.
    borrowed: Cell<Option<i32>>,
}

/// Plays a test, or the current one, and answers when it is over.
pub async fn replay(app: Turn, given: Option<Value>, options: RunOptions) -> Result<Run, Error> {
    let test = given.map_or_else(|| app.test().cloned(), Test::read)?;
    play_test(app, test, options).await.1
}

async fn plan_for(app: &App, test: &Test, options: &RunOptions) -> Result<Plan, Error> {
    app.require_idle()?;
    let plan = Plan::new(test, options, &store::vault_for(test).await?)?;
    let is_sensitive = app.settings.execution_policy.sensitive(&[TestType::Security]).is_some();
    if matches!(plan.trial, Trial::Security(_)) && is_sensitive && !options.confirmed {
        return Err(Error::new(Code::NotConfirmed, format!("A security test needs your confirmation. {WARNING}")));
    }
    Ok(plan)
}

pub async fn play_test(mut app: Turn, test: Test, options: RunOptions) -> (Turn, Result<Run, Error>) {
    let plan = match plan_for(&app, &test, &options).await {
        Ok(plan) => plan,
        Err(error) => return (app, Err(error)),
    };
    // The side panel follows a run of the test that it shows.
    let shown = app.current.as_ref() == Some(&test);
    if shown && app.vault != plan.secrets {
        app.keep_secrets(&test, plan.secrets.clone()).await;
    }
    let mut run = Run::started(plan.length);
    let first_tab = reenact_recorder::tab_at(&test.steps[..options.from.unwrap_or(0).min(test.steps.len())]);
    let player = Player::for_person(&app, &test, plan, &options);
    app.replaying = true;
    if shown {
        app.run = Some(run.clone());
    }
    app.remember().await;
    drop(app);

    let ready = player.prepare(&options, first_tab).await;
    if ready.is_ok() {
        player.play(&mut run, shown).await;
        player.conclude(&mut run).await;
    }
    let mut opened = stage::tabs_of(Runner::Person);
    opened.retain(|tab| options.close_tabs && Some(*tab) != player.borrowed.get());
    dismiss(Runner::Person).await;
    futures::future::join_all(opened.into_iter().map(reenact_chrome::tabs::remove)).await;
    let mut app = turn().await;
    app.replaying = false;
    crate::agent::settle(&mut app).await;
    if shown {
        app.run = ready.is_ok().then(|| run.clone());
    }
    if let Some(edit) = Edit::learn(&test, &run).filter(|_| run.status == Status::Passed) {
        crate::library::amend(&mut app, &test, edit).await;
    }
    app.remember().await;
    (app, ready.map(|()| run))
}

/// Plays a few steps for the person, such as an undo, whatever else is going on but a replay.
pub async fn play_aside(app: Turn, test: &Test, options: RunOptions) -> Result<Run, Error> {
    if app.replaying {
        app.require_idle()?;
    }
    let player = Player::for_person(&app, test, Plan::new(test, &options, &app.vault)?, &options);
    drop(app);
    let mut run = Run::started(test.steps.len());
    let ready = player.prepare(&options, 0).await;
    if ready.is_ok() {
        player.play(&mut run, false).await;
    }
    dismiss(Runner::Person).await;
    ready.map(|()| run)
}

impl Player {
    fn new(runner: Runner, plan: Plan, ranking: Ranking) -> Self {
        Self {
            runner,
            errand: None,
            plan,
            ranking,
            viewport: None,
            timeout_ms: DEFAULT_TIMEOUT_MS.into(),
            slow_ms: 0,
            is_watched: true,
            tabs: RefCell::default(),
            locks: RefCell::default(),
            tab: Cell::new(-1),
            began: Cell::new(0.0),
            acted: Cell::new(false),
            inspected: Cell::default(),
            heal: RefCell::default(),
            learns: false,
            learned: RefCell::default(),
            notebook: trial::Notebook::default(),
            borrowed: Cell::new(None),
        }
    }

    fn for_person(app: &Turn, test: &Test, plan: Plan, options: &RunOptions) -> Self {
        enlist(Runner::Person);
        stage::with_run(Runner::Person, |run| run.holding = options.stepwise);
        Self {
            viewport: test.details.viewport,
            timeout_ms: options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into(),
            learns: true,
            slow_ms: options.slow_ms.unwrap_or(0),
            ..Self::new(Runner::Person, plan, app.settings.locators.clone())
        }
    }

    fn deadline(&self) -> f64 {
        self.began.get() + f64::from(self.timeout_ms.get())
    }

    async fn prepare(&self, options: &RunOptions, number: u32) -> Result<(), Error> {
        if options.clear_session {
            let opened = self.plan.steps.iter().filter(|(_, step)| step.action == Action::Navigate).take(1);
            let addresses = self.plan.base_url.iter().chain(opened.filter_map(|(_, step)| step.path.as_ref()));
            let origins: Vec<String> = addresses.filter_map(|address| address::origin(address)).collect();
            // With no origin named, Chrome would clear every site.
            if origins.is_empty() {
                return Err(Error::new(
                    Code::InvalidRequest,
                    "The test has no base URL, so there is no site to log out of.",
                ));
            }
            browsing_data::clear_session(&origins).await.map_err(browser_error)?;
        }
        let opens_a_page = self.plan.steps.first().is_some_and(|(_, step)| step.action == Action::Navigate);
        let tab = match options.tab_id {
            Some(tab) if opens_a_page => tab,
            None if opens_a_page => return self.open_tab(number).await,
            tab => frames::workable_tab(tab).await?.id,
        };
        self.borrowed.set(Some(tab));
        self.enter_tab(number, tab).await
    }

    async fn play(&self, run: &mut Run, shown: bool) {
        for (position, (at, step)) in self.plan.steps.iter().enumerate() {
            let publish = async |result: &StepResult| {
                let mut app = turn().await;
                if let Some(run) = app.run.as_mut().filter(|_| shown) {
                    run.status = if result.status == Status::Held { Status::Held } else { Status::Running };
                    run.steps.get_mut(*at).into_iter().for_each(|slot| *slot = result.clone());
                    app.show();
                }
            };
            // The page can do nothing while its dialog is open, so there is nothing to look at before the answer.
            if stage::with_run(self.runner, |run| run.holding) && !matches!(step.action, Action::Dialog { .. }) {
                publish(&StepResult { status: Status::Held, ..StepResult::default() }).await;
                self.point_out(step).await;
                stage::released().await;
            }
            publish(&StepResult { status: Status::Running, ..StepResult::default() }).await;
            let started = now();
            let outcome = self.planned_step(position, step).await;
            let error = outcome.err().map(|cause| self.plan.failure(*at, step, &cause, self.timeout_ms.get()));
            if error.as_ref().is_some_and(|error| error.code != Code::Stopped) {
                run.screenshot = screenshot::take(self, None, ImageFormat::Jpeg, Some(70)).await.ok();
            }
            let result = self.result(started, error);
            publish(&result).await;
            run.steps.get_mut(*at).into_iter().for_each(|slot| *slot = result.clone());
            if result.status == Status::Failed {
                return;
            }
        }
    }

    fn result(&self, started: f64, error: Option<Error>) -> StepResult {
        let status = if error.is_some() { Status::Failed } else { Status::Passed };
        let [healed, learned] = [&self.heal, &self.learned].map(|found| found.take().filter(|_| error.is_none()));
        // A heal is for the person to accept.
        StepResult {
            status,
            learned: learned.filter(|_| healed.is_none()),
            healed,
            error,
            ms: (now() - started) as u32,
        }
    }

    /// Does the step at this place in the plan, with what the test's type adds to it.
    async fn planned_step(&self, position: usize, step: &Step) -> Result<(), Error> {
        self.before_step(position).await?;
        self.step(step, self.plan.steps.get(position + 1).map(|(_, next)| next)).await?;
        self.after_step(position).await;
        Ok(())
    }

    /// Does one step and waits for the page to take it in.
    async fn step(&self, step: &Step, next: Option<&Step>) -> Result<(), Error> {
        self.began.set(now());
        self.acted.set(false);
        self.inspected.take();
        let is_about_tabs = matches!(step.action, Action::Tab { .. });
        let answers = matches!(step.action, Action::Dialog { .. });
        let (tab, loads) = (self.tab.get(), stage::with_tab(self.tab.get(), |tab| tab.loads));
        let work = async {
            let vetted = match &self.errand {
                Some(errand) => Some(self.vet(errand, step).await?),
                None => None,
            };
            match (vetted.as_ref().unwrap_or(step), &self.plan.trial) {
                (step, Trial::Keyboard) => Box::pin(self.act_by_keys(step)).await?,
                (step, _) => self.act(step).await?,
            }
            self.acted.set(true);
            self.settle(step.leads_to.as_ref().map(|_| loads)).await;
            if self.has_crashed() { Err(frames::tab_crashed()) } else { Ok(()) }
        };
        // A dialog or a closing tab leaves the input's own reply waiting for ever.
        let cut_off = stage::until_any(|stage| {
            let state = stage.tabs.get(&tab).filter(|_| !is_about_tabs);
            let dialog = state.and_then(|state| state.dialog.clone().filter(|_| !answers || self.acted.get()));
            match (dialog, state.is_some_and(|state| state.closed)) {
                _ if stage.runs.get(&self.runner).is_none_or(|run| run.stopped) => Some(Err(stage::stopped())),
                (Some(_), _) | (_, true) if self.acted.get() => Some(Ok(())),
                (Some(dialog), _) => Some(Err(Error::new(
                    Code::UnexpectedDialog,
                    format!("A dialog is in the way: \"{}\".", dialog.message),
                ))),
                (_, true) => Some(Err(Error::new(Code::Browser, "The tab was closed."))),
                _ => None,
            }
        });
        let hung = Error::new(Code::Browser, "The page stopped answering.");
        let limit = self.time_limit(step);
        let raced =
            async { futures::future::select(std::pin::pin!(cut_off), std::pin::pin!(work)).await.factor_first().0 };
        within(limit, raced).await.unwrap_or(Err(hung))?;
        if let Some(number) =
            step.opens_tab.filter(|_| !next.is_some_and(|next| matches!(next.action, Action::Dialog { .. })))
        {
            self.claim_tab(number).await;
        }
        Ok(())
    }

    /// Far more than the step's own waits can take, so that only a frozen page reaches it.
    fn time_limit(&self, step: &Step) -> u32 {
        let own = match &step.action {
            Action::Wait { ms } => ms.unwrap_or(0),
            Action::Input { value, .. } => u32::try_from(value.len()).unwrap_or(u32::MAX).saturating_mul(100),
            _ => 0,
        };
        // `setTimeout` takes no more than this.
        self.timeout_ms
            .get()
            .saturating_mul(3)
            .saturating_add(own)
            .saturating_add(self.slow_ms)
            .saturating_add(10_000)
            .min(i32::MAX as u32)
    }
}
