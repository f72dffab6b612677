//! Talks to the content scripts of a tab's frames, injecting them when first needed.

use crate::browser_error;
use crate::player::if_on_stage;
use futures::future::join_all;
use futures::lock::Mutex;
use reenact_chrome::Failure;
use reenact_chrome::global::{uuid, within};
use reenact_chrome::scripting::{self, World};
use reenact_chrome::tabs::{self, Tab};
use reenact_chrome::web_navigation::{self, TOP_FRAME};
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::point::Point;
use reenact_model::{Code, Error, address};
use reenact_protocol::page::{Found, Need, Reply, Search, Slot, ToPage};
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// How long a page that is busy, or behind a dialog, is waited for when the answer is not essential.
pub const PATIENCE_MS: u32 = 1500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub tab: i32,
    pub id: i32,
}

/// The tab that is meant, if Reenact can work in it.
pub async fn workable_tab(id: Option<i32>) -> Result<Tab, Error> {
    let tab = match id {
        Some(id) => tabs::get(id).await.ok(),
        None => tabs::active().await.map_err(browser_error)?.into_iter().next(),
    };
    let tab = tab.ok_or_else(|| Error::new(Code::InvalidRequest, "There is no such tab."))?;
    address::check_page(&tab.url)?;
    if tab.has_crashed() { Err(tab_crashed()) } else { Ok(tab) }
}

pub fn tab_crashed() -> Error {
    Error::new(Code::Browser, "The tab has crashed. Reload it, and try again.")
}

thread_local!(static IN_USE: RefCell<HashMap<i32, Weak<Mutex<()>>>> = RefCell::default());

/// A frame holds one element at a time. So a run, a card's preview and an outline take turns in a tab: pointing at a
/// card must never change what a run is about to type into.
pub fn lock(tab: i32) -> Arc<Mutex<()>> {
    IN_USE.with_borrow_mut(|locks| {
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(&tab).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(tab, Arc::downgrade(&lock));
        lock
    })
}

/// The tab's only frame, where the debugger's events vouch for that. A step needs this several times, and to ask the
/// browser each time would take as long as the rest of it.
fn lone_frame(tab: i32) -> Option<web_navigation::Frame> {
    if_on_stage(tab, |state| state.lone_frame())
}

pub async fn is_frameless(tab: i32) -> bool {
    tree(tab).await.len() == 1
}

/// `None` if the tab has closed.
pub async fn address_of(tab: i32) -> Option<String> {
    match lone_frame(tab).filter(|frame| frame.url.starts_with("http")) {
        Some(frame) => Some(frame.url),
        None => tabs::get(tab).await.ok().map(|tab| tab.url),
    }
}

async fn tree(tab: i32) -> Vec<web_navigation::Frame> {
    if let Some(only) = lone_frame(tab) {
        return vec![only];
    }
    let version = if_on_stage(tab, |state| state.frames_version());
    let mut frames = web_navigation::all_frames(tab).await.ok().flatten().unwrap_or_default();
    frames.retain(|frame| frame.document_lifecycle == "active");
    if_on_stage(tab, |state| version.map(|version| state.note_frames(version, &frames)));
    frames
}

/// Each frame with the origin of what it shows, as Chrome tells it. A blank or inline frame goes by its parent's, and
/// one that shows no web page has none.
pub async fn origins(tab: i32) -> Vec<(Frame, Option<String>)> {
    let tree = tree(tab).await;
    let origin = |frame: &web_navigation::Frame| {
        let mut outwards = std::iter::successors(Some(frame), |inner| {
            tree.iter().find(|outer| outer.frame_id == inner.parent_frame_id)
        });
        let source = outwards.find(|source| {
            !(source.url.is_empty()
                || source.url.starts_with("about:")
                || source.url.starts_with("data:")
                || source.url.starts_with("blob:null"))
        })?;
        address::origin(source.url.trim_start_matches("blob:"))
            .filter(|_| !source.error_occurred || source.frame_id == TOP_FRAME)
    };
    let mut origins: Vec<_> = tree.iter().map(|frame| (Frame { tab, id: frame.frame_id }, origin(frame))).collect();
    origins.sort_by_key(|(frame, _)| frame.id);
    origins
}

