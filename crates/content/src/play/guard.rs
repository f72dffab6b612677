//! Keeps a press from landing on the wrong element when the page moves at the last moment.

use super::ready::reaches;
use super::{held, not_ready};
use crate::dom::element_at;
use crate::dom::events::{Listeners, target_of};
use reenact_model::point::Point;
use reenact_protocol::page::Reply;
use std::cell::{Cell, RefCell};

const EVENTS: [&str; 8] =
    ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];

thread_local! {
    static GUARD: RefCell<Option<Listeners>> = const { RefCell::new(None) };
    /// Whether the first press reached the element, once there has been one.
    static HIT: Cell<Option<bool>> = const { Cell::new(None) };
}

pub fn arm(point: Point, dressed: bool) -> Reply<()> {
    let element = held()?;
    // Hovering can change the page, and the browser routes input to a frame by what it last drew.
    let hit = element_at(point).filter(|hit| reaches(&element, hit, dressed));
    hit.ok_or_else(|| not_ready("Something else came under the pointer.".into()))?;
    HIT.set(None);
    let listeners = Listeners::new(false, move |event| {
        if event.is_trusted() && HIT.get().is_none() {
            HIT.set(Some(target_of(&event).is_some_and(|target| reaches(&element, &target, dressed))));
        }
        if event.is_trusted() && HIT.get() == Some(false) {
            event.prevent_default();
            event.stop_immediate_propagation();
        }
    });
    GUARD.set(Some(listeners.on_window(&EVENTS)));
    Ok(())
}

/// False only if a press is known to have been blocked, so that repeating it is safe.
pub fn landed() -> bool {
    GUARD.take();
    HIT.take() != Some(false)
}
