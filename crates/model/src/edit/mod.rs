//! Changes to a test by hand. Applying one gives the edit that undoes it.

mod review;

use crate::effect::FactKind;
use crate::locator::Element;
use crate::run::StepResult;
use crate::secret::{Secret, Vault, conceal};
use crate::test::{Details, MAX_STEPS, TestType, too_many_steps};
use crate::variable::{self, Part, Variable};
use crate::{Code, Error, Step, Test, address};
use serde::{Deserialize, Serialize};

/// How many edits can be undone.
const UNDO_DEPTH: usize = 100;

/// Steps count from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Edit {
    Insert {
        at: usize,
        step: Box<Step>,
    },
    Replace {
        at: usize,
        step: Box<Step>,
    },
    Delete {
        at: usize,
    },
    Move {
        from: usize,
        to: usize,
    },
    Details {
        details: Box<Details>,
    },
    /// Several edits that are undone as one.
    Group {
        edits: Vec<Edit>,
    },
}

fn invalid(message: String) -> Error {
    Error::new(Code::InvalidRequest, message)
}

fn no_step(at: usize) -> Error {
    invalid(format!("The test has no step {}.", at.saturating_add(1)))
}

pub fn step_at(test: &Test, at: usize) -> Result<&Step, Error> {
    test.steps.get(at).ok_or_else(|| no_step(at))
}

impl Edit {
    /// Applies the edit whole or not at all, and returns its inverse.
    pub fn apply(self, test: &mut Test) -> Result<Self, Error> {
        let valid = |step: &Step| step.check().map_err(|reason| invalid(format!("This step is not valid: {reason}.")));
        match self {
            Self::Insert { at, .. } if at > test.steps.len() => Err(no_step(at)),
            Self::Insert { .. } if test.steps.len() >= MAX_STEPS => Err(too_many_steps()),
            Self::Insert { at, step } => {
                valid(&step)?;
                test.steps.insert(at, *step);
                Ok(Self::Delete { at })
            }
            Self::Replace { at, step } => {
                valid(&step)?;
                let old = test.steps.get_mut(at).ok_or_else(|| no_step(at))?;
                Ok(Self::Replace { at, step: Box::new(std::mem::replace(old, *step)) })
            }
            Self::Delete { at } => {
                step_at(test, at)?;
                Ok(Self::Insert { at, step: Box::new(test.steps.remove(at)) })
            }
            Self::Move { from, to } => {
                step_at(test, from.max(to))?;
                let step = test.steps.remove(from);
                test.steps.insert(to, step);
                Ok(Self::Move { from: to, to: from })
            }
            Self::Details { mut details } => {
                details.check()?;
                (details.id, details.format) = (test.details.id.clone(), test.details.format);
                Ok(Self::Details { details: Box::new(std::mem::replace(&mut test.details, *details)) })
            }
            Self::Group { edits } => {
                let mut inverses = Vec::new();
                for edit in edits {
                    match edit.apply(test) {
                        Ok(inverse) => inverses.insert(0, inverse),
                        Err(error) => return Self::Group { edits: inverses }.apply(test).and(Err(error)),
                    }
                }
                Ok(Self::Group { edits: inverses })
            }
        }
    }

    /// The indexes at which the edit can leave another step than was there.
    pub fn changed_steps(&self) -> std::ops::Range<usize> {
        match self {
            Self::Replace { .. } | Self::Move { .. } => {
                self.first_step()..self.last_step().map_or(0, |last| last.saturating_add(1))
            }
            _ => self.first_step()..usize::MAX,
        }
    }

    fn first_step(&self) -> usize {
        match self {
            Self::Insert { at, .. } | Self::Replace { at, .. } | Self::Delete { at } => *at,
            Self::Move { from, to } => *from.min(to),
            Self::Details { .. } => usize::MAX,
            Self::Group { edits } => edits.iter().map(Self::first_step).min().unwrap_or(usize::MAX),
        }
    }

    /// Whether steps keep their numbers.
    pub fn keeps_order(&self) -> bool {
        match self {
            Self::Replace { .. } | Self::Details { .. } => true,
            Self::Insert { .. } | Self::Delete { .. } | Self::Move { .. } => false,
            Self::Group { edits } => edits.iter().all(Self::keeps_order),
        }
    }

