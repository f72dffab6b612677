//! Shared flows: the tests that a test calls, and what it needs and stores with them.
//!
//! Each flow is summed up once, however often it is called, so no check takes exponential time.

use crate::place::{List, Place};
use crate::test::{MAX_STEPS, too_many_steps};
use crate::{Action, Code, Error, Step, Test, address, text, variable};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub const DEEPEST_CALL: usize = 32;
/// How many different flows one test may reach.
pub const MOST_FLOWS: usize = 1000;

/// A variable that is used before any step has stored it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    /// The flow that declares it, or else that uses it. `None` is the test itself.
    pub owner: Option<String>,
    pub is_declared: bool,
    /// The step that uses it first, as a sentence starts with it.
    pub used_by: String,
}

/// What a test does with variables, its flows included.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub inputs: Vec<Input>,
    pub stores: BTreeSet<String>,
    /// How many steps it has with its calls written out.
    size: usize,
    /// How deep its calls nest.
    depth: usize,
}

/// An error of a flow, as one of the test that calls it.
pub fn within(flow: &str, error: &Error) -> Error {
    Error::new(error.code, format!("In {flow}: {error}"))
}

/// The last part of the path in a call.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Such as "Step 2 of login.reenact.json".
pub fn step_name(flow: Option<&str>, place: &Place) -> String {
    flow.map_or_else(|| place.to_string(), |flow| format!("{place} of {flow}"))
}

struct Survey<'a> {
    root: &'a Test,
    done: BTreeMap<&'a str, Rc<Summary>>,
    /// The flows that are being summed up, outermost first.
    open: Vec<&'a str>,
    fault: Option<Error>,
}

/// One test's summary while it is being made.
struct Tally<'a> {
    test: &'a Test,
    flow: Option<&'a str>,
    summary: Summary,
    seen: BTreeSet<(String, Option<String>)>,
}

impl Tally<'_> {
    fn need(&mut self, mut input: Input) {
        if !input.is_declared && self.test.details.variables.contains_key(&input.name) {
            input.is_declared = true;
            input.owner = self.flow.map(str::to_owned);
        }
        if !self.summary.stores.contains(&input.name) && self.seen.insert((input.name.clone(), input.owner.clone())) {
            self.summary.inputs.push(input);
        }
    }

    fn read(&mut self, names: Vec<String>, used_by: impl Fn() -> String) {
        for name in names.into_iter().filter(|name| variable::is_name(name)) {
            self.need(Input { name, owner: self.flow.map(str::to_owned), is_declared: false, used_by: used_by() });
        }
    }

    fn read_step(&mut self, step: &Step, place: &Place) {
        let names = if self.test.details.format > 1 { step.names_read() } else { step.names_in_values() };
        let flow = self.flow;
        self.read(names, || step_name(flow, place));
    }
}

impl<'a> Survey<'a> {
    fn test(&mut self, test: &'a Test, flow: Option<&'a str>, is_played: &dyn Fn(&Place) -> bool) -> Summary {
        let mut tally = Tally { test, flow, summary: Summary::default(), seen: BTreeSet::new() };
        if let Some(mut emulation) = test.details.emulate.clone().filter(|_| flow.is_none()) {
            tally.read(emulation.templates_mut().into_iter().flat_map(|text| variable::names(text)).collect(), || {
                "The emulation".into()
            });
        }
        for (list, steps) in test.lists() {
            if let List::Handler(at) = list {
                test.details
                    .handlers
                    .get(at)
                    .into_iter()
                    .for_each(|own| tally.read_step(&own.trigger(), &Place::new(list, 0)));
            }
            let places = steps.iter().enumerate().map(|(at, step)| (Place::new(list, at), step));
            places.filter(|(place, _)| is_played(place)).for_each(|(place, step)| self.step(&mut tally, step, &place));
            let closing =
                (steps.len()..).map(Place::step).zip(&test.details.assertions).filter(|_| list == List::Steps);
            closing
                .filter(|(place, _)| is_played(place))
                .for_each(|(place, own)| tally.read_step(&own.as_step(), &place));
        }
        tally.summary
    }

