//! The checks around an agent's step: where it is, what it would cause, and what it did cause.

use super::errand::{Errand, Vetted};
use super::seek::{Inspected, Purpose};
use super::{Player, stage};
use crate::agent::downloads;
use crate::agent::reading::Sight;
use crate::app::turn;
use crate::frames::{self, Frame};
use reenact_agent::gate::Question;
use reenact_agent::policy::{self, CLIPBOARD, DOWNLOAD};
use reenact_chrome::global::within;
use reenact_chrome::scripting::{self, World};
use reenact_model::locator::Element;
use reenact_model::step::TabMove;
use reenact_model::{Action, Code, Error, Step, address};
use reenact_player::plan::Trial;
use reenact_protocol::outline::REF_PREFIX;
use reenact_protocol::page::{Inspection, Need, ToPage};

/// How long a page that did not answer the debugger has to show that it is only slow.
const SILENCE_MS: u32 = 4000;

impl Errand {
    /// The error that stops the step, so that the person can be asked.
    fn ask(&self, question: Question) -> Error {
        let error = Error::new(Code::Forbidden, question.reason.clone());
        self.question.replace(Some(question));
        error
    }

    async fn may_do(&self, actions: impl IntoIterator<Item = &'static str>) -> Result<(), Question> {
        self.permit.may_do(turn().await.scope(), actions)
    }
}

impl Player {
    /// Lets a step into a tab or frame that is at this address.
    pub(super) async fn admit(&self, address: &str) -> Result<(), Error> {
        let Some(errand) = &self.errand else { return Ok(()) };
        let origin = address::origin(address)
            .ok_or_else(|| Error::new(Code::ElementNotReady, "No web page has loaded there."))?;
        let (app, tab) = (turn().await, self.tab.get());
        errand.permit.may_touch(app.scope(), tab, &origin).map_err(|question| errand.ask(question))?;
        errand.private.set(errand.private.get() || !errand.permit.may_read(app.scope(), Some(tab), &origin));
        Ok(())
    }

    pub(super) async fn admit_frame(&self, frame: Frame) -> Result<(), Error> {
        if self.errand.is_some() { self.admit(&frame.origin().await.unwrap_or_default()).await } else { Ok(()) }
    }

    /// For input that could land in any frame.
    async fn admit_all_frames(&self) -> Result<(), Error> {
        for origin in frames::origins(self.tab.get()).await.into_iter().filter_map(|(_, origin)| origin) {
            self.admit(&origin).await?;
        }
        Ok(())
    }

    pub(super) async fn may_close(&self, tab: i32) -> Result<(), Error> {
        match &self.errand {
            Some(errand) if !errand.permit.may_close(turn().await.scope(), tab) => {
                Err(Error::new(Code::Forbidden, "An agent closes only the tabs that it opened."))
            }
            _ => Ok(()),
        }
    }

    async fn by_ref(&self, errand: &Errand, element: Element) -> Result<Element, Error> {
        let Some(reference) = element.path.strip_prefix(REF_PREFIX) else { return Ok(element) };
        self.admit_frame(Frame::top(self.tab.get())).await?;
        errand.exact.set(true);
        Sight::now(&errand.permit).await.element(self.tab.get(), reference).await
    }

    /// The step with the elements that a card showed for it, or that its refs stand for.
    async fn pin(&self, errand: &Errand, given: &Step) -> Result<Step, Error> {
        let tab = self.tab.get();
        let on_previewed_page = errand.previewed.get() == (tab, stage::with_tab(tab, |state| state.loads));
        // A check of absence or number is about all that its path matches.
        let counts = matches!(&given.action,
            Action::Assert(check) if check.is_about_all_matches());
        let pinned = errand.permit.pinned(given).filter(|_| on_previewed_page && !counts);
        errand.exact.set(pinned.is_some());
        let mut step = pinned.unwrap_or_else(|| given.clone());
        if let Some(element) = step.element().filter(|element| element.path.starts_with(REF_PREFIX)) {
            step.set_element(self.by_ref(errand, element).await?);
        }
        if let Action::Drag(drag) = &mut step.action
            && let Some(to) = drag.to.take()
        {
            drag.to = Some(self.by_ref(errand, to).await?);
        }
        // What an assertion is about may change its words.
        errand.exact.set(errand.exact.get() && !matches!(step.action, Action::Assert(_)));
        Ok(step)
    }

