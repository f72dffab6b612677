//! Asking the person, and taking their answer.

use super::{Effect, Job, JobId, Phase, Scheduler, in_words};
use crate::audit::Kind;
use crate::card::{Answer, Card, CardView, FailedCard, MOST_CARDS, Verdict, steps_on_page};
use crate::gate::{self, Approval, Question, TabFacts};
use crate::policy::Policy;
use crate::proposal::{Kind as RequestKind, Proposal, Route, Work};
use crate::wire::{Report, Status};
use reenact_model::locator::Element;
use reenact_model::time::Timestamp;
use reenact_model::{Action, Code, Error, Step, Test, address, text, variable};
use reenact_protocol::outline::REF_PREFIX;
use serde_json::json;

const MOST_FAILED_CARDS: usize = 20;
const MOST_DRAFT_PINS: usize = 200;

/// Whether a saved step is better off with the element that its card showed than with what the agent wrote.
fn takes_pin(step: &Step) -> bool {
    let has_fingerprint = step.target.as_ref().is_some_and(|target| target.fingerprint.is_some());
    // A locator made of an element's text would only repeat what is asserted, and one element is not a count.
    !has_fingerprint && !matches!(&step.action, Action::Assert(check) if !check.kind.is_about_state())
}

fn confirmations_needed(job: &Job, policy: &Policy) -> u8 {
    1 + u8::from(policy.sensitive(&job.proposal.types).is_some() && !matches!(job.proposal.work, Work::Classify(_)))
}

impl Scheduler {
    pub(super) fn cards(&self) -> impl Iterator<Item = (JobId, &Job, &Card)> {
        self.jobs().filter_map(
            |(job_id, job)| if let Phase::Asking(card) = &job.phase { Some((job_id, job, &**card)) } else { None },
        )
    }

    pub fn views(&self, policy: &Policy) -> Vec<CardView> {
        let shown = self.cards().filter(|(.., card)| card.ready);
        shown.map(|(_, job, card)| card.view(&job.proposal, confirmations_needed(job, policy), false)).collect()
    }

    /// The card with this id, with all its lines.
    pub fn card(&self, id: &str, session: Option<&str>, policy: &Policy) -> Result<(JobId, &Card, CardView), Error> {
        let meant = |job: &Job| {
            job.proposal.route.id == id && (session.is_none() || job.proposal.route.session.as_deref() == session)
        };
        let found = self
            .cards()
            .filter(|(_, job, card)| card.ready && meant(job))
            .min_by_key(|(_, job, _)| job.proposal.route.session.is_some());
        let gone = || {
            Error::new(
                Code::InvalidRequest,
                format!("No card {id} is waiting. It was answered, withdrawn or has expired."),
            )
        };
        let (job_id, job, card) = found.ok_or_else(gone)?;
        Ok((job_id, card, card.view(&job.proposal, confirmations_needed(job, policy), true)))
    }

    pub(super) fn ask(
        &mut self,
        job_id: JobId,
        question: Question,
        tab: Option<TabFacts>,
        policy: &Policy,
        now: Timestamp,
    ) {
        let Question { reason, origins } = question;
        if policy.unattended {
            let message = format!("{reason} That takes a person's approval, and no one is at this browser.");
            return self.end(job_id, Status::Refused, Code::Forbidden, &message);
        }
        if self.cards().count() >= MOST_CARDS {
            return self.end(
                job_id,
                Status::Refused,
                Code::LimitExceeded,
                "The limit of 200 waiting cards is reached.",
            );
        }
        let Some(job) = self.jobs.get_mut(&job_id) else { return };
        let page = tab.as_ref().map(|tab| text::hash(&tab.url));
        let terms = Approval {
            origin: tab.as_ref().and_then(|tab| address::origin(&tab.url)),
            page,
            origins,
            pins: Vec::new(),
            reason: reason.clone(),
        };
        let (route, details) =
            (job.proposal.route.clone(), json!({ "by": "policy", "decision": "ask", "reason": reason }));
        (job.tab, job.approval) = (tab.as_ref().map(|tab| tab.id), None);
        let owned = job.tab.is_some_and(|tab| self.state.sharing.owns(tab));
        job.phase = Phase::Asking(Box::new(Card { since: now, reason, tab, owned, terms, ..Card::default() }));
        self.audit_about(Kind::Decision, &route, details);
        self.effects.extend([Effect::Store(job_id), Effect::Preview(job_id)]);
    }

