//! Everything that can be done to one step.

use super::assertions::following_page;
use super::binding::{hinted, switch, text};
use super::editing::{Editing, Selected};
use super::effect::EffectEditor;
use super::extract::Extractor;
use super::fields::{fields, rare_fields};
use super::locators::Locators;
use super::selection::Moves;
use leptos::html::Div;
use leptos::prelude::*;
use reenact_api::request;
use reenact_model::edit::{Edit, Selection};
use reenact_model::place::Place;
use reenact_model::run::RunOptions;
use reenact_model::variable::{self, Part};
use reenact_model::{Action, Step};
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Menu, filled, focus, icon};
use reenact_widgets::replay::launcher;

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

/// What any step may have: a note, a time limit, and for one on an element, leave to be skipped.
fn options(draft: Draft, has_element: Memo<bool>) -> impl IntoView {
    let own = move || draft.step.get().map(|step| step.options);
    let optional = move || {
        switch(
            "Optional: skip it if its element is absent",
            (move || Some(own()?.optional), move |on| draft.change(|step| step.options.optional = on)),
        )
    };
    let limit = move |text: String| {
        draft.change(|step| step.options.timeout_ms = text.trim().parse().ok().or(filled(text).map(|_| 0)))
    };
    view! {
        {move || has_element.get().then(optional)}
        {text("Note", (move || own()?.note, move |note| draft.change(|step| step.options.note = filled(note))))}
        {hinted("Time limit, in milliseconds", "the run's", (move || Some(own()?.timeout_ms?.to_string()), limit))}
    }
}

/// The items of the menu that play or record from one of the test's own steps.
#[component]
fn PartialRuns(at: usize) -> impl IntoView {
    let (backend, launcher, editing) = (backend(), launcher(), expect_context::<Editing>());
    let disabled = Signal::derive(move || backend.is_busy());
    let record = move || {
        editing.show(None);
        backend.send(request::Record { tab_id: None, locators: None, at: Some(at + 1), traffic: false });
    };
    view! {
        <Button label="Run from here" disabled
            act=move || launcher.launch(RunOptions { from: Some(at), ..RunOptions::default() }, false) />
        <Button label="Run to here and record" disabled
            act=move || launcher.launch(RunOptions { to: Some(at), ..RunOptions::default() }, true) />
        <Button label="Record from here" disabled act=record />
        <hr />
    }
}

#[component]
fn Actions(draft: Draft, place: StoredValue<Place>) -> impl IntoView {
    let (backend, launcher, editing) = (backend(), launcher(), expect_context::<Editing>());
    let (at, own) = place.with_value(|place| (place.at(), place.in_steps()));
    let steps = backend.current(|current| current.steps);
    let move_to = move |to: usize| {
        let (edit, moved) = (Edit::Move { from: at, to }, place.read_value().sibling(to));
        backend.request(request::Edit { edit, within: Some(place.get_value()) }, move |_| editing.show(Some(moved)))
    };
    let run_to = move |at: usize| {
        view! {
            <Button label="Run to here" icon=icon::PLAY disabled=Signal::derive(move || backend.is_busy())
                act=move || launcher.launch(RunOptions { to: Some(at), ..RunOptions::default() }, false) />
        }
    };
    let is = move |test: fn(&Step) -> bool| Memo::new(move |_| draft.step.with(|step| step.as_ref().is_some_and(test)));
    let (is_disabled, is_call) = (is(|step| step.disabled), is(|step| matches!(step.action, Action::Call(_))));
    let inline = move || backend.request(request::Inline { at: place.get_value() }, move |_| editing.show(None));
    let alone = move || Selected::only(place.get_value());
    view! {
        <div class="buttons actions">
            {own.map(run_to)}
            <span class="spacer" />
            <Button label="Move up" id="move-up" icon=icon::UP class="bare" disabled=at == 0 act=move || move_to(at.saturating_sub(1)) />
            <Button label="Move down" id="move-down" icon=icon::DOWN class="bare"
                disabled=Signal::derive(move || own.is_some() && Some(at + 1) == steps.get()) act=move || move_to(at + 1) />
            <Button label="Delete" icon=icon::BIN class="bare" act=move || editing.delete(&alone()) />
            <Menu label="More for this step" icon=icon::MORE class="bare">
                {own.map(|at| view! { <PartialRuns at /> })}
                <button type="button" disabled=move || draft.step.with(Option::is_none)
                    on:click=move |_| draft.change(|step| step.disabled = !step.disabled)>
                    {move || if is_disabled.get() { "Enable" } else { "Disable" }}
                </button>
                <Button label="Copy" act=move || editing.copy(&alone()) />
                <Button label="Select several" act=move || editing.select(place.get_value(), false) />
                {move || is_call.get().then(|| view! { <Button label="Put its steps here" act=inline /> })}
                <hr />
                <Moves selection=Signal::stored(Some(Selection { first: place.get_value(), count: 1 })) />
            </Menu>
        </div>
    }
}

