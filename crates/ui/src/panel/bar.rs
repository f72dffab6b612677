//! The side panel's bar: the main button, the test's name, and the menu.

use super::Screen;
use crate::files::save_test;
use leptos::prelude::*;
use reenact_api::library::Summary;
use reenact_api::reply::ConnectionState;
use reenact_api::request;
use reenact_model::run::RunOptions;
use reenact_model::text::count;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Menu, Switch, icon};
use reenact_widgets::pages::{StateBadge, open_options, open_workbench};
use reenact_widgets::replay::launcher;
use reenact_widgets::transport::{Transport, record};

const RECENT_TESTS: usize = 8;

#[component]
fn RecentTests() -> impl IntoView {
    let backend = backend();
    let listing = backend.of_library(|| Some(request::Library { query: String::new(), limit: Some(RECENT_TESTS) }));
    let item = move |Summary { id, title, .. }| {
        view! {
            <Button label=title disabled=Signal::derive(move || backend.is_busy())
                act=move || backend.send(request::Open { id: id.clone() }) />
        }
    };
    view! {
        <For each=move || listing.get().unwrap_or_default().tests key=|test| (test.id.clone(), test.title.clone()) children=item />
        <hr />
        <Button label="All tests, in the workbench" icon=icon::TABLE act=move || open_workbench(backend) />
    }
}

#[component]
fn Commands(screen: RwSignal<Screen>) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    let steps = backend.current(|current| current.steps);
    let no_test = Signal::derive(move || steps.with(Option::is_none));
    let busy = Signal::derive(move || backend.is_busy());
    let cannot_play = Signal::derive(move || busy.get() || steps.get().unwrap_or(0) == 0);
    view! {
        <Button label="Details" disabled=no_test act=move || screen.set(Screen::Details) />
        <Button label="Export" disabled=no_test act=move || screen.set(Screen::Export) />
        <Button label="Save test file" disabled=no_test act=move || save_test(backend, None) />
        <hr />
        <Button label="Step by step" disabled=cannot_play
            act=move || launcher.launch(RunOptions { stepwise: true, ..RunOptions::default() }, false) />
        <Switch label="Slow motion" on=launcher.slow commit=move |on| launcher.slow.set(on) />
        <Button label="Record with HTTP requests" disabled=busy act=move || record(backend, true) />
        <hr />
        <Button label="Scan" act=move || screen.set(Screen::Scan) />
        <Button label="Workbench" act=move || open_workbench(backend) />
        <Button label="Options" act=open_options />
    }
}

#[component]
pub fn Bar(screen: RwSignal<Screen>) -> impl IntoView {
    let backend = backend();
    let title = backend.current(|current| current.details.shown_title().to_owned());
    let facts = backend.about(|info| {
        let current = info.current.as_ref()?;
        let environment =
            info.folder.as_ref().and_then(|folder| folder.environment.clone()).filter(|_| current.file.is_some());
        let all = [Some(count(current.steps, "step")), environment, current.file.clone()];
        Some(all.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    });
    let has_broker = backend.about(|info| info.mqtt != ConnectionState::Off);
    view! {
        <header class="bar">
            <Transport in_bar=true />
            <div class="title">
                <h1 aria-label=move || title.get()>
                    <Menu label=Signal::derive(move || title.get().unwrap_or("Reenact".into())) class="link"><RecentTests /></Menu>
                </h1>
                <p><StateBadge /><span>{facts}</span></p>
            </div>
            {move || has_broker.get().then(|| view! {
                <Button label="Agent" icon=icon::CHAT class="bare" act=move || screen.set(Screen::Agent) />
            })}
            <Menu label="More" icon=icon::MORE class="bare"><Commands screen /></Menu>
        </header>
    }
}
