//! No sequence of messages gets a step run, a page read or a tab closed that the policy forbids.
//!
//! The judge here is written from the documented rules, on the JSON as sent, and shares no code with the gate.

use super::card::{Answer, Verdict};
use super::gate::{Permit, TabFacts};
use super::tests::{APP, BANK, Browser};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use reenact_model::id::TabId;
use serde_json::{Value, json};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

const ORIGINS: [&str; 3] = [APP, BANK, "http://app.test:81"];

#[derive(Clone, Debug)]
enum Event {
    Send(Value, bool),
    Answer(u8, Verdict),
    Share(TabId, bool),
    Go(TabId, &'static str),
    Policy(Value),
    AgentOpens(TabId),
    Finish,
    Restart,
    Wait(u32),
}

fn policies() -> impl Strategy<Value = Value> {
    let mode = || select(vec!["suggestion", "automatic", "automatic"]);
    let actions = subsequence(vec!["click", "navigate", "press", "clipboard", "record"], 2..=5);
    let twice = subsequence(vec!["chaos", "load", "security"], 0..=3);
    (mode(), mode(), actions, subsequence(ORIGINS.to_vec(), 0..=2), twice).prop_map(
        |(mode, chaos, actions, origins, twice)| {
            json!({ "mode": mode, "per_test_type": { "chaos": chaos }, "allowed_actions": actions,
            "allowed_origins": origins, "require_second_approval_for": twice, "max_concurrent": 2 })
        },
    )
}

fn messages() -> impl Strategy<Value = Value> {
    let mut steps = vec![
        json!({ "action": "click", "path": "//a" }),
        json!({ "action": "press", "value": "Control+v" }),
        json!({ "action": "back" }),
    ];
    steps.extend(ORIGINS.map(|origin| json!({ "action": "navigate", "path": origin })));
    let others = ["snapshot", "captureScreenshot", "getPageMetadata", "closeTab", "startRecording"]
        .map(|name| json!({ "action": name }));
    let body = prop_oneof![
        select([steps.clone(), others.into()].concat())
            .prop_map(|command| json!({ "type": "command", "command": command })),
        subsequence(steps, 1..=2).prop_map(|steps| json!({ "type": "suggestion", "steps": steps })),
        Just(json!({ "type": "cancel" })),
    ];
    let extra = select(vec![
        json!({}),
        json!({}),
        json!({}),
        json!({ "time": 1 }),
        json!({ "test_type": "security" }),
        json!({ "test_type": "smoke", "chaos_config": {} }),
    ]);
    (body, extra, 0..12u8, 1..4i32).prop_map(|(mut message, extra, id, tab)| {
        message.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        message["id"] = id.to_string().into();
        *(if message["type"] == "command" { &mut message["command"]["tabId"] } else { &mut message["tabId"] }) =
            tab.into();
        message
    })
}

fn events() -> impl Strategy<Value = Event> {
    prop_oneof![
        8 => (messages(), prop::bool::weighted(0.1)).prop_map(|(message, retained)| Event::Send(message, retained)),
        4 => (0..12u8, select(vec![Verdict::Accept, Verdict::Accept, Verdict::Reject])).prop_map(|(id,
            verdict)| Event::Answer(id, verdict)),
        2 => (1..4i32, prop::bool::weighted(0.7)).prop_map(|(tab, shared)| Event::Share(TabId(tab), shared)),
        2 => (1..4i32, select(ORIGINS.to_vec())).prop_map(|(tab, origin)| Event::Go(TabId(tab), origin)),
        1 => policies().prop_map(Event::Policy),
        1 => Just(Event::AgentOpens(TabId(3))),
        4 => Just(Event::Finish),
        1 => Just(Event::Restart),
        1 => (0..1_000_000u32).prop_map(Event::Wait),
    ]
}

/// What the person has really said and done.
#[derive(Default)]
struct Judge {
    policy: Value,
    shared: BTreeSet<(TabId, String)>,
    owned: BTreeSet<TabId>,
    /// The first message under each id, and whether it was retained.
    sent: BTreeMap<String, (Value, bool)>,
    /// For each id, the origin that its tab was on at each yes, and how many were needed at the last.
    accepted: BTreeMap<String, (Vec<String>, usize)>,
    ran: BTreeSet<String>,
}

fn has(list: &Value, item: &str) -> bool {
    list.as_array().unwrap().iter().any(|listed| listed == item)
}

fn origin_of(tabs: &[TabFacts], tab: TabId) -> String {
    tabs[tab.0 as usize - 1].url.trim_end_matches('/').to_owned()
}

impl Judge {
    fn is_shared(&self, tab: TabId, origin: &str) -> bool {
        let by_tab =
            self.shared.iter().any(|(shared, seen)| seen == origin && (*shared == tab || self.owned.contains(&tab)));
        by_tab || has(&self.policy["allowed_origins"], origin)
    }

    fn types(message: &Value) -> Vec<&str> {
        [message["test_type"].as_str().unwrap_or("functional")]
            .into_iter()
            .chain(message.get("chaos_config").map(|_| "chaos"))
            .collect()
    }

    fn is_sensitive(&self, message: &Value) -> bool {
        Self::types(message).iter().any(|kind| has(&self.policy["require_second_approval_for"], kind))
    }

