//! The text in and around elements. Never what a person typed.

use super::{Node, Page, aria};
use reenact_model::locator::Phrase;
use reenact_model::text::{is_glyph, normalize};

/// A longer text makes a poor locator.
pub const LONGEST: usize = 100;
/// How many nodes a look at one element's text or surroundings may visit.
const EFFORT: usize = 400;

/// What a control opens, and closes again.
pub const LISTS: &str = "[role=listbox], [role=menu]";

fn is_code(tag: &str) -> bool {
    matches!(tag, "script" | "style" | "noscript" | "template" | "head")
}

impl Page {
    /// The nodes under an element in document order, then its open shadow root's, without scripts and styles.
    pub fn walk<'a>(&'a self, element: &Node) -> impl Iterator<Item = Node> + use<'a> {
        let mut stack = vec![(element.clone(), false)];
        std::iter::from_fn(move || {
            loop {
                let (node, with_siblings) = stack.pop()?;
                stack.extend(with_siblings.then(|| node.next()).flatten().map(|next| (next, true)));
                if !node.is_element() {
                    return Some(node);
                }
                if !is_code(&node.tag()) && !self.ignores(&node) {
                    let firsts = [node.open_root().and_then(|root| root.first_child()), node.first_child()];
                    stack.extend(firsts.into_iter().flatten().map(|first| (first, true)));
                    return Some(node);
                }
            }
        })
    }

    /// The start of an element's text, hidden parts included, and whether that is all of it.
    pub fn opening(&self, element: &Node) -> (String, bool) {
        if matches!(element.input_type().as_str(), "submit" | "button") {
            return (normalize(&element.value()), true);
        }
        let mut raw = String::new();
        for (visited, node) in self.walk(element).enumerate() {
            if node.is_text() {
                raw += &node.data_up_to(4 * EFFORT as u32);
            }
            if visited > EFFORT || (raw.len() > LONGEST && normalize(&raw).chars().count() > LONGEST) {
                return (normalize(&raw).chars().take(LONGEST).collect(), false);
            }
        }
        (normalize(&raw), true)
    }

    /// An element's whole text, unless it is long.
    pub fn text(&self, element: &Node) -> Option<String> {
        let (text, whole) = self.opening(element);
        whole.then_some(text)
    }

    /// The separate texts that an element shows, each with the element that holds it.
    pub fn phrases(&self, element: &Node) -> Vec<(Phrase, Node)> {
        let mut phrases: Vec<(Phrase, Node)> = Vec::new();
        for node in self.walk(element).take(EFFORT).filter(Node::is_text) {
            let run = normalize(&node.data());
            let Some(holder) = node.parent().filter(|holder| !run.is_empty() && is_shown_text(holder)) else {
                continue;
            };
            let whole = self.text(&holder).filter(|text| holder.children().next().is_none() || *text == run);
            let phrase = Phrase {
                partial: whole.is_none() || holder.children().any(|child| self.ignores(&child)),
                text: whole.unwrap_or(run),
            };
            let usable = phrase.text.chars().count() <= LONGEST && !phrase.text.chars().all(is_glyph);
            if usable && phrases.last().is_none_or(|last| *last != (phrase.clone(), holder.clone())) {
                phrases.push((phrase, holder));
            }
        }
        phrases
    }

    /// What a box says apart from the list that it opens, if it holds one.
    pub fn caption(&self, element: &Node) -> Option<String> {
        if !element.matches(aria::OPENERS) {
            return None;
        }
        let (mut own, mut holds_list) = (String::new(), false);
        for run in self.walk(element).take(EFFORT).filter(Node::is_text) {
            let mut boxes = run.lineage().skip(1).take_while(|outer| outer != element);
            match boxes.any(|outer| outer.style("display") == "none" || outer.is_floating() || outer.matches(LISTS)) {
                true => holds_list |= !normalize(&run.data()).is_empty(),
                false => own += &run.data(),
            }
        }
        holds_list.then(|| normalize(&own))
    }

    /// The nodes outside an element, nearest first, going forward or backward through the document.
    pub fn outward(&self, element: &Node, forward: bool) -> impl Iterator<Item = Node> {
        let aside = move |node: &Node| if forward { node.next() } else { node.previous() };
        let skip = |node: &Node| node.is_element() && (is_code(&node.tag()) || self.ignores(node));
        let leave = move |node: &Node| node.lineage().find_map(|outer| aside(&outer));
        let step = move |node: &Node| {
            let inner = if skip(node) {
                None
            } else if forward {
                node.first_child()
            } else {
                node.last_child()
            };
            inner.or_else(|| leave(node))
        };
        std::iter::successors(leave(element), step).take(EFFORT)
    }

    /// The nearest shown text before or after an element.
    pub fn neighbour(&self, element: &Node, forward: bool) -> String {
        let shown = |node: &Node| node.is_text() && node.outer().is_some_and(|holder| is_shown_text(&holder));
        let mut texts = self.outward(element, forward).filter(shown).map(|node| normalize(&node.data()));
        texts.find(|text| !text.is_empty()).unwrap_or_default().chars().take(LONGEST / 2).collect()
    }

    /// The text right before or after a control, if it is close and no control like it comes between.
    pub fn beside(&self, element: &Node, after: bool) -> Option<String> {
        let tag = element.tag();
        let blank = |node: &Node| normalize(&node.data()).is_empty();
        let node = self
            .outward(element, after)
            .find(|node| if node.is_text() { !blank(node) } else { node.tag() == tag && !node.is_hidden_input() })?;
        let holder = node
            .parent()
            .filter(|holder| node.is_text() && is_shown_text(holder) && holder.closest("button").is_none())?;
        let close = element.lineage().skip(1).take(4).any(|outer| outer.holds(&holder));
        Some(normalize(&node.data())).filter(|text| close && text.chars().count() <= LONGEST)
    }
}

/// Whether an element's text is part of the page as shown, as opposed to a field's content.
fn is_shown_text(holder: &Node) -> bool {
    !matches!(holder.tag().as_str(), "textarea" | "option") && !holder.is_editable() && holder.is_rendered()
}
