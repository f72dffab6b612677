//! A run's trace.

use super::*;
use crate::tab_state::TabEvent;
use crate::traffic::TrafficEvent;
use reenact_model::trace::TraceOptions;

fn traced(always: bool) -> PlayerOptions {
    PlayerOptions { trace: Some(TraceOptions { pictures: false, always }), ..PlayerOptions::default() }
}

#[test]
fn a_late_answer_goes_to_the_step_that_sent_its_request_and_no_secret_goes_with_it() {
    let browser = page_with(&[]);
    let save = button(|browser| {
        let (id, url) = ("1".to_owned(), format!("{SITE}/save/{PASSWORD}?key=7"));
        let sent = TrafficEvent::Sent {
            id: id.clone(),
            method: "POST".into(),
            url,
            document: String::new(),
            loads_page: false,
            is_apps: true,
            redirected_with: None,
        };
        browser.emit(TabEvent::Traffic(sent));
        browser.emit(TabEvent::Traffic(TrafficEvent::Credentials(vec!["t0ken-4711".into()])));
        browser.emit(TabEvent::Console { level: "log".into(), message: "as t0ken-4711".into(), origin: SITE.into() });
        browser.emit_after(500.0, TabEvent::Traffic(TrafficEvent::Answered { id, status: 500 }));
    });
    browser.add("//save", save);
    browser.add("//word", FakeElement::default());
    let typing = json!({ "action": "input", "path": "//word", "value": "{{PASSWORD}}" });
    let run = play_with(&browser, &[typing, click("//save"), json!({ "action": "wait", "ms": 900 })], traced(true));
    assert_eq!(run.trace[1].page_faults(), [format!("POST {SITE}/save/***?key=***: 500")]);
    assert_eq!((run.trace[1].console[0].message.as_str(), run.trace[2].requests.len()), ("as ***", 0));
}

#[test]
fn only_a_run_that_went_wrong_has_one_with_each_round_and_its_teardown() {
    let steps = json!([{ "action": "repeat", "times": 2, "steps": [click("//a")] }, click("//b")]);
    let file = json!({ "format": 2, "steps": steps, "teardown": [click("//a")] });
    assert!(play_file(&page_with(&["//a", "//b"]), file.clone(), traced(false)).trace.is_empty());
    let trace = play_file(&page_with(&["//a"]), file, traced(false)).trace;
    let told: Vec<_> = trace.iter().map(|step| (step.status, step.in_teardown)).collect();
    assert_eq!(
        told,
        [(Status::Passed, false), (Status::Passed, false), (Status::Failed, false), (Status::Passed, true)]
    );
}
