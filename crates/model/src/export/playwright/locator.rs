//! An element as a Playwright locator.

use crate::export::javascript::string;
use crate::locator::selector::{css_attribute, css_string, xpath_beside};
use crate::locator::{By, Container, Element, Locator};

fn css(selector: &str) -> String {
    format!(".locator({})", string(selector))
}

fn exact(method: &str, text: &str) -> String {
    format!(".{method}({}, {{ exact: true }})", string(text))
}

fn by(root: &str, by: &By) -> String {
    match by {
        By::Attribute { attribute, value, tag } => match attribute.as_str() {
            "data-testid" => format!(".getByTestId({})", string(value)),
            "placeholder" => exact("getByPlaceholder", value),
            "title" if tag.is_empty() => exact("getByTitle", value),
            _ => css(&css_attribute(tag, attribute, value)),
        },
        By::Role { role, name } if name.is_empty() => format!(".getByRole({})", string(role)),
        By::Role { role, name } => format!(".getByRole({}, {{ name: {}, exact: true }})", string(role), string(name)),
        By::Label { text } => exact("getByLabel", text),
        By::Text { text, .. } => exact("getByText", text),
        By::Beside { text, tag, after } => css(&format!("xpath={}", xpath_beside(text, tag, *after))),
        By::Holding(holder) => container(root, holder),
        By::Css { css: selector } => css(selector),
        // Playwright's CSS goes from a host into its shadow root by itself.
        By::Position { css: parts } => css(&parts.join("").replace(":host", "")),
    }
}

/// `root` is the page or frame, which the locator of a container's text must start from too.
fn container(root: &str, container: &Container) -> String {
    let mut code = match &container.role {
        Some(role) => format!(".getByRole({})", string(role)),
        None => css(&container.css),
    };
    for phrase in &container.says {
        // `hasText` would also accept "Benjamin" for "Ben".
        let text = if phrase.partial {
            css(&format!("text={}", css_string(&phrase.text)))
        } else {
            exact("getByText", &phrase.text)
        };
        code += &format!(".filter({{ has: {root}{text} }})");
    }
    code
}

fn within(root: &str, element: &Element) -> String {
    let Some(Locator { by: how, within, visible }) = element.target.locators.first() else {
        return format!("{root}{}", css(&format!("xpath={}", element.path)));
    };
    let scope = within.as_ref().map(|scope| container(root, scope)).unwrap_or_default();
    // A role locator leaves hidden elements out anyway.
    let filter = if *visible && !matches!(how, By::Role { .. }) { ".filter({ visible: true })" } else { "" };
    format!("{root}{scope}{}{filter}", by(root, how))
}

/// The locator for an element, starting from the variable `page`.
pub fn locate(page: &str, element: &Element) -> String {
    let root =
        element.target.frames.iter().fold(page.to_owned(), |root, frame| within(&root, frame) + ".contentFrame()");
    within(&root, element)
}
