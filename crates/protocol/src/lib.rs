//! What the background and a content script say to each other. Internal: both ship in one build.

pub mod gesture;
pub mod outline;
pub mod page;
pub mod request;