    /// Running work has come to something that it has no leave for. The rest, from step `from` on, becomes a card.
    pub fn escalate(
        &mut self,
        job_id: JobId,
        from: usize,
        mut question: Question,
        tab: Option<TabFacts>,
        policy: &Policy,
        now: Timestamp,
    ) {
        let here = tab.as_ref().and_then(|tab| address::origin(&tab.url));
        if let Some(Work::Play(play)) = self.jobs.get_mut(&job_id).map(|job| &mut job.proposal.work) {
            play.from = from;
            play.new_tab &= tab.is_none();
            let known = gate::origins_of(play, here).unwrap_or_default();
            question.origins.retain(|origin| !known.contains(origin));
            question.origins.splice(..0, known);
        }
        self.ask(job_id, question, tab, policy, now);
    }

    /// Answers `Effect::Preview`.
    pub fn previewed(&mut self, job_id: JobId, pins: Vec<(Element, Element)>, missing: Vec<(String, bool)>) {
        let Some(Job { phase: Phase::Asking(card), proposal, .. }) = self.jobs.get_mut(&job_id) else { return };
        (card.terms.pins, card.missing, card.ready) = (pins, missing, true);
        let (route, report) = (proposal.route.clone(), Report::pending(Some(card.notice())));
        self.effects.extend([Effect::Report { route, digest: None, report }, Effect::Store(job_id)]);
    }

    /// A card and its proposal as they would be with the edits in `answer`. The card itself stays as it is.
    pub fn draft(&self, answer: &Answer, policy: &Policy) -> Result<(Card, Proposal), Error> {
        let (job_id, card, _) = self.card(&answer.id, answer.session.as_deref(), policy)?;
        let job = self.job(job_id).ok_or_else(|| Error::new(Code::InvalidRequest, "The card is gone."))?;
        let (mut card, mut proposal) = (card.clone(), job.proposal.clone());
        if let Some(work) = answer.edited(&proposal)? {
            card.take_edit(&mut proposal, work)?;
        }
        Ok((card, proposal))
    }

    /// Keeps the elements that were found for an edit, so that accepting the edit holds for just those.
    pub fn draft_previewed(&mut self, job_id: JobId, pins: Vec<(Element, Element)>) {
        let Some(Job { phase: Phase::Asking(card), .. }) = self.jobs.get_mut(&job_id) else { return };
        card.draft_pins.extend(pins);
        card.draft_pins.drain(..card.draft_pins.len().saturating_sub(MOST_DRAFT_PINS));
        self.effects.push(Effect::Store(job_id));
    }

    pub(super) fn note_failure(&mut self, proposal: &Proposal, message: &str) {
        let title = proposal.play().map(|play| &play.test.details.title);
        let task = match (title.filter(|title| **title != Test::default().details.title), in_words(proposal).as_slice())
        {
            (Some(title), _) => title.clone(),
            (None, [only]) => only.clone(),
            (None, steps) => proposal.meta.explain.clone().unwrap_or_else(|| steps.join(", ")),
        };
        let Route { id, session } = proposal.route.clone();
        let failed = &mut self.state.failed_cards;
        failed.push(FailedCard { id, session, task: text::shorten(&task, 120), message: message.to_owned() });
        failed.drain(..failed.len().saturating_sub(MOST_FAILED_CARDS));
    }

    /// Gives the person the whole reason for a failure of which the sender was told less.
    pub fn explain_failure(&mut self, route: &Route, message: &str) {
        let is_meant = |failed: &&mut FailedCard| failed.id == route.id && failed.session == route.session;
        if let Some(failed) = self.state.failed_cards.iter_mut().rfind(is_meant) {
            failed.message = message.to_owned();
        }
    }

    fn dismiss_failure(&mut self, id: &str, session: Option<&str>) {
        self.state.failed_cards.retain(|failed| failed.id != id || failed.session.as_deref() != session);
    }

