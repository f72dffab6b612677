//! What the background answers to the requests of the extension's own pages.

pub use reenact_agent::audit::Verified;
pub use reenact_agent::lifecycle::TestEnded;
pub use reenact_agent::live::transcript::Transcript;
pub use reenact_agent::message::{Shared, Undone};
pub use reenact_codegen::Export;

use crate::folder::Problem;
use crate::library::Summary;
use crate::settings::Settings;
use reenact_agent::audit::Head;
use reenact_agent::card::CardView;
use reenact_agent::message::Agents;
use reenact_model::advice::Offer;
use reenact_model::classification::Classification;
use reenact_model::finding::Finding;
use reenact_model::history::{Flakiness, RunRecord};
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::place::Place;
use reenact_model::resource::Resource;
use reenact_model::run::{Run, Status, StepResult};
use reenact_model::sentence::Sentence;
use reenact_model::suite::{Duplicate, Opening, SuiteRun};
use reenact_model::test::{Details, SecretSlot};
use reenact_model::trace::TraceStep;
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Idle,
    Recording,
    Paused,
    Replaying,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConnectionState {
    #[default]
    Off,
    Connecting,
    Connected,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Info {
    pub state: State,
    pub mqtt: ConnectionState,
    /// Remote requests that wait for the person's decision.
    pub pending: Vec<CardView>,
    pub agents: Agents,
    pub current: Option<Current>,
    /// The suite that is running, or ran last.
    pub suite: Option<SuiteRun>,
    /// Something that went wrong while no one was asking, such as a full disk.
    pub notice: Option<Error>,
    /// It changes whenever a test or its last runs may have.
    pub library_revision: String,
    pub folder: Option<FolderState>,
    pub repair: Option<RepairOffer>,
    /// The person is being asked to point at an element.
    pub is_picking: bool,
    /// How many steps there are to paste.
    pub copied_steps: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Granted,
    /// Chrome has taken the permission back, and gives it again only after a click.
    Lost,
    Failed(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FolderState {
    pub key: String,
    pub name: String,
    pub access: Access,
    pub environments: Vec<String>,
    pub environment: Option<String>,
    /// What is wrong with the project file.
    pub project_error: Option<String>,
    /// Each with its file's path and its test's id.
    pub problems: Vec<(String, String, Problem)>,
}

/// The other steps that use the elements which were just found anew.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RepairOffer {
    /// How each element was found, and how it is found now.
    pub changes: Vec<(String, String)>,
    pub tests: Vec<AffectedTest>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AffectedTest {
    pub id: String,
    pub title: String,
    pub steps: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repaired {
    pub tests: usize,
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub tests: Vec<TestOverview>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TestOverview {
    pub summary: Summary,
    pub fragile_steps: usize,
    pub last_run: Option<RunRecord>,
    /// The test has changed since its last run.
    pub is_changed: bool,
    /// The verdicts of its last runs, the latest last.
    pub recent: Vec<Status>,
    pub flakiness: Flakiness,
    pub file: Option<String>,
    /// It is the project's login.
    pub is_login: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Runs {
    /// The latest first.
    pub runs: Vec<RunRecord>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// Empty if it is no longer kept.
    pub steps: Vec<TraceStep>,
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
#[serde(default, rename_all = "camelCase")]
pub struct Current {
    pub details: Details,
    pub steps: usize,
    /// While recording, where the next step goes.
    pub cursor: Option<usize>,
    pub can_undo: bool,
    pub can_redo: bool,
    /// Variables that have no value yet, each with whether it is a secret.
    pub missing: Vec<(String, bool)>,
    /// Whether the test types a secret, and so probably logs in, or starts from its project's login.
    pub logs_in: bool,
    /// The title of that login.
    pub login: Option<String>,
    /// Its base URL in the chosen environment.
    pub site: Option<String>,
    /// Its path in the linked folder.
    pub file: Option<String>,
    pub secrets: Vec<SecretSlot>,
    /// The values that the page made and later steps rely on.
    pub offers: Vec<Offer>,
    pub run: Option<RunSummary>,
    /// What the classifier proposes, until the person has answered.
    pub proposed: Option<Classification>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunSummary {
    pub status: Status,
    /// The step that is playing, is next, or failed.
    pub at: Option<usize>,
    pub passed: usize,
    pub healed: usize,
    pub drifted: usize,
    /// How many steps have a heal or an effect to accept.
    pub offers: usize,
    /// Some of those are in flows, and so in no row.
    pub has_offers_in_flows: bool,
    pub error: Option<Error>,
    pub has_screenshot: bool,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// The first of the test's own steps that failed, healed and drifted, at any depth.
    pub failed_steps: Vec<Place>,
    pub healed_steps: Vec<Place>,
    pub drifted_steps: Vec<Place>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub rows: Vec<Row>,
    /// The set-up, the teardown and the handlers, of those that it has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<Block>,
}

/// The rows of a list other than the test's own steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// The place of its first step, even if it has none.
    pub first: Place,
    /// What a handler waits for.
    pub when: Option<Sentence>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its index in its list.
    pub at: usize,
    pub place: Place,
    pub optional: bool,
    pub note: Option<String>,
    /// The branches or the body of an `if` or `repeat`.
    pub blocks: Vec<Block>,
    pub sentence: Sentence,
    pub warning: Option<String>,
    pub disabled: bool,
    pub result: Option<StepResult>,
    /// The name of its action.
    pub action: String,
    /// What follows it, or what the flow that it calls does.
    pub gist: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// Latest first.
    pub tests: Vec<Summary>,
    pub total: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SuiteListing {
    /// By title.
    pub tests: Vec<Summary>,
    pub duplicates: Vec<Duplicate>,
    pub openings: Vec<Opening>,
    /// The variables that have no value in some test, each with whether it is a secret.
    pub missing: Vec<(String, bool)>,
    /// The secrets of each of `tests`.
    pub secrets: Vec<Vec<SecretSlot>>,
    /// The project's login with its secrets, if some test starts from it.
    #[serde(default)]
    pub login: Option<(Summary, Vec<SecretSlot>)>,
    /// The sites that some test logs in to.
    #[serde(default)]
    pub login_sites: std::collections::BTreeSet<String>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BackupPart {
    pub text: String,
    /// What to pass as `after` for the rest.
    pub next: Option<String>,
    /// The tests that had to be left out.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Restored {
    pub added: usize,
    /// Already in the library, unchanged.
    pub kept: usize,
    /// Each with the number of its line.
    pub problems: Vec<(usize, String)>,
}
