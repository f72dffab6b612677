//! The service worker. It owns all state, and stores it before it answers, because it can die at any moment.
//!
//! The modules stand in their order: each uses only those above it.

mod storage;

mod state;

mod driver;

mod broker;

mod editing;

mod library;

mod recording;

mod agent;

mod replay;

mod scanning;

mod router;

use reenact_chrome::runtime;
use reenact_model::Error;
use wasm_bindgen::prelude::*;

/// Chrome delivers the event that woke the worker only to listeners added in its first turn, which is this one.
/// `fault` is what ended the instance before this one, if one did.
#[wasm_bindgen]
pub fn start(fault: Option<String>) {
    reenact_chrome::global::report_panics();
    storage::log::install();
    let fault = fault.as_deref().map(Error::restarted);
    fault.iter().for_each(|error| {
        runtime::answer_abandoned(&reenact_chrome::to_js(&reenact_api::reply::envelope(Err(error.clone()))))
    });
    runtime::on_message(router::receive);
    runtime::on_startup(|| {});
    runtime::on_first_install(router::startup::welcome);
    router::browsing::listen();
    library::folder::listen();
    driver::listen(agent::on_tab_event, agent::on_debugger_cancelled);
    agent::listen();
    recording::traffic::listen();
    recording::effects::listen();
    router::startup::wake(fault);
}
