//! What a person's edit goes through before it is applied: secrets are taken out, and new details are checked.
//!
//! Only what the edit changes is judged, so that a test which was stored with a fault can still be edited.

use super::{Edit, invalid, origin_at};
use crate::secret::conceal::{Concealer, SecretNames, emulated_secrets, field_text, kind_of, named_secrets};
use crate::secret::{Secret, SecretKind, Vault};
use crate::test::{ClosingAssertion, Details, variables_used};
use crate::variable::{self, Part, Variable};
use crate::{Action, Error, Step, Test, address};

/// An edit as it is to be applied.
#[derive(Debug)]
pub struct Reviewed {
    pub edit: Edit,
    /// The test's secrets after it.
    pub vault: Vault,
    /// The variables that hold what the edit spelled out for a secret field.
    pub concealed: Vec<String>,
}

struct Review<'a> {
    test: &'a Test,
    /// As the edit has left them so far, with the secrets that it declares.
    details: Details,
    vault: Vault,
    concealed: Vec<String>,
}

impl Edit {
    fn last_details(&self) -> Option<&Details> {
        match self {
            Self::Details { details } => Some(details),
            Self::Group { edits } => edits.iter().rev().find_map(Self::last_details),
            Self::Insert { .. } | Self::Replace { .. } | Self::Delete { .. } | Self::Move { .. } => None,
        }
    }

    pub fn review(mut self, test: &Test, vault: &Vault) -> Result<Reviewed, Error> {
        let mut review = Review { test, details: test.details.clone(), vault: vault.clone(), concealed: Vec::new() };
        review.edit(&mut self)?;
        let Review { details, vault, concealed, .. } = review;
        let has_details = self.last_details() == Some(&details);
        if !has_details && details != test.details {
            self = Self::Group { edits: vec![self, Self::Details { details: Box::new(details) }] };
        }
        Ok(Reviewed { edit: self, vault, concealed })
    }
}

fn has_variable(choice: &crate::step::Choice) -> bool {
    choice.items().iter().any(|item| !variable::all_names(item).is_empty())
}

/// Whether an edit has a step do so different a thing that its effect no longer applies. Other text in a field does not.
fn does_otherwise(old: &Step, new: &Step) -> bool {
    match (&old.action, &new.action) {
        (Action::Input { value: before, .. }, Action::Input { value, .. }) => before.is_empty() != value.is_empty(),
        (Action::Navigate, Action::Navigate) => old.path != new.path,
        (Action::Dialog { accept: before, .. }, Action::Dialog { accept, .. }) => before != accept,
        (Action::Select { value: before, .. }, Action::Select { value, .. }) if has_variable(value) => {
            before.items().len() != value.items().len()
        }
        (before, after) => before != after,
    }
}

