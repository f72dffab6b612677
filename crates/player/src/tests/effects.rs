//! Waiting for a step's effect, and judging by it.

use super::*;
use reenact_model::effect::observed::RequestKind::{Data, Script};

fn save() -> Value {
    let effect = json!([
        { "fact": "request", "method": "POST", "path": "/orders", "status": 2, "ms": 200 },
        { "fact": "shows", "role": "message", "text": "Saved", "ms": 210 },
    ]);
    json!({ "action": "click", "path": "//save", "effect": effect })
}

/// A page whose Save is answered after `ms`, and then says something.
fn saving(ms: f64, status: u16, message: &'static str) -> Rc<FakeBrowser> {
    let browser = page_with(&["//next"]);
    let on_click = move |browser: &FakeBrowser| {
        browser.request(Data, "POST", "/orders", (ms, status));
        browser.after(ms, move |browser| browser.show(message));
    };
    browser.add("//save", button(on_click));
    browser
}

#[test]
fn the_next_step_comes_as_soon_as_the_effect_has() {
    for ms in [20.0, 7000.0] {
        let browser = saving(ms, 200, "Saved");
        let run = play(&browser, &[save(), click("//next")]);
        assert_passed(&run);
        assert!((ms..ms + 60.0).contains(&browser.time_of("click //next")) && run.steps[0].drift.is_none());
    }
}

#[test]
fn a_dead_button_fails_as_the_last_step_too_and_is_not_clicked_again() {
    let browser = page_with(&["//save"]);
    assert_failed(&play(&browser, &[save()]), Code::NoEffect, "did not react");
    assert_eq!(browser.deeds(), ["click //save"]);
}

#[test]
fn a_server_error_fails_whatever_the_page_says() {
    assert_failed(&play(&saving(20.0, 500, "Saved"), &[save()]), Code::NoEffect, "status 500");
}

#[test]
fn another_message_is_drift_and_is_offered() {
    let run = play(&saving(20.0, 200, "Stored"), &[save()]);
    assert_passed(&run);
    assert!(run.steps[0].drift.as_ref().unwrap().contains("\"Saved\" appears"));
    assert!(json!(run.steps[0].effect).to_string().contains("Stored"));
}

#[test]
fn a_long_poll_costs_nothing_with_an_effect_and_is_reported_without_one() {
    for (effect, waited, notes) in [(json!([]), 0.0..1.0, 0), (Value::Null, 2000.0..2100.0, 1)] {
        let browser = page_with(&["//next"]);
        browser.add("//open", button(|browser| browser.request(Data, "GET", "/news", (60_000.0, 200))));
        let next = json!({ "action": "click", "path": "//next", "effect": [] });
        let run = play(&browser, &[json!({ "action": "click", "path": "//open", "effect": effect }), next]);
        assert!(waited.contains(&browser.time_of("click //next")));
        assert_eq!(run.notes, vec!["Step 1 went on without the answer to a request that it set off."; notes]);
    }
}

#[test]
fn a_script_that_is_on_its_way_is_waited_for() {
    let browser = page_with(&["//next"]);
    browser.add("//open", button(|browser| browser.request(Script, "GET", "/app.js", (4000.0, 200))));
    assert_passed(&play(&browser, &[json!({ "action": "click", "path": "//open", "effect": [] }), click("//next")]));
    assert_eq!(browser.time_of("click //next"), 4000.0);
}

#[test]
fn a_click_whose_release_missed_is_made_again() {
    let browser = saving(20.0, 200, "Saved");
    browser.elements.borrow_mut().get_mut("//save").unwrap().slips = 1;
    assert_passed(&play(&browser, &[save()]));
    assert_eq!(browser.deeds(), ["click //save"]);
}

#[test]
fn a_step_without_an_effect_gains_one_only_on_request() {
    let effect = |learns_effects| {
        let options = PlayerOptions { learns_effects, ..PlayerOptions::default() };
        let run = play_with(&saving(3000.0, 201, "Saved"), &[click("//save")], options);
        run.steps[0].effect.as_ref().map(|effect| effect.iter().map(|fact| fact.kind.to_string()).collect::<Vec<_>>())
    };
    assert_eq!(effect(false), None);
    assert_eq!(effect(true).unwrap(), ["the message \"Saved\" appears", "POST /orders is answered with 2xx"]);
}

#[test]
fn a_chaos_run_expects_other_effects() {
    let file = json!({ "chaos_config": { "fault_type": "latency" }, "steps": [save()] });
    let run = play_file(&page_with(&["//save"]), file, PlayerOptions::default());
    assert_passed(&run);
}
