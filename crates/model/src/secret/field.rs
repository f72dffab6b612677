//! Which fields and variables hold a secret.

use crate::locator::{By, Element};
use crate::text::words;
use serde::{Deserialize, Serialize};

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

    /// What a step's element holds, by its fingerprint, or without one by the words in its selectors.
    pub fn of_element(element: &Element) -> Option<Self> {
        let Some(print) = &element.target.fingerprint else { return kind_by_selectors(element) };
        let names = [print.name.as_str(), print.attribute("name"), print.attribute("id")];
        Self::of_field(print.attribute("autocomplete"), &names, print.input_type == "password")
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
        let words = words(&spaced(name));
        let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
        let typed = words.windows(2).any(|pair| pair == ["type", "password"]);
        typed || ((has(&PASSWORD_WORDS) || words.iter().any(|word| word.ends_with("password"))) && !has(&OTHER_WORDS))
    };
    SecretKind::of_field("", names, names.iter().any(is_password))
}

fn kind_by_selectors(element: &Element) -> Option<SecretKind> {
    let all: Vec<Element> = element.target.alternatives.iter().chain([element]).cloned().collect();
    let by_locator = all.iter().flat_map(|one| &one.target.locators).filter_map(|locator| match &locator.by {
        By::Attribute { value: name, .. } | By::Role { name, .. } | By::Label { text: name } => Some(name.as_str()),
        By::Css { css } => Some(subject(css, &[' ', '>'])),
        By::Position { css } => css.last().map(|css| subject(css, &[' ', '>'])),
        By::Xpath { xpath } => Some(subject(xpath, &['/'])),
        By::Text { .. } | By::Beside { .. } | By::Holding(_) => None,
    });
    kind_by_names(&all.iter().map(|one| subject(&one.path, &['/'])).chain(by_locator).collect::<Vec<_>>())
}

/// Whether a command that could not be read is about a secret field, so that its value is best not kept.
pub fn is_secret_field(selector: &str) -> bool {
    kind_by_names(&[subject(selector, &['/', '>'])]).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