pub async fn all(tab: i32) -> Vec<Frame> {
    tree(tab).await.iter().map(|frame| Frame { tab, id: frame.frame_id }).collect()
}

/// Sends a request to each frame that has a content script, and collects the answers that come in time.
pub async fn tell_all<T: DeserializeOwned + 'static>(tab: i32, request: &ToPage) -> Vec<(Frame, T)> {
    let answer = async |frame: Frame| Some((frame, within(PATIENCE_MS, frame.tell(request)).await?.ok()?));
    join_all(all(tab).await.into_iter().map(answer)).await.into_iter().flatten().collect()
}

impl Frame {
    pub fn top(tab: i32) -> Self {
        Self { tab, id: TOP_FRAME }
    }

    /// Sends a request to the content script that is there already.
    pub async fn tell<T: DeserializeOwned + 'static>(self, request: &ToPage) -> Reply<T> {
        tabs::send_message::<Reply<T>>(self.tab, self.id, request).await.map_err(browser_error)?
    }

    /// Sends a request whose answer does not matter. It is handled before any that is sent later.
    pub fn post(self, request: &ToPage) {
        drop(tabs::send_message::<serde::de::IgnoredAny>(self.tab, self.id, request));
    }

    /// Sends a request, after injecting the content script if there is none.
    pub async fn ask<T: DeserializeOwned + 'static>(self, request: &ToPage) -> Reply<T> {
        match tabs::send_message::<Reply<T>>(self.tab, self.id, request).await {
            Err(failure) if failure.0.contains("Receiving end does not exist") => {
                self.inject().await?;
                self.tell(request).await
            }
            answer => answer.map_err(browser_error)?,
        }
    }

    /// Where the page's policy forbids wasm, the same crate runs as JavaScript.
    async fn inject(self) -> Reply<()> {
        for file in ["content.js", "content-twin.js"] {
            let ran = match scripting::execute(self.tab, self.id, file, World::Isolated).await {
                Ok(ran) => ran,
                Err(failure) => return Err(self.explain_failed_injection(failure).await),
            };
            if ran.first().is_some_and(|injection| injection.result == true) {
                return Ok(());
            }
        }
        Err(Error::new(Code::Browser, "Reenact's script did not start in this page."))
    }

    /// Chrome words a tab with no live page as a permission that is missing.
    async fn explain_failed_injection(self, failure: Failure) -> Error {
        let kept_out = ["cannot be scripted", "Cannot access"].iter().any(|words| failure.0.contains(words));
        match tabs::get(self.tab).await {
            _ if failure.0.contains("error page") => Error::new(Code::Browser, "The page did not load."),
            Ok(tab) if tab.has_crashed() => tab_crashed(),
            Ok(tab) if tab.discarded => {
                Error::new(Code::Browser, "Chrome has unloaded the tab to save memory. Reload it, and try again.")
            }
            _ if kept_out => {
                Error::new(Code::PageOffLimits, format!("Chrome keeps Reenact out of this page: {failure}"))
            }
            _ => browser_error(failure),
        }
    }

    pub async fn origin(self) -> Option<String> {
        origins(self.tab).await.into_iter().find(|(frame, _)| *frame == self)?.1
    }

    /// The frames right inside this one that pass the test, each with how this one knows it.
    pub async fn children(self, wanted: impl Fn(&Self) -> bool) -> Vec<(Self, Slot)> {
        let children = tree(self.tab).await.into_iter().filter(|frame| frame.parent_frame_id == self.id);
        let slot_of = async |child: Self| Some((child, within(PATIENCE_MS, child.slot()).await?.ok()?));
        join_all(children.map(|child| Self { id: child.frame_id, ..self }).filter(wanted).map(slot_of))
            .await
            .into_iter()
            .flatten()
            .collect()
    }

    /// Which of them the element is that this frame holds.
    pub async fn held_child(self, children: &[(Self, Slot)]) -> Reply<Option<(Self, Slot)>> {
        let at: Option<usize> =
            self.tell(&ToPage::WhichFrame(children.iter().map(|(_, slot)| slot.clone()).collect())).await?;
        Ok(at.and_then(|at| children.get(at).cloned()))
    }

    async fn slot(self) -> Reply<Slot> {
        self.ask(&ToPage::Slot { token: uuid() }).await
    }

    /// The frame elements that lead to this frame, outermost first.
    pub async fn path(self, ranking: &Ranking) -> Reply<Vec<Element>> {
        let (mut path, mut frame) = (Vec::new(), self);
        let tree = if self.id == TOP_FRAME { Vec::new() } else { tree(self.tab).await };
        while frame.id != TOP_FRAME {
            let parent = tree.iter().find(|known| known.frame_id == frame.id).map(|known| known.parent_frame_id);
            let parent = Self { id: parent.ok_or_else(|| Error::new(Code::Browser, "The frame is gone."))?, ..self };
            path.insert(
                0,
                parent.ask(&ToPage::DescribeFrame { slot: frame.slot().await?, ranking: ranking.clone() }).await?,
            );
            frame = parent;
        }
        Ok(path)
    }
}

