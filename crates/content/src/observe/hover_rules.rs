//! Finds the `:hover` rules that an element is shown by. No event or mutation tells of those.

use crate::dom::{Node, document, invoke, nodes};
use js_sys::{Array, Reflect};
use reenact_chrome::field;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

/// A rule such as `.menu:hover ul { display: block }`.
#[derive(Clone)]
struct Rule {
    selector: String,
    /// It sets `display` or `visibility`. Otherwise it moves or unfolds, which may be mere decoration.
    unhides: bool,
}

thread_local! {
    /// The rules of each style sheet that has been read, with how many it had then.
    static SHEETS: RefCell<Vec<(JsValue, u32, Vec<Rule>)>> = const { RefCell::new(Vec::new()) };
}

/// Splits a selector list at the commas that are not inside brackets.
fn alternatives(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let at_top = move |c: char| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        c == ',' && depth == 0
    };
    list.split(at_top).map(str::trim)
}

/// `None` for a sheet from another origin, which cannot be read.
fn rules_of(owner: &JsValue) -> Option<JsValue> {
    Reflect::get(owner, &"cssRules".into()).ok()
}

fn collect(rules: JsValue, outer: Option<&str>, found: &mut Vec<Rule>) {
    for rule in nodes(rules).map(JsValue::from) {
        let own = field(&rule, "selectorText").as_string();
        let selector = match (&own, outer) {
            (Some(own), Some(outer)) => Some(own.replace('&', &format!(":is({outer})"))),
            _ => own.or(outer.map(str::to_owned)),
        };
        let style = field(&rule, "style");
        if let Some(selector) = selector.as_deref().filter(|selector| selector.contains(":hover") && style.is_object())
        {
            let value =
                |property: &str| invoke(&style, "getPropertyValue", &[property.into()]).as_string().unwrap_or_default();
            let unhides = !matches!(value("display").as_str(), "" | "none")
                || value("visibility") == "visible"
                || value("pointer-events") == "auto";
            let moves =
                ["left", "right", "top", "height", "max-height", "width", "max-width", "transform", "clip-path"];
            if unhides || moves.iter().any(|property| !value(property).is_empty()) {
                let hovering = alternatives(selector).filter(|selector| selector.contains(":hover"));
                found.extend(hovering.map(|selector| Rule { selector: selector.to_owned(), unhides }));
            }
        }
        let imported = field(&rule, "styleSheet");
        if let Some(inner) = rules_of(if imported.is_object() { &imported } else { &rule }).filter(JsValue::is_object) {
            collect(inner, selector.as_deref(), found);
        }
    }
}

/// The rules that apply in a document or shadow root, and whether all of its sheets could be read.
fn rules_in(root: &Node) -> (Vec<Rule>, bool) {
    let (mut all, mut complete) = (Vec::new(), true);
    for sheet in
        ["styleSheets", "adoptedStyleSheets"].into_iter().flat_map(|list| nodes(field(root, list))).map(JsValue::from)
    {
        let Some(rules) = rules_of(&sheet) else {
            complete = false;
            continue;
        };
        let length = rules.unchecked_ref::<Array>().length();
        SHEETS.with_borrow_mut(|sheets| {
            sheets.retain(|(known, had, _)| *known != sheet || *had == length);
            if !sheets.iter().any(|(known, ..)| *known == sheet) {
                let mut found = Vec::new();
                collect(rules, None, &mut found);
                sheets.push((sheet.clone(), length, found));
            }
            all.extend(
                sheets.iter().filter(|(known, ..)| *known == sheet).flat_map(|(.., rules)| rules.iter().cloned()),
            );
        });
    }
    (all, complete)
}

/// Whether all of the document's sheets can be read. Asking reads them, which spares the first click the wait.
pub fn are_readable() -> bool {
    rules_in(&document()).1
}

pub fn forget() {
    SHEETS.take();
}

/// Whether what follows a `:hover` leads to another element. The rest of a list that it is in, as in
/// `:is(:hover, :focus)`, does not count.
fn descends(tail: &str) -> bool {
    let (mut depth, mut in_rest) = (0, false);
    tail.chars().any(|c| {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => depth -= 1,
            ')' => in_rest = false,
            ',' if depth == 0 => in_rest = true,
            _ => {}
        }
        depth == 0 && !in_rest && [' ', '>', '+', '~'].contains(&c)
    })
}

/// The element whose hovering makes a rule apply to `shown`, if that is not `shown` itself.
fn trigger_of(rule: &Rule, shown: &Node) -> Option<Node> {
    // If the rule would apply with only its last part hovered, it shows nothing that was out of reach.
    let without_hover = rule.selector.replace(":hover", ":is(*)");
    let (head, tail) = rule.selector.rsplit_once(":hover")?;
    let descends = descends(tail);
    let hovered = format!("{head}:hover");
    let stated = shown.lineage().skip(1).find(|outer| outer.matches(&hovered));
    let grouped = || shown.lineage().skip(1).find(|outer| outer.matches(".group")).or_else(|| shown.outer());
    let trigger =
        stated.or_else(grouped).filter(|trigger| descends && !trigger.is_page() && shown.matches(&without_hover))?;
    (rule.unhides || !trigger.rect().contains(shown.rect().centre())).then_some(trigger)
}

/// For a target under the pointer: each element that has to be hovered, outermost first, and what that shows.
/// Where a sheet cannot be read, an element that was `seen_hidden` since the last action is taken to be shown so.
pub fn triggers(target: &Node, seen_hidden: &dyn Fn(&Node) -> bool) -> Vec<(Node, Node)> {
    let mut found: Vec<(Node, Node)> = Vec::new();
    let mut scope: Option<(Node, (Vec<Rule>, bool))> = None;
    for shown in target.drawn_lineage().take_while(|outer| !outer.is_page()) {
        scope.take_if(|(root, _)| *root != shown.root());
        let (_, (rules, complete)) = scope.get_or_insert_with(|| (shown.root(), rules_in(&shown.root())));
        let by_rule =
            rules.iter().filter(|rule| shown.matches(&rule.selector)).find_map(|rule| trigger_of(rule, &shown));
        let guessed = || shown.outer().filter(|outer| !*complete && seen_hidden(&shown) && !outer.is_page());
        if let Some(trigger) =
            by_rule.or_else(guessed).filter(|trigger| found.iter().all(|(known, _)| known != trigger))
        {
            found.insert(0, (trigger, shown));
        }
    }
    found
}
