//! Boils down what followed a gesture to a few facts.

use super::observed::{Change, Outcome, Request, SERVER_ERROR, What, is_write, status_class};
use super::restless::PROMPT_MS;
use super::{Effect, Fact, FactKind, Role, shape};
use crate::step::Typing;
use crate::time::Timestamp;
use crate::{Action, Step, variable};

/// After this long with nothing under way, a change is no longer the step's doing.
const CHANGE_GAP_MS: f64 = 3000.0;
/// The same for a request. It is shorter, since telemetry is sent on a timer.
const REQUEST_GAP_MS: f64 = 1200.0;
/// A read that takes longer is a stream or a long poll.
const LONGEST_READ_MS: f64 = 5000.0;
/// How long after the one before it a request of an earlier page's start can begin.
const START_UP_GAP_MS: u32 = 500;
const MOST_REQUESTS: usize = 4;
const MOST_FIELDS: usize = 2;
/// How many steps back a typed value is remembered.
pub const TYPING_REACH: usize = 40;

/// A step, and what was seen from its start to the next gesture, without ticks and polls.
pub struct Aftermath<'a> {
    pub step: &'a Step,
    /// What the test has typed or chosen up to and including this step, without secrets.
    pub typed: &'a [String],
    /// When its gesture ended.
    pub acted: Timestamp,
    pub changes: Vec<&'a Change>,
    pub requests: Vec<&'a Request>,
}

/// What a step types or chooses. A secret, which is still a variable here, is left out.
pub fn typed_by(step: &Step) -> Vec<String> {
    let templates = match &step.action {
        Action::Input { value, .. } | Action::Dialog { value: Some(value), .. } => std::slice::from_ref(value),
        Action::Select { value, .. } => value.items(),
        _ => &[],
    };
    let plain = templates.iter().filter(|template| variable::all_names(template).is_empty());
    plain.map(|template| variable::fill(template, |_, _| String::new())).collect()
}

/// What the last of these steps typed or chose, which a page may show or put in an address.
pub fn typed_lately<'a>(steps: impl DoubleEndedIterator<Item = &'a Step>) -> Vec<String> {
    steps.rev().take(TYPING_REACH).flat_map(typed_by).collect()
}

/// Whether a field's value is what a step typed or chose. `None` if the step says nothing on that.
pub fn holds(step: &Step, value: &str) -> Option<bool> {
    let (value, typed) = (shape::loosely(value), typed_by(step));
    let first = shape::loosely(typed.first()?);
    Some(match &step.action {
        Action::Input { typing: Typing::Fill | Typing::Keys, .. } => value == first,
        _ => typed.iter().all(|part| value.contains(&shape::loosely(part))),
    })
}

/// A text that came or went, and stayed so.
struct NetText<'a> {
    came: bool,
    role: Role,
    text: &'a str,
    at: Timestamp,
}

impl<'a> Aftermath<'a> {
    pub fn effect(mut self) -> Effect {
        self.keep_what_follows();
        let mut facts = self.own_facts();
        let loaded = self.changes.iter().rposition(|change| matches!(change.what, What::Loaded { .. }));
        match loaded.map(|at| (at, &self.changes[at].what)) {
            Some((at, What::Loaded { status, earlier })) => {
                let status = Some(status_class(*status)).filter(|class| *class > 0);
                let loads = self.fact(FactKind::Loads { status }, self.changes[at].at);
                // What became of the page before it is of no account.
                self.changes.drain(..at);
                if *earlier {
                    return self.of_opening_page(loads.kind);
                }
                facts = vec![loads];
            }
            _ if self.step.leads_to.is_some() => {
                return self.with_requests(vec![self.at_once(FactKind::Loads { status: None })]);
            }
            _ => {}
        }
        facts.extend(self.address().into_iter().chain(self.texts()).chain(self.fields()).chain(self.idle()));
        facts.extend(self.last(|what| *what == What::Download).map(|at| self.fact(FactKind::Downloads, at)));
        let is_gesture = matches!(self.step.action, Action::Click(_) | Action::Press { .. } | Action::Drag(_));
        let redrawn = self.changes.iter().find(|change| change.what == What::Redrawn).filter(|_| is_gesture);
        let proves_nothing =
            |fact: &Fact| matches!(fact.kind, FactKind::Press | FactKind::Shows { role: Role::Announcement, .. });
        if facts.iter().all(proves_nothing) {
            facts.extend(redrawn.map(|change| self.fact(FactKind::Redraws, change.at)));
        }
        self.with_requests(facts)
    }

    fn fact(&self, kind: FactKind, at: Timestamp) -> Fact {
        Fact { kind, ms: (at - self.acted).max(0.0) as u32 }
    }

    fn at_once(&self, kind: FactKind) -> Fact {
        self.fact(kind, self.acted)
    }

    fn last(&self, is_meant: impl Fn(&What) -> bool) -> Option<Timestamp> {
        self.changes.iter().rfind(|change| is_meant(&change.what)).map(|change| change.at)
    }

