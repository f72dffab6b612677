//! From an element to its locators, and back.

mod container;
mod context;
mod describe;
mod find;
mod fingerprint;
mod path;
mod resolve;

pub use context::row_parts;
pub use describe::{describe, describe_holder, group};
pub use find::find;
pub use fingerprint::{icon, label};
pub use resolve::{Resolved, forget_used, matches, nearest, require_name, resolve};
