//! The ids of what a run deals with.

/// Chrome's id of a tab.
pub type TabId = i32;
/// Chrome's id of a frame, within its tab.
pub type FrameId = i32;
/// A remote request, from its arrival to its final status.
pub type JobId = u64;
