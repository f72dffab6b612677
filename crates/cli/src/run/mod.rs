//! `reenact run`: has the extension's own player replay tests, each in a fresh browser.

mod accept;
mod cases;
mod data;
mod fleet;
mod html;
mod junit;
mod terminal;

use crate::broker::{self, Address};
use crate::chrome::{self, Chrome, StorageState};
use crate::live::{Client, Hub, Update, relay};
use crate::{COULD_NOT_RUN, FAILED, PASSED, home, output};
use anyhow::Result;
use cases::Case;
use clap::Args;
use futures::{StreamExt, TryStreamExt};
use reenact_agent::broker::{Broker, DEFAULT_PREFIX};
use reenact_agent::policy::Policy;
use reenact_agent::wire::Report;
use reenact_model::run::Run;
use reenact_model::{Code, address, text, variable};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use terminal::Terminal;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    members: crate::suite::Members,
    /// Run against this site, not the one that was recorded
    #[arg(long, value_name = "URL", value_parser = web_address)]
    base_url: Option<String>,
    /// A variable's value. One without a default can also come from the environment, which suits secrets
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    var: Vec<(String, String)>,
    /// Let the environment go before a variable's default, as it does in an export
    #[arg(long)]
    prefer_env: bool,
    /// Run each test once for each row. The headings name variables
    #[arg(long, value_name = "CSV")]
    data: Option<PathBuf>,
    /// Start with the cookies and local storage in this Playwright storage state
    #[arg(long, value_name = "FILE")]
    storage_state: Option<PathBuf>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a report as one HTML file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show the browser
    #[arg(long)]
    headed: bool,
    /// How many browsers run at once
    #[arg(long, default_value = "1", value_parser = clap::value_parser!(u16).range(1..=64))]
    jobs: u16,
    /// How long each step may wait, in milliseconds
    #[arg(long, value_name = "MS", default_value = "10000", value_parser = clap::value_parser!(u32).range(1..=600_000))]
    timeout: u32,
    /// Run security tests too. They send malformed values, which the app may store
    #[arg(long)]
    confirm_security: bool,
    /// Write the heals and drifts of a test that passed into its file, and ranked locators for the steps that have none
    #[arg(long, conflicts_with_all = ["fail_on_heal", "strict"])]
    accept_heals: bool,
    /// With --accept-heals, also write what followed each step that has no effect
    #[arg(long, requires = "accept_heals")]
    learn_effects: bool,
    /// Write what each outline and screenshot assertion sees as its baseline, beside the test's file
    #[arg(long)]
    update_baselines: bool,
    /// Fail a test that healed or drifted
    #[arg(long)]
    strict: bool,
    /// Fail a test that passed only by healing
    #[arg(long)]
    fail_on_heal: bool,
    /// Spread the runs over the browsers that are online on this broker. Secrets are not sent to them
    #[arg(long, value_name = "URL", conflicts_with_all = ["headed", "jobs", "storage_state"])]
    broker: Option<String>,
    /// The topic prefix in those browsers' settings
    #[arg(long, default_value = DEFAULT_PREFIX, requires = "broker")]
    prefix: String,
    #[command(flatten)]
    chrome: chrome::Choice,
}

fn web_address(text: &str) -> Result<String, &'static str> {
    address::origin(text).map(|_| text.to_owned()).ok_or("it must start with http:// or https://")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| variable::is_name(name));
    parts.map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

#[derive(Clone, PartialEq)]
pub enum Verdict {
    Passed,
    /// The test says `skip`, for this reason.
    Skipped(String),
    Failed(String),
    CouldNotRun(String),
}

pub struct Outcome<'a> {
    pub case: &'a Case,
    pub verdict: Verdict,
    pub run: Run,
    pub warnings: Vec<String>,
    pub time: Duration,
    /// On an outside broker: where it ran, and the browsers that went away in the middle of it.
    pub browser: Option<String>,
    pub lost_on: Vec<String>,
}

