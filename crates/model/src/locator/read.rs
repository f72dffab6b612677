//! Reading targets and locators. Derived code would first copy each into a tree of values, which loses the name of a
//! field at fault, and is a tenth of the content script.

use super::{By, Container, Locator, Phrase, Target};
use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// Unknown fields are kept when reading a document, and not for the page, which stores nothing.
struct TargetFields {
    keeps_unknown: bool,
}

impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let keeps_unknown = deserializer.is_human_readable();
        deserializer.deserialize_map(TargetFields { keeps_unknown })
    }
}

impl<'de> Visitor<'de> for TargetFields {
    type Value = Target;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a target")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Target, A::Error> {
        let mut target = Target::default();
        let Target { frames, locators, fingerprint, shadow, alternatives, first, unknown } = &mut target;
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "frames" => *frames = fields.next_value()?,
                "locators" => *locators = fields.next_value()?,
                "fingerprint" => *fingerprint = fields.next_value()?,
                "shadow" => *shadow = fields.next_value()?,
                "alternatives" => *alternatives = fields.next_value()?,
                "first" => *first = fields.next_value()?,
                _ if self.keeps_unknown => _ = unknown.insert(name, fields.next_value()?),
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(target)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Attribute,
    Role,
    Label,
    Text,
    Beside,
    Holding,
    Css,
    Xpath,
    Position,
}

/// The fields of every kind of locator.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a locator")]
struct Fields {
    by: Option<Kind>,
    attribute: Option<String>,
    value: Option<String>,
    tag: Option<String>,
    role: Option<String>,
    name: String,
    text: Option<String>,
    after: bool,
    css: Option<Css>,
    xpath: Option<String>,
    says: Vec<Phrase>,
    within: Option<Container>,
    visible: bool,
}

enum Css {
    One(String),
    Many(Vec<String>),
}

impl<'de> Deserialize<'de> for Css {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Selectors)
    }
}

struct Selectors;

impl<'de> Visitor<'de> for Selectors {
    type Value = Css;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a selector, or a list of them")
    }

    fn visit_str<E>(self, css: &str) -> Result<Css, E> {
        Ok(Css::One(css.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Css, A::Error> {
        let mut all = Vec::new();
        while let Some(css) = list.next_element()? {
            all.push(css);
        }
        Ok(Css::Many(all))
    }
}

impl<'de> Deserialize<'de> for Locator {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Fields { by, attribute, value, tag, role, name, text, after, css, xpath, says, within, visible } =
            Fields::deserialize(deserializer)?;
        let given = |field: Option<String>, name| field.ok_or_else(|| D::Error::missing_field(name));
        let by = match (by.ok_or_else(|| D::Error::missing_field("by"))?, css) {
            (Kind::Attribute, _) => By::Attribute {
                attribute: given(attribute, "attribute")?,
                value: given(value, "value")?,
                tag: tag.unwrap_or_default(),
            },
            (Kind::Role, _) => By::Role { role: given(role, "role")?, name },
            (Kind::Label, _) => By::Label { text: given(text, "text")? },
            (Kind::Text, _) => By::Text { text: given(text, "text")?, tag: given(tag, "tag")? },
            (Kind::Beside, _) => By::Beside { text: given(text, "text")?, tag: given(tag, "tag")?, after },
            (Kind::Xpath, _) => By::Xpath { xpath: given(xpath, "xpath")? },
            (Kind::Holding, None) => By::Holding(Container { css: String::new(), role, says }),
            (Kind::Holding, Some(Css::One(css))) => By::Holding(Container { css, role, says }),
            (Kind::Css, Some(Css::One(css))) => By::Css { css },
            (Kind::Position, Some(Css::Many(css))) => By::Position { css },
            (_, None) => return Err(D::Error::missing_field("css")),
            (_, Some(_)) => return Err(D::Error::custom("`css` is a list for a position, and a text otherwise")),
        };
        Ok(Self { by, within, visible })
    }
}

#[cfg(test)]
mod tests {
    use crate::locator::Target;
    use crate::{Code, json};
    use serde_json::json;

    #[test]
    fn every_kind_of_locator_and_unknown_fields_are_read_as_they_are_written() {
        let row = json!({ "css": "tr", "role": "row", "says": [{ "text": "Ben", "partial": true }] });
        let written = json!({
            "frames": [{ "path": "//iframe", "target": {} }],
            "locators": [
                { "by": "attribute", "attribute": "name", "value": "q", "tag": "input", "visible": true },
                { "by": "role", "role": "button", "name": "Remove", "within": row },
                { "by": "label", "text": "Street" },
                { "by": "text", "text": "Go", "tag": "a" },
                { "by": "beside", "text": "Floor", "tag": "input", "after": true },
                { "by": "holding", "css": "li", "role": "listitem", "says": [{ "text": "Done" }] },
                { "by": "css", "css": "a.b" },
                { "by": "position", "css": ["x-a", ":host > b"] },
            ],
            "shadow": "open",
            "alternatives": [{ "path": "//b", "target": {} }],
            "later": { "kept": [1] },
        });
        assert_eq!(json!(serde_json::from_value::<Target>(written.clone()).unwrap()), written);
    }

    #[test]
    fn a_fault_in_a_locator_is_named() {
        let fault = |locator| json::typed::<Target>(json!({ "locators": [locator] }), Code::InvalidTest).unwrap_err();
        assert!(fault(json!({ "by": "label" })).message.contains("missing field `text`"));
        assert!(fault(json!({ "by": "label", "text": 1 })).message.contains("locators[0].text"));
        assert!(fault(json!({ "by": "position", "css": "a" })).message.contains("a list for a position"));
    }
}
