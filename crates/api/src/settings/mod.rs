//! The person's settings. Each field is stored under its own name in `chrome.storage.local`.

mod changes;

use reenact_agent::broker::Broker;
use reenact_agent::policy::Policy;
use reenact_agent::privacy::Privacy;
use reenact_model::format::{Format, Options};
use reenact_model::locator::strategy::Ranking;
use reenact_model::{Code, Error, json};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The file that `reenact run` puts into the copy of the extension that it launches. See `Policy::is_test_runner`.
pub const TEST_RUNNER_MARK: &str = "test-runner";
/// The file that makes a launched browser disposable. It holds the storage state that the browser was launched with.
pub const DISPOSABLE_MARK: &str = "disposable.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub locators: Ranking,
    pub export: ExportSettings,
    pub recording: RecordingSettings,
    pub execution_policy: Policy,
    pub mqtt: Broker,
    pub privacy: Privacy,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExportSettings {
    pub format: Format,
    #[serde(flatten)]
    pub options: Options,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordingSettings {
    /// The type that a new recording has.
    pub default_type: reenact_model::test::TestType,
}

impl Settings {
    pub const KEYS: [&str; 6] = ["locators", "export", "recording", "execution_policy", "mqtt", "privacy"];
    /// What a backup holds. A file is no place for a password, and restoring one must not let agents in.
    pub const PORTABLE: [&str; 3] = ["locators", "export", "recording"];

    /// These settings with some changed. A section that is an object keeps the fields that are not given.
    pub fn with(&self, changes: &json::Unknown) -> Result<Self, Error> {
        let mut all = serde_json::to_value(self).unwrap_or_default();
        for (key, change) in changes {
            match (all.get_mut(key), change) {
                (Some(Value::Object(section)), Value::Object(fields)) => section.extend(fields.clone()),
                (Some(section), _) => *section = change.clone(),
                (None, _) => {}
            }
        }
        let mut settings: Self = json::typed(all, Code::InvalidRequest)?;
        settings.execution_policy.is_test_runner = self.execution_policy.is_test_runner;
        settings.execution_policy.is_disposable = self.execution_policy.is_disposable;
        settings.execution_policy.tidy()?;
        settings.mqtt.check().map(|()| settings)
    }

    /// What the audit log says of a change from `before`, if it concerns agents. Never the password.
    pub fn audited_change(&self, before: &Self) -> Option<Value> {
        let mqtt = Broker { password: self.mqtt.password.as_ref().map(|_| "***".into()), ..self.mqtt.clone() };
        let mut change = serde_json::json!({
            "execution_policy": (self.execution_policy != before.execution_policy).then_some(&self.execution_policy),
            "privacy": (self.privacy != before.privacy).then_some(self.privacy),
            "mqtt": (self.mqtt != before.mqtt).then_some(mqtt),
        });
        let is_audited = change.as_object()?.values().any(|section| !section.is_null());
        change["changes"] = changes::in_words(before, self).into();
        is_audited.then_some(change)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn change(settings: &Settings, changes: Value) -> Result<Settings, Error> {
        settings.with(changes.as_object().unwrap())
    }

    #[test]
    fn a_change_keeps_what_it_does_not_name() {
        let robot = change(&Settings::default(), json!({ "export": { "format": "robot" } })).unwrap();
        let demo = change(&robot, json!({ "export": { "demo": true }, "other": 1 })).unwrap();
        assert_eq!((demo.export.format, demo.export.options.demo), (Format::Robot, true));
        assert_eq!(demo.locators, Ranking::default());
    }

    #[test]
    fn a_bad_change_names_its_field() {
        let error = change(&Settings::default(), json!({ "export": { "format": "cobol" } })).unwrap_err();
        assert!(error.message.contains("export.format") && error.message.contains("cobol"), "{error}");
    }
}
