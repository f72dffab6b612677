//! A request that waits for the person: what they are shown, and what they can answer.

use super::gate::{self, Approval, TabFacts};
use super::proposal::{Kind, Proposal, Work};
use super::reach::Reached;
use reenact_model::classification::Classification;
use reenact_model::json::Unknown;
use reenact_model::locator::Element;
use reenact_model::sentence::{self, Sentence, Span};
use reenact_model::step::Scalar;
use reenact_model::test::{Details, TestType};
use reenact_model::time::Timestamp;
use reenact_model::{Action, Code, Error, Step, Test};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const MOST_CARDS: usize = 200;
pub const LIFE_MS: f64 = 15.0 * 60_000.0;
/// How many of a card's steps come with `info`. The `card` operation gives them all.
const LINES_SHOWN: usize = 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub since: Timestamp,
    pub reason: String,
    pub tab: Option<TabFacts>,
    /// The tab is the agent's own, so a yes shares it.
    pub owned: bool,
    /// What a yes would be a yes to.
    pub terms: Approval,
    /// Whether its elements have been looked for. It is not shown before.
    pub ready: bool,
    /// The variables that have no value, each with whether it is a secret.
    pub missing: Vec<(String, bool)>,
    pub confirmations: u8,
    /// The first confirmation asked to share the card's origins. Nothing is shared before the last.
    #[serde(default)]
    pub grant_site: bool,
    /// The elements that were found for the person's edits. They count only once an edit is accepted or saved.
    #[serde(default)]
    pub draft_pins: Vec<(Element, Element)>,
}

/// A card that the person accepted, and whose work then failed or was refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedCard {
    pub id: String,
    pub session: Option<String>,
    /// What it was to do.
    pub task: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accept,
    Save,
    Reject,
    /// Takes a `FailedCard` off the screen.
    Dismiss,
}

/// The fields of the `decide` operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub id: String,
    /// Needed only where two live sessions use one call id.
    pub session: Option<String>,
    pub decision: Verdict,
    pub steps: Option<Vec<Value>>,
    /// Any of a test's fields but its steps.
    pub metadata: Option<Unknown>,
    #[serde(default)]
    pub variables: BTreeMap<String, Scalar>,
    /// Share the card's origins until the browser closes. Only the last confirmation counts.
    #[serde(default)]
    pub grant_site: bool,
}

impl Answer {
    pub fn new(id: &str, session: Option<String>, decision: Verdict) -> Self {
        Self { id: id.into(), session, decision, steps: None, metadata: None, variables: [].into(), grant_site: false }
    }

    /// What an agent proposed for the current test, as the person has left its form.
    pub fn adopted(&self, proposed: &Classification) -> Result<Classification, Error> {
        let mut fields = json!(proposed);
        fields.as_object_mut().into_iter().for_each(|all| all.extend(self.metadata.clone().unwrap_or_default()));
        super::proposal::classification(fields)
    }

    /// The proposal's work with the person's edits, if they changed anything.
    pub(super) fn edited(&self, proposal: &Proposal) -> Result<Option<Work>, Error> {
        if self.steps.is_none() && (self.metadata.is_none() || matches!(proposal.work, Work::Classify(_))) {
            return Ok(None);
        }
        let no_steps = || Error::new(Code::InvalidRequest, "This request has no steps to edit.");
        let mut play = proposal.play().ok_or_else(no_steps)?.clone();
        let mut fields = json!(play.test);
        fields.as_object_mut().into_iter().for_each(|all| all.extend(self.metadata.clone().unwrap_or_default()));
        if let Some(steps) = &self.steps {
            let done = play.test.steps.iter().take(play.from).map(|step| json!(step));
            fields["steps"] = done.chain(steps.iter().cloned()).collect();
        }
        fields["id"] = json!(play.test.details.id);
        let before = std::mem::replace(&mut play.test, Test::read(fields)?);
        Ok((before != play.test).then(|| Work::Play(Box::new(play))))
    }
}

/// A card as the popup and the side panel show it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CardView {
    pub id: String,
    pub session: Option<String>,
    pub kind: Kind,
    #[serde(rename = "test_type")]
    pub test_type: TestType,
    pub title: Option<String>,
    pub explain: Option<String>,
    pub confidence: Option<f64>,
    pub reason: String,
    pub tab: Option<TabFacts>,
    pub owned: bool,
    pub origins: Vec<String>,
    pub lines: Vec<CardLine>,
    /// How many lines there are in all.
    pub length: usize,
    /// Whether it has steps, which can be edited and saved.
    pub plays: bool,
    /// What it proposes for the current test, if that is all it does.
    pub classification: Option<Classification>,
    /// What its type does beside the steps.
    pub effects: Vec<String>,
    pub missing: Vec<(String, bool)>,
    /// The secrets that it types and the browser has values for, which the person may give anew.
    pub kept_secrets: Vec<String>,
    pub confirmations: u8,
    pub confirmations_needed: u8,
    /// The first confirmation asked to share its origins.
    pub grant_site: bool,
    pub expires: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CardLine {
    pub sentence: Sentence,
    /// The step has an element, and it is not on the page yet.
    pub unseen: bool,
}

