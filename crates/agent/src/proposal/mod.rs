//! Turns a remote request, from whichever road it came, into a `Proposal`.

mod commands;
mod steps;

use super::command::{Command, Opening, PlayOptions};
use super::wire::{Envelope, Meta, Time};
use crate::time;
use reenact_model::classification::Classification;
use reenact_model::step::Scalar;
use reenact_model::test::{Origin, TestType};
use reenact_model::text::sha256;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, Test, json, text};
use reenact_protocol::outline::REF_PREFIX;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// A request sent longer ago than this, or this far in the future, waits for the person.
const FRESH_MS: f64 = 5.0 * 60_000.0;
const LONGEST_ID: usize = 200;

/// Where the answers to a request go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub id: String,
    /// The live session, for a tool call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Command,
    Suggestion,
    Plan,
    Assertions,
    Run,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub route: Route,
    /// Of its content, to tell a repeat from another request under the same id.
    pub digest: String,
    pub kind: Kind,
    /// The sender's claim, then what the content raises it to.
    pub types: Vec<TestType>,
    pub meta: Meta,
    /// Why it may be an old message, if it may.
    pub stale: Option<String>,
    pub work: Work,
    /// Values for variables. They may be secrets, so they are not stored with the rest.
    #[serde(skip)]
    pub values: BTreeMap<String, Scalar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Play(Box<Play>),
    /// A test to play that has yet to be read from the library; the current one if there is no id.
    Stored {
        id: Option<String>,
        options: PlayOptions,
    },
    Command(Command),
    /// Metadata for the current test. Nothing runs, and only the person can take it in.
    Classify(Box<Classification>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Play {
    pub test: Test,
    /// It comes from the person's library, under the id in its details.
    pub stored: bool,
    pub options: PlayOptions,
    /// It opens a tab of its own.
    pub new_tab: bool,
    /// For `openUrl`.
    pub opening: Option<Opening>,
    /// The person gave values on its card. They meant them for the site that it showed, whatever the sender declares.
    pub answered: bool,
    /// The steps before this one have run already.
    pub from: usize,
    /// The names of those of its flows that come from the person's library.
    #[serde(default)]
    pub library_flows: BTreeSet<String>,
    /// The library has been searched for its flows.
    #[serde(default)]
    pub is_linked: bool,
}

#[derive(Debug)]
pub enum Request {
    Propose(Box<Proposal>),
    Cancel(String),
    /// What the extension itself says on a two-way topic.
    Ignore,
}

/// A message that cannot be taken, with its id if it has one.
#[derive(Debug)]
pub struct Malformed {
    pub id: Option<String>,
    pub error: Error,
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidRequest, message)
}

/// Reads a message from one of the request topics.
pub fn read(payload: &[u8], retained: bool, now: Timestamp) -> Result<Request, Malformed> {
    let text = std::str::from_utf8(payload).map_err(|_| invalid("The message is not UTF-8."));
    let value =
        text.and_then(|text| json::parse(text, Code::InvalidRequest)).map_err(|error| Malformed { id: None, error })?;
    let id = value.get("id").and_then(Value::as_str).map(|id| text::shorten(id, LONGEST_ID));
    request(value, retained, now).map_err(|error| Malformed { id, error })
}

fn request(value: Value, retained: bool, now: Timestamp) -> Result<Request, Error> {
    let kind = match value.get("type").and_then(Value::as_str) {
        _ if !value.is_object() => return Err(invalid("The message must be a JSON object.")),
        Some("command") => Kind::Command,
        Some("suggestion") => Kind::Suggestion,
        Some("plan") => Kind::Plan,
        Some("assertions") => Kind::Assertions,
        Some("run") => Kind::Run,
        Some("execution") => return Ok(Request::Ignore),
        Some("cancel") => return json::typed(value, Code::InvalidRequest).map(|Route { id, .. }| Request::Cancel(id)),
        _ => {
            return Err(invalid("Could not read type: expected command, suggestion, plan, assertions, run or cancel."));
        }
    };
    Ok(Request::Propose(Box::new(Proposal::new(kind, value, retained, now)?)))
}

/// Reads a tool call of the live protocol or MCP.
pub fn call(
    route: Route,
    name: &str,
    mut arguments: json::Unknown,
    retained: bool,
    now: Timestamp,
) -> Result<Proposal, Error> {
    let mut message = json!({ "id": route.id });
    for field in ["test_type", "explain", "confidence", "meta"] {
        message[field] = arguments.shift_remove(field).unwrap_or_default();
    }
    arguments.insert("action".into(), name.into());
    message["command"] = arguments.into();
    Proposal::new(Kind::Command, message, retained, now).map(|proposal| Proposal { route, ..proposal })
}

