//! From a ref to the element that it stands for.

use super::reading::{READ_MS, ReadScope, Survey};
use crate::driver::driver;
use crate::state::lock_state;
use reenact_chrome::global::within;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::step::AssertionType;
use reenact_model::{Action, Code, Error};
use reenact_protocol::outline::{self, FOCUS, REF_PREFIX, Subject};
use reenact_protocol::page::{Actionability, Frame, Search};
use reenact_protocol::request;

const MOST_DESCRIBED: usize = 50;

/// Has the frame hold the element without a word on what could replace it.
async fn try_to_hold(tab: TabId, reference: &str, any_words: bool) -> Result<Frame, Error> {
    let stale = |reason: &str| Error::new(Code::StaleRef, format!("The ref {reference} no longer holds: {reason}."));
    let document = lock_state().await.agents.scheduler.state.refs.document(reference).filter(|(own, _)| *own == tab);
    let (_, id) = document.ok_or_else(|| stale("no recent snapshot of this tab has it. Take a new one"))?;
    match driver().call(Frame { tab, id }, request::Hold { reference: reference.to_owned(), any_words }).await {
        Ok(()) => Ok(Frame { tab, id }),
        Err(error) if error.code == Code::StaleRef => Err(error),
        Err(_) => Err(stale("its page has been left")),
    }
}

/// The element of a ref as it was last seen.
async fn former(tab: TabId, reference: &str) -> Option<Element> {
    let app = lock_state().await;
    let described = app.agents.described.iter().rfind(|(own, _)| own == reference).map(|(_, element)| element.clone());
    let in_top_frame =
        app.agents.scheduler.state.refs.document(reference).is_some_and(|(_, id)| Frame { tab, id }.is_top());
    let mut earlier = app.agents.outlines.get(&tab).into_iter().flatten().rev().filter(|_| in_top_frame);
    described.or_else(|| earlier.find_map(|then| outline::element_of(reference, then)))
}

impl ReadScope {
    async fn hold_focused(&self, tab: TabId) -> Result<Frame, Error> {
        for (frame, origin) in driver().origins(tab).await {
            let request = request::Hold { reference: FOCUS.into(), any_words: false };
            if origin.is_some_and(|origin| self.sees(tab, &origin))
                && driver().call_or_inject(frame, request).await.is_ok()
            {
                return Ok(frame);
            }
        }
        Err(Error::new(
            Code::InvalidRequest,
            "No field of a shared page has the focus. Click one first, or give its ref.",
        ))
    }

    /// Has a ref's frame hold its element. If the ref is stale, the error suggests another.
    async fn hold(&self, tab: TabId, reference: &str, any_words: bool) -> Result<Frame, Error> {
        if reference == FOCUS {
            return self.hold_focused(tab).await;
        }
        let error = match try_to_hold(tab, reference, any_words).await {
            Err(error) if lock_state().await.agents.scheduler.state.refs.document(reference).is_some() => error,
            outcome => return outcome,
        };
        let mut survey = Survey::default();
        let now = within(READ_MS, self.frame_lines(Frame::top(tab), Subject::Document, &mut survey)).await;
        let (now, app) = (now.and_then(Result::ok).unwrap_or_default(), lock_state().await);
        let mut earlier = app.agents.outlines.get(&tab).into_iter().flatten().rev();
        let hint = earlier
            .find_map(|then| outline::replacement(reference, then, &now))
            .unwrap_or("Take a new snapshot.".into());
        Err(Error::new(Code::StaleRef, self.secrets.redact(&format!("{error} {hint}"))))
    }

    /// Has a shared frame hold the element that a ref or an XPath names. Without either, it is the top frame.
    pub async fn hold_named(&self, tab: TabId, name: Option<&str>) -> Result<Frame, Error> {
        let (name, top) = (name.map(|name| name.trim_start_matches(REF_PREFIX)), Frame::top(tab));
        let frame = match name.filter(|name| outline::prefix_of(name).is_some()) {
            Some(reference) => self.hold(tab, reference, true).await?,
            None => top,
        };
        self.believes(tab, &driver().origin_of(frame).await.unwrap_or_default())?;
        if let Some(path) = name.filter(|name| outline::prefix_of(name).is_none()) {
            let element = Element { path: path.to_owned(), ..Element::default() };
            let search = Search::new(element, Actionability::Attached, self.ranking.clone());
            driver().call_or_inject(top, request::Seek(Box::new(search))).await?;
        }
        Ok(frame)
    }

    /// The element that a frame holds, as a recording would describe it. With `for_text`, not by its text.
    pub async fn describe_held(&self, frame: Frame, for_text: bool) -> Result<Element, Error> {
        let mut element = match for_text {
            true => driver().call(frame, request::Examine(self.ranking.clone())).await?.holder,
            false => driver().call(frame, request::Describe(self.ranking.clone())).await?,
        };
        element.target.frames = driver().frame_elements(frame, &self.ranking).await?;
        Ok(element)
    }

    /// The element that a ref stands for in a step that does `action`, if that is known.
    pub async fn element(&self, tab: TabId, reference: &str, action: Option<&Action>) -> Result<Element, Error> {
        let check = if let Some(Action::Assert(check)) = action { Some(check.simplified().kind) } else { None };
        if check == Some(AssertionType::Hidden)
            && try_to_hold(tab, reference, true).await.is_err()
            && let Some(element) = former(tab, reference).await
        {
            return Ok(element);
        }
        let frame = self.hold(tab, reference, check.is_some() || matches!(action, Some(Action::Store(_)))).await?;
        let for_text = matches!(check, Some(AssertionType::Contains | AssertionType::Equals));
        let element = self.describe_held(frame, for_text).await?;
        // A position would go on to match whatever takes its place.
        if !element.target.is_fragile() {
            let described = &mut lock_state().await.agents.described;
            described.drain(..described.len().saturating_sub(MOST_DESCRIBED));
            described.push((reference.to_owned(), element.clone()));
        }
        Ok(element)
    }
}
