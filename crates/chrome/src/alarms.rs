//! `chrome.alarms`: timers that wake the service worker.

use crate::{Pending, on, run, to_js};
use serde::de::IgnoredAny;
use serde_json::json;

pub fn repeat(name: &str, minutes: f64) -> Pending<()> {
    run("alarms.create", &[name.into(), to_js(&json!({ "periodInMinutes": minutes }))])
}

pub fn clear(name: &str) -> Pending<()> {
    run("alarms.clear", &[name.into()])
}

pub fn on_alarm(listener: impl Fn() + 'static) {
    on("alarms.onAlarm", move |_: IgnoredAny| listener());
}
