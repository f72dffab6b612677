//! The one loop over a list of steps, and the run around it: set-up, steps and teardown.

use crate::hooks::{PlayedStep, StepPlace};
use crate::plan::{FlowName, is_block};
use crate::step::{Ended, Upcoming, is_dialog};
use crate::{Player, RunEvent};
use futures::future::{LocalBoxFuture, join_all, pending, select};
use reenact_model::place::{List, Place};
use reenact_model::run::{Run, Status, StepResult};
use reenact_model::{Action, Code, Error, Step};
use std::pin::pin;

/// However its loops and calls multiply, a run ends after this many steps.
const MOST_PLAYED: usize = 100_000;

/// How a list of steps went.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    /// The first failure.
    pub error: Option<Error>,
    /// No more steps are played, other than a teardown. A soft assertion fails without that.
    pub halts: bool,
}

impl Outcome {
    pub fn halt(error: Error) -> Self {
        Self { error: Some(error), halts: true }
    }

    /// Takes in a later outcome. A failure that halts the run says more than a soft one.
    pub fn then(&mut self, later: Self) {
        if self.error.is_none() || (later.halts && !self.halts) {
            self.error = later.error;
        }
        self.halts |= later.halts;
    }
}

impl Player {
    /// Plays the plan up to its first failure, and then its teardown.
    pub async fn run(&self) -> Run {
        self.results.replace(Run::started(self.plan.length));
        let _following = self.needs_requests().then(|| self.driver.follow_requests());
        self.emit(RunEvent::RunStarted).await;
        let alongside = async {
            join_all(self.options.hooks.iter().map(|hooks| hooks.alongside_steps(self))).await;
            pending::<()>().await;
        };
        select(Box::pin(self.play_own_steps()), pin!(alongside)).await;
        let mut run = self.results.take();
        for hooks in &self.options.hooks {
            hooks.after_steps(self, &mut run).await;
        }
        let has_failed = run.error().is_some();
        self.results.replace(run);
        self.play_teardown(&None, has_failed).await;
        if let Some(caveat) = self.plan.caveat {
            self.note(caveat);
        }
        let mut run = self.results.take();
        self.findings.move_into(&mut run);
        if !self.plan.in_format_1.contains(&None) {
            run.values = self.scope.borrow().made_values();
            run.values.retain(|_, value| !self.plan.secrets.leaks(value));
        }
        run.failed_write = self.failing_write.as_ref().map(|failing| failing.outcome());
        run.finish();
        for hooks in &self.options.hooks {
            hooks.after_run(self, &mut run).await;
        }
        self.emit(RunEvent::RunEnded(&run)).await;
        run
    }

    async fn play_own_steps(&self) {
        if self.play_list(&None, Place::new(List::Setup, 0), &self.plan.test.details.setup).await.halts {
            return;
        }
        let mut follows_skipped = false;
        for (position, (index, step)) in self.plan.steps.iter().enumerate() {
            let place = StepPlace { position, index: *index, is_inner: false };
            // The page can do nothing while its dialog is open, so there is nothing to look at before the answer.
            if self.registry.is_holding(self.runner) && !is_dialog(step) {
                self.emit(RunEvent::StepHeld { place, step }).await;
                self.highlight_next(step).await;
                self.registry.released(self.runner).await;
            }
            self.emit(RunEvent::StepStarted { place, step }).await;
            self.findings.current_step.set(*index);
            self.own_place.set(place);
            let next = self.plan.steps.get(position + 1).map(|(_, next)| next);
            let upcoming = Upcoming { step, next, flow: &None, place: Place::step(*index), follows_skipped };
            let Ended { result, halts } = self.play_and_note(&upcoming).await;
            self.emit(RunEvent::StepEnded { place, step, result: &result }).await;
            follows_skipped = result.status == Status::Skipped;
            if halts {
                return;
            }
        }
    }

