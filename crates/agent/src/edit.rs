//! The `edit` command: one change to a test's steps, and whether it would weaken the test.

use reenact_model::edit::{Edit, Judge, Sighting};
use reenact_model::json::Unknown;
use reenact_model::locator::Element;
use reenact_model::place::{List, Place};
use reenact_model::run::Run;
use reenact_model::secret::Vault;
use reenact_model::test::ClosingAssertion;
use reenact_model::{Code, Error, Step, Test};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    /// Points the step at `element`, and with it every other step on the same one.
    Repoint,
    /// Puts `fields` in as a new step, before `step` or else at the end.
    Insert,
    /// Sets the step's `fields`. A null removes one.
    Update,
    Delete,
    Move,
    /// Takes in the heals of `run`.
    AcceptHeals,
    /// Takes in its heals, and the new effects of the steps that drifted.
    AcceptAll,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditRequest {
    pub test_id: Option<String>,
    /// A test to change in place of a stored one. It comes back changed, and nothing is stored.
    pub test: Option<Value>,
    pub change: Change,
    /// As a run's messages number it: 3, "3.1", "3.else.1", "setup.2", "teardown.1" or "handler1.2".
    pub step: Option<reenact_model::step::Scalar>,
    /// A ref, or an XPath in the top frame.
    pub element: Option<String>,
    pub tab_id: Option<reenact_model::id::TabId>,
    pub fields: Option<Unknown>,
    /// For `move`: its new number in its own list.
    pub to: Option<usize>,
    /// The `run` of a replay's result.
    pub run: Option<Value>,
    /// For a `test` that is given: its owner lets it be weakened.
    #[serde(default)]
    pub may_weaken: bool,
}

/// The element that an edit names, as its page has it.
#[derive(Clone, Debug, Default)]
pub struct Pointed {
    pub element: Element,
    /// The same, found without relying on its text.
    pub holder: Element,
    pub sighting: Sighting,
}

#[derive(Debug)]
pub struct Prepared {
    pub edit: Edit,
    pub test: Test,
    /// How it weakens the test, as a sentence.
    pub objection: Option<String>,
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidRequest, message)
}

fn needed<T>(given: Option<T>, name: &str) -> Result<T, Error> {
    given.ok_or_else(|| invalid(format!("This change needs {name}.")))
}

/// The number by which an edit names a step.
pub fn number_of(place: &Place) -> String {
    match place.outermost().0 {
        List::Setup => format!("setup.{}", place.number()),
        List::Teardown => format!("teardown.{}", place.number()),
        List::Handler(at) => format!("handler{}.{}", at + 1, place.number()),
        List::Steps | List::Then | List::Else | List::Body => place.number(),
    }
}

/// Every step's place, with those of the closing assertions.
pub fn places(test: &Test) -> Vec<Place> {
    let closing = (test.steps.len()..test.all_steps().len()).map(Place::step);
    let (before, after): (Vec<Place>, Vec<Place>) =
        test.placed_steps().into_iter().map(|(place, _)| place).partition(|place| place.outermost().0 <= List::Steps);
    before.into_iter().chain(closing).chain(after).collect()
}

fn changed(test: &Test, edit: &Edit) -> Result<Test, Error> {
    let mut test = test.clone();
    edit.clone().apply_in_lowest_format(&mut test).map(|_| test)
}

fn closing_index(test: &Test, place: &Place) -> Option<usize> {
    place.in_steps()?.checked_sub(test.steps.len())
}

/// The edit that puts a step, or with `None` nothing, in the place of a step or a closing assertion.
fn replacing(test: &Test, place: &Place, step: Option<Step>) -> Result<Edit, Error> {
    let Some(index) = closing_index(test, place) else {
        let at = place.at();
        return step
            .map_or(Edit::Delete { at }, |step| Edit::Replace { at, step: Box::new(step) })
            .in_list_of(place, test);
    };
    let stays =
        |step: Step| ClosingAssertion::of(&step).ok_or_else(|| invalid("A closing assertion stays an assertion."));
    let mut details = test.details.clone();
    details.assertions.splice(index..=index, step.map(stays).transpose()?);
    Ok(Edit::Details { details: Box::new(details) })
}

fn read_step(mut fields: Unknown, pointed: Option<&Pointed>) -> Result<Step, Error> {
    fields.retain(|_, value| !value.is_null());
    if let Some(Pointed { element, holder, .. }) = pointed {
        let checks_text = fields.get("assertionType").is_some_and(|kind| kind == "contains" || kind == "equals");
        let Element { path, target } = if checks_text { holder } else { element };
        fields.extend([("path".to_owned(), json!(path)), ("target".to_owned(), json!(target))]);
    }
    let step =
        Step::read_in(fields.into(), 2).map_err(|reason| invalid(format!("The step is not valid: {reason}.")))?;
    let has_ref = |step: &&Step| {
        json!(step.alone()).to_string().contains("\"ref\":")
            || step.path.as_ref().is_some_and(|path| path.starts_with("ref="))
    };
    if step.with_nested().iter().any(has_ref) {
        return Err(invalid("A ref does not outlast its page. Give it as the edit's own element."));
    }
    reenact_model::test::check_nesting(&step).map(|()| step)
}

