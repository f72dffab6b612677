//! Keeps every remote request from its arrival to its final status: the queue, the cards and what is running.

mod cards;
mod queue;
mod standing;

use super::card::Card;
use super::gate::{Approval, TabFacts};
use super::ledger::Receipt;
use super::policy::Policy;
use super::proposal::{Proposal, Route, Work};
use super::wire::{Outbound, Report, Status};
use crate::audit::Kind;
pub use queue::Next;
use reenact_model::{Action, Code, Error, Step, Test, sentence, variable};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use standing::Standing;
use std::collections::BTreeMap;

pub const MOST_WAITING: usize = 2000;
const MOST_WAITING_BYTES: usize = 64 * 1024 * 1024;
/// How many of a request's steps the audit log spells out.
const STEPS_AUDITED: usize = 200;

/// Numbers the requests in order of arrival.
pub type Ticket = u64;

/// What the desk has to know of the browser to decide.
pub struct World<'a> {
    pub now: f64,
    pub policy: &'a Policy,
    pub tabs: &'a [TabFacts],
    /// The web page that the person looked at last, and when they turned to it.
    pub front: Option<(i32, f64)>,
    /// The tabs that the person's own replay is using.
    pub busy: &'a [i32],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub proposal: Proposal,
    pub phase: Phase,
    /// Its tab, once that is settled.
    pub tab: Option<i32>,
    approval: Option<Approval>,
    bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    /// `screened` if it was found to need no card. It is judged again when its turn comes.
    Queued {
        screened: bool,
    },
    Asking(Card),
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
    Store(Ticket),
    /// Look for a new card's elements, and report back with `previewed`.
    Preview(Ticket),
    /// Stop the running job, which then reports back with `finish`.
    Halt(Ticket),
}

#[derive(Debug, Default)]
pub struct Desk {
    pub standing: Standing,
    jobs: BTreeMap<Ticket, Job>,
    last_ticket: Ticket,
    effects: Vec<Effect>,
}

/// A step as it may be told of unless it has run: until then, no one knows whether its field holds a secret.
pub fn without_typing(step: &Step) -> Step {
    let mut step = step.clone();
    if let Action::Input { value, .. } | Action::Dialog { value: Some(value), .. } = &mut step.action
        && !matches!(variable::parts(value).as_slice(), [] | [variable::Part::Variable(_)])
    {
        *value = "***".into();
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

impl Desk {
    /// Takes up where the last worker left off. `same_browser` is false if the browser has restarted since.
    pub fn recover(standing: Standing, jobs: BTreeMap<Ticket, Job>, same_browser: bool, now: f64) -> Self {
        let last_ticket = jobs.keys().next_back().copied().unwrap_or(0);
        let mut desk = Self { standing, jobs, last_ticket, effects: Vec::new() };
        if !same_browser {
            desk.standing.browser_restarted(now);
        }
        for ticket in desk.tickets() {
            let Some(job) = desk.jobs.get_mut(&ticket) else { continue };
            let harmless = matches!(&job.proposal.work, Work::Command(command) if command.can_repeat());
            match &job.phase {
                Phase::Running if !harmless => {
                    let message = "Outcome unknown: Chrome restarted Reenact while this ran. It is not repeated.";
                    desk.finish(ticket, Report::ended(Status::Failed, Error::new(Code::OutcomeUnknown, message)), &[]);
                }
                _ if !same_browser => {
                    desk.end(ticket, Status::Refused, Code::Expired, "The browser closed before this could run.");
                }
                Phase::Running => job.phase = Phase::Queued { screened: false },
                Phase::Asking(card) if !card.ready => desk.effects.push(Effect::Preview(ticket)),
                Phase::Asking(_) | Phase::Queued { .. } => {}
            }
        }
        desk
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn job(&self, ticket: Ticket) -> Option<&Job> {
        self.jobs.get(&ticket)
    }

    pub fn jobs(&self) -> impl Iterator<Item = (Ticket, &Job)> {
        self.jobs.iter().map(|(ticket, job)| (*ticket, job))
    }

    /// How many cards wait for the person, and how many requests are queued or running.
    pub fn counts(&self) -> (usize, usize) {
        (self.cards().filter(|(.., card)| card.ready).count(), self.jobs.len() - self.cards().count())
    }

    fn tickets(&self) -> Vec<Ticket> {
        self.jobs.keys().copied().collect()
    }

    fn find(&self, route: &Route) -> Option<Ticket> {
        self.jobs().find(|(_, job)| job.proposal.route == *route).map(|(ticket, _)| ticket)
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
    pub fn admit(&mut self, proposal: Proposal, bytes: usize, known: Option<&Receipt>) {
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
                self.last_ticket += 1;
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

    /// Answers `Next::Load`.
    pub fn loaded(&mut self, ticket: Ticket, test: Result<Test, Error>) {
        match (test, self.jobs.get_mut(&ticket)) {
            (Ok(test), Some(job)) => job.proposal.load(test),
            (Err(error), _) => self.finish(ticket, Report::ended(Status::Refused, error), &[]),
            (Ok(_), None) => {}
        }
    }

    /// Gives a job its final status. `done` has the steps that ran, in words.
    pub fn finish(&mut self, ticket: Ticket, report: Report, done: &[String]) {
        let Some(Job { proposal, approval, .. }) = self.jobs.remove(&ticket) else { return };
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
        self.effects.push(Effect::Store(ticket));
    }

    fn end(&mut self, ticket: Ticket, status: Status, code: Code, message: &str) {
        self.finish(ticket, Report::ended(status, Error::new(code, message)), &[]);
    }

    fn withdraw(&mut self, ticket: Ticket, status: Status, code: Code, message: &str) {
        match self.job(ticket).map(|job| &job.phase) {
            Some(Phase::Running) => self.effects.push(Effect::Halt(ticket)),
            _ => self.end(ticket, status, code, message),
        }
    }

    /// The sender takes a request back.
    pub fn cancel(&mut self, route: &Route) {
        if let Some(ticket) = self.find(route) {
            self.withdraw(ticket, Status::Refused, Code::Cancelled, "Its sender cancelled it.");
        }
    }

    /// The person interrupts one request.
    pub fn interrupt(&mut self, route: &Route) {
        if let Some(ticket) = self.find(route) {
            self.withdraw(ticket, Status::Rejected, Code::Stopped, "The person interrupted it.");
        }
    }

    /// The person ends all remote work, and with `cards` what waits for them too. Returns whether there was any.
    pub fn stop(&mut self, cards: bool) -> bool {
        let ended = self.jobs().filter(|(_, job)| cards || !matches!(job.phase, Phase::Asking(_)));
        let tickets: Vec<Ticket> = ended.map(|(ticket, _)| ticket).collect();
        if !tickets.is_empty() {
            self.audit(Kind::Decision, json!({ "by": "person", "decision": "stop" }));
        }
        tickets
            .iter()
            .for_each(|ticket| self.withdraw(*ticket, Status::Rejected, Code::Stopped, "The person pressed Stop."));
        !tickets.is_empty()
    }
}
