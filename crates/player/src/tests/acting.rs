//! Retries, typing, secrets, and input by DOM events.

use super::*;

fn type_into(path: &str, value: &str) -> Value {
    json!({ "action": "input", "path": path, "value": value })
}

#[test]
fn a_press_that_was_blocked_is_tried_again_and_lands_once() {
    let browser = page_with(&[]);
    browser.add("//a", FakeElement { blocked_presses: 3, ..FakeElement::default() });
    assert_passed(&play(&browser, &[click("//a")]));
    assert_eq!(browser.deeds(), ["click //a"]);
}

#[test]
fn a_press_that_is_always_blocked_fails_and_clicks_nothing() {
    let browser = page_with(&[]);
    browser.add("//a", FakeElement { blocked_presses: u32::MAX, ..FakeElement::default() });
    assert_failed(&play(&browser, &[click("//a")]), Code::ElementNotReady, "kept coming under the pointer");
    assert_eq!(browser.deeds(), [""; 0]);
}

#[test]
fn a_box_is_clicked_only_if_it_is_not_as_wanted() {
    let (browser, check) = (page_with(&["//box"]), json!({ "action": "check", "path": "//box", "value": true }));
    assert_passed(&play(&browser, &[check.clone(), check]));
    assert_eq!(browser.deeds(), ["click //box"]);
}

#[test]
fn a_box_that_a_click_does_not_change_fails_and_is_not_clicked_again() {
    let browser = page_with(&[]);
    browser.add("//box", FakeElement { is_stuck: true, ..FakeElement::default() });
    let run = play(&browser, &[json!({ "action": "check", "path": "//box", "value": true })]);
    assert_failed(&run, Code::ElementNotReady, "Clicking it did not change it.");
    assert_eq!(browser.deeds(), ["click //box"]);
}

#[test]
fn a_choice_that_loads_a_page_before_it_is_answered_passes_and_is_not_made_again() {
    let browser = page_with(&["//select"]);
    browser.loses_replies.set(true);
    assert_passed(&play(&browser, &[json!({ "action": "select", "path": "//select", "value": "Oslo" })]));
    assert_eq!(browser.deeds(), ["select Oslo"]);
}

#[test]
fn only_a_recorded_field_is_filled_at_once() {
    let mut recorded = type_into("//input", "kim");
    recorded["target"] = json!({ "fingerprint": { "tag": "input" } });
    let browser = page_with(&["//input"]);
    play_with(
        &browser,
        &[recorded, type_into("//input", "kim")],
        PlayerOptions { is_test: true, ..Default::default() },
    );
    let typed: Vec<String> = browser.deeds().into_iter().filter(|deed| deed.starts_with("insert")).collect();
    assert_eq!(typed, [r#"insert "ki", type "m""#, r#"insert "", type "kim""#]);
}

#[test]
fn empty_text_clears_a_field() {
    let browser = page_with(&[]);
    browser.add("//input", FakeElement { text: "old".into(), ..FakeElement::default() });
    assert_passed(&play(&browser, &[type_into("//input", "")]));
    assert!(browser.deeds().contains(&"press Delete".to_owned()));
}

#[test]
fn a_secret_is_not_typed_on_another_origin() {
    let browser = page_with(&["//input"]);
    browser.url.replace("http://other.test/".into());
    assert_failed(
        &play(&browser, &[type_into("//input", "{{PASSWORD}}")]),
        Code::Forbidden,
        "belongs to http://app.test",
    );
    assert_eq!(browser.deeds(), [""; 0]);
}

#[test]
fn a_failure_has_a_picture_and_neither_shows_the_secret() {
    let browser = page_with(&["//input"]);
    browser.add("//p", FakeElement { text: format!("Wrong: {PASSWORD}"), ..FakeElement::default() });
    let check = json!({ "action": "assert", "path": "//p", "assertionType": "equals", "expected": "Welcome" });
    let options = PlayerOptions { screenshot_on_failure: true, ..Default::default() };
    let run = play_with(&browser, &[type_into("//input", "{{PASSWORD}}"), check], options);
    assert_failed(&run, Code::AssertionFailed, "Wrong: ***");
    assert!(browser.deeds().ends_with(&[format!("conceal {PASSWORD}"), "screenshot".into()]));
    assert_eq!(run.screenshot.as_deref(), Some("data:image/jpeg;base64,picture"));
}

#[test]
fn a_drag_whose_destination_is_missing_never_presses_the_button() {
    let browser = page_with(&["//card"]);
    let run = play(&browser, &[json!({ "action": "drag", "path": "//card", "to": { "path": "//lane" } })]);
    assert_failed(&run, Code::ElementNotFound, "Nothing matches.");
    assert_eq!(browser.deeds(), [""; 0]);
}

#[test]
fn without_the_debugger_plain_clicks_and_typing_go_by_dom_events() {
    let browser = page_with(&["//input", "//a"]);
    browser.refuses_debugger.set(true);
    assert_passed(&play(&browser, &[type_into("//input", "kim"), click("//a")]));
    assert_eq!(browser.deeds(), ["untrusted text kim", "untrusted click //a"]);
}

#[test]
fn without_the_debugger_a_key_goes_by_dom_events_and_the_run_says_so() {
    let browser = page_with(&["//a"]);
    browser.refuses_debugger.set(true);
    let run = play(&browser, &[json!({ "action": "press", "value": "Enter" })]);
    assert_eq!(browser.deeds(), ["untrusted key Enter"]);
    assert!(run.notes[0].contains("played by DOM events"), "{:?}", run.notes);
}

#[test]
fn without_the_debugger_other_input_fails_with_the_reason() {
    let others = [json!({ "action": "click", "path": "//a", "count": 2 }), json!({ "action": "hover", "path": "//a" })];
    for step in others {
        let browser = page_with(&["//a"]);
        browser.refuses_debugger.set(true);
        assert_failed(&play(&browser, &[step]), Code::Unsupported, "No trusted input.");
        assert_eq!(browser.deeds(), [""; 0]);
    }
}
