//! The MQTT topics, and the messages on them. The JSON Schemas in docs/schemas come from these types.

use super::command::{Command, PlayOptions};
use reenact_model::id::TabId;
use reenact_model::json::Unknown;
use reenact_model::scan::Control;
use reenact_model::test::{ClosingAssertion, TestType};
use reenact_model::{Code, Error, Step, Test};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const MAX_MESSAGE_BYTES: usize = 16 * 1024 * 1024;

pub const ACTIONS: &str = "actions";
pub const ASSERTIONS: &str = "assertions";
pub const CONTROL: &str = "control";
pub const EVENTS: &str = "events";
pub const EXECUTIONS: &str = "executions";
pub const PLANS: &str = "plans";
pub const SNAPSHOTS: &str = "dom_snapshot";
pub const STATUS: &str = "status";
pub const SUGGESTIONS: &str = "suggestions";
/// What the extension subscribes to, under `{prefix}/{clientId}/`.
pub const INBOUND: [&str; 6] = [CONTROL, SUGGESTIONS, PLANS, ASSERTIONS, EXECUTIONS, "live/+/in"];

/// Under `{prefix}/`. Any message on it has each browser publish its status again, since some brokers send no retained
/// message to a wildcard.
pub const ROLL_CALL: &str = "roll-call";
/// A browser with a dot in its client id also publishes that id here. To RabbitMQ a dot is a slash, which `+` does not
/// match.
pub const ROLL_CALL_ANSWER: &str = "roll-call/answer";

/// The rest of a topic that begins with `start`. RabbitMQ delivers each dot as a slash.
pub fn topic_below<'a>(topic: &'a str, start: &str) -> Option<&'a str> {
    let (head, rest) = topic.split_at_checked(start.len())?;
    head.bytes().zip(start.bytes()).all(|(got, wanted)| got == wanted || (got, wanted) == (b'/', b'.')).then_some(rest)
}

pub fn too_large() -> Error {
    Error::new(Code::LimitExceeded, "The message is larger than the limit of 16 MiB.")
}

/// Whether a text can be one level of a topic.
pub fn is_topic_level(text: &str) -> bool {
    (1..=200).contains(&text.len())
        && !text.contains(|c: char| c.is_control() || "/+#".contains(c) || c > '\u{fdcf}' && c <= '\u{ffff}')
}

/// What every request has.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Envelope {
    /// Unique for each request: an id runs at most once.
    pub id: String,
    /// When it was sent: milliseconds since the epoch, or RFC 3339.
    pub time: Option<Time>,
    pub test_type: Option<TestType>,
    pub meta: Option<Meta>,
    #[serde(flatten)]
    pub own_meta: Meta,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected milliseconds since the epoch, or an RFC 3339 time")]
