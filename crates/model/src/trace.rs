//! What happened at each step of a run, in enough detail to explain a failure with no rerun.
//!
//! A trace may be published. It has no header, body or query value, and secrets and cookies are masked in all its texts.

use crate::effect::observed::is_write;
use crate::effect::shape;
use crate::json::is_default;
use crate::run::{Status, StepResult};
use crate::secret::Vault;
use crate::sentence::{self, Sentence};
use crate::{Code, Step, address, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

const MOST_EVIDENCE: usize = 6;
const LONGEST_ADDRESS: usize = 300;
/// Of a console line, once it is masked.
pub const LONGEST_LINE: usize = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TraceOptions {
    /// Take a picture after each step.
    pub pictures: bool,
    /// Give the trace also if every step passed as it was recorded.
    pub always: bool,
}

/// One time that a step was played.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TraceStep {
    /// Such as "Step 2 of login.reenact.json".
    pub name: String,
    pub sentence: String,
    /// The sentence in parts, for showing.
    pub spans: Sentence,
    pub status: Status,
    pub ms: u32,
    /// Why it failed, or was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heal: Option<String>,
    /// What followed it was not what was recorded.
    #[serde(skip_serializing_if = "is_default")]
    pub differs: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub in_teardown: bool,
    /// The page's, after the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The page after the step, as a data URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<String>,
    /// What followed it when it was recorded, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effect: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<Logged>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<TracedRequest>,
    /// The variables that it stored.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stored: BTreeMap<String, String>,
}

/// A line of the console. An uncaught exception is one of the level "error".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Logged {
    pub level: String,
    pub message: String,
}

impl Logged {
    /// Its message without secrets or query values. It is cut only afterwards, or half of a secret could be left.
    pub fn publishable(&self, secrets: &Vault) -> String {
        text::shorten(&with_publishable_addresses(&secrets.redact_shortened(&self.message)), LONGEST_LINE)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TracedRequest {
    pub method: String,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why it did not end well, in Chrome's word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The page gave it up, as when it is left.
    #[serde(skip_serializing_if = "is_default")]
    pub cancelled: bool,
    /// Absent if it had not ended when the run did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<u32>,
}

impl TracedRequest {
    pub fn has_failed(&self) -> bool {
        self.status.is_some_and(|status| status >= 400) || self.failure.is_some()
    }

    /// "500", or what became of it instead.
    pub fn outcome(&self) -> String {
        match (self.status, &self.failure) {
            (Some(status), None) => status.to_string(),
            (_, Some(failure)) => failure.clone(),
            (None, None) if self.cancelled => "cancelled".into(),
            (None, None) => "no answer yet".into(),
        }
    }
}

impl fmt::Display for TracedRequest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}: {}", self.method, self.url, self.outcome())
    }
}

/// An address without its login, and with a mask for each value in its query, parameters and fragment.
pub fn publishable_address(url: &str) -> String {
    let Some(origin) = address::origin(url) else { return text::shorten(address::without_query(url), 30) };
    let (path, tail) = (address::path(url).unwrap_or_default(), &url[address::without_query(url).len()..]);
    let (mut shown, mut is_value) = (origin, false);
    for (c, in_path) in path.chars().map(|c| (c, true)).chain(tail.chars().map(|c| (c, false))) {
        let ends_value = if in_path { c == '/' } else { "?&#".contains(c) };
        is_value &= !ends_value;
        if !is_value {
            shown.push(c);
            is_value = c == '=';
            shown += if is_value { "***" } else { "" };
        }
    }
    text::shorten(&shown, LONGEST_ADDRESS)
}

/// A text with the same done to each address in it, as in a stack trace.
pub fn with_publishable_addresses(text: &str) -> String {
    let word = |word: &str| {
        let start = word.find("http://").or_else(|| word.find("https://")).filter(|_| word.contains(['=', '@']));
        let Some((before, rest)) = start.map(|at| word.split_at(at)) else { return word.to_owned() };
        let url = rest.trim_end_matches(|c: char| c.is_whitespace() || ")\"',".contains(c));
        format!("{before}{}{}", publishable_address(url), &rest[url.len()..])
    };
    text.split_inclusive(char::is_whitespace).map(word).collect()
}

impl TraceStep {
    /// All that a step and its result say by themselves.
    pub fn of(name: String, step: &Step, result: &StepResult) -> Self {
        let spans = sentence::step(step);
        let code = result.error.as_ref().map(|error| error.code);
        Self {
            name,
            sentence: spans.to_string(),
            spans,
            status: result.status,
            ms: result.ms,
            reason: result.error.as_ref().map(|error| error.message.clone()).or(result.skipped.clone()),
            drift: result.drift.clone(),
            heal: result.healed.as_ref().map(|heal| format!("{} is now {}", heal.before, heal.after)),
            differs: result.drift.is_some() || code == Some(Code::NoEffect),
            effect: step.effect.iter().flatten().map(|fact| fact.kind.to_string()).collect(),
            ..Self::default()
        }
    }

    /// What went wrong in the page: its failed requests, its writes that are still open, and its errors.
    pub fn page_faults(&self) -> Vec<String> {
        let is_open = |request: &TracedRequest| request.ms.is_none() && request.status.is_none();
        let requests = self.requests.iter().filter(|own| own.has_failed() || (is_open(own) && is_write(&own.method)));
        let errors = self.console.iter().filter(|line| line.level == "error");
        let first_line = |line: &Logged| text::shorten(line.message.lines().next().unwrap_or_default(), 200);
        requests.map(ToString::to_string).chain(errors.map(first_line)).collect()
    }
}

/// Where to look first in a run that went wrong.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The index in the trace.
    pub step: usize,
    pub summary: String,
    /// What went wrong in the page from there up to the failure.
    pub evidence: Vec<String>,
}

