//! Tells what goes on by itself, such as a clock, a ticker or a poll, from what a gesture sets off.

use super::observed::{Change, Request, What};
use super::shape;
use crate::time::Timestamp;
use std::collections::BTreeMap;

/// What begins this soon after an input is that input's doing, whatever else it does.
pub const PROMPT_MS: f64 = 120.0;
/// Changes that are closer together are one.
const BURST_MS: f64 = 200.0;
/// A long poll begins again this soon after it has ended.
const RENEWAL_MS: f64 = 50.0;

/// When the person or the player did something, in order.
#[derive(Clone, Copy)]
pub struct Inputs<'a>(pub &'a [Timestamp]);

impl Inputs<'_> {
    /// How many inputs came before a time, and how long after the last of those it is.
    fn place(self, at: Timestamp) -> (usize, f64) {
        let count = self.0.partition_point(|input| *input <= at);
        (count, at - count.checked_sub(1).map_or(Timestamp::EPOCH, |last| self.0[last]))
    }

    fn prompted(self, at: Timestamp) -> bool {
        self.place(at).1 <= PROMPT_MS
    }

    /// Whether something that happened at these times recurs by itself.
    fn recurs(self, times: &[Timestamp]) -> bool {
        let mut beats: Vec<Timestamp> = times.iter().copied().filter(|at| !self.prompted(*at)).collect();
        beats.dedup_by(|later, earlier| *later - *earlier < BURST_MS);
        let unattended = beats.windows(3).any(|three| self.place(three[0]).0 == self.place(three[2]).0);
        // A person who is quicker than the clock leaves it no three beats alone. It keeps its own time, though.
        let keeps_time = beats.windows(4).any(|four| {
            let gaps = four.windows(2).map(|pair| pair[1] - pair[0]);
            let delays = four.iter().map(|at| self.place(*at).1);
            spread(gaps) < 0.1 * (four[1] - four[0]) && spread(delays) > BURST_MS
        });
        unattended || keeps_time
    }

    /// When each element changed that changes by itself.
    fn clocks<'a>(self, changes: impl Iterator<Item = &'a Change>) -> BTreeMap<u32, Vec<Timestamp>> {
        let mut by_source: BTreeMap<u32, Vec<Timestamp>> = BTreeMap::new();
        for change in changes.filter(|change| change.source != 0 && change.what != What::Redrawn) {
            by_source.entry(change.source).or_default().push(change.at);
        }
        by_source.retain(|_, times| self.recurs(times));
        by_source.values_mut().for_each(|times| times.dedup_by(|later, earlier| *later - *earlier < BURST_MS / 2.0));
        by_source
    }

    /// The changes that are no tick of something that changes by itself. An input may have set that going.
    pub fn without_ticks<'a>(self, changes: impl Iterator<Item = &'a Change> + Clone) -> Vec<&'a Change> {
        let clocks = self.clocks(changes.clone());
        let starts = |times: &Vec<Timestamp>, at: Timestamp| {
            let before = times.iter().rfind(|earlier| at - **earlier >= BURST_MS / 2.0);
            self.prompted(at) && before.is_none_or(|before| at - *before > 2.0 * period(times))
        };
        changes.filter(|change| clocks.get(&change.source).is_none_or(|times| starts(times, change.at))).collect()
    }

    /// The same for a watch that began with the input, and so cannot tell whether a clock was running before.
    pub fn without_clocks<'a>(self, changes: impl Iterator<Item = &'a Change> + Clone) -> Vec<&'a Change> {
        let clocks = self.clocks(changes.clone());
        changes.filter(|change| !clocks.contains_key(&change.source)).collect()
    }

    /// The app's requests that are no poll.
    pub fn without_polls(self, requests: &[Request]) -> Vec<&Request> {
        let mut by_shape: BTreeMap<(&str, String), Vec<&Request>> = BTreeMap::new();
        for request in requests.iter().filter(|request| request.is_apps()) {
            by_shape.entry((&request.method, shape::path(&request.path, &[]))).or_default().push(request);
        }
        let mut kept: Vec<&Request> = Vec::new();
        for alike in by_shape.into_values() {
            let is_renewal = |pair: &&[&Request]| {
                let held = pair[0].ended().filter(|ended| *ended - pair[0].began > BURST_MS);
                held.is_some_and(|ended| (0.0..RENEWAL_MS).contains(&(pair[1].began - ended)))
            };
            let is_long_poll = alike.windows(2).filter(is_renewal).count() >= 2;
            let times: Vec<Timestamp> = alike.iter().map(|request| request.began).collect();
            let is_poll = self.recurs(&times);
            // A poll may happen to begin right after an input. Without it, the others would miss a beat.
            let is_on_beat = |at: usize| match (at.checked_sub(1).map(|before| times[before]), times.get(at + 1)) {
                (Some(before), Some(after)) => *after - before > 1.4 * period(&times),
                _ => !super::observed::is_write(&alike[at].method),
            };
            let is_own = |at: &usize| !is_poll || (self.prompted(alike[*at].began) && !is_on_beat(*at));
            kept.extend((0..alike.len()).filter(|at| !is_long_poll && is_own(at)).map(|at| alike[at]));
        }
        kept.sort_by(|a, b| a.began.total_cmp(&b.began));
        kept
    }
}

/// The median time from one to the next.
fn period(times: &[Timestamp]) -> f64 {
    let mut gaps: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_by(f64::total_cmp);
    gaps.get(gaps.len() / 2).copied().unwrap_or_default()
}

fn spread(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
}
