//! Clicks and typing by DOM events, for a tab that Chrome will not let the debugger into.

use super::{held, not_ready};
use crate::dom::{document, invoke, options};
use reenact_chrome::field;
use reenact_protocol::page::Reply;
use wasm_bindgen::prelude::*;

/// Types `text` over the held field's selection, or without any clicks the held element.
pub fn simulate(text: Option<&str>) -> Reply<()> {
    let element = held()?;
    if let Some(text) = text {
        let command = if text.is_empty() { "delete" } else { "insertText" };
        let done = invoke(&document(), "execCommand", &[command.into(), false.into(), text.into()]);
        return if done.is_truthy() { Ok(()) } else { Err(not_ready("It did not take the text.".into())) };
    }
    let (class, centre) = (field(&js_sys::global(), "PointerEvent"), element.rect().centre());
    let flags = ["bubbles", "cancelable", "composed", "isPrimary"].map(|flag| (flag, JsValue::TRUE));
    let init = options(&[flags.as_slice(), &[("clientX", centre.x.into()), ("clientY", centre.y.into())]].concat());
    element.focus();
    for kind in ["pointerdown", "mousedown", "pointerup", "mouseup", "click"] {
        let arguments = js_sys::Array::of2(&kind.into(), &init);
        if let Ok(event) = js_sys::Reflect::construct(class.unchecked_ref::<js_sys::Function>(), &arguments) {
            element.dispatch(event.unchecked_ref());
        }
    }
    Ok(())
}
