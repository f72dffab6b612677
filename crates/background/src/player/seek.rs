//! Waits for a step's element, through its frames, and decides when healing may begin.

use super::Player;
use crate::frames::{Frame, PATIENCE_MS, Route, tab_crashed};
use reenact_chrome::global::{now, sleep, within};
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::Check;
use reenact_model::{Code, Error, Step};
use reenact_protocol::page::{Found, Need, Search, ToPage};

/// How long the first locator has the page to itself. Healing sooner could take the old page for the new one.
const HEAL_AFTER_MS: f64 = 1500.0;
/// How long a content script waits before it reports back.
const ROUND_MS: f64 = 300.0;
const HIGHLIGHT_MS: u32 = 400;
/// Longer than anyone looks at one step.
const HELD_HIGHLIGHT_MS: u32 = 3_600_000;

/// An element that is ready, and held by its frame's content script.
pub struct Spot {
    pub frame: Frame,
    pub found: Found,
    /// Where to put the pointer, in the tab.
    pub point: Option<Point>,
}

/// What an agent's step was checked on, which the step need not seek again.
pub struct Inspected {
    pub element: Element,
    pub need: Need,
    pub spot: Spot,
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Use(Need),
    /// To be reached by keys. One that a hover would show is taken as it is, since the focus may show it too.
    Reach(Need),
    /// To learn what a step on it could cause, and then to be used.
    Inspect(Need),
    /// As the place that a drag ends.
    Destination(Need),
    Assert(&'a Check),
}

impl Player {
    fn search(&self, element: &Element, need: Need, heal: bool, patience_ms: u32) -> Search {
        let exact = self.errand.as_ref().is_some_and(|errand| errand.exact.get());
        // An approval is for the element that was shown.
        let heal = heal && !exact && self.errand.as_ref().is_none_or(|errand| errand.permit.approval().is_none());
        Search { heal, exact, patience_ms, ..Search::new(element.clone(), need, self.ranking.clone()) }
    }

    async fn attempt(&self, search: Search, purpose: Purpose<'_>) -> Result<(Spot, Option<Element>), Error> {
        let route = Route::through(self.tab.get(), &search, async |frame| self.admit_frame(frame).await).await?;
        let (recorded, search) = (search.element.clone(), Box::new(search));
        let request = match purpose {
            Purpose::Assert(check) => ToPage::Assert { search, expected: check.try_into()? },
            Purpose::Inspect(_) => ToPage::Seek(Box::new(Search { inspect: true, ..*search })),
            Purpose::Use(_) | Purpose::Reach(_) | Purpose::Destination(_) => ToPage::Seek(search),
        };
        let found: Found = route.frame.ask(&request).await?;
        // The frame may have gone elsewhere since it was admitted.
        if found.origin.starts_with("http") {
            self.admit(&found.origin).await?;
        }
        let point = match found.point {
            Some(point) => Some(route.project(point, matches!(purpose, Purpose::Use(_) | Purpose::Inspect(_))).await?),
            None => None,
        };
        let healed = route.healed(&recorded, &found);
        Ok((Spot { frame: route.frame, found, point }, healed))
    }