impl Review<'_> {
    fn edit(&mut self, edit: &mut Edit) -> Result<(), Error> {
        match edit {
            Edit::Insert { at, step } => self.step(*at, step, None),
            Edit::Replace { at, step } => self.step(*at, step, self.test.steps.get(*at)),
            Edit::Details { details } => {
                self.new_details((**details).clone())?;
                **details = self.details.clone();
            }
            Edit::Group { edits } => edits.iter_mut().try_for_each(|edit| self.edit(edit))?,
            Edit::Delete { .. } | Edit::Move { .. } => {}
        }
        Ok(())
    }

    fn step(&mut self, at: usize, step: &mut Step, old: Option<&Step>) {
        if old.is_some_and(|old| old.effect == step.effect && does_otherwise(old, step)) {
            step.effect = None;
        }
        for inner in step.action.parts_mut().steps {
            self.inner_step(at, inner);
        }
        for text in named_secrets(step) {
            self.conceal(text, SecretKind::Password, None, None);
        }
        let mut old = old.cloned();
        let (old_kind, old_text) = (old.as_mut().and_then(kind_of), old.as_mut().and_then(field_text).cloned());
        let old_secret = match variable::parts(old_text.as_deref().unwrap_or_default()).as_slice() {
            [Part::Variable(name)] if self.test.is_secret(name) => Some(name.clone()),
            _ => None,
        };
        let kind = kind_of(step).or(old_secret.as_ref().map(|_| SecretKind::Password));
        let origin = origin_at(self.test, at, step);
        if let (Some(kind), Some(text)) = (kind, field_text(step))
            && (old_text.as_ref() != Some(text) || (old_kind.is_none() && old_secret.is_none()))
        {
            self.conceal(text, kind, origin, old_secret.filter(|name| self.is_used_once(name)));
        }
        self.vault.scrub(step);
    }

    /// A step in a block, the set-up, the teardown or a handler, which is known by its id.
    fn inner_step(&mut self, at: usize, step: &mut Step) {
        let mut known = self.test.placed_steps().into_iter().map(|(_, known)| known);
        let old = known.find(|known| step.options.id.is_some() && known.options.id == step.options.id);
        if old != Some(step) {
            self.step(at, step, old);
        }
    }

    fn is_used_once(&self, name: &String) -> bool {
        self.test.every_step().iter().filter(|step| variables_used([*step]).contains(name)).count() <= 1
    }

    /// `own` is the secret that this step alone typed until now. It keeps its name, which CI may know it by.
    fn conceal(&mut self, text: &mut String, kind: SecretKind, origin: Option<String>, own: Option<String>) {
        let parts = variable::parts(text);
        if let ([Part::Text(value)], Some(name)) = (parts.as_slice(), own) {
            self.vault.insert(name.clone(), Secret::new(value.clone()));
            *text = variable::reference(&name);
            self.concealed.push(name);
            return;
        }
        let named = variable::names(text);
        for name in &named {
            let secret = Variable { secret: true, origin: origin.clone(), ..Variable::default() };
            self.details.variables.entry(name.clone()).or_insert(secret);
        }
        let mut names = SecretNames::of(&self.details, &self.vault);
        Concealer::new(&mut self.details, &mut self.vault, &mut names, self.test.variables())
            .conceal_text(text, kind, &origin);
        self.concealed.extend(variable::names(text).into_iter().filter(|name| !named.contains(name)));
    }

    fn new_details(&mut self, mut new: Details) -> Result<(), Error> {
        let old = &self.test.details;
        if let Some(profile) = new.load_profile.as_ref().filter(|_| new.load_profile != old.load_profile) {
            // One fault of a stored profile must not keep the person from mending another.
            let was = old.load_profile.as_ref().map_or(Ok(()), |profile| profile.check());
            if let (Err(fault), Ok(())) = (profile.check(), was) {
                return Err(invalid(fault.into()));
            }
        }
        for (name, variable) in new.variables.iter_mut().filter(|(name, new)| old.variables.get(*name) != Some(new)) {
            self.variable(name, variable)?;
        }
        let mut assertions = std::mem::take(&mut new.assertions);
        let (mut setup, mut teardown) = (std::mem::take(&mut new.setup), std::mem::take(&mut new.teardown));
        let (mut handlers, mut emulate) = (std::mem::take(&mut new.handlers), new.emulate.take());
        self.details = new;
        let of_handlers = handlers.iter_mut().flat_map(|handler| &mut handler.steps);
        setup.iter_mut().chain(&mut teardown).chain(of_handlers).for_each(|step| self.inner_step(0, step));
        for text in emulate.iter_mut().flat_map(emulated_secrets) {
            self.conceal(text, SecretKind::Password, None, None);
        }
        self.details = Details { setup, teardown, handlers, emulate, ..std::mem::take(&mut self.details) };
        for assertion in assertions.iter_mut().filter(|assertion| !old.assertions.contains(assertion)) {
            let mut step = assertion.as_step();
            self.step(self.test.steps.len(), &mut step, None);
            if let Some(scrubbed) = ClosingAssertion::of(&step) {
                *assertion = ClosingAssertion { unknown: std::mem::take(&mut assertion.unknown), ..scrubbed };
            }
        }
        self.details.assertions = assertions;
        if self.vault.leaks(&self.details) && !self.vault.leaks(old) {
            return Err(invalid("That holds the value of one of this test's secrets, so it is not kept.".into()));
        }
        Ok(())
    }

    fn variable(&mut self, name: &str, variable: &mut Variable) -> Result<(), Error> {
        let old = self.test.details.variables.get(name);
        if let Some(typed) = variable.origin.as_mut().filter(|new| old.and_then(|old| old.origin.as_ref()) != Some(new))
        {
            // What was typed is not repeated: it may be the secret itself.
            let advice = "must be a site, such as https://login.example.com. Its value has a box of its own.";
            *typed =
                address::origin(typed).ok_or_else(|| invalid(format!("The place where {name} is typed {advice}")))?;
        }
        if let Some(value) = variable.default.take_if(|_| variable.secret) {
            self.vault.insert(name.to_owned(), Secret::new(value));
            self.concealed.push(name.to_owned());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn password_step(value: &str) -> Value {
        let target = json!({ "fingerprint": { "tag": "input", "type": "password" } });
        json!({ "action": "input", "path": "//input", "value": value, "target": target })
    }

    /// The test's file after the edit, and its secrets.
    fn edited(steps: &[&str], edit: impl Fn(&Test) -> Value) -> Result<(Value, Value), Error> {
        let steps: Vec<Value> = steps.iter().map(|value| password_step(value)).collect();
        let file =
            json!({ "base_url": "http://a.test", "variables": { "PASSWORD": { "secret": true } }, "steps": steps });
        let (mut test, mut vault) = (Test::read(file).unwrap(), Vault::default());
        vault.insert("PASSWORD".into(), Secret::new("plum-88".into()));
        let reviewed = serde_json::from_value::<Edit>(edit(&test)).unwrap().review(&test, &vault)?;
        reviewed.edit.apply(&mut test)?;
        Ok((json!(test), json!(reviewed.vault.expose())))
    }

    fn retyped(steps: &[&str], text: &str) -> (Value, Value) {
        let (file, secrets) =
            edited(steps, |_| json!({ "kind": "replace", "at": 0, "step": password_step(text) })).unwrap();
        (file["steps"][0]["value"].clone(), secrets)
    }

    fn with_details(change: impl Fn(&mut Value)) -> Result<(Value, Value), Error> {
        edited(&["{{PASSWORD}}"], |test| {
            let mut details = json!(test.details);
            change(&mut details);
            json!({ "kind": "details", "details": details })
        })
    }

    #[test]
    fn new_text_for_a_password_step_is_its_secret_s_new_value() {
        assert_eq!(retyped(&["{{PASSWORD}}"], "plum-889"), (json!("{{PASSWORD}}"), json!({ "PASSWORD": "plum-889" })));
    }

    #[test]
    fn a_secret_that_other_steps_type_keeps_its_value() {
        let both = json!({ "PASSWORD": "plum-88", "PASSWORD_2": "x" });
        assert_eq!(retyped(&["{{PASSWORD}}", "{{PASSWORD}}"], "x"), (json!("{{PASSWORD_2}}"), both.clone()));
        assert_eq!(retyped(&["{{PASSWORD}}"], "{{PASSWORD}}x"), (json!("{{PASSWORD}}{{PASSWORD_2}}"), both));
        assert_eq!(retyped(&["{{PASSWORD}}"], "").0, "");
    }

    #[test]
    fn the_origin_of_a_secret_is_a_site_or_is_refused_unsaid() {
        let origin =
            |text: &'static str| with_details(|details| details["variables"]["PASSWORD"]["origin"] = text.into());
        assert!(!origin("hunter2").unwrap_err().message.contains("hunter2"));
        assert_eq!(
            origin("https://kim:pw@b.test/in?x").unwrap().0["variables"]["PASSWORD"]["origin"],
            "https://b.test"
        );
    }

    #[test]
    fn details_take_no_secret_and_no_load_that_cannot_be_exported() {
        assert!(with_details(|details| details["intent"] = "uses plum-88".into()).is_err());
        assert!(with_details(|details| details["load_profile"] = json!({ "users": 0 })).is_err());
        let (file, secrets) =
            with_details(|details| details["variables"]["PASSWORD"]["default"] = "new".into()).unwrap();
        assert_eq!(
            (&file["variables"]["PASSWORD"], secrets),
            (&json!({ "secret": true }), json!({ "PASSWORD": "new" }))
        );
    }
}
