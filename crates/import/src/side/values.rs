//! Selenium IDE's `${name}`: stored values, and keys.

use reenact_model::key::Key;
use reenact_model::variable::{self, Part, Variable};
use std::cell::Cell;
use std::collections::BTreeMap;

/// What one value may grow to as variables are put in.
const LONGEST: usize = 1024 * 1024;

#[derive(Clone)]
enum Stored {
    /// The first text that was stored under a name. It is the default of the test's variable.
    Default(String),
    /// A later text, or one made of other variables, which is written out where it is used.
    Inline(Vec<Part>),
    /// It is read from the page or computed, by a command that cannot be played.
    Unknown,
}

#[derive(Default)]
pub struct Values {
    stored: BTreeMap<String, Stored>,
    /// By the names that they have in the test.
    pub declared: BTreeMap<String, Variable>,
    /// The bytes that variables have put into values since this was last reset.
    pub growth: Cell<usize>,
}

pub enum Stroke {
    Text(String),
    /// By the name that a `press` step has for it.
    Key(String),
}

/// The pieces of a text, and whether each is a name between `${` and `}`.
fn pieces(mut text: &str) -> Vec<(&str, bool)> {
    let mut pieces = Vec::new();
    while let Some((before, (name, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        pieces.extend([(before, false), (name, true)]);
        text = after;
    }
    pieces.push((text, false));
    pieces
}

/// A name that an environment variable can have.
fn own_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if variable::is_name(&plain) { plain } else { format!("_{plain}") }
}

fn key(name: &str) -> Option<String> {
    let name = name.strip_prefix("KEY_")?;
    let key = match name {
        "RETURN" => "Enter",
        "BKSP" | "BACK_SPACE" => "Backspace",
        "DEL" => "Delete",
        "ESC" => "Escape",
        "PGUP" | "PAGE_UP" => "PageUp",
        "PGDN" | "PAGE_DOWN" => "PageDown",
        "CTRL" => "Control",
        "COMMAND" => "Meta",
        "LEFT" | "RIGHT" | "UP" | "DOWN" => return Some(Key::named(&format!("Arrow{name}"))?.key),
        "ADD" | "NUM_PLUS" => "+",
        "SUBTRACT" | "NUM_MINUS" => "-",
        "MULTIPLY" | "MUL" => "*",
        "DIVIDE" | "NUM_DIVISION" => "/",
        "DECIMAL" | "NUM_PERIOD" => ".",
        "EQUALS" => "=",
        "SEMICOLON" => ";",
        _ if name.len() == 2 && name.starts_with('N') => name.trim_start_matches('N'),
        _ => name.trim_start_matches("ARROW_").trim_start_matches("NUMPAD"),
    };
    let arrow = || Key::named(&format!("Arrow{key}"));
    Some(Key::named(key).or_else(arrow)?.name().to_owned())
}

impl Values {
    fn parts(&self, text: &str) -> Result<Vec<Part>, &'static str> {
        let (mut parts, mut size) = (Vec::new(), 0);
        for (piece, is_name) in pieces(text) {
            let more = match self.stored.get(piece).filter(|_| is_name) {
                Some(Stored::Inline(inner)) => inner.clone(),
                Some(_) => vec![Part::Variable(own_name(piece))],
                // It may come from another test of the suite, or from the runner.
                None if is_name && variable::is_name(piece) => vec![Part::Variable(piece.to_owned())],
                None if is_name => vec![Part::Text(format!("${{{piece}}}"))],
                None => vec![Part::Text(piece.to_owned())],
            };
            for part in more {
                let (Part::Text(text) | Part::Variable(text)) = &part;
                size += if is_name { text.len() + 1 } else { 0 };
                match (parts.last_mut(), part) {
                    (_, Part::Text(text)) if text.is_empty() => {}
                    (Some(Part::Text(last)), Part::Text(text)) => *last += &text,
                    (_, part) => parts.push(part),
                }
            }
            if size > LONGEST {
                break;
            }
        }
        self.growth.set(self.growth.get() + size);
        if size > LONGEST { Err("has a value that its variables make longer than 1 MiB") } else { Ok(parts) }
    }

    /// The text as a step's value.
    pub fn template(&self, text: &str) -> Result<String, &'static str> {
        self.parts(text).map(|parts| variable::join(&parts))
    }

    /// The text with the stored values in it, for a place that takes no variable, such as a locator.
    pub fn constant(&self, text: &str) -> Result<String, &'static str> {
        let mut result = String::new();
        for part in self.parts(text)? {
            let before = result.len();
            match &part {
                Part::Text(text) => result += text,
                Part::Variable(name) => {
                    let default = self.declared.get(name).and_then(|variable| variable.default.as_ref());
                    result += default.ok_or("needs a variable whose value is not known until the test runs")?;
                    self.growth.set(self.growth.get() + result.len() - before);
                }
            }
            if result.len() > text.len() + LONGEST {
                return Err("has a value that its variables make longer than 1 MiB");
            }
        }
        Ok(result)
    }

    pub fn strokes(&self, text: &str) -> Result<Vec<Stroke>, &'static str> {
        let (mut strokes, mut run) = (Vec::new(), String::new());
        for (piece, is_name) in pieces(text) {
            if !is_name {
                run += piece;
            } else if piece.starts_with("KEY_") {
                strokes.push(Stroke::Text(self.template(&std::mem::take(&mut run))?));
                strokes.push(Stroke::Key(key(piece).ok_or("presses a key that Reenact has not")?));
            } else {
                run += &format!("${{{piece}}}");
            }
        }
        strokes.push(Stroke::Text(self.template(&run)?));
        strokes.retain(|stroke| !matches!(stroke, Stroke::Text(text) if text.is_empty()));
        Ok(strokes)
    }

    pub fn store(&mut self, name: &str, text: &str) -> Result<(), &'static str> {
        let (parts, own) = (self.parts(text)?, own_name(name));
        let stored = match (parts.as_slice(), self.stored.get(name)) {
            ([Part::Text(text)], Some(Stored::Default(default))) if text == default => return Ok(()),
            ([Part::Text(text)], None) if !self.declared.contains_key(&own) => {
                self.declared.insert(own, Variable { default: Some(text.clone()), ..Variable::default() });
                Stored::Default(text.clone())
            }
            _ => Stored::Inline(parts),
        };
        self.stored.insert(name.to_owned(), stored);
        Ok(())
    }

    pub fn forget(&mut self, name: &str) {
        self.stored.insert(name.to_owned(), Stored::Unknown);
    }

    /// The value of a variable, if it is known before the test runs.
    pub fn known(&self, name: &str) -> Option<String> {
        self.stored.get(name).filter(|stored| !matches!(stored, Stored::Unknown))?;
        self.constant(&format!("${{{name}}}")).ok()
    }
}
