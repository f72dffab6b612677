//! Secrets: which fields hold one, and keeping their values out of everything that is stored or shown.

use crate::locator::{Element, Target};
use crate::text::words;
use crate::variable::{self, Part};
use crate::{Action, Step, address};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;

const MASK: &str = "***";

/// Has no `Serialize`, so that it cannot reach a file or a message by accident.
#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn new(value: String) -> Self {
        Self(value)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Whether this text in a page must be the secret. With the password "admin", a link to /admin/ is not.
    fn is_distinctive(&self) -> bool {
        let length = self.0.chars().count();
        length >= 12 || (length >= 6 && !self.0.chars().all(char::is_alphabetic))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SecretKind {
    Password,
    CardNumber,
    CardCode,
    OneTimeCode,
}

impl SecretKind {
    pub fn variable(self) -> &'static str {
        match self {
            Self::Password => "PASSWORD",
            Self::CardNumber => "CARD_NUMBER",
            Self::CardCode => "CARD_CODE",
            Self::OneTimeCode => "ONE_TIME_CODE",
        }
    }

    /// What a field holds, by its `autocomplete` attribute, its label, name and id, and whether it hides its text.
    pub fn of_field(autocomplete: &str, names: &[&str], masked: bool) -> Option<Self> {
        let declared = |token| autocomplete.split_whitespace().any(|found| found.eq_ignore_ascii_case(token));
        let names: Vec<Vec<String>> = names.iter().map(|name| words(name)).collect();
        let word = |any: &[&str]| names.iter().flatten().any(|word| any.contains(&word.as_str()));
        let phrase = |any: &[&str]| names.iter().any(|name| any.iter().any(|phrase| name.concat().contains(phrase)));
        let one_time = ["onetimecode", "onetimepass", "verificationcode", "authenticationcode", "otpcode", "smscode"];
        if declared("cc-number") || phrase(&["cardnumber", "ccnumber"]) {
            Some(Self::CardNumber)
        } else if declared("cc-csc") || word(&["cvc", "cvv", "cvv2", "csc"]) || phrase(&["securitycode"]) {
            Some(Self::CardCode)
        } else if declared("one-time-code") || word(&["otp", "totp", "2fa", "mfa"]) || phrase(&one_time) {
            Some(Self::OneTimeCode)
        } else {
            // A field that shows its password still ends in the word; "Password hint" does not.
            let named = |name: &Vec<String>| name.last().is_some_and(|last| last == "password" || last == "passwd");
            let password = masked || declared("current-password") || declared("new-password");
            (password || names.iter().any(named)).then_some(Self::Password)
        }
    }

    /// Recognises a card number in a field that gave no hint, by its length, first digit and check digit.
    pub fn of_value(value: &str) -> Option<Self> {
        let digits: Vec<u32> =
            value.chars().filter(|c| !matches!(c, ' ' | '-')).map(|c| c.to_digit(10)).collect::<Option<_>>()?;
        let doubled = |(at, digit): (usize, &u32)| if at % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
        let checks = digits.iter().rev().enumerate().map(doubled).sum::<u32>().is_multiple_of(10);
        ((14..=19).contains(&digits.len()) && matches!(digits[0], 2..=6) && checks).then_some(Self::CardNumber)
    }
}

/// Whether a variable that no test declares should be treated as a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["PASSWORD", "PASSWD", "SECRET", "TOKEN", "CARD_", "ONE_TIME", "API_KEY"].iter().any(|part| name.contains(part))
}

/// Secrets that an agent may name, each with the one origin that it is typed on.
pub type Secrets = BTreeMap<String, (Secret, String)>;

/// The values of one test's secrets, by variable name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Vault(BTreeMap<String, Secret>);

impl Vault {
    pub fn get(&self, name: &str) -> Option<&Secret> {
        self.0.get(name)
    }

