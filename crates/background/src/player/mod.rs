//! The one player: runs a test's steps in real tabs, with trusted input.

mod actions;
mod drag;
mod errand;
mod input;
mod screenshot;
mod seek;
mod stage;
mod tab_state;
mod tabs;
mod upload;
mod vet;

use crate::app::{Turn, turn};
use crate::{browser_error, frames, store};
pub use errand::{Account, carry_out, home_of};
use futures::lock::OwnedMutexGuard;
use reenact_chrome::browsing_data;
use reenact_chrome::global::{now, within};
use reenact_model::agent::command::ImageFormat;
use reenact_model::locator::strategy::Ranking;
use reenact_model::run::{DEFAULT_TIMEOUT_MS, Heal, Plan, Run, RunOptions, Status, StepResult};
use reenact_model::test::Viewport;
use reenact_model::{Action, Code, Error, Step, Test, address, record};
pub use screenshot::photograph;
use serde_json::Value;
pub use stage::{Runner, control, dialog_in, enlist, halt, listen, tab_closed, tab_opened, tabs_of, unless_halted};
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
    timeout_ms: u32,
    slow_ms: u32,
    /// The browser's ids of the test's tabs, by their numbers.
    tabs: RefCell<BTreeMap<u32, i32>>,
    /// Its turn in each tab that it has entered.
    locks: RefCell<BTreeMap<i32, OwnedMutexGuard<()>>>,
    /// The id of the tab that the next step is in.
    tab: Cell<i32>,
    /// When the current step began, and whether its input has gone to the page.
    began: Cell<f64>,
    acted: Cell<bool>,
    heal: RefCell<Option<Heal>>,
}

/// Plays a test, or the current one, and answers when it is over.
pub async fn replay(mut app: Turn, given: Option<Value>, options: RunOptions) -> Result<Run, Error> {
    app.require_idle()?;
    let test = given.map_or_else(|| app.test().cloned(), Test::read)?;
    // The side panel follows a run of the test that it shows.
    let shown = app.current.as_ref() == Some(&test);
    let plan = Plan::new(&test, &options, &store::vault(&test.details.id).await)?;
    if shown && app.vault != plan.secrets {
        app.vault = plan.secrets.clone();
        store::set_vault(&test.details.id, &app.vault).await;
    }
    let mut run = Run { status: Status::Running, steps: vec![StepResult::default(); plan.length], screenshot: None };
    let first_tab = record::tab_at(&test.steps[..options.from.unwrap_or(0).min(test.steps.len())]);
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
    }
    run.finish();
    dismiss(Runner::Person).await;
    let mut app = turn().await;
    app.replaying = false;
    crate::agent::settle(&mut app).await;
    if shown {
        app.run = ready.is_ok().then(|| run.clone());
    }
    app.remember().await;
    ready.map(|()| run)
}

/// Plays a few steps for the person, such as an undo, whatever else is going on but a replay.
pub async fn play_aside(app: Turn, test: &Test, options: RunOptions) -> Result<Run, Error> {
    if app.replaying {
        app.require_idle()?;
    }
    let player = Player::for_person(&app, test, Plan::new(test, &options, &app.vault)?, &options);
    drop(app);
    let mut run =
        Run { status: Status::Running, steps: vec![StepResult::default(); test.steps.len()], screenshot: None };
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
            timeout_ms: DEFAULT_TIMEOUT_MS,
            slow_ms: 0,
            tabs: RefCell::default(),
            locks: RefCell::default(),
            tab: Cell::new(-1),
            began: Cell::new(0.0),
            acted: Cell::new(false),
            heal: RefCell::default(),
        }
    }

    fn for_person(app: &Turn, test: &Test, plan: Plan, options: &RunOptions) -> Self {
        enlist(Runner::Person);
        stage::with_run(Runner::Person, |run| run.holding = options.stepwise);
        Self {
            viewport: test.details.viewport,
            timeout_ms: options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS),
            slow_ms: options.slow_ms.unwrap_or(0),
            ..Self::new(Runner::Person, plan, app.settings.locators.clone())
        }
    }

    fn deadline(&self) -> f64 {
        self.began.get() + f64::from(self.timeout_ms)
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
        match options.tab_id {
            Some(tab) if opens_a_page => self.enter_tab(number, tab).await,
            None if opens_a_page => self.open_tab(number).await,
            tab => self.enter_tab(number, frames::workable_tab(tab).await?.id).await,
        }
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
            let outcome = self.step(step, self.plan.steps.get(position + 1).map(|(_, next)| next)).await;
            let error = outcome.err().map(|cause| self.plan.failure(*at, step, &cause, self.timeout_ms));
            if error.as_ref().is_some_and(|error| error.code != Code::Stopped) {
                run.screenshot = screenshot::take(self, None, ImageFormat::Jpeg, Some(70)).await.ok();
            }
            let status = if error.is_some() { Status::Failed } else { Status::Passed };
            let healed = self.heal.take().filter(|_| error.is_none());
            let result = StepResult { status, healed, error, ms: (now() - started) as u32 };
            publish(&result).await;
            run.steps.get_mut(*at).into_iter().for_each(|slot| *slot = result.clone());
            if status == Status::Failed {
                return;
            }
        }
    }

    /// Does one step and waits for the page to take it in.
    async fn step(&self, step: &Step, next: Option<&Step>) -> Result<(), Error> {
        self.began.set(now());
        self.acted.set(false);
        let is_about_tabs = matches!(step.action, Action::Tab { .. });
        let answers = matches!(step.action, Action::Dialog { .. });
        let (tab, loads) = (self.tab.get(), stage::with_tab(self.tab.get(), |tab| tab.loads));
        let work = async {
            match &self.errand {
                Some(errand) => self.act(&self.vet(errand, step).await?).await?,
                None => self.act(step).await?,
            }
            self.acted.set(true);
            self.settle(step.leads_to.as_ref().map(|_| loads)).await;
            Ok(())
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
            .saturating_mul(3)
            .saturating_add(own)
            .saturating_add(self.slow_ms)
            .saturating_add(10_000)
            .min(i32::MAX as u32)
    }
}