/// The types that a message's content makes it, whatever it claims.
fn raised(fields: &json::Unknown) -> impl Iterator<Item = TestType> {
    let signs = [("chaos_config", TestType::Chaos), ("load_profile", TestType::Load)];
    signs
        .into_iter()
        .filter(|(field, _)| fields.get(*field).is_some_and(|value| !value.is_null()))
        .map(|(_, kind)| kind)
}

fn staleness(sent: Option<Time>, now: Timestamp) -> Result<Option<String>, Error> {
    let sent = match sent {
        None => return Ok(None),
        Some(Time::Milliseconds(ms)) => Timestamp(ms),
        Some(Time::Text(text)) => {
            time::parse(&text).ok_or_else(|| invalid("Could not read time: it is not RFC 3339."))?
        }
    };
    Ok(((now - sent).abs() > FRESH_MS).then(|| "Its time is more than five minutes off.".into()))
}

impl Proposal {
    fn new(kind: Kind, mut message: Value, retained: bool, now: Timestamp) -> Result<Self, Error> {
        let envelope: Envelope = json::typed(message.clone(), Code::InvalidRequest)?;
        if !(1..=LONGEST_ID).contains(&envelope.id.chars().count()) {
            return Err(invalid("Could not read id: it must have from 1 to 200 characters."));
        }
        message["time"] = Value::Null;
        let mut sorted = message.clone();
        sorted.sort_all_objects();
        let objects = [&message, &message["command"]].into_iter().filter_map(Value::as_object);
        let types = std::iter::once(envelope.test_type.unwrap_or_default()).chain(objects.flat_map(raised)).collect();
        let mut meta = envelope.meta.unwrap_or(envelope.own_meta);
        meta.explain = meta.explain.map(|explain| text::shorten(&explain, 2000));
        let work = match kind {
            Kind::Command => commands::work(message["command"].take())?,
            Kind::Run => {
                let id =
                    message["test_id"].as_str().ok_or_else(|| invalid("Could not read test_id: expected text."))?;
                Work::Stored { id: Some(id.to_owned()), options: options(&mut message)? }
            }
            Kind::Assertions if !message["assertions"].is_array() => {
                return Err(invalid("Could not read assertions: expected a list."));
            }
            Kind::Suggestion if is_classification(&message) => {
                let mut proposed = classification(message)?;
                proposed.confidence = meta.confidence;
                proposed.reasons.extend(meta.explain.clone());
                Work::Classify(Box::new(proposed))
            }
            Kind::Assertions | Kind::Suggestion | Kind::Plan => {
                if kind == Kind::Assertions {
                    message["steps"] = json!([]);
                }
                let options = options(&mut message)?;
                Work::Play(Box::new(Play::new(sent_test(message)?, options, kind == Kind::Plan)))
            }
        };
        let is_replay = matches!(&work, Work::Stored { .. }) || sorted["command"]["action"] == "replay";
        let mut proposal = Self {
            route: Route { id: envelope.id, session: None },
            digest: sha256(sorted.to_string().as_bytes())[..32].to_owned(),
            kind: if is_replay { Kind::Run } else { kind },
            types,
            meta,
            stale: staleness(envelope.time, now)?
                .or(retained.then(|| "The broker kept it from some earlier time.".into())),
            work: Work::Command(Command::GetTestStatus),
            values: BTreeMap::new(),
        };
        proposal.set_work(work);
        Ok(proposal)
    }

    /// Work can raise the proposal's type and never lowers it.
    pub fn set_work(&mut self, mut work: Work) {
        if let Work::Play(play) = &work {
            let details = &play.test.details;
            let own = Some(details.test_type).filter(|kind| *kind != TestType::default());
            let chaos = details.chaos_config.as_ref().map(|_| TestType::Chaos);
            self.types
                .extend(own.into_iter().chain(chaos).chain(details.load_profile.as_ref().map(|_| TestType::Load)));
        }
        let options = match &mut work {
            Work::Play(play) => Some(&mut play.options),
            Work::Stored { options, .. } => Some(options),
            Work::Command(_) | Work::Classify(_) => None,
        };
        self.values.extend(options.into_iter().flat_map(|options| std::mem::take(&mut options.values)));
        self.types.dedup();
        self.work = work;
    }

