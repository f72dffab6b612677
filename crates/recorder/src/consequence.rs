//! Which step a page load or a new tab is the doing of.
//!
//! It goes by when things happened. A worker that is starting hears of a click and of its page in either order.

use super::{RecordContext, Recorder};
use reenact_model::time::Timestamp;
use reenact_model::{Action, Step, Test};
use serde::{Deserialize, Serialize};

/// How long after a step a page load or a new tab still counts as that step's doing.
pub(super) const CONSEQUENCE_MS: f64 = 10_000.0;
const REMEMBERED: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Consequence {
    Page(String),
    Tab(u32),
}

fn makes_pages_act(step: &Step) -> bool {
    matches!(
        step.action,
        Action::Click(_)
            | Action::Press { .. }
            | Action::Input { .. }
            | Action::Select { .. }
            | Action::Check { .. }
            | Action::Dialog { .. }
            | Action::Upload { .. }
            | Action::Drag(_)
    )
}

impl Recorder {
    /// The last step before a time, if it is recent and could have set something off.
    fn cause<'a>(&mut self, test: &'a mut Test, time: Timestamp) -> Option<&'a mut Step> {
        let back = self.recent.iter().rev().position(|trace| trace.at <= time)?;
        let (step, trace) = self.earlier(test, back)?;
        if makes_pages_act(step) && time - trace.at < CONSEQUENCE_MS { self.earlier_mut(test, back) } else { None }
    }

    pub(super) fn attribute(&mut self, test: &mut Test, time: Timestamp, consequence: Consequence) {
        match (self.cause(test, time), &consequence) {
            (Some(step), Consequence::Page(page)) => step.leads_to = Some(page.clone()),
            (Some(step), Consequence::Tab(number)) => _ = step.opens_tab.get_or_insert(*number),
            (None, _) => {}
        }
        self.consequences.drain(..self.consequences.len().saturating_sub(REMEMBERED));
        self.consequences.push((time, consequence));
    }

    /// Takes back what happened after the gestures that are only now arriving, to be attributed again after them.
    pub(super) fn withdraw_consequences(&mut self, context: &mut RecordContext<'_>) -> Vec<(Timestamp, Consequence)> {
        let later: Vec<_> = self.consequences.extract_if(.., |(time, _)| *time > context.now).collect();
        for (time, consequence) in &later {
            match (self.cause(context.test, *time), consequence) {
                (Some(step), Consequence::Page(page)) => drop(step.leads_to.take_if(|own| own == page)),
                (Some(step), Consequence::Tab(number)) => _ = step.opens_tab.take_if(|own| own == number),
                (None, _) => {}
            }
        }
        later
    }
}
