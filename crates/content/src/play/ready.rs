//! Whether an element can be used now: visible, still, enabled and not covered.

use super::{not_ready, stable};
use crate::dom::events::next_frame;
use crate::dom::{Node, Page, aria, element_at, viewport};
use crate::locate::label;
use reenact_model::point::Point;
use reenact_protocol::page::{Actionability, Reply};

/// Where in a box to try, as fractions, when something covers its middle.
const SPOTS: [(f64, f64); 5] = [(0.5, 0.5), (0.2, 0.5), (0.8, 0.5), (0.5, 0.2), (0.5, 0.8)];

fn require(holds: bool, otherwise: &str) -> Reply<()> {
    if holds { Ok(()) } else { Err(not_ready(otherwise.into())) }
}

/// Returns where to put the pointer, if the need calls for one.
pub async fn check(page: &Page, element: &Node, need: Actionability) -> Reply<Option<Point>> {
    let visible = || require(element.is_visible(), "It is there, but hidden.");
    let enabled = || require(element.is_enabled(), "It is disabled.");
    match if need == Actionability::Typing && element.tag() == "select" { Actionability::Choosing } else { need } {
        Actionability::Attached => Ok(None),
        Actionability::Keys if element.has_focus() => Ok(None),
        Actionability::Visible | Actionability::Keys => visible().map(|()| None),
        Actionability::Pointer { offset, enabled: must_be_enabled } => {
            visible()?;
            if must_be_enabled {
                enabled()?;
            }
            settled_point(page, element, offset, false).await.map(Some)
        }
        Actionability::Typing => {
            enabled()?;
            require(
                element.is_text_field() || element.takes_value() || element.is_editable(),
                "It is not a field that takes text.",
            )?;
            if element.has_focus() {
                return require(!element.flag("readOnly"), "It is read-only.").map(|()| None);
            }
            visible()?;
            settled_point(page, element, None, true).await.map(Some)
        }
        Actionability::Choosing => {
            enabled()?;
            if element.is_visible() && element.rect().width > 2.0 {
                settled_point(page, element, None, true).await?;
            }
            Ok(None)
        }
        Actionability::Drop { offset, scroll } => {
            visible()?;
            let spot = || offset.map_or_else(|| element.rect().centre(), |offset| at_offset(element, offset));
            if scroll && !viewport().contains(spot()) {
                element.scroll_point_into_view(spot());
                next_frame().await;
            }
            Ok(Some(spot()).filter(|spot| viewport().contains(*spot)))
        }
    }
}

/// An offset as a point, kept inside an element that has become smaller.
fn at_offset(element: &Node, offset: Point) -> Point {
    let (point, rect) = (element.origin().plus(offset), element.rect());
    // Its backdrop is a part of a modal dialog.
    let rect = if element.matches(":modal") { viewport() } else { rect };
    Point {
        x: point.x.min(rect.x + rect.width - 1.0).max(rect.x),
        y: point.y.min(rect.y + rect.height - 1.0).max(rect.y),
    }
}

/// Whether a press on `hit` is a press on `element`, and not on a control of its own inside it.
/// With `dressed`, a field's floating label or placeholder may lie on top.
pub fn reaches(element: &Node, hit: &Node, dressed: bool) -> bool {
    // A tab or a menu's item is one control, though libraries make its face a link.
    let inner_control = || {
        let is_face = |inner: &Node| {
            element.matches("[role=tab], [role=menuitem]")
                && inner.tag() == "a"
                && inner.raw_text().trim() == element.raw_text().trim()
        };
        hit.drawn_lineage()
            .take_while(|outer| outer != element)
            .any(|outer| outer.matches("a[href], button, select, textarea") && !is_face(&outer))
    };
    let dressing = || {
        element
            .lineage()
            .skip(1)
            .take(3)
            .any(|wrapper| wrapper.holds(hit) && wrapper.rect().height < 3.0 * element.rect().height.max(24.0))
    };
    // A library's select lays what is chosen over its input.
    let dressed = dressed || element.matches("input[role=combobox]");
    (element.holds(hit) && !inner_control())
        || hit.labelled_control().as_ref() == Some(element)
        || (dressed && dressing() && !hit.operated().matches("a[href], button"))
}

/// Whether it is a frame such as a password manager's menu. While one is there, a click goes by DOM events, which no
/// cover is in the way of.
pub fn is_another_extensions(hit: &Node) -> bool {
    const FRAME: &str = "iframe[src^='chrome-extension:']";
    hit.matches(FRAME) || hit.any_root().is_some_and(|root| root.query(FRAME).next().is_some())
}

