//! Uploads: into a file input, through a chooser that a script opens, or by a drop.

use crate::Player;
use crate::actions::invalid;
use reenact_model::locator::Element;
use reenact_model::step::{Click, UploadFile, UploadRoute};
use reenact_model::{Code, Error};
use reenact_protocol::page::{Actionability, Frame};
use reenact_protocol::request;

impl Player {
    pub(crate) async fn upload(
        &self,
        element: &Element,
        files: &[UploadFile],
        through: UploadRoute,
    ) -> Result<(), Error> {
        if let Some(UploadFile { name, .. }) = files.iter().find(|file| file.content.is_none()) {
            return Err(invalid(format!("The test does not hold {name}: it was over 5 MiB, or could not be read.")));
        }
        let need = match through {
            UploadRoute::Input => Actionability::Attached,
            UploadRoute::Drop => Actionability::Visible,
            UploadRoute::Chooser => return self.upload_through_chooser(element, files).await,
        };
        let frame = self.ready_element(element, need).await?.frame;
        self.act_in_page(frame, request::Upload { files: files.to_vec(), through }).await
    }

    /// The content script catches the chooser of an input that is in the page. The driver catches the others.
    async fn upload_through_chooser(&self, opener: &Element, files: &[UploadFile]) -> Result<(), Error> {
        let need = Actionability::Pointer { offset: None, enabled: true };
        let open = async || {
            let handle = self.ready_element(opener, need).await?;
            self.driver.call(handle.frame, request::CatchChooser).await?;
            self.click_handle(&handle, need, &Click::default()).await.map(|()| handle.frame)
        };
        let open_and_choose = async || {
            let frame = self.retrying(&open).await?;
            let chosen = self.retrying(async || self.choose_files(frame, files).await).await?;
            chosen.then_some(()).ok_or_else(|| Error::new(Code::ElementNotReady, "The page let go of its file input."))
        };
        self.intercept_file_chooser(true).await;
        let outcome = self.retrying(open_and_choose).await;
        self.intercept_file_chooser(false).await;
        outcome
    }

    async fn intercept_file_chooser(&self, enabled: bool) {
        if let Err(error) = self.driver.intercept_file_chooser(self.tab(), enabled).await {
            log::debug!("only the content script can catch a file chooser here: {error}");
        }
    }

    /// False if the input has been collected as garbage: with no real chooser open, nothing may hold on to it.
    async fn choose_files(&self, frame: Frame, files: &[UploadFile]) -> Result<bool, Error> {
        if self.with_tab(|tab| std::mem::take(&mut tab.has_file_chooser)) {
            self.step.acted.set(true);
            return self.driver.choose_files(self.tab(), files).await;
        }
        let upload = request::Upload { files: files.to_vec(), through: UploadRoute::Chooser };
        self.act_in_page(frame, upload).await.map(|()| true)
    }
}
