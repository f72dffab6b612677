//! Suites: the tests with some tags and types, those among them that add nothing, and how a run of them went.

use crate::run::{Run, Status};
use crate::test::TestType;
use crate::text::sha256;
use crate::{Action, Error, Step, Test};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A test is in if it has one of the tags and one of the types. An empty list takes any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub tags: Vec<String>,
    pub types: Vec<TestType>,
    /// In the library, only the tests with these ids.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub ids: BTreeSet<String>,
}

impl Selection {
    pub fn takes(&self, tags: &[String], kind: TestType) -> bool {
        let bare = |tag: &String| tag.trim_start_matches('@').to_lowercase();
        (self.tags.is_empty() || self.tags.iter().any(|wanted| tags.iter().any(|tag| bare(tag) == bare(wanted))))
            && (self.types.is_empty() || self.types.contains(&kind))
    }

    /// Such as "smoke billing suite".
    pub fn title(&self) -> String {
        let words: Vec<&str> =
            self.types.iter().map(|kind| kind.name()).chain(self.tags.iter().map(String::as_str)).collect();
        match (words.is_empty(), self.ids.is_empty()) {
            (true, true) => "all tests".into(),
            (true, false) => "selected tests".into(),
            (false, _) => words.join(" ") + " suite",
        }
    }
}

/// A test that shows nothing that another does not. Both are given by their places in the suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Duplicate {
    pub test: usize,
    pub of: usize,
    /// The other goes on after all of this one's steps. Otherwise their steps are the same.
    pub partial: bool,
}

/// What a step does, without what differs between two recordings of it.
fn meaning(step: &Step) -> String {
    let named = |element: &crate::locator::Element| {
        let own = |part: &crate::locator::Element| {
            part.target.locators.first().map_or(json!(part.path), |first| json!(first))
        };
        element.target.frames.iter().chain([element]).map(own).collect::<Vec<_>>()
    };
    let action = match &step.action {
        Action::Input { value, .. } => json!(["input", value]),
        Action::Drag(drag) if drag.to.is_some() => json!(["drag", drag.to.as_ref().map(named)]),
        other => json!(other),
    };
    json!([action, step.element().as_ref().map_or(vec![json!(step.path)], named)]).to_string()
}

/// A hash for each step, of it and all before it. Tests that are run in different ways have none in common.
pub fn trail(test: &Test) -> Vec<String> {
    let details = &test.details;
    let kind = match details.test_type {
        TestType::Smoke | TestType::Regression => TestType::Functional,
        other => other,
    };
    let configs = json!([details.chaos_config, details.load_profile, details.security_config, details.emulate]);
    let setting = json!([kind, details.base_url, configs, details.setup.iter().map(meaning).collect::<Vec<_>>()]);
    // A phone's layout is another page.
    let narrow = details.viewport.is_some_and(|size| size.width < 768);
    let default = |name: &str, _: &str| {
        details
            .variables
            .get(name)
            .and_then(|known| known.default.clone())
            .unwrap_or_else(|| crate::variable::reference(name))
    };
    let mut last = format!("{setting} {narrow}");
    let steps = test.all_steps().into_iter().filter(|step| !step.disabled);
    steps
        .map(|mut step| {
            step.templates_mut().into_iter().for_each(|template| *template = crate::variable::fill(template, default));
            last = sha256(format!("{last} {}", meaning(&step)).as_bytes());
            last.clone()
        })
        .collect()
}

/// Of tests that are the same, the first is kept. What a duplicate points at is never a duplicate itself.
pub fn duplicates(trails: &[Vec<String>]) -> Vec<Duplicate> {
    let mut longest: HashMap<&str, usize> = HashMap::new();
    for (at, trail) in trails.iter().enumerate() {
        for hash in trail {
            let holder = longest.entry(hash).or_insert(at);
            if trails[*holder].len() < trail.len() {
                *holder = at;
            }
        }
    }
    let duplicate = |(test, trail): (usize, &Vec<String>)| {
        let of = *longest.get(trail.last()?.as_str()).filter(|of| **of != test)?;
        Some(Duplicate { test, of, partial: trails[of].len() > trail.len() })
    };
    trails.iter().enumerate().filter_map(duplicate).collect()
}

/// Tests that open with the same steps, which could be one shared flow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opening {
    /// By their places among the trails.
    pub tests: Vec<usize>,
    pub steps: usize,
}

/// Fewer steps than this are not worth a flow.
const SHORTEST_OPENING: usize = 3;

/// How many of a test's steps the first `steps` of its trail stand for, which leaves out the disabled ones.
pub fn length_of_opening(test: &Test, steps: usize) -> usize {
    test.steps.iter().enumerate().filter(|(_, step)| !step.disabled).take(steps).last().map_or(0, |(at, _)| at + 1)
}