fn free_point(element: &Node, offset: Option<Point>, dressed: bool) -> Result<Point, Option<Node>> {
    let points: Vec<Point> = match offset {
        Some(offset) => vec![at_offset(element, offset)],
        None => {
            let shown = element.boxes().into_iter().map(|part| part.clip(viewport())).filter(|part| !part.is_empty());
            shown.take(3).flat_map(|part| SPOTS.map(|(x, y)| part.at(x, y))).collect()
        }
    };
    let hits = || {
        points
            .iter()
            .filter(|point| viewport().contains(**point))
            .filter_map(|point| Some((*point, element_at(*point)?)))
    };
    let free = hits()
        .find(|(_, hit)| reaches(element, hit, dressed))
        .or_else(|| hits().find(|(_, hit)| is_another_extensions(hit)));
    free.map(|(point, _)| point).ok_or_else(|| hits().next().map(|(_, cover)| cover))
}

/// Whether a cover stays where it is while the element scrolls.
fn is_pinned(cover: &Node, element: &Node) -> bool {
    let mut own = cover.drawn_lineage().take_while(|outer| !outer.holds(element));
    own.any(|outer| {
        outer.style("position") == "sticky" || (outer.style("position") == "fixed" && outer.rect() != viewport())
    })
}

/// Tries the element all over the box that it scrolls in, for a gap between the sticky parts.
fn find_clear_place(element: &Node, offset: Option<Point>, dressed: bool) {
    const SHARES: [f64; 7] = [0.5, 0.65, 0.35, 0.8, 0.2, 0.92, 0.08];
    let scroller = element.drawn_lineage().skip(1).find(|outer| !outer.is_page() && outer.scrolls());
    let frame = scroller.as_ref().map_or(viewport(), |scroller| scroller.rect().clip(viewport()));
    let Some(scroller) = scroller.or_else(Node::page_scroller) else { return };
    let before = scroller.scroll_position();
    for place in SHARES.into_iter().flat_map(|x| SHARES.map(|y| frame.at(x, y))) {
        let spot = offset.map_or_else(|| element.rect().centre(), |offset| at_offset(element, offset));
        scroller.scroll_to(scroller.scroll_position().plus(spot.minus(place)));
        if free_point(element, offset, dressed).is_ok() {
            return;
        }
    }
    scroller.scroll_to(before);
}

/// For a covered element: a point beside its cover, if the pointer is on that. A toast may wait for it to leave.
pub fn point_off_cover(element: &Node) -> Option<Point> {
    let hit = free_point(element, None, false).err()??;
    let cover = hit.drawn_lineage().take_while(|outer| !outer.holds(element)).filter(Node::is_floating).last()?;
    let is_clear = |point: &Point| {
        element_at(*point).is_some_and(|under| !cover.holds(&under) && under.closest(aria::CONTROLS).is_none())
    };
    let places = [(0.5, 0.5), (0.02, 0.5), (0.98, 0.5), (0.5, 0.98), (0.5, 0.02)].map(|(x, y)| viewport().at(x, y));
    places.into_iter().find(is_clear).filter(|_| cover.matches(":hover"))
}

async fn settled_point(page: &Page, element: &Node, offset: Option<Point>, dressed: bool) -> Reply<Point> {
    // SVG has animations of its own, which nothing tells of. A field is filled as it stands, but what a click means
    // may depend on the page's answer to the last input.
    let is_stable = stable::is_stable(page, !dressed && !element.is_toggle()) && element.is_html();
    for block in ["center", "start", "end"] {
        match free_point(element, offset, dressed) {
            Ok(point) if is_stable && block == "center" => return Ok(point),
            Ok(_) => break,
            Err(_) => {}
        }
        match offset.filter(|_| block == "center") {
            Some(offset) => element.scroll_point_into_view(at_offset(element, offset)),
            None => element.scroll_into_view(block),
        }
    }
    if free_point(element, offset, dressed).is_err_and(|cover| cover.is_some_and(|cover| is_pinned(&cover, element))) {
        find_clear_place(element, offset, dressed);
    }
    // Between frames the animation clock is a guess, so both looks are taken in one.
    next_frame().await;
    let before = element.rect();
    next_frame().await;
    stable::wait_for_popups(page).await;
    require(element.is_connected(), "It left the page.")?;
    require(element.rect() == before, "It is still moving.")?;
    free_point(element, offset, dressed).map_err(|cover| match cover {
        Some(cover) => not_ready(format!("It is covered by {}.", label(page, &cover.operated()))),
        None => not_ready("It cannot be scrolled into view.".into()),
    })
}

/// For a hidden element: a point on the row or menu around it, which the pointer may have to be on for it to show.
pub fn hover_point(element: &Node) -> Option<Point> {
    let around = element.drawn_lineage().find(Node::is_visible).filter(|around| around != element)?;
    let plausible = !around.is_page() && around.rect().height < 200.0 && !around.matches(":hover");
    plausible.then(|| free_point(&around, None, false).ok()).flatten()
}
