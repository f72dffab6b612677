//! What a content script reports of the person's doings, before they are merged into steps.

use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::secret::SecretKind;
use reenact_model::step::{Click, Drag, OptionKey, Typing, UploadFile, UploadRoute};
use reenact_model::time::Timestamp;
use serde::{Deserialize, Serialize};

/// An element as it was before the gesture changed anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// The same for the same element, within its document.
    pub node: u32,
    pub element: Element,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gesture {
    /// The pointer or the focus came into this frame: time to note where the frame is.
    Entered,
    /// A button went down. Reported at once, since the page may be gone by the time it comes up.
    /// `unlocks` says that the element is a read-only field, which the click may open for typing.
    Pressed {
        on: Subject,
        click: Click,
        unlocks: bool,
    },
    /// The last press was the `count`th of a quick series.
    Repeated {
        count: u8,
    },
    /// The last press lasted this long.
    Held {
        node: u32,
        ms: u32,
    },
    /// The last press was no click: it selected text, or began a scroll.
    Withdrawn {
        node: u32,
    },
    Dragged {
        on: Subject,
        drag: Box<Drag>,
    },
    /// `fresh` starts a new run of typing; otherwise `value` supersedes the last one.
    Typed {
        on: Subject,
        value: String,
        typing: Typing,
        secret: Option<SecretKind>,
        fresh: bool,
    },
    Selected {
        on: Subject,
        values: Vec<String>,
        multiple: bool,
        by: Option<OptionKey>,
        group: Option<String>,
    },
    Checked {
        on: Subject,
        value: bool,
    },
    Key {
        on: Option<Subject>,
        chord: String,
    },
    /// The last key did nothing but move the focus or break a line.
    KeyAbsorbed,
    Hovered {
        on: Subject,
    },
    /// Typing brought up suggestions. With `awaited`, the next key depends on that one being there.
    Suggested {
        awaited: Option<Subject>,
    },
    Scrolled {
        on: Option<Subject>,
        x: i32,
        y: i32,
    },
    Wheeled {
        on: Subject,
        delta: Point,
        offset: Point,
    },
    /// `opener` is the element whose click opened the chooser. Sent again once the files have been read.
    Uploaded {
        on: Subject,
        opener: Option<u32>,
        files: Vec<UploadFile>,
        through: UploadRoute,
    },
    Answered {
        accept: bool,
        value: Option<String>,
        message: String,
    },
    /// The browser has asked whether to leave the page, at this time, and the page is still there.
    AskedToLeave {
        at: Timestamp,
    },
    /// The page's own script is about to go back, forward or reload.
    PageNavigates,
    /// The page is about to put this address in place of its history entry.
    PageReplaces {
        address: String,
    },
    Missed {
        reason: String,
    },
}

impl Gesture {
    pub fn subject_mut(&mut self) -> Option<&mut Subject> {
        match self {
            Self::Pressed { on, .. } | Self::Dragged { on, .. } | Self::Typed { on, .. } => Some(on),
            Self::Selected { on, .. } | Self::Checked { on, .. } | Self::Hovered { on } => Some(on),
            Self::Wheeled { on, .. } | Self::Uploaded { on, .. } => Some(on),
            Self::Key { on, .. } | Self::Scrolled { on, .. } | Self::Suggested { awaited: on } => on.as_mut(),
            Self::AskedToLeave { .. } | Self::Held { .. } => None,
            Self::Entered | Self::Repeated { .. } | Self::Withdrawn { .. } | Self::KeyAbsorbed => None,
            Self::Answered { .. } | Self::PageNavigates | Self::PageReplaces { .. } | Self::Missed { .. } => None,
        }
    }

    /// Says in which frame the gesture's elements are.
    pub fn set_frames(&mut self, frames: &[Element]) {
        if let Self::Dragged { drag, .. } = self
            && let Some(to) = &mut drag.to
        {
            to.target.frames = frames.to_vec();
        }
        if let Some(subject) = self.subject_mut() {
            subject.element.target.frames = frames.to_vec();
        }
    }
}

/// Every gesture of one document that the background has not acknowledged. Sent again if it does not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Names the document that the gestures happened in.
    pub document: String,
    /// The number of the first gesture. They count up from 0 in each document.
    pub first: u32,
    /// When the person last did something in the document, in milliseconds since the epoch; 0 if never.
    pub at: Timestamp,
    pub gestures: Vec<Gesture>,
}
