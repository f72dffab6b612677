//! A replay: its options, and how it went.

use crate::effect::Effect;
use crate::finding::{self, Finding};
use crate::id::TabId;
use crate::json::is_default;
use crate::locator::Element;
use crate::place::Place;
use crate::step::Scalar;
use crate::trace::{TraceOptions, TraceStep};
use crate::{Code, Error, sentence};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const DEFAULT_TIMEOUT_MS: u32 = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunOptions {
    /// The tab to play in; a new one if absent.
    pub tab_id: Option<TabId>,
    #[serde(deserialize_with = "null_as_empty")]
    pub variables: BTreeMap<String, Scalar>,
    /// For each step.
    pub timeout_ms: Option<u32>,
    /// The first and the last step to play, counted from 0.
    pub from: Option<usize>,
    pub to: Option<usize>,
    /// How long each element is highlighted before it is used.
    pub slow_ms: Option<u32>,
    /// Hold before each step until told to go on.
    pub stepwise: bool,
    /// First clear the cookies and storage of the test's site.
    pub clear_session: bool,
    /// The person has been told what a security test sends, and has said yes.
    pub confirmed: bool,
    /// Afterwards close the tabs that the run opened.
    pub close_tabs: bool,
    /// After each step that has no effect, wait until the page is still, and offer what followed as its effect.
    pub learn_effects: bool,
    /// An `outline` or `screenshot` assertion passes, and offers what it saw as its baseline.
    pub update_baselines: bool,
    /// Keep a trace among the test's last runs, if it fails, heals or drifts.
    pub trace: Option<TraceOptions>,
    /// Play in a window of its own, which leaves the person's tab in front.
    pub own_window: bool,
}

fn null_as_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Scalar>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Stop,
    /// Hold before the next step.
    Hold,
    /// Play one step and hold again.
    Step,
    Continue,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    Running,
    /// Waiting for the person to go on.
    Held,
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub status: Status,
    /// One for each of the test's steps, then one for each closing assertion.
    pub steps: Vec<StepResult>,
    /// The other steps that were played: those in the set-up, the teardown, handlers, branches, loops and flows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inner: Vec<InnerResult>,
    /// What its steps have stored, and its `$unique`, without secrets.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, String>,
    /// The page when a step failed, as a data URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// What the test's type did beside the steps, and what it could not do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// If one was asked for: each step in the order in which they were played.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<TraceStep>,
    /// If a write request was to be answered with an error: what came of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_write: Option<FailedWrite>,
}

/// Such a run goes on past an effect that fails, to see whether the steps and assertions alone would notice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FailedWrite {
    /// The page sent that request.
    pub was_sent: bool,
    /// The first step whose effect would have failed an ordinary run, by its name.
    pub noticed_at: Option<String>,
}

/// One for each such step, however often it was played.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InnerResult {
    /// The flow that the step is in, by the name in its call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    pub place: Place,
    #[serde(flatten)]
    pub result: StepResult,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepResult {
    pub status: Status,
    /// Why it was skipped although the run came to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// What an `outline` or `screenshot` assertion saw in place of its baseline, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub healed: Option<Heal>,
    /// For a step that had no fingerprint: its elements as a recording would have described them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learned: Option<Heal>,
    /// The page reacted otherwise than when the step was recorded. This says how.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<String>,
    /// What followed the step this time, to accept into the test: after a drift, or with `learn_effects`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// In a run with a failed write: the facts of its effect that did not come true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmet: Effect,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// If its element was not found: those most like it, for the person to choose from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Element>,
    #[serde(skip_serializing_if = "is_default")]
    pub ms: u32,
}

impl StepResult {
    /// Whether it has a heal, an effect or a baseline that the person can accept.
    pub fn has_offer(&self) -> bool {
        self.healed.is_some() || self.effect.is_some() || self.baseline.is_some()
    }

    pub fn forget_offer(&mut self) {
        self.healed = None;
        self.drift = None;
        self.effect = None;
        self.baseline = None;
    }

    /// Takes in another round of the same step. A failure, a heal or a drift of any round stays.
    pub fn follow_with(&mut self, later: Self) {
        let earlier = std::mem::replace(self, later);
        self.ms = self.ms.saturating_add(earlier.ms);
        self.healed = earlier.healed.or(self.healed.take());
        self.drift = earlier.drift.or(self.drift.take());
        self.effect = earlier.effect.or(self.effect.take());
        self.unmet.extend(earlier.unmet);
        if earlier.error.is_some() {
            self.status = Status::Failed;
            self.error = earlier.error;
        }
    }

    /// Only what the person can accept.
    pub(crate) fn offer(self) -> Self {
        Self { healed: self.healed, drift: self.drift, effect: self.effect, ..Self::default() }
    }
}

/// A step's element was found by other means than its first locator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Heal {
    pub before: String,
    pub after: String,
    /// The element as it is now, and for a drag its destination, to accept into the test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<Element>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<Element>,
}

impl Heal {
    /// Notes that `old` is now `new`, as the step's own element or as its `destination`.
    pub fn note(&mut self, old: &Element, new: Element, destination: bool) {
        let slot = if destination { &mut self.destination } else { &mut self.element };
        // A step that has to try again finds its element again.
        if slot.replace(new.clone()).is_some() {
            return;
        }
        for (text, element) in [(&mut self.before, old), (&mut self.after, &new)] {
            let frames = element.target.frames.iter().rev();
            let first = |part: &Element| part.target.locators.first().map_or(part.path.clone(), sentence::locator);
            *text += if text.is_empty() { "" } else { " and " };
            *text += &[element].into_iter().chain(frames).map(first).collect::<Vec<_>>().join(" in the frame ");
        }
    }
}

