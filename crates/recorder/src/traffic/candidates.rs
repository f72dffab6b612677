//! What a response offers to later requests. Only these values are kept of it, and only until the recording stops.

use crate::traffic::token::{self, SHORTEST, looks_random, names_id, names_token};
use html5gum::{DefaultEmitter, Token, Tokenizer};
use reenact_model::load::{Key, Source};
use reenact_model::locator::selector::css_attribute;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// For each way of looking at a response.
const MOST_OFFERS: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExtractionCandidate {
    /// What the response calls it.
    pub name: String,
    pub value: String,
    pub source: Source,
}

impl ExtractionCandidate {
    /// Whether the same text anywhere must be this value. A small number could be anything.
    pub fn is_telling(&self) -> bool {
        looks_random(&self.value) || (names_token(&self.name) && self.value.len() >= 6)
    }
}

/// Text that stands for itself in the regular expressions of both JavaScript and Java.
fn literal(text: &str) -> String {
    text.chars().flat_map(|c| r"\^$.|?*+()[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn in_html(body: &str) -> Vec<ExtractionCandidate> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut counts = BTreeMap::<String, usize>::new();
    let offer = |token| {
        let Token::StartTag(tag) = token else { return None };
        let (element, attribute) = match tag.name.as_slice() {
            b"input" => ("input", "value"),
            b"meta" => ("meta", "content"),
            _ => return None,
        };
        let read = |name: &str| Some(String::from_utf8_lossy(tag.attributes.get(name.as_bytes())?).into_owned());
        let (by, name) = ["name", "id"].into_iter().find_map(|by| Some((by, read(by)?)))?;
        let css = css_attribute(element, by, &name);
        let index = *counts.entry(css.clone()).and_modify(|count| *count += 1).or_default();
        let hidden = element == "meta" || read("type").is_some_and(|kind| kind.eq_ignore_ascii_case("hidden"));
        let value = read(attribute).filter(|value| hidden && !value.is_empty())?;
        Some(ExtractionCandidate { name, value, source: Source::Html { css, attribute: attribute.into(), index } })
    };
    Tokenizer::new_with_emitter(body, emitter).flatten().filter_map(offer).take(MOST_OFFERS).collect()
}

fn in_json(value: &Value, path: &mut Vec<Key>, offers: &mut Vec<ExtractionCandidate>) {
    let mut enter = |key, inner| {
        path.push(key);
        in_json(inner, path, offers);
        path.pop();
    };
    let value = match value {
        Value::Array(items) => return items.iter().enumerate().for_each(|(at, item)| enter(Key::Position(at), item)),
        // A field that is named by a token has another name in the next session.
        Value::Object(fields) => {
            let steady = fields.iter().filter(|(name, _)| !looks_random(name));
            return steady.for_each(|(name, field)| enter(Key::Name(name.clone()), field));
        }
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => return,
    };
    let name = path.iter().rev().find_map(|key| if let Key::Name(name) = key { Some(name.clone()) } else { None });
    let in_list = path.iter().any(|key| matches!(key, Key::Position(_)));
    let offer =
        ExtractionCandidate { name: name.unwrap_or_default(), value, source: Source::Json { path: path.clone() } };
    // The small ids in a list are the app's data, the same for every user.
    if !in_list && (offer.is_telling() || names_id(&offer.name)) || offer.is_telling() && offers.len() < MOST_OFFERS {
        offers.extend((offers.len() < 2 * MOST_OFFERS).then_some(offer));
    }
}

/// Tokens in scripts, links and other attributes, each known by the word before it.
fn in_text(body: &str, known: &BTreeSet<&str>) -> Vec<ExtractionCandidate> {
    let wide =
        token::runs(body, token::is_wide).filter(|(_, run)| run.contains(['+', '/', '=']) && !run.starts_with('/'));
    let all = token::runs(body, token::is_narrow).map(|run| (run, false)).chain(wide.map(|run| (run, true)));
    let offer = |((at, value), is_wide): ((usize, &str), bool)| {
        let before = &body[..at];
        let marks = before.bytes().rev().take(8).take_while(|c| c.is_ascii_punctuation() || *c == b' ').count();
        let word =
            before[..at - marks].bytes().rev().take(24).take_while(|c| c.is_ascii_alphabetic() || *c == b'_').count();
        let lead = &before[at - marks - word..];
        let is_named = value.len() >= SHORTEST / 2 && word > 0 && names_token(lead) && lead.ends_with(['"', '\'']);
        if word == 0 || !(is_named || looks_random(value)) || known.contains(value) || value.len() > 8192 {
            return None;
        }
        let (within, class): (fn(char) -> bool, _) =
            if is_wide { (token::is_wide, r"[\w.+/=-]") } else { (token::is_narrow, r"[\w.-]") };
        let least = if value.len() < SHORTEST { SHORTEST / 2 } else { SHORTEST };
        let is_match = |rest: &&str| rest.chars().take(least).filter(|c| within(*c)).count() == least;
        let index = before.split(lead).skip(1).filter(is_match).count();
        let pattern = format!("{}({class}{{{least},}})", literal(lead));
        Some(ExtractionCandidate { name: lead.into(), value: value.into(), source: Source::Text { pattern, index } })
    };
    // Counting the matches before a token takes as long as the text, so a long text gets fewer.
    let most = (100_000_000 / body.len().max(1)).min(MOST_OFFERS);
    all.filter(|((_, run), _)| run.len() >= SHORTEST / 2).filter_map(offer).take(most).collect()
}

pub fn in_body(body: &str) -> Vec<ExtractionCandidate> {
    let mut offers = Vec::new();
    match reenact_model::json::parse(body, reenact_model::Code::InvalidRequest) {
        Ok(value) => in_json(&value, &mut Vec::new(), &mut offers),
        Err(_) if looks_random(body.trim()) => {
            let source = Source::Text { pattern: r"(\S+)".into(), index: 0 };
            return vec![ExtractionCandidate { name: "token".into(), value: body.trim().into(), source }];
        }
        Err(_) => offers = in_html(body),
    }
    let loose = in_text(body, &offers.iter().map(|offer| offer.value.as_str()).collect());
    offers.extend(loose);
    offers
}

/// The ids and tokens in the address that a response points to.
fn in_location(location: &str) -> Vec<ExtractionCandidate> {
    let (path, query) = location.split_once(['?', '#']).unwrap_or((location, ""));
    let path = path.split_once("//").map_or(path, |(_, rest)| rest.find('/').map_or("", |at| &rest[at..]));
    let segments: Vec<&str> = path.split('/').take(MOST_OFFERS).collect();
    let varies = |segment: &str| segment.contains(|c: char| c.is_ascii_digit()) || looks_random(segment);
    let in_path = segments.iter().enumerate().filter(|(_, segment)| varies(segment)).map(|(at, segment)| {
        let steady = |earlier: &&str| if varies(earlier) { "[^/]+/".into() } else { literal(earlier) + "/" };
        let pattern = segments[..at].iter().map(steady).collect::<String>() + "([^/?#]+)";
        let owner = segments[..at].iter().rev().find(|earlier| !varies(earlier)).unwrap_or(&"");
        ExtractionCandidate {
            name: format!("{owner} id"),
            value: token::decoded(segment),
            source: Source::Location { pattern },
        }
    });
    let in_query =
        query.split(['&', '#']).filter_map(|part| part.split_once('=')).map(|(name, value)| ExtractionCandidate {
            name: name.into(),
            value: token::decoded(value),
            source: Source::Location { pattern: format!("[?&#]{}=([^&#]+)", literal(name)) },
        });
    let wanted = |offer: &ExtractionCandidate| {
        offer.is_telling() || names_id(&offer.name) || varies(&offer.value) && !offer.value.contains('/')
    };
    in_path.chain(in_query.filter(wanted).take(MOST_OFFERS)).collect()
}

/// The names are in lower case.
pub fn in_headers(headers: &BTreeMap<String, String>) -> Vec<ExtractionCandidate> {
    let whole = headers.iter().filter(|(name, _)| !["set-cookie", "location"].contains(&name.as_str()));
    let whole = whole.map(|(name, value)| ExtractionCandidate {
        name: name.clone(),
        value: value.clone(),
        source: Source::Header { name: name.clone() },
    });
    let located = headers.get("location").map(|location| in_location(location)).unwrap_or_default();
    whole.filter(|offer| offer.is_telling() || offer.name == "etag").chain(located).collect()
}
