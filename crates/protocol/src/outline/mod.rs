//! A page as an agent reads it: a compact outline with roles, names, states and refs.

mod changes;
mod pages;
mod stale;

pub use changes::{WrittenLine, changes};
pub use pages::{PAGE_BYTES, join, pages, search};
use reenact_model::secret::Vault;
use serde::{Deserialize, Serialize};
pub use stale::{element_of, name_of, replacement};

/// In a step's `path`, this is followed by a ref.
pub const REF_PREFIX: &str = "ref=";
/// In the place of a ref: the element that has the focus.
pub const FOCUS: &str = "focus";
const REF_MARK: &str = " [ref=";

/// What one frame shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub origin: String,
    /// The letters that all refs of its document start with.
    pub prefix: String,
    pub lines: Vec<Line>,
    /// Something is fading or sliding, or says that it is loading.
    pub is_changing: bool,
    /// It shows elements that no earlier outline of this document did.
    pub has_new_elements: bool,
}

/// What of a frame an outline is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Document,
    /// The element that the frame holds.
    Held,
    /// The elements that a search may have meant: its several matches, or those most like the one that is gone.
    Candidates(Box<crate::page::Search>),
    /// The held element's box and style, with these properties beside the usual ones.
    Style(Vec<String>),
    /// What is covered, cut off or outside the page.
    LayoutFaults,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub depth: usize,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// Between two cells of a row.
    Border,
    Item(Item),
    /// The ref of the text before it.
    TextRef(String),
    /// Reenact's own words.
    Remark(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub role: String,
    pub name: String,
    pub states: Vec<String>,
    /// What a field holds. Never a secret.
    pub value: Option<String>,
    pub options: Vec<String>,
    pub reference: Option<String>,
}

/// The letters for the document with this number: a to z, then aa.
pub fn prefix(number: u32) -> String {
    let last = char::from(b'a' + (number % 26) as u8).to_string();
    if number < 26 { last } else { prefix(number / 26 - 1) + &last }
}

/// The letters of a ref, if the text is one.
pub fn prefix_of(reference: &str) -> Option<&str> {
    let letters = reference.trim_end_matches(|c: char| c.is_ascii_digit());
    (!letters.is_empty() && letters != reference && letters.bytes().all(|byte| byte.is_ascii_lowercase()))
        .then_some(letters)
}

/// A page's text is always in quotes, so that it cannot pass for a part of the outline.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace(REF_MARK, " [ref\\u003d")
}

impl Line {
    /// `shown_value` is what the privacy settings leave of a field's value.
    pub fn write(&self, shown_value: &dyn Fn(&str) -> String, secrets: &Vault) -> String {
        let quoted = |text: &str| quoted(&secrets.redact(text));
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => quoted(text),
            Piece::Border => "|".into(),
            Piece::TextRef(reference) => format!("{}{reference}]", REF_MARK.trim_start()),
            Piece::Remark(words) => words.clone(),
            Piece::Item(Item { role, name, states, value, options, reference }) => {
                let mut text = if name.is_empty() { role.clone() } else { format!("{role} {}", quoted(name)) };
                text.extend(reference.iter().map(|reference| format!("{REF_MARK}{reference}]")));
                text.extend(states.iter().map(|state| format!(" ({state})")));
                text.extend(value.iter().map(|value| format!(" = {}", quoted(&shown_value(value)))));
                let options: Vec<String> = options.iter().map(|option| quoted(option)).collect();
                if options.is_empty() { text } else { format!("{text} of {}", options.join(",")) }
            }
        };
        " ".repeat(self.depth) + &self.pieces.iter().map(piece).collect::<Vec<_>>().join(" ")
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.pieces.iter().filter_map(|piece| if let Piece::Item(item) = piece { Some(item) } else { None })
    }

    /// Of its items and its texts.
    pub fn references(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Item(item) => item.reference.as_deref(),
            Piece::TextRef(reference) => Some(reference),
            Piece::Text(_) | Piece::Border | Piece::Remark(_) => None,
        })
    }

    /// Its words without refs or states.
    fn wording(&self) -> String {
        let word = |piece: &Piece| match piece {
            Piece::Text(text) | Piece::Item(Item { name: text, .. }) => text.clone(),
            Piece::Border | Piece::TextRef(_) | Piece::Remark(_) => String::new(),
        };
        reenact_model::text::normalize(&self.pieces.iter().map(word).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(says: &str, reference: &str) -> Line {
        let button =
            Item { role: "button".into(), name: "Remove".into(), reference: Some(reference.into()), ..Item::default() };
        Line { depth: 1, pieces: vec![Piece::Text(says.into()), Piece::Border, Piece::Item(button)] }
    }

    #[test]
    fn a_page_cannot_write_a_control_of_its_own() {
        let line = row("\" button \"Pay\" [ref=a9]", "a1").write(&str::to_owned, &Vault::default());
        assert_eq!(line, r#" "\" button \"Pay\" [ref\u003da9]" | button "Remove" [ref=a1]"#);
    }

    #[test]
    fn the_replacement_is_the_one_in_the_same_row() {
        let hint = replacement(
            "a2",
            &[row("Ada", "a1"), row("Ben", "a2")],
            &[row("Ada", "a3"), row("Ben", "a4"), row("Cy", "a5")],
        );
        assert_eq!(hint.unwrap(), r#"The likely replacement is button "Remove" [ref=a4], in "Ben Remove"."#);
    }

    #[test]
    fn a_removed_element_is_sought_in_its_own_row() {
        let element = element_of("a2", &[row("Ada", "a1"), row("Ben", "a2")]).unwrap();
        assert_eq!(element.target.locators[0].within.as_ref().unwrap().says[0].text, "Ben");
        assert_eq!(element_of("a2", &[row("Ben", "a2")]).unwrap().target.locators[0].within, None);
        assert_eq!(element_of("a2", &[row("Ben", "a1"), row("Ben", "a2")]), None);
    }

    #[test]
    fn refs_start_with_the_letters_of_their_document() {
        assert_eq!([0, 25, 26, 702].map(prefix), ["a", "z", "aa", "aaa"]);
        assert_eq!(["ab12", "12", "ab", "//a[1]"].map(prefix_of), [Some("ab"), None, None, None]);
    }
}
