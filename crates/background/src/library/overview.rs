//! Every test with its last results, as the workbench lists them.

use super::flows;
use crate::state::App;
use crate::storage::log::OrLog;
use crate::storage::{history, packed, store, unpacked};
use reenact_api::library::Summary;
use reenact_api::reply::{Overview, Runs, TestOverview, Trace};
use reenact_chrome::storage::LOCAL;
use reenact_model::history::History;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// What takes all of a test's steps to tell, by its id. It is worked out again once the test has been stored again.
const FACTS: &str = "facts";
const RECENT_RUNS: usize = 10;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Facts {
    updated: Timestamp,
    version: u32,
    fragile_steps: usize,
}

async fn facts(tests: &mut [Summary]) -> Result<BTreeMap<String, Facts>, Error> {
    let stored = LOCAL.get(&[FACTS]).await.map_err(store::read_error)?;
    let (known, mut all): (BTreeMap<String, Facts>, _) =
        (unpacked(&stored, FACTS).unwrap_or_default(), BTreeMap::new());
    for Summary { id, updated, problem, .. } in tests.iter_mut().filter(|test| test.problem.is_none()) {
        let facts = match known.get(id).filter(|facts| facts.updated == *updated) {
            Some(facts) => *facts,
            None => match store::read(id).await {
                Ok(test) => Facts { updated: *updated, version: test.version(), fragile_steps: test.fragile_steps() },
                Err(error) if error.code == Code::StorageFailed => return Err(error),
                Err(error) => {
                    *problem = Some(error.message);
                    continue;
                }
            },
        };
        all.insert(id.clone(), facts);
    }
    if all != known {
        LOCAL.set(&json!({ FACTS: packed(&all) })).await.or_log();
    }
    Ok(all)
}

/// A test's version, with those of the flows that it calls at any depth.
fn whole_version(id: &str, facts: &BTreeMap<String, Facts>, calls: &BTreeMap<String, Vec<String>>) -> u32 {
    let (mut reached, mut waiting) = (BTreeSet::from([id]), vec![id]);
    while let Some(caller) = waiting.pop() {
        waiting.extend(calls.get(caller).into_iter().flatten().map(String::as_str).filter(|id| reached.insert(id)));
    }
    reached.into_iter().filter_map(|id| facts.get(id)).fold(0, |all, own| all.rotate_left(5) ^ own.version)
}

/// The version that a run of this test is filed under.
pub async fn version_of(app: &App, id: &str) -> Result<u32, Error> {
    let test = super::read(app, Some(id)).await?;
    if test.calls().is_empty() {
        return Ok(test.version());
    }
    let mut summaries = store::summaries().await?;
    Ok(whole_version(id, &facts(&mut summaries).await?, &flows::called_ids(app, &summaries).await?))
}

pub async fn list(app: &App) -> Result<Overview, Error> {
    let mut summaries = store::summaries().await?;
    let facts = facts(&mut summaries).await?;
    let calls = flows::called_ids(app, &summaries).await?;
    let histories = history::of_tests(&summaries.iter().map(|test| test.id.as_str()).collect::<Vec<_>>()).await?;
    let link = app.folder.as_ref();
    let files: BTreeMap<&String, &String> =
        link.iter().flat_map(|link| &link.files).map(|(path, tracked)| (&tracked.id, path)).collect();
    let login = link.and_then(|link| link.login_id());
    let row = |(summary, history): (Summary, History)| {
        let fragile_steps = facts.get(&summary.id).map_or(0, |facts| facts.fragile_steps);
        let version = whole_version(&summary.id, &facts, &calls);
        let file = files.get(&summary.id).map(|path| (*path).clone());
        let environment = link.and_then(|link| link.environment.as_deref()).filter(|_| file.is_some());
        let runs: Vec<_> = history.0.iter().filter(|run| run.environment.as_deref() == environment).collect();
        TestOverview {
            fragile_steps,
            last_run: runs.last().copied().cloned(),
            is_changed: runs.last().is_some_and(|last| last.version != version),
            recent: runs[runs.len().saturating_sub(RECENT_RUNS)..].iter().map(|run| run.status).collect(),
            flakiness: history.flakiness(version, environment),
            is_login: login == Some(&summary.id),
            file,
            summary,
        }
    };
    Ok(Overview { tests: summaries.into_iter().zip(histories).map(row).collect() })
}

pub async fn runs(id: &str) -> Result<Runs, Error> {
    Ok(Runs { runs: history::of_test(id).await?.0.into_iter().rev().collect() })
}

pub async fn trace(id: &str, at: Timestamp) -> Result<Trace, Error> {
    Ok(Trace { steps: history::traced_run(id, at).await?.map(|traced| traced.run.trace).unwrap_or_default() })
}

/// Shows a test that has just been opened with its last failure, heals or drifts, if nothing has changed since.
pub async fn recall_last_run(app: &mut App) -> Result<(), Error> {
    let id = app.test()?.details.id.clone();
    let Some(last) = history::of_test(&id).await?.0.pop().filter(|last| last.has_trace) else { return Ok(()) };
    let Some(mut traced) = history::traced_run(&id, last.at).await? else { return Ok(()) };
    if traced.version == flows::link(app, app.test()?.clone()).await?.test.version() {
        traced.run.trace.clear();
        app.run = Some(traced.run);
        app.remember().await;
    }
    Ok(())
}
