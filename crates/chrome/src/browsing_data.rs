//! `chrome.browsingData`.

use crate::{Pending, run, to_js};
use serde_json::json;

/// Removes what can keep a person logged in. Cookies go for each origin's whole registrable domain.
pub fn clear_session(origins: &[String]) -> Pending<()> {
    let kinds = json!({ "cookies": true, "localStorage": true, "indexedDB": true });
    run("browsingData.remove", &[to_js(&json!({ "origins": origins })), to_js(&kinds)])
}

/// Removes all that any site has left. With the history go the counts by which Chrome stops asking for a permission.
pub fn clear_all() -> Pending<()> {
    let kinds = json!({
        "cache": true, "cacheStorage": true, "cookies": true, "downloads": true, "fileSystems": true, "formData": true,
        "history": true, "indexedDB": true, "localStorage": true, "serviceWorkers": true,
    });
    let all = json!({ "since": 0, "originTypes": { "unprotectedWeb": true, "protectedWeb": true } });
    run("browsingData.remove", &[to_js(&all), to_js(&kinds)])
}
