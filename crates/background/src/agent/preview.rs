//! Finds the elements that a card's steps would touch, so that the person approves those and no others.

use super::reading::ReadScope;
use super::{commit_and_dispatch, plays};
use crate::driver::{driver, registry};
use crate::state::{StateGuard, lock_state};
use reenact_agent::card::{Answer, steps_on_page};
use reenact_agent::scheduler::{JobId, Phase};
use reenact_chrome::global::within;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::{Action, Error, Step, text};
use reenact_protocol::outline::REF_PREFIX;
use reenact_protocol::page::{Actionability, Found, Search};
use reenact_protocol::request;
use std::cell::RefCell;

const PREVIEW_MS: u32 = 3000;
const MOST_STEPS: usize = 100;

async fn find(read_scope: &ReadScope, tab: TabId, named: &Element) -> Result<Element, Error> {
    let search =
        Search { aside: true, ..Search::new(named.clone(), Actionability::Attached, read_scope.ranking.clone()) };
    if let Some(reference) = named.path.strip_prefix(REF_PREFIX) {
        return read_scope.element(tab, reference, None).await;
    }
    let frame = driver().frame_of(tab, &search).await?;
    let found: Found = driver().call_or_inject(frame, request::Seek(Box::new(search))).await?;
    let mut element = found.healed.unwrap_or_else(|| named.clone());
    element.target.frames.clone_from(&named.target.frames);
    Ok(element)
}

/// The elements of the steps up to the first that is sure to leave the page.
fn elements(steps: &[Step]) -> impl Iterator<Item = Element> {
    let destination = |step: &Step| if let Action::Drag(drag) = &step.action { drag.to.clone() } else { None };
    let on_page = steps.iter().take(steps_on_page(steps).min(MOST_STEPS));
    on_page.flat_map(move |step| step.element().into_iter().chain(destination(step)))
}

/// Those of the elements that can be found in time, each with what the card is to show for it.
async fn pin(
    read_scope: &ReadScope,
    tab: Option<TabId>,
    elements: impl Iterator<Item = Element>,
) -> Vec<(Element, Element)> {
    let pins = RefCell::new(Vec::new());
    if let Some(tab) = tab.filter(|tab| registry().dialog_in(*tab).is_none()) {
        let _tab_lock = registry().tab_lock(tab).lock_owned().await;
        within(PREVIEW_MS, async {
            for named in elements {
                if let Ok(mut shown) = find(read_scope, tab, &named).await {
                    read_scope.secrets.scrub_element(&mut shown);
                    pins.borrow_mut().push((named, shown));
                }
            }
        })
        .await;
    }
    pins.take()
}

/// Looks for the elements that the person's edit of a card names anew.
pub async fn prepare_draft(app: StateGuard, job_id: JobId, edit: &Answer) -> Result<StateGuard, Error> {
    let (card, proposal) = app.agents.scheduler.draft(edit, &app.settings.execution_policy)?;
    let steps = proposal.play().map(|play| play.steps()).unwrap_or_default();
    let is_new = |named: &Element| card.terms.pins.iter().all(|(known, _)| known != named);
    let (read_scope, wanted) = (ReadScope::new(&app, None), elements(&steps).filter(is_new).collect::<Vec<_>>());
    let Some(tab) = card.tab.as_ref().map(|tab| tab.id).filter(|_| !wanted.is_empty()) else { return Ok(app) };
    drop(app);
    let pins = pin(&read_scope, Some(tab), wanted.into_iter()).await;
    // A card is about one page, and an element of another does not belong on it.
    let is_same_page =
        reenact_chrome::tabs::get(tab).await.is_ok_and(|tab| Some(text::hash(&tab.url)) == card.terms.page);
    let mut app = lock_state().await;
    if is_same_page && !pins.is_empty() {
        app.agents.scheduler.draft_previewed(job_id, pins);
        commit_and_dispatch(&mut app).await;
    }
    Ok(app)
}

pub async fn prepare(job_id: JobId) {
    let app = lock_state().await;
    let Some(job) = app.agents.scheduler.job(job_id) else { return };
    let Phase::Asking(card) = &job.phase else { return };
    let (read_scope, tab) = (ReadScope::new(&app, None), job.tab);
    let (mut steps, mut missing) = (Vec::new(), Vec::new());
    if let Some(play) = job.proposal.play() {
        steps = play.steps();
        let home = card.terms.origins.first().map(String::as_str);
        if let Err(error) = plays::plan(&app, &job.proposal, play, home).await {
            missing = error.variables.iter().map(|name| (name.clone(), play.test.is_secret(name))).collect();
        }
    }
    drop(app);
    let pins = pin(&read_scope, tab, elements(&steps)).await;
    let mut app = lock_state().await;
    app.agents.scheduler.previewed(job_id, pins, missing);
    commit_and_dispatch(&mut app).await;
}
