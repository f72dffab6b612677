//! Calls, branches, loops, handlers, optional steps, requests and the teardown.

use super::*;

fn play_2(browser: &Rc<FakeBrowser>, mut file: Value) -> Run {
    file["format"] = 2.into();
    play_file(browser, file, PlayerOptions { runs_scripts: true, ..PlayerOptions::default() })
}

fn request(path: &str) -> Value {
    json!({ "action": "request", "path": path })
}

fn saying(text: &str) -> FakeElement {
    FakeElement { text: text.into(), ..FakeElement::default() }
}

#[test]
fn a_flow_gets_its_callers_values_and_leaves_what_it_stores() {
    let browser = page_with(&[]);
    browser.add("//p", saying("Order 17 was made"));
    let read = json!({ "action": "store", "name": "ID", "from": "text", "pattern": "Order (\\d+)", "path": "//p" });
    let flow =
        json!({ "format": 2, "variables": { "WHO": { "default": "kim" } }, "steps": [request("/{{WHO}}"), read] });
    let call = |with: Value| json!({ "action": "call", "test": "flow", "with": with });
    let steps = [call(json!({ "WHO": "a/b" })), call(json!({})), request("/{{ID}}")];
    assert_passed(&play_2(&browser, json!({ "steps": steps, "flows": { "flow": flow } })));
    assert_eq!(browser.deeds(), ["a%2Fb", "kim", "17"].map(|path| format!("GET {SITE}/{path}")));
}

#[test]
fn the_teardown_follows_a_failure_and_skips_what_was_never_made() {
    let browser = page_with(&[]);
    let steps = [click("//gone"), json!({ "action": "store", "name": "ID", "value": "1" })];
    let run = play_2(&browser, json!({ "steps": steps, "teardown": [request("/orders/{{ID}}"), request("/logout")] }));
    assert_failed(&run, Code::ElementNotFound, "Step 1");
    assert_eq!(browser.deeds(), [format!("GET {SITE}/logout")]);
}

#[test]
fn a_teardown_that_fails_fails_the_test() {
    let run = play_2(&page_with(&["//a"]), json!({ "steps": [click("//a")], "teardown": [request("/missing")] }));
    assert_failed(&run, Code::RequestFailed, "Teardown step 1");
}

#[test]
fn an_optional_step_is_skipped_long_before_the_timeout_unless_its_element_comes() {
    let (browser, optional) =
        (page_with(&["//a"]), |path: &str| json!({ "action": "click", "path": path, "optional": true }));
    browser.add("//late", FakeElement { appears_at: Timestamp(200.0), ..FakeElement::default() });
    let run = play_2(&browser, json!({ "steps": [optional("//late"), optional("//gone"), click("//a")] }));
    assert_eq!(statuses(&run), [Status::Passed, Status::Skipped, Status::Passed]);
    assert!(browser.time_of("click //a") < 2000.0);
}

#[test]
fn a_soft_assertion_fails_the_test_after_the_steps_that_follow_it() {
    let browser = page_with(&["//a"]);
    let soft = json!({ "action": "assert", "assertionType": "equals", "expected": "x", "path": "//a", "soft": true });
    let run = play_2(&browser, json!({ "steps": [soft, click("//a")] }));
    assert_eq!((run.status, statuses(&run)), (Status::Failed, vec![Status::Failed, Status::Passed]));
}

#[test]
fn a_loop_that_does_not_end_fails_at_its_limit() {
    let browser = page_with(&[]);
    let always = json!({ "assertionType": "variable", "name": "A", "expected": "1" });
    let steps = [
        json!({ "action": "store", "name": "A", "value": 1 }),
        json!({ "action": "repeat", "while": always, "steps": [request("/")] }),
    ];
    assert_failed(&play_2(&browser, json!({ "steps": steps })), Code::LimitExceeded, "1,000 rounds");
    assert_eq!(browser.deeds().len(), 1000);
}

#[test]
fn a_secret_stays_on_its_site_however_it_is_passed_on() {
    let browser = page_with(&[]);
    let flow = json!({ "format": 2, "steps": [request("https://other.test/?q={{COPY}}")] });
    let steps = [
        json!({ "action": "store", "name": "KEPT", "value": "x{{PASSWORD}}" }),
        json!({ "action": "call", "test": "flow", "with": { "COPY": "{{KEPT}}" } }),
    ];
    let run = play_2(&browser, json!({ "steps": steps, "flows": { "flow": flow } }));
    assert_failed(&run, Code::Forbidden, "PASSWORD belongs to");
    assert!(browser.deeds().is_empty() && !json!(run).to_string().contains(PASSWORD));
}

#[test]
fn a_script_needs_a_run_of_the_persons_own() {
    let (browser, script) = (page_with(&[]), json!({ "action": "script", "value": "return 1" }));
    assert_failed(&play(&browser, std::slice::from_ref(&script)), Code::Forbidden, "your own replay");
    assert!(browser.deeds().is_empty());
    assert_passed(&play_2(&browser, json!({ "steps": [script] })));
    assert_eq!(browser.deeds(), ["script"]);
}
