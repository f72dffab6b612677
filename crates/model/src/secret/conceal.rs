//! Turns text that is meant for a secret field into a secret variable, by whichever way it has arrived.

use super::{Secret, SecretKind, Vault};
use crate::emulation::Emulation;
use crate::place::Place;
use crate::test::{ClosingAssertion, Details};
use crate::variable::{self, Part, Variable};
use crate::{Action, Step, Test, address};
use std::collections::BTreeMap;

/// Past this many, a secret still leaves its own step, but is not sought in all the others.
const MOST_SOUGHT: usize = 50;

/// The text that a step puts into its field, or expects there.
pub fn field_text(step: &mut Step) -> Option<&mut String> {
    step.action.field_text_mut()
}

/// What a step's text is, if it is a secret by its field or by its own look.
pub fn kind_of(step: &mut Step) -> Option<SecretKind> {
    let by_value = SecretKind::of_value(field_text(step)?);
    step.element().as_ref().and_then(SecretKind::of_element).or(by_value)
}

/// The names given to secrets so far. Tests that share them never use one name for two values, so that a value which
/// is given for the name later cannot turn a wrong password into the right one.
#[derive(Default)]
pub struct SecretNames {
    /// By value and by origin, where that is not the base URL's.
    by_value: BTreeMap<(String, Option<String>), String>,
    values: BTreeMap<String, String>,
    counts: BTreeMap<String, usize>,
}

impl SecretNames {
    /// Starts from the secrets that a test has values for.
    pub fn of(details: &Details, vault: &Vault) -> Self {
        let mut names = Self::default();
        for (name, secret) in &vault.0 {
            if let Some(declared) = details.variables.get(name).filter(|declared| declared.secret) {
                names.note(name, &secret.0, declared.origin.clone());
            }
        }
        names
    }

    fn note(&mut self, name: &str, value: &str, origin: Option<String>) {
        self.by_value.entry((value.to_owned(), origin)).or_insert_with(|| name.to_owned());
        self.values.insert(name.to_owned(), value.to_owned());
    }

    /// `stem`, or else `stem_2` and so on.
    fn unused(&mut self, stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let count = self.counts.entry(stem.to_owned()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { stem.to_owned() } else { format!("{stem}_{count}") };
            if !self.values.contains_key(&name) && !is_taken(&name) {
                return name;
            }
        }
    }
}

/// Declares secrets in a test's details, and keeps their values in its vault.
pub struct Concealer<'a> {
    details: &'a mut Details,
    vault: &'a mut Vault,
    names: &'a mut SecretNames,
    /// The variables that the test uses without declaring them.
    undeclared: Vec<String>,
}

impl<'a> Concealer<'a> {
    /// `used` are the variables that the test's steps name.
    pub fn new(details: &'a mut Details, vault: &'a mut Vault, names: &'a mut SecretNames, used: Vec<String>) -> Self {
        let undeclared = used.into_iter().filter(|name| !details.variables.contains_key(name)).collect();
        Self { details, vault, names, undeclared }
    }

    /// The variable for a value, and whether the test has it only from now on.
    fn name(&mut self, stem: &str, value: String, origin: Option<String>) -> (String, bool) {
        let is_taken =
            |name: &str| self.details.variables.contains_key(name) || self.undeclared.iter().any(|other| other == name);
        let name = match self.names.by_value.get(&(value.clone(), origin.clone())) {
            Some(name) if self.vault.get(name).is_some_and(|own| own.0 == value) => return (name.clone(), false),
            Some(name) if !is_taken(name) => name.clone(),
            _ => self.names.unused(stem, is_taken),
        };
        self.declare(&name, value, origin);
        (name, true)
    }

    fn declare(&mut self, name: &str, value: String, origin: Option<String>) {
        self.names.note(name, &value, origin.clone());
        let declared = self.details.variables.entry(name.to_owned()).or_default();
        *declared = Variable { secret: true, default: None, origin, unknown: std::mem::take(&mut declared.unknown) };
        self.vault.insert(name.to_owned(), Secret::new(value));
    }

