//! Waits for a step's effect, and judges the step by it. See docs/effects.md.

use crate::Player;
use crate::driver::PAGE_TIMEOUT_MS;
use crate::hooks::StepPlace;
use crate::plan::RunMode;
use crate::tab_state::tab_crashed;
use reenact_model::effect::derive::{Aftermath, TYPING_REACH, typed_lately};
use reenact_model::effect::judge::{Evidence, Verdict, sought};
use reenact_model::effect::observed::{Change, Request, Sight, What};
use reenact_model::effect::restless::Inputs;
use reenact_model::effect::{Effect, Fact, FactKind, follows};
use reenact_model::time::Timestamp;
use reenact_model::{Action, Error, Step};
use reenact_protocol::page::Frame;
use reenact_protocol::request;

/// The first looks come quickly, since most effects do.
const SHORTEST_PAUSE_MS: f64 = 4.0;
const LONGEST_PAUSE_MS: f64 = 50.0;
/// How long a page must be still before what followed a step is taken to be complete.
const LEARNING_QUIET_MS: f64 = 700.0;
const MOST_CHANGES: usize = 2000;

#[derive(Clone)]
pub(crate) struct Judging {
    /// With values in place of its variables, but for secrets.
    step: Step,
    typed: Vec<String>,
    known_errors: Vec<Fact>,
    /// When the step before was judged, if it was.
    since: Option<Timestamp>,
    opens_dialog: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Baseline {
    frame: Frame,
    at: Timestamp,
    documents: u32,
    downloads: u32,
}

/// What has been seen of one step.
struct Observation<'a> {
    judging: &'a Judging,
    baseline: Baseline,
    acted: Timestamp,
    effect: Effect,
    sight: Option<Sight>,
    requests: Vec<Request>,
    has_loaded: bool,
    has_downloaded: bool,
}

impl Observation<'_> {
    fn evidence(&self, now: Timestamp) -> Evidence<'_> {
        Evidence {
            step: &self.judging.step,
            effect: &self.effect,
            known_errors: &self.judging.known_errors,
            since: self.judging.since.unwrap_or(self.baseline.at),
            began: self.baseline.at,
            acted: self.acted,
            now,
            typed: &self.judging.typed,
            sight: self.sight.as_ref(),
            requests: &self.requests,
            has_loaded: self.has_loaded,
            has_downloaded: self.has_downloaded,
        }
    }

    /// The effect that a recording would have made of it.
    fn as_effect(&self, now: Timestamp) -> Effect {
        let (evidence, download) = (self.evidence(now), Change { at: self.acted, source: 0, what: What::Download });
        let mut changes = evidence.own_changes();
        // On playback any mutation counts as that.
        changes.retain(|change| change.what != What::Redrawn);
        changes.extend(self.has_downloaded.then_some(&download));
        let mut requests = Inputs(&[self.baseline.at, self.acted]).without_polls(&self.requests);
        requests.retain(|request| request.began >= self.baseline.at);
        let step = &Step { leads_to: None, ..self.judging.step.clone() };
        let mut effect = Aftermath { step, typed: &self.judging.typed, acted: self.acted, changes, requests }.effect();
        effect.extend(self.effect.iter().filter(|fact| fact.kind == FactKind::Press).cloned());
        // Once accepted it is known, whichever step sent it.
        let error = evidence.server_error();
        effect.extend(error.filter(|error| effect.iter().all(|fact| fact.kind != error.kind)));
        effect
    }
}

impl Player {
    /// Keyboard, security and chaos runs do other things than the recording did, and so expect other effects.
    fn judges_effects(&self) -> bool {
        self.plan.mode == RunMode::Plain && self.plan.fault.is_none()
    }

    /// Whether the run has a use for the tab's requests.
    pub(crate) fn needs_requests(&self) -> bool {
        self.judges_effects() && (self.plan.has_effects || self.options.learns_effects)
    }

