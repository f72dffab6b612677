//! The checks around an agent's step: where it is, what it would cause, and what it did cause.

use super::reading::ReadScope;
use super::run::AgentRun;
use super::{downloads, tabs};
use crate::driver::{driver, registry};
use crate::state::lock_state;
use async_trait::async_trait;
use reenact_agent::gate::Question;
use reenact_agent::policy::{self, CLIPBOARD, DOWNLOAD};
use reenact_agent::scheduler::without_typing;
use reenact_chrome::global::within;
use reenact_chrome::scripting::{self, World};
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::step::Source;
use reenact_model::{Action, Code, Error, Step, address};
use reenact_player::hooks::{Matching, ScreenshotScope};
use reenact_player::plan::RunMode;
use reenact_player::{Authorizer, Player};
use reenact_protocol::outline::REF_PREFIX;
use reenact_protocol::page::{Actionability, Frame, Inspection};
use reenact_protocol::request;

/// How long a page that did not answer the debugger has to show that it is only slow.
const SILENCE_MS: u32 = 4000;
/// Keeps a page from the clipboard for a moment. Run again, it says whether the page has tried meanwhile.
const CLIPBOARD_BAR: &str = "no-clipboard.js";

/// The current step as the page described it, and what was found out about it before it ran.
pub(super) struct AuthorizedStep {
    pub step: Step,
    pub inspection: Inspection,
    pub frame: Frame,
    /// The frame's origin.
    pub origin: String,
}

/// A check of absence or number is about all that its path matches, which may be nothing.
fn is_about_all_matches(step: &Step) -> bool {
    match &step.action {
        Action::Assert(check) => check.is_about_all_matches(),
        Action::Store(store) => store.from == Some(Source::Count),
        _ => false,
    }
}

#[async_trait(?Send)]
impl Authorizer for AgentRun {
    async fn authorize_step(&self, player: &Player, given: &Step) -> Result<Step, Error> {
        if !policy::is_playable(given) {
            return Ok(given.clone());
        }
        let tab = player.tab();
        self.require(policy::actions_of(given)).await?;
        if !given.touches_page() {
            return self.authorize_without_page(player, given).await.map(|()| given.clone());
        }
        check_page_answers(tab).await?;
        let step = self.pin_elements(tab, given).await?;
        let (mut described, mut inspection, mut frame) = (step.clone(), Inspection::default(), Frame::top(tab));
        match step.element().filter(|_| !is_about_all_matches(&step)) {
            Some(element) => {
                let by_keys = player.plan().mode == RunMode::Keyboard;
                let need = Actionability::of(&step.action).filter(|_| !by_keys).unwrap_or(Actionability::Attached);
                let is_described = element.target.fingerprint.is_some();
                (frame, inspection) = player.inspect_element(element, need).await?;
                if !is_described
                    && let Ok(mut found) = driver().call(frame, request::Describe(player.ranking().clone())).await
                {
                    found.target.frames = driver().frame_elements(frame, player.ranking()).await?;
                    described.set_element(found);
                }
            }
            None => self.check_page_of(player, &step).await?,
        }
        if may_reach_other_frames(&step, frame, &inspection).await? {
            for origin in driver().origins(tab).await.into_iter().filter_map(|(_, origin)| origin) {
                self.check_origin(tab, &origin).await?;
            }
        }
        // What is stored can be typed or sent on.
        if matches!(step.action, Action::Store(_))
            && self.private.get()
            && !self.permit.proposal().play().is_some_and(|play| play.stored)
        {
            return Err(Error::new(Code::Forbidden, "An agent stores values from shared pages only."));
        }
        if matches!(step.action, Action::Click(_) | Action::Press { .. }) && inspection.downloads {
            self.require([DOWNLOAD]).await?;
        }
        let origin = driver().origin_of(frame).await.unwrap_or_default();
        self.bar_side_effects(&step, frame, &origin).await;
        self.authorized.replace(Some(AuthorizedStep { step: described, inspection, frame, origin }));
        Ok(step)
    }

    async fn check_origin(&self, tab: TabId, address: &str) -> Result<(), Error> {
        let not_loaded = || Error::new(Code::ElementNotReady, "No web page has loaded there.");
        let origin = address::origin(address).ok_or_else(not_loaded)?;
        let app = lock_state().await;
        self.permit.may_touch(app.scope(), tab, &origin).map_err(|question| self.ask_person(question))?;
        self.private.set(self.private.get() || !self.permit.may_read(app.scope(), Some(tab), &origin));
        Ok(())
    }

