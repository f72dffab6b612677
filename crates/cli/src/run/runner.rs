//! Takes one case through a browser: the project's login first, then its attempts, then its proofs.

use super::attempt::{Replayed, Strictness};
use super::cases::Case;
use super::dispatch::{Setback, Worker};
use super::options::{Options, Trace};
use super::prove;
use super::terminal::Terminal;
use crate::project::Project;
use crate::report::{Attempt, TestReport, Verdict};
use indicatif::ProgressBar;
use reenact_agent::command::{EndingState, Isolation, PlayOptions, StartingState};
use reenact_model::run::{Run, Status};
use reenact_model::storage_state::StorageState;
use reenact_model::text;
use reenact_model::trace::{TraceOptions, WriteRequest};
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;
use tokio::sync::OnceCell;

/// Past this, an attempt keeps only the pictures of its steps that failed or differed.
const MOST_PICTURE_BYTES: usize = 200 * 1024 * 1024;

/// A case, and how far it has got. It says "not run" until it has, so a run can be cut at any moment.
pub struct Outcome<'a> {
    pub case: &'a Case,
    pub report: RefCell<TestReport>,
    /// The run that passed, if something is to be written from it.
    pub passing_run: RefCell<Option<Run>>,
}

impl<'a> Outcome<'a> {
    pub fn new(case: &'a Case) -> Self {
        let report = TestReport {
            id: case.id.clone(),
            name: case.name.clone(),
            file: case.file.display().to_string(),
            order: case.order,
            tags: case.test.details.tags.clone(),
            ..TestReport::default()
        };
        Self { case, report: report.into(), passing_run: RefCell::default() }
    }

    pub fn conclude(&self, status: Verdict, reason: String) {
        let mut report = self.report.borrow_mut();
        report.status = status;
        report.reason = Some(reason);
    }
}

/// What a login left, or `None` if it failed.
type Login = Rc<OnceCell<Option<StartingState>>>;

pub struct Runner<'a> {
    pub options: &'a Options,
    pub project: &'a Project,
    pub terminal: &'a Terminal,
    pub login: Option<&'a Case>,
    /// From `--storage-state`.
    pub given_state: Option<StorageState>,
    /// The place in the suite of the case whose storage state is to be saved.
    pub last_order: usize,
    pub progress: Progress<'a>,
}

#[derive(Default)]
pub struct Progress<'a> {
    /// One for all the command's own browsers, and one for each on a broker, which its cookies never leave.
    logins: RefCell<BTreeMap<Option<String>, Login>>,
    pub login_outcomes: RefCell<Vec<Rc<Outcome<'a>>>>,
    pub saved_state: RefCell<Option<StorageState>>,
    picture_bytes: Cell<usize>,
}

impl<'a> Runner<'a> {
    fn strictness(&self) -> Strictness {
        Strictness { heals: self.options.fail_on_heal, heals_and_drifts: self.options.is_strict(self.project) }
    }

    fn play_options(&self, case: &Case, isolation: Isolation) -> PlayOptions {
        PlayOptions {
            values: case.values.clone().unwrap_or_default(),
            timeout_ms: Some(self.options.timeout_ms(self.project)),
            screenshot: self.options.outputs.show_pictures(),
            // What a step without an effect leads to tells which assertion would catch a failed request.
            learn_effects: self.options.learn_effects || self.options.prove,
            update_baselines: self.options.update_baselines,
            trace: Some(self.options.trace_options()),
            isolation: Some(Box::new(isolation)),
            ..PlayOptions::default()
        }
    }

    async fn replay(
        &self,
        worker: &mut impl Worker,
        case: &Case,
        options: &PlayOptions,
        bar: &ProgressBar,
    ) -> Result<Replayed, Setback> {
        let mut arguments = json!(options);
        arguments["test"] = json!(*case.test);
        worker.prepare().await?;
        let started = Instant::now();
        let report = worker.replay(arguments, bar).await?;
        Ok(Replayed::new(case, report, started.elapsed(), self.strictness()))
    }

