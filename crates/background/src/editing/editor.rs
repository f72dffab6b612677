//! Edits the current test, with undo.

use crate::state::{App, no_test};
use reenact_api::reply::Edited;
use reenact_chrome::global::uuid;
use reenact_model::edit::Edit;
use reenact_model::secret::Vault;
use reenact_model::{Code, Error};

/// Where an edit comes from, which decides what becomes of its inverse and of the last run's results.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Person,
    /// It only writes down what the last run found, so that run's results still hold.
    LastRun,
    Undo,
    Redo,
}

/// Applies an edit and stores the test. `vault` is its secrets afterwards. Returns the edit's id.
async fn apply(app: &mut App, edit: Edit, mut vault: Vault, source: Source) -> Result<String, Error> {
    if app.replaying {
        app.require_idle()?;
    }
    let (changed, keeps_order) = (edit.changed_steps(), edit.keeps_order());
    let cursor = app.recorder.as_ref().map(|recorder| edit.shift(recorder.cursor()));
    let test = app.current.as_mut().ok_or_else(no_test)?;
    let outdates = source != Source::LastRun && (edit.changes_playback(test) || vault != app.vault);
    let played = app.run.as_ref().map_or(0, |run| run.steps.len());
    let touched: Vec<bool> = (0..played).map(|at| edit.touches(test, at)).collect();
    let (details_before, values_before) = (test.details.clone(), app.vault.to_stored(test));
    let inverse = edit.apply(test)?;

    // A value does not follow its secret to another site. One that came with this edit is for the site as it is now.
    let still_placed = Vault::from_stored(values_before, test);
    vault.retain(|name, value| still_placed.get(name).is_some() || app.vault.get(name) != Some(value));
    app.vault = vault;
    if let Some(proposed) = &mut app.proposed {
        proposed.follow(&details_before, &test.details);
        proposed.drop_known_assertions(test);
    }
    if outdates {
        app.outdate_results(&details_before.id, |at| touched.get(at) != Some(&false));
    }
    app.run.take_if(|_| !keeps_order);
    if let (Some(recorder), Some(cursor)) = (&mut app.recorder, cursor) {
        recorder.steps_edited(cursor);
    }
    let id = uuid();
    match source {
        Source::Person | Source::LastRun => app.history.note(id.clone(), inverse),
        Source::Undo => app.history.undone(inverse),
        Source::Redo => app.history.redone(inverse),
    }
    app.remember().await;
    app.save(changed).await.map(|()| id)
}

/// An edit by hand, or one that the person has approved.
pub async fn edit_reviewed(app: &mut App, edit: Edit) -> Result<Edited, Error> {
    let reviewed = edit.review(app.test()?, &app.vault)?;
    let edit = apply(app, reviewed.edit, reviewed.vault, Source::Person).await?;
    Ok(Edited { edit, concealed: reviewed.concealed })
}

pub async fn edit(app: &mut App, edit: Edit) -> Result<(), Error> {
    edit_reviewed(app, edit).await.map(drop)
}

/// Writes the locators that a run has found into the test.
pub async fn learn(app: &mut App, mut edit: Edit) -> Result<(), Error> {
    edit.scrub(&app.vault);
    apply(app, edit, app.vault.clone(), Source::LastRun).await.map(drop)
}

pub async fn extract(app: &mut App, at: usize, name: &str, secret: bool) -> Result<(), Error> {
    let mut vault = app.vault.clone();
    let change = Edit::extract(app.test()?, &mut vault, at, name, secret)?;
    apply(app, change, vault, Source::Person).await.map(drop)
}

pub async fn accept_heal(app: &mut App, at: Option<usize>) -> Result<(), Error> {
    let offers = app.run.iter().flat_map(|run| run.steps.iter().enumerate());
    let offers: Vec<_> = offers.filter(|(own, step)| step.has_offer() && at.is_none_or(|at| at == *own)).collect();
    if offers.is_empty() {
        let message = "That step did not heal or drift in the last replay, or has been changed since.";
        return Err(Error::new(Code::InvalidRequest, message));
    }
    let accepted: Vec<usize> = offers.iter().map(|(at, _)| *at).collect();
    let edits = offers.into_iter().map(|(at, step)| Edit::accept(app.test()?, at, step)).collect::<Result<_, _>>()?;
    learn(app, Edit::Group { edits }).await?;
    for at in accepted {
        if let Some(step) = app.run.as_mut().and_then(|run| run.steps.get_mut(at)) {
            step.healed = None;
            step.drift = None;
            step.effect = None;
        }
    }
    app.remember().await;
    Ok(())
}

pub async fn repoint(app: &mut App, at: usize, candidate: usize) -> Result<(), Error> {
    let element = app.run.as_ref().and_then(|run| run.steps.get(at)?.candidates.get(candidate));
    let message = "The last replay found no such candidate for that step, or the test has been changed since.";
    let change = Edit::repoint(app.test()?, at, element.ok_or_else(|| Error::new(Code::InvalidRequest, message))?)?;
    apply(app, change, app.vault.clone(), Source::Person).await.map(drop)
}

/// Undoes the last edit. With `only`, that must be the edit with this id.
pub async fn undo(app: &mut App, only: Option<String>) -> Result<(), Error> {
    if only.is_some() && only != app.history.latest {
        let message =
            "The test has changed since then, so nothing was undone. Undo above the steps goes back edit by edit.";
        return Err(Error::new(Code::WrongState, message));
    }
    let last = app.history.undo.last().cloned();
    let change = last.ok_or_else(|| Error::new(Code::WrongState, "There is nothing to undo."))?;
    apply(app, change, app.vault.clone(), Source::Undo).await.map(drop)
}

pub async fn redo(app: &mut App) -> Result<(), Error> {
    let last = app.history.redo.last().cloned();
    let change = last.ok_or_else(|| Error::new(Code::WrongState, "There is nothing to redo."))?;
    apply(app, change, app.vault.clone(), Source::Redo).await.map(drop)
}