    pub fn insert(&mut self, name: String, secret: Secret) {
        self.0.insert(name, secret);
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn names_of<'a>(&'a self, value: &'a str) -> impl Iterator<Item = &'a String> {
        self.0.iter().filter(move |(_, secret)| secret.0 == value).map(|(name, _)| name)
    }

    /// The secrets whose origin the test knows.
    pub fn with_origins(&self, details: &crate::test::Details) -> Secrets {
        let origin = |name: &String| {
            address::origin(details.variables.get(name)?.origin.as_ref().or(details.base_url.as_ref())?)
        };
        self.0.iter().filter_map(|(name, secret)| Some((name.clone(), (secret.clone(), origin(name)?)))).collect()
    }

    /// The plain values, for `storage.session` and nowhere else.
    pub fn expose(&self) -> BTreeMap<&str, &str> {
        self.0.iter().map(|(name, secret)| (name.as_str(), secret.expose())).collect()
    }

    /// The secrets that can be recognised in other text, longest first because one may contain another.
    pub fn distinctive(&self) -> impl Iterator<Item = (&String, &Secret)> {
        let mut found: Vec<_> = self.0.iter().filter(|(_, secret)| secret.is_distinctive()).collect();
        found.sort_by_key(|(_, secret)| std::cmp::Reverse(secret.0.len()));
        found.into_iter()
    }

    /// A message with the secrets masked, as typed and as a URL would spell them.
    pub fn redact(&self, text: &str) -> String {
        self.distinctive().fold(text.to_owned(), |text, (_, secret)| {
            let encoded = address::encode(&secret.0);
            text.replace(&secret.0, MASK).replace(&encoded, MASK).replace(&encoded.replace("%20", "+"), MASK)
        })
    }

    /// The same for every text in a value.
    pub fn redact_all(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.redact(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.redact_all(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(name, field)| (self.redact(&name), self.redact_all(field))).collect()
            }
            other => other,
        }
    }

    fn leaks(&self, value: &impl Serialize) -> bool {
        fn any_text(value: &Value, test: &impl Fn(&str) -> bool) -> bool {
            match value {
                Value::String(text) => test(text),
                Value::Array(items) => items.iter().any(|item| any_text(item, test)),
                Value::Object(fields) => fields.values().any(|field| any_text(field, test)),
                _ => false,
            }
        }
        self.distinctive().next().is_some()
            && serde_json::to_value(value).is_ok_and(|value| any_text(&value, &|text| self.redact(text) != text))
    }

    /// Takes the secrets out of a step: values name the variable instead, and locators that quote one are dropped.
    pub fn scrub(&self, step: &mut Step) {
        if let (Action::Navigate, Some(address)) = (&step.action, &mut step.path) {
            *address = self.scrub_query(address);
        }
        for template in step.templates_mut() {
            for (name, secret) in self.distinctive() {
                *template = replace_with_variable(template, secret.expose(), name);
            }
        }
        step.leads_to = step.leads_to.as_deref().map(|address| self.redact(address));
        match &mut step.action {
            Action::Dialog { message, .. } => *message = self.redact(message),
            Action::Drag(drag) => drag.to.iter_mut().for_each(|to| self.scrub_element(to)),
            _ => {}
        }
        if let Some(mut element) = step.element().filter(|element| self.leaks(element)) {
            self.scrub_element(&mut element);
            step.set_element(element);
        }
    }

    fn scrub_query(&self, address: &str) -> String {
        let Some((page, query)) = address.split_once('?') else { return address.to_owned() };
        let scrub = |part: &str| {
            let value = address::query_value(part);
            let field = part.split_once('=').map_or(part, |(field, _)| field);
            let telling = |(_, secret): &(&String, &Secret)| secret.is_distinctive() || is_secret_name(field);
            match self.0.iter().filter(telling).find(|(_, secret)| secret.0 == value) {
                Some((name, _)) => format!("{field}={}", variable::reference(name)),
                None => part.to_owned(),
            }
        };
        format!("{page}?{}", query.split('&').map(scrub).collect::<Vec<_>>().join("&"))
    }

