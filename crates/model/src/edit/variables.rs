//! Turning a step's value into a variable, and storing a value that the page made.

use super::{Edit, invalid, origin_at};
use crate::advice::Offer;
use crate::place::Place;
use crate::secret::{Secret, Vault, conceal};
use crate::step::page_texts;
use crate::variable::builtin::made_unique;
use crate::variable::generalise::{Known, adopt, known_values};
use crate::variable::{self, Part, Variable};
use crate::{Action, Error, Step, Test};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extraction {
    Variable,
    /// A variable whose default is another text in each run.
    Unique,
    Secret,
}

/// The texts that a step knows its page by.
fn landmarks(step: &Step) -> impl Iterator<Item = String> {
    let name = step.target.as_ref().and_then(|target| Some(target.fingerprint.as_ref()?.name.clone()));
    let addresses = step.path.iter().filter(|_| step.action.has_address()).chain(&step.leads_to);
    name.into_iter().chain(addresses.flat_map(|address| address.split('/').map(str::to_owned)))
}

/// Has every step after the one with this id use the variable. What the page had before that step is the app's own,
/// such as `/admin/` beside the user "admin".
pub(super) fn use_after(test: &mut Test, id: Option<&String>, known: &Known) {
    let (mut is_later, mut earlier) = (false, BTreeSet::new());
    test.change_every_step(&mut |step| {
        if !is_later {
            earlier.extend(landmarks(step));
            is_later = step.options.id.as_ref() == id;
            return;
        }
        let is_apps = landmarks(step)
            .any(|text| earlier.contains(&text) && known.put_in(&mut text.clone(), variable::spelling::Syntax::Text));
        let (path, target) = (step.path.clone(), step.target.clone());
        known.put_in_step(step);
        if is_apps {
            step.path = path;
            step.target = target;
        }
    });
}

/// Puts a variable in the place of a step's one value, and returns that value.
pub(super) fn take_value(step: &mut Step, name: &str) -> Result<String, Error> {
    let mut templates = step.templates_mut();
    let [template] = templates.as_mut_slice() else {
        return Err(invalid("This step has no single value to turn into a variable.".into()));
    };
    let [Part::Text(value)] = &variable::parts(template)[..] else {
        return Err(invalid("This value is empty, or already holds a variable.".into()));
    };
    **template = variable::reference(name);
    Ok(value.clone())
}

fn check_unused(test: &Test, name: &str) -> Result<(), Error> {
    let is_stored = test.placed_steps().iter().any(|(_, step)| step.action.stores().iter().any(|own| *own == name));
    match is_stored || test.details.variables.contains_key(name) {
        true => Err(invalid(format!("There is a variable {name} already. Choose another name."))),
        false => Ok(()),
    }
}

impl Edit {
    /// Turns a step's value into a variable, there and wherever a later step has that text. A secret goes into the
    /// vault, and out of every step.
    pub fn extract(test: &Test, vault: &mut Vault, place: &Place, name: &str, how: Extraction) -> Result<Self, Error> {
        Self::reworked(test, |test| {
            check_unused(test, name)?;
            let origin = origin_at(test, place.in_steps().unwrap_or(0), test.step_at(place)?);
            let step = test.step_at_mut(place)?;
            // A default is written into the file.
            let is_secret = how == Extraction::Secret || conceal::kind_of(step).is_some();
            let (is_address, id) = (step.action.has_address(), step.options.id.clone());
            if how == Extraction::Unique
                && (is_secret || !matches!(step.action, Action::Input { .. } | Action::Dialog { .. } | Action::Call(_)))
            {
                return Err(invalid("Only a text that is typed, and is no secret, can be made unique.".into()));
            }
            let value = take_value(step, name)?;
            if is_secret {
                test.details
                    .variables
                    .insert(name.to_owned(), Variable { secret: true, origin, ..Variable::default() });
                vault.insert(name.to_owned(), Secret::new(value));
                test.change_every_step(&mut |step| vault.scrub(step));
                return Ok(());
            }
            let default = if how == Extraction::Unique { made_unique(&value) } else { variable::escape(&value) };
            test.details.variables.insert(name.to_owned(), Variable { default: Some(default), ..Variable::default() });
            if !is_address {
                use_after(test, id.as_ref(), &Known { text: value, name: name.to_owned() });
            }
            Ok(())
        })
    }

