//! An element's box and style, and what is wrong with a page's layout: what is covered, cut off or sticks out.

use super::draft::DraftLine;
use super::walk;
use crate::dom::{Node, Page, document, element_at, viewport};
use reenact_chrome::field;

const MOST_FAULTS: usize = 30;
const MOST_EXAMINED: usize = 2000;
/// In pixels, for rounding.
const SLACK: f64 = 2.0;

/// The properties that are told, each unless it has this value.
const USUAL: [(&str, &str); 27] = [
    ("display", ""),
    ("position", "static"),
    ("inset", "auto"),
    ("z-index", "auto"),
    ("width", "auto"),
    ("height", "auto"),
    ("max-width", "none"),
    ("max-height", "none"),
    ("margin", "0px"),
    ("padding", "0px"),
    ("border-width", "0px"),
    ("box-sizing", "content-box"),
    ("overflow", "visible"),
    ("flex", "0 1 auto"),
    ("flex-flow", "row nowrap"),
    ("grid-template-columns", "none"),
    ("gap", "normal"),
    ("transform", "none"),
    ("opacity", "1"),
    ("visibility", "visible"),
    ("pointer-events", "auto"),
    ("white-space", "normal"),
    ("text-overflow", "clip"),
    ("font-size", ""),
    ("font-weight", "400"),
    ("color", ""),
    ("background-color", "rgba(0, 0, 0, 0)"),
];

/// What is wrong with an element, the element that is to blame, and the properties by which it is.
struct Fault {
    words: String,
    cause: (Node, &'static [&'static str]),
}

/// As a style sheet would name it.
fn selector(element: &Node) -> String {
    let classes: String = element.classes().iter().take(3).map(|class| format!(".{class}")).collect();
    format!("{}{}{classes}", element.tag(), element.attribute("id").map(|id| format!("#{id}")).unwrap_or_default())
}

fn declarations<'a>(element: &Node, properties: impl Iterator<Item = &'a str>) -> String {
    let all: Vec<String> = properties.map(|name| format!("{name}: {}", element.style(name))).collect();
    format!("{} {{ {} }}", selector(element), all.join("; "))
}

fn length(element: &Node, name: &str) -> f64 {
    field(element, name).as_f64().unwrap_or_default()
}

fn hidden(element: &Node) -> Option<Fault> {
    let hides = |outer: &Node| outer.style("display") == "none" || outer.style("opacity") == "0";
    let invisible = || element.drawn_lineage().take_while(|outer| outer.style("visibility") == "hidden").last();
    let cause = element.drawn_lineage().filter(hides).last().or_else(invisible)?;
    Some(Fault { words: "is hidden by".into(), cause: (cause, &["display", "visibility", "opacity"]) })
}

/// The boxes that can clip an element. One that is taken out of the flow escapes those that are not positioned.
fn clipping_boxes(element: &Node) -> Vec<Node> {
    let (mut position, mut boxes) = (element.style("position"), Vec::new());
    for outer in element.drawn_lineage().skip(1).take_while(|outer| !outer.is_page()) {
        if position == "fixed" {
            break;
        } else if position != "absolute" || outer.style("position") != "static" {
            position = outer.style("position");
            boxes.extend((outer.style("overflow") != "visible").then_some(outer));
        }
    }
    boxes
}

fn clipped(element: &Node) -> Option<Fault> {
    let (rect, outer) = (element.rect(), clipping_boxes(element).into_iter().next()?);
    let shown = rect.clip(outer.rect());
    let hides = |axis: &str| matches!(outer.style(axis).as_str(), "hidden" | "clip");
    let is_cut = (hides("overflow-x") && shown.width < rect.width - SLACK)
        || (hides("overflow-y") && shown.height < rect.height - SLACK);
    let words = if shown.is_empty() { "is wholly cut off by" } else { "is partly cut off by" };
    is_cut.then(|| Fault { words: words.into(), cause: (outer, &["overflow", "width", "height"]) })
}

fn covered(element: &Node) -> Option<Fault> {
    let centre = element.boxes().first()?.centre();
    let is_in_view =
        viewport().contains(centre) && clipping_boxes(element).iter().all(|outer| outer.rect().contains(centre));
    let hit = element_at(centre)
        .filter(|hit| is_in_view && !element.holds(hit) && !crate::play::reaches(element, hit, false))?;
    if hit.holds(element) {
        let ignores = element.drawn_lineage().take_while(|outer| outer.style("pointer-events") == "none").last()?;
        let fault = Fault { words: "takes no click because of".into(), cause: (ignores, &["pointer-events"]) };
        return element.matches("a[href], button:enabled, input:enabled").then_some(fault);
    }
    let around = || hit.drawn_lineage().take_while(|outer| !outer.holds(element));
    let cover = around().filter(|outer| outer.style("position") != "static").last().unwrap_or_else(|| hit.clone());
    Some(Fault {
        words: "is covered by".into(),
        cause: (cover, &["position", "z-index", "inset", "margin", "opacity"]),
    })
}