    /// Replaces the plain text in a template with secrets. Returns the names that are new to the test.
    pub fn conceal_text(&mut self, template: &mut String, kind: SecretKind, origin: &Option<String>) -> Vec<String> {
        let mut new_names = Vec::new();
        let mut parts = variable::parts(template);
        for part in &mut parts {
            if let Part::Text(text) = part {
                let (name, is_new) = self.name(kind.variable(), std::mem::take(text), origin.clone());
                new_names.extend(is_new.then(|| name.clone()));
                *part = Part::Variable(name);
            }
        }
        *template = variable::join(&parts);
        new_names
    }

    /// Makes a secret of a variable with a default. Returns its name, which is another if that is taken.
    fn conceal_default(&mut self, name: &str, origin: &Option<String>) -> Option<String> {
        let value = self.details.variables.get_mut(name)?.default.take()?;
        if self.names.values.get(name).is_none_or(|taken| *taken == value) {
            self.declare(name, value, origin.clone());
            return Some(name.to_owned());
        }
        let (renamed, _) = self.name(name, value, origin.clone());
        self.details.variables.remove(name);
        Some(renamed)
    }
}

fn rename(step: &mut Step, renamed: &BTreeMap<String, String>) {
    for template in step.templates_mut() {
        let mut parts = variable::parts(template);
        for part in &mut parts {
            if let Part::Variable(name) = part
                && let Some(new) = renamed.get(name)
            {
                name.clone_from(new);
            }
        }
        if parts != variable::parts(template) {
            *template = variable::join(&parts);
        }
    }
}

/// Whether a header, a field of a body or a parameter holds a secret, by its name.
fn is_named_like_secret(name: &str) -> bool {
    ["authorization", "cookie", "x-api-key"].contains(&name.to_ascii_lowercase().as_str())
        || super::is_secret_name(name)
}

/// The plain texts that a call or a request gives under a secret's name.
pub fn named_secrets(step: &mut Step) -> Vec<&mut String> {
    let texts = step.action.named_texts_mut().into_iter();
    texts.filter(|(name, text)| is_named_like_secret(name) && is_plain(text)).map(|(_, text)| text).collect()
}

/// The same in the headers and the login that a test emulates.
pub fn emulated_secrets(emulation: &mut Emulation) -> Vec<&mut String> {
    let headers = emulation.headers.iter_mut().filter(|(name, _)| is_named_like_secret(name));
    let password = emulation.basic_auth.iter_mut().map(|login| &mut login.password);
    headers.filter_map(|(_, value)| value.text_mut()).chain(password).filter(|text| is_plain(text)).collect()
}

fn is_plain(template: &str) -> bool {
    matches!(variable::parts(template).as_slice(), [Part::Text(_)])
}

/// Takes every secret that a whole test spells out into `vault`. Returns each new variable with its step's place.
pub fn conceal_test(test: &mut Test, vault: &mut Vault, names: &mut SecretNames) -> Vec<(Place, String)> {
    let base = test.details.base_url.as_deref().and_then(address::origin);
    let used = crate::test::variables_used(&test.outer_steps());
    let mut places: Vec<Place> = test.placed_steps().into_iter().map(|(place, _)| place).collect();
    places.extend((0..test.details.assertions.len()).map(|at| Place::step(test.steps.len() + at)));
    let typed_as_secret = |mut step: Step| kind_of(&mut step).and_then(|_| variable::sole_name(field_text(&mut step)?));
    let stored_secrets: Vec<String> = match test.details.format {
        ..2 => Vec::new(),
        _ => test.every_step().into_iter().filter_map(typed_as_secret).collect(),
    };
    let mut details = Details { variables: std::mem::take(&mut test.details.variables), ..Details::default() };
    let mut concealer = Concealer::new(&mut details, vault, names, used);
    let (mut found, mut renamed, mut origin) = (Vec::new(), BTreeMap::new(), None);
    for place in places {
        let mut conceal = |step: &mut Step| {
            let mut new_names = Vec::new();
            if let (Some(kind), Some(template)) = (kind_of(step), field_text(step)) {
                if let Some(name) = variable::sole_name(template) {
                    let secret = concealer.conceal_default(&name, &origin);
                    renamed.extend(secret.clone().map(|secret| (name, secret)));
                    new_names.extend(secret);
                } else {
                    new_names = concealer.conceal_text(template, kind, &origin);
                }
            }
            if let Action::Store(store) = &mut step.action
                && let Some(serde_json::Value::String(text)) = &mut store.value
                && stored_secrets.contains(&store.name)
            {
                new_names.extend(concealer.conceal_text(text, SecretKind::Password, &origin));
            }
            for text in named_secrets(step) {
                new_names.extend(concealer.conceal_text(text, SecretKind::Password, &None));
            }
            found.extend(new_names.into_iter().map(|name| (place.clone(), name)));
            if let Some(page) =
                step.leads_to.as_ref().or(step.path.as_ref().filter(|_| step.action == Action::Navigate))
            {
                origin = address::origin(page).filter(|origin| Some(origin) != base.as_ref());
            }
        };
        test.change_step(&place, &mut conceal).unwrap_or_default();
    }
    test.details.variables = details.variables;
    renamed.retain(|old, new| old != new);
    if !renamed.is_empty() {
        test.change_every_step(&mut |step| rename(step, &renamed));
    }
    if (1..=MOST_SOUGHT).contains(&vault.0.len()) {
        scrub_test(vault, test);
    }
    found
}

