//! Input by DOM events, for a tab that takes no trusted input. It can do plain clicks and typing, and no more.

use super::{Driver, InputDriver, PointerAction, TextEntry};
use async_trait::async_trait;
use reenact_model::Error;
use reenact_model::id::TabId;
use reenact_model::key::Chord;
use reenact_model::point::Point;
use reenact_model::step::Click;
use reenact_protocol::page::Frame;
use reenact_protocol::request;

pub struct DomEventDriver<'a> {
    pub pages: &'a dyn Driver,
    /// Why there is no trusted input. It is the error for all that DOM events cannot do.
    pub refusal: Error,
}

#[async_trait(?Send)]
impl InputDriver for DomEventDriver<'_> {
    fn is_trusted(&self) -> bool {
        false
    }

    async fn pointer(&self, _tab: TabId, _action: PointerAction) -> Result<(), Error> {
        Err(self.refusal.clone())
    }

    async fn click(&self, frame: Frame, _at: Point, click: &Click, _in_field: bool) -> Result<(), Error> {
        if *click != Click::default() {
            return Err(self.refusal.clone());
        }
        self.pages.call_to_act(frame, request::Simulate { text: None }).await
    }

    async fn press(&self, _tab: TabId, _chord: &Chord) -> Result<(), Error> {
        Err(self.refusal.clone())
    }

    async fn type_text(&self, frame: Frame, text: TextEntry<'_>) -> Result<(), Error> {
        self.pages.call_to_act(frame, request::Simulate { text: Some([text.inserted, text.typed].concat()) }).await
    }
}
