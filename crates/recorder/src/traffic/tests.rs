//! From Chrome's events to a test's traffic.

use crate::traffic::capture::{Capture, Need};
use reenact_model::Test;
use reenact_model::id::TabId;
use reenact_model::secret::{Secret, Vault};
use reenact_model::time::Timestamp;
use serde_json::{Value, json};

const BASE: &str = "http://app.example.com";
const TOKEN: &str = "Zk3q9Lm0aXw7Tt1bQ4rC8vN2";
const PASSWORD: &str = "plum \"Tiger\" & 88";

struct Session {
    capture: Capture,
    now: Timestamp,
}

impl Session {
    fn new() -> Self {
        Self { capture: Capture::new(Some(BASE), Vec::new()), now: Timestamp::EPOCH }
    }

    fn tell(&mut self, method: &str, mut event: Value) -> Option<Need> {
        event["requestId"] = "1".into();
        self.now += 10.0;
        self.capture.event(TabId(1), &format!("Network.{method}"), &event, self.now)
    }

    fn send(&mut self, line: &str, headers: Value, body: &str, redirect: Option<&str>) {
        let (method, url) = line.split_once(' ').unwrap();
        let url = if url.starts_with('/') { format!("{BASE}{url}") } else { url.to_owned() };
        let request = json!({ "method": method, "url": url, "headers": headers, "hasPostData": !body.is_empty(), "postData": body });
        let mut event = json!({ "type": "Fetch", "request": request });
        if let Some(location) = redirect {
            event["redirectResponse"] = json!({ "status": 302, "headers": { "Location": location } });
        }
        self.tell("requestWillBeSent", event);
        self.tell("requestWillBeSentExtraInfo", json!({ "headers": headers }));
    }

    fn answer(&mut self, body: &str) {
        self.tell("responseReceived", json!({ "response": { "status": 200, "mimeType": "text/html" } }));
        if self.tell("loadingFinished", json!({})).is_some() {
            self.capture.received("1", Some(body));
        }
    }

    fn call(&mut self, line: &str, headers: Value, body: &str, response: &str) {
        self.send(line, headers, body, None);
        self.answer(response);
    }

    fn finish(self, password: &str) -> (Value, Vec<String>) {
        let steps = json!([{ "action": "input", "path": "//i", "value": "admin" }]);
        let file = json!({ "base_url": BASE, "variables": { "PASSWORD": { "secret": true } }, "steps": steps });
        let (mut test, mut vault) = (Test::read(file).unwrap(), Vault::default());
        vault.insert("PASSWORD".into(), Secret::new(password.into()));
        let remarks = self.capture.finish(&mut test, &vault);
        assert_eq!(Test::read(test.to_file().into()).unwrap(), test);
        assert!(!test.to_file().contains(TOKEN) && !test.to_file().contains("Tiger"), "{}", test.to_file());
        (json!(test.details.traffic), remarks)
    }
}

fn form() -> Value {
    json!({ "Content-Type": "application/x-www-form-urlencoded" })
}

#[test]
fn a_form_on_the_start_page_gets_its_token_from_that_page() {
    let mut session = Session::new();
    session.capture.page(
        TabId(1),
        &format!("{BASE}/admin/#top"),
        &format!("<input type=hidden name=csrf value='{TOKEN}'>"),
        Timestamp::EPOCH,
    );
    session.now = Timestamp(2000.0);
    session.send("POST /admin/", form(), &format!("csrf={TOKEN}&user=admin&password=admin&note=%7B%7BX%7D%7D"), None);
    session.send("GET /orders/17/?page=17", json!({}), "", Some("/orders/17/?page=17"));
    session.answer("");
    let (traffic, remarks) = session.finish("admin");
    let extract = json!({ "csrf": { "from": "html", "css": "input[name=\"csrf\"]", "attribute": "value" } });
    assert_eq!(traffic[0], json!({ "method": "GET", "url": "/admin/", "extract": extract }));
    let values: Vec<_> = traffic[1]["body"]["form"].as_array().unwrap().iter().map(|field| &field["value"]).collect();
    assert_eq!(values, ["{{csrf}}", "admin", "{{PASSWORD}}", r"\{{X}}"]);
    assert_eq!((&traffic[1]["think_ms"], &traffic[1]["status"]), (&json!(2000), &json!(302)));
    assert_eq!(traffic[1]["extract"]["orders_id"]["pattern"], "/orders/([^/?#]+)");
    assert_eq!(traffic[2]["url"], "/orders/{{orders_id}}/?page={{page}}");
    assert!(remarks.is_empty(), "{remarks:?}");
}

