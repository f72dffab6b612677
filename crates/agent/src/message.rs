//! What the extension's own pages ask and are told about agents.

use super::card::FailedCard;
use super::gate::TabFacts;
use super::lifecycle::Start;
use reenact_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CardQuery {
    pub id: String,
    pub session: Option<String>,
    /// The person's edit so far. The reply then shows the card as it would run with these steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<Value>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UndoRequest {
    /// Of the work that the person was shown. Without it, the latest work is meant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

/// The reply to an `UndoRequest`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Undone {
    /// What was restored, in words.
    pub summary: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Agents {
    /// Why the last try to connect failed, or the connection was lost.
    pub trouble: Option<String>,
    /// How many requests are running or queued.
    pub working: usize,
    /// How many messages wait for the broker.
    pub unsent: usize,
    /// The orchestrated test that is running.
    pub test: Option<Start>,
    pub latest: Option<Automatic>,
    /// Accepted cards whose work failed, until the person dismisses them.
    pub failed: Vec<FailedCard>,
    /// The ids of the live sessions, the one heard last first.
    pub sessions: Vec<String>,
    /// The audit log has grown large.
    pub archive_due: bool,
}

/// The last work that ran without a card.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Automatic {
    pub id: String,
    pub did: String,
    pub time: Timestamp,
    /// Whether Undo can reverse it.
    pub undoable: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shared {
    pub front: Option<SharedTab>,
    /// Every tab that is shared now, or would be again on the origin that it was shared on.
    pub tabs: Vec<SharedTab>,
    /// Granted on a card, for this session.
    pub sites: Vec<String>,
    /// From the policy.
    #[serde(default)]
    pub allowed_origins: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SharedTab {
    #[serde(flatten)]
    pub tab: TabFacts,
    pub shared: bool,
    /// It is shared by its site, and would be so without any say about the tab.
    pub by_site: bool,
    pub owned: bool,
}
