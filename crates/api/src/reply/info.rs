//! The reply to `info`: all that a page shows of the background's state, and the rows of the current test.

use super::{FolderState, RepairOffer};
use reenact_agent::card::CardView;
use reenact_agent::message::Agents;
use reenact_model::Error;
use reenact_model::advice::Offer;
use reenact_model::classification::Classification;
use reenact_model::finding::Finding;
use reenact_model::place::Place;
use reenact_model::run::{Status, StepResult};
use reenact_model::sentence::Sentence;
use reenact_model::suite::SuiteRun;
use reenact_model::test::{Details, SecretSlot};
use serde::{Deserialize, Serialize};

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
