//! Playing for an agent: the same steps, each checked against the permit as it comes.

use super::stage::{self, ConsoleLine, Runner};
use super::{Player, screenshot};
use crate::agent::reading::Sight;
use crate::app::turn;
use crate::frames::{self, Frame};
use crate::{agent, recording};
use reenact_agent::command::{ImageFormat, Opening};
use reenact_agent::desk::{Ticket, without_typing};
use reenact_agent::gate::{Permit, Question};
use reenact_agent::proposal::{Kind, Play};
use reenact_agent::undo::{Change, FieldChange, UndoPlan};
use reenact_chrome::global::{now, within};
use reenact_model::run::{DEFAULT_TIMEOUT_MS, Run, Status};
use reenact_model::secret::SecretKind;
use reenact_model::test::variables_used;
use reenact_model::{Action, Code, Error, Step, address, sentence, variable};
use reenact_player::plan::{Plan, Trial};
use reenact_protocol::page::Inspection;
use reenact_recorder::Deed;
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// What the player keeps while it works under a permit.
pub(super) struct Errand {
    pub permit: Rc<Permit>,
    /// Why the current step cannot go on without the person.
    pub question: RefCell<Option<Question>>,
    /// It has touched a page that is approved but not shared.
    pub private: Cell<bool>,
    /// The element must be the very one that was shown.
    pub exact: Cell<bool>,
    /// The tab and its count of loads, for as long as a card's elements are those of its page.
    pub previewed: Cell<(i32, u32)>,
    pub vetted: RefCell<Option<Vetted>>,
    driven: RefCell<Vec<i32>>,
}

/// The current step as the page described it, and what was found out about it before it ran.
pub(super) struct Vetted {
    pub step: Step,
    pub inspection: Inspection,
    pub frame: Frame,
    /// The frame's.
    pub origin: String,
}

/// What happened. It holds the page's own words, and is not for the agent as it is.
pub struct Account {
    pub run: Run,
    /// The tab that it ended in.
    pub tab: Option<i32>,
    /// The steps that ran, in words.
    pub done: Vec<String>,
    /// The step that needs the person, if it came to one.
    pub question: Option<(usize, Question)>,
    pub private: bool,
    /// Absent if Undo cannot reverse it.
    pub undo: Option<UndoPlan>,
    /// The tabs that its pages opened.
    pub opened: Vec<i32>,
    pub console: Vec<ConsoleLine>,
}

/// The origin that a play starts on.
pub async fn home_of(play: &Play, tab: Option<i32>) -> Option<String> {
    let opened =
        play.steps().into_iter().next().filter(|step| step.action == Action::Navigate).and_then(|step| step.path);
    let base = play.test.details.base_url.as_deref();
    let there = opened.and_then(|path| address::resolve(&path, base).ok());
    match tab.filter(|_| there.is_none()) {
        Some(tab) => address::origin(&frames::address_of(tab).await?),
        None => address::origin(&there?),
    }
}

/// The only way into the player for remote work.
pub async fn carry_out(ticket: Ticket, permit: Rc<Permit>, plan: Plan) -> Result<Account, Error> {
    let play =
        permit.proposal().play().ok_or_else(|| Error::new(Code::InvalidRequest, "There are no steps to play."))?;
    let errand = Errand {
        permit: permit.clone(),
        question: RefCell::default(),
        private: Cell::new(false),
        exact: Cell::new(false),
        previewed: Cell::new((-1, 0)),
        vetted: RefCell::default(),
        driven: RefCell::default(),
    };
    let run = Run::started(plan.length);
    let app = turn().await;
    let (ranking, is_watched) = (app.settings.locators.clone(), app.is_watched());
    // Only automatic work gets a toast, and the other trials do more than their steps say.
    let has_toast = permit.approval().is_none() && !app.settings.execution_policy.unattended;
    let undo = (has_toast && plan.trial == Trial::Plain).then(UndoPlan::default);
    drop(app);
    let player = Player {
        // The person's own tab keeps its size.
        viewport: play.test.details.viewport.filter(|_| permit.tab().is_none()),
        timeout_ms: play.options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(600_000).into(),
        learns: permit.proposal().kind == Kind::Run,
        is_watched,
        errand: Some(errand),
        ..Player::new(Runner::Agent(ticket), plan, ranking)
    };
    let (done, opened, console) = (Vec::new(), Vec::new(), Vec::new());
    let mut account = Account { run, tab: None, done, question: None, private: false, undo, opened, console };
    let ready = player.run_errand(play, &mut account).await;
    player.hand_back().await;
    account.run.finish();
    ready.map(|()| account)
}

