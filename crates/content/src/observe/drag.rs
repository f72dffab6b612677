//! Tells a drag from an unsteady click or a selection of text, and says where it went.

use super::pointer::Press;
use super::{Change, Observer, outbox};
use crate::dom::{Node, Page, Rect, elements_at, window};
use reenact_model::point::Point;
use reenact_model::step::Drag;
use reenact_protocol::gesture::Gesture;

/// Pixels. A press that moves less is a click.
const SLOP: f64 = 6.0;
/// Pixels. A press that changed nothing has to move further to be a drag.
const IDLE_SLOP: f64 = 20.0;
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
}

impl Track {
    pub fn new(element: &Node, start: Point) -> Self {
        let (rect, origin, element) = (element.rect(), element.origin(), element.clone());
        let (route, neighbours, props) = (Vec::new(), Vec::new(), Vec::new());
        Self { start, rect, origin, route, native: false, neighbours, element, props, page_reacted: false }
    }

    pub fn moved(&mut self, to: Point) {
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
    /// With `abandoned`, the browser's drag ended where nothing took the drop.
    pub(super) fn released(&mut self, Press { element, subject, mut track }: Press, end: Point, abandoned: bool) {
        track.moved(end);
        let stayed_on = track.rect.contains(end) && element.rect() == track.rect;
        let is_surface = element.matches("canvas, svg, svg *");
        let is_button = element.matches("a[href], button, label, summary, [role=button]");
        let idle = !track.page_reacted && !is_surface;
        let unsteady = track.furthest() < if idle { IDLE_SLOP } else { SLOP } || (stayed_on && is_button);
        if !track.native && (unsteady || element.is_field()) {
            return;
        }
        if idle && (abandoned || (!track.native && has_selected_text() && !element.is_editable())) {
            return outbox::push(Gesture::Withdrawn { node: subject.node });
        }
        let mut drag = Drag { offset: Some(track.start.minus(track.origin).rounded()), ..Drag::default() };
        match track.destination(end).filter(|_| !stayed_on || element.is_page()) {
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