    /// Checks a step that is about to run, and returns it as it is to be played.
    pub(super) async fn vet(&self, errand: &Errand, given: &Step) -> Result<Step, Error> {
        if !policy::is_playable(given) {
            return Ok(given.clone());
        }
        let tab = self.tab.get();
        errand.may_do(policy::actions_of(given)).await.map_err(|question| errand.ask(question))?;
        if stage::with_tab(tab, |state| std::mem::take(&mut state.silent))
            && within(SILENCE_MS, Frame::top(tab).ask::<bool>(&ToPage::FocusIsInFrame)).await.is_none()
        {
            return Err(Error::new(
                Code::UnexpectedDialog,
                "The page does not answer. It may show a dialog that only the person can close.",
            ));
        }
        let step = self.pin(errand, given).await?;
        let (mut described, mut inspection, mut frame) = (step.clone(), Inspection::default(), Frame::top(tab));
        let may_be_absent = matches!(&step.action,
            Action::Assert(check) if check.is_about_all_matches());
        match (&step.action, step.element()) {
            (_, Some(element)) if !may_be_absent => {
                let by_keys = matches!(self.plan.trial, Trial::Keyboard);
                let need = Need::of(&step.action).filter(|_| !by_keys).unwrap_or(Need::Attached);
                let mut spot = self.seek(&element, Purpose::Inspect(need)).await?;
                (frame, inspection) = (spot.frame, spot.found.inspection.take().unwrap_or_default());
                if element.target.fingerprint.is_none()
                    && let Ok(mut found) = frame.tell::<Element>(&ToPage::Describe(self.ranking.clone())).await
                {
                    found.target.frames = if frame.id == 0 { Vec::new() } else { frame.path(&self.ranking).await? };
                    described.set_element(found);
                }
                self.inspected.set(Some(Inspected { element, need, spot }));
            }
            // Its destination is checked as it goes there. An agent's own tab may leave any page.
            (Action::Navigate, _) if turn().await.scope().sharing.owns(tab) => {}
            (Action::Tab { value: TabMove::Open | TabMove::Switch | TabMove::Close, .. }, _) => {}
            (Action::Dialog { .. }, _) => match stage::dialog_in(tab) {
                Some(dialog) if address::origin(&dialog.address).is_some() => self.admit(&dialog.address).await?,
                _ => self.admit(&self.current_address().await).await?,
            },
            _ => self.admit(&self.current_address().await).await?,
        }
        let strays = match &step.action {
            Action::Press { .. } if step.element().is_none() => frame.ask(&ToPage::FocusIsInFrame).await?,
            Action::Drag(_) => true,
            Action::Assert(_) | Action::Wait { .. } => false,
            _ => inspection.holds_frame,
        };
        if strays {
            self.admit_all_frames().await?;
        }
        let presses = matches!(step.action, Action::Click(_) | Action::Press { .. });
        if presses && inspection.downloads {
            errand.may_do([DOWNLOAD]).await.map_err(|question| errand.ask(question))?;
        }
        let origin = frame.origin().await.unwrap_or_default();
        self.set_guards(errand, &step, frame, &origin).await;
        errand.vetted.replace(Some(Vetted { step: described, inspection, frame, origin }));
        Ok(step)
    }

    /// Sets up what stops a download or a use of the clipboard that only the step itself will reveal.
    async fn set_guards(&self, errand: &Errand, step: &Step, frame: Frame, origin: &str) {
        let is_passive = matches!(step.action, Action::Assert(_) | Action::Wait { .. } | Action::Tab { .. });
        let bars_downloads = errand.may_do([DOWNLOAD]).await.is_err();
        match (is_passive, bars_downloads) {
            (true, _) => {}
            (false, true) => downloads::bar(origin.to_owned()),
            (false, false) => downloads::lift(),
        }
        stage::with_tab(frame.tab, |state| {
            (state.bars_downloads, state.downloaded, state.clipboard_barred_in) = (bars_downloads, false, None)
        });
        // Only a press gives a page the user activation that the clipboard asks for.
        let presses = step.element().is_some() && !is_passive || matches!(step.action, Action::Press { .. });
        if presses && errand.may_do([CLIPBOARD]).await.is_err() {
            _ = scripting::execute(frame.tab, frame.id, "no-clipboard.js", World::Main).await;
            stage::with_tab(frame.tab, |state| state.clipboard_barred_in = Some(frame.id));
        }
    }

    /// Fails a step that ran, but whose page was kept from what it went on to do.
    pub(super) async fn check_aftermath(&self, errand: &Errand) -> Result<(), Error> {
        let tab = self.tab.get();
        let (downloaded, barred_in) =
            stage::with_tab(tab, |state| (state.downloaded && state.bars_downloads, state.clipboard_barred_in.take()));
        let dialog = stage::dialog_in(tab);
        if let Some(dialog) = &dialog {
            errand.private.set(errand.private.get() || !Sight::now(&errand.permit).await.sees(tab, &dialog.address));
        }
        let copied = match barred_in.filter(|_| dialog.is_none()) {
            Some(frame) => {
                within(500, scripting::execute(tab, frame, "no-clipboard.js", World::Main)).await.and_then(Result::ok)
            }
            None => None,
        };
        let barred = match (downloaded, copied.is_some_and(|ran| ran.iter().any(|injection| injection.result == true)))
        {
            (true, _) => DOWNLOAD,
            (_, true) => CLIPBOARD,
            _ => return Ok(()),
        };
        Err(Error::new(
            Code::Forbidden,
            format!("The step ran, but the policy does not allow \"{barred}\", so that part was stopped."),
        ))
    }
}
