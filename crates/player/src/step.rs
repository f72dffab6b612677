//! The life of one step: its variables, its hooks, its input, what follows, and its result.

use crate::Player;
use crate::hooks::StepPlace;
use crate::plan::FlowName;
use crate::registry::stopped;
use crate::tab_state::tab_crashed;
use futures::future::select;
use reenact_model::format::ImageFormat;
use reenact_model::locator::Element;
use reenact_model::place::Place;
use reenact_model::run::{Status, StepResult};
use reenact_model::step::{element_texts, page_texts};
use reenact_model::{Action, Code, Error, Step, flow, variable};
use std::pin::pin;

const FAILURE_SCREENSHOT_QUALITY: u8 = 70;
/// How often handlers may come between a step and its element.
const MOST_INTERRUPTIONS: usize = 10;

/// A step that is about to be played, as its test has it.
pub(crate) struct Upcoming<'a> {
    pub step: &'a Step,
    pub next: Option<&'a Step>,
    pub flow: &'a FlowName,
    pub place: Place,
    /// The step before it was skipped.
    pub follows_skipped: bool,
}

pub(crate) struct Ended {
    pub result: StepResult,
    pub halts: bool,
}

pub(crate) fn is_dialog(step: &Step) -> bool {
    matches!(step.action, Action::Dialog { .. })
}

impl Upcoming<'_> {
    pub fn name(&self) -> String {
        flow::step_name(self.flow.as_deref(), &self.place)
    }
}

impl Player {
    /// Where the step stands for the hooks.
    pub(crate) fn place_for_hooks(&self, upcoming: &Upcoming<'_>) -> StepPlace {
        StepPlace { is_inner: upcoming.flow.is_some() || upcoming.place.in_steps().is_none(), ..self.own_place.get() }
    }

    /// Plays a step that holds no others.
    pub(crate) async fn play_single(&self, upcoming: &Upcoming<'_>) -> Ended {
        if upcoming.follows_skipped && is_dialog(upcoming.step) {
            return Ended::skipped("The step that opens the dialog was skipped.".into());
        }
        let resolved = self.scope.borrow().resolve(upcoming.step);
        let usual_ms = self.timeout_ms.replace(upcoming.step.options.timeout_ms.unwrap_or(self.options.timeout_ms));
        let ended = match &resolved {
            Ok(step) => self.play_past_handlers(upcoming, step).await,
            Err(cause) => self.failed(upcoming, cause).await,
        };
        self.timeout_ms.set(usual_ms);
        ended
    }

    async fn play_past_handlers(&self, upcoming: &Upcoming<'_>, step: &Step) -> Ended {
        let (mut interruptions, mut soft_error) = (0, None);
        let outcome = loop {
            let handled = self.play_handlers(step).await;
            if handled.halts {
                return handled.into();
            }
            soft_error = soft_error.or(handled.error);
            if step.options.optional && self.is_absent(step).await {
                self.note(&format!("{} was skipped: it is optional, and its element is absent.", upcoming.name()));
                return Ended::skipped("It is optional, and its element is absent.".into());
            }
            self.step.name.replace(upcoming.name());
            self.step.known.replace(self.scope.borrow().known(upcoming.step.names_in_page_texts()));
            self.step.yields_to_handlers.set(interruptions < MOST_INTERRUPTIONS);
            let outcome = self.step_with_hooks(step, upcoming.next, Some(self.place_for_hooks(upcoming))).await;
            self.step.yields_to_handlers.set(false);
            if !self.step.has_yielded.take() {
                break outcome.and(self.check_page_exceptions().await);
            }
            interruptions += 1;
        };
        let mut ended = match outcome {
            Ok(()) => Ended { result: self.take_result(upcoming, true), halts: false },
            Err(cause) => self.failed(upcoming, &cause).await,
        };
        let is_lost = |error: &Error| matches!(error.code, Code::ElementNotFound | Code::ElementAmbiguous);
        if self.options.is_test && ended.result.error.as_ref().is_some_and(is_lost) {
            let nearest = self.nearest(step).await;
            ended.result.candidates =
                nearest.into_iter().filter_map(|found| self.as_its_test_has_it(upcoming, found)).collect();
        }
        if let Some(error) = soft_error.filter(|_| ended.result.error.is_none()) {
            ended.result = StepResult { status: Status::Failed, error: Some(error), ..ended.result };
        }
        ended
    }

