//! Reads a frame in the order that it is drawn, leaving out what a person cannot see.

use super::draft::{DraftLine, GridRow, Kind, Named, join_grid_rows};
use super::{clickable, item};
use crate::dom::{Node, Page, aria, window};
use reenact_model::text::{is_glyph, normalize, shorten};
use reenact_protocol::outline::{Item, Piece};
use wasm_bindgen::JsCast;
use web_sys::CssStyleDeclaration;

/// A script can nest elements deeper than the stack goes.
const DEEPEST: usize = 256;
const LONGEST_TEXT: usize = 2000;
/// For a text or a value in an element that is read by itself.
const LONGEST_ALONE: usize = 500_000;
/// A longer text in something clickable is not its name.
const LONGEST_CAPTION: usize = 150;

const UNSHOWN: &str = "script, style, noscript, template, head, input[type=hidden i], [aria-hidden=true], title, desc";
const SECTIONS: &str = "nav, main, aside, form, table, dialog, fieldset, output, [role=navigation], [role=main], \
    [role=dialog], [role=alertdialog], [role=alert], [role=status], [role=menu], [role=listbox], [role=tablist], \
    [role=tabpanel], [role=tree], [role=grid], [role=table], [role=radiogroup], [role=toolbar]";
const HEADINGS: &str = "h1, h2, h3, h4, h5, h6, [role=heading]";
const MEDIA: &str = "iframe, frame, canvas, video, audio";
const CELLS: &str = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";

/// What an element takes from those around it.
#[derive(Clone, Copy, Default)]
struct Context {
    level: usize,
    depth: usize,
    /// All of a row goes on one line.
    in_row: bool,
    /// Its parent lays its children out side by side.
    beside: bool,
    /// Its text has been given as a name.
    said: bool,
    /// The pointer is a hand over its parent already.
    pointed: bool,
}

struct Walker<'a> {
    page: &'a Page,
    /// It is for an agent, which also wants what only may take a click, and what scrolls.
    is_for_agent: bool,
    /// The element that is read by itself, if one is.
    top: Option<Node>,
    select_boxes: Vec<(Node, Node)>,
    lines: Vec<DraftLine>,
    line: DraftLine,
    text: String,
    /// The smallest element that holds all of `text`.
    text_holder: Option<Node>,
}

pub fn walk(page: &Page, top: &Node, is_for_agent: bool) -> Vec<DraftLine> {
    let select_boxes = clickable::select_boxes(page);
    let its_box = select_boxes.iter().find(|(_, input)| input == top).map(|(outer, _)| outer.clone());
    let tops = if top.is_element() { vec![its_box.unwrap_or_else(|| top.clone())] } else { top.children().collect() };
    let mut walker = Walker {
        page,
        is_for_agent,
        top: Some(top.clone()).filter(|top| top.is_element() && is_for_agent),
        select_boxes,
        lines: Vec::new(),
        line: DraftLine::default(),
        text: String::new(),
        text_holder: None,
    };
    tops.iter().for_each(|element| walker.element(element, Context::default()));
    walker.end_line(0);
    join_grid_rows(walker.lines)
}

fn grid_row(element: &Node) -> Option<GridRow> {
    let index = element.attribute("aria-rowindex")?.trim().parse().ok()?;
    Some(GridRow { grid: element.closest("table, [role=grid], [role=treegrid], [role=table]")?, index })
}

fn scrollable(page: &Page, element: &Node) -> Item {
    let number = |name| reenact_chrome::field(element, name).as_f64().unwrap_or_default();
    let (at, most) = (element.scroll_position().y.round(), number("scrollHeight") - number("clientHeight"));
    Item { role: "scrollable".into(), states: vec![format!("at {at} of {most}")], ..item::plain(page, element) }
}

