//! `chrome.dom`, for content scripts.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["chrome", "dom"], js_name = openOrClosedShadowRoot)]
    fn open_or_closed_shadow_root(element: &JsValue) -> Result<JsValue, JsValue>;
}

/// An HTML element's shadow root, even a closed one.
pub fn shadow_root(element: &JsValue) -> Option<JsValue> {
    open_or_closed_shadow_root(element).ok().filter(JsValue::is_object)
}