    async fn may_read(&self, tab: TabId, origin: &str) -> bool {
        // Asked first, so that a frame which is only looked at makes no card.
        let may_touch = self.permit.may_touch(lock_state().await.scope(), tab, origin).is_ok();
        may_touch && self.check_origin(tab, origin).await.is_ok()
    }

    async fn check_close(&self, tab: TabId) -> Result<(), Error> {
        let may_close = self.permit.may_close(lock_state().await.scope(), tab);
        may_close
            .then_some(())
            .ok_or_else(|| Error::new(Code::Forbidden, "An agent closes only the tabs that it opened."))
    }

    async fn open_tab(&self) -> Result<TabId, Error> {
        tabs::open(false).await
    }

    fn matching(&self) -> Matching {
        match self.permit.approval() {
            _ if self.exact.get() => Matching::Exact,
            // An approval is for the element that was shown.
            Some(_) => Matching::FirstLocator,
            None => Matching::MayHeal,
        }
    }

    fn redact_step(&self, step: &Step) -> Step {
        // A test names its secrets. An agent may have written one out.
        if self.permit.proposal().kind == reenact_agent::proposal::Kind::Run {
            step.clone()
        } else {
            without_typing(step)
        }
    }

    async fn screenshot_scope(&self) -> Box<dyn ScreenshotScope> {
        Box::new(ReadScope::now(&self.permit).await)
    }
}

async fn check_page_answers(tab: TabId) -> Result<(), Error> {
    let was_unresponsive = registry().with_tab(tab, |state| std::mem::take(&mut state.unresponsive));
    if was_unresponsive
        && within(SILENCE_MS, driver().call_or_inject(Frame::top(tab), request::FocusIsInFrame)).await.is_none()
    {
        let message = "The page does not answer. It may show a dialog that only the person can close.";
        return Err(Error::new(Code::UnexpectedDialog, message));
    }
    Ok(())
}

/// Whether a step's input could land in another frame than `frame`.
async fn may_reach_other_frames(step: &Step, frame: Frame, inspection: &Inspection) -> Result<bool, Error> {
    Ok(match &step.action {
        Action::Press { .. } if step.element().is_none() => {
            driver().call_or_inject(frame, request::FocusIsInFrame).await?
        }
        Action::Drag(_) => true,
        Action::Assert(_) | Action::Wait { .. } | reenact_model::logic_actions!() => false,
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Upload { .. }
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Keyword(_)
        | Action::Unsupported { .. } => inspection.holds_frame,
    })
}

impl AgentRun {
    /// The error that stops the step, so that the person can be asked.
    fn ask_person(&self, question: Question) -> Error {
        let error = Error::new(Code::Forbidden, question.reason.clone());
        self.question.replace(Some(question));
        error
    }

    async fn may_do(&self, actions: impl IntoIterator<Item = &'static str>) -> Result<(), Question> {
        self.permit.may_do(lock_state().await.scope(), actions)
    }

    async fn require(&self, actions: impl IntoIterator<Item = &'static str>) -> Result<(), Error> {
        self.may_do(actions).await.map_err(|question| self.ask_person(question))
    }

    /// A request reads its origin, and a mock stands in for one. That takes more than leave to act there.
    async fn authorize_without_page(&self, player: &Player, step: &Step) -> Result<(), Error> {
        let (tab, mut origin) = (player.tab(), String::new());
        if let Some(path) = player.plan().fill(step).path.filter(|_| step.action.has_address()) {
            let address = player.mocked_address(&path).await?;
            let any_site = || Error::new(Code::Forbidden, "An agent's mock must name its site.");
            let named = address::origin(&address).filter(|origin| !origin.contains('*'));
            if named.is_some() || !self.is_test_runner {
                origin = named.ok_or_else(any_site)?;
                if !self.permit.may_read(lock_state().await.scope(), Some(tab), &origin) {
                    return Err(Error::new(
                        Code::Forbidden,
                        format!("An agent's requests and mocks reach shared sites only, and {origin} is none."),
                    ));
                }
            }
        }
        let (inspection, frame) = (Inspection::default(), Frame::top(tab));
        self.authorized.replace(Some(AuthorizedStep { step: step.clone(), inspection, frame, origin }));
        Ok(())
    }

