//! Turns captured exchanges into requests that any user can make: secrets become variables, and each value that
//! belongs to one session is extracted from the response that gave it.

use crate::traffic::candidates::ExtractionCandidate;
use crate::traffic::capture::Exchange;
use crate::traffic::token::{self, looks_random, names_id, names_token};
use base64::Engine;
use reenact_model::load::{BASE_URL, Body, FRESH_UUID, Field, Request, Source};
use reenact_model::secret::{SecretKind, Vault};
use reenact_model::time::Timestamp;
use reenact_model::variable::{self, Part, Variable};
use reenact_model::{Test, address};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// A shorter pause is the page's, not the person's.
const SHORTEST_THINK_MS: f64 = 300.0;
const LONGEST_THINK_MS: f64 = 60_000.0;
/// The headers, by how their names start, that the browser or a tracer adds and a load tool has no need of.
const DROPPED_HEADERS: [&str; 20] = [
    "sec-",
    "user-agent",
    "accept-",
    "upgrade-insecure-requests",
    "cookie",
    "referer",
    "origin",
    "host",
    "connection",
    "content-length",
    "cache-control",
    "pragma",
    "priority",
    "dnt",
    "if-none-match",
    "if-modified-since",
    "trace",
    "sentry-trace",
    "baggage",
    "x-datadog-",
];

/// Where in a request a value is.
#[derive(Clone, Copy, PartialEq)]
enum Slot<'a> {
    /// After this segment of the path.
    Path(&'a str),
    Field(&'a str),
    Header(&'a str),
    /// Within a longer text, or as a name.
    Inside,
}

struct Writer<'a> {
    vault: &'a Vault,
    /// The values that the steps type or open, which are the same for every user.
    typed: BTreeSet<String>,
    opened: String,
    requests: Vec<Request>,
    /// By value: each offer of the latest response that has it, and that response's number.
    offers: BTreeMap<&'a str, (usize, Vec<&'a ExtractionCandidate>)>,
    /// The values that requests have sent so far, with the path segment before each, if any.
    sent: BTreeSet<(String, String)>,
    names: BTreeSet<String>,
    counts: BTreeMap<String, usize>,
    /// The variable for each credential whose source was not seen, by its value.
    unexplained: BTreeMap<String, String>,
}

fn text(text: &str) -> Vec<Part> {
    vec![Part::Text(text.to_owned())]
}

/// Whether a text holds a secret behind an encoding.
fn conceals(value: &str, secret: &str) -> bool {
    let base64 = |run: &str| base64::engine::general_purpose::STANDARD_NO_PAD.decode(run.trim_end_matches('=')).ok();
    let runs = token::runs(value, token::is_wide).filter_map(|(_, run)| base64(run));
    let markup = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let json = Value::from(secret).to_string();
    let spellings = [json.trim_matches('"'), &markup, &markup.replace('"', "&quot;"), secret];
    let mut readings = runs.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    readings.any(|reading| reading.contains(secret))
        || token::decoded(&value.replace('+', " ")).contains(secret)
        || spellings.iter().any(|spelling| token::decoded(value).contains(spelling))
}

impl<'a> Writer<'a> {
    fn new_name(&mut self, wanted: String) -> String {
        let count = self.counts.entry(wanted.clone()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { wanted.clone() } else { format!("{wanted}_{count}") };
            if self.names.insert(name.clone()) {
                return name;
            }
        }
    }

    fn extracted(&mut self, from: usize, called: &str, source: Source) -> Option<String> {
        let known = self.requests.get(from)?.extract.iter().find(|(_, other)| **other == source);
        let name = known.map(|(name, _)| name.clone()).unwrap_or_else(|| self.new_name(token::variable_name(called)));
        self.requests.get_mut(from)?.extract.insert(name.clone(), source);
        Some(name)
    }

