//! The ids of what a run deals with. Each is a type of its own, so that one cannot be passed for another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        #[schemars(inline, description = "")]
        pub struct $name(pub $number);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

id! {
    /// Chrome's id of a tab.
    TabId(i32)
}
id! {
    /// Chrome's id of a frame, within its tab.
    FrameId(i32)
}
id! {
    /// Chrome's id of a window.
    WindowId(i32)
}
id! {
    /// A remote request, from its arrival to its final status.
    JobId(u64)
}

impl FrameId {
    pub const TOP: Self = Self(0);
}
