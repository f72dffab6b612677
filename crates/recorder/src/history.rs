//! A tab's session history as far as the recording has seen it. Chrome does not say whether it went back or forward.

use reenact_model::text::hash;
use serde::{Deserialize, Serialize};

/// Chrome keeps no more entries than this.
const LONGEST: usize = 50;

/// Holds hashes: it is stored on disk, and an address can hold a secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    entries: Vec<u32>,
    at: usize,
}

impl History {
    pub fn is_at(&self, address: &str) -> bool {
        self.entries.get(self.at) == Some(&hash(address))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn push(&mut self, address: &str) {
        if !self.is_at(address) {
            self.entries.truncate(self.at + 1);
            self.entries.drain(..self.entries.len().saturating_sub(LONGEST));
            self.entries.push(hash(address));
            self.at = self.entries.len() - 1;
        }
    }

    /// Notes that the page replaces its entry, which may be heard before or after the new address is.
    pub fn replace(&mut self, address: &str) {
        if self.is_at(address) && self.at > 0 {
            self.entries.remove(self.at);
            self.at -= 1;
        }
        match self.entries.get_mut(self.at) {
            Some(entry) => *entry = hash(address),
            None => self.push(address),
        }
    }

    /// Moves to the nearest entry with this address, and says by how many. Going back wins a tie.
    pub fn traverse(&mut self, address: &str) -> Option<isize> {
        let wanted = hash(address);
        let matching = self.entries.iter().enumerate().filter(|(at, entry)| **entry == wanted && *at != self.at);
        let (to, _) = matching.min_by_key(|(at, _)| at.abs_diff(self.at))?;
        Some(to as isize - std::mem::replace(&mut self.at, to) as isize)
    }
}
