//! Turning a step's value into a variable or a secret.

use crate::backend::backend;
use crate::widgets::{Button, Field};
use leptos::prelude::*;
use reenact_model::message::Request;

#[component]
pub fn Extractor(at: usize) -> impl IntoView {
    let (backend, name) = (backend(), RwSignal::new(String::new()));
    let extract =
        move |secret| move || backend.send(Request::Extract { at, name: name.get().trim().to_owned(), secret });
    view! {
        <div class="toolbar">
            <Field label="Variable name" hint="USERNAME" value=name commit=move |text| name.set(text) />
            <Button label="Make variable" act=extract(false) />
            <Button label="Make secret" act=extract(true) />
        </div>
    }
}