fn scrub_test(vault: &Vault, test: &mut Test) {
    for old in std::mem::take(&mut test.details.assertions) {
        let mut step = old.as_step();
        scrub_or_give_up(vault, &mut step);
        match ClosingAssertion::of(&step) {
            Some(new) => test.details.assertions.push(ClosingAssertion { unknown: old.unknown, ..new }),
            // It has lost its element, and fails as a last step that says so.
            None => test.steps.push(step),
        }
    }
    test.change_every_step(&mut |step| {
        // The steps inside come by themselves.
        if step.action.blocks().is_empty() {
            scrub_or_give_up(vault, step);
        }
    });
    scrub_details(vault, &mut test.details);
}

fn scrub_or_give_up(vault: &Vault, step: &mut Step) {
    let had_element = step.element().is_some();
    vault.scrub(step);
    if had_element && step.element().is_none() {
        step.action = Action::Unsupported { reason: "each of its selectors spelled out a secret".into() };
        step.target = None;
    }
    if let Action::Unsupported { reason } = &mut step.action {
        *reason = vault.redact(reason);
    }
    for field in step.unknown.values_mut() {
        *field = vault.redact_all(field.take());
    }
}

fn scrub_details(vault: &Vault, details: &mut Details) {
    for variable in details.variables.values_mut() {
        variable.secret |= variable.default.take_if(|default| vault.leaks(default)).is_some();
    }
    for text in [&mut details.title].into_iter().chain(&mut details.intent).chain(&mut details.tags) {
        *text = vault.redact(text);
    }
    for field in details.unknown.values_mut() {
        *field = vault.redact_all(field.take());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn login(password: &str, mut file: Value) -> Test {
        file["steps"] = json!([{ "action": "input", "path": "//input[@type='password']", "value": password }]);
        Test::read(file).unwrap()
    }

    fn concealed(mut test: Test, names: &mut SecretNames) -> (Test, String) {
        let mut vault = Vault::default();
        conceal_test(&mut test, &mut vault, names);
        let typed = variable::fill(field_text(&mut test.steps[0]).unwrap(), |name, _| {
            format!("{name}={}", vault.get(name).unwrap().expose())
        });
        (test, typed)
    }

    #[test]
    fn tests_that_share_names_give_one_name_to_each_value() {
        let mut names = SecretNames::default();
        let typed = ["right", "wrong", "right"].map(|password| concealed(login(password, json!({})), &mut names).1);
        assert_eq!(typed, ["PASSWORD=right", "PASSWORD_2=wrong", "PASSWORD=right"]);
    }

    #[test]
    fn a_variable_of_one_name_and_two_values_is_renamed() {
        let mut names = SecretNames::default();
        let with = |default| login("{{pw}}", json!({ "variables": { "pw": { "default": default } } }));
        assert_eq!(
            ["right", "wrong"].map(|default| concealed(with(default), &mut names).1),
            ["pw=right", "pw_2=wrong"]
        );
    }

    #[test]
    fn the_secret_leaves_the_title_and_the_closing_assertions() {
        let file = json!({
            "title": "Log in with plum-88",
            "assertions": [{ "assertionType": "url", "expected": "/in?key=plum%2D88", "why": "kept" }],
        });
        let text = concealed(login("plum-88", file), &mut SecretNames::default()).0.to_file();
        assert!(!text.contains("plum") && text.contains("key={{PASSWORD}}") && text.contains("kept"), "{text}");
    }
}
