//! What an element was like, and how alike two such descriptions are.

use super::generated::{id_stem, is_numbered, names_a_kind};
use crate::json::is_default;
use crate::text::{same_label, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Look-alikes are counted up to here.
pub const MOST_TWINS: u32 = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Fingerprint {
    pub tag: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
    /// An input's `type`.
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub input_type: String,
    /// What a person would call it: the accessible name, else its own text, else the text beside a field.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The nearest text on either side.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub before: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub after: String,
    /// Identifying attributes, without generated values and never with what was typed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
    /// The landmarks and lists around it, outermost first, such as "main form table".
    #[serde(skip_serializing_if = "String::is_empty")]
    pub place: String,
    /// Left, top, width and height in the page.
    pub rect: [i32; 4],
    /// Whether the field held anything.
    #[serde(skip_serializing_if = "is_default")]
    pub filled: bool,
    /// How many other visible elements had the same kind and name.
    #[serde(skip_serializing_if = "is_default")]
    pub twins: u32,
    /// The container that it was known by, if its own name was not enough.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<Row>,
    /// What its XPath tells it apart by, each as a noun and a text: its column, its row, its group.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<(String, String)>,
    /// Its text is no part of its identity: an assertion is about that, or it is a box that scrolls.
    #[serde(skip_serializing_if = "is_default")]
    pub any_text: bool,
    /// For a form's one submit button: the names of that form's fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submits: Option<Vec<String>>,
}

/// A container's identity, apart from its markup.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Row {
    /// What to call it: "row", "item", "section".
    pub noun: String,
    pub says: Vec<String>,
    /// How many texts it held, and which of them the first of `says` was.
    pub size: u32,
    pub column: u32,
    /// For an element without words: nothing else in the container looked like it.
    #[serde(skip_serializing_if = "is_default")]
    pub alone: bool,
    /// More of its texts, for when another container has come to say the same.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_says: Vec<String>,
}

/// Elements that can stand in for each other after a redesign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Command,
    Field,
    Secret,
    Toggle,
    Radio,
    Choice,
    Upload,
    Frame,
    Other,
}

impl Family {
    pub fn of(tag: &str, role: &str, input_type: &str) -> Self {
        match (tag, role, input_type) {
            ("iframe" | "frame", ..) => Self::Frame,
            ("select", ..) => Self::Choice,
            (.., "password") => Self::Secret,
            (.., "file") => Self::Upload,
            (_, "checkbox" | "switch" | "menuitemcheckbox", _) => Self::Toggle,
            (_, "radio" | "menuitemradio", _) => Self::Radio,
            (_, "button" | "link" | "menuitem" | "tab", _) | ("a" | "summary", ..) => Self::Command,
            ("input" | "textarea", ..) | (_, "textbox" | "searchbox", _) => Self::Field,
            _ => Self::Other,
        }
    }
}

impl Fingerprint {
    pub fn family(&self) -> Family {
        Family::of(&self.tag, &self.role, &self.input_type)
    }

    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    /// An attribute as far as it could tell a person something: an icon ends where its SVG path data begins.
    pub fn hint(&self, name: &str) -> &str {
        let value = self.attribute(name);
        let is_path = |(at, _): &(usize, &str)| {
            let rest = value[at + 1..].trim_start();
            let is_data = |c: char| c.is_ascii_digit() || "MZLHVCSQTA .,-".contains(c.to_ascii_uppercase());
            (*at == 0 || value[..*at].ends_with(' '))
                && rest.starts_with(|c: char| c.is_ascii_digit() || ".-".contains(c))
                && rest.chars().take_while(|c| is_data(*c)).filter(char::is_ascii_digit).count() >= 3
        };
        let strokes = value.match_indices(['M', 'm']).filter(|_| name == "icon").find(is_path);
        strokes.map_or(value, |(at, _)| value[..at].trim_end())
    }

    /// For two controls without words, whether they show the same picture.
    pub fn same_name(&self, other: &Self) -> bool {
        // A picture that differs says little: it may have been recorded with the pointer on it.
        (self.any_text || same_label(&self.name, &other.name))
            && (self.attribute("icon") == other.attribute("icon") || self.same_picture(other))
    }

    pub fn same_picture(&self, other: &Self) -> bool {
        self.shows(other.attribute("icon"), other.attribute("picture"))
    }

