//! What takes a click without being a control by its markup.

use crate::dom::events::{Listeners, target_of};
use crate::dom::{Node, NodeSet, Page, aria, viewport};
use reenact_protocol::page::Reply;
use std::cell::{Cell, OnceCell};

/// Sent to each element that has a listener for the pointer. Only the debugger can see those.
const HAS_LISTENER: &str = "reenact:listens";
const FIELDS: &str = "input:not([type=hidden i], [aria-hidden=true]), select, textarea";
const TALLEST_SELECT: f64 = 120.0;

thread_local! {
    static HEARING: OnceCell<Listeners> = const { OnceCell::new() };
    static LISTENING: NodeSet = NodeSet::new();
    static OUTLINED: NodeSet = NodeSet::new();
    static HAS_NEW_ELEMENTS: Cell<bool> = const { Cell::new(false) };
}

pub fn hear_listeners() -> Reply<()> {
    let note = |event: web_sys::Event| {
        event.stop_immediate_propagation();
        target_of(&event).iter().for_each(|element| _ = LISTENING.with(|all| all.insert(element)));
    };
    HEARING.with(|hearing| _ = hearing.get_or_init(|| Listeners::new(true, note).on_window(&[HAS_LISTENER])));
    Ok(())
}

pub fn note_outlined(element: &Node) {
    if OUTLINED.with(|all| all.insert(element)) {
        HAS_NEW_ELEMENTS.set(true);
    }
}

pub fn take_has_new_elements() -> bool {
    HAS_NEW_ELEMENTS.take()
}

/// A box that fills the page, or has many controls, listens on their behalf.
fn stands_alone(element: &Node) -> bool {
    let (rect, whole) = (element.rect(), viewport());
    !element.is_page()
        && rect.width * rect.height < whole.width * whole.height / 2.0
        && element.query(aria::CONTROLS).nth(2).is_none()
}

/// `is_pointed` is whether the pointer is a hand over it, as it is over its parent.
pub fn may_take_click(element: &Node, is_pointed: bool) -> bool {
    let by_markup = || match is_pointed {
        true => element.matches("li, [tabindex]:not([tabindex^='-'])"),
        false => element.matches("[tabindex]:not([tabindex^='-'])"),
    };
    (LISTENING.with(|all| all.has(element)) || by_markup()) && stands_alone(element)
}

fn is_framed(element: &Node) -> bool {
    element.pixels("border-bottom-width") > 0.0 || element.style("box-shadow") != "none"
}

/// The selects of component libraries, each as its box and its input. The input is transparent or empty, and the box
/// shows what is chosen.
pub fn select_boxes(page: &Page) -> Vec<(Node, Node)> {
    let with_box = |input: Node| {
        let labels = input.labels();
        let is_its_own = |outer: &Node| {
            !outer.is_page()
                && outer.rect().height <= TALLEST_SELECT
                && outer.query(FIELDS).nth(1).is_none()
                && !labels.iter().any(|label| outer.holds(label))
        };
        let is_dressed = input.flag("readOnly") || input.style("opacity") == "0" || !is_framed(&input);
        let found = input.parents().take(5).take_while(is_its_own).find(is_framed);
        Some((found.filter(|_| is_dressed)?, input))
    };
    page.query(None, "input[role=combobox]").filter_map(with_box).collect()
}
