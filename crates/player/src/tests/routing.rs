//! Routes, and a chaos test's fault.

use super::*;
use crate::routes::{InterceptedRequest, NetworkError, ResourceKind, Route, RouteDecision};

fn request(url: &str, kind: ResourceKind) -> InterceptedRequest {
    InterceptedRequest { method: "GET".into(), url: url.into(), kind, is_preflight: false }
}

fn chaos(config: Value, steps: &[Value]) -> Value {
    json!({ "test_type": "chaos", "chaos_config": config, "steps": steps })
}

/// A button that asks for these addresses, and logs what becomes of each.
fn fetches(urls: &'static [&'static str]) -> FakeElement {
    button(move |browser| {
        for url in urls {
            browser.note(format!("{:?}", browser.registry.route(FIRST_TAB, &request(url, ResourceKind::Api))));
        }
    })
}

#[test]
fn a_fault_starts_after_the_first_page_strikes_only_its_targets_and_ends_with_the_run() {
    let browser = page_with(&[]);
    browser.add("//a", fetches(&["http://app.test/api/v2/pay?x", "http://app.test/pay/api/"]));
    let config = json!({ "fault_type": "drop", "targets": ["/api/*/pay"] });
    let run = play_file(
        &browser,
        chaos(config, &[json!({ "action": "navigate", "path": "/" }), click("//a")]),
        Default::default(),
    );
    let expected =
        ["open http://app.test/", "interfere", "click //a", "Abort(ConnectionReset)", "Continue", "stop interfering"];
    assert_eq!(browser.deeds(), expected);
    assert!(run.notes[0].contains("1 request"), "{:?}", run.notes);
}

#[test]
fn a_fault_with_a_duration_ends_by_itself_and_still_reports_what_it_struck() {
    let browser = page_with(&[]);
    browser.add("//a", fetches(&["http://app.test/api"]));
    let steps = [click("//a"), json!({ "action": "wait", "ms": 5000 }), click("//a")];
    let run = play_file(&browser, chaos(json!({ "fault_type": "latency", "duration": 2 }), &steps), Default::default());
    assert_eq!((browser.time_of("stop interfering"), browser.time_of("Continue")), (2000.0, 5000.0));
    assert!(run.notes[0].contains("1 request"), "{:?}", run.notes);
}

#[test]
fn the_latest_route_that_matches_decides_and_removing_one_leaves_the_others() {
    let browser = page_with(&[]);
    let shared = Browser { driver: browser.clone(), registry: browser.registry.clone() };
    let fault = Route::Fault(serde_json::from_value(json!({ "fault_type": "error", "targets": ["/pay"] })).unwrap());
    let decide = |url, kind| browser.registry.route(FIRST_TAB, &request(url, kind));
    let blocked = RouteDecision::Abort(NetworkError::Blocked);
    browser.block_on(async {
        let player =
            Player::start(shared, Runner::Person, Plan::default(), Default::default(), (0, FIRST_TAB)).await.unwrap();
        player.add_route(Route::SameOriginOnly(SITE.into())).await.unwrap();
        player.add_route(fault.clone()).await.unwrap();
        assert!(matches!(
            decide("http://other.test/pay", ResourceKind::Api),
            RouteDecision::Fulfill(crate::routes::Answer { status: 503, .. })
        ));
        assert_eq!(decide("http://other.test/track", ResourceKind::Api), blocked);
        assert_eq!(decide("http://other.test/app.js", ResourceKind::Asset), RouteDecision::Continue);
        player.remove_route(FIRST_TAB, &fault).await;
        assert_eq!(decide("http://other.test/pay", ResourceKind::Api), blocked);
    });
}