    /// Where a place between two steps is after the edit.
    pub fn shift(&self, cursor: usize) -> usize {
        match self {
            Self::Insert { at, .. } => cursor + usize::from(*at <= cursor),
            Self::Delete { at } => cursor - usize::from(*at < cursor),
            Self::Move { from, to } => {
                let without = cursor - usize::from(*from < cursor);
                without + usize::from(*to < cursor)
            }
            Self::Replace { .. } | Self::Details { .. } => cursor,
            Self::Group { edits } => edits.iter().fold(cursor, |cursor, edit| edit.shift(cursor)),
        }
    }

    /// Takes known secrets out of the steps that the edit brings in.
    pub fn scrub(&mut self, vault: &Vault) {
        match self {
            Self::Insert { step, .. } | Self::Replace { step, .. } => vault.scrub(step),
            Self::Group { edits } => edits.iter_mut().for_each(|edit| edit.scrub(vault)),
            Self::Delete { .. } | Self::Move { .. } | Self::Details { .. } => {}
        }
    }

    /// Whether the edit can change what the step, or closing assertion, with this index does.
    pub fn touches(&self, test: &Test, index: usize) -> bool {
        match self {
            Self::Replace { at, step } => *at == index && test.steps.get(index) != Some(step),
            Self::Details { details } => index
                .checked_sub(test.steps.len())
                .is_some_and(|at| details.assertions.get(at) != test.details.assertions.get(at)),
            Self::Insert { .. } | Self::Delete { .. } | Self::Move { .. } => true,
            Self::Group { edits } => edits.iter().any(|edit| edit.touches(test, index)),
        }
    }

    /// Whether a replay after the edit could go otherwise than one before it.
    pub fn changes_playback(&self, test: &Test) -> bool {
        let played = |details: &Details| {
            let Details { base_url, viewport, variables, assertions, chaos_config, security_config, .. } =
                details.clone();
            let mode =
                Some(details.test_type).filter(|kind| [TestType::Accessibility, TestType::Security].contains(kind));
            (mode, base_url, viewport, variables, assertions, chaos_config, security_config)
        };
        match self {
            Self::Replace { at, .. } => self.touches(test, *at),
            Self::Details { details } => played(details) != played(&test.details),
            Self::Insert { .. } | Self::Delete { .. } | Self::Move { .. } => true,
            Self::Group { edits } => edits.iter().any(|edit| edit.changes_playback(test)),
        }
    }

    /// Points a step, or a closing assertion, at another element, or with `destination` the place that it drags to.
    pub fn retarget(
        test: &Test,
        at: usize,
        element: Option<Element>,
        destination: Option<Element>,
    ) -> Result<Self, Error> {
        let mut details = Box::new(test.details.clone());
        let closing = at.checked_sub(test.steps.len()).and_then(|at| details.assertions.get_mut(at));
        if let (Some(assertion), Some(Element { path, target })) = (closing, element.clone()) {
            (assertion.path, assertion.target) = (Some(path), Some(target));
            return Ok(Self::Details { details });
        }
        let mut step = step_at(test, at)?.clone();
        if let Some(element) = element {
            // Other tools record a choice in a list as typing.
            if let (crate::Action::Input { value, .. }, Some("select")) =
                (&step.action, element.target.fingerprint.as_ref().map(|print| print.tag.as_str()))
            {
                step.action = crate::Action::select(crate::step::Choice::One(value.clone()));
            }
            step.set_element(element);
        }
        if let (crate::Action::Drag(drag), Some(to)) = (&mut step.action, destination) {
            drag.to = Some(to);
        }
        Ok(Self::Replace { at, step: Box::new(step) })
    }

    /// Points a step at another element, and with it every other step on the same one.
    pub fn repoint(test: &Test, at: usize, element: &Element) -> Result<Self, Error> {
        let identity = |step: &Step| {
            let Element { path, target } = step.element()?;
            let frames: Vec<String> = target.frames.into_iter().map(|frame| frame.path).collect();
            Some((frames, target.locators.into_iter().next().ok_or(path)))
        };
        let own = test.steps.get(at).and_then(identity);
        let others =
            (0..test.steps.len()).filter(|other| *other != at && own.is_some() && identity(&test.steps[*other]) == own);
        let edits = others.chain([at]).map(|at| Self::retarget(test, at, Some(element.clone()), None));
        Ok(Self::Group { edits: edits.collect::<Result<_, _>>()? })
    }

