//! What each action does.

use crate::Player;
use crate::attachment::{Input, is_cut_off};
use crate::driver::PointerAction;
use crate::elements::Purpose;
use crate::scope::Binding;
use crate::tab_state::tab_crashed;
use futures::future::select;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{Click, Typing};
use reenact_model::test::variables_used;
use reenact_model::{Action, Code, Error, Step};
use reenact_protocol::page::{Actionability, Frame};
use reenact_protocol::request::{self, PageRequest};
use std::pin::pin;

/// How long a list that stopped short of a scroll position has to load more.
const MORE_TO_LOAD_MS: f64 = 1500.0;
const POLL_MS: u32 = 30;

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidTest, message)
}

impl Player {
    /// Does a step. Chrome acknowledges input to a tab that has crashed, so the crash is watched for beside it.
    pub(crate) async fn act(&self, step: &Step) -> Result<(), Error> {
        if matches!(step.action, Action::Tab { .. }) || !step.touches_page() {
            return self.perform(step).await;
        }
        if matches!(step.action, Action::Navigate | Action::Reload | Action::Back | Action::Forward) {
            // Loading a page brings a crashed tab back.
            self.with_tab(|tab| tab.crashed = false);
        }
        let tab = self.tab();
        let crash = self.registry.until(|state| state.tabs.get(&tab)?.crashed.then(|| Err(tab_crashed())));
        select(pin!(crash), Box::pin(self.perform(step))).await.factor_first().0
    }

    /// `recorded` still names its secrets, by which their origins are known.
    async fn perform(&self, recorded: &Step) -> Result<(), Error> {
        let step = self.plan.fill(recorded);
        let element = step.element();
        let on = || element.as_ref().ok_or_else(|| invalid("The step names no element."));
        let need = Actionability::of(&step.action).unwrap_or(Actionability::Attached);
        match &step.action {
            Action::Navigate => {
                let url = self.resolve(step.path.as_deref().unwrap_or_default()).await?;
                self.plan.check_origin(recorded, &url)?;
                self.navigate(&url).await
            }
            Action::Back => self.traverse_history(-1).await,
            Action::Forward => self.traverse_history(1).await,
            Action::Reload => self.reload().await,
            Action::Click(click) => self.click(on()?, need, click).await,
            Action::Input { value, typing: Typing::Paste, .. } => self.paste(recorded, on()?, value).await,
            Action::Input { value, typing, by } => self.fill(recorded, on()?, value, (*typing, *by)).await,
            Action::Select { value, by, group } => {
                let choice = request::Select { choices: value.items().to_vec(), by: *by, group: group.clone() };
                self.select(recorded, on()?, need, choice).await
            }
            Action::Check { value } => self.set_checked(on()?, need, *value).await,
            Action::Press { value } => self.press(element.as_ref(), value).await,
            Action::Hover => self.hover(on()?).await,
            Action::Scroll { x, y } => self.scroll(element.as_ref(), Point { x: (*x).into(), y: (*y).into() }).await,
            Action::Wheel { delta, offset } => self.wheel(on()?, *delta, *offset).await,
            Action::Drag(drag) => self.drag(on()?, drag).await,
            Action::Upload { files, through } => self.upload(on()?, files, *through).await,
            Action::Dialog { accept, value, .. } => self.answer_dialog(recorded, *accept, value.as_deref()).await,
            Action::Tab { value, tab } => self.move_tab(*value, *tab).await,
            Action::Wait { ms } => self.wait(element.as_ref(), ms.unwrap_or(0)).await,
            Action::Assert(check) => self.assert(check, element.as_ref()).await,
            Action::Store(store) => self.store(store, element.as_ref()).await,
            Action::Script(script) => self.run_script(script).await,
            Action::Request(request) => {
                let url = self.resolve(step.path.as_deref().unwrap_or_default()).await?;
                let address = Step::navigate(recorded.path.clone().unwrap_or_default());
                self.plan.check_origin(&address, &url)?;
                self.send_request(request, url, !variables_used([&address]).is_empty()).await
            }
            Action::Mock(mock) => {
                let path = Binding::Template(recorded.path.clone().unwrap_or_default()).open()?;
                self.mock(mock, path.as_str().unwrap_or_default()).await
            }
            Action::Call(_) | Action::If(_) | Action::Repeat(_) => {
                Err(invalid("This step is played by its own steps."))
            }
            Action::Keyword(_) => Err(Error::new(
                Code::Unsupported,
                "Only Robot Framework can call a keyword. Export the test to it, or disable the step.",
            )),
            Action::Unsupported { reason } => Err(Error::new(
                Code::Unsupported,
                format!("This was not captured: {reason}. Replace the step, or disable it."),
            )),
        }
    }

