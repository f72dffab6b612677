//! The mouse and the keyboard, as the DevTools protocol drives them.

use super::editing;
use super::session::{self, command};
use async_trait::async_trait;
use futures::future::{try_join, try_join_all};
use reenact_chrome::global::{is_mac, sleep};
use reenact_model::Error;
use reenact_model::id::TabId;
use reenact_model::key::{Chord, Key, Modifier};
use reenact_model::point::Point;
use reenact_model::step::{Button, Click};
use reenact_player::driver::{InputDriver, PointerAction, TextEntry};
use reenact_protocol::page::Frame;
use serde_json::{Value, json};

const KEY_EVENT: &str = "Input.dispatchKeyEvent";
const FRAME_MS: u32 = 16;

pub struct TrustedInput;

fn modifier_bits(modifiers: &[Modifier]) -> u8 {
    let bit = |modifier: &Modifier| match modifier.on_platform(is_mac()) {
        Modifier::Alt => 1,
        Modifier::Control | Modifier::ControlOrMeta => 2,
        Modifier::Meta => 4,
        Modifier::Shift => 8,
    };
    modifiers.iter().fold(0, |bits, modifier| bits | bit(modifier))
}

/// The key going down, and coming up.
fn stroke(chord: &Chord) -> [Value; 2] {
    let Chord { key, modifiers } = chord;
    let modifiers = modifier_bits(modifiers) | if key.shifted { modifier_bits(&[Modifier::Shift]) } else { 0 };
    let up = json!({
        "type": "keyUp", "key": key.key, "code": key.code, "windowsVirtualKeyCode": key.number, "modifiers": modifiers,
    });
    let mut down = up.clone();
    let text = key.text.filter(|_| !chord.is_shortcut());
    down["type"] = if text.is_some() { "keyDown" } else { "rawKeyDown" }.into();
    down["text"] = text.map(String::from).unwrap_or_default().into();
    down["commands"] = json!(editing::command(&chord.on_platform(is_mac()), is_mac()).as_slice());
    [down, up]
}

fn drag_key_bits(tab: TabId) -> u8 {
    session::with(tab, |session| modifier_bits(&session.drag_keys))
}

async fn mouse(tab: TabId, kind: &str, at: Point, mut event: Value) -> Result<(), Error> {
    if event["modifiers"].is_null() {
        event["modifiers"] = drag_key_bits(tab).into();
    }
    event["type"] = kind.into();
    event["x"] = at.x.into();
    event["y"] = at.y.into();
    command(tab, "Input.dispatchMouseEvent", event).await.map(drop)
}

async fn release_button(tab: TabId, at: Point) -> Result<(), Error> {
    mouse(tab, "mouseReleased", at, json!({ "button": "left", "clickCount": 1 })).await
}

/// Presses the modifier keys one after the other, or lets them go.
async fn hold(tab: TabId, modifiers: &[Modifier], down: bool) -> Result<(), Error> {
    for (at, modifier) in modifiers.iter().enumerate() {
        let Some(key) = Key::named(modifier.on_platform(is_mac()).name()) else { continue };
        let held = if down { &modifiers[..=at] } else { &modifiers[at + 1..] };
        let [press, release] = stroke(&Chord { key, modifiers: held.to_vec() });
        command(tab, KEY_EVENT, if down { press } else { release }).await?;
    }
    Ok(())
}

async fn intercept_drags(tab: TabId, enabled: bool) -> Result<(), Error> {
    command(tab, "Input.setInterceptDrags", json!({ "enabled": enabled })).await?;
    session::with(tab, |session| {
        session.drag = None;
        session.drag_has_entered = false;
    });
    Ok(())
}

async fn drag_event(tab: TabId, kind: &str, at: Point, data: &Value) -> Result<(), Error> {
    command(
        tab,
        "Input.dispatchDragEvent",
        json!({ "type": kind, "x": at.x, "y": at.y, "data": data, "modifiers": drag_key_bits(tab) }),
    )
    .await
    .map(drop)
}

async fn drag_to(tab: TabId, point: Point) -> Result<(), Error> {
    let Some(data) = session::with(tab, |session| session.drag.clone()) else {
        return mouse(tab, "mouseMoved", point, json!({ "button": "left", "buttons": 1 })).await;
    };
    if !session::with(tab, |session| std::mem::replace(&mut session.drag_has_entered, true)) {
        drag_event(tab, "dragEnter", point, &data).await?;
    }
    drag_event(tab, "dragOver", point, &data).await?;
    // Unlike a move of the mouse, this does not wait for a frame.
    sleep(FRAME_MS).await;
    Ok(())
}

