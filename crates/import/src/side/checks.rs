//! Selenium IDE's `assert`, `verify` and `waitFor` commands. An assertion here always waits, and ends a test that fails it.

use super::commands::Case;
use super::{Command, locator};
use crate::draft::{assertion, count, presence};
use crate::selector::{by_locator, by_xpath};
use reenact_model::locator::selector::{css_string, xpath_string};
use reenact_model::locator::{By, Container, Element, Locator, Phrase};
use reenact_model::step::{AssertionType, Scalar};
use reenact_model::text::normalize;
use reenact_model::{Action, Step};

const PATTERN: &str = "matches a pattern, which Reenact's assertions cannot";

/// A text without the prefix that says how the first IDE matched it, and whether it need only be contained.
fn pattern(text: &str) -> Result<(&str, bool), &'static str> {
    match text.split_once(':') {
        Some(("exact", text)) => Ok((text, false)),
        Some(("glob", glob)) => {
            let inner = glob.strip_prefix('*').and_then(|glob| glob.strip_suffix('*'));
            Some((inner.unwrap_or(glob), inner.is_some())).filter(|(text, _)| !text.contains(['*', '?'])).ok_or(PATTERN)
        }
        Some(("regexp" | "regexpi" | "regex", _)) => Err(PATTERN),
        _ => Ok((text, false)),
    }
}

impl Case {
    /// `what` is the command's name after its verb.
    pub(super) fn check(&self, what: &str, command: &Command) -> Result<Step, &'static str> {
        let text = |kind, text| Ok::<_, &str>(assertion(kind, Some(Scalar::Text(self.values.template(text)?))));
        let state = |kind, wanted| assertion(kind, Some(Scalar::Flag(wanted)));
        let exactly = || locator::exactly(&self.values.constant(&command.target)?);
        let counted = |number, element: Element| Ok(Step::on(count(number), self.in_frame(element)));
        let value = || self.values.constant(&command.value);
        let action = match what {
            "Title" => {
                let (title, false) = pattern(&command.target)? else { return Err(PATTERN) };
                return Ok(Step::new(text(AssertionType::Title, title)?));
            }
            "Text" => match pattern(&command.value)? {
                (whole, false) => text(AssertionType::Equals, whole)?,
                (part, true) => text(AssertionType::Contains, part)?,
            },
            // The value of a checkbox or radio button, to Selenium.
            "Value" if command.value == "on" || command.value == "off" => {
                state(AssertionType::Checked, command.value == "on")
            }
            "Value" | "SelectedValue" => text(AssertionType::Value, &command.value)?,
            "Checked" | "NotChecked" => state(AssertionType::Checked, what == "Checked"),
            "Editable" | "ElementEditable" => state(AssertionType::Enabled, true),
            "ElementPresent" => presence(),
            "ElementVisible" | "Visible" if command.command.starts_with("waitFor") => Action::Wait { ms: None },
            "ElementVisible" | "Visible" => assertion(AssertionType::Visible, None),
            "ElementNotVisible" | "NotVisible" => {
                return Ok(Step::on(assertion(AssertionType::Hidden, None), self.in_frame(exactly()?)));
            }
            "ElementNotPresent" => return counted(0, exactly()?),
            // Reenact has no assertion for the rest, so each counts the elements that meet its condition.
            "NotEditable" | "ElementNotEditable" => {
                return counted(1, by_xpath(locator::first(&exactly()?)? + "[@disabled or @readonly]"));
            }
            "NotText" => {
                let differs = format!("[normalize-space()!={}]", xpath_string(&normalize(&value()?)));
                return counted(1, by_xpath(locator::first(&exactly()?)? + &differs));
            }
            "SelectedLabel" => {
                let css = format!("{} option:checked", locator::css(&exactly()?)?);
                let says = vec![Phrase { text: normalize(&value()?), partial: false }];
                let by = By::Holding(Container { css, role: None, says });
                return counted(1, by_locator(Locator::new(by), String::new()));
            }
            "NotSelectedValue" => {
                let (list, value) = (locator::css(&exactly()?)?, css_string(&value()?));
                let css = format!("{list}:not(:has(option[value={value}]:checked))");
                return counted(1, by_locator(Locator::new(By::Css { css }), String::new()));
            }
            _ => return Err(super::commands::UNKNOWN),
        };
        Ok(Step::on(action, self.element(command)?))
    }
}
