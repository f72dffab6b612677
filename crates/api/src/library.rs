//! How tests lie in storage and in a backup, and how the library is searched.
//!
//! A test is a header and its steps in chunks, each a JSON text under its own key, so that recording a step
//! rewrites little and a damaged entry spoils one test only.

use reenact_model::json::{self, Unknown};
use reenact_model::test::{Details, TestType, check_format};
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, Step, Test, version};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeSet;
use std::ops::Range;

const CHUNK: usize = 50;
const HEADER_PREFIX: &str = "test/";
const HISTORY_PREFIX: &str = "runs/";
const TRACE_PREFIX: &str = "trace/";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub details: Details,
    pub steps: usize,
    /// Milliseconds since the epoch.
    pub updated: Timestamp,
    /// The names in its calls, so that a flow's callers are found without reading any steps.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub calls: BTreeSet<String>,
}

pub fn header_key(id: &str) -> String {
    format!("{HEADER_PREFIX}{id}")
}

/// The id of the test whose header is under this key.
pub fn id_of(key: &str) -> Option<&str> {
    key.strip_prefix(HEADER_PREFIX)
}

fn chunk_key(id: &str, chunk: usize) -> String {
    format!("steps/{chunk}/{id}")
}

/// Whether a key holds any part of a test.
pub fn belongs_to(key: &str, id: &str) -> bool {
    let numbered = key.strip_prefix("steps/").or(key.strip_prefix(TRACE_PREFIX));
    let of_numbered = numbered.and_then(|rest| rest.split_once('/')).map(|(_, id)| id);
    id_of(key).or(key.strip_prefix(HISTORY_PREFIX)).or(of_numbered) == Some(id)
}

pub fn history_key(id: &str) -> String {
    format!("{HISTORY_PREFIX}{id}")
}

pub fn trace_key(id: &str, at: Timestamp) -> String {
    format!("{TRACE_PREFIX}{}/{id}", at.whole_ms())
}

/// The keys of the chunks that hold `steps` steps.
pub fn chunk_keys(id: &str, steps: usize) -> Vec<String> {
    (0..steps.min(reenact_model::test::MAX_STEPS).div_ceil(CHUNK)).map(|chunk| chunk_key(id, chunk)).collect()
}

fn text(value: &impl Serialize) -> Value {
    serde_json::to_string(value).unwrap_or_default().into()
}

impl Header {
    pub fn entry(&self) -> (String, Value) {
        (header_key(&self.details.id), text(self))
    }

    pub fn read(id: &str, stored: &Value) -> Result<Self, Error> {
        let value = json::parse(stored.as_str().unwrap_or_default(), Code::DamagedEntry).map_err(|_| damaged(id))?;
        check_format(value.pointer("/details/format"))?;
        serde_json::from_value(value).ok().filter(|header: &Self| header.details.id == id).ok_or_else(|| damaged(id))
    }
}

fn damaged(name: &str) -> Error {
    let advice = "Restore it from a backup, or delete it. No other test is affected.";
    Error::new(Code::DamagedEntry, format!("The stored test \"{name}\" is damaged. {advice}"))
}

/// Every step of a test, and none, as a range of changed steps.
pub const ALL_STEPS: Range<usize> = 0..usize::MAX;
pub const NO_STEPS: Range<usize> = usize::MAX..usize::MAX;

/// What to write for a test in which these steps changed.
pub fn entries(test: &Test, changed: Range<usize>, now: Timestamp) -> Unknown {
    let calls = if test.details.format > 1 { test.calls() } else { BTreeSet::new() };
    let header = Header { details: test.details.clone(), steps: test.steps.len(), updated: now, calls };
    let chunks = test.steps.chunks(CHUNK).enumerate().take(changed.end.div_ceil(CHUNK)).skip(changed.start / CHUNK);
    chunks.map(|(at, steps)| (chunk_key(&test.details.id, at), text(&steps))).chain([header.entry()]).collect()
}

/// Puts a test together from its header and the stored values of its `chunk_keys`.
pub fn assemble(header: Header, stored: &Unknown) -> Result<Test, Error> {
    let chunk = |key: &String| {
        let steps = serde_json::from_str::<Vec<Value>>(stored.get(key)?.as_str()?).ok()?;
        steps
            .into_iter()
            .map(|step| version::read_step(step, header.details.format).ok())
            .collect::<Option<Vec<Step>>>()
    };
    let chunks: Option<Vec<_>> = chunk_keys(&header.details.id, header.steps).iter().map(chunk).collect();
    match chunks.map(|chunks| chunks.into_iter().flatten().collect::<Vec<_>>()) {
        Some(steps) if steps.len() == header.steps => Ok(Test { details: header.details, steps }),
        _ => Err(damaged(&header.details.title)),
    }
}