impl Player {
    async fn run_errand(&self, play: &Play, account: &mut Account) -> Result<(), Error> {
        let Some(errand) = &self.errand else { return Ok(()) };
        let number = reenact_recorder::tab_at(&play.test.steps[..play.from.min(play.test.steps.len())]);
        let opening = play.opening.clone().unwrap_or_default();
        let tab = match errand.permit.tab() {
            Some(tab) => tab,
            None => agent::tabs::open(opening.active).await?,
        };
        self.enter_tab(number, tab).await?;
        turn().await.office.desk.standing.sharing.extend_own(tab, errand.permit.approval());
        errand.previewed.set((tab, stage::with_tab(tab, |state| state.loads)));
        if opening.capture_console {
            self.cdp("Runtime.enable", json!({})).await?;
        }
        account.run.steps.iter_mut().take(play.from).for_each(|step| step.status = Status::Passed);
        for (position, (at, step)) in self.plan.steps.iter().enumerate() {
            let started = now();
            let outcome = self.errand_step(errand, position, step, account).await;
            account.question = errand.question.take().filter(|_| outcome.is_err()).map(|question| (*at, question));
            // A test names its secrets. An agent may have written one out.
            let told = || if errand.permit.proposal().kind == Kind::Run { step.clone() } else { without_typing(step) };
            let error = outcome.err().map(|cause| self.plan.failure(*at, &told(), &cause, self.timeout_ms.get()));
            if play.options.screenshot && error.as_ref().is_some_and(|error| error.code != Code::Stopped) {
                let sight = Sight::now(&errand.permit).await;
                account.run.screenshot = screenshot::take(self, Some(&sight), ImageFormat::Jpeg, Some(70)).await.ok();
            }
            let result = self.result(started, error);
            account.run.steps.get_mut(*at).into_iter().for_each(|slot| *slot = result.clone());
            if result.status == Status::Failed {
                break;
            }
            if position + 1 < self.plan.steps.len() {
                let mut app = turn().await;
                agent::progress(&mut app, &errand.permit, "progress", position + 1, self.plan.steps.len());
                agent::settle_soon(&mut app);
            }
        }
        self.conclude(&mut account.run).await;
        account.console = self.stay(&opening).await;
        account.opened = stage::with_run(self.runner, |run| run.opened.iter().copied().collect());
        (account.tab, account.private) = (Some(self.tab.get()), errand.private.get());
        Ok(())
    }

    /// Stays on a page that `openUrl` opened for as long as it asks, and returns what the console said.
    async fn stay(&self, opening: &Opening) -> Vec<ConsoleLine> {
        if opening.duration > 0 {
            within(opening.duration, stage::halted(self.runner)).await;
        }
        if opening.capture_console {
            within(1000, self.cdp("Runtime.disable", json!({}))).await;
        }
        stage::with_tab(self.tab.get(), |state| std::mem::take(&mut state.console))
    }

