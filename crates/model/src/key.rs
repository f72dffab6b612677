//! Keys and chords, by the names of `KeyboardEvent.key`, with the codes of a US keyboard.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Modifier {
    Control,
    Alt,
    Meta,
    Shift,
    /// The platform's command key: Meta on a Mac, and Control elsewhere.
    ControlOrMeta,
}

impl Modifier {
    /// Those that are keys.
    pub const ALL: [Self; 4] = [Self::Control, Self::Alt, Self::Meta, Self::Shift];

    pub fn name(self) -> &'static str {
        match self {
            Self::Control => "Control",
            Self::Alt => "Alt",
            Self::Meta => "Meta",
            Self::Shift => "Shift",
            Self::ControlOrMeta => "ControlOrMeta",
        }
    }

    /// The key that this is on a Mac, or on another system.
    pub fn on_platform(self, is_mac: bool) -> Self {
        match self {
            Self::ControlOrMeta if is_mac => Self::Meta,
            Self::ControlOrMeta => Self::Control,
            key => key,
        }
    }

    /// Keys that were held on a Mac or on another system, as they would be held on any.
    pub fn portable(held: &[Self], is_mac: bool) -> Vec<Self> {
        let has_both = held.contains(&Self::Control) && held.contains(&Self::Meta);
        let is_command = |key: Self| !has_both && key == Self::ControlOrMeta.on_platform(is_mac);
        held.iter().map(|key| if is_command(*key) { Self::ControlOrMeta } else { *key }).collect()
    }

    fn parse(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "control" | "ctrl" => Some(Self::Control),
            "alt" | "option" => Some(Self::Alt),
            "meta" | "cmd" | "command" => Some(Self::Meta),
            "shift" => Some(Self::Shift),
            "controlormeta" => Some(Self::ControlOrMeta),
            _ => None,
        }
    }
}

/// A key as the browser reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub key: String,
    pub code: String,
    /// The legacy `keyCode`, which many pages still read.
    pub number: u32,
    /// What the key types.
    pub text: Option<char>,
    pub shifted: bool,
}

const NAMED: [(&str, u32); 20] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Shift", 16),
    ("Control", 17),
    ("Alt", 18),
    ("Pause", 19),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("Meta", 91),
    ("ContextMenu", 93),
];

/// Plain character, shifted character, code and number.
const PUNCTUATION: [(char, char, &str, u32); 11] = [
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];

impl Key {
    /// The key that types a character. One that a US keyboard lacks has no code.
    pub fn typing(c: char) -> Self {
        let digit = ")!@#$%^&*(".find(c).map(|at| (at as u32, true)).or(c.to_digit(10).map(|digit| (digit, false)));
        let (code, number, shifted) = if c.is_ascii_alphabetic() {
            let upper = c.to_ascii_uppercase();
            (format!("Key{upper}"), u32::from(upper), c == upper)
        } else if let Some((digit, shifted)) = digit {
            (format!("Digit{digit}"), 48 + digit, shifted)
        } else if let Some(&(plain, _, code, number)) = PUNCTUATION.iter().find(|key| key.0 == c || key.1 == c) {
            (code.to_owned(), number, c != plain)
        } else if c == ' ' {
            ("Space".to_owned(), 32, false)
        } else {
            (String::new(), 0, false)
        };
        Self { key: c.to_string(), code, number, text: Some(c), shifted }
    }

    pub fn named(name: &str) -> Option<Self> {
        let mut chars = name.chars();
        if let (Some(c), None) = (chars.next(), chars.next()) {
            return Some(Self::typing(c));
        }
        if name.eq_ignore_ascii_case("Space") {
            return Some(Self::typing(' '));
        }
        let function = name.strip_prefix('F').and_then(|n| n.parse::<u32>().ok()).filter(|n| (1..=12).contains(n));
        let listed = NAMED.iter().copied().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let (key, number) = function.map(|n| (name, 111 + n)).or(listed)?;
        let code = if Modifier::parse(key).is_some() { format!("{key}Left") } else { key.to_owned() };
        Some(Self { key: key.to_owned(), code, number, text: (key == "Enter").then_some('\r'), shifted: false })
    }

    /// The key that a US keyboard has where `KeyboardEvent.code` says.
    pub fn at(code: &str) -> Option<Self> {
        let keys = ('a'..='z').chain('0'..='9').chain(PUNCTUATION.iter().map(|key| key.0));
        keys.map(Self::typing).find(|key| key.code == code)
    }

