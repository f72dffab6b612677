//! A point in time. A length of time is a plain number of milliseconds, with `ms` in its name.

use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Sub};

/// Milliseconds since the epoch. The default is the epoch, which stands for "long ago".
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timestamp(pub f64);

impl Timestamp {
    pub const EPOCH: Self = Self(0.0);
    /// Later than any time. It is finite, so that it can be stored as JSON.
    pub const NEVER: Self = Self(f64::MAX);

    /// As it is written in messages.
    pub fn whole_ms(self) -> u64 {
        self.0 as u64
    }

    pub fn total_cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }

    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

impl Add<f64> for Timestamp {
    type Output = Self;

    fn add(self, ms: f64) -> Self {
        Self(self.0 + ms)
    }
}

impl AddAssign<f64> for Timestamp {
    fn add_assign(&mut self, ms: f64) {
        self.0 += ms;
    }
}

impl Sub<f64> for Timestamp {
    type Output = Self;

    fn sub(self, ms: f64) -> Self {
        Self(self.0 - ms)
    }
}

/// The milliseconds between two times.
impl Sub for Timestamp {
    type Output = f64;

    fn sub(self, earlier: Self) -> f64 {
        self.0 - earlier.0
    }
}
