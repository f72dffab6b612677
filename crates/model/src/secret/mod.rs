//! Secrets: keeping their values out of everything that is stored or shown.

pub mod conceal;
mod field;
mod of_test;
mod spelling;

use crate::effect::Effect;
use crate::locator::{Element, Target};
use crate::variable::{self, Part};
use crate::{Step, Test, address};
pub use field::{SecretKind, is_secret_field, is_secret_name, spaced};
pub use of_test::Needs;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

const MASK: &str = "***";
const SHORTEST_TELLING_START: usize = 8;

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

    /// Where a text that was shortened ends in the start of the secret.
    fn cut_off_in(&self, text: &str) -> Vec<Range<usize>> {
        let Some((start, _)) = self.0.char_indices().nth(SHORTEST_TELLING_START) else { return Vec::new() };
        let place = |(at, _): (usize, &str)| {
            let (kept, _) = text[at..].split_once('…')?;
            self.0.starts_with(kept).then_some(at..at + kept.len())
        };
        let mut places: Vec<_> = text.match_indices(&self.0[..start]).filter_map(place).collect();
        places.dedup_by_key(|place| place.end);
        places
    }

    /// Where a text holds the secret, in order. One that could be ordinary text counts only as in `?password=admin`.
    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        if self.is_distinctive() {
            return spelling::find_even_in_base64(&self.0, text);
        }
        let mut places = if text.contains('=') { spelling::find(&self.0, text) } else { Vec::new() };
        places.retain(|place| is_value_of_secret_field(text, place));
        places
    }
}

fn is_value_of_secret_field(address: &str, place: &Range<usize>) -> bool {
    let field = address[..place.start].strip_suffix('=').and_then(|before| before.rsplit_once(['?', '&', '#', ';']));
    let is_whole = !address[place.end..].starts_with(|next: char| next.is_alphanumeric() || "%+-_".contains(next));
    is_whole && field.is_some_and(|(_, field)| is_secret_name(field) || is_secret_field(field))
}

/// The pieces of a text around some places in it. There is one more piece than there are places.
fn around<'a>(text: &'a str, places: &[Range<usize>]) -> Vec<&'a str> {
    let starts = [0].into_iter().chain(places.iter().map(|place| place.end));
    let ends = places.iter().map(|place| place.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).collect()
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

/// Secrets that an agent may name, each with the one origin that it is typed on.
pub type Secrets = BTreeMap<String, (Secret, String)>;

/// The values of one test's secrets, by variable name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Vault(BTreeMap<String, Secret>);

/// The vault of each flow that a test calls, by the name in the call.
pub type FlowVaults = BTreeMap<String, Vault>;

impl Vault {
    pub fn get(&self, name: &str) -> Option<&Secret> {
        self.0.get(name)
    }

    pub fn insert(&mut self, name: String, secret: Secret) {
        self.0.insert(name, secret);
    }

    /// Adds the other's secrets, but for names that it has.
    pub fn extend(&mut self, other: &Self) {
        for (name, secret) in &other.0 {
            self.0.entry(name.clone()).or_insert_with(|| secret.clone());
        }
    }