async fn end_drag(tab: TabId, at: Point, drops: bool) -> Result<(), Error> {
    match session::with(tab, |session| session.drag.take()) {
        Some(data) => drag_event(tab, if drops { "drop" } else { "dragCancel" }, at, &data).await?,
        None => release_button(tab, at).await?,
    }
    hold(tab, &session::with(tab, |session| std::mem::take(&mut session.drag_keys)), false).await?;
    intercept_drags(tab, false).await
}

fn insertion(text: &str) -> (&'static str, Value) {
    ("Input.insertText", json!({ "text": text }))
}

/// A line break or a tab is put in as text: as keys they could send a message or leave the field.
fn commands_to_type(character: char) -> Vec<(&'static str, Value)> {
    if character.is_control() || character.len_utf16() > 1 {
        return vec![insertion(&character.to_string())];
    }
    stroke(&Chord { key: Key::typing(character), modifiers: Vec::new() }).map(|event| (KEY_EVENT, event)).into()
}

#[async_trait(?Send)]
impl InputDriver for TrustedInput {
    fn is_trusted(&self) -> bool {
        true
    }

    async fn pointer(&self, tab: TabId, action: PointerAction) -> Result<(), Error> {
        match action {
            PointerAction::Move { to, modifiers } => {
                mouse(tab, "mouseMoved", to, json!({ "modifiers": modifier_bits(&modifiers) })).await
            }
            PointerAction::Wheel { at, delta } => {
                mouse(tab, "mouseWheel", at, json!({ "deltaX": delta.x, "deltaY": delta.y })).await
            }
            PointerAction::PrepareDrag { modifiers } => {
                hold(tab, &modifiers, true).await?;
                session::with(tab, |session| session.drag_keys = modifiers);
                intercept_drags(tab, true).await
            }
            PointerAction::Down(at) => {
                mouse(tab, "mousePressed", at, json!({ "button": "left", "buttons": 1, "clickCount": 1 })).await
            }
            PointerAction::UpOutside => release_button(tab, Point { x: -1.0, y: -1.0 }).await,
            PointerAction::DragTo(point) => drag_to(tab, point).await,
            PointerAction::EndDrag { at, drop } => end_drag(tab, at, drop).await,
        }
    }

    async fn click(&self, Frame { tab, .. }: Frame, at: Point, click: &Click, in_field: bool) -> Result<(), Error> {
        let buttons = match click.button {
            Button::Left => 1,
            Button::Right => 2,
            Button::Middle => 4,
        };
        hold(tab, &click.modifiers, true).await?;
        let (button, modifiers) = (click.button, modifier_bits(&click.modifiers));
        for count in 1..=click.count {
            let event =
                |buttons| json!({ "button": button, "buttons": buttons, "clickCount": count, "modifiers": modifiers });
            let (down, up) =
                (mouse(tab, "mousePressed", at, event(buttons)), mouse(tab, "mouseReleased", at, event(0)));
            if in_field {
                try_join(down, up).await?;
            } else {
                // A page may draw what the release depends on.
                down.await?;
                if click.hold_ms > 0 {
                    sleep(click.hold_ms).await;
                }
                up.await?;
            }
        }
        hold(tab, &click.modifiers, false).await
    }

    async fn press(&self, tab: TabId, chord: &Chord) -> Result<(), Error> {
        hold(tab, &chord.modifiers, true).await?;
        for event in stroke(chord) {
            command(tab, KEY_EVENT, event).await?;
        }
        hold(tab, &chord.modifiers, false).await
    }

    async fn type_text(&self, Frame { tab, .. }: Frame, text: TextEntry<'_>) -> Result<(), Error> {
        if !text.inserted.is_empty() {
            let (method, event) = insertion(text.inserted);
            command(tab, method, event).await?;
        }
        let commands: Vec<_> = text.typed.chars().flat_map(commands_to_type).collect();
        // Keys are queued in order. Inserted text is not queued with them.
        if !text.awaits_each_key && commands.iter().all(|(method, _)| *method == KEY_EVENT) {
            return try_join_all(commands.into_iter().map(|(method, event)| command(tab, method, event)))
                .await
                .map(drop);
        }
        for (method, event) in commands {
            command(tab, method, event).await?;
        }
        Ok(())
    }
}
