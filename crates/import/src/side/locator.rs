//! Selenium IDE's locators: `id=`, `name=`, `css=`, `xpath=`, `linkText=` and `partialLinkText=`.

use crate::selector::{MOST_SELECTORS, by_attribute, by_css, by_xpath, is_positional, ranked};
use reenact_model::locator::selector::{css_attribute, xpath_string};
use reenact_model::locator::{By, Element};
use reenact_model::text::normalize;
use reenact_model::variable::stand_in::StandIns;
use std::collections::BTreeSet;

/// Selenium goes by a link's text as it is shown, and a style may show it in capitals.
fn link(text: &str, says: impl Fn(&str) -> String) -> Element {
    let as_written = format!("//a[{}]", says("normalize-space()"));
    let capitals: String = text
        .chars()
        .filter(|c| c.is_uppercase() && c.to_lowercase().len() == 1)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    if capitals.is_empty() || text.contains(char::is_lowercase) {
        return by_xpath(as_written);
    }
    let small: String = capitals.chars().flat_map(char::to_lowercase).collect();
    let shown = says(&format!("translate(normalize-space(), \"{small}\", \"{capitals}\")"));
    by_xpath(format!("{as_written} | //a[{shown}][not({as_written})]"))
}

/// Just what one locator says.
pub fn exactly(locator: &str) -> Result<Element, &'static str> {
    let unknown = "has a locator that Reenact cannot read";
    if ["", "css=", "xpath="]
        .iter()
        .any(|start| locator.strip_prefix(start).is_some_and(|rest| rest.starts_with(StandIns::is_stand_in)))
    {
        return Err("takes its locator from a variable, whose value stays text in Reenact");
    } else if locator.starts_with(['/', '(']) {
        return Ok(by_xpath(locator.to_owned()));
    }
    let Some((strategy, value)) = locator.split_once('=') else {
        // The first IDE took a bare word for an id or a name.
        let (word, plain) = (xpath_string(locator), !locator.is_empty() && !locator.starts_with("document."));
        return plain.then(|| by_xpath(format!("//*[@id={word} or @name={word}]"))).ok_or(unknown);
    };
    let link_text = || xpath_string(&normalize(value));
    match strategy {
        _ if value.trim().is_empty() => Err(unknown),
        "id" | "name" => Ok(by_attribute(strategy, value)),
        "css" => Ok(by_css(value)),
        "xpath" => Ok(by_xpath(value.to_owned())),
        "link" | "linkText" => Ok(link(value, |text| format!("{text}={}", link_text()))),
        "partialLinkText" => Ok(link(value, |text| format!("contains({text}, {})", link_text()))),
        _ => Err(unknown),
    }
}

/// The first match, which is the one that Selenium takes.
pub fn first(element: &Element) -> Result<String, &'static str> {
    if element.path.is_empty() {
        Err("needs an XPath, and its CSS has none")
    } else {
        Ok(format!("({})[1]", element.path))
    }
}

pub fn css(element: &Element) -> Result<String, &'static str> {
    match element.target.locators.first().map(|locator| &locator.by) {
        Some(By::Css { css }) => Ok(css.clone()),
        Some(By::Attribute { attribute, value, tag }) => Ok(css_attribute(tag, attribute, value)),
        _ => Err("needs an id, name or css locator"),
    }
}

/// The target, with the recorded alternatives that name the element. Those that go by position would find whatever
/// has taken its place.
pub fn with_alternatives(target: &str, recorded: &[Vec<String>]) -> Result<Element, &'static str> {
    let mut own = exactly(target)?;
    // An id is meant to be the only one.
    own.target.first = !target.starts_with("id=");
    let recorded: Vec<&String> = recorded.iter().take(MOST_SELECTORS).filter_map(|pair| pair.first()).collect();
    // The IDE leaves the list as it was when someone types another target.
    let current = recorded.iter().any(|locator| *locator == target);
    let others = recorded.iter().filter(|_| current).filter_map(|locator| {
        let selector = locator.strip_prefix("css=").or(locator.strip_prefix("xpath="));
        exactly(locator).ok().filter(|_| !selector.is_some_and(is_positional))
    });
    let first_match = first(&own).ok().filter(|_| !own.target.first).map(by_xpath);
    ranked([own].into_iter().chain(first_match).chain(others)).ok_or("has no locator")
}