    /// Checks the page of a step that has no one element.
    async fn check_page_of(&self, player: &Player, step: &Step) -> Result<(), Error> {
        let tab = player.tab();
        let dialog_address = match step.action {
            // Its destination is checked as it goes there. An agent's own tab may leave any page.
            Action::Navigate if lock_state().await.scope().sharing.owns(tab) => return Ok(()),
            Action::Tab { .. } => return Ok(()),
            Action::Dialog { .. } => registry().dialog_in(tab).map(|dialog| dialog.address),
            _ => None,
        };
        match dialog_address.filter(|address| address::origin(address).is_some()) {
            Some(address) => self.check_origin(tab, &address).await,
            None => self.check_origin(tab, &player.current_address().await).await,
        }
    }

    async fn resolve_ref(&self, tab: TabId, element: Element, action: Option<&Action>) -> Result<Element, Error> {
        let Some(reference) = element.path.strip_prefix(REF_PREFIX) else { return Ok(element) };
        self.check_origin(tab, &driver().origin_of(Frame::top(tab)).await.unwrap_or_default()).await?;
        self.exact.set(true);
        ReadScope::now(&self.permit).await.element(tab, reference, action).await
    }

    /// The step with the elements that a card showed for it, or that its refs stand for.
    async fn pin_elements(&self, tab: TabId, given: &Step) -> Result<Step, Error> {
        let on_previewed_page = self.previewed.get() == Some((tab, registry().with_tab(tab, |state| state.loads)));
        let pinned = self.permit.pinned(given).filter(|_| on_previewed_page && !is_about_all_matches(given));
        self.exact.set(pinned.is_some());
        let mut step = pinned.unwrap_or_else(|| given.clone());
        if let Some(element) = step.element().filter(|element| element.path.starts_with(REF_PREFIX)) {
            step.set_element(self.resolve_ref(tab, element, Some(&given.action)).await?);
        }
        if let Action::Drag(drag) = &mut step.action
            && let Some(to) = drag.to.take()
        {
            drag.to = Some(self.resolve_ref(tab, to, None).await?);
        }
        // What an assertion is about may change its words.
        self.exact.set(self.exact.get() && !matches!(step.action, Action::Assert(_) | Action::Store(_)));
        Ok(step)
    }

    /// Sets up what stops a download or a use of the clipboard that only the step itself will reveal.
    async fn bar_side_effects(&self, step: &Step, frame: Frame, origin: &str) {
        let is_passive =
            matches!(step.action, Action::Assert(_) | Action::Store(_) | Action::Wait { .. } | Action::Tab { .. });
        let bars_downloads = self.may_do([DOWNLOAD]).await.is_err();
        match (is_passive, bars_downloads) {
            (true, _) => {}
            (false, true) => downloads::bar(origin.to_owned()),
            (false, false) => downloads::lift(),
        }
        registry().with_tab(frame.tab, |state| {
            state.bars_downloads = bars_downloads;
            state.downloaded = false;
        });
        self.clipboard_barred_in.set(None);
        // Only a press gives a page the user activation that the clipboard asks for.
        let presses = step.element().is_some() && !is_passive || matches!(step.action, Action::Press { .. });
        if presses && self.may_do([CLIPBOARD]).await.is_err() {
            if let Err(failure) = scripting::execute(frame.tab, frame.id, CLIPBOARD_BAR, World::Main).await {
                log::warn!("could not keep a page from the clipboard: {failure}");
            }
            self.clipboard_barred_in.set(Some(frame));
        }
    }

    /// Fails a step that ran, but whose page was kept from what it went on to do.
    pub(super) async fn check_side_effects(&self, tab: TabId) -> Result<(), Error> {
        let downloaded = registry().with_tab(tab, |state| state.downloaded && state.bars_downloads);
        let dialog = registry().dialog_in(tab);
        if let Some(dialog) = &dialog {
            self.private.set(self.private.get() || !ReadScope::now(&self.permit).await.sees(tab, &dialog.address));
        }
        let mut copied = false;
        if let Some(frame) = self.clipboard_barred_in.take().filter(|_| dialog.is_none()) {
            let asked = within(500, scripting::execute(frame.tab, frame.id, CLIPBOARD_BAR, World::Main)).await;
            copied = asked.and_then(Result::ok).is_some_and(|ran| ran.iter().any(|injection| injection.result == true));
        }
        let barred = match (downloaded, copied) {
            (true, _) => DOWNLOAD,
            (_, true) => CLIPBOARD,
            (false, false) => return Ok(()),
        };
        let message = format!("The step ran, but the policy does not allow \"{barred}\", so that part was stopped.");
        Err(Error::new(Code::Forbidden, message))
    }
}
