//! The offer to give a heal or a new pick to every other step that uses the same element.

use crate::backend::{Toast, backend};
use crate::controls::{Button, Form};
use leptos::prelude::*;
use reenact_api::reply::{AffectedTest, RepairOffer, Repaired};
use reenact_api::request;
use reenact_model::text::count;

fn card(RepairOffer { changes, tests }: RepairOffer) -> impl IntoView {
    let backend = backend();
    let chosen = RwSignal::new(tests.iter().map(|test| test.id.clone()).collect::<Vec<_>>());
    let heading = format!(
        "{} {} the old {}",
        count(tests.len(), "test"),
        if tests.len() == 1 { "still uses" } else { "still use" },
        if changes.len() == 1 { "element" } else { "elements" },
    );
    let change = |(before, after): (String, String)| view! { <li><del>{before}</del>" is now "{after}</li> };
    let test = move |AffectedTest { id, title, steps }| {
        let choose = move |event| {
            chosen.update(|chosen| {
                chosen.retain(|other| *other != id);
                chosen.extend(event_target_checked(&event).then(|| id.clone()));
            });
        };
        view! {
            <label class="switch">
                <input type="checkbox" checked on:change=choose />
                <span>{title}<span class="note">{steps.join("; ")}</span></span>
            </label>
        }
    };
    let repair = move || {
        backend.request(request::Repair { ids: chosen.get() }, move |Repaired { tests, problems }| {
            let text = [vec![format!("Repaired {}.", count(tests, "test"))], problems.clone()].concat().join("\n");
            let undo = (tests > 0).then(|| request::UndoRepair.into());
            backend.toast.set(Some(Toast { text, is_error: !problems.is_empty(), undo }));
        });
    };
    let disabled = Signal::derive(move || backend.is_busy() || chosen.with(Vec::is_empty));
    view! {
        <section class="card repair guarded" aria-label="Repair other tests">
            <Form>
                <h2>{heading}</h2>
                <ul class="changes">{changes.into_iter().map(change).collect_view()}</ul>
                <div class="affected">{tests.into_iter().map(test).collect_view()}</div>
                <div class="buttons">
                    <Button label="Repair them too" class="primary" submits=true disabled act=repair />
                    <Button label="Leave them" class="link" act=move || backend.send(request::Repair { ids: Vec::new() }) />
                </div>
            </Form>
        </section>
    }
}

#[component]
pub fn Repair() -> impl IntoView {
    let offer = backend().about(|info| info.repair.clone());
    move || offer.get().map(card)
}
