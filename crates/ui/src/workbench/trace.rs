//! A run's trace: where to look first, and for each step its picture, address, requests and console.

use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::request;
use reenact_model::run::Status;
use reenact_model::text::count;
use reenact_model::time::Timestamp;
use reenact_model::trace::{self, Cause, TraceStep};
use reenact_widgets::backend::{backend, call};
use reenact_widgets::controls::sentence;

/// Its word, and its class.
fn verdict(step: &TraceStep) -> (&'static str, &'static str) {
    match step.status {
        Status::Failed => ("failed", "failed"),
        Status::Passed if step.heal.is_some() => ("healed", "changed"),
        Status::Passed if step.drift.is_some() => ("drifted", "changed"),
        Status::Passed => ("passed", "passed"),
        _ => ("skipped", "skipped"),
    }
}

/// A heading with its lines, each with whether it tells of a fault.
fn facts(title: &'static str, lines: impl IntoIterator<Item = (String, bool)>) -> AnyView {
    let line = |(text, is_fault): (String, bool)| view! { <dd class:failed=is_fault><code>{text}</code></dd> };
    let lines: Vec<_> = lines.into_iter().map(line).collect();
    (!lines.is_empty()).then(|| view! { <dt>{title}</dt>{lines} }).into_any()
}

fn pane(step: TraceStep) -> impl IntoView {
    let remarks = [
        step.reason.clone().map(|reason| (reason, verdict(&step).1)),
        step.drift.map(|drift| (format!("Drifted. {drift}"), "changed")),
        step.heal.map(|heal| (format!("Healed: {heal}"), "changed")),
    ];
    let remark = |(text, class): (String, &str)| view! { <p class=format!("remark {class}")>{text}</p> };
    let request = |request: &trace::TracedRequest| {
        (format!("{request}{}", request.ms.map(|ms| format!(", {ms} ms")).unwrap_or_default()), request.has_failed())
    };
    let all_facts = [
        facts("Address", step.address.map(|address| (address, false))),
        facts("When recorded", step.effect.into_iter().map(|fact| (fact, false))),
        facts("Requests", step.requests.iter().map(request)),
        facts(
            "Console",
            step.console.iter().map(|line| (format!("{}: {}", line.level, line.message), line.level == "error")),
        ),
        facts("Stored", step.stored.iter().map(|(name, value)| (format!("{name} = {value}"), false))),
    ];
    view! {
        {remarks.into_iter().flatten().map(remark).collect_view()}
        {step.picture.map(|source| view! { <img class="screenshot" src=source alt=format!("The page after {}", step.name) /> })}
        <dl>{all_facts}</dl>
    }
}

fn timeline(steps: Vec<TraceStep>) -> AnyView {
    if steps.is_empty() {
        return view! { <p class="hint">"Its trace is no longer kept."</p> }.into_any();
    }
    let cause = trace::cause(&steps);
    let first = cause.as_ref().map(|cause| cause.step).or_else(|| steps.iter().position(|step| step.heal.is_some()));
    let chosen = RwSignal::new(first.unwrap_or(0));
    let says_more = |cause: &Cause| !cause.evidence.is_empty() || steps[cause.step].status != Status::Failed;
    let lead = cause.filter(says_more).map(|Cause { summary, evidence, .. }| {
        let lines: Vec<_> = evidence.into_iter().map(|line| view! { <code>{line}</code> }).collect();
        view! { <div class="cause"><p>{summary}</p>{lines}</div> }
    });
    let item = |(at, step): (usize, &TraceStep)| {
        let ((word, class), faults) = (verdict(step), step.page_faults().len());
        view! {
            <label>
                <input type="radio" name="traced" checked=at == chosen.get_untracked() on:change=move |_| chosen.set(at) />
                <span class="sentence">
                    {sentence(step.spans.clone())}
                    <span class="note">
                        {step.name.clone()}", "<span class=class>{word}</span>{format!(", {} ms", step.ms)}
                        {(faults > 0).then(|| view! { ", "<span class="failed">{count(faults, "page error")}</span> })}
                    </span>
                </span>
            </label>
        }
    };
    let items: Vec<_> = steps.iter().enumerate().map(item).collect();
    view! {
        {lead}
        <div class="timeline">
            <div role="radiogroup" aria-label="The steps of this run">{items}</div>
            <div class="pane">{move || steps.get(chosen.get()).cloned().map(pane)}</div>
        </div>
    }
    .into_any()
}

#[component]
pub fn TraceView(id: String, at: Timestamp) -> impl IntoView {
    let (backend, steps) = (backend(), RwSignal::new(None));
    spawn_local(async move {
        match call(request::Trace { id, at }).await {
            Ok(trace) => _ = steps.try_set(Some(trace.steps)),
            Err(error) => backend.complain(error.message),
        }
    });
    move || steps.get().map(timeline)
}
