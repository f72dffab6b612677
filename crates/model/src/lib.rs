//! Everything in Reenact that can be decided without a browser: no I/O, no clock, no randomness.

pub mod address;
pub mod agent;
pub mod audit;
pub mod broker;
pub mod chaos;
pub mod classify;
pub mod edit;
pub mod error;
pub mod export;
pub mod finding;
pub mod import;
pub mod json;
pub mod key;
pub mod library;
pub mod live;
pub mod load;
pub mod locator;
pub mod message;
pub mod outline;
pub mod page;
pub mod point;
pub mod record;
pub mod resource;
pub mod run;
pub mod scan;
#[cfg(test)]
mod schema;
pub mod secret;
pub mod security;
pub mod sentence;
pub mod settings;
pub mod step;
pub mod suite;
pub mod test;
pub mod text;
pub mod time;
pub mod variable;

pub use error::{Code, Error};
pub use step::{Action, Step};
pub use test::Test;
