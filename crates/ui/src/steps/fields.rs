//! The form fields of each kind of step.

use super::binding::{bound, number, pick, text};
use super::editor::Draft;
use super::{assertions, logic, network};
use leptos::prelude::*;
use reenact_model::Action;
use reenact_model::step::{Button, Choice, Typing};

fn clamped(number: i64) -> u32 {
    u32::try_from(number.max(0)).unwrap_or(u32::MAX)
}

/// Those that a recording gets right, and that are seldom changed.
pub fn rare_fields(draft: Draft) -> Vec<AnyView> {
    let Some(step) = draft.step.get_untracked() else { return Vec::new() };
    let buttons = [(Button::Left, "left"), (Button::Middle, "middle"), (Button::Right, "right")];
    let typings = [
        (Typing::Fill, "replaces the content"),
        (Typing::Keys, "replaces it, key by key"),
        (Typing::Caret, "goes where the caret is"),
        (Typing::Paste, "is pasted where the caret is"),
    ];
    match step.action {
        Action::Click(_) => vec![
            pick("Button", &buttons, bound!(draft, Action::Click(click) => click.button, new => click.button = new)),
            pick(
                "Clicks",
                &[(1, "one"), (2, "two"), (3, "three")],
                bound!(draft, Action::Click(click) => click.count, new => click.count = new),
            ),
            number(
                "Hold, in milliseconds",
                bound!(draft, Action::Click(click) => i64::from(click.hold_ms), new => click.hold_ms = clamped(new)),
            ),
        ],
        Action::Input { .. } => {
            vec![pick(
                "The text",
                &typings,
                bound!(draft, Action::Input { typing, .. } => *typing, new => *typing = new),
            )]
        }
        _ => Vec::new(),
    }
}

pub fn fields(draft: Draft) -> Vec<AnyView> {
    let Some(step) = draft.step.get_untracked() else { return Vec::new() };
    match step.action {
        Action::Navigate => {
            let read = move || draft.step.get()?.path;
            vec![text("Address", (read, move |address| draft.change(|step| step.path = Some(address))))]
        }
        Action::Input { .. } => {
            vec![text("Text", bound!(draft, Action::Input { value, .. } => value.clone(), new => *value = new))]
        }
        Action::Select { value: Choice::One(_), .. } => {
            vec![text(
                "Option",
                bound!(draft, Action::Select { value: Choice::One(value), .. } => value.clone(), new => *value = new),
            )]
        }
        Action::Select { .. } => {
            let lines =
                |text: String| Choice::Many(text.lines().map(str::to_owned).filter(|line| !line.is_empty()).collect());
            vec![text(
                "Options, one on each line",
                bound!(draft, Action::Select { value, .. } => value.items().join("\n") + "\n", new => *value = lines(new)),
            )]
        }
        Action::Check { .. } => {
            vec![pick(
                "Leave it",
                &[(true, "checked"), (false, "unchecked")],
                bound!(draft, Action::Check { value } => *value, new => *value = new),
            )]
        }
        Action::Press { .. } => {
            vec![text("Key", bound!(draft, Action::Press { value } => value.clone(), new => *value = new))]
        }
        Action::Scroll { .. } => {
            let pixels = |new: i64| i32::try_from(new).unwrap_or(i32::MAX);
            vec![
                number(
                    "From the left",
                    bound!(draft, Action::Scroll { x, .. } => i64::from(*x), new => *x = pixels(new)),
                ),
                number(
                    "From the top",
                    bound!(draft, Action::Scroll { y, .. } => i64::from(*y), new => *y = pixels(new)),
                ),
            ]
        }
        Action::Dialog { .. } => {
            let answer = |new: String| Some(new).filter(|new| !new.is_empty());
            vec![
                pick(
                    "Answer",
                    &[(true, "OK"), (false, "Cancel")],
                    bound!(draft, Action::Dialog { accept, .. } => *accept, new => *accept = new),
                ),
                text(
                    "Text for a prompt",
                    bound!(draft, Action::Dialog { value, .. } => value.clone().unwrap_or_default(), new => *value = answer(new)),
                ),
            ]
        }
        Action::Wait { ms: Some(_) } => {
            vec![number(
                "Milliseconds",
                bound!(draft, Action::Wait { ms: Some(ms) } => i64::from(*ms), new => *ms = clamped(new)),
            )]
        }
        Action::Assert(_) => assertions::fields(draft),
        Action::Call(_) => logic::call(draft),
        Action::Store(_) => logic::store(draft),
        Action::If(_) => logic::condition(draft),
        Action::Repeat(_) => logic::repeat(draft),
        Action::Script(_) => logic::script(draft),
        Action::Request(_) => network::fields(draft, false),
        Action::Mock(_) => network::fields(draft, true),
        Action::Keyword(_) => vec![super::keywords::arguments(draft)],
        Action::Back | Action::Forward | Action::Reload | Action::Hover | Action::Wait { ms: None } => Vec::new(),
        Action::Click(_)
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Upload { .. }
        | Action::Tab { .. }
        | Action::Unsupported { .. } => Vec::new(),
    }
}