    /// Plays the enabled ones of some steps, of which the first is at `first`.
    pub(crate) fn play_list<'a>(
        &'a self,
        flow: &'a FlowName,
        first: Place,
        steps: &'a [Step],
    ) -> LocalBoxFuture<'a, Outcome> {
        Box::pin(async move {
            let (mut outcome, mut follows_skipped) = (Outcome::default(), false);
            let mut enabled = steps.iter().enumerate().filter(|(_, step)| !step.disabled).peekable();
            while let Some((at, step)) = enabled.next().filter(|_| !outcome.halts) {
                let next = enabled.peek().map(|(_, next)| *next);
                let Ended { result, halts } =
                    self.play_and_note(&Upcoming { step, next, flow, place: first.sibling(at), follows_skipped }).await;
                follows_skipped = result.status == Status::Skipped;
                outcome.then(Outcome { error: result.error, halts });
            }
            outcome
        })
    }

    /// Plays a step or a block, and notes its result.
    async fn play_and_note(&self, upcoming: &Upcoming<'_>) -> Ended {
        let started = self.now();
        self.played.set(self.played.get() + 1);
        let mut ended = match upcoming.step {
            _ if self.played.get() > MOST_PLAYED && !self.is_cleaning_up.get() => {
                let cause = Error::new(Code::LimitExceeded, "A run plays at most 100,000 steps.");
                Ended::halted(self.explain(upcoming, &cause))
            }
            step if is_block(step) => Box::pin(self.play_block(upcoming)).await,
            _ => Box::pin(self.play_single(upcoming)).await,
        };
        ended.result.ms = (self.now() - started) as u32;
        self.results
            .borrow_mut()
            .result_mut(upcoming.flow.as_deref(), &upcoming.place)
            .follow_with(ended.result.clone());
        let Upcoming { flow, place, step, .. } = upcoming;
        for hooks in &self.options.hooks {
            hooks.on_result(self, PlayedStep { flow: flow.as_deref(), place, step, result: &ended.result }).await;
        }
        ended
    }

    /// A person who stops a run wants nothing more done.
    pub(crate) async fn play_teardown(&self, flow: &FlowName, has_failed: bool) -> Outcome {
        let steps = &self.plan.test.flow(flow.as_deref()).details.teardown;
        if steps.is_empty() || self.registry.is_stopped(self.runner) {
            return Outcome::default();
        }
        if has_failed
            && self.with_tab(|tab| tab.dialog.take()).is_some()
            && let Err(error) = self.driver.answer_dialog(self.tab(), false, "").await
        {
            log::debug!("a dialog had closed before the teardown: {:?}", error.code);
        }
        let was_cleaning_up = self.is_cleaning_up.replace(has_failed);
        let was_tearing_down = self.is_tearing_down.replace(true);
        let outcome = self.play_list(flow, Place::new(List::Teardown, 0), steps).await;
        self.is_tearing_down.set(was_tearing_down);
        self.is_cleaning_up.set(was_cleaning_up);
        outcome
    }

    pub(crate) async fn emit(&self, event: RunEvent<'_>) {
        for hooks in &self.options.hooks {
            hooks.on_event(self, event).await;
        }
    }

    /// Plays a step that is not among the test's own. It is authorised as those are, and has no result in the run.
    pub(crate) async fn extra_step(&self, step: &Step) -> Result<(), Error> {
        if is_block(step) {
            let upcoming = Upcoming {
                step,
                next: None,
                flow: &None,
                place: Place::step(self.findings.current_step.get()),
                follows_skipped: false,
            };
            return self.play_block(&upcoming).await.result.error.map_or(Ok(()), Err);
        }
        let resolved = self.scope.borrow().resolve(step)?;
        if step.options.optional && self.is_absent(&resolved).await {
            return Ok(());
        }
        self.step_with_hooks(&resolved, None, None).await
    }
}

impl Ended {
    pub fn halted(error: Error) -> Self {
        Outcome::halt(error).into()
    }

    pub fn skipped(reason: String) -> Self {
        Self {
            result: StepResult { status: Status::Skipped, skipped: Some(reason), ..StepResult::default() },
            halts: false,
        }
    }

    /// For a step that has failed: whether that is a soft assertion's own failure.
    pub fn is_soft(step: &Step, error: &Error) -> bool {
        let is_verdict = matches!(
            error.code,
            Code::AssertionFailed | Code::ElementNotFound | Code::ElementAmbiguous | Code::ElementNotReady
        );
        is_verdict && matches!(&step.action, Action::Assert(check) if check.soft)
    }
}

impl From<Outcome> for Ended {
    fn from(Outcome { error, halts }: Outcome) -> Self {
        let status = if error.is_some() { Status::Failed } else { Status::Passed };
        Self { result: StepResult { status, error, ..StepResult::default() }, halts }
    }
}