    /// Takes a step's heal and its new effect into the test.
    pub fn accept(test: &Test, at: usize, result: &StepResult) -> Result<Self, Error> {
        let heal = result.healed.clone().unwrap_or_default();
        let mut edit = Self::retarget(test, at, heal.element, heal.destination)?;
        if let (Self::Replace { step, .. }, Some(effect)) = (&mut edit, &result.effect) {
            step.effect = Some(effect.clone());
            step.unknown.shift_remove("effect");
            step.leads_to.take_if(|_| !effect.iter().any(|fact| matches!(fact.kind, FactKind::Loads { .. })));
        }
        Ok(edit)
    }

    /// Gives the steps of a run the locators that it learned for them, if it learned any.
    pub fn learn(test: &Test, run: &crate::run::Run) -> Option<Self> {
        let mut learned = test.clone();
        let mut edits = Vec::new();
        for (at, found) in run.steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.learned.clone()?))) {
            let edit = Self::retarget(&learned, at, found.element, found.destination).ok()?;
            edit.clone().apply(&mut learned).ok()?;
            // Each holds all closing assertions, so the last will do.
            edits.pop_if(|last| matches!(last, Self::Details { .. }));
            edits.push(edit);
        }
        (!edits.is_empty()).then_some(Self::Group { edits })
    }

    /// Turns a step's value into a variable. A secret goes into the vault, and out of every other step too.
    pub fn extract(test: &Test, vault: &mut Vault, at: usize, name: &str, secret: bool) -> Result<Self, Error> {
        let mut step = step_at(test, at)?.clone();
        // A default is written into the file.
        let secret = secret || conceal::kind_of(&mut step).is_some();
        let mut templates = step.templates_mut();
        let [template] = templates.as_mut_slice() else {
            return Err(invalid("This step has no single value to turn into a variable.".into()));
        };
        let value = match variable::parts(template).as_slice() {
            [Part::Text(text)] => text.clone(),
            _ => return Err(invalid("This value is empty, or already holds a variable.".into())),
        };
        if test.details.variables.contains_key(name) {
            return Err(invalid(format!("There is a variable {name} already. Choose another name.")));
        }
        **template = variable::reference(name);
        let mut details = test.details.clone();
        let origin = secret.then(|| origin_at(test, at, &step)).flatten();
        let default = (!secret).then(|| value.clone());
        details.variables.insert(name.to_owned(), Variable { default, secret, origin, ..Variable::default() });
        details.check()?;
        let mut edits = vec![Self::Details { details: Box::new(details) }];
        if secret {
            vault.insert(name.to_owned(), Secret::new(value));
        }
        for (index, old) in test.steps.iter().enumerate().filter(|(index, _)| secret || *index == at) {
            let mut new = if index == at { step.clone() } else { old.clone() };
            vault.scrub(&mut new);
            edits.extend((new != *old).then(|| Self::Replace { at: index, step: Box::new(new) }));
        }
        Ok(Self::Group { edits })
    }
}

