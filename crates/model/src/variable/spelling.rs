//! How a variable's value is written into XPath, CSS, a pattern, an address, a body or a script, so that it stays text.

use super::{Part, parts};
use crate::locator::selector::xpath_string;
use serde_json::Value;

/// What kind of text a template is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Text,
    Address,
    XPath,
    Css,
    Pattern,
    Json,
    Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Plain,
    /// Percent-encoded.
    Query,
    /// In an address's path: percent-encoded if the run made it. One that the person gave may be several segments.
    Segment,
    /// As a string expression.
    XPath,
    Css,
    Pattern,
    /// Between the quotes of a JSON string.
    JsonText,
    /// As a whole JSON value.
    JsonValue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Source(String),
    Variable(String, Spelling),
}

impl Spelling {
    pub fn spell(self, text: &str) -> String {
        let escape = |write: fn(char) -> String, is_plain: fn(char) -> bool| {
            text.chars().map(|c| if is_plain(c) { c.into() } else { write(c) }).collect()
        };
        match self {
            Self::Plain => text.to_owned(),
            Self::Query | Self::Segment => crate::address::encode(text),
            Self::XPath => xpath_string(text),
            Self::Css => escape(|c| format!("\\{:x} ", u32::from(c)), |c| c.is_ascii_alphanumeric()),
            Self::Pattern => escape(|c| format!("\\{c}"), |c| !"\\^$.|?*+()[]{}".contains(c)),
            Self::JsonText => {
                let quoted = Value::from(text).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
            Self::JsonValue => {
                let is_bare = matches!(serde_json::from_str(text), Ok(Value::Number(_) | Value::Bool(_)));
                if is_bare { text.to_owned() } else { Value::from(text).to_string() }
            }
        }
    }
}

/// Follows the quotes of XPath, CSS or JSON, character by character.
#[derive(Default)]
pub(super) struct Quotes {
    pub open: Option<char>,
    is_escaped: bool,
}

impl Quotes {
    pub fn pass(&mut self, c: char, syntax: Syntax) {
        match c {
            _ if std::mem::take(&mut self.is_escaped) => {}
            '\\' if syntax != Syntax::XPath => self.is_escaped = true,
            _ if self.open == Some(c) => self.open = None,
            '"' | '\'' if self.open.is_none() => self.open = Some(c),
            _ => {}
        }
    }
}

/// XPath has no escapes, so a string with a variable in it is pieced together by `concat`.
fn xpath_pieces(template: &str) -> Vec<Piece> {
    let (mut pieces, mut source, mut quotes) = (Vec::new(), String::new(), Quotes::default());
    let (mut opened_at, mut is_in_concat) = (0, false);
    for part in parts(template) {
        match part {
            Part::Text(text) => {
                for c in text.chars() {
                    if quotes.open.is_none() {
                        opened_at = source.len();
                    }
                    quotes.pass(c, Syntax::XPath);
                    source.push(c);
                    if quotes.open.is_none() && std::mem::take(&mut is_in_concat) {
                        source.push(')');
                    }
                }
            }
            Part::Variable(name) => {
                let (before, after) = match quotes.open {
                    Some(quote) => (format!("{quote}, "), format!(", {quote}")),
                    // `li[{{N}}]` means a position.
                    None if source.trim_end().ends_with('[') => ("number(".into(), ")".into()),
                    None => Default::default(),
                };
                if quotes.open.is_some() && !std::mem::replace(&mut is_in_concat, true) {
                    source.insert_str(opened_at, "concat(");
                }
                pieces.push(Piece::Source(std::mem::replace(&mut source, after) + &before));
                pieces.push(Piece::Variable(name, Spelling::XPath));
            }
        }
    }
    pieces.push(Piece::Source(source));
    pieces
}

fn in_address(before: &str) -> Spelling {
    let after_scheme = before.split_once("//").filter(|(scheme, _)| !scheme.contains('/')).map(|(_, rest)| rest);
    match after_scheme {
        _ if before.contains('?') => Spelling::Query,
        Some(host) if !host.contains('/') => Spelling::Plain,
        None if !before.contains('/') => Spelling::Plain,
        _ => Spelling::Segment,
    }
}

/// A template as source text and variables, each with how its value is written there.
pub fn pieces(template: &str, syntax: Syntax) -> Vec<Piece> {
    let (mut before, mut quotes) = (String::new(), Quotes::default());
    let piece = |part| match part {
        Part::Text(text) => {
            text.chars().for_each(|c| quotes.pass(c, syntax));
            before += &text;
            Piece::Source(text)
        }
        Part::Variable(name) => Piece::Variable(
            name,
            match syntax {
                Syntax::Text | Syntax::XPath => Spelling::Plain,
                Syntax::Address => in_address(&before),
                Syntax::Css => Spelling::Css,
                Syntax::Pattern => Spelling::Pattern,
                Syntax::Json if quotes.open.is_some() => Spelling::JsonText,
                Syntax::Json => Spelling::JsonValue,
                Syntax::Form => Spelling::Query,
            },
        ),
    };
    let mut all =
        if syntax == Syntax::XPath { xpath_pieces(template) } else { parts(template).into_iter().map(piece).collect() };
    all.retain(|piece| *piece != Piece::Source(String::new()));
    all
}

/// The text with the values that `value_of` gives.
pub fn fill(template: &str, syntax: Syntax, value_of: impl Fn(&str) -> String) -> String {
    let spell = |piece| match piece {
        Piece::Source(text) => text,
        Piece::Variable(name, Spelling::Segment) => value_of(&name),
        Piece::Variable(name, spelling) => spelling.spell(&value_of(&name)),
    };
    pieces(template, syntax).into_iter().map(spell).collect()
}

/// A script as the source of a function, whose one argument is the list of the variables that are returned with it.
pub fn script_function(template: &str) -> (String, Vec<String>) {
    let (mut body, mut names) = (String::new(), Vec::new());
    // What would end the string or comment that the source is in.
    let (mut closer, mut is_escaped) = (None::<&str>, false);
    for part in parts(template) {
        match part {
            Part::Text(text) => {
                for c in text.chars() {
                    body.push(c);
                    match closer {
                        _ if std::mem::take(&mut is_escaped) => {}
                        _ if c == '\\' => is_escaped = true,
                        Some(end) if body.ends_with(end) || (c == '\n' && ["'", "\""].contains(&end)) => closer = None,
                        Some(_) => {}
                        None => {
                            let openers = [("'", "'"), ("\"", "\""), ("`", "`"), ("//", "\n"), ("/*", "*/")];
                            closer = openers.into_iter().find(|(start, _)| body.ends_with(start)).map(|(_, end)| end);
                        }
                    }
                }
            }
            Part::Variable(name) => {
                let value = format!("$values[{}]", names.len());
                names.push(name);
                body += &match closer {
                    Some("`") => format!("${{{value}}}"),
                    Some(quote @ ("'" | "\"")) => format!("{quote}.concat({value}).concat({quote}\u{0}"),
                    _ => value,
                };
            }
        }
    }
    (format!("async $values => {{\n{}\n}}", close_concats(&body)), names)
}

/// Closes each `.concat(` that `script_function` has marked, after the string that it opens.
fn close_concats(body: &str) -> String {
    let (mut result, mut quote, mut is_escaped) = (String::new(), None, false);
    for c in body.chars() {
        if c == '\u{0}' {
            quote = result.chars().next_back();
            continue;
        }
        result.push(c);
        if !std::mem::take(&mut is_escaped) {
            is_escaped = c == '\\';
            result.extend(quote.take_if(|quote| *quote == c).map(|_| ')'));
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\"b'c\\ ]/?&#.*";

    fn filled(template: &str, syntax: Syntax) -> String {
        fill(template, syntax, |_| HOSTILE.to_owned())
    }

    #[test]
    fn a_value_stays_text_in_xpath() {
        let value = xpath_string(HOSTILE);
        assert_eq!(
            filled("//a[.='No {{A}}!'][@b=\"'\"]", Syntax::XPath),
            format!("//a[.=concat('No ', {value}, '!')][@b=\"'\"]")
        );
        assert_eq!(
            filled("//a[.=\"{{A}}{{A}}\"]", Syntax::XPath),
            format!("//a[.=concat(\"\", {value}, \"\", {value}, \"\")]")
        );
        assert_eq!(filled("//a[.={{A}}][{{A}}]", Syntax::XPath), format!("//a[.={value}][number({value})]"));
    }

    #[test]
    fn a_value_stays_text_in_json_a_pattern_and_a_query() {
        let body: Value = serde_json::from_str(&filled(r#"{"a": "\"{{A}}", "b": {{A}} }"#, Syntax::Json)).unwrap();
        assert_eq!(body, serde_json::json!({ "a": format!("\"{HOSTILE}"), "b": HOSTILE }));
        assert!(crate::pattern::Pattern::new(&filled("^{{A}}$", Syntax::Pattern)).unwrap().matches(HOSTILE));
        assert_eq!(filled("a={{A}}", Syntax::Form).matches('&').count(), 0);
    }

    #[test]
    fn a_variable_may_give_an_address_its_start() {
        let spellings = |template| {
            let spelling = |piece| if let Piece::Variable(_, spelling) = piece { Some(spelling) } else { None };
            pieces(template, Syntax::Address).into_iter().filter_map(spelling).collect::<Vec<_>>()
        };
        assert_eq!(spellings("{{A}}/{{B}}?c={{C}}"), [Spelling::Plain, Spelling::Segment, Spelling::Query]);
        assert_eq!(spellings("https://{{A}}.test/{{B}}"), [Spelling::Plain, Spelling::Segment]);
    }

    #[test]
    fn a_script_gets_its_variables_as_values_wherever_they_stand() {
        let (source, names) = script_function("// it's\nreturn [{{A}}, 'x{{B}}\\'{{A}}'.length, `{{C}}`];");
        let body = "return [$values[0], 'x'.concat($values[1]).concat('\\'').concat($values[2]).concat('').length, `${$values[3]}`];";
        assert_eq!((source.lines().nth(2).unwrap(), names.concat().as_str()), (body, "ABAC"));
    }
}
