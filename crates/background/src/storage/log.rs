//! The log of what went wrong without anyone being told. It lasts until the browser closes.

use super::{packed, unpacked};
use log::{LevelFilter, Log, Metadata, Record};
use reenact_api::diagnostics::{LogLine, MOST_LOG_LINES};
use reenact_chrome::global::{now, sleep};
use reenact_chrome::storage::SESSION;
use serde_json::json;
use std::cell::RefCell;
use std::fmt::Display;
use std::panic::Location;
use wasm_bindgen_futures::spawn_local;

const KEY: &str = "log";
/// Lines that come within this time share one write.
const WRITE_AFTER_MS: u32 = 1000;

thread_local!(static UNWRITTEN: RefCell<Vec<LogLine>> = RefCell::default());

struct SessionLog;

impl Log for SessionLog {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("reenact")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let line = LogLine::new(now(), record.level().as_str(), &record.args().to_string());
        let is_first = UNWRITTEN.with_borrow_mut(|lines| {
            lines.push(line);
            lines.len() == 1
        });
        if is_first {
            self.flush();
        }
    }

    fn flush(&self) {
        spawn_local(async {
            sleep(WRITE_AFTER_MS).await;
            let lines = lines().await;
            UNWRITTEN.take();
            // There is nowhere left to report that this failed.
            _ = SESSION.set(&json!({ KEY: packed(&lines) })).await;
        });
    }
}

pub fn install() {
    if log::set_logger(&SessionLog).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}

/// The latest lines, oldest first.
pub async fn lines() -> Vec<LogLine> {
    let stored = SESSION.get(&[KEY]).await.ok();
    let mut lines: Vec<LogLine> = stored.and_then(|stored| unpacked(&stored, KEY)).unwrap_or_default();
    UNWRITTEN.with_borrow(|unwritten| lines.extend_from_slice(unwritten));
    lines.split_off(lines.len().saturating_sub(MOST_LOG_LINES))
}

pub trait OrLog {
    /// For a result that nothing depends on: logs a failure, with the place in the source.
    fn or_log(self);
}

impl<T, E: Display> OrLog for Result<T, E> {
    #[track_caller]
    fn or_log(self) {
        if let Err(error) = self {
            log::warn!("{}: {error}", Location::caller());
        }
    }
}

/// As `or_log`, for a call that is under way and is not waited for.
#[track_caller]
pub fn unawaited<T, E: Display>(call: impl Future<Output = Result<T, E>> + 'static) {
    let place = Location::caller();
    spawn_local(async move {
        if let Err(error) = call.await {
            log::warn!("{place}: {error}");
        }
    });
}
