//! Takes the passwords that other recorders spell out, out of an imported test.

use super::draft::{Draft, ORIGINAL};
use crate::locator::{By, Element};
use crate::secret::{Secret, SecretKind};
use crate::step::{AssertionType, Check, Scalar};
use crate::variable::{self, Part, Variable};
use crate::{Action, Step, address};
use std::collections::BTreeMap;

const PASSWORD_WORDS: [&str; 12] = [
    "password",
    "passwd",
    "pwd",
    "pw",
    "pass",
    "passphrase",
    "passcode",
    "passwort",
    "kennwort",
    "contraseña",
    "senha",
    "passe",
];
/// Fields that are about a password and hold none.
const OTHER_WORDS: [&str; 8] = ["hint", "question", "reminder", "email", "username", "boarding", "length", "type"];
/// Past this many, a secret still leaves its own step, but is not sought in all the others.
const MOST_SOUGHT: usize = 50;

/// The part of a selector that is about the element itself and not its ancestors.
fn subject<'a>(selector: &'a str, separators: &[char]) -> &'a str {
    let (mut depth, mut start) = (0_usize, 0);
    for (at, c) in selector.char_indices() {
        match c {
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            c if depth == 0 && separators.contains(&c) => start = at + c.len_utf8(),
            _ => {}
        }
    }
    &selector[start..]
}

/// "txtPassword2" as "txt Password 2".
pub fn spaced(name: &str) -> String {
    let (mut result, mut last) = (String::new(), ' ');
    for c in name.chars() {
        if (last.is_lowercase() && c.is_uppercase()) || (last.is_alphabetic() && c.is_numeric()) {
            result.push(' ');
        }
        result.push(c);
        last = c;
    }
    result
}

/// What a field holds, as far as the words in its selectors tell.
fn kind_by_names(names: &[&str]) -> Option<SecretKind> {
    let is_password = |name: &&str| {
        let words = crate::text::words(&spaced(name));
        let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
        let typed = words.windows(2).any(|pair| pair == ["type", "password"]);
        typed || ((has(&PASSWORD_WORDS) || words.iter().any(|word| word.ends_with("password"))) && !has(&OTHER_WORDS))
    };
    SecretKind::of_field("", names, names.iter().any(is_password))
}

fn kind(element: &Element) -> Option<SecretKind> {
    let all: Vec<Element> = element.target.alternatives.iter().chain([element]).cloned().collect();
    let by_locator = all.iter().flat_map(|one| &one.target.locators).filter_map(|locator| match &locator.by {
        By::Attribute { value: name, .. } | By::Role { name, .. } | By::Label { text: name } => Some(name.as_str()),
        By::Css { css } => Some(subject(css, &[' ', '>'])),
        By::Position { css } => css.last().map(|css| subject(css, &[' ', '>'])),
        By::Text { .. } | By::Beside { .. } | By::Holding(_) => None,
    });
    kind_by_names(&all.iter().map(|one| subject(&one.path, &['/'])).chain(by_locator).collect::<Vec<_>>())
}

/// Whether a command that could not be read is about a secret field, so that its value is best not kept.
pub fn is_secret_field(selector: &str) -> bool {
    kind_by_names(&[subject(selector, &['/', '>'])]).is_some()
}

#[derive(Default)]
struct Names {
    by_value: BTreeMap<String, String>,
    counts: BTreeMap<&'static str, usize>,
}

/// Makes a field's value a secret variable. Returns the name of one that is new.
fn name_value(draft: &mut Draft, names: &mut Names, value: &mut String, kind: SecretKind) -> Option<String> {
    let variables = &mut draft.test.details.variables;
    let (name, text) = match variable::parts(value).as_slice() {
        [Part::Variable(name)] => (name.clone(), variables.get_mut(name)?.default.take()?),
        [Part::Text(text)] if names.by_value.contains_key(text) => {
            *value = variable::reference(names.by_value.get(text)?);
            return None;
        }
        [Part::Text(text)] => {
            let count = names.counts.entry(kind.variable()).or_default();
            let mut candidates = std::iter::repeat_with(|| {
                *count += 1;
                if *count == 1 { kind.variable().to_owned() } else { format!("{}_{count}", kind.variable()) }
            });
            (candidates.find(|name| !variables.contains_key(name))?, text.clone())
        }
        _ => return None,
    };
    *value = variable::reference(&name);
    variables.insert(name.clone(), Variable { secret: true, ..Variable::default() });
    names.by_value.insert(text.clone(), name.clone());
    draft.vault.insert(name.clone(), Secret::new(text));
    Some(name)
}

fn scrub(draft: &Draft, step: &mut Step) {
    let had_element = step.element().is_some();
    draft.vault.scrub(step);
    if had_element && step.element().is_none() {
        step.action = Action::Unsupported { reason: "each of its selectors spelled out a secret".into() };
        step.target = None;
    }
    if let Action::Unsupported { reason } = &mut step.action {
        *reason = draft.vault.redact(reason);
    }
    if let Some(original) = step.unknown.get_mut(ORIGINAL) {
        *original = draft.vault.redact_all(original.take());
    }
}

pub fn take_out(draft: &mut Draft) {
    let (mut steps, mut names) = (std::mem::take(&mut draft.test.steps), Names::default());
    let base = draft.test.details.base_url.as_deref().and_then(address::origin);
    let mut origin = None;
    for (number, step) in (1_usize..).zip(&mut steps) {
        let element = step.element();
        if let Action::Input { value, .. }
        | Action::Assert(Check { kind: AssertionType::Value, expected: Some(Scalar::Text(value)) }) =
            &mut step.action
            && let Some(kind) = element.as_ref().and_then(kind).or_else(|| SecretKind::of_value(value))
            && let Some(name) = name_value(draft, &mut names, value, kind)
        {
            let reference = variable::reference(&name);
            draft.warnings.push(format!("Step {number} held a secret. The test has {reference} in its place."));
            draft.test.details.variables.entry(name).or_default().origin = origin.clone();
        }
        if let Some(page) = step.leads_to.as_ref().or(step.path.as_ref().filter(|_| step.action == Action::Navigate)) {
            origin = address::origin(page).filter(|origin| Some(origin) != base.as_ref());
        }
    }
    if (1..=MOST_SOUGHT).contains(&draft.vault.expose().len()) {
        steps.iter_mut().for_each(|step| scrub(draft, step));
        let vault = &draft.vault;
        for variable in draft.test.details.variables.values_mut() {
            variable.secret |= variable.default.take_if(|default| vault.redact(default) != *default).is_some();
        }
    }
    draft.test.steps = steps;
}