/// The first step whose effect differed from the recording. Without one, the last at which the page had a fault, or
/// else the one that failed.
pub fn cause(trace: &[TraceStep]) -> Option<Cause> {
    let failed = trace.iter().position(|step| step.status == Status::Failed);
    let relevant = &trace[..failed.map_or(trace.len(), |at| at + 1)];
    let with_fault = || relevant.iter().rposition(|step| !step.page_faults().is_empty()).filter(|_| failed.is_some());
    let (at, lead) = match (relevant.iter().position(|step| step.differs), with_fault()) {
        (Some(at), _) => (at, "First difference from the recording"),
        (None, Some(at)) => (at, "Last error in the page"),
        (None, None) => (failed?, "Failed"),
    };
    let faults = |step: &TraceStep| -> Vec<String> {
        step.page_faults().iter().map(|fault| format!("{}: {fault}", step.name)).collect()
    };
    // A request's answer may come a step after it was sent.
    let mut evidence: Vec<String> = relevant[at.saturating_sub(1)..].iter().flat_map(faults).collect();
    evidence.dedup();
    evidence.truncate(MOST_EVIDENCE);
    Some(Cause { step: at, summary: format!("{lead}: {}, {}.", trace[at].name, trace[at].sentence), evidence })
}

/// One of a run's write requests, as another run of the same test will send it again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WriteRequest {
    pub method: String,
    /// The origin and the path, with `*` for each id.
    pub address: String,
    /// How many with the same method and address come before it.
    pub earlier: u32,
}

impl WriteRequest {
    fn address_of(url: &str) -> Option<String> {
        let url = publishable_address(address::without_query(url));
        Some(address::origin(&url)? + &shape::path(&address::path(&url)?, &[]))
    }

    pub fn is_like(&self, method: &str, url: &str) -> bool {
        self.method == method && Self::address_of(url).as_ref() == Some(&self.address)
    }

    /// Those that the pages sent before the teardown, each with its step's index in the trace.
    pub fn all_in(trace: &[TraceStep]) -> Vec<(usize, Self)> {
        let (mut all, mut counts) = (Vec::new(), BTreeMap::<_, u32>::new());
        for (at, step) in trace.iter().enumerate() {
            for request in step.requests.iter().filter(|request| is_write(&request.method)) {
                let Some(address) = Self::address_of(&request.url) else { continue };
                let count = counts.entry((&request.method, address.clone())).or_default();
                if !step.in_teardown {
                    all.push((at, Self { method: request.method.clone(), address, earlier: *count }));
                }
                *count += 1;
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(name: &str, status: Status, requests: &[(&str, &str, u16)]) -> TraceStep {
        let request = |(method, url, status): &(&str, &str, u16)| TracedRequest {
            method: (*method).into(),
            url: (*url).into(),
            status: Some(*status),
            ..TracedRequest::default()
        };
        TraceStep {
            name: name.into(),
            status,
            requests: requests.iter().map(request).collect(),
            ..TraceStep::default()
        }
    }

    #[test]
    fn an_address_keeps_no_value_and_no_login() {
        let shown = publishable_address("https://kim:plum@a.example/x;jsessionid=9/y?q=a=b&token=7/8#access=ey.1&z");
        assert_eq!(shown, "https://a.example/x;jsessionid=***/y?q=***&token=***#access=***&z");
        assert_eq!(publishable_address("http://a.example/#/orders/7"), "http://a.example/#/orders/7");
        assert_eq!(publishable_address("about:blank"), "about:blank");
        let stack =
            with_publishable_addresses("Error\n at save (http://a.example/?code=7:6:31) at http://a.example/b.js:1");
        assert_eq!(stack, "Error\n at save (http://a.example/?code=***) at http://a.example/b.js:1");
    }

    #[test]
    fn a_token_is_masked_where_a_message_ends_in_the_middle_of_it() {
        let mut tokens = crate::secret::Vault::default();
        tokens.insert("token".into(), crate::secret::Secret::new("eyJhbGci.0123456789".into()));
        assert_eq!(tokens.redact_shortened("bad eyJhbGci.012… and eyJhbGci.9…"), "bad ***… and eyJhbGci.9…");
    }

    #[test]
    fn the_cause_is_the_first_difference_and_else_the_last_error_before_the_failure() {
        let mut trace = vec![
            step("Step 1", Status::Passed, &[("GET", "http://a/logo", 404)]),
            step("Step 2", Status::Passed, &[]),
            step("Step 3", Status::Passed, &[("POST", "http://a/save", 500)]),
            step("Step 4", Status::Failed, &[]),
            step("Teardown step 1", Status::Passed, &[("DELETE", "http://a/7", 404)]),
        ];
        let found = cause(&trace).unwrap();
        assert_eq!((found.step, found.evidence), (2, vec!["Step 3: POST http://a/save: 500".to_owned()]));
        trace[1].differs = true;
        assert_eq!(cause(&trace).unwrap().step, 1);
        assert_eq!(cause(&trace[..1]), None);
    }

    #[test]
    fn writes_to_other_ids_are_counted_as_the_same_request() {
        let sent =
            [("PUT", "http://a/orders/7?x=***", 200), ("GET", "http://a/", 200), ("PUT", "http://a/orders/8", 200)];
        let writes = WriteRequest::all_in(&[step("Step 1", Status::Passed, &sent)]);
        assert_eq!(writes.iter().map(|(_, write)| write.earlier).collect::<Vec<_>>(), [0, 1]);
        assert!(writes[1].1.is_like("PUT", "http://a/orders/912?x=1"));
        assert!(!writes[1].1.is_like("PUT", "http://a/users/912") && !writes[1].1.is_like("POST", "http://a/orders/8"));
    }
}
