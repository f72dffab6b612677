//! Whose turn it is: order, the tab that a request means, `max_concurrent` and the rate limit.

use super::{Effect, Job, JobId, Phase, Scheduler, World};
use crate::audit::Kind;
use crate::card::LIFE_MS;
use crate::gate::{self, Decision, Permit, TabFacts};
use crate::policy::Policy;
use crate::proposal::{self, Proposal, Work};
use crate::wire::{Outbound, Report, Status};
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, Test, address};
use reenact_protocol::outline::REF_PREFIX;
use serde_json::json;

#[derive(Debug)]
pub enum Next {
    Run(JobId, Box<Permit>),
    /// Read this test, or the current one, and report back with `loaded`.
    Load(JobId, Option<String>),
    /// Read the flows that this test calls, and report back with `loaded`.
    Link(JobId, Box<Test>),
}

/// Whether a job must have all before it done, and all after it wait: its meaning depends on them, or theirs on it.
fn is_barrier(proposal: &Proposal) -> bool {
    match &proposal.work {
        Work::Play(play) => play.lacks_flows(),
        Work::Classify(_) => false,
        Work::Stored { .. } => true,
        Work::Command(command) => !command.reads_page() && !command.is_urgent(),
    }
}

/// A job's place in the queue, as far as the jobs before it go.
#[derive(Default)]
struct Ahead {
    any: bool,
    /// One of them is waiting, or lets nothing run beside it.
    blocks: bool,
    sequences: u32,
    tabs: Vec<TabId>,
}

impl Ahead {
    fn add_running(&mut self, job: &Job) {
        if !matches!(&job.proposal.work, Work::Command(command) if command.is_urgent()) {
            self.any = true;
            self.blocks |= is_barrier(&job.proposal);
            self.sequences += u32::from(job.proposal.play().is_some());
            self.tabs.extend(job.tab);
        }
    }
}

impl Scheduler {
    /// `None` if the job needs no tab that exists; else the one that it names, by id or by a ref, if any.
    fn named_tab(&self, job: &Job) -> Option<Option<TabId>> {
        let by_ref =
            |reference: &str| self.state.refs.document(reference.trim_start_matches(REF_PREFIX)).map(|(tab, _)| tab);
        let named = match &job.proposal.work {
            Work::Play(play) if play.new_tab => return None,
            Work::Play(play) => {
                let paths = play.test.steps.iter().filter_map(|step| step.path.as_deref());
                play.options.tab_id.or_else(|| paths.filter(|path| path.starts_with(REF_PREFIX)).find_map(by_ref))
            }
            Work::Command(command) => command.tab()?.or_else(|| by_ref(command.element()?)),
            Work::Stored { .. } | Work::Classify(_) => return None,
        };
        Some(job.tab.or(named))
    }

    /// The agent's own latest tab, unless the person has since turned to one that is shared.
    fn default_tab(&self, world: &World<'_>) -> Option<TabId> {
        let Some((own, used)) = self.state.latest_own else { return world.front.map(|(tab, _)| tab) };
        let is_shared = |id: TabId| {
            let origin = world.tabs.iter().find(|tab| tab.id == id).and_then(|tab| address::origin(&tab.url));
            origin.is_some_and(|origin| self.state.scope(world.policy).covers(Some(id), &origin))
        };
        Some(world.front.filter(|(tab, since)| *since > used && is_shared(*tab)).map_or(own, |(tab, _)| tab))
    }

    fn tab_for(&mut self, job_id: JobId, world: &World<'_>) -> Result<Option<TabFacts>, Error> {
        let Some(named) = self.job(job_id).and_then(|job| self.named_tab(job)) else { return Ok(None) };
        let id = named.or_else(|| self.default_tab(world));
        let is_test = self.job(job_id).is_some_and(|job| job.proposal.kind != proposal::Kind::Command);
        // A test's first address may be in a variable. If it cannot be resolved, the gate or the step says why.
        if let (None, Some(Work::Play(play))) = (id, self.jobs.get_mut(&job_id).map(|job| &mut job.proposal.work))
            && (play.opens_own_page() || (is_test && play.opening_step().is_some()))
        {
            play.new_tab = true;
            return Ok(None);
        }
        let missing = || match id {
            Some(id) => Error::new(Code::NoSuchTab, format!("There is no tab {id}.")),
            None if is_test => Error::new(
                Code::NoSuchTab,
                "The test does not begin by opening an address, and no web page is open. Begin it with a navigate step.",
            ),
            None => Error::new(Code::NoSuchTab, "No web page is open. Open one with openUrl."),
        };
        world.tabs.iter().find(|tab| Some(tab.id) == id).cloned().map(Some).ok_or_else(missing)
    }

