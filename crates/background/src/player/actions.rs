//! What each action does.

use super::seek::{Purpose, Spot};
use super::{Player, stage};
use crate::frames::{self, Frame};
use futures::future::select;
use reenact_chrome::global::{now, sleep};
use reenact_chrome::tabs;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{AssertionType, Check, Click, Typing, yes_or_no};
use reenact_model::test::variables_used;
use reenact_model::text::normalize;
use reenact_model::{Action, Code, Error, Step};
use reenact_protocol::page::{self, Need, ToPage};
use serde_json::json;
use std::pin::pin;

/// How long a list that stopped short of a scroll position has to load more.
const MORE_TO_LOAD_MS: f64 = 1500.0;
const POLL_MS: u32 = 30;

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidTest, message)
}

impl Player {
    /// Chrome acknowledges input to a tab that has crashed, so an action's own result does not show the crash.
    pub(super) async fn act(&self, recorded: &Step) -> Result<(), Error> {
        if matches!(recorded.action, Action::Tab { .. }) {
            return self.perform(recorded).await;
        }
        let tab = self.tab.get();
        if matches!(recorded.action, Action::Navigate | Action::Reload | Action::Back | Action::Forward) {
            // Loading a page brings a crashed tab back.
            stage::with_tab(tab, |state| state.crashed = false);
        }
        let crash = stage::until_any(|stage| stage.tabs.get(&tab)?.crashed.then(|| Err(frames::tab_crashed())));
        select(pin!(crash), Box::pin(self.perform(recorded))).await.factor_first().0
    }

