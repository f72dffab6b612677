//! The side panel, the workbench and the options page. They show the background's state and send it intents.

mod files;
mod folder;
mod options;
mod panel;
mod secrets;
mod steps;
mod workbench;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start(page: String) {
    reenact_widgets::pages::mount(move || match page.as_str() {
        "panel" => panel::Panel().into_any(),
        "workbench" => workbench::Workbench().into_any(),
        _ => options::Options().into_any(),
    });
}
