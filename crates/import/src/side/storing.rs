//! Selenium IDE's commands that give a variable its value, and its scripts.

use super::commands::{Case, UNKNOWN};
use super::{Command, locator};
use crate::selector::by_xpath;
use reenact_model::json::strings_mut;
use reenact_model::step::{Script, Source, Store};
use reenact_model::{Action, Step, variable};
use serde_json::Value;

/// What a script returns, if it only returns a text, a number or the like.
pub fn literal(script: &str) -> Option<Value> {
    let value = script.trim().trim_end_matches(';').strip_prefix("return ")?.trim();
    let quoted =
        value.strip_prefix('\'').and_then(|text| text.strip_suffix('\'')).filter(|text| !text.contains(['\'', '\\']));
    let value = quoted.map(Value::from).or_else(|| serde_json::from_str(value).ok())?;
    (!value.is_null() && !script.contains("${")).then_some(value)
}

fn store_step(name: String, store: Store) -> Step {
    Step::new(Action::Store(Box::new(Store { name, ..store })))
}

impl Case {
    /// A script's source, with its variables.
    pub(super) fn script(&self, source: &str) -> Result<String, &'static str> {
        if self.is_in_frame() && ["document", "window"].iter().any(|global| source.contains(global)) {
            return Err("runs in a frame, where Reenact runs scripts in the top page");
        }
        self.values.verbatim(source)
    }

    fn store_json(&mut self, name: &str, mut value: Value) -> Result<Vec<Step>, &'static str> {
        strings_mut(&mut value).into_iter().for_each(|text| *text = variable::escape(text));
        Ok(vec![store_step(self.values.set_by_run(name)?, Store { value: Some(value), ..Store::default() })])
    }

    fn store_text(&mut self, name: &str, text: &str) -> Result<Vec<Step>, &'static str> {
        let Some(template) = self.values.store(name, text)? else { return Ok(Vec::new()) };
        Ok(vec![store_step(self.values.set_by_run(name)?, Store { value: Some(template.into()), ..Store::default() })])
    }

    pub(super) fn run_script(&mut self, command: &Command) -> Result<Vec<Step>, &'static str> {
        let name = Some(command.value.as_str()).filter(|name| !name.is_empty() && command.command != "runScript");
        match name.zip(literal(&command.target)) {
            Some((name, Value::String(text))) => self.store_text(name, &text.replace('\\', "\\\\")),
            Some((name, value)) if self.values.are_known() => self.store_text(name, &value.to_string()),
            Some((name, value)) => self.store_json(name, value),
            None => {
                let value = self.script(&command.target)?;
                let name = name.map(|name| self.values.set_by_run(name)).transpose()?;
                Ok(vec![Step::new(Action::Script(Box::new(Script { value, name })))])
            }
        }
    }

    /// `what` is the command's name after "store".
    pub(super) fn store(&mut self, what: &str, command: &Command) -> Result<Vec<Step>, &'static str> {
        let (from, element, attribute) = match what {
            "" => return self.store_text(&command.value, &command.target),
            "Json" => {
                return self.store_json(
                    &command.value,
                    serde_json::from_str(&command.target).map_err(|_| "has no valid JSON")?,
                );
            }
            "Text" => (Source::Text, Some(self.element(command)?), None),
            "Value" => (Source::Value, Some(self.element(command)?), None),
            "Attribute" => {
                self.attribute(command).map(|(element, name)| (Source::Attribute, Some(element), Some(name)))?
            }
            "XpathCount" | "ElementCount" | "CssCount" => (Source::Count, Some(self.counted(what, command)?), None),
            "Title" => (Source::Title, None, None),
            "Location" => (Source::Url, None, None),
            _ => return Err(UNKNOWN),
        };
        let name = self.values.set_by_run(command.stored_name().unwrap_or_default())?;
        let mut step = store_step(name, Store { from: Some(from), attribute, ..Store::default() });
        element.into_iter().for_each(|element| step.set_element(element));
        Ok(vec![step])
    }

    /// The element and the attribute's name in a target such as `id=link@href`.
    pub(super) fn attribute(
        &self,
        command: &Command,
    ) -> Result<(reenact_model::locator::Element, String), &'static str> {
        let (target, name) =
            command.target.rsplit_once('@').filter(|(_, name)| !name.contains(']')).ok_or("names no attribute")?;
        Ok((
            self.in_frame(locator::with_alternatives(&self.values.in_locator(target)?, &[])?),
            self.values.template(name)?,
        ))
    }

    /// All that a counting command's target matches.
    pub(super) fn counted(
        &self,
        what: &str,
        command: &Command,
    ) -> Result<reenact_model::locator::Element, &'static str> {
        let target = self.values.in_locator(&command.target)?;
        let is_bare_path = what == "XpathCount" && !target.starts_with("xpath=");
        Ok(self.in_frame(if is_bare_path { by_xpath(target) } else { locator::exactly(&target)? }))
    }
}
