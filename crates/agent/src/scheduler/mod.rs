//! Keeps every remote request from its arrival to its final status: the queue, the cards and what is running.

mod cards;
mod queue;
mod rate_limiter;
mod refs;
mod state;

use super::card::Card;
use super::gate::{Approval, TabFacts};
use super::ledger::Receipt;
use super::policy::Policy;
use super::proposal::{Proposal, Route, Work};
use super::wire::{Outbound, Report, Status};
use crate::audit::Kind;
pub use queue::Next;
pub use rate_limiter::RateLimiter;
pub use reenact_model::id::JobId;
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_model::{Action, Code, Error, Step, Test, sentence, variable};
pub use refs::RefRegistry;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use state::SchedulerState;
use std::collections::BTreeMap;

pub const MOST_WAITING: usize = 2000;
const MOST_WAITING_BYTES: usize = 64 * 1024 * 1024;
/// How many of a request's steps the audit log spells out.
const STEPS_AUDITED: usize = 200;

/// What the scheduler has to know of the browser to decide.
pub struct World<'a> {
    pub now: Timestamp,
    pub policy: &'a Policy,
    pub tabs: &'a [TabFacts],
    /// The web page that the person looked at last, and when they turned to it.
    pub front: Option<(TabId, Timestamp)>,
    /// The tabs that the person's own replay is using.
    pub busy: &'a [TabId],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub proposal: Proposal,
    pub phase: Phase,
    /// Its tab, once that is settled.
    pub tab: Option<TabId>,
    approval: Option<Approval>,
    bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    /// `screened` if it was found to need no card. It is judged again when its turn comes.
    Queued {
        screened: bool,
    },
    Asking(Box<Card>),
    Running,
}

/// What must be stored, said or done. All that is stored goes in one write, before anything runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Audit(Kind, Value),
    /// Tell the sender. With a digest, also note it for a repeat of the id.
    Report {
        route: Route,
        digest: Option<String>,
        report: Report,
    },
    Publish(Outbound),
    /// The job has changed, or is over.
    Store(JobId),
    /// Look for a new card's elements, and report back with `previewed`.
    Preview(JobId),
    /// Stop the running job, which then reports back with `finish`.
    Stop(JobId),
}

#[derive(Debug, Default)]
pub struct Scheduler {
    pub state: SchedulerState,
    jobs: BTreeMap<JobId, Job>,
    last_ticket: JobId,
    effects: Vec<Effect>,
}

/// A step as it may be told of unless it has run: until then, no one knows whether its field holds a secret.
pub fn without_typing(step: &Step) -> Step {
    let mut step = step.alone();
    let hide = |text: &mut String| {
        if !matches!(variable::parts(text).as_slice(), [] | [variable::Part::Variable(_)]) {
            *text = "***".into();
        }
    };
    match &mut step.action {
        Action::Input { value, .. } | Action::Dialog { value: Some(value), .. } => hide(value),
        // What they hold may be typed by a later step.
        action @ (Action::Call(_) | Action::Store(_) | Action::Repeat(_) | Action::Request(_)) => {
            action.parts_mut().templates.into_iter().for_each(hide);
        }
        _ => {}
    }
    step
}

/// What a request would do, without what it would type.
pub fn in_words(proposal: &Proposal) -> Vec<String> {
    match &proposal.work {
        Work::Play(play) => play
            .steps()
            .iter()
            .take(STEPS_AUDITED)
            .map(|step| sentence::step(&without_typing(step)).to_string())
            .collect(),
        Work::Stored { id, .. } => vec![format!("Replay {}", id.as_deref().unwrap_or("the current test"))],
        Work::Command(command) => vec![command.in_words()],
        Work::Classify(_) => vec!["Classify the current test".into()],
    }
}

