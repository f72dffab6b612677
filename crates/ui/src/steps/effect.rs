//! A step's effect in words, with the ways to drop a fact or make it an assertion.

use super::Draft;
use crate::backend::backend;
use crate::replay::launcher;
use crate::widgets::{Button, icon};
use leptos::prelude::*;
use reenact_model::edit::Edit;
use reenact_model::effect::{Fact, follows};
use reenact_model::run::RunOptions;

fn capitalised(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn in_words(effect: &[Fact]) -> String {
    let clauses: Vec<String> = effect.iter().map(|fact| fact.kind.to_string()).collect();
    if clauses.is_empty() { "Nothing follows.".into() } else { capitalised(&clauses.join("; ")) + "." }
}

#[component]
pub fn EffectEditor(draft: Draft, place: StoredValue<reenact_model::place::Place>) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    let effect = Memo::new(move |_| {
        draft.step.with(|step| step.as_ref().filter(|step| follows(&step.action)).map(|step| step.effect.clone()))
    });
    let fact = move |fact: Fact| {
        let words = capitalised(&fact.kind.to_string());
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
    move || {
        effect
            .get()
            .map(|effect| view! { <fieldset><legend>"Then playback waits for"</legend>{content(effect)}</fieldset> })
    }
}
