//! `chrome.sidePanel`.

use crate::{Pending, run, to_js};
use serde_json::json;

/// `chrome.windows.WINDOW_ID_CURRENT`.
const CURRENT_WINDOW: i32 = -2;

/// Works only during a user gesture.
pub fn open() -> Pending<()> {
    run("sidePanel.open", &[to_js(&json!({ "windowId": CURRENT_WINDOW }))])
}
