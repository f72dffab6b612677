//! The popup, the side panel and the options page. They show the background's state and send it intents.

mod agents;
mod backend;
mod bin;
mod conditions;
mod details;
mod export;
mod files;
mod library;
mod metadata;
mod openings;
mod options;
mod panel;
mod popup;
mod replay;
mod scan;
mod secrets;
mod steps;
mod suite;
mod transport;
mod type_settings;
mod widgets;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start(page: String) {
    reenact_chrome::global::report_panics();
    leptos::mount::mount_to_body(move || {
        provide_context(backend::Backend::connect());
        provide_context(replay::Launcher::new());
        match page.as_str() {
            "popup" => popup::Popup().into_any(),
            "panel" => panel::Panel().into_any(),
            _ => options::Options().into_any(),
        }
    });
}
