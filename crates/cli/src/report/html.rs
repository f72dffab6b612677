//! The HTML report: one file, with no script and nothing to fetch. Its filters and timelines are radio buttons.

use super::{Attempt, Report, TestReport, Verdict, seconds};
use askama::Template;
use reenact_model::run::Status;
use reenact_model::sentence::Span;
use reenact_model::trace::TraceStep;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    /// Those that need a look come first.
    tests: Vec<&'a TestReport>,
    /// Each group that has tests, with how many.
    groups: Vec<(&'static str, usize)>,
}

const GROUPS: [&str; 6] = ["failed", "flaky", "unrun", "changed", "passed", "skipped"];

fn group_title(group: &str) -> String {
    match group {
        "unrun" => "Not run".into(),
        "changed" => "Healed or drifted".into(),
        other => reenact_model::text::upper_first(other),
    }
}

impl TestReport {
    fn group(&self) -> &'static str {
        match self.status {
            Verdict::Failed | Verdict::CouldNotRun => "failed",
            Verdict::NotRun => "unrun",
            Verdict::Passed if self.healed + self.drifted > 0 => "changed",
            Verdict::Passed | Verdict::Flaky | Verdict::Skipped => self.status.words(),
        }
    }

    fn badge(&self) -> &'static str {
        match self.status {
            Verdict::Passed if self.healed > 0 => "healed",
            Verdict::Passed if self.drifted > 0 => "drifted",
            other => other.words(),
        }
    }

    fn is_open(&self) -> bool {
        ["failed", "flaky", "changed"].contains(&self.group())
    }

    /// The attempt that is shown first.
    fn leading_attempt(&self) -> usize {
        self.attempts.iter().rposition(|attempt| attempt.status.is_failure()).unwrap_or(0)
    }
}

impl Attempt {
    /// The step that its timeline opens at.
    fn leading_step(&self) -> usize {
        let is_telling = |step: &TraceStep| step.differs || step.heal.is_some() || step.status == Status::Failed;
        self.cause.as_ref().map(|cause| cause.step).or_else(|| self.steps.iter().position(is_telling)).unwrap_or(0)
    }

    fn has_trace(&self) -> bool {
        self.steps.iter().any(|step| step.address.is_some() || step.picture.is_some())
    }
}

/// A step's word, and the class of its colour.
fn step_badge(step: &TraceStep) -> (&'static str, &'static str) {
    match step.status {
        Status::Failed => ("failed", "failed"),
        Status::Passed if step.drift.is_some() => ("drifted", "changed"),
        Status::Passed if step.heal.is_some() => ("healed", "changed"),
        Status::Passed => ("passed", "passed"),
        _ => ("skipped", "skipped"),
    }
}

/// A merged report's JSON is outside input, so anything but an inline picture is left out.
fn picture(step: &TraceStep) -> Option<&String> {
    step.picture.as_ref().filter(|url| url.starts_with("data:image/jpeg;base64,"))
}

pub fn write(report: &Report) -> anyhow::Result<String> {
    let mut tests: Vec<&TestReport> = report.tests.iter().filter(|test| test.counts() || test.is_open()).collect();
    tests.sort_by_key(|test| GROUPS.iter().position(|group| *group == test.group()));
    let counted = GROUPS.map(|group| (group, tests.iter().filter(|test| test.group() == group).count()));
    Ok(Page { report, tests, groups: counted.into_iter().filter(|(_, count)| *count > 0).collect() }.render()?)
}
