//! What a row of the step list shows: its sentence, its result, and what the last replay offers for it.

use crate::backend::backend;
use crate::controls::{Button, Icon, icon, sentence};
use crate::replay::launcher;
use leptos::prelude::*;
use reenact_api::reply::Row;
use reenact_api::request;
use reenact_model::effect::Fact;
use reenact_model::locator::Element;
use reenact_model::run::{RunOptions, Status, StepResult};
use reenact_model::text::upper_first;

fn in_words(effect: &[Fact]) -> String {
    let clauses: Vec<String> = effect.iter().map(|fact| fact.kind.to_string()).collect();
    if clauses.is_empty() { "Nothing follows.".into() } else { upper_first(&clauses.join("; ")) + "." }
}

fn status_of(row: &Row) -> Status {
    row.result.as_ref().map(|result| result.status).unwrap_or_default()
}

pub fn row_class(row: &Row) -> String {
    let status = match status_of(row) {
        Status::Running | Status::Held => "running",
        Status::Failed => "failed",
        Status::Passed => "passed",
        Status::Pending | Status::Skipped => "",
    };
    format!("{status} {}", if row.disabled { "disabled" } else { "" })
}

pub fn summary(row: Row) -> impl IntoView {
    let mark = match status_of(&row) {
        Status::Passed => Some((icon::TICK, "passed")),
        Status::Failed => Some((icon::CLOSE, "failed")),
        Status::Running => Some((icon::PLAY, "playing")),
        Status::Held => Some((icon::PAUSE, "next")),
        Status::Pending | Status::Skipped => None,
    };
    let was_skipped = row.result.as_ref().is_some_and(|result| result.skipped.is_some());
    let glyph = match row.action.as_str() {
        "assert" => Some(icon::EYE),
        "call" => Some(icon::CALL),
        "if" => Some(icon::BRANCH),
        "repeat" => Some(icon::LOOP),
        _ => None,
    };
    view! {
        <span class="number">{row.at + 1}</span>
        <span class="words">
            <span class="sentence">
                {glyph.map(|shape| view! { <Icon shape /> })}
                {sentence(row.sentence)}
                {row.disabled.then(|| view! { <span class="unseen">" (disabled)"</span> })}
                {row.optional.then(|| view! { " "<span class="tag">{if was_skipped { "optional, skipped" } else { "optional" }}</span> })}
                {row.note.map(|note| view! { <span class="note">{note}</span> })}
                {row.warning.map(|warning| view! { <span class="warning">{warning}</span> })}
            </span>
            {row.gist.map(|gist| view! { <span class="gist">{gist}</span> })}
        </span>
        {mark.map(|(shape, label)| view! { <span class="mark" role="img" aria-label=label><Icon shape /></span> })}
    }
}

/// What the last replay found otherwise than the test has it, for the person to accept.
pub fn offer(row: Memo<Row>) -> impl IntoView {
    let backend = backend();
    move || {
        let Row { place, result, .. } = row.get();
        let StepResult { healed, drift, effect, baseline, .. } = result.filter(StepResult::has_offer)?;
        let heal = healed.map(
            |heal| view! { <dt>"Before"</dt><dd><del>{heal.before}</del></dd><dt>"After"</dt><dd>{heal.after}</dd> },
        );
        let drift = drift.map(|drift| view! { <dt>"Drift"</dt><dd>{drift}</dd> });
        let effect = effect.map(|effect| view! { <dt>"This time"</dt><dd>{in_words(&effect)}</dd> });
        Some(view! {
            <div class="heal guarded">
                <dl>{heal}{drift}{effect}{baseline.map(|_| view! { <dt>"Baseline"</dt><dd>"What this replay saw"</dd> })}</dl>
                <Button label="Accept" disabled=Signal::derive(move || backend.is_busy())
                    act=move || backend.send(request::AcceptHeal { at: Some(place.clone()) }) />
            </div>
        })
    }
}

/// For a step whose element was not found: the nearest ones, each of which repoints it and lets the run go on.
pub fn candidates(row: Memo<Row>) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    move || {
        let Row { place, result, .. } = row.get();
        // A run can be taken up only at one of the test's own steps.
        let (from, place) = (place.in_steps(), StoredValue::new(place));
        let found = Some(result?.candidates).filter(|found| !found.is_empty())?;
        let choice = move |(candidate, element): (usize, Element)| {
            let go_on = move |_| launcher.launch(RunOptions { from, ..RunOptions::default() }, false);
            let label = format!("Use {} and go on", reenact_model::sentence::element(&element));
            view! {
                <li>
                    <Button label disabled=Signal::derive(move || backend.is_busy())
                        act=move || backend.request(request::Repoint { at: place.get_value(), candidate }, go_on) />
                    <Button label="Show it in the page" icon=icon::TARGET class="bare"
                        act=move || backend.send(request::Highlight { tab_id: None, element: Box::new(element.clone()) }) />
                </li>
            }
        };
        Some(view! {
            <div class="heal candidates guarded">
                <p>"The nearest on the page:"</p>
                <ul class="facts">{found.into_iter().enumerate().map(choice).collect_view()}</ul>
            </div>
        })
    }
}
