//! What each action is: its name, its fields, its texts and its elements.
//!
//! No match here has a wildcard arm, so a new action does not compile until each question about it is answered.
#![deny(clippy::wildcard_enum_match_arm)]

use super::{Action, Argument, Assertion, Choice, LONGEST_HOLD_MS, Scalar};
use crate::key::Chord;
use crate::locator::Element;

/// Everything in an action that can hold a person's or a page's words, and so a secret.
#[derive(Default)]
pub struct Parts<'a> {
    /// The texts that may hold `{{VARIABLES}}`.
    pub templates: Vec<&'a mut String>,
    /// What the page said, which is only shown.
    pub quotes: Vec<&'a mut String>,
    /// Those beside the step's own.
    pub elements: Vec<&'a mut Element>,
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
        }
    }

    /// The JSON fields that belong to this action.
    pub(super) fn fields(&self) -> &'static [&'static str] {
        match self {
            Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Hover => &[],
            Self::Click(_) => &["button", "count", "modifiers", "offset", "hold_ms"],
            Self::Input { .. } => &["value", "typing"],
            Self::Select { .. } => &["value", "by", "group"],
            Self::Check { .. } | Self::Press { .. } => &["value"],
            Self::Scroll { .. } => &["x", "y"],
            Self::Wheel { .. } => &["delta", "offset"],
            Self::Drag(_) => &["offset", "to", "to_offset", "via", "hold_ms", "modifiers"],
            Self::Upload { .. } => &["files", "through"],
            Self::Dialog { .. } => &["accept", "value", "message"],
            Self::Tab { .. } => &["value", "tab"],
            Self::Wait { .. } => &["ms"],
            Self::Assert(_) => &["assertionType", "expected"],
            Self::Keyword(_) => &["keyword", "resource", "arguments"],
            Self::Unsupported { .. } => &["reason"],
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
            Self::Keyword(_) | Self::Unsupported { .. } => false,
        }
    }

    pub fn parts_mut(&mut self) -> Parts<'_> {
        let mut parts = Parts::default();
        match self {
            Self::Input { value, typing: _ } => parts.templates.push(value),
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
            Self::Assert(Assertion { kind: _, expected }) => {
                if let Some(Scalar::Text(text)) = expected {
                    parts.templates.push(text);
                }
            }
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
            Self::Assert(Assertion { kind: super::AssertionType::Value, expected: Some(Scalar::Text(value)) }) => {
                Some(value)
            }
            Self::Assert(_) | Self::Navigate | Self::Back | Self::Forward | Self::Reload | Self::Click(_) => None,
            Self::Select { .. } | Self::Check { .. } | Self::Press { .. } | Self::Hover | Self::Scroll { .. } => None,
            Self::Wheel { .. } | Self::Drag(_) | Self::Upload { .. } | Self::Dialog { .. } | Self::Tab { .. } => None,
            Self::Wait { .. } | Self::Keyword(_) | Self::Unsupported { .. } => None,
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
            Self::Click(_) | Self::Drag(_) | Self::Navigate | Self::Back | Self::Forward | Self::Reload => Ok(()),
            Self::Input { .. } | Self::Select { .. } | Self::Check { .. } | Self::Hover | Self::Scroll { .. } => Ok(()),
            Self::Wheel { .. } | Self::Upload { .. } | Self::Dialog { .. } | Self::Tab { .. } => Ok(()),
            Self::Wait { .. } | Self::Keyword(_) | Self::Unsupported { .. } => Ok(()),
        }
    }
}
