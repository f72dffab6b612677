//! Assertions as Playwright's, and as the conditions of branches and loops.

use super::language::Setting;
use super::steps::Steps;
use crate::step::fingerprint;
use reenact_model::step::{Assertion, AssertionType};
use reenact_model::{Action, Step};

/// A condition is asked once the page has settled, and not waited for.
const CONDITION_MS: u32 = 100;

/// Whether Playwright would call the step's element enabled whatever it says: it heeds `aria-disabled` only on controls.
fn is_never_disabled(step: &Step) -> bool {
    let control_tags = "button fieldset input label optgroup option select textarea";
    let control_roles = "application button checkbox columnheader combobox grid gridcell group link listbox menu \
        menubar menuitem menuitemcheckbox menuitemradio option radio radiogroup row searchbox slider spinbutton \
        switch tab textbox toolbar tree treeitem";
    let is_among = |names: &str, name: &str| names.split_whitespace().any(|known| known == name);
    fingerprint(step).is_some_and(|print| !is_among(control_tags, &print.tag) && !is_among(control_roles, &print.role))
}

impl Steps<'_> {
    /// `expected` as a text or a pattern.
    fn expected(&self, assertion: &Assertion) -> String {
        if assertion.regex { self.language.pattern(&assertion.text()) } else { self.language.value(&assertion.text()) }
    }

    /// For the assertions that Playwright has no matcher for: code for whether it holds now.
    fn holds_now(&self, assertion: &Assertion) -> Option<String> {
        let (language, none) = (self.language, self.language.literal(&serde_json::Value::Null));
        let holds = match assertion.kind {
            AssertionType::Variable => {
                let actual = language.value(&reenact_model::variable::reference(assertion.name.as_deref()?));
                language.helper("fits", &[actual, self.expected(assertion)])
            }
            AssertionType::Download => {
                let name = assertion.expected.as_ref().map_or(none.clone(), |_| self.expected(assertion));
                let text = assertion.contains.as_ref().map_or(none, |text| language.value(text));
                language.awaited(&language.helper("hasDownloaded", &[self.page.clone(), name, text]))
            }
            _ => return None,
        };
        Some(if assertion.not { language.negated(&holds) } else { holds })
    }

    /// The subject, the matcher, its arguments and its options.
    fn matcher(
        &self,
        on: &str,
        step: &Step,
        assertion: &Assertion,
    ) -> (String, &'static str, Vec<String>, Vec<Setting>) {
        let (language, text) = (self.language, assertion.text());
        let state = |option, negated: bool| vec![(option, language.state(assertion, negated != assertion.not))];
        let (is_fixed, is_yes) = (assertion.state().is_some(), assertion.state() == Some(true));
        let (expected, shown) = (|| vec![self.expected(assertion)], vec![language.enable("useInnerText")]);
        let (matcher, arguments, options) = match assertion.kind {
            AssertionType::Enabled if is_never_disabled(step) => {
                let disabler = "xpath=ancestor-or-self::*[@aria-disabled or self::button[@disabled]][1]\
                    [@aria-disabled=\"true\" or @disabled]";
                return (
                    self.call(on, "locator", &[language.string(disabler)]),
                    "toBeAttached",
                    Vec::new(),
                    state("attached", true),
                );
            }
            AssertionType::Contains => ("toContainText", expected(), shown),
            AssertionType::Equals => ("toHaveText", expected(), shown),
            AssertionType::Value => ("toHaveValue", expected(), Vec::new()),
            AssertionType::Visible | AssertionType::Hidden if !is_fixed => {
                ("toBeVisible", Vec::new(), state("visible", assertion.kind == AssertionType::Hidden))
            }
            AssertionType::Checked if !is_fixed => ("toBeChecked", Vec::new(), state("checked", false)),
            AssertionType::Enabled if !is_fixed => ("toBeEnabled", Vec::new(), state("enabled", false)),
            AssertionType::Visible => ("toBeVisible", Vec::new(), Vec::new()),
            AssertionType::Hidden => ("toBeHidden", Vec::new(), Vec::new()),
            AssertionType::Checked => (if is_yes { "toBeChecked" } else { "not.toBeChecked" }, Vec::new(), Vec::new()),
            AssertionType::Enabled => (if is_yes { "toBeEnabled" } else { "toBeDisabled" }, Vec::new(), Vec::new()),
            AssertionType::Count => {
                let count = assertion
                    .count()
                    .map_or_else(|| language.parse_integer(&language.value(&text)), |count| count.to_string());
                ("toHaveCount", vec![count], Vec::new())
            }
            AssertionType::Attribute => {
                let value =
                    assertion.expected.as_ref().map_or_else(|| language.pattern(".*"), |_| self.expected(assertion));
                (
                    "toHaveAttribute",
                    vec![language.value(assertion.attribute.as_deref().unwrap_or_default()), value],
                    Vec::new(),
                )
            }
            AssertionType::Url if !assertion.regex => ("toHaveURL", vec![language.address(&text)], Vec::new()),
            AssertionType::Url => ("toHaveURL", expected(), Vec::new()),
            AssertionType::Title => ("toHaveTitle", expected(), Vec::new()),
            // `assertion` writes these in other ways.
            AssertionType::Variable | AssertionType::Download | AssertionType::Outline | AssertionType::Screenshot => {
                ("toBeAttached", Vec::new(), Vec::new())
            }
        };
        (if assertion.kind.needs_element() { on } else { &self.page }.to_owned(), matcher, arguments, options)
    }

    fn expectation(&self, on: &str, step: &Step, assertion: &Assertion, timeout_ms: Option<u32>) -> String {
        let (subject, matcher, arguments, mut options) = self.matcher(on, step, assertion);
        options.extend(timeout_ms.map(|ms| ("timeout", ms.to_string())));
        let not = if assertion.not && !assertion.kind.takes_yes_or_no() { "not." } else { "" };
        self.language.expect_softly(&subject, assertion.soft)
            + &self.language.call(&format!("{not}{matcher}"), &arguments, &options)
    }

    pub fn assertion(&mut self, number: usize, on: &str, step: &Step, assertion: &Assertion) -> String {
        let (language, timeout_ms) = (self.language, step.options.timeout_ms);
        let call = if let Some(holds) = self.holds_now(assertion) {
            let sentence = language.string(&reenact_model::sentence::step(step).to_string());
            let ms = if assertion.kind == AssertionType::Variable {
                0
            } else {
                timeout_ms.unwrap_or(reenact_model::run::DEFAULT_TIMEOUT_MS)
            };
            language.expect_true(&self.page, &holds, &sentence, ms, assertion.soft)
        } else if assertion.kind.has_baseline() {
            let body = self.call(&self.page, "locator", &[language.string("body")]);
            let is_picture = assertion.kind == AssertionType::Screenshot;
            let whole = if is_picture { &self.page } else { &body };
            let name = format!(
                "{}-{}",
                self.script.name(),
                step.options.id.as_deref().map_or(number.to_string(), reenact_model::text::slug)
            );
            language.expect_baseline(if on.is_empty() { whole } else { on }, &name, is_picture, assertion.soft)
        } else {
            if assertion.kind == AssertionType::Enabled && is_never_disabled(step) {
                self.run(&self.call(&language.expect(on), "toBeAttached", &[]));
            }
            self.expectation(on, step, assertion, timeout_ms)
        };
        if assertion.soft { language.softly(&self.page, &call) } else { call }
    }

    /// Code for whether a condition holds.
    pub fn condition(&self, condition: &Step) -> String {
        let language = self.language;
        let assertion = match &condition.action {
            Action::Script(script) => return language.truthy(&self.script_result(script)),
            Action::Assert(assertion) => Assertion { soft: false, ..assertion.simplified() },
            _ => return language.literal(&false.into()),
        };
        self.holds_now(&assertion).unwrap_or_else(|| {
            let on = self.subject(condition).unwrap_or_default();
            let check = language.thunk(&self.expectation(&on, condition, &assertion, Some(CONDITION_MS)));
            language.awaited(&language.helper("holds", &[self.page.clone(), check]))
        })
    }
}
