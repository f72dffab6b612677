//! A change of the agents' settings in the words of the options page, for the audit log.

use super::Settings;
use reenact_agent::policy::{ACTIONS, Mode};
use reenact_agent::privacy::Redact;
use reenact_model::json::as_text;
use reenact_model::test::TestType;
use serde_json::json;

/// Each setting's name and value.
fn listed(Settings { execution_policy: policy, privacy, mqtt, .. }: &Settings) -> Vec<(String, String)> {
    let switch = |on: bool| if on { "on" } else { "off" }.to_owned();
    let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
    let mode = |mode: Option<Mode>| match mode {
        Some(Mode::Suggestion) => "ask me".to_owned(),
        Some(Mode::Automatic) => "run automatically".to_owned(),
        None => "as other tests".to_owned(),
    };
    let hidden = match privacy.redact {
        Redact::Secrets => "secrets",
        Redact::Values => "secrets and typed values",
        Redact::Hash => "secrets, with other values as hashes",
    };
    let number = |number: Option<u32>| number.map_or("no limit".into(), |number| number.to_string());
    let single = [
        ("When an agent wants to act", mode(Some(policy.mode))),
        ("Sites that are always shared", or_none(policy.allowed_origins.join(", "))),
        ("Automatic actions a minute", number(policy.rate_limit.actions_per_minute)),
        ("Sequences running at once", policy.max_concurrent.to_string()),
        ("No one attends this browser", switch(policy.unattended)),
        ("Publish what I record", switch(privacy.publish_events)),
        ("Publish outlines", switch(privacy.publish_snapshots)),
        ("Hide from agents", hidden.to_owned()),
        ("Connect", switch(mqtt.enabled)),
        ("Broker URL", or_none(mqtt.url.clone())),
        ("MQTT version", as_text(&json!(mqtt.version))),
        ("Topic prefix", mqtt.prefix.clone()),
        ("Client id", mqtt.client_id.clone()),
        ("User name", or_none(mqtt.username.clone().unwrap_or_default())),
        ("Packet size", number(mqtt.max_packet_bytes)),
    ];
    let actions = ACTIONS.map(|(name, label)| {
        (format!("{label} without asking"), switch(policy.allowed_actions.iter().any(|allowed| allowed == name)))
    });
    let types = TestType::ALL.into_iter().flat_map(|kind| {
        let asks_twice = policy.require_second_approval_for.contains(&kind);
        [
            (format!("For {} tests", kind.name()), mode(policy.per_test_type.get(&kind).copied())),
            (format!("Ask twice for {} tests", kind.name()), switch(asks_twice)),
        ]
    });
    single.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(actions).chain(types).collect()
}

pub fn in_words(before: &Settings, after: &Settings) -> Vec<String> {
    let changed = listed(before).into_iter().zip(listed(after)).filter(|(old, new)| old != new);
    let password = (before.mqtt.password != after.mqtt.password).then(|| "The broker's password changed".to_owned());
    changed.map(|((name, old), (_, new))| format!("{name}: {new} (was {old})")).chain(password).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_names_the_setting_and_never_the_password() {
        let changes = json!({ "execution_policy": { "max_concurrent": 2 }, "mqtt": { "password": "plum" } });
        let after = Settings::default().with(changes.as_object().unwrap()).unwrap();
        let expected = ["Sequences running at once: 2 (was 1)", "The broker's password changed"];
        assert_eq!(in_words(&Settings::default(), &after), expected);
    }
}
