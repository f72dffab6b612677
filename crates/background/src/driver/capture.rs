//! The debugger as a listener to a recorded tab's HTTP requests.

use super::session::refusal_cause;
use reenact_chrome::{Pending, debugger};
use reenact_model::id::TabId;
use reenact_model::{Code, Error};
use reenact_recorder::traffic::capture::{LARGEST_BODY, Need};
use serde_json::{Value, json};

pub use debugger::{on_detach, unwatch};

/// Attaches. What it returns is ready once the page has started to report, which a busy page does late.
pub async fn watch(tab: TabId) -> Result<Pending<Value>, Error> {
    // Durable, or a response's body is gone once its page has been left.
    let enable = json!({
        "maxTotalBufferSize": 16 * LARGEST_BODY, "maxResourceBufferSize": LARGEST_BODY, "maxPostDataSize": LARGEST_BODY,
        "enableDurableMessages": true,
    });
    debugger::watch(tab, "Network.enable", &enable)
        .await
        .map_err(|failure| Error::new(Code::Browser, refusal_cause(&failure)))
}

/// The address and the markup of the page that a tab shows.
pub async fn document(tab: TabId) -> Option<(String, String)> {
    let document = debugger::send(tab, "DOM.getDocument", &json!({ "depth": 0 })).await.ok()?;
    let node = json!({ "nodeId": document["root"]["nodeId"] });
    let markup = debugger::send(tab, "DOM.getOuterHTML", &node).await.ok()?;
    Some((document["root"]["documentURL"].as_str()?.to_owned(), markup["outerHTML"].as_str()?.to_owned()))
}

/// Asks at once for a body of the exchange that `event` is about. Gives the exchange's id, and the body if it is text.
pub fn body(tab: TabId, event: &Value, need: Need) -> impl Future<Output = (String, Option<String>)> + use<> {
    let (method, field) = match need {
        Need::RequestBody => ("Network.getRequestPostData", "postData"),
        Need::ResponseBody => ("Network.getResponseBody", "body"),
    };
    let id = event["requestId"].as_str().unwrap_or_default().to_owned();
    let answer = debugger::send(tab, method, &json!({ "requestId": id }));
    async move {
        let answer = answer.await.unwrap_or_default();
        (id, answer[field].as_str().filter(|_| answer["base64Encoded"] != true).map(str::to_owned))
    }
}

/// `listener` gets the name and the parameters of each event about an exchange in a tab that `is_watched`.
pub fn on_event(is_watched: fn(TabId) -> bool, listener: fn(TabId, &str, &Value)) {
    const FOLLOWED: [&str; 3] = ["Network.requestWillBeSent", "Network.responseReceived", "Network.loading"];
    debugger::on_event(move |tab, method, parameters| {
        if is_watched(tab) && FOLLOWED.iter().any(|start| method.starts_with(start)) {
            listener(tab, method, &parameters());
        }
    });
}
