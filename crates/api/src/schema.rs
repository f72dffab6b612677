//! The JSON Schemas in docs/schemas, generated from the types.

use reenact_agent::{policy, privacy, wire};
use schemars::{Schema, schema_for};

/// Each with its file's name.
pub fn all() -> [(&'static str, Schema); 9] {
    [
        ("test", schema_for!(reenact_model::Test)),
        ("project", schema_for!(reenact_model::project::Project)),
        ("mqtt-inbound", schema_for!(wire::Inbound)),
        ("mqtt-outbound", schema_for!(wire::Outbound)),
        ("mqtt-status", schema_for!(wire::Presence)),
        ("live-message", schema_for!(reenact_agent::live::Message)),
        ("settings-execution-policy", schema_for!(policy::Policy)),
        ("settings-mqtt", schema_for!(reenact_agent::broker::Broker)),
        ("settings-privacy", schema_for!(privacy::Privacy)),
    ]
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    for (name, schema) in all() {
        let file = format!("{}/../../docs/schemas/{name}.json", env!("CARGO_MANIFEST_DIR"));
        let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("INSTA_UPDATE").is_some() {
            std::fs::write(&file, &text).unwrap();
        }
        assert!(std::fs::read_to_string(&file).unwrap() == text, "{file} is out of date: run with INSTA_UPDATE=always");
    }
}
