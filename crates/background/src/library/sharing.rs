//! Makes a shared flow of steps of the current test, or of the steps that several tests open with, and inlines one.

use crate::editing::editor;
use crate::library::{self, flows};
use crate::state::App;
use crate::storage::store;
use reenact_api::reply::CalledFlow;
use reenact_chrome::global::uuid;
use reenact_model::edit::{Edit, NewFlow, Selection};
use reenact_model::place::Place;
use reenact_model::{Action, Code, Error, Step, Test, suite, text};
use std::collections::BTreeSet;

fn invalid(message: &str) -> Error {
    Error::new(Code::InvalidRequest, message)
}

/// Stores the flow with the secrets that its steps type, and returns its call.
async fn store_flow(test: &Test, selection: &Selection, title: &str) -> Result<(String, Step), Error> {
    if title.trim().is_empty() {
        return Err(invalid("Give the flow a name."));
    }
    // A call names it by its id, so that should read well in a file.
    let id = format!("{}-{}", text::slug(&text::shorten(title, 40)), &uuid()[..8]);
    let NewFlow { flow, call } = NewFlow::of(test, selection, id.clone(), title.trim().to_owned())?;
    let mut vault = store::vault_for(test).await?;
    vault.retain(|name, _| flow.details.variables.contains_key(name));
    store::put(&flow).await?;
    store::set_vault(&flow, &vault).await;
    Ok((id, call))
}

/// Returns the flow's id.
pub async fn make(app: &mut App, selection: &Selection, title: &str) -> Result<String, Error> {
    app.require_idle()?;
    let (id, call) = store_flow(app.test()?, selection, title).await?;
    let edit = Edit::call_instead(app.test()?, selection, call)?;
    editor::edit(app, edit).await.map(|()| id)
}

/// Has each of these tests call one new flow in the place of its first `steps` steps.
pub async fn share_opening(app: &mut App, ids: &[String], steps: usize, title: &str) -> Result<String, Error> {
    app.require_idle()?;
    let mut tests = Vec::new();
    for id in ids {
        tests.push(library::read(app, Some(id)).await?);
    }
    let trails: Vec<_> = tests.iter().map(suite::trail).collect();
    let is_common =
        suite::openings(&trails).iter().any(|opening| opening.tests.len() == tests.len() && opening.steps >= steps);
    let first = tests
        .first()
        .filter(|_| is_common)
        .ok_or_else(|| invalid("These tests no longer open with the same steps."))?;
    let selection_in = |test: &Test| Selection { first: Place::step(0), count: suite::length_of_opening(test, steps) };
    let (id, call) = store_flow(first, &selection_in(first), title).await?;
    for test in &tests {
        library::amend(app, test, Edit::call_instead(test, &selection_in(test), call.clone())?).await;
    }
    app.show();
    Ok(id)
}

pub async fn inline(app: &mut App, place: &Place) -> Result<(), Error> {
    let Action::Call(call) = &app.test()?.step_at(place)?.action else { return Err(invalid("This step is no call.")) };
    let flow = flows::called(app, &call.test).await?;
    let edit = Edit::inline(app.test()?, place, &flow)?;
    let mut vault = app.vault.clone();
    vault.extend(&store::vault_for(&flow).await?);
    editor::edit_with_secrets(app, edit, vault).await
}

pub async fn describe(app: &App, name: &str) -> Result<CalledFlow, Error> {
    let flow = flows::with_flows(app, flows::called(app, name).await?).await?;
    let names: BTreeSet<String> =
        flow.inputs().into_iter().map(|input| input.name).filter(|name| !flow.is_secret(name)).collect();
    let with_default =
        |name: String| (name.clone(), flow.details.variables.get(&name).and_then(|own| own.default.clone()));
    let parameters = names.into_iter().map(with_default).collect();
    Ok(CalledFlow { id: flow.details.id, title: flow.details.title, parameters })
}
