//! What each action is: its name, its fields, its texts and its elements.
//!
//! No match here has a wildcard arm, so a new action does not compile until each question about it is answered.
#![deny(clippy::wildcard_enum_match_arm)]

use super::logic::check_name;
use super::{Action, Argument, Assertion, Choice, Exchange, LONGEST_HOLD_MS, Scalar, Source, Step};
use crate::json::strings_mut;
use crate::key::Chord;
use crate::locator::Element;
use crate::logic_actions;
use crate::place::List;

/// Everything in an action that can hold a person's or a page's words, and so a secret.
#[derive(Default)]
pub struct Parts<'a> {
    /// The texts that may hold `{{VARIABLES}}`.
    pub templates: Vec<&'a mut String>,
    /// What the page said, which is only shown.
    pub quotes: Vec<&'a mut String>,
    /// Those beside the step's own.
    pub elements: Vec<&'a mut Element>,
    /// Its condition, and the steps that it holds.
    pub steps: Vec<&'a mut Step>,
}

fn templates_of(exchange: &mut Exchange) -> impl Iterator<Item = &mut String> {
    exchange.headers.values_mut().filter_map(Scalar::text_mut).chain(exchange.body.iter_mut().flat_map(strings_mut))
}

impl Action {
    /// The value of `action`, and the name that an agent's policy allows it by.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Navigate => "navigate",
            Self::Back => "back",
            Self::Forward => "forward",
            Self::Reload => "reload",
            Self::Click(_) => "click",
            Self::Input { .. } => "input",
            Self::Select { .. } => "select",
            Self::Check { .. } => "check",
            Self::Press { .. } => "press",
            Self::Hover => "hover",
            Self::Scroll { .. } => "scroll",
            Self::Wheel { .. } => "wheel",
            Self::Drag(_) => "drag",
            Self::Upload { .. } => "upload",
            Self::Dialog { .. } => "dialog",
            Self::Tab { .. } => "tab",
            Self::Wait { .. } => "wait",
            Self::Assert(_) => "assert",
            Self::Keyword(_) => "keyword",
            Self::Unsupported { .. } => "unsupported",
            Self::Call(_) => "call",
            Self::Store(_) => "store",
            Self::If(_) => "if",
            Self::Repeat(_) => "repeat",
            Self::Request(_) => "request",
            Self::Mock(_) => "mock",
            Self::Script(_) => "script",
        }
    }

    /// The JSON fields that belong to this action.
    pub(super) fn fields(&self) -> &'static [&'static str] {
        match self {
            Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Hover => &[],
            Self::Click(_) => &["button", "count", "modifiers", "offset", "hold_ms"],
            Self::Input { .. } => &["value", "typing", "by"],
            Self::Select { .. } => &["value", "by", "group"],
            Self::Check { .. } | Self::Press { .. } => &["value"],
            Self::Scroll { .. } => &["x", "y"],
            Self::Wheel { .. } => &["delta", "offset"],
            Self::Drag(_) => &["offset", "to", "to_offset", "via", "hold_ms", "modifiers"],
            Self::Upload { .. } => &["files", "through"],
            Self::Dialog { .. } => &["accept", "value", "message"],
            Self::Tab { .. } => &["value", "tab"],
            Self::Wait { .. } => &["ms"],
            Self::Assert(_) => {
                &["assertionType", "expected", "not", "soft", "regex", "attribute", "name", "contains", "baseline"]
            }
            Self::Keyword(_) => &["keyword", "resource", "arguments"],
            Self::Unsupported { .. } => &["reason"],
            Self::Call(_) => &["test", "with"],
            Self::Store(_) => &["name", "value", "from", "attribute", "pattern"],
            Self::If(_) => &["condition", "then", "else"],
            Self::Repeat(_) => &["times", "while", "each", "as", "steps"],
            Self::Request(_) => &["method", "headers", "body", "status", "store"],
            Self::Mock(_) => &["method", "headers", "body", "status"],
            Self::Script(_) => &["value", "name"],
        }
    }

    pub fn needs_element(&self) -> bool {
        match self {
            Self::Click(_) | Self::Input { .. } | Self::Select { .. } | Self::Check { .. } | Self::Hover => true,
            Self::Wheel { .. } | Self::Drag(_) | Self::Upload { .. } => true,
            Self::Wait { ms } => ms.is_none(),
            Self::Assert(check) => check.kind.needs_element(),
            Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Press { .. } => false,
            Self::Scroll { .. } | Self::Dialog { .. } | Self::Tab { .. } => false,
            Self::Store(store) => store.from.is_some_and(Source::needs_element),
            Self::Keyword(_) | Self::Unsupported { .. } | Self::Call(_) | Self::If(_) | Self::Repeat(_) => false,
            Self::Request(_) | Self::Mock(_) | Self::Script(_) => false,
        }
    }

    /// Whether its step's `path` is an address, not an XPath.
    pub fn has_address(&self) -> bool {
        matches!(self, Self::Navigate | Self::Request(_) | Self::Mock(_))
    }

    /// The lists of steps that it holds.
    pub fn blocks(&self) -> Vec<(List, &Vec<Step>)> {
        if let Self::If(branch) = self {
            vec![(List::Then, &branch.then), (List::Else, &branch.otherwise)]
        } else if let Self::Repeat(repeat) = self {
            vec![(List::Body, &repeat.steps)]
        } else {
            Vec::new()
        }
    }

    pub fn condition(&self) -> Option<&Step> {
        if let Self::If(branch) = self {
            Some(&branch.condition.0)
        } else if let Self::Repeat(repeat) = self {
            repeat.condition.as_ref().map(|condition| &*condition.0)
        } else {
            None
        }
    }

    /// The variables that it gives values to.
    pub fn stores(&self) -> Vec<&String> {
        match self {
            Self::Store(store) => vec![&store.name],
            Self::Repeat(repeat) => repeat.item.iter().collect(),
            Self::Request(request) => request.store.keys().collect(),
            Self::Script(script) => script.name.iter().collect(),
            Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Click(_) | Self::Hover => Vec::new(),
            Self::Input { .. } | Self::Select { .. } | Self::Check { .. } | Self::Press { .. } => Vec::new(),
            Self::Scroll { .. } | Self::Wheel { .. } | Self::Drag(_) | Self::Upload { .. } => Vec::new(),
            Self::Dialog { .. } | Self::Tab { .. } | Self::Wait { .. } | Self::Assert(_) => Vec::new(),
            Self::Keyword(_) | Self::Unsupported { .. } | Self::Call(_) | Self::If(_) | Self::Mock(_) => Vec::new(),
        }
    }

    /// The texts that it gives under a name, which may say that they are secrets.
    pub fn named_texts_mut(&mut self) -> Vec<(&String, &mut String)> {
        fn text<'a>((name, value): (&'a String, &'a mut serde_json::Value)) -> Option<(&'a String, &'a mut String)> {
            if let serde_json::Value::String(text) = value { Some((name, text)) } else { None }
        }
        if let Self::Call(call) = self {
            call.with.iter_mut().filter_map(text).collect()
        } else if let Self::Request(request) = self {
            let Exchange { headers, body, .. } = &mut request.exchange;
            let fields = body.iter_mut().filter_map(|body| body.as_object_mut()).flatten().filter_map(text);
            headers.iter_mut().filter_map(|(name, value)| Some((name, value.text_mut()?))).chain(fields).collect()
        } else {
            Vec::new()
        }
    }

    pub fn parts_mut(&mut self) -> Parts<'_> {
        let mut parts = Parts::default();
        match self {
            Self::Input { value, typing: _, by: _ } => parts.templates.push(value),
            Self::Select { value, by: _, group } => {
                match value {
                    Choice::One(value) => parts.templates.push(value),
                    Choice::Many(values) => parts.templates.extend(values),
                }
                parts.quotes.extend(group);
            }
            Self::Dialog { accept: _, value, message } => {
                parts.templates.extend(value);
                parts.quotes.push(message);
            }
            Self::Assert(Assertion { expected, contains, .. }) => {
                parts.templates.extend(expected.as_mut().and_then(Scalar::text_mut).into_iter().chain(contains));
            }
            Self::Call(call) => parts.templates.extend(call.with.values_mut().flat_map(strings_mut)),
            Self::Store(store) => {
                parts.templates.extend(store.value.iter_mut().flat_map(strings_mut).chain(&mut store.pattern));
            }
            Self::If(branch) => {
                parts.steps.push(&mut branch.condition.0);
                parts.steps.extend(branch.then.iter_mut().chain(&mut branch.otherwise));
            }
            Self::Repeat(repeat) => {
                parts.templates.extend(repeat.times.as_mut().and_then(Scalar::text_mut));
                parts.templates.extend(repeat.each.iter_mut().flat_map(strings_mut));
                parts.steps.extend(repeat.condition.iter_mut().map(|condition| &mut *condition.0));
                parts.steps.extend(&mut repeat.steps);
            }
            Self::Request(request) => parts.templates.extend(templates_of(&mut request.exchange)),
            Self::Mock(mock) => parts.templates.extend(templates_of(mock)),
            Self::Script(script) => parts.templates.push(&mut script.value),
            Self::Drag(drag) => parts.elements.extend(&mut drag.to),
            Self::Keyword(call) => {
                for argument in &mut call.arguments {
                    match argument {
                        Argument::Text(text) => parts.templates.push(text),
                        Argument::Element(element) => parts.elements.push(element),
                    }
                }
            }
            Self::Unsupported { reason } => parts.quotes.push(reason),
            Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Click(_) | Self::Check { .. } => {}
            Self::Press { .. } | Self::Hover | Self::Scroll { .. } | Self::Wheel { .. } | Self::Upload { .. } => {}
            Self::Tab { .. } | Self::Wait { .. } => {}
        }
        parts
    }

    /// The text that it puts into its field, or expects there. In a secret field, that is a secret.
    pub fn field_text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Input { value, .. } => Some(value),
            Self::Assert(Assertion {
                kind: super::AssertionType::Value, expected: Some(Scalar::Text(value)), ..
            }) => Some(value),
            Self::Assert(_) | Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Click(_) => None,
            Self::Select { .. } | Self::Check { .. } | Self::Press { .. } | Self::Hover | Self::Scroll { .. } => None,
            Self::Wheel { .. } | Self::Drag(_) | Self::Upload { .. } | Self::Dialog { .. } | Self::Tab { .. } => None,
            Self::Wait { .. } | Self::Keyword(_) | Self::Unsupported { .. } | logic_actions!() => None,
        }
    }

    /// Says what its own fields lack.
    pub(super) fn check(&self) -> Result<(), String> {
        match self {
            Self::Click(click) if click.count == 0 => Err("count must be at least 1".into()),
            Self::Click(_) | Self::Drag(_) if self.hold_ms() > LONGEST_HOLD_MS => {
                Err(format!("hold_ms must be at most {LONGEST_HOLD_MS}"))
            }
            Self::Drag(drag) if drag.to.is_none() && drag.to_offset.is_none() => Err("it needs to or to_offset".into()),
            Self::Press { value } => Chord::parse(value).map(drop),
            Self::Assert(assertion) => assertion.check(),
            Self::Call(call) => call.check(),
            Self::Store(store) => store.check(),
            Self::If(branch) => branch.condition.check(),
            Self::Repeat(repeat) => repeat.check(),
            Self::Request(request) => request.check(),
            Self::Mock(mock) => mock.check(),
            Self::Script(script) => script.name.as_deref().map_or(Ok(()), check_name),
            Self::Click(_) | Self::Drag(_) | Self::Navigate | Self::Back | Self::Forward | Self::Reload => Ok(()),
            Self::Input { .. } | Self::Select { .. } | Self::Check { .. } | Self::Hover | Self::Scroll { .. } => Ok(()),
            Self::Wheel { .. } | Self::Upload { .. } | Self::Dialog { .. } | Self::Tab { .. } => Ok(()),
            Self::Wait { .. } | Self::Keyword(_) | Self::Unsupported { .. } => Ok(()),
        }
    }
}
