//! Dialogs, tabs that open and close, and crashes.

use super::*;
use crate::tab_state::{Dialog, TabEvent};

fn confirm() -> TabEvent {
    TabEvent::DialogOpened(Dialog { kind: "confirm".into(), message: "Sure?".into(), address: SITE.into() })
}

fn page_that_asks() -> Rc<FakeBrowser> {
    let browser = page_with(&["//b"]);
    browser.add("//a", FakeElement { never_acknowledges: true, ..button(|browser| browser.emit(confirm())) });
    browser
}

#[test]
fn a_click_that_opens_a_dialog_passes_and_the_next_step_answers_it() {
    let browser = page_that_asks();
    assert_passed(&play(
        &browser,
        &[click("//a"), json!({ "action": "dialog", "accept": true, "value": "yes" }), click("//b")],
    ));
    assert_eq!(browser.deeds(), ["click //a", "answer true yes", "click //b"]);
}

#[test]
fn a_dialog_that_no_step_answers_fails_the_next_step_untouched() {
    let browser = page_that_asks();
    assert_failed(&play(&browser, &[click("//a"), click("//b")]), Code::UnexpectedDialog, "Step 2");
    assert_eq!(browser.deeds(), ["click //a"]);
}

#[test]
fn a_dialog_step_waits_for_a_late_dialog_and_fails_without_one() {
    let (browser, answer) = (page_with(&[]), json!({ "action": "dialog", "accept": false }));
    browser.emit_after(3000.0, confirm());
    let run = play(&browser, &[answer.clone(), answer]);
    assert_eq!(browser.time_of("answer false "), 3000.0);
    assert_failed(&run, Code::ElementNotFound, "No dialog opened.");
}

#[test]
fn a_tab_that_closes_fails_a_step_only_if_that_has_not_acted() {
    let browser = page_with(&[]);
    browser.add(
        "//a",
        FakeElement { never_acknowledges: true, ..button(|browser| browser.registry.tab_closed(FIRST_TAB)) },
    );
    let run = play(&browser, &[click("//a"), click("//a")]);
    assert_eq!(statuses(&run), [Status::Passed, Status::Failed]);
    assert_failed(&run, Code::Browser, "The tab was closed.");
}

#[test]
fn a_tab_that_a_click_opened_gets_its_number() {
    let browser = page_with(&[]);
    browser
        .add("//a", button(|browser| browser.after(400.0, |browser| browser.registry.tab_opened(FIRST_TAB, TabId(7)))));
    let steps = [
        json!({ "action": "click", "path": "//a", "opens_tab": 1 }),
        json!({ "action": "tab", "value": "close", "tab": 1 }),
    ];
    assert_passed(&play(&browser, &steps));
    assert_eq!(browser.deeds(), ["click //a", "close tab 7"]);
}

#[test]
fn a_crash_fails_the_step_that_it_comes_in_even_after_its_click() {
    let browser = page_with(&[]);
    browser.add(
        "//a",
        button(|browser| {
            browser.emit(TabEvent::RequestStarted("save".into()));
            browser.emit_after(100.0, TabEvent::Crashed);
        }),
    );
    assert_failed(&play(&browser, &[click("//a")]), Code::Browser, "The tab has crashed.");
}
