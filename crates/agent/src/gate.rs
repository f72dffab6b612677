//! The one gate: every remote request is run, shown to the person or refused here, and nowhere else.

use super::command::Command;
use super::policy::{self, Policy, RECORD, REQUEST};
use super::proposal::{Play, Proposal, Work};
use super::reach::Reached;
use super::sharing::Scope;
use reenact_model::emulation::Emulation;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::variable::spelling::Syntax;
use reenact_model::{Action, Code, Error, Step, address, text, variable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TabFacts {
    pub id: TabId,
    pub url: String,
    pub title: String,
}

/// What the person saw on a card and said yes to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    /// The origin that the tab was on.
    pub origin: Option<String>,
    /// The hash of its address.
    pub page: Option<u32>,
    /// That origin, and those that the work goes to.
    pub origins: Vec<String>,
    /// Elements as the steps name them, each with what the card showed for it.
    pub pins: Vec<(Element, Element)>,
    /// Why the card asked.
    #[serde(default)]
    pub reason: String,
}

/// What the person has to be asked.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub reason: String,
    pub origins: Vec<String>,
}

#[derive(Debug)]
pub enum Decision {
    Run(Box<Permit>),
    Ask(Question),
    Refuse(Error),
}

/// Leave to do one piece of work. Only `decide` makes one, and the player takes remote work in no other form.
#[derive(Debug)]
pub struct Permit {
    proposal: Proposal,
    tab: Option<TabId>,
    approval: Option<Approval>,
}

fn not_shared(origin: &str) -> Question {
    Question { reason: "It needs a tab or a site that is not shared.".into(), origins: vec![origin.to_owned()] }
}

/// The origins that a play is known to touch. An address with a variable in it is checked when its step comes.
pub(super) fn origins_of(play: &Play, mut here: Option<String>) -> Result<Vec<String>, Error> {
    let mut origins: Vec<String> = here.iter().cloned().collect();
    for reached in play.reach().iter().filter(|reached| reached.step.action.has_address()) {
        let (step, base) = (&reached.step, play.base_url(reached).or(here.as_deref()));
        let path = variable::spelling::fill(step.path.as_deref().unwrap_or_default(), Syntax::Text, |_| "{}".into());
        let is_open = |part: &str| part.contains("{}") || (step.action != Action::Navigate && part.contains('*'));
        // A mock of any host is confined to the shared ones as each request comes.
        if !path.split('/').take(3).any(is_open) {
            let origin = address::origin(&address::resolve(&path, base)?);
            origins.extend(origin.clone().filter(|origin| !origins.contains(origin)));
            if step.action == Action::Navigate {
                here = origin;
            }
        }
    }
    Ok(origins)
}

/// The names that must be in `allowed_actions` for a play. It fails if no agent may do one of its steps.
fn actions_of(play: &Play, policy: &Policy) -> Result<Vec<&'static str>, Error> {
    play.test.check_calls(&|_| true)?;
    let reached = play.reach();
    for Reached { step, test, .. } in reached.iter().filter(|_| !policy.is_test_runner) {
        policy::check_open_to_agents(step, play.stored || !test.details.id.is_empty())?;
    }
    let adds_headers = play.test.details.emulate.as_ref().is_some_and(Emulation::sends_headers);
    let of_steps = reached.iter().flat_map(|reached| policy::actions_of(&reached.step));
    Ok(of_steps.chain(adds_headers.then_some(REQUEST)).collect())
}

/// `tab` is where the work would happen: none if it needs no tab, or opens its own.
pub fn decide(scope: Scope<'_>, proposal: &Proposal, tab: Option<&TabFacts>, approval: Option<&Approval>) -> Decision {
    judge(scope, proposal, tab, approval).unwrap_or_else(Decision::Refuse)
}

