//! Every control of the page in front, and a page object for them.

use leptos::prelude::*;
use reenact_api::reply::Scanned;
use reenact_api::request;
use reenact_model::format::Format;
use reenact_model::locator::Element;
use reenact_model::scan::Control;
use reenact_model::sentence;
use reenact_model::text::count;
use reenact_widgets::backend::{backend, call};
use reenact_widgets::controls::{Button, choice, icon};
use reenact_widgets::export::tell;

const SHOWN: usize = 500;

#[component]
pub fn Scan() -> impl IntoView {
    let backend = backend();
    let (scanned, scanning, format) =
        (RwSignal::new(None::<Scanned>), RwSignal::new(false), RwSignal::new(Format::default()));
    let scan = move || {
        scanning.set(true);
        leptos::task::spawn_local(async move {
            match call(request::Scan { tab_id: None, locators: None }).await {
                Ok(page) => _ = scanned.try_set(Some(page)),
                Err(error) => backend.complain(error.message),
            }
            scanning.try_set(false);
        });
    };
    let download = move || {
        let request = request::PageObject { scan: scanned.get(), tab_id: None, format: Some(format.get()), save: true };
        backend.request(request, move |delivered| tell(backend, delivered));
    };
    let row = move |Control { kind, path, name, target }: Control| {
        let (locator, is_fragile) =
            (target.locators.first().map_or(path.clone(), sentence::locator), target.is_fragile());
        let tab_id = scanned.with_untracked(|page| page.as_ref().map(|page| page.tab_id));
        let request = request::Highlight { tab_id, element: Box::new(Element { path, target }) };
        view! {
            <li>
                <button type="button" class="row" on:click=move |_| backend.request(request.clone(), |_| {})>
                    <span class="sentence">
                        <strong>{name}</strong><br /><code>{locator}</code>
                        {is_fragile.then(|| view! { <span class="warning">"Fragile: found by position alone."</span> })}
                    </span>
                    <span class="tag">{if kind == "a" { "link".into() } else { kind }}</span>
                </button>
            </li>
        }
    };
    let found = move || {
        match scanned.get() {
        None => view! { <p class="hint">"Scan the page in front to list its controls, each with a locator that finds it alone."</p> }.into_any(),
        Some(Scanned { scripts: all, address, .. }) => {
            let rest = if all.len() > SHOWN { format!(" The first {SHOWN} are listed.") } else { String::new() };
            view! {
                <p role="status">{format!("{} on {address}.{rest} Click one to see it in the page.", count(all.len(), "control"))}</p>
                <ol class="steps" aria-label="Controls">{all.into_iter().take(SHOWN).map(row).collect_view()}</ol>
            }
            .into_any()
        }
    }
    };
    let formats = Format::ALL
        .into_iter()
        .filter(|format| reenact_codegen::has_page_objects(*format))
        .map(|format| (format, format.label()))
        .collect();
    view! {
        <section class="script" aria-label="Scan">
            <div class="buttons">
                <Button label="Scan the page" icon=icon::TARGET class="primary" disabled=scanning act=scan />
            </div>
            <div class="toolbar">
                {choice("Format", formats, move || format.get(), move |new| format.set(new))}
                <Button label="Page object" icon=icon::SAVE act=download />
            </div>
            {found}
        </section>
    }
}
