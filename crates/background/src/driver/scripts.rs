//! Runs a test's `script` in the page.

use super::session::command;
use reenact_model::id::TabId;
use reenact_model::{Code, Error, text};
use serde_json::{Value, json};

pub async fn evaluate(tab: TabId, function: &str, values: Vec<Value>) -> Result<Value, Error> {
    let window =
        command(tab, "Runtime.evaluate", json!({ "expression": "globalThis" })).await?["result"]["objectId"].take();
    let call = json!({
        "objectId": window, "functionDeclaration": function, "arguments": [{ "value": values }],
        "awaitPromise": true, "returnByValue": true,
    });
    let mut outcome = command(tab, "Runtime.callFunctionOn", call).await?;
    let thrown = &outcome["exceptionDetails"]["exception"];
    if outcome["exceptionDetails"].is_object() {
        let said = thrown["description"]
            .as_str()
            .map_or_else(|| reenact_model::json::as_text(&thrown["value"]), str::to_owned);
        let first_line = text::shorten(said.lines().next().unwrap_or_default(), 200);
        return Err(Error::new(Code::ScriptError, format!("It threw {}.", first_line.trim_end_matches('.'))));
    }
    Ok(outcome["result"]["value"].take())
}