    /// Takes in cookies and tokens, each under its own value, so that they are masked.
    pub fn learn_credentials(&mut self, values: impl IntoIterator<Item = String>) {
        /// A shorter cookie is a setting, and masking it would spoil ordinary text.
        const SHORTEST: usize = 8;
        const MOST: usize = 1000;
        for value in values {
            if value.len() >= SHORTEST && self.0.len() < MOST {
                self.0.insert(value.clone(), Secret::new(value));
            }
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn retain(&mut self, keep: impl Fn(&str, &Secret) -> bool) {
        self.0.retain(|name, secret| keep(name, secret));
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

    /// What `storage.session` keeps: each value with the site that it is for.
    pub fn to_stored(&self, test: &Test) -> Value {
        self.0.iter().map(|(name, secret)| (name.clone(), serde_json::json!([secret.0, test.site_of(name)]))).collect()
    }

    /// The stored values that `test` would still type on the site that they were given for.
    pub fn from_stored(stored: Value, test: &Test) -> Self {
        let stored: BTreeMap<String, (Secret, Option<String>)> = serde_json::from_value(stored).unwrap_or_default();
        let kept = stored.into_iter().filter(|(name, (_, site))| *site == test.site_of(name));
        Self(kept.map(|(name, (secret, _))| (name, secret)).collect())
    }

    /// The plain values.
    pub fn expose(&self) -> BTreeMap<&str, &str> {
        self.0.iter().map(|(name, secret)| (name.as_str(), secret.expose())).collect()
    }

    /// Longest first, because one may contain another.
    fn by_length(&self) -> impl Iterator<Item = (&String, &Secret)> {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_by_key(|(_, secret)| std::cmp::Reverse(secret.0.len()));
        all.into_iter()
    }

    /// The secrets that can be recognised in any other text, longest first.
    pub fn distinctive(&self) -> impl Iterator<Item = (&String, &Secret)> {
        self.by_length().filter(|(_, secret)| secret.is_distinctive())
    }

    /// A message with the secrets masked, as typed and however an address may spell them.
    pub fn redact(&self, text: &str) -> String {
        self.by_length().fold(text.to_owned(), |text, (_, secret)| match secret.places_in(&text).as_slice() {
            [] => text,
            places => around(&text, places).join(MASK),
        })
    }

    /// The same, also for a secret that was cut where a long text was shortened.
    pub fn redact_shortened(&self, text: &str) -> String {
        let masked = self.redact(text);
        let secrets = self.distinctive().filter(|_| text.contains('…'));
        secrets.fold(masked, |text, (_, secret)| around(&text, &secret.cut_off_in(&text)).join(MASK))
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

    /// Whether any text in a value holds one of the secrets.
    pub fn leaks(&self, value: &impl Serialize) -> bool {
        fn any_text(value: &Value, test: &impl Fn(&str) -> bool) -> bool {
            match value {
                Value::String(text) => test(text),
                Value::Array(items) => items.iter().any(|item| any_text(item, test)),
                Value::Object(fields) => fields.values().any(|field| any_text(field, test)),
                _ => false,
            }
        }
        !self.0.is_empty()
            && serde_json::to_value(value).is_ok_and(|value| any_text(&value, &|text| self.redact(text) != text))
    }

    /// Takes the secrets out of a step: values name the variable instead, and locators that quote one are dropped.
    pub fn scrub(&self, step: &mut Step) {
        for template in step.templates_mut() {
            for (name, secret) in self.by_length() {
                *template = replace_with_variable(template, secret, name);
            }
        }
        step.leads_to = step.leads_to.as_deref().map(|address| self.redact(address));
        step.effect.iter_mut().for_each(|effect| self.scrub_effect(effect));
        let parts = step.action.parts_mut();
        parts.quotes.into_iter().for_each(|quote| *quote = self.redact(quote));
        parts.elements.into_iter().for_each(|element| self.scrub_element(element));
        parts.steps.into_iter().for_each(|inner| self.scrub(inner));
        step.options.note = step.options.note.as_deref().map(|note| self.redact(note));
        if let Some(mut element) = step.element().filter(|element| self.leaks(element)) {
            self.scrub_element(&mut element);
            step.set_element(element);
        }
    }

    /// Drops the facts that quote a secret.
    pub fn scrub_effect(&self, effect: &mut Effect) {
        effect.retain(|fact| !self.leaks(fact));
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
            print.context.iter_mut().for_each(|(_, text)| *text = self.redact(text));
            print.row.iter_mut().for_each(|row| row.also_says.retain(|text| !self.leaks(text)));
            print.row.take_if(|row| self.leaks(row));
        }
    }
}

fn replace_with_variable(template: &str, secret: &Secret, name: &str) -> String {
    let mut parts = Vec::new();
    for part in variable::parts(template) {
        let Part::Text(text) = part else {
            parts.push(part);
            continue;
        };
        for (at, piece) in around(&text, &secret.places_in(&text)).into_iter().enumerate() {
            parts.extend((at > 0).then(|| Part::Variable(name.to_owned())));
            parts.push(Part::Text(piece.to_owned()));
        }
    }
    let changed =
        parts.iter().filter(|part| matches!(part, Part::Variable(_))).count() > variable::all_names(template).len();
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
    fn a_secret_leaves_the_path_and_the_fragment_too() {
        let mut step = Step::navigate("/in/Wombat%402026!/#pw=Wombat%402026%21".into());
        vault("Wombat@2026!").scrub(&mut step);
        assert_eq!(step.path.unwrap(), "/in/{{PASSWORD}}/#pw={{PASSWORD}}");
    }

    #[test]
    fn a_common_word_is_masked_only_as_the_value_of_a_password_field() {
        let masked = vault("admin").redact("/admin?user=admin&pw=admin&password=admins&pass=admin.");
        assert_eq!(masked, "/admin?user=admin&pw=***&password=admins&pass=***.");
    }

    #[test]
    fn a_stored_value_does_not_follow_its_test_to_another_site() {
        let on = |site: &str| Test::read(serde_json::json!({ "base_url": site, "steps": [] })).unwrap();
        let stored = vault("plum-88").to_stored(&on("http://a.test/app"));
        assert_eq!(Vault::from_stored(stored.clone(), &on("http://a.test")), vault("plum-88"));
        assert_eq!(Vault::from_stored(stored, &on("http://a.test:81")), Vault::default());
    }

    #[test]
    fn locators_that_quote_a_secret_are_dropped() {
        let by_text = Locator::new(By::Text { text: "Yours: plum-88".into(), tag: "p".into() });
        let by_class = Locator::new(By::Css { css: "p.echo".into() });
        let target = Target { locators: vec![by_text, by_class.clone()], ..Default::default() };
        let mut step = Step::on(crate::Action::Hover, Element { path: "//p[.='Yours: plum-88']".into(), target });
        vault("plum-88").scrub(&mut step);
        assert_eq!((step.path, step.target.unwrap().locators), (None, vec![by_class]));
        assert_eq!(format!("{:?}", vault("plum-88")), r#"Vault({"PASSWORD": ***})"#);
    }
}
