//! An element as a Playwright locator.

use super::language::Language;
use super::text::around;
use reenact_model::locator::selector::{css_attribute, css_string, xpath_beside, xpath_string};
use reenact_model::locator::{By, Container, Element, Locator};
use reenact_model::variable::{self, spelling::Syntax};

impl dyn Language + '_ {
    fn css(&self, template: &str) -> String {
        self.call("locator", &[self.text(template, Syntax::Css)], &[])
    }

    fn xpath(&self, template: &str) -> String {
        self.call("locator", &[self.text(&format!("xpath={template}"), Syntax::XPath)], &[])
    }

    fn exact(&self, method: &str, template: &str) -> String {
        self.call(method, &[self.value(template)], &[self.enable("exact")])
    }

    fn role(&self, role: &str, name: &str) -> String {
        let named = [("name", self.value(name)), self.enable("exact")];
        self.call("getByRole", &[self.string(role)], if name.is_empty() { &[] } else { &named })
    }

    fn by(&self, root: &str, by: &By) -> String {
        match by {
            By::Attribute { attribute, value, tag } => match attribute.as_str() {
                "data-testid" => self.call("getByTestId", &[self.value(value)], &[]),
                "placeholder" => self.exact("getByPlaceholder", value),
                "title" if tag.is_empty() => self.exact("getByTitle", value),
                _ => self.css(&around(value, |value| css_attribute(tag, attribute, value))),
            },
            By::Role { role, name } => self.role(role, name),
            By::Label { text } => self.exact("getByLabel", text),
            By::Text { text, .. } => self.exact("getByText", text),
            By::Beside { text, tag, after } => self.xpath(&around(text, |text| xpath_beside(text, tag, *after))),
            By::Holding(holder) => self.container(root, holder),
            By::Css { css } => self.css(css),
            By::Xpath { xpath } => self.xpath(xpath),
            // Playwright's CSS goes from a host into its shadow root by itself.
            By::Position { css } => self.css(&css.join("").replace(":host", "")),
        }
    }

    /// `root` is the page or frame, which the locator of a container's text must start from too.
    fn container(&self, root: &str, container: &Container) -> String {
        let mut code = match &container.role {
            Some(role) => self.role(role, ""),
            None => self.css(&container.css),
        };
        for phrase in &container.says {
            // `hasText` would also accept "Benjamin" for "Ben".
            let text = if phrase.partial {
                self.call(
                    "locator",
                    &[self.text(&around(&phrase.text, |text| format!("text={}", css_string(text))), Syntax::Json)],
                    &[],
                )
            } else {
                self.exact("getByText", &phrase.text)
            };
            code += &self.call("filter", &[], &[("has", format!("{root}{text}"))]);
        }
        code
    }

    fn within(&self, root: &str, element: &Element) -> String {
        self.all_within(root, element) + &if element.target.first { self.getter("first") } else { String::new() }
    }

    fn all_within(&self, root: &str, element: &Element) -> String {
        let Some(Locator { by, within, visible }) = element.target.locators.first() else {
            return format!("{root}{}", self.xpath(&element.path));
        };
        let scope = within.as_ref().map(|scope| self.container(root, scope)).unwrap_or_default();
        // A role locator leaves hidden elements out anyway.
        let filters = *visible && !matches!(by, By::Role { .. });
        let filter = if filters { self.call("filter", &[], &[self.enable("visible")]) } else { String::new() };
        format!("{root}{scope}{}{filter}", self.by(root, by))
    }

    /// The locator for an element, starting from the variable `page`.
    pub fn locate(&self, page: &str, element: &Element) -> String {
        self.within(&self.frame(page, &element.target.frames), element)
    }

    /// `getByText` gives the smallest element with the text. A position counts from the one that was recorded.
    pub fn to_recorded_box(&self, element: &Element) -> String {
        match element.target.locators.first().map(|first| &first.by) {
            Some(By::Text { tag, .. }) if !tag.is_empty() && tag != "span" => {
                self.xpath(&variable::escape(&format!("ancestor-or-self::*[local-name()={}][1]", xpath_string(tag))))
            }
            _ => String::new(),
        }
    }

    /// The page, or the frame that these frame elements lead to.
    pub fn frame(&self, page: &str, frames: &[Element]) -> String {
        frames.iter().fold(page.to_owned(), |root, frame| self.within(&root, frame) + &self.getter("contentFrame"))
    }
}
