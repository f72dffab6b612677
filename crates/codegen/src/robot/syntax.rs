//! Text as cells of Robot Framework's space-separated format.

use crate::quoting::Quoting;
use crate::uses::Uses;
use crate::writer::needs_escape;
use icu_normalizer::ComposingNormalizerBorrowed;
use reenact_model::variable::{self, Part};
use std::fmt::Write;

/// Robot ignores case and underscores in names, so these are compared that way.
const TAKEN: [&str; 29] = [
    "SELENIUMBROWSER",
    "FIREFOX",
    "GECKODRIVER",
    "ISHEADLESS",
    "ABSOLUTEADDRESS",
    "EXPECTEDSTATE",
    "ELEMENT",
    "INPUT",
    "LIBRARY",
    "WINDOWS",
    "PAGESTARTED",
    "TEMPDIR",
    "EXECDIR",
    "BASEURL",
    "CHROME",
    "CHROMEDRIVER",
    "HEADLESS",
    "TIMEOUT",
    "EMPTY",
    "SPACE",
    "TRUE",
    "FALSE",
    "NONE",
    "NULL",
    "CURDIR",
    "LEVEL",
    "DEFAULT",
    "CHAIN",
    "OPTIONS",
];

pub fn variable_name(name: &str) -> String {
    let folded = name.replace('_', "").to_ascii_uppercase();
    let is_tab = folded.strip_prefix("TAB").is_some_and(|number| number.parse::<u32>().is_ok());
    let taken = is_tab || TAKEN.contains(&folded.as_str());
    if taken { format!("{name}_VALUE") } else { name.to_owned() }
}

pub fn row(cells: &[&str]) -> String {
    cells.join("    ")
}

/// Escapes a part of a cell.
fn escaped(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let name_end = chars.iter().position(|c| !c.is_alphanumeric() && *c != '_');
    let mut result = String::new();
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '\\' => result += "\\\\",
            '\n' => result += "\\n",
            '\t' => result += "\\t",
            '#' if at == 0 => result += "\\#",
            // A name before "=" would make it a named argument.
            '=' if Some(at) == name_end => result += "\\=",
            '$' | '@' | '&' | '%' if chars.get(at + 1) == Some(&'{') => result.extend(['\\', c]),
            ' ' if at == 0 || at + 1 == chars.len() || chars[at - 1] == ' ' => result += "${SPACE}",
            c if needs_escape(c) || ('\u{e000}'..='\u{f8ff}').contains(&c) => {
                _ = write!(result, "\\u{:04x}", u32::from(c));
            }
            c => result.push(c),
        }
    }
    result
}

pub fn cell(text: &str) -> String {
    match text {
        "" => "${EMPTY}".into(),
        "..." | "AND" | "ELSE" | "ELSE IF" => format!("\\{text}"),
        _ => escaped(text),
    }
}

/// A cell as an argument of someone else's keyword, which may take any name before a "=".
pub fn argument(cell: &str) -> String {
    let (mut result, mut is_escaped) = (String::new(), false);
    for c in cell.chars() {
        if c == '=' && !is_escaped {
            result.push('\\');
        }
        is_escaped = c == '\\' && !is_escaped;
        result.push(c);
    }
    result
}

/// Robot acts on a tag that starts with "robot:" or a hyphen, and drops "none".
pub fn tag(text: &str) -> String {
    let lower = text.to_lowercase().replace('_', "");
    cell(&if lower.starts_with('-') || lower.starts_with("robot:") || lower == "none" {
        format!("tag:{text}")
    } else {
        text.into()
    })
}

fn placeholder(name: &str) -> String {
    format!("${{{}}}", variable_name(name))
}

const QUOTING: Quoting = Quoting {
    string: cell,
    variable: placeholder,
    ends: ["", ""],
    text: escaped,
    placeholder,
    encoded: |name, _| format!("${{{{urllib.parse.quote(${}, safe='')}}}}", variable_name(name)),
    base_url: |_| "${BASE_URL}".to_owned(),
};

/// Robot composes the letters and accents in a cell, unless that is one expression. The page would get other text.
fn uncomposed(parts: &[Part]) -> Option<String> {
    let changes =
        |part: &Part| matches!(part, Part::Text(text) if !ComposingNormalizerBorrowed::new_nfc().is_normalized(text));
    let character = |c: char| match c {
        c if c.is_ascii_alphanumeric() => c.to_string(),
        c => format!("\\U{:08x}", u32::from(c)),
    };
    let term = |part: &Part| match part {
        Part::Text(text) => format!("'{}'", text.chars().map(character).collect::<String>()),
        Part::Variable(name) => format!("${}", variable_name(name)),
    };
    parts.iter().any(changes).then(|| format!("${{{{{}}}}}", parts.iter().map(term).collect::<Vec<_>>().join(" + ")))
}

/// A cell that a keyword gets character for character.
pub fn exact(text: &str) -> String {
    uncomposed(&[Part::Text(text.to_owned())]).unwrap_or_else(|| cell(text))
}

/// A step's value, with its variables.
pub fn value(template: &str) -> String {
    uncomposed(&variable::parts(template)).unwrap_or_else(|| QUOTING.value(template))
}

pub fn address(template: &str, uses: &Uses) -> String {
    QUOTING.address(template, uses)
}
