//! Copies steps of the current test, and pastes them into it or into another.

use super::flows;
use crate::editing::editor;
use crate::state::App;
use reenact_api::reply::Edited;
use reenact_model::edit::Edit;
use reenact_model::place::Place;
use reenact_model::{Code, Error};
use std::collections::BTreeMap;

pub async fn copy(app: &mut App, places: &[Place]) -> Result<(), Error> {
    let excerpt = app.test()?.excerpt(places)?;
    app.keep_copied(excerpt).await;
    Ok(())
}

pub async fn paste(app: &mut App, at: &Place) -> Result<Edited, Error> {
    let none = || Error::new(Code::WrongState, "No steps have been copied. Select some, and copy them first.");
    let (mut excerpt, mut moved) = (app.copied.clone().ok_or_else(none)?, BTreeMap::new());
    // From another file, a call's path may mean another flow.
    for name in excerpt.unlinked_calls() {
        let meant = flows::id_of(app, &excerpt.details.id, &name).await?;
        if meant != flows::id_of(app, &app.test()?.details.id, &name).await? {
            moved.extend(meant.map(|id| (name, id)));
        }
    }
    excerpt.rename_calls(|name| moved.get(name).map_or(name, String::as_str).to_owned());
    excerpt.unshare_baselines();
    editor::edit_reviewed(app, Edit::paste(app.test()?, at, excerpt)?).await
}
