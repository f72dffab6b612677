//! Stores each test's last runs, and the whole result of those that have a trace.

use super::store::{read_error, write_error};
use super::{packed, revision, unpacked};
use reenact_api::library::{history_key, trace_key};
use reenact_chrome::storage::{Entries, LOCAL};
use reenact_model::Error;
use reenact_model::history::{History, RunRecord};
use reenact_model::run::Run;
use reenact_model::time::Timestamp;
use serde::{Deserialize, Serialize};

/// The keys of the traces of all tests, the latest last.
const TRACES: &str = "traces";
const MOST_TRACES: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct TracedRun {
    pub run: Run,
    /// The version of the test with its flows in it. Only then do the run's offers fit.
    pub version: u32,
}

pub async fn of_tests(ids: &[&str]) -> Result<Vec<History>, Error> {
    let keys: Vec<String> = ids.iter().map(|id| history_key(id)).collect();
    let stored = LOCAL.get(&keys).await.map_err(read_error)?;
    Ok(keys.iter().map(|key| unpacked(&stored, key).unwrap_or_default()).collect())
}

pub async fn of_test(id: &str) -> Result<History, Error> {
    Ok(of_tests(&[id]).await?.pop().unwrap_or_default())
}

pub async fn traced_run(id: &str, at: Timestamp) -> Result<Option<TracedRun>, Error> {
    let key = trace_key(id, at);
    Ok(unpacked(&LOCAL.get(&[&key]).await.map_err(read_error)?, &key))
}

pub async fn add(id: &str, record: RunRecord, traced: Option<TracedRun>) -> Result<(), Error> {
    let stored = LOCAL.get(&[TRACES, &history_key(id)]).await.map_err(read_error)?;
    let mut history: History = unpacked(&stored, &history_key(id)).unwrap_or_default();
    let mut traces: Vec<String> = unpacked(&stored, TRACES).unwrap_or_default();
    let mut entries = Entries::new();
    if let Some(traced) = traced {
        entries.insert(trace_key(id, record.at), packed(&traced));
        traces.push(trace_key(id, record.at));
    }
    let mut dropped: Vec<String> = history.add(record).into_iter().map(|at| trace_key(id, at)).collect();
    traces.retain(|key| !dropped.contains(key));
    dropped.extend(traces.drain(..traces.len().saturating_sub(MOST_TRACES)));
    if !dropped.is_empty() {
        LOCAL.remove(&dropped).await.map_err(write_error)?;
    }
    entries.extend([(history_key(id), packed(&history)), (TRACES.to_owned(), packed(&traces))]);
    revision::advance();
    LOCAL.set(&entries).await.map_err(write_error)
}