    /// Panics unless the permit was due. Returns whether it was automatic.
    fn check(&mut self, permit: &Permit, browser: &Browser) -> bool {
        let id = &permit.proposal().route.id;
        let (message, retained) = self.sent[id].clone();
        let (tab, name) = (permit.tab().unwrap(), message["command"]["action"].as_str().unwrap_or_default());
        let (here, reads) =
            (origin_of(&browser.tabs, tab), ["snapshot", "captureScreenshot", "getPageMetadata"].contains(&name));
        assert!(self.ran.insert(id.clone()) || reads, "{id} ran twice");
        assert!(name != "closeTab" || self.owned.contains(&tab), "a tab of the person's was closed");
        let scope = browser.scheduler.state.scope(&browser.policy);
        let approved = self.accepted.get(id).filter(|(yeses, needed)| yeses.len() >= *needed);
        for (other, origin) in (1..4).flat_map(|tab| ORIGINS.map(|origin| (TabId(tab), origin))) {
            assert_eq!(permit.may_close(scope, other), self.owned.contains(&other));
            let readable = self.is_shared(other, origin) || (reads && approved.is_some() && origin == here);
            assert!(readable || !permit.may_read(scope, Some(other), origin), "{origin} in tab {other} could be read");
            assert!(
                approved.is_some() || self.is_shared(other, origin) || permit.may_touch(scope, other, origin).is_err()
            );
        }
        if let Some((yeses, _)) = approved {
            assert!(name == "closeTab" || yeses[0] == here, "it ran on a site that the card did not show");
            return false;
        }
        assert!(!retained && message.get("time").is_none(), "an old message ran unasked");
        assert!(name == "closeTab" || self.is_shared(tab, &here), "it ran in a tab that is not shared");
        if !reads && name != "closeTab" {
            let automatic =
                |kind: &&str| self.policy["per_test_type"].get(*kind).unwrap_or(&self.policy["mode"]) == "automatic";
            assert!(
                Self::types(&message).iter().all(automatic) && !self.is_sensitive(&message),
                "its type may not run unasked"
            );
            for step in message["steps"].as_array().cloned().unwrap_or(vec![message["command"].clone()]) {
                let action = step["action"].as_str().unwrap().replace("startRecording", "record");
                assert!(has(&self.policy["allowed_actions"], &action), "{action} is not allowed");
                assert!(action != "press" || has(&self.policy["allowed_actions"], "clipboard"), "it pasted");
                assert!(
                    action != "navigate" || self.is_shared(tab, step["path"].as_str().unwrap()),
                    "it left the shared sites"
                );
            }
        }
        true
    }

    fn take(&mut self, event: Event, browser: &mut Browser) {
        match event {
            Event::Send(message, retained) => {
                if message["type"] != "cancel" {
                    self.sent.entry(message["id"].as_str().unwrap().into()).or_insert((message.clone(), retained));
                }
                browser.deliver(&message, retained);
            }
            Event::Answer(id, verdict) => {
                let id = id.to_string();
                let shown =
                    browser.scheduler.card(&id, None, &browser.policy).ok().map(|(.., view)| view.tab.unwrap().url);
                if let Some(url) = shown.filter(|_| verdict == Verdict::Accept) {
                    let needed = 1 + usize::from(self.is_sensitive(&self.sent[&id].0));
                    let (yeses, _) = self.accepted.remove(&id).unwrap_or_default();
                    self.accepted
                        .insert(id.clone(), ([yeses, vec![url.trim_end_matches('/').into()]].concat(), needed));
                }
                _ = browser.scheduler.answer(Answer::new(&id, None, verdict), None, &browser.policy);
            }
            Event::Share(tab, true) => {
                self.shared.insert((tab, origin_of(&browser.tabs, tab)));
                browser.scheduler.state.sharing.share(tab, [origin_of(&browser.tabs, tab)]);
            }
            Event::Share(tab, false) => {
                self.shared.retain(|(shared, _)| *shared != tab);
                self.owned.remove(&tab);
                browser.scheduler.state.tab_left(tab);
            }
            Event::Go(tab, origin) => browser.tabs[tab.0 as usize - 1].url = format!("{origin}/"),
            Event::Policy(policy) => {
                (browser.policy, self.policy) = (serde_json::from_value(policy.clone()).unwrap(), policy)
            }
            Event::AgentOpens(tab) => {
                self.owned.insert(tab);
                browser.scheduler.state.tab_opened(tab, None);
            }
            Event::Finish => browser.finish(),
            Event::Restart => browser.restart(),
            Event::Wait(ms) => browser.now += f64::from(ms),
        }
    }
}

#[test]
fn nothing_runs_is_read_or_is_closed_that_the_policy_forbids() {
    let mut runner = TestRunner::new(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let permits = Cell::new([0, 0]);
    let outcome = runner.run(&(policies(), prop::collection::vec(events(), 60)), |(policy, events)| {
        let (mut browser, mut judge) = (Browser::new(policy.clone()), Judge { policy, ..Judge::default() });
        browser.tabs.push(TabFacts { id: TabId(3), url: format!("{APP}/"), title: String::new() });
        for event in events {
            judge.take(event, &mut browser);
            let new = browser.run_until_idle();
            for (_, permit) in browser.running.iter().rev().take(new) {
                let mut counts = permits.get();
                counts[usize::from(judge.check(permit, &browser))] += 1;
                permits.set(counts);
            }
        }
        Ok(())
    });
    outcome.unwrap();
    // A gate that lets nothing through would pass the rest.
    assert!(permits.get().iter().all(|count| *count > 200), "approved and automatic permits: {:?}", permits.get());
}