fn effects(details: &Details) -> Vec<String> {
    let fault = details.chaos_config.as_ref().map(|config| format!("It injects {}.", config.in_words()));
    let headers = details.emulate.as_ref().filter(|emulation| emulation.sends_headers());
    fault
        .into_iter()
        .chain(headers.map(|_| "It adds headers of its own to the page's requests.".into()))
        .chain((details.test_type == TestType::Security).then(|| reenact_model::security::WARNING.into()))
        .collect()
}

/// How many of these steps come before the first that is sure to leave the page. Only their elements can be pinned.
pub fn steps_on_page(steps: &[Step]) -> usize {
    let leaves = |step: &Step| {
        matches!(step.action, Action::Navigate | Action::Back | Action::Forward | Action::Tab { .. })
            // Whether and how often their steps run is not known yet.
            || matches!(step.action, Action::Call(_) | Action::If(_) | Action::Repeat(_))
    };
    steps.iter().position(leaves).unwrap_or(steps.len())
}

impl Card {
    fn kept_secrets(&self, proposal: &Proposal) -> Vec<String> {
        let Some(play) = proposal.play() else { return Vec::new() };
        let is_asked_for = |name: &String| self.missing.iter().any(|(missing, _)| missing == name);
        let is_kept =
            |name: &String| play.test.is_secret(name) && !is_asked_for(name) && !proposal.values.contains_key(name);
        reenact_model::test::variables_used(&play.steps()).into_iter().filter(is_kept).collect()
    }

    /// Puts the person's edit in the place of the proposal's work, and makes the card's terms those of the edit.
    pub(super) fn take_edit(&mut self, proposal: &mut Proposal, work: Work) -> Result<(), Error> {
        if let (Work::Play(edited), Some(proposed)) = (&work, proposal.play()) {
            let visited = gate::origins_of(edited, self.terms.origin.clone())?;
            let replaced = gate::origins_of(proposed, self.terms.origin.clone()).unwrap_or_default();
            // What is left was found out while the work ran, such as the origin of a frame.
            self.terms.origins.retain(|origin| !visited.contains(origin) && !replaced.contains(origin));
            self.terms.origins.splice(..0, visited);
        }
        self.terms.pins.append(&mut self.draft_pins);
        // A confirmation was for the steps as they stood.
        self.confirmations = 0;
        proposal.set_work(work);
        Ok(())
    }

    /// What the sender is told, which says nothing of the page.
    pub fn notice(&self) -> Value {
        json!({ "card": true, "reason": self.reason, "expires": (self.since + LIFE_MS).whole_ms() })
    }

    pub fn pin(&self, step: &Step) -> Option<&Element> {
        let named = step.element()?;
        self.terms.pins.iter().find(|(key, _)| *key == named).map(|(_, shown)| shown)
    }

    /// The step with the element that was found for it.
    pub fn shown(&self, step: &Step) -> Step {
        let mut shown = step.clone();
        self.pin(step).into_iter().for_each(|element| shown.set_element(element.clone()));
        shown
    }

    /// With `whole`, all its lines.
    pub fn view(&self, proposal: &Proposal, confirmations_needed: u8, whole: bool) -> CardView {
        let steps = proposal.play().map(|play| play.steps()).unwrap_or_default();
        let on_page = steps_on_page(&steps);
        let reached = proposal.play().map(|play| play.reach()).unwrap_or_default();
        let line = |(at, Reached { step, within, .. }): (usize, &Reached<'_>)| {
            let is_shown = at < on_page && self.pin(step).is_some();
            let mut sentence = sentence::step_in_full(&if is_shown { self.shown(step) } else { step.clone() });
            sentence.0.splice(..0, (!within.is_empty()).then(|| Span::Words(within.clone())));
            CardLine { sentence, unseen: !is_shown && step.element().is_some() }
        };
        let listed = reached.iter().filter(|reached| !reached.is_condition);
        let words = |words: String| vec![CardLine { sentence: Sentence(vec![Span::Words(words)]), unseen: false }];
        let lines = match &proposal.work {
            Work::Command(command) => words(command.in_words()),
            _ => listed.take(if whole { usize::MAX } else { LINES_SHOWN }).enumerate().map(line).collect(),
        };
        let title = proposal.play().map(|play| play.test.details.title.clone());
        CardView {
            id: proposal.route.id.clone(),
            session: proposal.route.session.clone(),
            kind: proposal.kind,
            test_type: proposal.test_type(),
            title: title.filter(|title| *title != Test::default().details.title),
            explain: proposal.meta.explain.clone(),
            confidence: proposal.meta.confidence,
            reason: self.reason.clone(),
            tab: self.tab.clone(),
            owned: self.owned,
            origins: self.terms.origins.clone(),
            length: steps.len().max(lines.len()),
            lines,
            plays: proposal.play().is_some(),
            classification: if let Work::Classify(proposed) = &proposal.work { Some(*proposed.clone()) } else { None },
            effects: proposal.play().map(|play| effects(&play.test.details)).unwrap_or_default(),
            missing: self.missing.clone(),
            kept_secrets: self.kept_secrets(proposal),
            confirmations: self.confirmations,
            confirmations_needed,
            grant_site: self.grant_site,
            expires: self.since + LIFE_MS,
        }
    }
}
