//! Stops a download that an automatic step set off without leave. No one can tell beforehand which click will.

use super::commit_and_dispatch;
use crate::driver::registry;
use crate::state::lock_state;
use reenact_agent::audit::Kind;
use reenact_chrome::downloads;
use reenact_chrome::global::now;
use reenact_model::address;
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_player::tab_state::TabEvent;
use serde_json::json;
use std::cell::RefCell;
use std::collections::HashMap;

/// How long after a step a download from its site is taken for its doing. Chrome does not name a download's tab.
const WATCH_MS: f64 = 3000.0;

thread_local! {
    /// Origins and addresses, each with until when a download from it is stopped.
    static BARRED: RefCell<HashMap<String, Timestamp>> = RefCell::default();
}

/// `source` is the origin that a step is in, or the address of a download that its tab has announced.
pub fn bar(source: String) {
    BARRED.with_borrow_mut(|barred| {
        barred.retain(|_, until| *until > now());
        barred.insert(source, now() + WATCH_MS);
    });
}

/// For a step that has leave to download.
pub fn lift() {
    BARRED.take();
}

/// Only a tab's own events tell which download is its page's.
pub fn on_tab_event(tab: TabId, event: &TabEvent) {
    if let TabEvent::DownloadStarted { url, .. } = event
        && registry().read_tab(tab, |state| state.bars_downloads) == Some(true)
    {
        bar(url.clone());
    }
}

pub fn listen() {
    downloads::on_created(|download| {
        wasm_bindgen_futures::spawn_local(async move {
            let origins = [download.url.trim_start_matches("blob:"), &download.referrer].map(address::origin);
            let sources = || origins.iter().flatten().chain([&download.url]);
            let is_barred = || {
                BARRED.with_borrow(|barred| {
                    sources().any(|source| barred.get(source).is_some_and(|until| *until > now()))
                })
            };
            if !is_barred() {
                // The tab's own word of it may come second.
                reenact_chrome::global::sleep(100).await;
            }
            if is_barred() && download.by_extension_id.is_none() {
                downloads::undo(download.id).await;
                let mut app = lock_state().await;
                app.agents.scheduler.audit(
                    Kind::Decision,
                    json!({ "by": "policy", "decision": "stop a download", "origin": origins[0] }),
                );
                commit_and_dispatch(&mut app).await;
            }
        });
    });
}
