//! Turning a step's value into a variable or a secret.

use leptos::prelude::*;
use reenact_api::request;
use reenact_model::place::Place;
use reenact_model::variable::{name_clashes, suggest_name};
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Form};

#[component]
pub fn Extractor(place: StoredValue<Place>, is_typed: bool) -> impl IntoView {
    let backend = backend();
    let reply = backend.live(move || Some(request::Step { at: place.get_value() }));
    let declared = backend.current(|current| current.details.variables.keys().cloned().collect::<Vec<_>>());
    let suggestion = Memo::new(move |_| {
        let taken = declared.get().unwrap_or_default();
        reply.with(|reply| reply.as_ref().map(|reply| suggest_name(&reply.step, &taken))).unwrap_or_default()
    });
    let typed = RwSignal::new(String::new());
    let name =
        move || Some(typed.get().trim().to_owned()).filter(|name| !name.is_empty()).unwrap_or_else(|| suggestion.get());
    let warnings = move || {
        let (declared, name) = (declared.get().unwrap_or_default(), name());
        let others = || declared.iter().map(String::as_str).filter(|other| *other != name);
        let own = name_clashes(others().chain([name.as_str()])).into_iter().skip(name_clashes(others()).len());
        own.map(|warning| view! { <p class="warning" role="status">{warning}</p> }).collect_view()
    };
    let extract = move |secret, unique| {
        move || backend.send(request::Extract { at: place.get_value(), name: name(), secret, unique })
    };
    // Not a `Field`, which reports its text only when it is left: the warning must come before the click.
    view! {
        <details>
            <summary>"Turn its value into a variable"</summary>
            <Form>
                <label class="field">
                    <span>"Variable name"</span>
                    <input type="text" autocomplete="off" placeholder=move || suggestion.get()
                        on:input=move |event| typed.set(event_target_value(&event)) />
                </label>
                <div class="buttons">
                    <Button label="Make variable" submits=true act=extract(false, false) />
                    {is_typed.then(|| view! { <Button label="Make unique" act=extract(false, true) /> })}
                    <Button label="Make secret" act=extract(true, false) />
                </div>
                {warnings}
            </Form>
        </details>
    }
}
