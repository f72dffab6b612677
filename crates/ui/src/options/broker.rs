//! The broker's settings, pairing, and what is published.

use leptos::prelude::*;
use reenact_agent::broker::{Broker, Version};
use reenact_agent::privacy::Redact;
use reenact_api::reply::Connected;
use reenact_api::request;
use reenact_api::settings::Settings;
use reenact_widgets::agents::connection;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Field, Switch, choice};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const PAIRING: &str = "Pairing string";

#[component]
pub fn BrokerSettings(settings: Memo<Option<Settings>>) -> impl IntoView {
    let (backend, connection) = (backend(), connection());
    let broker = Memo::new(move |_| settings.get().unwrap_or_default().mqtt);
    let set = move |key: &str, value: Value| backend.change_settings(json!({ "mqtt": { key: value } }));
    // By label, the fields that show something other than what is stored, each with why it was refused.
    let refused = RwSignal::new(BTreeMap::<&'static str, String>::new());
    let note = move |label: &'static str, refusal: Option<String>| {
        refused.update(|refused| match refusal {
            Some(reason) => _ = refused.insert(label, reason),
            None => _ = refused.remove(label),
        });
    };
    // The background would refuse the same, but its answer comes after the click that ended the typing.
    let refusal = move |key: &str, value: &Value| {
        let changes = json!({ "mqtt": { key: value } }).as_object().cloned().unwrap_or_default();
        settings.get_untracked().unwrap_or_default().with(&changes).err().map(|error| error.message)
    };
    let field = move |label: &'static str, key: &'static str, kind, hint| {
        let value = Memo::new(move |_| json!(broker.get())[key].as_str().unwrap_or_default().to_owned());
        // A new stored value replaces what the field showed.
        Effect::new(move || {
            value.track();
            note(label, None);
        });
        let commit = move |text: String| {
            let value = Value::from(if key == "password" { text } else { text.trim().into() });
            let reason = refusal(key, &value);
            match reason {
                Some(_) => backend.toast.set(None),
                None => set(key, value),
            }
            note(label, reason);
        };
        view! { <Field label kind hint value commit /> }
    };
    let first_refusal =
        move || refused.with_untracked(|all| all.first_key_value().map(|(label, reason)| format!("{label}: {reason}")));
    let unticked = Trigger::new();
    let connect = move |on: bool| match first_refusal().or_else(|| refusal("enabled", &on.into())).filter(|_| on) {
        Some(reason) => {
            backend.complain(format!("Not connected. {reason}"));
            unticked.notify();
        }
        None => set("enabled", on.into()),
    };
    let is_enabled = Signal::derive(move || {
        unticked.track();
        broker.get().enabled
    });
    let pair = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        let paired = Broker::from_pairing(&input.value());
        note(PAIRING, paired.as_ref().err().filter(|_| input.value().len() > 8).map(|error| error.message.clone()));
        match paired {
            Ok(paired) => {
                let mut fields = json!({ "username": null, "password": null, "max_packet_bytes": null });
                fields
                    .as_object_mut()
                    .into_iter()
                    .for_each(|all| all.extend(json!(paired).as_object().cloned().unwrap_or_default()));
                input.set_value("");
                backend.change_settings(json!({ "mqtt": fields }));
            }
            Err(_) => backend.toast.set(None),
        }
    };
    let test = move || match first_refusal() {
        Some(reason) => backend.complain(format!("Not tested. {reason}")),
        None => backend.request(request::TestConnection, move |Connected { url }| {
            backend.say(format!("The broker at {url} takes these settings."), None)
        }),
    };
    let unsaved = move |(label, reason): (&'static str, String)| {
        view! { <p class="warning" role="alert">{format!("{label} is not saved. {reason}")}</p> }
    };
    let versions = vec![(Version::Auto, "5, else 3.1.1"), (Version::V5, "5"), (Version::V3, "3.1.1")];
    view! {
        <section class="card">
            <div class="line">
                <h2>"Broker"</h2>
                <span role="status" class=move || connection.get().0>{move || connection.get().1}</span>
            </div>
            <p class="hint">"Agents reach this browser through an MQTT broker. Until you turn this on, Reenact \
                connects to nothing."</p>
            {move || connection.get().2.map(|trouble| view! { <p class="warning">{trouble}</p> })}
            <label class="field">
                <span>{PAIRING}</span>
                <input type="password" autocomplete="off"
                    placeholder="Paste what reenact serve prints, or fill in the fields below" on:input=pair />
            </label>
            <div class="toolbar">
                {field("Broker URL", "url", "text", "ws://localhost:9001")}
                {choice("MQTT version", versions, move || broker.get().version,
                    move |version| set("version", json!(version)))}
            </div>
            {move || broker.with(Broker::is_exposed).then(|| view! {
                <p class="message error" role="alert">
                    "This connection is not encrypted, and leaves your computer. Others on the network can read the \
                        password and what agents see, and send commands. Use wss://."
                </p>
            })}
            <div class="toolbar">
                {field("Topic prefix", "prefix", "text", "")}
                {field("Client id", "client_id", "text", "")}
            </div>
            <div class="toolbar">
                {field("User name", "username", "text", "")}
                {field("Password or token", "password", "password", "")}
            </div>
            <div class="buttons">
                <Switch label="Connect" on=is_enabled commit=connect />
                <span class="spacer" />
                <Button label="Test connection" act=test />
            </div>
            // Below the buttons, which would otherwise move away from the click that ends the typing.
            {move || refused.get().into_iter().map(unsaved).collect_view()}
        </section>
    }
}

#[component]
pub fn PrivacySettings(settings: Memo<Option<Settings>>) -> impl IntoView {
    let backend = backend();
    let privacy = Memo::new(move |_| settings.get().unwrap_or_default().privacy);
    let set = move |key: &str, value: Value| backend.change_settings(json!({ "privacy": { key: value } }));
    let levels = vec![
        (Redact::Secrets, "Passwords, card numbers and codes"),
        (Redact::Values, "Those, and every value that is typed or chosen"),
        (Redact::Hash, "Those, and every other value becomes a hash"),
    ];
    view! {
        <section class="card">
            <h2>"What is published"</h2>
            <Switch label="Publish what I record, and scans of shared tabs"
                on=Signal::derive(move || privacy.get().publish_events)
                commit=move |on: bool| set("publish_events", on.into()) />
            <Switch label="Publish an outline of each page that a shared tab loads"
                on=Signal::derive(move || privacy.get().publish_snapshots)
                commit=move |on: bool| set("publish_snapshots", on.into()) />
            {choice("Hide from agents", levels, move || privacy.get().redact, move |level| set("redact", json!(level)))}
        </section>
    }
}
