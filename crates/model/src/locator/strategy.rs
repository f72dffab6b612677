//! The ranking of locator strategies, as the person orders it.

use serde::{Deserialize, Serialize};

/// Every built-in strategy in its default order, with what it goes by. Position always comes last.
pub const BUILT_IN: [(&str, &str); 15] = [
    ("data-testid", "A test attribute"),
    ("data-test", "A test attribute"),
    ("data-qa", "A test attribute"),
    ("data-cy", "A test attribute"),
    ("role", "The role and the name that a screen reader announces"),
    ("label", "The field's label"),
    ("placeholder", "The hint inside an empty field"),
    ("text", "The element's own text"),
    ("beside", "The text next to an unlabelled control"),
    ("for", "The field that a label points to"),
    ("name", "The name attribute"),
    ("id", "The id, unless it looks generated"),
    ("title", "The tooltip"),
    ("href", "Where a link leads"),
    ("class", "CSS classes that do not look generated"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy<'a> {
    Role,
    Label,
    Text,
    Beside,
    Class,
    Attribute(&'a str),
}

/// The strategies in use, best first. A name that is not built in is an attribute of the person's own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Ranking(Vec<String>);

impl Default for Ranking {
    fn default() -> Self {
        Self(BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).collect())
    }
}

impl TryFrom<Vec<String>> for Ranking {
    type Error = String;

    fn try_from(given: Vec<String>) -> Result<Self, String> {
        let mut names = Vec::new();
        for name in given.iter().map(|name| name.trim().to_ascii_lowercase()) {
            if !super::selector::is_identifier(&name) {
                return Err(format!("\"{name}\" is not a strategy or an attribute name, such as data-automation"));
            }
            if name == "value" {
                return Err("\"value\" cannot identify a field: it changes with typing, and may be a secret".into());
            }
            if !names.contains(&name) {
                names.push(name);
            }
        }
        Ok(Self(names))
    }
}

impl Ranking {
    pub fn names(&self) -> &[String] {
        &self.0
    }

    pub fn strategies(&self) -> impl Iterator<Item = Strategy<'_>> {
        self.0.iter().map(|name| match name.as_str() {
            "role" => Strategy::Role,
            "label" => Strategy::Label,
            "text" => Strategy::Text,
            "beside" => Strategy::Beside,
            "class" => Strategy::Class,
            attribute => Strategy::Attribute(attribute),
        })
    }

    /// The attributes that exist to name elements for tests: the usual four and the person's own.
    pub fn test_attributes(&self) -> impl Iterator<Item = &str> {
        self.strategies().filter_map(|strategy| match strategy {
            Strategy::Attribute(name) if is_test_attribute(name) => Some(name),
            _ => None,
        })
    }
}

pub fn is_test_attribute(name: &str) -> bool {
    !matches!(name, "placeholder" | "for" | "name" | "id" | "title" | "href" | "alt" | "src" | "type" | "value")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_names_are_attributes_and_must_look_like_one() {
        let ranking = Ranking::try_from(vec![" Data-Auto ".to_owned(), "text".into(), "text".into()]).unwrap();
        assert_eq!(ranking.strategies().collect::<Vec<_>>(), [Strategy::Attribute("data-auto"), Strategy::Text]);
        assert!(Ranking::try_from(vec!["a]b".to_owned()]).unwrap_err().contains("a]b"));
    }
}
