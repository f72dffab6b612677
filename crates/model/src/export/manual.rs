//! A checklist for a person.

pub use super::actions::Actions as Manual;
