//! The requests to a content script. Each is a type that names its reply, which comes as `Result<_, Error>`.

use crate::gesture::Report;
use crate::outline;
use crate::page::{self, Expectation, Found, Lapse, PageFacts, PageMetadata, Picked, Search, Steering, Stored};
use reenact_model::effect::observed::Sight;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::point::Point;
use reenact_model::step::{OptionKey, UploadFile, UploadRoute};
use reenact_model::time::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub trait PageRequest: Into<ToPage> {
    type Reply: Serialize + DeserializeOwned;
}

/// Makes a type of each request, and the one enum that carries any of them to a page.
macro_rules! page_requests {
    ($($(#[$doc:meta])* $name:ident $(($value:ty))? $({ $($field:ident: $kind:ty),+ })? -> $reply:ty;)+) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum ToPage {
            $($name $(($value))? $({ $($field: $kind),+ })?,)+
        }

        $(
            request_type!(ToPage, $(#[$doc])* $name $(($value))? $({ $($field: $kind),+ })?);

            impl PageRequest for $name {
                type Reply = $reply;
            }
        )+
    };
}

/// Makes the type of one request, and its conversion to the enum that carries it.
#[macro_export]
macro_rules! request_type {
    ($carrier:ident, $(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name;

        impl From<$name> for $carrier {
            fn from(_: $name) -> Self {
                Self::$name
            }
        }
    };
    ($carrier:ident, $(#[$doc:meta])* $name:ident ($value:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name(pub $value);

        impl From<$name> for $carrier {
            fn from(request: $name) -> Self {
                Self::$name(request.0)
            }
        }
    };
    ($carrier:ident, $(#[$doc:meta])* $name:ident { $($field:ident: $kind:ty),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name {
            $(pub $field: $kind,)+
        }

        impl From<$name> for $carrier {
            fn from(request: $name) -> Self {
                Self::$name { $($field: request.$field),+ }
            }
        }
    };
}

page_requests! {
    /// Start reporting gestures.
    Observe(Ranking) -> ();
    /// Report no more gestures. The reply is the frame's origin, and what is not acknowledged yet.
    Flush -> (String, Report);
    Facts -> PageFacts;
    /// Which of its parent's frames this is.
    Slot { token: String } -> page::Slot;
    DescribeFrame { slot: page::Slot, ranking: Ranking } -> Element;
    /// Wait for an element, and hold it for the requests below.
    Seek(Box<Search>) -> Found;
    /// The elements that are most like one that was not found.
    Nearest(Box<Search>) -> Vec<Element>;
    /// The held element as a recording would describe it.
    Describe(Ranking) -> Element;
    /// Which of these frames the held element is.
    WhichFrame(Vec<page::Slot>) -> Option<usize>;
    /// Turn a point in a child frame into one in this frame. With `check`, nothing may cover it there.
    Project { slot: page::Slot, point: Point, check: bool } -> Point;
    /// Block a press that lands on anything but the held element. It fails if the pointer is not on that.
    /// With `dressed`, a field's floating label or placeholder counts as the field.
    /// With `whole_click`, the release must reach it too.
    Guard { point: Point, dressed: bool, whole_click: bool } -> ();
    /// End the guard.
    Landed -> page::Landing;
    /// Note how the frame is, since a step is about to act. `step` names that step, and with `held` it is on the held
    /// element.
    Watch { step: Timestamp, held: bool } -> ();
    /// What has changed since the last look, and whether the frame shows these texts.
    Look { step: Timestamp, sought: Vec<String> } -> Sight;
    /// End the guard, focus the held element, and with `replace` select what it holds. The reply says whether it holds
    /// anything. It fails if the guard has blocked a press.
    Focus { replace: bool } -> bool;
    /// Click the held element, or type into it, by DOM events.
    Simulate { text: Option<String> } -> ();
    /// Press a key by DOM events, or with `unless_heard` only if the page has heard no real one since `Focus`.
    SimulateKey { chord: String, unless_heard: bool } -> ();
    /// End the guard, and complete by DOM events a click that was cut off. The reply is false if it had not begun.
    FinishClick -> bool;
    /// It fails if the held field has not taken the text that was typed since `Focus`, or has not kept what was chosen.
    HasTaken(String) -> ();
    /// Set a control that takes no text, such as a date or a slider.
    SetValue(String) -> ();
    Select { choices: Vec<String>, by: Option<OptionKey>, group: Option<String> } -> ();
    /// Have the held element hear of a paste. The reply says whether the page has taken it.
    Paste(String) -> bool;
    /// Whether the held checkbox is checked. Absent once it has left the page.
    IsChecked -> Option<bool>;
    /// Keep the next file chooser from opening, and hold its input instead.
    CatchChooser -> ();
    Upload { files: Vec<UploadFile>, through: UploadRoute } -> ();
    /// Scroll the held element or the page, and say how far it got.
    Scroll { held: bool, to: Point } -> Point;
    /// Its error says what is the case instead.
    Assert { search: Box<Search>, expected: Expectation } -> Found;
    Read { search: Box<Search>, reading: page::Reading } -> Found;
    /// The held element's width and height.
    Size -> Point;
    /// What the frame shows, or with `held` that element, without refs.
    Lines { held: bool } -> Vec<outline::Line>;
    /// Outline the held element for a while.
    Highlight { ms: u32, reveal: bool } -> ();
    /// Hide these texts and every secret field from a screenshot, or with `None` show them again.
    Conceal(Option<Vec<String>>) -> ();
    /// Mark the held field as one that holds a secret.
    MarkSecret -> ();
    /// Let the person point at an element. Absent if they cancel.
    Pick(Ranking) -> Option<Picked>;
    CancelPick -> ();
    /// What an assertion could say about the held element.
    Examine(Ranking) -> Picked;
    /// Absent if the document has no letters for its refs yet and none are given.
    Outline { prefix: Option<String>, subject: outline::Subject } -> Option<outline::Outline>;
    /// From now on, take note of the elements that are announced as having a listener.
    HearListeners -> ();
    /// Hold the element with this ref, if it is still what it was. With `any_words`, a text may have changed.
    Hold { reference: String, any_words: bool } -> ();
    /// The markup of the held element or the document, without scripts and secrets, in lines.
    Markup { held: bool, hides_values: bool } -> Vec<String>;
    /// Whether keys would go to a frame inside this one.
    FocusIsInFrame -> bool;
    /// Every control of the frame, each outlined for a while.
    Scan { ranking: Ranking, limit: usize, highlight_ms: u32 } -> Vec<Element>;
    /// The key that brings the focus nearer to the held element, or with `inside` to anything in it.
    Steer { begin: bool, inside: bool } -> Steering;
    /// Whether the focus has come back to where it has been, or with `begin` forget where that is.
    Lap { begin: bool } -> bool;
    /// Whether the page has answered the keys since the last `Steer`.
    Answered -> bool;
    /// The frame's controls that have no name or take no focus.
    Lapses(Ranking) -> Vec<Lapse>;
    /// Have the held field take any text, and its form send it.
    Unguard -> ();
    /// Whether a probe with this mark has become markup.
    Marked(String) -> bool;
    /// What the frame says.
    Texts -> Vec<String>;
    /// Put these entries in place of the local and session storage's, and return those.
    SwapStorage(Stored) -> Stored;
    ReadDatabases -> page::Databases;
    /// Make the IndexedDB databases that this JSON lists. The reply counts the records that were left out.
    WriteDatabases(String) -> u32;
    Ending(Ranking) -> page::Ending;
    Metadata -> PageMetadata;
    /// Hide the whole frame from a screenshot, until `Conceal(None)`.
    Mask -> ();
    /// Forget everything: the run is over.
    Release -> ();
}
