//! A place on a page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// CSS pixels. As an offset, from the top left corner of an element's padding box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn plus(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }

    pub fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }

    pub fn distance(self, other: Self) -> f64 {
        let gap = self.minus(other);
        (gap.x * gap.x + gap.y * gap.y).sqrt()
    }

    pub fn rounded(self) -> Self {
        Self { x: self.x.round(), y: self.y.round() }
    }
}
