//! Changing a card's steps and metadata before it runs or is saved.

use crate::steps::{Draft, fields};
use crate::widgets::{Button, Field, choice, icon, sentence, split_tags};
use leptos::prelude::*;
use reenact_model::Step;
use reenact_model::agent::card::{Answer, CardLine, CardView};
use reenact_model::test::{Details, TestType};
use serde::Deserialize;
use serde_json::{Value, json};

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
    let details = whole.details.unwrap_or_default();
    let note = move |name: &str, value: Value| {
        answer.update(|answer| _ = answer.metadata.get_or_insert_default().insert(name.into(), value))
    };
    let types = TestType::ALL.map(|kind| (kind, kind.name())).into();
    let kind = whole.card.test_type;
    view! {
        <ol class="form">{whole.card.lines.into_iter().take(whole.steps.len()).enumerate().map(row).collect_view()}</ol>
        <div class="toolbar">
            <Field label="Title" value=details.title commit=move |text: String| note("title", text.into()) />
            {choice("Type", types, move || kind, move |kind| note("test_type", json!(kind)))}
        </div>
        <div class="toolbar">
            <Field label="Tags" value=details.tags.join(", ")
                commit=move |text: String| note("tags", split_tags(&text).into()) />
            <Field label="Priority" value=details.priority.unwrap_or_default()
                commit=move |text: String| note("priority", text.into()) />
        </div>
    }
}
