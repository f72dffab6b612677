//! The value and states of a step's own element, and the values of the page's other fields.

use super::Log;
use crate::dom::{Node, Page};
use js_sys::Map;
use reenact_chrome::field;
use reenact_chrome::global::now;
use reenact_model::effect::State;
use reenact_model::effect::observed::What;
use reenact_model::locator::generated::is_generated;
use reenact_model::text::shorten;
use wasm_bindgen::JsValue;

const MOST_FIELDS: usize = 300;
/// More fields than this that change at once say no more than these do.
const MOST_CHANGES: usize = 8;
const LONGEST_VALUE: usize = 20_000;

pub struct Own {
    element: Node,
    value: Option<String>,
    states: Vec<(State, bool)>,
}

impl Own {
    /// A label stands for its control.
    pub fn new(element: &Node) -> Self {
        let control = if element.tag() == "label" { element.labelled_control() } else { None };
        let mut own = Self { element: control.unwrap_or_else(|| element.clone()), value: None, states: Vec::new() };
        own.states = own.states();
        own
    }

    pub fn element(&self) -> &Node {
        &self.element
    }

    /// Of a list, both the labels and the values that are chosen.
    pub fn value(&self) -> Option<String> {
        let element = Some(&self.element).filter(|element| element.is_connected())?;
        if element.tag() == "select" {
            let chosen = element.query("option:checked");
            Some(chosen.map(|option| option.text_property("label") + "\n" + &option.value() + "\n").collect())
        } else if element.is_editable() {
            Some(element.inner_text())
        } else {
            let has_value = (element.is_text_field() || element.takes_value()) && element.input_type() != "password";
            has_value.then(|| element.value())
        }
    }

    pub fn states(&self) -> Vec<(State, bool)> {
        let element = &self.element;
        let stated = |name| element.attribute(name).map(|state| state == "true");
        let all = [
            (State::Checked, element.checked()),
            (State::Expanded, stated("aria-expanded")),
            (State::Pressed, stated("aria-pressed")),
            (State::Selected, stated("aria-selected")),
        ];
        all.into_iter().filter_map(|(state, on)| Some((state, on.filter(|_| element.is_connected())?))).collect()
    }

    pub fn compare(&mut self, log: &mut Log) {
        let value = self.value();
        if std::mem::replace(&mut self.value, value.clone()) != value {
            log.push(now(), None, What::Value(value.unwrap_or_default()));
        }
        let states = self.states();
        for (state, on) in states.iter().copied().filter(|(state, on)| self.states.contains(&(*state, !on))) {
            log.push(now(), None, What::State { state, on });
        }
        self.states = states;
    }
}

/// Each field's value at the last look.
pub struct Fields(Map);

fn fields(page: &Page) -> impl Iterator<Item = (Node, JsValue)> {
    let with_value = |control: Node| {
        let is_toggle = control.matches("[type=checkbox i], [type=radio i]");
        let value = field(&control, if is_toggle { "checked" } else { "value" });
        (control, value)
    };
    page.query(None, "input:not([type=submit i], [type=button i]), textarea, select").take(MOST_FIELDS).map(with_value)
}

fn name_of(control: &Node) -> String {
    let named = |attribute| control.attribute(attribute).filter(|name| !is_generated(name));
    shorten(&["name", "id", "aria-label", "type"].into_iter().find_map(named).unwrap_or_else(|| control.tag()), 60)
}

impl Fields {
    pub fn of(page: &Page) -> Self {
        let values = Map::new();
        for (control, value) in fields(page) {
            values.set(&control, &value);
        }
        Self(values)
    }

    /// For a field that the person has just changed.
    pub fn forget(&mut self, control: &Node) {
        self.0.delete(control);
    }

    /// A field that is new to the page has not changed.
    pub fn compare(&mut self, page: &Page, own: Option<&Node>, log: &mut Log) {
        let (before, mut count) = (std::mem::replace(&mut self.0, Map::new()), 0);
        for (control, value) in fields(page) {
            self.0.set(&control, &value);
            let old = before.get(&control);
            // The other buttons of a group follow the one that is chosen, whichever was chosen before.
            let is_own =
                |own: &Node| *own == control || (control.input_type() == "radio" && own.input_type() == "radio");
            let is_left_out =
                || own.is_some_and(is_own) || (value == JsValue::FALSE && control.input_type() == "radio");
            if !old.is_undefined() && old != value && count < MOST_CHANGES && !is_left_out() {
                let text = value.as_string().filter(|_| control.input_type() != "password").unwrap_or_default();
                let what = What::Field { name: name_of(&control), value: shorten(&text, LONGEST_VALUE) };
                log.push(now(), Some(&control), what);
                count += 1;
            }
        }
    }
}
