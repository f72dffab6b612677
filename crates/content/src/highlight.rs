//! Outlines an element without adding anything to the page.

use crate::dom::Node;
use std::cell::RefCell;
use web_sys::Animation;

thread_local!(static SHOWN: RefCell<Option<Animation>> = const { RefCell::new(None) });

/// Outlines this element in place of the last. With `reveal`, scrolls to it first.
pub fn flash(element: &Node, ms: u32, reveal: bool) {
    clear();
    if reveal {
        element.scroll_into_view("nearest");
    }
    let outline =
        [("outlineStyle", "solid"), ("outlineWidth", "3px"), ("outlineColor", "#e8590c"), ("outlineOffset", "-1px")];
    SHOWN.set(element.restyle(&outline.map(|(name, value)| (name, value.into())), ms.into()));
}

pub fn clear() {
    SHOWN.take().iter().for_each(Animation::cancel);
}
