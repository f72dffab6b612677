//! An agent's run: the player's hooks for it, which exist only with a `Permit`.

use super::authorize::AuthorizedStep;
use super::{activity, isolation, tabs, undo};
use crate::driver::{browser, driver, observation, registry};
use crate::state::lock_state;
use async_trait::async_trait;
use reenact_agent::command::Opening;
use reenact_agent::gate::{Permit, Question};
use reenact_agent::proposal::{Kind, Play};
use reenact_agent::undo::{Change, FieldChange, UndoPlan};
use reenact_chrome::global::{now, within};
use reenact_model::id::{JobId, TabId};
use reenact_model::run::{DEFAULT_TIMEOUT_MS, Run, Status};
use reenact_model::secret::SecretKind;
use reenact_model::storage_state::StorageState;
use reenact_model::test::variables_used;
use reenact_model::time::Timestamp;
use reenact_model::{Action, Code, Error, Step, address, sentence, variable};
use reenact_player::hooks::StepPlace;
use reenact_player::plan::{Plan, RunMode};
use reenact_player::tab_state::ConsoleLine;
use reenact_player::{Player, PlayerOptions, RunEvent, RunHooks, Runner};
use reenact_protocol::page::Frame;
use reenact_recorder::PerformedStep;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

const LONGEST_TIMEOUT_MS: u32 = 600_000;

/// Where and when a step started.
struct StepStart {
    tab: TabId,
    address: String,
    time: Timestamp,
}

pub(super) struct AgentRun {
    pub permit: Rc<Permit>,
    runner: Runner,
    /// See `Policy::is_test_runner`.
    pub is_test_runner: bool,
    /// Why the current step cannot go on without the person.
    pub question: RefCell<Option<Question>>,
    /// It has touched a page that is approved but not shared.
    pub private: Cell<bool>,
    /// The current step's element must be the very one that was shown.
    pub exact: Cell<bool>,
    /// The tab and its count of loads, for as long as a card's elements are those of its page.
    pub previewed: Cell<Option<(TabId, u32)>>,
    pub authorized: RefCell<Option<AuthorizedStep>>,
    /// The frame in which the current step is kept from the clipboard.
    pub clipboard_barred_in: Cell<Option<Frame>>,
    step_start: RefCell<Option<StepStart>>,
    /// The tabs that it has taken from a recording.
    driven: RefCell<Vec<TabId>>,
    done: RefCell<Vec<String>>,
    /// The origins that its steps began on.
    visited: RefCell<BTreeSet<String>>,
    asked_at: RefCell<Option<(usize, Question)>>,
    undo: RefCell<Option<UndoPlan>>,
}

/// What happened. It holds the page's own words, and is not for the agent as it is.
pub struct AgentRunResult {
    pub run: Run,
    pub began: Timestamp,
    /// The tab that it ended in.
    pub tab: TabId,
    /// The steps that ran, in words.
    pub done: Vec<String>,
    /// The index of the step that needs the person, if it came to one.
    pub question: Option<(usize, Question)>,
    pub private: bool,
    /// Absent if Undo cannot reverse it.
    pub undo: Option<UndoPlan>,
    /// The tabs that its pages opened.
    pub opened: Vec<TabId>,
    pub console: Vec<ConsoleLine>,
    /// The cookies and storage that it left, if the command asked for them.
    pub storage_state: Option<StorageState>,
}

/// The origin that a play starts on.
pub async fn home_of(play: &Play, tab: Option<TabId>) -> Option<String> {
    let there =
        play.opening_step().and_then(|first| address::resolve(first.step.path.as_ref()?, play.base_url(&first)).ok());
    match tab.filter(|_| there.is_none()) {
        Some(tab) => address::origin(&driver().address(tab).await?),
        None => address::origin(&there?),
    }
}

/// The only way into the player for remote work.
pub async fn play(job: JobId, permit: Rc<Permit>, plan: Plan) -> Result<AgentRunResult, Error> {
    let play =
        permit.proposal().play().ok_or_else(|| Error::new(Code::InvalidRequest, "There are no steps to play."))?;
    let app = lock_state().await;
    // Only automatic work gets a toast, and the other modes do more than their steps say.
    let has_toast = permit.approval().is_none() && !app.settings.execution_policy.unattended;
    let undo = (has_toast && plan.mode == RunMode::Plain).then(UndoPlan::default);
    let is_test_runner = app.settings.execution_policy.is_test_runner;
    if play.options.failing_write.is_some() && !is_test_runner {
        return Err(isolation::only_for_test_runner());
    }
    let hooks = Rc::new(AgentRun { is_test_runner, ..AgentRun::new(permit.clone(), Runner::Agent(job), undo) });
    let options = PlayerOptions {
        ranking: app.settings.locators.clone(),
        // The person's own tab keeps its size.
        viewport: play.test.details.viewport.filter(|_| permit.tab().is_none()),
        timeout_ms: play.options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(LONGEST_TIMEOUT_MS),
        slow_ms: 0,
        highlights: app.is_watched(),
        is_test: permit.proposal().kind == Kind::Run,
        screenshot_on_failure: play.options.screenshot,
        learns_effects: play.options.learn_effects,
        updates_baselines: play.options.update_baselines,
        runs_scripts: is_test_runner,
        unique: None,
        trace: play.options.trace,
        failing_write: play.options.failing_write.clone(),
        hooks: vec![hooks.clone()],
        authorizer: Some(hooks.clone()),
    };
    drop(app);
    let result = hooks.play(play, plan, options).await;
    for tab in hooks.driven.take() {
        super::tabs::drive(tab, false).await;
    }
    result
}

