//! The service worker. It owns all state, and stores it before it answers, because it can die at any moment.

mod agent;
mod app;
mod broker;
mod browsing;
mod classifier;
mod driver;
mod editor;
mod keywords;
mod library;
mod picking;
mod recording;
mod replay;
mod requests;
mod saving;
mod scanning;
mod secrets;
mod store;
mod suites;
mod toolbar;
mod traffic;
mod view;

use reenact_chrome::runtime;
use reenact_model::Error;
use wasm_bindgen::prelude::*;

/// Chrome delivers the event that woke the worker only to listeners added in its first turn, which is this one.
/// `fault` is what ended the instance before this one, if one did.
#[wasm_bindgen]
pub fn start(fault: Option<String>) {
    reenact_chrome::global::report_panics();
    let fault = fault.as_deref().map(Error::restarted);
    fault.iter().for_each(|error| {
        runtime::answer_abandoned(&reenact_chrome::to_js(&reenact_api::message::reply(Err(error.clone()))))
    });
    runtime::on_message(requests::receive);
    runtime::on_startup(|| {});
    browsing::listen();
    driver::listen(agent::downloads::on_tab_event, agent::on_debugger_cancelled);
    agent::listen();
    traffic::listen();
    app::wake(fault);
}