    async fn errand_step(
        &self,
        errand: &Errand,
        position: usize,
        step: &Step,
        account: &mut Account,
    ) -> Result<(), Error> {
        if errand.permit.approval().is_none() {
            self.keep_pace().await?;
        }
        let tab = self.tab.get();
        if !errand.driven.borrow().contains(&tab) {
            errand.driven.borrow_mut().push(tab);
            recording::drive(tab, true).await;
        }
        let (began, before) = (now(), self.current_address().await);
        let outcome = self.planned_step(position, step).await;
        let vetted = errand.vetted.take();
        if outcome.is_err() && self.acted.get() {
            // No one knows how much of the step the page took.
            account.undo = None;
        }
        if let Some(vetted) = vetted.filter(|_| outcome.is_ok()) {
            if let Some(undo) = account.undo.take() {
                account.undo = undo.with(self.change_by(&vetted, &before).await, began, now());
            }
            let Vetted { step, inspection, origin, .. } = vetted;
            let step = self.plan.settle(&step);
            account.done.push(in_words(&step, inspection.secret));
            let secrets = variables_used([&step])
                .into_iter()
                .filter_map(|name| Some((name.clone(), self.plan.secrets.get(&name)?.clone())));
            let deed = Deed { tab, address: before, origin, secret: inspection.secret, named: secrets.collect(), step };
            turn()
                .await
                .record(|recorder, tape| {
                    tape.now = began;
                    recorder.deed(tape, deed)
                })
                .await;
        }
        outcome.and(self.check_aftermath(errand).await)
    }

    /// What a step that has just passed did to its tab, which was at the address `before`.
    async fn change_by(&self, Vetted { step, inspection, frame, .. }: &Vetted, before: &str) -> Change {
        let field = async || {
            let (element, before) = step.element().zip(inspection.state.clone())?;
            let after = agent::undo::read_field(*frame, &element, &self.ranking).await?;
            Some(Change::Field(Box::new(FieldChange { frame: frame.id, element, before, after })))
        };
        match step.action {
            Action::Hover | Action::Scroll { .. } | Action::Wait { .. } | Action::Assert(_) => Change::Nothing,
            Action::Input { .. } | Action::Select { .. } | Action::Check { .. } => {
                field().await.unwrap_or(Change::Irreversible)
            }
            Action::Navigate | Action::Back | Action::Forward
                if address::origin(before).is_some() && self.current_address().await != before =>
            {
                Change::Left(before.to_owned())
            }
            _ => Change::Irreversible,
        }
    }

    /// Plays a step that is not among the test's own. It is checked as those are, and no recording takes it.
    pub(super) async fn extra_step(&self, step: &Step) -> Result<(), Error> {
        let Some(errand) = &self.errand else { return self.step(step, None).await };
        if errand.permit.approval().is_none() {
            self.keep_pace().await?;
        }
        // The card's elements were those of the first time round.
        errand.previewed.set((-1, 0));
        self.step(step, None).await.and(self.check_aftermath(errand).await)
    }

    /// Whether a frame on this origin may be looked at, beside what a step does.
    pub(super) async fn may_look(&self, origin: Option<&str>) -> bool {
        match (&self.errand, origin) {
            (_, None) => false,
            (None, _) => true,
            (Some(errand), Some(origin)) => {
                let may_touch = errand.permit.may_touch(turn().await.scope(), self.tab.get(), origin).is_ok();
                may_touch && self.admit(origin).await.is_ok()
            }
        }
    }

    /// Waits until the rate limit allows another automatic action.
    async fn keep_pace(&self) -> Result<(), Error> {
        loop {
            let mut app = turn().await;
            let policy = app.settings.execution_policy.clone();
            let Err(free) = app.office.desk.standing.spend(&policy, now()) else { return Ok(()) };
            drop(app);
            // The person may raise the limit meanwhile.
            if let Some(stopped) = within((free - now()).clamp(1.0, 1000.0) as u32, stage::halted(self.runner)).await {
                return Err(stopped);
            }
        }
    }

    async fn hand_back(&self) {
        for tab in self.errand.iter().flat_map(|errand| errand.driven.take()).collect::<Vec<_>>() {
            recording::drive(tab, false).await;
        }
    }
}

/// For the audit log and the toast, without what was typed into a secret's field.
fn in_words(step: &Step, secret: Option<SecretKind>) -> String {
    let mut step = step.clone();
    if let Action::Input { value, .. } = &mut step.action
        && variable::names(value).is_empty()
        && secret.or_else(|| SecretKind::of_value(value)).is_some()
    {
        *value = "***".into();
    }
    sentence::step(&step).to_string()
}
