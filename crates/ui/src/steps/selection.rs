//! What can be done to selected steps: copying and deleting them, making a shared flow, or moving them into a block.

use super::editing::{Editing, Pane};
use leptos::prelude::*;
use reenact_api::request;
use reenact_model::edit::{Enclosure, Selection};
use reenact_model::text::count;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::focus::asks;
use reenact_widgets::controls::{Button, Form, Menu, icon};

/// The items of a menu that need steps which follow each other.
#[component]
pub fn Moves(selection: Signal<Option<Selection>>) -> impl IntoView {
    let (backend, editing) = (backend(), expect_context::<Editing>());
    let disabled = Signal::derive(move || selection.with(Option::is_none));
    let button = move |(label, enclosure): (&'static str, Enclosure)| {
        let enclose = move || {
            if let Some(selection) = selection.get() {
                backend.request(request::Enclose { selection, enclosure }, move |_| editing.show(None));
            }
        };
        view! { <Button label disabled act=enclose /> }
    };
    let moves = [
        ("Only if", Enclosure::If),
        ("Repeat", Enclosure::Repeat),
        ("Whenever it shows", Enclosure::Handler),
        ("To setup", Enclosure::Setup),
        ("To teardown", Enclosure::Teardown),
    ];
    let is_inner = Memo::new(move |_| selection.get().is_some_and(|selection| selection.first.in_steps().is_none()));
    view! {
        <Button label="Make a shared flow" disabled act=move || editing.pane.set(selection.get().map(Pane::NewFlow)) />
        {moves.map(button)}
        {move || is_inner.get().then(|| button(("Move out", Enclosure::Steps)))}
    }
}

/// A name for a new flow, and the button that makes it.
#[component]
pub fn FlowNamer(#[prop(into)] make: Callback<(String,)>) -> impl IntoView {
    let title = RwSignal::new(String::new());
    view! {
        <Form class="toolbar">
            <label class="field">
                <span>"Name of the flow"</span>
                <input type="text" autocomplete="off" placeholder="such as Log in" on:input=move |event| title.set(event_target_value(&event)) />
            </label>
            <Button label="Make shared flow" class="primary" submits=true act=move || make.run((title.get(),)) />
        </Form>
    }
}

#[component]
pub fn NewFlow(selection: Selection) -> impl IntoView {
    let (backend, editing) = (backend(), expect_context::<Editing>());
    let heading = format!("A shared flow of {}", count(selection.count, "step"));
    let make = move |title: String| {
        backend.request(request::MakeFlow { selection: selection.clone(), title: title.clone() }, move |_| {
            editing.show(None);
            backend.say(format!("\"{}\" is in the library, for any test to call.", title.trim()), None);
        });
    };
    view! {
        <section class="card" aria-label="New flow" use:asks>
            <div class="line"><p>{heading}</p><Button label="Cancel" class="link" act=move || editing.pane.set(None) /></div>
            <FlowNamer make />
        </section>
    }
}

#[component]
pub fn SelectionTools() -> impl IntoView {
    let editing = expect_context::<Editing>();
    let selected = move || editing.selected.get();
    let status = move || selected().map(|steps| format!("{} selected", steps.places().len()));
    let selection = Signal::derive(move || selected()?.as_range());
    view! {
        <Button label="Clear the selection" icon=icon::CLOSE class="bare" act=move || editing.deselect() />
        <p role="status">{status}</p>
        <span class="spacer" />
        <Button label="Copy" icon=icon::COPY class="bare" act=move || selected().iter().for_each(|steps| editing.copy(steps)) />
        <Button label="Delete" icon=icon::BIN class="bare" act=move || selected().iter().for_each(|steps| editing.delete(steps)) />
        <Menu label="Group" class="quiet">
            {move || selection.with(Option::is_none).then(|| view! { <p class="hint">"Select steps that follow each other."</p> })}
            <Moves selection />
        </Menu>
    }
}
