//! Changing the current test.

pub mod classifier;
pub mod editor;
pub mod keywords;
pub mod picking;
pub mod values;