impl<'a> Outcome<'a> {
    fn new(case: &'a Case, report: Result<Report, String>, time: Duration, options: &Options) -> Self {
        let result = report.as_ref().ok().and_then(|report| report.result.clone()).unwrap_or_default();
        let run: Option<Run> = serde_json::from_value(result["run"].clone()).ok();
        if run.is_none() && !result["run"].is_null() {
            log::warn!("could not read the browser's result for {}", case.file.display());
        }
        let verdict = match (report.map(|report| report.error), &run) {
            (Err(reason), _) => Verdict::CouldNotRun(reason),
            (Ok(Some(error)), None) => Verdict::CouldNotRun(error.message),
            (Ok(Some(error)), Some(run)) if error.code == Code::DefectFound && !run.findings.is_empty() => {
                Verdict::Failed(format!("{}.", text::count(run.findings.len(), "finding")))
            }
            (Ok(Some(error)), Some(_)) => Verdict::Failed(error.message),
            (Ok(None), None) => Verdict::CouldNotRun("The browser's answer was lost.".into()),
            (Ok(None), Some(_)) => case.test.details.skip.clone().map_or(Verdict::Passed, Verdict::Skipped),
        };
        let warnings = serde_json::from_value(result["warnings"].clone()).unwrap_or_default();
        let mut outcome =
            Outcome { case, verdict, run: run.unwrap_or_default(), warnings, time, browser: None, lost_on: Vec::new() };
        if options.fail_on_heal && outcome.verdict == Verdict::Passed && outcome.has_healed() {
            outcome.verdict = Verdict::Failed("It passed only by healing, and --fail-on-heal is set.".into());
        }
        if options.strict && outcome.verdict == Verdict::Passed && outcome.has_changed() {
            outcome.verdict = Verdict::Failed("It healed or drifted, and --strict is set.".into());
        }
        outcome
    }

    /// Whether any step healed or drifted.
    pub fn has_changed(&self) -> bool {
        self.run.count(|step| step.healed.is_some() || step.drift.is_some()) > 0
    }

    pub fn has_healed(&self) -> bool {
        self.run.count(|step| step.healed.is_some()) > 0
    }

    /// The heals, drifts, findings and warnings, in words.
    pub fn notes(&self) -> Vec<String> {
        // Soft assertions and the teardown can fail beside the step that the verdict names.
        let failures = self
            .run
            .results()
            .filter_map(|(.., step)| step.error.as_ref())
            .filter(|error| error.code != Code::DefectFound);
        let mut told = BTreeSet::from_iter(self.run.error().map(|error| &error.message));
        let others = failures.map(|error| &error.message).filter(|message| told.insert(message)).cloned();
        others.chain(self.run.changes(|_| true)).chain(self.remarks()).collect()
    }

    /// The findings and warnings, and where it ran.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let findings =
            self.run.findings.iter().map(|finding| format!("Step {}: {}", finding.step + 1, finding.message));
        let losses = self.lost_on.iter().map(|id| format!("The browser {id} went away in the middle of it."));
        let verb = if self.lost_on.is_empty() { "Ran" } else { "Retried" };
        let place = self.browser.iter().map(move |id| format!("{verb} on {id}."));
        findings.chain(self.warnings.iter().cloned()).chain(losses).chain(place)
    }
}

/// "2 passed, 1 failed".
fn tally(outcomes: &[Outcome<'_>]) -> String {
    let count = |test: fn(&Verdict) -> bool| outcomes.iter().filter(|outcome| test(&outcome.verdict)).count();
    let others = [
        (count(|verdict| matches!(verdict, Verdict::Failed(_))), "failed"),
        (count(|verdict| matches!(verdict, Verdict::CouldNotRun(_))), "could not run"),
        (count(|verdict| matches!(verdict, Verdict::Skipped(_))), "skipped"),
    ];
    let others: String =
        others.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!(", {count} {word}")).collect();
    format!("{} passed{others}", count(|verdict| *verdict == Verdict::Passed))
}

