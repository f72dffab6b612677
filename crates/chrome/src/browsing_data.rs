//! `chrome.browsingData`.

use crate::{Pending, run, to_js};
use serde_json::json;

/// Removes what can keep a person logged in. Cookies go for each origin's whole registrable domain.
pub fn clear_session(origins: &[String]) -> Pending<()> {
    let kinds = json!({ "cookies": true, "localStorage": true, "indexedDB": true });
    run("browsingData.remove", &[to_js(&json!({ "origins": origins })), to_js(&kinds)])
}
