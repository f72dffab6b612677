//! Facts as a person reads them, and as assertions.

use super::{Fact, FactKind, Role, State};
use crate::locator::{By, Element, Locator, Target};
use crate::step::{AssertionType, Scalar, Typing};
use crate::{Action, Step, variable};
use std::fmt;

fn noun(role: Role) -> &'static str {
    match role {
        Role::Message => "the message",
        Role::Heading => "the heading",
        Role::Control => "the control",
        Role::Text => "the text",
        Role::Row => "an item with",
        Role::Announcement => "the announcement",
    }
}

/// A clause, such as `the message "Saved" appears`.
impl fmt::Display for FactKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self {
            Self::Holds => "the field holds the value".into(),
            Self::State { state, on } => {
                let [yes, no] = match state {
                    State::Checked => ["checked", "unchecked"],
                    State::Expanded => ["expanded", "collapsed"],
                    State::Pressed => ["pressed", "no longer pressed"],
                    State::Selected => ["selected", "no longer selected"],
                };
                format!("it is {}", if *on { yes } else { no })
            }
            Self::Press => "the page acts on the press".into(),
            Self::Shows { role, text } => format!("{} \"{text}\" appears", noun(*role)),
            Self::Hides { role, text } => format!("{} \"{text}\" goes away", noun(*role)),
            Self::Echoes => "the page shows what was entered".into(),
            Self::Field { name, echo: true } => format!("the field \"{name}\" takes what was entered"),
            Self::Field { name, echo: false } => format!("the field \"{name}\" changes"),
            Self::Text => "text changes or moves".into(),
            Self::Redraws => "it is redrawn".into(),
            Self::Idle => "the page stops being busy".into(),
            Self::Request { method, path, status } => {
                let method = if method.is_empty() { "a request for" } else { method };
                format!("{method} {path} is answered with {status}xx")
            }
            Self::Loads { status: Some(class @ 4..) } => format!("a page loads with {class}xx"),
            Self::Loads { .. } => "a page loads".into(),
            Self::Address { path } => format!("the address is {path}"),
            Self::Downloads => "a file is downloaded".into(),
        })
    }
}

impl Fact {
    /// The step that fails the test unless this fact of `step` holds, if an assertion can say it.
    pub fn as_assertion(&self, step: &Step) -> Option<Step> {
        let assert = Action::assert;
        let at = |path: &str, action| Step { path: Some(path.to_owned()), ..Step::new(action) };
        let on_page = |action| {
            let frames = step.target.as_ref().map(|target| target.frames.clone()).unwrap_or_default();
            let is_framed = !frames.is_empty() && step.leads_to.is_none();
            Step { target: is_framed.then(|| Target { frames, ..Target::default() }), ..at("//body", action) }
        };
        match (&self.kind, &step.action) {
            (FactKind::Holds, Action::Input { value, typing: Typing::Fill, .. }) => {
                Some(Step::on(assert(AssertionType::Value, Some(Scalar::Text(value.clone()))), step.element()?))
            }
            (FactKind::State { state: State::Checked, on }, _) => {
                Some(Step::on(assert(AssertionType::Checked, Some(Scalar::Flag(*on))), step.element()?))
            }
            (FactKind::Shows { text, .. }, _) => {
                Some(on_page(assert(AssertionType::Contains, Some(Scalar::Text(variable::escape(text))))))
            }
            (FactKind::Hides { text, .. }, _) => {
                let mut gone = on_page(assert(AssertionType::Hidden, None));
                let locator = Locator::new(By::Text { text: text.clone(), tag: "*".into() });
                let target = Target {
                    locators: vec![Locator { visible: true, ..locator }],
                    ..gone.target.take().unwrap_or_default()
                };
                let path = format!("//*[text()[normalize-space()={}]]", crate::locator::selector::xpath_string(text));
                gone.set_element(Element { path, target });
                Some(gone)
            }
            (FactKind::Idle, _) => Some(at("//*[@aria-busy=\"true\"]", assert(AssertionType::Hidden, None))),
            _ => None,
        }
    }
}