    pub(super) async fn seek(&self, element: &Element, purpose: Purpose<'_>) -> Result<Spot, Error> {
        let need = match purpose {
            Purpose::Use(need) | Purpose::Reach(need) | Purpose::Destination(need) | Purpose::Inspect(need) => need,
            Purpose::Assert(_) => Need::Attached,
        };
        if let (Some(ready), Purpose::Use(_)) = (self.inspected.take(), purpose)
            && (&ready.element, ready.need) == (element, need)
        {
            return Ok(ready.spot);
        }
        let heal_from = self.began.get() + HEAL_AFTER_MS.min(f64::from(self.timeout_ms.get()) / 2.0);
        let mut last: Option<Error> = None;
        loop {
            let left = self.deadline() - now();
            let heal = left <= 0.0 || (now() >= heal_from && self.is_quiet()) || self.heal.borrow().is_some();
            let search = self.search(element, need, heal, left.clamp(0.0, ROUND_MS) as u32);
            let error = match self.attempt(search, purpose).await {
                Ok((Spot { found: Found { behind_hover: true, .. }, point, .. }, _))
                    if !matches!(purpose, Purpose::Reach(_)) =>
                {
                    self.move_pointer(point.unwrap_or_default(), &[]).await?;
                    Error::new(Code::ElementNotReady, "It is there, but hidden.")
                }
                Ok((spot, healed)) => {
                    if let Some(mut healed) = healed {
                        self.plan.secrets.scrub_element(&mut healed);
                        let is_destination = matches!(purpose, Purpose::Destination(_));
                        self.heal.borrow_mut().get_or_insert_default().note(element, healed, is_destination);
                    }
                    self.learn(element, &spot, purpose).await;
                    return Ok(spot);
                }
                Err(error) if matches!(error.code, Code::InvalidTest | Code::Forbidden) => return Err(error),
                Err(error) => error,
            };
            if self.has_crashed() {
                return Err(tab_crashed());
            }
            // A page that goes away in mid-question says less than the last one that answered.
            if error.code != Code::Browser || last.is_none() {
                last = Some(error.clone());
            }
            if left <= 0.0 {
                return Err(last.unwrap_or(error));
            }
            sleep(10).await;
        }
    }

    /// Describes an element that its step knows by no fingerprint, as one that was imported or written by hand.
    async fn learn(&self, given: &Element, spot: &Spot, purpose: Purpose<'_>) {
        // A locator made of an element's text would only repeat what is asserted, and one element is not a count.
        let is_about_it = !matches!(purpose, Purpose::Assert(check) if !check.kind.is_about_state());
        let is_destination = matches!(purpose, Purpose::Destination(_));
        let is_known = self
            .learned
            .borrow()
            .as_ref()
            .is_some_and(|known| if is_destination { &known.destination } else { &known.element }.is_some());
        if !self.learns || given.target.fingerprint.is_some() || !is_about_it || is_known {
            return;
        }
        let described = spot.frame.tell::<Element>(&ToPage::Describe(self.ranking.clone())).await;
        if let (Ok(mut found), Ok(frames)) = (described, spot.frame.path(&self.ranking).await)
            && !found.target.is_fragile()
        {
            found.target.frames = frames;
            self.plan.secrets.scrub_element(&mut found);
            self.learned.borrow_mut().get_or_insert_default().note(given, found, is_destination);
        }
    }

    /// Seeks the element that a step is about to act on, and shows it.
    pub(super) async fn take(&self, element: &Element, need: Need) -> Result<Spot, Error> {
        self.take_for(element, Purpose::Use(need)).await
    }

    pub(super) async fn take_for(&self, element: &Element, purpose: Purpose<'_>) -> Result<Spot, Error> {
        if self.slow_ms > 0 {
            let spot = self.seek(element, Purpose::Use(Need::Attached)).await?;
            _ = spot.frame.tell::<()>(&ToPage::Highlight { ms: self.slow_ms + HIGHLIGHT_MS, reveal: true }).await;
            sleep(self.slow_ms).await;
            self.began.set(self.began.get() + f64::from(self.slow_ms));
        }
        let spot = self.seek(element, purpose).await?;
        if self.is_watched {
            spot.frame.post(&ToPage::Highlight { ms: HIGHLIGHT_MS, reveal: false });
        }
        Ok(spot)
    }

    /// While the run holds, shows the element that the next step will use, if it is there yet.
    pub(super) async fn point_out(&self, step: &Step) {
        let Some(element) = step.element() else { return };
        let attempt =
            self.attempt(self.search(&element, Need::Visible, false, ROUND_MS as u32), Purpose::Use(Need::Visible));
        if let Some(Ok((spot, _))) = within(PATIENCE_MS, attempt).await {
            _ = spot.frame.tell::<()>(&ToPage::Highlight { ms: HELD_HIGHLIGHT_MS, reveal: true }).await;
        }
    }
}
