//! The options page: locator strategies and exports here, and the sections on agents in their own files.

mod audit;
mod broker;
mod policy;

use leptos::prelude::*;
use reenact_api::request;
use reenact_api::settings::Settings;
use reenact_model::format::Options as ExportOptions;
use reenact_model::locator::strategy::{BUILT_IN, Ranking};
use reenact_model::test::TestType;
use reenact_widgets::backend::{backend, call};
use reenact_widgets::controls::{Button, CheckedField, Field, Messages, Switch, choice, icon};
use reenact_widgets::export::format_picker;
use reenact_widgets::pages::open_workbench;
use serde_json::json;

/// A number above 0, or `None` for an empty field. `empty` says what that stands for.
fn whole_number(text: &str, empty: &str) -> Result<Option<u32>, String> {
    match text.trim().parse() {
        Ok(number @ 1..) => Ok(Some(number)),
        _ if text.trim().is_empty() => Ok(None),
        _ => Err(format!("Write a whole number above 0, or nothing {empty}.")),
    }
}

fn explanation(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, explanation)| *explanation)
}

#[component]
fn Strategies(settings: Memo<Option<Settings>>) -> impl IntoView {
    let backend = backend();
    let used =
        Memo::new(move |_| settings.get().map(|settings| settings.locators.names().to_vec()).unwrap_or_default());
    let (used, send) = backend.editable(used);
    let change = move |apply: &dyn Fn(&mut Vec<String>)| {
        let mut names = used.get_untracked();
        apply(&mut names);
        send.run((
            names.clone(),
            request::Settings { settings: json!({ "locators": names }).as_object().cloned() }.into(),
        ));
    };
    let all = move || {
        let unused = BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).filter(|name| !used.get().contains(name));
        used.get().into_iter().chain(unused).collect::<Vec<_>>()
    };
    let row = move |name: String| {
        let key = StoredValue::new(name.clone());
        let place = Memo::new(move |_| used.get().iter().position(|other| *other == key.get_value()));
        let neighbour = move |by: isize| place.get()?.checked_add_signed(by).filter(|to| *to < used.with(Vec::len));
        let shift = move |by: isize| {
            place.get().zip(neighbour(by)).into_iter().for_each(|(from, to)| change(&|names| names.swap(from, to)))
        };
        let switch = move |on: bool| {
            change(&|names| {
                if on { names.push(key.get_value()) } else { names.retain(|other| *other != key.get_value()) }
            })
        };
        view! {
            <li class:off=move || place.get().is_none()>
                <Switch label=name.clone() on=Signal::derive(move || place.get().is_some()) commit=switch />
                <span class="hint">{explanation(&name).unwrap_or("Your own attribute. Untick it to remove it")}</span>
                <Button label=format!("Move {name} up") icon=icon::UP class="bare"
                    disabled=Signal::derive(move || neighbour(-1).is_none()) act=move || shift(-1) />
                <Button label=format!("Move {name} down") icon=icon::DOWN class="bare"
                    disabled=Signal::derive(move || neighbour(1).is_none()) act=move || shift(1) />
            </li>
        }
    };
    let own = RwSignal::new(String::new());
    let add = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        change(&|names| names.insert(0, own.get_untracked()));
        own.set(String::new());
    };
    view! {
        <section class="card">
            <h2>"Locators"</h2>
            <p class="hint">
                "Each step keeps every locator below that finds its element alone. The first is used and exported, "
                "and the others help to heal it. "
                "Position is always the last resort. Changes apply to the next recording."
            </p>
            <ol class="strategies" aria-label="Locator strategies"><For each=all key=Clone::clone children=row /></ol>
            <form class="toolbar" on:submit=add>
                <Field label="Your own test attribute" hint="data-automation" value=own
                    commit=move |text| own.set(text) />
                <button type="submit">"Add"</button>
                <Button label="Reset the list" class="link"
                    act=move || backend.change_settings(json!({ "locators": Ranking::default() })) />
            </form>
        </section>
    }
}

#[component]
fn Recording(settings: Memo<Option<Settings>>) -> impl IntoView {
    let backend = backend();
    let types = TestType::ALL.map(|kind| (kind, kind.name())).into();
    let chosen = move || settings.get().unwrap_or_default().recording.default_type;
    view! {
        <section class="card">
            <h2>"Recording"</h2>
            {choice("Default test type", types, chosen,
                move |kind| backend.change_settings(json!({ "recording": { "default_type": kind } })))}
            <p class="hint">"A new recording has this type. On Stop, Reenact may propose another."</p>
        </section>
    }
}

#[component]
fn Exports(settings: Memo<Option<Settings>>) -> impl IntoView {
    let backend = backend();
    let options = Memo::new(move |_| settings.get().map(|settings| settings.export.options).unwrap_or_default());
    let switch = move |label: &'static str, key: &'static str, read: fn(&ExportOptions) -> bool| {
        view! {
            <Switch label on=Signal::derive(move || options.with(read))
                commit=move |on: bool| backend.change_settings(json!({ "export": { key: on } })) />
        }
    };
    let length = Memo::new(move |_| options.get().length.map(|length| length.to_string()).unwrap_or_default());
    let limit = move |text: String| {
        let length = whole_number(&text, "for all steps")?;
        backend.change_settings(json!({ "export": { "length": length } }));
        Ok(())
    };
    view! {
        <section class="card">
            <h2>"Export"</h2>
            <div class="toolbar">
                {format_picker("Format", settings)}
                <CheckedField label="Most steps to export" hint="all" value=length commit=limit />
            </div>
            {switch("Verify: assert that each element is visible before using it", "verify", |options| options.verify)}
            {switch("Demo: pause for a second after each step", "demo", |options| options.demo)}
            {switch("Steps only: leave out the file around them", "stepsOnly", |options| options.steps_only)}
            {switch("Page objects: split the test into page classes and a short test", "pageObjects", |options| options.page_objects)}
        </section>
    }
}

#[component]
fn Diagnostics() -> impl IntoView {
    let backend = backend();
    let copy = move || backend.copy("the diagnostics", async { Ok(call(request::Diagnostics).await?.text) });
    view! {
        <section class="card">
            <h2>"Report a bug"</h2>
            <p class="hint">"The diagnostics hold the versions, the state and the latest log lines. They hold no test and no secret."</p>
            <div class="toolbar"><Button label="Copy diagnostics" act=copy /></div>
        </section>
    }
}

#[component]
pub fn Options() -> impl IntoView {
    let backend = backend();
    let settings = backend.settings();
    let loaded = Memo::new(move |_| settings.with(Option::is_some));
    view! {
        <header class="masthead">
            <img src="icons/idle-48.png" alt="" width="28" height="28" /><h1>"Reenact options"</h1>
            <span class="spacer" />
            <Button label="Workbench" icon=icon::TABLE class="link" act=move || open_workbench(backend) />
        </header>
        <main>
            {move || loaded.get().then(|| view! {
                <Strategies settings />
                <Recording settings />
                <Exports settings />
                <broker::BrokerSettings settings />
                <policy::PolicySettings settings />
                <broker::PrivacySettings settings />
                <audit::Audit />
                <Diagnostics />
            })}
            <Messages />
        </main>
    }
}