fn judge(
    scope: Scope<'_>,
    proposal: &Proposal,
    tab: Option<&TabFacts>,
    approval: Option<&Approval>,
) -> Result<Decision, Error> {
    let (id, here) = (tab.map(|tab| tab.id), tab.and_then(|tab| address::origin(&tab.url)));
    let forbidden = |message: &str| Err(Error::new(Code::Forbidden, message));
    let objection = |actions: &mut dyn Iterator<Item = &str>| scope.policy.objection(&proposal.types, actions);
    let (origins, objection) = match &proposal.work {
        Work::Stored { .. } => return Err(Error::new(Code::NoSuchTest, "The test has not been read.")),
        Work::Classify(_) => {
            let reason = "It proposes metadata for the current test. Nothing runs.".into();
            return Ok(Decision::Ask(Question { reason, origins: Vec::new() }));
        }
        Work::Command(Command::CloseTab { tab_id }) if !scope.sharing.owns(*tab_id) => {
            return forbidden("An agent closes only the tabs that it opened.");
        }
        Work::Command(Command::SetViewport { .. }) if !id.is_some_and(|tab| scope.sharing.owns(tab)) => {
            return forbidden("An agent resizes only the tabs that it opened.");
        }
        Work::Command(Command::CloseTab { .. } | Command::SetViewport { .. }) => (Vec::new(), None),
        _ if tab.is_some_and(|tab| address::check_page(&tab.url).is_err()) => {
            return Err(Error::new(Code::PageOffLimits, "Agents work in http and https pages only."));
        }
        Work::Play(play) => {
            let actions = actions_of(play, scope.policy)?;
            (origins_of(play, here.clone())?, objection(&mut actions.into_iter()))
        }
        Work::Command(Command::StartRecording { .. } | Command::StopRecording { .. }) => {
            (here.iter().cloned().collect(), objection(&mut [RECORD].into_iter()))
        }
        // To share a tab is to let it be read.
        Work::Command(_) => (here.iter().cloned().collect(), None),
    };
    let unshared = origins.iter().find(|origin| !scope.covers(id, origin)).map(|origin| not_shared(origin).reason);
    let permit = || Permit { proposal: proposal.clone(), tab: id, approval: approval.cloned() };
    match (approval, proposal.stale.clone().or(objection).or(unshared)) {
        (Some(approval), _) if !origins.is_empty() && approval.origin != here => {
            forbidden("The tab has left the site that the card showed.")
        }
        (Some(approval), _) if !approval.pins.is_empty() && approval.page != tab.map(|tab| text::hash(&tab.url)) => {
            forbidden("The tab has left the page that the card showed.")
        }
        (Some(_), _) | (None, None) => Ok(Decision::Run(Box::new(permit()))),
        (None, Some(reason)) => Ok(Decision::Ask(Question { reason, origins })),
    }
}

impl Permit {
    pub fn proposal(&self) -> &Proposal {
        &self.proposal
    }

    pub fn tab(&self) -> Option<TabId> {
        self.tab
    }

    pub fn approval(&self) -> Option<&Approval> {
        self.approval.as_ref()
    }

    fn approves(&self, origin: &str) -> bool {
        self.approval.as_ref().is_some_and(|approval| approval.origins.iter().any(|seen| seen == origin))
    }

    /// Asked before each step, for its tab and for each frame on the way to its element.
    pub fn may_touch(&self, scope: Scope<'_>, tab: TabId, origin: &str) -> Result<(), Question> {
        if self.approves(origin) || scope.covers(Some(tab), origin) { Ok(()) } else { Err(not_shared(origin)) }
    }

    /// Asked before each step, since the policy may have changed, and for what a step turns out to cause.
    pub fn may_do<'a>(&self, scope: Scope<'_>, actions: impl IntoIterator<Item = &'a str>) -> Result<(), Question> {
        let objection = self.approval.is_none().then(|| scope.policy.objection(&self.proposal.types, actions));
        objection.flatten().map_or(Ok(()), |reason| Err(Question { reason, origins: Vec::new() }))
    }

    /// Whether what is on this origin in a tab, or without one in a stored test, may leave the browser. To approve
    /// a step is not to show the page; to approve a request to read is.
    pub fn may_read(&self, scope: Scope<'_>, tab: Option<TabId>, origin: &str) -> bool {
        let asked_to_read = matches!(&self.proposal.work, Work::Command(command)
            if command.reads_page() || matches!(command, Command::GetTest { .. } | Command::Export { .. } | Command::Edit(_)));
        scope.covers(tab, origin) || (asked_to_read && self.approves(origin))
    }

    /// Asked once it is known what an edit of a test would do. `objection` says how it weakens the test. An approval
    /// counts only if its card said just that.
    pub fn may_edit(&self, scope: Scope<'_>, objection: Option<String>) -> Result<(), Question> {
        let Work::Command(Command::Edit(request)) = &self.proposal.work else { return Ok(()) };
        let is_given = request.test.is_some();
        let is_allowed = |actions: &[&str]| scope.policy.objection(&self.proposal.types, actions.iter().copied());
        let reason = match objection {
            Some(_) if is_given && request.may_weaken => None,
            Some(objection) => is_allowed(&[RECORD, policy::WEAKEN]).map(|_| objection),
            None => is_allowed(&[RECORD]).filter(|_| !is_given && self.approval.is_none()),
        };
        let origins = self.approval.iter().flat_map(|approval| approval.origins.clone()).collect();
        match reason.filter(|reason| self.approval.as_ref().is_none_or(|approval| approval.reason != *reason)) {
            Some(reason) => Err(Question { reason, origins }),
            None => Ok(()),
        }
    }

    pub fn may_close(&self, scope: Scope<'_>, tab: TabId) -> bool {
        scope.sharing.owns(tab)
    }

    /// The step with the elements that the card showed for it.
    pub fn pinned(&self, step: &Step) -> Option<Step> {
        let pins = &self.approval.as_ref()?.pins;
        let pin = |named: &Element| pins.iter().find(|(key, _)| key == named).map(|(_, shown)| shown.clone());
        let mut step = step.clone();
        step.set_element(pin(&step.element()?)?);
        if let Action::Drag(drag) = &mut step.action {
            drag.to = drag.to.as_ref().map(|to| pin(to).unwrap_or_else(|| to.clone()));
        }
        Some(step)
    }
}
