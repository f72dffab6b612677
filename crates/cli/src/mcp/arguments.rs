//! The arguments of each MCP tool, from which its input schema is generated.
//!
//! A doc comment on a field is the description that a model reads. An action is read by its short name or by the name
//! of its command, and written as the latter.

#![expect(dead_code, reason = "arguments go to the browser as they came, and the gate there parses them")]

use reenact_agent::lifecycle::Outcome;
use reenact_model::format::{Format, ImageFormat};
use reenact_model::json::Unknown;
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
#[serde(untagged)]
enum StepValue {
    Text(String),
    Flag(bool),
    Labels(Vec<String>),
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
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Act {
    /// The element, from a snapshot
    r#ref: Option<String>,
    /// An XPath in place of ref; for navigate, the URL
    path: Option<String>,
    /// input: the text, or {{NAME}} for a secret that the person recorded, such as {{PASSWORD}}. select: labels.
    /// check: true or false. press: a key, such as Enter or Control+k. dialog: a prompt's answer
    value: Option<StepValue>,
    button: Option<Button>,
    /// click: 2 for a double click
    count: Option<u8>,
    modifiers: Option<Vec<Modifier>>,
    assertion_type: Option<AssertionType>,
    /// assert: the text, number, URL or title
    expected: Option<String>,
    /// assert: the opposite
    not: Option<bool>,
    /// assert: the attribute's name
    attribute: Option<String>,
    /// dialog: OK or Cancel
    accept: Option<bool>,
    /// drag: where to drop it
    to: Option<Destination>,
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
    action: StepAction,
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
    action: TabsAction,
}

#[derive(JsonSchema)]
pub struct Screenshot {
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
pub struct Recording {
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
    /// A test file's content, in place of testId
    test: Option<Unknown>,
    /// Values for {{NAME}}
    variables: Option<Unknown>,
    /// Default: a new tab
    tab_id: Option<i32>,
}

#[derive(JsonSchema)]
pub struct Export {
    #[serde(default)]
    format: Format,
    #[serde(flatten)]
    stored: TestChoice,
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
