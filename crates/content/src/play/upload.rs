//! Hands stored files to the page. The DevTools protocol could only name files on disk.

use super::controls::{announce_change, refused, set};
use super::{held, not_ready};
use crate::dom::events::{Listeners, target_of};
use crate::dom::{Node, invoke, window};
use js_sys::Array;
use reenact_chrome::field;
use reenact_model::step::{UploadFile, UploadRoute};
use reenact_model::{Code, Error};
use reenact_protocol::page::Reply;
use std::cell::RefCell;
use wasm_bindgen::JsValue;
use web_sys::{DataTransfer, DragEvent, DragEventInit, File, FilePropertyBag};

thread_local! {
    static CATCHER: RefCell<Option<Listeners>> = const { RefCell::new(None) };
    /// The input whose chooser was kept from opening.
    static CAUGHT: RefCell<Option<Node>> = const { RefCell::new(None) };
}

pub fn catch_chooser() -> Reply<()> {
    forget();
    let catcher = Listeners::new(false, |event| {
        if let Some(input) = target_of(&event).filter(|target| target.input_type() == "file") {
            event.prevent_default();
            CAUGHT.set(Some(input));
        }
    });
    CATCHER.set(Some(catcher.on_window(&["click"])));
    Ok(())
}

pub fn forget() {
    CATCHER.take();
    CAUGHT.take();
}

pub fn upload(files: &[UploadFile], through: UploadRoute) -> Reply<()> {
    let caught =
        || CAUGHT.take().inspect(|_| drop(CATCHER.take())).ok_or_else(|| not_ready("No file chooser opened.".into()));
    let element = if through == UploadRoute::Chooser { caught()? } else { held()? };
    let transfer = DataTransfer::new().map_err(refused)?;
    for file in files {
        let decoded = |content: &String| invoke(&field(&window(), "Uint8Array"), "fromBase64", &[content.into()]);
        let bytes = file.content.as_ref().map(decoded).filter(JsValue::is_object);
        let bytes = bytes.ok_or_else(|| {
            Error::new(Code::InvalidTest, format!("The test does not hold the content of {}.", file.name))
        })?;
        let kind = FilePropertyBag::new();
        kind.set_type(&file.media_type);
        let parts = Array::of1(&bytes);
        let file = File::new_with_u8_array_sequence_and_options(&parts, &file.name, &kind).map_err(refused)?;
        transfer.items().add_with_file(&file).map_err(refused)?;
    }
    if through == UploadRoute::Drop {
        for kind in ["dragenter", "dragover", "drop"] {
            let init = DragEventInit::new();
            init.set_bubbles(true);
            init.set_cancelable(true);
            init.set_composed(true);
            init.set_data_transfer(Some(&transfer));
            element.dispatch(&DragEvent::new_with_event_init_dict(kind, &init).map_err(refused)?.into());
        }
        return Ok(());
    }
    if element.input_type() != "file" {
        return Err(Error::new(Code::InvalidTest, "It is not a file input."));
    }
    set(&element, "files", &transfer.files().into())?;
    announce_change(&element)
}