    /// The test that saving a card would make.
    pub fn as_test(&self, answer: &Answer, policy: &Policy) -> Result<Test, Error> {
        let (card, proposal) = self.draft(answer, policy)?;
        let invalid = |message: &str| Error::new(Code::InvalidRequest, message);
        let play = proposal.play().ok_or_else(|| invalid("This request has no steps to save."))?;
        let mut test = play.test.clone();
        let by_ref = |step: &Step| step.path.as_ref().is_some_and(|path| path.starts_with(REF_PREFIX));
        test.steps.iter_mut().filter(|step| by_ref(step)).for_each(|step| *step = card.shown(step));
        // The same path may mean another element on another page.
        let previewed = test.steps.iter_mut().skip(play.from).filter(|step| !step.disabled);
        let on_page = if play.test.details.setup.is_empty() { steps_on_page(&play.steps()) } else { 0 };
        for step in previewed.take(on_page).filter(|step| takes_pin(step)) {
            *step = card.shown(step);
        }
        test.details.flows.retain(|name, _| !play.library_flows.contains(name));
        if test.every_step().iter().any(by_ref) {
            return Err(invalid("A step names its element by a ref that is no longer on the page."));
        }
        let details = &mut test.details;
        details.base_url = details.base_url.take().or(card.terms.origins.first().cloned());
        let start = card.tab.as_ref().filter(|_| play.from == 0 && play.opening_step().is_none());
        if let Some(tab) =
            start.filter(|tab| address::origin(&tab.url).is_some() && proposal.kind != RequestKind::Assertions)
        {
            let opening = Step::navigate(variable::escape(&address::relative(&tab.url, details.base_url.as_deref())));
            (if details.setup.is_empty() { &mut test.steps } else { &mut details.setup }).insert(0, opening);
        }
        details.intent = details.intent.take().or(proposal.meta.explain.clone());
        details.confidence = details.confidence.or(proposal.meta.confidence);
        if details.test_type == Default::default() {
            details.test_type = proposal.test_type();
        }
        let is_untitled = details.title == Test::default().details.title;
        if let Some(explain) = proposal.meta.explain.filter(|_| is_untitled) {
            details.take_title_from(&explain);
        }
        Ok(test)
    }

    /// Takes the person's answer. For `save`, `saved` is the id under which `as_test` has been stored.
    pub fn answer(&mut self, answer: Answer, saved: Option<String>, policy: &Policy) -> Result<(), Error> {
        if answer.decision == Verdict::Dismiss {
            self.dismiss_failure(&answer.id, answer.session.as_deref());
            return Ok(());
        }
        let (job_id, ..) = self.card(&answer.id, answer.session.as_deref(), policy)?;
        let Some(job) = self.jobs.get_mut(&job_id) else { return Ok(()) };
        let edited = if answer.decision == Verdict::Accept { answer.edited(&job.proposal)? } else { None };
        let Phase::Asking(card) = &mut job.phase else { return Ok(()) };
        let mut details = json!({ "by": "person", "decision": answer.decision });
        if let Some(work) = edited {
            card.take_edit(&mut job.proposal, work)?;
            details["steps"] = json!(in_words(&job.proposal));
        }
        card.confirmations += 1;
        card.grant_site = answer.grant_site;
        card.missing.retain(|(name, _)| !answer.variables.contains_key(name));
        if let Work::Play(play) = &mut job.proposal.work {
            play.answered |= !answer.variables.is_empty();
        }
        job.proposal.values.extend(answer.variables);
        let (route, terms, confirmations) = (job.proposal.route.clone(), card.terms.clone(), card.confirmations);
        let (needed, classifies) = (confirmations_needed(job, policy), matches!(job.proposal.work, Work::Classify(_)));
        details["confirmation"] = json!((needed > 1 && answer.decision == Verdict::Accept).then_some(confirmations));
        if answer.decision == Verdict::Accept && confirmations >= needed {
            (job.phase, job.approval) = (Phase::Queued { screened: false }, Some(terms.clone()));
        }
        self.audit_about(Kind::Decision, &route, details);
        self.effects.push(Effect::Store(job_id));
        match answer.decision {
            Verdict::Accept | Verdict::Save if classifies => {
                let report =
                    Report { status: Status::Executed, result: Some(json!({ "test_id": saved })), error: None };
                self.finish(job_id, report, &[]);
            }
            Verdict::Accept if answer.grant_site && confirmations >= needed => {
                self.audit(Kind::Sharing, json!({ "granted": terms.origins }));
                self.state.sharing.grant(terms.origins);
            }
            Verdict::Accept | Verdict::Dismiss => {}
            Verdict::Reject => self.end(job_id, Status::Rejected, Code::Rejected, "The person rejected it."),
            Verdict::Save => {
                let error = Error::new(Code::Rejected, "The person saved it as a test, and did not run it.");
                let result = Some(json!({ "saved": true, "test_id": saved }));
                self.finish(job_id, Report { result, ..Report::ended(Status::Rejected, error) }, &[]);
            }
        }
        Ok(())
    }
}
