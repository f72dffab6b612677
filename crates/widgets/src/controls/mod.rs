//! The small parts that every page uses.

pub mod focus;
mod menu;
pub(crate) mod moved;

pub use menu::Menu;

use crate::backend::{Toast, backend};
use leptos::prelude::*;
use reenact_api::request;
use reenact_model::sentence::{Sentence, Span};
use std::collections::BTreeMap;

/// Strokes on a 16 by 16 grid.
pub mod icon {
    pub const RECORD: &str = "M8 5a3 3 0 1 0 0 6a3 3 0 0 0 0-6M8 7a1 1 0 1 0 0 2a1 1 0 0 0 0-2";
    pub const PAUSE: &str = "M5.5 3.5v9M10.5 3.5v9";
    pub const STOP: &str = "M4 4h8v8H4z";
    pub const PLAY: &str = "M5 3l8 5l-8 5z";
    pub const STEP: &str = "M3.5 3.5l6 4.5l-6 4.5zM12.5 3.5v9";
    pub const UNDO: &str = "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7";
    pub const REDO: &str = "M10 3l3 3l-3 3M13 6H6.5a3.5 3.5 0 0 0 0 7H9";
    pub const UP: &str = "M8 13V3M4 7l4-4l4 4";
    pub const DOWN: &str = "M8 3v10M4 9l4 4l4-4";
    pub const LEFT: &str = "M10 3L5 8l5 5";
    pub const RIGHT: &str = "M6 3l5 5l-5 5";
    pub const BIN: &str = "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.6 9h5.8l.6-9";
    pub const COPY: &str = "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1";
    pub const SAVE: &str = "M8 2.5v8M4.5 7L8 10.5L11.5 7M3 13.5h10";
    pub const PENCIL: &str = "M3 13l.7-3l7.3-7.3l2.3 2.3L6 12.3z";
    pub const CLOSE: &str = "M4 4l8 8M12 4l-8 8";
    pub const TICK: &str = "M3 8.5l3.5 3.5L13 4.5";
    pub const PLUS: &str = "M8 3v10M3 8h10";
    pub const TARGET: &str = "M8 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8M8 1.5v4M8 10.5v4M1.5 8h4M10.5 8h4";
    pub const PANEL: &str = "M2 3h12v10H2zM10 3v10";
    pub const TABLE: &str = "M2 3h12v10H2zM2 6.5h12M2 9.75h12M6 3v10";
    pub const FOLDER: &str = "M2 4h4l1.5 1.5H14v7.5H2z";
    pub const MORE: &str = "M3 7.7v.6M8 7.7v.6M13 7.7v.6";
    pub const CHEVRON: &str = "M4.5 6.5L8 10l3.5-3.5";
    pub const CHAT: &str = "M2.5 3h11v8H7l-3 2.5V11H2.5z";
    pub const EYE: &str = "M1.5 8S4 3.5 8 3.5S14.5 8 14.5 8S12 12.5 8 12.5S1.5 8 1.5 8M8 7a1 1 0 1 0 0 2a1 1 0 0 0 0-2";
    pub const BRANCH: &str = "M4 2.5v11M4 9c0-3 8-1 8-6.5M10 4.5l2-2l2 2";
    pub const LOOP: &str = "M3 8V7a3 3 0 0 1 3-3h7M11 2l2 2l-2 2M13 8v1a3 3 0 0 1-3 3H3M5 10l-2 2l2 2";
    pub const CALL: &str = "M3 3v5a2 2 0 0 0 2 2h8M10 7l3 3l-3 3";
    pub const SLIDERS: &str = "M2.5 5h11M2.5 11h11M6 3v4M10 9v4";
}

#[component]
pub fn Icon(shape: &'static str) -> impl IntoView {
    view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=shape /></svg> }
}

/// With the class `bare`, the label is for screen readers and the tooltip only. A `primary` one ignores the second
/// click of a double click, by which time another may have taken its place. A disabled one keeps the focus.
#[component]
pub fn Button(
    #[prop(into)] label: String,
    #[prop(optional)] icon: &'static str,
    #[prop(optional)] class: &'static str,
    #[prop(optional)] id: Option<&'static str>,
    /// Enter in a field of its `Form` clicks it.
    #[prop(optional)]
    submits: bool,
    #[prop(optional, into)] disabled: Signal<bool>,
    #[prop(into)] act: Callback<()>,
) -> impl IntoView {
    let hidden_label = class.contains("bare").then(|| label.clone());
    let clicked = move |event: leptos::ev::MouseEvent| {
        if !disabled.get_untracked() && (event.detail() < 2 || !class.contains("primary")) {
            act.run(());
        }
    };
    view! {
        <button type=if submits { "submit" } else { "button" } id=id class=class aria-disabled=move || disabled.get().then_some("true")
            title=hidden_label.clone() aria-label=hidden_label.clone() on:click=clicked>
            {(!icon.is_empty()).then(|| view! { <Icon shape=icon /> })}
            {hidden_label.is_none().then_some(label)}
        </button>
    }
}

/// A small form. Enter clicks the button that `submits`, after the field has reported its value.
#[component]
pub fn Form(#[prop(default = "form")] class: &'static str, children: Children) -> impl IntoView {
    view! { <form class=class novalidate on:submit=|event| event.prevent_default()>{children()}</form> }
}

