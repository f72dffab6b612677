//! What can be done to the selected tests.

use super::lines::Bench;
use leptos::prelude::*;
use reenact_api::reply::Deleted;
use reenact_api::request;
use reenact_model::suite::Selection;
use reenact_model::text::count;
use reenact_widgets::backend::{Backend, backend};
use reenact_widgets::controls::focus::asks;
use reenact_widgets::controls::{Button, Field, Form, icon, split_tags};
use reenact_widgets::export::{format_picker, tell};

#[derive(Clone, Copy, PartialEq)]
enum Pane {
    Tags,
    Export,
}

/// `named` is how the toast calls them.
pub fn delete(backend: Backend, ids: Vec<String>, named: String) {
    backend.request(request::DeleteAll { ids: ids.clone() }, move |Deleted { undoable, callers }| {
        let broken =
            if callers.is_empty() { String::new() } else { format!(" These now fail: {}.", callers.join(", ")) };
        backend.say(format!("Deleted {named}.{broken}"), undoable.then_some(request::UndeleteAll { ids }.into()));
    });
}

#[component]
fn Tags(done: Callback<()>) -> impl IntoView {
    let (backend, bench) = (backend(), expect_context::<Bench>());
    let (add, remove) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let apply = move || {
        let request =
            request::Tag { ids: bench.selected.get(), add: split_tags(&add.get()), remove: split_tags(&remove.get()) };
        backend.request(request, move |_| _ = done.try_run(()));
    };
    view! {
        <Form class="toolbar">
            <Field label="Add tags" hint="separated by commas" value=add commit=move |text| add.set(text) />
            <Field label="Remove tags" value=remove commit=move |text| remove.set(text) />
            <Button label="Apply" class="primary" submits=true act=apply />
        </Form>
    }
}

#[component]
fn Export() -> impl IntoView {
    let (backend, bench) = (backend(), expect_context::<Bench>());
    let download = move || {
        let selection = Selection { ids: bench.selected.get().into_iter().collect(), ..Selection::default() };
        let request = request::ExportSuite { selection, format: None, options: None, save: true };
        backend.request(request, move |delivered| tell(backend, delivered));
    };
    view! {
        <Form class="toolbar">
            {format_picker("Format", backend.settings())}
            <Button label="Download" icon=icon::SAVE class="primary" submits=true act=download />
        </Form>
    }
}

/// It keeps its place while nothing is selected, so that a tick does not move the rows.
#[component]
pub fn Bulk() -> impl IntoView {
    let (backend, bench, pane) = (backend(), expect_context::<Bench>(), RwSignal::new(None::<Pane>));
    let is_none = Memo::new(move |_| bench.selected.with(Vec::is_empty));
    Effect::new(move || is_none.with(|_| pane.set(None)));
    let is_linked = backend.about(|info| info.folder.is_some());
    let has_file = move |id: &String| bench.line(id).is_some_and(|line| line.test.file.is_some());
    let can_add = Memo::new(move |_| is_linked.get() && !bench.selected.read().iter().all(has_file));
    let status = Memo::new(move |_| match (bench.selected.with(Vec::len), bench.shown.with(Vec::len)) {
        (0, shown) => count(shown, "test"),
        (selected, shown) => format!("{selected} of {shown} selected"),
    });
    let toggle = move |wanted| move || pane.update(|pane| *pane = Some(wanted).filter(|wanted| *pane != Some(*wanted)));
    let delete_all = move || {
        let ids = bench.selected.get();
        let files = ids.iter().filter(|id| has_file(id)).count();
        let named = count(ids.len(), "test")
            + &if files > 0 { format!(" and {}", count(files, "file")) } else { String::new() };
        bench.ticked.update(|ticked| ticked.clear());
        delete(backend, ids, named);
    };
    let form = move |shown| {
        let form = match shown {
            Pane::Tags => view! { <Tags done=Callback::new(move |()| pane.set(None)) /> }.into_any(),
            Pane::Export => Export().into_any(),
        };
        view! { <div class="card" use:asks>{form}</div> }
    };
    view! {
        <div class="buttons bulk" role="group" aria-label="The selected tests">
            <p class="hint" role="status">{status}</p>
            <Button label="Tag" class="quiet" disabled=is_none act=toggle(Pane::Tags) />
            <Button label="Export" class="quiet" disabled=is_none act=toggle(Pane::Export) />
            <Button label="Delete" class="quiet" disabled=is_none act=delete_all />
            {move || can_add.get().then(|| view! {
                <Button label="Add to the folder" class="quiet" act=move || backend.send(request::AddToFolder { ids: bench.selected.get() }) />
            })}
        </div>
        {move || pane.get().map(form)}
    }
}
