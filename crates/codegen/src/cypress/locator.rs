//! An element as a Cypress query.

use crate::javascript::string;
use crate::query::Query;
use reenact_model::locator::selector::{css_attribute, is_identifier, xpath_says, xpath_string};
use reenact_model::locator::{By, Element};

pub const LOCATE: &str = r"declare global {
  namespace Cypress {
    interface Chainable {
      /** Finds by XPath or CSS. Each further selector looks into the frame or shadow root that the one before found. */
      locate(...selectors: string[]): Chainable<JQuery>;
    }
  }
}

function search(root: Document | ShadowRoot | null, [selector, ...inner]: string[]): HTMLElement[] {
  if (!root) return [];
  let found: Node[];
  if (/^[/(]/.test(selector)) {
    const result = (root as Document).evaluate(selector, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    found = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index)!);
  } else {
    found = Array.from(root.querySelectorAll(selector));
  }
  if (!inner.length) return found as HTMLElement[];
  return (found as HTMLIFrameElement[]).flatMap(outer => search(outer.contentDocument ?? outer.shadowRoot, inner));
}

// A query can be added only once, and several specs may run as one.
if (!('locate' in cy)) {
  Cypress.Commands.addQuery('locate', (...selectors: string[]) => () => {
    return Cypress.$(search(cy.$$('html')[0].ownerDocument, selectors));
  });
}";

/// A pattern for a whole text, since a string would also find "Save all" for "Save".
fn whole(text: &str) -> Option<String> {
    let escape = |c: char| match c {
        c if "\\^$.|?*+()[]{}/".contains(c) => Some(format!("\\{c}")),
        c => (!crate::writer::is_unseen(c)).then(|| c.to_string()),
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
pub fn locate(element: &Element, all: bool) -> String {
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
        format!("cy.locate({})", parts.iter().map(|part| string(part)).collect::<Vec<_>>().join(", "))
    })
}
