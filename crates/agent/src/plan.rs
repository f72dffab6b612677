//! The plan of an agent's steps, which may name the person's secrets but not move them.

use crate::proposal::Play;
use reenact_model::Error;
use reenact_model::run::RunOptions;
use reenact_model::secret::{Secret, Secrets, Vault};
use reenact_model::step::Scalar;
use reenact_model::test::Details;
use reenact_player::plan::Plan;
use std::collections::{BTreeMap, BTreeSet};

/// `secrets` are the person's, each with its origin, and nothing that the sender declares can
/// move one. A secret that is given belongs to the base URL, or else to `home`.
pub fn for_remote_work(
    play: &Play,
    values: &BTreeMap<String, Scalar>,
    secrets: &Secrets,
    home: Option<&str>,
) -> Result<Plan, Error> {
    let (mut values, mut secrets) = (values.clone(), secrets.clone());
    for (name, site) in &play.options.secret_sites {
        secrets.extend(values.remove(name).map(|value| (name.clone(), (Secret::new(value.to_string()), site.clone()))));
    }
    let (mut test, mut vault) = (play.test.clone(), Vault::default());
    let trusts_declarations = play.stored || !play.answered;
    for name in play.test.inputs().into_iter().map(|input| input.name).collect::<BTreeSet<_>>() {
        let known = secrets.get(&name).filter(|_| !values.contains_key(&name));
        if known.is_none() && !test.is_secret(&name) {
            continue;
        }
        let bind = |details: &mut Details| {
            let base = details.base_url.clone().filter(|_| trusts_declarations).or(home.map(str::to_owned));
            let declared = details.variables.entry(name.clone()).or_default();
            declared.secret = true;
            declared.origin = match known {
                Some((_, origin)) => Some(origin.clone()),
                None => declared.origin.take().filter(|_| trusts_declarations).or(base),
            };
        };
        bind(&mut test.details);
        let flows = test.details.flows.values_mut().map(|flow| &mut flow.details);
        flows.filter(|details| !trusts_declarations || details.variables.contains_key(&name)).for_each(bind);
        known.into_iter().for_each(|(secret, _)| vault.insert(name.clone(), secret.clone()));
    }
    let options = RunOptions { variables: values, from: Some(play.from), ..RunOptions::default() };
    let mut plan = Plan::new(&test, &options, &vault)?;
    // Those that it does not type are kept out of what it reports all the same.
    for (name, (secret, _)) in secrets.iter().filter(|(name, _)| vault.get(name).is_none()) {
        plan.secrets.insert(format!("known {name}"), secret.clone());
    }
    Ok(plan)
}