    /// Keeps the chain of events that starts at the gesture: each begins soon after what came before it.
    fn keep_what_follows(&mut self) {
        self.changes.sort_by(|a, b| a.at.total_cmp(&b.at));
        let (mut reach, mut changes, mut requests) = (self.acted, 0, 0);
        loop {
            let request = self.requests.get(requests).filter(|request| request.began - reach <= REQUEST_GAP_MS);
            // A page that said it was busy, or was loading, has not come to rest however long it takes.
            let is_awaited = |change: &Change| matches!(change.what, What::Busy(false) | What::Loaded { .. });
            let change = self.changes.get(changes).filter(|next| next.at - reach <= CHANGE_GAP_MS || is_awaited(next));
            if let Some(request) = request {
                reach = reach.max(request.ended().unwrap_or(request.began));
                requests += 1;
            } else if let Some(change) = change {
                reach = reach.max(change.at);
                changes += 1;
            } else {
                break;
            }
        }
        self.changes.truncate(changes);
        self.requests.truncate(requests);
    }

    fn own_facts(&self) -> Effect {
        let mut facts = Vec::new();
        let value = self.changes.iter().rev().find_map(|change| match &change.what {
            What::Value(value) => Some((value, change.at)),
            _ => None,
        });
        if let Some((_, at)) = value.filter(|(value, _)| holds(self.step, value) == Some(true)) {
            facts.push(self.fact(FactKind::Holds, at));
        }
        if matches!(self.step.action, Action::Click(_) | Action::Press { .. }) {
            for change in &self.changes {
                let What::State { state, on } = change.what else { continue };
                let undone = FactKind::State { state, on: !on };
                match facts.iter().position(|fact| fact.kind == undone) {
                    Some(at) => _ = facts.remove(at),
                    None => facts.push(self.fact(FactKind::State { state, on }, change.at)),
                }
            }
        }
        let is_click = matches!(self.step.action, Action::Click(_) | Action::Check { .. });
        if is_click && self.last(|what| *what == What::Released { on_element: false }).is_some() {
            facts.push(self.at_once(FactKind::Press));
        }
        facts
    }

    /// For the page that a recording starts on, which had loaded before. It may have changed since in any way.
    fn of_opening_page(&self, loads: FactKind) -> Effect {
        let (mut facts, mut reach) = (vec![self.at_once(loads)], 0);
        let fetched = self.changes.iter().filter_map(|change| match &change.what {
            What::Fetched { path, status, began_ms, ended_ms } => {
                Some((shape::path(path, &[]), *status, *began_ms, *ended_ms))
            }
            _ => None,
        });
        let fetched: Vec<_> = fetched.collect();
        let mut requests = Vec::new();
        for (path, status, began_ms, ms) in fetched.iter().cloned() {
            let is_poll = fetched.iter().filter(|(other, ..)| *other == path).count() >= 3;
            let is_brief = f64::from(ms.saturating_sub(began_ms)) < LONGEST_READ_MS;
            let kind = FactKind::Request { method: String::new(), path, status: status_class(status) };
            let is_new = requests.iter().all(|fact: &Fact| fact.kind != kind);
            if status_class(status) == SERVER_ERROR && facts.iter().all(|fact| fact.kind != kind) {
                facts.push(self.at_once(kind));
            } else if began_ms <= reach + START_UP_GAP_MS
                && is_brief
                && is_new
                && !is_poll
                && (1..500).contains(&status)
            {
                reach = reach.max(ms);
                requests.push(Fact { kind, ms });
            }
        }
        facts.extend(requests.split_off(requests.len().saturating_sub(MOST_REQUESTS)));
        facts.extend(self.idle());
        facts
    }

    fn address(&self) -> Option<Fact> {
        self.changes.iter().rev().find_map(|change| match &change.what {
            // Where a step opens an address, that may be a variable.
            What::Address(path) if self.step.action != Action::Navigate => {
                Some(self.fact(FactKind::Address { path: shape::path(path, self.typed) }, change.at))
            }
            _ => None,
        })
    }

    fn idle(&self) -> Option<Fact> {
        let last = self.changes.iter().rfind(|change| matches!(change.what, What::Busy(_)))?;
        (last.what == What::Busy(false)).then(|| self.fact(FactKind::Idle, last.at))
    }

    fn net_texts(&self) -> Vec<NetText<'a>> {
        let (mut net, is_seen) = (Vec::<NetText<'a>>::new(), |c: &char| !c.is_whitespace());
        for change in &self.changes {
            let (What::Came { role, text } | What::Went { role, text }) = &change.what else { continue };
            let came = matches!(change.what, What::Came { .. });
            match net.iter().position(|known| known.text.chars().filter(is_seen).eq(text.chars().filter(is_seen))) {
                Some(at) if net[at].came != came => _ = net.remove(at),
                Some(_) => {}
                None => net.push(NetText { came, role: *role, text, at: change.at }),
            }
        }
        net
    }

