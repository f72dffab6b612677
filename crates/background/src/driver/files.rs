//! Gives files to the input of an intercepted file chooser, which is not in the document for a content script to find.

use super::session::{self, command};
use reenact_model::id::TabId;
use reenact_model::step::UploadFile;
use reenact_model::{Code, Error};
use serde_json::json;

/// Runs on that input.
const CHOOSE_FILES: &str = "function (files) {
  const transfer = new DataTransfer();
  for (const { name, type, content } of files) {
    transfer.items.add(new File([Uint8Array.from(atob(content), c => c.charCodeAt(0))], name, { type }));
  }
  this.files = transfer.files;
  for (const type of ['input', 'change']) this.dispatchEvent(new Event(type, { bubbles: true }));
}";

pub async fn choose(tab: TabId, files: &[UploadFile]) -> Result<bool, Error> {
    let input = session::with(tab, |session| session.chooser.take());
    let Ok(mut resolved) = command(tab, "DOM.resolveNode", json!({ "backendNodeId": input })).await else {
        return Ok(false);
    };
    let object = resolved["object"]["objectId"].take();
    let call = json!({ "objectId": object, "functionDeclaration": CHOOSE_FILES, "arguments": [{ "value": files }] });
    if command(tab, "Runtime.callFunctionOn", call).await?["exceptionDetails"].is_object() {
        return Err(Error::new(Code::InvalidTest, "The content of a file in the test is not base64."));
    }
    Ok(true)
}
