//! Aims and clicks, and finds out where the click has landed.

use crate::Player;
use crate::attachment::is_cut_off;
use crate::driver::InputDriver;
use crate::elements::ElementHandle;
use reenact_model::key::Modifier;
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::Click;
use reenact_model::{Code, Error};
use reenact_protocol::page::{self, Actionability, Frame, Landing};
use reenact_protocol::request;

/// How long a popup has to close after a click whose reply was lost.
const POPUP_CLOSES_MS: f64 = 500.0;
/// How long a page has to show that it acted on a press, before a click whose release missed is made again.
const AFTER_SLIP_MS: u32 = 300;

fn interruption() -> Error {
    Error::new(Code::Unsupported, "Another extension, such as a password manager, put a frame in the way of the click.")
}

impl Player {
    /// Puts the pointer on an element, and has its page block a press that lands on anything else.
    pub(crate) async fn aim(
        &self,
        handle: &ElementHandle,
        need: Actionability,
        keys: &[Modifier],
    ) -> Result<Point, Error> {
        let point = handle.point.unwrap_or_default();
        // A list may ignore the first move, in case it has only opened under a resting pointer.
        if handle.found.is_popup_item {
            self.move_pointer(Point { x: point.x - 1.0, ..point }, keys).await?;
        }
        let (moved, guarded) = (self.move_pointer(point, keys), self.guard(handle, need));
        let is_frameless = self.is_frameless().await;
        let (moved, guarded) =
            if is_frameless { futures::join!(moved, guarded) } else { (Ok(moved.await?), guarded.await) };
        moved?;
        guarded.map(|()| point)
    }

    async fn guard(&self, handle: &ElementHandle, need: Actionability) -> Result<(), Error> {
        let guard = request::Guard {
            point: handle.found.point.unwrap_or_default(),
            dressed: need == Actionability::Typing,
            whole_click: matches!(need, Actionability::Pointer { enabled: true, .. }) && self.needs_whole_click(),
        };
        self.driver.call(handle.frame, guard).await.map_err(|error| Error::new(Code::ElementNotReady, error.message))
    }

    /// A guard sees every press in its own frame. Where there are others, it must look once the pointer is there.
    async fn is_frameless(&self) -> bool {
        self.attach().await.is_ok() && self.driver.frames(self.tab()).await.len() == 1
    }

    /// Ends the guard. If no answer comes, the press took the page away.
    pub(crate) async fn landing(&self, frame: Frame) -> Landing {
        self.driver.call(frame, request::Landed).await.unwrap_or_default()
    }

    pub(crate) async fn click_handle(
        &self,
        handle: &ElementHandle,
        need: Actionability,
        click: &Click,
    ) -> Result<(), Error> {
        let input = self.input_or_fallback().await?;
        if !input.is_trusted() {
            self.step.acted.set(true);
            return input.click(handle.frame, handle.point.unwrap_or_default(), click, false).await;
        }
        let is_plain = *click == Click::default();
        match self.click_trusted(&*input, handle, need, click).await {
            Ok(Landing::Reached) => Ok(()),
            Ok(Landing::Blocked) => Err(page::press_blocked()),
            Ok(Landing::Slipped) => {
                self.driver.sleep(AFTER_SLIP_MS).await;
                let slipped = || Error::new(Code::ElementNotReady, "It keeps moving away between press and release.");
                self.has_had_effect().await.then_some(()).ok_or_else(slipped)
            }
            Ok(Landing::Interrupted) if is_plain => {
                self.finish_click(handle.frame, self.attach().await.err().unwrap_or_else(interruption)).await
            }
            Ok(Landing::Interrupted) => Err(interruption()),
            Err(refusal) if is_plain && is_cut_off(&refusal) => self.finish_click(handle.frame, refusal).await,
            Err(error) => Err(error),
        }
    }

    /// Sends as DOM events what the page has not heard of a plain click. One that it has heard nothing of is made again.
    async fn finish_click(&self, frame: Frame, cause: Error) -> Result<(), Error> {
        self.fall_back(&cause)?;
        // Before the press, the page knows only of an earlier click. If no answer comes, this one took the page away.
        let has_begun = self.has_acted() && self.driver.call(frame, request::FinishClick).await.unwrap_or(true);
        if has_begun { Ok(()) } else { Err(Error::new(Code::ElementNotReady, cause.message)) }
    }

    async fn click_trusted(
        &self,
        input: &dyn InputDriver,
        handle: &ElementHandle,
        need: Actionability,
        click: &Click,
    ) -> Result<Landing, Error> {
        let in_field = need == Actionability::Typing;
        let clicked = if (in_field || handle.found.is_toggle) && self.is_frameless().await {
            // A move alone is held back until the next frame is drawn, and a field or box has no need of that frame.
            let point = handle.point.unwrap_or_default();
            self.guard(handle, need).await?;
            self.step.acted.set(!in_field);
            let (moved, clicked) = futures::join!(
                self.move_pointer(point, &click.modifiers),
                input.click(handle.frame, point, click, in_field)
            );
            moved.and(clicked)
        } else {
            let point = self.aim(handle, need, &click.modifiers).await?;
            self.step.acted.set(!in_field);
            input.click(handle.frame, point, click, in_field).await
        };
        if let Err(error) = clicked {
            // A popup that closes on the click takes the reply with it.
            self.until(self.tab(), self.now() + POPUP_CLOSES_MS, |tab| tab.closed.then_some(())).await.ok_or(error)?;
        }
        // For a field, focusing comes next and tells the same.
        if in_field {
            return Ok(Landing::Reached);
        }
        let landing = self.landing(handle.frame).await;
        // Chrome may have acknowledged input that it then dropped with the debugger.
        let has_lost_debugger = *click == Click::default() && self.with_tab(|tab| !tab.attached && !tab.closed);
        Ok(if landing == Landing::Reached && has_lost_debugger { Landing::Interrupted } else { landing })
    }

    pub(crate) async fn click(&self, element: &Element, need: Actionability, click: &Click) -> Result<(), Error> {
        self.note_foreign_key(&click.modifiers);
        self.retrying(async || self.click_handle(&self.ready_element(element, need).await?, need, click).await).await
    }
}
