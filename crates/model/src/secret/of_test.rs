//! Which of a test's variables are secrets, and which still need a value.

use super::{FlowVaults, Vault, is_secret_name};
use crate::Test;
use crate::flow::Input;
use crate::test::SecretSlot;
use std::collections::BTreeSet;

/// What a test and its flows need from the person before they are played.
pub struct Needs {
    /// The secrets that they type, each with its site and whether it has a value.
    pub secrets: Vec<SecretSlot>,
    /// The variables that have no value, each with whether it is a secret.
    pub missing: Vec<(String, bool)>,
    /// They type a secret, and so probably log in.
    pub logs_in: bool,
}

impl Test {
    fn has_value(&self, Input { name, owner, .. }: &Input, vault: &Vault, flows: &FlowVaults) -> bool {
        let has_default = |test: &Self| test.details.variables.get(name).is_some_and(|known| known.default.is_some());
        let in_flow = owner.as_ref().and_then(|owner| flows.get(owner)?.get(name));
        in_flow.or(vault.get(name)).is_some() || has_default(self.flow(owner.as_deref())) || has_default(self)
    }

    /// This reads every step, which takes a while in a long test.
    pub fn needs(&self, vault: &Vault, flows: &FlowVaults) -> Needs {
        let (mut secrets, mut missing, mut seen) = (Vec::<SecretSlot>::new(), Vec::new(), BTreeSet::new());
        for input in self.inputs() {
            let (is_secret, has_value) = (self.is_secret(&input.name), self.has_value(&input, vault, flows));
            if !has_value && seen.insert(input.name.clone()) {
                missing.push((input.name.clone(), is_secret));
            }
            if is_secret {
                let site = self.flow(input.owner.as_deref()).site_of(&input.name);
                match secrets.iter_mut().find(|slot| slot.name == input.name && slot.site == site) {
                    Some(slot) => slot.has_value &= has_value,
                    None => secrets.push(SecretSlot { name: input.name, site, has_value }),
                }
            }
        }
        Needs { logs_in: !secrets.is_empty(), secrets, missing }
    }

    /// Whether a variable's value must be kept out of sight: declared so here or in a flow, or named like a password.
    pub fn is_secret(&self, name: &str) -> bool {
        let tests = [self].into_iter().chain(self.details.flows.values());
        let declared = tests.filter_map(|test| test.details.variables.get(name)).map(|known| known.secret).max();
        declared.unwrap_or_else(|| is_secret_name(name))
    }
}
