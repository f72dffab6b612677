//! The player's seam towards whoever wants the run: the side panel, an agent's policy, or a test's type.

use crate::Player;
use async_trait::async_trait;
use reenact_model::id::TabId;
use reenact_model::place::Place;
use reenact_model::run::{Run, StepResult};
use reenact_model::secret::Vault;
use reenact_model::{Error, Step};

/// Where a step stands in its test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StepPlace {
    /// Among the steps that are played.
    pub position: usize,
    /// Among all the test's steps and closing assertions, as in a run's results.
    pub index: usize,
    /// The step is in a flow, a block, a handler, the set-up or the teardown. The rest is then of the latest own step.
    pub is_inner: bool,
}

/// What a run reports as it goes, in this order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunEvent<'a> {
    RunStarted,
    /// The run waits before this step until the person lets it go on.
    StepHeld {
        place: StepPlace,
        step: &'a Step,
    },
    StepStarted {
        place: StepPlace,
        step: &'a Step,
    },
    StepEnded {
        place: StepPlace,
        step: &'a Step,
        result: &'a StepResult,
    },
    RunEnded(&'a Run),
}

#[derive(Clone, Copy)]
pub struct PlayedStep<'a> {
    pub flow: Option<&'a str>,
    pub place: &'a Place,
    /// As its test has it.
    pub step: &'a Step,
    pub result: &'a StepResult,
}

/// A run has a list of these. `before_step` goes through it forwards, and `after_step` backwards.
///
/// A step has no `place` if it is not one of the test's own, such as one that a security test plays again.
#[async_trait(?Send)]
pub trait RunHooks {
    /// Comes before the step's time starts to count. An error fails the step.
    async fn before_step(&self, _player: &Player, _step: &Step, _place: Option<StepPlace>) -> Result<(), Error> {
        Ok(())
    }

    /// Does the step in another way than the player would, or returns `None`.
    async fn perform(&self, _player: &Player, _step: &Step) -> Option<Result<(), Error>> {
        None
    }

    /// Comes if `before_step` has succeeded. An error fails a step that has `passed`.
    async fn after_step(&self, _player: &Player, _place: Option<StepPlace>, _passed: bool) -> Result<(), Error> {
        Ok(())
    }

    /// Runs beside the steps, and is dropped when they end.
    async fn alongside_steps(&self, _player: &Player) {}

    /// Comes after the last step that is played, and before the run's status is decided.
    async fn after_steps(&self, _player: &Player, _run: &mut Run) {}

    /// Comes with the result of every step and block at any depth, the teardown's too.
    async fn on_result(&self, _player: &Player, _played: PlayedStep<'_>) {}

    /// Comes last, when the run has its status.
    async fn after_run(&self, _player: &Player, _run: &mut Run) {}

    async fn on_event(&self, _player: &Player, _event: RunEvent<'_>) {}
}

/// How closely the element that is found must match the one that a step names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    MayHeal,
    FirstLocator,
    /// It must also have the name that it had: it is the one that a person approved.
    Exact,
}

/// What a screenshot may show.
pub trait ScreenshotScope {
    fn sees(&self, tab: TabId, origin: &str) -> bool;
    /// To be hidden, beside the run's own.
    fn secrets(&self) -> &Vault;
}

/// Has a say on all that a run touches. A person's own run has none, and an agent's always has one.
#[async_trait(?Send)]
pub trait Authorizer {
    /// Checks a step once its time has started to count, and returns it as it is to be played.
    async fn authorize_step(&self, player: &Player, step: &Step) -> Result<Step, Error>;
    /// Lets the run into a tab or frame that is at this address, before anything is sought or done there.
    async fn check_origin(&self, tab: TabId, address: &str) -> Result<(), Error>;
    /// Whether a frame on this origin may be looked at, beside what a step does.
    async fn may_read(&self, tab: TabId, origin: &str) -> bool;
    async fn check_close(&self, tab: TabId) -> Result<(), Error>;
    async fn open_tab(&self) -> Result<TabId, Error>;
    /// For the step that was authorised last.
    fn matching(&self) -> Matching;
    /// A step as its failure may tell of it.
    fn redact_step(&self, step: &Step) -> Step;
    async fn screenshot_scope(&self) -> Box<dyn ScreenshotScope>;
}
