//! Which document each ref of a snapshot is from. All refs of one document start with the same letters.

use reenact_model::id::{FrameId, TabId};
use reenact_protocol::outline;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// How many documents are remembered.
const DOCUMENTS: usize = 100;
/// How many prefixes have at most three letters, about.
const SHORT_PREFIXES: u32 = 17_576;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RefRegistry {
    /// The letters of refs, each with its tab and frame.
    documents: VecDeque<(String, TabId, FrameId)>,
    /// How many prefixes have been given out.
    prefixes: u32,
}

impl RefRegistry {
    /// The count goes on, so that an agent's ref from before the restart names nothing after it.
    pub(super) fn after_browser_restart(&self) -> Self {
        Self { documents: VecDeque::new(), prefixes: self.prefixes % SHORT_PREFIXES }
    }

    /// Letters that no document has yet, for one that has none.
    pub fn new_prefix(&mut self) -> String {
        self.prefixes = self.prefixes.wrapping_add(1);
        outline::prefix(self.prefixes.wrapping_sub(1))
    }

    pub fn note_document(&mut self, prefix: String, tab: TabId, frame: FrameId) {
        if self.documents.iter().any(|known| *known == (prefix.clone(), tab, frame)) {
            return;
        }
        self.documents.retain(|(known, ..)| *known != prefix);
        self.documents.drain(..self.documents.len().saturating_sub(DOCUMENTS));
        self.documents.push_back((prefix, tab, frame));
    }

    /// The tab and frame that a ref is from.
    pub fn document(&self, reference: &str) -> Option<(TabId, FrameId)> {
        let prefix = outline::prefix_of(reference)?;
        self.documents.iter().find(|(known, ..)| known == prefix).map(|(_, tab, frame)| (*tab, *frame))
    }
}
