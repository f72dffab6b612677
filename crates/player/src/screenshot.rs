//! A picture of the page, with secrets hidden, and for an agent the frames that are not shared.

use crate::Player;
use crate::driver::{Area, PAGE_TIMEOUT_MS, Shot};
use crate::elements::Purpose;
use crate::hooks::ScreenshotScope;
use reenact_model::format::ImageFormat;
use reenact_model::locator::Element;
use reenact_model::{Code, Error};
use reenact_protocol::page::{Actionability, Frame};
use reenact_protocol::request;

const SCREENSHOT_MS: u32 = 10_000;

fn no_answer() -> Error {
    Error::new(Code::Browser, "No screenshot could be taken: the page does not answer.")
}

impl Player {
    /// The current tab as a data URL. It fails if anything that has to be hidden cannot be.
    pub async fn screenshot(&self, format: ImageFormat, quality: Option<u8>) -> Result<String, Error> {
        let shot = Shot { format, quality, area: Area::Screen };
        match &self.options.authorizer {
            Some(authorizer) => self.screenshot_within(Some(&*authorizer.screenshot_scope().await), shot).await,
            None => self.screenshot_within(None, shot).await,
        }
    }

    /// Scrolls an element into view, and says where it is.
    pub async fn area_of(&self, element: &Element) -> Result<Area, Error> {
        self.restart_clock();
        let in_view = Purpose::Destination(Actionability::Drop { offset: None, scroll: true });
        let handle = self.wait_for_element(element, in_view).await?;
        let centre =
            handle.point.ok_or_else(|| Error::new(Code::ElementNotReady, "It cannot be scrolled into view."))?;
        Ok(Area::Part { centre, size: self.driver.call(handle.frame, request::Size).await? })
    }

    /// A picture of no more than `scope` sees.
    pub async fn screenshot_within(&self, scope: Option<&dyn ScreenshotScope>, shot: Shot) -> Result<String, Error> {
        let tab = self.tab();
        if self.registry.dialog_in(tab).is_some() {
            return Err(no_answer());
        }
        let shooting = async {
            let frames = self.driver.origins(tab).await;
            for (frame, origin) in &frames {
                match scope.zip(origin.as_ref()) {
                    Some((scope, origin)) if !scope.sees(tab, origin) => self.mask_frame(*frame).await?,
                    _ => self.mask_secrets(*frame, scope).await?,
                }
            }
            let picture = self.driver.screenshot(tab, shot).await?;
            if scope.is_some() && self.driver.origins(tab).await != frames {
                let message = "The page's frames changed during the screenshot. Try again.";
                return Err(Error::new(Code::ElementNotReady, message));
            }
            Ok(format!("data:{};base64,{picture}", shot.format.media_type()))
        };
        let picture = self.driver.within(SCREENSHOT_MS, shooting).await.unwrap_or_else(|| Err(no_answer()));
        self.driver.call_all(tab, request::Conceal(None)).await;
        picture
    }

    async fn mask_frame(&self, frame: Frame) -> Result<(), Error> {
        if frame.is_top() {
            return Err(Error::not_shared());
        }
        let masked = self.driver.within(PAGE_TIMEOUT_MS, self.driver.call_or_inject(frame, request::Mask)).await;
        let message = "The page has a frame that is not shared, and cannot be hidden.";
        masked.ok_or_else(no_answer)?.map_err(|_| Error::new(Code::Forbidden, message))
    }

    async fn mask_secrets(&self, frame: Frame, scope: Option<&dyn ScreenshotScope>) -> Result<(), Error> {
        let credentials = self.credentials.borrow().clone();
        let vaults = [&self.plan.secrets, &credentials].into_iter().chain(scope.map(ScreenshotScope::secrets));
        let texts =
            vaults.flat_map(|vault| vault.distinctive()).map(|(_, secret)| secret.expose().to_owned()).collect();
        let concealing = self.driver.call_or_inject(frame, request::Conceal(Some(texts)));
        // An error is no reason to give up: a frame that no script can enter shows nothing that was typed.
        self.driver.within(PAGE_TIMEOUT_MS, concealing).await.map(drop).ok_or_else(no_answer)
    }
}
