//! Waiting for elements, loads and requests, and when healing begins.

use super::*;
use crate::Driver;
use crate::tab_state::TabEvent;

fn starts_request(lasting_ms: f64) -> FakeElement {
    button(move |browser| {
        browser.emit(TabEvent::RequestStarted("save".into()));
        browser.emit_after(lasting_ms, TabEvent::RequestEnded("save".into()));
    })
}

fn renamed() -> FakeElement {
    FakeElement { is_renamed: true, ..FakeElement::default() }
}

#[test]
fn steps_on_a_ready_page_wait_for_nothing() {
    let browser = page_with(&["//a", "//b"]);
    assert_passed(&play(&browser, &[click("//a"), click("//b")]));
    assert_eq!((browser.deeds(), browser.now().0), (vec!["click //a".into(), "click //b".into()], 0.0));
}

#[test]
fn a_late_element_is_used_as_soon_as_it_is_there() {
    let browser = page_with(&[]);
    browser.add("//a", FakeElement { appears_at: Timestamp(4200.0), ..FakeElement::default() });
    assert_passed(&play(&browser, &[click("//a")]));
    assert_eq!(browser.time_of("click //a"), 4200.0);
}

#[test]
fn a_missing_element_fails_its_step_when_its_time_is_up_and_the_rest_is_skipped() {
    let browser = page_with(&["//b"]);
    let run =
        play_with(&browser, &[click("//a"), click("//b")], PlayerOptions { timeout_ms: 3000, ..Default::default() });
    assert_failed(&run, Code::ElementNotFound, "Step 1: could not click \"//a\" within 3 s.");
    assert_eq!((statuses(&run), browser.deeds()), (vec![Status::Failed, Status::Skipped], vec![]));
    assert!((3000..3100).contains(&run.steps[0].ms));
}

#[test]
fn each_step_has_its_own_time() {
    let browser = page_with(&[]);
    browser.add("//a", FakeElement { appears_at: Timestamp(9000.0), ..FakeElement::default() });
    browser.add("//b", FakeElement { appears_at: Timestamp(18_000.0), ..FakeElement::default() });
    assert_passed(&play(&browser, &[click("//a"), click("//b")]));
}

#[test]
fn the_next_step_waits_for_the_request_that_a_click_set_off() {
    let browser = page_with(&["//b"]);
    browser.add("//a", starts_request(700.0));
    assert_passed(&play(&browser, &[click("//a"), click("//b")]));
    assert_eq!(browser.time_of("click //b"), 700.0);
}

#[test]
fn a_request_that_does_not_end_is_waited_for_two_seconds_and_only_once() {
    let browser = page_with(&["//b", "//c"]);
    browser.add("//a", starts_request(60_000.0));
    assert_passed(&play(&browser, &[click("//a"), click("//b"), click("//c")]));
    assert_eq!([browser.time_of("click //b"), browser.time_of("click //c")], [2001.0; 2]);
}

#[test]
fn the_next_step_waits_for_a_page_to_load() {
    let browser = page_with(&["//a"]);
    browser.load_ms.set(2500.0);
    assert_passed(&play(&browser, &[json!({ "action": "navigate", "path": "/shop" }), click("//a")]));
    assert_eq!((browser.time_of("open http://app.test/shop"), browser.time_of("click //a")), (0.0, 2500.0));
}

#[test]
fn a_parsed_page_is_not_held_up_long_by_its_images() {
    let browser = page_with(&["//a"]);
    browser.load_ms.set(60_000.0);
    browser.emit_after(300.0, TabEvent::DocumentParsed);
    assert_passed(&play(&browser, &[json!({ "action": "navigate", "path": "/" }), click("//a")]));
    assert_eq!(browser.time_of("click //a"), 1301.0);
}

#[test]
fn a_step_that_loaded_a_page_when_recorded_waits_for_a_late_load() {
    let browser = page_with(&["//b"]);
    browser.add("//a", button(|browser| browser.after(1800.0, |browser| browser.load("http://app.test/done"))));
    assert_passed(&play(&browser, &[json!({ "action": "click", "path": "//a", "leads_to": "/done" }), click("//b")]));
    assert_eq!(browser.time_of("click //b"), 1800.0);
}

#[test]
fn an_assertion_waits_until_it_holds_and_else_says_what_it_found() {
    let says = |text| json!({ "action": "assert", "path": "//p", "assertionType": "equals", "expected": text });
    let browser = page_with(&["//p"]);
    browser.after(900.0, |browser| browser.add("//p", FakeElement { text: "Saved".into(), ..FakeElement::default() }));
    let run = play(&browser, &[says("Saved"), says("Deleted")]);
    assert_eq!((run.steps[0].status, run.steps[0].ms), (Status::Passed, 900));
    assert_failed(&run, Code::AssertionFailed, "It says \"Saved\".");
}

#[test]
fn a_frozen_page_fails_its_step_in_the_end() {
    let browser = page_with(&["//a"]);
    browser.is_frozen.set(true);
    assert_failed(&play(&browser, &[click("//a")]), Code::Browser, "The page stopped answering.");
}

#[test]
fn healing_begins_only_after_the_first_locator_has_had_the_page_to_itself() {
    let browser = page_with(&[]);
    browser.add("//a", renamed());
    let run = play(&browser, &[click("//a")]);
    assert!((1500.0..1900.0).contains(&browser.time_of("click //a")));
    assert_eq!(run.steps[0].healed.as_ref().unwrap().element.as_ref().unwrap().path, "//healed");
}

#[test]
fn healing_waits_while_a_request_could_still_bring_the_element() {
    let browser = page_with(&[]);
    browser.add("//a", starts_request(6000.0));
    browser.add("//b", renamed());
    assert_passed(&play(&browser, &[click("//a"), click("//b")]));
    assert!((6000.0..6400.0).contains(&browser.time_of("click //b")));
}

#[test]
fn a_page_that_is_never_quiet_gets_one_try_at_healing_when_the_time_is_up() {
    let browser = page_with(&[]);
    browser.add("//a", starts_request(60_000.0));
    browser.add("//b", renamed());
    assert_passed(&play(&browser, &[click("//a"), click("//b")]));
    assert!(browser.time_of("click //b") >= 12_000.0);
}

#[test]
fn a_short_timeout_leaves_half_of_itself_for_healing() {
    let browser = page_with(&[]);
    browser.add("//a", renamed());
    assert_passed(&play_with(&browser, &[click("//a")], PlayerOptions { timeout_ms: 1000, ..Default::default() }));
    assert!((500.0..1000.0).contains(&browser.time_of("click //a")));
}

#[test]
fn a_test_learns_the_elements_that_it_knew_by_path_but_not_by_a_heal() {
    let browser = page_with(&["//a"]);
    browser.add("//b", renamed());
    let run = play_with(&browser, &[click("//a"), click("//b")], PlayerOptions { is_test: true, ..Default::default() });
    assert_eq!(run.steps.iter().map(|step| step.learned.is_some()).collect::<Vec<_>>(), [true, false]);
}