impl EditRequest {
    /// `None` if it names no step.
    pub fn place(&self, test: &Test) -> Result<Option<Place>, Error> {
        let Some(number) = self.step.as_ref().map(|step| step.to_string().trim().to_lowercase()) else {
            return Ok(None);
        };
        let end = (self.change == Change::Insert).then(|| Place::step(test.steps.len()));
        let found = places(test).into_iter().chain(end).find(|place| number_of(place) == number);
        found.map(Some).ok_or_else(|| invalid(format!("The test has no step {number}.")))
    }

    pub fn in_words(&self) -> String {
        let step = self.step.as_ref().map_or("a step".into(), |number| format!("step {number}"));
        match self.change {
            Change::Repoint => format!("Point {step} of a test at another element"),
            Change::Insert => "Add a step to a test".into(),
            Change::Update => format!("Change {step} of a test"),
            Change::Delete => format!("Delete {step} of a test"),
            Change::Move => format!("Move {step} of a test"),
            Change::AcceptHeals => "Accept a test's heals".into(),
            Change::AcceptAll => "Accept a test's heals and new effects".into(),
        }
    }

    fn accepting(&self, test: &Test) -> Result<Edit, Error> {
        let mut run: Run =
            reenact_model::json::typed(needed(self.run.clone(), "the run of a replay")?, Code::InvalidRequest)?;
        if run.steps.len() != test.all_steps().len() {
            return Err(invalid("The test has other steps than it had in that run. Replay it again."));
        }
        for result in run.steps.iter_mut().chain(run.inner.iter_mut().map(|inner| &mut inner.result)) {
            result.baseline = None;
            result.effect.take_if(|_| self.change == Change::AcceptHeals);
        }
        let is_own = |place: &Place| test.step_or_assertion(place).is_some();
        let offers: Vec<_> = run
            .results()
            .filter(|(flow, place, result)| flow.is_none() && result.has_offer() && is_own(place))
            .collect();
        if offers.is_empty() {
            return Err(invalid("The replay left nothing to accept in this test's own steps."));
        }
        Edit::accept(test, offers.into_iter().map(|(_, place, result)| (place, result)))
    }

    fn updating(&self, test: &Test, place: &Place, pointed: Option<&Pointed>) -> Result<Edit, Error> {
        let given = needed(self.fields.clone(), "fields")?;
        let old = test.step_or_assertion(place).ok_or_else(|| place.missing())?;
        let mut fields = json!(old).as_object().cloned().unwrap_or_default();
        if given.get("path").is_some_and(|path| fields.get("path") != Some(path)) {
            let frames = old.target.map(|target| target.frames).filter(|frames| !frames.is_empty());
            fields.insert("target".into(), json!(frames.map(|frames| json!({ "frames": frames }))));
        }
        fields.extend(given.clone());
        let step = read_step(fields, pointed)?;
        match given.keys().find(|name| step.unknown.contains_key(*name)) {
            Some(name) => Err(invalid(format!("{name} is not a field of this step."))),
            None => replacing(test, place, Some(step)),
        }
    }

