//! Pointing: the person at an element of the page, or the editor at a step's element.

use super::values::PageValues;
use crate::driver::{driver, workable_tab};
use crate::state::{App, StateGuard, announce};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use reenact_chrome::global::within;
use reenact_chrome::tabs;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::secret::Vault;
use reenact_model::{Error, address};
use reenact_protocol::page::{Actionability, Frame, Picked, Search};
use reenact_protocol::request;
use std::cell::Cell;

const HIGHLIGHT_MS: u32 = 2000;
/// How often a pick looks for a new page, frame or tab in front.
const FOLLOW_MS: u32 = 100;

thread_local! {
    /// How many picks have begun, and which of them is under way.
    static BEGUN: Cell<u32> = const { Cell::new(0) };
    static UNDER_WAY: Cell<Option<u32>> = const { Cell::new(None) };
    static PICKING_IN: Cell<Option<TabId>> = const { Cell::new(None) };
}

/// What is needed to make an element of the page fit the current test.
struct Fitting {
    ranking: Ranking,
    vault: Vault,
    base: Option<String>,
    values: PageValues,
}

impl Fitting {
    fn of(app: &App) -> Self {
        let project = app.folder.as_ref().zip(app.current.as_ref()).filter(|(link, test)| link.holds(&test.details.id));
        let in_environment = project.and_then(|(link, _)| link.project().ok()?.base_url);
        Self {
            ranking: app.settings.locators.clone(),
            vault: app.vault.clone(),
            base: in_environment.or_else(|| app.current.as_ref()?.details.base_url.clone()),
            values: PageValues::of(app),
        }
    }

    async fn fit(&self, frame: Frame, mut picked: Picked) -> Result<Picked, Error> {
        let path = driver().frame_elements(frame, &self.ranking).await?;
        for element in [&mut picked.element, &mut picked.holder, &mut picked.group] {
            element.target.frames.clone_from(&path);
            self.vault.scrub_element(element);
        }
        let page = tabs::get(frame.tab).await.unwrap_or_default();
        (picked.address, picked.title) = (address::relative(&page.url, self.base.as_deref()), page.title);
        self.values.generalise(&mut picked);
        Ok(picked)
    }

    /// Has the page in front hold an element.
    async fn hold(&self, tab: Option<TabId>, element: &Element) -> Result<Frame, Error> {
        let mut element = element.clone();
        self.values.fill_element(&mut element);
        let search = Search::new(element, Actionability::Visible, self.ranking.clone());
        let frame = driver().frame_of(workable_tab(tab).await?.id, &search).await?;
        driver().call_or_inject(frame, request::Seek(Box::new(search))).await.map(|_| frame)
    }
}

pub fn is_picking() -> bool {
    UNDER_WAY.get().is_some()
}

/// Asks each frame of the tab, also those that load later, until one answers. Without a tab, follows the one in front.
async fn answer(number: u32, wanted: Option<TabId>, ranking: &Ranking) -> Result<Option<(Frame, Picked)>, Error> {
    let ask = async |frame: Frame| (frame, driver().call_or_inject(frame, request::Pick(ranking.clone())).await);
    let (mut answers, mut asked) = (FuturesUnordered::new(), Vec::new());
    while UNDER_WAY.get() == Some(number) {
        let tab = workable_tab(wanted).await.ok().map(|tab| tab.id);
        if let Some(closed) = wanted.filter(|_| tab.is_none()) {
            tabs::get(closed).await.map_err(crate::driver::browser_error)?;
        }
        if UNDER_WAY.get() != Some(number) {
            break;
        }
        if let Some(left) = PICKING_IN.replace(tab).filter(|last| Some(*last) != tab) {
            answers.clear();
            asked.clear();
            // A busy page is not waited for, but must still hear of it, or it would swallow the person's next click.
            let cancelling = async move { _ = driver().call_all(left, request::CancelPick).await }.shared();
            wasm_bindgen_futures::spawn_local(cancelling.clone());
            within(FOLLOW_MS, cancelling).await;
        }
        if let Some(tab) = tab {
            let mut new = driver().all_frames(tab).await;
            new.retain(|frame| !asked.contains(frame) && UNDER_WAY.get() == Some(number));
            answers.extend(new.iter().copied().map(ask));
            asked.extend(new);
        }
        let first_answer = async {
            while let Some((frame, answer)) = answers.next().await {
                match answer {
                    Ok(picked) => return picked.map(|picked| (frame, picked)),
                    // Its page is being left, or cannot take part. It is asked again.
                    Err(_) => asked.retain(|other| *other != frame),
                }
            }
            std::future::pending().await
        };
        if let Some(answer) = within(FOLLOW_MS, first_answer).await {
            return Ok(answer);
        }
    }
    Ok(None)
}

/// Waits until the person has clicked an element, or cancelled.
pub async fn pick(app: StateGuard, tab: Option<TabId>) -> Result<Option<Picked>, Error> {
    let fitting = Fitting::of(&app);
    drop(app);
    cancel().await;
    workable_tab(tab).await?;
    BEGUN.set(BEGUN.get().wrapping_add(1));
    let number = BEGUN.get();
    UNDER_WAY.set(Some(number));
    announce();
    let outcome = answer(number, tab, &fitting.ranking).await;
    if UNDER_WAY.get() == Some(number) {
        cancel().await;
    }
    match outcome? {
        Some((frame, picked)) => fitting.fit(frame, picked).await.map(Some),
        None => Ok(None),
    }
}

pub async fn cancel() {
    if UNDER_WAY.take().is_some() {
        announce();
    }
    if let Some(tab) = PICKING_IN.take() {
        driver().call_all(tab, request::CancelPick).await;
    }
}

/// What a pick of this element would give now. Without one, only the page's address and title.
pub async fn examine(app: StateGuard, element: Option<&Element>) -> Result<Picked, Error> {
    let fitting = Fitting::of(&app);
    drop(app);
    let Some(element) = element else {
        return fitting.fit(Frame::top(workable_tab(None).await?.id), Picked::default()).await;
    };
    let frame = fitting.hold(None, element).await?;
    fitting.fit(frame, driver().call(frame, request::Examine(fitting.ranking.clone())).await?).await
}

pub async fn highlight(app: StateGuard, tab: Option<TabId>, element: &Element) -> Result<(), Error> {
    let fitting = Fitting::of(&app);
    drop(app);
    driver().call(fitting.hold(tab, element).await?, request::Highlight { ms: HIGHLIGHT_MS, reveal: true }).await
}