    fn secret(&self, value: &str, slot: Slot<'_>) -> Option<String> {
        let digits = |text: &str| text.replace([' ', '-'], "");
        let is_card = SecretKind::of_value(value).is_some();
        let all = self.vault.expose();
        let (name, _) =
            all.iter().find(|(_, secret)| **secret == value || is_card && digits(secret) == digits(value))?;
        // With the password "admin", neither the user admin nor /admin/ is the password.
        let is_meant = match slot {
            Slot::Field(field) | Slot::Header(field) => {
                reenact_model::secret::is_secret_field(field) || !self.typed.contains(value)
            }
            Slot::Path(_) | Slot::Inside => false,
        };
        (is_meant || self.vault.redact(value) != value).then(|| (*name).to_owned())
    }

    fn offered(&mut self, value: &str, slot: Slot<'_>) -> Option<String> {
        let (from, offers) = self.offers.get(value)?;
        let is_new = |before: &str| !self.sent.contains(&(before.to_owned(), value.to_owned()));
        let fits = |offer: &&&ExtractionCandidate| match (&offer.source, slot) {
            _ if offer.is_telling() => true,
            (Source::Header { .. }, Slot::Header(name)) => name == "if-match",
            (Source::Html { .. }, Slot::Field(name)) => {
                name == offer.name && (names_token(name) || value.contains(|c: char| c.is_ascii_digit()))
            }
            (Source::Json { .. } | Source::Location { .. }, Slot::Path(before)) => is_new(before),
            (Source::Json { .. } | Source::Location { .. }, Slot::Field(name)) => {
                name == offer.name || (names_id(name) && !self.typed.contains(value))
            }
            _ => false,
        };
        let is_clean = |offer: &&&ExtractionCandidate| {
            let rule = serde_json::to_string(&offer.source).unwrap_or_default();
            self.vault.redact(&rule) == rule
        };
        let offer = offers.iter().filter(fits).find(is_clean)?;
        self.extracted(*from, &offer.name, offer.source.clone())
    }

    fn cookie(&mut self, value: &str, exchange: &Exchange) -> Option<String> {
        let (name, raw) = exchange.cookies.iter().find(|(_, raw)| *raw == value || token::decoded(raw) == value)?;
        let source = Source::Cookie { name: name.clone(), decode: raw != value || !raw.contains('%') };
        let from = self.requests.len().checked_sub(1).filter(|_| names_token(name) || looks_random(value))?;
        self.extracted(from, name, source)
    }

    fn unexplained(&mut self, value: &str, called: &str) -> String {
        if let Some(name) = self.unexplained.get(value) {
            return name.clone();
        }
        let name = self.new_name(token::variable_name(called).to_ascii_uppercase());
        self.unexplained.insert(value.to_owned(), name.clone());
        name
    }

    /// The variable that stands for a whole value, if one should.
    fn variable(&mut self, value: &str, slot: Slot<'_>, exchange: &Exchange) -> Option<String> {
        let called = if let Slot::Field(name) | Slot::Header(name) = slot { name } else { "token" };
        if let Some(name) = self.secret(value, slot).filter(|_| !value.is_empty()) {
            return Some(name);
        }
        let is_flag = ["", "true", "false", "null", "on", "0"].contains(&value);
        let in_field = matches!(slot, Slot::Field(_));
        let is_password = in_field && !is_flag && value != "1" && reenact_model::secret::is_secret_field(called);
        if is_flag || (!is_password && self.typed.contains(value)) {
            return None;
        }
        // A script that sends a header reads the cookie; a form was given its value by the page.
        let by_cookie = if matches!(slot, Slot::Header(_)) { self.cookie(value, exchange) } else { None };
        if let Some(name) = by_cookie.or_else(|| self.offered(value, slot)).or_else(|| self.cookie(value, exchange)) {
            return Some(name);
        }
        let is_named = matches!(slot, Slot::Field(_) | Slot::Header(_)) && names_token(called) && value.len() >= 6;
        if token::is_uuid(value) && !is_named {
            // The page made it up, unless it only says what to fetch.
            let is_made_up = matches!(slot, Slot::Header(_)) || (in_field && exchange.method != "GET");
            return is_made_up.then(|| FRESH_UUID.into());
        }
        let is_token = looks_random(value) && !value.starts_with('/') && !value.contains("://");
        (is_password
            || SecretKind::of_value(value).is_some() && !names_id(called)
            || (is_named || is_token) && !self.opened.contains(value))
        .then(|| self.unexplained(value, called))
    }