    /// An attempt with as much of its trace as the reports are to have.
    fn for_reports(&self, attempt: &Attempt, has_changed: bool) -> Attempt {
        let mut attempt = attempt.clone();
        let is_traced = attempt.status.is_failure() || has_changed || self.options.trace == Trace::All;
        let is_full = self.progress.picture_bytes.get() > MOST_PICTURE_BYTES;
        for step in &mut attempt.steps {
            step.picture.take_if(|_| !is_traced || (is_full && !step.differs && step.status != Status::Failed));
            self.progress.picture_bytes.update(|bytes| bytes + step.picture.as_ref().map_or(0, String::len));
        }
        if self.options.outputs.paths().is_empty() {
            attempt.steps = Vec::new();
        }
        attempt
    }

    /// Plays a case until it passes or has no retry left, and returns the replay that passed.
    async fn attempts(
        &self,
        worker: &mut impl Worker,
        outcome: &Outcome<'_>,
        options: &PlayOptions,
        bar: &ProgressBar,
    ) -> Result<Option<Replayed>, Setback> {
        loop {
            let replayed = self.replay(worker, outcome.case, options, bar).await?;
            let mut report = outcome.report.borrow_mut();
            report.healed = replayed.run.count(|step| step.healed.is_some());
            report.drifted = replayed.run.count(|step| step.drift.is_some());
            report.browser = worker.id().map(str::to_owned);
            report.notes.clone_from(&replayed.notes);
            report.ms += replayed.attempt.ms;
            let attempt = self.for_reports(&replayed.attempt, report.healed + report.drifted > 0);
            report.attempts.push(attempt);
            if replayed.attempt.status == Verdict::Passed {
                let attempts = report.attempts.len();
                report.status = if attempts > 1 { Verdict::Flaky } else { Verdict::Passed };
                report.reason = report
                    .reason
                    .take()
                    .map(|reason| format!("It passed on attempt {attempts}. Before that: {reason}"));
                let is_written = self.options.accept_heals || self.options.update_baselines;
                outcome.passing_run.replace(is_written.then(|| replayed.run.clone()));
                return Ok(Some(replayed));
            }
            report.status = replayed.attempt.status;
            report.reason.clone_from(&replayed.attempt.reason);
            report.line = replayed.failed_line(outcome.case);
            if report.attempts.len() > self.options.retries(self.project) {
                return Ok(None);
            }
        }
    }

    async fn log_in(&self, worker: &mut impl Worker, case: &'a Case) -> Result<Option<StartingState>, Setback> {
        let outcome = Rc::new(Outcome::new(case));
        outcome.report.borrow_mut().is_login = true;
        let kept_as = worker.id().map(|_| crate::home::random(12)).transpose().map_err(Setback::NoBrowser)?;
        let passed = match &case.values {
            Ok(_) => {
                let end = Some(kept_as.clone().map_or(EndingState::Return, EndingState::Keep));
                let options = self.play_options(case, Isolation { start: StartingState::Launched, end });
                self.attempts(worker, &outcome, &options, &self.terminal.begin(&case.name)).await?
            }
            Err(reason) => {
                outcome.conclude(Verdict::CouldNotRun, reason.clone());
                None
            }
        };
        self.terminal.tell(&outcome.report.borrow());
        self.progress.login_outcomes.borrow_mut().push(outcome);
        Ok(passed
            .and_then(|passed| kept_as.map(StartingState::Kept).or(passed.storage_state.map(StartingState::Given))))
    }

