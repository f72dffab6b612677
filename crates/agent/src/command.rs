//! The commands that are not steps: test orchestration, tabs, reading a page, recording and export.

use super::edit::EditRequest;
use super::lifecycle::{Outcome, Start};
use reenact_model::format::{Format, ImageFormat, Options};
use reenact_model::id::TabId;
use reenact_model::step::Scalar;
use reenact_model::storage_state::StorageState;
use reenact_model::test::Viewport;
use reenact_model::trace::{TraceOptions, WriteRequest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// Where a `tabId` is optional, the agent's own latest tab or the active one is meant. Without a `testId`, the
/// current test is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Command {
    StartTest(Start),
    EndTest {
        test_id: String,
        #[serde(default)]
        result: Outcome,
        message: Option<String>,
    },
    GetTestStatus,
    AbortTest {
        test_id: String,
        reason: Option<String>,
    },
    VerifyCleanup {
        #[serde(default)]
        expected_closed_tabs: Vec<TabId>,
    },
    OpenUrl {
        url: String,
        #[serde(flatten)]
        opening: Opening,
    },
    ReloadTab {
        tab_id: Option<TabId>,
    },
    CloseTab {
        tab_id: TabId,
    },
    ListTabs,
    GetPageMetadata {
        tab_id: Option<TabId>,
    },
    CaptureScreenshot {
        tab_id: Option<TabId>,
        #[serde(default)]
        format: ImageFormat,
        /// For JPEG, from 0 to 100.
        quality: Option<u8>,
        /// A ref or an XPath: show only that element.
        within: Option<String>,
        #[serde(default)]
        full_page: bool,
    },
    Snapshot {
        tab_id: Option<TabId>,
        /// A ref or an XPath.
        within: Option<String>,
        #[serde(default)]
        changes_only: bool,
        #[serde(flatten)]
        excerpt: Excerpt,
    },
    Inspect {
        tab_id: Option<TabId>,
        what: Aspect,
        /// For `html` and `style`: a ref or an XPath. Without it, the page's markup, or the faults in its layout.
        within: Option<String>,
        /// For `style`: those to tell beside the usual ones.
        #[serde(default)]
        properties: Vec<String>,
        #[serde(flatten)]
        excerpt: Excerpt,
    },
    /// Gives one of the agent's own tabs a size in CSS pixels, until it closes.
    SetViewport {
        tab_id: Option<TabId>,
        width: u32,
        height: u32,
    },
    /// Plays several steps, up to the first that fails.
    Act {
        steps: Vec<Value>,
        #[serde(flatten)]
        options: PlayOptions,
    },
    Edit(Box<EditRequest>),
    #[serde(alias = "record")]
    StartRecording {
        tab_id: Option<TabId>,
        /// Go on at the end of the current test.
        #[serde(default)]
        extend: bool,
    },
    #[serde(alias = "stop")]
    StopRecording {
        title: Option<String>,
    },
    ListTests {
        #[serde(default)]
        query: String,
    },
    GetTest {
        test_id: Option<String>,
    },
    Export {
        test_id: Option<String>,
        /// A test to export in place of a stored one.
        test: Option<Value>,
        #[serde(default)]
        format: Format,
        #[serde(default)]
        options: Options,
    },
    Replay {
        test_id: Option<String>,
        /// A test to play in place of a stored one.
        test: Option<Value>,
        #[serde(flatten)]
        options: PlayOptions,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Aspect {
    Console,
    Network,
    Html,
    Style,
}

/// Which lines of a long answer are wanted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Excerpt {
    /// Only the lines that have this text, in any case.
    pub search: Option<String>,
    /// From 1. The result then has `page` and `pages`.
    pub page: Option<usize>,
}

pub const NAMES: [&str; 24] = [
    "inspect",
    "setViewport",
    "act",
    "edit",
    "startTest",
    "endTest",
    "getTestStatus",
    "abortTest",
    "verifyCleanup",
    "openUrl",
    "reloadTab",
    "closeTab",
    "listTabs",
    "getPageMetadata",
    "captureScreenshot",
    "snapshot",
    "startRecording",
    "record",
    "stopRecording",
    "stop",
    "listTests",
    "getTest",
    "export",
    "replay",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Opening {
    /// Bring the tab's window to the front.
    pub active: bool,
    pub capture_console: bool,
    /// Milliseconds to stay after the page has loaded, up to ten minutes.
    pub duration: u32,
    pub auto_close: bool,
    /// The tab's size in CSS pixels, until it closes.
    pub viewport: Option<Viewport>,
    /// Whether the result has the first page of the outline.
    pub outline: bool,
}

/// What any request that plays steps may say beside them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PlayOptions {
    #[serde(alias = "tab_id")]
    pub tab_id: Option<TabId>,
    /// For each step.
    pub timeout_ms: Option<u32>,
    /// Values for `{{NAME}}`. A secret given here is typed on the base URL's origin only.
    pub values: BTreeMap<String, Scalar>,
    /// For `reenact mcp --secret`: those of `values` that are secrets, each with the one origin that it is typed on.
    #[schemars(skip)]
    pub secret_sites: BTreeMap<String, String>,
    /// Whether a failure comes with a screenshot.
    pub screenshot: bool,
    /// Whether each step that has no effect gets what followed it into its result.
    pub learn_effects: bool,
    /// Whether an outline or a screenshot that has no baseline, or another, passes and gets a new one into its result.
    pub update_baselines: bool,
    /// Whether the result waits for what the page does a moment after the last step, such as showing suggestions.
    pub settle: bool,
    /// For `replay`: whether the result of a run that fails, heals or drifts tells what happened at each step.
    pub trace: Option<TraceOptions>,
    #[schemars(skip)]
    pub isolation: Option<Box<Isolation>>,
    /// For `reenact run --prove`, in a browser of its own: the request to answer with an error.
    #[schemars(skip)]
    pub failing_write: Option<WriteRequest>,
}

/// How `reenact run` has a test start as in a new profile. Only a disposable browser does: see `Policy::is_disposable`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Isolation {
    pub start: StartingState,
    /// What becomes of the cookies and storage that the test leaves, if it passes.
    pub end: Option<EndingState>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StartingState {
    /// The storage state that the browser was launched with, if any.
    #[default]
    Launched,
    Empty,
    /// One that an earlier test had kept under this name.
    Kept(String),
    /// Only for a browser of the command's own.
    Given(StorageState),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum EndingState {
    /// It stays in the browser, under this name.
    Keep(String),
    /// It comes with the result. Only from a browser of the command's own.
    Return,
}

impl Command {
    /// Whether it shows the agent a page.
    pub fn reads_page(&self) -> bool {
        matches!(
            self,
            Self::GetPageMetadata { .. }
                | Self::CaptureScreenshot { .. }
                | Self::Snapshot { .. }
                | Self::Inspect { .. }
        )
    }

    /// Whether it is answered at once, even while other work hangs.
    pub fn is_urgent(&self) -> bool {
        matches!(self, Self::GetTestStatus | Self::AbortTest { .. })
    }

    /// Whether doing it again after a restart does no harm.
    pub fn can_repeat(&self) -> bool {
        !matches!(
            self,
            Self::StartTest(_)
                | Self::CloseTab { .. }
                | Self::StartRecording { .. }
                | Self::StopRecording { .. }
                | Self::Edit(_)
        )
    }

    /// `None` if it needs no tab; else the tab that it names, if any.
    pub fn tab(&self) -> Option<Option<TabId>> {
        match self {
            Self::CloseTab { tab_id } => Some(Some(*tab_id)),
            Self::GetPageMetadata { tab_id } | Self::CaptureScreenshot { tab_id, .. } => Some(*tab_id),
            Self::Snapshot { tab_id, .. } | Self::StartRecording { tab_id, .. } => Some(*tab_id),
            Self::Inspect { tab_id, .. } | Self::SetViewport { tab_id, .. } => Some(*tab_id),
            Self::Edit(request) => request.element.as_ref().map(|_| request.tab_id),
            _ => None,
        }
    }

    /// The ref or XPath of the element that it is about.
    pub fn element(&self) -> Option<&str> {
        match self {
            Self::Snapshot { within, .. } | Self::Inspect { within, .. } | Self::CaptureScreenshot { within, .. } => {
                within.as_deref()
            }
            Self::Edit(request) => request.element.as_deref(),
            _ => None,
        }
    }

    /// For a card and the audit log.
    pub fn in_words(&self) -> String {
        match self {
            Self::StartTest(start) => format!("Start the test {}", start.test_id),
            Self::EndTest { test_id, .. } => format!("End the test {test_id}, and close its tabs"),
            Self::GetTestStatus => "See which test is running".into(),
            Self::AbortTest { test_id, .. } => format!("Abort the test {test_id}, and close its tabs"),
            Self::VerifyCleanup { .. } => "Close the tabs that it left open".into(),
            Self::OpenUrl { url, .. } => format!("Open {url}"),
            Self::ReloadTab { .. } => "Reload the page".into(),
            Self::CloseTab { .. } => "Close its own tab".into(),
            Self::ListTabs => "List the shared tabs".into(),
            Self::GetPageMetadata { .. } => "Read the page's address, title and test metadata".into(),
            Self::CaptureScreenshot { .. } => "Take a screenshot of the page".into(),
            Self::Snapshot { .. } => "Read the page's text and controls".into(),
            Self::StartRecording { .. } => "Start recording, your own clicks and typing included".into(),
            Self::Inspect { what: Aspect::Console, .. } => "Read the page's console".into(),
            Self::Inspect { what: Aspect::Network, .. } => "List the page's requests".into(),
            Self::Inspect { what: Aspect::Html, .. } => "Read the page's markup, hidden parts included".into(),
            Self::Inspect { what: Aspect::Style, .. } => "Read the page's layout and style".into(),
            Self::SetViewport { width, height, .. } => format!("Make its own tab {width} by {height}"),
            Self::Act { .. } => "Play some steps".into(),
            Self::Edit(request) => request.in_words(),
            Self::StopRecording { .. } => "Stop the recording".into(),
            Self::ListTests { .. } => "List the tests of shared sites".into(),
            Self::GetTest { .. } | Self::Export { .. } => "Read a test, with what was typed in it".into(),
            Self::Replay { .. } => "Replay a test".into(),
        }
    }
}
