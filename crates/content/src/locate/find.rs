//! The elements that a locator matches, hidden ones included. Lazy, since two matches are usually enough to know.

use crate::dom::reading::{may_say, pattern};
use crate::dom::{Node, Page, aria, document};
use reenact_model::locator::selector::{css_attribute, css_string, css_tag};
use reenact_model::locator::{By, Container, Locator, Phrase};
use reenact_model::text::normalize;

pub type Matches<'a> = Box<dyn Iterator<Item = Node> + 'a>;

/// Drops repeats, which the several ways to one element produce.
fn distinct<'a>(nodes: impl Iterator<Item = Node> + 'a) -> Matches<'a> {
    let seen = js_sys::Set::<wasm_bindgen::JsValue>::new(&wasm_bindgen::JsValue::UNDEFINED);
    Box::new(nodes.filter(move |node| !seen.has(node) && seen.add(node).is_object()))
}

pub fn find<'a>(page: &'a Page, locator: &'a Locator) -> Matches<'a> {
    match &locator.within {
        None => by(page, None, &locator.by),
        Some(container) => {
            let inside = |scope: Node| by(page, Some(&scope), &locator.by).collect::<Vec<_>>();
            distinct(containers(page, container).flat_map(inside))
        }
    }
}

pub fn containers<'a>(page: &'a Page, container: &'a Container) -> Matches<'a> {
    let Some((first, others)) = container.says.split_first() else { return Box::new(page.query(None, &container.css)) };
    // The text is rarer than the container, so the search starts from there.
    let around =
        saying(page, None, first).flat_map(|holder| holder.lineage().filter(|outer| outer.matches(&container.css)));
    distinct(around.filter(move |scope| others.iter().all(|phrase| saying(page, Some(scope), phrase).next().is_some())))
}

fn saying<'a>(page: &'a Page, scope: Option<&'a Node>, phrase: &'a Phrase) -> Matches<'a> {
    if !phrase.partial {
        return with_text(page, scope, &phrase.text);
    }
    let has_run = |element: &Node| {
        element.child_nodes().any(|run| run.is_text() && normalize(&String::from(run.raw_text())) == phrase.text)
    };
    Box::new(mentioning(page, scope, &phrase.text, "").filter(has_run))
}

/// The elements whose raw text has `text` in it, found by going down only where it does.
pub fn mentioning<'a>(page: &'a Page, scope: Option<&'a Node>, text: &str, flags: &str) -> Matches<'a> {
    let wanted = pattern([text].into_iter(), flags);
    let tops = |root: &Node| -> Matches<'a> {
        if root.is_element() { Box::new([root.clone()].into_iter()) } else { Box::new(root.children()) }
    };
    let mut levels: Vec<Matches<'a>> = vec![Box::new(page.roots_in(scope).flat_map(tops))];
    Box::new(std::iter::from_fn(move || {
        loop {
            match levels.last_mut()?.next() {
                None => drop(levels.pop()),
                Some(element) if may_say(&element, &wanted) && !page.ignores(&element) => {
                    levels.push(Box::new(element.children()));
                    return Some(element);
                }
                Some(_) => {}
            }
        }
    }))
}

/// The smallest elements whose whole text is `text`.
pub fn with_text<'a>(page: &'a Page, scope: Option<&'a Node>, text: &'a str) -> Matches<'a> {
    let says = move |element: &Node| page.text(element).is_some_and(|own| own == text);
    let smallest = move |element: &Node| says(element) && !element.children().any(|child| says(&child));
    let buttons = page.query(scope, "input:is([type=submit i], [type=button i])").filter(says);
    Box::new(
        mentioning(page, scope, text, "")
            .filter(smallest)
            .filter(|found| found.closest("head").is_none())
            .chain(buttons),
    )
}

