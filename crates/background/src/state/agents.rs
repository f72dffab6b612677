//! The part of the state that concerns agents.

use super::App;
use crate::storage::records::Records;
use crate::storage::sessions::Sessions;
use reenact_agent::parts::Joiner;
use reenact_agent::scheduler::Scheduler;
use reenact_agent::sharing::Scope;
use reenact_agent::undo::{PageState, UndoPlan};
use reenact_chrome::global::now;
use reenact_model::id::{FrameId, TabId};
use reenact_model::secret::Secrets;
use reenact_model::time::Timestamp;
use reenact_protocol::outline::Line;
use std::collections::{BTreeMap, HashMap};

/// The last work that ran without a card.
pub struct Latest {
    pub id: String,
    pub did: String,
    pub time: Timestamp,
    pub tab: TabId,
    /// Absent if the work cannot be reversed, or no longer can.
    pub checkpoint: Option<Checkpoint>,
}

/// How the work left its tab.
pub struct Checkpoint {
    pub plan: UndoPlan,
    /// The ref of each of the plan's fields, which stands for that very node. A hidden field has none.
    pub refs: Vec<Option<String>>,
    /// By frame id.
    pub pages: BTreeMap<FrameId, PageState>,
}

/// All the state that concerns agents.
#[derive(Default)]
pub struct AgentState {
    pub scheduler: Scheduler,
    pub live: Sessions,
    pub records: Records,
    /// The last automatic work, and how to take it back.
    pub latest: Option<Latest>,
    /// The last few outlines of each tab, the latest last.
    pub outlines: HashMap<TabId, Vec<Vec<Line>>>,
    /// The elements of the refs that steps have used last, for a check that one is gone.
    pub described: Vec<(String, reenact_model::locator::Element)>,
    /// The element that the last run did not find, and the address of the page that lacked it.
    pub lost: Option<(reenact_model::locator::Element, String)>,
    /// Until when each tab was driven by an agent.
    pub driven: HashMap<TabId, Timestamp>,
    pub joiner: Joiner,
    pub wakes_at: Option<Timestamp>,
}

impl AgentState {
    pub async fn load(same_browser: bool) -> Result<Self, reenact_model::Error> {
        let (records, scheduler, live) = Records::load(same_browser).await?;
        Ok(Self { scheduler, live, records, ..Self::default() })
    }
}

impl App {
    pub fn scope(&self) -> Scope<'_> {
        self.agents.scheduler.state.scope(&self.settings.execution_policy)
    }

    /// The secrets that an agent may name: those of this session's recordings and cards, the current test's first.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = self.agents.records.secrets.clone();
        secrets.extend(self.current.iter().flat_map(|test| self.vault.with_origins(&test.details)));
        secrets
    }

    pub fn set_driven(&mut self, tab: TabId, driven: bool) {
        self.agents.driven.insert(tab, if driven { Timestamp::NEVER } else { now() });
        if self.agents.scheduler.state.sharing.owns(tab) {
            self.agents.scheduler.state.latest_own = Some((tab, now()));
        }
    }

    pub fn was_driven(&self, tab: TabId, time: Timestamp) -> bool {
        self.agents.driven.get(&tab).is_some_and(|until| time <= *until)
    }
}
