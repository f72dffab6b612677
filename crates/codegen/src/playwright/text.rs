//! A template as code, in which each variable's value stays text whatever the syntax around it.

use super::language::{Language, Segment};
use crate::script::{is_absolute, starts_with_variable};
use reenact_model::pattern::IGNORE_CASE;
use reenact_model::step::Assertion;
use reenact_model::variable::builtin::Builtin;
use reenact_model::variable::spelling::{Piece, Spelling, Syntax, pieces};
use reenact_model::variable::{self, stand_in::StandIns};
use serde_json::Value;

/// The template for what `build` makes of a template's text.
pub fn around(template: &str, build: impl Fn(&str) -> String) -> String {
    let mut stand_ins = StandIns::default();
    let plain = stand_ins.plain(&variable::parts(template));
    stand_ins.template(&build(plain.as_deref().unwrap_or(template)))
}

impl dyn Language + '_ {
    /// A call of one of the export's own functions that has nothing to wait for.
    pub fn helper(&self, function: &str, arguments: &[String]) -> String {
        self.helper_with(function, arguments, &[])
    }

    /// The same with options.
    pub fn helper_with(&self, function: &str, arguments: &[String], options: &[super::language::Setting]) -> String {
        let call = self.call(function, arguments, options).trim_start_matches('.').to_owned();
        self.uses().add(call.split('(').next().unwrap_or_default());
        call
    }

    /// A variable's value as it is. `address` is the code for that of the request that it goes into.
    pub fn variable(&self, name: &str, address: &str) -> String {
        // These stand within a string in Python, so they have the other quote, and nothing that needs an escape.
        let quoted = |text: &str| format!("'{text}'");
        match Builtin::parse(name) {
            Ok(Builtin::Unique) => self.helper("runOf", &["page".into()]) + ".unique",
            Ok(Builtin::Uuid) => self.helper("newUuid", &[]),
            Ok(Builtin::Today { days, format }) => {
                self.awaited(&self.helper("today", &["page".into(), days.to_string(), quoted(format)]))
            }
            Ok(Builtin::Cookie(cookie)) => {
                self.awaited(&self.helper("cookie", &["page".into(), address.into(), quoted(cookie)]))
            }
            Err(_) => self.identifier(name),
        }
    }

    fn spelled(&self, name: &str, spelling: Spelling, address: &str) -> String {
        let (value, is_untyped) = (self.variable(name, address), self.scope().untyped.contains(name));
        let text = || if is_untyped { self.helper("asText", std::slice::from_ref(&value)) } else { value.clone() };
        match spelling {
            Spelling::Plain => text(),
            Spelling::Segment if is_untyped || self.scope().is_flow => self.helper("pathSegment", &[text()]),
            Spelling::Segment => text(),
            Spelling::Query => self.percent_encoded(&text()),
            Spelling::XPath => self.helper("xpathString", &[text()]),
            Spelling::Css => self.helper("cssText", &[text()]),
            Spelling::Pattern => self.helper("patternText", &[text()]),
            Spelling::JsonText => self.helper("jsonText", &[text()]),
            Spelling::JsonValue => self.helper("jsonValue", &[value]),
        }
    }

    fn segments(&self, template: &str, syntax: Syntax, address: &str) -> Vec<Segment> {
        let segment = |piece| match piece {
            Piece::Source(text) => Segment::Text(text),
            Piece::Variable(name, spelling) => Segment::Code(self.spelled(&name, spelling, address)),
        };
        pieces(template, syntax).into_iter().map(segment).collect()
    }

    fn joined(&self, segments: &[Segment]) -> String {
        match segments {
            [] => self.string(""),
            [Segment::Text(text)] => self.string(text),
            [Segment::Code(code)] => code.clone(),
            _ => self.interpolated(segments),
        }
    }

    /// A text of the request to `address`, which may hold its cookies.
    pub fn text_for(&self, template: &str, syntax: Syntax, address: &str) -> String {
        self.joined(&self.segments(template, syntax, address))
    }

    pub fn text(&self, template: &str, syntax: Syntax) -> String {
        self.text_for(template, syntax, "")
    }

    /// A step's value, with its variables.
    pub fn value(&self, template: &str) -> String {
        self.text(template, Syntax::Text)
    }

    /// A step's address, after the base URL unless it is absolute or starts with a variable.
    pub fn address(&self, template: &str) -> String {
        let mut segments = self.segments(template, Syntax::Address, "");
        if starts_with_variable(template) {
            self.base_url();
            return self.helper("absolute", &[self.joined(&segments)]);
        } else if !is_absolute(template) {
            let slash = Segment::Text(if template.starts_with('/') { "" } else { "/" }.into());
            segments.splice(..0, [Segment::Code(self.base_url()), slash]);
        }
        self.joined(&segments)
    }

    pub fn pattern(&self, template: &str) -> String {
        let source = template.strip_prefix(IGNORE_CASE);
        self.regular_expression(&self.text(source.unwrap_or(template), Syntax::Pattern), source.is_some())
    }

    /// Whether the state that an assertion names is expected, or with `negated` the opposite.
    pub fn state(&self, assertion: &Assertion, negated: bool) -> String {
        let given = || self.helper("yesOrNo", &[self.value(&assertion.text())]);
        match assertion.state() {
            Some(state) => self.literal(&(state != negated).into()),
            None if negated => self.negated(&given()),
            None => given(),
        }
    }

    /// What a step gives to a variable. A variable that is all of the value keeps its type.
    pub fn json(&self, value: &Value) -> String {
        value
            .as_str()
            .and_then(variable::sole_name)
            .map_or_else(|| self.json_with_texts(value), |name| self.variable(&name, ""))
    }

    fn json_with_texts(&self, value: &Value) -> String {
        match value {
            Value::String(template) => self.value(template),
            Value::Array(items) => crate::javascript::list(items.iter().map(|item| self.json_with_texts(item))),
            Value::Object(fields) => {
                self.map(fields.iter().map(|(name, field)| (name.as_str(), self.json_with_texts(field))))
            }
            other => self.literal(other),
        }
    }

    /// An object or a dictionary with these names, each with the code for its value.
    pub fn map<'a>(&self, entries: impl Iterator<Item = (&'a str, String)>) -> String {
        self.braced(&entries.map(|(name, value)| format!("{}: {value}", self.string(name))).collect::<Vec<_>>())
    }
}