    async fn perform(&self, recorded: &Step) -> Result<(), Error> {
        let step = self.plan.fill(recorded);
        let element = step.element();
        let on = || element.as_ref().ok_or_else(|| invalid("The step names no element."));
        let need = Need::of(&step.action).unwrap_or(Need::Attached);
        match &step.action {
            Action::Navigate => {
                let url = self.resolve(step.path.as_deref().unwrap_or_default()).await?;
                self.plan.check_origin(recorded, &url)?;
                self.navigate(&url).await
            }
            Action::Back => self.traverse(-1).await,
            Action::Forward => self.traverse(1).await,
            Action::Reload => self.reload().await,
            Action::Click(click) => self.click(on()?, need, click).await.map(drop),
            Action::Input { value, typing } => self.input(recorded, on()?, value, *typing).await,
            Action::Select { value } => {
                self.retrying(async || {
                    let spot = self.take(on()?, need).await?;
                    self.plan.check_origin(recorded, &spot.found.origin)?;
                    self.deed(spot.frame, &ToPage::Select(value.items().to_vec())).await
                })
                .await
            }
            Action::Check { value } => self.check(on()?, need, *value).await,
            Action::Press { value } => self.press(element.as_ref(), value).await,
            Action::Hover => {
                let spot = self.take(on()?, Need::Pointer { offset: None, enabled: false }).await?;
                // Some pages wait to see the pointer move on the element, not only arrive.
                let point = spot.point.unwrap_or_default();
                self.move_pointer(point.minus(Point { x: 1.0, y: 0.0 }), &[]).await?;
                self.move_pointer(point, &[]).await
            }
            Action::Scroll { x, y } => self.scroll(element.as_ref(), *x, *y).await,
            Action::Wheel { delta, offset } => {
                let point = self
                    .take(on()?, Need::Pointer { offset: *offset, enabled: false })
                    .await?
                    .point
                    .unwrap_or_default();
                self.move_pointer(point, &[]).await?;
                self.mouse("mouseWheel", point, json!({ "deltaX": delta.x, "deltaY": delta.y })).await
            }
            Action::Drag(drag) => self.drag(on()?, drag).await,
            Action::Upload { files, through } => self.upload(on()?, files, *through).await,
            Action::Dialog { accept, value, .. } => {
                let opened = stage::until(self.tab.get(), self.deadline(), |state| state.dialog.take()).await;
                opened.ok_or_else(|| Error::new(Code::ElementNotFound, "No dialog opened."))?;
                self.plan.check_origin(recorded, &self.current_address().await)?;
                self.acted.set(true);
                let answer = json!({ "accept": accept, "promptText": value.as_deref().unwrap_or_default() });
                self.cdp("Page.handleJavaScriptDialog", answer).await.map(drop)
            }
            Action::Tab { value, tab } => self.move_tab(*value, *tab).await,
            Action::Wait { ms } => match &element {
                Some(element) => self.seek(element, Purpose::Use(Need::Visible)).await.map(drop),
                None => {
                    sleep(ms.unwrap_or(0)).await;
                    Ok(())
                }
            },
            Action::Assert(check) if check.kind.needs_element() => {
                // Once it is filled in, a variable that is empty would read as a value that was left out.
                if check.kind.takes_yes_or_no() && !variables_used([recorded]).is_empty() {
                    yes_or_no(&check.text()).map_err(invalid)?;
                }
                self.seek(on()?, Purpose::Assert(&check.simplified())).await.map(drop)
            }
            Action::Assert(check) => self.retrying(async || self.assert_about_tab(check).await).await,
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
    pub(super) async fn retrying<T>(&self, attempt: impl AsyncFn() -> Result<T, Error>) -> Result<T, Error> {
        loop {
            match attempt().await {
                Err(error)
                    if matches!(error.code, Code::ElementNotReady | Code::AssertionFailed)
                        && now() < self.deadline() =>
                {
                    self.acted.set(false);
                    sleep(POLL_MS).await;
                }
                result => return result,
            }
        }
    }

    /// Has the content script act on the held element. If that loads a page, its reply is lost.
    pub(super) async fn deed(&self, frame: Frame, request: &ToPage) -> Result<(), Error> {
        self.acted.set(true);
        match frame.tell(request).await {
            Err(error) if error.code == Code::Browser && error.message.contains("closed") => Ok(()),
            result => result,
        }
    }

    /// Puts the pointer on an element, and guards against a press that lands on anything else.
    pub(super) async fn aim(
        &self,
        element: &Element,
        need: Need,
        modifiers: &[Modifier],
    ) -> Result<(Spot, Point), Error> {
        self.retrying(async || {
            let spot = self.take(element, need).await?;
            self.guard(spot, need, modifiers).await
        })
        .await
    }

    async fn guard(&self, spot: Spot, need: Need, modifiers: &[Modifier]) -> Result<(Spot, Point), Error> {
        let (point, own) = (spot.point.unwrap_or_default(), spot.found.point.unwrap_or_default());
        let moved = self.move_pointer(point, modifiers);
        let request = ToPage::Guard { point: own, dressed: need == Need::Typing };
        let guarded = spot.frame.tell::<()>(&request);
        // A guard sees every press in its own frame. Where there are others, it must look once the pointer is there.
        let (moved, guarded) = match self.attach().await && frames::is_frameless(spot.frame.tab).await {
            true => futures::join!(moved, guarded),
            false => (Ok(moved.await?), guarded.await),
        };
        moved?;
        guarded.map(|()| (spot, point)).map_err(|error| Error::new(Code::ElementNotReady, error.message))
    }

    /// Clicks an element that has been taken.
    pub(super) async fn click_spot(&self, spot: Spot, need: Need, click: &Click) -> Result<Spot, Error> {
        if *click == Click::default() && !self.attach().await {
            return self.deed(spot.frame, &ToPage::Simulate { text: None }).await.map(|()| spot);
        }
        let (spot, point) = self.guard(spot, need, &click.modifiers).await?;
        self.acted.set(need != Need::Typing);
        let pressed = self.press_button(point, click, need == Need::Typing).await;
        // A popup that closes on the click takes the reply with it.
        if pressed.is_err()
            && stage::until(self.tab.get(), now() + 500.0, |state| state.closed.then_some(())).await.is_none()
        {
            pressed?;
        }
        // For a field, `Focus` comes next and says the same.
        if need == Need::Typing {
            return Ok(spot);
        }
        // No answer means that the click has taken the page away.
        match spot.frame.tell(&ToPage::Landed).await.unwrap_or(true) {
            true => Ok(spot),
            false => Err(page::press_blocked()),
        }
    }

    async fn click(&self, element: &Element, need: Need, click: &Click) -> Result<Spot, Error> {
        self.retrying(async || self.click_spot(self.take(element, need).await?, need, click).await).await
    }

    async fn check(&self, element: &Element, need: Need, wanted: bool) -> Result<(), Error> {
        let state = async |frame: Frame| frame.tell::<Option<bool>>(&ToPage::IsChecked).await;
        let spot = self
            .retrying(async || {
                let spot = self.take(element, need).await?;
                if state(spot.frame).await? == Some(wanted) {
                    Ok(spot)
                } else {
                    self.click_spot(spot, need, &Click::default()).await
                }
            })
            .await?;
        // It may have left the page in answer, and that is no failure.
        while state(spot.frame).await.is_ok_and(|checked| checked == Some(!wanted)) {
            if now() > self.deadline() {
                return Err(Error::new(Code::ElementNotReady, "Clicking it did not change it."));
            }
            sleep(POLL_MS).await;
        }
        Ok(())
    }

    async fn input(&self, recorded: &Step, element: &Element, text: &str, typing: Typing) -> Result<(), Error> {
        let replace = typing != Typing::Caret;
        let prepare = async || {
            let mut spot = self.take(element, Need::Typing).await?;
            self.plan.check_origin(recorded, &spot.found.origin)?;
            if spot.found.is_list {
                self.deed(spot.frame, &ToPage::Select(vec![text.to_owned()])).await?;
            }
            if spot.found.takes_value || spot.found.is_list {
                return Ok((spot, false));
            }
            // The person clicked the field, and the page may count on that. A caret is placed by a step of its own.
            if spot.point.is_some() && replace && self.attach().await {
                spot = self.click_spot(spot, Need::Typing, &Click::default()).await?;
            }
            let probing = self.notebook.probing.borrow().clone();
            match probing {
                Some(home) if home != spot.found.origin => {
                    return Err(Error::new(Code::Forbidden, "It is not on the recorded origin."));
                }
                Some(_) => spot.frame.tell::<()>(&ToPage::Unguard).await?,
                None => {}
            }
            let filled: bool = spot.frame.tell(&ToPage::Focus { replace }).await?;
            Ok((spot, filled))
        };
        let (spot, filled) = self.retrying(prepare).await?;
        if spot.found.is_list {
            return Ok(());
        }
        if variables_used([recorded]).iter().any(|name| self.plan.secrets.get(name).is_some()) {
            spot.frame.tell::<()>(&ToPage::MarkSecret).await?;
        }
        if spot.found.takes_value {
            return self.deed(spot.frame, &ToPage::SetValue(text.to_owned())).await;
        }
        if !self.attach().await {
            return if filled || !text.is_empty() {
                self.deed(spot.frame, &ToPage::Simulate { text: Some(text.to_owned()) }).await
            } else {
                Ok(())
            };
        }
        self.acted.set(true);
        if filled && replace && (text.is_empty() || typing == Typing::Keys) {
            self.press_chord(&Chord::parse("Delete").map_err(invalid)?).await?;
        }
        // The recorder has seen that this field needs no single keys. Of an agent's field, no one knows.
        let at_once = self.learns && element.target.fingerprint.is_some() && !spot.found.is_cramped;
        self.type_text(text, typing, at_once).await
    }

    async fn press(&self, element: Option<&Element>, chord: &str) -> Result<(), Error> {
        let chord = Chord::parse(chord).map_err(invalid)?;
        if let Some(element) = element {
            self.retrying(async || {
                self.take(element, Need::Keys).await?.frame.tell::<bool>(&ToPage::Focus { replace: false }).await
            })
            .await?;
        }
        self.acted.set(true);
        self.press_chord(&chord).await
    }

    async fn scroll(&self, element: Option<&Element>, x: i32, y: i32) -> Result<(), Error> {
        let frame = match element {
            Some(element) => self.take(element, Need::Attached).await?.frame,
            None => Frame::top(self.tab.get()),
        };
        let (wanted, mut last, mut since) = (Point { x: x.into(), y: y.into() }, None, now());
        // A list that loads as it scrolls gets only part of the way each time. One that has become shorter never does.
        loop {
            let reached: Point = frame.ask(&ToPage::Scroll { held: element.is_some(), to: wanted }).await?;
            if last.replace(reached) != Some(reached) {
                since = now();
            }
            let stuck =
                now() - since > if self.is_quiet() { MORE_TO_LOAD_MS } else { f64::from(self.timeout_ms.get()) };
            if reached.distance(wanted) < 2.0 || stuck {
                return Ok(());
            }
            sleep(POLL_MS).await;
        }
    }

    async fn assert_about_tab(&self, check: &Check) -> Result<(), Error> {
        let tab = tabs::get(self.tab.get()).await.map_err(crate::browser_error)?;
        let (actual, expected) = match check.kind {
            AssertionType::Url => (tab.url, self.resolve(&check.text()).await?),
            _ => (normalize(&tab.title), normalize(&check.text())),
        };
        if actual == expected { Ok(()) } else { Err(Error::new(Code::AssertionFailed, format!("It is \"{actual}\"."))) }
    }
}
