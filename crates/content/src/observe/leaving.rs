//! Notices that the browser has asked "Leave site?", which no event tells of.

use super::{Observer, later, outbox};
use crate::dom::window;
use reenact_chrome::field;
use reenact_chrome::global::now;
use reenact_protocol::gesture::Gesture;
use web_sys::Event;

/// A page that is left later than this after a gesture is left by the browser's own buttons, which is no step until it
/// has happened.
const CAUSED_MS: f64 = 1000.0;
/// How long after the answer the background has to hear that the tab has set out.
const SETTING_OUT_MS: u32 = 300;

impl Observer {
    pub(super) fn about_to_leave(&mut self, event: &Event) {
        let may_ask = field(&field(&field(&window(), "navigator"), "userActivation"), "hasBeenActive").is_truthy();
        if !may_ask || now() - self.acted_at > CAUSED_MS || crate::frames::is_framed() {
            return;
        }
        let (event, at) = (event.clone(), now());
        // The page's timers stand still until the question is answered.
        later(0, move |observer| {
            if event.default_prevented()
                || field(&event, "returnValue").as_string().is_some_and(|text| !text.is_empty())
            {
                observer.asked_to_leave = Some(at);
                later(SETTING_OUT_MS, Self::report_staying);
            }
        });
    }

    pub(super) fn report_staying(&mut self) {
        if let Some(at) = self.asked_to_leave.take() {
            outbox::push(Gesture::AskedToLeave { at });
        }
    }
}
