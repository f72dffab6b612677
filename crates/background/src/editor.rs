//! Edits the current test, with undo.

use crate::app::{App, no_test};
use reenact_model::edit::Edit;
use reenact_model::{Code, Error};

/// Applies an edit, stores the test, and lets `note` keep the inverse.
async fn apply(app: &mut App, edit: Edit, note: impl FnOnce(&mut App, Edit)) -> Result<(), Error> {
    if app.replaying {
        return app.require_idle();
    }
    let (changed, keeps_order) = (edit.changed_steps(), edit.keeps_order());
    let cursor = app.recorder.as_ref().map(|recorder| edit.shift(recorder.cursor()));
    let inverse = edit.apply(app.current.as_mut().ok_or_else(no_test)?)?;
    note(app, inverse);
    if let (Some(recorder), Some(cursor)) = (&mut app.recorder, cursor) {
        recorder.steps_edited(cursor);
    }
    app.run.take_if(|_| !keeps_order);
    app.remember().await;
    app.save(changed).await
}

pub async fn edit(app: &mut App, mut edit: Edit) -> Result<(), Error> {
    edit.scrub(&app.vault);
    apply(app, edit, |app, inverse| app.history.note(inverse)).await
}

pub async fn extract(app: &mut App, at: usize, name: &str, secret: bool) -> Result<(), Error> {
    let mut vault = app.vault.clone();
    let change = Edit::extract(app.test()?, &mut vault, at, name, secret)?;
    apply(app, change, |app, inverse| {
        app.vault = vault;
        app.history.note(inverse);
    })
    .await
}

pub async fn accept_heal(app: &mut App, at: usize) -> Result<(), Error> {
    let heal = app.run.as_ref().and_then(|run| run.steps.get(at)?.healed.clone());
    let heal = heal.ok_or_else(|| Error::new(Code::InvalidRequest, "That step was not healed in the last replay."))?;
    let change = Edit::retarget(app.test()?, at, heal.element, heal.destination)?;
    apply(app, change, |app, inverse| {
        app.run.iter_mut().filter_map(|run| run.steps.get_mut(at)).for_each(|step| step.healed = None);
        app.history.note(inverse);
    })
    .await
}

/// Undoes the last edit, or with `redo` the last undo.
pub async fn undo(app: &mut App, redo: bool) -> Result<(), Error> {
    let last = if redo { app.history.redo.last() } else { app.history.undo.last() };
    let nothing =
        || Error::new(Code::WrongState, format!("There is nothing to {}.", if redo { "redo" } else { "undo" }));
    let change = last.cloned().ok_or_else(nothing)?;
    apply(app, change, |app, inverse| {
        let history = &mut app.history;
        let (from, to) =
            if redo { (&mut history.redo, &mut history.undo) } else { (&mut history.undo, &mut history.redo) };
        from.pop();
        to.push(inverse);
    })
    .await
}