#[component]
pub fn StepEditor(place: Place) -> impl IntoView {
    let backend = backend();
    let (at, own, name, place) = (place.at(), place.in_steps(), place.to_string(), StoredValue::new(place));
    let reply = backend.live(move || Some(request::Step { at: place.get_value() }));
    let step = Memo::new(move |_| reply.with(|reply| reply.as_ref().map(|reply| reply.step.clone())));
    let (step, send) = backend.editable(step);
    let replace = move |step: Step| {
        let edit = Edit::Replace { at, step: Box::new(step.clone()) };
        send.run((Some(step), request::Edit { edit, within: Some(place.get_value()) }.into()));
    };
    let draft = following_page(Draft { step, commit: Callback::new(replace) });
    let steps = backend.current(|current| current.steps);
    let is_step = Memo::new(move |_| own.is_none_or(|at| at < steps.get().unwrap_or(0)));
    // Drawn again only for another kind of step, so that a field keeps the focus while its neighbour is saved.
    let kind = Memo::new(move |_| step.with(|step| step.as_ref().map(|step| std::mem::discriminant(&step.action))));
    let frame = NodeRef::<Div>::new();
    Effect::new(move || {
        kind.track();
        let parts =
            frame.get().map(|frame| (frame.parent_element().and_then(|item| item.first_element_child()), frame));
        // Its end and then its row, so that a form which is taller than the list shows its start.
        request_animation_frame(move || {
            if let Some((row, frame)) = parts {
                focus::reveal(&frame);
                row.iter().for_each(focus::reveal);
            }
            focus::reveal_focused();
        });
    });
    let has_element = Memo::new(move |_| step.with(|step| step.as_ref().is_some_and(|step| step.element().is_some())));
    let has_plain_value = Memo::new(move |_| {
        let is_plain = |template: &str| matches!(variable::parts(template).as_slice(), [Part::Text(_)]);
        step.get()
            .filter(|step| step.touches_page() || matches!(step.action, Action::Call(_)))
            .is_some_and(|mut step| matches!(step.templates_mut().as_slice(), [only] if is_plain(only)))
    });
    let is_typed = move || {
        let is_typed =
            |step: &Step| matches!(step.action, Action::Input { .. } | Action::Dialog { .. } | Action::Call(_));
        step.with_untracked(|step| step.as_ref().is_some_and(is_typed))
    };
    let editor = move || {
        view! {
            {move || kind.get().map(|_| untrack(|| fields(draft)))}
            <div class="folds">
                {move || has_element.get().then(|| view! { <Locators draft /> })}
                <EffectEditor draft place />
                {move || has_plain_value.get().then(|| view! { <Extractor place is_typed=is_typed() /> })}
                <details>
                    <summary>"Options"</summary>
                    <div class="form">{move || kind.get().map(|_| untrack(|| rare_fields(draft)))}{options(draft, has_element)}</div>
                </details>
            </div>
            <Actions draft place />
        }
    };
    view! {
        <div class="editor form" role="group" aria-label=name node_ref=frame>
            {move || if is_step.get() { editor().into_any() } else { ClosingAssertions().into_any() }}
        </div>
    }
}
