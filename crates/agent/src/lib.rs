//! Remote work: what an agent may ask for, the one gate that it passes, and the scheduler that keeps track of it.

pub mod activity;
pub mod audit;
pub mod broker;
pub mod card;
pub mod command;
pub mod edit;
pub mod fixture;
pub mod gate;
pub mod ledger;
pub mod lifecycle;
pub mod live;
pub mod message;
#[cfg(test)]
mod nesting_properties;
pub mod parts;
pub mod plan;
pub mod policy;
pub mod privacy;
#[cfg(test)]
mod properties;
pub mod proposal;
pub mod reach;
pub mod scheduler;
pub mod sharing;
#[cfg(test)]
mod tests;
pub mod time;
pub mod undo;
pub mod wire;
