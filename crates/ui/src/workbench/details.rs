//! One test beside the table: what can be done with it, its last runs, and the trace of one.

use super::bulk::delete;
use super::lines::{Bench, Line, Outcome, ago};
use super::running::Runner;
use super::trace::TraceView;
use crate::files::save_test;
use leptos::prelude::*;
use reenact_api::library::Summary;
use reenact_api::request;
use reenact_model::history::RunRecord;
use reenact_model::time::Timestamp;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::focus::asks;
use reenact_widgets::controls::{Button, Field, Form, Menu, icon, split_tags};
use reenact_widgets::pages::open_panel;
use std::sync::Arc;

#[component]
fn Naming(test: Summary, done: Callback<()>) -> impl IntoView {
    let backend = backend();
    let (title, tags) = (RwSignal::new(test.title), RwSignal::new(test.tags.join(", ")));
    let save = move || {
        let request = request::Label { id: test.id.clone(), title: title.get(), tags: split_tags(&tags.get()) };
        backend.request(request, move |_| _ = done.try_run(()));
    };
    view! {
        <div class="card" use:asks>
            <Form>
                <Field label="Title" value=title commit=move |text| title.set(text) />
                <Field label="Tags" hint="separated by commas" value=tags commit=move |text| tags.set(text) />
                <div class="buttons">
                    <Button label="Save" class="primary" submits=true act=save />
                    <Button label="Cancel" class="link" act=done />
                </div>
            </Form>
        </div>
    }
}

#[component]
fn Actions(id: StoredValue<String>, line: Memo<Option<Arc<Line>>>) -> impl IntoView {
    let (backend, runner) = (backend(), expect_context::<Runner>());
    let summary = move || line.get_untracked().map(|line| line.test.summary.clone()).unwrap_or_default();
    let (is_naming, callers) = (RwSignal::new(false), RwSignal::new(Vec::<Summary>::new()));
    let is_damaged = Signal::derive(move || line.get().is_none_or(|line| line.test.summary.problem.is_some()));
    let cannot_run =
        Signal::derive(move || backend.is_busy() || line.get().is_none_or(|line| line.test.summary.shared));
    let edit = move || {
        open_panel(backend, || {});
        backend.send(request::Open { id: id.get_value() });
    };
    let remove = move || {
        let file = line.get_untracked().and_then(|line| line.test.file.clone()).map(|file| format!(" and {file}"));
        delete(backend, vec![id.get_value()], format!("\"{}\"{}", summary().title, file.unwrap_or_default()));
    };
    let remove_unless_called = move || {
        backend.request(request::Callers { id: id.get_value() }, move |found| match found.total {
            0 => _ = id.try_with_value(|_| remove()),
            _ => _ = callers.try_set(found.tests),
        });
    };
    let question = move || {
        let titles: Vec<String> = callers.get().into_iter().map(|caller| caller.title).collect();
        (!titles.is_empty()).then(|| {
            view! {
                <div class="card" role="group" aria-label="Its callers" use:asks>
                    <p class="warning">{format!("These call it, and fail without it: {}.", titles.join(", "))}</p>
                    <div class="buttons">
                        <Button label="Keep it" act=move || callers.set(Vec::new()) />
                        <Button label="Delete it all the same" class="danger" act=remove />
                    </div>
                </div>
            }
        })
    };
    view! {
        <div class="buttons">
            <Button label="Run" icon=icon::PLAY disabled=cannot_run act=move || runner.run(vec![id.get_value()]) />
            <Button label="Edit in the side panel" icon=icon::PANEL disabled=is_damaged act=edit />
            <Menu label="More for this test" icon=icon::MORE class="bare">
                <Button label="Name and tag" disabled=is_damaged act=move || is_naming.set(true) />
                <Button label="Duplicate" disabled=is_damaged act=move || backend.send(request::Duplicate { id: id.get_value() }) />
                <Button label="Save as a file" disabled=is_damaged act=move || save_test(backend, Some(id.get_value())) />
                <hr />
                <Button label="Delete" class="danger" act=remove_unless_called />
            </Menu>
        </div>
        {move || is_naming.get().then(|| view! { <Naming test=summary() done=Callback::new(move |()| is_naming.set(false)) /> })}
        {question}
    }
}

