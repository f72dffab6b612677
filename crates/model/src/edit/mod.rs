//! Changes to a test by hand. Applying one gives the edit that undoes it.

mod blocks;
mod clipboard;
mod flows;
mod format;
mod offers;
mod review;
mod variables;
mod weakening;

pub use blocks::{Enclosure, Selection};
pub use flows::NewFlow;
pub use offers::Offers;
pub use variables::Extraction;
pub use weakening::{Judge, Sighting};

use crate::effect::FactKind;
use crate::locator::Element;
use crate::place::Place;
use crate::run::{Heal, Run, StepResult};
use crate::secret::Vault;
use crate::step::Choice;
use crate::test::{Details, MAX_STEPS, TestType, too_many_steps};
use crate::{Action, Code, Error, Step, Test, address};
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
        let format = test.details.format;
        let valid =
            |step: &Step| step.check_in(format).map_err(|reason| invalid(format!("This step is not valid: {reason}.")));
        match self {
            Self::Insert { at, .. } if at > test.steps.len() => Err(no_step(at)),
            Self::Insert { .. } if test.steps.len() >= MAX_STEPS => Err(too_many_steps()),
            Self::Insert { at, step } => {
                valid(&step)?;
                test.steps.insert(at, *step);
                Ok(Self::Delete { at })
            }
            Self::Replace { at, mut step } => {
                valid(&step)?;
                let old = test.steps.get_mut(at).ok_or_else(|| no_step(at))?;
                step.options.id = step.options.id.take().or(old.options.id.clone());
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
                (details.id, details.format) = (test.details.id.clone(), test.details.format);
                details.check()?;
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
            Self::Details { details } => {
                let Details { setup, teardown, handlers, .. } = &mut **details;
                let of_handlers = handlers.iter_mut().flat_map(|handler| &mut handler.steps);
                setup.iter_mut().chain(teardown).chain(of_handlers).for_each(|step| vault.scrub(step));
            }
            Self::Delete { .. } | Self::Move { .. } => {}
        }
    }

    /// Whether a replay after the edit could go otherwise than one before it.
    pub fn changes_playback(&self, test: &Test) -> bool {
        let played = |details: &Details| {
            let Details { base_url, viewport, variables, assertions, chaos_config, security_config, .. } =
                details.clone();
            let mode =
                Some(details.test_type).filter(|kind| [TestType::Accessibility, TestType::Security].contains(kind));
            let Details { setup, teardown, handlers, skip, emulate, page_errors, .. } = details.clone();
            let around_steps = (setup, teardown, handlers, skip, emulate, page_errors);
            (mode, base_url, viewport, variables, assertions, chaos_config, security_config, around_steps)
        };
        match self {
            Self::Replace { at, step } => test.steps.get(*at) != Some(step),
            Self::Details { details } => played(details) != played(&test.details),
            Self::Insert { .. } | Self::Delete { .. } | Self::Move { .. } => true,
            Self::Group { edits } => edits.iter().any(|edit| edit.changes_playback(test)),
        }
    }

    /// The edit that makes `new` of `old`.
    pub fn between(old: &Test, new: Test) -> Self {
        let Test { details, mut steps } = new;
        let mut edits = Vec::from_iter((details != old.details).then(|| Self::Details { details: Box::new(details) }));
        if steps.len() == old.steps.len() {
            let changed = steps.into_iter().enumerate().filter(|(at, step)| *step != old.steps[*at]);
            edits.extend(changed.map(|(at, step)| Self::Replace { at, step: Box::new(step) }));
            return Self::Group { edits };
        }
        let start = old.steps.iter().zip(&steps).take_while(|(a, b)| a == b).count();
        let end = old.steps[start..].iter().rev().zip(steps[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        edits.extend((start..old.steps.len() - end).rev().map(|at| Self::Delete { at }));
        steps.truncate(steps.len() - end);
        edits.extend(
            steps.into_iter().enumerate().skip(start).map(|(at, step)| Self::Insert { at, step: Box::new(step) }),
        );
        Self::Group { edits }
    }

    /// Makes an edit of the list that `place` is in one of the whole test.
    pub fn in_list_of(self, place: &Place, test: &Test) -> Result<Self, Error> {
        if place.in_steps().is_some() {
            return Ok(self);
        }
        Self::reworked(test, |test| {
            let list = test.list_mut(place)?;
            let mut own = Test { details: Details { format: 2, ..Details::default() }, steps: std::mem::take(list) };
            self.apply(&mut own)?;
            *list = own.steps;
            Ok(())
        })
    }

    /// Points a step at another element, and with it every other step on the same one.
    pub fn repoint(test: &Test, place: &Place, element: &Element) -> Result<Self, Error> {
        let identity = |step: &Step| {
            let Element { path, target } = step.element()?;
            let frames: Vec<String> = target.frames.into_iter().map(|frame| frame.path).collect();
            Some((frames, target.locators.into_iter().next().ok_or(path)))
        };
        let (mut new, own) = (test.clone(), test.step_at(place).ok().and_then(identity));
        let others = test.placed_steps().into_iter().filter(|(_, step)| own.is_some() && identity(step) == own);
        for place in others.map(|(place, _)| place).chain([place.clone()]) {
            new.change_step(&place, &mut |step| {
                retarget(step, Heal { element: Some(element.clone()), ..Heal::default() })
            })?;
        }
        Ok(Self::between(test, new))
    }

    /// Takes the heals, new effects and baselines of some results into the test.
    pub fn accept<'a>(test: &Test, results: impl IntoIterator<Item = (Place, &'a StepResult)>) -> Result<Self, Error> {
        let mut new = test.clone();
        for (place, result) in results {
            new.change_step(&place, &mut |step| accept(step, result))?;
        }
        Ok(Self::between(test, new))
    }

    /// Gives the steps of a test the locators that a run learned for them, if it learned any. `flow` is the name that
    /// the run called it by.
    pub fn learn(test: &Test, flow: Option<&str>, run: &Run) -> Option<Self> {
        let mut new = test.clone();
        for (_, place, result) in run.results().filter(|(own, ..)| *own == flow) {
            let Some(found) = &result.learned else { continue };
            new.change_step(&place, &mut |step| retarget(step, found.clone())).ok()?;
        }
        (new != *test).then(|| Self::between(test, new))
    }
}

/// Points a step at the element that was found, and a drag at the destination.
fn retarget(step: &mut Step, Heal { element, destination, .. }: Heal) {
    if let Some(element) = element {
        // Other tools record a choice in a list as typing.
        if let (Action::Input { value, by, .. }, Some("select")) =
            (&step.action, element.target.fingerprint.as_ref().map(|print| print.tag.as_str()))
        {
            step.action = Action::Select { value: Choice::One(value.clone()), by: *by, group: None };
        }
        step.set_element(element);
    }
    if let (Action::Drag(drag), Some(to)) = (&mut step.action, destination) {
        drag.to = Some(to);
    }
}

fn accept(step: &mut Step, result: &StepResult) {
    retarget(step, result.healed.clone().unwrap_or_default());
    if let Some(effect) = &result.effect {
        step.effect = Some(effect.clone());
        step.unknown.shift_remove("effect");
        step.leads_to.take_if(|_| !effect.iter().any(|fact| matches!(fact.kind, FactKind::Loads { .. })));
    }
    if let (Action::Assert(assertion), Some(content)) = (&mut step.action, &result.baseline) {
        assertion.baseline.get_or_insert_default().content = Some(content.clone());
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