/// For each group of tests that start alike, all the steps that they have in common.
pub fn openings(trails: &[Vec<String>]) -> Vec<Opening> {
    let mut groups: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
    for (at, trail) in trails.iter().enumerate() {
        trail.get(SHORTEST_OPENING - 1).into_iter().for_each(|hash| groups.entry(hash).or_default().push(at));
    }
    let opening = |tests: Vec<usize>| {
        let first = &trails[tests[0]];
        let is_common = |at: &usize| tests.iter().all(|test| trails[*test].get(*at) == first.get(*at));
        Opening { steps: (0..first.len()).take_while(is_common).count(), tests }
    };
    groups.into_values().filter(|tests| tests.len() > 1).map(opening).collect()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteRun {
    pub status: Status,
    pub tests: Vec<Verdict>,
    /// How many verdicts have been dropped, since their tests have changed or have run again.
    #[serde(skip_serializing_if = "crate::json::is_default")]
    pub superseded: usize,
    /// What is being played, such as "Step 3 of 12: Click "Save"".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub healed: usize,
    #[serde(default)]
    pub drifted: usize,
    /// The test says `skip`.
    #[serde(rename = "skip", skip_serializing_if = "crate::json::is_default")]
    pub is_skipped: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Verdict {
    /// A test that could not start has failed.
    pub fn end(&mut self, outcome: Result<Run, Error>) {
        self.healed = outcome.as_ref().map_or(0, |run| run.count(|step| step.healed.is_some()));
        self.drifted = outcome.as_ref().map_or(0, |run| run.count(|step| step.drift.is_some()));
        self.is_skipped = outcome.as_ref().is_ok_and(|run| run.status == Status::Skipped);
        self.error = outcome.map_or_else(Some, |run| run.error().cloned());
        self.status = match self.error {
            Some(_) => Status::Failed,
            None if self.is_skipped => Status::Skipped,
            None => Status::Passed,
        };
    }
}

impl SuiteRun {
    /// Drops the verdict on a test that has changed since it was played.
    pub fn outdate(&mut self, id: &str) {
        let before = self.tests.len();
        self.tests.retain(|verdict| verdict.id != id);
        self.superseded += before - self.tests.len();
    }

    /// It has passed only if every test ran and passed, or says `skip`.
    pub fn finish(&mut self) {
        self.progress = None;
        let passed = self.tests.iter().all(|test| test.status == Status::Passed || test.is_skipped);
        self.status = if passed { Status::Passed } else { Status::Failed };
        for test in self.tests.iter_mut().filter(|test| !matches!(test.status, Status::Passed | Status::Failed)) {
            test.status = Status::Skipped;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test_of(letters: &str, details: serde_json::Value) -> Vec<String> {
        let step = |letter: char| match letter {
            '?' => json!({ "action": "assert", "assertionType": "title", "expected": "Home" }),
            'v' => json!({ "action": "input", "path": "//input", "value": "{{NAME}}" }),
            _ => json!({ "action": "click", "path": format!("//{letter}") }),
        };
        let mut file = details;
        file["steps"] = letters.chars().map(step).collect();
        trail(&Test::read(file).unwrap())
    }

    #[test]
    fn a_duplicate_is_the_same_as_another_or_its_start() {
        let trails = ["ab", "abc", "abc", "ab?", "b", ""].map(|letters| test_of(letters, json!({})));
        let found = [Duplicate { test: 0, of: 1, partial: true }, Duplicate { test: 2, of: 1, partial: false }];
        assert_eq!(duplicates(&trails), found);
    }

    #[test]
    fn the_same_steps_are_no_duplicate_if_they_test_something_else() {
        let others = [
            json!({}),
            json!({ "test_type": "accessibility" }),
            json!({ "base_url": "http://other.test" }),
            json!({ "chaos_config": {} }),
            json!({ "viewport": { "width": 400, "height": 800 } }),
            json!({ "variables": { "NAME": { "default": "Ann" } } }),
        ];
        assert_eq!(duplicates(&others.map(|details| test_of("av", details))), []);
        assert_eq!(duplicates(&[json!({}), json!({ "test_type": "smoke" })].map(|kind| test_of("av", kind))).len(), 1);
    }

    #[test]
    fn a_selection_needs_a_tag_and_a_type() {
        let selection = Selection {
            tags: vec!["@Billing".into(), "x".into()],
            types: vec![TestType::Smoke],
            ids: Default::default(),
        };
        assert!(selection.takes(&["billing".into()], TestType::Smoke));
        assert!(!selection.takes(&["billing".into()], TestType::Load) && !selection.takes(&[], TestType::Smoke));
    }
}