impl Run {
    pub fn started(length: usize) -> Self {
        Self { status: Status::Running, steps: vec![StepResult::default(); length], ..Self::default() }
    }

    /// Of a test that never came to its first step, which carries the reason.
    pub fn refused(length: usize, error: Error) -> Self {
        let first = StepResult { status: Status::Failed, error: Some(error), ..StepResult::default() };
        let steps = [first].into_iter().chain(vec![StepResult::default(); length.saturating_sub(1)]).collect();
        Self { status: Status::Failed, steps, ..Self::default() }
    }

    /// Why it failed. A step that could not be played goes before one that showed a defect.
    pub fn error(&self) -> Option<&Error> {
        self.results().filter_map(|(.., step)| step.error.as_ref()).min_by_key(|error| error.code == Code::DefectFound)
    }

    /// Each result with its step's flow and place: the test's own steps, then the others.
    pub fn results(&self) -> impl Iterator<Item = (Option<&str>, Place, &StepResult)> {
        let own = self.steps.iter().enumerate().map(|(at, result)| (None, Place::step(at), result));
        own.chain(self.inner.iter().map(|inner| (inner.flow.as_deref(), inner.place.clone(), &inner.result)))
    }

    pub fn count(&self, is_meant: impl Fn(&StepResult) -> bool) -> usize {
        self.results().filter(|(.., result)| is_meant(result)).count()
    }

    /// The heals and then the drifts in words, of the test's own steps or of some flows.
    pub fn changes(&self, is_meant: impl Fn(Option<&str>) -> bool) -> Vec<String> {
        let results = || self.results().filter(|(flow, ..)| is_meant(*flow));
        let heals = results().filter_map(|(flow, place, result)| {
            let Heal { before, after, .. } = result.healed.as_ref()?;
            Some(format!("{} was healed: {before} is now {after}.", crate::flow::step_name(flow, &place)))
        });
        let drifts = results().filter_map(|(flow, place, result)| {
            result.drift.as_ref().map(|drift| format!("{} drifted. {drift}", crate::flow::step_name(flow, &place)))
        });
        heals.chain(drifts).collect()
    }

    /// The result of one of the test's own steps, at any depth.
    pub fn result(&self, place: &Place) -> Option<&StepResult> {
        let inner =
            || self.inner.iter().find(|inner| inner.flow.is_none() && inner.place == *place).map(|inner| &inner.result);
        place.in_steps().map_or_else(inner, |at| self.steps.get(at))
    }

    /// The result of a step, which is added if there is none yet.
    pub fn result_mut(&mut self, flow: Option<&str>, place: &Place) -> &mut StepResult {
        if let Some(at) = place.in_steps().filter(|at| flow.is_none() && *at < self.steps.len()) {
            return &mut self.steps[at];
        }
        let known = self.inner.iter().rposition(|inner| inner.place == *place && inner.flow.as_deref() == flow);
        let at = known.unwrap_or_else(|| {
            self.inner.push(InnerResult {
                flow: flow.map(str::to_owned),
                place: place.clone(),
                ..InnerResult::default()
            });
            self.inner.len() - 1
        });
        &mut self.inner[at].result
    }

    /// The run of a test that says `skip`.
    pub fn skipped(test: &crate::Test) -> Option<Self> {
        let notes = vec![format!("Skipped: {}", test.details.skip.as_ref()?)];
        let step = StepResult { status: Status::Skipped, ..StepResult::default() };
        Some(Self { status: Status::Skipped, steps: vec![step; test.all_steps().len()], notes, ..Self::default() })
    }

    /// Drops its verdict. Heals and drifts stay, to be accepted.
    pub fn keep_only_offers(&mut self) {
        let Self { steps, inner, values, .. } = std::mem::take(self);
        let steps = steps.into_iter().map(StepResult::offer).collect();
        let inner = inner.into_iter().map(|inner| InnerResult { result: inner.result.offer(), ..inner }).collect();
        *self = Self { steps, inner, values, ..Self::default() };
    }

    /// Drops what it offers for the steps of flows, one of which has changed.
    pub fn forget_flows(&mut self) {
        self.inner.iter_mut().filter(|inner| inner.flow.is_some()).for_each(|inner| inner.result.forget_offer());
    }

    /// Ends a run whose player died with the worker. What became of its step is not known.
    pub fn interrupt(&mut self) {
        if matches!(self.status, Status::Running | Status::Held) {
            let error = Error::new(Code::Stopped, "The replay was cut off, because Chrome restarted Reenact.");
            let unfinished = self.steps.iter().position(|step| step.status != Status::Passed && step.skipped.is_none());
            if let Some(step) = unfinished.or(self.steps.len().checked_sub(1)).and_then(|at| self.steps.get_mut(at)) {
                (step.status, step.error) = (Status::Failed, Some(error));
            }
            self.finish();
        }
    }

    /// Ends the run. It failed if any step did or showed a defect, and what was not reached is skipped.
    pub fn finish(&mut self) {
        for (at, step) in self.steps.iter_mut().enumerate().filter(|(_, step)| step.error.is_none()) {
            if let Some(error) = finding::failure(at, &self.findings) {
                (step.status, step.error) = (Status::Failed, Some(error));
            }
        }
        let failed = self.count(|step| step.status == Status::Failed) > 0;
        self.status = if failed { Status::Failed } else { Status::Passed };
        for step in self.steps.iter_mut().filter(|step| !matches!(step.status, Status::Passed | Status::Failed)) {
            step.status = Status::Skipped;
        }
    }
}