    /// Puts the test from the library in the place of its id: its type is then a fact, not a claim. For a test that
    /// was sent, `test` is the same with its flows.
    pub fn load(&mut self, test: Test) {
        if let Work::Stored { options, .. } = &self.work {
            if self.types == [TestType::default()] {
                self.types = vec![test.details.test_type];
            }
            let library_flows = test.details.flows.keys().cloned().collect();
            let play = Play { stored: true, library_flows, is_linked: true, ..Play::new(test, options.clone(), true) };
            self.set_work(Work::Play(Box::new(play)));
        } else if let Work::Play(sent) = &self.work {
            let linked = test.details.flows.keys().filter(|name| !sent.test.details.flows.contains_key(*name));
            let library_flows = linked.chain(&sent.library_flows).cloned().collect();
            let is_whole = matches!(self.kind, Kind::Plan | Kind::Run);
            let Play { test, new_tab, .. } = Play::new(test, sent.options.clone(), is_whole);
            self.set_work(Work::Play(Box::new(Play {
                test,
                new_tab,
                library_flows,
                is_linked: true,
                ..*sent.clone()
            })));
        }
    }

    pub fn play(&self) -> Option<&Play> {
        if let Work::Play(play) = &self.work { Some(play) } else { None }
    }

    /// The type to file it under.
    pub fn test_type(&self) -> TestType {
        self.types.last().copied().unwrap_or_default()
    }
}

impl Play {
    /// With `whole`, a test that says where it starts gets a tab of its own, unless it is given one.
    fn new(test: Test, options: PlayOptions, whole: bool) -> Self {
        let mut play = Self { test, options, ..Self::default() };
        play.new_tab = whole && play.options.tab_id.is_none() && play.opens_own_page();
        play
    }

    /// Whether the library must be read before the gate can see all its steps.
    pub fn lacks_flows(&self) -> bool {
        !self.is_linked && self.test.details.format > 1 && !self.test.unlinked_calls().is_empty()
    }
}

fn take_fields(message: &mut Value, names: &[&str]) -> json::Unknown {
    names.iter().filter_map(|name| message.as_object_mut()?.shift_remove_entry(*name)).collect()
}

fn read_options(mut given: json::Unknown) -> Result<PlayOptions, Error> {
    given.retain(|_, value| !value.is_null());
    json::typed(given.into(), Code::InvalidRequest)
}

/// Takes the options out of a message. Its `variables` may be values, or declarations as in a test file.
fn options(message: &mut Value) -> Result<PlayOptions, Error> {
    let names = [
        "tabId",
        "tab_id",
        "timeoutMs",
        "values",
        "secretSites",
        "screenshot",
        "learnEffects",
        "updateBaselines",
        "settle",
    ];
    let mut given = take_fields(message, &names);
    if message["variables"].as_object().is_some_and(|all| !all.values().any(Value::is_object)) {
        given.extend(take_fields(message, &["variables"]).into_values().map(|values| ("values".to_owned(), values)));
    }
    read_options(given)
}

/// A suggestion that has metadata and no steps.
fn is_classification(message: &Value) -> bool {
    let has = |field: &str| !message[field].is_null();
    (!has("steps") || (message["steps"] == json!([]) && !has("assertions")))
        && ["test_type", "title", "tags", "priority", "intent", "assertions"].into_iter().any(has)
}

pub(super) fn classification(mut message: Value) -> Result<Classification, Error> {
    let (has_title, has_type) = (message["title"].is_string(), message["test_type"].is_string());
    message["steps"] = json!([]);
    let mut proposed = Classification::of(&sent_test(message)?.details);
    (proposed.title, proposed.test_type) =
        (proposed.title.filter(|_| has_title), proposed.test_type.filter(|_| has_type));
    if proposed.assertions.iter().any(|made| made.path.as_ref().is_some_and(|path| path.starts_with(REF_PREFIX))) {
        return Err(invalid("Could not read assertions: a ref does not outlast its page. Give a path."));
    }
    Ok(proposed)
}

pub(crate) fn sent_test(mut message: Value) -> Result<Test, Error> {
    if let Some(fields) = message.as_object_mut() {
        fields.retain(|name, value| {
            !["type", "id", "time", "meta", "explain"].contains(&name.as_str()) && !value.is_null()
        });
        let lists =
            fields.iter_mut().filter(|(name, _)| ["setup", "steps", "assertions", "teardown"].contains(&name.as_str()));
        lists.filter_map(|(_, list)| list.as_array_mut()).flatten().for_each(steps::spell_out);
    }
    let mut test = anonymous(Test::read(message)?);
    test.details.origin.get_or_insert(Origin::LlmSuggested);
    Ok(test)
}

/// An id would pass it off as the stored test that has it.
fn anonymous(mut test: Test) -> Test {
    test.details.id.clear();
    test.details.flows.values_mut().for_each(|flow| flow.details.id.clear());
    test
}
