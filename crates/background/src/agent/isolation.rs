//! Has a run in a disposable browser start as in a new profile, from a storage state, and keeps the state that it leaves.

use super::tabs;
use crate::driver::{browser_error, profile};
use crate::state::lock_state;
use reenact_agent::command::{EndingState, Isolation, StartingState};
use reenact_agent::policy::Policy;
use reenact_agent::scheduler::Phase;
use reenact_api::settings::DISPOSABLE_MARK;
use reenact_chrome::runtime::own_file;
use reenact_chrome::storage::SESSION;
use reenact_model::id::TabId;
use reenact_model::storage_state::StorageState;
use reenact_model::{Code, Error};
use reenact_player::Player;
use serde_json::json;
use std::cell::Cell;
use std::collections::BTreeSet;

/// In `storage.session`: that a test has run in this profile, and the states that tests have had kept, the latest last.
const USED: &str = "isolation/used";
const KEPT: &str = "isolation/kept";
const MOST_KEPT: usize = 4;

thread_local!(static REUSABLE: Cell<Option<TabId>> = const { Cell::new(None) });

/// The next test may have this tab. After a failure it gets a new one, since a button or a key may still be held.
pub fn has_passed_in(tab: TabId) {
    REUSABLE.set(Some(tab));
}

/// The profile, made ready for a run.
pub struct Isolated {
    pub tab: TabId,
    pub state: StorageState,
    pub warning: Option<String>,
}

pub const NOT_ISOLATED: &str = "This browser's profile is a person's, so the test shared its cookies and storage.";

async fn kept_states() -> Result<Vec<(String, StorageState)>, Error> {
    let stored = SESSION.get(&[KEPT]).await.map_err(browser_error)?;
    let text = stored.get(KEPT).and_then(|text| text.as_str()).unwrap_or("[]");
    Ok(serde_json::from_str(text).unwrap_or_default())
}

async fn starting_state(start: &StartingState, policy: &Policy) -> Result<StorageState, Error> {
    let lost = || Error::new(Code::WrongState, "This browser no longer has the login's cookies and storage.");
    match start {
        StartingState::Empty => Ok(StorageState::default()),
        StartingState::Launched => {
            own_file(DISPOSABLE_MARK).await.and_then(|text| serde_json::from_str(&text).ok()).ok_or_else(lost)
        }
        StartingState::Kept(name) => {
            kept_states().await?.into_iter().rfind(|(own, _)| own == name).map(|(_, state)| state).ok_or_else(lost)
        }
        StartingState::Given(state) if policy.is_test_runner => Ok(state.clone()),
        StartingState::Given(_) => Err(only_for_test_runner()),
    }
}

pub fn only_for_test_runner() -> Error {
    Error::new(Code::Forbidden, "Only a browser that reenact run launched does that.")
}

/// `None` in a browser that is not disposable.
pub async fn begin(isolation: &Isolation) -> Result<Option<Isolated>, Error> {
    let app = lock_state().await;
    let policy = app.settings.execution_policy.clone();
    let running = app.agents.scheduler.jobs().filter(|(_, job)| matches!(job.phase, Phase::Running)).count();
    drop(app);
    if isolation.end == Some(EndingState::Return) && !policy.is_test_runner {
        return Err(only_for_test_runner());
    } else if !policy.is_disposable {
        return Ok(None);
    } else if running > 1 {
        return Err(Error::new(Code::WrongState, "Other work is running in this browser, so it cannot be cleared."));
    }
    let state = starting_state(&isolation.start, &policy).await?;
    profile::follow_use();
    let (used, all) = futures::join!(SESSION.get(&[USED]), reenact_chrome::tabs::all());
    let is_new = policy.is_test_runner && used.map_err(browser_error)?.is_empty();
    let (tab, left) = match all.map_err(browser_error)?.pop().filter(|_| is_new) {
        Some(first) => SESSION.set(&json!({ USED: true })).await.map(|()| (first, None)).map_err(browser_error)?,
        None => profile::wipe(REUSABLE.take()).await?,
    };
    let warning = left.map(|left| format!("The test may not have started afresh: {left}."));
    // The command starts another browser in its place.
    if let Some(warning) = warning.as_ref().filter(|_| policy.is_test_runner) {
        return Err(Error::new(Code::WrongState, warning));
    }
    tabs::adopt(&mut *lock_state().await, &tab).await;
    Ok(Some(Isolated { tab: tab.id, state, warning }))
}

/// Reads what a run has left on these origins and its own. Returns that if it is not to be kept here, and its warnings.
pub async fn end(
    player: &Player,
    ending: &EndingState,
    visited: BTreeSet<String>,
) -> Result<(Option<StorageState>, Vec<String>), Error> {
    let (state, warnings) = player.take_storage_state(visited).await?;
    let EndingState::Keep(name) = ending else { return Ok((Some(state), warnings)) };
    let mut kept = kept_states().await?;
    kept.push((name.clone(), state));
    kept.drain(..kept.len().saturating_sub(MOST_KEPT));
    SESSION.set(&json!({ KEPT: json!(kept).to_string() })).await.map_err(browser_error)?;
    Ok((None, warnings))
}
