//! An element's XPath, and its position as CSS.

use super::container::{Anchor, bare_shape};
use super::describe::{Checked, stable_attribute};
use super::find::{Matches, containers, possibly_named};
use crate::dom::{Node, Page, document};
use crate::order::{by_rank, flaws};
use reenact_model::locator::selector::{
    css_attribute, css_tag, xpath_beside, xpath_conditions, xpath_labelled, xpath_string,
};
use reenact_model::locator::{By, Locator};

fn holds(element: &Node, condition: &str) -> bool {
    element.evaluate(&format!("self::*[{condition}]")).is_some_and(|found| !found.is_empty())
}

/// A locator as XPath without its container, and the condition in that. With `labelled`, by a `<label for>`.
fn express(element: &Node, checked: &Checked, labelled: bool) -> Option<(String, Option<String>)> {
    let conditions = match (&checked.locator.by, &checked.xpath, labelled) {
        (By::Role { name: text, .. } | By::Label { text }, _, true) => xpath_labelled(text).into(),
        (.., true) => return None,
        (_, Some(xpath), _) => return Some((xpath.clone(), None)),
        (By::Beside { text, tag, after }, ..) => return Some((xpath_beside(text, tag, *after), None)),
        (by, ..) => xpath_conditions(by),
    };
    let is_empty = element.first_child().is_none();
    let may_hold =
        |condition: &String| !is_empty || !(condition.starts_with("normalize") || condition.starts_with("text()"));
    let condition = conditions.into_iter().filter(may_hold).find(|condition| holds(element, condition))?;
    Some((format!("//{}[{condition}]", bare_shape(element).xpath()), Some(condition)))
}

/// At least the elements with this one's tag for which a condition about `text` holds.
fn rivals<'a>(page: &'a Page, element: &Node, text: &str, condition: &str) -> Matches<'a> {
    let tag = css_tag(&element.tag());
    match condition {
        _ if condition.starts_with("@value") => page.query(None, &css_attribute(&element.tag(), "value", text)),
        _ if condition.starts_with("ancestor::") => {
            Box::new(possibly_named(page, None, "label", text, false).flat_map(move |label| label.query(&tag)))
        }
        _ => possibly_named(page, None, &tag, text, false),
    }
}

/// The XPath, if it selects the element alone. To evaluate it on a large page is slow, so where the locator says which
/// other elements could match, only those are tried.
fn verified(page: &Page, element: &Node, checked: &Checked, labelled: bool) -> Option<String> {
    let (inner, condition) = express(element, checked, labelled)?;
    let whole = checked.anchor.as_ref().map_or(Some(String::new()), Anchor::xpath)? + &inner;
    let selects = |from: &Node, xpath: &str| from.evaluate(xpath).is_some_and(|found| found == [element.clone()]);
    let Locator { by, within, visible } = &checked.locator;
    let is_alone = match (within, by, condition.filter(|_| !labelled)) {
        (Some(container), ..) => match containers(page, container).take(2).collect::<Vec<_>>().as_slice() {
            [only] => selects(only, &format!(".{inner}")),
            _ => selects(&document(), &whole),
        },
        // These say in XPath what has been checked in CSS.
        (_, By::Attribute { .. } | By::Css { .. } | By::Holding(_), _) if !visible => true,
        (_, By::Role { name: text, .. } | By::Label { text } | By::Text { text, .. }, Some(condition)) => {
            let in_reach = |other: &Node| other != element && other.root() == document();
            !rivals(page, element, text, &condition).any(|other| in_reach(&other) && holds(&other, &condition))
        }
        _ => selects(&document(), &whole),
    };
    is_alone.then_some(whole)
}

/// The best locator that XPath can express and that selects the element alone; else its position.
/// With `in_row`, one that leaves the row out would select another row's control once the rows are re-sorted.
pub fn xpath(page: &Page, element: &Node, checked: &[Checked], in_row: bool) -> String {
    if let Some(host) = element.shadow_roots().last().and_then(|root| root.host()) {
        return xpath(page, &host, &[], false);
    }
    if let Some(By::Xpath { xpath }) = checked.first().map(|first| &first.locator.by) {
        return xpath.clone();
    }
    let is_class = |checked: &Checked| checked.xpath.as_ref().is_some_and(|xpath| xpath.contains("(@class)"));
    let rank = |(checked, labelled): &(&Checked, bool)| {
        flaws(&[in_row && checked.anchor.is_none(), checked.locator.is_weak(), is_class(checked), *labelled])
    };
    let ways = by_rank(checked.iter().flat_map(|checked| [(checked, false), (checked, true)]), rank);
    ways.into_iter().find_map(|(checked, labelled)| verified(page, element, checked, labelled)).unwrap_or_else(|| {
        let (start, steps) = route(page, element);
        let step = |(node, place): &(Node, Option<usize>)| {
            format!("/{}{}", bare_shape(node).xpath(), place.map(|place| format!("[{place}]")).unwrap_or_default())
        };
        start.map(|id| format!("//*[@id={}]", xpath_string(&id))).unwrap_or_default()
            + &steps.iter().map(step).collect::<String>()
    })
}

/// An element's place among the siblings with its tag, if it has any.
fn place(page: &Page, node: &Node) -> Option<usize> {
    let known = |node: &Node| page.places.get(node).as_f64().map(|place| place as usize);
    if known(node).is_none() && node.matches(":only-of-type") {
        return None;
    }
    // A scan goes through the rows in order, and need not count them all again for each.
    let tag = node.tag();
    let before = || std::iter::successors(node.previous(), Node::previous).take(8).find(|other| other.tag() == tag);
    let counted = || node.count(&format!("preceding-sibling::{}", bare_shape(node).xpath()));
    let place = known(node).unwrap_or_else(|| before().as_ref().and_then(known).unwrap_or_else(counted) + 1);
    page.places.set(node, &(place as f64).into());
    Some(place)
}

/// The way down to an element within its root: from the nearest stable id, if any, then each element with its
/// place among siblings of its tag, where it has such siblings.
fn route(page: &Page, element: &Node) -> (Option<String>, Vec<(Node, Option<usize>)>) {
    let (root, mut steps, mut start) = (element.root(), Vec::new(), None);
    for node in std::iter::successors(Some(element.clone()), Node::parent) {
        start = stable_attribute(&node, "id").filter(|id| root.query(&css_attribute("", "id", id)).count() == 1);
        if start.is_some() {
            break;
        }
        steps.push((node.clone(), place(page, &node)));
    }
    steps.reverse();
    (start, steps)
}

/// The selectors of `By::Position`.
pub fn position(page: &Page, element: &Node) -> Vec<String> {
    let hosts: Vec<Node> = std::iter::successors(Some(element.clone()), |inner| inner.root().host()).collect();
    let selector = |(depth, node): (usize, &Node)| {
        let (start, steps) = route(page, node);
        let step = |(node, place): &(Node, Option<usize>)| {
            css_tag(&node.tag()) + &place.map(|place| format!(":nth-of-type({place})")).unwrap_or_default()
        };
        let host = if depth == 0 {
            ""
        } else if start.is_some() {
            ":host "
        } else {
            ":host > "
        };
        let parts: Vec<String> =
            start.map(|id| css_attribute("", "id", &id)).into_iter().chain(steps.iter().map(step)).collect();
        host.to_owned() + &parts.join(" > ")
    };
    hosts.iter().rev().enumerate().map(selector).collect()
}
