//! Text and its variables as a string in a language: the one routine, which each language gives its own spelling.

use super::script::{is_absolute, starts_with_variable};
use super::uses::Uses;
use super::writer::needs_escape;
use reenact_model::variable::{self, Part};
use std::fmt::Write;

/// Text as it stands between two of `quote`, in JavaScript and Python alike.
pub fn escaped(text: &str, quote: char) -> String {
    let mut result = String::new();
    for c in text.chars() {
        match c {
            '\n' => result += "\\n",
            '\t' => result += "\\t",
            c if c == quote || c == '\\' => result.extend(['\\', c]),
            c if needs_escape(c) => _ = write!(result, "\\u{:04x}", u32::from(c)),
            c => result.push(c),
        }
    }
    result
}

pub struct Quoting {
    /// Plain text as a whole string.
    pub string: fn(&str) -> String,
    /// A variable as a whole value.
    pub variable: fn(&str) -> String,
    /// What goes before and after a string with variables in it.
    pub ends: [&'static str; 2],
    /// Within such a string: text, a variable, and a variable that is percent-encoded.
    pub text: fn(&str) -> String,
    pub placeholder: fn(&str) -> String,
    pub encoded: fn(&str, &Uses) -> String,
    /// The base URL within such a string.
    pub base_url: fn(&Uses) -> String,
}

impl Quoting {
    fn part(&self, part: &Part) -> String {
        match part {
            Part::Text(text) => (self.text)(text),
            Part::Variable(name) => (self.placeholder)(name),
        }
    }

    fn enclose(&self, body: &str) -> String {
        [self.ends[0], body, self.ends[1]].concat()
    }

    /// A step's value, with its variables.
    pub fn value(&self, template: &str) -> String {
        match variable::parts(template).as_slice() {
            [] => (self.string)(""),
            [Part::Text(text)] => (self.string)(text),
            [Part::Variable(name)] => (self.variable)(name),
            parts => self.enclose(&parts.iter().map(|part| self.part(part)).collect::<String>()),
        }
    }

    /// A step's address, after the base URL unless it is absolute or starts with a variable. Variables in its query
    /// are percent-encoded.
    pub fn address(&self, template: &str, uses: &Uses) -> String {
        let parts = variable::parts(template);
        let mut body = String::new();
        if !is_absolute(template) && !starts_with_variable(template) {
            body = (self.base_url)(uses) + if template.starts_with('/') { "" } else { "/" };
        } else if parts.len() == 1 {
            return self.value(template);
        }
        let mut in_query = false;
        for part in &parts {
            in_query |= matches!(part, Part::Text(text) if text.contains('?'));
            body += &match part {
                Part::Variable(name) if in_query => (self.encoded)(name, uses),
                part => self.part(part),
            };
        }
        self.enclose(&body)
    }
}
