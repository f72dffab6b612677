//! The JUnit XML report: a suite for each file, and a case for each test.

use super::{Attempt, Report, TestReport, Verdict, cause_lines};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestRerun, TestSuite};
use std::time::Duration;

/// XML has no way to write these two.
fn writable(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Jenkins takes what stands before the last dot for a package. So folders are parted by dots, and nothing else is.
fn class_name(file: &str) -> String {
    let bare =
        [reenact_model::project::TEST_SUFFIX, ".json", ".side"].iter().find_map(|suffix| file.strip_suffix(suffix));
    let parts = bare.unwrap_or(file).split(['/', '\\']).filter(|part| !["", ".", ".."].contains(part));
    parts.map(|part| part.replace('.', "_")).collect::<Vec<_>>().join(".")
}

fn kind_of(verdict: Verdict) -> NonSuccessKind {
    if verdict == Verdict::Failed { NonSuccessKind::Failure } else { NonSuccessKind::Error }
}

fn rerun(attempt: &Attempt) -> TestRerun {
    let (mut rerun, reason) = (TestRerun::new(kind_of(attempt.status)), attempt.reason.clone().unwrap_or_default());
    let lines: Vec<String> = [reason.clone()].into_iter().chain(attempt.cause.iter().flat_map(cause_lines)).collect();
    rerun.set_message(writable(&reason)).set_stack_trace(writable(&lines.join("\n")));
    rerun.set_time(Duration::from_millis(attempt.ms));
    rerun
}

fn case(test: &TestReport) -> TestCase {
    let reason = writable(test.reason.as_deref().unwrap_or_default());
    let mut status = match test.status {
        Verdict::Passed | Verdict::Flaky => TestCaseStatus::success(),
        Verdict::Skipped | Verdict::NotRun => TestCaseStatus::skipped(),
        Verdict::Failed | Verdict::CouldNotRun => TestCaseStatus::non_success(kind_of(test.status)),
    };
    status.set_message(if test.status == Verdict::NotRun { format!("Not run. {reason}") } else { reason });
    if test.status.is_failure() {
        status.set_description(writable(&test.explanation().join("\n")));
    }
    for browser in test.lost_on.iter().filter(|_| test.browser.is_some()) {
        let mut attempt = TestRerun::new(NonSuccessKind::Error);
        attempt.set_message(writable(&format!("The browser {browser} went away.")));
        status.add_rerun(attempt);
    }
    status.add_reruns(test.attempts.iter().rev().skip(1).rev().map(rerun));
    let mut case = TestCase::new(writable(&test.name), status);
    case.set_classname(writable(&class_name(&test.file))).set_time(Duration::from_millis(test.ms));
    // GitLab links to it.
    case.extra.insert("file".into(), writable(&test.file).into());
    let proofs = test.proofs.iter().map(|proof| proof.summary.clone());
    let remarks: Vec<String> = test.remarks().into_iter().chain(proofs).collect();
    if !remarks.is_empty() {
        case.set_system_out(writable(&remarks.join("\n")));
    }
    case
}

pub fn write(report: &Report) -> anyhow::Result<String> {
    let suite = |tests: &[&TestReport]| {
        let mut suite = TestSuite::new(writable(&tests[0].file));
        suite.set_time(Duration::from_millis(tests.iter().fold(0, |sum, test| test.ms.saturating_add(sum))));
        suite.add_test_cases(tests.iter().copied().map(case));
        suite
    };
    let tests: Vec<&TestReport> = report.tests.iter().filter(|test| test.counts()).collect();
    let mut junit = quick_junit::Report::new("reenact");
    junit
        .set_time(Duration::from_millis(report.ms))
        .add_test_suites(tests.chunk_by(|a, b| a.file == b.file).map(suite));
    // A dashboard that reads only this file must not show a run that was cut as green.
    if !report.problems.is_empty() {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(writable(&report.problems.join(" ")));
        let (mut whole, mut case) = (TestSuite::new("reenact"), TestCase::new("The run as a whole", status));
        case.set_classname("reenact");
        whole.add_test_case(case);
        junit.add_test_suite(whole);
    }
    Ok(junit.to_string()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_class_name_has_dots_only_between_folders() {
        let names =
            ["./tests/shop/pay.reenact.json", "../v1.2/all.side", r"tests\a.b.reenact.json"].map(super::class_name);
        assert_eq!(names, ["tests.shop.pay", "v1_2.all", "tests.a_b"]);
    }
}
