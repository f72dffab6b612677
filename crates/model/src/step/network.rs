//! The steps that send a request, or answer the page's: `request` and `mock`.

use super::Scalar;
use super::logic::check_name;
use crate::variable::spelling::Syntax;
use crate::variable::{self, Part};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

pub const CONTENT_TYPE: &str = "Content-Type";
const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";

pub type Headers = BTreeMap<String, Scalar>;

/// What a request and a mock's answer have in common. The step's `path` is the address.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Exchange {
    /// Without one, a request is a GET, and a mock answers any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: Headers,
    /// Text, or any other JSON to be sent as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    /// Without one, a request expects any 2xx, and a mock answers 200.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ApiRequest {
    #[serde(flatten)]
    pub exchange: Exchange,
    /// For each variable, a JSON Pointer into the answer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub store: BTreeMap<String, String>,
}

/// A body as it is sent, with its variables still to be filled in.
pub struct Body {
    pub template: String,
    pub syntax: Syntax,
    pub content_type: String,
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}

pub fn check_headers(headers: &Headers) -> Result<(), String> {
    let is_bad = |(name, value): &(&String, &Scalar)| !is_token(name) || value.to_string().contains(char::is_control);
    match headers.iter().find(is_bad) {
        Some((name, _)) => Err(format!("\"{}\" is no header that can be sent", crate::text::shorten(name, 40))),
        None => Ok(()),
    }
}

/// The parts of a template, with its text spelled by `spell`.
fn spelled(template: &str, spell: impl Fn(&str) -> String) -> impl Iterator<Item = Part> {
    variable::parts(template).into_iter().map(move |part| match part {
        Part::Text(text) => Part::Text(spell(&text)),
        variable => variable,
    })
}

fn write_json(value: &Value, parts: &mut Vec<Part>) {
    let text = |text: &str| Part::Text(text.to_owned());
    match value {
        Value::String(template) => {
            parts.push(text("\""));
            parts.extend(spelled(template, |text| variable::spelling::Spelling::JsonText.spell(text)));
            parts.push(text("\""));
        }
        Value::Array(items) => {
            parts.push(text("["));
            for (at, item) in items.iter().enumerate() {
                parts.extend((at > 0).then(|| text(",")));
                write_json(item, parts);
            }
            parts.push(text("]"));
        }
        Value::Object(fields) => {
            parts.push(text("{"));
            for (at, (name, field)) in fields.iter().enumerate() {
                parts.push(text(&format!("{}{}:", if at > 0 { "," } else { "" }, Value::from(name.as_str()))));
                write_json(field, parts);
            }
            parts.push(text("}"));
        }
        other => parts.push(text(&other.to_string())),
    }
}

/// The type of a body that has no header to say it.
fn likely_type(template: &str) -> &'static str {
    let sample = |syntax| variable::spelling::fill(template, syntax, |_| "x".into());
    let is_field = |field: &str| field.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '<', '\n']));
    match serde_json::from_str(&sample(Syntax::Json)) {
        Ok(Value::Object(_) | Value::Array(_)) => JSON,
        _ if sample(Syntax::Text).split('&').all(is_field) => FORM,
        _ => "text/plain; charset=utf-8",
    }
}

impl Exchange {
    pub fn method(&self) -> Option<String> {
        self.method.as_deref().map(str::to_ascii_uppercase)
    }

    pub fn body(&self) -> Option<Body> {
        let stated = self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(CONTENT_TYPE));
        let stated = stated.map(|(_, value)| value.to_string());
        let is_form = |content_type: &str| content_type.to_ascii_lowercase().contains(FORM);
        let mut parts = Vec::new();
        let likely = match self.body.as_ref()? {
            Value::String(template) => {
                parts = variable::parts(template);
                likely_type(template)
            }
            Value::Object(fields) if stated.as_deref().is_some_and(is_form) => {
                for (at, (name, value)) in fields.iter().enumerate() {
                    parts.push(Part::Text(format!(
                        "{}{}=",
                        if at > 0 { "&" } else { "" },
                        crate::address::encode(name)
                    )));
                    parts.extend(spelled(&crate::json::as_text(value), crate::address::encode));
                }
                FORM
            }
            other => {
                write_json(other, &mut parts);
                JSON
            }
        };
        let content_type = stated.unwrap_or_else(|| likely.to_owned());
        let syntax = match &content_type {
            _ if is_form(&content_type) => Syntax::Form,
            _ if likely == JSON || content_type.contains("json") => Syntax::Json,
            _ => Syntax::Text,
        };
        Some(Body { template: variable::join(&parts), syntax, content_type })
    }

    /// The headers, with the body's type among them.
    pub fn all_headers(&self) -> Headers {
        let mut headers = self.headers.clone();
        if let Some(body) = self.body().filter(|_| !headers.keys().any(|name| name.eq_ignore_ascii_case(CONTENT_TYPE)))
        {
            headers.insert(CONTENT_TYPE.into(), Scalar::Text(body.content_type));
        }
        headers
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.method.as_deref().is_some_and(|method| !is_token(method)) {
            return Err("its method must be a word such as POST".into());
        }
        if self.status.is_some_and(|status| !(200..600).contains(&status)) {
            return Err("its status must be from 200 to 599".into());
        }
        check_headers(&self.headers)
    }
}

impl ApiRequest {
    pub fn method(&self) -> String {
        self.exchange.method().unwrap_or("GET".into())
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.exchange.check()?;
        if self.exchange.body.is_some() && ["GET", "HEAD"].contains(&self.method().as_str()) {
            return Err("a GET has no body. Give it a method such as POST".into());
        }
        self.store.iter().try_for_each(|(name, pointer)| match pointer.is_empty() || pointer.starts_with('/') {
            true => check_name(name),
            false => Err(format!("{name} needs a JSON Pointer, such as /order/id")),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn sent(exchange: Value) -> (String, String) {
        let body = serde_json::from_value::<Exchange>(exchange).unwrap().body().unwrap();
        (variable::spelling::fill(&body.template, body.syntax, |_| "a\"&b".into()), body.content_type)
    }

    #[test]
    fn a_body_has_its_type_and_its_values_stay_text() {
        assert_eq!(
            sent(json!({ "body": { "a": [{ "b": "{{A}}\n" }, 1] } })),
            (r#"{"a":[{"b":"a\"&b\n"},1]}"#.into(), JSON.into())
        );
        assert_eq!(sent(json!({ "body": "{\"a\": \"{{A}}\"}" })), (r#"{"a": "a\"&b"}"#.into(), JSON.into()));
        assert_eq!(sent(json!({ "body": "post=yes&a={{A}}" })), ("post=yes&a=a%22%26b".into(), FORM.into()));
        assert_eq!(
            sent(json!({ "headers": { "content-type": FORM }, "body": { "a b": "&{{A}}" } })).0,
            "a%20b=%26a%22%26b"
        );
        assert_eq!(sent(json!({ "body": "Dear {{A}}" })).0, "Dear a\"&b");
    }
}
