//! Text and its variables as a string in a language: the one routine, which each language gives its own spelling.

use super::script::{is_absolute, starts_with_variable};
use super::writer::is_unseen;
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
            c if is_unseen(c) => _ = write!(result, "\\u{:04x}", u32::from(c)),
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
    /// Within such a string: text, a variable, a variable that is percent-encoded, and the base URL.
    pub text: fn(&str) -> String,
    pub placeholder: fn(&str) -> String,
    pub encoded: fn(&str) -> String,
    pub base_url: &'static str,
}

impl Quoting {
    fn interpolated(&self, start: String, parts: &[Part], is_address: bool) -> String {
        let (mut body, mut in_query) = (start, false);
        for part in parts {
            in_query |= is_address && matches!(part, Part::Text(text) if text.contains('?'));
            body += &match part {
                Part::Text(text) => (self.text)(text),
                Part::Variable(name) if in_query => (self.encoded)(name),
                Part::Variable(name) => (self.placeholder)(name),
            };
        }
        [self.ends[0], &body, self.ends[1]].concat()
    }

    /// A step's value, with its variables.
    pub fn value(&self, template: &str) -> String {
        match variable::parts(template).as_slice() {
            [] => (self.string)(""),
            [Part::Text(text)] => (self.string)(text),
            [Part::Variable(name)] => (self.variable)(name),
            parts => self.interpolated(String::new(), parts, false),
        }
    }

    /// A step's address, after the base URL unless it is absolute or starts with a variable.
    pub fn address(&self, template: &str) -> String {
        let slash = if template.starts_with('/') { "" } else { "/" };
        match (variable::parts(template).as_slice(), is_absolute(template) || starts_with_variable(template)) {
            ([_], true) => self.value(template),
            (parts, true) => self.interpolated(String::new(), parts, true),
            (parts, false) => self.interpolated([self.base_url, slash].concat(), parts, true),
        }
    }
}
