//! Which tabs agents may work in and read, and on which origins.

use super::gate::Approval;
use super::policy::Policy;
use reenact_model::id::TabId;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// It lasts until the browser closes, like the tab ids in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SharedTabs {
    tabs: BTreeMap<TabId, Share>,
    /// Granted on a card: "this site, for this session".
    sites: BTreeSet<String>,
    /// Tabs that the person stopped sharing during the current recording, which no longer shares them.
    #[serde(default)]
    withheld: BTreeSet<TabId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Share {
    /// What the person shared the tab on, or approved an agent's tab for.
    origins: BTreeSet<String>,
    /// What the person has seen in it while recording.
    recorded: BTreeSet<String>,
    /// An agent opened it, and the person has not taken it over.
    owned: bool,
}

impl Share {
    fn has(&self, origin: &str) -> bool {
        self.origins.contains(origin) || self.recorded.contains(origin)
    }
}

impl SharedTabs {
    pub fn share(&mut self, tab: TabId, origins: impl IntoIterator<Item = String>) {
        self.tabs.entry(tab).or_default().origins.extend(origins);
    }

    /// The person takes a tab back or over, or it has closed.
    pub fn release(&mut self, tab: TabId) {
        self.tabs.remove(&tab);
    }

    pub fn own(&mut self, tab: TabId) {
        self.tabs.entry(tab).or_default().owned = true;
    }

    /// An agent's own tab is shared on the origins that the person approved work in it for.
    pub fn extend_own(&mut self, tab: TabId, approval: Option<&Approval>) {
        if let Some(approval) = approval.filter(|_| self.owns(tab)) {
            self.share(tab, approval.origins.clone());
        }
    }

    pub fn owns(&self, tab: TabId) -> bool {
        self.tabs.get(&tab).is_some_and(|share| share.owned)
    }

    pub fn knows(&self, tab: TabId) -> bool {
        self.tabs.contains_key(&tab)
    }

    pub fn seen_while_recording(&mut self, tab: TabId, origin: String) {
        if !self.withholds(tab) {
            self.tabs.entry(tab).or_default().recorded.insert(origin);
        }
    }

    /// Keeps the current recording from sharing a tab, whatever the person goes on to do in it.
    pub fn withhold(&mut self, tab: TabId) {
        self.withheld.insert(tab);
    }

    pub fn withholds(&self, tab: TabId) -> bool {
        self.withheld.contains(&tab)
    }

    /// Whether the current recording may hold steps from a tab that the person had stopped sharing.
    pub fn withholds_any(&self) -> bool {
        !self.withheld.is_empty()
    }

    pub fn recording_ended(&mut self) {
        self.withheld.clear();
        self.tabs.values_mut().for_each(|share| share.recorded.clear());
        self.tabs.retain(|_, share| *share != Share::default());
    }

    pub fn grant(&mut self, origins: impl IntoIterator<Item = String>) {
        self.sites.extend(origins);
    }

    pub fn revoke(&mut self, origin: &str) {
        self.sites.remove(origin);
    }

    pub fn sites(&self) -> impl Iterator<Item = &String> {
        self.sites.iter()
    }
}

/// The policy together with what is shared now.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub policy: &'a Policy,
    pub sharing: &'a SharedTabs,
}

impl Scope<'_> {
    /// Whether a tab is shared while it, or a frame in it, is on this origin. `None` is a tab about to be opened.
    pub fn covers(self, tab: Option<TabId>, origin: &str) -> bool {
        let tabs = &self.sharing.tabs;
        let shared = match tab.filter(|tab| !self.sharing.owns(*tab)) {
            Some(tab) => tabs.get(&tab).is_some_and(|share| share.has(origin)),
            // An agent's own tab shows it nothing that a shared tab on that origin could not.
            None => tabs.values().any(|share| share.has(origin)),
        };
        shared || self.policy.lists(origin) || self.sharing.sites.contains(origin)
    }
}
