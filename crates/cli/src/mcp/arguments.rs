//! The arguments of each MCP tool, from which its input schema is generated.
//!
//! A doc comment on a field is the description that a model reads. An action is read by its short name or by the name
//! of its command, and written as the latter. Each field has one type, and each object has named fields: several
//! clients take nothing else. `tools` also reads the forms that a command takes, such as a `value` that is a list.

#![expect(dead_code, reason = "arguments go to the browser as they came, and the gate there parses them")]

use reenact_agent::command::Aspect;
use reenact_agent::edit::Change;
use reenact_agent::lifecycle::Outcome;
use reenact_model::format::{Format, ImageFormat};
use reenact_model::key::Modifier;
use reenact_model::step::{AssertionType, Button};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(JsonSchema)]
struct TabChoice {
    /// Default: your latest tab, else the one in front
    #[serde(rename = "tabId")]
    tab_id: Option<i32>,
}

#[derive(JsonSchema)]
struct TestChoice {
    /// Default: the current test, which is the latest recording
    #[serde(rename = "testId")]
    test_id: Option<String>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    #[serde(flatten)]
    tab: TabChoice,
    /// A ref or XPath: read only that part
    within: Option<String>,
    /// Only what differs from the last outline
    changes_only: Option<bool>,
    #[serde(flatten)]
    excerpt: Excerpt,
}

#[derive(JsonSchema)]
struct Excerpt {
    /// Only the lines with this text
    search: Option<String>,
    /// Of a long answer, from 1
    page: Option<u32>,
}

#[derive(JsonSchema)]
struct ElementChoice {
    /// The element, from a snapshot
    r#ref: Option<String>,
    /// An XPath in place of ref
    path: Option<String>,
}