#[component]
fn Runs(id: StoredValue<String>) -> impl IntoView {
    let (backend, bench) = (backend(), expect_context::<Bench>());
    let reply = backend.of_library(move || Some(request::Runs { id: id.get_value() }));
    let runs = Memo::new(move |_| reply.get().map(|reply| reply.runs));
    let (latest, clicked) = (Memo::new(move |_| Some(runs.get()?.first()?.at)), RwSignal::new(None::<Timestamp>));
    Effect::new(move || latest.with(|_| clicked.set(None)));
    let chosen = Memo::new(move |_| runs.get()?.into_iter().find(|run| Some(run.at) == clicked.get().or(latest.get())));
    let button = move |RunRecord { at, status, healed, drifted, environment, .. }| {
        let (word, class) = Outcome::of(status, healed, drifted).shown();
        view! {
            <button type="button" aria-pressed=move || chosen.get().is_some_and(|run| run.at == at).to_string()
                on:click=move |_| clicked.set(Some(at))>
                <span class=class>{word}</span>
                <span class="note">{move || ago(at, bench.now.get())}{environment.map(|name| format!(", {name}"))}</span>
            </button>
        }
    };
    let accept = move || {
        backend.request(request::Open { id: id.get_value() }, move |_| {
            backend.request(request::AcceptHeal { at: None }, move |_| backend.say("Accepted.", None));
        });
    };
    let is_unchanged = move || bench.line(&id.read_value()).is_some_and(|line| !line.test.is_changed);
    let run = move |RunRecord { at, ms, healed, drifted, error, has_trace, .. }| {
        let time = js_sys::Date::new(&at.0.into()).to_locale_string("default", &wasm_bindgen::JsValue::UNDEFINED);
        let can_accept = move || healed + drifted > 0 && latest.get() == Some(at) && has_trace && is_unchanged();
        view! {
            <div class="line">
                <p class="hint">{format!("{}, {:.1} s", String::from(time), f64::from(ms) / 1000.0)}</p>
                {move || can_accept().then(|| view! {
                    <Button label=format!("Accept all {}", healed + drifted) disabled=Signal::derive(move || backend.is_busy()) act=accept />
                })}
            </div>
            {error.map(|error| view! { <p class="remark failed">{error}</p> })}
            {has_trace.then(|| view! { <TraceView id=id.get_value() at /> })}
        }
    };
    let has_none = Memo::new(move |_| runs.get().is_some_and(|runs| runs.is_empty()));
    view! {
        <h3>"Last runs"</h3>
        {move || has_none.get().then(|| view! { <p class="hint">"None yet. A run that fails, heals or drifts keeps its trace here."</p> })}
        <div class="runs" role="group" aria-label="Last runs">
            <For each=move || runs.get().unwrap_or_default() key=|run| run.at.whole_ms() children=button />
        </div>
        {move || chosen.get().map(run)}
    }
}

#[component]
pub fn TestDetails(id: String) -> impl IntoView {
    let (bench, id) = (expect_context::<Bench>(), StoredValue::new(id));
    let line = Memo::new(move |_| bench.line(&id.read_value()));
    let facts = move || {
        let line = line.get()?;
        let all = line.test.file.iter().chain(&line.test.summary.base_url).chain(&line.test.summary.tags);
        Some(all.cloned().collect::<Vec<_>>().join(" · "))
    };
    // A test that could not start has a verdict, and no run.
    let obstacle = Memo::new(move |_| {
        let (line, verdicts) = (line.get()?, bench.verdicts.read());
        let recorded =
            line.test.last_run.as_ref().and_then(|run| run.error.as_deref()).map(|error| error.trim_end_matches('…'));
        let of_suite = verdicts.get(line.id()).and_then(|verdict| verdict.error.clone()).map(|error| error.message);
        line.test
            .summary
            .problem
            .clone()
            .or(of_suite.filter(|error| recorded.is_none_or(|recorded| !error.starts_with(recorded))))
    });
    let close_on_escape = move |event: leptos::ev::KeyboardEvent| {
        if event.key() == "Escape" && document().query_selector(":popover-open").is_ok_and(|menu| menu.is_none()) {
            bench.opened.set(None);
        }
    };
    view! {
        <section class="details" aria-label="The test" on:keydown=close_on_escape use:asks>
            <div class="line">
                <h2>{move || line.get().map(|line| line.test.summary.title.clone())}</h2>
                <Button label="Close" icon=icon::CLOSE class="bare" act=move || bench.opened.set(None) />
            </div>
            <p class="hint">{facts}</p>
            <Actions id line />
            {move || obstacle.get().map(|reason| view! { <p class="remark failed">{reason}</p> })}
            <Runs id />
        </section>
    }
}
