//! Gives the latest steps their effects, from what the pages and the browser have seen since.

use crate::{RecordContext, Recorder, Trace};
use reenact_model::advice::Made;
use reenact_model::effect::derive::{Aftermath, typed_lately};
use reenact_model::effect::observed::{Change, RequestLog, What};
use reenact_model::effect::restless::Inputs;
use reenact_model::effect::{Effect, follows};
use reenact_model::id::{FrameId, TabId};
use reenact_model::time::Timestamp;
use reenact_model::{Action, Step};
use reenact_protocol::page::Frame;
use std::collections::HashMap;

const MOST_CHANGES: usize = 4000;
/// How long before its gesture is reported an input can have come.
const REPORT_LAG_MS: f64 = 500.0;
/// How long before the browser tells of a new address the page can have changed for it.
const BROWSER_LAG_MS: f64 = 300.0;

/// What has been seen lately. It holds typed values, so it is never stored.
#[derive(Debug, Default)]
pub struct Timeline {
    /// Nothing is known of the time before.
    since: Timestamp,
    /// A download is no frame's.
    changes: Vec<(Option<Frame>, Change)>,
    pub requests: HashMap<TabId, RequestLog>,
}

impl Timeline {
    pub fn new(since: Timestamp) -> Self {
        Self { since, ..Self::default() }
    }

    pub fn add(&mut self, frame: Option<Frame>, changes: Vec<Change>) {
        self.changes.extend(changes.into_iter().map(|change| (frame, change)));
        if let Some(excess) = self.changes.len().checked_sub(MOST_CHANGES) {
            self.since = self
                .changes
                .drain(..excess + MOST_CHANGES / 4)
                .map(|(_, change)| change.at)
                .fold(self.since, Timestamp::max);
        }
    }

    fn times(&self, is_meant: impl Fn(&What) -> bool) -> Vec<Timestamp> {
        let mut times: Vec<Timestamp> =
            self.changes.iter().filter(|(_, change)| is_meant(&change.what)).map(|(_, change)| change.at).collect();
        times.sort_by(Timestamp::total_cmp);
        times
    }

    /// The changes of the step's frame, or of the top one if the step loaded a page there.
    fn changes_for<'a>(&'a self, step: &Step, frame: Frame) -> impl Iterator<Item = &'a Change> + Clone + use<'a> {
        let frame = if step.leads_to.is_some() { Frame::top(frame.tab) } else { frame };
        self.changes.iter().filter(move |(own, _)| own.is_none_or(|own| own == frame)).map(|(_, change)| change)
    }
}

fn is_browsers(step: &Step) -> bool {
    matches!(step.action, Action::Navigate | Action::Reload | Action::Back | Action::Forward)
}

/// When the input came that began a step.
fn start_of(step: &Step, trace: &Trace, inputs: &[Timestamp]) -> Timestamp {
    if is_browsers(step) {
        return trace.began + -BROWSER_LAG_MS;
    }
    let last = inputs.iter().rfind(|input| **input <= trace.began);
    last.copied().filter(|input| trace.began - *input < REPORT_LAG_MS).unwrap_or(trace.began)
}

impl Recorder {
    /// A step's effect may grow until the next input, so this is called again and again.
    /// Returns the ids that the page has shown after those steps.
    pub fn note_effects(&mut self, context: &mut RecordContext<'_>, timeline: &Timeline) -> Vec<Made> {
        let mut all_made = Vec::new();
        for back in 0..self.recent.len() {
            let Some((mut effect, made)) = self.effect_of(context, timeline, back) else { continue };
            all_made.extend(made.into_iter().filter(|made| !context.vault.leaks(made)));
            context.vault.scrub_effect(&mut effect);
            let has_changed =
                self.earlier(context.test, back).is_some_and(|(step, _)| step.effect.as_ref() != Some(&effect));
            if has_changed && let Some(step) = self.earlier_mut(context.test, back) {
                step.effect = Some(effect);
            }
        }
        all_made
    }

