//! The page's side of a security test.

use super::held;
use crate::dom::{Page, invoke, window};
use reenact_chrome::field;
use reenact_model::locator::selector::css_string;
use reenact_model::security::MARK;
use reenact_protocol::page::{Reply, Stored};
use wasm_bindgen::JsValue;

/// The browser's checks keep a value from the server, which an attacker's client would not.
pub fn unguard() -> Reply<()> {
    let element = held()?;
    for limit in ["maxlength", "minlength", "pattern"] {
        invoke(&element, "removeAttribute", &[limit.into()]);
    }
    if ["number", "email", "url"].contains(&element.input_type().as_str()) {
        invoke(&element, "setAttribute", &["type".into(), "text".into()]);
    }
    if let Some(form) = element.node_property("form") {
        invoke(&form, "setAttribute", &["novalidate".into(), "".into()]);
    }
    Ok(())
}

pub fn is_marked(mark: &str) -> bool {
    Page::new(true).query(None, &format!("[data-{MARK}={}]", css_string(mark))).next().is_some()
}

pub fn swap_storage([local, session]: Stored) -> Stored {
    let swap = |(name, entries): (&str, Vec<(String, String)>)| {
        let storage = field(&window(), name);
        let text = |method, key: JsValue| invoke(&storage, method, &[key]).as_string();
        let keys = (0..).map_while(|at: u32| text("key", at.into()));
        let before = keys.filter_map(|key| Some((key.clone(), text("getItem", key.into())?))).collect();
        invoke(&storage, "clear", &[]);
        for (key, value) in entries {
            invoke(&storage, "setItem", &[key.into(), value.into()]);
        }
        before
    };
    [("localStorage", local), ("sessionStorage", session)].map(swap)
}
