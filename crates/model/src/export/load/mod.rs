//! Load tests.

pub use super::actions::{Actions as JMeter, Actions as K6, Actions as K6Browser};
