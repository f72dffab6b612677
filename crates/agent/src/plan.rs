//! The plan of an agent's steps, which may name the person's secrets but not move them.

use crate::proposal::Play;
use reenact_model::Error;
use reenact_model::run::RunOptions;
use reenact_model::secret::{Secrets, Vault};
use reenact_model::step::Scalar;
use reenact_model::test::variables_used;
use reenact_player::plan::Plan;
use std::collections::BTreeMap;

/// `secrets` are the person's, each with its origin, and nothing that the sender declares can
/// move one. A secret that is given belongs to the base URL, or else to `home`.
pub fn for_remote_work(
    play: &Play,
    values: &BTreeMap<String, Scalar>,
    secrets: &Secrets,
    home: Option<&str>,
) -> Result<Plan, Error> {
    let (mut test, mut vault) = (play.test.clone(), Vault::default());
    for name in variables_used(&play.steps()) {
        let known = secrets.get(&name).filter(|_| !values.contains_key(&name));
        if known.is_none() && !test.is_secret(&name) {
            continue;
        }
        let base = test.details.base_url.clone().filter(|_| play.stored || !play.answered).or(home.map(str::to_owned));
        let declared = test.details.variables.entry(name.clone()).or_default();
        declared.secret = true;
        declared.origin = match known {
            Some((secret, origin)) => {
                vault.insert(name, secret.clone());
                Some(origin.clone())
            }
            None => declared.origin.take().filter(|_| play.stored || !play.answered).or(base),
        };
    }
    let options = RunOptions { variables: values.clone(), from: Some(play.from), ..RunOptions::default() };
    let mut plan = Plan::new(&test, &options, &vault)?;
    // Those that it does not type are kept out of what it reports all the same.
    for (name, (secret, _)) in secrets.iter().filter(|(name, _)| vault.get(name).is_none()) {
        plan.secrets.insert(format!("known {name}"), secret.clone());
    }
    Ok(plan)
}