    /// A text with variables for the secrets and tokens inside it.
    fn inside(&mut self, value: &str, exchange: &Exchange) -> Vec<Part> {
        let vault = self.vault;
        if let Some((name, secret)) = vault.distinctive().find(|(_, secret)| value.contains(secret.expose())) {
            let pieces: Vec<Vec<Part>> =
                value.split(secret.expose()).map(|piece| self.inside(piece, exchange)).collect();
            return pieces.join(&Part::Variable(name.clone()));
        }
        if let Some((name, _)) = vault.distinctive().find(|(_, secret)| conceals(value, secret.expose())) {
            return vec![Part::Variable(self.unexplained(value, &format!("encoded {name}")))];
        }
        let (mut parts, mut done) = (Vec::new(), 0);
        let is_prose = self.typed.contains(value);
        for (at, run) in token::runs(value, token::is_narrow).filter(|(_, run)| !is_prose && run.len() >= 6) {
            if let Some(name) = self.variable(run, Slot::Inside, exchange) {
                parts.extend([Part::Text(value[done..at].to_owned()), Part::Variable(name)]);
                done = at + run.len();
            }
        }
        parts.push(Part::Text(value[done..].to_owned()));
        parts
    }

    fn parts(&mut self, value: &str, slot: Slot<'_>, exchange: &Exchange) -> Vec<Part> {
        match self.variable(value, slot, exchange) {
            Some(name) => vec![Part::Variable(name)],
            None => self.inside(value, exchange),
        }
    }

    /// One encoded piece of an address, which stays as it was unless it holds a variable.
    fn in_address(&mut self, raw: &str, slot: Slot<'_>, exchange: &Exchange) -> Vec<Part> {
        let value = token::decoded(&if matches!(slot, Slot::Path(_)) { raw.to_owned() } else { raw.replace('+', " ") });
        let parts = self.parts(&value, slot, exchange);
        if let [Part::Text(_)] = parts.as_slice() {
            if let Slot::Path(before) = slot {
                self.sent.insert((before.to_owned(), value));
            }
            return text(raw);
        }
        let encode = |part| if let Part::Text(text) = part { Part::Text(address::encode(&text)) } else { part };
        parts.into_iter().map(encode).collect()
    }

