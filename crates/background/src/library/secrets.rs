//! The values that the person gives for a test's secrets.

use crate::library;
use crate::state::App;
use crate::storage::store;
use reenact_model::secret::Secret;
use reenact_model::{Code, Error};

/// Gives a secret of each of these tests a value, or forgets the one that it has.
/// `site` is where the person was told that it is typed.
pub async fn set(
    app: &mut App,
    ids: &[String],
    name: &str,
    site: Option<&str>,
    value: Option<String>,
) -> Result<(), Error> {
    let mut tests = Vec::new();
    for id in ids {
        let test = library::read(app, Some(id)).await?;
        let linked = library::flows::link(app, test.clone()).await?.test;
        // A secret is kept with the flow that declares it.
        let owners = linked.inputs().into_iter().filter(|input| input.name == name).filter_map(|input| input.owner);
        let flows =
            owners.filter(|owner| !test.details.flows.contains_key(owner)).map(|owner| linked.flow(Some(&owner)));
        let mut holders: Vec<_> = flows.collect();
        holders.extend((holders.is_empty() || test.details.variables.contains_key(name)).then_some(&linked));
        holders.retain(|holder| linked.is_secret(name) && holder.site_of(name).as_deref() == site);
        if holders.is_empty() {
            let place = site.map(|site| format!(" on {site}")).unwrap_or_default();
            let message = format!("\"{}\" has no secret {name}{place}.", test.details.title);
            return Err(Error::new(Code::InvalidRequest, message));
        }
        tests.extend(holders.into_iter().cloned());
    }
    for test in &tests {
        let mut vault = store::vault_for(test).await?;
        match &value {
            Some(value) => vault.insert(name.to_owned(), Secret::new(value.clone())),
            None => vault.remove(name),
        }
        app.keep_secrets(test, vault).await;
    }
    app.show();
    Ok(())
}