/// A line of the library's list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub id: String,
    pub title: String,
    pub test_type: TestType,
    pub tags: Vec<String>,
    pub base_url: Option<String>,
    pub steps: usize,
    pub updated: Timestamp,
    /// It is a flow for other tests to call.
    #[serde(skip_serializing_if = "json::is_default")]
    pub shared: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub calls: BTreeSet<String>,
    /// Why the entry cannot be opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Summary {
    pub fn read(id: &str, stored: &Value) -> Self {
        match Header::read(id, stored) {
            Ok(Header {
                details: Details { id, title, test_type, tags, base_url, shared, .. },
                steps,
                updated,
                calls,
            }) => Self { id, title, test_type, tags, base_url, steps, updated, shared, calls, problem: None },
            Err(error) => {
                Self { id: id.to_owned(), title: id.to_owned(), problem: Some(error.message), ..Self::default() }
            }
        }
    }

    /// Whether every word of the query is in the title, a tag, the type or the base URL.
    pub fn matches(&self, query: &str) -> bool {
        let base = self.base_url.as_deref().unwrap_or_default();
        let all = format!("{} {} {} {base}", self.title, self.tags.join(" "), self.test_type.name()).to_lowercase();
        query.to_lowercase().split_whitespace().all(|word| all.contains(word))
    }
}

/// One line of a backup, which is JSON Lines: this version's settings, then a test on each line.
#[derive(Clone, Debug, PartialEq)]
pub enum BackupLine {
    Settings(Unknown),
    Test(Box<Test>),
}

fn portable(settings: &Unknown) -> Unknown {
    let keys = crate::settings::Settings::PORTABLE;
    settings.clone().into_iter().filter(|(key, _)| keys.contains(&key.as_str())).collect()
}

impl BackupLine {
    pub fn write(&self) -> String {
        let line = match self {
            Self::Settings(settings) => serde_json::json!({ "format": 1, "settings": portable(settings) }).to_string(),
            Self::Test(test) => serde_json::to_string(test).unwrap_or_default(),
        };
        line + "\n"
    }

    pub fn read(line: &str) -> Result<Self, Error> {
        let value = json::parse(line, Code::InvalidTest)?;
        check_format(value.get("format"))?;
        match (value.get("settings"), value.get("steps")) {
            (Some(Value::Object(settings)), None) => Ok(Self::Settings(portable(settings))),
            _ => Test::read(value).map(|test| Self::Test(Box::new(test))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test_of(steps: usize) -> Test {
        let mut test =
            Test { steps: (0..steps).map(|at| Step::navigate(format!("/{at}"))).collect(), ..Test::default() };
        test.details.id = "a/b".into();
        test.details.tags = vec!["Billing".into()];
        test
    }

    fn open(stored: &Unknown) -> Result<Test, Error> {
        assemble(Header::read("a/b", &stored["test/a/b"])?, stored)
    }

    #[test]
    fn a_new_step_rewrites_one_chunk() {
        let mut stored = entries(&test_of(9_999), ALL_STEPS, Timestamp::EPOCH);
        let update = entries(&test_of(10_000), 9_999..usize::MAX, Timestamp(1.0));
        assert_eq!(update.len(), 2);
        assert_eq!(entries(&test_of(10_000), 49..51, Timestamp(1.0)).len(), 3);
        stored.extend(update);
        assert_eq!(open(&stored).unwrap(), test_of(10_000));
        assert!(stored.keys().all(|key| belongs_to(key, "a/b") && !belongs_to(key, "b")));
    }

    #[test]
    fn damage_is_named_and_never_opens_as_a_shorter_test() {
        for (key, value) in [("steps/1/a/b", "[{"), ("steps/0/a/b", "[]"), ("test/a/b", "7")] {
            let mut stored = entries(&test_of(60), ALL_STEPS, Timestamp::EPOCH);
            stored.insert(key.into(), value.into());
            assert_eq!(open(&stored).unwrap_err().code, Code::DamagedEntry, "{key}");
        }
        assert!(Summary::read("x", &Value::Null).problem.unwrap().contains("damaged"));
    }

    #[test]
    fn search_needs_every_word() {
        let summary = Summary::read("a/b", &entries(&test_of(1), ALL_STEPS, Timestamp::EPOCH)["test/a/b"]);
        assert!(summary.matches("billing UNTITLED") && summary.matches("") && !summary.matches("billing smoke"));
    }

    #[test]
    fn backup_lines_come_back() {
        for line in [BackupLine::Settings(Unknown::new()), BackupLine::Test(Box::new(test_of(2)))] {
            assert_eq!(BackupLine::read(&line.write()).unwrap(), line);
        }
        assert_eq!(BackupLine::read(r#"{"format":9,"settings":{}}"#).unwrap_err().code, Code::NewerFormat);
    }
}
