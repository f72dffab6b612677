//! Everything that can be done to one step.

use super::effect::EffectEditor;
use super::extract::Extractor;
use super::fields::fields;
use super::locators::Locators;
use crate::backend::backend;
use crate::replay::launcher;
use crate::widgets::{Button, focus, icon};
use leptos::prelude::*;
use reenact_api::reply::Edited;
use reenact_api::request;
use reenact_model::Step;
use reenact_model::edit::Edit;
use reenact_model::run::RunOptions;
use reenact_model::variable::{self, Part};

/// The step being edited, and the way to change it.
#[derive(Clone, Copy)]
pub struct Draft {
    pub step: Memo<Option<Step>>,
    pub commit: Callback<Step>,
}

impl Draft {
    pub fn change(self, apply: impl FnOnce(&mut Step)) {
        if let Some(mut step) = self.step.try_get_untracked().flatten() {
            apply(&mut step);
            self.commit.run(step);
        }
    }
}

/// An assertion that a file lists apart from its steps becomes a step, so that it can be edited like one.
#[component]
fn ClosingAssertions() -> impl IntoView {
    let backend = backend();
    let current = backend.current(|current| (current.details.clone(), current.steps));
    let convert = move || {
        let Some((mut details, end)) = current.get() else { return };
        let insert = |(at, assertion): (usize, reenact_model::test::ClosingAssertion)| Edit::Insert {
            at,
            step: Box::new(assertion.as_step()),
        };
        let mut edits: Vec<Edit> = (end..).zip(std::mem::take(&mut details.assertions)).map(insert).collect();
        edits.push(Edit::Details { details: Box::new(details) });
        backend.edit(Edit::Group { edits });
    };
    view! {
        <p class="hint">"This is one of the file's closing assertions."</p>
        <div class="buttons"><Button label="Turn them into steps to edit them" act=convert /></div>
    }
}

#[component]
pub fn StepEditor(at: usize, select: Callback<Option<usize>>) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    let reply = backend.live(move || Some(request::Step { at }));
    let step = Memo::new(move |_| reply.with(|reply| reply.as_ref().map(|reply| reply.step.clone())));
    let (step, send) = backend.editable(step);
    let replace = move |step: Step| {
        send.run((Some(step.clone()), request::Edit { edit: Edit::Replace { at, step: Box::new(step) } }.into()))
    };
    let draft = Draft { step, commit: Callback::new(replace) };
    let steps = backend.current(|current| current.steps);
    let is_step = Memo::new(move |_| at < steps.get().unwrap_or(0));
    // Drawn again only for another kind of step, so that a field keeps the focus while its neighbour is saved.
    let kind = Memo::new(move |_| step.with(|step| step.as_ref().map(|step| std::mem::discriminant(&step.action))));
    Effect::new(move || {
        kind.track();
        request_animation_frame(focus::reveal_focused);
    });
    let has_element = Memo::new(move |_| step.with(|step| step.as_ref().is_some_and(|step| step.element().is_some())));
    let has_plain_value = Memo::new(move |_| {
        let is_plain = |template: &str| matches!(variable::parts(template).as_slice(), [Part::Text(_)]);
        step.get().is_some_and(|mut step| matches!(step.templates_mut().as_slice(), [only] if is_plain(only)))
    });
    let is_disabled = Memo::new(move |_| step.with(|step| step.as_ref().is_some_and(|step| step.disabled)));
    let busy = Signal::derive(move || backend.is_busy());
    let move_to = move |to: usize| {
        backend.request(request::Edit { edit: Edit::Move { from: at, to } }, move |_| _ = select.try_run(Some(to)))
    };
    let delete = move || {
        backend.request(request::Edit { edit: Edit::Delete { at } }, move |Edited { edit, .. }| {
            select.try_run(None);
            backend.say(format!("Deleted step {}.", at + 1), Some(request::Undo { edit: Some(edit) }.into()));
        });
    };
    let up_to = move || RunOptions { to: Some(at), ..RunOptions::default() };
    let record = move || {
        select.run(None);
        backend.send(request::Record { tab_id: None, locators: None, at: Some(at + 1), traffic: false });
    };
    let editor = move || {
        view! {
            {move || kind.get().map(|_| fields(draft))}
            {move || has_plain_value.get().then(|| view! { <Extractor at /> })}
            <EffectEditor draft at />
            {move || has_element.get().then(|| view! { <Locators draft /> })}
            <div class="buttons">
                <Button label="Run to here" disabled=busy act=move || launcher.launch(up_to(), false) />
                <Button label="Run from here" disabled=busy
                    act=move || launcher.launch(RunOptions { from: Some(at), ..RunOptions::default() }, false) />
                <Button label="Run to here and record" disabled=busy act=move || launcher.launch(up_to(), true) />
                <Button label="Record from here" disabled=busy act=record />
            </div>
            <div class="buttons">
                <Button label="Move up" id="move-up" icon=icon::UP class="bare" disabled=at == 0
                    act=move || move_to(at.saturating_sub(1)) />
                <Button label="Move down" id="move-down" icon=icon::DOWN class="bare"
                    disabled=Signal::derive(move || Some(at + 1) == steps.get()) act=move || move_to(at + 1) />
                <span class="spacer" />
                <button type="button" on:click=move |_| draft.change(|step| step.disabled = !step.disabled)>
                    {move || if is_disabled.get() { "Enable" } else { "Disable" }}
                </button>
                <Button label="Delete" icon=icon::BIN class="danger" act=delete />
            </div>
        }
    };
    view! {
        <div class="editor form" role="group" aria-label=format!("Step {}", at + 1)>
            {move || if is_step.get() { editor().into_any() } else { ClosingAssertions().into_any() }}
        </div>
    }
}
