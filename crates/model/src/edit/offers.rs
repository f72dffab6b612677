//! Keeps what a run offers with its steps through an edit, wherever that moves them.

use super::Edit;
use crate::place::Place;
use crate::run::{Run, StepResult};
use crate::{Step, Test};

struct Offer {
    flow: Option<String>,
    /// Where the edit's indexes put its step. A step with an id is looked for by that.
    place: Option<Place>,
    /// As it was played. Absent for a step of a flow, which the edit does not touch.
    step: Option<Step>,
    result: StepResult,
}

/// A run's heals, drifts and values, taken before an edit.
pub struct Offers {
    offers: Vec<Offer>,
    values: std::collections::BTreeMap<String, String>,
}

impl Edit {
    /// The index that one of the test's own steps has afterwards, unless it is deleted.
    fn index_after(&self, index: usize) -> Option<usize> {
        match self {
            Self::Insert { at, .. } => Some(index + usize::from(*at <= index)),
            Self::Delete { at } => (*at != index).then(|| index - usize::from(*at < index)),
            Self::Move { from, to } if *from == index => Some(*to),
            Self::Move { from, to } => {
                let without = index - usize::from(*from < index);
                Some(without + usize::from(*to <= without))
            }
            Self::Replace { .. } | Self::Details { .. } => Some(index),
            Self::Group { edits } => edits.iter().try_fold(index, |index, edit| edit.index_after(index)),
        }
    }
}

impl Offers {
    pub fn before(edit: &Edit, test: &Test, run: &Run) -> Self {
        let offer = |(flow, place, result): (Option<&str>, Place, &StepResult)| Offer {
            flow: flow.map(str::to_owned),
            step: test.step_or_assertion(&place).filter(|_| flow.is_none()),
            place: match place.in_steps().filter(|_| flow.is_none()) {
                Some(at) => edit.index_after(at).map(Place::step),
                None => Some(place),
            },
            result: result.clone().offer(),
        };
        let offered = run.results().filter(|(.., result)| result.has_offer() || result.drift.is_some());
        Self { offers: offered.map(offer).collect(), values: run.values.clone() }
    }

    /// A run that has no verdict, and the offers for those steps that still do what they did.
    pub fn after(self, test: &Test) -> Run {
        let length = test.steps.len() + test.details.assertions.len();
        let mut run = Run { steps: vec![StepResult::default(); length], values: self.values, ..Run::default() };
        let placed = if self.offers.is_empty() { Vec::new() } else { test.placed_steps() };
        for Offer { flow, place, step, result } in self.offers {
            let id = step.as_ref().and_then(|step| step.options.id.as_ref());
            let by_id = placed.iter().find(|(_, own)| id.is_some() && own.options.id.as_ref() == id);
            let Some(place) = by_id.map(|(place, _)| place.clone()).or(place) else { continue };
            let deed = |step: Step| (step.element(), step.alone().action, step.path, step.effect);
            if flow.is_some() || (step.is_some() && step.map(deed) == test.step_or_assertion(&place).map(deed)) {
                *run.result_mut(flow.as_deref(), &place) = result;
            }
        }
        run
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::{Enclosure, Selection};
    use crate::run::Heal;

    /// The steps are /a, /b, /c and /a again, and each has healed to its number.
    fn heals_after(edit: impl Fn(&Test) -> Edit) -> Vec<String> {
        let mut test =
            Test { steps: ["/a", "/b", "/c", "/a"].map(|path| Step::navigate(path.into())).into(), ..Test::default() };
        test.details.teardown.push(Step::navigate("/end".into()));
        test.raise();
        let healed = |number: usize| StepResult {
            healed: Some(Heal { after: number.to_string(), ..Heal::default() }),
            ..StepResult::default()
        };
        let (run, edit) = (Run { steps: (1..=4).map(healed).collect(), ..Run::default() }, edit(&test));
        let offers = Offers::before(&edit, &test, &run);
        edit.apply_in_lowest_format(&mut test).unwrap();
        let run = offers.after(&test);
        let line = |(_, place, result): (_, Place, &StepResult)| {
            Some(format!("{}={}", place.number(), result.healed.as_ref()?.after))
        };
        run.results().filter_map(line).collect()
    }

    #[test]
    fn heals_follow_their_steps() {
        assert_eq!(heals_after(|_| Edit::Move { from: 3, to: 0 }), ["1=4", "2=1", "3=2", "4=3"]);
        assert_eq!(heals_after(|_| Edit::Delete { at: 1 }), ["1=1", "2=3", "3=4"]);
        let other = || Box::new(Step::navigate("/z".into()));
        assert_eq!(heals_after(|_| Edit::Replace { at: 1, step: other() }), ["1=1", "3=3", "4=4"]);
        let selection = Selection { first: Place::step(1), count: 2 };
        let repeated = heals_after(|test| Edit::enclose(test, &selection, Enclosure::Repeat).unwrap());
        assert_eq!(repeated, ["1=1", "3=4", "2.1=2", "2.2=3"]);
    }

    #[test]
    fn indexes_follow_a_move_in_both_directions() {
        let after = |from, to| (0..4).map(|at| Edit::Move { from, to }.index_after(at).unwrap()).collect::<Vec<_>>();
        assert_eq!([after(0, 2), after(3, 1)], [[2, 0, 1, 3], [0, 2, 3, 1]]);
    }
}
