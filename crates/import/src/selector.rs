//! Other tools' CSS and XPath selectors as elements, each with an XPath where one says the same.

use reenact_model::locator::selector::{is_identifier, xpath_string};
use reenact_model::locator::{By, Element, Locator, Target};

/// No recorder writes more for one element.
pub const MOST_SELECTORS: usize = 16;

/// The first of these ways to one element, with the others as its alternatives.
pub fn ranked(ways: impl IntoIterator<Item = Element>) -> Option<Element> {
    let mut distinct: Vec<Element> = Vec::new();
    for way in ways {
        if !distinct.contains(&way) {
            distinct.push(way);
        }
    }
    let (first, others) = distinct.split_first()?;
    let mut element = first.clone();
    if element.path.is_empty() {
        element.path = others.iter().map(|other| other.path.clone()).find(|path| !path.is_empty()).unwrap_or_default();
    }
    element.target.alternatives = others.to_vec();
    Some(element)
}

pub fn by_xpath(path: String) -> Element {
    Element { path, target: Target::default() }
}

pub fn by_locator(locator: Locator, path: String) -> Element {
    Element { path, target: Target { locators: vec![locator], ..Target::default() } }
}

pub fn by_attribute(attribute: &str, value: &str) -> Element {
    let by = By::Attribute { attribute: attribute.into(), value: value.into(), tag: String::new() };
    by_locator(Locator::new(by), format!("//*[@{attribute}={}]", xpath_string(value)))
}

pub fn by_css(css: &str) -> Element {
    match css.strip_prefix('#').filter(|id| is_identifier(id)) {
        Some(id) => by_attribute("id", id),
        None => by_locator(Locator::new(By::Css { css: css.into() }), css_as_xpath(css).unwrap_or_default()),
    }
}

/// A frame by its place among its parent's, from 0.
pub fn frame_at(index: u32) -> Element {
    by_xpath(format!("(//iframe | //frame)[{}]", u64::from(index) + 1))
}

/// Whether a CSS selector or an XPath goes by where an element is, and so finds another when the page changes.
pub fn is_positional(selector: &str) -> bool {
    let indexed = selector.split('[').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let last = selector.trim_end().rsplit(['/', ' ', '>']).next().unwrap_or_default();
    indexed || selector.contains(":nth-") || is_identifier(last)
}

/// Takes a name off the front of a selector.
fn name<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let end = rest.find(|c: char| !(c.is_ascii_alphanumeric() || c == '-' || c == '_')).unwrap_or(rest.len());
    let (name, after) = rest.split_at(end);
    *rest = after;
    is_identifier(name).then_some(name)
}

/// Takes one class, id, attribute or position off the front of a selector, as an XPath condition.
fn condition(rest: &mut &str, tag: &str) -> Option<String> {
    let (mark, after) = rest.split_at_checked(1)?;
    *rest = after;
    let word = name(rest)?;
    match mark {
        "#" => Some(format!("@id=\"{word}\"")),
        "." => Some(format!("contains(concat(\" \", normalize-space(@class), \" \"), \" {word} \")")),
        "[" => {
            let (test, after) = rest.split_once(']')?;
            *rest = after;
            let Some((operator, value)) = test.split_once('=') else {
                return test.is_empty().then(|| format!("@{word}"));
            };
            let quoted = ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
            let value = xpath_string(quoted.or(Some(value).filter(|value| is_identifier(value)))?);
            match operator {
                "" => Some(format!("@{word}={value}")),
                "*" => Some(format!("contains(@{word}, {value})")),
                "^" => Some(format!("starts-with(@{word}, {value})")),
                _ => None,
            }
        }
        ":" => {
            let (number, after) = rest.strip_prefix('(')?.split_once(')')?;
            *rest = after;
            let siblings = match word {
                "nth-child" => "*",
                "nth-of-type" if tag != "*" => tag,
                _ => return None,
            };
            Some(format!("count(preceding-sibling::{siblings})={}", number.parse::<u32>().ok()?.checked_sub(1)?))
        }
        _ => None,
    }
}

/// Covers the CSS that recorders write. Anything else has no XPath.
fn css_as_xpath(css: &str) -> Option<String> {
    let (mut rest, mut path, mut axis) = (Some(css.trim()).filter(|css| !css.contains('\\'))?, String::new(), "//");
    while !rest.is_empty() {
        let tag = if rest.starts_with(['#', '.', '[', ':']) { "*" } else { name(&mut rest)? };
        // A plain name in XPath matches HTML elements only.
        if ["svg", "path", "g", "use", "rect", "circle", "text", "line", "polygon"].contains(&tag) {
            return None;
        }
        path.extend([axis, tag]);
        while !rest.is_empty() && !rest.starts_with([' ', '>']) {
            path += &format!("[{}]", condition(&mut rest, tag)?);
        }
        (axis, rest) = match rest.trim_start().strip_prefix('>') {
            Some(after) => ("/", after.trim_start()),
            None => ("//", rest.trim_start()),
        };
    }
    Some(path).filter(|path| !path.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn css_has_an_xpath_only_where_that_says_the_same() {
        let path = |css| css_as_xpath(css).unwrap_or_default();
        assert_eq!(
            path("#list > li:nth-child(2) a[href^='/a b']"),
            r#"//*[@id="list"]/li[count(preceding-sibling::*)=1]//a[starts-with(@href, "/a b")]"#
        );
        for css in ["a, b", "a + b", "a:hover", "svg path", r"#a\:b", "[a='x' i]", "li:nth-child(0)", "é", "a[", ""] {
            assert_eq!(path(css), "", "{css}");
        }
    }

    #[test]
    fn a_selector_that_names_nothing_of_the_element_is_positional() {
        assert!(
            ["//div[2]/a[@href]", "//form[@id='a']/button", "tr:nth-child(2) .go", "p > a"].map(is_positional)
                == [true; 4]
        );
        assert!(["//a[@href='/x']", "#save", "form .go", "//a[contains(.,'Log in')]"].map(is_positional) == [false; 4]);
    }
}
