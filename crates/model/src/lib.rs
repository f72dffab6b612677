//! The test document and what can be said of it: steps, locators, variables, secrets, edits, sentences and results.
//!
//! Like every crate but the shells and `chrome`, it has no I/O, no clock and no randomness.

pub mod address;
pub mod advice;
pub mod attachment;
pub mod chaos;
pub mod classification;
pub mod edit;
pub mod effect;
pub mod emulation;
pub mod error;
mod file;
pub mod finding;
pub mod flow;
pub mod format;
pub mod history;
pub mod id;
pub mod json;
pub mod key;
pub mod load;
pub mod locator;
pub mod pattern;
pub mod place;
pub mod point;
pub mod project;
pub mod repair;
pub mod resource;
pub mod run;
pub mod scan;
pub mod secret;
pub mod security;
pub mod sentence;
pub mod step;
pub mod storage_state;
pub mod suite;
pub mod test;
pub mod text;
pub mod time;
pub mod trace;
pub mod variable;
pub mod version;

pub use error::{Code, Error};
pub use step::{Action, Step};
pub use test::Test;
