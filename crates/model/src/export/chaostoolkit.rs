//! A Chaos Toolkit experiment.

pub use super::actions::Actions as ChaosToolkit;