impl Scheduler {
    /// Takes up where the last worker left off. `same_browser` is false if the browser has restarted since.
    pub fn recover(state: SchedulerState, jobs: BTreeMap<JobId, Job>, same_browser: bool, now: Timestamp) -> Self {
        let last_ticket = jobs.keys().next_back().copied().unwrap_or(JobId(0));
        let mut scheduler = Self { state, jobs, last_ticket, effects: Vec::new() };
        if !same_browser {
            scheduler.state.browser_restarted(now);
        }
        for job_id in scheduler.job_ids() {
            let Some(job) = scheduler.jobs.get_mut(&job_id) else { continue };
            let harmless = matches!(&job.proposal.work, Work::Command(command) if command.can_repeat());
            match &job.phase {
                Phase::Running if !harmless => {
                    let message = "Outcome unknown: Chrome restarted Reenact while this ran. It is not repeated.";
                    scheduler.finish(
                        job_id,
                        Report::ended(Status::Failed, Error::new(Code::OutcomeUnknown, message)),
                        &[],
                    );
                }
                _ if !same_browser => {
                    scheduler.end(job_id, Status::Refused, Code::Expired, "The browser closed before this could run.");
                }
                Phase::Running => job.phase = Phase::Queued { screened: false },
                Phase::Asking(card) if !card.ready => scheduler.effects.push(Effect::Preview(job_id)),
                Phase::Asking(_) | Phase::Queued { .. } => {}
            }
        }
        scheduler
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn job(&self, job_id: JobId) -> Option<&Job> {
        self.jobs.get(&job_id)
    }

    pub fn jobs(&self) -> impl Iterator<Item = (JobId, &Job)> {
        self.jobs.iter().map(|(job_id, job)| (*job_id, job))
    }

    /// How many cards wait for the person, and how many requests are queued or running.
    pub fn counts(&self) -> (usize, usize) {
        (self.cards().filter(|(.., card)| card.ready).count(), self.jobs.len() - self.cards().count())
    }

    fn job_ids(&self) -> Vec<JobId> {
        self.jobs.keys().copied().collect()
    }

    fn find(&self, route: &Route) -> Option<JobId> {
        self.jobs().find(|(_, job)| job.proposal.route == *route).map(|(job_id, _)| job_id)
    }

    pub fn audit(&mut self, kind: Kind, details: Value) {
        self.effects.push(Effect::Audit(kind, details));
    }

    fn audit_about(&mut self, kind: Kind, route: &Route, details: Value) {
        let mut entry = json!(route);
        if let (Some(entry), Value::Object(details)) = (entry.as_object_mut(), details) {
            entry.extend(details);
        }
        self.audit(kind, entry);
    }

    /// Turns away a request that never became a job. Its id stays free.
    pub fn turn_away(&mut self, route: Route, error: Error) {
        self.audit_about(Kind::Result, &route, json!({ "status": Status::Refused, "error": error }));
        self.effects.push(Effect::Report { route, digest: None, report: Report::ended(Status::Refused, error) });
    }

    /// Takes a request of `bytes` bytes. `known` is what the ledger has under its id.
    pub fn submit(&mut self, proposal: Proposal, bytes: usize, known: Option<&Receipt>) {
        let route = proposal.route.clone();
        let held: usize = self.jobs.values().map(|job| job.bytes).sum();
        let waiting = self.jobs.values().filter(|job| !matches!(job.phase, Phase::Asking(_))).count();
        let urgent = matches!(&proposal.work, Work::Command(command) if command.is_urgent());
        match known {
            Some(known) if known.digest == proposal.digest => {
                self.effects.push(Effect::Report { route, digest: None, report: known.report.clone() });
            }
            Some(_) => self.turn_away(route, Error::new(Code::IdReused, "This id was used for another request.")),
            None if !urgent && (waiting >= MOST_WAITING || held + bytes > MOST_WAITING_BYTES) => {
                let message = "The queue is at its limit of 2,000 requests or 64 MiB. Send it again later.";
                self.turn_away(route, Error::new(Code::LimitExceeded, message));
            }
            None => {
                let details = json!({
                    "request": proposal.kind, "test_type": proposal.test_type(), "explain": proposal.meta.explain,
                    "steps": in_words(&proposal), "length": proposal.play().map(|play| play.steps().len()),
                });
                self.audit_about(Kind::Proposal, &route, details);
                self.last_ticket.0 += 1;
                let phase = Phase::Queued { screened: false };
                self.jobs.insert(self.last_ticket, Job { proposal, phase, tab: None, approval: None, bytes });
                self.effects.push(Effect::Store(self.last_ticket));
            }
        }
    }

    /// Whether this id is waiting or running. The ledger knows only those that have been reported on.
    pub fn receipt(&self, route: &Route) -> Option<Receipt> {
        let job = self.job(self.find(route)?)?;
        let card = if let Phase::Asking(card) = &job.phase { Some(card.notice()) } else { None };
        Some(Receipt::new(route, &job.proposal.digest, Report::pending(card)))
    }

    /// Answers `Next::Load` and `Next::Link`.
    pub fn loaded(&mut self, job_id: JobId, test: Result<Test, Error>) {
        match (test, self.jobs.get_mut(&job_id)) {
            (Ok(test), Some(job)) => job.proposal.load(test),
            (Err(error), _) => self.finish(job_id, Report::ended(Status::Refused, error), &[]),
            (Ok(_), None) => {}
        }
    }

    /// Gives a job its final status. `done` has the steps that ran, in words.
    pub fn finish(&mut self, job_id: JobId, report: Report, done: &[String]) {
        let Some(Job { proposal, approval, .. }) = self.jobs.remove(&job_id) else { return };
        // The person needs no word of what they stopped themselves.
        if let Some(error) = report.error.as_ref().filter(|error| approval.is_some() && error.code != Code::Stopped) {
            self.note_failure(&proposal, &error.message);
        }
        let error = report.error.as_ref().map(|error| json!({ "code": error.code, "message": error.message }));
        let steps = Some(&done[..done.len().min(STEPS_AUDITED)]).filter(|done| !done.is_empty());
        self.audit_about(
            Kind::Result,
            &proposal.route,
            json!({ "status": report.status, "error": error, "steps": steps }),
        );
        self.effects.push(Effect::Report { route: proposal.route, digest: Some(proposal.digest), report });
        self.effects.push(Effect::Store(job_id));
    }

    fn end(&mut self, job_id: JobId, status: Status, code: Code, message: &str) {
        self.finish(job_id, Report::ended(status, Error::new(code, message)), &[]);
    }

    fn withdraw(&mut self, job_id: JobId, status: Status, code: Code, message: &str) {
        match self.job(job_id).map(|job| &job.phase) {
            Some(Phase::Running) => self.effects.push(Effect::Stop(job_id)),
            _ => self.end(job_id, status, code, message),
        }
    }

    /// The sender takes a request back.
    pub fn cancel(&mut self, route: &Route) {
        if let Some(job_id) = self.find(route) {
            self.withdraw(job_id, Status::Refused, Code::Cancelled, "Its sender cancelled it.");
        }
    }

    /// The person interrupts one request.
    pub fn interrupt(&mut self, route: &Route) {
        if let Some(job_id) = self.find(route) {
            self.withdraw(job_id, Status::Rejected, Code::Stopped, "The person interrupted it.");
        }
    }

    /// The person ends all remote work, and with `cards` what waits for them too. Returns whether there was any.
    pub fn stop(&mut self, cards: bool) -> bool {
        let ended = self.jobs().filter(|(_, job)| cards || !matches!(job.phase, Phase::Asking(_)));
        let job_ids: Vec<JobId> = ended.map(|(job_id, _)| job_id).collect();
        if !job_ids.is_empty() {
            self.audit(Kind::Decision, json!({ "by": "person", "decision": "stop" }));
        }
        job_ids
            .iter()
            .for_each(|job_id| self.withdraw(*job_id, Status::Rejected, Code::Stopped, "The person pressed Stop."));
        !job_ids.is_empty()
    }
}
