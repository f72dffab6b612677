//! Waits for a step's element, through its frames, and decides when healing may begin.

use crate::Player;
use crate::driver::PAGE_TIMEOUT_MS;
use crate::frames::FramePath;
use crate::hooks::Matching;
use crate::tab_state::tab_crashed;
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::Assertion;
use reenact_model::{Action, Code, Error, Step};
use reenact_protocol::page::{Actionability, Found, Frame, Inspection, Reading, Search};
use reenact_protocol::request;

/// How long the first locator has the page to itself. Healing sooner could take the old page for the new one.
const HEAL_AFTER_MS: f64 = 1500.0;
/// How long a content script waits before it reports back.
const ROUND_MS: f64 = 300.0;
/// How long a single command waits for a path with several matches to have one, once the page is quiet.
const AMBIGUOUS_MS: u32 = 500;
const HIGHLIGHT_MS: u32 = 400;
/// Longer than anyone looks at one step.
const HELD_HIGHLIGHT_MS: u32 = 3_600_000;

/// An element that is ready, and held by its frame's content script.
pub(crate) struct ElementHandle {
    pub frame: Frame,
    pub found: Found,
    /// Where to put the pointer, in the tab.
    pub point: Option<Point>,
}

/// The element that a step was authorised on, which the step need not wait for again.
pub(crate) struct InspectedElement {
    element: Element,
    need: Actionability,
    handle: ElementHandle,
}

/// What an element is waited for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    Use(Actionability),
    /// To be reached by keys. One that a hover would show is taken as it is, since the focus may show it too.
    Reach(Actionability),
    /// To learn what a step on it could cause, and then to be used.
    Inspect(Actionability),
    /// As the place that a drag ends.
    Destination(Actionability),
    Assert(&'a Assertion),
    Read(&'a Reading),
}

impl Purpose<'_> {
    fn actionability(self) -> Actionability {
        match self {
            Self::Use(need) | Self::Reach(need) | Self::Destination(need) | Self::Inspect(need) => need,
            Self::Assert(_) | Self::Read(_) => Actionability::Attached,
        }
    }
}

impl Player {
    pub(crate) fn search(&self, element: &Element, need: Actionability, heal: bool, timeout_ms: u32) -> Search {
        let matching = self.options.authorizer.as_ref().map_or(Matching::MayHeal, |authorizer| authorizer.matching());
        Search {
            heal: heal && matching == Matching::MayHeal,
            exact: matching == Matching::Exact,
            timeout_ms,
            ..Search::new(element.clone(), need, self.ranking().clone())
        }
    }

    /// One round of looking. It also gives the element as it is now, if it took healing to find it.
    pub(crate) async fn look(
        &self,
        search: Search,
        purpose: Purpose<'_>,
    ) -> Result<(ElementHandle, Option<Element>), Error> {
        let driver = &*self.driver;
        let path = FramePath::find(driver, self.tab(), &search, async |frame| self.check_frame(frame).await).await?;
        let recorded = search.element.clone();
        let search = Box::new(Search { inspect: matches!(purpose, Purpose::Inspect(_)), ..search });
        let found = match purpose {
            Purpose::Assert(check) => {
                driver.call_or_inject(path.frame, request::Assert { search, expected: check.try_into()? }).await?
            }
            Purpose::Read(reading) => {
                driver.call_or_inject(path.frame, request::Read { search, reading: reading.clone() }).await?
            }
            _ => driver.call_or_inject(path.frame, request::Seek(search)).await?,
        };
        // The frame may have gone elsewhere since it was checked.
        if found.origin.starts_with("http") {
            self.check_origin(&found.origin).await?;
        }
        let must_be_clear = matches!(purpose, Purpose::Use(_) | Purpose::Inspect(_));
        let point = match found.point {
            Some(point) => Some(path.project(driver, point, must_be_clear).await?),
            None => None,
        };
        let healed = path.healed(&recorded, &found);
        Ok((ElementHandle { frame: path.frame, found, point }, healed))
    }

