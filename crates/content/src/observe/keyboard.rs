//! Decides whether a key is typing, editing, or a step of its own.

use super::controls::field_values;
use super::pointer::modifiers;
use super::{Observer, outbox};
use crate::dom::Node;
use reenact_chrome::field;
use reenact_chrome::global::{is_mac, now};
use reenact_model::key::{Chord, Key, Modifier};
use reenact_protocol::gesture::Gesture;
use web_sys::Event;

/// The `keyCode` of a key that an input method has taken.
const COMPOSING: f64 = 229.0;

/// Keys that only move the caret or edit, so that the field's final value says all there is to say.
fn only_edits(chord: &Chord, field: &Node) -> bool {
    let key = chord.key.key.as_str();
    match key {
        // In an empty field they do something else, like removing the last tag.
        "Backspace" | "Delete" => !field.value().is_empty(),
        "ArrowLeft" | "ArrowRight" | "Home" | "End" | "Insert" => true,
        "ArrowUp" | "ArrowDown" | "PageUp" | "PageDown" => field.tag() == "textarea" || field.input_type() == "number",
        _ => chord.is_shortcut() && ["a", "c", "v", "x", "y", "z"].contains(&key.to_lowercase().as_str()),
    }
}

pub fn is_modifier(event: &Event) -> bool {
    Modifier::ALL.iter().any(|modifier| field(event, "key") == modifier.name())
}

impl Observer {
    pub(super) fn key_down(&mut self, event: &Event, target: &Node) {
        self.key_at = now();
        let name = field(event, "key").as_string().unwrap_or_default();
        let composing = field(event, "isComposing").is_truthy() || field(event, "keyCode").as_f64() == Some(COMPOSING);
        let (element, code) =
            (target.editor().unwrap_or_else(|| target.clone()), field(event, "code").as_string().unwrap_or_default());
        let Some(key) = Key::named(&name).filter(|_| !composing && !is_modifier(event)) else { return };
        let mut chord = Chord { modifiers: modifiers(event), key };
        // In a field, AltGr and a Mac's Option make characters that the key does not have by itself.
        let is_made =
            chord.key.text.is_some_and(|c| !c.is_ascii_alphanumeric() && !c.is_whitespace()) && chord.key.code != code;
        let pressed = chord.on_platform(is_mac()).modifiers;
        let has_option = pressed.contains(&Modifier::Alt) && !pressed.contains(&Modifier::Meta);
        if is_made
            && has_option
            && (element.is_text_field() || element.is_editable() || pressed.contains(&Modifier::Control))
        {
            chord.modifiers.clear();
        }
        // On another layout, a shortcut goes by where its key is.
        if chord.is_shortcut()
            && chord.key.code.is_empty()
            && let Some(physical) = Key::at(&code)
        {
            chord.key = physical;
        }
        if element.is_text_field() || element.is_editable() {
            chord = chord.portable_in_text(is_mac());
        }
        let character = chord.key.text.filter(|c| *c != '\r' && !chord.is_shortcut());
        if character.is_some_and(|c| c != ' ') {
            chord.modifiers.clear();
        }
        let key = chord.key.key.as_str();
        let leaves = matches!(key, "Tab" | "Escape") || (chord.is_shortcut() && chord.key.text.is_some());

        if (element.is_text_field() && !element.flag("readOnly")) || element.is_editable() {
            if let Some(character) = character {
                return self.character_typed(&element, character);
            }
            let picks_suggestion = matches!(key, "ArrowUp" | "ArrowDown") && self.is_suggesting();
            if !picks_suggestion && self.edited(&element, &chord, only_edits(&chord, &element)) {
                return;
            }
        } else if element.tag() == "select" || element.takes_value() || element.is_toggle() {
            // What these keys do shows in the control's value. Enter in a list only closes it.
            if !leaves && (key != "Enter" || element.tag() == "select") {
                self.begin_action(None);
                self.earlier_subject(&element);
                return;
            }
        }
        self.report_typing();
        self.await_suggestions(&element, key);
        self.end_typing(None);
        self.begin_action(None);
        let on = match element {
            _ if element.is_page() && !element.is_editable() => None,
            _ if element.is_field() || element.is_editable() => Some(self.earlier_subject(&element)),
            _ => Some(self.subject(&element)),
        };
        self.controls.opener.clone_from(&on);
        outbox::push(Gesture::Key { on, chord: chord.to_string() });
        self.controls.tab_key = (key == "Tab").then(|| (event.clone(), field_values(&element, None)));
        // Within a date it goes from the day to the month, with no event to say so.
        if key == "Tab" && element.takes_value() {
            outbox::push(Gesture::KeyAbsorbed);
        }
    }

    pub(super) fn focus_moved(&mut self, target: &Node) {
        // A page that handles Tab itself may do anything with it, like accepting a suggestion or filling the next field.
        let did_nothing =
            |(tab, values): (Event, u32)| !tab.default_prevented() && values == field_values(target, None);
        if self.controls.tab_key.take().is_some_and(did_nothing) && !self.controls.tab_had_suggestions {
            outbox::push(Gesture::KeyAbsorbed);
        }
    }
}