/// The origin that a step ran on when it was recorded, if that was not the base URL's.
fn origin_at(test: &Test, at: usize, step: &Step) -> Option<String> {
    let frame = step.target.as_ref().and_then(|target| target.frames.last());
    let framed = frame.and_then(|frame| Some(frame.target.fingerprint.as_ref()?.attribute("origin")));
    let arrival =
        |step: &Step| step.leads_to.clone().or(step.path.clone().filter(|_| step.action == crate::Action::Navigate));
    let page = test.steps.iter().take(at).rev().find_map(arrival);
    let origin = framed.and_then(address::origin).or(page.as_deref().and_then(address::origin))?;
    (test.details.base_url.as_deref().and_then(address::origin).as_ref() != Some(&origin)).then_some(origin)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UndoHistory {
    pub undo: Vec<Edit>,
    pub redo: Vec<Edit>,
    /// The id of the edit that would be undone next, while nothing has happened since it was made.
    #[serde(default)]
    pub latest: Option<String>,
}

impl UndoHistory {
    pub fn note(&mut self, id: String, inverse: Edit) {
        self.latest = Some(id);
        self.redo.clear();
        self.undo.push(inverse);
        self.undo.drain(..self.undo.len().saturating_sub(UNDO_DEPTH));
    }

    /// The last edit has been undone, and `inverse` would make it again.
    pub fn undone(&mut self, inverse: Edit) {
        self.latest = None;
        self.undo.pop();
        self.redo.push(inverse);
    }

    /// The last undone edit has been made again, and `inverse` would undo it.
    pub fn redone(&mut self, inverse: Edit) {
        self.latest = None;
        self.redo.pop();
        self.undo.push(inverse);
    }

    /// Recording changed the steps from `at` on, so edits that reach that far no longer fit.
    /// Returns whether there were any.
    pub fn steps_changed(&mut self, at: usize) -> bool {
        let before = self.undo.len() + self.redo.len();
        for edits in [&mut self.undo, &mut self.redo] {
            let stale = |edit: &Edit| edit.last_step().is_some_and(|last| last >= at);
            edits.drain(..edits.iter().rposition(stale).map_or(0, |newest| newest + 1));
        }
        self.latest.take_if(|_| self.undo.is_empty());
        self.undo.len() + self.redo.len() < before
    }
}

impl Edit {
    fn last_step(&self) -> Option<usize> {
        match self {
            Self::Insert { at, .. } => at.checked_sub(1),
            Self::Replace { at, .. } | Self::Delete { at } => Some(*at),
            Self::Move { from, to } => Some(*from.max(to)),
            // Recording may have declared a secret since.
            Self::Details { .. } => Some(usize::MAX),
            Self::Group { edits } => edits.iter().filter_map(Self::last_step).max(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    fn sample() -> Test {
        let steps = json!([
            { "action": "navigate", "path": "https://sso.test/in" },
            { "action": "input", "path": "//input", "value": "tok-12345" },
            { "action": "assert", "path": "//p", "assertionType": "contains", "expected": "is tok-12345" },
        ]);
        Test::read(json!({ "base_url": "http://app.test", "steps": steps })).unwrap()
    }

    #[test]
    fn a_new_secret_leaves_every_step() {
        let (mut test, mut vault) = (sample(), Vault::default());
        let undo = Edit::extract(&test, &mut vault, 1, "TOKEN", true).unwrap().apply(&mut test).unwrap();
        assert!(!test.to_file().contains("tok-12345") && test.to_file().contains("is {{TOKEN}}"));
        assert_eq!(test.details.variables["TOKEN"].origin.as_deref(), Some("https://sso.test"));
        assert_eq!(vault.get("TOKEN").unwrap().expose(), "tok-12345");
        undo.apply(&mut test).unwrap();
        assert_eq!(test, sample());
    }

    #[test]
    fn a_plain_variable_keeps_its_value_as_default() {
        let mut test = sample();
        Edit::extract(&test, &mut Vault::default(), 1, "CODE", false).unwrap().apply(&mut test).unwrap();
        assert_eq!(test.details.variables["CODE"].default.as_deref(), Some("tok-12345"));
        assert!(Edit::extract(&sample(), &mut Vault::default(), 1, "2 words", false).is_err());
    }

    fn edit() -> impl Strategy<Value = Edit> {
        let step = || Box::new(Step::new(crate::Action::Back));
        let single = (0..4, 0..5usize, 0..5usize).prop_map(move |(kind, at, to)| match kind {
            0 => Edit::Insert { at, step: step() },
            1 => Edit::Replace { at, step: step() },
            2 => Edit::Delete { at },
            _ => Edit::Move { from: at, to },
        });
        prop::collection::vec(single, 1..5).prop_map(|edits| Edit::Group { edits })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_edit_is_undone_exactly_or_changes_nothing(edit in edit(), cursor in 0..4usize) {
            let mut test = sample();
            if let Ok(inverse) = edit.clone().apply(&mut test) {
                prop_assert!(edit.shift(cursor) <= test.steps.len());
                inverse.apply(&mut test).unwrap();
            }
            prop_assert_eq!(test, sample());
        }
    }
}
