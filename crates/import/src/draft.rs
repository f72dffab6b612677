//! A test while it is being imported, and what the formats have in common.

use super::Imported;
use reenact_model::locator::Element;
use reenact_model::secret::Vault;
use reenact_model::secret::conceal::{SecretNames, conceal_test};
use reenact_model::step::{Assertion, AssertionType, Click, Scalar, Typing, UploadFile, UploadRoute};
use reenact_model::test::{MAX_STEPS, check_nesting, too_many_steps};
use reenact_model::{Action, Error, Step, Test, sentence};
use serde_json::Value;

/// The field of an unsupported step that holds the command as its file had it.
pub const ORIGINAL: &str = "original";

#[derive(Default)]
pub struct Draft {
    pub test: Test,
    pub vault: Vault,
    pub warnings: Vec<String>,
}

pub fn unsupported(reason: String, original: Value) -> Step {
    let mut step = Step::new(Action::Unsupported { reason });
    step.unknown.insert(ORIGINAL.into(), original);
    step
}

pub fn assertion(kind: AssertionType, expected: Option<Scalar>) -> Action {
    Action::Assert(Assertion { kind, expected })
}

/// Every text contains nothing, so this holds for any element that is there, shown or not.
pub fn presence() -> Action {
    assertion(AssertionType::Contains, Some(Scalar::Text(String::new())))
}

pub fn count(number: u32) -> Action {
    assertion(AssertionType::Count, Some(Scalar::Number(number.into())))
}

/// Setting a field's value. Of a chosen file, a browser tells a recorder only the name.
pub fn fill(value: String) -> Action {
    match value.strip_prefix("C:\\fakepath\\") {
        Some(name) => Action::Upload {
            files: vec![UploadFile { name: name.to_owned(), media_type: String::new(), content: None }],
            through: UploadRoute::Input,
        },
        None => Action::Input { value, typing: Typing::Fill },
    }
}

/// Whether a step is on this element. A recorder's selectors for it can vary, as its text does.
pub fn is_on(step: &Step, element: &Element) -> bool {
    step.element().is_some_and(|own| {
        let same_path = !own.path.is_empty() && own.path == element.path;
        let same_locator = !own.target.locators.is_empty() && own.target.locators == element.target.locators;
        own.target.frames == element.target.frames && (same_path || same_locator)
    })
}

impl Draft {
    pub fn push(&mut self, step: Step) -> Result<(), Error> {
        if self.test.steps.len() >= MAX_STEPS {
            return Err(too_many_steps());
        }
        // Only what is kept of the other tool's file can be deep.
        if step.unknown.contains_key(ORIGINAL) {
            check_nesting(&step)?;
        }
        self.test.steps.push(step);
        Ok(())
    }

    /// Says something once, however often it happens.
    pub fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|said| said == warning) {
            self.warnings.push(warning.to_owned());
        }
    }

    /// Whether the step `back` places before the last is a plain click on this element, of which nothing came.
    pub fn clicked(&self, back: usize, element: &Element) -> bool {
        self.test.steps.iter().rev().nth(back).is_some_and(|step| {
            let plain = matches!(&step.action, Action::Click(click)
                if Click { offset: None, ..click.clone() } == Click::default());
            plain && !step.disabled && step.leads_to.is_none() && step.opens_tab.is_none() && is_on(step, element)
        })
    }

    /// Takes back the click that only led to a control. Typing clicks the field itself, and on a list or a file
    /// input the click would open a picker that nothing closes.
    pub fn drop_approach(&mut self, element: &Element) {
        while self.clicked(0, element) {
            self.test.steps.pop();
        }
    }

    /// Adds the test to the file's result. Among several, its warnings start with its title.
    pub fn finish(mut self, imported: &mut Imported, names: &mut SecretNames, one_of_several: bool) {
        for (at, name) in conceal_test(&mut self.test, &mut self.vault, names) {
            let reference = reenact_model::variable::reference(&name);
            self.warnings.push(format!("Step {} held a secret. The test has {reference} in its place.", at + 1));
        }
        let troubles = (1..).zip(&self.test.steps).filter_map(|(number, step): (usize, _)| match &step.action {
            Action::Unsupported { reason } if step.disabled => Some(format!("Step {number} is disabled: {reason}.")),
            Action::Unsupported { reason } => Some(format!("Step {number} cannot be played: {reason}.")),
            Action::Upload { files, .. } if files.iter().any(|file| file.content.is_none()) => Some(format!(
                "Step {number} ({}) cannot be played: the recording has only the file's name.",
                sentence::step(step)
            )),
            _ => None,
        });
        let title = reenact_model::text::shorten(&self.test.details.title, 80);
        let label = if one_of_several { format!("{title}: ") } else { String::new() };
        imported
            .warnings
            .extend(troubles.chain(self.warnings).map(|line| self.vault.redact(&format!("{label}{line}"))));
        imported.tests.push(self.test);
        imported.secrets.push(self.vault);
    }

    pub fn finish_alone(self) -> Imported {
        let mut imported = Imported::default();
        self.finish(&mut imported, &mut SecretNames::default(), false);
        imported
    }
}
