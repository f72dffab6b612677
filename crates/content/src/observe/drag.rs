//! Tells a drag from an unsteady click or a selection of text, and says where it went.

use super::pointer::{Press, modifiers};
use super::{Change, Observer, outbox};
use crate::dom::events::point_of;
use crate::dom::{Node, Page, Rect, aria, elements_at, window};
use reenact_chrome::field;
use reenact_chrome::global::now;
use reenact_model::point::Point;
use reenact_model::step::Drag;
use reenact_model::time::Timestamp;
use reenact_protocol::gesture::Gesture;
use web_sys::Event;

/// Pixels. A press that moves less is a click.
const SLOP: f64 = 6.0;
/// Pixels. A press that changed nothing has to move further to be a drag.
const IDLE_SLOP: f64 = 20.0;
/// A press that lasts longer is held on purpose.
const HOLD_MS: f64 = 600.0;
/// A page that changes later than this after a press, with the pointer still, has been waiting for it to be held.
const LIFT_MS: f64 = 100.0;
/// How long after text is selected a change to the page is its answer.
const SELECTION_MS: f64 = 500.0;
/// The most points of a drawn line that are kept.
const ROUTE_POINTS: usize = 60;

/// What has happened since a button went down.
pub struct Track {
    start: Point,
    /// The element's box and the corner that offsets count from, at the start.
    rect: Rect,
    origin: Point,
    route: Vec<Point>,
    pub native: bool,
    /// The other items of the list that the element is in, and where they were, noted as the drag begins.
    neighbours: Vec<(Node, Rect)>,
    element: Node,
    /// What appeared or followed the pointer on the way: ghosts, placeholders, a wire being drawn.
    props: Vec<Node>,
    page_reacted: bool,
    /// The element's parent at the start.
    home: Option<Node>,
    /// By the events' own clock: when the button went down, and when the pointer then set off.
    pressed_at: f64,
    set_off_at: Option<f64>,
    began: Timestamp,
    /// The page has answered the press being held.
    was_lifted: bool,
}

impl Track {
    pub fn new(element: &Node, start: Point, pressed_at: f64) -> Self {
        Self {
            start,
            rect: element.rect(),
            origin: element.origin(),
            route: Vec::new(),
            native: false,
            neighbours: Vec::new(),
            element: element.clone(),
            props: Vec::new(),
            page_reacted: false,
            home: element.parent(),
            pressed_at,
            set_off_at: None,
            began: now(),
            was_lifted: false,
        }
    }

    pub fn moved(&mut self, to: Point, at: f64) {
        if to.distance(self.start) >= 2.0 {
            self.set_off_at.get_or_insert(at);
        }
        if self.route.is_empty() {
            let siblings = |item: Node| {
                let all = item.parent_node().into_iter().flat_map(|parent| parent.children());
                all.filter(|other| *other != item && other.tag() == item.tag()).take(200).collect::<Vec<_>>()
            };
            let items = self.element.lineage().take(4).map(siblings).find(|items| !items.is_empty());
            self.neighbours = items.unwrap_or_default().into_iter().map(|item| (item.clone(), item.rect())).collect();
        }
        if self.route.last().is_none_or(|last| last.distance(to) >= 2.0) && self.route.len() < 10_000 {
            self.route.push(to);
        }
    }

    pub fn changed(&mut self, changes: &[Change]) {
        if !self.native && self.furthest() < SLOP {
            self.was_lifted |= self.set_off_at.is_none() && now() - self.began > LIFT_MS && !changes.is_empty();
            return;
        }
        self.page_reacted |= !changes.is_empty();
        for Change { element, attribute } in changes {
            let is_prop = attribute.as_ref().is_none_or(|name| name == "style" && element.is_floating());
            if is_prop && self.props.len() < 200 && !self.props.contains(element) && !element.holds(&self.element) {
                self.props.push(element.clone());
            }
        }
    }

    fn furthest(&self) -> f64 {
        self.route.iter().map(|point| point.distance(self.start)).fold(0.0, f64::max)
    }

