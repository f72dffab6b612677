//! Uploads: into a file input, through a chooser that a script opens, or by a drop.

use super::actions::invalid;
use super::{Player, stage};
use reenact_model::locator::Element;
use reenact_model::step::{Click, UploadFile, UploadRoute};
use reenact_model::{Code, Error};
use reenact_protocol::page::{Need, ToPage};
use serde_json::{Value, json};

/// Runs on the input of an intercepted file chooser, which is not in the document for a content script to find.
const CHOOSE_FILES: &str = "function (files) {
  const transfer = new DataTransfer();
  for (const { name, type, content } of files) {
    transfer.items.add(new File([Uint8Array.from(atob(content), c => c.charCodeAt(0))], name, { type }));
  }
  this.files = transfer.files;
  for (const type of ['input', 'change']) this.dispatchEvent(new Event(type, { bubbles: true }));
}";

impl Player {
    pub(super) async fn upload(
        &self,
        element: &Element,
        files: &[UploadFile],
        through: UploadRoute,
    ) -> Result<(), Error> {
        if let Some(file) = files.iter().find(|file| file.content.is_none()) {
            return Err(invalid(format!(
                "The test does not hold {}: it was over 5 MiB, or could not be read.",
                file.name
            )));
        }
        let request = ToPage::Upload { files: files.to_vec(), through };
        let need = match through {
            UploadRoute::Input => return self.deed(self.take(element, Need::Attached).await?.frame, &request).await,
            UploadRoute::Drop => return self.deed(self.take(element, Need::Visible).await?.frame, &request).await,
            UploadRoute::Chooser => Need::Pointer { offset: None, enabled: true },
        };
        // The content script catches an input in the page, in any frame. The debugger catches the others.
        let intercept =
            async |enabled: bool| self.cdp("Page.setInterceptFileChooserDialog", json!({ "enabled": enabled })).await;
        _ = intercept(true).await;
        let open = async || {
            let spot = self.take(element, need).await?;
            spot.frame.tell::<()>(&ToPage::CatchChooser).await?;
            self.click_spot(spot, need, &Click::default()).await
        };
        let open_and_choose = async || {
            let frame = self.retrying(&open).await?.frame;
            let choose = async || match stage::with_tab(self.tab.get(), |state| state.chooser.take()) {
                Some(input) => self.choose_in(input, files).await,
                None => self.deed(frame, &request).await.map(|()| true),
            };
            let lost = || Error::new(Code::ElementNotReady, "The page let go of its file input.");
            self.retrying(choose).await?.then_some(()).ok_or_else(lost)
        };
        let chosen = self.retrying(open_and_choose).await;
        _ = intercept(false).await;
        chosen
    }

    /// False if the input has been collected as garbage: with no real chooser open, nothing may hold on to it.
    async fn choose_in(&self, input: Value, files: &[UploadFile]) -> Result<bool, Error> {
        let Ok(mut resolved) = self.cdp("DOM.resolveNode", json!({ "backendNodeId": input })).await else {
            return Ok(false);
        };
        self.acted.set(true);
        let object = resolved["object"]["objectId"].take();
        let call =
            json!({ "objectId": object, "functionDeclaration": CHOOSE_FILES, "arguments": [{ "value": files }] });
        if self.cdp("Runtime.callFunctionOn", call).await?["exceptionDetails"].is_object() {
            return Err(invalid("The content of a file in the test is not base64."));
        }
        Ok(true)
    }
}
