//! Files on the person's disk: choosing them, and saving text as one.

use js_sys::Array;
use leptos::prelude::*;
use reenact_api::reply::{Delivered, OneTest};
use reenact_api::request;
use reenact_widgets::backend::Backend;
use reenact_widgets::export::tell;
use wasm_bindgen::JsCast;
use web_sys::{Blob, File, HtmlAnchorElement, HtmlInputElement, Url};

/// `parts` are strings, which the browser joins.
pub fn address_of(parts: &Array) -> Option<String> {
    Url::create_object_url_with_blob(&Blob::new_with_str_sequence(parts).ok()?).ok()
}

pub fn save(name: &str, parts: &Array) -> Option<()> {
    let link: HtmlAnchorElement = document().create_element("a").ok()?.unchecked_into();
    link.set_href(&address_of(parts)?);
    link.set_download(name);
    link.click();
    Some(())
}

/// Downloads a test as its file; without an id, the current one.
pub fn save_test(backend: Backend, id: Option<String>) {
    backend.request(request::Read { id: id.clone() }, move |OneTest { test }| {
        let (text, beside) = test.to_files(&test.file_name());
        // A page cannot save into a folder.
        if !beside.is_empty() {
            return backend.request(request::SaveTest { id }, move |saved| tell(backend, Delivered::Saved(saved)));
        }
        save(&test.file_name(), &Array::of1(&text.into()));
        if !test.unlinked_calls().is_empty() {
            backend.say("It calls shared flows. Save each of them from the workbench into the same folder.", None);
        }
    });
}

/// A file input that looks like a button.
#[component]
pub fn Chooser(label: &'static str, accept: &'static str, chosen: impl Fn(Vec<File>) + 'static) -> impl IntoView {
    let changed = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let files = input.files().map(|list| (0..list.length()).filter_map(|at| list.get(at)).collect());
        // Or choosing the same file again would go unnoticed.
        input.set_value("");
        chosen(files.unwrap_or_default());
    };
    view! {
        <label class="button">
            {label}<input type="file" class="unseen" accept=accept multiple on:change=changed />
        </label>
    }
}