    pub fn scrub_element(&self, element: &mut Element) {
        let Target { frames, locators, fingerprint, alternatives, .. } = &mut element.target;
        frames.iter_mut().chain(alternatives.iter_mut()).for_each(|other| self.scrub_element(other));
        alternatives.retain(Element::can_be_sought);
        locators.retain(|locator| !self.leaks(locator));
        if self.leaks(&element.path) {
            element.path.clear();
        }
        if let Some(print) = fingerprint {
            for text in [&mut print.name, &mut print.before, &mut print.after] {
                *text = self.redact(text);
            }
            print.attributes.retain(|_, value| !self.leaks(value));
            print.row.take_if(|row| self.leaks(row));
        }
    }
}

fn replace_with_variable(template: &str, value: &str, name: &str) -> String {
    let mut parts = Vec::new();
    for part in variable::parts(template) {
        let Part::Text(text) = part else {
            parts.push(part);
            continue;
        };
        for (at, piece) in text.split(value).enumerate() {
            parts.extend((at > 0).then(|| Part::Variable(name.to_owned())));
            parts.push(Part::Text(piece.to_owned()));
        }
    }
    let changed =
        parts.iter().filter(|part| matches!(part, Part::Variable(_))).count() > variable::names(template).len();
    if changed { variable::join(&parts) } else { template.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::locator::{By, Locator};

    fn vault(value: &str) -> Vault {
        Vault([("PASSWORD".to_owned(), Secret::new(value.into()))].into())
    }

    #[test]
    fn fields_are_known_by_what_they_declare_or_say() {
        let kind = SecretKind::of_field;
        assert_eq!(kind("", &["PIN"], true), Some(SecretKind::Password));
        assert_eq!(kind("billing cc-number", &[], false), Some(SecretKind::CardNumber));
        assert_eq!(kind("", &["CVC"], true), Some(SecretKind::CardCode));
        assert_eq!(kind("", &["Verification code"], false), Some(SecretKind::OneTimeCode));
        assert_eq!(kind("", &["Password hint", "postcode", "hotpot"], false), None);
    }

    #[test]
    fn card_numbers_need_their_check_digit() {
        assert_eq!(SecretKind::of_value("4242 4242 4242 4242"), Some(SecretKind::CardNumber));
        assert_eq!(SecretKind::of_value("4242 4242 4242 4243"), None);
        assert_eq!(SecretKind::of_value(""), None);
    }

    #[test]
    fn an_address_names_the_variable_instead() {
        let mut step = Step::navigate("/in?user=kim&pw=plum+Tiger%2688".into());
        vault("plum Tiger&88").scrub(&mut step);
        assert_eq!(step.path.unwrap(), "/in?user=kim&pw={{PASSWORD}}");
    }

    #[test]
    fn a_common_word_as_password_leaves_the_rest_of_the_test_alone() {
        let mut step = Step::navigate("/admin/?next=admin&password=admin".into());
        vault("admin").scrub(&mut step);
        assert_eq!(step.path.unwrap(), "/admin/?next=admin&password={{PASSWORD}}");
    }

    #[test]
    fn locators_that_quote_a_secret_are_dropped() {
        let by_text = Locator::new(By::Text { text: "Yours: plum-88".into(), tag: "p".into() });
        let by_class = Locator::new(By::Css { css: "p.echo".into() });
        let target = Target { locators: vec![by_text, by_class.clone()], ..Default::default() };
        let mut step = Step::on(Action::Hover, Element { path: "//p[.='Yours: plum-88']".into(), target });
        vault("plum-88").scrub(&mut step);
        assert_eq!((step.path, step.target.unwrap().locators), (None, vec![by_class]));
        assert_eq!(format!("{:?}", vault("plum-88")), r#"Vault({"PASSWORD": ***})"#);
    }
}
