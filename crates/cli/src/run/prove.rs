//! `--prove`: what a replay in which one write request failed says of the test, and of its Playwright export.

use super::attempt::{Replayed, Strictness, step_at};
use crate::report::Proof;
use reenact_codegen::waits::would_time_out;
use reenact_model::effect::Fact;
use reenact_model::place::Place;
use reenact_model::run::{Run, StepResult};
use reenact_model::trace::WriteRequest;
use reenact_model::{Step, Test, flow, sentence};

/// A page that sends more is polling.
pub const MOST_WRITES: usize = 50;

/// A step, with how it went when all was well and when the request failed.
struct Compared<'a> {
    name: String,
    step: Step,
    next: Option<Step>,
    well: Option<&'a StepResult>,
    failing: &'a StepResult,
}

impl Compared<'_> {
    /// A step that has no recorded effect drifts only because these replays learn effects.
    fn has_drifted(&self) -> bool {
        self.step.effect.is_some() && self.failing.drift.is_some() && self.well.is_none_or(|well| well.drift.is_none())
    }

    fn has_healed(&self) -> bool {
        self.failing.healed.is_some() && self.well.is_none_or(|well| well.healed.is_none())
    }

    /// What followed the step only while the request succeeded.
    fn lost_facts(&self) -> Vec<&Fact> {
        match (&self.step.effect, self.well.and_then(|well| well.effect.as_ref()), &self.failing.effect) {
            (None, Some(well), Some(failing)) => {
                well.iter().filter(|fact| failing.iter().all(|other| other.kind != fact.kind)).collect()
            }
            _ => self.failing.unmet.iter().collect(),
        }
    }
}

fn compare<'a>(test: &Test, well: &'a Run, failing: &'a Run) -> Vec<Compared<'a>> {
    let compared = |(flow, place, result): (Option<&str>, Place, &'a StepResult)| {
        let mut later = (place.at() + 1..).map_while(|at| step_at(test, flow, &place.sibling(at)));
        Some(Compared {
            name: flow::step_name(flow, &place),
            step: step_at(test, flow, &place)?,
            next: later.find(|next| !next.disabled),
            well: well.results().find(|(own, at, _)| (*own, at) == (flow, &place)).map(|(.., result)| result),
            failing: result,
        })
    };
    failing.results().filter_map(compared).collect()
}

/// `sender` is the name of the step that sends the request.
pub fn judge(
    test: &Test,
    (sender, write): (&str, &WriteRequest),
    well: &Run,
    failing: &Replayed,
    strictness: Strictness,
) -> Proof {
    let request = format!("{} {}", write.method, write.address);
    let nth = if write.earlier > 0 { format!(" (number {})", write.earlier + 1) } else { String::new() };
    let subject = format!("{request}{nth}, which {} sends", reenact_model::text::lower_first(sender));
    let mut proof = Proof { request, step: sender.to_owned(), ..Proof::default() };
    let Some(outcome) = failing.run.failed_write.as_ref().filter(|outcome| outcome.was_sent) else {
        let why =
            failing.attempt.reason.as_deref().unwrap_or("The page did not send it this time, or a mock answers it.");
        return Proof { summary: format!("Not tried: {subject}. {why}"), ..proof };
    };
    let steps = compare(test, well, &failing.run);
    let (has_failed, has_healed) = (failing.run.error().is_some(), steps.iter().any(Compared::has_healed));
    let has_drifted = steps.iter().any(Compared::has_drifted);
    let is_too_strict = strictness.objection(has_healed, has_drifted).is_some();
    let noticed = has_failed || outcome.noticed_at.is_some() || is_too_strict;
    // An export judges no effect and heals nothing. It fails where a step does, or where it waits for what never comes.
    let waits_in_vain = |own: &Compared<'_>| would_time_out(&own.step, own.next.as_ref(), &own.failing.unmet);
    let by_export = has_failed || has_healed || steps.iter().any(waits_in_vain);
    let catching = steps.iter().find_map(|own| {
        let about_page = own.lost_facts().into_iter().filter(|fact| fact.kind.is_about_page());
        about_page.filter_map(|fact| fact.as_assertion(&own.step)).next().map(|assertion| (&own.name, assertion))
    });
    let advice = match &catching {
        Some((after, assertion)) => {
            format!("After {}, add: {}.", reenact_model::text::lower_first(after), sentence::step(assertion))
        }
        None => {
            "The page shows nothing else then. Reload it and assert the change, or read that back with a request step."
                .into()
        }
    };
    proof.summary = match (noticed, by_export) {
        (true, true) => format!("Noticed: {subject}."),
        (true, false) => format!("Its Playwright export would not notice a failure of {subject}. {advice}"),
        (false, _) if has_drifted || has_healed => {
            format!("It still passes, with a drift or a heal, after a failure of {subject}. {advice}")
        }
        (false, _) => format!("It does not notice a failure of {subject}. {advice}"),
    };
    let assertion = catching.filter(|_| !(noticed && by_export)).map(|(_, assertion)| assertion);
    Proof { noticed: Some(noticed), noticed_by_export: Some(by_export), assertion, ..proof }
}