/// Whether it is drawn and yet cannot be seen: transparent, clipped to nothing, or outside the page.
fn is_tucked_away(element: &Node, style: &impl Fn(&str) -> String) -> bool {
    let rect = element.rect();
    let scrolled = || Node::page_scroller().map(|page| page.scroll_position()).unwrap_or_default();
    let outside = (rect.x + rect.width < 0.0 || rect.y + rect.height < 0.0)
        && style("position") != "static"
        && (rect.x + rect.width + scrolled().x < -500.0
            || (element.is_floating() && rect.y + rect.height + scrolled().y < -5000.0));
    let clipped = (rect.width <= 1.0 || rect.height <= 1.0) && style("overflow") != "visible" && !element.is_page();
    outside || clipped || style("opacity") == "0"
}

impl Walker<'_> {
    fn end_text(&mut self) {
        let holder = self.text_holder.take();
        if self.text.trim().is_empty() {
            return self.text.clear();
        }
        let text = normalize(&std::mem::take(&mut self.text).replace(is_glyph, ""));
        let text = shorten(&text, if self.top.is_some() { LONGEST_ALONE } else { LONGEST_TEXT });
        let named = holder.map(|node| Named { node, kind: Kind::Text });
        self.line.pieces.extend((!text.is_empty()).then_some((Piece::Text(text), named)));
    }

    fn end_line(&mut self, depth: usize) {
        self.end_text();
        while self.line.pieces.pop_if(|(last, _)| *last == Piece::Border).is_some() {}
        let line = std::mem::replace(&mut self.line, DraftLine { depth, ..DraftLine::default() });
        self.lines.extend(Some(line).filter(|line| !line.pieces.is_empty()));
    }

    fn add(&mut self, item: Item, node: &Node, kind: Kind) {
        self.end_text();
        self.line.pieces.push((Piece::Item(item), Some(Named { node: node.clone(), kind })));
    }

    /// Makes the one short text in something clickable its name.
    fn name_by_text(&mut self, element: &Node) {
        self.end_text();
        if let [.., (Piece::Item(item), Some(named)), (Piece::Text(text), _)] = self.line.pieces.as_mut_slice()
            && named.node == *element
            && (item.name.is_empty() || item.name == *text)
            && text.chars().count() <= LONGEST_CAPTION
        {
            item.name = std::mem::take(text);
            self.line.pieces.pop();
        }
    }

    fn add_select(&mut self, outer: &Node, input: &Node) {
        let mut item = item::control(self.page, input);
        item.states.retain(|state| state != "readonly");
        let shown = Some(shorten(&normalize(&outer.inner_text().replace(is_glyph, "")), LONGEST_CAPTION));
        item.value = item.value.or(shown.filter(|shown| !shown.is_empty()));
        self.add(item, input, Kind::Control);
    }

    fn element(&mut self, element: &Node, outer: Context) {
        if outer.level > DEEPEST || element.matches(UNSHOWN) {
            return;
        }
        let computed: Option<CssStyleDeclaration> = window().get_computed_style(element.unchecked_ref()).ok().flatten();
        let style =
            |name: &str| computed.as_ref().and_then(|all| all.get_property_value(name).ok()).unwrap_or_default();
        let display = style("display");
        // Pages hide the real checkbox, list or file input behind a prettier one.
        let stands_behind =
            || element.matches("[type=checkbox i], [type=radio i], [type=file i], [type=range i], select");
        if display != "contents" && (!element.is_rendered() || (is_tucked_away(element, &style) && !stands_behind())) {
            return;
        }
        if self.is_for_agent {
            clickable::note_outlined(element);
        }
        let pointed = style("cursor") == "pointer";
        let in_line = display.starts_with("inline") || display == "contents";
        let beside = (display.ends_with("flex") && style("flex-direction").starts_with("row"))
            || (display == "contents" && outer.beside);
        let mut inner = Context { level: outer.level + 1, beside, pointed, ..outer };
        let is_section = element.matches(SECTIONS);
        let is_row = !is_section && element.matches("tr, li, [role=row]");
        let breaks = is_section
            || is_row
            || !(in_line || outer.in_row || outer.beside)
            || (element.tag() == "br" && !outer.in_row);
        if breaks {
            self.end_line(outer.depth);
        } else if display != "inline" || element.tag() == "br" {
            self.text.push(' ');
        }
        let (mut descends, mut is_clickable) = (true, false);
        let select_box = self.select_boxes.iter().find(|(outer, input)| outer == element || input == element).cloned();
        if let Some((select_box, input)) = select_box {
            descends = select_box == *element;
            if descends {
                self.add_select(&select_box, &input);
            }
            (inner.said, inner.pointed) = (true, true);
        } else if element.tag() == "label" {
            inner.said |=
                element.labelled_control().is_some_and(|control| control.is_rendered() && !control.is_aria_hidden());
        } else if item::is_control(element) {
            let item = match self.top.as_ref() == Some(element) {
                true => item::control_up_to(self.page, element, LONGEST_ALONE),
                false => item::control(self.page, element),
            };
            inner.said |=
                aria::is_named_by_content(&item.role) && !item.name.ends_with('…') && !element.matches("[aria-label]");
            descends = !element.is_field() && !element.is_editable();
            if item.role == "combobox" && descends && element.query("input, [role=option]").next().is_none() {
                inner.said = true;
                self.add_select(element, element);
            } else {
                self.add(item, element, Kind::Control);
            }
        } else if is_section {
            self.add(item::plain(self.page, element), element, Kind::Section);
            inner = Context { depth: outer.depth + 1, in_row: false, ..inner };
            self.end_line(inner.depth);
        } else if element.matches(HEADINGS) || element.matches(MEDIA) {
            let kind = if element.tag() == "canvas" { Kind::Control } else { Kind::Section };
            self.add(item::plain(self.page, element), element, kind);
            (inner.said, descends) = (true, !element.matches(MEDIA));
        } else if element.matches("[onclick], [draggable=true]") || (pointed && !outer.pointed && !element.is_page()) {
            self.add(item::clickable(self.page, element), element, Kind::Control);
            is_clickable = true;
        } else if self.is_for_agent
            && !in_line
            && matches!(style("overflow-y").as_str(), "auto" | "scroll")
            && element.scrolls()
            && !element.is_page()
        {
            self.add(scrollable(self.page, element), element, Kind::Clickable);
        } else if self.is_for_agent && clickable::may_take_click(element, pointed) {
            self.add(item::clickable(self.page, element), element, Kind::Clickable);
            is_clickable = true;
        } else if !outer.said && element.matches("img[alt]:not([alt='']), [role=img][aria-label]") {
            self.add(item::plain(self.page, element), element, Kind::Section);
        }
        inner.in_row |= is_row;
        if descends {
            // Text in a gradient is transparent too.
            let is_clear = || {
                style("color").starts_with("rgba")
                    && style("color").ends_with(", 0)")
                    && style("background-clip") != "text"
            };
            let is_legible = || !matches!(style("font-size").as_str(), "0px" | "1px") && !is_clear();
            self.children(element, inner, &is_legible);
        }
        if is_clickable {
            self.name_by_text(element);
        }
        if outer.in_row && element.matches(CELLS) {
            self.end_text();
            self.line.pieces.push((Piece::Border, None));
        }
        if is_row {
            self.line.row = grid_row(element);
        }
        if breaks {
            self.end_line(outer.depth);
        } else if display != "inline" {
            self.text.push(' ');
        }
    }

    fn children(&mut self, element: &Node, context: Context, is_legible: &impl Fn() -> bool) {
        let may_be_host = element.tag().contains('-') || element.first_child().is_none();
        let closed_root = may_be_host.then(|| element.any_root()).flatten();
        let children = closed_root.map_or_else(|| element.drawn_children(), |root| root.child_nodes().collect());
        let mut shows_text = None;
        for child in children {
            if child.is_element() {
                self.element(&child, context);
            } else if child.is_text() && !context.said {
                let text = String::from(child.raw_text());
                if text.trim().is_empty() {
                    self.text += &text;
                } else if *shows_text.get_or_insert_with(|| is_legible() && !element.matches("details:not([open])")) {
                    self.text += &text;
                    let first = self.text_holder.take().unwrap_or_else(|| element.clone());
                    self.text_holder =
                        first.drawn_lineage().find(|outer| outer.tag() != "slot" && outer.holds(element));
                }
            }
        }
    }
}
