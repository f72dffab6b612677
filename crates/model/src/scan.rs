//! Classifies and names the controls that a scan found.

use crate::locator::fingerprint::Family;
use crate::locator::{Element, Fingerprint, Target};
use crate::sentence::noun;
use crate::text::{is_glyph, normalize, shorten};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

const LONGEST_NAME: usize = 60;

/// A control that a scan found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Control {
    #[serde(rename = "type")]
    pub kind: String,
    pub path: String,
    pub name: String,
    pub target: Target,
}

/// What events and scans call a kind of element.
pub fn control_type(print: &Fingerprint) -> &'static str {
    match print.family() {
        Family::Command if print.tag == "a" => "a",
        Family::Command => "button",
        Family::Field => "text",
        Family::Secret => "password",
        Family::Toggle => "checkbox",
        Family::Radio => "radio",
        Family::Choice => "select",
        Family::Upload => "file",
        Family::Frame | Family::Other => "default",
    }
}

fn kind(print: &Fingerprint) -> String {
    match (control_type(print), print.role.as_str()) {
        (_, "slider") => "range".into(),
        ("default" | "button" | "select", role @ ("tab" | "option" | "treeitem" | "menuitem")) => role.into(),
        (kind, _) => kind.into(),
    }
}

/// Its own name, or else what its markup or its neighbour says.
fn own_name(print: &Fingerprint) -> String {
    let spaced = |name: &str| print.hint(name).replace(['_', '-'], " ");
    let hints = ["title", "placeholder", "data-testid", "name", "id", "icon"].map(spaced);
    let noun = noun(&print.role, &print.tag);
    let beside = (!print.before.is_empty()).then(|| format!("{noun} after {}", print.before));
    let tidy = |text: String| normalize(&text.replace(is_glyph, "")).trim_end_matches([':', '*', ' ']).to_owned();
    let mut all = [print.name.clone()].into_iter().chain(hints).chain(beside).map(tidy);
    shorten(&all.find(|name| !name.is_empty()).unwrap_or(noun.into()), LONGEST_NAME)
}

/// No two get the same name. Look-alikes are told apart by their row, or else by a number.
pub fn controls(elements: Vec<Element>) -> Vec<Control> {
    let (mut taken, mut numbers) = (HashSet::new(), HashMap::<String, u32>::new());
    let control = |Element { path, target }| {
        let print = target.fingerprint.as_deref().cloned().unwrap_or_default();
        let plain = match print.row.as_ref().and_then(|row| row.says.first()) {
            Some(says) => format!("{} ({})", own_name(&print), shorten(says, LONGEST_NAME)),
            None => own_name(&print),
        };
        let mut name = plain.clone();
        while !taken.insert(name.clone()) {
            let number = numbers.entry(plain.clone()).or_insert(1);
            *number += 1;
            name = format!("{plain} {number}");
        }
        Control { kind: kind(&print), path, name, target }
    };
    elements.into_iter().map(control).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn names_are_readable_and_unique() {
        let prints = [
            json!({ "tag": "input", "role": "textbox", "name": "Email *" }),
            json!({ "tag": "input", "role": "textbox", "name": "Email 2" }),
            json!({ "tag": "input", "role": "textbox", "name": "Email:" }),
            json!({ "tag": "button", "role": "button", "name": "Remove", "row": { "says": ["Ben"] } }),
            json!({ "tag": "input", "role": "slider", "type": "range", "attributes": { "name": "max_price" } }),
            json!({ "tag": "button", "role": "button", "before": "Total" }),
        ];
        let element = |print| serde_json::from_value(json!({ "target": { "fingerprint": print } })).unwrap();
        let all: Vec<_> =
            controls(prints.map(element).into()).into_iter().map(|one| one.kind + ": " + &one.name).collect();
        let expected = "text: Email, text: Email 2, text: Email 3, button: Remove (Ben), range: max price, button: button after Total";
        assert_eq!(all.join(", "), expected);
    }
}
