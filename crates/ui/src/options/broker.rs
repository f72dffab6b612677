//! The broker's settings, pairing, and what is published.

use crate::agents::connection;
use crate::backend::{Done, backend};
use crate::widgets::{Button, Field, Switch, choice};
use leptos::prelude::*;
use reenact_model::agent::privacy::Redact;
use reenact_model::broker::{Broker, Version};
use reenact_model::message::Request;
use reenact_model::settings::Settings;
use serde_json::{Value, json};

#[component]
pub fn BrokerSettings(settings: Memo<Option<Settings>>) -> impl IntoView {
    let (backend, connection) = (backend(), connection());
    let broker = Memo::new(move |_| settings.get().unwrap_or_default().mqtt);
    let set = move |key: &str, value: Value| backend.change_settings(json!({ "mqtt": { key: value } }));
    let field = move |label: &'static str, key: &'static str, kind, hint| {
        let value = Memo::new(move |_| json!(broker.get())[key].as_str().unwrap_or_default().to_owned());
        view! { <Field label kind hint value
        commit=move |text: String| set(key, if key == "password" { text } else { text.trim().into() }.into()) /> }
    };
    let pair = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        match Broker::from_pairing(&input.value()) {
            Ok(paired) => {
                let mut fields = json!({ "username": null, "password": null, "max_packet_bytes": null });
                fields
                    .as_object_mut()
                    .into_iter()
                    .for_each(|all| all.extend(json!(paired).as_object().cloned().unwrap_or_default()));
                input.set_value("");
                backend.change_settings(json!({ "mqtt": fields }));
            }
            Err(error) if input.value().len() > 8 => backend.complain(error.message),
            Err(_) => {}
        }
    };
    let test = move || {
        backend.request(Request::TestConnection, move |_: Done| backend.say("The broker takes these settings.", None))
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
                <span>"Pairing string"</span>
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
                <Switch label="Connect" on=Signal::derive(move || broker.get().enabled)
                    commit=move |on: bool| set("enabled", on.into()) />
                <span class="spacer" />
                <Button label="Test connection" act=test />
            </div>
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
