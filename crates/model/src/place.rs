//! Where a step is in its test, which may be in the set-up, a handler, a branch or a loop.

use crate::{Action, Code, Error, Step, Test};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A list of steps: one of a test's own, or one that a step holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    Setup,
    /// The closing assertions count on from the last of these.
    Steps,
    Teardown,
    Handler(usize),
    Then,
    Else,
    Body,
}

impl List {
    /// The reason why a step is not valid, as that of the step or the test that holds it.
    pub fn fault(self, at: usize, reason: &str) -> String {
        let name = match self {
            Self::Then => "then",
            Self::Else => "else",
            _ => "its steps",
        };
        format!("in step {} of {name}, {reason}", at + 1)
    }
}

/// The way to a step from the test, with an index from 0 in each list. It is never empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Place(Vec<(List, usize)>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a step's index, or a list of lists and indexes")]
enum Written {
    /// Among the test's own steps.
    Index(usize),
    Way(Vec<(List, usize)>),
}

impl TryFrom<Written> for Place {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::Index(at) => Ok(Self::step(at)),
            Written::Way(way) if way.is_empty() => Err("a place needs a list and an index"),
            Written::Way(way) => Ok(Self(way)),
        }
    }
}

impl Default for Place {
    fn default() -> Self {
        Self::step(0)
    }
}

impl Place {
    pub fn new(list: List, at: usize) -> Self {
        Self(vec![(list, at)])
    }

    pub fn step(at: usize) -> Self {
        Self::new(List::Steps, at)
    }

    pub fn inner(&self, list: List, at: usize) -> Self {
        Self([self.0.as_slice(), &[(list, at)]].concat())
    }

    /// Another place in the same list.
    pub fn sibling(&self, at: usize) -> Self {
        let mut way = self.0.clone();
        way.last_mut().into_iter().for_each(|last| last.1 = at);
        Self(way)
    }

    /// The place of the step that holds it.
    pub fn holder(&self) -> Option<Self> {
        Self::try_from(Written::Way(self.0.split_last()?.1.to_vec())).ok()
    }

    pub fn depth(&self) -> usize {
        self.0.len() - 1
    }

    /// The list that it is directly in.
    pub fn list(&self) -> List {
        self.0.last().map_or(List::Steps, |(list, _)| *list)
    }

    /// Its index in its own list.
    pub fn at(&self) -> usize {
        self.0.last().map_or(0, |(_, at)| *at)
    }

    /// The test's own list that it is in, and the index there of the step that it is or is inside.
    pub fn outermost(&self) -> (List, usize) {
        self.0.first().copied().unwrap_or((List::Steps, 0))
    }

    /// Its index, if it is directly among the test's steps.
    pub fn in_steps(&self) -> Option<usize> {
        if let [(List::Steps, at)] = self.0.as_slice() { Some(*at) } else { None }
    }

    /// Such as "3", "3.1" or "3.else.1".
    pub fn number(&self) -> String {
        let part = |(list, at): &(List, usize)| {
            format!("{}{}", if *list == List::Else { "else." } else { "" }, at.saturating_add(1))
        };
        self.0.iter().map(part).collect::<Vec<_>>().join(".")
    }

    pub fn missing(&self) -> Error {
        Error::new(Code::InvalidRequest, format!("The test has no {}.", crate::text::lower_first(&self.to_string())))
    }
}

/// As a sentence starts with it: "Step 3.1", "Teardown step 2".
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.outermost().0 {
            List::Setup => write!(formatter, "Setup step {}", self.number()),
            List::Teardown => write!(formatter, "Teardown step {}", self.number()),
            List::Handler(at) => write!(formatter, "Step {} of handler {}", self.number(), at.saturating_add(1)),
            List::Steps | List::Then | List::Else | List::Body => write!(formatter, "Step {}", self.number()),
        }
    }
}

fn block_mut(step: &mut Step, list: List) -> Option<&mut Vec<Step>> {
    match (&mut step.action, list) {
        (Action::If(branch), List::Then) => Some(&mut branch.then),
        (Action::If(branch), List::Else) => Some(&mut branch.otherwise),
        (Action::Repeat(repeat), List::Body) => Some(&mut repeat.steps),
        _ => None,
    }
}

fn collect<'a>(place: Place, step: &'a Step, all: &mut Vec<(Place, &'a Step)>) {
    all.push((place.clone(), step));
    for (list, steps) in step.action.blocks() {
        steps.iter().enumerate().for_each(|(at, inner)| collect(place.inner(list, at), inner, all));
    }
}

