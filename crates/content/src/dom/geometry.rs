//! Where elements are, and what is at a point.

use super::{Node, document, invoke, native, nodes, options, window};
use reenact_model::point::Point;
use wasm_bindgen::prelude::*;

/// In the frame's viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    fn read(rect: &JsValue) -> Self {
        let rect: &web_sys::DomRect = rect.unchecked_ref();
        Self { x: rect.x(), y: rect.y(), width: rect.width(), height: rect.height() }
    }

    pub fn is_empty(self) -> bool {
        self.width <= 0.0 || self.height <= 0.0
    }

    pub fn corner(self) -> Point {
        Point { x: self.x, y: self.y }
    }

    /// The point at these fractions of the width and height.
    pub fn at(self, x: f64, y: f64) -> Point {
        Point { x: self.x + self.width * x, y: self.y + self.height * y }
    }

    pub fn centre(self) -> Point {
        self.at(0.5, 0.5)
    }

    pub fn contains(self, point: Point) -> bool {
        (self.x..self.x + self.width).contains(&point.x) && (self.y..self.y + self.height).contains(&point.y)
    }

    /// Chrome gives an element the presses of a pixel or so before its left and top edges. This puts those on the edge.
    pub fn onto_edge(self, point: Point) -> Point {
        let onto = |at: f64, edge: f64| if (edge - 2.0..edge).contains(&at) { edge } else { at };
        Point { x: onto(point.x, self.x), y: onto(point.y, self.y) }
    }

    /// The common part. Its width or height is negative by the gap between rectangles that do not meet.
    pub fn clip(self, other: Self) -> Self {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let right = (self.x + self.width).min(other.x + other.width);
        let bottom = (self.y + self.height).min(other.y + other.height);
        Self { x, y, width: right - x, height: bottom - y }
    }

    pub fn gap_to(self, other: Self) -> f64 {
        let common = self.clip(other);
        (-common.width).max(-common.height).max(0.0)
    }
}

pub fn viewport() -> Rect {
    let size = |value: Result<JsValue, JsValue>| value.ok().and_then(|value| value.as_f64()).unwrap_or_default();
    Rect { x: 0.0, y: 0.0, width: size(window().inner_width()), height: size(window().inner_height()) }
}

/// The elements at a point in one document or shadow root, topmost first.
pub fn elements_at(root: &Node, point: Point) -> impl Iterator<Item = Node> + use<> {
    nodes(invoke(root, "elementsFromPoint", &[point.x.into(), point.y.into()]))
}

/// The element that a click at this point would reach, inside whatever shadow roots.
pub fn element_at(point: Point) -> Option<Node> {
    let top = Node::of(invoke(&document(), "elementFromPoint", &[point.x.into(), point.y.into()]));
    std::iter::successors(top, |outer| outer.inner_at(point)).last()
}

impl Node {
    /// For a shadow host, the element of its root that is at the point.
    pub fn inner_at(&self, point: Point) -> Option<Self> {
        let root = self.any_root()?;
        elements_at(&root, point).find(|inner| inner.root() == root)
    }

    pub fn rect(&self) -> Rect {
        Rect::read(&native!("Element", "getBoundingClientRect", value(self)))
    }

    /// One box for each line that an inline element takes, or those of its children if it has no box itself.
    pub fn boxes(&self) -> Vec<Rect> {
        let own = nodes(native!("Element", "getClientRects", value(self))).map(|rect| Rect::read(&rect));
        let own: Vec<Rect> = own.filter(|rect| !rect.is_empty()).collect();
        if own.is_empty() && self.style("display") == "contents" {
            return self.drawn_children().iter().filter(|child| child.is_element()).flat_map(Self::boxes).collect();
        }
        own
    }

    pub fn is_visible(&self) -> bool {
        if self.is_rendered() {
            !self.rect().is_empty() || self.is_page()
        } else {
            self.style("display") == "contents" && !self.boxes().is_empty()
        }
    }

    /// The corner that offsets are measured from: inside the border.
    pub fn origin(&self) -> Point {
        let border = Point {
            x: native!("Element", "clientLeft", number(self)),
            y: native!("Element", "clientTop", number(self)),
        };
        self.rect().corner().plus(border)
    }

    /// A length in its computed style.
    pub fn pixels(&self, property: &str) -> f64 {
        js_sys::parse_float(&self.style(property)).max(0.0)
    }

    pub fn content_width(&self) -> f64 {
        native!("Element", "clientWidth", number(self)) - self.pixels("padding-left") - self.pixels("padding-right")
    }

    /// Whether a point is on this element's own scroll bars.
    pub fn is_scrollbar_at(&self, point: Point) -> bool {
        let (width, height) =
            (native!("Element", "clientWidth", number(self)), native!("Element", "clientHeight", number(self)));
        let corner = if self.tag() == "html" { Point::default() } else { self.origin() };
        self.scrolls() && width > 0.0 && !Rect { x: corner.x, y: corner.y, width, height }.contains(point)
    }

    pub fn scrolls(&self) -> bool {
        let overflows = native!("Element", "scrollHeight", number(self))
            > native!("Element", "clientHeight", number(self))
            || native!("Element", "scrollWidth", number(self)) > native!("Element", "clientWidth", number(self));
        overflows
            && (self.tag() == "html" || ["auto", "scroll"].iter().any(|kind| self.style("overflow").contains(kind)))
    }

    pub fn scroll_position(&self) -> Point {
        Point { x: native!("Element", "scrollLeft", number(self)), y: native!("Element", "scrollTop", number(self)) }
    }

    pub fn scroll_to(&self, to: Point) {
        let to = options(&[("left", to.x.into()), ("top", to.y.into()), ("behavior", "instant".into())]);
        native!("Element", "scrollTo", value_with(self, &to));
    }

    /// `block` is start, center, end or nearest.
    pub fn scroll_into_view(&self, block: &str) {
        let how = options(&[("block", block.into()), ("inline", "nearest".into()), ("behavior", "instant".into())]);
        native!("Element", "scrollIntoView", value_with(self, &how));
    }

    /// Scrolls the boxes around the element until a point on it is in the middle of each, as far as they can.
    pub fn scroll_point_into_view(&self, point: Point) {
        let offset = point.minus(self.rect().corner());
        for outer in self.drawn_lineage().skip(1) {
            let frame = if outer.is_page() { viewport() } else { outer.rect().clip(viewport()) };
            let point = self.rect().corner().plus(offset);
            if !frame.contains(point) || outer.is_page() {
                outer.scroll_to(outer.scroll_position().plus(point.minus(frame.centre())));
            }
        }
    }

    /// The element whose scroll position is the page's.
    pub fn page_scroller() -> Option<Self> {
        document().node_property("scrollingElement")
    }
}
