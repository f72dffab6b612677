//! One replay of a case: the browser's answer as a verdict, notes and a trace.

use super::cases::Case;
use crate::report::{Attempt, Verdict};
use reenact_agent::wire::Report;
use reenact_model::place::List;
use reenact_model::run::{Run, Status, StepResult};
use reenact_model::storage_state::StorageState;
use reenact_model::trace::{self, TraceStep};
use reenact_model::{Code, Step, Test, flow, place::Place, sentence, text};
use std::collections::BTreeSet;
use std::time::Duration;

/// What makes a run fail although its steps passed.
#[derive(Clone, Copy)]
pub struct Strictness {
    pub heals: bool,
    pub heals_and_drifts: bool,
}

impl Strictness {
    /// Why a run that has healed or drifted fails, if it does.
    pub fn objection(self, has_healed: bool, has_drifted: bool) -> Option<&'static str> {
        if self.heals && has_healed {
            Some("It passed only by healing, and --fail-on-heal is set.")
        } else if self.heals_and_drifts && (has_healed || has_drifted) {
            Some("It healed or drifted, and --strict is set.")
        } else {
            None
        }
    }
}

pub struct Replayed {
    pub attempt: Attempt,
    /// Without its trace and picture, which the attempt has.
    pub run: Run,
    pub notes: Vec<String>,
    pub storage_state: Option<StorageState>,
}

/// The step of a test or one of its flows that a result is for.
pub fn step_at(test: &Test, flow: Option<&str>, place: &Place) -> Option<Step> {
    test.flow(flow).step_or_assertion(place)
}

/// For a run that has no trace: the set-up, the test's own steps, and then all others that were played.
fn outline(test: &Test, run: &Run) -> Vec<TraceStep> {
    let mut results: Vec<_> = run.results().collect();
    results.sort_by_key(|(flow, place, _)| flow.is_some() || place.outermost().0 != List::Setup);
    let traced = |(flow, place, result): (Option<&str>, Place, &StepResult)| {
        let step = TraceStep::of(flow::step_name(flow, &place), &step_at(test, flow, &place)?, result);
        Some(TraceStep { effect: Vec::new(), ..step })
    };
    results.into_iter().filter_map(traced).collect()
}

/// The failures beside the one that the verdict names, and the heals, drifts, findings and warnings.
fn notes(run: &Run, warnings: Vec<String>) -> Vec<String> {
    // Soft assertions and the teardown can fail too.
    let failures =
        run.results().filter_map(|(.., step)| step.error.as_ref()).filter(|error| error.code != Code::DefectFound);
    let mut told = BTreeSet::from_iter(run.error().map(|error| &error.message));
    let others = failures.map(|error| &error.message).filter(|message| told.insert(message)).cloned();
    let findings = run.findings.iter().map(|finding| format!("Step {}: {}", finding.step + 1, finding.message));
    others.chain(run.changes(|_| true)).chain(findings).chain(warnings).collect()
}

fn verdict(report: &Report, run: Option<&Run>, strictness: Strictness) -> (Verdict, Option<String>) {
    let any = |test: fn(&StepResult) -> bool| run.is_some_and(|run| run.count(test) > 0);
    let (verdict, reason) = match (&report.error, run) {
        (Some(error), None) => (Verdict::CouldNotRun, error.message.clone()),
        (Some(error), Some(run)) if error.code == Code::DefectFound && !run.findings.is_empty() => {
            (Verdict::Failed, format!("{}.", text::count(run.findings.len(), "finding")))
        }
        (Some(error), Some(_)) => (Verdict::Failed, error.message.clone()),
        (None, None) => (Verdict::CouldNotRun, "The browser's answer was lost.".into()),
        (None, Some(_)) => {
            match strictness.objection(any(|step| step.healed.is_some()), any(|step| step.drift.is_some())) {
                Some(objection) => (Verdict::Failed, objection.into()),
                None => return (Verdict::Passed, None),
            }
        }
    };
    (verdict, Some(reason))
}

impl Replayed {
    pub fn new(case: &Case, mut report: Report, time: Duration, strictness: Strictness) -> Self {
        let mut result = report.result.take().filter(serde_json::Value::is_object).unwrap_or_default();
        let has_run = !result["run"].is_null();
        let run: Option<Run> = serde_json::from_value(result["run"].take()).ok();
        if run.is_none() && has_run {
            log::warn!("could not read the browser's result for {}", case.file.display());
        }
        let (status, reason) = verdict(&report, run.as_ref(), strictness);
        let mut run = run.unwrap_or_default();
        let mut steps = std::mem::take(&mut run.trace);
        if steps.is_empty() {
            steps = outline(&case.test, &run);
        }
        if let Some(failed) = steps.iter_mut().find(|step| step.status == Status::Failed) {
            failed.picture = failed.picture.take().or(run.screenshot.take());
        }
        let says_more = |cause: &trace::Cause| !cause.evidence.is_empty() || steps[cause.step].status != Status::Failed;
        let cause = trace::cause(&steps).filter(|cause| status.is_failure() && says_more(cause));
        Self {
            attempt: Attempt { status, reason, cause, ms: time.as_millis() as u64, steps },
            notes: notes(&run, serde_json::from_value(result["warnings"].take()).unwrap_or_default()),
            storage_state: serde_json::from_value(result["storageState"].take()).ok(),
            run,
        }
    }

    /// The line of the test's file at which its failed step begins, if the file has each step's sentence.
    pub fn failed_line(&self, case: &Case) -> Option<usize> {
        let failed = self.run.steps.iter().position(|step| step.status == Status::Failed)?;
        let steps = case.sources.get(&None)?.test.all_steps();
        let sentences: Vec<String> =
            steps.iter().take(failed + 1).map(|step| sentence::step(step).to_string()).collect();
        let earlier = sentences.iter().filter(|own| Some(*own) == sentences.last()).count().checked_sub(1)?;
        let (written, file) =
            (serde_json::json!(sentences.last()?).to_string(), crate::files::read_text(&case.file).ok()?);
        (1..).zip(file.lines()).filter(|(_, line)| line.contains(&written)).nth(earlier).map(|(number, _)| number)
    }
}
