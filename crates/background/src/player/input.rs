//! The mouse and the keyboard, as the DevTools protocol drives them.

use super::Player;
use futures::future::{try_join, try_join_all};
use reenact_model::Error;
use reenact_model::key::{Chord, Key, Modifier};
use reenact_model::point::Point;
use reenact_model::step::{Button, Click, Typing};
use serde_json::{Value, json};

/// A longer text that needs no keys is put in at once, as a paste would.
const LONGEST_TYPED: usize = 200;

fn mask(modifiers: &[Modifier]) -> u8 {
    let bit = |modifier: &Modifier| match modifier {
        Modifier::Alt => 1,
        Modifier::Control => 2,
        Modifier::Meta => 4,
        Modifier::Shift => 8,
    };
    modifiers.iter().fold(0, |mask, modifier| mask | bit(modifier))
}

/// On a Mac these belong to the menu bar, which a synthetic key never reaches.
fn mac_command(chord: &Chord) -> Option<&'static str> {
    let commands = [("a", "selectAll"), ("c", "copy"), ("v", "paste"), ("x", "cut"), ("z", "undo")];
    commands
        .iter()
        .find(|(key, _)| chord.modifiers == [Modifier::Meta] && chord.key.key == *key)
        .map(|(_, command)| *command)
}

/// The key going down, and coming up.
fn stroke(chord: &Chord) -> [Value; 2] {
    let Chord { key, modifiers } = chord;
    let modifiers = mask(modifiers) | if key.shifted { mask(&[Modifier::Shift]) } else { 0 };
    let up = json!({
        "type": "keyUp", "key": key.key, "code": key.code, "windowsVirtualKeyCode": key.number, "modifiers": modifiers,
    });
    let mut down = up.clone();
    let text = key.text.filter(|_| !chord.is_shortcut());
    down["type"] = if text.is_some() { "keyDown" } else { "rawKeyDown" }.into();
    down["text"] = text.map(String::from).unwrap_or_default().into();
    down["commands"] = json!(mac_command(chord).as_slice());
    [down, up]
}

impl Player {
    pub(super) async fn mouse(&self, kind: &str, at: Point, mut event: Value) -> Result<(), Error> {
        (event["type"], event["x"], event["y"]) = (kind.into(), at.x.into(), at.y.into());
        self.cdp("Input.dispatchMouseEvent", event).await.map(drop)
    }

    pub(super) async fn move_pointer(&self, to: Point, modifiers: &[Modifier]) -> Result<(), Error> {
        self.mouse("mouseMoved", to, json!({ "modifiers": mask(modifiers) })).await
    }

    /// Presses the modifier keys one after the other, or lets them go.
    async fn hold(&self, modifiers: &[Modifier], down: bool) -> Result<(), Error> {
        for (at, modifier) in modifiers.iter().enumerate() {
            let Some(key) = Key::named(modifier.name()) else { continue };
            let held = if down { &modifiers[..=at] } else { &modifiers[at + 1..] };
            let [press, release] = stroke(&Chord { key, modifiers: held.to_vec() });
            self.cdp("Input.dispatchKeyEvent", if down { press } else { release }).await?;
        }
        Ok(())
    }

    pub(super) async fn press_button(&self, at: Point, click: &Click, in_field: bool) -> Result<(), Error> {
        let buttons = match click.button {
            Button::Left => 1,
            Button::Right => 2,
            Button::Middle => 4,
        };
        self.hold(&click.modifiers, true).await?;
        let (button, modifiers) = (click.button, mask(&click.modifiers));
        for count in 1..=click.count {
            let event =
                |buttons| json!({ "button": button, "buttons": buttons, "clickCount": count, "modifiers": modifiers });
            let (down, up) =
                (self.mouse("mousePressed", at, event(buttons)), self.mouse("mouseReleased", at, event(0)));
            // In a field the press only sets the focus. Elsewhere a page may draw what the release depends on.
            match in_field {
                true => _ = try_join(down, up).await?,
                false => _ = (down.await?, up.await?),
            }
        }
        self.hold(&click.modifiers, false).await
    }

    pub(super) async fn press_chord(&self, chord: &Chord) -> Result<(), Error> {
        self.hold(&chord.modifiers, true).await?;
        for event in stroke(chord) {
            self.cdp("Input.dispatchKeyEvent", event).await?;
        }
        self.hold(&chord.modifiers, false).await
    }

    /// With `at_once`, only the last character is a key, for a page that looks at its fields when one comes up.
    pub(super) async fn type_text(&self, text: &str, typing: Typing, at_once: bool) -> Result<(), Error> {
        let insert = |text: String| ("Input.insertText", json!({ "text": text }));
        // A line break or a tab is put in as text: as keys they could send a message or leave the field.
        let strokes = |c: char| match c {
            c if c.is_control() || c.len_utf16() > 1 => vec![insert(c.to_string())],
            c => stroke(&Chord { key: Key::typing(c), modifiers: Vec::new() })
                .map(|event| ("Input.dispatchKeyEvent", event))
                .into(),
        };
        let (inserted, typed) = text.split_at(match typing {
            Typing::Fill if text.chars().count() > LONGEST_TYPED => text.len(),
            Typing::Fill if at_once => text.char_indices().next_back().map_or(0, |(at, _)| at),
            _ => 0,
        });
        if !inserted.is_empty() {
            let (method, event) = insert(inserted.to_owned());
            self.cdp(method, event).await?;
        }
        let commands: Vec<_> = typed.chars().flat_map(strokes).collect();
        // Keys are queued in order. Text is not queued with them, and a page that reacts to keys needs its turn.
        if typing == Typing::Fill && commands.iter().all(|(method, _)| *method == "Input.dispatchKeyEvent") {
            return try_join_all(commands.into_iter().map(|(method, event)| self.cdp(method, event))).await.map(drop);
        }
        for (method, event) in commands {
            self.cdp(method, event).await?;
        }
        Ok(())
    }
}
