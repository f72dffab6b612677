//! `reenact run`: has the extension's own player replay tests, each as in a new profile.

mod accept;
mod attempt;
pub mod cases;
mod data;
mod dispatch;
mod fleet;
pub mod local;
mod options;
mod prove;
mod runner;
mod selection;
mod terminal;

use crate::broker::connection::now;
use crate::broker::{self, Address};
use crate::logging::OrLog;
use crate::project::{Project, server};
use crate::report::{Report, Shard, Verdict};
use crate::{INTERRUPTED, blocking, chrome, files, interrupted, output};
use anyhow::{Context, Result};
use cases::Case;
pub use cases::web_address;
use dispatch::{Worker, dispatch};
use local::LocalWorker;
pub use options::Options;
use reenact_model::text;
use runner::{Outcome, Progress, Runner};
pub use selection::MOST_SHARDS;
use std::sync::Arc;
use std::time::Instant;
use terminal::Terminal;

/// All that is read before the first browser starts.
struct Suite {
    project: Project,
    cases: Vec<Case>,
    login: Option<Case>,
    shard: Option<Shard>,
    given_state: Option<reenact_model::storage_state::StorageState>,
}

fn read_suite(options: &Options) -> Result<Suite> {
    let project = options.project.find()?;
    let (cases, login) = cases::cases(options, &project)?;
    let (cases, shard) = options.selection.apply(cases, &project)?;
    let given_state = options.storage_state.as_deref().map(chrome::read_storage_state).transpose()?;
    options.outputs.check()?;
    options.save_storage_state.as_deref().map(output::check).transpose()?;
    Ok(Suite { project, cases, login, shard, given_state })
}

/// `fleet` gets the browsers of an outside broker, so that their work can be taken back if this is dropped.
async fn play<'a>(runner: &Runner<'a>, outcomes: &'a [Outcome<'a>], fleet: &mut Vec<fleet::Browser>) -> Result<()> {
    let Runner { options, project, terminal, .. } = runner;
    if outcomes.is_empty() {
        let why = if options.selection.last_failed { "No test failed last time." } else { "This shard has no tests." };
        terminal.say(why);
        return Ok(());
    }
    let _server = server::start(project).await?;
    if let Some(url) = &options.broker {
        *fleet = fleet::gather(&Address::parse(url)?, &options.prefix).await?;
        let ids: Vec<&str> = fleet.iter().filter_map(Worker::id).collect();
        terminal.say(&format!("{}: {}", text::count(ids.len(), "browser"), files::plain(&ids.join(", "))));
        return dispatch(runner, outcomes, fleet).await;
    }
    let (executable, broker) = (options.chrome.find()?, broker::host_private().await?);
    let worker = |_| LocalWorker::new(&executable, !options.headed, &broker);
    dispatch(runner, outcomes, &mut (0..options.jobs(project)).map(worker).collect::<Vec<_>>()).await
}

/// Writes what the flags ask for beside the reports.
fn write_files(runner: &Runner<'_>, outcomes: &[&Outcome<'_>]) -> Result<()> {
    let Runner { options, terminal, progress, .. } = runner;
    if options.accept_heals || options.update_baselines {
        accept::write_all(outcomes, options, terminal)?;
    }
    if let Some(path) = &options.save_storage_state {
        match progress.saved_state.take() {
            Some(state) => output::write_private(path, format!("{:#}\n", serde_json::json!(state)))?,
            None => files::warn(&[format!("{} was not written, since the last test did not pass.", path.display())]),
        }
    }
    Ok(())
}

pub async fn run(options: Options) -> Result<i32> {
    let (started, mut report) = (Instant::now(), Report::new(reenact_agent::time::rfc3339(now())));
    let (options, mut interruption) = (Arc::new(options), std::pin::pin!(interrupted()));
    let shared = options.clone();
    let Suite { project, cases, login, shard, given_state } = tokio::select! {
        biased;
        Ok(()) = &mut interruption => return Ok(INTERRUPTED),
        suite = blocking(move || read_suite(&shared)) => suite?,
    };
    let (terminal, outcomes) = (Terminal::new(cases.len()), cases.iter().map(Outcome::new).collect::<Vec<_>>());
    let runner = Runner {
        options: &options,
        project: &project,
        terminal: &terminal,
        login: login.as_ref(),
        given_state,
        last_order: cases.last().map_or(0, |case| case.order),
        progress: Progress::default(),
    };
    let mut fleet = Vec::new();
    // Leaving this drops the work, and with it every browser and the project's server.
    let played = tokio::select! {
        biased;
        Ok(()) = &mut interruption => None,
        played = play(&runner, &outcomes, &mut fleet) => Some(played),
    };
    terminal.clear();
    let cut_by = match &played {
        None => Some("The run was interrupted.".to_owned()),
        // What the server or the browser printed is for the terminal. A report may be published.
        Some(Err(error)) => format!("{error:#}").lines().next().map(text::upper_first),
        Some(Ok(())) => None,
    };
    let logins = runner.progress.login_outcomes.take();
    let all: Vec<&Outcome<'_>> = logins.iter().map(AsRef::as_ref).chain(&outcomes).collect();
    report.tests = all.iter().map(|outcome| outcome.report.take()).collect();
    for test in report.tests.iter_mut().filter(|test| test.status == Verdict::NotRun) {
        test.reason = test.reason.take().or_else(|| cut_by.clone());
    }
    report.problems.extend(cut_by);
    report.shard = shard;
    report.ms = started.elapsed().as_millis() as u64;
    terminal.say(&format!("\n{}", report.summary()));
    let written = options.outputs.write(&report);
    selection::remember(&report.tests, &project).or_log("could not note which tests failed");
    futures::future::join_all(fleet.iter().map(fleet::Browser::close)).await;
    written.context("a report is missing")?;
    let Some(played) = played else { return Ok(INTERRUPTED) };
    write_files(&runner, &all)?;
    played.map(|()| report.exit_code())
}
