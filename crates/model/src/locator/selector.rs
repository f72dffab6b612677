//! Writes CSS selectors and XPath in which a page's text stays text.

use super::{By, Phrase};
use std::fmt::Write;

/// Whether a name can stand in CSS and XPath as it is.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

pub fn css_string(text: &str) -> String {
    let mut result = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => result.extend(['\\', c]),
            c if c.is_control() => _ = write!(result, "\\{:x} ", u32::from(c)),
            c => result.push(c),
        }
    }
    result + "\""
}

/// A tag name as CSS. Those with a namespace prefix, such as Word's `o:p`, need escapes.
pub fn css_tag(tag: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    tag.chars().map(|c| if plain(c) { c.to_string() } else { format!("\\{:x} ", u32::from(c)) }).collect()
}

pub fn css_attribute(tag: &str, attribute: &str, value: &str) -> String {
    match attribute {
        "id" if is_identifier(value) => format!("{}#{value}", css_tag(tag)),
        _ => format!("{}[{}={}]", css_tag(tag), css_tag(attribute), css_string(value)),
    }
}

/// XPath 1.0 has no escapes, so a text with both kinds of quote is pieced together.
pub fn xpath_string(text: &str) -> String {
    if !text.contains('"') {
        format!("\"{text}\"")
    } else if !text.contains('\'') {
        format!("'{text}'")
    } else {
        let pieces: Vec<String> = text.split('"').map(|piece| format!("\"{piece}\"")).collect();
        format!("concat({})", pieces.join(", '\"', "))
    }
}

/// A node test. A plain name matches only HTML elements, so SVG needs the long form.
pub fn xpath_tag(tag: &str, html: bool) -> String {
    if html && is_identifier(tag) { tag.to_owned() } else { format!("*[local-name()={}]", xpath_string(tag)) }
}

/// The two ways to say that a node's text is `text`: the usual one, and one that also does what `normalize` does
/// about non-breaking spaces and soft hyphens.
pub fn xpath_says(text: &str) -> [String; 2] {
    let text = xpath_string(text);
    let odd = "\u{a0}\u{202f}\u{2009}\u{3000}\u{ad}\u{200b}";
    [format!("normalize-space()={text}"), format!("normalize-space(translate(., \"{odd}\", \"    \"))={text}")]
}

/// Conditions on a container, any of which says that it holds the phrase.
pub fn xpath_holds(phrase: &Phrase) -> [String; 2] {
    xpath_says(&phrase.text).map(|says| format!(".//{}[{says}]", if phrase.partial { "text()" } else { "*" }))
}

/// Conditions that may express a locator in XPath, cheapest first. Only the page can tell which one holds.
pub fn xpath_conditions(by: &By) -> Vec<String> {
    let attribute = |name: &str, value: &str| format!("@{name}={}", xpath_string(value));
    // The whole text, or else the part that is not a list's options, a badge or a hidden button.
    let saying = |text: &str| [xpath_says(text), xpath_says(text).map(|says| format!("text()[{says}]"))].concat();
    let in_label = |text: &str| saying(text).into_iter().map(|says| format!("ancestor::label[{says}]"));
    match by {
        By::Attribute { attribute: name, value, .. } => vec![attribute(name, value)],
        By::Role { name, .. } if name.is_empty() => Vec::new(),
        By::Role { name, .. } => {
            let attributes = ["aria-label", "value", "title", "alt"].map(|source| attribute(source, name));
            saying(name).into_iter().chain(attributes).chain(in_label(name)).collect()
        }
        By::Label { text } => [attribute("aria-label", text)].into_iter().chain(in_label(text)).collect(),
        By::Text { text, .. } => saying(text),
        By::Beside { .. } | By::Holding(_) | By::Css { .. } | By::Xpath { .. } | By::Position { .. } => Vec::new(),
    }
}

/// Conditions for the field that a `<label for>` names. They search the page once per field, so come late.
pub fn xpath_labelled(text: &str) -> [String; 2] {
    xpath_says(text).map(|says| format!("@id=//label[{says}]/@for"))
}

/// `By::Beside` as a path that starts with `//`.
pub fn xpath_beside(text: &str, tag: &str, after: bool) -> String {
    let [plain, _] = xpath_says(text);
    let shown = if tag == "input" { "[not(@type=\"hidden\")]" } else { "" };
    let (axis, tag) = (if after { "preceding" } else { "following" }, xpath_tag(tag, true) + shown);
    format!("//text()[{plain}]/{axis}::node()[self::{tag} or self::text()[normalize-space()]][1][self::{tag}]")
}

/// A kind of element that both CSS and XPath can express: a tag, with classes or attributes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub tag: String,
    pub html: bool,
    pub classes: Vec<String>,
    pub attributes: Vec<(String, String)>,
    /// Something that it has inside.
    pub inside: Option<Box<Shape>>,
}

impl Shape {
    pub fn css(&self) -> String {
        let classes = self.classes.iter().map(|class| format!(".{class}"));
        let attributes = self.attributes.iter().map(|(name, value)| css_attribute("", name, value));
        [css_tag(&self.tag)]
            .into_iter()
            .chain(classes)
            .chain(attributes)
            .chain(self.inside.iter().map(|inside| format!(":has({})", inside.css())))
            .collect()
    }

    pub fn xpath(&self) -> String {
        let class = |class| format!("[contains(concat(\" \", normalize-space(@class), \" \"), \" {class} \")]");
        let attributes = self.attributes.iter().map(|(name, value)| format!("[@{name}={}]", xpath_string(value)));
        [xpath_tag(&self.tag, self.html)]
            .into_iter()
            .chain(self.classes.iter().map(class))
            .chain(attributes)
            .chain(self.inside.iter().map(|inside| format!("[.//{}]", inside.xpath())))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn xpath_strings_hold_any_quotes() {
        assert_eq!(xpath_string("It's"), r#""It's""#);
        assert_eq!(xpath_string("5\""), r#"'5"'"#);
        assert_eq!(xpath_string("It's 5\""), r#"concat("It's 5", '"', "")"#);
    }

    #[test]
    fn css_cannot_be_broken_out_of() {
        assert_eq!(css_attribute("a", "title", "\"] \\\n"), r#"a[title="\"] \\\a "]"#);
        assert_eq!(css_attribute("", "id", "a.b"), r#"[id="a.b"]"#);
        assert_eq!(css_tag("o:p"), r"o\3a p");
    }
}
