//! A step in full, for a person who has only these words to go by.

use crate::Script;
use crate::script::{is_absolute, starts_with_variable};
use reenact_model::key::Modifier;
use reenact_model::locator::{By, Element};
use reenact_model::sentence::{self, Span};
use reenact_model::step::{Assertion, AssertionType, Scalar};
use reenact_model::variable::{self, Part};
use reenact_model::{Action, Step};

/// Placeholders for a step's elements, since `sentence::step` would shorten their names.
const SUBJECT: &str = "\u{0}subject";
const DESTINATION: &str = "\u{0}destination";

pub fn quoted(text: &str) -> String {
    format!("\"{text}\"")
}

/// What a plain XPath such as `//button[.="Save"]` says, in words.
fn xpath(path: &str) -> Option<String> {
    let (tag, test) = path.strip_prefix("//")?.strip_suffix(']')?.split_once('[')?;
    let (what, text) = test.split_once('=')?;
    let text = ['"', '\'']
        .iter()
        .find_map(|mark| text.strip_prefix(*mark)?.strip_suffix(*mark).filter(|text| !text.contains(*mark)))?;
    let noun = match tag {
        "a" => "link",
        "button" => "button",
        "textarea" => "field",
        _ if tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '*') => sentence::noun("", tag),
        _ => return None,
    };
    match what.strip_prefix('@') {
        Some(attribute) => Some(format!("the {noun} whose {attribute} is {}", quoted(text))),
        None => [".", "text()", "normalize-space()", "normalize-space(.)"]
            .contains(&what)
            .then(|| format!("the {noun} {}", quoted(text))),
    }
}

fn alone(element: &Element) -> String {
    let first = element.target.locators.first();
    if let Some(print) = &element.target.fingerprint {
        let (noun, name) = (sentence::noun(&print.role, &print.tag), print.name.trim_end_matches([':', '*', ' ']));
        let hint =
            ["title", "placeholder", "icon"].map(|name| print.hint(name)).into_iter().find(|hint| !hint.is_empty());
        let own = match hint {
            _ if !name.is_empty() => format!("the {noun} {}", quoted(name)),
            Some(hint) => format!("the {noun} {}", quoted(hint)),
            None if !print.before.is_empty() => format!("the {noun} after {}", quoted(&print.before)),
            None if !print.after.is_empty() => format!("the {noun} before {}", quoted(&print.after)),
            None => format!("the {noun}"),
        };
        let says = |texts: &[String]| texts.iter().map(|text| quoted(text)).collect::<Vec<_>>().join(" and ");
        return own
            + &print.row.as_ref().map(|row| format!(" in the {} {}", row.noun, says(&row.says))).unwrap_or_default();
    }
    match first.filter(|first| first.within.is_none()).map(|first| &first.by) {
        Some(By::Role { role, name }) if !name.is_empty() => {
            format!("the {} {}", sentence::noun(role, ""), quoted(name))
        }
        Some(By::Label { text }) => format!("the field {}", quoted(text)),
        Some(By::Text { text, .. }) => format!("the text {}", quoted(text)),
        Some(By::Attribute { attribute, value, .. }) => format!("the element whose {attribute} is {}", quoted(value)),
        _ => first.map_or_else(
            || xpath(&element.path).unwrap_or_else(|| format!("the element at {}", element.path)),
            |first| format!("the element found by {}", sentence::locator(first)),
        ),
    }
}

pub fn element(element: &Element) -> String {
    element.target.frames.iter().rev().fold(alone(element), |words, frame| format!("{words}, inside {}", alone(frame)))
}

/// The template with each variable that has a default replaced by that.
fn with_defaults(script: &Script<'_>, template: &str) -> String {
    let mut parts: Vec<Part> = Vec::new();
    for part in variable::parts(template) {
        let text = match part {
            Part::Text(text) => text,
            Part::Variable(name) => {
                let declared = script.test.details.variables.get(&name).filter(|variable| !variable.secret);
                let Some(default) = declared.and_then(|variable| variable.default.clone()) else {
                    parts.push(Part::Variable(name));
                    continue;
                };
                default
            }
        };
        match parts.last_mut() {
            Some(Part::Text(before)) => *before += &text,
            _ => parts.push(Part::Text(text)),
        }
    }
    variable::join(&parts)
}

