//! What is published unasked, and how what was typed is masked in it.

use super::wire::{Event, Outbound};
use reenact_model::emulation::Emulation;
use reenact_model::scan::control_type;
use reenact_model::text::sha256;
use reenact_model::variable::{self, Part};
use reenact_model::{Action, Step, Test, address};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Privacy {
    /// Recorded events, finished recordings and scans.
    pub publish_events: bool,
    pub publish_snapshots: bool,
    pub redact: Redact,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Redact {
    /// Passwords, card numbers and codes, which are never published under any setting.
    #[default]
    Secrets,
    /// Every value that was typed or chosen, and the queries of addresses.
    Values,
    /// The same, as hashes: equal values can be recognised.
    Hash,
}

impl Redact {
    pub fn value(self, value: &str) -> String {
        match self {
            _ if value.is_empty() => String::new(),
            Self::Secrets => value.to_owned(),
            Self::Values => "***".into(),
            Self::Hash => format!("sha256:{}", sha256(value.as_bytes())),
        }
    }

    pub fn address(self, address: &str) -> String {
        let page = address::without_query(address);
        match &address[page.len()..] {
            rest if self == Self::Secrets || rest.is_empty() => address.to_owned(),
            rest => format!("{page}?{}", self.value(&rest[1..])),
        }
    }

    /// A step as it may be published. An uploaded file never is.
    pub fn step(self, step: &Step) -> Step {
        let mut step = step.clone();
        step.change_with_nested(&mut |step| self.mask(step));
        step
    }

    fn mask_template(self, template: &mut String) {
        if !matches!(variable::parts(template).as_slice(), [Part::Variable(_)]) {
            *template = self.value(template);
        }
    }

    fn mask(self, step: &mut Step) {
        step.path.iter_mut().filter(|_| step.action.has_address()).for_each(|path| *path = self.address(path));
        step.action.parts_mut().templates.into_iter().for_each(|template| self.mask_template(template));
        // They quote the page, which may repeat what was typed.
        step.effect.take_if(|_| self != Self::Secrets);
        match &mut step.action {
            Action::Assert(assertion) if self != Self::Secrets => assertion.baseline = None,
            Action::Script(script) => script.value = self.value(&script.value),
            Action::Upload { files, .. } => {
                files
                    .iter_mut()
                    .for_each(|file| (file.name, file.content, file.path) = (self.value(&file.name), None, None));
            }
            _ => {}
        }
    }

    pub fn test(self, test: &Test) -> Test {
        let mut test = test.clone();
        test.change_every_step(&mut |step| self.mask(step));
        let details = &mut test.details;
        let defaults = details.variables.values_mut().flat_map(|variable| &mut variable.default);
        defaults.for_each(|value| *value = self.value(value));
        // A password or a token may stand there as it is.
        details.emulate.iter_mut().flat_map(Emulation::templates_mut).for_each(|text| Self::Values.mask_template(text));
        details.flows.values_mut().for_each(|flow| *flow = self.test(flow));
        test
    }

    /// The message for a recorded step. Its id comes from `seed`, so that one sent twice can be recognised.
    pub fn event(self, step: &Step, base: Option<&str>, title: String, seed: &str, time: u64) -> Outbound {
        let mut step = self.step(step);
        let print = step.target.as_ref().and_then(|target| target.fingerprint.as_deref());
        let kind = match print {
            Some(print) => control_type(print),
            None if step.action == Action::Navigate => "url",
            None => "default",
        };
        let trigger = match &step.action {
            Action::Input { .. } | Action::Select { .. } | Action::Check { .. } | Action::Upload { .. } => "change",
            Action::Press { .. } => "keydown",
            other => other.name(),
        };
        let mut path = step.path.take().unwrap_or_default();
        if step.action == Action::Navigate && path.starts_with('/') {
            path.insert_str(0, base.unwrap_or_default().trim_end_matches('/'));
        }
        let value =
            Some(json!(step.action)["value"].take()).filter(|value| !value.is_null()).unwrap_or(Value::from(""));
        let hex = sha256(format!("{seed} {trigger} {path} {value}").as_bytes());
        let id = format!("evt-{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[12..15], &hex[15..18], &hex[18..30]);
        Outbound::Event { id, time, event: Event { kind: kind.into(), trigger: trigger.into(), path, value, title } }
    }
}