    /// `icon` is what the markup calls a picture, and `picture` is what is drawn. A redesign may keep either.
    pub fn shows(&self, icon: &str, picture: &str) -> bool {
        let (called, drawn) = (self.attribute("icon"), self.attribute("picture"));
        (called == icon && (!icon.is_empty() || drawn == picture))
            || (drawn == picture && !picture.is_empty())
            || super::icon::is_redrawn(called, icon)
    }

    /// Whether both have the same text on either side.
    pub fn same_neighbours(&self, other: &Self) -> bool {
        !self.before.is_empty() && self.before == other.before && self.after == other.after
    }

    /// Whether both have one id, but for a last word such as "link". A numbered id does not count.
    pub fn same_id(&self, other: &Self) -> bool {
        let (id, stem) = (self.attribute("id"), id_stem(self.attribute("id")));
        !is_numbered(id) && !names_a_kind(id) && stem == id_stem(other.attribute("id"))
    }

    /// Whether it has neither words nor a picture, so that a person knows it by its shape.
    pub fn is_blank(&self) -> bool {
        self.name.is_empty() && ["icon", "picture"].iter().all(|name| self.attribute(name).is_empty())
    }

    /// How alike its size is to another, from 0 to 1.
    pub fn size_likeness(&self, width: f64, height: f64) -> f64 {
        let ratio = |a: f64, b: f64| (a.min(b) + 1.0).max(0.0) / (a.max(b) + 1.0).max(1.0);
        ratio(self.rect[2].into(), width) * ratio(self.rect[3].into(), height)
    }

    /// From 0 to 1. What neither element has counts neither way.
    pub fn similarity(&self, other: &Self) -> f64 {
        let (mut earned, mut possible) = (0.0, 0.0);
        let mut weigh = |weight: f64, a: &str, b: &str, likeness: fn(&str, &str) -> f64| {
            if !a.is_empty() || !b.is_empty() {
                possible += weight;
                earned += weight * likeness(a, b);
            }
        };
        let equal = |a: &str, b: &str| f64::from(u8::from(a == b));
        weigh(3.0, &self.name, &other.name, overlap);
        weigh(1.0, &self.tag, &other.tag, equal);
        weigh(1.0, &self.role, &other.role, equal);
        weigh(0.5, &self.input_type, &other.input_type, equal);
        weigh(1.0, &self.before, &other.before, overlap);
        weigh(1.0, &self.after, &other.after, overlap);
        weigh(1.5, &self.place, &other.place, overlap);
        for (name, value) in &self.attributes {
            match name.as_str() {
                "picture" if self.attributes.contains_key("icon") => {}
                "icon" | "picture" if self.same_picture(other) => weigh(2.5, value, value, equal),
                "icon" => weigh(2.5, value, other.attribute(name), overlap),
                // What is generated now is left out of a fingerprint, and says nothing against the element.
                "class" | "id" if other.attribute(name).is_empty() => weigh(0.2, value, "", equal),
                "class" => weigh(0.5, value, other.attribute(name), overlap),
                "id" | "title" | "placeholder" | "alt" => weigh(1.0, value, other.attribute(name), equal),
                _ => weigh(2.5, value, other.attribute(name), equal),
            }
        }
        let ([x, y, ..], [other_x, other_y, width, height]) = (self.rect.map(f64::from), other.rect.map(f64::from));
        let near = 1.0 - (((x - other_x).abs() + (y - other_y).abs()) / 600.0).min(1.0);
        (earned + 0.5 * near + 0.5 * self.size_likeness(width, height)) / (possible + 1.0)
    }
}

/// The share of words that two texts have in common.
pub fn overlap(a: &str, b: &str) -> f64 {
    if a == b {
        return 1.0;
    }
    let (a, b) = (words(a), words(b));
    let common = |a: &[String], b: &[String]| a.iter().filter(|word| b.contains(word)).count();
    (common(&a, &b) + common(&b, &a)) as f64 / (a.len() + b.len()).max(1) as f64
}

/// Whether an input of this type is set to a value, not typed into: what its keys mean depends on the locale.
pub fn takes_value(input_type: &str) -> bool {
    matches!(input_type, "date" | "time" | "datetime-local" | "month" | "week" | "range" | "color")
}
