//! Finds the flows that a test calls in the library, and the tests that call a flow.

use super::project;
use crate::state::App;
use crate::storage::store;
use reenact_api::folder::{is_path, rebase};
use reenact_api::library::Summary;
use reenact_api::reply::Listing;
use reenact_model::project::Project;
use reenact_model::secret::{FlowVaults, Needs, Vault};
use reenact_model::{Code, Error, Test, flow};
use std::collections::BTreeMap;

/// A test as it is played: with its flows in it and its project's settings, and the secrets that the browser has for each.
pub struct Linked {
    pub test: Test,
    pub vault: Vault,
    pub flow_vaults: FlowVaults,
    /// It sets nothing for a test that is not in the linked folder.
    pub project: Project,
}

impl Linked {
    /// Without what its project gives it.
    pub fn needs(&self) -> Needs {
        let mut needs = self.test.needs(&self.vault, &self.flow_vaults);
        needs.missing.retain(|(name, _)| !self.project.variables.contains_key(name));
        needs.secrets.retain(|slot| !self.project.variables.contains_key(&slot.name));
        needs
    }
}

/// The file in the linked folder from which a test's calls are meant.
fn file_of<'a>(app: &'a App, caller: &str) -> Option<&'a str> {
    app.folder.as_ref()?.file_of(caller).map(|(path, _)| path.as_str())
}

/// The id that a call means, whether or not the library has it: a path from the caller's file, the name of a file that
/// was opened, or the id itself.
fn meant_id(app: &App, file: Option<&str>, name: &str, opened: &BTreeMap<String, String>) -> Option<String> {
    match app.folder.as_ref().zip(file) {
        Some((link, file)) if is_path(name) => link.id_at(file, name).cloned(),
        _ => opened.get(flow::file_name(name)).cloned(),
    }
}

/// The id of the test that a call of the test `caller` names.
pub async fn id_of(app: &App, caller: &str, name: &str) -> Result<Option<String>, Error> {
    let by_file = meant_id(app, file_of(app, caller), name, &store::opened_files().await?);
    let ids = store::ids().await?;
    Ok([name.to_owned()].into_iter().chain(by_file).find(|id| ids.contains(id)))
}

/// Has the calls of a file name ids, since the same path means another flow from another file.
pub fn call_by_ids(app: &App, test: &mut Test, file: &str) {
    let Some(link) = &app.folder else { return };
    let missing = |name: &str| format!("{name} (from {file})");
    let own: Vec<String> = test.details.flows.keys().cloned().collect();
    test.rename_calls(|name| match is_path(name) && !own.iter().any(|held| held == name) {
        true => link.id_at(file, name).cloned().unwrap_or_else(|| missing(name)),
        false => name.to_owned(),
    });
}

/// The test with those of its flows that the library has. To play or export it says which are missing.
pub async fn with_flows(app: &App, mut test: Test) -> Result<Test, Error> {
    let mut missing = Vec::new();
    while let Some(name) = test.unlinked_calls().into_iter().find(|name| !missing.contains(name)) {
        match id_of(app, &test.details.id, &name).await? {
            Some(id) => {
                let mut flow = super::read(app, Some(&id)).await.map_err(|error| flow::within(&name, &error))?;
                if let Some(file) = file_of(app, &id) {
                    call_by_ids(app, &mut flow, file);
                }
                test.link(name, flow)?;
            }
            None => missing.push(name),
        }
    }
    Ok(test)
}

pub async fn link(app: &App, mut test: Test) -> Result<Linked, Error> {
    let own_flows: Vec<String> = test.details.flows.keys().cloned().collect();
    let project = project::of(app, &test)?;
    project::take_defaults(app, &project, &mut test)?;
    let (mut test, mut flow_vaults) = (with_flows(app, test).await?, FlowVaults::new());
    project::check_files(app, &test)?;
    rebase(&project, &mut test);
    for (name, flow) in test.details.flows.iter().filter(|(name, _)| !own_flows.contains(name)) {
        flow_vaults.insert(name.clone(), store::vault_for(flow).await?);
    }
    Ok(Linked { vault: store::vault_for(&test).await?, test, flow_vaults, project })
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
    super::read(app, Some(&id_of(app, &app.test()?.details.id, name).await?.ok_or_else(missing)?)).await
}

/// The other tests that call one of those with these ids.
pub async fn callers(app: &App, ids: &[String]) -> Result<Vec<Summary>, Error> {
    let (opened, mut tests) = (store::opened_files().await?, store::summaries().await?);
    tests.retain(|test| {
        let file = if test.calls.is_empty() { None } else { file_of(app, &test.id) };
        let is_meant = |name: &String| {
            ids.contains(name) || meant_id(app, file, name, &opened).is_some_and(|id| ids.contains(&id))
        };
        test.calls.iter().any(is_meant) && !ids.contains(&test.id)
    });
    Ok(tests)
}

/// By the id of each test that has calls, the ids that they may mean.
pub async fn called_ids(app: &App, tests: &[Summary]) -> Result<BTreeMap<String, Vec<String>>, Error> {
    let opened = store::opened_files().await?;
    let of_test = |test: &Summary| {
        let file = file_of(app, &test.id);
        let by_file = test.calls.iter().filter_map(|name| meant_id(app, file, name, &opened));
        (test.id.clone(), test.calls.iter().cloned().chain(by_file).collect())
    };
    Ok(tests.iter().filter(|test| !test.calls.is_empty()).map(of_test).collect())
}

/// As `link`, for a listing: a flow that is damaged is left for the run to report.
pub async fn link_or_leave(app: &App, test: Test) -> Result<Linked, Error> {
    match link(app, test.clone()).await {
        Err(error) if error.code != Code::StorageFailed => Ok(Linked {
            vault: store::vault_for(&test).await?,
            test,
            flow_vaults: FlowVaults::new(),
            project: Project::default(),
        }),
        linked => linked,
    }
}

pub async fn list() -> Result<Listing, Error> {
    let mut tests = store::summaries().await?;
    tests.retain(|test| test.shared);
    tests.sort_by_cached_key(|test| test.title.to_lowercase());
    Ok(Listing { total: tests.len(), tests })
}
