//! Holds what a replay has seen to a step's effect.

use super::derive::{holds, typed_by};
use super::observed::{Change, Outcome, Request, RequestKind, SERVER_ERROR, Sight, What, is_write, status_class};
use super::restless::{Inputs, PROMPT_MS};
use super::{Fact, FactKind, Role, shape};
use crate::time::Timestamp;
use crate::{Code, Error, Step};

/// How long the page must have been still before something that may never come is given up.
const QUIET_MS: f64 = 300.0;
/// How long a page has to repeat a request that has failed, as after renewing its token.
const RETRY_MS: f64 = 1000.0;
/// The most time that is given to a fact whose coming cannot be seen.
const LONGEST_BLIND_WAIT_MS: f64 = 1000.0;
/// How long before a step its request may have been sent, by a timer of the step before.
const EARLY_MS: f64 = 3000.0;
/// The browser's and the page's clocks are read at slightly different points.
const SKEW_MS: f64 = 25.0;

/// All that has been seen since a step began.
pub struct Evidence<'a> {
    /// With values in place of its variables, but for secrets.
    pub step: &'a Step,
    pub effect: &'a [Fact],
    /// The requests of any step of the test that the server failed at when it was recorded too.
    pub known_errors: &'a [Fact],
    /// When the step before was judged. What has happened since then has been no step's.
    pub since: Timestamp,
    pub began: Timestamp,
    pub acted: Timestamp,
    pub now: Timestamp,
    /// What the test has typed or chosen so far, without secrets.
    pub typed: &'a [String],
    /// The latest look, with the changes of all looks. Absent if the frame has not answered.
    pub sight: Option<&'a Sight>,
    /// The tab's requests, earlier ones too.
    pub requests: &'a [Request],
    pub has_loaded: bool,
    pub has_downloaded: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Met,
    Wait,
    /// The page reacted, but otherwise. It has a sentence that says how.
    Drift(String),
    Failed(Error),
}

/// Where one fact stands.
#[derive(Clone, Debug, PartialEq)]
enum Standing {
    /// It has come true.
    Seen,
    /// It holds or does not apply, which says nothing of the step. It is taken as met from this time on.
    Moot(Timestamp),
    Missing,
    /// Its request has not been answered.
    Pending,
    /// The opposite is the case. That is final from this time on.
    Contradicted(Error, Timestamp),
}

/// The texts that a look must ask about, in the order in which `Sight::shown` answers.
pub fn sought(effect: &[Fact], typed: &[String]) -> Vec<String> {
    let texts = |fact: &Fact| match &fact.kind {
        FactKind::Shows { text, .. } | FactKind::Hides { text, .. } => vec![text.clone()],
        FactKind::Echoes => typed.iter().filter_map(|value| shape::echo_of(value)).collect(),
        _ => Vec::new(),
    };
    effect.iter().flat_map(texts).collect()
}

fn no_effect(message: String) -> Error {
    Error::new(Code::NoEffect, message)
}

fn in_words(facts: &[&Fact]) -> String {
    facts.iter().map(|fact| fact.kind.to_string()).collect::<Vec<_>>().join("; ")
}

fn is_error(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Failed | Outcome::Status(400..))
}

fn answer_in_words(outcome: Outcome) -> String {
    match outcome {
        Outcome::Status(status) => format!("was answered with status {status}"),
        Outcome::Failed | Outcome::Aborted => "got no answer".into(),
    }
}

