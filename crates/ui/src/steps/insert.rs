//! The tools below the list: adding steps and assertions, undo and redo, or what can be done to a selection.

use super::assertions::{AssertionForm, element_for};
use super::editing::{Editing, Pane};
use super::keywords::Keywords;
use super::picker::Picker;
use super::selection::{NewFlow, SelectionTools};
use leptos::prelude::*;
use reenact_api::library::Summary;
use reenact_api::request;
use reenact_model::place::{List, Place};
use reenact_model::step::{AssertionType, Call, Choice, Click, Script, Source, Store, Typing};
use reenact_model::text::{count, lower_first};
use reenact_model::{Action, Step};
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Menu, icon};
use reenact_widgets::steps::SoughtStep;

/// The steps that can be added by hand, each as it is before its fields are filled in.
fn blanks() -> [(&'static str, Action); 18] {
    let store = |from| Action::Store(Box::new(Store { name: "VALUE".into(), from: Some(from), ..Store::default() }));
    [
        ("Click", Action::Click(Click::default())),
        ("Type", Action::input("text".into(), Typing::Fill)),
        ("Select an option", Action::select(Choice::One(String::new()))),
        ("Check a box", Action::Check { value: true }),
        ("Hover", Action::Hover),
        ("Press a key", Action::Press { value: "Enter".into() }),
        ("Wait for an element", Action::Wait { ms: None }),
        ("Wait some time", Action::Wait { ms: Some(1000) }),
        ("Open an address", Action::Navigate),
        ("Go back", Action::Back),
        ("Go forward", Action::Forward),
        ("Reload", Action::Reload),
        ("Store from an element", store(Source::Text)),
        ("Store from the address", store(Source::Url)),
        ("Check a download", Action::assert(AssertionType::Download, None)),
        ("Send a request", Action::Request(Box::default())),
        ("Mock a request", Action::Mock(Box::default())),
        ("Run a script", Action::Script(Box::new(Script { value: "return document.title".into(), name: None }))),
    ]
}

fn where_steps_go(place: &Place) -> String {
    match (place.at().checked_sub(1), place.list()) {
        (None, List::Steps) => "As the first step".into(),
        (Some(before), _) => format!("After {}", lower_first(&place.sibling(before).to_string())),
        (None, _) => format!("As {}", lower_first(&place.to_string())),
    }
}

#[component]
fn NewSteps() -> impl IntoView {
    let (backend, editing, picker) = (backend(), expect_context::<Editing>(), expect_context::<Picker>());
    let add = move |action: Action| match action {
        action if action.has_address() => editing.insert_and_open(Step { path: Some("/".into()), ..Step::new(action) }),
        action if action.needs_element() => picker.pick(move |picked| {
            let element = element_for(&action, picked);
            editing.insert_and_open(Step::on(action, element));
        }),
        action => editing.insert_and_open(Step::new(action)),
    };
    let blank =
        move |(label, action): (&'static str, Action)| view! { <Button label act=move || add(action.clone()) /> };
    let (flows, own) =
        (backend.of_library(|| Some(request::Flows)), backend.current(|current| current.details.id.clone()));
    let others = move || {
        flows.get().unwrap_or_default().tests.into_iter().filter(move |flow| Some(&flow.id) != own.get().as_ref())
    };
    let call = move |Summary { id, title, .. }| {
        let call = Step::new(Action::Call(Box::new(Call { test: id, ..Call::default() })));
        view! { <Button label=format!("Call {title}") icon=icon::CALL act=move || editing.insert_and_open(call.clone()) /> }
    };
    let copied = backend.about(|info| info.copied_steps);
    let paste = move |steps: usize| {
        view! { <Button label=format!("Paste {}", count(steps, "step")) icon=icon::COPY act=move || editing.paste(editing.insert_at.get()) /> }
    };
    view! {
        <p class="hint">{move || where_steps_go(&editing.insert_at.get())}</p>
        {move || Some(copied.get()).filter(|steps| *steps > 0).map(paste)}
        <div class="columns">{blanks().map(blank)}</div>
        <hr />
        <For each=others key=|flow| (flow.id.clone(), flow.title.clone()) children=call />
        <Button label="Robot Framework keywords" act=move || editing.pane.set(Some(Pane::Keywords)) />
    }
}

#[component]
fn InsertTools() -> impl IntoView {
    let (backend, editing, picker) = (backend(), expect_context::<Editing>(), expect_context::<Picker>());
    let disabled = Signal::derive(move || editing.is_locked());
    let unable = move |able: Memo<Option<bool>>| Signal::derive(move || able.get() != Some(true) || disabled.get());
    let assert = move || picker.pick_subject(move |subject| editing.pane.set(Some(Pane::Assertion(Box::new(subject)))));
    view! {
        <Button label="Add assertion" icon=icon::TARGET class="quiet" disabled act=assert />
        <Menu label="Add step" class="quiet" disabled><NewSteps /></Menu>
        <span class="spacer" />
        <Button label="Undo" icon=icon::UNDO class="bare" disabled=unable(backend.current(|current| current.can_undo))
            act=move || editing.undo_or_redo(request::Undo { edit: None }) />
        <Button label="Redo" icon=icon::REDO class="bare" disabled=unable(backend.current(|current| current.can_redo))
            act=move || editing.undo_or_redo(request::Redo) />
    }
}

#[component]
pub fn StepTools() -> impl IntoView {
    let (editing, SoughtStep(sought)) = (expect_context::<Editing>(), expect_context());
    // The form stays until the test has taken its step, so that a value which is refused does not cost the pick.
    let finish = move |step: Option<Step>| match step {
        Some(step) => editing.insert(step, move |place| {
            editing.pane.set(None);
            editing.show(None);
            sought.set(Some(place));
        }),
        None => editing.pane.set(None),
    };
    let pane = move |pane| match pane {
        Pane::Assertion(subject) => view! { <AssertionForm subject=*subject finish /> }.into_any(),
        Pane::Keywords => Keywords().into_any(),
        Pane::NewFlow(selection) => view! { <NewFlow selection /> }.into_any(),
    };
    let has_selection = Memo::new(move |_| editing.selected.with(Option::is_some));
    view! {
        <div class="notices">{move || editing.pane.get().map(pane)}</div>
        <div class="tools">
            {move || if has_selection.get() { SelectionTools().into_any() } else { InsertTools().into_any() }}
        </div>
    }
}
