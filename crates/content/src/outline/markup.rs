//! An element's markup as an agent may read it: with its shadow roots, and without scripts or secrets.

use crate::dom::{Node, Page, document, invoke};
use crate::secrets;
use reenact_model::secret::{SecretKind, is_secret_name};
use reenact_model::text::{escape_sparingly, normalize, shorten};
use reenact_protocol::page::Reply;
use wasm_bindgen::JsCast;

const MASK: &str = "***";
const DEEPEST: usize = 256;
const MOST_LINES: usize = 50_000;
const LONGEST_ATTRIBUTE: usize = 1000;
const VOID: &str = "area, base, br, col, embed, hr, img, input, link, meta, source, track, wbr";
/// A script's text may hold any token, and a drawing's strokes tell nothing.
const EMPTIED: &str = "script, style, noscript, template, textarea, svg";

struct Writer {
    page: Page,
    hides_values: bool,
    lines: Vec<String>,
}

fn is_credential_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    is_secret_name(&name) || ["csrf", "xsrf", "nonce", "authoriz", "session"].iter().any(|word| name.contains(word))
}

/// An address with a mask for each value in its query that is named as a credential is.
fn without_credentials(text: &str) -> String {
    let part = |part: &str| match part.split_once('=') {
        Some((name, value)) if is_credential_name(name) => {
            format!("{name}={MASK}{}", &value[value.trim_end_matches(['&', '?', '#']).len()..])
        }
        _ => part.to_owned(),
    };
    if text.contains(['?', '#']) { text.split_inclusive(['&', '?', '#']).map(part).collect() } else { text.to_owned() }
}

impl Writer {
    fn holds_secret(&self, element: &Node) -> bool {
        let is_typed = || element.is_text_field() || element.takes_value();
        element.is_hidden_input()
            || (is_typed() && (self.hides_values || secrets::kind(&self.page, element).is_some()))
            || (element.tag() == "meta" && element.attribute("name").is_some_and(|name| is_credential_name(&name)))
    }

    fn attribute(&self, element: &Node, name: &str) -> String {
        let Some(value) = element.attribute(name) else { return format!(" {name}") };
        let is_value = name == "value" || name == "content";
        let is_hidden = is_credential_name(name)
            || name == "srcdoc"
            || (is_value && (self.holds_secret(element) || SecretKind::of_value(&value).is_some()));
        let shown =
            if is_hidden { MASK.into() } else { shorten(&without_credentials(&normalize(&value)), LONGEST_ATTRIBUTE) };
        format!(" {name}=\"{}\"", escape_sparingly(&shown))
    }

    fn node(&mut self, node: &Node, depth: usize) {
        let indent = " ".repeat(depth);
        let text_of = |node: &Node| escape_sparingly(&normalize(&String::from(node.raw_text())));
        if depth > DEEPEST || self.lines.len() > MOST_LINES || !(node.is_text() || node.is_element()) {
            return;
        } else if node.is_text() {
            return self.lines.extend(Some(text_of(node)).filter(|text| !text.is_empty()).map(|text| indent + &text));
        }
        let (tag, root) = (node.tag(), node.any_root());
        let names: js_sys::Array = invoke(node, "getAttributeNames", &[]).dyn_into().unwrap_or_default();
        let attributes: String =
            names.iter().filter_map(|name| Some(self.attribute(node, &name.as_string()?))).collect();
        let start = format!("{indent}<{tag}{attributes}>");
        if node.matches(VOID) {
            self.lines.push(start);
        } else if (node.matches(EMPTIED) && depth > 0)
            || node.matches("script, textarea")
            || (self.hides_values && node.is_editable())
        {
            self.lines.push(format!("{start}…</{tag}>"));
        } else if root.is_none() && node.children().next().is_none() {
            self.lines.push(format!("{start}{}</{tag}>", text_of(node)));
        } else {
            self.lines.push(start);
            if let Some(root) = root {
                self.lines.push(format!("{indent} <template shadowrootmode>"));
                root.child_nodes().for_each(|child| self.node(&child, depth + 2));
                self.lines.push(format!("{indent} </template>"));
            }
            node.child_nodes().for_each(|child| self.node(&child, depth + 1));
            self.lines.push(format!("{indent}</{tag}>"));
        }
    }
}

pub fn markup(held: bool, hides_values: bool) -> Reply<Vec<String>> {
    let tops = if held { vec![crate::held::held()?] } else { document().children().collect() };
    let mut writer = Writer { page: Page::new(false), hides_values, lines: Vec::new() };
    tops.iter().for_each(|top| writer.node(top, 0));
    if writer.lines.len() > MOST_LINES {
        writer.lines.push("(The rest is left out. Inspect one element.)".into());
    }
    Ok(writer.lines)
}
