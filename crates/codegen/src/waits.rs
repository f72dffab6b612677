//! What a script must wait for after a step, so that the next one does not race the step's effect.

use reenact_model::effect::observed::is_write;
use reenact_model::effect::{Fact, FactKind, Role};
use reenact_model::locator::Element;
use reenact_model::{Action, Step};

/// A framework's own checks before an action take about this long, so a change that comes sooner is there by then.
const LATE_MS: u32 = 150;
const MOST_RESPONSES: usize = 2;

/// How a script knows that a late change has come.
#[derive(Clone, Debug, PartialEq)]
pub enum Settled {
    Shown(String),
    Gone(String),
    NotBusy,
    /// The change has no name, so it is given time.
    After {
        ms: u32,
    },
}

#[derive(Debug, Default, PartialEq)]
pub struct Waits {
    /// A pattern for the address of each response.
    pub responses: Vec<String>,
    pub settled: Option<Settled>,
}

/// A regular expression, the same in JavaScript and Python, for the addresses with a path of this shape.
fn pattern(shape: &str) -> String {
    let escape = |c: char| match c {
        c if c.is_ascii_alphanumeric() || "_-%".contains(c) => c.to_string(),
        c if c.is_ascii_punctuation() && c != '"' && c != '\'' => format!("\\{c}"),
        _ => ".".into(),
    };
    let segment =
        |segment: &str| if segment == "*" { "[^/]+".to_owned() } else { segment.chars().map(escape).collect() };
    shape.trim_end_matches('/').split('/').map(segment).collect::<Vec<_>>().join("\\/") + "\\/?(\\?|$)"
}

fn is_change(fact: &&Fact) -> bool {
    fact.kind.is_about_page() && !matches!(fact.kind, FactKind::Redraws | FactKind::Address { .. })
}

fn settled_by(fact: &Fact) -> Settled {
    match &fact.kind {
        FactKind::Idle => Settled::NotBusy,
        FactKind::Shows { role, text } if !matches!(role, Role::Row | Role::Announcement) => {
            Settled::Shown(text.clone())
        }
        FactKind::Hides { role, text } if *role != Role::Row => Settled::Gone(text.clone()),
        _ => Settled::After { ms: (fact.ms.saturating_mul(3) / 2).div_ceil(100).saturating_mul(100) },
    }
}

/// `next` is the step after it. The last step waits for what the end of the test would cut off: its writes, and the
/// page's word that the work is done, since a server may answer first and work then.
pub fn after(step: &Step, next: Option<&Step>) -> Waits {
    let facts = step.effect.as_deref().unwrap_or_default();
    let loads = facts.iter().any(|fact| matches!(fact.kind, FactKind::Loads { .. }));
    // An assertion waits by itself, and so does a step whose element is what comes.
    let next_name = next.and_then(Step::element).and_then(|Element { target, .. }| Some(target.fingerprint?.name));
    let brings_next =
        |fact: &&Fact| matches!(&fact.kind, FactKind::Shows { text, .. } if next_name.as_ref() == Some(text));
    let awaited_by_next = facts.iter().find(brings_next).map_or(0, |fact| fact.ms.saturating_add(LATE_MS));
    let can_race = next.is_none_or(|next| !matches!(next.action, Action::Assert(_) | Action::Wait { .. }));
    let changes = || facts.iter().filter(is_change).filter(|fact| can_race && fact.ms >= awaited_by_next);

    let awaited = |fact: &Fact| match &fact.kind {
        FactKind::Request { method, path, .. } => {
            let is_awaited = match next {
                None => is_write(method),
                Some(_) if loads => false,
                Some(_) => is_write(method) || changes().any(|change| change.ms.saturating_add(LATE_MS / 3) >= fact.ms),
            };
            is_awaited.then(|| (fact.ms, pattern(path)))
        }
        _ => None,
    };
    let mut responses: Vec<(u32, String)> = facts.iter().filter_map(awaited).collect();
    responses.dedup_by(|later, earlier| later.1 == earlier.1);
    let answered = responses.last().map_or(0, |(ms, _)| *ms);
    let responses = responses.split_off(responses.len().saturating_sub(MOST_RESPONSES));

    // After a load, the next step's element is on the new page, and waiting for that is enough.
    let is_late = |fact: &&Fact| match (next, settled_by(fact)) {
        (Some(_), Settled::NotBusy) => true,
        _ if loads => false,
        (None, Settled::Shown(_)) if !responses.is_empty() => fact.ms > answered,
        _ => fact.ms >= answered.saturating_add(LATE_MS),
    };
    let late = changes().filter(is_late);
    let latest = late.clone().map(|fact| fact.ms).max().unwrap_or(0);
    let last = late
        .filter(|fact| latest - fact.ms < LATE_MS)
        .map(|fact| settled_by(&Fact { ms: fact.ms.saturating_sub(answered), ..fact.clone() }));
    let settled = last.min_by_key(|settled| match settled {
        Settled::NotBusy => 0,
        Settled::Shown(_) => 1,
        Settled::Gone(_) => 2,
        Settled::After { .. } => 3,
    });
    Waits { responses: responses.into_iter().map(|(_, pattern)| pattern).collect(), settled }
}

/// Whether a Playwright export would wait in vain after a step, if these facts of its effect did not come true.
pub fn would_time_out(step: &Step, next: Option<&Step>, unmet: &[Fact]) -> bool {
    let Waits { responses, settled } = after(step, next);
    unmet.iter().any(|fact| match &fact.kind {
        FactKind::Request { path, .. } => step.leads_to.is_none() && responses.contains(&pattern(path)),
        FactKind::Loads { .. } => step.leads_to.is_some() && !crate::step::leaves_load_to_next(step, next),
        _ => settled.as_ref().is_some_and(|own| !matches!(own, Settled::After { .. }) && *own == settled_by(fact)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn waits(effect: &Value, is_last: bool) -> Waits {
        let click = |effect| Step::read(json!({ "action": "click", "path": "//a", "effect": effect })).unwrap();
        after(&click(effect), Some(&click(&json!([]))).filter(|_| !is_last))
    }

    #[test]
    fn only_what_the_next_step_would_race_is_waited_for() {
        let shows = |ms: u32| json!({ "fact": "shows", "text": "Saved", "ms": ms });
        let request =
            |method: &str| json!({ "fact": "request", "method": method, "path": "/a.b/*", "status": 2, "ms": 300 });
        let response = Waits { responses: vec![r"\/a\.b\/[^/]+\/?(\?|$)".into()], settled: None };
        assert_eq!(waits(&json!([shows(5)]), false), Waits::default());
        assert_eq!(waits(&json!([shows(400)]), false).settled, Some(Settled::Shown("Saved".into())));
        assert_eq!(waits(&json!([{ "fact": "text", "ms": 310 }]), false).settled, Some(Settled::After { ms: 500 }));
        assert_eq!(waits(&json!([request("GET"), shows(310)]), false), response);
    }

    #[test]
    fn the_last_step_waits_until_its_work_is_done() {
        let shows = json!({ "fact": "shows", "text": "Saved", "ms": 310 });
        let write = json!({ "fact": "request", "method": "POST", "path": "/queue", "status": 2, "ms": 300 });
        let (responses, settled) = (vec![r"\/queue\/?(\?|$)".to_owned()], Some(Settled::Shown("Saved".into())));
        assert_eq!(waits(&json!([shows]), true).settled, settled);
        assert_eq!(waits(&json!([write, shows]), true), Waits { responses: responses.clone(), settled });
        assert_eq!(waits(&json!([write, { "fact": "loads", "ms": 400 }]), true), Waits { responses, settled: None });
    }
}
