//! Form fields that are bound to one part of a step, each by a way to read it and a way to write it.

use leptos::prelude::*;
use reenact_widgets::controls::{Field, Switch, choice};

/// For a part of the step's action: `$read` gives its value, and `$write` takes `$new`.
macro_rules! bound {
    ($draft:ident, $pattern:pat => $read:expr, $new:ident => $write:expr) => {
        (
            move || {
                $draft.step.with(|step| {
                    step.as_ref().and_then(|step| if let $pattern = &step.action { Some($read) } else { None })
                })
            },
            move |$new| {
                $draft.change(|step| {
                    if let $pattern = &mut step.action {
                        $write
                    }
                })
            },
        )
    };
}
pub(super) use bound;

pub trait Read<T>: Fn() -> Option<T> + Send + Sync + 'static {}
impl<T, F: Fn() -> Option<T> + Send + Sync + 'static> Read<T> for F {}

pub fn text(label: &'static str, binding: (impl Read<String>, impl Fn(String) + Send + Sync + 'static)) -> AnyView {
    hinted(label, "", binding)
}

pub fn hinted(
    label: &'static str,
    hint: &'static str,
    (read, write): (impl Read<String>, impl Fn(String) + Send + Sync + 'static),
) -> AnyView {
    view! { <Field label hint value=Signal::derive(move || read().unwrap_or_default()) commit=write /> }.into_any()
}

pub fn lines(
    label: &'static str,
    hint: &'static str,
    (read, write): (impl Read<String>, impl Fn(String) + Send + Sync + 'static),
) -> AnyView {
    view! { <Field label hint has_lines=true value=Signal::derive(move || read().unwrap_or_default()) commit=write /> }
        .into_any()
}

pub fn number(label: &'static str, (read, write): (impl Read<i64>, impl Fn(i64) + Send + Sync + 'static)) -> AnyView {
    let value = Signal::derive(move || read().unwrap_or_default().to_string());
    view! { <Field label kind="number" value commit=move |text: String| text.parse().into_iter().for_each(&write) /> }
        .into_any()
}

pub fn switch(label: &'static str, (read, write): (impl Read<bool>, impl Fn(bool) + Send + Sync + 'static)) -> AnyView {
    view! { <Switch label on=Signal::derive(move || read().unwrap_or_default()) commit=write /> }.into_any()
}

pub fn pick<T: Copy + PartialEq + Send + Sync + 'static>(
    label: &'static str,
    options: &[(T, &'static str)],
    (read, write): (impl Read<T>, impl Fn(T) + Send + Sync + 'static),
) -> AnyView {
    let first = options[0].0;
    let chosen = Memo::new(move |_| read());
    // Some choices clear the fields that depend on them, which choosing the same again must not do.
    let write_if_new = move |new| {
        if chosen.get_untracked() != Some(new) {
            write(new);
        }
    };
    choice(label, options.to_vec(), move || chosen.get().unwrap_or(first), write_if_new)
}

/// Fields that depend on one part of the step. They are drawn again only when that changes, and so keep the focus.
pub fn depending_on<T>(read: impl Read<T>, fields: impl Fn(T) -> Vec<AnyView> + Send + Sync + 'static) -> AnyView
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    let part = Memo::new(move |_| read());
    (move || part.get().map(|part| untrack(|| fields(part)))).into_any()
}