pub enum Time {
    Milliseconds(f64),
    Text(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Meta {
    pub explain: Option<String>,
    pub confidence: Option<f64>,
}

/// A message to the extension. This type gives the schema; `proposal` reads the parts one by one, so that an error
/// can name its field.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Inbound {
    /// On `control`.
    Command {
        #[serde(flatten)]
        envelope: Envelope,
        command: Box<Order>,
    },
    /// On `control`: withdraws a card, or stops the work.
    Cancel {
        id: String,
    },
    /// On `suggestions`.
    Suggestion(Box<Suggested>),
    /// On `plans`.
    Plan(Box<Sequence>),
    /// On `assertions`.
    Assertions {
        #[serde(flatten)]
        envelope: Envelope,
        assertions: Vec<ClosingAssertion>,
    },
    /// On `executions`.
    Run {
        #[serde(flatten)]
        envelope: Envelope,
        test_id: String,
        #[serde(flatten)]
        options: PlayOptions,
    },
    Part(super::parts::Part),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Suggested {
    Steps(Box<Sequence>),
    /// Without steps, it proposes metadata for the current test.
    Metadata {
        #[serde(flatten)]
        envelope: Envelope,
        #[serde(flatten)]
        classification: Box<reenact_model::classification::Classification>,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Order {
    Command(Command),
    Step {
        #[serde(flatten)]
        step: Box<Step>,
        /// From a snapshot, in place of `path`.
        r#ref: Option<String>,
        #[serde(flatten)]
        options: PlayOptions,
    },
}

#[derive(Deserialize, JsonSchema)]
pub struct Sequence {
    #[serde(flatten)]
    pub test: Test,
    #[serde(flatten)]
    pub envelope: Envelope,
    #[serde(flatten)]
    pub options: PlayOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    Executed,
    Failed,
    /// By the person.
    Rejected,
    /// By validation or the policy.
    Refused,
}

/// An error, with whatever more there is to say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Fault")]
pub struct WireError {
    pub code: Code,
    pub message: String,
    #[serde(flatten)]
    pub details: Box<Unknown>,
}

impl From<Error> for WireError {
    fn from(Error { code, message, .. }: Error) -> Self {
        Self { code, message, details: Box::default() }
    }
}

impl WireError {
    pub fn with(mut self, name: &str, value: Value) -> Self {
        self.details.insert(name.into(), value);
        self
    }
}

/// How a request stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<WireError>,
}

impl Report {
    pub fn of(outcome: Result<Value, impl Into<WireError>>) -> Self {
        match outcome {
            Ok(result) => Self { status: Status::Executed, result: Some(result), error: None },
            Err(error) => Self::ended(Status::Failed, error),
        }
    }

    pub fn ended(status: Status, error: impl Into<WireError>) -> Self {
        Self { status, result: None, error: Some(error.into()) }
    }

    pub fn pending(result: Option<Value>) -> Self {
        Self { status: Status::Pending, result, error: None }
    }
}

/// A recorded step as the `events` topic tells it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Event {
    /// The kind of element, such as `text`, `button`, `a` or `select`; `url` for an address.
    #[serde(rename = "type")]
    pub kind: String,
    /// `click`, `change`, `keydown`, `navigate`, or else the step's action.
    pub trigger: String,
    pub path: String,
    pub value: Value,
    /// The page's title.
    pub title: String,
}

/// A message from the extension.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outbound {
    /// On `events`.
    Event {
        id: String,
        time: u64,
        event: Event,
    },
    /// On `events`.
    Scan {
        id: String,
        time: u64,
        url: String,
        title: String,
        scripts: Vec<Control>,
    },
    /// On `dom_snapshot`.
    DomSnapshot {
        id: String,
        time: u64,
        #[serde(rename = "tabId")]
        tab_id: TabId,
        url: String,
        title: String,
        outline: String,
        locators: Vec<Control>,
    },
    /// On `plans`.
    Plan(Box<Test>),
    /// On `assertions`.
    Assertions {
        id: String,
        assertions: Vec<ClosingAssertion>,
    },
    /// On `actions`. The `id` is null if the request had none.
    Result {
        id: Option<String>,
        #[serde(flatten)]
        report: Report,
    },
    /// On `executions`: `started`, `progress`, `passed`, `failed` or `timeout_warning`.
    Execution {
        id: String,
        status: String,
        #[serde(flatten)]
        details: Unknown,
    },
    Part(super::parts::Part),
}

impl Outbound {
    /// `details` is an object. Its `status` is the message's.
    pub fn execution(id: &str, details: Value) -> Self {
        let mut details = if let Value::Object(fields) = details { fields } else { Unknown::new() };
        let status = details.shift_remove("status").and_then(|status| status.as_str().map(str::to_owned));
        Self::Execution { id: id.to_owned(), status: status.unwrap_or_default(), details }
    }

    pub fn topic(&self) -> &'static str {
        match self {
            Self::Event { .. } | Self::Scan { .. } => EVENTS,
            Self::DomSnapshot { .. } => SNAPSHOTS,
            Self::Plan(_) => PLANS,
            Self::Assertions { .. } => ASSERTIONS,
            Self::Result { .. } | Self::Part(_) => ACTIONS,
            Self::Execution { .. } => EXECUTIONS,
        }
    }
}

/// Retained on `status`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Presence {
    pub online: bool,
    pub version: String,
}