    pub(crate) async fn wait_for_element(
        &self,
        element: &Element,
        purpose: Purpose<'_>,
    ) -> Result<ElementHandle, Error> {
        let need = purpose.actionability();
        if let (Some(ready), Purpose::Use(_)) = (self.step.inspected.take(), purpose)
            && (&ready.element, ready.need) == (element, need)
        {
            return Ok(ready.handle);
        }
        let heal_from = self.step.began.get() + HEAL_AFTER_MS.min(f64::from(self.timeout_ms.get()) / 2.0);
        let mut last_error: Option<Error> = None;
        loop {
            let left = self.deadline() - self.now();
            let has_waited = self.now() >= heal_from && self.with_tab(|tab| tab.is_quiet());
            let heal = left <= 0.0 || has_waited || self.step.heal.borrow().is_some();
            let search = self.search(element, need, heal, left.clamp(0.0, ROUND_MS) as u32);
            let error = match self.look(search, purpose).await {
                Ok((handle, _)) if handle.found.behind_hover && !matches!(purpose, Purpose::Reach(_)) => {
                    self.move_pointer(handle.point.unwrap_or_default(), &[]).await?;
                    Error::new(Code::ElementNotReady, "It is there, but hidden.")
                }
                Ok((ElementHandle { point, found: Found { hovered_cover: Some(covered), .. }, .. }, _)) => {
                    self.move_pointer(point.unwrap_or_default(), &[]).await?;
                    covered
                }
                Ok((_, Some(healed))) if !self.keeps_variables(element, &healed) => {
                    Error::new(Code::ElementNotFound, "Nothing matches with the values that its variables have now.")
                }
                Ok((handle, healed)) => {
                    if let Some(mut healed) = healed {
                        self.plan.secrets.scrub_element(&mut healed);
                        let is_destination = matches!(purpose, Purpose::Destination(_));
                        self.step.heal.borrow_mut().get_or_insert_default().note(element, healed, is_destination);
                    }
                    self.learn(element, handle.frame, purpose).await;
                    return Ok(handle);
                }
                Err(error) if matches!(error.code, Code::InvalidTest | Code::Forbidden) => return Err(error),
                Err(error) => error,
            };
            if self.with_tab(|tab| tab.crashed) {
                return Err(tab_crashed());
            }
            let is_guess =
                self.is_commanded() && element.target.fingerprint.is_none() && element.target.alternatives.is_empty();
            if is_guess && error.code == Code::ElementAmbiguous && self.with_tab(|tab| tab.is_quiet()) {
                self.timeout_ms.update(|ms| ms.min(AMBIGUOUS_MS));
            }
            // A page that goes away in mid-question says less than the last one that answered.
            let telling = last_error.take().filter(|_| error.code == Code::Browser).unwrap_or(error);
            if left <= 0.0 {
                return Err(telling);
            }
            last_error = Some(telling);
            if !matches!(purpose, Purpose::Destination(_)) {
                self.yield_to_handlers().await?;
            }
            self.driver.sleep(10).await;
        }
    }

    /// Whether a healed element has the values by which its step names it. Another order's row is never this one's.
    pub(crate) fn keeps_variables(&self, sought: &Element, healed: &Element) -> bool {
        let known = self.step.known.borrow();
        known
            .iter()
            .all(|known| !known.put_in_element(&mut sought.clone()) || known.put_in_element(&mut healed.clone()))
    }

    /// The elements that are most like the one that a step did not find.
    pub(crate) async fn nearest(&self, step: &Step) -> Vec<Element> {
        // A drag looks for its destination first, so either end may be the one that is lost.
        let is_known = !matches!(&step.action, Action::Drag(drag) if drag.to.is_some());
        let Some(element) = step.element().filter(|element| is_known && element.target.fingerprint.is_some()) else {
            return Vec::new();
        };
        let search = self.search(&element, Actionability::Attached, false, 0);
        let asking = async {
            let path = FramePath::find(&*self.driver, self.tab(), &search, async |frame| self.check_frame(frame).await)
                .await?;
            self.driver.call(path.frame, request::Nearest(Box::new(search.clone()))).await
        };
        let mut found = self.driver.within(PAGE_TIMEOUT_MS, asking).await.and_then(Result::ok).unwrap_or_default();
        for candidate in &mut found {
            candidate.target.frames.clone_from(&element.target.frames);
            self.plan.secrets.scrub_element(candidate);
        }
        found
    }

