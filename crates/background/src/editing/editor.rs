//! Edits the current test, with undo.

use crate::state::{App, no_test};
use reenact_api::library::ALL_STEPS;
use reenact_api::reply::Edited;
use reenact_chrome::global::uuid;
use reenact_model::edit::{Edit, Extraction, Offers};
use reenact_model::place::Place;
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
    let mut changed = edit.changed_steps();
    let cursor = app.recorder.as_ref().map(|recorder| edit.shift(recorder.cursor()));
    let test = app.current.as_mut().ok_or_else(no_test)?;
    let outdates = source != Source::LastRun && (edit.changes_playback(test) || vault != app.vault);
    let offers = app.run.as_ref().filter(|_| outdates).map(|run| Offers::before(&edit, test, run));
    let (details_before, values_before) = (test.details.clone(), app.vault.to_stored(test));
    let made_at: Vec<usize> = app.seen.made.iter().map(|made| edit.shift(made.at)).collect();
    let inverse = edit.apply_in_lowest_format(test)?;
    // Format 2 gives ids to steps that the edit did not touch.
    if test.details.format.max(details_before.format) > 1 {
        changed = ALL_STEPS;
    }
    app.seen.made.iter_mut().zip(made_at).for_each(|(made, at)| made.at = at);

    // A value does not follow its secret to another site. One that came with this edit is for the site as it is now.
    let still_placed = Vault::from_stored(values_before, test);
    vault.retain(|name, value| still_placed.get(name).is_some() || app.vault.get(name) != Some(value));
    app.vault = vault;
    if let Some(proposed) = &mut app.proposed {
        proposed.follow(&details_before, &test.details);
        proposed.drop_known_assertions(test);
    }
    if outdates {
        let run = offers.map(|offers| offers.after(test));
        app.outdate_results(&details_before.id);
        app.run = run;
    }
    if source == Source::Undo {
        app.repairs.found.clear();
        app.repairs.offer = None;
    }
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
pub async fn edit_reviewed(app: &mut App, mut edit: Edit) -> Result<Edited, Error> {
    let (of_environment, written) = (app.secrets_in_environment().await?, serde_json::json!(edit).to_string());
    edit.scrub(&of_environment);
    let mut reviewed = edit.review(app.test()?, &app.vault)?;
    let spelled_out = of_environment.distinctive().filter(|(_, secret)| written.contains(secret.expose()));
    reviewed.concealed.extend(spelled_out.map(|(name, _)| name.clone()));
    let edit = apply(app, reviewed.edit, reviewed.vault, Source::Person).await?;
    Ok(Edited { edit, concealed: reviewed.concealed })
}

pub async fn edit(app: &mut App, edit: Edit) -> Result<(), Error> {
    edit_reviewed(app, edit).await.map(drop)
}

/// Writes the locators that a run has found into the test.
pub async fn learn(app: &mut App, mut edit: Edit) -> Result<(), Error> {
    edit.scrub(&app.vault);
    edit.scrub(&app.secrets_in_environment().await?);
    apply(app, edit, app.vault.clone(), Source::LastRun).await.map(drop)
}

/// An edit that brings secrets with it. `vault` is the test's afterwards.
pub async fn edit_with_secrets(app: &mut App, edit: Edit, vault: Vault) -> Result<(), Error> {
    apply(app, edit, vault, Source::Person).await.map(drop)
}

pub async fn extract(app: &mut App, place: &Place, name: &str, how: Extraction) -> Result<(), Error> {
    let mut vault = app.vault.clone();
    let change = Edit::extract(app.test()?, &mut vault, place, name, how)?;
    edit_with_secrets(app, change, vault).await
}

pub async fn repoint(app: &mut App, place: &Place, candidate: usize) -> Result<(), Error> {
    let element = app.run.as_ref().and_then(|run| run.result(place)?.candidates.get(candidate));
    let message = "The last replay found no such candidate for that step, or the test has been changed since.";
    let change = Edit::repoint(app.test()?, place, element.ok_or_else(|| Error::new(Code::InvalidRequest, message))?)?;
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
