//! Pointing: the person at an element of the page, or the editor at a step's element.

use crate::app::Turn;
use crate::frames::{self, Frame, Route};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use reenact_chrome::tabs;
use reenact_model::locator::Element;
use reenact_model::{Error, address};
use reenact_protocol::page::{Found, Need, Picked, Search, ToPage};
use std::cell::Cell;

const HIGHLIGHT_MS: u32 = 2000;

thread_local!(static PICKING_IN: Cell<Option<i32>> = const { Cell::new(None) });

/// Waits until the person has clicked an element, or cancelled.
pub async fn pick(app: Turn, tab: Option<i32>) -> Result<Option<Picked>, Error> {
    let (ranking, vault) = (app.settings.locators.clone(), app.vault.clone());
    let base = app.current.as_ref().and_then(|test| test.details.base_url.clone());
    drop(app);
    cancel().await;
    let tab = frames::workable_tab(tab).await?.id;
    PICKING_IN.set(Some(tab));
    let request = ToPage::Pick(ranking.clone());
    let ask = async |frame: Frame| (frame, frame.ask::<Option<Picked>>(&request).await);
    let mut answers: FuturesUnordered<_> = frames::all(tab).await.into_iter().map(ask).collect();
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
    let path = frame.path(&ranking).await?;
    for element in [&mut picked.element, &mut picked.holder, &mut picked.group] {
        element.target.frames.clone_from(&path);
        vault.scrub_element(element);
    }
    let page = tabs::get(tab).await.unwrap_or_default();
    (picked.address, picked.title) = (address::relative(&page.url, base.as_deref()), page.title);
    Ok(Some(picked))
}

pub async fn cancel() {
    if let Some(tab) = PICKING_IN.take() {
        frames::tell_all::<()>(tab, &ToPage::CancelPick).await;
    }
}

pub async fn highlight(app: Turn, tab: Option<i32>, element: &Element) -> Result<(), Error> {
    let ranking = app.settings.locators.clone();
    drop(app);
    let tab = frames::workable_tab(tab).await?.id;
    let search = Search::new(element.clone(), Need::Visible, ranking);
    let frame = Route::to(tab, &search).await?.frame;
    frame.ask::<Found>(&ToPage::Seek(Box::new(search))).await?;
    frame.tell(&ToPage::Highlight { ms: HIGHLIGHT_MS, reveal: true }).await
}