    fn step(&mut self, tally: &mut Tally<'a>, step: &'a Step, place: &Place) {
        if step.disabled {
            return;
        }
        tally.summary.size = tally.summary.size.saturating_add(1);
        [step].into_iter().chain(step.action.condition()).for_each(|step| tally.read_step(step, place));
        tally.summary.stores.extend(step.action.stores().into_iter().cloned());
        for (list, steps) in step.action.blocks() {
            steps.iter().enumerate().for_each(|(at, inner)| self.step(tally, inner, &place.inner(list, at)));
        }
        let Action::Call(call) = &step.action else { return };
        match self.called(&call.test) {
            Ok(called) => {
                called
                    .inputs
                    .iter()
                    .filter(|input| !call.with.contains_key(&input.name))
                    .for_each(|input| tally.need(input.clone()));
                let own = &mut tally.summary;
                own.stores.extend(called.stores.iter().cloned());
                own.size = own.size.saturating_add(called.size);
                own.depth = own.depth.max(called.depth + 1);
            }
            Err(error) => {
                self.fault.get_or_insert_with(|| {
                    Error::new(error.code, format!("{}: {error}", step_name(tally.flow, place)))
                });
            }
        }
    }

    fn called(&mut self, name: &'a str) -> Result<Rc<Summary>, Error> {
        if let Some(at) = self.open.iter().position(|open| *open == name) {
            let circle = [&self.open[at..], &[name]].concat().join(", which calls ");
            return Err(Error::new(Code::InvalidTest, format!("the calls go in a circle: {circle}.")));
        }
        let missing =
            || Error::new(Code::NoSuchTest, format!("there is no flow {} to call.", text::shorten(name, 200)));
        let flow = self.root.details.flows.get(name).ok_or_else(missing)?;
        if self.open.len() + self.done.get(name).map_or(0, |done| done.depth) >= DEEPEST_CALL {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("calls nest deeper than the limit of {DEEPEST_CALL}."),
            ));
        }
        if let Some(done) = self.done.get(name) {
            return Ok(done.clone());
        }
        self.open.push(name);
        let summary = Rc::new(self.test(flow, Some(name), &|_| true));
        self.open.pop();
        self.done.insert(name, summary.clone());
        Ok(summary)
    }
}

impl Test {
    /// The names in its own calls, disabled ones included.
    pub fn calls(&self) -> BTreeSet<String> {
        let called = |(_, step): (Place, &Step)| {
            if let Action::Call(call) = &step.action { Some(call.test.clone()) } else { None }
        };
        self.placed_steps().into_iter().filter_map(called).collect()
    }

    pub fn rename_calls(&mut self, mut rename: impl FnMut(&str) -> String) {
        self.change_every_step(&mut |step| {
            if let Action::Call(call) = &mut step.action {
                call.test = rename(&call.test);
            }
        });
    }

    /// The names that it or its flows call, and that have no flow yet.
    pub fn unlinked_calls(&self) -> BTreeSet<String> {
        let all = [self].into_iter().chain(self.details.flows.values()).flat_map(Self::calls);
        all.filter(|name| !self.details.flows.contains_key(name)).collect()
    }

    /// Takes in the test that a call names.
    pub fn link(&mut self, name: String, mut flow: Self) -> Result<(), Error> {
        if self.details.flows.len() >= MOST_FLOWS {
            return Err(Error::new(Code::LimitExceeded, "A test reaches at most 1,000 different flows."));
        }
        for (inner_name, inner) in std::mem::take(&mut flow.details.flows) {
            self.details.flows.entry(inner_name).or_insert(inner);
        }
        self.details.flows.insert(name, flow);
        Ok(())
    }

    /// The flow with this name, or without one the test itself.
    pub fn flow(&self, name: Option<&str>) -> &Self {
        name.and_then(|name| self.details.flows.get(name)).unwrap_or(self)
    }

