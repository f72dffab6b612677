//! The JUnit XML report: a suite for each file, and a case for each run.

use super::{Outcome, Verdict};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};
use std::time::Duration;

/// XML has no way to write these two.
fn writable(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case(outcome: &Outcome<'_>) -> TestCase {
    let unsuccessful = |kind, reason: &str| {
        let mut status = TestCaseStatus::non_success(kind);
        status.set_message(writable(reason)).set_description(writable(reason));
        status
    };
    let mut status = match &outcome.verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Skipped(reason) => {
            let mut status = TestCaseStatus::skipped();
            status.set_message(writable(reason));
            status
        }
        Verdict::Failed(reason) => unsuccessful(NonSuccessKind::Failure, reason),
        Verdict::CouldNotRun(reason) => unsuccessful(NonSuccessKind::Error, reason),
    };
    for browser in outcome.lost_on.iter().filter(|_| outcome.browser.is_some()) {
        let mut attempt = TestRerun::new(NonSuccessKind::Error);
        attempt.set_message(writable(&format!("The browser {browser} went away.")));
        status.add_rerun(attempt);
    }
    let mut case = TestCase::new(writable(&outcome.case.name), status);
    case.set_classname(outcome.case.file.display().to_string()).set_time(outcome.time);
    if !outcome.notes().is_empty() {
        case.set_system_out(writable(&outcome.notes().join("\n")));
    }
    case
}

pub fn report(outcomes: &[Outcome<'_>], time: Duration) -> anyhow::Result<String> {
    let suite = |runs: &[Outcome<'_>]| {
        let mut suite = TestSuite::new(runs[0].case.file.display().to_string());
        suite.set_time(runs.iter().map(|run| run.time).sum()).add_test_cases(runs.iter().map(case));
        suite
    };
    let mut report = Report::new("reenact");
    report.set_time(time).add_test_suites(outcomes.chunk_by(|a, b| a.case.file == b.case.file).map(suite));
    Ok(report.to_string()?)
}
