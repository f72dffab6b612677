//! The editing command that a chord stands for. On a Mac those belong to the menu bar and to the system's text
//! bindings, and a synthetic key reaches neither.

use reenact_model::key::{Chord, Modifier};

/// For a chord without `ControlOrMeta`. A Mac's chords get theirs on every system, and the others' on a Mac.
pub fn command(chord: &Chord, is_mac: bool) -> Option<String> {
    let (shift, others): (Vec<Modifier>, Vec<_>) = chord.modifiers.iter().partition(|held| **held == Modifier::Shift);
    let (has_shift, key) = (!shift.is_empty(), chord.key.key.to_lowercase());
    let name = match (others.as_slice(), key.as_str()) {
        ([Modifier::Meta], "z") if has_shift => "redo",
        ([Modifier::Meta], "z") => "undo",
        ([Modifier::Meta], "y") => "redo",
        ([Modifier::Meta], "a") => "selectAll",
        ([Modifier::Meta], "c") => "copy",
        ([Modifier::Meta], "v") => "paste",
        ([Modifier::Meta], "x") => "cut",
        ([Modifier::Meta], "arrowleft") => "moveToLeftEndOfLine",
        ([Modifier::Meta], "arrowright") => "moveToRightEndOfLine",
        ([Modifier::Meta], "arrowup") => "moveToBeginningOfDocument",
        ([Modifier::Meta], "arrowdown") => "moveToEndOfDocument",
        ([Modifier::Meta], "backspace") => "deleteToBeginningOfLine",
        _ if !is_mac => return None,
        ([Modifier::Alt | Modifier::Control], "arrowleft") => "moveWordLeft",
        ([Modifier::Alt | Modifier::Control], "arrowright") => "moveWordRight",
        ([Modifier::Alt | Modifier::Control], "backspace") => "deleteWordBackward",
        ([Modifier::Alt | Modifier::Control], "delete") => "deleteWordForward",
        ([Modifier::Control], "home") => "moveToBeginningOfDocument",
        ([Modifier::Control], "end") => "moveToEndOfDocument",
        ([], "home") => "moveToBeginningOfLine",
        ([], "end") => "moveToEndOfLine",
        _ => return None,
    };
    match has_shift {
        true if name.starts_with("move") => Some(format!("{name}AndModifySelection")),
        true if name != "redo" => None,
        _ => Some(name.to_owned()),
    }
}
