//! The one loop over a plan's steps, and the life of one step in it.

use crate::hooks::StepPlace;
use crate::registry::stopped;
use crate::tab_state::tab_crashed;
use crate::{Player, RunEvent};
use futures::future::{join_all, pending, select};
use reenact_model::format::ImageFormat;
use reenact_model::run::{Run, Status, StepResult};
use reenact_model::time::Timestamp;
use reenact_model::{Action, Code, Error, Step};
use std::pin::pin;

const FAILURE_SCREENSHOT_QUALITY: u8 = 70;

fn is_dialog(step: &Step) -> bool {
    matches!(step.action, Action::Dialog { .. })
}

impl Player {
    /// Plays the plan up to its first failure.
    pub async fn run(&self) -> Run {
        let mut run = Run::started(self.plan.length);
        let _following = self.needs_requests().then(|| self.driver.follow_requests());
        self.emit(RunEvent::RunStarted).await;
        let alongside = async {
            join_all(self.options.hooks.iter().map(|hooks| hooks.alongside_steps(self))).await;
            pending::<()>().await;
        };
        select(Box::pin(self.play_steps(&mut run)), pin!(alongside)).await;
        for hooks in &self.options.hooks {
            hooks.after_steps(self, &mut run).await;
        }
        if let Some(caveat) = self.plan.caveat {
            self.note(caveat);
        }
        self.findings.move_into(&mut run);
        run.finish();
        self.emit(RunEvent::RunEnded(&run)).await;
        run
    }

    async fn play_steps(&self, run: &mut Run) {
        for (position, (index, step)) in self.plan.steps.iter().enumerate() {
            let place = StepPlace { position, index: *index };
            // The page can do nothing while its dialog is open, so there is nothing to look at before the answer.
            if self.registry.is_holding(self.runner) && !is_dialog(step) {
                self.emit(RunEvent::StepHeld { place, step }).await;
                self.highlight_next(step).await;
                self.registry.released(self.runner).await;
            }
            self.emit(RunEvent::StepStarted { place, step }).await;
            let started = self.now();
            self.findings.current_step.set(*index);
            let error =
                self.step_with_hooks(step, Some(place)).await.err().map(|cause| self.explain(place, step, &cause));
            if self.options.screenshot_on_failure && error.as_ref().is_some_and(|error| error.code != Code::Stopped) {
                run.screenshot = self.screenshot(ImageFormat::Jpeg, Some(FAILURE_SCREENSHOT_QUALITY)).await.ok();
            }
            let is_lost = error
                .as_ref()
                .is_some_and(|error| matches!(error.code, Code::ElementNotFound | Code::ElementAmbiguous));
            let mut result = self.take_result(started, error);
            if is_lost && self.options.is_test {
                result.candidates = self.nearest(step).await;
            }
            self.emit(RunEvent::StepEnded { place, step, result: &result }).await;
            let has_failed = result.status == Status::Failed;
            if let Some(slot) = run.steps.get_mut(*index) {
                *slot = result;
            }
            if has_failed {
                return;
            }
        }
    }

    async fn emit(&self, event: RunEvent<'_>) {
        for hooks in &self.options.hooks {
            hooks.on_event(self, event).await;
        }
    }

    fn explain(&self, place: StepPlace, step: &Step, cause: &Error) -> Error {
        let redacted = self.options.authorizer.as_ref().map(|authorizer| authorizer.redact_step(step));
        self.plan.failure(place.index, redacted.as_ref().unwrap_or(step), cause, self.timeout_ms.get())
    }

    fn take_result(&self, started: Timestamp, error: Option<Error>) -> StepResult {
        let healed = self.step.heal.take().filter(|_| error.is_none());
        // What is learned goes into the test unasked, and a heal is for the person to accept.
        let learned = self.step.learned.take().filter(|_| error.is_none() && healed.is_none());
        let status = if error.is_some() { Status::Failed } else { Status::Passed };
        let drift = self.step.drift.take().filter(|_| error.is_none());
        let effect = self.step.offered_effect.take().filter(|_| error.is_none());
        StepResult {
            status,
            healed,
            learned,
            drift,
            effect,
            error,
            candidates: Vec::new(),
            ms: (self.now() - started) as u32,
        }
    }

    /// Plays a step that is not among the test's own. It is authorised as those are, and has no result in the run.
    pub(crate) async fn extra_step(&self, step: &Step) -> Result<(), Error> {
        self.step_with_hooks(step, None).await
    }

    async fn step_with_hooks(&self, step: &Step, place: Option<StepPlace>) -> Result<(), Error> {
        let (mut outcome, mut entered) = (Ok(()), 0);
        for hooks in &self.options.hooks {
            outcome = hooks.before_step(self, step, place).await;
            if outcome.is_err() {
                break;
            }
            entered += 1;
        }
        if outcome.is_ok() {
            let next = place.and_then(|place| self.plan.steps.get(place.position + 1));
            let opens_dialog = next.is_some_and(|(_, next)| is_dialog(next));
            self.with_tab(|tab| tab.stays = step.action.stays() || next.is_some_and(|(_, next)| next.action.stays()));
            self.prepare_judging(step, place, opens_dialog);
            outcome = self.play_step(step, opens_dialog).await;
        }
        for hooks in self.options.hooks.iter().take(entered).rev() {
            let after = hooks.after_step(self, place, outcome.is_ok()).await;
            outcome = outcome.and(after);
        }
        outcome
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
        if self.is_judging() {
            self.wait_for_effect().await?;
        } else {
            let awaits_requests = !matches!(step.action, Action::Assert(_));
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
        let is_about_tabs = matches!(step.action, Action::Tab { .. });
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