    /// Has it and its flows on the same site play against another, to which their secrets move too.
    pub fn rebase(&mut self, base: &str) {
        let old = self.details.base_url.as_deref().and_then(address::origin);
        let is_on_old_site = |flow: &&mut Self| flow.details.base_url.as_deref().and_then(address::origin) == old;
        self.details.flows.values_mut().filter(is_on_old_site).for_each(|flow| flow.rebase(base));
        self.details.base_url = Some(base.to_owned());
        for variable in self.details.variables.values_mut() {
            variable.origin.take_if(|origin| address::origin(origin) == old);
        }
    }

    fn survey(&self, flow: Option<&str>, is_played: &dyn Fn(&Place) -> bool) -> (Summary, Option<Error>) {
        let mut survey = Survey { root: self, done: BTreeMap::new(), open: flow.into_iter().collect(), fault: None };
        (survey.test(self.flow(flow), flow, is_played), survey.fault)
    }

    /// Of one of its flows, or without a name of itself. A call that cannot be followed is left out.
    pub fn summary(&self, flow: Option<&str>) -> Summary {
        self.survey(flow, &|_| true).0
    }

    pub fn inputs(&self) -> Vec<Input> {
        self.summary(None).inputs
    }

    /// The summary of the steps of its own lists that are played. It fails if a call among them cannot be followed.
    pub fn check_calls(&self, is_played: &dyn Fn(&Place) -> bool) -> Result<Summary, Error> {
        match self.survey(None, is_played) {
            (_, Some(fault)) => Err(fault),
            (summary, None) if summary.size > MAX_STEPS && summary.depth > 0 => {
                let message = format!("With its calls written out, this test is too long. {}", too_many_steps());
                Err(Error::new(Code::LimitExceeded, message))
            }
            (summary, None) => Ok(summary),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn call(name: impl ToString) -> Value {
        json!({ "action": "call", "test": name.to_string() })
    }

    fn linked(steps: Value, flows: Value) -> Test {
        Test::read(json!({ "format": 2, "steps": steps, "flows": flows })).unwrap()
    }

    /// Each of `length` flows calls the next `width` times.
    fn chain(length: usize, width: usize) -> Result<Summary, Error> {
        let flow = |at: usize| {
            (at.to_string(), json!({ "format": 2, "steps": vec![call(at + 1); if at < length { width } else { 0 }] }))
        };
        linked(json!([call(1)]), (1..=length).map(flow).collect()).check_calls(&|_| true)
    }

    #[test]
    fn calls_nest_32_deep_and_never_expand_without_bound() {
        assert!(chain(32, 1).is_ok());
        assert!(chain(33, 1).unwrap_err().message.contains("Step 1 of 32: calls nest deeper"));
        assert_eq!(chain(32, 50).unwrap_err().code, Code::LimitExceeded);
    }

    #[test]
    fn a_missing_flow_and_a_circle_name_their_step() {
        let flows = json!({ "a": { "format": 2, "steps": [{ "action": "back" }, call("b")] }, "b": { "format": 2, "steps": [call("a")] } });
        let fault = |name| linked(json!([call(name)]), flows.clone()).check_calls(&|_| true).unwrap_err().message;
        assert_eq!(fault("a"), "Step 1 of b: the calls go in a circle: a, which calls b, which calls a.");
        assert_eq!(fault("c"), "Step 1: there is no flow c to call.");
    }

    #[test]
    fn a_test_needs_what_neither_it_nor_a_flow_has_stored_or_passed() {
        let open = |name: &str| json!({ "action": "navigate", "path": format!("/{{{{{name}}}}}") });
        let flow =
            json!({ "format": 2, "steps": [open("A"), open("B"), { "action": "store", "name": "C", "value": 1 }] });
        let steps = json!([{ "action": "call", "test": "a", "with": { "A": "{{D}}" } }, open("C"), open("$uuid")]);
        let inputs = linked(steps, json!({ "a": flow })).inputs();
        let found: Vec<_> = inputs.iter().map(|input| (input.name.as_str(), input.used_by.as_str())).collect();
        assert_eq!(found, [("D", "Step 1"), ("B", "Step 2 of a")]);
    }
}
