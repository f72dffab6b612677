//! An element's XPath, and its position as CSS.

use super::container::bare_shape;
use super::describe::{Checked, stable_attribute};
use crate::dom::{Node, document};
use reenact_model::locator::By;
use reenact_model::locator::selector::{
    css_attribute, css_tag, xpath_beside, xpath_conditions, xpath_labelled, xpath_string,
};

fn holds(element: &Node, condition: &str) -> bool {
    element.evaluate(&format!("self::*[{condition}]")).is_some_and(|found| !found.is_empty())
}

/// A locator as XPath. With `labelled`, by the text of a `<label for>`.
fn express(element: &Node, checked: &Checked, labelled: bool) -> Option<String> {
    let scope = match &checked.anchor {
        Some(anchor) => anchor.xpath()?,
        None => String::new(),
    };
    let conditions = match (&checked.locator.by, &checked.xpath, labelled) {
        (By::Role { name: text, .. } | By::Label { text }, _, true) => xpath_labelled(text).into(),
        (.., true) => return None,
        (_, Some(xpath), _) => return Some(scope + xpath),
        (By::Beside { text, tag, after }, ..) => return Some(scope + &xpath_beside(text, tag, *after)),
        (by, ..) => xpath_conditions(by),
    };
    let condition = conditions.iter().find(|condition| holds(element, condition))?;
    Some(format!("{scope}//{}[{condition}]", bare_shape(element).xpath()))
}

/// The best locator that XPath can express and that selects the element alone; else its position.
/// With `in_row`, one that leaves the row out would select another row's control once the rows are re-sorted.
pub fn xpath(element: &Node, checked: &[Checked], in_row: bool) -> String {
    if let Some(host) = element.shadow_roots().last().and_then(|root| root.host()) {
        return xpath(&host, &[], false);
    }
    let selects = |xpath: &String| document().evaluate(xpath).is_some_and(|found| found == [element.clone()]);
    let is_class = |checked: &Checked| checked.xpath.as_ref().is_some_and(|xpath| xpath.contains("(@class)"));
    let rank =
        |(checked, labelled): &(&Checked, bool)| (in_row && checked.anchor.is_none(), is_class(checked), *labelled);
    let mut ways: Vec<_> = checked.iter().flat_map(|checked| [(checked, false), (checked, true)]).collect();
    ways.sort_by_key(rank);
    let mut expressed = ways.into_iter().filter_map(|(checked, labelled)| express(element, checked, labelled));
    expressed.find(selects).unwrap_or_else(|| {
        let (start, steps) = route(element);
        let step = |(node, place): &(Node, Option<usize>)| {
            format!("/{}{}", bare_shape(node).xpath(), place.map(|place| format!("[{place}]")).unwrap_or_default())
        };
        start.map(|id| format!("//*[@id={}]", xpath_string(&id))).unwrap_or_default()
            + &steps.iter().map(step).collect::<String>()
    })
}

/// The way down to an element within its root: from the nearest stable id, if any, then each element with its
/// place among siblings of its tag, where it has such siblings.
fn route(element: &Node) -> (Option<String>, Vec<(Node, Option<usize>)>) {
    let (root, mut steps, mut start) = (element.root(), Vec::new(), None);
    for node in std::iter::successors(Some(element.clone()), Node::parent) {
        start = stable_attribute(&node, "id").filter(|id| root.query(&css_attribute("", "id", id)).count() == 1);
        if start.is_some() {
            break;
        }
        let only = node.matches(":only-of-type");
        let before = || {
            node.evaluate(&format!("preceding-sibling::{}", bare_shape(&node).xpath())).map_or(0, |found| found.len())
        };
        steps.push((node.clone(), (!only).then(|| before() + 1)));
    }
    steps.reverse();
    (start, steps)
}

/// The selectors of `By::Position`.
pub fn position(element: &Node) -> Vec<String> {
    let hosts: Vec<Node> = std::iter::successors(Some(element.clone()), |inner| inner.root().host()).collect();
    let selector = |(depth, node): (usize, &Node)| {
        let (start, steps) = route(node);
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