    /// Moves everything on that can move. Call it after each change, and at `deadline`.
    pub fn advance(&mut self, world: &World<'_>) -> Vec<Next> {
        self.expire(world.now);
        let mut ahead = Ahead { tabs: world.busy.to_vec(), ..Ahead::default() };
        self.jobs.values().filter(|job| job.phase == Phase::Running).for_each(|job| ahead.add_running(job));
        let mut next = Vec::new();
        for job_id in self.job_ids() {
            let Some(job @ Job { phase: Phase::Queued { screened }, .. }) = self.job(job_id) else { continue };
            let urgent = matches!(&job.proposal.work, Work::Command(command) if command.is_urgent());
            let depends = is_barrier(&job.proposal) || (!*screened && self.named_tab(job) == Some(None));
            if !urgent && ((depends && ahead.any) || (*screened && ahead.blocks)) {
                ahead.blocks = true;
            } else if let Work::Stored { id, .. } = &job.proposal.work {
                next.push(Next::Load(job_id, id.clone()));
                (ahead.any, ahead.blocks) = (true, true);
            } else if let Some(play) = job.proposal.play().filter(|play| play.lacks_flows()) {
                next.push(Next::Link(job_id, Box::new(play.test.clone())));
                (ahead.any, ahead.blocks) = (true, true);
            } else {
                next.extend(self.consider(job_id, world, &mut ahead, urgent));
            }
        }
        next
    }

    fn consider(&mut self, job_id: JobId, world: &World<'_>, ahead: &mut Ahead, urgent: bool) -> Option<Next> {
        let tab = self.tab_for(job_id, world);
        let job = self.jobs.get_mut(&job_id)?;
        let scope = self.state.scope(world.policy);
        let decision = match &tab {
            Ok(tab) => gate::decide(scope, &job.proposal, tab.as_ref(), job.approval.as_ref()),
            Err(error) => Decision::Refuse(error.clone()),
        };
        let tab = tab.ok().flatten();
        job.tab = tab.as_ref().map(|tab| tab.id);
        let (plays, automatic) = (job.proposal.play().is_some(), job.approval.is_none());
        let paced = automatic && self.state.rate_limiter.next_action(world.policy, world.now).is_some();
        let tab_in_use = job.tab.is_some_and(|tab| ahead.tabs.contains(&tab));
        let waits = ahead.blocks || tab_in_use || (plays && (paced || ahead.sequences >= world.policy.max_concurrent));
        match decision {
            Decision::Run(permit) if urgent || !waits => {
                job.phase = Phase::Running;
                ahead.add_running(job);
                let (route, origin) = (job.proposal.route.clone(), tab.and_then(|tab| address::origin(&tab.url)));
                let by = if automatic { "policy" } else { "person" };
                let details = json!({ "by": by, "decision": "run", "tab": job.tab, "origin": origin });
                self.audit_about(Kind::Decision, &route, details);
                self.effects.push(Effect::Store(job_id));
                return Some(Next::Run(job_id, permit));
            }
            Decision::Run(_) => (job.phase, ahead.any, ahead.blocks) = (Phase::Queued { screened: true }, true, true),
            // What runs before it may take the tab elsewhere.
            _ if tab_in_use => ahead.blocks = true,
            Decision::Ask(question) => self.ask(job_id, question, tab, world.policy, world.now),
            Decision::Refuse(error) => self.finish(job_id, Report::ended(Status::Refused, error), &[]),
        }
        None
    }

    fn expire(&mut self, now: Timestamp) {
        let expired = self.cards().filter(|(.., card)| now >= card.since + LIFE_MS).map(|(job_id, ..)| job_id);
        for job_id in expired.collect::<Vec<_>>() {
            self.end(job_id, Status::Refused, Code::Expired, "No one answered its card within 15 minutes.");
        }
        if let Some(warning) = self.state.lifecycle.warning(now.whole_ms()) {
            let id = warning["testId"].as_str().unwrap_or_default().to_owned();
            self.effects.push(Effect::Publish(Outbound::execution(&id, warning)));
        }
    }

    /// When `advance` next has something to do though nothing else happens.
    pub fn deadline(&self, policy: &Policy, now: Timestamp) -> Option<Timestamp> {
        let waiting = self.jobs.values().any(|job| matches!(job.phase, Phase::Queued { .. }));
        let times = [
            self.state.lifecycle.warning_due().map(|due| Timestamp(due as f64)),
            self.state.rate_limiter.next_action(policy, now).filter(|_| waiting),
        ];
        self.cards().map(|(.., card)| card.since + LIFE_MS).chain(times.into_iter().flatten()).reduce(Timestamp::min)
    }
}
