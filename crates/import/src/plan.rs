//! The test in an agent's plan or suggestion, once its message has been read.

use super::Imported;
use super::draft::Draft;
use reenact_model::secret::Secret;
use reenact_model::step::Scalar;
use reenact_model::{Error, Test};
use std::collections::BTreeMap;

/// `values` are those that the message gave for the test's variables.
pub fn from_plan(test: Test, values: &BTreeMap<String, Scalar>) -> Result<Imported, Error> {
    let mut draft = Draft { test, ..Draft::default() };
    for (name, value) in values {
        let secret = draft.test.is_secret(name);
        let variable = draft.test.details.variables.entry(name.clone()).or_default();
        variable.secret = secret;
        if secret {
            draft.vault.insert(name.clone(), Secret::new(value.to_string()));
        } else {
            variable.default = Some(value.to_string());
        }
    }
    draft.test.details.check()?;
    Ok(draft.finish_alone())
}
