//! Selenium IDE's `${name}`: stored values, and keys.

use reenact_model::key::Key;
use reenact_model::variable::stand_in::StandIns;
use reenact_model::variable::{self, Part, Variable};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What one value may grow to as variables are put in.
const LONGEST: usize = 1024 * 1024;
const MOST_IN_LOCATOR: usize = 50;

#[derive(Clone)]
enum Stored {
    /// The first text that was stored under a name. It is the default of the test's variable.
    Default(String),
    /// A later text, or one made of other variables, which is written out where it is used.
    Inline(Vec<Part>),
    /// A step stores it while the test runs.
    ByRun,
}

#[derive(Default)]
pub struct Values {
    stored: BTreeMap<String, Stored>,
    /// In a test that branches, loops, reads or shares its variables, only these are known before the run: the ones
    /// that only ever get one text. In any other test all are.
    constants: Option<Rc<BTreeMap<String, String>>>,
    pub stand_ins: RefCell<StandIns>,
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
pub fn own_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if variable::is_name(&plain) { plain } else { format!("_{plain}") }
}

/// The IDE reads `\n`, `\r` and `\\` in a value as those characters.
pub fn unescaped(text: &str) -> String {
    text.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\r", "\r")).collect::<Vec<_>>().join("\\")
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
    pub fn new(constants: Option<Rc<BTreeMap<String, String>>>) -> Self {
        Self { constants, ..Self::default() }
    }

    /// Whether every value is known before the run.
    pub fn are_known(&self) -> bool {
        self.constants.is_none()
    }

    /// The one text that a variable has, by its name in the test.
    pub fn default_of(&self, name: &str) -> Option<&String> {
        self.declared
            .get(name)
            .and_then(|variable| variable.default.as_ref())
            .or_else(|| self.constants.as_ref()?.get(name))
    }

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
        self.verbatim(&unescaped(text))
    }

    /// The same for a text in which a backslash is one, such as a script.
    pub fn verbatim(&self, text: &str) -> Result<String, &'static str> {
        self.parts(text).map(|parts| variable::join(&parts))
    }

    /// A locator with the values that are known, and stand-ins for those that the run stores.
    pub fn in_locator(&self, text: &str) -> Result<String, &'static str> {
        let known = |part| match &part {
            Part::Variable(name) => self.default_of(name).cloned().map_or(part, Part::Text),
            Part::Text(_) => part,
        };
        self.constant(text).or_else(|why| {
            let parts: Vec<Part> = self.parts(text)?.into_iter().take(MOST_IN_LOCATOR).map(known).collect();
            self.stand_ins
                .borrow_mut()
                .plain(&parts)
                .filter(|plain| parts.len() < MOST_IN_LOCATOR && plain.len() < LONGEST)
                .ok_or(why)
        })
    }

    /// The text with the stored values in it, for a place that takes no variable.
    pub fn constant(&self, text: &str) -> Result<String, &'static str> {
        let mut result = String::new();
        for part in self.parts(text)? {
            let before = result.len();
            match &part {
                Part::Text(text) => result += text,
                Part::Variable(name) => {
                    result +=
                        self.default_of(name).ok_or("needs a variable whose value is not known until the test runs")?;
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

    /// Returns the value as a template, if it takes a step to store it.
    pub fn store(&mut self, name: &str, text: &str) -> Result<Option<String>, &'static str> {
        let (parts, own) = (self.parts(&unescaped(text))?, own_name(name));
        if self.constants.as_ref().is_some_and(|constants| !constants.contains_key(&own)) {
            return Ok(Some(variable::join(&parts)));
        }
        let stored = match (parts.as_slice(), self.stored.get(name)) {
            ([Part::Text(text)], Some(Stored::Default(default))) if text == default => return Ok(None),
            ([Part::Text(text)], None) if !self.declared.contains_key(&own) => {
                self.declared.insert(own, Variable { default: Some(text.clone()), ..Variable::default() });
                Stored::Default(text.clone())
            }
            _ => Stored::Inline(parts),
        };
        self.stored.insert(name.to_owned(), stored);
        Ok(None)
    }

    /// Notes that a step stores a variable, and returns its name in the test.
    pub fn set_by_run(&mut self, name: &str) -> Result<String, &'static str> {
        let name = Some(name.trim()).filter(|name| !name.is_empty()).ok_or("names no variable")?;
        self.stored.insert(name.to_owned(), Stored::ByRun);
        Ok(own_name(name))
    }

    /// The value of a variable, if it is known before the test runs.
    pub fn known(&self, name: &str) -> Option<String> {
        self.stored.get(name).filter(|stored| !matches!(stored, Stored::ByRun))?;
        self.constant(&format!("${{{name}}}")).ok()
    }
}