    /// Repeats an attempt that failed before it did anything, until the step's time is up.
    pub(crate) async fn retrying<T>(&self, attempt: impl AsyncFn() -> Result<T, Error>) -> Result<T, Error> {
        let may_pass_later = |error: &Error| matches!(error.code, Code::ElementNotReady | Code::AssertionFailed);
        loop {
            match attempt().await {
                Err(error) if may_pass_later(&error) && self.now() < self.deadline() => {
                    self.step.acted.set(false);
                    self.driver.sleep(POLL_MS).await;
                }
                result => return result,
            }
        }
    }

    /// Has the content script act on the element that it holds.
    pub(crate) async fn act_in_page(&self, frame: Frame, request: impl PageRequest<Reply = ()>) -> Result<(), Error> {
        self.step.acted.set(true);
        self.driver.call_to_act(frame, request).await
    }

    pub(crate) async fn pointer(&self, action: PointerAction) -> Result<(), Error> {
        self.input().await.pointer(self.tab(), action).await
    }

    pub(crate) async fn move_pointer(&self, to: Point, modifiers: &[Modifier]) -> Result<(), Error> {
        self.pointer(PointerAction::Move { to, modifiers: modifiers.to_vec() }).await
    }

    pub(crate) async fn press_chord(&self, chord: &Chord) -> Result<(), Error> {
        self.input().await.press(self.tab(), chord).await
    }

    async fn select(
        &self,
        recorded: &Step,
        element: &Element,
        need: Actionability,
        choice: request::Select,
    ) -> Result<(), Error> {
        let choose = async || {
            let handle = self.ready_element(element, need).await?;
            self.plan.check_origin(recorded, &handle.found.origin)?;
            self.act_in_page(handle.frame, choice.clone()).await.map(|()| handle.frame)
        };
        let frame = self.retrying(choose).await?;
        self.check_if_commanded(recorded, frame, &choice.choices.join(", ")).await
    }

    async fn set_checked(&self, element: &Element, need: Actionability, wanted: bool) -> Result<(), Error> {
        let click_unless_so = async || {
            let handle = self.ready_element(element, need).await?;
            if self.driver.call(handle.frame, request::IsChecked).await? != Some(wanted) {
                self.click_handle(&handle, need, &Click::default()).await?;
            }
            Ok(handle.frame)
        };
        let frame = self.retrying(click_unless_so).await?;
        // The box may have left the page in answer, and that is no failure.
        while self.driver.call(frame, request::IsChecked).await == Ok(Some(!wanted)) {
            if self.now() > self.deadline() {
                return Err(Error::new(Code::ElementNotReady, "Clicking it did not change it."));
            }
            self.driver.sleep(POLL_MS).await;
        }
        Ok(())
    }

