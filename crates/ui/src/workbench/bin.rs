//! The library's bin: any deleted test can be brought back until it is emptied.

use leptos::prelude::*;
use reenact_api::library::Summary;
use reenact_api::request;
use reenact_model::text::count;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, icon};

const PAGE: usize = 50;

#[component]
pub fn Bin() -> impl IntoView {
    let backend = backend();
    let (limit, is_asking) = (RwSignal::new(PAGE), RwSignal::new(false));
    let listing = backend.of_library(move || Some(request::Bin { limit: Some(limit.get()) }));
    let total = Memo::new(move |_| listing.with(|listing| listing.as_ref().map_or(0, |listing| listing.total)));
    // A yes is for the tests that the question counted.
    Effect::new(move || total.with(|_| is_asking.set(false)));
    let row = move |Summary { id, title, steps, .. }| {
        let label = format!("Bring back {title}");
        view! {
            <li class="line">
                <p>{title}" "<span class="hint">{count(steps, "step")}</span></p>
                <Button label icon=icon::UNDO class="bare" act=move || backend.send(request::Undelete { id: id.clone() }) />
            </li>
        }
    };
    let buttons = move || {
        match is_asking.get() {
        false => view! {
            {(total.get() > limit.get()).then(|| view! { <Button label="Show more" act=move || limit.update(|limit| *limit += PAGE) /> })}
            <Button label="Empty the bin" icon=icon::BIN act=move || is_asking.set(true) />
        }
        .into_any(),
        true => view! {
            <Button label="Keep them" act=move || is_asking.set(false) />
            <Button label=format!("Delete {} for good", count(total.get(), "test")) class="danger"
                act=move || backend.send(request::EmptyBin) />
        }
        .into_any(),
    }
    };
    view! {
        <details class="guarded" hidden=move || total.get() == 0>
            <summary>{move || format!("Bin ({})", total.get())}</summary>
            <div class="form">
                <ul aria-label="Deleted">
                    <For each=move || listing.get().unwrap_or_default().tests key=|test| test.id.clone() children=row />
                </ul>
                <div class="buttons">{buttons}</div>
            </div>
        </details>
    }
}
