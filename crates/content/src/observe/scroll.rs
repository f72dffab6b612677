//! Scrolling that loaded or unlocked something, and wheels that did something else than scroll.

use super::{Change, Observer, later, outbox};
use crate::dom::events::point_of;
use crate::dom::{Node, Page, element_at};
use reenact_chrome::field;
use reenact_chrome::global::now;
use reenact_model::point::Point;
use reenact_model::time::Timestamp;
use reenact_protocol::gesture::Gesture;
use web_sys::Event;

/// How long a scroll may go on after the wheel that began it.
const MOMENTUM_MS: f64 = 1000.0;
/// How long after a scroll a change to the page is taken to be its result.
const LOADING_MS: f64 = 2500.0;

#[derive(Default)]
pub struct Tracker {
    /// Until when scrolling is the person's and not a script's.
    by_person_until: Timestamp,
    pub last_scroll_at: Timestamp,
    current: Option<Scroll>,
}

struct Scroll {
    /// `None` is the page.
    scroller: Option<Node>,
    position: Point,
    mattered: bool,
}

/// Frameworks scroll an element to the middle of its box, which is no use there.
fn has_sticky_middle(scroller: &Node) -> bool {
    let middle = element_at(scroller.rect().centre()).filter(|middle| scroller.holds(middle));
    middle.is_some_and(|middle| {
        middle.lineage().take_while(|outer| outer != scroller).any(|outer| outer.style("position") == "sticky")
    })
}

impl Tracker {
    /// A scroll bar or a finger has taken hold.
    pub fn grabbed(&mut self) {
        self.by_person_until = Timestamp::NEVER;
    }

    pub fn released(&mut self) {
        self.by_person_until = self.by_person_until.min(now() + MOMENTUM_MS);
    }

    pub fn changed(&mut self, changes: &[Change]) {
        let Some(scroll) = self.current.as_mut().filter(|_| now() - self.last_scroll_at < LOADING_MS) else { return };
        let matters = |Change { element, attribute }: &Change| match (&scroll.scroller, attribute.as_deref()) {
            // Reading the terms to the end enables the button.
            (_, Some("disabled")) => true,
            (None, None) => !element.matches("script, style, link") && !element.is_floating() && element.is_visible(),
            // A virtual list may keep its rows and change only their text.
            (Some(scroller), None | Some("")) => scroller.holds(element),
            _ => false,
        };
        scroll.mattered = scroll.mattered || changes.iter().any(matters);
    }
}

impl Observer {
    pub(super) fn scrolled(&mut self, event: &Event) {
        self.scroll.last_scroll_at = now();
        if now() > self.scroll.by_person_until {
            return;
        }
        let scroller = event.target().and_then(|target| Node::of(target.into())).filter(Node::is_element);
        if self.scroll.current.as_ref().is_some_and(|current| current.scroller != scroller) {
            self.report_typing();
            self.report_finished_scroll();
        }
        let position =
            scroller.clone().or_else(Node::page_scroller).map(|box_| box_.scroll_position()).unwrap_or_default();
        self.scroll.current.get_or_insert(Scroll { scroller, position, mattered: false }).position = position;
    }

    /// The person has turned to something else, so any further scrolling is the page's.
    pub(super) fn report_scroll(&mut self) {
        self.scroll.by_person_until = Timestamp::EPOCH;
        self.report_finished_scroll();
    }

    fn report_finished_scroll(&mut self) {
        let matters = |scroll: &Scroll| scroll.mattered || scroll.scroller.as_ref().is_some_and(has_sticky_middle);
        let Some(Scroll { scroller, position, .. }) = self.scroll.current.take().filter(matters) else { return };
        // The box is described without its content, which the scrolling has changed.
        let describe = |scroller: Node| {
            let mut subject =
                self.subject_in(&Page::around(&scroller).ignoring(scroller.children().take(500).collect()), &scroller);
            if let Some(print) = &mut subject.element.target.fingerprint {
                print.any_text = print.name.is_empty();
            }
            subject
        };
        // A step names a frame only through an element in it.
        let on = scroller.or_else(|| Node::page_scroller().filter(|_| crate::frames::is_framed())).map(describe);
        outbox::push(Gesture::Scrolled { on, x: position.x.round() as i32, y: position.y.round() as i32 });
    }

    pub(super) fn wheel(&mut self, event: &Event, target: &Node) {
        let (event, turned_at) = (event.clone(), now());
        self.scroll.by_person_until = turned_at + MOMENTUM_MS;
        let element = target.closest("canvas, svg").unwrap_or_else(|| target.operated());
        let offset = element.rect().onto_edge(point_of(&event)).minus(element.origin()).rounded();
        later(80, move |observer| {
            // Smooth-scrolling libraries cancel the wheel too, and then scroll.
            if !event.default_prevented() || observer.scroll.last_scroll_at >= turned_at || !element.is_connected() {
                return;
            }
            if !super::pointer::modifiers(&event).is_empty() {
                return outbox::push(Gesture::Missed {
                    reason: "a pinch, or a turn of the wheel with a key held".into(),
                });
            }
            let [x, y] = ["deltaX", "deltaY"].map(|axis| field(&event, axis).as_f64().unwrap_or(0.0));
            outbox::push(Gesture::Wheeled {
                on: observer.earlier_subject(&element),
                delta: Point { x, y }.rounded(),
                offset,
            });
        });
    }
}