/// How far an element reaches past the page's left or right edge.
fn overhang(element: &Node) -> f64 {
    let (rect, page) = (element.rect(), Node::page_scroller());
    let left = rect.x + page.as_ref().map_or(0.0, |page| page.scroll_position().x);
    (left + rect.width - page.map_or(viewport().width, |page| length(&page, "clientWidth"))).max(-left)
}

fn sticking_out(element: &Node) -> Option<Fault> {
    let far = Some(overhang(element)).filter(|far| *far > SLACK && clipping_boxes(element).is_empty())?;
    let cause = element.drawn_lineage().take_while(|outer| overhang(outer) > SLACK).last()?;
    let words = format!("reaches {} px past the side of the viewport, with", far.round());
    Some(Fault { words, cause: (cause, &["width", "min-width", "margin", "position", "inset"]) })
}

fn overflowing(element: &Node) -> Option<Fault> {
    let excess = |all: &str, shown: &str| length(element, all) - length(element, shown);
    let (wide, high) = (excess("scrollWidth", "clientWidth"), excess("scrollHeight", "clientHeight"));
    // A line's letters may be a little taller than its box.
    let is_over = wide > SLACK || high > element.pixels("font-size") / 2.0;
    let overflow = element.style("overflow");
    let verb = match overflow.as_str() {
        _ if !is_over || element.is_field() || element.is_page() || element.style("display") == "inline" => {
            return None;
        }
        "visible" => "spills",
        _ if overflow.contains("auto") || overflow.contains("scroll") => return None,
        _ => "is cut off",
    };
    let words = format!("has content that {verb}, by {} px, in", wide.max(high));
    Some(Fault { words, cause: (element.clone(), &["overflow", "width", "height", "white-space"]) })
}

fn faults_of(element: &Node) -> Vec<Fault> {
    [clipped, covered, sticking_out, overflowing].iter().filter_map(|examine| examine(element)).collect()
}

impl Fault {
    fn tell(&self, line: DraftLine) -> DraftLine {
        let (cause, properties) = &self.cause;
        line.remark(&self.words).text(&declarations(cause, properties.iter().copied()))
    }
}

fn place(element: &Node) -> String {
    let rect = element.rect();
    format!("at {}, {}, size {} by {}", rect.x.round(), rect.y.round(), rect.width.round(), rect.height.round())
}

pub fn style(page: &Page, element: &Node, asked: &[String]) -> Vec<DraftLine> {
    let usual = |of: &Node| {
        let told = USUAL.iter().filter(|(name, usual)| of.style(name) != *usual);
        told.map(|(name, _)| *name).collect::<Vec<&str>>()
    };
    let own = declarations(element, asked.iter().map(String::as_str).chain(usual(element)));
    let mut lines = vec![DraftLine::naming(page, element).remark(place(element)), DraftLine::default().text(&own)];
    lines.extend(element.drawn_outer().filter(Node::is_element).map(|parent| {
        DraftLine::default()
            .remark(format!("Its parent is {}:", place(&parent)))
            .text(&declarations(&parent, usual(&parent).into_iter()))
    }));
    let faults = hidden(element).map_or_else(|| faults_of(element), |fault| vec![fault]);
    lines.extend(faults.iter().map(|fault| fault.tell(DraftLine::default().remark("It"))));
    lines
}

/// Of the page's texts and controls. One cause is told once.
pub fn faults(page: &Page) -> Vec<DraftLine> {
    let (size, whole) =
        (viewport(), Node::page_scroller().map(|page| length(&page, "scrollWidth")).unwrap_or_default());
    let heading = format!("The viewport is {} by {}, and the page is {whole} wide.", size.width, size.height);
    let mut lines = vec![DraftLine::default().remark(heading)];
    let named =
        walk::walk(page, &document(), true).into_iter().flat_map(|line| line.pieces).filter_map(|(_, named)| named);
    let shown = named.map(|named| named.node).filter(|node| node.is_visible() && node.style("opacity") != "0");
    // A box that widens the page may have neither text nor control.
    let is_too_wide = whole > size.width + SLACK;
    let wide = page
        .query(None, "body *")
        .take(if is_too_wide { MOST_EXAMINED } else { 0 })
        .filter(|node| overhang(node) > SLACK);
    let mut blamed = Vec::new();
    for element in shown.take(MOST_EXAMINED).chain(wide) {
        for fault in faults_of(&element) {
            if lines.len() <= MOST_FAULTS && !blamed.contains(&fault.cause) {
                lines.push(fault.tell(DraftLine::naming(page, &element).remark(place(&element) + ",")));
                blamed.push(fault.cause);
            }
        }
    }
    if lines.len() == 1 {
        lines.push(DraftLine::default().remark("Nothing is cut off or sticks out, and nothing in view is covered."));
    }
    lines
}
