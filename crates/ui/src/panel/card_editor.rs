//! Changing a card's steps and metadata before it runs or is saved.

use crate::steps::{Draft, fields, rare_fields};
use leptos::prelude::*;
use reenact_agent::card::{Answer, CardLine};
use reenact_agent::message::CardQuery;
use reenact_api::reply::WholeCard;
use reenact_api::request;
use reenact_model::Step;
use reenact_model::classification::Classification;
use reenact_model::sentence::{Sentence, Span, step_in_full};
use reenact_widgets::agents::card::{Metadata, card_line};
use reenact_widgets::backend::call;
use reenact_widgets::controls::focus::asks;
use reenact_widgets::controls::{Button, icon};
use serde_json::json;
use std::time::Duration;

/// How long the person's typing has to pause before the page is searched for what they typed.
const PREVIEW_AFTER: Duration = Duration::from_millis(200);

fn described_steps(whole: &WholeCard) -> Vec<(Step, CardLine)> {
    whole.steps.iter().cloned().zip(whole.card.lines.iter().cloned()).collect()
}

/// A line for the same element, with the step's new text. Its element keeps its name, so that the line keeps its height
/// and the next button stays under the pointer.
fn with_values_of(step: &Step, line: CardLine) -> CardLine {
    let own = step_in_full(step);
    let is_value = |span: &&Span| matches!(span, Span::Value(_));
    let is_alike = own.0.first() == line.sentence.0.first()
        && own.0.iter().filter(is_value).count() == 1
        && line.sentence.0.iter().filter(is_value).count() == 1;
    match own.0.iter().find(is_value).filter(|_| is_alike) {
        Some(value) => {
            let spans = line.sentence.0.iter().map(|span| if is_value(&span) { value } else { span }.clone());
            CardLine { sentence: Sentence(spans.collect()), ..line }
        }
        None => CardLine { sentence: own, unseen: false },
    }
}

/// Writes each change into `answer`, and where the edited steps go into `origins`.
pub fn form(whole: WholeCard, answer: RwSignal<Answer>, origins: RwSignal<Vec<String>>) -> AnyView {
    // A removed step leaves a gap, so that the others keep their places.
    let steps = RwSignal::new(whole.steps.iter().cloned().map(Some).collect::<Vec<_>>());
    let described = RwSignal::new(described_steps(&whole));
    let edits = StoredValue::new(0u32);
    let preview = move |edit: u32| {
        let is_latest = move || edits.try_get_value() == Some(edit);
        let Some(Answer { id, session, steps, .. }) = answer.try_get_untracked().filter(|_| is_latest()) else {
            return;
        };
        leptos::task::spawn_local(async move {
            // A half-typed step is not valid yet. If it stays so, running it says why.
            if let Ok(whole) = call(request::Card(CardQuery { id, session, steps })).await
                && is_latest()
            {
                described.set(described_steps(&whole));
                if origins.with_untracked(|origins| *origins != whole.card.origins) {
                    origins.set(whole.card.origins);
                }
            }
        });
    };
    let set = move |at: usize, step: Option<Step>| {
        steps.update(|steps| steps.get_mut(at).into_iter().for_each(|slot| slot.clone_from(&step)));
        answer.update(|answer| {
            answer.steps = Some(steps.get_untracked().iter().flatten().map(|step| json!(step)).collect())
        });
        let edit = edits.get_value() + 1;
        edits.set_value(edit);
        set_timeout(move || preview(edit), PREVIEW_AFTER);
    };
    let row = move |at: usize| {
        let step = Memo::new(move |_| steps.with(|steps| steps.get(at).cloned().flatten()));
        let draft = Draft { step, commit: Callback::new(move |step| set(at, Some(step))) };
        // Until the page has been searched for an edited step, the step's own words stand for it.
        let line = Memo::new(move |_| {
            let step = step.get()?;
            let place = steps.with(|steps| steps.iter().take(at).flatten().count());
            let known = described.with(|all| all.get(place).cloned());
            Some(match known {
                Some((known, line)) if known == step => line,
                Some((known, line)) if known.element() == step.element() => with_values_of(&step, line),
                _ => CardLine { sentence: step_in_full(&step), unseen: false },
            })
        });
        let by_path = step
            .with_untracked(|step| step.as_ref().is_some_and(|step| step.element().is_some() && step.target.is_none()));
        let path = step.get_untracked().and_then(|step| step.path);
        let retarget = move |event| draft.change(|step| step.path = Some(event_target_value(&event)));
        view! {
            <li class="form" hidden=move || step.with(Option::is_none)>
                <div class="line">
                    <p class="sentence">{move || line.get().map(card_line)}</p>
                    <Button label=format!("Remove step {}", at + 1) icon=icon::BIN class="bare" act=move
                        || set(at, None) />
                </div>
                // On each key, so that the sentence never names one element while the path names another.
                {by_path.then(|| view! {
                    <label class="field"><span>"XPath"</span><input autocomplete="off" value=path on:input=retarget /></label>
                })}
                {fields(draft)}{rare_fields(draft)}
            </li>
        }
    };
    let proposed = Classification {
        test_type: Some(whole.card.test_type),
        ..Classification::of(&whole.details.unwrap_or_default())
    };
    view! {
        <ol class="form" use:asks>
            {(0..whole.steps.len()).map(row).collect_view()}
        </ol>
        <Metadata proposed answer />
    }
    .into_any()
}
