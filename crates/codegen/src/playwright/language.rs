//! The two languages in which Playwright has the same API.

use crate::name::Name;
use crate::{javascript, python};
use reenact_model::point::Point;
use reenact_model::step::Assertion;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    TypeScript,
    Python,
}

/// An option by its TypeScript name, and its value as code.
pub type Setting = (&'static str, String);

/// `toHaveURL` as `to_have_url`.
fn snake(name: &str) -> String {
    let (mut result, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if c.is_ascii_uppercase() && after_lower {
            result.push('_');
        }
        after_lower = c.is_ascii_lowercase();
        result.push(if c == '.' { '_' } else { c.to_ascii_lowercase() });
    }
    result
}

impl Language {
    pub fn either<T>(self, typescript: T, python: T) -> T {
        if self == Self::TypeScript { typescript } else { python }
    }

    pub fn string(self, text: &str) -> String {
        self.either::<fn(&str) -> String>(javascript::string, python::string)(text)
    }

    pub fn value(self, template: &str) -> String {
        self.either::<fn(&str) -> String>(javascript::value, python::value)(template)
    }

    pub fn address(self, template: &str) -> String {
        self.either::<fn(&str) -> String>(javascript::address, python::address)(template)
    }

    pub fn state(self, check: &Assertion, negated: bool) -> String {
        self.either::<fn(&Assertion, bool) -> String>(javascript::state, python::state)(check, negated)
    }

    pub fn name(self, name: &Name) -> String {
        self.either(name.camel(), name.snake())
    }

    pub fn point(self, at: Point) -> String {
        self.either(javascript::point(at), format!("{{\"x\": {}, \"y\": {}}}", at.x, at.y))
    }

    /// An option that is switched on.
    pub fn on(self, option: &'static str) -> Setting {
        (option, self.either("true", "True").to_owned())
    }

    /// `.method(arguments, options)`.
    pub fn call(self, method: &str, arguments: &[String], options: &[Setting]) -> String {
        let option =
            |(name, value): &Setting| self.either(format!("{name}: {value}"), format!("{}={value}", snake(name)));
        let options: Vec<String> = options.iter().map(option).collect();
        let options = self.either(javascript::object(&options), options.join(", "));
        let all: Vec<&str> =
            arguments.iter().chain([&options]).map(String::as_str).filter(|one| !one.is_empty()).collect();
        format!(".{}({})", self.either(method.to_owned(), snake(method)), all.join(", "))
    }

    /// What is a method without arguments in TypeScript, and a property in Python.
    pub fn getter(self, name: &str) -> String {
        self.either(format!(".{name}()"), format!(".{}", snake(name)))
    }

    pub fn statement(self, call: &str) -> String {
        self.either(format!("await {call};"), call.to_owned())
    }

    pub fn declare(self, name: &str, value: &str) -> String {
        self.either(format!("const {name} = {value};"), format!("{name} = {value}"))
    }
}
