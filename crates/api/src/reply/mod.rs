//! What the background answers to the requests of the extension's own pages.

mod info;
mod library;

pub use info::*;
pub use library::*;
pub use reenact_agent::audit::Verified;
pub use reenact_agent::lifecycle::TestEnded;
pub use reenact_agent::live::transcript::Transcript;
pub use reenact_agent::message::{Shared, Undone};
pub use reenact_codegen::Export;

use crate::settings::Settings;
use reenact_agent::audit::Head;
use reenact_agent::card::CardView;
use reenact_model::classification::Classification;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::resource::Resource;
use reenact_model::run::Run;
use reenact_model::suite::SuiteRun;
use reenact_model::test::Details;
use reenact_model::{Error, Step, Test};
use reenact_protocol::page::Picked;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The key in `storage.session` that changes whenever there is something new to show.
pub const REVISION_KEY: &str = "revision";

/// `{ok: true, ...}` or `{ok: false, error}`.
pub fn envelope(result: Result<Value, Error>) -> Value {
    let mut reply = serde_json::json!({ "ok": result.is_ok() });
    match (result, reply.as_object_mut()) {
        (Ok(Value::Object(fields)), Some(reply)) => reply.extend(fields),
        (Err(error), Some(reply)) => _ = reply.insert("error".into(), serde_json::json!(error)),
        _ => {}
    }
    reply
}

/// A reply with no fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Done {}

/// What Stop ended. It has no fields unless that was a recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stopped {
    #[serde(flatten)]
    pub recording: Option<Recorded>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    pub test: Test,
    /// Its export by the settings.
    pub script: Option<String>,
    pub classification: Classification,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replayed {
    pub run: Run,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuiteReplayed {
    pub run: SuiteRun,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// The names that the files were downloaded under.
    pub files: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Delivered {
    Saved(Saved),
    Returned(Export),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurrentSettings {
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    /// The first test, which is now the current one. Absent for `loadBlob`.
    pub test: Option<Test>,
    pub ids: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OneStep {
    pub step: Step,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OneTest {
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CalledFlow {
    pub id: String,
    pub title: String,
    /// The variables that it reads and that are no secrets, each with its default.
    pub parameters: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// Of the failure in the last run, as a `data:` address.
    pub screenshot: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pointed {
    /// Absent if the person cancelled.
    pub picked: Option<Picked>,
    /// The texts that the page may have for the current test's variables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<reenact_model::variable::generalise::Known>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selected {
    pub element: Option<Element>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inserted {
    pub at: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Copied {
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deleted {
    /// It is in the bin.
    pub undoable: bool,
    /// The titles of the tests that call it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classified {
    pub classification: Classification,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResourceList {
    pub resources: Vec<Resource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Decided {
    /// The test that the answer saved or changed.
    pub test_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WholeCard {
    pub card: CardView,
    pub steps: Vec<Step>,
    pub details: Option<Details>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connected {
    /// The address that was tried.
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BugReport {
    pub text: String,
}

impl From<()> for Done {
    fn from((): ()) -> Self {
        Self {}
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AuditLog {
    /// JSON Lines.
    pub log: String,
    /// How many entries the browser holds.
    pub entries: u64,
    pub head: Head,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edited {
    /// What `undo` takes to undo just this edit.
    pub edit: String,
    /// The secrets that hold what the edit spelled out for a secret field.
    pub concealed: Vec<String>,
}

/// A page's controls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Scanned {
    pub scripts: Vec<reenact_model::scan::Control>,
    pub tab_id: TabId,
    pub title: String,
    /// Without its query.
    pub address: String,
}