    /// Waits for the element of a step that is being authorised, and says what the step could cause. The frame goes
    /// on holding it, and the step acts on that very element.
    pub async fn inspect_element(&self, element: Element, need: Actionability) -> Result<(Frame, Inspection), Error> {
        let mut handle = self.wait_for_element(&element, Purpose::Inspect(need)).await?;
        let (frame, inspection) = (handle.frame, handle.found.inspection.take().unwrap_or_default());
        self.step.inspected.set(Some(InspectedElement { element, need, handle }));
        Ok((frame, inspection))
    }

    /// Describes an element that its step knows by no fingerprint, as one that was imported or written by hand.
    async fn learn(&self, given: &Element, frame: Frame, purpose: Purpose<'_>) {
        // A locator made of an element's text would only repeat what is asserted, and one element is not a count.
        let is_about_it = match purpose {
            Purpose::Assert(check) => check.kind.is_about_state(),
            Purpose::Read(_) => false,
            _ => true,
        };
        let is_destination = matches!(purpose, Purpose::Destination(_));
        let is_known = self.step.learned.borrow().as_ref().is_some_and(|known| match is_destination {
            true => known.destination.is_some(),
            false => known.element.is_some(),
        });
        if !self.options.is_test || given.target.fingerprint.is_some() || !is_about_it || is_known {
            return;
        }
        let described = self.driver.call(frame, request::Describe(self.ranking().clone())).await;
        if let (Ok(mut found), Ok(frames)) = (described, self.driver.frame_elements(frame, self.ranking()).await)
            && !found.target.is_fragile()
        {
            found.target.frames = frames;
            self.plan.secrets.scrub_element(&mut found);
            self.step.learned.borrow_mut().get_or_insert_default().note(given, found, is_destination);
        }
    }

    /// Waits for the element that a step is about to act on, and shows it.
    pub(crate) async fn ready_element(&self, element: &Element, need: Actionability) -> Result<ElementHandle, Error> {
        self.ready_element_for(element, Purpose::Use(need)).await
    }

    pub(crate) async fn ready_element_for(
        &self,
        element: &Element,
        purpose: Purpose<'_>,
    ) -> Result<ElementHandle, Error> {
        let slow_ms = self.options.slow_ms;
        if slow_ms > 0 {
            let handle = self.wait_for_element(element, Purpose::Use(Actionability::Attached)).await?;
            self.reveal(handle.frame, slow_ms.saturating_add(HIGHLIGHT_MS)).await;
            self.driver.sleep(slow_ms).await;
            self.step.began.set(self.step.began.get() + f64::from(slow_ms));
        }
        let handle = self.wait_for_element(element, purpose).await?;
        self.watch_element(handle.frame);
        if self.options.highlights {
            self.driver.notify(handle.frame, request::Highlight { ms: HIGHLIGHT_MS, reveal: false });
        }
        Ok(handle)
    }

    /// While the run holds, shows the element that the next step will use, if it is there yet.
    pub(crate) async fn highlight_next(&self, step: &Step) {
        let resolved = self.scope.borrow().resolve(step);
        let Some(element) = resolved.ok().and_then(|step| step.element()) else { return };
        let search = self.search(&element, Actionability::Visible, false, ROUND_MS as u32);
        let looking = self.look(search, Purpose::Use(Actionability::Visible));
        if let Some(Ok((handle, _))) = self.driver.within(PAGE_TIMEOUT_MS, looking).await {
            self.reveal(handle.frame, HELD_HIGHLIGHT_MS).await;
        }
    }

    /// Scrolls the held element into view and outlines it.
    async fn reveal(&self, frame: Frame, ms: u32) {
        if let Err(error) = self.driver.call(frame, request::Highlight { ms, reveal: true }).await {
            log::debug!("could not highlight an element: {:?}", error.code);
        }
    }
}