    /// What the press ended on, and the offset in it, as the page was before the drag moved things about.
    fn destination(&self, end: Point) -> Option<(Node, Point)> {
        let reordered = self.neighbours.iter().any(|(item, was)| item.is_connected() && item.rect() != *was);
        if let Some((item, was)) =
            self.neighbours.iter().find(|(item, was)| reordered && item.is_connected() && was.contains(end))
        {
            return Some((item.clone(), end.minus(was.corner())));
        }
        let carried = |under: &Node| self.element.holds(under) || self.props.iter().any(|prop| prop.holds(under));
        // What carries the element along, like the card around a handle, is no place to drop it.
        let travelled = self.element.rect().corner().distance(self.rect.corner()) > SLOP;
        let rides_along =
            |under: &Node| travelled && under.holds(&self.element) && under.rect().gap_to(self.rect) > 0.0;
        let under = elements_at(&self.element.root(), end).find(|under| !carried(under) && !rides_along(under))?;
        let under = Some(under.operated()).filter(|operated| !operated.holds(&self.element)).unwrap_or(under);
        (!under.is_page()).then(|| (under.clone(), end.minus(under.origin())))
    }
}

fn has_selected_text() -> bool {
    window().get_selection().ok().flatten().is_some_and(|selection| !selection.is_collapsed())
}

impl Observer {
    /// A toolbar that comes for selected text makes a step of the selecting.
    pub(super) fn answered_selection(&mut self, changes: &[Change]) {
        let has_come = |change: &Change| {
            !change.element.is_page()
                && change.element.is_visible()
                && change.element.query(aria::CONTROLS).next().is_some()
        };
        let is_answered =
            |(_, at): &mut (Gesture, Timestamp)| now() - *at < SELECTION_MS && changes.iter().any(has_come);
        if let Some((selecting, _)) = self.selection.take_if(is_answered) {
            outbox::push(selecting);
        }
    }

    pub(super) fn released(&mut self, Press { element, subject, mut track }: Press, event: &Event) {
        // The browser's drag ends so where nothing takes the drop.
        let (end, abandoned) = (point_of(event), event.type_() == "dragend");
        track.moved(end, event.time_stamp());
        let stayed_on = track.rect.contains(end) && element.rect() == track.rect;
        let is_surface = element.matches("canvas, svg, svg *");
        let is_button = element.matches("a[href], button, label, summary, [role=button]");
        let idle = !track.page_reacted && !is_surface;
        let unsteady = track.furthest() < if idle { IDLE_SLOP } else { SLOP } || (stayed_on && is_button);
        let has_selected_in_field = || field(&element, "selectionStart") != field(&element, "selectionEnd");
        if !track.native && (unsteady || (element.is_field() && !has_selected_in_field())) {
            let ms = (event.time_stamp() - track.pressed_at).min(now() - track.began);
            if ms >= HOLD_MS && !element.is_field() {
                outbox::push(Gesture::Held { node: subject.node, ms: ms as u32 });
            }
            return;
        }
        let hold_ms =
            track.set_off_at.filter(|_| track.was_lifted).map_or(0, |at| (at - track.pressed_at).min(5000.0) as u32);
        let offset = Some(track.start.minus(track.origin).rounded());
        let mut drag = Drag { offset, hold_ms, modifiers: modifiers(event), ..Drag::default() };
        let selects_text = !track.native && has_selected_text() && !element.is_editable() && !element.is_field();
        if idle && (abandoned || selects_text) {
            outbox::push(Gesture::Withdrawn { node: subject.node });
            drag.to_offset = Some(end.minus(track.start).rounded());
            self.selection = selects_text.then(|| (Gesture::Dragged { on: subject, drag: Box::new(drag) }, now()));
            return;
        }
        // Along its own lane or track, it is the distance that counts.
        let is_home = |(destination, _): &(Node, Point)| {
            track.neighbours.is_empty() && track.home.as_ref().is_some_and(|home| destination.holds(home))
        };
        match track
            .destination(end)
            .filter(|found| (!stayed_on || element.is_page()) && !element.is_field() && !is_home(found))
        {
            Some((destination, offset)) => {
                track.props.retain(|prop| !prop.holds(&destination));
                let moved_in =
                    destination.holds(&element) && track.neighbours.iter().all(|(item, _)| !destination.holds(item));
                let page = Page::around(&destination)
                    .ignoring(track.props.into_iter().chain(moved_in.then_some(element)).collect());
                drag.to = Some(self.subject_in(&page, &destination).element);
                drag.to_offset = Some(offset.rounded());
            }
            None => {
                drag.to_offset = Some(end.minus(track.start).rounded());
                if is_surface && stayed_on {
                    let every = track.route.len().div_ceil(ROUTE_POINTS).max(1);
                    drag.via =
                        track.route.iter().step_by(every).map(|point| point.minus(track.start).rounded()).collect();
                }
            }
        }
        outbox::push(Gesture::Dragged { on: subject, drag: Box::new(drag) });
    }
}