    async fn press(&self, element: Option<&Element>, chord: &str) -> Result<(), Error> {
        let chord = Chord::parse(chord).map_err(invalid)?;
        if chord.key.text.is_some() {
            self.note_foreign_key(&chord.modifiers);
        }
        let focus = async |element| {
            let handle = self.ready_element(element, Actionability::Keys).await?;
            self.driver.call(handle.frame, request::Focus { replace: false }).await.map(|_| handle.frame)
        };
        let frame = match element {
            Some(element) => self.retrying(async || focus(element).await).await?,
            None => Frame::top(self.tab()),
        };
        self.step.acted.set(true);
        let (refusal, unless_heard) = match self.input().await {
            Input::DomEvents(fallback) => (fallback.refusal, false),
            // Without an element, no page has listened for whether the key came.
            Input::Trusted(input) => match input.press(self.tab(), &chord).await {
                Err(refusal) if is_cut_off(&refusal) && element.is_some() => (refusal, true),
                outcome => return outcome,
            },
        };
        if element.is_none() && self.driver.call_or_inject(frame, request::FocusIsInFrame).await? {
            return Err(refusal);
        }
        self.fall_back(&refusal)?;
        match self.driver.call_to_act(frame, request::SimulateKey { chord: chord.to_string(), unless_heard }).await {
            Err(error) if error.code == Code::Unsupported => Err(refusal),
            // The real key has taken the page away.
            Err(error) if error.code == Code::Browser && unless_heard => Ok(()),
            outcome => outcome,
        }
    }

    /// A test from before `ControlOrMeta`, or one written by hand, may hold the other platform's command key.
    pub(crate) fn note_foreign_key(&self, modifiers: &[Modifier]) {
        let foreign = Modifier::ControlOrMeta.on_platform(!self.driver.is_mac());
        if modifiers.contains(&foreign) && self.options.is_test {
            let (name, key) = (self.step.name.borrow(), foreign.name());
            self.note(&format!(
                "{name} holds {key}, which is not the command key here. For that key, write ControlOrMeta."
            ));
        }
    }

    async fn point_on(&self, element: &Element, offset: Option<Point>) -> Result<Point, Error> {
        let handle = self.ready_element(element, Actionability::Pointer { offset, enabled: false }).await?;
        Ok(handle.point.unwrap_or_default())
    }

    async fn hover(&self, element: &Element) -> Result<(), Error> {
        let point = self.point_on(element, None).await?;
        // Some pages wait to see the pointer move on the element, not only arrive.
        self.move_pointer(point.minus(Point { x: 1.0, y: 0.0 }), &[]).await?;
        self.move_pointer(point, &[]).await
    }

    async fn wheel(&self, element: &Element, delta: Point, offset: Option<Point>) -> Result<(), Error> {
        let at = self.point_on(element, offset).await?;
        self.move_pointer(at, &[]).await?;
        self.pointer(PointerAction::Wheel { at, delta }).await
    }

    async fn scroll(&self, element: Option<&Element>, wanted: Point) -> Result<(), Error> {
        let frame = match element {
            Some(element) => self.ready_element(element, Actionability::Attached).await?.frame,
            None => Frame::top(self.tab()),
        };
        let (mut last, mut last_moved) = (None, self.now());
        // A list that loads as it scrolls gets only part of the way each time. One that has become shorter never does.
        loop {
            let reached =
                self.driver.call_or_inject(frame, request::Scroll { held: element.is_some(), to: wanted }).await?;
            if last.replace(reached) != Some(reached) {
                last_moved = self.now();
            }
            let limit =
                if self.with_tab(|tab| tab.is_quiet()) { MORE_TO_LOAD_MS } else { self.timeout_ms.get().into() };
            if reached.distance(wanted) < 2.0 || self.now() - last_moved > limit {
                return Ok(());
            }
            self.driver.sleep(POLL_MS).await;
        }
    }

    async fn answer_dialog(&self, recorded: &Step, accept: bool, text: Option<&str>) -> Result<(), Error> {
        let opened = self.until(self.tab(), self.deadline(), |tab| tab.dialog.take()).await;
        opened.ok_or_else(|| Error::new(Code::ElementNotFound, "No dialog opened."))?;
        self.plan.check_origin(recorded, &self.current_address().await)?;
        self.step.acted.set(true);
        self.driver.answer_dialog(self.tab(), accept, text.unwrap_or_default()).await
    }

    async fn wait(&self, element: Option<&Element>, ms: u32) -> Result<(), Error> {
        match element {
            Some(element) => self.wait_for_element(element, Purpose::Use(Actionability::Visible)).await.map(drop),
            None => {
                self.driver.sleep(ms).await;
                Ok(())
            }
        }
    }
}
