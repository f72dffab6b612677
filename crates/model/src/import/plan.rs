//! An agent's plan or suggestion, saved from MQTT.

use super::draft::Draft;
use super::{Imported, invalid};
use crate::Error;
use crate::agent::proposal::{self, Request};
use crate::secret::Secret;
use serde_json::Value;

/// Goes through the reader of messages, so that a file means what it would have meant on the wire.
pub fn read(mut message: Value) -> Result<Imported, Error> {
    let explanation = message["explain"].as_str().or(message["meta"]["explain"].as_str()).map(str::to_owned);
    let untitled = !message["title"].is_string();
    // A file needs no id, and does not go stale.
    (message["id"], message["time"]) = ("file".into(), Value::Null);
    let request = proposal::read(message.to_string().as_bytes(), false, 0.0).map_err(|malformed| {
        if malformed.error.code == crate::Code::InvalidRequest {
            invalid(malformed.error.message)
        } else {
            malformed.error
        }
    })?;
    let no_plan = || invalid("This message holds no plan.");
    let Request::Propose(proposal) = request else { return Err(no_plan()) };
    let mut draft = Draft { test: proposal.play().ok_or_else(no_plan)?.test.clone(), ..Draft::default() };
    for (name, value) in &proposal.values {
        let secret = draft.test.is_secret(name);
        let variable = draft.test.details.variables.entry(name.clone()).or_default();
        variable.secret = secret;
        if secret {
            draft.vault.insert(name.clone(), Secret::new(value.to_string()));
        } else {
            variable.default = Some(value.to_string());
        }
    }
    let details = &mut draft.test.details;
    if let Some(explanation) = explanation {
        if untitled {
            details.title = crate::text::shorten(&explanation, 80);
        }
        details.intent.get_or_insert(explanation);
    }
    details.check()?;
    Ok(draft.finish_alone())
}