#[derive(JsonSchema)]
pub struct Inspect {
    what: Aspect,
    #[serde(flatten)]
    element: ElementChoice,
    /// style: more CSS properties
    properties: Option<Vec<String>>,
    #[serde(flatten)]
    excerpt: Excerpt,
    #[serde(flatten)]
    tab: TabChoice,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum StepAction {
    Click,
    Input,
    Select,
    Check,
    Press,
    Hover,
    Scroll,
    Drag,
    Upload,
    Dialog,
    Navigate,
    Back,
    Forward,
    Wait,
    Assert,
}

#[derive(JsonSchema)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(JsonSchema)]
struct Variable {
    name: String,
    value: String,
}

#[derive(JsonSchema)]
struct Destination {
    r#ref: Option<String>,
    path: Option<String>,
}

#[derive(JsonSchema)]
struct File {
    name: Option<String>,
    r#type: Option<String>,
    /// Base64
    content: Option<String>,
    /// A file of the project, in place of content
    path: Option<String>,
}

/// The commonest fields of a step. It may have any other that act has
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BriefStep {
    action: Option<StepAction>,
    r#ref: Option<String>,
    path: Option<String>,
    value: Option<String>,
    assertion_type: Option<AssertionType>,
    expected: Option<String>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Act {
    /// The element, from a snapshot
    r#ref: Option<String>,
    /// An XPath in place of ref; for navigate, the URL
    path: Option<String>,
    /// input: the text, or {{NAME}} for a recorded secret; with no element it is typed at the focus. select: a label.
    /// check: true or false. press: a key, such as Enter or ControlOrMeta+k. dialog: a prompt's answer
    value: Option<String>,
    /// select: several labels
    labels: Option<Vec<String>>,
    /// click, drag: pixels from the element's top left corner
    offset: Option<Point>,
    button: Option<Button>,
    /// click: 2 for a double click
    count: Option<u8>,
    modifiers: Option<Vec<Modifier>>,
    assertion_type: Option<AssertionType>,
    /// assert: the text, number, URL or title. A text with no element is sought in the whole page
    expected: Option<String>,
    /// assert: the opposite
    not: Option<bool>,
    /// assert: the attribute's name
    attribute: Option<String>,
    /// dialog: OK or Cancel
    accept: Option<bool>,
    /// drag: where to drop it
    to: Option<Destination>,
    /// drag: where in to, or without it how far
    #[serde(rename = "to_offset")]
    to_offset: Option<Point>,
    /// scroll: pixels from the left
    x: Option<i32>,
    /// scroll: pixels from the top of the element, or of the page
    y: Option<i32>,
    /// wait: how long, if not for an element
    ms: Option<u32>,
    files: Option<Vec<File>>,
    /// How long to wait for the element. Default: 10000
    timeout_ms: Option<u32>,
    /// Why, for the person who may be asked
    explain: Option<String>,
    #[serde(flatten)]
    tab: TabChoice,
    action: Option<StepAction>,
    /// A batch, in place of action. It stops at its first failure
    steps: Option<Vec<BriefStep>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TabsAction {
    #[serde(rename(deserialize = "list"), alias = "listTabs")]
    ListTabs,
    #[serde(rename(deserialize = "open"), alias = "openUrl")]
    OpenUrl,
    #[serde(rename(deserialize = "reload"), alias = "reloadTab")]
    ReloadTab,
    #[serde(rename(deserialize = "close"), alias = "closeTab")]
    CloseTab,
    #[serde(rename(deserialize = "metadata"), alias = "getPageMetadata")]
    GetPageMetadata,
    #[serde(rename(deserialize = "resize"), alias = "setViewport")]
    SetViewport,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tabs {
    url: Option<String>,
    #[serde(flatten)]
    tab: TabChoice,
    /// open: return the console's lines
    capture_console: Option<bool>,
    /// open: milliseconds to listen
    duration: Option<u32>,
    auto_close: Option<bool>,
    /// open, resize: the viewport, in CSS pixels
    width: Option<u32>,
    height: Option<u32>,
    action: TabsAction,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    #[serde(flatten)]
    element: ElementChoice,
    full_page: Option<bool>,
    #[serde(flatten)]
    tab: TabChoice,
    format: Option<ImageFormat>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RecordingAction {
    #[serde(rename(deserialize = "start"), alias = "startRecording")]
    StartRecording,
    #[serde(rename(deserialize = "stop"), alias = "stopRecording")]
    StopRecording,
    #[serde(rename(deserialize = "get"), alias = "getTest")]
    GetTest,
    #[serde(rename(deserialize = "list"), alias = "listTests")]
    ListTests,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recording {
    /// stop: the test's title
    title: Option<String>,
    /// stop: a new *.reenact.json to write. get: a file to read
    path: Option<String>,
    /// stop: the file's test starts without the project's login
    logged_out: Option<bool>,
    #[serde(flatten)]
    tab: TabChoice,
    /// start: add to the current test
    extend: Option<bool>,
    #[serde(flatten)]
    stored: TestChoice,
    query: Option<String>,
    /// get: the whole test file, not sentences
    full: Option<bool>,
    action: RecordingAction,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    #[serde(flatten)]
    stored: TestChoice,
    /// A test's file, in place of testId
    path: Option<String>,
    /// A test as JSON, in place of testId
    test: Option<String>,
    /// Values for {{NAME}}
    variables: Option<Vec<Variable>>,
    /// With path, a headless browser's tabs and logins are cleared first, unless this is false
    fresh: Option<bool>,
    /// Default: a new tab
    tab_id: Option<i32>,
}

#[derive(JsonSchema)]
pub struct Export {
    /// Default: playwright
    format: Option<Format>,
    #[serde(flatten)]
    stored: TestChoice,
    /// A test's file, in place of testId
    path: Option<String>,
    /// A file or folder to write the script to
    out: Option<String>,
}

#[derive(JsonSchema)]
pub struct Edit {
    action: Change,
    #[serde(flatten)]
    stored: TestChoice,
    /// A test's file, in place of testId. It is written back
    path: Option<String>,
    /// Its number, such as 3, 3.1 or setup.2. insert: the step to go before; default: the end
    step: Option<String>,
    /// The step's new element, from a snapshot or the candidates of a replay
    r#ref: Option<String>,
    /// In place of ref
    xpath: Option<String>,
    /// insert: the new step. update: what changes
    fields: Option<BriefStep>,
    /// move: its new number
    to: Option<u32>,
    #[serde(flatten)]
    tab: TabChoice,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TestAction {
    #[serde(rename(deserialize = "start"), alias = "startTest")]
    StartTest,
    #[serde(rename(deserialize = "end"), alias = "endTest")]
    EndTest,
    #[serde(rename(deserialize = "abort"), alias = "abortTest")]
    AbortTest,
    #[serde(rename(deserialize = "status"), alias = "getTestStatus")]
    GetTestStatus,
    VerifyCleanup,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    test_id: Option<String>,
    project_name: Option<String>,
    test_name: Option<String>,
    version: Option<String>,
    expected_tabs: Option<u32>,
    /// Milliseconds
    expected_duration: Option<u32>,
    auto_cleanup: Option<bool>,
    result: Option<Outcome>,
    message: Option<String>,
    reason: Option<String>,
    expected_closed_tabs: Option<Vec<i32>>,
    action: TestAction,
}

#[derive(JsonSchema)]
pub struct Wait {
    call: String,
    cancel: Option<bool>,
}
