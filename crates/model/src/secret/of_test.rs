//! Which of a test's variables are secrets, and which still need a value.

use super::{Vault, is_secret_name};
use crate::Test;
use crate::test::SecretSlot;

impl Test {
    /// The variables that have no value, each with whether it is a secret.
    pub fn missing(&self, vault: &Vault) -> Vec<(String, bool)> {
        let has_default = |name: &String| self.details.variables.get(name).is_some_and(|known| known.default.is_some());
        let missing = self.variables().into_iter().filter(|name| vault.get(name).is_none() && !has_default(name));
        missing.map(|name| (name.clone(), self.is_secret(&name))).collect()
    }

    /// Whether it types a secret, and so probably logs in.
    pub fn logs_in(&self) -> bool {
        self.variables().iter().any(|name| self.is_secret(name))
    }

    /// The secrets that it types, each with its site and whether `vault` has its value.
    pub fn secret_slots(&self, vault: &Vault) -> Vec<SecretSlot> {
        let secrets = self.variables().into_iter().filter(|name| self.is_secret(name));
        secrets
            .map(|name| SecretSlot { site: self.site_of(&name), has_value: vault.get(&name).is_some(), name })
            .collect()
    }

    /// Whether a variable's value must be kept out of sight: declared so, or named like a password.
    pub fn is_secret(&self, name: &str) -> bool {
        self.details.variables.get(name).map_or_else(|| is_secret_name(name), |known| known.secret)
    }
}
