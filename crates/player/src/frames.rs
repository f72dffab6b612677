//! A tab's frames: which element each is, and the way from the top frame to an element's own.

use crate::Driver;
use crate::driver::PAGE_TIMEOUT_MS;
use futures::future::join_all;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::point::Point;
use reenact_model::{Code, Error};
use reenact_protocol::page::{Actionability, Found, Frame, Search, Slot};
use reenact_protocol::request;

impl dyn Driver + '_ {
    pub async fn all_frames(&self, tab: TabId) -> Vec<Frame> {
        self.frames(tab).await.into_iter().map(|frame| Frame { tab, id: frame.id }).collect()
    }

    /// Each frame with the origin of what it shows, the top one first.
    pub async fn origins(&self, tab: TabId) -> Vec<(Frame, Option<String>)> {
        self.frames(tab).await.into_iter().map(|frame| (Frame { tab, id: frame.id }, frame.origin)).collect()
    }

    pub async fn origin_of(&self, frame: Frame) -> Option<String> {
        self.frames(frame.tab).await.into_iter().find(|known| known.id == frame.id)?.origin
    }

    async fn slot_of(&self, frame: Frame) -> Result<Slot, Error> {
        self.call_or_inject(frame, request::Slot { token: self.uuid() }).await
    }

    /// The frames right inside `parent` that are `wanted`, each with how `parent` knows it.
    pub async fn child_frames(&self, parent: Frame, wanted: impl Fn(&Frame) -> bool) -> Vec<(Frame, Slot)> {
        let children = self.frames(parent.tab).await.into_iter().filter(|frame| frame.parent == Some(parent.id));
        let with_slot = async |child| Some((child, self.within(PAGE_TIMEOUT_MS, self.slot_of(child)).await?.ok()?));
        let children = children.map(|child| Frame { tab: parent.tab, id: child.id }).filter(wanted);
        join_all(children.map(with_slot)).await.into_iter().flatten().collect()
    }

    /// Which of its `children` the element is that `parent` holds.
    pub async fn held_child(&self, parent: Frame, children: &[(Frame, Slot)]) -> Result<Option<(Frame, Slot)>, Error> {
        let slots = children.iter().map(|(_, slot)| slot.clone()).collect();
        Ok(self.call(parent, request::WhichFrame(slots)).await?.and_then(|at| children.get(at).cloned()))
    }

    /// The frame elements that lead to a frame, outermost first.
    pub async fn frame_elements(&self, mut frame: Frame, ranking: &Ranking) -> Result<Vec<Element>, Error> {
        let tree = if frame.is_top() { Vec::new() } else { self.frames(frame.tab).await };
        let mut elements = Vec::new();
        while !frame.is_top() {
            let parent = tree.iter().find(|known| known.id == frame.id).and_then(|known| known.parent);
            let parent = Frame { id: parent.ok_or_else(|| Error::new(Code::Browser, "The frame is gone."))?, ..frame };
            let describe = request::DescribeFrame { slot: self.slot_of(frame).await?, ranking: ranking.clone() };
            elements.insert(0, self.call_or_inject(parent, describe).await?);
            frame = parent;
        }
        Ok(elements)
    }

    /// The frame that the element of a search is in.
    pub async fn frame_of(&self, tab: TabId, search: &Search) -> Result<Frame, Error> {
        Ok(FramePath::find(self, tab, search, async |_| Ok(())).await?.frame)
    }
}

/// The way into the frame that an element is in.
pub(crate) struct FramePath {
    pub frame: Frame,
    /// Each frame on the way, outermost first, and where the next one is in it.
    hops: Vec<(Frame, Slot)>,
    /// The frame elements as they are now.
    elements: Vec<Element>,
    /// It took healing to find one of them.
    healed: bool,
}

impl FramePath {
    /// `check` has its say on each frame before anything is sought in it.
    pub async fn find(
        driver: &(dyn Driver + '_),
        tab: TabId,
        search: &Search,
        check: impl AsyncFn(Frame) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut path = Self { frame: Frame::top(tab), hops: Vec::new(), elements: Vec::new(), healed: false };
        check(path.frame).await?;
        for element in &search.element.target.frames {
            let parent = path.frame;
            let search =
                Search { element: element.clone(), need: Actionability::Visible, aside: false, ..search.clone() };
            let found = driver.call_or_inject(parent, request::Seek(Box::new(search))).await;
            let found = found.map_err(|error| Error::new(error.code, format!("Its frame is missing. {error}")))?;
            path.healed |= found.healed.is_some();
            path.elements.push(found.healed.unwrap_or_else(|| element.clone()));
            let child = driver.held_child(parent, &driver.child_frames(parent, |_| true).await).await?;
            let (child, slot) = child.ok_or_else(|| Error::new(Code::ElementNotReady, "Its frame has not loaded."))?;
            path.hops.push((parent, slot));
            path.frame = child;
            check(child).await?;
        }
        Ok(path)
    }

    /// A point in the frame as a point in the tab. With `check`, no outer page may cover it.
    pub async fn project(&self, driver: &(dyn Driver + '_), mut point: Point, check: bool) -> Result<Point, Error> {
        for (parent, slot) in self.hops.iter().rev() {
            point = driver.call(*parent, request::Project { slot: slot.clone(), point, check }).await?;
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