#[test]
fn an_api_s_tokens_and_new_ids_are_extracted_and_its_constants_are_not() {
    let mut session = Session::new();
    let login = json!({ "password": PASSWORD }).to_string();
    session.call("POST /api/1/login", json!({}), &login, &json!({ "data": { "jwt": TOKEN }, "id": 1 }).to_string());
    let headers =
        json!({ "Authorization": format!("Bearer {TOKEN}"), "Cookie": "XSRF=a%2Bb-12; x=1", "X-XSRF": "a+b-12" });
    session.call("PUT /api/1/carts/1?page=1", headers, r#"{"cartId":1,"count":1,"in":{"a":[]}}"#, "");
    let (traffic, _) = session.finish(PASSWORD);
    assert_eq!(traffic[0]["body"]["json"], r#"{"password":"{{PASSWORD}}"}"#);
    assert_eq!(traffic[0]["extract"]["jwt"], json!({ "from": "json", "path": ["data", "jwt"] }));
    assert_eq!(traffic[0]["extract"]["xsrf"], json!({ "from": "cookie", "name": "XSRF", "decode": true }));
    assert_eq!(traffic[1]["url"], "/api/1/carts/{{id}}?page=1");
    assert_eq!(traffic[1]["body"]["json"], r#"{"cartId":{{id}},"count":1,"in":{"a":[]}}"#);
    assert_eq!(traffic[1]["headers"]["authorization"], "Bearer {{jwt}}");
    assert!(traffic[1]["headers"].get("cookie").is_none());
}

#[test]
fn a_token_in_a_script_is_found_by_the_word_before_it() {
    let mut session = Session::new();
    session.call(
        "GET /",
        json!({}),
        "",
        &format!("<script>a = {{ key: 'not_this_one_but_long' }}; b = {{ key: '{TOKEN}' }}</script>"),
    );
    session.call(&format!("GET /next?to=%2Fa%2F{TOKEN}"), json!({}), "", "");
    let (traffic, _) = session.finish(PASSWORD);
    assert_eq!(traffic[0]["extract"]["key"], json!({ "from": "text", "pattern": r"key: '([\w.-]{16,})", "index": 1 }));
    assert_eq!(traffic[1]["url"], "/next?to=%2Fa%2F{{key}}");
}

#[test]
fn a_secret_is_kept_in_no_encoding() {
    use base64::Engine;
    let basic = base64::engine::general_purpose::STANDARD.encode(format!("kim:{PASSWORD}"));
    let (encoded, mut session) = (reenact_model::address::encode(PASSWORD), Session::new());
    let parts = format!("--b\r\nContent-Disposition: form-data; name=\"p\"\r\n\r\n{PASSWORD}\r\n--b--\r\n");
    session.call("POST /a", json!({ "Content-Type": "multipart/form-data; boundary=b" }), &parts, "");
    session.call(&format!("GET /{encoded}?p={}&q=x{encoded}", encoded.replace("%20", "+")), json!({}), "", "");
    session.call(
        "POST /c",
        form(),
        &format!("nested={}", reenact_model::address::encode(&json!([PASSWORD]).to_string())),
        "",
    );
    session.call("POST /d", json!({ "Authorization": format!("Basic {basic}") }), "<p>plum \"Tiger\" &amp; 88</p>", "");
    session.call("POST /e", json!({ "X-Api-Key": TOKEN }), r#"{"oldPassword":"Tiger"}"#, "");
    let (traffic, remarks) = session.finish(PASSWORD);
    assert_eq!(traffic[0]["body"]["multipart"], json!([{ "name": "p", "value": "{{PASSWORD}}" }]));
    assert_eq!(traffic[1]["url"], "/{{PASSWORD}}?p={{PASSWORD}}&q=x{{PASSWORD}}");
    assert_eq!(traffic[3]["headers"]["authorization"], "Basic {{AUTH_TOKEN}}");
    assert!(
        remarks[0].contains("API_KEY, AUTH_TOKEN, ENCODED_PASSWORD, ENCODED_PASSWORD_2, OLD_PASSWORD"),
        "{remarks:?}"
    );
}

#[test]
fn static_files_and_other_sites_are_left_out() {
    let mut session = Session::new();
    for line in ["GET /app.js?v=2", "POST https://stats.test/hit", "GET http://api.example.com/items", "GET data:,x"] {
        session.call(line, json!({}), "", "");
    }
    assert_eq!(
        session.finish(PASSWORD).0,
        json!([{ "method": "GET", "url": "http://api.example.com/items", "status": 200 }])
    );
}

#[test]
fn past_the_limit_the_person_is_told() {
    let mut session = Session::new();
    (0..=super::capture::MOST_REQUESTS).for_each(|_| session.call("GET /a", json!({}), "", ""));
    let (traffic, remarks) = session.finish(PASSWORD);
    assert_eq!((traffic.as_array().unwrap().len(), remarks[0].contains("2,000")), (2000, true));
}
