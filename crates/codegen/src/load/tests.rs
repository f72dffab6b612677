//! What the load translators write. That their tools pass it is shown by the end-to-end tests.

use crate::{Export, export};
use reenact_model::Test;
use reenact_model::format::{Format, Options};
use serde_json::{Value, json};

fn exported(format: Format, traffic: Value, profile: Value) -> Export {
    let steps = json!([{ "action": "navigate", "path": "/login" }, { "action": "dialog", "accept": true }]);
    let file =
        json!({ "title": "Log in", "test_type": "load", "steps": steps, "traffic": traffic, "load_profile": profile });
    export(&Test::read(file).unwrap(), format, &Options::default())
}

fn login() -> Value {
    let csrf = json!({ "from": "html", "css": "input[name=\"csrf\"]", "attribute": "value" });
    let form = json!([{ "name": "csrf", "value": "{{csrf}}" }, { "name": "password", "value": "{{PASSWORD}}" }]);
    json!([
        { "url": "/login", "status": 200, "extract": { "csrf": csrf } },
        { "think_ms": 1500, "method": "POST", "url": "/login", "status": 302, "body": { "form": form } },
        { "url": "https://api.app.test/me?as={{csrf}}" },
    ])
}

#[test]
fn k6() {
    let export = exported(Format::K6, login(), json!({ "users": 20, "ramp_up_seconds": 5, "duration_seconds": 30 }));
    assert_eq!(export.warnings, ["Some requests go to https://api.app.test. Set BASE_URL_2 to send them elsewhere."]);
    insta::assert_snapshot!(export.files[0].content);
}

#[test]
fn a_rate_below_one_a_second_is_given_by_the_minute() {
    let script = exported(Format::K6, login(), json!({ "arrival_rate": 0.5 })).files.remove(0).content;
    assert!(script.contains("rate: 30,") && script.contains("timeUnit: '1m'"), "{script}");
}

#[test]
fn without_traffic_k6_uses_its_browser_and_jmeter_fails() {
    let k6 = exported(Format::K6, json!([]), json!({}));
    assert_eq!(k6.files[0].name, "log-in.k6-browser.js");
    assert!(
        k6.warnings[1].contains("dismisses every dialog") && k6.files[0].content.contains("throw new Error('Step 2")
    );
    let jmeter = exported(Format::Jmeter, json!([]), json!({}));
    assert!(jmeter.warnings[0].contains("Record it again") && jmeter.files[0].content.contains("Record it again"));
}

#[test]
fn a_request_that_cannot_be_sent_is_reported_and_fails_in_the_file() {
    let traffic =
        json!([{ "method": "POST", "url": "/a", "body": { "multipart": [{ "name": "f", "file": "cv.pdf" }] } }]);
    for format in [Format::K6, Format::Jmeter] {
        let export = exported(format, traffic.clone(), json!({}));
        assert!(
            export.warnings[0].contains("cv.pdf") && export.files[0].content.contains("POST /a cannot be exported")
        );
    }
}