    pub(crate) async fn failed(&self, upcoming: &Upcoming<'_>, cause: &Error) -> Ended {
        // What the failed test did not get to make needs no removing.
        if self.is_cleaning_up.get()
            && cause.code == Code::MissingVariable
            && matches!(upcoming.step.action, Action::Request(_))
        {
            self.note(&format!("{} was skipped. {cause}", upcoming.name()));
            return Ended::skipped(cause.message.clone());
        }
        let is_first = self.results.borrow().screenshot.is_none();
        // A trace takes that picture itself, once it knows which cookies to hide.
        let is_wanted = self.options.screenshot_on_failure && self.options.trace.is_none();
        if is_wanted && is_first && cause.code != Code::Stopped {
            let picture = self.screenshot(ImageFormat::Jpeg, Some(FAILURE_SCREENSHOT_QUALITY)).await;
            self.results.borrow_mut().screenshot = picture.ok();
        }
        let result = StepResult { error: Some(self.explain(upcoming, cause)), ..self.take_result(upcoming, false) };
        Ended { result, halts: !Ended::is_soft(upcoming.step, cause) }
    }

    pub(crate) fn explain(&self, upcoming: &Upcoming<'_>, cause: &Error) -> Error {
        let mut step = upcoming.step.alone();
        page_texts(&mut step).into_iter().for_each(|(_, text)| *text = variable::unescape(text));
        let redacted = self.options.authorizer.as_ref().map(|authorizer| authorizer.redact_step(&step));
        self.plan.failure(&upcoming.name(), redacted.as_ref().unwrap_or(&step), cause, self.timeout_ms.get())
    }

    /// An element of the page, with the step's variables in the place of their values. `None` if it has none of them.
    fn as_its_test_has_it(&self, upcoming: &Upcoming<'_>, mut element: Element) -> Option<Element> {
        if self.plan.in_format_1.contains(upcoming.flow) {
            return Some(element);
        }
        element_texts(&mut element).into_iter().for_each(|(_, text)| *text = variable::escape(text));
        let known = self.step.known.borrow();
        let put = known.iter().filter(|known| known.put_in_element(&mut element)).count();
        (put > 0 || known.is_empty()).then_some(element)
    }

    fn take_result(&self, upcoming: &Upcoming<'_>, passed: bool) -> StepResult {
        let mut healed = self.step.heal.take().filter(|_| passed);
        // What is learned goes into the test unasked, and a heal is for the person to accept.
        let mut learned =
            self.step.learned.take().filter(|_| passed && healed.is_none() && self.step.known.borrow().is_empty());
        for found in healed.iter_mut().chain(&mut learned).flat_map(|heal| [&mut heal.element, &mut heal.destination]) {
            *found = found.take().and_then(|element| self.as_its_test_has_it(upcoming, element));
        }
        let mut seen = Step { effect: self.step.offered_effect.take().filter(|_| passed), ..Step::new(Action::Back) };
        if !self.plan.in_format_1.contains(upcoming.flow) {
            page_texts(&mut seen).into_iter().for_each(|(_, text)| *text = variable::escape(text));
        }
        let (status, drift) =
            (if passed { Status::Passed } else { Status::Failed }, self.step.drift.take().filter(|_| passed));
        StepResult {
            status,
            healed,
            learned,
            drift,
            effect: seen.effect,
            unmet: self.step.unmet.take(),
            baseline: self.step.baseline_seen.take(),
            ..StepResult::default()
        }
    }

    /// Has the hooks come before and after some work.
    pub(crate) async fn between_hooks(
        &self,
        step: &Step,
        place: Option<StepPlace>,
        work: impl Future<Output = Result<(), Error>>,
    ) -> Result<(), Error> {
        let (mut outcome, mut entered) = (Ok(()), 0);
        for hooks in &self.options.hooks {
            outcome = hooks.before_step(self, step, place).await;
            if outcome.is_err() {
                break;
            }
            entered += 1;
        }
        if outcome.is_ok() {
            outcome = work.await;
        }
        for hooks in self.options.hooks.iter().take(entered).rev() {
            let after = hooks.after_step(self, place, outcome.is_ok()).await;
            outcome = outcome.and(after);
        }
        outcome
    }

