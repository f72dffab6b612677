//! A test while it is being imported, and what the formats have in common.

use super::Imported;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::secret::Vault;
use reenact_model::secret::conceal::{SecretNames, conceal_test};
use reenact_model::step::page_texts;
use reenact_model::step::{AssertionType, Click, LONGEST_TIMEOUT_MS, Scalar, Typing, UploadFile, UploadRoute};
use reenact_model::test::{MAX_STEPS, check_nesting, too_many_steps};
use reenact_model::variable::stand_in::StandIns;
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

/// A file does not say which system it was made on. Either command key means that of the system it is played on.
pub fn portable(held: &[Modifier]) -> Vec<Modifier> {
    Modifier::portable(held, held.contains(&Modifier::Meta))
}

/// With an arrow or the like, the two command keys do different things, so there the file's own stays.
pub fn press(chord: String) -> Action {
    let shortcut = Chord::parse(&chord).ok().filter(|own| own.is_shortcut() && own.key.name().chars().count() == 1);
    let value =
        shortcut.map_or(chord, |Chord { modifiers, key }| Chord { modifiers: portable(&modifiers), key }.to_string());
    Action::Press { value }
}

pub fn assertion(kind: AssertionType, expected: Option<Scalar>) -> Action {
    Action::assert(kind, expected)
}

/// Every text contains nothing, so this holds for any element that is there, shown or not.
pub fn presence() -> Action {
    assertion(AssertionType::Contains, Some(Scalar::Text(String::new())))
}

pub fn count(number: u32) -> Action {
    assertion(AssertionType::Count, Some(Scalar::Number(number.into())))
}

/// The name of the file in a text that is a path on someone's disk.
fn chosen_file(text: &str) -> Option<&str> {
    let is_on_a_drive = text.get(1..3).is_some_and(|colon| colon == ":\\" || colon == ":/")
        && text.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_in_a_home = ["/home/", "/Users/", "/tmp/"].iter().any(|start| text.starts_with(start));
    let name = text.rsplit(['/', '\\']).next().filter(|name| name.contains('.') && !text.contains(['\n', '{']));
    text.strip_prefix("C:\\fakepath\\").or(name.filter(|_| is_on_a_drive || is_in_a_home))
}

/// The upload that setting a field to this text means, if it does. A recording has only the file's name.
pub fn upload(text: &str) -> Option<Action> {
    let file = UploadFile { name: chosen_file(text)?.to_owned(), media_type: String::new(), content: None, path: None };
    Some(Action::Upload { files: vec![file], through: UploadRoute::Input })
}

pub fn fill(value: String) -> Action {
    Action::input(value, Typing::Fill)
}

/// A wait's own time limit, if that is longer than a step has anyway.
pub fn longer_limit(ms: f64) -> Option<u32> {
    Some((ms as u32).min(LONGEST_TIMEOUT_MS)).filter(|ms| *ms > reenact_model::run::DEFAULT_TIMEOUT_MS)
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

    /// For a test whose elements and defaults are plain text, apart from `stand_ins`: puts it in the lowest format that
    /// can hold it.
    pub fn settle_format(&mut self, stand_ins: &StandIns) {
        self.test.details.format = 2;
        self.test.change_every_step(&mut |step| {
            page_texts(step).into_iter().for_each(|(_, text)| *text = stand_ins.template(text))
        });
        let defaults = self.test.details.variables.values_mut().flat_map(|variable| &mut variable.default);
        defaults.for_each(|default| *default = reenact_model::variable::escape(default));
        self.test.settle_format();
    }

    /// Adds the test to the file's result. Among several, its warnings start with its title.
    pub fn finish(mut self, imported: &mut Imported, names: &mut SecretNames, one_of_several: bool) {
        for (place, name) in conceal_test(&mut self.test, &mut self.vault, names) {
            let reference = reenact_model::variable::reference(&name);
            self.warnings.push(format!("{place} held a secret. The test has {reference} in its place."));
        }
        let troubles = self.test.placed_steps().into_iter().filter_map(|(place, step)| match &step.action {
            Action::Unsupported { reason } if step.disabled => Some(format!("{place} is disabled: {reason}.")),
            Action::Unsupported { reason } => Some(format!("{place} cannot be played: {reason}.")),
            Action::Upload { files, .. } if files.iter().any(|file| file.content.is_none()) => Some(format!(
                "{place} ({}) cannot be played: the recording has only the file's name.",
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