    /// Decides whether the step that is about to be played is judged.
    pub(crate) fn prepare_judging(&self, step: &Step, place: Option<StepPlace>, opens_dialog: bool) {
        let is_watched = step.effect.is_some() || (self.options.learns_effects && follows(&step.action));
        let since = self.step.judged_at.take();
        let mut recent = self.recent.borrow_mut();
        recent.push_back(Step::new(step.action.clone()));
        if recent.len() > TYPING_REACH {
            recent.pop_front();
        }
        let judging = (place.is_some() && is_watched && self.judges_effects()).then(|| {
            let mut step = step.clone();
            let is_mocked = |fact: &Fact| matches!(&fact.kind, FactKind::Request { method, path, .. } if self.is_mocked(method, path));
            // A mock answers otherwise on purpose, and the page then shows other things.
            if let Some(effect) = step.effect.as_mut().filter(|effect| effect.iter().any(is_mocked)) {
                effect.retain(|fact| matches!(fact.kind, FactKind::Holds | FactKind::Press));
            }
            Judging { step, typed: typed_lately(recent.iter()), known_errors: self.plan.known_errors.clone(), since, opens_dialog }
        });
        self.step.judging.replace(judging);
        if !matches!(step.action, Action::Dialog { .. }) {
            self.step.baseline.take();
        }
    }

    pub(crate) fn is_judging(&self) -> bool {
        self.step.judging.borrow().is_some()
    }

    /// Whether the step's release must reach its element. It need not where the page acts on the press.
    pub(crate) fn needs_whole_click(&self) -> bool {
        let judging = self.step.judging.borrow();
        let effect =
            judging.as_ref().and_then(|judging| judging.step.effect.as_ref().filter(|_| !judging.opens_dialog));
        effect.is_some_and(|effect| effect.iter().all(|fact| fact.kind != FactKind::Press))
    }

    /// Notes how things stand, and returns the request that has the frame do the same if that is needed.
    fn take_baseline(&self, frame: Frame, held: bool) -> Option<request::Watch> {
        let judging = self.step.judging.borrow();
        let Judging { step, opens_dialog, .. } = judging.as_ref()?;
        let (documents, downloads) = self.with_tab(|tab| (tab.documents, tab.downloads));
        let at = self.now();
        self.step.baseline.set(Some(Baseline { frame, at, documents, downloads }));
        let loads = |effect: &Effect| effect.iter().any(|fact| matches!(fact.kind, FactKind::Loads { .. }));
        let leaves_page =
            matches!(step.action, Action::Navigate | Action::Reload) && step.effect.as_ref().is_none_or(loads);
        let has_facts = *opens_dialog || step.effect.as_ref().is_none_or(|effect| !effect.is_empty());
        (has_facts && !leaves_page).then_some(request::Watch { step: at, held })
    }

    /// For a step that is about to act on the element that a frame holds.
    pub(crate) fn watch_element(&self, frame: Frame) {
        if let Some(watch) = self.take_baseline(frame, true) {
            self.driver.notify(frame, watch);
        }
    }

    /// For a step that has no element.
    pub(crate) async fn watch_page(&self) {
        let frame = Frame::top(self.tab());
        if let Some(watch) = self.take_baseline(frame, false)
            && self.may_read(&self.current_address().await).await
            && let Err(error) = self.driver.call_or_inject(frame, watch).await
        {
            log::debug!("a page could not be watched: {:?}", error.code);
        }
    }

    /// Adds what the browser knows.
    fn consult_browser(&self, seen: &mut Observation<'_>) {
        self.with_tab(|tab| {
            let is_navigation = matches!(seen.judging.step.action, Action::Navigate | Action::Reload);
            seen.has_loaded = is_navigation || tab.documents > seen.baseline.documents;
            seen.has_downloaded = tab.downloads > seen.baseline.downloads;
            seen.requests.clone_from(&tab.request_log.0);
        });
        seen.requests.retain(|request| !self.is_mocked(&request.method, &request.path));
    }

    /// Adds what the page shows. Its facts are dropped if its frame has gone or may not be read.
    async fn consult_page(&self, seen: &mut Observation<'_>) {
        if self.with_tab(|tab| tab.loading && tab.parsed_at.is_none()) {
            return;
        }
        let frame = if seen.has_loaded { Frame::top(self.tab()) } else { seen.baseline.frame };
        let must_ask = self.options.authorizer.is_some() || !frame.is_top();
        let origin = if must_ask { self.driver.origin_of(frame).await } else { Some(String::new()) };
        let is_readable = match origin {
            Some(origin) => self.may_read(&origin).await,
            None => false,
        };
        if !is_readable {
            let is_gone =
                |kind: &FactKind| kind.needs_look() || (!frame.is_top() && matches!(kind, FactKind::Loads { .. }));
            return seen.effect.retain(|fact| !is_gone(&fact.kind));
        }
        let look = request::Look { step: seen.baseline.at, sought: sought(&seen.effect, &seen.judging.typed) };
        if let Some(Ok(mut sight)) = self.driver.within(PAGE_TIMEOUT_MS, self.driver.call_or_inject(frame, look)).await
        {
            let mut changes = seen.sight.take().map(|earlier| earlier.changes).unwrap_or_default();
            changes.append(&mut sight.changes);
            changes.truncate(MOST_CHANGES);
            seen.sight = Some(Sight { changes, ..sight });
        }
    }