/// The way into the frame that an element is in.
pub struct Route {
    pub frame: Frame,
    /// Each frame on the way, outermost first, and where the next one is in it.
    hops: Vec<(Frame, Slot)>,
    /// The frame elements as they are now, and whether it took healing to find any.
    elements: Vec<Element>,
    healed: bool,
}

impl Route {
    pub async fn to(tab: i32, search: &Search) -> Reply<Self> {
        Self::through(tab, search, async |_| Ok(())).await
    }

    /// `admit` has its say on each frame before anything is sought in it.
    pub async fn through(tab: i32, search: &Search, admit: impl AsyncFn(Frame) -> Reply<()>) -> Reply<Self> {
        admit(Frame::top(tab)).await?;
        let mut route = Self { frame: Frame::top(tab), hops: Vec::new(), elements: Vec::new(), healed: false };
        for element in &search.element.target.frames {
            let parent = route.frame;
            let request = ToPage::Seek(Box::new(Search {
                element: element.clone(),
                need: Need::Visible,
                aside: false,
                ..search.clone()
            }));
            let in_context = |error: Error| Error::new(error.code, format!("Its frame is missing. {error}"));
            let found: Found = parent.ask(&request).await.map_err(in_context)?;
            route.healed |= found.healed.is_some();
            route.elements.push(found.healed.unwrap_or_else(|| element.clone()));
            let child = parent.held_child(&parent.children(|_| true).await).await?;
            let (child, slot) = child.ok_or_else(|| Error::new(Code::ElementNotReady, "Its frame has not loaded."))?;
            route.hops.push((parent, slot));
            route.frame = child;
            admit(child).await?;
        }
        Ok(route)
    }

    /// A point in the frame as a point in the tab. With `check`, no outer page may cover it.
    pub async fn project(&self, mut point: Point, check: bool) -> Reply<Point> {
        for (parent, slot) in self.hops.iter().rev() {
            point = parent.tell(&ToPage::Project { slot: slot.clone(), point, check }).await?;
        }
        Ok(point)
    }

    /// The element as it is now, if it or one of its frames was healed.
    pub fn healed(&self, recorded: &Element, found: &Found) -> Option<Element> {
        let mut element = found.healed.clone().or_else(|| self.healed.then(|| recorded.clone()))?;
        element.target.frames.clone_from(&self.elements);
        Some(element)
    }
}
