//! What the extension's own pages send to the background, and what comes back.

use crate::library::Summary;
use reenact_agent::audit::Head;
use reenact_agent::card::{Answer, CardView};
use reenact_agent::message::{Agents, CardQuery, UndoRequest};
use reenact_model::Error;
use reenact_model::classification::Classification;
use reenact_model::edit::Edit;
use reenact_model::finding::Finding;
use reenact_model::format::{Format, Options};
use reenact_model::json::Unknown;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::run::{Control, RunOptions, Status, StepResult};
use reenact_model::sentence::Sentence;
use reenact_model::step::Argument;
use reenact_model::suite::{Duplicate, Selection, SuiteRun};
use reenact_model::test::{Details, SecretSlot};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The key in `storage.session` that changes whenever there is something new to show.
pub const REVISION_KEY: &str = "revision";

/// A `test` is an object or the text of a file; where it is optional, the current test is meant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "operation", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Request {
    /// With `at`, goes on in the current test before that step; otherwise starts a new test.
    Record {
        tab_id: Option<i32>,
        locators: Option<Ranking>,
        at: Option<usize>,
        /// Also capture the HTTP requests behind the steps, for a load test.
        #[serde(default)]
        traffic: bool,
    },
    Pause,
    Resume,
    Stop,
    Replay {
        test: Option<Value>,
        /// The test that the sender takes for the current one, and whose values it has asked for.
        id: Option<String>,
        #[serde(flatten)]
        options: RunOptions,
    },
    /// Gives a secret of some tests a value, or with none forgets it. It is refused for a test that is not on `site`.
    SetSecret {
        ids: Vec<String>,
        name: String,
        site: Option<String>,
        value: Option<String>,
    },
    Control {
        command: Control,
    },
    Export {
        test: Option<Value>,
        format: Option<Format>,
        options: Option<Options>,
    },
    /// The current test's export by the settings, or of a long test, its start.
    Preview,
    Save {
        format: Option<Format>,
    },
    Settings {
        settings: Option<Unknown>,
    },
    Load {
        test: Value,
    },
    /// The same for the text at a `blob:` address of the sender's, since a file may be larger than a message.
    LoadBlob {
        url: String,
    },
    Info,
    /// Rows of the step list; the last ones if there is no `offset`.
    Steps {
        offset: Option<usize>,
        limit: usize,
    },
    Step {
        at: usize,
    },
    Screenshot,
    Edit {
        edit: Edit,
    },
    Extract {
        at: usize,
        name: String,
        secret: bool,
    },
    AcceptHeal {
        at: usize,
    },
    /// With `edit`, the id that an edit's reply gave, only if that is still the latest edit.
    Undo {
        edit: Option<String>,
    },
    Redo,
    Pick {
        tab_id: Option<i32>,
    },
    CancelPick,
    Highlight {
        tab_id: Option<i32>,
        element: Box<Element>,
    },
    Library {
        #[serde(default)]
        query: String,
        limit: Option<usize>,
    },
    Read {
        id: Option<String>,
    },
    Open {
        id: String,
    },
    Label {
        id: String,
        title: String,
        tags: Vec<String>,
    },
    Duplicate {
        id: String,
    },
    Delete {
        id: String,
    },
    Undelete {
        id: String,
    },
    /// The deleted tests, the latest first.
    Bin {
        limit: Option<usize>,
    },
    EmptyBin,
    /// The next part of a backup, after the test with this id.
    Backup {
        after: Option<String>,
    },
    Restore {
        text: String,
    },
    Dismiss,
    Scan {
        tab_id: Option<i32>,
        locators: Option<Ranking>,
    },
    /// Writes a page object for `scan`, or else for a new scan of a tab. With `save`, downloads that.
    PageObject {
        scan: Option<Scanned>,
        tab_id: Option<i32>,
        format: Option<Format>,
        #[serde(default)]
        save: bool,
    },
    /// Proposes a type and metadata for the current test, from its steps and from what this tab shows, if one is given.
    Classify {
        tab_id: Option<i32>,
    },
    /// Takes a proposal into the current test, or without one dismisses what is proposed.
    Adopt {
        classification: Option<Box<Classification>>,
    },
    /// The library's tests with these tags and types, and the duplicates among them.
    Suite(Selection),
    RunSuite {
        #[serde(flatten)]
        selection: Selection,
        #[serde(flatten)]
        options: RunOptions,
    },
    /// With `save`, downloads the files.
    ExportSuite {
        #[serde(flatten)]
        selection: Selection,
        format: Option<Format>,
        options: Option<Options>,
        #[serde(default)]
        save: bool,
    },
    /// The imported Robot Framework resource files. With a `name`, first imports `text` under it, or removes it.
    Resources {
        name: Option<String>,
        text: Option<String>,
    },
    /// Inserts a call of an imported keyword: at the end, or where the recording is, unless `at` says where.
    Pomer {
        keyword: String,
        resource: Option<String>,
        #[serde(default)]
        arguments: Vec<Argument>,
        at: Option<usize>,
    },
    /// Has the person pick an element for an argument of a call: the first empty one of the latest, unless told.
    PomerSelect {
        tab_id: Option<i32>,
        at: Option<usize>,
        argument: Option<usize>,
    },
    Decide(Answer),
    /// A card with all its lines, and its steps to edit.
    Card(CardQuery),
    /// Outlines the element of a card's step.
    PointOut {
        id: String,
        session: Option<String>,
        at: usize,
    },
    Share {
        tab_id: Option<i32>,
        shared: bool,
    },
    /// Takes back "this site, for this session".
    Revoke {
        origin: String,
    },
    /// The tab in front, and all that is shared.
    Sharing,
    /// Takes back the last automatic work.
    UndoAgent(UndoRequest),
    AbortTest,
    /// Tries the broker settings as they are stored.
    TestConnection,
    /// The whole log, or with `limit` its last entries that have every word of `query`.
    Audit {
        #[serde(default)]
        query: String,
        limit: Option<usize>,
    },
    VerifyAudit,
    /// Removes the entries up to this one, which the person has saved.
    ArchiveAudit {
        through: Head,
    },
    Transcript,
    /// What the person types to the agent of a live session.
    Tell {
        session: String,
        content: String,
    },
    Interrupt {
        session: String,
    },
}

/// `{ok: true, ...}` or `{ok: false, error}`.
pub fn reply(result: Result<Value, Error>) -> Value {
    let mut reply = serde_json::json!({ "ok": result.is_ok() });
    match (result, reply.as_object_mut()) {
        (Ok(Value::Object(fields)), Some(reply)) => reply.extend(fields),
        (Err(error), Some(reply)) => _ = reply.insert("error".into(), serde_json::json!(error)),
        _ => {}
    }
    reply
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
    /// Whether the test types a secret, and so probably logs in.
    pub logs_in: bool,
    pub secrets: Vec<SecretSlot>,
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
    pub error: Option<Error>,
    pub has_screenshot: bool,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub at: usize,
    pub sentence: Sentence,
    pub warning: Option<String>,
    pub disabled: bool,
    pub result: Option<StepResult>,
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
    /// The variables that have no value in some test, each with whether it is a secret.
    pub missing: Vec<(String, bool)>,
    /// The secrets of each of `tests`.
    pub secrets: Vec<Vec<SecretSlot>>,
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
    pub tab_id: i32,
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
