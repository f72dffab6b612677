//! Offers a heal or a new pick to every other step that uses the same element.

use crate::editing::editor;
use crate::library;
use crate::state::App;
use crate::storage::log::OrLog;
use crate::storage::store;
use reenact_api::reply::{AffectedTest, RepairOffer, Repaired};
use reenact_model::edit::Edit;
use reenact_model::repair::{Repair, affected_steps};
use reenact_model::{Code, Error, Test};

async fn offer(app: &App) -> Result<Option<RepairOffer>, Error> {
    let (found, mut offer) = (&app.repairs.found, RepairOffer::default());
    let mut summaries = store::summaries().await?;
    summaries.retain(|test| found.iter().any(|repair| repair.is_for_site_of(test.base_url.as_deref())));
    summaries.sort_by_cached_key(|test| test.title.to_lowercase());
    for summary in summaries {
        // A damaged test says so in the list.
        let Ok(test) = library::read(app, Some(&summary.id)).await else { continue };
        let steps = affected_steps(&test, found);
        if steps.is_empty() {
            continue;
        }
        let used = found.iter().filter(|repair| !affected_steps(&test, std::slice::from_ref(repair)).is_empty());
        for change in used.map(Repair::in_words) {
            if !offer.changes.contains(&change) {
                offer.changes.push(change);
            }
        }
        offer.tests.push(AffectedTest { id: summary.id, title: summary.title, steps });
    }
    Ok(Some(offer).filter(|offer| !offer.tests.is_empty()))
}

/// Looks for others that use the elements which a test has been pointed away from since it was as `before`.
pub async fn note(app: &mut App, before: &Test) {
    let noting = async {
        let found = Repair::between(before, &library::read(app, Some(&before.details.id)).await?);
        if !found.is_empty() {
            Repair::add(&mut app.repairs.found, found);
            app.repairs.offer = offer(app).await?;
            app.remember().await;
        }
        Ok::<_, Error>(())
    };
    noting.await.or_log();
}

/// Returns the test's version afterwards, and the edit that undoes this one.
async fn change(
    app: &mut App,
    id: &str,
    edit: impl FnOnce(&Test) -> Result<Edit, Error>,
) -> Result<(u32, Edit), Error> {
    let mut test = library::read(app, Some(id)).await?;
    let titled = |error: Error| Error::new(error.code, format!("{}: {error}", test.details.title));
    let edit = edit(&test).map_err(titled)?;
    let inverse = edit.clone().apply_in_lowest_format(&mut test)?;
    if app.is_current(id) {
        editor::edit_with_secrets(app, edit, app.vault.clone()).await?;
    } else {
        store::put(&test).await?;
        app.outdate_results(id);
    }
    Ok((test.version(), inverse))
}

pub async fn apply(app: &mut App, ids: &[String]) -> Result<Repaired, Error> {
    app.require_idle()?;
    let (repairs, mut repaired) = (std::mem::take(&mut app.repairs), Repaired::default());
    for test in repairs.offer.iter().flat_map(|offer| &offer.tests).filter(|test| ids.contains(&test.id)) {
        match change(app, &test.id, |test| Edit::repair(test, &repairs.found)).await {
            Ok((version, inverse)) => app.repairs.undo.push((test.id.clone(), version, inverse)),
            Err(error) => repaired.problems.push(error.message),
        }
    }
    repaired.tests = app.repairs.undo.len();
    app.remember().await;
    Ok(repaired)
}

pub async fn undo(app: &mut App) -> Result<Repaired, Error> {
    app.require_idle()?;
    let (all, mut undone) = (std::mem::take(&mut app.repairs.undo), Repaired::default());
    if all.is_empty() {
        return Err(Error::new(Code::WrongState, "There is no repair to undo."));
    }
    for (id, version, inverse) in all {
        let changed = || Error::new(Code::WrongState, "It has been changed since, and stays as it is.");
        match change(app, &id, |test| if test.version() == version { Ok(inverse) } else { Err(changed()) }).await {
            Ok(_) => undone.tests += 1,
            Err(error) => undone.problems.push(error.message),
        }
    }
    app.remember().await;
    Ok(undone)
}