    fn address(&mut self, exchange: &Exchange, base: Option<&str>) -> String {
        let relative = address::relative(&exchange.url, base);
        let origin = address::origin(&relative).unwrap_or_default();
        let rest = relative.strip_prefix(&origin).unwrap_or(&relative);
        let (path, query) = rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query)));
        let mut parts = text(&origin);
        for (before, segment) in path.split('/').zip(path.split('/').skip(1)) {
            parts.extend(text("/").into_iter().chain(self.in_address(segment, Slot::Path(before), exchange)));
        }
        for (at, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
            let (name, value) = pair.split_once('=').map_or((pair, None), |(name, value)| (name, Some(value)));
            parts.extend(text(if at == 0 { "?" } else { "&" }).into_iter().chain(self.in_address(
                name,
                Slot::Inside,
                exchange,
            )));
            if let Some(value) = value {
                parts.extend(text("=").into_iter().chain(self.in_address(
                    value,
                    Slot::Field(&token::decoded(name)),
                    exchange,
                )));
            }
        }
        joined(parts)
    }

    fn json(&mut self, value: &Value, name: &str, exchange: &Exchange, out: &mut Vec<Part>) {
        let quoted = |parts: Vec<Part>| {
            let escape = |part| match part {
                Part::Text(text) => {
                    let quoted = Value::from(text).to_string();
                    Part::Text(quoted[1..quoted.len() - 1].to_owned())
                }
                variable => variable,
            };
            text("\"").into_iter().chain(parts.into_iter().map(escape)).chain(text("\""))
        };
        match value {
            Value::Array(items) => {
                out.extend(text("["));
                for (at, item) in items.iter().enumerate() {
                    out.extend(text(if at == 0 { "" } else { "," }));
                    self.json(item, name, exchange, out);
                }
                out.extend(text("]"));
            }
            Value::Object(fields) => {
                out.extend(text("{"));
                for (at, (name, field)) in fields.iter().enumerate() {
                    out.extend(text(if at == 0 { "" } else { "," }));
                    out.extend(quoted(self.inside(name, exchange)).chain(text(":")));
                    self.json(field, name, exchange, out);
                }
                out.extend(text("}"));
            }
            Value::String(value) => out.extend(quoted(self.parts(value, Slot::Field(name), exchange))),
            Value::Number(number) => out.extend(self.parts(&number.to_string(), Slot::Field(name), exchange)),
            other => out.extend(text(&other.to_string())),
        }
    }

    fn body(&mut self, exchange: &Exchange) -> Option<Body> {
        let mut field = |field: &Field| Field {
            name: joined(self.inside(&field.name, exchange)),
            value: joined(self.parts(&field.value, Slot::Field(&field.name), exchange)),
            file: field.file.clone(),
        };
        Some(match exchange.body.as_ref()? {
            Body::Form(fields) => Body::Form(fields.iter().map(&mut field).collect()),
            Body::Multipart(fields) => Body::Multipart(fields.iter().map(&mut field).collect()),
            Body::Json(json) => {
                let mut parts = Vec::new();
                self.json(&serde_json::from_str(json).unwrap_or_default(), "", exchange, &mut parts);
                Body::Json(joined(parts))
            }
            // Nothing says which part is a password, so even a common word is taken for one.
            Body::Text(body) => {
                let mut parts = self.inside(body, exchange);
                for (name, secret) in self.vault.expose().into_iter().filter(|(_, secret)| !secret.is_empty()) {
                    let split = |part| match part {
                        Part::Text(body) => {
                            body.split(secret).map(text).collect::<Vec<_>>().join(&Part::Variable(name.into()))
                        }
                        variable => vec![variable],
                    };
                    parts = parts.into_iter().flat_map(split).collect();
                }
                Body::Text(joined(parts))
            }
            missing @ Body::Missing(_) => missing.clone(),
        })
    }

    fn headers(&mut self, exchange: &Exchange) -> BTreeMap<String, String> {
        let mut headers = BTreeMap::new();
        for (name, value) in &exchange.headers {
            let is_implied = match name.as_str() {
                // Chrome reports a form's type for the page that it redirects to as well.
                "content-type" => match exchange.body {
                    None => exchange.is_page,
                    Some(ref body) => matches!(body, Body::Form(_) | Body::Multipart(_)),
                },
                "accept" => value == "*/*",
                _ => DROPPED_HEADERS.iter().any(|start| name.starts_with(start)),
            };
            let parts = match (name.as_str(), value.split_once(' ')) {
                _ if is_implied => continue,
                // Chrome's list for a page is long, and says this.
                ("accept", _) if value.starts_with("text/html,") => text("text/html,*/*;q=0.8"),
                ("accept" | "content-type", _) => text(value),
                ("authorization", Some((scheme, credentials))) if !self.offers.contains_key(value.as_str()) => {
                    [text(&format!("{scheme} ")), self.parts(credentials, Slot::Header("auth token"), exchange)]
                        .concat()
                }
                _ => self.parts(value, Slot::Header(name), exchange),
            };
            headers.insert(name.clone(), joined(parts));
        }
        // Protection against forged requests looks at these.
        if exchange.method != "GET" {
            let base = variable::reference(BASE_URL);
            headers.extend([("origin".to_owned(), base.clone()), ("referer".to_owned(), base + "/")]);
        }
        headers
    }

    fn add(&mut self, exchange: &'a Exchange, think_ms: u32, base: Option<&str>) {
        let (url, headers, body) = (self.address(exchange, base), self.headers(exchange), self.body(exchange));
        let (method, status, number) = (exchange.method.clone(), exchange.status, self.requests.len());
        self.requests.push(Request { think_ms, method, url, headers, body, status, ..Request::default() });
        for offer in &exchange.offers {
            let (from, offers) = self.offers.entry(&offer.value).or_insert((number, Vec::new()));
            // An id belongs to the response that brought it first; a page's hidden field, to the latest page.
            if *from != number && matches!(offer.source, Source::Html { .. }) {
                let is_weaker =
                    !offer.is_telling() && !offers.iter().all(|old| matches!(old.source, Source::Html { .. }));
                if !is_weaker {
                    (*from, *offers) = (number, Vec::new());
                }
            }
            offers.extend((*from == number).then_some(offer));
        }
    }
}

