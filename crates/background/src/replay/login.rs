//! Logging out of a test's site, and into it by the project's login.
//!
//! This is the person's own profile, so only the sites that a test starts on are cleared and restored.

use super::{Order, Played, play_test};
use crate::driver::browser_error;
use crate::library::flows;
use crate::state::{App, StateGuard};
use reenact_chrome::browsing_data;
use reenact_model::run::{RunOptions, Status};
use reenact_model::storage_state::{Cookie, StorageState};
use reenact_model::{Action, Code, Error, Test, address};
use reenact_player::Player;
use reenact_player::plan::Plan;
use std::collections::BTreeSet;

/// The cookies and storage that a login has left on its sites. Never persisted.
pub struct Session {
    sites: BTreeSet<String>,
    state: StorageState,
    warnings: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Start<'a> {
    Plain,
    From(&'a Session),
    /// The test is the login, and leaves a session.
    AsLogin,
}

/// The origins of the base URL and of the first page.
pub fn sites_of(plan: &Plan) -> BTreeSet<String> {
    let first_page = plan.steps.iter().find(|(_, step)| step.action == Action::Navigate);
    let addresses = plan.base_url.iter().chain(first_page.and_then(|(_, step)| step.path.as_ref()));
    addresses.filter_map(|address| address::origin(address)).collect()
}

impl Session {
    pub async fn take(player: &Player, sites: BTreeSet<String>) -> Result<Self, Error> {
        let (mut state, warnings) = player.take_storage_of(sites.clone()).await?;
        let is_on = |site: &String, cookie: &Cookie| {
            let scheme = site.split(':').next().unwrap_or_default();
            address::is_same_site(site, &format!("{scheme}://{}", cookie.domain.trim_start_matches('.')))
        };
        state.cookies.retain(|cookie| sites.iter().any(|site| is_on(site, cookie)));
        Ok(Self { sites, state, warnings })
    }
}

impl Start<'_> {
    pub async fn clear(self, sites: &BTreeSet<String>) -> Result<(), Error> {
        let of_login = if let Self::From(session) = self { Some(&session.sites) } else { None };
        let origins: Vec<String> = sites.iter().chain(of_login.into_iter().flatten()).cloned().collect();
        // With no origin named, Chrome would clear every site.
        if origins.is_empty() {
            return Err(Error::new(
                Code::InvalidRequest,
                "The test has no base URL, so there is no site to log out of.",
            ));
        }
        browsing_data::clear_session(&origins).await.map_err(browser_error)
    }

    /// Returns its warnings.
    pub async fn restore(self, player: &Player) -> Result<Vec<String>, Error> {
        let Self::From(session) = self else { return Ok(Vec::new()) };
        Ok([player.restore_storage_state(&session.state).await?, session.warnings.clone()].concat())
    }
}

/// Refuses one value for a secret that the test and its login type on two sites, each of which would learn the other's.
pub async fn check_given_secrets(app: &App, test: &Test, login: &Test, given: &RunOptions) -> Result<(), Error> {
    let of_login = flows::link_or_leave(app, login.clone()).await?.needs().secrets;
    let mut own = flows::link(app, test.clone()).await?.needs().secrets;
    own.retain(|slot| given.variables.contains_key(&slot.name));
    match own.iter().find(|slot| of_login.iter().any(|other| other.name == slot.name && other.site != slot.site)) {
        Some(slot) => {
            let advice = "Give each of the two its own value, under Details, and leave these boxes empty.";
            let message = format!("The test and its login type {} on different sites. {advice}", slot.name);
            Err(Error::new(Code::Forbidden, message))
        }
        None => Ok(()),
    }
}

/// Plays the login logged out, with those of the `given` values that are for its secrets or that it lacks.
pub async fn play(app: StateGuard, test: Test, given: &RunOptions) -> (StateGuard, Result<Session, Error>) {
    let failed = |error: &Error| Error::new(error.code, format!("The project's login did not pass. {error}"));
    let linked = match flows::link(&app, test.clone()).await {
        Ok(linked) => linked,
        Err(error) => return (app, Err(failed(&error))),
    };
    let (mut variables, missing) = (given.variables.clone(), linked.needs().missing);
    variables.retain(|name, _| linked.test.is_secret(name) || missing.iter().any(|(wanted, _)| wanted == name));
    let RunOptions { timeout_ms, trace, own_window, .. } = *given;
    let options = RunOptions {
        variables,
        timeout_ms,
        trace,
        own_window,
        clear_session: true,
        close_tabs: true,
        ..RunOptions::default()
    };
    let (app, outcome) =
        Box::pin(play_test(app, Order { test, options, start: Start::AsLogin, is_stored: true })).await;
    let session = outcome.and_then(|Played { run, session }| {
        let unplayed = || Error::new(Code::InvalidTest, "It was not played.");
        session.filter(|_| run.status == Status::Passed).ok_or_else(|| run.error().cloned().unwrap_or_else(unplayed))
    });
    (app, session.map_err(|error| failed(&error)))
}
