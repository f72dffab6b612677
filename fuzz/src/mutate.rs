//! Changes JSON and JSON Lines so that they stay JSON, since nearly every change to their bytes is a syntax error.

use fastrand::Rng;
use serde_json::{Deserializer, Value, json};
use std::collections::BTreeMap;

/// What means something in a template, a selector, an address, a file name or an exported language.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "{{", "}}", "{{NAME}}", "{{PASSWORD}}", "<NAME>", "${", "${name}", "${KEY_ENTER}", "{", "}", "\\", "\"", "'", "`",
    "\n", "\r", "\t", "\0", " ", "  ", "\u{a0}", "\u{2028}", "\u{feff}", "\u{ffff}", "é", "İ", "ß", "東", "🙂", "\u{301}",
    "/", "//", "..", ".", "?", "#", "&", "%", "=", ":", ",", "+", "-", "*", "|", "@", "<", ">", "[", "]", "(", ")",
    "http://", "https://a.test", "0", "1", "-1", "1e999", "4294967296", "99999999999999999999",
];

pub struct Mutator {
    words: Vec<String>,
    /// The values that the seeds have under each name.
    fields: BTreeMap<String, Vec<Value>>,
}

fn documents(bytes: &[u8]) -> Option<Vec<Value>> {
    Deserializer::from_slice(bytes).into_iter().collect::<Result<_, _>>().ok()
}

fn pick<'a, T>(items: &'a [T], rng: &mut Rng) -> &'a T {
    &items[rng.usize(..items.len())]
}

/// A value's share of the changes. Each part has about the same, however deep it lies.
fn weight(value: &Value) -> usize {
    match value {
        // The bare nesting of `fresh` has nothing to find.
        Value::Array(items) if items.first().is_some_and(|first| first[0].is_array()) => 1,
        Value::Array(items) => 2 + items.iter().map(weight).sum::<usize>(),
        Value::Object(fields) => 1 + fields.values().map(weight).sum::<usize>(),
        _ => 1,
    }
}

/// Keeps a few neighbours of each list, since short inputs run faster.
fn shorten(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Array(items) => {
            items.drain(..rng.usize(..=items.len().saturating_sub(2)));
            items.truncate(rng.usize(1..5));
            items.iter_mut().for_each(|item| shorten(item, rng));
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| shorten(field, rng)),
        _ => {}
    }
}

impl Mutator {
    /// `dictionary` is in libFuzzer's format: a quoted word on each line.
    pub fn new(dictionary: &str, seeds: impl Iterator<Item = Vec<u8>>) -> Self {
        let words = dictionary.lines().map(|line| line.trim_matches('"').to_owned()).collect();
        let mut mutator = Self { words, fields: BTreeMap::new() };
        seeds.for_each(|seed| mutator.learn("", &documents(&seed).expect("a seed is JSON").into()));
        mutator
    }

    fn learn(&mut self, name: &str, value: &Value) {
        let known = self.fields.entry(name.to_owned()).or_default();
        if !known.contains(value) {
            known.push(value.clone());
        }
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.learn(&format!("{name}[]"), item)),
            Value::Object(fields) => fields.iter().for_each(|(name, field)| self.learn(name, field)),
            _ => {}
        }
    }

    /// Nothing if the input is not JSON.
    pub fn mutate(&self, bytes: &[u8], seed: u32) -> Option<String> {
        let (mut all, rng) = (Value::from(documents(bytes)?), &mut Rng::with_seed(seed.into()));
        if rng.u8(..3) == 0 {
            shorten(&mut all, rng);
        }
        for _ in 0..rng.usize(1..6) {
            self.change("", &mut all, rng);
        }
        Some(all.as_array()?.iter().map(|document| format!("{document}\n")).collect())
    }

    fn change(&self, name: &str, value: &mut Value, rng: &mut Rng) {
        let mut place = rng.usize(..weight(value));
        let mut holds_place = |child: &Value| place.checked_sub(weight(child)).map(|rest| place = rest).is_none();
        let child = match value {
            Value::Array(items) => {
                items.iter_mut().find(|item| holds_place(item)).map(|item| (format!("{name}[]"), item))
            }
            Value::Object(fields) => {
                fields.iter_mut().find(|(_, field)| holds_place(field)).map(|(name, field)| (name.clone(), field))
            }
            _ => None,
        };
        if let Some((name, child)) = child {
            return self.change(&name, child, rng);
        }
        match value {
            _ if rng.u8(..5) == 0 => *value = self.fresh(name, rng),
            Value::Array(items) => {
                let at = rng.usize(..=items.len());
                match rng.u8(..5) {
                    0 => drop(items.drain(at..items.len().min(at + 1))),
                    1 | 2 if !items.is_empty() => items.insert(at, pick(items, rng).clone()),
                    _ => items.insert(at, self.fresh(&format!("{name}[]"), rng)),
                }
            }
            Value::Object(fields) => match rng.u8(..4) {
                0 => drop(rng.choice(fields.keys()).cloned().and_then(|name| fields.remove(&name))),
                1 => drop(fields.insert(self.word(rng).into(), self.fresh("", rng))),
                _ => {
                    let name = rng.choice(self.fields.keys()).expect("a name");
                    fields.insert(name.clone(), self.fresh(name, rng));
                }
            },
            Value::String(text) => {
                let cuts: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
                let (a, b) = (*pick(&cuts, rng), *pick(&cuts, rng));
                match rng.u8(..8) {
                    0 | 1 => *text = pick(&self.words, rng).clone(),
                    2 => text.truncate(a),
                    3 => text.replace_range(a.min(b)..a.max(b), self.word(rng)),
                    4 if text.len() < 200 => text.insert_str(a, &self.word(rng).repeat(rng.usize(..300))),
                    _ => text.insert_str(a, self.word(rng)),
                }
            }
            Value::Bool(flag) => *flag = !*flag,
            Value::Number(_) | Value::Null => *value = number(rng),
        }
    }

    fn word(&self, rng: &mut Rng) -> &str {
        if rng.bool() { pick::<&str>(AWKWARD, rng) } else { pick(&self.words, rng).as_str() }
    }

    /// Most often what a seed has under this name.
    fn fresh(&self, name: &str, rng: &mut Rng) -> Value {
        match (self.fields.get(name).filter(|_| !name.is_empty() && rng.u8(..4) > 0), rng.u8(..4)) {
            (Some(known), _) => pick(known, rng).clone(),
            (None, 0) => number(rng),
            (None, 1) => self.word(rng).into(),
            (None, 2) => pick(&[json!(null), json!(true), json!(""), json!([]), json!({})], rng).clone(),
            // Around the limit on nesting, which a reader may pass when it wraps what it keeps.
            (None, _) => (0..rng.usize(55..64)).fold(Value::Null, |inner, _| Value::Array(vec![inner])),
        }
    }
}

/// At or beside the edge of a type.
fn number(rng: &mut Rng) -> Value {
    let edge = u64::MAX >> pick(&[0, 1, 11, 32, 33, 48, 56], rng);
    match rng.u8(..5) {
        0 | 1 => rng.i8(-1..5).into(),
        2 => edge.wrapping_add_signed(rng.i64(-1..2)).into(),
        3 => (!(edge as i64)).into(),
        _ => (*pick(&[0.5, -0.0, 1e-300, 1e20, f64::MAX, f64::MIN], rng)).into(),
    }
}
