//! Hands the cases out to browsers, one at a time to each, and again to another if one declines or goes away.

use super::cases::{Case, input_names};
use super::runner::{Outcome, Runner};
use crate::report::Verdict;
use anyhow::Result;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use indicatif::ProgressBar;
use reenact_agent::wire::Report;
use reenact_model::text;
use serde_json::Value;
use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

/// So that a test which crashes browsers does not end them all.
const MOST_LOSSES: usize = 2;

/// A browser of the command's own, or one on a broker.
pub trait Worker {
    /// Its client id on an outside broker.
    fn id(&self) -> Option<&str>;
    /// Whether it can take another case.
    fn is_available(&self) -> bool;
    /// Starts its browser, if it has one to start.
    async fn prepare(&mut self) -> Result<(), Setback>;
    async fn replay(&mut self, arguments: Value, bar: &ProgressBar) -> Result<Report, Setback>;
}

/// Why a worker gave no result.
pub enum Setback {
    /// The test did not begin, for this reason.
    Declined(String),
    Lost,
    NoBrowser(anyhow::Error),
}

impl fmt::Display for Setback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Declined(reason) => formatter.write_str(reason),
            Self::Lost => formatter.write_str("The browser went away."),
            Self::NoBrowser(error) => write!(formatter, "{error:#}"),
        }
    }
}

struct Job<'a> {
    outcome: &'a Outcome<'a>,
    /// The browsers that declined it, each with its reason.
    declined: Vec<(String, String)>,
}

impl Job<'_> {
    fn is_lost(&self) -> bool {
        self.outcome.report.borrow().lost_on.len() >= MOST_LOSSES
    }

    fn suits(&self, worker: &impl Worker) -> bool {
        !self.is_lost() && self.declined.iter().all(|(id, _)| Some(id.as_str()) != worker.id())
    }

    /// Whether another test of its file is under way. Another tool's project may count on their order.
    fn must_wait(&self, under_way: &[&Case]) -> bool {
        let own = self.outcome.case;
        under_way.iter().any(|other| other.file == own.file && !Arc::ptr_eq(&other.test, &own.test))
    }

    fn why_unplayed(&self, runner: &Runner<'_>) -> String {
        if self.is_lost() {
            return "Each browser that began it went away.".into();
        }
        let reasons: String = self.declined.iter().map(|(browser, reason)| format!(" {browser}: {reason}")).collect();
        let mut tests = [self.outcome.case].into_iter().chain(runner.login).map(|case| &case.test);
        let has_secret = tests.any(|test| input_names(test).iter().any(|name| test.is_secret(name)));
        let hint = " Secrets are not sent over an outside broker without --send-secrets.";
        let hint = if has_secret && !runner.options.send_secrets { hint } else { "" };
        format!("No browser that is online would run it.{reasons}{hint}")
    }
}

/// It fails if cases are left because no browser could be started. Those stay "not run".
pub async fn dispatch<'a>(runner: &Runner<'a>, outcomes: &'a [Outcome<'a>], workers: &mut [impl Worker]) -> Result<()> {
    let (mut queue, mut failures, mut launch_error) = (VecDeque::new(), 0, None);
    let end = |outcome: &Outcome<'_>, failures: &mut u32| {
        let report = outcome.report.borrow();
        runner.terminal.end(&report);
        *failures += u32::from(report.status.is_failure());
    };
    for outcome in outcomes {
        match (&outcome.case.values, &outcome.case.test.details.skip) {
            (Err(reason), _) => outcome.conclude(Verdict::CouldNotRun, reason.clone()),
            (_, Some(reason)) => outcome.conclude(Verdict::Skipped, reason.clone()),
            (Ok(_), None) => {
                queue.push_back(Job { outcome, declined: Vec::new() });
                continue;
            }
        }
        end(outcome, &mut failures);
    }
    let is_over = |failures: u32| runner.options.max_failures.is_some_and(|most| failures >= most);
    let (mut idle, mut running) = (Vec::from_iter(workers), FuturesUnordered::new());
    let (keeps_order, mut under_way) = (runner.options.leaves_jobs_open(runner.project), Vec::new());
    loop {
        for worker in std::mem::take(&mut idle) {
            let may_take = |job: &Job<'_>| job.suits(worker) && !(keeps_order && job.must_wait(&under_way));
            let next = queue.iter().position(may_take).filter(|_| worker.is_available() && !is_over(failures));
            match next.and_then(|at| queue.remove(at)) {
                Some(job) => {
                    under_way.push(job.outcome.case);
                    running.push(async move { (runner.run(worker, job.outcome).await, worker, job) });
                }
                None => idle.push(worker),
            }
        }
        let Some((ending, worker, mut job)) = running.next().await else { break };
        under_way.retain(|case| !std::ptr::eq(*case, job.outcome.case));
        let id = worker.id().unwrap_or_default().to_owned();
        idle.push(worker);
        match ending {
            Ok(()) => {
                end(job.outcome, &mut failures);
                continue;
            }
            Err(Setback::Declined(reason)) => job.declined.push((id, reason)),
            Err(Setback::Lost) => job.outcome.report.borrow_mut().lost_on.push(id),
            Err(Setback::NoBrowser(error)) => launch_error = Some(error),
        }
        queue.push_front(job);
    }
    match launch_error {
        _ if is_over(failures) => {
            let reason =
                format!("The run stopped after {}, as --max-failures says.", text::count(failures as usize, "failure"));
            let unplayed = queue.iter().filter(|job| job.outcome.report.borrow().attempts.is_empty());
            unplayed.for_each(|job| job.outcome.conclude(Verdict::NotRun, reason.clone()));
        }
        Some(error) if !queue.is_empty() => return Err(error),
        Some(error) => crate::files::complain(&format!("a browser did not start, and others ran its tests: {error:#}")),
        None => {
            for job in queue {
                job.outcome.conclude(Verdict::CouldNotRun, job.why_unplayed(runner));
                end(job.outcome, &mut failures);
            }
        }
    }
    Ok(())
}
