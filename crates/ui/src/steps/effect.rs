//! A step's effect in words, with the ways to drop a fact or make it an assertion.

use super::Draft;
use leptos::prelude::*;
use reenact_model::edit::Edit;
use reenact_model::effect::{Fact, follows};
use reenact_model::run::RunOptions;
use reenact_model::text::{count, upper_first};
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, icon};
use reenact_widgets::replay::launcher;

#[component]
pub fn EffectEditor(draft: Draft, place: StoredValue<reenact_model::place::Place>) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    let effect = Memo::new(move |_| {
        draft.step.with(|step| step.as_ref().filter(|step| follows(&step.action)).map(|step| step.effect.clone()))
    });
    let fact = move |fact: Fact| {
        let words = upper_first(&fact.kind.to_string());
        let assertion = draft.step.with_untracked(|step| fact.as_assertion(step.as_ref()?));
        let make_assertion = assertion.map(|assertion| {
            // A second click must not add it again.
            let is_made = RwSignal::new(false);
            let insert = move || {
                is_made.set(true);
                let edit = Edit::Insert { at: place.read_value().at() + 1, step: Box::new(assertion.clone()) };
                backend.send(reenact_api::request::Edit { edit, within: Some(place.get_value()) });
            };
            view! { <Button label="Make assertion" class="link" disabled=is_made act=insert /> }
        });
        let remove =
            move || draft.change(|step| step.effect.iter_mut().for_each(|all| all.retain(|other| *other != fact)));
        view! {
            <li>
                <span>{words.clone()}</span>
                {make_assertion}
                <Button label=format!("Do not wait for: {words}") icon=icon::CLOSE class="bare" act=remove />
            </li>
        }
    };
    let learn = move || launcher.launch(RunOptions { learn_effects: true, ..RunOptions::default() }, false);
    let content = move |effect: Option<Vec<Fact>>| match effect {
        Some(facts) if facts.is_empty() => {
            view! { <p class="hint">"Nothing. Playback goes on at once."</p> }.into_any()
        }
        Some(facts) => view! { <ul class="facts guarded">{facts.into_iter().map(fact).collect_view()}</ul> }.into_any(),
        None => view! {
            <p class="hint">"This step has no effect, so playback cannot tell whether the page took it."</p>
            <div class="buttons">
                <Button label="Replay and learn effects" disabled=Signal::derive(move || backend.is_busy()) act=learn />
            </div>
        }
        .into_any(),
    };
    let summary = move || match effect.get().flatten() {
        Some(facts) if facts.is_empty() => "Then waits for nothing".to_owned(),
        Some(facts) => format!("Then waits for {}", count(facts.len(), "thing")),
        None => "Has no effect to wait for".to_owned(),
    };
    let follows = Memo::new(move |_| effect.with(Option::is_some));
    move || {
        follows.get().then(|| {
            view! { <details><summary>{summary}</summary><div class="form">{move || effect.get().map(content)}</div></details> }
        })
    }
}
