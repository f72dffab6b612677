//! An entry of the audit log in words, as the options page lists and filters it.

use reenact_model::json::as_text;
use reenact_model::text::{count, upper_first};
use serde_json::Value;

const STEPS_NAMED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub time: String,
    pub kind: &'static str,
    pub text: String,
}

fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(as_text).collect()
}

fn steps(entry: &Value) -> Option<String> {
    let all = texts(&entry["steps"]);
    let length = entry["length"].as_u64().map_or(all.len(), |length| length as usize);
    let more = length.checked_sub(STEPS_NAMED).filter(|more| *more > 0);
    let named = all.into_iter().take(STEPS_NAMED).chain(more.map(|more| count(more, "more step")));
    Some(named.collect::<Vec<_>>().join("; ")).filter(|words| !words.is_empty())
}

fn decision(entry: &Value) -> String {
    let text = |field: &str| entry[field].as_str().unwrap_or_default();
    match (text("by"), text("decision")) {
        ("policy", "ask") => "The policy asked you".into(),
        ("policy", "stop a download") => format!("The policy stopped a download from {}", text("origin")),
        ("policy", "run") => "The policy let it run".into(),
        (_, "run") => "It ran with your approval".into(),
        (_, "accept") if entry["steps"].is_array() => "You edited and accepted it".into(),
        (_, "accept") => "You accepted it".into(),
        (_, "reject") => "You rejected it".into(),
        (_, "save") => "You saved it as a test".into(),
        (_, "stop") => "You stopped all agents' work".into(),
        (_, "undo") => format!("You undid the last automatic work in tab {}", entry["tab"]),
        (_, "abort") => format!("You aborted the test {}", text("test")),
        (_, "interrupt") => "You interrupted the agent".into(),
        (by, other) => format!("The {by} decided: {other}"),
    }
}

fn sharing(entry: &Value) -> String {
    let tab = &entry["tab"];
    match (entry["revoked"].as_str(), entry["shared"].as_bool()) {
        (Some(site), _) => format!("You stopped sharing {site}"),
        (_, Some(true)) => format!("You shared tab {tab}, on {}", entry["origin"].as_str().unwrap_or_default()),
        (_, Some(false)) => format!("You stopped sharing tab {tab}"),
        _ if entry["taken_over"] == true => format!("You took over the agent's tab {tab}"),
        _ => format!("You shared {} for this session", texts(&entry["granted"]).join(", ")),
    }
}

/// An entry without `changes` holds only the sections that changed, as they were afterwards.
fn settings(entry: &Value) -> String {
    let sections =
        [("execution_policy", "what agents may do"), ("privacy", "what is published"), ("mqtt", "the broker")];
    match texts(&entry["changes"]).as_slice() {
        [] => {
            let changed = sections.into_iter().filter(|(field, _)| entry[field].is_object()).map(|(_, words)| words);
            format!("You changed {}", changed.collect::<Vec<_>>().join(" and "))
        }
        changes => changes.join("; "),
    }
}

impl Row {
    pub fn of(line: &str) -> Self {
        let entry: Value = serde_json::from_str(line).unwrap_or_default();
        let (kind, lead) = match entry["kind"].as_str().unwrap_or_default() {
            "proposal" => ("Request", None),
            "decision" => ("Decision", Some(decision(&entry))),
            "result" => ("Result", entry["status"].as_str().map(upper_first)),
            "policy" => ("Settings", Some(settings(&entry))),
            "sharing" => ("Sharing", Some(sharing(&entry))),
            "archive" => ("Archive", Some(format!("You archived the entries up to {}", entry["through"]["seq"]))),
            _ => ("Damaged", Some("This entry cannot be read".into())),
        };
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let parts = [
            lead,
            steps(&entry),
            text(&entry["reason"]),
            text(&entry["error"]["message"]),
            text(&entry["id"]).map(|id| format!("request {id}")),
            text(&entry["session"]).map(|session| format!("session {session}")),
        ];
        let words = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        Self { time: text(&entry["time"]).unwrap_or_default(), kind, text: words }
    }

    /// Whether it says every word of the query.
    pub fn matches(&self, query: &str) -> bool {
        let said = format!("{} {}", self.kind, self.text).to_lowercase();
        query.to_lowercase().split_whitespace().all(|word| said.contains(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::{Head, Kind};
    use reenact_model::time::Timestamp;
    use serde_json::json;

    fn row(kind: Kind, details: Value) -> Row {
        Row::of(&Head::default().append(kind, details, Timestamp::EPOCH))
    }

    #[test]
    fn the_filter_takes_what_a_row_says_and_not_its_hashes_or_field_names() {
        let refused =
            row(Kind::Result, json!({ "id": "r7", "status": "refused", "error": { "message": "Not shared." } }));
        assert_eq!(refused.text, "Refused · Not shared. · request r7");
        assert!(refused.matches("result REFUSED r7"));
        assert!(["0000", "prev", "check", "status"].iter().all(|word| !refused.matches(word)));
    }

    #[test]
    fn every_kind_says_what_changed() {
        let said = [
            row(Kind::Proposal, json!({ "steps": ["A", "B", "C", "D"], "length": 9 })),
            row(Kind::Sharing, json!({ "revoked": "http://shop.test" })),
            row(Kind::Sharing, json!({ "tab": 4, "shared": false })),
            row(Kind::Policy, json!({ "privacy": {}, "mqtt": {} })),
            row(Kind::Policy, json!({ "privacy": {}, "changes": ["Connect: on"] })),
        ];
        let expected = [
            "A; B; C; 6 more steps",
            "You stopped sharing http://shop.test",
            "You stopped sharing tab 4",
            "You changed what is published and the broker",
            "Connect: on",
        ];
        assert_eq!(said.map(|row| row.text), expected);
    }
}