    /// The key's name in a chord.
    pub fn name(&self) -> &str {
        if self.key == " " { "Space" } else { &self.key }
    }
}

/// A key with the modifiers that are held for it, written like `Control+k`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord {
    pub modifiers: Vec<Modifier>,
    pub key: Key,
}

impl Chord {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut modifiers, mut rest) = (Vec::new(), text);
        while let Some((modifier, after)) =
            rest.split_once('+').and_then(|(name, after)| Some((Modifier::parse(name)?, after)))
        {
            modifiers.push(modifier);
            rest = after;
        }
        let key = Key::named(rest).ok_or_else(|| format!("\"{text}\" is not a key, such as Enter or Control+k"))?;
        Ok(Self { modifiers, key })
    }

    pub fn on_platform(&self, is_mac: bool) -> Self {
        Self { modifiers: self.modifiers.iter().map(|held| held.on_platform(is_mac)).collect(), key: self.key.clone() }
    }

    /// A chord that was pressed in a text, as one that moves the caret alike on every system. Control there means
    /// "by a word", which a Mac says with Option.
    pub fn portable_in_text(&self, is_mac: bool) -> Self {
        let (shift, others): (Vec<_>, Vec<_>) = self.modifiers.iter().partition(|held| **held == Modifier::Shift);
        let (held, name) = match (others.as_slice(), self.key.name(), is_mac) {
            ([Modifier::ControlOrMeta], "ArrowLeft", true) => (None, "Home"),
            ([Modifier::ControlOrMeta], "ArrowRight", true) => (None, "End"),
            ([Modifier::ControlOrMeta], "ArrowUp", true) => (Some(Modifier::Control), "Home"),
            ([Modifier::ControlOrMeta], "ArrowDown", true) => (Some(Modifier::Control), "End"),
            ([Modifier::Alt], name @ ("ArrowLeft" | "ArrowRight" | "Backspace" | "Delete"), true)
            | (
                [Modifier::ControlOrMeta],
                name @ ("ArrowLeft" | "ArrowRight" | "Backspace" | "Delete" | "Home" | "End"),
                false,
            ) => (Some(Modifier::Control), name),
            _ => return self.clone(),
        };
        Self { modifiers: held.into_iter().chain(shift).collect(), key: Key::named(name).unwrap_or(self.key.clone()) }
    }

    /// Whether the chord is a command, as opposed to typing.
    pub fn is_shortcut(&self) -> bool {
        self.modifiers.iter().any(|modifier| *modifier != Modifier::Shift)
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifiers.iter().try_for_each(|modifier| write!(formatter, "{}+", modifier.name()))?;
        formatter.write_str(self.key.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_are_written_one_way() {
        let pairs = [("ctrl+k", "Control+k"), ("Control++", "Control++"), ("Shift+ ", "Shift+Space"), ("F2", "F2")];
        for (given, written) in pairs {
            assert_eq!(Chord::parse(given).unwrap().to_string(), written);
        }
        for bad in ["", "Control+", "Hyper+k", "F13"] {
            assert!(Chord::parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn characters_have_the_codes_that_pages_expect() {
        let facts = |c| (Key::typing(c).code, Key::typing(c).number, Key::typing(c).shifted);
        assert_eq!(facts('$'), ("Digit4".into(), 52, true));
        assert_eq!(facts('.'), ("Period".into(), 190, false));
        assert_eq!(facts('é'), (String::new(), 0, false));
    }
}

#[cfg(test)]
mod platform_tests {
    use super::*;

    #[test]
    fn a_chord_in_a_text_means_the_same_on_every_system() {
        let recorded = |text: &str, is_mac| {
            let Chord { modifiers, key } = Chord::parse(text).unwrap();
            Chord { modifiers: Modifier::portable(&modifiers, is_mac), key }.portable_in_text(is_mac).to_string()
        };
        let on_mac =
            ["Meta+b", "Control+b", "Meta+Shift+ArrowLeft", "Meta+ArrowDown", "Alt+Backspace", "Control+Meta+b"];
        let expected =
            ["ControlOrMeta+b", "Control+b", "Shift+Home", "Control+End", "Control+Backspace", "Control+Meta+b"];
        assert_eq!(on_mac.map(|text| recorded(text, true)), expected);
        let elsewhere = ["Control+b", "Meta+b", "Control+ArrowLeft"].map(|text| recorded(text, false));
        assert_eq!(elsewhere, ["ControlOrMeta+b", "Meta+b", "Control+ArrowLeft"]);
    }
}
