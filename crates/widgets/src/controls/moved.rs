//! A control that has just moved or appeared lets the pointer's clicks pass for a moment.
//!
//! When a card or a row goes, the next one slides into its place, and would take a click that was meant for the first.
//! This holds inside any element with the class `guarded`. The keyboard is not held up, since the focus does not slide.

use gloo_events::{EventListener, EventListenerOptions};
use leptos::ev;
use leptos::prelude::*;
use reenact_model::time::Timestamp;
use std::cell::RefCell;
use std::time::Duration;
use wasm_bindgen::prelude::*;
use web_sys::{HtmlElement, MutationObserver, MutationObserverInit};

const CONTROLS: &str = ".guarded button, .guarded .switch";
/// Longer than a double click, and than it takes to notice a change and hold back.
const PAUSE_MS: f64 = 600.0;
/// A control that moves by less still lies under the pointer that aimed at it.
const TOLERANCE_PX: f64 = 4.0;

struct Control {
    element: HtmlElement,
    /// Its top left corner in the viewport, unless it is not shown.
    place: Option<(f64, f64)>,
    ignores_clicks_until: Option<Timestamp>,
}

thread_local!(static KNOWN: RefCell<Vec<Control>> = const { RefCell::new(Vec::new()) });

fn place_of(element: &HtmlElement) -> Option<(f64, f64)> {
    let rect = element.get_bounding_client_rect();
    (rect.width() > 0.0).then(|| (rect.left(), rect.top()))
}

fn has_moved(before: Option<(f64, f64)>, now: Option<(f64, f64)>) -> bool {
    match (before, now) {
        (Some(before), Some(now)) => (before.0 - now.0).abs().max((before.1 - now.1).abs()) > TOLERANCE_PX,
        (before, now) => before.is_none() && now.is_some(),
    }
}

/// Measures every control, and starts or ends its pause. What the person has scrolled or resized gets none.
fn measure(by_person: bool) {
    let Ok(found) = document().query_selector_all(CONTROLS) else { return };
    let elements = (0..found.length()).filter_map(|at| found.item(at)?.dyn_into::<HtmlElement>().ok());
    // All are measured before any is restyled, so that the page is laid out once.
    let measured: Vec<_> = elements.map(|element| (place_of(&element), element)).collect();
    let (mut known, now, mut any_moved) = (KNOWN.take().into_iter(), reenact_chrome::global::now(), false);
    let mut controls = Vec::new();
    for (place, element) in measured {
        // Both lists are in the document's order. A control that has been moved ahead of others makes those new.
        let position = known.as_slice().iter().position(|control| control.element == element);
        let before = position.and_then(|position| known.nth(position));
        // A press that has begun was meant for this control.
        let is_pressed = element.matches(":active").unwrap_or(false);
        let moved = !by_person && !is_pressed && has_moved(before.as_ref().and_then(|control| control.place), place);
        let until = before.and_then(|control| control.ignores_clicks_until).filter(|until| *until > now);
        let ignores_clicks_until = if moved { Some(now + PAUSE_MS) } else { until };
        set_clickable(&element, ignores_clicks_until.is_none());
        any_moved |= moved;
        controls.push(Control { element, place, ignores_clicks_until });
    }
    KNOWN.set(controls);
    if any_moved {
        set_timeout(|| measure(false), Duration::from_millis(PAUSE_MS as u64 + 10));
    }
}

fn set_clickable(element: &HtmlElement, clickable: bool) {
    let (style, wanted) = (HtmlElement::style(element), if clickable { "" } else { "none" });
    // Only a change is written, since writing wakes the observer.
    if style.get_property_value("pointer-events").is_ok_and(|value| value != wanted) {
        _ = style.set_property("pointer-events", wanted);
    }
}

/// Starts to watch the page, for as long as it is open.
pub fn guard() {
    let changed = Closure::<dyn Fn()>::new(|| measure(false)).into_js_value();
    let everything = MutationObserverInit::new();
    everything.set_child_list(true);
    everything.set_character_data(true);
    everything.set_attributes(true);
    everything.set_subtree(true);
    _ = MutationObserver::new(changed.unchecked_ref())
        .and_then(|observer| observer.observe_with_options(&document(), &everything));
    // A scroll event does not bubble.
    EventListener::new_with_options(&window(), "scroll", EventListenerOptions::run_in_capture_phase(), |_| {
        measure(true)
    })
    .forget();
    window_event_listener(ev::resize, |_| measure(true));
}
