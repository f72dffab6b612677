//! Copying steps from one test into another.

use super::{Edit, Selection};
use crate::place::Place;
use crate::test::Details;
use crate::{Error, Step, Test};

impl Test {
    /// A test of just these steps, with the variables that they read and the flows and resources that it holds itself.
    pub fn excerpt(&self, places: &[Place]) -> Result<Self, Error> {
        let whole = self.in_format_2();
        let step = |place: &Place| whole.step_or_assertion(place).ok_or_else(|| place.missing());
        let steps: Vec<Step> = places.iter().map(step).collect::<Result<_, _>>()?;
        let read: Vec<String> = steps.iter().flat_map(Step::with_nested).flat_map(Step::names_read).collect();
        let Details { id, mut variables, flows, resources, .. } = whole.details.clone();
        variables.retain(|name, _| read.contains(name));
        Ok(Self { details: Details { format: 2, id, variables, flows, resources, ..Details::default() }, steps })
    }
}

impl Edit {
    /// Puts an excerpt's steps before `at`. The test keeps its own variables where both have one of a name.
    pub fn paste(test: &Test, at: &Place, mut excerpt: Test) -> Result<Self, Error> {
        excerpt.change_every_step(&mut |step| step.options.id = None);
        let calls = !excerpt.calls().is_empty();
        let uses_keywords = excerpt.every_step().iter().any(|step| matches!(step.action, crate::Action::Keyword(_)));
        let Test { details: brought, steps } = excerpt;
        Self::reworked(test, |test| {
            if at.at() > test.list_mut(at)?.len() {
                return Err(at.missing());
            }
            for (name, variable) in brought.variables {
                test.details.variables.entry(name).or_insert(variable);
            }
            for (name, flow) in brought.flows.into_iter().filter(|_| calls) {
                test.details.flows.entry(name).or_insert(flow);
            }
            for (name, text) in brought.resources.into_iter().filter(|_| uses_keywords) {
                test.details.resources.entry(name).or_insert(text);
            }
            Selection { first: at.clone(), count: 0 }.put(test, steps)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn pasted_steps_bring_their_variables_and_no_others() {
        let typing = |name: &str| json!({ "action": "input", "path": "//input", "value": format!("{{{{{name}}}}}") });
        let variables =
            json!({ "USER": { "default": "kim" }, "PIN": { "secret": true }, "CITY": { "default": "Oslo" } });
        let steps = [typing("USER"), typing("CITY"), typing("PIN")];
        let source = Test::read(json!({ "variables": variables, "steps": steps })).unwrap();
        let own = json!({ "variables": { "USER": { "default": "lee" } }, "steps": [{ "action": "back" }] });
        let mut target = Test::read(own).unwrap();
        let excerpt = source.excerpt(&[Place::step(0), Place::step(2)]).unwrap();
        assert!(Edit::paste(&target, &Place::step(2), excerpt.clone()).is_err());
        Edit::paste(&target, &Place::step(0), excerpt).unwrap().apply_in_lowest_format(&mut target).unwrap();
        assert_eq!((target.details.format, target.steps.len(), &target.steps[1]), (1, 3, &source.steps[2]));
        assert_eq!(json!(target.details.variables), json!({ "PIN": { "secret": true }, "USER": { "default": "lee" } }));
    }
}
