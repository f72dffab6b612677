//! Talks to the content scripts of a tab's frames, injecting them when first needed.

use crate::browser_error;
use futures::future::join_all;
use reenact_chrome::global::{uuid, within};
use reenact_chrome::scripting::{self, World};
use reenact_chrome::tabs::{self, Tab};
use reenact_chrome::web_navigation::{self, TOP_FRAME};
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::page::{Found, Need, Reply, Search, Slot, ToPage};
use reenact_model::step::Point;
use reenact_model::{Code, Error, address};
use serde::de::DeserializeOwned;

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
    address::check_page(&tab.url).map(|()| tab)
}

async fn tree(tab: i32) -> Vec<web_navigation::Frame> {
    let mut frames = web_navigation::all_frames(tab).await.ok().flatten().unwrap_or_default();
    frames.retain(|frame| frame.document_lifecycle == "active");
    frames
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
            let ran = scripting::execute(self.tab, self.id, file, World::Isolated).await.map_err(|failure| {
                let kept_out = ["cannot be scripted", "Cannot access"].iter().any(|words| failure.0.contains(words));
                match () {
                    () if failure.0.contains("error page") => Error::new(Code::Browser, "The page did not load."),
                    () if kept_out => {
                        Error::new(Code::PageOffLimits, format!("Chrome keeps Reenact out of this page: {failure}"))
                    }
                    () => browser_error(failure),
                }
            })?;
            if ran.first().is_some_and(|injection| injection.result == true) {
                return Ok(());
            }
        }
        Err(Error::new(Code::Browser, "Reenact's script did not start in this page."))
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
        let mut route = Self { frame: Frame::top(tab), hops: Vec::new(), elements: Vec::new(), healed: false };
        for element in &search.element.target.frames {
            let parent = route.frame;
            let request =
                ToPage::Seek(Box::new(Search { element: element.clone(), need: Need::Visible, ..search.clone() }));
            let in_context = |error: Error| Error::new(error.code, format!("Its frame is missing. {error}"));
            let found: Found = parent.ask(&request).await.map_err(in_context)?;
            route.healed |= found.healed.is_some();
            route.elements.push(found.healed.unwrap_or_else(|| element.clone()));
            let children = tree(tab).await.into_iter().filter(|frame| frame.parent_frame_id == parent.id);
            let slot_of = async |child: Frame| Some((child, within(PATIENCE_MS, child.slot()).await?.ok()?));
            let known = join_all(children.map(|child| slot_of(Frame { tab, id: child.frame_id }))).await;
            let (frames, slots): (Vec<Frame>, Vec<Slot>) = known.into_iter().flatten().unzip();
            let at: Option<usize> = parent.tell(&ToPage::WhichFrame(slots.clone())).await?;
            let (child, slot) = at
                .and_then(|at| frames.get(at).zip(slots.get(at)))
                .ok_or_else(|| Error::new(Code::ElementNotReady, "Its frame has not loaded."))?;
            route.hops.push((parent, slot.clone()));
            route.frame = *child;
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
