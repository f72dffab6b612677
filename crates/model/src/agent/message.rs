//! What the extension's own pages ask and are told about agents.

use super::gate::TabFacts;
use super::lifecycle::Start;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CardQuery {
    pub id: String,
    pub session: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UndoRequest {}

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
    /// The ids of the live sessions, the one heard last first.
    pub sessions: Vec<String>,
    /// The audit log has grown large.
    pub archive_due: bool,
}

/// The last work that ran without a card.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Automatic {
    pub did: String,
    pub time: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shared {
    pub front: Option<SharedTab>,
    pub tabs: Vec<SharedTab>,
    pub sites: Vec<String>,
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
