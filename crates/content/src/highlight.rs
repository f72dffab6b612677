//! Outlines an element without adding anything to the page.

use crate::dom::Node;
use std::cell::RefCell;
use web_sys::Animation;

thread_local!(static SHOWN: RefCell<Vec<Animation>> = const { RefCell::new(Vec::new()) });

/// Outlines this element in place of the last. With `reveal`, scrolls to it first.
pub fn flash(element: &Node, ms: u32, reveal: bool) {
    if reveal {
        element.scroll_into_view("nearest");
    }
    flash_all(std::slice::from_ref(element), ms);
}

pub fn flash_all(elements: &[Node], ms: u32) {
    clear();
    let outline =
        [("outlineStyle", "solid"), ("outlineWidth", "3px"), ("outlineColor", "#e8590c"), ("outlineOffset", "-1px")];
    let outline = outline.map(|(name, value)| (name, value.into()));
    SHOWN.set(elements.iter().filter_map(|element| element.restyle(&outline, ms.into())).collect());
}

pub fn is_ours(animation: &wasm_bindgen::JsValue) -> bool {
    SHOWN.with_borrow(|shown| shown.iter().any(|own| AsRef::<wasm_bindgen::JsValue>::as_ref(own) == animation))
}

pub fn clear() {
    SHOWN.take().iter().for_each(Animation::cancel);
}
