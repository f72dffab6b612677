//! The text that a person pastes into a bug report. It holds no secret, no test, and of an address only the origin.

use crate::reply::{ConnectionState, State};
use crate::settings::Settings;
use reenact_model::text::shorten;
use reenact_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub const MOST_LOG_LINES: usize = 200;
const LONGEST_MESSAGE: usize = 400;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogLine {
    /// Milliseconds since the epoch.
    time: Timestamp,
    level: String,
    message: String,
}

impl LogLine {
    pub fn new(time: Timestamp, level: &str, message: &str) -> Self {
        let words: Vec<String> = message.split_whitespace().map(cut_to_origin).collect();
        Self { time, level: level.to_owned(), message: shorten(&words.join(" "), LONGEST_MESSAGE) }
    }
}

/// An address may hold a password before its host, and a token anywhere after it.
fn cut_to_origin(word: &str) -> String {
    let Some((scheme, rest)) = word.split_once("://") else { return word.to_owned() };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    format!("{scheme}://{}", authority.rsplit('@').next().unwrap_or_default())
}

pub struct Diagnostics<'a> {
    pub now: Timestamp,
    pub user_agent: &'a str,
    pub state: State,
    pub connection: ConnectionState,
    pub settings: &'a Settings,
    pub log: &'a [LogLine],
}

impl Diagnostics<'_> {
    pub fn text(&self) -> String {
        let mut lines = vec![
            format!("Reenact {}", env!("CARGO_PKG_VERSION")),
            format!("Browser: {}", self.user_agent),
            format!("State: {}", json!(self.state)),
            format!("Broker: {}", json!(self.connection)),
            format!("Agents' mode: {}", json!(self.settings.execution_policy.mode)),
            format!("Locators: {}", json!(self.settings.locators)),
            format!("Log: {}", reenact_model::text::count(self.log.len(), "line")),
        ];
        let written =
            |line: &LogLine| format!("{:.1} s ago {} {}", (self.now - line.time) / 1000.0, line.level, line.message);
        lines.extend(self.log.iter().map(written));
        lines.join("\n") + "\n"
    }
}

#[test]
fn a_log_line_keeps_only_the_origin_of_an_address() {
    let line = LogLine::new(
        Timestamp::EPOCH,
        "WARN",
        "Cannot access url \"https://ada:hunter2@shop.test/reset/abc?token=1#x\".\nTry ws://b.test:9?p=1",
    );
    assert_eq!(line.message, "Cannot access url \"https://shop.test Try ws://b.test:9");
}
