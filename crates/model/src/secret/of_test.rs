//! Which of a test's variables are secrets, and which still need a value.

use super::{FlowVaults, Vault, is_secret_name};
use crate::Test;
use crate::flow::Input;
use crate::test::SecretSlot;
use std::collections::BTreeSet;

impl Test {
    fn has_value(&self, Input { name, owner, .. }: &Input, vault: &Vault, flows: &FlowVaults) -> bool {
        let has_default = |test: &Self| test.details.variables.get(name).is_some_and(|known| known.default.is_some());
        let in_flow = owner.as_ref().and_then(|owner| flows.get(owner)?.get(name));
        in_flow.or(vault.get(name)).is_some() || has_default(self.flow(owner.as_deref())) || has_default(self)
    }

    /// The variables that have no value, each with whether it is a secret.
    pub fn missing(&self, vault: &Vault, flows: &FlowVaults) -> Vec<(String, bool)> {
        let mut seen = BTreeSet::new();
        let missing = self
            .inputs()
            .into_iter()
            .filter(|input| !self.has_value(input, vault, flows) && seen.insert(input.name.clone()));
        missing.map(|Input { name, .. }| (name.clone(), self.is_secret(&name))).collect()
    }

    /// Whether it types a secret, and so probably logs in.
    pub fn logs_in(&self) -> bool {
        self.variables().iter().any(|name| self.is_secret(name))
    }

    /// The secrets that it and its flows type, each with its site and whether it has a value.
    pub fn secret_slots(&self, vault: &Vault, flows: &FlowVaults) -> Vec<SecretSlot> {
        let mut slots: Vec<SecretSlot> = Vec::new();
        for input in self.inputs().into_iter().filter(|input| self.is_secret(&input.name)) {
            let (site, has_value) =
                (self.flow(input.owner.as_deref()).site_of(&input.name), self.has_value(&input, vault, flows));
            match slots.iter_mut().find(|slot| slot.name == input.name && slot.site == site) {
                Some(slot) => slot.has_value &= has_value,
                None => slots.push(SecretSlot { name: input.name, site, has_value }),
            }
        }
        slots
    }

    /// Whether a variable's value must be kept out of sight: declared so here or in a flow, or named like a password.
    pub fn is_secret(&self, name: &str) -> bool {
        let tests = [self].into_iter().chain(self.details.flows.values());
        let declared = tests.filter_map(|test| test.details.variables.get(name)).map(|known| known.secret).max();
        declared.unwrap_or_else(|| is_secret_name(name))
    }
}
