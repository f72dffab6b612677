//! A test's last runs, and whether they show it to be flaky.

use crate::run::{Run, Status};
use crate::test::Details;
use crate::time::Timestamp;
use crate::{Error, Test, text};
use serde::{Deserialize, Serialize};

const MOST_RUNS: usize = 20;
const MOST_TRACES: usize = 3;
const LONGEST_ERROR: usize = 500;
/// One change of verdict is a fault that came or was mended. The second one is the sign of a flaky test.
const FLAKY_FLIPS: usize = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRecord {
    pub at: Timestamp,
    pub status: Status,
    pub ms: u32,
    pub healed: usize,
    pub drifted: usize,
    pub error: Option<String>,
    /// No step was played, as when the login failed. That says nothing of whether the test is flaky.
    pub could_not_start: bool,
    /// See `Test::version`. It changes with the test's flows too.
    pub version: u32,
    pub environment: Option<String>,
    pub has_trace: bool,
}

impl RunRecord {
    /// Without its time, version and environment, which the run does not know.
    pub fn of(run: &Run) -> Self {
        Self {
            status: run.status,
            healed: run.count(|step| step.healed.is_some()),
            drifted: run.count(|step| step.drift.is_some()),
            error: run.error().map(|error| text::shorten(&error.message, LONGEST_ERROR)),
            has_trace: !run.trace.is_empty(),
            ..Self::default()
        }
    }

    /// The same for a test that could not start.
    pub fn of_refusal(error: &Error) -> Self {
        let error = Some(text::shorten(&error.message, LONGEST_ERROR));
        Self { status: Status::Failed, error, could_not_start: true, ..Self::default() }
    }
}

/// The latest run comes last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History(pub Vec<RunRecord>);

/// How the runs of one version of a test went in one environment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flakiness {
    pub runs: usize,
    pub failures: usize,
    /// How often a verdict was not that of the run before.
    pub flips: usize,
}

impl Flakiness {
    pub fn is_flaky(self) -> bool {
        self.flips >= FLAKY_FLIPS
    }
}

impl History {
    /// Returns the times of the runs whose traces are no longer to be kept.
    pub fn add(&mut self, record: RunRecord) -> Vec<Timestamp> {
        self.0.push(record);
        let excess = self.0.len().saturating_sub(MOST_RUNS);
        let mut dropped: Vec<_> = self.0.drain(..excess).filter(|old| old.has_trace).map(|old| old.at).collect();
        for old in self.0.iter_mut().rev().filter(|record| record.has_trace).skip(MOST_TRACES) {
            old.has_trace = false;
            dropped.push(old.at);
        }
        dropped
    }

    pub fn flakiness(&self, version: u32, environment: Option<&str>) -> Flakiness {
        let comparable =
            self.0.iter().filter(|run| run.version == version && run.environment.as_deref() == environment);
        let failed: Vec<bool> =
            comparable.filter(|run| !run.could_not_start).map(|run| run.status == Status::Failed).collect();
        Flakiness {
            runs: failed.len(),
            failures: failed.iter().filter(|has_failed| **has_failed).count(),
            flips: failed.windows(2).filter(|pair| pair[0] != pair[1]).count(),
        }
    }
}

impl Test {
    /// A number that changes with all that could change how it is played, and not with its title or tags.
    pub fn version(&self) -> u32 {
        let played = Details {
            id: String::new(),
            title: String::new(),
            tags: Vec::new(),
            priority: None,
            intent: None,
            confidence: None,
            created_by: None,
            ..self.details.clone()
        };
        text::hash(&serde_json::to_string(&(played, &self.steps)).unwrap_or_default())
    }

    /// How many of its enabled steps know their element by position alone.
    pub fn fragile_steps(&self) -> usize {
        let is_fragile =
            |step: &&crate::Step| !step.disabled && step.target.as_ref().is_some_and(|own| own.is_fragile());
        self.every_step().iter().filter(is_fragile).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Step;

    fn history(verdicts: &str) -> History {
        let record = |(at, letter): (usize, char)| RunRecord {
            at: Timestamp(at as f64),
            status: if letter.eq_ignore_ascii_case(&'p') { Status::Passed } else { Status::Failed },
            version: letter.is_uppercase().into(),
            has_trace: letter == 'f',
            ..RunRecord::default()
        };
        History(verdicts.chars().enumerate().map(record).collect())
    }

    #[test]
    fn a_test_is_flaky_when_one_version_of_it_flips_twice() {
        let is_flaky = |verdicts| history(verdicts).flakiness(0, None).is_flaky();
        assert_eq!(
            ["pppp", "ppff", "ffpp", "pfp", "fpf", "PFp"].map(is_flaky),
            [false, false, false, true, true, false]
        );
        assert_eq!(history("pfp").flakiness(0, Some("staging")).runs, 0);
    }

    #[test]
    fn only_the_last_traces_are_kept() {
        let mut all = history("fpff");
        assert_eq!(all.add(RunRecord { has_trace: true, ..RunRecord::default() }), [Timestamp(0.0)]);
        let mut long = history(&format!("f{}", "p".repeat(MOST_RUNS - 1)));
        assert_eq!((long.add(RunRecord::default()), long.0.len()), (vec![Timestamp(0.0)], MOST_RUNS));
    }

    #[test]
    fn a_new_title_is_no_new_version() {
        let mut test = Test { steps: vec![Step::navigate("/".into())], ..Test::default() };
        let version = test.version();
        test.details.title = "Other".into();
        assert_eq!(test.version(), version);
        test.steps[0].disabled = true;
        assert_ne!(test.version(), version);
    }
}
