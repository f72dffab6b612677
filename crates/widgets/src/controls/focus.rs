//! Keeps the keyboard's place when what has the focus is removed or moved, and takes it to a question.

use leptos::ev;
use leptos::prelude::*;
use std::cell::{Cell, RefCell};
use std::iter::successors;
use std::time::Duration;
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement, MutationObserver, MutationObserverInit};
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

const FOCUSABLE: &str = "a[href], button, input, select, textarea, summary, [tabindex]";
/// It takes the focus that is lost inside it, so that one key too many answers no other question.
const LANDING: &str = "[tabindex='-1']";

thread_local! {
    /// The focused element and its ancestors, each with its place among its siblings.
    static TRAIL: RefCell<Vec<(Element, usize)>> = const { RefCell::new(Vec::new()) };
    /// The latest question, and what had the focus before it.
    static ASKED: RefCell<Option<(Element, Element)>> = const { RefCell::new(None) };
    static BY_POINTER: Cell<bool> = const { Cell::new(false) };
}

fn focused() -> Option<Element> {
    document().active_element().filter(|active| active.local_name() != "body")
}

fn trail(element: Element) -> Vec<(Element, usize)> {
    let place = |of: &Element| successors(of.previous_element_sibling(), Element::previous_element_sibling).count();
    successors(Some(element), |inner| inner.parent_element()).map(|each| (each.clone(), place(&each))).collect()
}

fn take(element: &Element) -> bool {
    element.dyn_ref::<HtmlElement>().is_some_and(|element| element.focus().is_ok())
        && focused().as_ref() == Some(element)
}

fn children(parent: &Element) -> impl Iterator<Item = Element> + use<> {
    successors(parent.first_element_child(), Element::next_element_sibling)
}

/// Focuses the first thing in a branch that allows it.
fn enter(branch: &Element) -> bool {
    (branch.matches(FOCUSABLE) == Ok(true) && take(branch)) || children(branch).any(|child| enter(&child))
}

/// Focuses what is now at a place among an element's children, else what follows, else what precedes.
fn enter_near(parent: &Element, place: usize) -> bool {
    let all: Vec<Element> = children(parent).collect();
    let (before, after) = all.split_at(place.min(all.len()));
    parent.closest(LANDING).ok().flatten().is_some_and(|landing| take(&landing))
        || after.iter().chain(before.iter().rev()).any(enter)
}

fn rescue() {
    if BY_POINTER.get() || focused().is_some() {
        return;
    }
    let trail = TRAIL.with_borrow(Clone::clone);
    let Some((lost, _)) = trail.first() else { return };
    // The person has left for the page or the browser's toolbar.
    if lost.is_connected() && document().has_focus() != Ok(true) {
        return;
    }
    let same = if lost.is_connected() { Some(lost.clone()) } else { document().get_element_by_id(&lost.id()) };
    let asked = ASKED.with_borrow(Clone::clone).filter(|(question, _)| trail.iter().any(|(each, _)| each == question));
    let mut places = trail.iter().zip(trail.iter().skip(1)).filter(|(_, (parent, _))| parent.is_connected());
    _ = same.iter().chain(asked.iter().map(|(_, opener)| opener)).any(take)
        || places.any(|((_, place), (parent, _))| enter_near(parent, *place));
}

/// Starts to watch the page, for as long as it is open. An element with an `id` is followed to where it is drawn anew.
pub fn keep() {
    window_event_listener(ev::focusin, |_| TRAIL.set(focused().map(trail).unwrap_or_default()));
    window_event_listener(ev::pointerdown, |_| BY_POINTER.set(true));
    window_event_listener(ev::keydown, |event| {
        BY_POINTER.set(false);
        // A held Enter would go on to press each button that inherits the focus.
        if event.repeat() && event.key() == "Enter" && focused().is_some_and(|on| on.local_name() == "button") {
            event.prevent_default();
        }
    });
    // One change of state is drawn in several microtasks.
    let changed = Closure::<dyn Fn()>::new(|| set_timeout(rescue, Duration::ZERO)).into_js_value();
    let everything = MutationObserverInit::new();
    everything.set_child_list(true);
    everything.set_subtree(true);
    everything.set_attributes(true);
    _ = MutationObserver::new(changed.unchecked_ref())
        .and_then(|observer| observer.observe_with_options(&document(), &everything));
}

/// 1 for the arrow down, and -1 for the arrow up.
pub fn arrow_of(event: &ev::KeyboardEvent) -> Option<isize> {
    match event.key().as_str() {
        "ArrowDown" => Some(1),
        "ArrowUp" => Some(-1),
        _ => None,
    }
}

/// Gives the focus to the next or the previous of the elements that match, or to the first if none of them has it.
pub fn move_among(container: &Element, selector: &str, by: isize) {
    let Ok(found) = container.query_selector_all(selector) else { return };
    let all: Vec<Element> = (0..found.length()).filter_map(|at| found.item(at)?.dyn_into().ok()).collect();
    let current = focused().and_then(|focused| all.iter().position(|element| *element == focused));
    if let Some(next) = current.map_or(Some(0), |at| at.checked_add_signed(by)).and_then(|at| all.get(at)) {
        take(next);
    }
}

/// Whether keys go to a field, where Ctrl+Z and Ctrl+C are the browser's.
pub fn is_typing() -> bool {
    focused().is_some_and(|on| on.matches("textarea, input:not([type=checkbox], [type=radio])") == Ok(true))
}

/// Scrolls to a part of the page, and focuses the first thing in it.
pub fn go_to(branch: &Element) {
    enter(branch);
    reveal(branch);
}

pub fn reveal(element: &Element) {
    let nearest = ScrollIntoViewOptions::new();
    nearest.set_block(ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&nearest);
}

/// For when what has loaded may have pushed the keyboard's place out of view.
pub fn reveal_focused() {
    focused().filter(|_| !BY_POINTER.get()).iter().for_each(reveal);
}

/// The directive for a question that the person's action brings up. Its first field takes the focus, never a button,
/// and the focus goes back once the question is gone.
pub fn asks(question: Element) {
    ASKED.set(focused().map(|opener| (question.clone(), opener)));
    _ = question.set_attribute("tabindex", "-1");
    // A directive runs before its element is in the document.
    queue_microtask(move || {
        let field = question.query_selector("input:not([type=checkbox]), select, textarea").ok().flatten();
        reveal(&question);
        take(&field.unwrap_or(question));
    });
}