struct Runner<'a> {
    options: &'a Options,
    executable: PathBuf,
    state: Option<StorageState>,
    broker: Address,
    terminal: &'a Terminal,
}

impl Runner<'_> {
    /// It fails if no browser can be started, which would be the same for every case.
    async fn play(&self, case: &Case, arguments: serde_json::Value) -> Result<Result<Report>> {
        let settings =
            Broker { client_id: format!("{}{}", relay::LAUNCHED, home::random(4)?), ..self.broker.settings() };
        // To run this command on a test is to approve it. A security test has had its second yes as a flag.
        let policy = Policy {
            require_second_approval_for: Vec::new(),
            unattended: true,
            is_test_runner: true,
            ..Policy::for_fresh_profile()
        };
        let hub = Hub::start(self.broker.clone(), None, &settings.prefix, Some(settings.client_id.clone())).await?;
        let bar = self.terminal.begin(&case.name);
        let mut chrome =
            Chrome::paired(&self.executable, !self.options.headed, &settings, &policy, self.state.as_ref(), &hub)
                .await?;
        let client = Client::open(&hub, "run").await?;
        let mut call = client.call("replay", arguments).await;
        loop {
            tokio::select! {
                ended = chrome.ended() => return Ok(Err(ended)),
                update = call.next() => match update {
                    Update::Done(report) => return Ok(Ok(report)),
                    Update::Progress(words) | Update::Card(words) => bar.set_message(words),
                },
            }
        }
    }

    async fn run<'a>(&self, case: &'a Case) -> Result<Outcome<'a>> {
        let started = Instant::now();
        let report = match case.arguments(self.options) {
            Ok(_) if case.test.details.skip.is_some() => Ok(case.skipped()),
            Ok(arguments) => self.play(case, arguments).await?.map_err(|error| format!("{error:#}")),
            Err(reason) => Err(reason),
        };
        let outcome = Outcome::new(case, report, started.elapsed(), self.options);
        self.terminal.end(&outcome);
        Ok(outcome)
    }
}

/// An outcome for each case, with its place among them.
async fn run_here<'a>(cases: &'a [Case], options: &Options, terminal: &Terminal) -> Result<Vec<(usize, Outcome<'a>)>> {
    let state = options.storage_state.as_deref().map(StorageState::read).transpose()?;
    let executable = options.chrome.find()?;
    let runner = Runner { options, executable, state, broker: broker::host_private().await?, terminal };
    let runs = futures::stream::iter(cases.iter().enumerate())
        .map(async |(at, case)| runner.run(case).await.map(|outcome| (at, outcome)));
    runs.buffer_unordered(options.jobs.into()).try_collect().await
}

pub async fn run(options: Options) -> Result<i32> {
    let started = Instant::now();
    let cases = cases::cases(&options)?;
    let terminal = Terminal::new(cases.len());
    let mut outcomes = match &options.broker {
        Some(url) => fleet::run(url, &cases, &options, &terminal).await?,
        None => run_here(&cases, &options, &terminal).await?,
    };
    outcomes.sort_by_key(|(at, _)| *at);
    let outcomes: Vec<Outcome<'_>> = outcomes.into_iter().map(|(_, outcome)| outcome).collect();
    terminal.say(&format!("\n{} in {:.1} s", tally(&outcomes), started.elapsed().as_secs_f64()));

    if let Some(path) = &options.junit {
        output::write(path, junit::report(&outcomes, started.elapsed())?)?;
    }
    if let Some(path) = &options.html {
        output::write(path, html::report(&outcomes, started.elapsed()))?;
    }
    if options.accept_heals || options.update_baselines {
        accept::write_all(&outcomes, &options, &terminal)?;
    }
    let code = |outcome: &Outcome<'_>| match outcome.verdict {
        Verdict::Passed | Verdict::Skipped(_) => PASSED,
        Verdict::Failed(_) => FAILED,
        Verdict::CouldNotRun(_) => COULD_NOT_RUN,
    };
    Ok(outcomes.iter().map(code).max().unwrap_or(PASSED))
}
