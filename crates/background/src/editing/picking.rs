//! Pointing: the person at an element of the page, or the editor at a step's element.

use super::values::PageValues;
use crate::driver::{driver, workable_tab};
use crate::state::StateGuard;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use reenact_chrome::tabs;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::{Error, address};
use reenact_protocol::page::{Actionability, Frame, Picked, Search};
use reenact_protocol::request;
use std::cell::Cell;

const HIGHLIGHT_MS: u32 = 2000;

thread_local!(static PICKING_IN: Cell<Option<TabId>> = const { Cell::new(None) });

/// Waits until the person has clicked an element, or cancelled.
pub async fn pick(app: StateGuard, tab: Option<TabId>) -> Result<Option<Picked>, Error> {
    let (ranking, vault) = (app.settings.locators.clone(), app.vault.clone());
    let base = app.current.as_ref().and_then(|test| test.details.base_url.clone());
    let values = PageValues::of(&app);
    drop(app);
    cancel().await;
    let tab = workable_tab(tab).await?.id;
    PICKING_IN.set(Some(tab));
    let ask = async |frame: Frame| (frame, driver().call_or_inject(frame, request::Pick(ranking.clone())).await);
    let mut answers: FuturesUnordered<_> = driver().all_frames(tab).await.into_iter().map(ask).collect();
    let mut outcome = Ok(None);
    while let Some((frame, answer)) = answers.next().await {
        // A frame that cannot take part does not end it for the others.
        if answer.is_ok() || frame == Frame::top(tab) {
            outcome = answer.map(|picked| picked.map(|picked| (frame, picked)));
            break;
        }
    }
    cancel().await;
    let Some((frame, mut picked)) = outcome? else { return Ok(None) };
    let path = driver().frame_elements(frame, &ranking).await?;
    for element in [&mut picked.element, &mut picked.holder, &mut picked.group] {
        element.target.frames.clone_from(&path);
        vault.scrub_element(element);
    }
    let page = tabs::get(tab).await.unwrap_or_default();
    (picked.address, picked.title) = (address::relative(&page.url, base.as_deref()), page.title);
    values.generalise(&mut picked);
    Ok(Some(picked))
}

pub async fn cancel() {
    if let Some(tab) = PICKING_IN.take() {
        driver().call_all(tab, request::CancelPick).await;
    }
}

pub async fn highlight(app: StateGuard, tab: Option<TabId>, element: &Element) -> Result<(), Error> {
    let (ranking, mut element) = (app.settings.locators.clone(), element.clone());
    PageValues::of(&app).fill_element(&mut element);
    drop(app);
    let tab = workable_tab(tab).await?.id;
    let search = Search::new(element, Actionability::Visible, ranking);
    let frame = driver().frame_of(tab, &search).await?;
    driver().call_or_inject(frame, request::Seek(Box::new(search))).await?;
    driver().call(frame, request::Highlight { ms: HIGHLIGHT_MS, reveal: true }).await
}
