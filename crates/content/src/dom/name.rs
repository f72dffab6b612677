//! Accessible names, by the W3C's "Accessible Name and Description Computation" and HTML-AAM.

use super::{Node, Page, aria};
use reenact_model::text::normalize;

/// How many elements one name may draw on. A link around a whole article has no useful name.
const EFFORT: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    /// False if it is cut short, or would take in a field's content, which is left out here.
    pub complete: bool,
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// The element is part of another's name.
    nested: bool,
    in_reference: bool,
    include_hidden: bool,
}

struct Naming<'a> {
    page: &'a Page,
    visited: Vec<Node>,
    complete: bool,
    with_generated: bool,
}

impl Page {
    pub fn name(&self, element: &Node) -> Name {
        self.naming(element, true)
    }

    /// The name without what CSS adds to it, which is decoration, and which no search of the markup would find.
    pub fn written_name(&self, element: &Node) -> String {
        self.naming(element, false).text
    }

    fn naming(&self, element: &Node, with_generated: bool) -> Name {
        self.remember_name(element, with_generated, || {
            let mut naming = Naming { page: self, visited: Vec::new(), complete: true, with_generated };
            let text = naming.of(element, Context { include_hidden: is_hidden(element), ..Context::default() });
            Name { text: normalize(&text), complete: naming.complete }
        })
    }
}

fn is_hidden(element: &Node) -> bool {
    element.attribute("aria-hidden").is_some_and(|state| state == "true")
        || (!element.is_rendered() && element.style("display") != "contents")
}

fn filled(text: String) -> Option<String> {
    (!text.trim().is_empty()).then_some(text)
}

impl Naming<'_> {
    fn of(&mut self, element: &Node, context: Context) -> String {
        if self.visited.contains(element) || self.page.ignores(element) {
            return String::new();
        }
        if self.visited.len() > EFFORT {
            self.complete = false;
            return String::new();
        }
        let is_hidden_part = context.nested && !context.include_hidden && is_hidden(element);
        // As in Chrome, an item is not named after the submenu that it has open.
        let is_submenu = context.nested && !context.in_reference && element.matches("[role=menu]");
        if is_hidden_part || is_submenu || element.matches("script, style, noscript, template") {
            return String::new();
        }
        let references = if context.in_reference { Vec::new() } else { element.referenced("aria-labelledby") };
        if let Some(text) = self.joined(&references, Context { in_reference: true, ..context }) {
            return text;
        }
        self.visited.push(element.clone());
        let is_entry =
            || element.is_text_field() || element.takes_value() || element.is_editable() || element.tag() == "select";
        if context.nested && is_entry() {
            self.complete = false;
            return String::new();
        }
        let from_content =
            || context.nested || aria::is_named_by_content(&element.role()) || element.tag() == "summary";
        element
            .attribute("aria-label")
            .or_else(|| self.native(element, context))
            .or_else(|| {
                from_content()
                    .then(|| self.content(element, context))
                    .filter(|text| context.nested && !text.is_empty() || !text.trim().is_empty())
            })
            .or_else(|| element.attribute("title"))
            .or_else(|| element.attribute("placeholder").filter(|_| element.is_text_field()))
            .unwrap_or_default()
    }

    fn joined(&mut self, elements: &[Node], context: Context) -> Option<String> {
        let name =
            |element: &Node| self.of(element, Context { nested: true, include_hidden: is_hidden(element), ..context });
        filled(elements.iter().map(name).collect::<Vec<_>>().join(" "))
    }

    /// The name that HTML itself gives an element.
    fn native(&mut self, element: &Node, context: Context) -> Option<String> {
        let caption = |tag: &str| element.children().filter(|child| child.tag() == tag).take(1).collect::<Vec<_>>();
        match (element.tag().as_str(), element.input_type().as_str()) {
            (_, "submit") => element.attribute("value").or(Some("Submit".into())),
            (_, "reset") => element.attribute("value").or(Some("Reset".into())),
            (_, "button") => element.attribute("value"),
            ("img" | "area", _) | (_, "image") => element.attribute("alt"),
            ("fieldset", _) => self.joined(&caption("legend"), context),
            ("table", _) => self.joined(&caption("caption"), context),
            ("figure", _) => self.joined(&caption("figcaption"), context),
            ("svg", _) => caption("title").first().and_then(|title| filled(title.raw_text().into())),
            _ => self.joined(&element.labels(), context),
        }
    }

    fn content(&mut self, element: &Node, context: Context) -> String {
        let [mut text, after] = ["::before", "::after"]
            .map(|pseudo| if self.with_generated { generated(element, pseudo) } else { String::new() });
        for child in element.drawn_children() {
            if child.is_text() {
                text += &String::from(child.raw_text());
            } else if child.is_element() {
                let name = self.of(&child, Context { nested: true, ..context });
                let gap = if child.style("display") == "inline" && child.tag() != "br" { "" } else { " " };
                text.extend([gap, &name, gap]);
            }
        }
        text + &after
    }
}

/// The text that CSS puts before or after an element, or its stated alternative.
pub fn generated(element: &Node, pseudo: &str) -> String {
    let content = element.pseudo_style(pseudo, "content");
    let spoken = content.rsplit_once("\" / ").map_or(content.as_str(), |(_, alternative)| alternative);
    let Some(quoted) = spoken.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return String::new() };
    let text = quoted.replace("\\\"", "\"").replace("\\a ", " ").replace("\\\\", "\\");
    match element.pseudo_style(pseudo, "display").as_str() {
        "none" => String::new(),
        // A hidden copy of a label keeps the room that it needs in bold.
        _ if element.pseudo_style(pseudo, "visibility") != "visible" && element.is_rendered() => String::new(),
        "inline" => text,
        _ => format!(" {text} "),
    }
}
