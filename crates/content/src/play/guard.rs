//! Keeps a press from landing on the wrong element when the page moves at the last moment.

use super::ready::{is_another_extensions, reaches};
use super::{held, not_ready};
use crate::dom::element_at;
use crate::dom::events::{Listeners, target_of};
use reenact_model::point::Point;
use reenact_protocol::page::{Landing, Reply};
use std::cell::{Cell, RefCell};

const EVENTS: [&str; 8] =
    ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];

pub const CLICK: [&str; 5] = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];

thread_local! {
    /// With the point that is aimed at.
    static GUARD: RefCell<Option<(Listeners, Point)>> = const { RefCell::new(None) };
    /// What has become of the first press, once there has been one.
    static LANDING: Cell<Option<Landing>> = const { Cell::new(None) };
    /// The position in `EVENTS` of the last one that the page has heard.
    static HEARD: Cell<Option<usize>> = const { Cell::new(None) };
}

pub fn arm(point: Point, dressed: bool, whole_click: bool) -> Reply<()> {
    // Also if this fails, or what the page heard of an earlier click would pass for this one.
    LANDING.set(None);
    HEARD.set(None);
    let element = held()?;
    // Hovering can change the page, and the browser routes input to a frame by what it last drew.
    let hit = element_at(point).filter(|hit| reaches(&element, hit, dressed));
    hit.ok_or_else(|| not_ready("Something else came under the pointer.".into()))?;
    let awaits_release = Cell::new(whole_click);
    let listeners = Listeners::new(false, move |event| {
        if !event.is_trusted() {
            return;
        }
        let (kind, target) = (event.type_(), target_of(&event));
        let is_on_element = || target.as_ref().is_some_and(|target| reaches(&element, target, dressed));
        if LANDING.get().is_none() {
            LANDING.set(Some(if is_on_element() { Landing::Reached } else { Landing::Blocked }));
        } else if kind == "pointerup" && LANDING.get() == Some(Landing::Reached) && awaits_release.take() {
            // An element that captures the pointer gets the release wherever that is.
            let is_captured =
                target.as_ref().is_some_and(|target| target.holds(&element) && target.has_pointer_capture(&event));
            if !is_on_element() && !is_captured {
                LANDING.set(Some(Landing::Slipped));
            }
        }
        // After a slip, the browser clicks whatever holds both ends.
        if LANDING.get() == Some(Landing::Blocked) || (LANDING.get() == Some(Landing::Slipped) && kind == "click") {
            event.prevent_default();
            event.stop_immediate_propagation();
        } else {
            HEARD.set(EVENTS.iter().position(|own| *own == kind));
        }
    });
    GUARD.set(Some((listeners.on_window(&EVENTS), point)));
    Ok(())
}

pub fn landed() -> Landing {
    let aimed_at = GUARD.take().map(|(_, point)| point);
    // The page hears nothing of a press or a release in a frame that has just come over it.
    let is_in_frame = || aimed_at.and_then(element_at).is_some_and(|hit| is_another_extensions(&hit));
    let is_still_pressed = HEARD.get().and_then(|last| EVENTS.get(last)).is_some_and(|kind| kind.ends_with("down"));
    match LANDING.take() {
        None if is_in_frame() => Landing::Blocked,
        Some(Landing::Reached) if is_still_pressed && is_in_frame() => Landing::Interrupted,
        landing => landing.unwrap_or_default(),
    }
}

/// Ends the guard. Returns the events of a plain click that the page has not heard yet, or `None` if it has heard none.
pub fn rest_of_click() -> Option<&'static [&'static str]> {
    landed();
    HEARD.take().map(|last| CLICK.get(last + 1..).unwrap_or_default())
}
