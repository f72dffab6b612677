//! Accepts what the last run offers: heals, effects and baselines, for the current test and for its flows.

use crate::editing::editor;
use crate::library::{self, flows, repairs};
use crate::state::App;
use reenact_model::edit::Edit;
use reenact_model::place::Place;
use reenact_model::run::StepResult;
use reenact_model::{Code, Error};
use std::collections::BTreeSet;

/// Takes what the last run offers for a step into the test, or without a place all that it offers, for flows too.
pub async fn accept(app: &mut App, only: Option<Place>) -> Result<(), Error> {
    let run = app.run.clone().unwrap_or_default();
    let is_meant = |(flow, place, result): &(Option<&str>, Place, &StepResult)| {
        result.has_offer() && only.as_ref().is_none_or(|only| flow.is_none() && only == place)
    };
    let offers: Vec<_> = run.results().filter(is_meant).collect();
    if offers.is_empty() {
        let message = "That step did not heal or drift in the last replay, or has been changed since.";
        return Err(Error::new(Code::InvalidRequest, message));
    }
    for name in offers.iter().map(|(flow, ..)| *flow).collect::<BTreeSet<_>>() {
        let own = offers.iter().filter(|(flow, ..)| *flow == name).map(|(_, place, result)| (place.clone(), *result));
        let before = match name {
            None => app.test()?.clone(),
            Some(name) => flows::called(app, name).await?,
        };
        let edit = Edit::accept(&before, own)?;
        match name {
            None => editor::learn(app, edit).await?,
            Some(_) => library::amend(app, &before, edit).await,
        }
        repairs::note(app, &before).await;
    }
    for (flow, place, _) in &offers {
        app.run.iter_mut().for_each(|run| run.result_mut(*flow, place).forget_offer());
    }
    app.remember().await;
    Ok(())
}
