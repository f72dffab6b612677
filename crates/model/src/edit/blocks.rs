//! Moving some steps into the set-up, the teardown, a handler, a branch or a loop, and out again.

use super::{Edit, invalid};
use crate::place::{List, Place};
use crate::step::{AssertionType, Condition, If, Repeat, Scalar};
use crate::test::Handler;
use crate::{Action, Error, Step, Test};
use serde::{Deserialize, Serialize};

/// Steps that follow each other in one list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub first: Place,
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Enclosure {
    Setup,
    Teardown,
    /// Played whenever the first step's element shows.
    Handler,
    /// A first step that is an assertion becomes the condition. Otherwise, its element must be visible.
    If,
    /// The same while the assertion holds, or else twice.
    Repeat,
    /// Back among the steps around them.
    Steps,
}

impl Selection {
    /// Takes the steps out of the test.
    pub(super) fn take(&self, test: &mut Test) -> Result<Vec<Step>, Error> {
        let (list, start) = (test.list_mut(&self.first)?, self.first.at());
        let end = start.saturating_add(self.count);
        if self.count == 0 || end > list.len() {
            return Err(self.first.sibling(end.saturating_sub(1)).missing());
        }
        if [start, end].iter().any(|at| list.get(*at).is_some_and(|step| matches!(step.action, Action::Dialog { .. })))
        {
            return Err(invalid("Select a dialog's answer together with the step that opens the dialog.".into()));
        }
        Ok(list.drain(start..end).collect())
    }

    pub(super) fn put(&self, test: &mut Test, steps: Vec<Step>) -> Result<(), Error> {
        let (list, at) = (test.list_mut(&self.first)?, self.first.at());
        list.splice(at..at, steps);
        Ok(())
    }
}

fn leading_assertion(steps: &mut Vec<Step>) -> Option<Condition> {
    let is_assertion = matches!(steps.first()?.action, Action::Assert(_));
    is_assertion.then(|| Condition(Box::new(Step { options: Default::default(), ..steps.remove(0) })))
}

impl Edit {
    pub fn enclose(test: &Test, selection: &Selection, enclosure: Enclosure) -> Result<Self, Error> {
        Self::reworked(test, |test| {
            let mut steps = selection.take(test)?;
            let element = steps.first().and_then(Step::element);
            let element =
                || element.clone().ok_or_else(|| invalid("The first of the steps must be on an element.".into()));
            let action = match enclosure {
                Enclosure::Setup => {
                    test.details.setup.extend(steps);
                    return Ok(());
                }
                Enclosure::Teardown => {
                    test.details.teardown.splice(..0, steps);
                    return Ok(());
                }
                Enclosure::Handler => return element().map(|when| test.details.handlers.push(Handler { when, steps })),
                Enclosure::Steps => return release(test, &selection.first, steps),
                Enclosure::If => {
                    let is_visible = || {
                        Ok::<_, Error>(Condition(Box::new(Step::on(
                            Action::assert(AssertionType::Visible, None),
                            element()?,
                        ))))
                    };
                    let condition = leading_assertion(&mut steps).map_or_else(is_visible, Ok)?;
                    Action::If(Box::new(If { condition, then: steps, otherwise: Vec::new() }))
                }
                Enclosure::Repeat => {
                    let condition = leading_assertion(&mut steps);
                    let times = condition.is_none().then(|| Scalar::Number(2.into()));
                    Action::Repeat(Box::new(Repeat { times, condition, steps, ..Repeat::default() }))
                }
            };
            selection.put(test, vec![Step::new(action)])
        })
    }
}

/// Puts steps that were at `from` after the step that held them, or else among the test's own.
fn release(test: &mut Test, from: &Place, steps: Vec<Step>) -> Result<(), Error> {
    let first = match (from.holder(), from.outermost().0) {
        (Some(holder), _) => holder.sibling(holder.at() + 1),
        (None, List::Setup) => Place::step(0),
        (None, List::Steps) => from.clone(),
        (None, _) => Place::step(test.steps.len()),
    };
    Selection { first, count: 0 }.put(test, steps)?;
    test.details.handlers.retain(|handler| !handler.steps.is_empty());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn sample() -> Test {
        let click = |path| json!({ "action": "click", "path": path });
        Test::read(json!({ "steps": [click("//a"), click("//b"), { "action": "dialog", "accept": true }] })).unwrap()
    }

    #[test]
    fn steps_go_into_each_enclosure_and_undo_gives_format_1_back() {
        let expected = [
            (Enclosure::Setup, "Setup step 1"),
            (Enclosure::Teardown, "Teardown step 1"),
            (Enclosure::Handler, "Step 1 of handler 1"),
            (Enclosure::If, "Step 2.1"),
            (Enclosure::Repeat, "Step 2.1"),
        ];
        for (enclosure, place) in expected {
            let mut test = sample();
            let edit = Edit::enclose(&test, &Selection { first: Place::step(1), count: 2 }, enclosure).unwrap();
            let undo = edit.apply_in_lowest_format(&mut test).unwrap();
            let (found, _) =
                test.placed_steps().into_iter().find(|(_, step)| step.path.as_deref() == Some("//b")).unwrap();
            assert_eq!((found.to_string().as_str(), test.details.format), (place, 2));
            undo.apply_in_lowest_format(&mut test).unwrap();
            assert_eq!(test, sample());
        }
    }

    #[test]
    fn a_dialog_stays_with_its_step() {
        let edit = Edit::enclose(&sample(), &Selection { first: Place::step(1), count: 1 }, Enclosure::Setup);
        assert!(edit.unwrap_err().message.contains("together"));
    }
}
