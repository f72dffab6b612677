//! Keeps gestures until the background has stored them, since it can die at any moment.

use crate::dom::{invoke, options, window};
use crate::wire;
use js_sys::JSON;
use reenact_chrome::global::{now, sleep, uuid};
use reenact_chrome::{field, runtime};
use reenact_model::secret::SecretKind;
use reenact_model::time::Timestamp;
use reenact_protocol::gesture::{Gesture, Report};
use reenact_protocol::page::{FromPage, Receipt};
use std::cell::{Cell, RefCell};
use wasm_bindgen::JsValue;

const RETRY_MS: u32 = 200;
/// Chrome stops a worker that has had no message for 30 s.
const AWAKE_MS: u32 = 20_000;
const BEQUEST: &str = "reenact:unsent";
/// Anything older is from an earlier recording.
const BEQUEST_MS: f64 = 15_000.0;
/// After this many failures in a row the extension has been reloaded or removed.
const MOST_FAILURES: u32 = 100;

thread_local! {
    static REPORT: RefCell<Report> = RefCell::new(Report { document: uuid(), ..Report::default() });
    static UNSENT: Cell<bool> = const { Cell::new(false) };
    static FAILURES: Cell<u32> = const { Cell::new(0) };
}

pub fn push(gesture: Gesture) {
    REPORT.with_borrow_mut(|report| report.gestures.push(gesture));
    UNSENT.set(true);
}

/// Notes the time of an event, by which the background puts it before or after the page loads that it hears of.
pub fn stamp() {
    REPORT.with_borrow_mut(|report| report.at = now());
}

pub fn stamped() -> Timestamp {
    REPORT.with_borrow(|report| report.at)
}

pub fn unacknowledged() -> Report {
    REPORT.with_borrow(Clone::clone)
}

/// Sends at once, without waiting for earlier replies: the page may be about to unload.
pub fn send() {
    if !UNSENT.take() {
        return;
    }
    let report = unacknowledged();
    let end = report.first + report.gestures.len() as u32;
    let reply = wire::send(&FromPage::Action { report });
    wasm_bindgen_futures::spawn_local(async move {
        let Some(Receipt { recording }) = reply.await else {
            FAILURES.set(FAILURES.get() + 1);
            if FAILURES.get() > MOST_FAILURES {
                return super::stop();
            }
            sleep(RETRY_MS).await;
            UNSENT.set(REPORT.with_borrow(|report| report.first < end) || UNSENT.get());
            return send();
        };
        FAILURES.set(0);
        REPORT.with_borrow_mut(|report| {
            report.gestures.drain(..end.saturating_sub(report.first) as usize);
            report.first = report.first.max(end);
        });
        if !recording {
            super::stop();
        }
    });
}

/// Drops what an earlier recording left, which that one was handed when it stopped.
pub fn reset() {
    REPORT.with_borrow_mut(|report| report.first += std::mem::take(&mut report.gestures).len() as u32);
}

/// Keeps the worker from going idle while the person thinks, for as long as `wanted` says.
pub async fn keep_awake(wanted: impl Fn() -> bool) {
    loop {
        sleep(AWAKE_MS).await;
        if !wanted() {
            return;
        }
        UNSENT.set(true);
        send();
    }
}

fn tab_storage(method: &str, arguments: &[JsValue]) -> JsValue {
    invoke(&field(&window(), "sessionStorage"), method, arguments)
}

/// Chrome drops a message whose page unloads while the worker is starting. So what is not acknowledged by then is
/// left for the next page of this origin to send. The page could read it, so it holds no secret.
pub fn bequeath() {
    let mut report = unacknowledged();
    if report.gestures.is_empty() || crate::frames::is_framed() {
        return;
    }
    for gesture in &mut report.gestures {
        if matches!(gesture, Gesture::Typed { secret, value, .. } if secret.or(SecretKind::of_value(value)).is_some()) {
            *gesture = Gesture::Entered;
        }
    }
    if let Ok(text) = JSON::stringify(&wire::write(&(now(), FromPage::Action { report }))) {
        tab_storage("setItem", &[BEQUEST.into(), text.into()]);
    }
}

/// Sends what the last page left. The background skips whatever of it did arrive.
pub fn inherit() {
    let Some(text) = tab_storage("getItem", &[BEQUEST.into()]).as_string() else { return };
    tab_storage("removeItem", &[BEQUEST.into()]);
    let left = JSON::parse(&text).unwrap_or_default();
    // The page could have written this, so it goes as nothing but a report.
    if field(&left, "0").as_f64().is_some_and(|left_at| now() - Timestamp(left_at) < BEQUEST_MS) {
        let report = field(&field(&left, "1"), "report");
        drop(runtime::send_value(&options(&[("operation", "action".into()), ("report", report)])));
    }
}