/// Texts that lie side by side are escaped as one, since a `{` may end one and start the next.
fn joined(parts: Vec<Part>) -> String {
    let mut merged: Vec<Part> = Vec::new();
    for part in parts {
        match (merged.last_mut(), part) {
            (Some(Part::Text(last)), Part::Text(text)) => *last += &text,
            (_, part) => merged.push(part),
        }
    }
    variable::join(&merged)
}

/// Gives the test its traffic, and says what that still needs.
pub fn write(exchanges: &[Exchange], test: &mut Test, vault: &Vault) -> Vec<String> {
    let (mut typed, mut opened) = (BTreeSet::new(), String::new());
    for step in &test.steps {
        let plain = |template: &str| variable::fill(template, |_, _| String::new());
        match &step.action {
            reenact_model::Action::Navigate => {
                opened += &token::decoded(&plain(step.path.as_deref().unwrap_or_default()))
            }
            reenact_model::Action::Input { value, .. } => _ = typed.insert(plain(value)),
            _ => {}
        }
    }
    let details = &mut test.details;
    let mut writer = Writer {
        vault,
        typed,
        opened,
        requests: Vec::new(),
        offers: BTreeMap::new(),
        sent: BTreeSet::new(),
        names: details.variables.keys().cloned().chain([BASE_URL.into(), FRESH_UUID.into()]).collect(),
        counts: BTreeMap::new(),
        unexplained: BTreeMap::new(),
    };
    let mut idle_since = exchanges.first().map_or(Timestamp::EPOCH, |first| first.started);
    for exchange in exchanges {
        let pause = (exchange.started - idle_since.max(exchange.since)).min(LONGEST_THINK_MS);
        let think_ms = if pause < SHORTEST_THINK_MS { 0 } else { (pause / 100.0).round() as u32 * 100 };
        writer.add(exchange, think_ms, details.base_url.as_deref());
        // Not a long poll's end, which says nothing of when the person could go on.
        idle_since = idle_since.max(exchange.ended.min(exchange.started + 5000.0));
    }
    details.other_origins.extend(writer.requests.iter().filter_map(|request| address::origin(&request.url)));
    let missing = (1..).zip(&writer.requests).filter_map(|(number, request): (usize, _)| match &request.body {
        Some(Body::Missing(why)) => Some(format!("The body of request {number} was not captured: {why}.")),
        _ => None,
    });
    let mut remarks: Vec<String> = missing.take(5).collect();
    let needed: BTreeSet<String> = writer.unexplained.into_values().collect();
    if !needed.is_empty() {
        let list = reenact_model::text::shorten(&needed.iter().cloned().collect::<Vec<_>>().join(", "), 200);
        remarks.push(format!(
            "Reenact did not see where the app got {list}, so a load test reads that from the environment. If the \
             start page fetched it, record again and reload the page first."
        ));
    }
    details.variables.extend(needed.into_iter().map(|name| (name, Variable { secret: true, ..Variable::default() })));
    details.traffic = writer.requests;
    remarks
}
