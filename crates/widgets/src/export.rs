//! The current test as a script, with Copy and Download.

use crate::backend::{Backend, backend, call};
use crate::controls::{Button, choice, icon};
use leptos::prelude::*;
use reenact_api::reply::{Delivered, Saved};
use reenact_api::request;
use reenact_api::settings::Settings;
use reenact_codegen::Export;
use reenact_model::format::Format;
use serde_json::json;

fn downloaded(saved: &Saved) -> String {
    match saved.files.as_slice() {
        [first, rest @ ..] if rest.len() > 2 => format!("Downloaded {first} and {} more files.", rest.len()),
        all => format!("Downloaded {}.", all.join(", ")),
    }
}

/// Says what a request with `save` has downloaded.
pub fn tell(backend: Backend, delivered: Delivered) {
    if let Delivered::Saved(saved) = delivered {
        backend.report(downloaded(&saved), &saved.warnings);
    }
}

pub fn format_picker(label: &'static str, settings: Memo<Option<Settings>>) -> AnyView {
    let backend = backend();
    let chosen = move || settings.get().map(|settings| settings.export.format).unwrap_or_default();
    let formats = Format::ALL.map(|format| (format, format.label())).into();
    choice(label, formats, chosen, move |format| backend.change_settings(json!({ "export": { "format": format } })))
}

#[component]
pub fn Script() -> impl IntoView {
    let backend = backend();
    let (settings, preview) = (backend.settings(), backend.live(|| Some(request::Preview)));
    let main = move |export: &Export| export.files.first().map(|file| file.content.clone()).unwrap_or_default();
    let copy = move || {
        let export = call(request::Export { test: None, format: None, options: None });
        backend.copy("the script", async move { Ok(main(&export.await?)) });
    };
    let download = move || {
        backend.request(request::Save { format: None }, move |saved: Saved| backend.say(downloaded(&saved), None));
    };
    let warnings = move || {
        let all = preview.with(|export| export.as_ref().map(|export| export.warnings.clone()).unwrap_or_default());
        all.into_iter().map(|warning| view! { <p class="warning">{warning}</p> }).collect_view()
    };
    view! {
        <section class="script" aria-label="Export">
            <div class="toolbar">
                {format_picker("Format", settings)}
                <Button label="Copy" icon=icon::COPY act=copy />
                <Button label="Download" icon=icon::SAVE act=download />
            </div>
            {warnings}
            <pre tabindex="0" role="region" aria-label="Script">
                {move || preview.with(|export| export.as_ref().map(main))}
            </pre>
        </section>
    }
}