impl AgentRun {
    fn new(permit: Rc<Permit>, runner: Runner, undo: Option<UndoPlan>) -> Self {
        Self {
            permit,
            runner,
            is_test_runner: false,
            question: RefCell::default(),
            private: Cell::default(),
            exact: Cell::default(),
            previewed: Cell::default(),
            authorized: RefCell::default(),
            clipboard_barred_in: Cell::default(),
            step_start: RefCell::default(),
            driven: RefCell::default(),
            done: RefCell::default(),
            visited: RefCell::default(),
            asked_at: RefCell::default(),
            undo: RefCell::new(undo),
        }
    }

    async fn play(&self, play: &Play, plan: Plan, options: PlayerOptions) -> Result<AgentRunResult, Error> {
        let number = reenact_recorder::tab_at(&play.test.steps[..play.from.min(play.test.steps.len())]);
        let opening = play.opening.clone().unwrap_or_default();
        let isolated = match &play.options.isolation {
            Some(wanted) => isolation::begin(wanted).await?,
            None => None,
        };
        let tab = match isolated.as_ref().map(|isolated| isolated.tab).or(self.permit.tab()) {
            Some(tab) => tab,
            None => tabs::open(opening.active).await?,
        };
        let player = Player::start(browser(), self.runner, plan, options, (number, tab)).await?;
        lock_state().await.agents.scheduler.state.sharing.extend_own(tab, self.permit.approval());
        self.previewed.set(registry().read_tab(tab, |state| (tab, state.loads)));
        self.watch(tab).await;
        if let Some(size) = opening.viewport {
            observation::set_viewport(tab, size).await?;
        }
        if opening.capture_console {
            driver().watch_console(tab, true).await?;
        }
        let began = now();
        let mut warnings = Vec::new();
        if let Some(isolated) = &isolated {
            let unapplied =
                |error: Error| Error::new(error.code, format!("The storage state could not be applied. {error}"));
            warnings.extend(isolated.warning.clone());
            warnings.extend(player.restore_storage_state(&isolated.state).await.map_err(unapplied)?);
        } else if play.options.isolation.is_some() {
            warnings.push(isolation::NOT_ISOLATED.to_owned());
        }
        let mut run = player.run().await;
        if isolated.is_some() && run.status == Status::Passed {
            isolation::has_passed_in(tab);
        }
        let mut storage_state = None;
        let ending = play.options.isolation.as_ref().and_then(|wanted| wanted.end.as_ref());
        if let Some((ending, isolated)) = ending.zip(isolated).filter(|_| run.status == Status::Passed) {
            let mut origins = self.visited.take();
            origins.extend(isolated.state.origins.into_iter().map(|stored| stored.origin));
            let unread =
                |error: Error| Error::new(error.code, format!("It passed, but its storage could not be read. {error}"));
            let (state, left_out) = isolation::end(&player, ending, origins).await.map_err(unread)?;
            storage_state = state;
            warnings.extend(left_out);
        }
        run.notes.extend(warnings);
        // These ran before the card that has let the rest go on.
        for step in run.steps.iter_mut().take(play.from) {
            step.status = Status::Passed;
        }
        let console = self.stay(player.tab(), &opening).await;
        Ok(AgentRunResult {
            run,
            began,
            tab: player.tab(),
            done: self.done.take(),
            question: self.asked_at.take(),
            private: self.private.get(),
            undo: self.undo.take(),
            opened: registry().unclaimed_tabs(self.runner),
            console,
            storage_state,
        })
    }

    /// A tab that takes no debugger is played in all the same. A test has its trace instead.
    async fn watch(&self, tab: TabId) {
        if self.permit.proposal().kind != Kind::Run
            && let Err(error) = activity::watch(tab, false).await
        {
            log::info!("could not watch an agent's tab: {error}");
        }
    }

    /// Stays on a page that `openUrl` opened for as long as it asks, and returns what the console said.
    async fn stay(&self, tab: TabId, opening: &Opening) -> Vec<ConsoleLine> {
        if opening.duration > 0 {
            within(opening.duration, registry().when_stopped(self.runner)).await;
        }
        if opening.capture_console {
            within(1000, driver().watch_console(tab, false)).await;
        }
        registry().with_tab(tab, |state| std::mem::take(&mut state.console))
    }

