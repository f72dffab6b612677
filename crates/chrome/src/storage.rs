//! `chrome.storage`.

use crate::{Pending, call, field, listen, run, to_js};
use serde::Serialize;
use serde_json::{Map, Value, json};
use wasm_bindgen::JsValue;

pub type Entries = Map<String, Value>;

#[derive(Clone, Copy, Debug)]
pub struct Area(&'static str);

/// On disk.
pub const LOCAL: Area = Area("storage.local");
/// In memory, until the browser closes.
pub const SESSION: Area = Area("storage.session");

impl Area {
    fn path(self, member: &str) -> String {
        format!("{}.{member}", self.0)
    }

    pub fn get(self, keys: &[impl Serialize]) -> Pending<Entries> {
        call(&self.path("get"), &[to_js(&keys)])
    }

    pub fn keys(self) -> Pending<Vec<String>> {
        call(&self.path("getKeys"), &[])
    }

    /// Writes all of the entries or none.
    pub fn set(self, entries: &impl Serialize) -> Pending<()> {
        run(&self.path("set"), &[to_js(entries)])
    }

    pub fn remove(self, keys: &[impl Serialize]) -> Pending<()> {
        run(&self.path("remove"), &[to_js(&keys)])
    }

    pub fn hide_from_content_scripts(self) -> Pending<()> {
        run(&self.path("setAccessLevel"), &[to_js(&json!({ "accessLevel": "TRUSTED_CONTEXTS" }))])
    }

    pub fn on_changed(self, key: &'static str, listener: impl Fn() + 'static) {
        listen(&self.path("onChanged"), move |changes, _, _| {
            if !field(&changes, key).is_undefined() {
                listener();
            }
            JsValue::UNDEFINED
        });
    }
}