/// A field whose value may be refused. What was typed then stays in it, with the reason below.
#[component]
pub fn CheckedField(
    label: &'static str,
    value: Memo<String>,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] has_lines: bool,
    commit: impl Fn(String) -> Result<(), String> + Send + Sync + 'static,
) -> impl IntoView {
    let refusal = RwSignal::new(None::<String>);
    Effect::new(move || value.with(|_| refusal.set(None)));
    view! {
        <div class="field">
            <Field label hint has_lines value commit=move |text: String| refusal.set(commit(text).err()) />
            {move || refusal.get().map(|reason| view! { <p class="warning" role="alert">"Not saved. "{reason}</p> })}
        </div>
    }
}

/// A labelled text field that reports its value when the person is done with it.
#[component]
pub fn Field(
    #[prop(into)] label: String,
    #[prop(into)] value: Signal<String>,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] has_lines: bool,
    #[prop(into)] commit: Callback<(String,)>,
) -> impl IntoView {
    let changed = move |event| commit.run((event_target_value(&event),));
    // A text input would drop the line breaks.
    let input = if has_lines || value.with_untracked(|value| value.contains('\n')) {
        view! { <textarea rows=if has_lines { "2" } else { "3" } placeholder=hint prop:value=value on:change=changed /> }.into_any()
    } else {
        view! { <input type=kind placeholder=hint autocomplete="off" prop:value=value on:change=changed /> }.into_any()
    };
    view! { <label class="field"><span>{label}</span>{input}</label> }
}

/// A labelled list. It reports the index of what was chosen.
#[component]
pub fn Choice(
    label: &'static str,
    options: Vec<&'static str>,
    #[prop(into)] chosen: Signal<usize>,
    #[prop(into)] commit: Callback<(usize,)>,
) -> impl IntoView {
    let option = move |(at, text): (usize, &'static str)| {
        view! { <option value=at.to_string() prop:selected=move || chosen.get() == at>{text}</option> }
    };
    view! {
        <label class="field">
            <span>{label}</span>
            <select on:change=move |event| commit.run((event_target_value(&event).parse().unwrap_or(0),))>
                {options.into_iter().enumerate().map(option).collect_view()}
            </select>
        </label>
    }
}

/// A list of typed options.
pub fn choice<T>(
    label: &'static str,
    options: Vec<(T, &'static str)>,
    chosen: impl Fn() -> T + Send + Sync + 'static,
    commit: impl Fn(T) + Send + Sync + 'static,
) -> AnyView
where
    T: Copy + PartialEq + Send + Sync + 'static,
{
    let (values, options): (Vec<T>, Vec<&str>) = options.into_iter().unzip();
    let listed = values.clone();
    let chosen = Signal::derive(move || listed.iter().position(|value| *value == chosen()).unwrap_or(0));
    view! {
        <Choice label options chosen commit=move |at: usize| values.get(at).copied().into_iter().for_each(&commit) />
    }
    .into_any()
}

#[component]
pub fn Switch(
    #[prop(into)] label: String,
    #[prop(into)] on: Signal<bool>,
    #[prop(into)] commit: Callback<(bool,)>,
) -> impl IntoView {
    view! {
        <label class="switch">
            <input type="checkbox" prop:checked=on on:change=move |event| commit.run((event_target_checked(&event),)) />
            <span>{label}</span>
        </label>
    }
}

pub fn sentence(sentence: Sentence) -> impl IntoView {
    let span = |span| match span {
        Span::Words(words) => words.into_any(),
        Span::Name(name) => view! { <strong>{name}</strong> }.into_any(),
        Span::Value(value) => view! { <em>{value}</em> }.into_any(),
    };
    sentence.0.into_iter().map(span).collect_view()
}

/// What an empty box for a secret says.
pub fn secret_hint(has_value: bool) -> &'static str {
    if has_value { "kept; type to replace it" } else { "not given yet" }
}

pub fn filled(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// A line such as "Name: value" for each.
pub fn pairs_as_text<T: std::fmt::Display>(pairs: &BTreeMap<String, T>) -> String {
    pairs.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join("\n")
}

pub fn read_pairs<T>(text: &str, value: impl Fn(String) -> T) -> Result<BTreeMap<String, T>, String> {
    let pair = |(number, line): (usize, &str)| {
        let (name, rest) =
            line.split_once(':').ok_or_else(|| format!("Line {number} needs a colon after its name."))?;
        Ok((name.trim().to_owned(), value(rest.trim().to_owned())))
    };
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).map(pair).collect()
}

/// "a, b" as the list of a and b.
pub fn split_tags(text: &str) -> Vec<String> {
    text.split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(str::to_owned).collect()
}

/// The outcome of the last thing that the person did, and trouble that the background ran into by itself.
#[component]
pub fn Messages() -> impl IntoView {
    let backend = backend();
    let notice = Memo::new(move |_| backend.notice());
    let toast = move |Toast { text, is_error, undo }: Toast| {
        view! {
            <div class="message" class:error=is_error role=if is_error { "alert" } else { "status" }>
                <p tabindex=is_error.then_some("0")>{text}</p>
                {undo.map(|undo| view! { <Button label="Undo" class="link" act=move || backend.undo(undo.clone()) /> })}
                <Button label="Dismiss" icon=icon::CLOSE class="bare" act=move || backend.toast.set(None) />
            </div>
        }
    };
    let trouble = move |error: reenact_model::Error| {
        view! {
            <div class="message error" role="alert">
                <p>{error.message}</p>
                <Button label="Dismiss" icon=icon::CLOSE class="bare" act=move || backend.send(request::Dismiss) />
            </div>
        }
    };
    view! { <div class="messages">{move || notice.get().map(trouble)}{move || backend.toast.get().map(toast)}</div> }
}
