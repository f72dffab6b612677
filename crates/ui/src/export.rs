//! The current test as a script, with Copy and Download.

use crate::backend::{Backend, backend, call};
use crate::widgets::{Button, choice, icon};
use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::message::Request;
use reenact_api::settings::Settings;
use reenact_codegen::Export;
use reenact_model::format::Format;
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen_futures::JsFuture;

/// The reply to a download.
#[derive(Deserialize)]
pub struct Saved {
    files: Vec<String>,
    warnings: Vec<String>,
}

impl Saved {
    fn names(&self) -> String {
        match self.files.as_slice() {
            [first, rest @ ..] if rest.len() > 2 => format!("Downloaded {first} and {} more files.", rest.len()),
            all => format!("Downloaded {}.", all.join(", ")),
        }
    }

    pub fn tell(self, backend: Backend) {
        backend.report(self.names(), &self.warnings);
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
    let (settings, preview) = (backend.settings(), backend.live::<Export>(|| Some(Request::Preview)));
    let main = move |export: &Export| export.files.first().map(|file| file.content.clone()).unwrap_or_default();
    let copy = move || {
        spawn_local(async move {
            let copied = match call::<Export>(&Request::Export { test: None, format: None, options: None }).await {
                Ok(export) => JsFuture::from(window().navigator().clipboard().write_text(&main(&export)))
                    .await
                    .map_err(|thrown| reenact_chrome::ChromeError::from(thrown).0),
                Err(error) => Err(error.message),
            };
            match copied {
                Ok(_) => backend.say("Copied the script.", None),
                Err(reason) => backend.complain(format!("Could not copy: {reason}")),
            }
        });
    };
    let download = move || {
        backend.request(Request::Save { format: None }, move |saved: Saved| backend.say(saved.names(), None));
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
