//! Everything that can be done to one step.

use super::binding::{hinted, switch, text};
use super::effect::EffectEditor;
use super::extract::Extractor;
use super::fields::fields;
use super::locators::Locators;
use super::selection::Moves;
use crate::backend::backend;
use crate::replay::launcher;
use crate::widgets::{Button, filled, focus, icon};
use leptos::prelude::*;
use reenact_api::reply::Edited;
use reenact_api::request;
use reenact_model::edit::{Edit, Selection};
use reenact_model::place::Place;
use reenact_model::run::RunOptions;
use reenact_model::variable::{self, Part};
use reenact_model::{Action, Step};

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
        <div class="toolbar">
            {text("Note", (move || own()?.note, move |note| draft.change(|step| step.options.note = filled(note))))}
            {hinted("Time limit, in milliseconds", "the run's", (move || Some(own()?.timeout_ms?.to_string()), limit))}
        </div>
    }
}

/// The ways to play or record up to or from one of the test's own steps.
fn partial_runs(at: usize, select: Callback<Option<Place>>) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    let busy = Signal::derive(move || backend.is_busy());
    let up_to = move || RunOptions { to: Some(at), ..RunOptions::default() };
    let record = move || {
        select.run(None);
        backend.send(request::Record { tab_id: None, locators: None, at: Some(at + 1), traffic: false });
    };
    view! {
        <div class="buttons">
            <Button label="Run to here" disabled=busy act=move || launcher.launch(up_to(), false) />
            <Button label="Run from here" disabled=busy
                act=move || launcher.launch(RunOptions { from: Some(at), ..RunOptions::default() }, false) />
            <Button label="Run to here and record" disabled=busy act=move || launcher.launch(up_to(), true) />
            <Button label="Record from here" disabled=busy act=record />
        </div>
    }
}

#[component]
pub fn StepEditor(place: Place, select: Callback<Option<Place>>) -> impl IntoView {
    let backend = backend();
    let (at, own, name, place) = (place.at(), place.in_steps(), place.to_string(), StoredValue::new(place));
    let reply = backend.live(move || Some(request::Step { at: place.get_value() }));
    let step = Memo::new(move |_| reply.with(|reply| reply.as_ref().map(|reply| reply.step.clone())));
    let (step, send) = backend.editable(step);
    let in_list = move |edit| request::Edit { edit, within: Some(place.get_value()) };
    let replace =
        move |step: Step| send.run((Some(step.clone()), in_list(Edit::Replace { at, step: Box::new(step) }).into()));
    let draft = Draft { step, commit: Callback::new(replace) };
    let steps = backend.current(|current| current.steps);
    let is_step = Memo::new(move |_| own.is_none_or(|at| at < steps.get().unwrap_or(0)));
    // Drawn again only for another kind of step, so that a field keeps the focus while its neighbour is saved.
    let kind = Memo::new(move |_| step.with(|step| step.as_ref().map(|step| std::mem::discriminant(&step.action))));
    Effect::new(move || {
        kind.track();
        request_animation_frame(focus::reveal_focused);
    });
    let has_element = Memo::new(move |_| step.with(|step| step.as_ref().is_some_and(|step| step.element().is_some())));
    let has_plain_value = Memo::new(move |_| {
        let is_plain = |template: &str| matches!(variable::parts(template).as_slice(), [Part::Text(_)]);
        step.get()
            .filter(|step| step.touches_page() || matches!(step.action, Action::Call(_)))
            .is_some_and(|mut step| matches!(step.templates_mut().as_slice(), [only] if is_plain(only)))
    });
    let is_disabled = Memo::new(move |_| step.with(|step| step.as_ref().is_some_and(|step| step.disabled)));
    let is = move |test: fn(&Action) -> bool| {
        step.with_untracked(|step| step.as_ref().is_some_and(|step| test(&step.action)))
    };
    let close = Callback::new(move |()| _ = select.try_run(None));
    let move_to = move |to: usize| {
        let moved = place.read_value().sibling(to);
        backend.request(in_list(Edit::Move { from: at, to }), move |_| _ = select.try_run(Some(moved)))
    };
    let delete = move || {
        let said = format!("Deleted {}.", reenact_model::text::lower_first(&place.read_value().to_string()));
        backend.request(in_list(Edit::Delete { at }), move |Edited { edit, .. }| {
            select.try_run(None);
            backend.say(said, Some(request::Undo { edit: Some(edit) }.into()));
        });
    };
    let inline = move || backend.request(request::Inline { at: place.get_value() }, move |_| _ = close.try_run(()));
    let editor = move || {
        view! {
            {move || kind.get().map(|_| untrack(|| fields(draft)))}
            {move || (kind.get().is_some() && is(|action| matches!(action, Action::Call(_)))).then(|| view! {
                <div class="buttons"><Button label="Put its steps here" act=inline /></div>
            })}
            {move || has_plain_value.get().then(|| view! {
                <Extractor place is_typed=is(|action| matches!(action, Action::Input { .. } | Action::Dialog { .. } | Action::Call(_))) />
            })}
            <EffectEditor draft place />
            {move || has_element.get().then(|| view! { <Locators draft /> })}
            {options(draft, has_element)}
            {own.map(|at| partial_runs(at, select))}
            <Moves selection=Selection { first: place.get_value(), count: 1 } done=close />
            <div class="buttons">
                <Button label="Move up" id="move-up" icon=icon::UP class="bare" disabled=at == 0
                    act=move || move_to(at.saturating_sub(1)) />
                <Button label="Move down" id="move-down" icon=icon::DOWN class="bare"
                    disabled=Signal::derive(move || own.is_some() && Some(at + 1) == steps.get()) act=move || move_to(at + 1) />
                <span class="spacer" />
                <button type="button" on:click=move |_| draft.change(|step| step.disabled = !step.disabled)>
                    {move || if is_disabled.get() { "Enable" } else { "Disable" }}
                </button>
                <Button label="Delete" icon=icon::BIN class="danger" act=delete />
            </div>
        }
    };
    view! {
        <div class="editor form" role="group" aria-label=name>
            {move || if is_step.get() { editor().into_any() } else { ClosingAssertions().into_any() }}
        </div>
    }
}