/// A variable with a default is that text. Any other is named, outside the quotes.
pub fn value(script: &Script<'_>, template: &str) -> String {
    let (mut pieces, mut text) = (Vec::new(), String::new());
    for part in variable::parts(&with_defaults(script, template)) {
        match part {
            Part::Text(more) => text += &more,
            Part::Variable(name) => {
                pieces.extend((!text.is_empty()).then(|| quoted(&std::mem::take(&mut text))));
                pieces.push(format!("the value of {name}"));
            }
        }
    }
    pieces.extend((!text.is_empty() || pieces.is_empty()).then(|| quoted(&text)));
    pieces.join(" followed by ")
}

pub fn address(script: &Script<'_>, template: &str) -> String {
    let template = &with_defaults(script, template);
    match script.test.details.base_url.as_ref().filter(|_| !is_absolute(template) && !starts_with_variable(template)) {
        Some(_) => {
            value(script, &format!("{}/{}", variable::escape(script.base_url()), template.trim_start_matches('/')))
        }
        None => value(script, template),
    }
}

/// What a step types, chooses or expects.
pub fn values(script: &Script<'_>, step: &Step) -> Option<String> {
    let is_address =
        matches!(step.action, Action::Navigate | Action::Assert(Assertion { kind: AssertionType::Url, .. }));
    let all: Vec<String> = match &step.action {
        Action::Upload { files, .. } => files.iter().map(|file| quoted(&file.name)).collect(),
        Action::Keyword(_) | reenact_model::logic_actions!() => Vec::new(),
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Wait { .. }
        | Action::Assert(_)
        | Action::Unsupported { .. } => {
            let spell =
                |template: &mut String| if is_address { address(script, template) } else { value(script, template) };
            step.clone().templates_mut().into_iter().map(spell).collect()
        }
    };
    (!all.is_empty()).then(|| all.join(" and "))
}

pub fn step(script: &Script<'_>, step: &Step) -> String {
    let placeholder = |path: &str| Element { path: path.into(), ..Element::default() };
    let (mut bare, subject, mut destination) = (step.clone(), step.element(), None);
    if subject.is_some() && step.action != Action::Navigate {
        bare.set_element(placeholder(SUBJECT));
    }
    match &mut bare.action {
        Action::Drag(drag) => destination = drag.to.as_mut().map(|to| std::mem::replace(to, placeholder(DESTINATION))),
        // The step before has the dialog's text as its result.
        Action::Dialog { message, .. } => message.clear(),
        Action::Assert(assertion) if assertion.kind == AssertionType::Contains && assertion.text().is_empty() => {
            return format!("Check that {} is there", subject.as_ref().map(element).unwrap_or_default());
        }
        Action::Assert(assertion) if assertion.state().is_none() => {
            let known = with_defaults(script, &assertion.text());
            if !known.is_empty() {
                assertion.expected = Some(Scalar::Text(known));
            }
        }
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Upload { .. }
        | Action::Tab { .. }
        | Action::Wait { .. }
        | Action::Assert(_)
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | reenact_model::logic_actions!() => {}
    }
    let as_on_keyboard = |keys: String| keys.replace(Modifier::ControlOrMeta.name(), "Ctrl/Cmd");
    let span = |span| match span {
        Span::Words(words) => as_on_keyboard(words),
        Span::Value(keys) if matches!(step.action, Action::Press { .. }) => quoted(&as_on_keyboard(keys)),
        Span::Name(name) if name == SUBJECT => subject.as_ref().map(element).unwrap_or_default(),
        Span::Name(name) if name == DESTINATION => destination.as_ref().map(element).unwrap_or_default(),
        Span::Name(name) => quoted(&name),
        Span::Value(own) => values(script, step).unwrap_or_else(|| quoted(&own)),
    };
    sentence::step(&bare).0.into_iter().map(span).collect()
}