    /// Adds the step that stores a value, and has the later steps use it.
    pub fn store_made(test: &Test, Offer { made, name, .. }: &Offer) -> Result<Self, Error> {
        Self::reworked(test, |test| {
            check_unused(test, name)?;
            let (mut step, known) = (made.step(name), Known { text: made.value.clone(), name: name.clone() });
            adopt(&mut step, &known_values(test, &BTreeMap::new()), 2);
            // Its element must not be found by the value that is still to be read.
            if let Some(target) = &mut step.target {
                target.locators.retain(|locator| {
                    !locator.clone().texts_mut().into_iter().any(|(syntax, text)| known.put_in(text, syntax))
                });
            }
            if step.target.as_ref().is_some_and(|target| target.locators.is_empty())
                && page_texts(&mut step.clone()).into_iter().take(1).any(|(syntax, path)| known.put_in(path, syntax))
            {
                return Err(invalid(
                    "Only that value tells its element apart. Add a step that stores it from another.".into(),
                ));
            }
            Self::Insert { at: made.at, step: Box::new(step) }.apply(test)?;
            test.give_ids();
            let id = test.step_at(&Place::step(made.at))?.options.id.clone();
            let mut is_later = false;
            test.change_every_step(&mut |step| {
                if is_later {
                    known.put_in_step(step);
                }
                is_later |= step.options.id == id;
            });
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn sample() -> Test {
        let steps = json!([
            { "action": "navigate", "path": "https://sso.test/admin/in" },
            { "action": "input", "path": "//input", "value": "tok-12345" },
            { "action": "assert", "path": "//p", "assertionType": "contains", "expected": "is tok-12345" },
            { "action": "input", "path": "//input", "value": "admin" },
            { "action": "navigate", "path": "/admin/users" },
            { "action": "click", "path": "//tr[td='admin']//a" },
        ]);
        Test::read(json!({ "base_url": "http://app.test", "steps": steps })).unwrap()
    }

    /// The test after the edit, which is undone exactly.
    fn extracted(at: usize, how: Extraction, vault: &mut Vault) -> Value {
        let mut test = sample();
        let undo =
            Edit::extract(&test, vault, &Place::step(at), "V", how).unwrap().apply_in_lowest_format(&mut test).unwrap();
        let file = json!(test);
        undo.apply_in_lowest_format(&mut test).unwrap();
        assert_eq!(test, sample());
        file
    }

    #[test]
    fn a_new_secret_leaves_every_step() {
        let mut vault = Vault::default();
        let file = extracted(1, Extraction::Secret, &mut vault);
        assert!(!file.to_string().contains("tok-12345") && file["steps"][2]["expected"] == "is {{V}}");
        assert_eq!(
            (&file["variables"]["V"]["origin"], vault.get("V").unwrap().expose()),
            (&json!("https://sso.test"), "tok-12345")
        );
    }

    #[test]
    fn a_variable_takes_the_place_of_every_later_use_in_the_lowest_format() {
        let file = extracted(1, Extraction::Variable, &mut Vault::default());
        assert_eq!(
            [&file["format"], &file["variables"]["V"]["default"], &file["steps"][2]["expected"]],
            [&json!(1), &json!("tok-12345"), &json!("is {{V}}")]
        );
        let file = extracted(3, Extraction::Unique, &mut Vault::default());
        assert_eq!((&file["format"], &file["variables"]["V"]["default"]), (&json!(2), &json!("admin{{$unique}}")));
        assert_eq!(
            (&file["steps"][4]["path"], &file["steps"][5]["path"]),
            (&json!("/admin/users"), &json!("//tr[td='{{V}}']//a"))
        );
        assert!(
            Edit::extract(&sample(), &mut Vault::default(), &Place::step(1), "2 words", Extraction::Variable).is_err()
        );
    }
}
