//! Calls of keywords from Robot Framework resource files: importing a file, inserting a call, and its arguments.

use super::editing::Editing;
use super::editor::Draft;
use crate::files::Chooser;
use leptos::prelude::*;
use reenact_api::request;
use reenact_chrome::file::{File, read_text};
use reenact_model::place::Place;
use reenact_model::resource::{self, MAX_RESOURCE_BYTES, Resource, Signature};
use reenact_model::step::{Argument, Keyword};
use reenact_model::{Action, sentence};
use reenact_widgets::backend::{backend, call};
use reenact_widgets::controls::focus::asks;
use reenact_widgets::controls::{Button, Field, icon};

#[component]
pub fn Keywords() -> impl IntoView {
    let (backend, editing) = (backend(), expect_context::<Editing>());
    let reply = backend.live(|| Some(request::Resources { name: None, text: None }));
    // Only the test's own list takes a call of a keyword.
    let at = Memo::new(move |_| editing.insert_at.get().in_steps());
    let disabled = Signal::derive(move || editing.is_locked() || at.get().is_none());
    let import = move |chosen: Vec<File>| {
        leptos::task::spawn_local(async move {
            for file in chosen {
                let sent = async {
                    let text = Some(read_text(&file, MAX_RESOURCE_BYTES).await?);
                    call(request::Resources { name: Some(file.name()), text }).await
                };
                sent.await.err().into_iter().for_each(|error| backend.complain(error.message));
            }
        });
    };
    let file = move |Resource { name, keywords }: Resource| {
        let resource = StoredValue::new(name.clone());
        let keyword = move |Signature { name, documentation, .. }: Signature| {
            let keyword = name.clone();
            let insert = move || {
                let (resource, at) = (Some(resource.get_value()), at.get_untracked());
                let request = request::Pomer { keyword: keyword.clone(), resource, arguments: Vec::new(), at };
                backend.request(request, move |_| {
                    editing.pane.set(None);
                    editing.show(at.map(Place::step));
                });
            };
            view! {
                <li class="line">
                    <p>{name.clone()}" "<span class="hint">{documentation}</span></p>
                    <Button label=format!("Insert {name}") icon=icon::PLUS class="bare" disabled act=insert />
                </li>
            }
        };
        view! {
            <div class="line">
                <p><strong>{name.clone()}</strong></p>
                <Button label=format!("Remove {name}") icon=icon::BIN class="bare"
                    act=move || backend.send(request::Resources { name: Some(resource.get_value()), text: None }) />
            </div>
            <ul>{keywords.into_iter().map(keyword).collect_view()}</ul>
        }
    };
    view! {
        <section class="card" aria-label="Robot Framework keywords" use:asks>
            <p class="hint">"Import a resource file to call its keywords in the Robot Framework export."</p>
            {move || reply.with(|reply| reply.iter().flat_map(|reply| reply.resources.clone()).map(file).collect_view())}
            <div class="buttons">
                <Chooser label="Import a resource file" accept=".resource,.robot,.txt" chosen=import />
                <Button label="Close" class="link" act=move || editing.pane.set(None) />
            </div>
        </section>
    }
}

/// The fields of a call.
pub fn arguments(draft: Draft) -> AnyView {
    let (backend, picker) = (backend(), use_context::<super::picker::Picker>());
    let change = move |apply: &dyn Fn(&mut Keyword)| {
        draft.change(|step| {
            if let Action::Keyword(call) = &mut step.action {
                apply(call);
            }
        });
    };
    let set = move |place: usize, new: Argument| {
        change(&|call| call.arguments.get_mut(place).into_iter().for_each(|old| *old = new.clone()))
    };
    let resources = backend.current(|current| current.details.resources.clone());
    let fields = move || {
        let Action::Keyword(call) = draft.step.get()?.action else { return None };
        let text = resources.with(|all| all.as_ref()?.get(&call.resource).cloned()).unwrap_or_default();
        let signature =
            resource::keywords(&text).into_iter().find(|known| known.name == call.keyword).unwrap_or_default();
        let takes_more = signature.takes(call.arguments.len() + 1);
        let field = |(place, argument): (usize, Argument)| {
            let named = signature.parameters.get(place).or(signature.parameters.last());
            let label = named.map_or(format!("Argument {}", place + 1), |parameter| parameter.name.clone());
            let (label, value) = match argument {
                Argument::Text(text) => (label, text),
                Argument::Element(element) => (format!("{label}: {}", sentence::element(&element)), element.path),
            };
            let pick = move || {
                picker
                    .into_iter()
                    .for_each(|picker| picker.pick(move |picked| set(place, Argument::Element(picked.element))))
            };
            view! {
                <div class="toolbar">
                    <Field label=label.clone() value commit=move |text: String| set(place, Argument::Text(text)) />
                    <Button label=format!("Pick an element for {label}") icon=icon::TARGET class="bare" act=pick />
                </div>
            }
        };
        Some(view! {
            <Field label="Keyword" value=call.keyword.clone() commit=move |text: String| change(&|call| call.keyword.clone_from(&text)) />
            {call.arguments.into_iter().enumerate().map(field).collect_view()}
            {takes_more.then(|| view! {
                <div class="buttons">
                    <Button label="Add an argument" act=move || change(&|call| call.arguments.push(Argument::Text(String::new()))) />
                </div>
            })}
        })
    };
    view! { <div class="form spacer">{fields}</div> }.into_any()
}
