//! Keeps gestures until the background has stored them, since it can die at any moment.

use reenact_chrome::global::{sleep, uuid};
use reenact_chrome::runtime;
use reenact_model::page::{FromPage, Receipt};
use reenact_model::record::gesture::{Gesture, Report};
use std::cell::{Cell, RefCell};

const RETRY_MS: u32 = 200;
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
    let reply = runtime::send_message::<Receipt>(&FromPage::Action { report });
    wasm_bindgen_futures::spawn_local(async move {
        let Ok(Receipt { recording }) = reply.await else {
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
