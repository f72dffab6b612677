//! Presses and clicks.

use super::drag::Track;
use super::{Change, Observer, outbox};
use crate::dom::events::point_of;
use crate::dom::{Node, Page, aria, element_at};
use reenact_chrome::field;
use reenact_chrome::global::is_mac;
use reenact_chrome::global::now;
use reenact_model::key::Modifier;
use reenact_model::point::Point;
use reenact_model::step::{Button, Click};
use reenact_model::time::Timestamp;
use reenact_protocol::gesture::{Gesture, Subject};
use web_sys::Event;

/// A press this soon after the window got the focus is what gave it the focus.
const REFOCUS_MS: f64 = 300.0;
const EDGE_MARGIN: f64 = 2.0;

/// A button that is down.
pub struct Press {
    pub element: Node,
    pub subject: Subject,
    pub track: Track,
}

impl Press {
    pub fn changed(&mut self, changes: &[Change]) {
        self.track.changed(changes);
    }
}

pub fn modifiers(event: &Event) -> Vec<Modifier> {
    let held = ["ctrlKey", "altKey", "metaKey", "shiftKey"].map(|name| field(event, name).is_truthy());
    let held: Vec<Modifier> =
        Modifier::ALL.into_iter().zip(held).filter_map(|(modifier, held)| held.then_some(modifier)).collect();
    Modifier::portable(&held, is_mac())
}

/// The element that a step should name for a press on `target`.
/// A label stands for its control, unless the control is out of reach and the label is how people operate it.
pub fn pressed(target: &Node) -> Node {
    let element = target.operated();
    let control = if element.tag() == "label" { element.labelled_control() } else { None };
    let reachable =
        |control: &Node| control.is_visible() && element_at(control.rect().centre()).as_ref() == Some(control);
    control.filter(|control| (control.is_toggle() || control.is_text_field()) && reachable(control)).unwrap_or(element)
}

/// Whether it matters where on the element the click was.
fn position_matters(element: &Node, point: Point) -> bool {
    let rect = element.rect();
    let large = rect.width > 48.0 || rect.height > 48.0;
    let text = String::from(element.raw_text().trim());
    // The lines of a code editor are plain elements, which only their cursor gives away.
    if element.is_editable() || (element.style("cursor") == "text" && !element.matches("input, textarea, label")) {
        return !text.is_empty();
    }
    if element.matches("canvas, video, img:is([usemap], [ismap]), [role=slider]:not(input), svg") {
        return large;
    }
    // A modal dialog also takes the clicks on its backdrop.
    if element.matches(":modal") && !rect.contains(point) {
        return true;
    }
    let middle = element_at(rect.centre());
    if element.matches(aria::CONTROLS) || element.matches(aria::COMPOUND_CONTROLS) || element.matches("a, img") {
        // Something lies over its middle, or a part of it that does another thing is there.
        let is_other = |middle: &Node| {
            middle.operated() != *element && !middle.holds(element) && middle.closest("label").is_none()
        };
        return !element.is_field() && element.boxes().len() == 1 && middle.is_some_and(|middle| is_other(&middle));
    }
    // On a backdrop, the middle is the dialog.
    let middle_is_other = || middle.is_none_or(|middle| middle != *element && middle.style("display") != "inline");
    let is_track = || {
        element.lineage().take(2).any(|outer| {
            outer.rect().height < 100.0 && outer.query("input[type=range i], [role=slider]").next().is_some()
        })
    };
    large && (!text.contains(char::is_alphanumeric) || is_track() || middle_is_other())
}

/// In whole pixels. A point at the far edge is moved in, so that no rounding puts it on the next element.
fn offset_in(element: &Node, point: Point) -> Point {
    let rect = element.rect();
    let inward = |at: f64, from: f64, length: f64| at.min(from + length - EDGE_MARGIN.min(length / 2.0));
    let inside = Point { x: inward(point.x, rect.x, rect.width), y: inward(point.y, rect.y, rect.height) };
    if rect.contains(point) { inside } else { point }.minus(element.origin()).rounded()
}

