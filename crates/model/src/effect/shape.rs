//! Generalises texts and paths, so that another run's numbers, ids, dates and typed values still match.

use crate::text::{normalize, words};

const ANY: &str = "*";
/// How much of a typed value is looked for on the page, which may cut it short.
const ECHO_CHARACTERS: usize = 24;
/// A longer segment of a path is a token.
const LONGEST_SEGMENT: usize = 32;

/// Whether a text has enough letters to be told from any other.
fn is_telling(text: &str) -> bool {
    text.chars().filter(|c| c.is_alphabetic()).map(|c| if c > '\u{2e80}' { 2 } else { 1 }).sum::<u32>() >= 3
}

/// The letters and digits of a text, in lower case. A mask or an editor may add or change the rest.
pub fn loosely(text: &str) -> String {
    words(text).concat()
}

/// The part of a typed value that a page shows if it shows the value at all.
pub fn echo_of(typed: &str) -> Option<String> {
    let line = typed.lines().map(normalize).find(|line| !line.is_empty())?;
    let start: String = line.chars().take(ECHO_CHARACTERS).collect();
    Some(start.trim_end().to_owned()).filter(|start| loosely(start).chars().count() >= 3)
}

pub fn includes(text: &str, part: &str) -> bool {
    text.to_uppercase().contains(&part.to_uppercase())
}

/// Whether a text holds one of the typed values.
pub fn echoes(text: &str, typed: &[String]) -> bool {
    typed.iter().filter_map(|value| echo_of(value)).any(|echo| includes(text, &echo))
}

/// Whether a field's value ends up with the end of what was typed, in whatever markup.
pub fn has_end_of(value: &str, typed: &str) -> bool {
    words(typed).last().is_some_and(|last| loosely(value).contains(last))
}

/// The longest run of words that another run would share. A word beside a number is left out with it: it may be a
/// month, a unit or a plural.
pub fn stable_part(text: &str, typed: &[String]) -> Option<String> {
    let all: Vec<&str> = text.split(' ').collect();
    let typed_words: Vec<String> =
        typed.iter().filter(|value| echoes(text, std::slice::from_ref(value))).flat_map(|value| words(value)).collect();
    let is_number = |at: usize| all.get(at).is_some_and(|word| word.contains(char::is_numeric) || word.contains('@'));
    let is_stable = |at: &usize| {
        !(at.saturating_sub(1)..=at + 1).any(is_number)
            && !words(all[*at]).iter().any(|word| typed_words.contains(word))
    };
    let places: Vec<usize> = (0..all.len()).collect();
    let runs = places.split(|at| !is_stable(at)).filter_map(|run| Some(all[*run.first()?..=*run.last()?].join(" ")));
    runs.filter(|run| is_telling(run)).max_by_key(String::len)
}

/// A field's name without the numbers that a page gives its rows and widgets.
pub fn field_name(name: &str) -> String {
    let parts = name.split_inclusive(|c: char| !c.is_alphanumeric());
    let general = |part: &str| match part.contains(char::is_numeric) {
        true => format!("{ANY}{}", part.trim_start_matches(char::is_alphanumeric)),
        false => part.to_owned(),
    };
    parts.map(general).collect()
}

/// A path with `*` for each segment that is an id or a typed value.
pub fn path(path: &str, typed: &[String]) -> String {
    let is_typed = |segment: &str| {
        let bare = loosely(segment);
        typed
            .iter()
            .map(|value| loosely(value))
            .any(|value| value == bare || (value.len() >= 3 && bare.contains(&value)))
    };
    let varies = |segment: &str| {
        segment.contains(|c: char| c.is_ascii_digit() || c == '@' || c == '*')
            || segment.len() > LONGEST_SEGMENT
            || (segment.contains(char::is_alphabetic) && is_typed(segment))
    };
    path.split('/').map(|segment| if varies(segment) { ANY } else { segment }).collect::<Vec<_>>().join("/")
}

/// Whether a path has a shape. It may have more in front, as under a base URL with a path.
pub fn path_matches(shape: &str, path: &str) -> bool {
    let segments =
        |path: &str| -> Vec<String> { path.split('/').filter(|part| !part.is_empty()).map(Into::into).collect() };
    let (wanted, actual) = (segments(shape), segments(path));
    let Some(own) = actual.len().checked_sub(wanted.len()).map(|prefix| &actual[prefix..]) else { return false };
    // Without a name to hold on to, the end of any path would do.
    let is_anchored = wanted.len() == actual.len() || wanted.first().is_some_and(|first| first != ANY);
    is_anchored && wanted.iter().zip(own).all(|(wanted, actual)| wanted == ANY || wanted == actual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_keeps_what_another_run_would_share() {
        let typed = ["Ada Lovelace".to_owned()];
        let cases = [
            ("Saved", Some("Saved")),
            ("The user “Ada Lovelace” was added.", Some("was added.")),
            ("Order 1042 has been sent off", Some("been sent off")),
            ("Dec. 29, 2026, 3:01 a.m.", None),
            ("3 items", None),
            ("OK", None),
            ("保存", Some("保存")),
        ];
        for (text, part) in cases {
            assert_eq!(stable_part(text, &typed).as_deref(), part, "{text}");
        }
    }

    #[test]
    fn a_path_keeps_its_shape() {
        let shape = path("/api/orders/1042/my-first-repo/send", &["My first repo".to_owned()]);
        assert_eq!(shape, "/api/orders/*/*/send");
        assert!(path_matches(&shape, "/shop/api/orders/7/other/send/"));
        assert!(!path_matches(&shape, "/api/orders/7/other/cancel"));
        assert!(!path_matches("/", "/login") && !path_matches("/*/edit", "/admin/7/edit"));
        assert_eq!(field_name("items-12-price"), "items-*-price");
    }
}
