//! The fuzz targets: plain functions that give bytes to one of Reenact's parsers, and panic if it breaks a promise.

// The command has no library to link.
#[path = "../../crates/cli/src/run/data.rs"]
mod data;
mod files;
mod live;
mod mqtt;
pub mod mutate;

use reenact_model::time::Timestamp;

/// The time at which every input arrives.
const NOW: Timestamp = Timestamp(1.7e12);

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    /// Its input is JSON or JSON Lines.
    pub is_json: bool,
}

pub const TARGETS: [Target; 12] = [
    Target { name: "test", run: files::test, is_json: true },
    Target { name: "side", run: files::import, is_json: true },
    Target { name: "recorder", run: files::import, is_json: true },
    Target { name: "plan", run: files::import, is_json: true },
    Target { name: "resource", run: files::resource, is_json: false },
    Target { name: "backup", run: files::backup, is_json: true },
    Target { name: "audit", run: files::audit, is_json: true },
    Target { name: "project", run: files::project, is_json: true },
    Target { name: "data", run: files::data, is_json: false },
    Target { name: "live", run: live::session, is_json: true },
    Target { name: "packets", run: mqtt::packets, is_json: false },
    Target { name: "payloads", run: mqtt::payloads, is_json: true },
];

/// What is stored between two lives of the worker must come back.
#[track_caller]
fn stored<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    let text = serde_json::to_string(value).expect("it can be stored");
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}: {text}"))
}