    /// `vault` has the test's secrets.
    pub fn prepare(&self, test: &Test, vault: &Vault, pointed: Option<&Pointed>) -> Result<Prepared, Error> {
        let named = self.place(test)?;
        let place = || needed(named.as_ref(), "step");
        // Of a stored test's run, the browser has only the sender's word.
        let is_healed = self.test.is_some() && matches!(self.change, Change::AcceptHeals | Change::AcceptAll);
        let healed = Sighting { old_is_gone: is_healed, text: String::new() };
        let judge = Judge { test, sighting: pointed.map_or(healed, |pointed| pointed.sighting.clone()) };
        let (edit, objection) = match self.change {
            Change::Repoint => {
                let Pointed { element, holder, .. } = needed(pointed, "a ref or an XPath")?;
                let step = test.step_or_assertion(place()?).filter(|step| step.element().is_some());
                let step = step.ok_or_else(|| invalid("That step has no element."))?;
                let reads_text =
                    matches!(&step.action, reenact_model::Action::Assert(check) if !check.kind.is_about_state());
                (Edit::repoint(test, place()?, if reads_text { holder } else { element })?, None)
            }
            Change::Update => (self.updating(test, place()?, pointed)?, None),
            Change::AcceptHeals | Change::AcceptAll => (self.accepting(test)?, None),
            Change::Insert => {
                let place = named.clone().filter(|place| closing_index(test, place).is_none());
                let (place, step) = (
                    place.unwrap_or(Place::step(test.steps.len())),
                    read_step(needed(self.fields.clone(), "fields")?, pointed)?,
                );
                if let Some(name) = step.unknown.keys().next() {
                    return Err(invalid(format!("{name} is not a field of this step.")));
                }
                let objection = judge.objection_to_insertion(&place, &step);
                (Edit::Insert { at: place.at(), step: Box::new(step) }.in_list_of(&place, test)?, objection)
            }
            Change::Delete => (replacing(test, place()?, None)?, judge.objection_to_taking_out(place()?, "removes")),
            Change::Move => {
                let to = needed(self.to.and_then(|number| number.checked_sub(1)), "to, from 1")?;
                let edit = Edit::Move { from: place()?.at(), to }.in_list_of(place()?, test)?;
                (edit, judge.objection_to_taking_out(place()?, "moves"))
            }
        };
        let reviewed = edit.review(test, vault)?;
        if let Some(name) = reviewed.concealed.first() {
            return Err(invalid(format!("A secret's value is not written into a test. Name it, as {{{{{name}}}}}.")));
        }
        let edit = reviewed.edit;
        let new = changed(test, &edit)?;
        // Format 2 writes some texts otherwise, which is no change.
        let (before, after) = (test.in_format_2(), new.in_format_2());
        let in_place =
            || Judge { test: &before, ..judge }.objection_to_change(&after).filter(|_| self.change != Change::Insert);
        let objection = objection.or_else(in_place).map(|words| format!("This could weaken the test: it {words}."));
        Ok(Prepared { edit, test: new, objection })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prepared(request: Value) -> Result<Prepared, Error> {
        let click =
            json!({ "action": "click", "path": "//a", "target": { "locators": [{ "by": "css", "css": "a" }] } });
        let branch =
            json!({ "action": "if", "condition": { "assertionType": "visible", "path": "//b" }, "then": [click] });
        let assertions = json!([{ "assertionType": "title", "expected": "Done" }]);
        let test = Test::read(json!({ "format": 2, "steps": [click, branch], "assertions": assertions })).unwrap();
        serde_json::from_value::<EditRequest>(request).unwrap().prepare(&test, &Vault::default(), None)
    }

    #[test]
    fn a_new_path_takes_the_place_of_the_old_target_at_any_depth() {
        let Prepared { test, objection, .. } =
            prepared(json!({ "change": "update", "step": "2.1", "fields": { "path": "//i" } })).unwrap();
        let step = test.step_at(&Place::step(1).inner(List::Then, 0)).unwrap();
        assert_eq!((step.path.as_deref(), &step.target, objection), (Some("//i"), &None, None));
    }

    #[test]
    fn what_takes_a_check_away_is_objected_to() {
        let weakening = [
            json!({ "change": "delete", "step": 3 }),
            json!({ "change": "delete", "step": "2.1" }),
            json!({ "change": "move", "step": 1, "to": 2 }),
            json!({ "change": "update", "step": 3, "fields": { "expected": "Oops" } }),
            json!({ "change": "update", "step": 2, "fields": { "then": [] } }),
            json!({ "change": "update", "step": 2, "fields": { "condition": { "assertionType": "visible", "path": "//never" } } }),
            json!({ "change": "insert", "fields": { "action": "navigate", "path": "/done" } }),
        ];
        for request in weakening {
            assert!(prepared(request.clone()).unwrap().objection.is_some(), "{request}");
        }
    }

    #[test]
    fn a_wrong_request_names_its_fault() {
        let fault = |request| prepared(request).unwrap_err().message;
        assert_eq!(fault(json!({ "change": "delete", "step": 9 })), "The test has no step 9.");
        assert_eq!(
            fault(json!({ "change": "acceptHeals", "run": { "steps": [{ "status": "passed" }] } })),
            "The test has other steps than it had in that run. Replay it again."
        );
        assert_eq!(
            fault(json!({ "change": "update", "step": 1, "fields": { "colour": 1 } })),
            "colour is not a field of this step."
        );
        let password = json!({ "action": "input", "path": "//input[@type='password']", "value": "plum-Tiger-88" });
        assert_eq!(
            fault(json!({ "change": "insert", "step": 1, "fields": password })),
            "A secret's value is not written into a test. Name it, as {{PASSWORD}}."
        );
        assert_eq!(fault(json!({ "change": "repoint", "step": 1 })), "This change needs a ref or an XPath.");
    }
}
