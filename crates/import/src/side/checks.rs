//! Selenium IDE's `assert`, `verify` and `waitFor` commands. An assertion here always waits.

use super::commands::Case;
use super::values::{own_name, unescaped};
use super::{Command, locator};
use crate::draft::{assertion, count, longer_limit, presence};
use crate::selector::{by_locator, by_xpath};
use reenact_model::locator::selector::{css_string, xpath_string};
use reenact_model::locator::{By, Container, Element, Locator, Phrase};
use reenact_model::pattern::{IGNORE_CASE, Pattern};
use reenact_model::step::{Assertion, AssertionType, Scalar};
use reenact_model::text::normalize;
use reenact_model::variable::spelling::Spelling;
use reenact_model::variable::{self, Part};
use reenact_model::{Action, Step};

/// A glob's text as a pattern for all of a text.
fn glob_pattern(glob: &str) -> String {
    let spell = |part| match part {
        Part::Text(text) => {
            Part::Text(Spelling::Pattern.spell(&text).replace("\\*", "[\\s\\S]*").replace("\\?", "[\\s\\S]"))
        }
        variable => variable,
    };
    format!("^{}$", variable::join(&variable::parts(glob).into_iter().map(spell).collect::<Vec<_>>()))
}

impl Case {
    /// The assertion that something is as `expected` says, whose prefix tells how the first IDE matched it.
    fn comparison(&self, kind: AssertionType, expected: &str) -> Result<Assertion, &'static str> {
        let with = |kind, template| Assertion::new(kind, Some(Scalar::Text(template)));
        let pattern = match expected.split_once(':') {
            Some(("exact", text)) => return Ok(with(kind, self.values.template(text)?)),
            Some(("glob", glob)) => {
                let inner = glob
                    .strip_prefix('*')
                    .and_then(|glob| glob.strip_suffix('*'))
                    .filter(|_| kind == AssertionType::Equals);
                if !inner.unwrap_or(glob).contains(['*', '?']) {
                    return Ok(with(
                        if inner.is_some() { AssertionType::Contains } else { kind },
                        self.values.template(inner.unwrap_or(glob))?,
                    ));
                }
                glob_pattern(&self.values.template(glob)?)
            }
            Some(("regexp" | "regex", source)) => self.values.verbatim(source)?,
            Some(("regexpi", source)) => format!("{IGNORE_CASE}{}", self.values.verbatim(source)?),
            _ => return Ok(with(kind, self.values.template(expected)?)),
        };
        Pattern::check(&pattern).map_err(|_| "has a pattern that Reenact cannot read, such as one that looks ahead")?;
        Ok(Assertion { regex: true, ..with(kind, pattern) })
    }

    pub(super) fn check_variable(&self, command: &Command) -> Result<Vec<Step>, &'static str> {
        let name = command.target.trim().trim_start_matches("${").trim_end_matches('}');
        let known =
            self.values.known(name).filter(|_| self.values.are_known()).zip(self.values.constant(&command.value).ok());
        match known {
            Some((actual, expected)) if actual == expected => Ok(Vec::new()),
            Some(_) => Err("checks a variable that has another value"),
            None => {
                let check = self.comparison(AssertionType::Variable, &command.value)?;
                Ok(vec![Step::new(Action::Assert(Assertion {
                    name: Some(own_name(name)),
                    soft: command.command == "verify",
                    ..check
                }))])
            }
        }
    }

    /// `what` is the command's name after its verb.
    pub(super) fn check(&self, what: &str, command: &Command) -> Result<Step, &'static str> {
        let mut step = self.hard_check(what, command)?;
        if let Action::Assert(assertion) = &mut step.action {
            assertion.soft = command.command.starts_with("verify");
        }
        let has_limit = command.command.starts_with("waitForElement");
        step.options.timeout_ms = command.value.trim().parse().ok().filter(|_| has_limit).and_then(longer_limit);
        Ok(step)
    }

    fn hard_check(&self, what: &str, command: &Command) -> Result<Step, &'static str> {
        let text = |kind, text| {
            Ok::<_, &str>(Action::Assert(Assertion { not: what.starts_with("Not"), ..self.comparison(kind, text)? }))
        };
        let state = |kind, wanted| assertion(kind, Some(Scalar::Flag(wanted)));
        let exactly = || locator::exactly(&self.values.in_locator(&command.target)?);
        let counted = |number, element: Element| Ok(Step::on(count(number), self.in_frame(element)));
        let value = || self.values.in_locator(&unescaped(&command.value));
        let action = match what {
            "Title" | "NotTitle" => return Ok(Step::new(text(AssertionType::Title, &command.target)?)),
            "Location" | "NotLocation" => return Ok(Step::new(text(AssertionType::Url, &command.target)?)),
            // Every export can count.
            "NotText" if !command.value.contains(':') && !exactly()?.path.is_empty() => {
                let differs = format!("[normalize-space()!={}]", xpath_string(&normalize(&value()?)));
                return counted(1, by_xpath(locator::first(&exactly()?)? + &differs));
            }
            "Text" | "NotText" => text(AssertionType::Equals, &command.value)?,
            "Value" | "NotValue" | "SelectedValue" => text(AssertionType::Value, &command.value)?,
            "Attribute" => {
                let (element, name) = self.attribute(command)?;
                let check =
                    Assertion { attribute: Some(name), ..self.comparison(AssertionType::Attribute, &command.value)? };
                return Ok(Step::on(Action::Assert(check), element));
            }
            "XpathCount" | "ElementCount" | "CssCount" => {
                let step = Step::on(
                    assertion(AssertionType::Count, Some(Scalar::Text(self.values.template(&command.value)?))),
                    self.counted(what, command)?,
                );
                return step.check().map(|()| step).map_err(|_| "has no count");
            }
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
