//! What is proposed for a test's type, tags, priority, intent and assertions.

use crate::Test;
use crate::test::{ClosingAssertion, Details, TestType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the reasons for a type and for a priority start.
pub const TYPE_REASON: &str = "Type ";
pub const PRIORITY_REASON: &str = "Priority ";

/// What is proposed for a test, by the rules here or by an agent. What is absent stays as the test has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Classification {
    pub title: Option<String>,
    pub test_type: Option<TestType>,
    pub tags: Vec<String>,
    pub priority: Option<String>,
    pub intent: Option<String>,
    pub assertions: Vec<ClosingAssertion>,
    /// In the type, from 0 to 1.
    pub confidence: Option<f64>,
    pub reasons: Vec<String>,
}

impl Classification {
    /// What a test has now, as a form begins with it.
    pub fn of(details: &Details) -> Self {
        let Details { title, test_type, tags, priority, intent, assertions, confidence, .. } = details.clone();
        let (title, test_type) = (Some(title), Some(test_type));
        Self { title, test_type, tags, priority, intent, assertions, confidence, reasons: Vec::new() }
    }

    /// Keeps the proposal from undoing what the person has just changed in the test's details.
    pub fn follow(&mut self, before: &Details, after: &Details) {
        if before.test_type != after.test_type {
            self.test_type = Some(after.test_type);
            self.reasons.retain(|reason| !reason.starts_with(TYPE_REASON));
        }
        if before.title != after.title {
            self.title = None;
        }
        if before.priority != after.priority {
            self.priority.clone_from(&after.priority);
            self.reasons.retain(|reason| !reason.starts_with(PRIORITY_REASON));
        }
        if before.intent != after.intent {
            self.intent.clone_from(&after.intent);
        }
        self.tags.retain(|tag| after.tags.contains(tag) || !before.tags.contains(tag));
    }

    /// Leaves out the assertions that the test makes at its end already.
    pub fn drop_known_assertions(&mut self, test: &Test) {
        let last_steps = test.steps.iter().rev().map_while(ClosingAssertion::of);
        let known: Vec<ClosingAssertion> = last_steps.chain(test.details.assertions.iter().cloned()).collect();
        self.assertions.retain(|proposed| !known.iter().any(|made| made.checks_the_same_as(proposed)));
    }

    /// Tags and assertions join the test's own.
    pub fn apply(self, details: &mut Details) {
        fn join<T: PartialEq>(own: &mut Vec<T>, others: Vec<T>) {
            others.into_iter().for_each(|other| own.extend((!own.contains(&other)).then_some(other)));
        }
        let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        details.title = filled(self.title).unwrap_or(std::mem::take(&mut details.title));
        details.test_type = self.test_type.unwrap_or(details.test_type);
        details.priority = filled(self.priority).or(details.priority.take());
        details.intent = filled(self.intent).or(details.intent.take());
        details.confidence = self.confidence.or(details.confidence);
        join(&mut details.tags, self.tags);
        join(&mut details.assertions, self.assertions);
    }
}
