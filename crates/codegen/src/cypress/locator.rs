//! An element as a Cypress query.

use crate::javascript::string;
use crate::query::Query;
use crate::uses::Uses;
use reenact_model::locator::selector::{css_attribute, is_identifier, xpath_says, xpath_string};
use reenact_model::locator::{By, Element};

/// A pattern for a whole text, since a string would also find "Save all" for "Save".
fn whole(text: &str) -> Option<String> {
    let escape = |c: char| match c {
        c if "\\^$.|?*+()[]{}/".contains(c) => Some(format!("\\{c}")),
        c => (!crate::writer::needs_escape(c)).then(|| c.to_string()),
    };
    Some(format!("/^\\s*{}\\s*$/", text.chars().map(escape).collect::<Option<String>>()?))
}

/// Cypress's own way to say an XPath that is no more than a tag with its text or label.
fn built_in(element: &Element) -> Option<String> {
    let (By::Role { name: text, .. } | By::Label { text } | By::Text { text, .. }) =
        &element.target.locators.first()?.by
    else {
        return None;
    };
    let (tag, condition) = element.path.strip_prefix("//")?.strip_suffix(']')?.split_once('[')?;
    if !is_identifier(tag) {
        None
    } else if condition == format!("@aria-label={}", xpath_string(text)) {
        Some(format!("cy.get({})", string(&css_attribute(tag, "aria-label", text))))
    } else if condition == xpath_says(text)[0] {
        Some(format!("cy.contains({}, {})", string(tag), whole(text)?))
    } else {
        None
    }
}

/// With `all`, the query must give every match, which `cy.contains` does not.
pub fn locate(element: &Element, all: bool, uses: &Uses) -> String {
    let parts = |element: &Element| match Query::to(element) {
        Query::Id(id) => vec![format!("#{id}")],
        Query::Css(css) => vec![css],
        Query::XPath(xpath) if xpath.starts_with(['/', '(']) => vec![xpath],
        Query::XPath(xpath) => vec![format!("({xpath})")],
        Query::Shadow(parts) => parts,
    };
    let parts: Vec<String> = element.target.frames.iter().chain([element]).flat_map(parts).collect();
    let own = match parts.as_slice() {
        [xpath] if xpath.starts_with(['/', '(']) => built_in(element).filter(|_| !all),
        [css] => Some(format!("cy.get({})", string(css))),
        _ => None,
    };
    own.unwrap_or_else(|| {
        format!("cy.{}({})", uses.add("locate"), parts.iter().map(|part| string(part)).collect::<Vec<_>>().join(", "))
    })
}