    /// For a step whose variables have been resolved.
    pub(crate) async fn step_with_hooks(
        &self,
        step: &Step,
        next: Option<&Step>,
        place: Option<StepPlace>,
    ) -> Result<(), Error> {
        let playing = async {
            let opens_dialog = next.is_some_and(is_dialog);
            self.with_tab(|tab| tab.stays = step.action.stays() || next.is_some_and(|next| next.action.stays()));
            self.prepare_judging(step, place, opens_dialog);
            self.play_step(step, opens_dialog).await
        };
        self.between_hooks(step, place, playing).await
    }

    /// Does one step and waits for the page to take it in.
    async fn play_step(&self, step: &Step, opens_dialog: bool) -> Result<(), Error> {
        self.restart_clock();
        self.step.acted.set(false);
        self.step.inspected.take();
        let interruption = pin!(self.interruption(step));
        let raced = select(interruption, Box::pin(self.authorize_and_act(step)));
        let outcome = self.driver.within(self.time_limit(step), raced).await.map(|first| first.factor_first().0);
        outcome.unwrap_or_else(|| Err(Error::new(Code::Browser, "The page stopped answering.")))?;
        // A tab that opens behind a dialog comes only after the answer.
        if let Some(number) = step.opens_tab.filter(|_| !opens_dialog) {
            self.claim_tab(number).await;
        }
        Ok(())
    }

    async fn authorize_and_act(&self, step: &Step) -> Result<(), Error> {
        let loads_before = self.with_tab(|tab| tab.loads);
        let authorized = match &self.options.authorizer {
            Some(authorizer) => Some(authorizer.authorize_step(self, step).await?),
            None => None,
        };
        if self.is_judging() && step.element().is_none() && !is_dialog(step) {
            self.watch_page().await;
        }
        self.perform_with_hooks(authorized.as_ref().unwrap_or(step)).await?;
        self.step.acted.set(true);
        if !step.touches_page() {
            return Ok(());
        } else if self.is_judging() {
            self.wait_for_effect().await?;
        } else {
            let awaits_requests = !matches!(step.action, Action::Assert(_) | Action::Store(_) | Action::Mock(_));
            self.wait_for_load_state(step.leads_to.as_ref().map(|_| loads_before), awaits_requests).await;
        }
        if self.with_tab(|tab| tab.crashed) { Err(tab_crashed()) } else { Ok(()) }
    }

    async fn perform_with_hooks(&self, step: &Step) -> Result<(), Error> {
        for hooks in &self.options.hooks {
            if let Some(outcome) = hooks.perform(self, step).await {
                return outcome;
            }
        }
        self.act(step).await
    }

    /// Ends a step from outside: on Stop, and where a dialog or a closing tab leaves the input's reply waiting for ever.
    fn interruption(&self, step: &Step) -> impl Future<Output = Result<(), Error>> {
        let (tab, answers_dialog) = (self.tab(), is_dialog(step));
        let is_about_tabs = matches!(step.action, Action::Tab { .. }) || !step.touches_page();
        self.registry.until(move |state| {
            if state.is_stopped(self.runner) {
                return Some(Err(stopped()));
            }
            let tab = state.tabs.get(&tab).filter(|_| !is_about_tabs)?;
            match tab.dialog.as_ref().filter(|_| !answers_dialog || self.has_acted()) {
                None if !tab.closed => None,
                _ if self.has_acted() => Some(Ok(())),
                Some(dialog) => {
                    let message = format!("A dialog is in the way: \"{}\".", dialog.message);
                    Some(Err(Error::new(Code::UnexpectedDialog, message)))
                }
                None => Some(Err(Error::new(Code::Browser, "The tab was closed."))),
            }
        })
    }

    /// Far more than the step's own waits can take, so that only a frozen page reaches it.
    fn time_limit(&self, step: &Step) -> u32 {
        let own = match &step.action {
            Action::Wait { ms } => ms.unwrap_or(0),
            Action::Input { value, .. } => u32::try_from(value.len()).unwrap_or(u32::MAX).saturating_mul(100),
            other => other.hold_ms().saturating_mul(3),
        };
        let waits = self.timeout_ms.get().saturating_mul(4).saturating_add(own);
        // A browser's timer takes no more than this.
        waits.saturating_add(self.options.slow_ms).saturating_add(10_000).min(i32::MAX as u32)
    }
}