/// At least the elements among `css` whose name or label could be `name`. Computing every name would be slow.
pub fn possibly_named<'a>(page: &'a Page, scope: Option<&'a Node>, css: &str, name: &str) -> Matches<'a> {
    let mut words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() {
        words.push(name);
    }
    // The last words are the likeliest to differ between look-alikes: "Select row 17".
    words.drain(..words.len().saturating_sub(4));
    // A name may be made of several labels, so a label need only have the last word.
    let (in_text, wanted) = (pattern(words.iter().copied(), "i"), pattern(words.last().copied().into_iter(), "i"));
    let has =
        |attribute: &str| words.iter().map(|word| format!("[{attribute}*={} i]", css_string(word))).collect::<String>();
    let in_attribute = ["aria-label", "title", "placeholder", "value", "alt"].map(has).join(",");
    let kind = css.to_owned();
    let of_kind = move |element: &Node| element.matches(&kind);
    let has_slot = |element: &Node| element.query("slot").next().is_some();
    let shadowed = page.roots_in(None).nth(1).is_some();

    let by_text =
        page.query(scope, css).filter(move |element| may_say(element, &in_text) || (shadowed && has_slot(element)));
    let by_attribute = page.query(scope, &in_attribute).flat_map(|source| source.drawn_lineage().take(5));
    let labels =
        page.query(None, "label").filter(move |label| may_say(label, &wanted) || (shadowed && has_slot(label)));
    let labels = labels.chain(page.query(None, &in_attribute).filter_map(|source| source.closest("label")));
    let in_scope = move |element: &Node| scope.is_none_or(|scope| element.lineage().any(|outer| outer == *scope));
    let by_label = labels.filter_map(|label| label.node_property("control"));
    let others = page.query(scope, "[aria-labelledby], input:is([type=submit i], [type=reset i]):not([value])");
    distinct(by_text.chain(by_attribute.chain(by_label).chain(others).filter(of_kind).filter(in_scope)))
}

/// The texts that `By::Label` goes by.
pub fn label_texts(page: &Page, element: &Node) -> Vec<String> {
    let texts = |sources: Vec<Node>| sources.iter().filter_map(|source| page.text(source)).collect::<Vec<_>>();
    match (element.referenced("aria-labelledby"), element.attribute("aria-label")) {
        (sources, _) if !sources.is_empty() => texts(sources),
        (_, Some(label)) => vec![normalize(&label)],
        _ => texts(element.labels()),
    }
}

pub fn by<'a>(page: &'a Page, scope: Option<&'a Node>, by: &'a By) -> Matches<'a> {
    match by {
        By::Attribute { attribute, value, tag } => Box::new(page.query(scope, &css_attribute(tag, attribute, value))),
        By::Css { css } => Box::new(page.query(scope, css)),
        By::Holding(holder) => {
            Box::new(containers(page, holder).filter(move |found| scope.is_none_or(|scope| scope.holds(found))))
        }
        By::Role { role, name } => {
            let css = aria::selector(role);
            let possible = if name.is_empty() {
                Box::new(page.query(scope, &css))
            } else {
                possibly_named(page, scope, &css, name)
            };
            let named = move |element: &Node| name.is_empty() || page.name(element).text == *name;
            Box::new(
                possible.filter(move |element| element.role() == *role && named(element) && !element.is_aria_hidden()),
            )
        }
        By::Label { text } => {
            let possible =
                possibly_named(page, scope, "input, select, textarea, button, [aria-label], [aria-labelledby]", text);
            Box::new(possible.filter(move |element| label_texts(page, element).contains(text)))
        }
        By::Text { text, tag } => distinct(with_text(page, scope, text).map(move |smallest| {
            let mut wrappers = smallest.lineage().take_while(|outer| page.text(outer).as_ref() == Some(text));
            wrappers.find(|outer| outer.tag() == *tag).unwrap_or(smallest)
        })),
        By::Beside { text, tag, after } => {
            let near = mentioning(page, scope, text, "").filter(move |holder| {
                holder.child_nodes().any(|run| run.is_text() && normalize(&String::from(run.raw_text())) == *text)
            });
            let controls = near.flat_map(move |holder| {
                let mut around = holder.lineage().take(5).map(|outer| outer.query(&css_tag(tag)).collect::<Vec<_>>());
                around
                    .find(|controls| controls.iter().any(|control| page.beside(control, *after).as_ref() == Some(text)))
                    .unwrap_or_default()
            });
            let in_scope = move |control: &Node| scope.is_none_or(|scope| scope.holds(control));
            distinct(
                controls
                    .filter(move |control| in_scope(control) && page.beside(control, *after).as_ref() == Some(text)),
            )
        }
        By::Position { css } => {
            let enter = |roots: Vec<Node>, (at, selector): (usize, &String)| {
                let roots = roots.into_iter().filter_map(|node| if at == 0 { Some(node) } else { node.any_root() });
                roots.flat_map(|root| root.query(selector)).collect()
            };
            Box::new(css.iter().enumerate().fold(vec![document()], enter).into_iter().filter(Node::is_element))
        }
    }
}
