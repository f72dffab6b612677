//! `chrome.scripting`.

use crate::{Pending, call, run, to_js};
use reenact_model::id::{FrameId, TabId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum World {
    Isolated,
    Main,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Injection {
    /// The value of the script's last expression.
    pub result: Value,
}

/// Runs a file in one frame, without waiting for the document to load.
pub fn execute(tab: TabId, frame: FrameId, file: &str, world: World) -> Pending<Vec<Injection>> {
    let target = json!({ "tabId": tab, "frameIds": [frame] });
    let injection = json!({ "target": target, "files": [file], "world": world, "injectImmediately": true });
    call("scripting.executeScript", &[to_js(&injection)])
}

/// Runs a file at the start of every web document and frame, until `unregister_all` or the browser closes.
pub fn register(file: &str) -> Pending<()> {
    let script = json!({
        "id": file, "js": [file], "matches": ["http://*/*", "https://*/*"], "runAt": "document_start",
        "allFrames": true, "matchOriginAsFallback": true, "persistAcrossSessions": false,
    });
    run("scripting.registerContentScripts", &[to_js(&[script])])
}

pub fn unregister_all() -> Pending<()> {
    run("scripting.unregisterContentScripts", &[])
}
