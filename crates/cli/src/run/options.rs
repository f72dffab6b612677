//! The flags of `reenact run`, and what they come to with the project file's defaults.

use super::cases::Values;
use super::selection::Selection;
use crate::project::{self, Project};
use crate::report::Outputs;
use crate::{chrome, suite};
use clap::{Args, ValueEnum, value_parser};
use reenact_agent::broker::DEFAULT_PREFIX;
use reenact_model::project::{JOBS, RETRIES, TIMEOUTS_MS};
use reenact_model::run::DEFAULT_TIMEOUT_MS;
use reenact_model::trace::TraceOptions;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// What a browser takes with an ordinary app in it.
const BYTES_PER_BROWSER: u64 = 1024 * 1024 * 1024;
/// More would rather load the app under test than save time.
const MOST_USUAL_JOBS: usize = 8;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    pub members: suite::Members,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub project: project::Choice,
    #[command(flatten)]
    pub values: Values,
    /// Run each test once for each row. The headings name variables
    #[arg(long, value_name = "CSV")]
    pub data: Option<PathBuf>,
    /// Start with the cookies and storage in this Playwright storage state, in place of the project's login
    #[arg(long, value_name = "FILE")]
    pub storage_state: Option<PathBuf>,
    /// Write the cookies and storage that the last test leaves, if it passes
    #[arg(long, value_name = "FILE")]
    pub save_storage_state: Option<PathBuf>,
    #[command(flatten)]
    pub outputs: Outputs,
    /// Which tests' steps the reports show with pictures, requests and console
    #[arg(long, value_enum, default_value_t, num_args = 0..=1, default_missing_value = "all")]
    pub trace: Trace,
    /// Show the browser
    #[arg(long)]
    pub headed: bool,
    /// How many browsers run at once [default: one for each core, as far as memory allows, up to 8]
    #[arg(long, value_parser = within(JOBS))]
    jobs: Option<u32>,
    /// How long each step may wait, in milliseconds [default: 10000]
    #[arg(long, value_name = "MS", value_parser = within(TIMEOUTS_MS))]
    timeout: Option<u32>,
    /// Run a test that fails again, up to this often. One that then passes is flaky [default: 0]
    #[arg(long, value_name = "N", value_parser = within(RETRIES))]
    retries: Option<u32>,
    /// Begin no more tests once this many have failed
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub max_failures: Option<u32>,
    /// Replay each passing test once for each of its write requests, with that one failing. A test must notice
    #[arg(long, conflicts_with_all = ["accept_heals", "update_baselines", "save_storage_state"])]
    pub prove: bool,
    /// Write the heals and drifts of a test that passed into its file, and ranked locators for the steps that have none
    #[arg(long, conflicts_with_all = ["fail_on_heal", "strict"])]
    pub accept_heals: bool,
    /// With --accept-heals, also write what followed each step that has no effect
    #[arg(long, requires = "accept_heals")]
    pub learn_effects: bool,
    /// Write what each outline and screenshot assertion sees as its baseline, beside the test's file
    #[arg(long)]
    pub update_baselines: bool,
    /// Fail a test that healed or drifted
    #[arg(long, overrides_with = "no_strict")]
    strict: bool,
    /// Do not, whatever the project says
    #[arg(long)]
    no_strict: bool,
    /// Fail a test that passed only by healing
    #[arg(long)]
    pub fail_on_heal: bool,
    /// Run security tests too. They send malformed values, which the app may store
    #[arg(long)]
    pub confirm_security: bool,
    /// Spread the runs over the browsers that are online on this broker
    #[arg(long, value_name = "URL", conflicts_with_all = ["headed", "jobs", "storage_state", "save_storage_state", "prove"])]
    pub broker: Option<String>,
    /// The topic prefix in those browsers' settings
    #[arg(long, default_value = DEFAULT_PREFIX, requires = "broker")]
    pub prefix: String,
    /// Send the values of secrets to those browsers, through the broker
    #[arg(long, requires = "broker")]
    pub send_secrets: bool,
    #[command(flatten)]
    pub chrome: chrome::Choice,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Trace {
    /// Those that fail, are flaky, heal or drift
    #[default]
    Failures,
    #[value(alias = "on")]
    All,
    /// None has pictures but of the step that fails, which is quicker
    Off,
}

fn within(range: RangeInclusive<u32>) -> clap::builder::RangedI64ValueParser<u32> {
    value_parser!(u32).range(i64::from(*range.start())..=i64::from(*range.end()))
}

/// One for each core that this process may use, as far as the free memory goes.
fn jobs_for_this_machine() -> usize {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    let browsers = system.available_memory().min(in_container) / BYTES_PER_BROWSER;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    cores.min(browsers as usize).clamp(1, MOST_USUAL_JOBS)
}

impl Options {
    pub fn jobs(&self, project: &Project) -> usize {
        let usual = || {
            if self.headed { 1 } else { project.settings.jobs.map_or_else(jobs_for_this_machine, |jobs| jobs as usize) }
        };
        self.jobs.map_or_else(usual, |jobs| jobs as usize)
    }

    /// Whether no one has asked for tests to run side by side.
    pub fn leaves_jobs_open(&self, project: &Project) -> bool {
        self.jobs.or(project.settings.jobs).is_none() && self.broker.is_none()
    }

    pub fn timeout_ms(&self, project: &Project) -> u32 {
        self.timeout.or(project.settings.timeout_ms).unwrap_or(DEFAULT_TIMEOUT_MS)
    }

    pub fn retries(&self, project: &Project) -> usize {
        self.retries.or(project.settings.retries).unwrap_or(0) as usize
    }

    pub fn is_strict(&self, project: &Project) -> bool {
        self.strict || (project.settings.strict && !self.no_strict && !self.accept_heals)
    }

    pub fn trace_options(&self) -> TraceOptions {
        TraceOptions {
            pictures: self.outputs.show_pictures() && self.trace != Trace::Off,
            always: self.trace == Trace::All || self.prove,
        }
    }
}
