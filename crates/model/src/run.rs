//! A replay: its options, and how it went.

use crate::effect::Effect;
use crate::finding::{self, Finding};
use crate::id::TabId;
use crate::json::is_default;
use crate::locator::Element;
use crate::step::Scalar;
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
    /// The page when a step failed, as a data URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// What the test's type did beside the steps, and what it could not do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepResult {
    pub status: Status,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// If its element was not found: those most like it, for the person to choose from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Element>,
    #[serde(skip_serializing_if = "is_default")]
    pub ms: u32,
}

impl StepResult {
    /// Whether it has a heal or an effect that the person can accept.
    pub fn has_offer(&self) -> bool {
        self.healed.is_some() || self.effect.is_some()
    }

    /// Only what the person can accept.
    fn offer(self) -> Self {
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

    /// Why it failed. A step that could not be played goes before one that showed a defect.
    pub fn error(&self) -> Option<&Error> {
        self.steps.iter().filter_map(|step| step.error.as_ref()).min_by_key(|error| error.code == Code::DefectFound)
    }

    /// Drops all that speaks of the test as it was played. Heals and drifts stay, to be accepted, but for the `changed` steps.
    pub fn outdate(&mut self, changed: impl Fn(usize) -> bool) {
        let kept = |(at, step): (usize, StepResult)| if changed(at) { StepResult::default() } else { step.offer() };
        let steps = std::mem::take(&mut self.steps).into_iter().enumerate().map(kept).collect();
        *self = Self { steps, ..Self::default() };
    }

    /// Ends a run whose player died with the worker. What became of its step is not known.
    pub fn interrupt(&mut self) {
        if matches!(self.status, Status::Running | Status::Held) {
            let error = Error::new(Code::Stopped, "The replay was cut off, because Chrome restarted Reenact.");
            if let Some(step) = self.steps.iter_mut().find(|step| step.status != Status::Passed) {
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
        let failed = self.steps.iter().any(|step| step.status == Status::Failed);
        self.status = if failed { Status::Failed } else { Status::Passed };
        for step in self.steps.iter_mut().filter(|step| !matches!(step.status, Status::Passed | Status::Failed)) {
            step.status = Status::Skipped;
        }
    }
}