    /// `None` if the case needs the login, and that has failed.
    async fn starting_state(&self, worker: &mut impl Worker, case: &Case) -> Result<Option<StartingState>, Setback> {
        match (self.login, &self.given_state) {
            _ if case.test.details.login == Some(false) => Ok(Some(StartingState::Empty)),
            (_, Some(state)) => Ok(Some(StartingState::Given(state.clone()))),
            (None, None) => Ok(Some(StartingState::Launched)),
            (Some(login), None) => {
                // This browser starts while another logs in.
                worker.prepare().await?;
                let once = self.progress.logins.borrow_mut().entry(worker.id().map(str::to_owned)).or_default().clone();
                once.get_or_try_init(|| self.log_in(worker, login)).await.cloned()
            }
        }
    }

    async fn prove(
        &self,
        worker: &mut impl Worker,
        outcome: &Outcome<'_>,
        options: PlayOptions,
        well: &Replayed,
        bar: &ProgressBar,
    ) -> Result<(), Setback> {
        let writes = WriteRequest::all_in(&well.attempt.steps);
        let status_before = outcome.report.borrow().status;
        let reason_before = outcome.report.borrow().reason.clone();
        // In case the run is cut meanwhile.
        outcome.conclude(Verdict::NotRun, "It passed, but not all of its write requests were tried.".into());
        for (number, (at, write)) in (1..).zip(writes.iter().take(prove::MOST_WRITES)) {
            bar.set_prefix(format!(
                "{}, request {number} of {}",
                crate::files::plain(&outcome.case.name),
                writes.len()
            ));
            let (failing_write, trace) = (Some(write.clone()), Some(TraceOptions::default()));
            let options = PlayOptions { failing_write, trace, screenshot: false, ..options.clone() };
            let failing = self.replay(worker, outcome.case, &options, bar).await?;
            let sent = (well.attempt.steps[*at].name.as_str(), write);
            let mut report = outcome.report.borrow_mut();
            report.proofs.push(prove::judge(&outcome.case.test, sent, &well.run, &failing, self.strictness()));
            report.ms += failing.attempt.ms;
        }
        let mut report = outcome.report.borrow_mut();
        let count = |noticed: bool| report.proofs.iter().filter(|proof| proof.noticed == Some(noticed)).count();
        let (noticed, missed, all) = (count(true), count(false), text::count(writes.len(), "write request"));
        report.status = if missed > 0 { Verdict::Failed } else { status_before };
        report.reason = (missed > 0)
            .then(|| format!("It passes although a request fails, for {missed} of its {all}."))
            .or(reason_before);
        report.notes.push(match writes.len() {
            0 => "It sends no write request, so there was nothing to prove.".into(),
            1..=prove::MOST_WRITES => format!("It notices the failure of {noticed} of its {all}."),
            _ => format!(
                "It notices the failure of {noticed} of its {all}. Only the first {} were tried.",
                prove::MOST_WRITES
            ),
        });
        Ok(())
    }

    /// After a setback the case is as it was, but for the attempts that have ended.
    pub async fn run(&self, worker: &mut impl Worker, outcome: &Outcome<'_>) -> Result<(), Setback> {
        let case = outcome.case;
        let Some(start) = self.starting_state(worker, case).await? else {
            outcome.conclude(Verdict::NotRun, "The project's login failed.".into());
            return Ok(());
        };
        let saves = self.options.save_storage_state.is_some() && case.order == self.last_order;
        let options = self.play_options(case, Isolation { start, end: saves.then_some(EndingState::Return) });
        let bar = self.terminal.begin(&worker.id().map_or(case.name.clone(), |id| format!("{} on {id}", case.name)));
        match self.attempts(worker, outcome, &options, &bar).await? {
            Some(passed) if self.options.prove => {
                // No other browser could go on with proofs that this one began.
                if let Err(setback) = self.prove(worker, outcome, options, &passed, &bar).await {
                    outcome.conclude(Verdict::CouldNotRun, format!("It passed, but could not be proved: {setback}"));
                }
            }
            Some(passed) if saves => _ = self.progress.saved_state.replace(passed.storage_state),
            _ => {}
        }
        Ok(())
    }
}