    fn effect_of(&self, context: &RecordContext<'_>, timeline: &Timeline, back: usize) -> Option<(Effect, Vec<Made>)> {
        let (step, trace) = self.earlier(context.test, back)?;
        let frame = trace
            .frame
            .map(|(tab, id): (TabId, FrameId)| Frame { tab, id })
            .filter(|_| trace.began >= timeline.since)?;
        let later = || (0..back).rev().filter_map(|back| self.earlier(context.test, back));
        // The page stands still until its dialog is answered, so what follows is the answer's.
        let opens_dialog = later().next().is_some_and(|(next, _)| matches!(next.action, Action::Dialog { .. }));
        // After these, the next step waits for whatever matters.
        if opens_dialog || matches!(step.action, Action::Hover | Action::Wait { .. }) {
            return Some(Default::default());
        }
        if !follows(&step.action) {
            return None;
        }
        let inputs = timeline.times(|what| *what == What::Input);
        // A step that is reported only together with the next one, as a move of the caret is, gets an empty span.
        let next_step = later().find(|(next, _)| is_browsers(next) || follows(&next.action));
        let next_step = next_step.map(|(next, trace)| start_of(next, trace, &inputs));
        let next_input = inputs.iter().copied().find(|input| *input > trace.at);
        let end = next_step.into_iter().chain(next_input).fold(trace.ends.unwrap_or(Timestamp::NEVER), Timestamp::min);
        let span = start_of(step, trace, &inputs)..end;

        let mut touches = timeline.times(|what| matches!(what, What::Input | What::Released { .. }));
        let last_touch = touches.iter().copied().rfind(|at| span.contains(at));
        let acted = last_touch
            .filter(|_| !is_browsers(step) && !matches!(step.action, Action::Dialog { .. }))
            .unwrap_or(trace.at);
        // A page that has just loaded does much at once, as after an input.
        touches.extend(timeline.times(|what| matches!(what, What::Loaded { .. })).into_iter().chain([acted]));
        touches.sort_by(Timestamp::total_cmp);
        let mut changes = Inputs(&touches).without_ticks(timeline.changes_for(step, frame));
        // Only the first step opens a page that had loaded before it was watched.
        let is_late_news = |what: &What| matches!(what, What::Loaded { earlier: true, .. } | What::Fetched { .. });
        changes.retain(|change| span.contains(&change.at) && (trace.opens_recording || !is_late_news(&change.what)));
        let all = timeline.requests.get(&frame.tab).map_or(&[][..], |log| &log.0);
        let mut requests = Inputs(&touches).without_polls(all);
        // A poll's first beats came before the recording, where they looked like the page's start.
        let is_poll = |path: &String| {
            let to_it = all.iter().filter(|request| request.is_apps() && request.path == *path);
            to_it.count() > requests.iter().filter(|request| request.path == *path).count()
        };
        changes.retain(|change| !matches!(&change.what, What::Fetched { path, .. } if is_poll(path)));
        requests.retain(|request| span.contains(&request.began));
        let typed = typed_lately(context.test.steps.get(..self.cursor - back)?.iter());
        let made_by = |change: &&Change| match &change.what {
            What::Numbered { text, element } => Made::all_in(text, Some(element), self.cursor - back),
            What::Address(path) if !is_browsers(step) && step.leads_to.is_none() => {
                Made::all_in(path, None, self.cursor - back)
            }
            _ => Vec::new(),
        };
        let made = changes.iter().flat_map(made_by).collect();
        Some((Aftermath { step, typed: &typed, acted, changes, requests }.effect(), made))
    }

    /// The tab is no longer watched, so what happens in it from now on is no doing of the steps so far.
    pub(super) fn end_effects(&mut self, now: Timestamp) {
        for trace in &mut self.recent {
            trace.ends.get_or_insert(now);
        }
    }
}
