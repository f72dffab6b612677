//! A request's body as the browser sent it, taken apart.

use reenact_model::load::{Body, Field};

fn parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = header.split_once(&format!("; {name}=")).or(header.split_once(&format!(";{name}=")))?;
    rest.strip_prefix('"').map_or(rest.split([';', '\r']).next(), |quoted| quoted.split('"').next())
}

/// How a browser writes the quotes and line breaks in a part's names.
fn unquoted(name: &str) -> String {
    name.replace("%22", "\"").replace("%0D", "\r").replace("%0A", "\n")
}

fn parts(text: &str, boundary: &str) -> Option<Vec<Field>> {
    let delimiter = format!("--{boundary}");
    let part = |part: &str| {
        let (head, content) = part.split_once("\r\n\r\n")?;
        let (name, file) = (unquoted(parameter(head, "name")?), parameter(head, "filename").map(unquoted));
        let value = if file.is_some() { "" } else { content.strip_suffix("\r\n").unwrap_or(content) };
        Some(Field { name, value: value.to_owned(), file })
    };
    text.split(&delimiter).skip(1).take_while(|rest| !rest.starts_with("--")).map(part).collect()
}

/// Its texts are as they were sent: they are not templates yet.
pub fn read(content_type: &str, text: &str) -> Body {
    let kind = content_type.to_ascii_lowercase();
    let is_json = || {
        text.trim_start().starts_with(['{', '['])
            && reenact_model::json::parse(text, reenact_model::Code::InvalidRequest).is_ok()
    };
    if kind.starts_with("multipart/form-data") {
        let fields = parameter(content_type, "boundary").and_then(|boundary| parts(text, boundary));
        fields.map_or_else(|| Body::Missing("its form could not be read".into()), Body::Multipart)
    } else if text.contains(|c: char| c == '\u{fffd}' || (c.is_control() && !c.is_whitespace())) {
        Body::Missing("it is not text".into())
    } else if is_json() {
        Body::Json(text.to_owned())
    } else if kind.starts_with("application/x-www-form-urlencoded") {
        let field = |(name, value): (std::borrow::Cow<'_, str>, std::borrow::Cow<'_, str>)| Field {
            name: name.into_owned(),
            value: value.into_owned(),
            file: None,
        };
        Body::Form(url::form_urlencoded::parse(text.as_bytes()).map(field).collect())
    } else {
        Body::Text(text.to_owned())
    }
}