    /// The most telling text that came, the last one, and the same for those that went.
    fn texts(&self) -> Effect {
        let net = self.net_texts();
        let (mut shows, mut hides, mut echo, mut unnamed) = (Vec::new(), Vec::new(), None, None);
        let mut announced = None;
        for NetText { came, role, text, at } in &net {
            let part = shape::stable_part(text, self.typed);
            let is_whole = part.as_deref() == Some(text);
            let is_echo = *came && *role != Role::Announcement && shape::echoes(text, self.typed);
            // "Total due: 5" in place of "Total due: 4" shows no new words.
            let replaces = |part: &String| net.iter().any(|other| !other.came && other.text.contains(part));
            // While keys are typed, a page shows what it makes of half a word.
            let is_midway = *at < self.acted && *role == Role::Text && matches!(self.step.action, Action::Input { .. });
            match part {
                Some(text) if *role == Role::Announcement => announced = Some((text, *at)),
                _ if *role == Role::Announcement => continue,
                Some(_) if *came && is_midway => {}
                Some(text) if *came && (is_whole || !replaces(&text)) => shows.push((*role, text, *at)),
                Some(text) if is_whole => hides.push((*role, text, *at)),
                _ if is_echo => {}
                _ => unnamed = Some(*at),
            }
            echo = Some(*at).filter(|_| is_echo).or(echo);
        }
        let mut facts = Vec::new();
        for (role, text, at) in pick(shows) {
            facts.push(self.fact(FactKind::Shows { role, text }, at));
        }
        for (role, text, at) in pick(hides) {
            facts.push(self.fact(FactKind::Hides { role, text }, at));
        }
        facts.extend(echo.map(|at| self.fact(FactKind::Echoes, at)));
        let rewritten = self.last(|what| matches!(what, What::Text { .. }));
        let other = [unnamed, rewritten].into_iter().flatten().reduce(Timestamp::max);
        let other = other.map(|at| self.fact(FactKind::Text, at));
        // It adds something only if it is all there is, or comes after the rest.
        facts.extend(other.filter(|other| facts.iter().all(|fact| f64::from(fact.ms) + PROMPT_MS < other.ms.into())));
        facts.extend(announced.map(|(text, at)| self.fact(FactKind::Shows { role: Role::Announcement, text }, at)));
        facts
    }

    fn fields(&self) -> Effect {
        let (own, mut facts) = (typed_by(self.step), Effect::new());
        for change in self.changes.iter().rev() {
            let What::Field { name, value } = &change.what else { continue };
            let name = shape::field_name(name);
            if !facts.iter().any(|fact| matches!(&fact.kind, FactKind::Field { name: known, .. } if *known == name)) {
                let echo = own.iter().any(|typed| shape::has_end_of(value, typed));
                facts.push(self.fact(FactKind::Field { name, echo }, change.at));
            }
        }
        facts.sort_by_key(|fact| !matches!(fact.kind, FactKind::Field { echo: true, .. }));
        facts.truncate(MOST_FIELDS);
        facts
    }

    /// Adds the requests: every write and server error, and then, if there is room, the reads that the step was for.
    fn with_requests(&self, mut facts: Effect) -> Effect {
        let mut requests: Vec<(bool, Fact)> = Vec::new();
        for request in &self.requests {
            let Some((ended, Outcome::Status(status))) = request.end else { continue };
            let shown = self.last(|what| {
                matches!(what, What::Came { .. } | What::Went { .. } | What::Text { .. } | What::Field { .. })
            });
            let is_wanted = request.began - self.acted <= PROMPT_MS
                || matches!(self.step.action, Action::Input { .. })
                || shown.is_some_and(|at| at >= ended - PROMPT_MS);
            let matters = is_write(&request.method) || status_class(status) == SERVER_ERROR;
            if matters || (is_wanted && ended - request.began < LONGEST_READ_MS) {
                let (method, path) = (request.method.clone(), shape::path(&request.path, self.typed));
                requests.retain(|(_, fact)| {
                    !matches!(&fact.kind, FactKind::Request { method: known, path: at, .. } if (known, at) == (&method, &path))
                });
                requests.push((
                    matters,
                    self.fact(FactKind::Request { method, path, status: status_class(status) }, ended),
                ));
            }
        }
        requests.sort_by_key(|(matters, fact)| std::cmp::Reverse((*matters, fact.ms)));
        facts.extend(requests.into_iter().take(MOST_REQUESTS).map(|(_, fact)| fact));
        facts.sort_by_key(|fact| fact.ms);
        facts
    }
}

/// The most telling of some texts, and the most telling of those that came well after it.
fn pick(mut texts: Vec<(Role, String, Timestamp)>) -> Vec<(Role, String, Timestamp)> {
    texts.sort_by_key(|(role, ..)| *role);
    let latest = texts.iter().map(|(.., at)| *at).fold(Timestamp::EPOCH, Timestamp::max);
    let last = texts.iter().position(|(.., at)| latest - *at <= PROMPT_MS);
    texts.into_iter().enumerate().filter(|(at, _)| *at == 0 || Some(*at) == last).map(|(_, text)| text).collect()
}