    fn observation<'a>(&self, judging: &'a Judging) -> Observation<'a> {
        let (documents, downloads) = self.with_tab(|tab| (tab.documents, tab.downloads));
        let unwatched = Baseline { frame: Frame::top(self.tab()), at: self.step.began.get(), documents, downloads };
        let mut effect = judging.step.effect.clone().unwrap_or_default();
        // Without a look at the page as it was, nothing can be said to have changed there.
        effect.retain(|fact| self.step.baseline.get().is_some() || !fact.kind.needs_look());
        let baseline = self.step.baseline.get().unwrap_or(unwatched);
        let (acted, requests) = (self.now(), Vec::new());
        Observation {
            judging,
            baseline,
            acted,
            effect,
            sight: None,
            requests,
            has_loaded: false,
            has_downloaded: false,
        }
    }

    /// For a click that slipped: whether the page has done what it was to do all the same.
    pub(crate) async fn has_had_effect(&self) -> bool {
        let Some(judging) = self.step.judging.borrow().clone() else { return false };
        let mut seen = self.observation(&judging);
        self.consult_browser(&mut seen);
        self.consult_page(&mut seen).await;
        let evidence = seen.evidence(self.now());
        seen.has_loaded || evidence.has_sent_request() || (evidence.has_reacted() && evidence.shows_any_fact())
    }

    pub(crate) async fn wait_for_effect(&self) -> Result<(), Error> {
        let Some(judging) = self.step.judging.borrow().clone() else { return Ok(()) };
        let mut seen = self.observation(&judging);
        let (deadline, is_learning) = (seen.acted + f64::from(self.timeout_ms.get()), judging.step.effect.is_none());
        let mut needs_look = is_learning || seen.effect.iter().any(|fact| fact.kind.needs_look());
        loop {
            let is_last = self.now() >= deadline;
            self.consult_browser(&mut seen);
            if needs_look {
                self.consult_page(&mut seen).await;
                self.consult_browser(&mut seen);
            }
            if self.with_tab(|tab| tab.crashed) {
                return Err(tab_crashed());
            }
            self.step.judged_at.set(Some(self.now()));
            let evidence = seen.evidence(self.now());
            let is_at_rest = || evidence.quiet_since().is_some_and(|since| self.now() - since >= LEARNING_QUIET_MS);
            match evidence.verdict(is_last) {
                Verdict::Met if is_learning && !is_last && (!is_at_rest() || self.with_tab(|tab| tab.loading)) => {}
                Verdict::Met if is_learning => break self.offer(&seen),
                Verdict::Met => break,
                Verdict::Wait => {}
                Verdict::Drift(drift) => {
                    self.step.drift.replace(Some(self.plan.secrets.redact(&drift)));
                    self.note_unmet(&evidence);
                    break self.offer(&seen);
                }
                Verdict::Failed(error) => {
                    let Some(failing) = &self.failing_write else { return Err(error) };
                    failing.noticed_at.borrow_mut().get_or_insert_with(|| self.step.name.borrow().clone());
                    let rest = evidence.uncontradicted();
                    if rest.len() == seen.effect.len() {
                        break self.note_unmet(&evidence);
                    }
                    // The page may yet show what it does after a success.
                    seen.effect = rest;
                    continue;
                }
            }
            // By the time of a verdict, it must be known whether the page has reacted at all.
            needs_look |= self.now() - seen.acted > LONGEST_PAUSE_MS;
            let pause = ((self.now() - seen.acted) / 4.0).clamp(SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS);
            match needs_look {
                true => self.driver.sleep(pause as u32).await,
                false => _ = self.driver.within(pause as u32, self.registry.next_change()).await,
            }
        }
        self.wait_until_usable(seen.baseline.at).await;
        Ok(())
    }

    fn note_unmet(&self, evidence: &Evidence<'_>) {
        if self.failing_write.is_some() {
            self.step.unmet.replace(evidence.unmet());
        }
    }

    fn offer(&self, seen: &Observation<'_>) {
        let mut effect = if seen.judging.opens_dialog { Effect::new() } else { seen.as_effect(self.now()) };
        self.plan.secrets.scrub_effect(&mut effect);
        self.step.offered_effect.replace(Some(effect));
    }
}
