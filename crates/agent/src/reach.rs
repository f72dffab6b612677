//! Every step that a play can come to: in its set-up, branches, loops, flows, teardown and handlers.

use crate::proposal::Play;
use reenact_model::flow::DEEPEST_CALL;
use reenact_model::place::List;
use reenact_model::{Action, Step, Test};
use std::collections::BTreeSet;

/// A step without the steps that it holds.
pub struct Reached<'a> {
    pub step: Step,
    /// The test or flow that it is written in.
    pub test: &'a Test,
    /// Where it stands, as a card says it. It is empty for the test's own steps.
    pub within: String,
    /// It is the condition of the step before it.
    pub is_condition: bool,
}

struct Walk<'a> {
    root: &'a Test,
    /// A flow is listed once, however often it is called.
    listed: BTreeSet<&'a str>,
    depth: usize,
    reached: Vec<Reached<'a>>,
}

fn heading(list: List) -> &'static str {
    match list {
        List::Steps => "",
        List::Setup => "Setup: ",
        List::Teardown => "Teardown: ",
        List::Handler(_) => "Handler: ",
        List::Then => "Then: ",
        List::Else => "Else: ",
        List::Body => "Each round: ",
    }
}

impl<'a> Walk<'a> {
    fn add(&mut self, step: Step, test: &'a Test, within: &str, is_condition: bool) {
        self.reached.push(Reached { step, test, within: within.to_owned(), is_condition });
    }

    fn test(&mut self, test: &'a Test, from: usize, within: &str) {
        for (list, steps) in test.lists().into_iter().filter(|(list, _)| from == 0 || *list != List::Setup) {
            let within = format!("{within}{}", heading(list));
            if let List::Handler(at) = list {
                test.details.handlers.get(at).into_iter().for_each(|own| self.add(own.trigger(), test, &within, false));
            }
            let done = if list == List::Steps { from } else { 0 };
            steps.iter().skip(done).for_each(|step| self.step(step, test, &within));
            if list == List::Steps {
                let closing = test.details.assertions.iter().skip(from.saturating_sub(steps.len()));
                closing.for_each(|assertion| self.add(assertion.as_step(), test, &within, false));
            }
        }
    }

    fn step(&mut self, step: &'a Step, test: &'a Test, within: &str) {
        if step.disabled {
            return;
        }
        self.add(step.alone(), test, within, false);
        step.action.condition().into_iter().for_each(|condition| self.add(condition.clone(), test, within, true));
        for (list, steps) in step.action.blocks() {
            steps.iter().for_each(|inner| self.step(inner, test, &format!("{within}{}", heading(list))));
        }
        // The gate refuses calls that nest deeper.
        if let Action::Call(call) = &step.action
            && let Some(flow) = self.root.details.flows.get(&call.test)
            && self.depth < DEEPEST_CALL
            && self.listed.insert(&call.test)
        {
            self.depth += 1;
            self.test(flow, 0, &format!("In {}: ", reenact_model::text::shorten(&flow.details.title, 40)));
            self.depth -= 1;
        }
    }
}

impl Play {
    /// What is still to run, in the order in which it is first come to.
    pub fn reach(&self) -> Vec<Reached<'_>> {
        let mut walk = Walk { root: &self.test, listed: BTreeSet::new(), depth: 0, reached: Vec::new() };
        walk.test(&self.test, self.from, "");
        walk.reached
    }

    /// The same without the conditions, which the sentences of their steps tell.
    pub fn steps(&self) -> Vec<Step> {
        self.reach().into_iter().filter(|reached| !reached.is_condition).map(|reached| reached.step).collect()
    }

    /// The address that a step's own is resolved against, if it does not depend on where the tab is.
    pub fn base_url<'a>(&'a self, reached: &Reached<'a>) -> Option<&'a str> {
        reached.test.details.base_url.as_deref().or(self.test.details.base_url.as_deref())
    }

    /// The first step that needs a page, if it opens one.
    pub fn opening_step(&self) -> Option<Reached<'_>> {
        let first = self.reach().into_iter().find(|reached| reached.step.touches_page());
        first.filter(|reached| reached.step.action == Action::Navigate)
    }

    /// Whether it opens an address that does not depend on where the tab is, before it needs a page.
    pub fn opens_own_page(&self) -> bool {
        let is_whole = |path: &str| reenact_model::address::origin(path).is_some();
        let needs_no_page = || self.reach().iter().all(|reached| !reached.step.touches_page());
        match self.opening_step() {
            Some(first) => self.base_url(&first).is_some() || first.step.path.as_deref().is_some_and(is_whole),
            None => self.test.details.format > 1 && self.test.details.base_url.is_some() && needs_no_page(),
        }
    }
}
