//! The keys of the list of steps.

use super::editing::{Editing, Selected};
use leptos::ev::{self, KeyboardEvent};
use leptos::prelude::*;
use reenact_api::request;
use reenact_model::place::Place;
use reenact_widgets::controls::focus;

/// The letter that was pressed with Ctrl or Command. On a layout without Latin letters, the key's place says which.
fn command_letter(event: &KeyboardEvent) -> Option<char> {
    let named = if event.key().is_ascii() { event.key() } else { event.code().replace("Key", "") };
    let is_command = (event.ctrl_key() || event.meta_key()) && !event.alt_key() && named.len() == 1;
    named.chars().next().filter(|_| is_command).map(|letter| letter.to_ascii_lowercase())
}

/// The keys that need steps. Returns whether the key was one of them.
fn act_on(editing: Editing, steps: Selected, event: &KeyboardEvent) -> bool {
    match (command_letter(event), event.key().as_str()) {
        (Some('c'), _) => editing.copy(&steps),
        (Some('x'), _) if !event.repeat() => editing.cut(steps),
        (None, "Delete" | "Backspace") if !event.repeat() => editing.delete(&steps),
        _ => return false,
    }
    true
}

/// For a row that has the focus. Without a selection, its own step is meant.
pub fn on_row(editing: Editing, place: Place, event: &KeyboardEvent) {
    let selected = editing.selected.get_untracked();
    if let Some(by) = focus::arrow_of(event) {
        let next = place.at().checked_add_signed(by).map(|at| place.sibling(at));
        let item = event_target::<web_sys::Element>(event).parent_element();
        let has_next =
            item.and_then(|item| if by > 0 { item.next_element_sibling() } else { item.previous_element_sibling() });
        if let Some(next) = next.filter(|_| event.shift_key() && has_next.is_some()) {
            if selected.is_none() {
                editing.select(place, false);
            }
            editing.select(next, true);
        }
        if let Some(page) = document().document_element() {
            focus::move_among(&page, "main button.row", by);
        }
    } else if command_letter(event) == Some('v') && selected.is_none() {
        editing.paste(place.sibling(place.at() + 1));
    } else if !act_on(editing, selected.unwrap_or_else(|| Selected::only(place)), event) {
        return;
    }
    event.prevent_default();
}

/// For anywhere in the panel but its fields, for as long as the list is on show.
pub fn listen(editing: Editing) {
    let listener = window_event_listener(ev::keydown, move |event| {
        let is_in_menu = document().query_selector(":popover-open").is_ok_and(|menu| menu.is_some());
        if event.default_prevented() || is_in_menu {
            return;
        }
        match (command_letter(&event), editing.selected.get_untracked()) {
            (None, _) if event.key() == "Escape" && editing.pane.with_untracked(Option::is_some) => {
                editing.pane.set(None)
            }
            _ if focus::is_typing() => return,
            (None, _) if event.key() == "Escape" => editing.show(None),
            (Some('z'), _) if event.shift_key() => editing.undo_or_redo(request::Redo),
            (Some('z'), _) => editing.undo_or_redo(request::Undo { edit: None }),
            (Some('y'), _) => editing.undo_or_redo(request::Redo),
            (Some('v'), _) => editing.paste(editing.insert_at.get_untracked()),
            (_, Some(steps)) if act_on(editing, steps.clone(), &event) => {}
            _ => return,
        }
        event.prevent_default();
    });
    on_cleanup(move || listener.remove());
}