    /// Waits until the rate limit allows another automatic action.
    async fn wait_for_rate_limit(&self) -> Result<(), Error> {
        loop {
            let mut app = lock_state().await;
            let policy = app.settings.execution_policy.clone();
            let Err(free) = app.agents.scheduler.state.rate_limiter.spend(&policy, now()) else { return Ok(()) };
            drop(app);
            // The person may raise the limit meanwhile.
            let pause_ms = (free - now()).clamp(1.0, 1000.0) as u32;
            if let Some(stopped) = within(pause_ms, registry().when_stopped(self.runner)).await {
                return Err(stopped);
            }
        }
    }

    /// Notes a step that has passed: for Undo, for the audit log, and in the recording if there is one.
    async fn note_step(
        &self,
        player: &Player,
        authorized: AuthorizedStep,
        StepStart { tab, address, time }: StepStart,
    ) {
        if let Some(undo) = self.undo.take() {
            let change = change_by(player, &authorized, &address).await;
            self.undo.replace(undo.with(change, time, now()));
        }
        let AuthorizedStep { mut step, inspection, origin, .. } = authorized;
        let (plan, secret) = (player.plan(), inspection.secret);
        step.options.id = None;
        self.done.borrow_mut().push(in_words(&step, secret));
        let named = variables_used([&step])
            .into_iter()
            .filter_map(|name| Some((name.clone(), plan.secrets.get(&name)?.clone())));
        let performed = PerformedStep { tab, address, origin, secret, named: named.collect(), step };
        let mut app = lock_state().await;
        app.record(|recorder, context| {
            context.now = time;
            recorder.performed(context, performed)
        })
        .await;
    }
}

#[async_trait(?Send)]
impl RunHooks for AgentRun {
    async fn before_step(&self, player: &Player, _step: &Step, place: Option<StepPlace>) -> Result<(), Error> {
        if self.permit.approval().is_none() {
            self.wait_for_rate_limit().await?;
        }
        if place.is_none() {
            // The card's elements were those of the first time round.
            self.previewed.set(None);
            return Ok(());
        }
        let tab = player.tab();
        if !self.driven.borrow().contains(&tab) {
            self.driven.borrow_mut().push(tab);
            super::tabs::drive(tab, true).await;
        }
        let (time, address) = (now(), player.current_address().await);
        self.visited.borrow_mut().extend(address::origin(&address));
        self.step_start.replace(Some(StepStart { tab, address, time }));
        Ok(())
    }

    async fn after_step(&self, player: &Player, place: Option<StepPlace>, passed: bool) -> Result<(), Error> {
        match (self.authorized.take(), self.step_start.take()) {
            (Some(authorized), Some(start)) if passed => self.note_step(player, authorized, start).await,
            // No one knows how much of the step the page took.
            _ if place.is_some() && !passed && player.has_acted() => _ = self.undo.take(),
            _ => {}
        }
        self.check_side_effects(player.tab()).await
    }

    async fn on_event(&self, player: &Player, event: RunEvent<'_>) {
        let RunEvent::StepEnded { place, result, .. } = event else { return };
        let (question, steps) = (self.question.take(), player.plan().steps.len());
        if result.status == Status::Failed {
            // Otherwise the step just fails: what the earlier ones stored or set up would be gone after the card.
            let question = question.filter(|_| player.plan().can_resume());
            self.asked_at.replace(question.map(|question| (place.index, question)));
        } else if place.position + 1 < steps {
            let mut app = lock_state().await;
            super::progress(&mut app, &self.permit, "progress", place.position + 1, steps);
            super::commit_soon(&mut app);
        }
    }
}

/// What a step that has just passed did to its tab, which was at the address `before`.
async fn change_by(
    player: &Player,
    AuthorizedStep { step, inspection, frame, .. }: &AuthorizedStep,
    before: &str,
) -> Change {
    let field = async || {
        let (element, before) = step.element().zip(inspection.state.clone())?;
        let after = undo::read_field(*frame, &element, player.ranking()).await?;
        Some(Change::Field(Box::new(FieldChange { frame: frame.id, element, before, after })))
    };
    match step.action {
        Action::Hover | Action::Scroll { .. } | Action::Wait { .. } | Action::Assert(_) | Action::Store(_) => {
            Change::Nothing
        }
        Action::Input { .. } | Action::Select { .. } | Action::Check { .. } => {
            field().await.unwrap_or(Change::Irreversible)
        }
        Action::Navigate | Action::Back | Action::Forward
            if address::origin(before).is_some() && player.current_address().await != before =>
        {
            Change::Left(before.to_owned())
        }
        _ => Change::Irreversible,
    }
}

/// For the audit log and the toast, without what was typed into a secret's field.
fn in_words(step: &Step, secret: Option<SecretKind>) -> String {
    let mut step = if step.touches_page() { step.clone() } else { reenact_agent::scheduler::without_typing(step) };
    if let Action::Input { value, .. } = &mut step.action
        && variable::names(value).is_empty()
        && secret.or_else(|| SecretKind::of_value(value)).is_some()
    {
        *value = "***".into();
    }
    sentence::step(&step).to_string()
}
