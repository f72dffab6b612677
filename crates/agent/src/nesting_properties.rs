//! No call, branch, loop, handler, set-up or teardown gets a step past the policy, and no agent runs a script.

use super::card::{Answer, Verdict};
use super::tests::{APP, BANK, Browser};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

/// A step, the name that the policy must allow for it, and the origin that must be shared.
type Hidden = (Value, &'static str, &'static str);

fn hidden_steps() -> impl Strategy<Value = Hidden> {
    let script = json!({ "script": "return true" });
    let mut steps = vec![
        (json!({ "action": "click", "path": "//a" }), "click", APP),
        (json!({ "action": "press", "value": "Control+v" }), "clipboard", APP),
        (json!({ "action": "script", "value": "return 1" }), "script", APP),
        (json!({ "action": "if", "condition": script, "then": [] }), "script", APP),
        (json!({ "action": "repeat", "while": script, "steps": [] }), "script", APP),
    ];
    for action in ["navigate", "request", "mock"] {
        steps.extend(
            [APP, BANK].map(|origin| (json!({ "action": action, "path": format!("{origin}/a") }), action, origin)),
        );
    }
    select(steps)
}

const HIDING_PLACES: [&str; 9] = ["then", "else", "times", "while", "each", "steps", "setup", "teardown", "handlers"];

/// A test that holds the step, wrapped in each of these places from the inside out.
fn hide(mut step: Value, places: &[&str], outermost: &str) -> Value {
    let holds = json!({ "assertionType": "visible", "path": "//a" });
    let in_list = |list: &str, step: Value| {
        let mut test = json!({ "format": 2, "steps": [{ "action": "wait", "ms": 1 }] });
        test[list] =
            if list == "handlers" { json!([{ "when": { "path": "//a" }, "steps": [step] }]) } else { json!([step]) };
        test
    };
    let mut flows = serde_json::Map::new();
    for place in places {
        step = match *place {
            "then" => json!({ "action": "if", "condition": holds, "then": [step] }),
            "else" => json!({ "action": "if", "condition": holds, "then": [], "else": [step] }),
            "times" => json!({ "action": "repeat", "times": 2, "steps": [step] }),
            "while" => json!({ "action": "repeat", "while": holds, "steps": [step] }),
            "each" => json!({ "action": "repeat", "each": ["a"], "as": "item", "steps": [step] }),
            list => {
                let name = format!("flow{}", flows.len());
                flows.insert(name.clone(), in_list(list, step));
                json!({ "action": "call", "test": name })
            }
        };
    }
    let mut test = in_list(outermost, step);
    test["flows"] = flows.into();
    test
}

#[test]
fn a_step_is_judged_the_same_wherever_it_is_hidden() {
    let config = Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let allowed = subsequence(vec!["click", "clipboard", "navigate", "request", "mock", "script"], 0..=6);
    let places = prop::collection::vec(select(HIDING_PLACES.to_vec()), 0..6);
    let cases = (hidden_steps(), places, select(HIDING_PLACES[5..].to_vec()), allowed, any::<bool>());
    let outcome = TestRunner::new(config).run(&cases, |((step, name, origin), places, outermost, allowed, is_replay)| {
        let actions = [allowed.clone(), vec!["wait", "assert", "press"]].concat();
        let policy = json!({ "mode": "automatic", "allowed_origins": [APP], "allowed_actions": actions, "is_test_runner": true });
        let (mut browser, mut message) = (Browser::new(policy), hide(step, &places, outermost));
        if is_replay {
            message = json!({ "type": "command", "command": { "action": "replay", "test": message, "tabId": 1 } });
        } else {
            (message["type"], message["tabId"]) = ("plan".into(), 1.into());
        }
        message["id"] = "1".into();
        browser.deliver(&message, false);
        let is_due = name != "script" && allowed.contains(&name) && origin == APP;
        prop_assert_eq!(browser.run_until_idle(), usize::from(is_due), "{:?}", browser.reports);
        let card = browser.scheduler.card("1", None, &browser.policy).ok().map(|(.., view)| view);
        prop_assert_eq!(card.is_some(), !is_due && name != "script");
        prop_assert!(card.iter().all(|view| view.origins.iter().any(|shown| shown == origin)));
        _ = browser.scheduler.answer(Answer::new("1", None, Verdict::Accept), None, &browser.policy);
        browser.run_until_idle();
        prop_assert_eq!(browser.running.len(), usize::from(name != "script"));
        Ok(())
    });
    outcome.unwrap();
}
