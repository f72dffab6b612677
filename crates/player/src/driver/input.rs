//! The mouse and the keyboard, whether their events are trusted or not.

use async_trait::async_trait;
use reenact_model::Error;
use reenact_model::id::TabId;
use reenact_model::key::{Chord, Modifier};
use reenact_model::point::Point;
use reenact_model::step::Click;
use reenact_protocol::page::Frame;

/// Points are in the tab's viewport.
#[derive(Clone, Debug, PartialEq)]
pub enum PointerAction {
    Move {
        to: Point,
        modifiers: Vec<Modifier>,
    },
    Wheel {
        at: Point,
        delta: Point,
    },
    /// From here to `EndDrag`, the browser's own drag and drop follows the pointer.
    PrepareDrag {
        /// The keys that are down until then.
        modifiers: Vec<Modifier>,
    },
    Down(Point),
    /// Lets go of the button outside the page, where that drops nothing.
    UpOutside,
    /// A move with the button down.
    DragTo(Point),
    /// Lets go of the button. Without `drop`, what the browser carries is put back.
    EndDrag {
        at: Point,
        drop: bool,
    },
}

/// How text gets into a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextEntry<'a> {
    /// Put in at once, as a paste would.
    pub inserted: &'a str,
    /// Typed after that, key by key.
    pub typed: &'a str,
    /// The page reacts to each key, and needs its turn before the next.
    pub awaits_each_key: bool,
}

#[async_trait(?Send)]
pub trait InputDriver {
    /// Trusted input goes to a point or to the focus. Other input goes to the element that the frame holds.
    fn is_trusted(&self) -> bool;
    async fn pointer(&self, tab: TabId, action: PointerAction) -> Result<(), Error>;
    /// `in_field` says that the press only sets the focus, so that the release need not wait for it.
    async fn click(&self, frame: Frame, at: Point, click: &Click, in_field: bool) -> Result<(), Error>;
    async fn press(&self, tab: TabId, chord: &Chord) -> Result<(), Error>;
    async fn type_text(&self, frame: Frame, text: TextEntry<'_>) -> Result<(), Error>;
}
