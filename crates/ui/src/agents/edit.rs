//! Changing a card's steps and metadata before it runs or is saved.

use crate::metadata::MetadataForm;
use crate::steps::{Draft, fields};
use crate::widgets::focus::asks;
use crate::widgets::{Button, Field, icon, sentence};
use leptos::prelude::*;
use reenact_model::Step;
use reenact_model::agent::card::{Answer, CardLine, CardView};
use reenact_model::classify::Classification;
use reenact_model::test::Details;
use serde::Deserialize;
use serde_json::json;

/// The reply to `card`.
#[derive(Clone, Deserialize)]
pub struct Whole {
    pub card: CardView,
    steps: Vec<Step>,
    details: Option<Details>,
}

/// Writes each change into `answer`.
#[component]
pub fn Edits(whole: Whole, answer: RwSignal<Answer>) -> impl IntoView {
    // A removed step leaves a gap, so that the others keep their places.
    let steps = RwSignal::new(whole.steps.iter().cloned().map(Some).collect::<Vec<_>>());
    let set = move |at: usize, step: Option<Step>| {
        steps.update(|steps| steps.get_mut(at).into_iter().for_each(|slot| slot.clone_from(&step)));
        answer.update(|answer| {
            answer.steps = Some(steps.get_untracked().iter().flatten().map(|step| json!(step)).collect())
        });
    };
    let row = move |(at, line): (usize, CardLine)| {
        let step = Memo::new(move |_| steps.with(|steps| steps.get(at).cloned().flatten()));
        let draft = Draft { step, commit: Callback::new(move |step| set(at, Some(step))) };
        let by_path = step
            .with_untracked(|step| step.as_ref().is_some_and(|step| step.element().is_some() && step.target.is_none()));
        let path = Signal::derive(move || step.get().and_then(|step| step.path).unwrap_or_default());
        view! {
            <li class="form" hidden=move || step.with(Option::is_none)>
                <div class="line">
                    <p class="sentence">{sentence(line.sentence)}</p>
                    <Button label=format!("Remove step {}", at + 1) icon=icon::BIN class="bare" act=move
                        || set(at, None) />
                </div>
                {by_path.then(|| view! { <Field label="XPath" value=path
                    commit=move |text: String| draft.change(|step| step.path = Some(text)) /> })}
                {fields(draft)}
            </li>
        }
    };
    let proposed = Classification {
        test_type: Some(whole.card.test_type),
        ..Classification::of(&whole.details.unwrap_or_default())
    };
    view! {
        <ol class="form" use:asks>
            {whole.card.lines.into_iter().take(whole.steps.len()).enumerate().map(row).collect_view()}
        </ol>
        <Metadata proposed answer />
    }
}

#[component]
pub fn Metadata(proposed: Classification, answer: RwSignal<Answer>) -> impl IntoView {
    let changed = move |edited: Classification| {
        let mut fields = json!(edited).as_object().cloned().unwrap_or_default();
        fields.retain(|name, value| name != "reasons" && (name != "title" || !value.is_null()));
        answer.update(|answer| answer.metadata = Some(fields));
    };
    view! { <MetadataForm proposed changed /> }
}
