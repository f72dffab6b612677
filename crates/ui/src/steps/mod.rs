//! The side panel's list of steps, and all that edits them.

mod assertions;
mod binding;
mod editing;
mod editor;
mod effect;
mod extract;
mod fields;
mod insert;
mod keywords;
mod list;
mod locators;
mod logic;
mod network;
mod offers;
mod picker;
mod selection;
mod shortcuts;

pub use editing::Editing;
pub use editor::Draft;
pub use fields::{fields, rare_fields};
pub use insert::StepTools;
pub use list::StepList;
pub use picker::{PickBanner, Picker};
pub use selection::FlowNamer;
