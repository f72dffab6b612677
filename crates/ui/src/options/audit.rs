//! The audit log: browse, filter, export, verify and archive.

use crate::files;
use leptos::prelude::*;
use reenact_agent::audit::{Head, Row, Verified};
use reenact_api::reply::AuditLog;
use reenact_api::request;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::Button;
use reenact_widgets::controls::focus::asks;
use serde_json::Value;

const PAGE: usize = 50;

fn entry(line: &str) -> impl IntoView + use<> {
    let entry: Value = serde_json::from_str(line).unwrap_or_default();
    let Row { time, kind, text } = Row::of(line);
    let time = js_sys::Date::new(&time.into()).to_locale_string("default", &wasm_bindgen::JsValue::UNDEFINED);
    view! {
        <li>
            <details>
                <summary><time>{String::from(time)}</time><span class="tag">{kind}</span><span>{text}</span></summary>
                <pre>{serde_json::to_string_pretty(&entry).unwrap_or_default()}</pre>
            </details>
        </li>
    }
}

#[component]
pub fn Audit() -> impl IntoView {
    let backend = backend();
    let (query, limit) = (RwSignal::new(String::new()), RwSignal::new(PAGE));
    let shown = backend.live(move || Some(request::Audit { query: query.get(), limit: Some(limit.get()) }));
    let lines =
        Memo::new(move |_| shown.get().unwrap_or_default().log.lines().rev().map(str::to_owned).collect::<Vec<_>>());
    let held = Memo::new(move |_| shown.get().map_or(0, |log| log.entries));
    // The entries up to this one have been handed to the person as a file.
    let saved = RwSignal::new(None::<Head>);
    let export = move |archive: bool| {
        backend.request(request::Audit { query: String::new(), limit: None }, move |whole: AuditLog| {
            files::save(&format!("reenact-audit-{}.jsonl", whole.head.seq), &js_sys::Array::of1(&whole.log.into()));
            saved.set(archive.then_some(whole.head));
        });
    };
    let verify = move || {
        backend.request(request::VerifyAudit, move |Verified { entries, head, .. }: Verified| {
            backend.say(format!("The chain is whole: {entries} entries, the last with the hash {}.", head.hash), None);
        });
    };
    let confirm = move |through: Head| {
        let name = format!("reenact-audit-{}.jsonl", through.seq);
        let remove =
            move || backend.request(request::ArchiveAudit { through: through.clone() }, move |_| saved.set(None));
        view! {
            <div class="message consent" role="alertdialog" aria-label="Archive" use:asks>
                <p>"Check that "<strong>{name}
                    </strong>" is in your downloads. Its entries can then be removed from the browser."</p>
                <div class="buttons"><Button label="Keep them" act=move || saved.set(None) /><Button
                    label="I have the file: remove them" class="danger" act=remove /></div>
            </div>
        }
    };
    let empty = Signal::derive(move || held.get() == 0);
    view! {
        <section class="card">
            <h2>"Audit log"</h2>
            <p class="hint">
                {move || match held.get() {
                    0 => "Every request, decision, result and change of policy will be listed here.".to_owned(),
                    held => format!("Every request, decision, result and change of policy, the latest first: {held} \
                        in all."),
                }}
            </p>
            <div class="toolbar">
                <label class="field">
                    <span>"Filter"</span>
                    <input type="search" placeholder="such as refused, or an id"
                        on:input=move |event| query.set(event_target_value(&event)) />
                </label>
                <Button label="Verify" disabled=empty act=verify />
                <Button label="Export" disabled=empty act=move || export(false) />
                <Button label="Archive" disabled=empty act=move || export(true) />
            </div>
            {move || saved.get().map(confirm)}
            <ol class="audit" aria-label="Audit entries"><For each=move || lines.get() key=Clone::clone
                children=|line| entry(&line) /></ol>
            {move || (held.get() > 0 && lines.with(Vec::is_empty)).then(|| view! { <p class="hint">"No entry says that."</p> })}
            {move || (lines.with(Vec::len) >= limit.get()).then(|| view! { <Button label="Show older entries"
                class="link" act=move || limit.update(|limit| *limit *= 2) /> })}
        </section>
    }
}
