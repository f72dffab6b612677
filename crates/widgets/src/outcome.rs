//! How the last replay went, with the ways to its failed, healed and drifted steps.

use crate::backend::backend;
use crate::controls::{Button, Icon, icon};
use crate::steps::SoughtStep;
use leptos::prelude::*;
use reenact_api::reply::RunSummary;
use reenact_api::request;
use reenact_model::Code;
use reenact_model::place::{List, Place};
use reenact_model::run::Status;
use reenact_model::text::{count, lower_first};

#[component]
fn Screenshot() -> impl IntoView {
    let reply = backend().live(|| Some(request::Screenshot));
    let source = move || reply.with(|reply| reply.as_ref()?.screenshot.clone());
    view! {
        <details>
            <summary>"The page when it failed"</summary>
            <img class="screenshot" src=source alt="The page when the step failed" />
            <a href=source download="failure.jpg">"Save the screenshot"</a>
        </details>
    }
}

fn links(how: &'static str, places: Vec<Place>) -> impl IntoView {
    let SoughtStep(sought) = expect_context();
    let link = move |place: Place| {
        let name = lower_first(&place.to_string());
        let text = if place.outermost().0 == List::Steps { place.number() } else { name.clone() };
        view! {
            <button type="button" class="chip" aria-label=format!("{how}: go to {name}")
                on:click=move |_| sought.set(Some(place.clone()))>{text}</button>
        }
    };
    (!places.is_empty()).then(|| view! { <span class="hint">{how}</span>{places.into_iter().map(link).collect_view()} })
}

fn outcome(run: RunSummary) -> impl IntoView {
    let backend = backend();
    let changed = [(run.healed, "healed"), (run.drifted, "drifted")].into_iter().filter(|(steps, _)| *steps > 0);
    let changes: String = changed.map(|(steps, how)| format!(", {steps} {how}")).collect();
    let (class, role, shape, text) = match run.error {
        Some(error) if error.code == Code::DefectFound => {
            ("outcome failed", "alert", icon::CLOSE, format!("Failed: {}.", count(run.findings.len(), "finding")))
        }
        Some(error) => ("outcome failed", "alert", icon::CLOSE, error.message),
        None if run.status == Status::Passed => {
            ("outcome passed", "status", icon::TICK, format!("Passed: {}{changes}.", count(run.passed, "step")))
        }
        None if run.status == Status::Skipped => ("outcome", "status", icon::PAUSE, "Not played.".into()),
        None => (
            "outcome",
            "status",
            icon::PENCIL,
            format!("The last replay left {} to accept.", count(run.offers, "change")),
        ),
    };
    let has_verdict = run.status != Status::Pending;
    let accept_all = (run.offers > 1 || run.has_offers_in_flows).then(|| {
        view! { <Button label=format!("Accept all {}", run.offers) act=move || backend.send(request::AcceptHeal { at: None }) /> }
    });
    let findings = run.findings.into_iter().map(|finding| format!("Step {}: {}", finding.step + 1, finding.message));
    let lines: Vec<_> = findings.chain(run.notes).map(|line| view! { <li>{line}</li> }).collect();
    view! {
        <section class=class role=role>
            <div class="verdict">
                <p><Icon shape /><span>{text}</span></p>
                {has_verdict.then(|| view! {
                    <Button label="Dismiss the result" icon=icon::CLOSE class="bare" act=move || backend.send(request::DismissRun) />
                })}
            </div>
            {(!lines.is_empty()).then(|| view! { <ul tabindex="0" aria-label="Findings and notes">{lines}</ul> })}
            <div class="buttons links">
                {links("Failed", run.failed_steps)}{links("Healed", run.healed_steps)}{links("Drifted", run.drifted_steps)}
                {accept_all}
            </div>
            {run.has_screenshot.then(Screenshot)}
        </section>
    }
}

#[component]
pub fn Outcome() -> impl IntoView {
    let is_shown = |run: &RunSummary| match run.status {
        Status::Passed | Status::Failed | Status::Skipped => true,
        // An edit has taken its verdict away.
        Status::Pending => run.offers > 0,
        Status::Running | Status::Held => false,
    };
    let ended = backend().current(move |current| current.run.clone().filter(is_shown));
    move || ended.get().flatten().map(outcome)
}
