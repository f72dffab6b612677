//! What a run found, as `--json` writes it. The other reports are made from this alone, so shards can be merged.

pub mod github;
mod html;
mod junit;
pub mod merge;

use crate::{COULD_NOT_RUN, FAILED, PASSED, files, output};
use anyhow::{Context, Result, bail};
use clap::Args;
use reenact_model::json::is_default;
use reenact_model::trace::{Cause, TraceStep};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const FORMAT: u32 = 1;
const LARGEST_FILE: usize = 1024 * 1024 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// It failed, and then passed on a retry.
    Flaky,
    CouldNotRun,
    /// The test says `skip`.
    Skipped,
    /// The run ended before it came to the test.
    #[default]
    NotRun,
}

impl Verdict {
    const ALL: [Self; 6] = [Self::Passed, Self::Failed, Self::Flaky, Self::CouldNotRun, Self::Skipped, Self::NotRun];

    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Flaky => "flaky",
            Self::CouldNotRun => "could not run",
            Self::Skipped => "skipped",
            Self::NotRun => "not run",
        }
    }

    pub fn has_passed(self) -> bool {
        matches!(self, Self::Passed | Self::Flaky)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::CouldNotRun)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The version of this format.
    pub reenact_report: u32,
    pub started: String,
    pub ms: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// What is wrong with the run as a whole, such as that it was interrupted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
    pub tests: Vec<TestReport>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub total: usize,
    /// A hash of which test went to which shard. Shards that differ in it may have left a test out.
    pub split: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TestReport {
    /// The same in every run and on every machine.
    pub id: String,
    pub name: String,
    pub file: String,
    /// Of the step that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Its place in the whole suite.
    pub order: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// It is the project's login, which counts only if it did not simply pass.
    #[serde(skip_serializing_if = "is_default")]
    pub is_login: bool,
    pub status: Verdict,
    /// Why it did not simply pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Of all its attempts.
    pub ms: u64,
    /// How many steps of its last attempt did.
    #[serde(skip_serializing_if = "is_default")]
    pub healed: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub drifted: usize,
    /// The last attempt's other failures, heals, drifts, findings and warnings, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// On an outside broker: where it ran, and the browsers that went away in the middle of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub browser: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lost_on: Vec<String>,
    pub attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proofs: Vec<Proof>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub status: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Absent if it would say no more than the reason does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    pub ms: u64,
    /// Without a trace, they have only their sentences and results.
    pub steps: Vec<TraceStep>,
}

/// What a test did when one of its write requests failed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Proof {
    /// Such as "POST http://localhost/orders/*".
    pub request: String,
    pub step: String,
    /// Both absent if that could not be tried.
    pub noticed: Option<bool>,
    pub noticed_by_export: Option<bool>,
    /// A step that would catch it. The summary says where to put that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assertion: Option<reenact_model::Step>,
    /// All of this in words.
    pub summary: String,
}

impl Proof {
    fn is_noticed_by_both(&self) -> bool {
        self.noticed == Some(true) && self.noticed_by_export == Some(true)
    }
}

impl TestReport {
    /// The attempt that the reason speaks of.
    pub fn failed_attempt(&self) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| attempt.status.is_failure())
    }

    /// Its notes, and where it ran.
    pub fn remarks(&self) -> Vec<String> {
        let losses = self.lost_on.iter().map(|id| format!("The browser {id} went away in the middle of it."));
        let verb = if self.lost_on.is_empty() { "Ran" } else { "Retried" };
        let place = self.browser.iter().map(|id| format!("{verb} on {id}."));
        self.notes.iter().cloned().chain(losses).chain(place).collect()
    }

    /// The reason, its likely cause, and what `--prove` found lacking: a few lines.
    pub fn explanation(&self) -> Vec<String> {
        let cause = self.failed_attempt().and_then(|attempt| attempt.cause.as_ref());
        let unproven = self.proofs.iter().filter(|proof| !proof.is_noticed_by_both());
        let lines = self.reason.iter().cloned().chain(cause.into_iter().flat_map(cause_lines));
        lines.chain(unproven.map(|proof| proof.summary.clone())).collect()
    }

    fn counts(&self) -> bool {
        !self.is_login || self.status != Verdict::Passed
    }
}

fn cause_lines(cause: &Cause) -> Vec<String> {
    [cause.summary.clone()].into_iter().chain(cause.evidence.iter().map(|line| format!("  {line}"))).collect()
}

pub fn seconds(ms: u64) -> String {
    format!("{:.1} s", ms as f64 / 1000.0)
}

impl Report {
    pub fn new(started: String) -> Self {
        Self { reenact_report: FORMAT, started, ..Self::default() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let not_one = || format!("{} is not a report that reenact run --json wrote", path.display());
        let report: Self = serde_json::from_str(&files::read_up_to(path, LARGEST_FILE)?).with_context(not_one)?;
        if report.reenact_report > FORMAT {
            bail!("{} is from a later Reenact. Update this one", path.display());
        }
        Ok(report)
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.tests.iter().filter(|test| test.counts() && test.status == verdict).count()
    }

    /// "2 passed, 1 failed".
    pub fn tally(&self) -> String {
        let counted =
            Verdict::ALL.into_iter().filter(|verdict| *verdict == Verdict::Passed || self.count(*verdict) > 0);
        counted.map(|verdict| format!("{} {}", self.count(verdict), verdict.words())).collect::<Vec<_>>().join(", ")
    }

    pub fn summary(&self) -> String {
        format!("{} in {}", self.tally(), seconds(self.ms))
    }

    pub fn exit_code(&self) -> i32 {
        match (self.count(Verdict::CouldNotRun), self.count(Verdict::Failed), self.count(Verdict::NotRun)) {
            (0, 0, 0) => PASSED,
            (0, 1.., _) => FAILED,
            _ => COULD_NOT_RUN,
        }
    }
}

#[derive(Args)]
pub struct Outputs {
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a report as one HTML file, with a trace of each failure
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the same as JSON, for programs and for `report merge`
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

impl Outputs {
    pub fn paths(&self) -> Vec<&PathBuf> {
        [&self.junit, &self.html, &self.json].into_iter().flatten().collect()
    }

    pub fn show_pictures(&self) -> bool {
        self.html.is_some() || self.json.is_some()
    }

    /// Fails now if a report could not be written later.
    pub fn check(&self) -> Result<()> {
        let paths = self.paths();
        for (at, path) in paths.iter().enumerate() {
            if paths[..at].contains(path) && !path.starts_with("/dev") {
                bail!("two reports would be written to {}", path.display());
            }
            output::check(path)?;
        }
        Ok(())
    }

    /// One that cannot be written does not cost the others.
    pub fn write(&self, report: &Report) -> Result<()> {
        let put = |path: &Option<PathBuf>, make: fn(&Report) -> Result<String>| {
            path.as_deref().map_or(Ok(()), |path| output::write(path, make(report)?))
        };
        let written = [put(&self.junit, junit::write), put(&self.html, html::write), put(&self.json, as_json)];
        written.into_iter().collect()
    }
}

fn as_json(report: &Report) -> Result<String> {
    #[derive(Serialize)]
    struct WithCounts<'a> {
        counts: std::collections::BTreeMap<Verdict, usize>,
        #[serde(flatten)]
        report: &'a Report,
    }
    let counts = Verdict::ALL.into_iter().map(|verdict| (verdict, report.count(verdict))).collect();
    Ok(serde_json::to_string_pretty(&WithCounts { counts, report })? + "\n")
}
