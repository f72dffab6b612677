//! `--storage-state`: the cookies and local storage in a file that Playwright saved.

use super::process::Process;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::Path;

#[derive(Clone, Deserialize)]
pub struct StorageState {
    cookies: Option<Vec<Cookie>>,
    origins: Option<Vec<Origin>>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Cookie {
    name: String,
    value: String,
    domain: String,
    #[serde(default = "root")]
    path: String,
    /// -1 for a session cookie.
    #[serde(skip_serializing_if = "is_session")]
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
}

fn root() -> String {
    "/".into()
}

fn is_session(expires: &Option<f64>) -> bool {
    expires.is_none_or(|time| time < 0.0)
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
    #[serde(default, rename = "indexedDB")]
    indexed_db: Vec<serde::de::IgnoredAny>,
}

#[derive(Clone, Deserialize)]
struct Item {
    name: String,
    value: String,
}

impl StorageState {
    pub fn read(path: &Path) -> Result<Self> {
        let state: Self =
            reenact_model::json::typed(crate::files::read_json(path)?, reenact_model::Code::InvalidRequest)
                .with_context(|| path.display().to_string())?;
        if state.cookies.is_none() && state.origins.is_none() {
            bail!("{} has neither cookies nor origins. It should be a Playwright storage state", path.display());
        }
        for Origin { origin, indexed_db, .. } in state.origins.iter().flatten() {
            reenact_model::address::origin(origin)
                .with_context(|| format!("{}: {origin:?} is not an http or https origin", path.display()))?;
            if !indexed_db.is_empty() {
                eprintln!("reenact: the IndexedDB data for {origin} in {} is not restored.", path.display());
            }
        }
        Ok(state)
    }

    pub(super) async fn restore(&self, browser: &mut Process) -> Result<()> {
        browser
            .call(None, "Storage.setCookies", json!({ "cookies": self.cookies.as_deref().unwrap_or_default() }))
            .await?;
        for Origin { origin, local_storage, .. } in self.origins.iter().flatten() {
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
            let storage = json!({ "securityOrigin": reenact_model::address::origin(origin), "isLocalStorage": true });
            for Item { name, value } in local_storage {
                browser
                    .call(
                        tab,
                        "DOMStorage.setDOMStorageItem",
                        json!({ "storageId": storage, "key": name, "value": value }),
                    )
                    .await?;
            }
            browser.call(None, "Target.closeTarget", target).await?;
        }
        Ok(())
    }
}
