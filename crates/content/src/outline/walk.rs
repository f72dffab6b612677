//! Reads a frame in the order that it is drawn, leaving out what a person cannot see.

use super::item;
use crate::dom::{Node, Page, aria, window};
use reenact_model::text::{is_glyph, normalize, shorten};
use reenact_protocol::outline::{Item, Line, Piece};
use wasm_bindgen::JsCast;
use web_sys::CssStyleDeclaration;

/// A script can nest elements deeper than the stack goes.
const DEEPEST: usize = 256;
const LONGEST_TEXT: usize = 2000;

const UNSHOWN: &str = "script, style, noscript, template, head, input[type=hidden i], [aria-hidden=true], title, desc";
const SECTIONS: &str = "nav, main, aside, form, table, dialog, fieldset, output, [role=navigation], [role=main], \
    [role=dialog], [role=alertdialog], [role=alert], [role=status], [role=menu], [role=listbox], [role=tablist], \
    [role=tabpanel], [role=tree], [role=grid], [role=table], [role=radiogroup], [role=toolbar]";
const HEADINGS: &str = "h1, h2, h3, h4, h5, h6, [role=heading]";
const OWN_CONTROLS: &str = "[role=textbox], [role=searchbox], [role=spinbutton], [contenteditable]:read-write";
const MEDIA: &str = "iframe, frame, canvas, video, audio";
const CELLS: &str = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";

/// An element that gets a ref, and where its item is.
pub struct Named {
    pub node: Node,
    pub line: usize,
    pub piece: usize,
    pub is_control: bool,
}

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
    lines: Vec<Line>,
    line: Line,
    text: String,
    named: Vec<Named>,
}

pub fn walk(page: &Page, top: &Node) -> (Vec<Line>, Vec<Named>) {
    let mut walker = Walker { page, lines: Vec::new(), line: Line::default(), text: String::new(), named: Vec::new() };
    let tops = if top.is_element() { vec![top.clone()] } else { top.children().collect() };
    tops.iter().for_each(|element| walker.element(element, Context::default()));
    walker.end_line(0);
    (walker.lines, walker.named)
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
        let text = normalize(&std::mem::take(&mut self.text).replace(is_glyph, ""));
        self.line.pieces.extend((!text.is_empty()).then(|| Piece::Text(shorten(&text, LONGEST_TEXT))));
    }

    fn end_line(&mut self, depth: usize) {
        self.end_text();
        while self.line.pieces.pop_if(|last| *last == Piece::Border).is_some() {}
        let line = std::mem::replace(&mut self.line, Line { depth, pieces: Vec::new() });
        self.lines.extend(Some(line).filter(|line| !line.pieces.is_empty()));
    }

    fn add(&mut self, item: Item, node: &Node, is_control: bool) {
        self.end_text();
        self.named.push(Named {
            node: node.clone(),
            line: self.lines.len(),
            piece: self.line.pieces.len(),
            is_control,
        });
        self.line.pieces.push(Piece::Item(item));
    }

    fn plain(&self, element: &Node) -> Item {
        Item { role: item::role(element), name: item::name(self.page, element), ..Item::default() }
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
        let stands_behind = || element.matches("[type=checkbox i], [type=radio i], [type=file i], select");
        if display != "contents" && (!element.is_rendered() || (is_tucked_away(element, &style) && !stands_behind())) {
            return;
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
        let mut descends = true;
        if element.tag() == "label" {
            inner.said |=
                element.labelled_control().is_some_and(|control| control.is_rendered() && !control.is_aria_hidden());
        } else if element.matches(aria::CONTROLS)
            || element.matches(aria::COMPOUND_CONTROLS)
            || element.matches(OWN_CONTROLS)
        {
            let item = item::control(self.page, element);
            inner.said |=
                aria::is_named_by_content(&item.role) && !item.name.ends_with('…') && !element.matches("[aria-label]");
            descends = !element.is_field() && !element.is_editable();
            self.add(item, element, true);
        } else if is_section {
            self.add(self.plain(element), element, false);
            inner = Context { depth: outer.depth + 1, in_row: false, ..inner };
            self.end_line(inner.depth);
        } else if element.matches(HEADINGS) || element.matches(MEDIA) {
            self.add(self.plain(element), element, element.tag() == "canvas");
            (inner.said, descends) = (true, !element.matches(MEDIA));
        } else if element.matches("[onclick], [draggable=true]") || (pointed && !outer.pointed && !element.is_page()) {
            self.add(self.plain(element), element, true);
        } else if !outer.said && element.matches("img[alt]:not([alt='']), [role=img][aria-label]") {
            self.end_text();
            self.line.pieces.push(Piece::Item(self.plain(element)));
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
        if element.matches(CELLS) && outer.in_row {
            self.end_text();
            self.line.pieces.push(Piece::Border);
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
                if text.trim().is_empty()
                    || *shows_text.get_or_insert_with(|| is_legible() && !element.matches("details:not([open])"))
                {
                    self.text += &text;
                }
            }
        }
    }
}