impl Test {
    /// Its own lists, in the order in which they are played. The handlers come last.
    pub fn lists(&self) -> Vec<(List, &Vec<Step>)> {
        let handlers =
            self.details.handlers.iter().enumerate().map(|(at, handler)| (List::Handler(at), &handler.steps));
        let own =
            [(List::Setup, &self.details.setup), (List::Steps, &self.steps), (List::Teardown, &self.details.teardown)];
        own.into_iter().chain(handlers).collect()
    }

    /// The steps of all its lists at any depth, without conditions and closing assertions.
    pub fn placed_steps(&self) -> Vec<(Place, &Step)> {
        let mut all = Vec::new();
        for (list, steps) in self.lists() {
            steps.iter().enumerate().for_each(|(at, step)| collect(Place::new(list, at), step, &mut all));
        }
        all
    }

    pub fn step_at(&self, place: &Place) -> Result<&Step, Error> {
        let (mut lists, mut found) = (self.lists(), None);
        for (list, at) in &place.0 {
            found = lists.iter().find(|(own, _)| own == list).and_then(|(_, steps)| steps.get(*at));
            lists = found.map(|step| step.action.blocks()).unwrap_or_default();
        }
        found.ok_or_else(|| place.missing())
    }

    /// A step, or a closing assertion as a step.
    pub fn step_or_assertion(&self, place: &Place) -> Option<Step> {
        let closing = || self.details.assertions.get(place.in_steps()?.checked_sub(self.steps.len())?);
        self.step_at(place).ok().cloned().or_else(|| closing().map(|assertion| assertion.as_step()))
    }

    /// The list that a place is in.
    pub fn list_mut(&mut self, place: &Place) -> Result<&mut Vec<Step>, Error> {
        let outermost = match place.outermost().0 {
            List::Setup => Some(&mut self.details.setup),
            List::Steps => Some(&mut self.steps),
            List::Teardown => Some(&mut self.details.teardown),
            List::Handler(at) => self.details.handlers.get_mut(at).map(|handler| &mut handler.steps),
            List::Then | List::Else | List::Body => None,
        };
        let inner = |steps| {
            place
                .0
                .windows(2)
                .try_fold(steps, |steps: &mut Vec<Step>, hop| block_mut(steps.get_mut(hop[0].1)?, hop[1].0))
        };
        outermost.and_then(inner).ok_or_else(|| place.missing())
    }

    pub fn step_at_mut(&mut self, place: &Place) -> Result<&mut Step, Error> {
        self.list_mut(place)?.get_mut(place.at()).ok_or_else(|| place.missing())
    }

    /// Changes a step or a closing assertion.
    pub fn change_step(&mut self, place: &Place, change: &mut impl FnMut(&mut Step)) -> Result<(), Error> {
        let closing = place.in_steps().and_then(|at| at.checked_sub(self.steps.len()));
        match closing.and_then(|at| self.details.assertions.get_mut(at)) {
            Some(assertion) => assertion.change(change),
            None => change(self.step_at_mut(place)?),
        }
        Ok(())
    }

    /// Every step that it holds at any depth, with conditions, closing assertions and what its handlers wait for.
    pub fn every_step(&self) -> Vec<Step> {
        self.outer_steps().iter().flat_map(Step::with_nested).map(Step::alone).collect()
    }

    /// The steps of its own lists in order, with the closing assertions and what its handlers wait for.
    pub fn outer_steps(&self) -> Vec<Step> {
        let handlers =
            self.details.handlers.iter().flat_map(|handler| [vec![handler.trigger()], handler.steps.clone()].concat());
        [self.details.setup.clone(), self.all_steps(), self.details.teardown.clone(), handlers.collect()].concat()
    }

    /// Changes what `every_step` lists, in that order.
    pub fn change_every_step(&mut self, change: &mut impl FnMut(&mut Step)) {
        let details = &mut self.details;
        details.setup.iter_mut().chain(&mut self.steps).for_each(|step| step.change_with_nested(change));
        details.assertions.iter_mut().for_each(|assertion| assertion.change(change));
        details.teardown.iter_mut().for_each(|step| step.change_with_nested(change));
        for handler in &mut details.handlers {
            let mut trigger = handler.trigger();
            change(&mut trigger);
            handler.when = trigger.element().unwrap_or_default();
            handler.steps.iter_mut().for_each(|step| step.change_with_nested(change));
        }
    }
}
