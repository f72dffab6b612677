//! The elements of a JMeter plan, and text that stays text in them.

use crate::writer::Writer;
use reenact_model::text::escape_markup;

/// Text and JMeter's `${...}` references, in turn.
#[derive(Default)]
pub struct Property {
    plain: String,
    escaped: String,
    has_reference: bool,
}

impl Property {
    pub fn text(mut self, text: &str) -> Self {
        self.plain += text;
        for c in text.chars() {
            match c {
                '\\' | '$' => self.escaped.extend(['\\', c]),
                // XML cannot hold these.
                ..' ' | '\u{fffe}' | '\u{ffff}' if !"\t\r\n".contains(c) => self = self.character(c),
                '{' if self.escaped.ends_with('$') => self = self.character(c),
                c => self.escaped.push(c),
            }
        }
        self
    }

    fn character(self, c: char) -> Self {
        self.reference(&format!("__char({})", u32::from(c)))
    }

    pub fn reference(mut self, inner: &str) -> Self {
        self.escaped += &format!("${{{inner}}}");
        self.has_reference = true;
        self
    }

    /// JMeter takes backslashes for escapes only in a property that has a reference.
    fn xml(&self) -> String {
        escape_markup(if self.has_reference { &self.escaped } else { &self.plain })
    }
}

impl From<&str> for Property {
    fn from(text: &str) -> Self {
        Self::default().text(text)
    }
}

pub fn text(name: &str, value: impl Into<Property>) -> String {
    format!("<stringProp name=\"{name}\">{}</stringProp>", value.into().xml())
}

pub fn number(name: &str, value: impl ToString) -> String {
    text(name, value.to_string().as_str())
}

pub fn flag(name: &str, value: bool) -> String {
    format!("<boolProp name=\"{name}\">{value}</boolProp>")
}

fn nested(open: &str, tag: &str, inner: &[String]) -> String {
    let mut out = Writer::new("  ");
    if inner.is_empty() {
        return format!("<{tag}{open}/>");
    }
    out.line(format!("<{tag}{open}>"));
    out.indented(|out| inner.iter().for_each(|line| out.line(line)));
    out.finish() + &format!("</{tag}>")
}

pub fn collection(name: &str, items: &[String]) -> String {
    nested(&format!(" name=\"{name}\""), "collectionProp", items)
}

pub fn part(name: &str, kind: &str, properties: &[String]) -> String {
    nested(&format!(" name=\"{name}\" elementType=\"{kind}\""), "elementProp", properties)
}

/// A node of the plan's tree, followed by the list of its children.
pub fn node([class, editor]: [&str; 2], name: &str, properties: &[String], children: &[String]) -> String {
    let open = format!(" guiclass=\"{editor}\" testclass=\"{class}\" testname=\"{}\"", Property::from(name).xml());
    format!("{}\n{}", nested(&open, class, properties), nested("", "hashTree", children))
}

pub fn document(plan: String) -> String {
    let tree = nested(" version=\"1.2\" properties=\"5.0\"", "jmeterTestPlan", &[nested("", "hashTree", &[plan])]);
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{tree}\n")
}

/// A Groovy string with no `$` in it, which JMeter would read before Groovy does.
pub fn groovy_string(text: &str) -> String {
    let escape = |unit: u16| match char::from_u32(unit.into()) {
        Some('\n') => "\\n".into(),
        Some('\r') => "\\r".into(),
        Some('\'') => "\\'".into(),
        // Groovy reads escapes in several passes, so a later one would take up an escaped backslash.
        Some('\\') => "' + (char) 92 + '".into(),
        Some(c @ ' '..='~') if c != '$' => c.into(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("'{}'", text.encode_utf16().map(escape).collect::<String>())
}

pub fn groovy(class: &str, name: &str, script: &str) -> String {
    node([class, "TestBeanGUI"], name, &[text("scriptLanguage", "groovy"), text("script", script)], &[])
}
