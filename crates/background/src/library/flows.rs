//! Finds the flows that a test calls in the library, and the tests that call a flow.

use crate::state::App;
use crate::storage::store;
use reenact_api::library::Summary;
use reenact_api::reply::Listing;
use reenact_model::secret::{FlowVaults, Vault};
use reenact_model::{Code, Error, Test, flow};

/// A test with its flows in it, and the secrets that the browser has for each.
pub struct Linked {
    pub test: Test,
    pub vault: Vault,
    pub flow_vaults: FlowVaults,
}

/// The id of the test that a call names: by its id, or by the file that it was opened from.
pub async fn id_of(name: &str) -> Result<Option<String>, Error> {
    let by_file = store::opened_files().await?.remove(flow::file_name(name));
    let ids = store::ids().await?;
    Ok([name.to_owned()].into_iter().chain(by_file).find(|id| ids.contains(id)))
}

/// The test with those of its flows that the library has. To play or export it says which are missing.
pub async fn with_flows(app: &App, mut test: Test) -> Result<Test, Error> {
    let mut missing = Vec::new();
    while let Some(name) = test.unlinked_calls().into_iter().find(|name| !missing.contains(name)) {
        match id_of(&name).await? {
            Some(id) => {
                let flow = super::read(app, Some(&id)).await.map_err(|error| flow::within(&name, &error))?;
                test.link(name, flow)?;
            }
            None => missing.push(name),
        }
    }
    Ok(test)
}

pub async fn link(app: &App, test: Test) -> Result<Linked, Error> {
    let vault = store::vault_for(&test).await?;
    let own_flows: Vec<String> = test.details.flows.keys().cloned().collect();
    let (test, mut flow_vaults) = (with_flows(app, test).await?, FlowVaults::new());
    for (name, flow) in test.details.flows.iter().filter(|(name, _)| !own_flows.contains(name)) {
        flow_vaults.insert(name.clone(), store::vault_for(flow).await?);
    }
    Ok(Linked { test, vault, flow_vaults })
}

/// The flow that a call of the current test names.
pub async fn called(app: &App, name: &str) -> Result<Test, Error> {
    if let Some(own) = app.test()?.details.flows.get(name) {
        return Ok(own.clone());
    }
    let missing = || {
        Error::new(
            Code::NoSuchTest,
            format!("The library has no flow {name}. Open its file, or take it out of the bin."),
        )
    };
    super::read(app, Some(&id_of(name).await?.ok_or_else(missing)?)).await
}

/// The tests that call the one with this id.
pub async fn callers(id: &str) -> Result<Vec<Summary>, Error> {
    let files = store::opened_files().await?;
    let is_meant = |name: &String| name == id || files.get(flow::file_name(name)).is_some_and(|own| own == id);
    let mut tests = store::summaries().await?;
    tests.retain(|test| test.calls.iter().any(is_meant));
    Ok(tests)
}

/// As `link`, for a listing: a flow that is damaged is left for the run to report.
pub async fn link_or_leave(app: &App, test: Test) -> Result<Linked, Error> {
    match link(app, test.clone()).await {
        Err(error) if error.code != Code::StorageFailed => {
            Ok(Linked { vault: store::vault_for(&test).await?, test, flow_vaults: FlowVaults::new() })
        }
        linked => linked,
    }
}

pub async fn list() -> Result<Listing, Error> {
    let mut tests = store::summaries().await?;
    tests.retain(|test| test.shared);
    tests.sort_by_cached_key(|test| test.title.to_lowercase());
    Ok(Listing { total: tests.len(), tests })
}
