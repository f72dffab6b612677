//! `--storage-state`: the cookies and storage in a file that Playwright or `--save-storage-state` saved.

use super::process::Process;
use crate::files;
use anyhow::{Context, Result};
use reenact_model::storage_state::{Cookie, Item, OriginStorage, StorageState};
use serde_json::json;
use std::path::Path;

pub fn read_storage_state(path: &Path) -> Result<StorageState> {
    StorageState::read(files::read_json(path)?).with_context(|| path.display().to_string())
}

/// For a browser that has just started, ahead of its extension.
pub(super) async fn restore(state: &StorageState, browser: &mut Process) -> Result<()> {
    let cookies: Vec<_> = state.cookies.iter().map(Cookie::for_chrome).collect();
    browser.call(None, "Storage.setCookies", json!({ "cookies": cookies })).await?;
    for OriginStorage { origin, local_storage, databases, .. } in &state.origins {
        if !databases.is_empty() {
            files::warn(&[format!("The IndexedDB data for {origin} is restored only for the tests of reenact run.")]);
        }
        let target = browser.call(None, "Target.createTarget", json!({ "url": "about:blank" })).await?;
        let attached = browser
            .call(None, "Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }))
            .await?;
        let tab = Some(&attached["sessionId"]);
        // Storage belongs to a page of that origin. An empty one is made up, and the site is asked for nothing.
        browser.call(tab, "Page.enable", json!({})).await?;
        browser.call(tab, "Fetch.enable", json!({})).await?;
        browser.post(tab, "Page.navigate", json!({ "url": origin }))?;
        let request = browser.expect(|message| message["method"] == "Fetch.requestPaused").await?;
        let headers = [json!({ "name": "content-type", "value": "text/html" })];
        browser.post(
            tab,
            "Fetch.fulfillRequest",
            json!({ "requestId": request["params"]["requestId"],
                "responseCode": 200, "responseHeaders": headers, "body": "" }),
        )?;
        browser.expect(|message| message["method"] == "Page.loadEventFired").await?;
        let storage = json!({ "securityOrigin": origin, "isLocalStorage": true });
        for Item { name, value } in local_storage {
            browser
                .call(tab, "DOMStorage.setDOMStorageItem", json!({ "storageId": storage, "key": name, "value": value }))
                .await?;
        }
        browser.call(None, "Target.closeTarget", target).await?;
    }
    Ok(())
}
