//! The elements that a locator matches, hidden ones included. Lazy, since two matches are usually enough to know.

pub use crate::dom::Matches;
use crate::dom::index::INPUT_BUTTONS;
use crate::dom::{Node, NodeSet, Page, aria, document};
use reenact_model::locator::selector::css_tag;
use reenact_model::locator::{By, Container, Locator, Phrase};
use reenact_model::text::normalize;

/// Drops repeats, which the several ways to one element produce.
pub fn distinct<'a>(nodes: impl Iterator<Item = Node> + 'a) -> Matches<'a> {
    let seen = NodeSet::new();
    Box::new(nodes.filter(move |node| seen.insert(node)))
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
    // A text is rarer than the container, so the search starts from the rarest.
    let rarity = |phrase: &&Phrase| if container.says.len() > 1 { page.pieces(&phrase.text, false).count() } else { 0 };
    let Some(rarest) = container.says.iter().min_by_key(rarity) else {
        return page.query(None, &container.css);
    };
    let around =
        saying(page, None, rarest).flat_map(|holder| holder.lineage().filter(|outer| outer.matches(&container.css)));
    let says = move |scope: &Node, phrase| phrase == rarest || saying(page, Some(scope), phrase).next().is_some();
    distinct(around.filter(move |scope| container.says.iter().all(|phrase| says(scope, phrase))))
}

fn saying<'a>(page: &'a Page, scope: Option<&'a Node>, phrase: &'a Phrase) -> Matches<'a> {
    match phrase.partial {
        true => distinct(runs(page, scope, &phrase.text).filter_map(|run| run.parent())),
        false => with_text(page, scope, &phrase.text),
    }
}

/// At least one node of each element in the scope whose text is `text`.
fn pieces_in<'a>(page: &'a Page, scope: Option<&'a Node>, text: &str) -> Matches<'a> {
    let pieces = page.pieces(text, false);
    match scope {
        None => Box::new(pieces.nodes()),
        Some(scope) if pieces.are_few() => Box::new(pieces.nodes().filter(|piece| piece.is_in(scope))),
        Some(scope) => Box::new(page.walk(scope)),
    }
}

/// The text nodes that say just this.
fn runs<'a>(page: &'a Page, scope: Option<&'a Node>, text: &'a str) -> impl Iterator<Item = Node> + 'a {
    pieces_in(page, scope, text).filter(move |piece| piece.is_text() && normalize(&piece.data()) == text)
}

/// The smallest elements whose whole text is `text`.
pub fn with_text<'a>(page: &'a Page, scope: Option<&'a Node>, text: &'a str) -> Matches<'a> {
    let says = move |element: &Node| page.text(element).is_some_and(|own| own == text);
    let holder = move |piece: Node| {
        if !piece.is_text() {
            return Some(piece).filter(|button| button.is_element() && button.matches(INPUT_BUTTONS) && says(button));
        }
        let mut texts = piece.parents().map_while(|outer| Some((page.text(&outer)?, outer)));
        let (_, found) = texts.find(|(own, _)| own.len() >= text.len()).filter(|(own, _)| own == text)?;
        // Not a text that is pieced together from both sides of a shadow root's border.
        let is_own = normalize(&String::from(found.raw_text())).contains(text);
        let is_smallest = is_own && !found.children().any(|child| says(&child));
        (is_smallest && !found.matches("head *") && scope.is_none_or(|scope| found.is_in(scope))).then_some(found)
    };
    distinct(pieces_in(page, scope, text).filter_map(holder))
}

/// At least the elements among `css` whose name or label could be `name`, or with `cut` could start so. Computing
/// every name would be slow.
pub fn possibly_named<'a>(page: &'a Page, scope: Option<&'a Node>, css: &str, name: &str, cut: bool) -> Matches<'a> {
    let pieces = page.pieces(name, cut);
    if scope.is_some() && !pieces.are_few() {
        return page.query(scope, css);
    }
    let (css, seen, mut pieces, mut next) = (css.to_owned(), NodeSet::new(), pieces.nodes(), Vec::new());
    // From each piece out to all that can take a name from it.
    Box::new(std::iter::from_fn(move || {
        loop {
            let node = next.pop().or_else(|| pieces.next())?;
            if !seen.insert(&node) {
                continue;
            }
            next.extend(node.drawn_outer());
            if !node.is_element() {
                continue;
            }
            if node.matches("label, [id]") {
                next.extend(page.named_after(&node));
                next.extend(node.matches("label").then(|| node.node_property("control")).flatten());
            }
            // A closed root does not tell which slot has what.
            if let Some(root) = page.has_closed_roots().then(|| node.any_root()).flatten() {
                next.extend(root.query("slot"));
            }
            if node.matches(&css) && scope.is_none_or(|scope| node != *scope && node.is_in(scope)) {
                return Some(node);
            }
        }
    }))
}

/// The one field that could have this text node beside it.
pub fn next_to(page: &Page, run: &Node, css: &str, after: bool) -> Option<Node> {
    let stops = |node: &Node| {
        if node.is_text() {
            !normalize(&node.data()).is_empty()
        } else {
            node.is_element() && node.matches(css) && !node.is_hidden_input()
        }
    };
    page.outward(run, !after).find(stops).filter(Node::is_element)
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
        By::Attribute { attribute, value, tag } => page.with_attribute(scope, tag, attribute, value),
        By::Css { css } => page.query(scope, css),
        By::Xpath { xpath } => {
            let found = document().evaluate(xpath).unwrap_or_default();
            Box::new(found.into_iter().filter(move |found| scope.is_none_or(|scope| scope.holds(found))))
        }
        By::Holding(holder) => {
            Box::new(containers(page, holder).filter(move |found| scope.is_none_or(|scope| scope.holds(found))))
        }
        By::Role { role, name } => {
            let css = aria::selector(role);
            let possible =
                if name.is_empty() { page.query(scope, &css) } else { possibly_named(page, scope, &css, name, false) };
            let named = move |element: &Node| name.is_empty() || page.name(element).text == *name;
            Box::new(
                possible.filter(move |element| element.role() == *role && named(element) && !element.is_aria_hidden()),
            )
        }
        By::Label { text } => {
            let possible = possibly_named(
                page,
                scope,
                "input, select, textarea, button, [aria-label], [aria-labelledby]",
                text,
                false,
            );
            Box::new(possible.filter(move |element| label_texts(page, element).contains(text)))
        }
        By::Text { text, tag } => distinct(with_text(page, scope, text).map(move |smallest| {
            let mut wrappers = smallest.lineage().take_while(|outer| page.text(outer).as_ref() == Some(text));
            wrappers.find(|outer| outer.tag() == *tag).unwrap_or(smallest)
        })),
        By::Beside { text, tag, after } => {
            let css = css_tag(tag);
            let controls = runs(page, scope, text).filter_map(move |run| next_to(page, &run, &css, *after));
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
