//! Plays a test's steps.

pub mod plan;
