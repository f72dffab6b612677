//! The live protocol's messages: one JSON object each.

use crate::time;
use crate::wire::{MAX_MESSAGE_BYTES, is_topic_level, too_large};
use reenact_model::json::{self, Unknown, is_default};
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Error,
    Interrupt,
    SessionStart,
    SessionEnd,
    FlowControl,
    Ack,
    Heartbeat,
    ToolCallConfirmation,
    UserInput,
    ToolCallRequest,
    ToolCallResponse,
    ToolExecutionStatus,
    SessionState,
    MessageStart,
    MessageStop,
    ContentBlockStart,
    ContentBlockDelta,
    ContentBlockStop,
}

impl Type {
    /// 0 goes first, and needs no credit.
    pub fn priority(self) -> usize {
        match self {
            Self::Error | Self::Interrupt | Self::SessionStart | Self::SessionEnd => 0,
            Self::FlowControl | Self::Ack | Self::Heartbeat => 0,
            Self::ToolCallConfirmation | Self::UserInput => 1,
            Self::ToolCallRequest | Self::ToolCallResponse | Self::ToolExecutionStatus | Self::SessionState => 2,
            Self::MessageStart | Self::MessageStop => 3,
            Self::ContentBlockStart | Self::ContentBlockDelta | Self::ContentBlockStop => 3,
        }
    }

    /// The fields of `data` that it cannot do without, each with a test of its type.
    fn required(self) -> &'static [(&'static str, Test)] {
        match self {
            Self::ToolCallRequest => &[("call_id", Value::is_string), ("name", Value::is_string)],
            Self::ToolCallResponse | Self::ToolExecutionStatus => &[("call_id", Value::is_string)],
            Self::UserInput => &[("content", Value::is_string)],
            Self::FlowControl => &[("available_capacity", Value::is_u64)],
            Self::Ack => &[("seq", Value::is_u64)],
            Self::ContentBlockDelta => &[("delta", Value::is_object)],
            _ => &[],
        }
    }
}

type Test = fn(&Value) -> bool;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    ConnectionLost,
    ConnectionTimeout,
    ConnectionRefused,
    InvalidMessageFormat,
    MissingRequiredField,
    UnknownMessageType,
    ToolExecutionFailed,
    PermissionDenied,
    ResourceExhausted,
}

impl From<Code> for ErrorCode {
    fn from(code: Code) -> Self {
        match code {
            Code::Forbidden | Code::Rejected | Code::Expired => Self::PermissionDenied,
            Code::LimitExceeded => Self::ResourceExhausted,
            Code::NotConnected => Self::ConnectionRefused,
            _ => Self::ToolExecutionFailed,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    #[serde(rename = "type")]
    pub kind: Type,
    /// RFC 3339.
    pub timestamp: String,
    pub session_id: String,
    #[serde(default)]
    pub data: Unknown,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correlation_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ack_required: bool,
}

/// Why a line or a connection cannot be taken.
#[derive(Clone, Debug, PartialEq)]
pub struct LiveError {
    pub code: ErrorCode,
    pub message: String,
    /// What could be read of the line.
    pub session_id: Option<String>,
    pub correlation_id: Option<String>,
    /// The connection ends with it.
    pub fatal: bool,
}

impl LiveError {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), session_id: None, correlation_id: None, fatal: false }
    }

    pub fn data(&self) -> Value {
        let retriable = matches!(
            self.code,
            ErrorCode::ConnectionLost | ErrorCode::ConnectionTimeout | ErrorCode::ConnectionRefused
        );
        let severity = if self.fatal { "fatal" } else { "error" };
        json!({ "error_code": self.code, "message": self.message, "severity": severity, "retriable": retriable })
    }
}

impl From<Error> for LiveError {
    fn from(error: Error) -> Self {
        let code = if error == too_large() { ErrorCode::ResourceExhausted } else { ErrorCode::InvalidMessageFormat };
        Self::new(code, error.message)
    }
}

impl Message {
    /// `data` is an object.
    pub fn new(kind: Type, session: &str, data: Value, now: Timestamp) -> Self {
        let data = if let Value::Object(fields) = data { fields } else { Unknown::new() };
        let (timestamp, session_id) = (time::rfc3339(now), session.to_owned());
        Self { kind, timestamp, session_id, data, correlation_id: None, seq: None, ack_required: false }
    }

    /// A field of `data`, or null.
    pub fn get(&self, name: &str) -> &Value {
        self.data.get(name).unwrap_or(&Value::Null)
    }

    pub fn text(&self, name: &str) -> &str {
        self.get(name).as_str().unwrap_or_default()
    }

    pub fn line(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn read(line: &[u8]) -> Result<Self, LiveError> {
        if line.len() > MAX_MESSAGE_BYTES {
            return Err(too_large().into());
        }
        let text = std::str::from_utf8(line).map_err(|_| Error::new(Code::InvalidRequest, "The line is not UTF-8."))?;
        let value = json::parse(text, Code::InvalidRequest)?;
        let field = |name: &str| value[name].as_str().filter(|text| is_topic_level(text)).map(str::to_owned);
        let (session_id, correlation_id) = (field("session_id"), field("correlation_id"));
        Self::typed(value).map_err(|problem| LiveError { session_id, correlation_id, ..problem })
    }

    fn typed(value: Value) -> Result<Self, LiveError> {
        let invalid = |message: String| LiveError::new(ErrorCode::InvalidMessageFormat, message);
        let missing =
            |name: &str| LiveError::new(ErrorCode::MissingRequiredField, format!("The message has no {name}."));
        let Value::Object(mut fields) = value else { return Err(invalid("A message must be a JSON object.".into())) };
        fields.retain(|_, value| !value.is_null());
        let kind = fields.get("type").ok_or_else(|| missing("type"))?;
        if Type::deserialize(kind).is_err() {
            let message = format!("{} is not a type of message.", text::shorten(&kind.to_string(), 80));
            return Err(LiveError::new(ErrorCode::UnknownMessageType, message));
        }
        if let Some(name) = ["session_id", "timestamp"].into_iter().find(|name| !fields.contains_key(*name)) {
            return Err(missing(name));
        }
        // Nothing depends on the time of a message, so any way of writing it will do.
        fields
            .entry("timestamp")
            .and_modify(|time| *time = time.as_str().map_or_else(|| time.to_string(), str::to_owned).into());
        let message: Self = json::typed(fields.into(), Code::InvalidRequest)?;
        if !is_topic_level(&message.session_id) {
            return Err(invalid("session_id must have from 1 to 200 bytes, and no /, + or #.".into()));
        }
        for (name, fits) in message.kind.required() {
            match message.get(name) {
                Value::Null => return Err(missing(&format!("data.{name}"))),
                value if !fits(value) => return Err(invalid(format!("data.{name} has the wrong type."))),
                _ => {}
            }
        }
        let is_call = message.kind == Type::ToolCallRequest;
        if is_call && !matches!(message.get("args"), Value::Null | Value::Object(_)) {
            return Err(invalid("data.args must be an object.".into()));
        }
        if is_call && !(1..=200).contains(&message.text("call_id").chars().count()) {
            return Err(invalid("data.call_id must have from 1 to 200 characters.".into()));
        }
        Ok(message)
    }
}