impl Evidence<'_> {
    /// With `is_last`, the step's time is up, and the verdict is never to wait.
    pub fn verdict(&self, is_last: bool) -> Verdict {
        let standings: Vec<(&Fact, Standing)> = self.effect.iter().map(|fact| (fact, self.standing(fact))).collect();
        let those = |wanted: Standing| -> Vec<&Fact> {
            standings.iter().filter(|(_, standing)| *standing == wanted).map(|(fact, _)| *fact).collect()
        };
        let (mut is_settled, missing, pending) = (true, those(Standing::Missing), those(Standing::Pending));
        for (_, standing) in &standings {
            match standing {
                Standing::Contradicted(error, from) if is_last || self.now >= *from => {
                    return Verdict::Failed(error.clone());
                }
                Standing::Contradicted(..) => is_settled = false,
                Standing::Moot(from) => is_settled &= is_last || self.now >= *from,
                Standing::Seen | Standing::Missing | Standing::Pending => {}
            }
        }
        if is_settled && missing.is_empty() && pending.is_empty() {
            return self.server_error().map_or(Verdict::Met, |error| {
                Verdict::Drift(format!("{}, which it was not when it was recorded.", error.kind))
            });
        }
        let is_final = is_last || (is_settled && pending.is_empty() && self.is_over(&missing));
        if !is_final {
            return Verdict::Wait;
        }
        let is_read = |fact: &&Fact| matches!(&fact.kind, FactKind::Request { method, .. } if !is_write(method));
        let shows_result = missing.is_empty() && those(Standing::Seen).iter().any(|fact| fact.kind.is_about_page());
        let can_do_without = pending.iter().all(|fact| shows_result && is_read(fact));
        if !can_do_without {
            return Verdict::Failed(no_effect(format!(
                "No answer came in time. When it was recorded: {}.",
                in_words(&pending)
            )));
        }
        let lacking = in_words(&[missing, pending].concat());
        if self.has_reacted() {
            Verdict::Drift(format!("The page reacted, but this did not happen as when it was recorded: {lacking}."))
        } else {
            Verdict::Failed(no_effect(format!("The page did not react. When it was recorded: {lacking}.")))
        }
    }

    /// The facts that have not come true so far.
    pub fn unmet(&self) -> Vec<Fact> {
        let is_unmet = |fact: &&Fact| matches!(self.standing(fact), Standing::Missing | Standing::Pending);
        self.effect.iter().filter(is_unmet).cloned().collect()
    }

    /// The facts but for those whose opposite is the case.
    pub fn uncontradicted(&self) -> Vec<Fact> {
        self.effect.iter().filter(|fact| !matches!(self.standing(fact), Standing::Contradicted(..))).cloned().collect()
    }

    /// Whether anything has happened that the step could have caused, beyond a restyling.
    pub fn has_reacted(&self) -> bool {
        let is_reaction = |change: &&Change| !matches!(change.what, What::Redrawn | What::Value(_));
        let is_new_document = self.sight.is_some_and(|sight| sight.is_new_document);
        let has_changed = self.own_changes().iter().any(is_reaction);
        self.has_loaded || self.has_downloaded || is_new_document || has_changed || self.has_sent_request()
    }

    pub fn has_sent_request(&self) -> bool {
        let requests = Inputs(&[self.began, self.acted]).without_polls(self.requests);
        requests.iter().any(|request| request.began >= self.began)
    }

    pub fn shows_any_fact(&self) -> bool {
        self.effect.iter().any(|fact| fact.kind != FactKind::Redraws && self.standing(fact) == Standing::Seen)
    }

    /// What the step changed, without the ticks of clocks.
    pub fn own_changes(&self) -> Vec<&Change> {
        Inputs(&[self.began, self.acted]).without_clocks(self.changes().iter())
    }

    /// When anything last happened, or `None` while a request is under way.
    pub fn quiet_since(&self) -> Option<Timestamp> {
        let requests = Inputs(&[self.began, self.acted]).without_polls(self.requests);
        let ends = requests.iter().filter(|request| request.began >= self.began).map(|request| request.ended());
        let changes = self.own_changes().into_iter().map(|change| Some(change.at));
        ends.chain(changes).try_fold(self.acted, |latest, at| Some(latest.max(at?)))
    }

    /// Whether it is no use to wait for these: they came at once and with no request, and the page has done another
    /// thing and come to rest.
    fn is_over(&self, missing: &[&Fact]) -> bool {
        let was_prompt = |fact: &&Fact| fact.kind.is_about_page() && f64::from(fact.ms) < PROMPT_MS / 2.0;
        let is_at_rest = self.quiet_since().is_some_and(|since| self.now - since >= RETRY_MS);
        let has_request = self.effect.iter().any(|fact| matches!(fact.kind, FactKind::Loads { .. }))
            || missing.iter().any(|fact| self.awaited_answer(fact).is_some());
        missing.iter().all(was_prompt) && !has_request && is_at_rest && self.has_reacted()
    }

    fn changes(&self) -> &[Change] {
        self.sight.map_or(&[], |sight| &sight.changes)
    }

    fn own_requests(&self) -> impl DoubleEndedIterator<Item = &Request> {
        self.requests.iter().filter(|request| request.began >= self.began - 1.0)
    }

    /// A request that the server has failed at, and did not when it was recorded. An earlier step may have sent it.
    pub fn server_error(&self) -> Option<Fact> {
        let is_known = |request: &Request| self.known_errors.iter().any(|fact| is_request_of(fact, request));
        let has_failed = |request: &Request| matches!(request.outcome(), Some(Outcome::Status(500..)));
        let is_mended = |failed: &Request| {
            let is_retry = |other: &&Request| other.began > failed.began && other.path == failed.path;
            self.requests.iter().filter(is_retry).any(|retry| retry.method == failed.method && !has_failed(retry))
        };
        let new = self.requests.iter().filter(|request| request.ended().is_some_and(|ended| ended > self.since));
        let failed = new.filter(|request| request.is_apps() && has_failed(request));
        failed.filter(|request| !is_known(request)).find(|request| !is_mended(request)).map(|request| {
            let (method, path) = (request.method.clone(), shape::path(&request.path, self.typed));
            Fact { kind: FactKind::Request { method, path, status: SERVER_ERROR }, ms: 0 }
        })
    }

    /// When the first answer came to a request that this step did not have, such as an earlier step's save.
    fn first_stray_answer(&self) -> Option<Timestamp> {
        let is_stray = |request: &&Request| !self.effect.iter().any(|fact| is_request_of(fact, request));
        let strays = self.requests.iter().filter(|request| request.is_apps()).filter(is_stray);
        strays.filter_map(Request::ended).filter(|ended| *ended - self.acted > PROMPT_MS).reduce(Timestamp::min)
    }

    /// A fact that held before the step gives no sign of when the step is done, so it gets the time that it took.
    fn blindly(&self, fact: &Fact) -> Standing {
        Standing::Moot(self.acted + (1.5 * f64::from(fact.ms)).min(LONGEST_BLIND_WAIT_MS))
    }

    fn once_quiet(&self) -> Standing {
        Standing::Moot(self.quiet_since().map_or(Timestamp::NEVER, |since| since + QUIET_MS))
    }

    /// When the last request ended that had ended before this fact came true at recording.
    fn awaited_answer(&self, fact: &Fact) -> Option<Timestamp> {
        let is_before = |other: &&Fact| other.ms > 0 && f64::from(other.ms) <= f64::from(fact.ms) + SKEW_MS / 5.0;
        let before: Vec<&Fact> = self.effect.iter().filter(is_before).collect();
        let requests = self.own_requests().filter(|request| before.iter().any(|fact| is_request_of(fact, request)));
        requests.filter_map(Request::ended).reduce(Timestamp::max)
    }

    /// For a change that has no name. One that answered a request must do so again, as an earlier one may be a spinner.
    fn unnamed(&self, fact: &Fact, is_meant: impl Fn(&What) -> bool) -> Standing {
        let last = self
            .changes()
            .iter()
            .filter(|change| is_meant(&change.what))
            .map(|change| change.at)
            .reduce(Timestamp::max);
        match (last, self.awaited_answer(fact)) {
            (Some(at), Some(answered)) if at < answered - SKEW_MS => self.once_quiet(),
            (Some(at), None) if at - self.acted < 0.5 * f64::from(fact.ms) - SKEW_MS => self.blindly(fact),
            (Some(_), _) => Standing::Seen,
            (None, _) => Standing::Missing,
        }
    }

    fn standing(&self, fact: &Fact) -> Standing {
        let expects_load = self.effect.iter().any(|fact| matches!(fact.kind, FactKind::Loads { .. }));
        let is_loaded = self.has_loaded || self.sight.is_some_and(|sight| sight.is_new_document);
        match &fact.kind {
            FactKind::Press => Standing::Moot(self.acted),
            FactKind::Request { method, path, status } => self.request(fact, (method, path), *status),
            FactKind::Loads { status } => self.load(*status, is_loaded),
            FactKind::Downloads if self.has_downloaded => Standing::Seen,
            FactKind::Downloads => Standing::Missing,
            _ => match self.sight.filter(|_| is_loaded || !expects_load) {
                Some(sight) => self.on_page(fact, sight),
                None => Standing::Missing,
            },
        }
    }

    fn load(&self, recorded: Option<u8>, is_loaded: bool) -> Standing {
        let last = self.own_requests().rfind(|request| request.kind == RequestKind::Page);
        match last.and_then(Request::outcome) {
            Some(outcome) if is_error(outcome) && recorded.is_none_or(|class| class < 4) => {
                let message = format!("It led to an error page: the request {}.", answer_in_words(outcome));
                Standing::Contradicted(Error::new(Code::NavigationFailed, message), self.acted)
            }
            None if last.is_some() => Standing::Pending,
            _ if is_loaded => Standing::Seen,
            _ => Standing::Missing,
        }
    }

    fn request(&self, fact: &Fact, (method, path): (&str, &str), recorded: u8) -> Standing {
        let alike: Vec<&Request> = self.own_requests().filter(|request| is_request_of(fact, request)).collect();
        if alike.iter().any(|request| request.end.is_none()) {
            return Standing::Pending;
        }
        let answered =
            alike.iter().filter_map(|request| request.end).rfind(|(_, outcome)| *outcome != Outcome::Aborted);
        match answered {
            Some((_, Outcome::Status(status))) if status_class(status) == recorded => Standing::Seen,
            Some((at, outcome)) if is_error(outcome) && recorded < 4 => {
                let request = format!("{method} {path}");
                let message =
                    format!("{} {}. When it was recorded, it succeeded.", request.trim(), answer_in_words(outcome));
                Standing::Contradicted(no_effect(message), at + RETRY_MS)
            }
            Some(_) => Standing::Missing,
            // It was sent, and the page did not wait for the answer.
            None if !alike.is_empty() => self.once_quiet(),
            // A page that no longer fails has not changed for the worse.
            None if recorded == SERVER_ERROR && !is_write(method) => Standing::Moot(self.acted),
            None => {
                let was_early = |request: &Request| {
                    // An earlier write counts only if it was no other step's.
                    let from = if is_write(method) { self.since } else { self.began - EARLY_MS };
                    let is_early = request.began > from && request.began < self.began;
                    is_early && is_request_of(fact, request) && f64::from(fact.ms) > PROMPT_MS
                };
                // A page may have what it reads in a cache. That shows only if there is another fact to go by.
                let has_others = self
                    .effect
                    .iter()
                    .any(|other| other.kind.is_about_page() || matches!(other.kind, FactKind::Loads { .. }));
                let early = self.requests.iter().find(|request| was_early(request));
                let in_its_time = self.acted + (1.5 * f64::from(fact.ms) + SKEW_MS).min(LONGEST_BLIND_WAIT_MS);
                match (is_write(method), early.map(Request::outcome)) {
                    (true, Some(None)) => Standing::Pending,
                    (true, Some(Some(outcome))) if !is_error(outcome) => Standing::Moot(in_its_time),
                    (false, early) if has_others || early.is_some() => Standing::Moot(in_its_time),
                    _ => Standing::Missing,
                }
            }
        }
    }

    fn on_page(&self, fact: &Fact, sight: &Sight) -> Standing {
        let asked = sought(self.effect, self.typed);
        let shown = |text: &str| {
            let at = asked.iter().position(|asked| asked == text);
            at.and_then(|at| sight.shown.get(at).copied()).unwrap_or_default()
        };
        let came = |is_meant: &dyn Fn(&str) -> bool| {
            sight.changes.iter().any(|change| matches!(&change.what, What::Came { text, .. } if is_meant(text)))
        };
        let is_text = |what: &What| matches!(what, What::Came { .. } | What::Went { .. } | What::Text { .. });
        let is_in_row = |change: &Change| {
            matches!(
                change.what,
                What::Came { role: Role::Row, .. }
                    | What::Went { role: Role::Row, .. }
                    | What::Text { role: Role::Row }
            )
        };
        // Another run's rows may hold other data.
        let other_rows = |role: Role| match role == Role::Row && sight.changes.iter().any(is_in_row) {
            true => self.once_quiet(),
            false if role == Role::Row && sight.is_new_document => self.once_quiet(),
            false => Standing::Missing,
        };
        let otherwise = |message: String| Standing::Contradicted(no_effect(message), Timestamp::NEVER);
        match &fact.kind {
            FactKind::Holds => match sight.value.as_deref().and_then(|value| holds(self.step, value)) {
                Some(true) => Standing::Seen,
                Some(false) => otherwise("The field holds something else afterwards.".into()),
                None => Standing::Moot(self.acted),
            },
            FactKind::State { state, on } => match sight.states.iter().find(|(own, _)| own == state) {
                Some((_, actual)) if actual == on => Standing::Seen,
                Some(_) => {
                    otherwise(format!("Afterwards it is in another state. When it was recorded: {}.", fact.kind))
                }
                None => Standing::Moot(self.acted),
            },
            FactKind::Shows { role, text } => match shown(text) {
                (false, true) => Standing::Seen,
                _ if came(&|other| shape::includes(other, text)) => Standing::Seen,
                (true, _) => self.blindly(fact),
                (false, false) if *role == Role::Announcement => self.blindly(fact),
                (false, false) => other_rows(*role),
            },
            FactKind::Hides { role, text } => match shown(text) {
                (true, false) => Standing::Seen,
                (false, false) if sight.is_new_document => Standing::Moot(self.acted),
                (false, false) => self.blindly(fact),
                (_, true) => other_rows(*role),
            },
            FactKind::Echoes => {
                let echoes: Vec<_> =
                    self.typed.iter().filter_map(|value| shape::echo_of(value)).map(|echo| shown(&echo)).collect();
                match echoes.contains(&(false, true)) || came(&|text| shape::echoes(text, self.typed)) {
                    true => Standing::Seen,
                    false if echoes.is_empty() || echoes.iter().any(|(_, now)| *now) => self.blindly(fact),
                    false => Standing::Missing,
                }
            }
            FactKind::Field { .. } | FactKind::Text | FactKind::Redraws if sight.is_new_document => Standing::Seen,
            FactKind::Field { name, echo } => {
                let own = typed_by(self.step);
                let is_meant = |what: &What| {
                    let What::Field { name: actual, value } = what else { return false };
                    let is_whole = !echo || own.is_empty() || own.iter().any(|typed| shape::has_end_of(value, typed));
                    shape::field_name(actual) == *name && is_whole
                };
                match self.unnamed(fact, is_meant) {
                    Standing::Moot(_) if *echo => Standing::Seen,
                    standing => standing,
                }
            }
            // What came at once is not made up for by the page's answer to something else.
            FactKind::Text if f64::from(fact.ms) < PROMPT_MS / 2.0 => {
                let in_time = |at: Timestamp| self.first_stray_answer().is_none_or(|stray| at < stray - SKEW_MS);
                match sight.changes.iter().any(|change| is_text(&change.what) && in_time(change.at)) {
                    true => self.unnamed(fact, is_text),
                    false => Standing::Missing,
                }
            }
            FactKind::Text => self.unnamed(fact, is_text),
            FactKind::Redraws if sight.changes.is_empty() => Standing::Missing,
            FactKind::Redraws => Standing::Seen,
            FactKind::Idle if sight.is_busy => Standing::Missing,
            FactKind::Idle
                if sight.is_new_document || sight.changes.iter().any(|change| change.what == What::Busy(false)) =>
            {
                Standing::Seen
            }
            FactKind::Idle => self.blindly(fact),
            FactKind::Address { path } if shape::path_matches(path, &sight.address) => Standing::Seen,
            FactKind::Address { .. } => Standing::Missing,
            FactKind::Press | FactKind::Request { .. } | FactKind::Loads { .. } | FactKind::Downloads => {
                Standing::Missing
            }
        }
    }
}

fn is_request_of(fact: &Fact, request: &Request) -> bool {
    let FactKind::Request { method, path, .. } = &fact.kind else { return false };
    request.is_apps() && (method.is_empty() || *method == request.method) && shape::path_matches(path, &request.path)
}
