//! Sends a test's own requests from the worker, as a page of their origin would have.

use super::browser_error;
use super::session::command;
use futures::lock::Mutex;
use reenact_chrome::http;
use reenact_model::id::TabId;
use reenact_model::{Code, Error, address};
use reenact_player::driver::{HttpRequest, HttpResponse};
use serde_json::{Value, json};
use std::sync::Arc;

const RULE_IDS: [u32; 3] = [1, 2, 3];
/// The headers that `fetch` drops without a word.
const RESERVED_HEADERS: [&str; 5] = ["cookie", "origin", "referer", "user-agent", "date"];

thread_local! {
    /// The rules are those of one request. The worker sends no others, so they stay until the next.
    static TURN: Arc<Mutex<()>> = Arc::default();
}

fn is_reserved(name: &str) -> bool {
    RESERVED_HEADERS.contains(&name.to_ascii_lowercase().as_str())
}

fn rules(request: &HttpRequest, origin: &str) -> Vec<Value> {
    let rule = |id: u32, filter: &str, action: Value| {
        let condition =
            json!({ "urlFilter": filter, "initiatorDomains": [http::own_host()], "resourceTypes": ["xmlhttprequest"] });
        json!({ "id": id, "priority": id, "condition": condition, "action": action })
    };
    // A server that guards against forged requests refuses the extension's own origin.
    let mut headers = vec![("Origin".to_owned(), origin.to_owned()), ("Referer".to_owned(), format!("{origin}/"))];
    for (name, value) in request.headers.iter().filter(|(name, _)| is_reserved(name)) {
        headers.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
        headers.push((name.clone(), value.clone()));
    }
    let set = |(name, value): (String, String)| json!({ "header": name, "operation": "set", "value": value });
    let headers: Vec<Value> = headers.into_iter().map(set).collect();
    let ([block, allow, modify], home) = (RULE_IDS, format!("|{origin}/"));
    let mut rules = vec![rule(modify, &home, json!({ "type": "modifyHeaders", "requestHeaders": headers }))];
    if request.stays_on_origin {
        rules
            .extend([rule(block, "|http", json!({ "type": "block" })), rule(allow, &home, json!({ "type": "allow" }))]);
    }
    rules
}

pub async fn fetch(request: HttpRequest) -> Result<HttpResponse, Error> {
    let no_origin = || Error::new(Code::InvalidTest, "A request goes to an http or https address.");
    let origin = address::origin(&request.url).ok_or_else(no_origin)?;
    let _turn = TURN.with(Arc::clone).lock_owned().await;
    http::replace_rules(&RULE_IDS, &rules(&request, &origin)).await.map_err(browser_error)?;
    // A header is bytes, which `fetch` takes as characters.
    let as_bytes = |(name, value): &(String, String)| [name.clone(), value.bytes().map(char::from).collect()];
    let headers: Vec<_> = request.headers.iter().filter(|(name, _)| !is_reserved(name)).map(as_bytes).collect();
    let options = json!({
        "method": request.method, "headers": headers, "body": request.body, "credentials": "include", "cache": "no-store",
    });
    let (status, body) = http::fetch(&request.url, &options).await.map_err(|failure| {
        log::info!("a test's request failed: {}", reenact_model::text::shorten(&failure.0, 15));
        let or_left = if request.stays_on_origin { ", or it sent the request on to another site" } else { "" };
        Error::new(Code::RequestFailed, format!("{origin} could not be reached{or_left}."))
    })?;
    Ok(HttpResponse { status, body })
}

pub async fn cookie(tab: TabId, url: &str, name: &str) -> Result<Option<String>, Error> {
    let read = command(tab, "Network.getCookies", json!({ "urls": [url] })).await?;
    let named = read["cookies"].as_array().into_iter().flatten().find(|cookie| cookie["name"] == name);
    Ok(named.and_then(|cookie| cookie["value"].as_str()).map(str::to_owned))
}