impl Observer {
    pub(super) fn pointer_down(&mut self, event: &Event, target: &Node) {
        self.press = None;
        let point = point_of(event);
        let mut held = modifiers(event);
        let is_control_click = is_mac() && held.contains(&Modifier::Control);
        held.retain(|key| !is_control_click || *key != Modifier::Control);
        let button = match field(event, "button").as_f64().unwrap_or(0.0) as u8 {
            0 if is_control_click => Button::Right,
            0 => Button::Left,
            1 => Button::Middle,
            2 => Button::Right,
            // The back and forward buttons, which show as navigations.
            _ => return,
        };
        if !field(event, "isPrimary").is_truthy() {
            return outbox::push(Gesture::Missed { reason: "a gesture with several fingers".into() });
        }
        if target.is_scrollbar_at(point) {
            return self.scroll.grabbed();
        }
        let element = pressed(target);
        if self.only_closes_popup(&element) {
            return self.acted_at = now();
        }
        self.report_typing();
        self.end_typing(Some(&element));
        self.begin_action(Some(&element));
        if !element.is_enabled() {
            return;
        }
        let subject = self.subject(&element);
        // A list opens in a window of the browser's own: only the choice is a step.
        if element.tag() == "select" {
            self.controls.option = (target.tag() == "option").then(|| self.subject_in(&Page::around(target), target));
            return;
        }
        let point = element.rect().onto_edge(point);
        let offset = position_matters(&element, point).then(|| offset_in(&element, point));
        let click = Click { button, count: 1, modifiers: held, offset, hold_ms: 0 };
        outbox::push(Gesture::Pressed { on: subject.clone(), click, unlocks: element.flag("readOnly") });
        self.controls.opener = Some(subject.clone());
        if button == Button::Left {
            self.press = Some(Press { track: Track::new(&element, point, event.time_stamp()), element, subject });
        }
    }

    /// After Record or Resume, people click an empty part of the page to get Reenact's popup out of the way.
    fn only_closes_popup(&self, element: &Node) -> bool {
        let returning = now() - self.focused_at < REFOCUS_MS
            || !crate::dom::invoke(&crate::dom::document(), "hasFocus", &[]).is_truthy();
        let is_background = element.matches("html, body, main") && !element.is_editable();
        self.acted_at == Timestamp::EPOCH && returning && is_background && !crate::frames::is_framed()
    }

    pub(super) fn pointer_moved(&mut self, event: &Event) {
        self.pointer = Some(point_of(event));
        if let Some(press) = &mut self.press {
            press.track.moved(point_of(event), event.time_stamp());
        }
    }

    /// What ends a press, or turns it into the browser's own drag and drop.
    pub(super) fn press_event(&mut self, kind: &str, event: &Event, target: &Node) {
        let native = self.press.as_ref().is_some_and(|press| press.track.native);
        match kind {
            "dragstart" => self.press.iter_mut().for_each(|press| press.track.native = true),
            "pointercancel" if native => {}
            "pointercancel" => {
                // A finger has begun to scroll.
                self.scroll.grabbed();
                self.press
                    .take()
                    .into_iter()
                    .for_each(|press| outbox::push(Gesture::Withdrawn { node: press.subject.node }));
            }
            "drop" if self.press.is_none() => self.dropped_from_outside(event, target),
            _ => {
                self.scroll.released();
                if let Some(press) = self.press.take() {
                    self.released(press, event);
                }
            }
        }
    }

    pub(super) fn clicked(&mut self, event: &Event, target: &Node) {
        let count = field(event, "detail").as_f64().unwrap_or(0.0);
        if target.input_type() == "file" {
            self.controls.chooser = self
                .controls
                .opener
                .clone()
                .filter(|_| now() - self.acted_at < 3000.0)
                .map(|by| (by, event.is_trusted()));
        } else if !event.is_trusted() {
            // A script's click is the page's own doing, and will happen again on playback.
        } else if target.closest("select").is_some() {
            // In a list box, a double click does more than choose: it moves or opens the option.
            if let Some(on) = self.controls.option.take().filter(|_| count == 2.0) {
                outbox::push(Gesture::Pressed { on, click: Click { count: 2, ..Click::default() }, unlocks: false });
            }
        } else if count > 1.0 {
            outbox::push(Gesture::Repeated { count: count.min(255.0) as u8 });
        } else if count == 0.0 && now() - self.acted_at.max(self.key_at) > 1000.0 && !target.is_toggle() {
            // Neither pointer nor key: a screen reader or voice control.
            let element = pressed(target);
            self.begin_action(None);
            outbox::push(Gesture::Pressed { on: self.subject(&element), click: Click::default(), unlocks: false });
        }
    }
}
