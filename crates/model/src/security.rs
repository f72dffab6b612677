//! A security test: the values that it sends, the forms that get them, and the pages that need a session.

use crate::json::Unknown;
use crate::locator::fingerprint::takes_value;
use crate::step::Typing;
use crate::test::variables_used;
use crate::{Action, Step, address, text, variable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// The name of the element, and after `data-` of the attribute, that a page makes if it takes a value for markup.
pub const MARK: &str = "reenact-probe";

/// What the person confirms.
pub const WARNING: &str = "It sends each form many times with malformed values, which the app may store, and opens \
    pages with your session set aside. Run it only against a site that you may test, with data that you can lose.";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SecurityConfig {
    /// Paths that need a session, though the test does not log in before them. A final `*` stands for any rest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<String>,
    /// Paths that anyone may open, though the test comes to them logged in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub public: Vec<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

fn lists(paths: &[String], page: &str) -> bool {
    let relative = address::relative(page, Some(page));
    let path = address::without_query(&relative);
    paths.iter().any(|listed| match listed.strip_suffix('*') {
        Some(start) => path.starts_with(start) || relative.starts_with(start),
        None => *listed == relative || listed.trim_end_matches('/') == path.trim_end_matches('/'),
    })
}

pub struct Probe {
    pub name: &'static str,
    pub value: String,
    /// It shows as `MARK` in a page that does not escape it.
    pub is_markup: bool,
}

/// The values of docs/test-types.md. None runs a script or a command, or changes a query's meaning. `mark` tells this
/// field's markup from what an earlier field or run left in the app.
pub fn probes(mark: &str) -> Vec<Probe> {
    let plain = [
        ("nothing", String::new()),
        ("only spaces", "   ".into()),
        ("10,000 characters", "A".repeat(10_000)),
        ("a negative number", "-1".into()),
        ("a number beyond 64 bits", "99999999999999999999".into()),
        ("quotes and a backslash", "'\"`\\".into()),
        ("format and template signs", "%s %n %zz ${ {{ {% <%".into()),
        ("a path", "../..\\x".into()),
        ("unusual Unicode", "\u{202e}ß\u{130}\u{1f9ea}e\u{301}\u{ffff}".into()),
    ];
    let markup = [
        ("an HTML element", format!("\"'></textarea></title></script></select><{MARK} data-{MARK}={mark}></{MARK}>")),
        ("an HTML attribute", format!("\" data-{MARK}={mark} x=\"' data-{MARK}={mark} x='")),
    ];
    let probe = |is_markup| move |(name, value)| Probe { name, value, is_markup };
    // Markup goes first: a value that the app stores and then chokes on would keep it from being sent.
    markup.into_iter().map(probe(true)).chain(plain.into_iter().map(probe(false))).collect()
}

/// The step that types a probe in place of what was recorded.
pub fn typing(field: &Step, probe: &Probe) -> Step {
    let action = Action::input(variable::escape(&probe.value), Typing::Fill);
    Step { action, leads_to: None, effect: None, ..field.clone() }
}

/// Fields and the step that sends them, by their places among the steps that were played.
#[derive(Debug, PartialEq)]
pub struct Form {
    /// From its first field to the one that sends it.
    pub steps: RangeInclusive<usize>,
    /// The ones that get the probes. A secret's field gets none, which could lock its account.
    pub fields: Vec<usize>,
    /// It takes a password or a code.
    pub logs_in: bool,
}

/// A step that was played.
pub struct Played<'a> {
    pub step: &'a Step,
    /// Its page is another than that of the step before.
    pub on_new_page: bool,
}

fn sends(step: &Step) -> bool {
    match &step.action {
        Action::Press { value } => value.ends_with("Enter"),
        Action::Click(_) => step.target.as_ref().and_then(|target| target.fingerprint.as_ref()).is_none_or(|print| {
            print.submits.is_some() || print.role == "button" || print.role == "link" || step.leads_to.is_some()
        }),
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Upload { .. }
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Wait { .. }
        | Action::Assert(_)
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | crate::logic_actions!() => false,
    }
}

/// Whether a click is known to be no more than a way to another field, such as a picker's button.
fn submits_later(rest: &[Played<'_>]) -> bool {
    let submits = |step: &Step| {
        step.target.as_ref().and_then(|target| target.fingerprint.as_ref()).is_some_and(|print| print.submits.is_some())
    };
    let mut on_page = rest.iter().skip(1).take_while(|played| !played.on_new_page);
    rest.first().is_some_and(|played| matches!(played.step.action, Action::Click(_)) && !submits(played.step))
        && on_page.any(|played| submits(played.step))
}

pub fn forms(played: &[Played<'_>], is_secret: impl Fn(&str) -> bool) -> Vec<Form> {
    let (mut forms, mut start, mut fields, mut logs_in) = (Vec::new(), None, Vec::new(), false);
    for (at, Played { step, on_new_page }) in played.iter().enumerate() {
        start.take_if(|_| *on_new_page);
        if matches!(step.action, Action::Input { .. } | Action::Select { .. } | Action::Check { .. }) {
            start.get_or_insert(at);
        }
        if matches!(step.action, Action::Input { .. }) {
            let print = step.target.as_ref().and_then(|target| target.fingerprint.as_ref());
            let secrets: Vec<String> = variables_used([*step]).into_iter().filter(|name| is_secret(name)).collect();
            logs_in |= secrets.iter().any(|name| !name.starts_with("CARD"));
            fields.extend(
                (secrets.is_empty() && !print.is_some_and(|print| takes_value(&print.input_type))).then_some(at),
            );
        }
        // A field that filters as it is typed has no step that sends it.
        let page_ends = played.get(at + 1).is_none_or(|next| next.on_new_page);
        if ((sends(step) && !submits_later(&played[at..])) || page_ends) && (logs_in || !fields.is_empty()) {
            let last = if sends(step) { at } else { fields.last().copied().unwrap_or(at) };
            let (fields, logs_in) = (std::mem::take(&mut fields), std::mem::take(&mut logs_in));
            forms.push(Form { steps: start.take().unwrap_or(at)..=last, fields, logs_in });
        }
    }
    forms
}

pub fn logs_out(step: &Step) -> bool {
    let name = step.target.as_ref().and_then(|target| Some(target.fingerprint.as_ref()?.name.as_str()));
    let joined = text::words(name.or(step.path.as_deref()).unwrap_or_default()).concat();
    matches!(step.action, Action::Click(_) | Action::Navigate)
        && ["logout", "logoff", "signout"].iter().any(|words| joined.contains(words))
}

/// A page as the test saw it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    /// The index of the step that came to it.
    pub step: usize,
    pub address: String,
    pub texts: BTreeSet<String>,
    pub logged_in: bool,
}

/// The pages that must not open without a session, each with the texts that were shown only with one.
pub fn protected(seen: &[Sighting], config: &SecurityConfig) -> Vec<Sighting> {
    let needs_session = |page: &&Sighting| {
        (page.logged_in || lists(&config.protected, &page.address)) && !lists(&config.public, &page.address)
    };
    let public: BTreeSet<&String> =
        seen.iter().filter(|page| !needs_session(page)).flat_map(|page| &page.texts).collect();
    let mut addresses = BTreeSet::new();
    let private = |page: &Sighting| Sighting {
        texts: page.texts.iter().filter(|text| !public.contains(text)).cloned().collect(),
        ..page.clone()
    };
    // A public page that only greets the user by name is still that public page.
    let seen_before = |page: &Sighting, private: &Sighting| {
        private.texts.len() * 4 < page.texts.len()
            && seen.iter().any(|other| !needs_session(&other) && other.address == page.address)
    };
    let pages = seen.iter().filter(needs_session).map(|page| (page, private(page)));
    pages
        .filter(|(page, private)| !private.texts.is_empty() && !seen_before(page, private))
        .map(|(_, private)| private)
        .filter(|page| addresses.insert(page.address.clone()))
        .collect()
}

impl Sighting {
    /// Whether a page that shows `texts` shows this one: most of its texts, and not only the menu around them.
    pub fn is_shown_by(&self, texts: &BTreeSet<String>) -> bool {
        self.texts.intersection(texts).count() * 2 > self.texts.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn forms_of(script: &str) -> Vec<(RangeInclusive<usize>, Vec<usize>, bool)> {
        let step = |letter: char| {
            let print = |print| json!({ "action": "click", "path": "//a", "target": { "fingerprint": print } });
            Step::read(match letter.to_ascii_lowercase() {
                'i' => json!({ "action": "input", "path": "//input", "value": "x" }),
                'p' => json!({ "action": "input", "path": "//input", "value": "{{PASSWORD}}" }),
                's' => print(json!({ "tag": "button", "role": "button", "submits": [] })),
                'b' => print(json!({ "tag": "button", "role": "button" })),
                'e' => json!({ "action": "press", "value": "Enter" }),
                _ => print(json!({ "tag": "li", "role": "option" })),
            })
            .unwrap()
        };
        let steps: Vec<_> = script.chars().map(|letter| (step(letter), letter.is_uppercase())).collect();
        let played: Vec<_> = steps.iter().map(|(step, new)| Played { step, on_new_page: *new }).collect();
        let all = forms(&played, |name| name == "PASSWORD");
        all.into_iter().map(|form| (form.steps, form.fields, form.logs_in)).collect()
    }

    #[test]
    fn forms_run_from_their_first_field_to_what_sends_them() {
        // A capital is a step on a new page.
        assert_eq!(forms_of("IpsBibois"), [(0..=2, vec![0], true), (4..=8, vec![4, 7], false)]);
        assert_eq!(forms_of("Ipeib"), [(0..=2, vec![0], true), (3..=4, vec![3], false)]);
        assert_eq!(forms_of("BioB"), [(1..=1, vec![1], false)]);
        assert_eq!(forms_of("Bb"), []);
    }

    fn page(address: &str, texts: &str, logged_in: bool) -> Sighting {
        let texts = texts.split(' ').map(str::to_owned).collect();
        Sighting { step: 0, address: format!("http://app.test{address}"), texts, logged_in }
    }

    #[test]
    fn a_page_is_protected_by_what_only_a_session_showed() {
        let seen = [
            page("/", "Shop Home Offers Help Cart Login", false),
            page("/orders?page=1", "Shop Orders Lamp Desk", true),
            page("/", "Shop Home Offers Help Cart Kim", true),
            page("/help/faq", "Shop Questions", true),
        ];
        let config = SecurityConfig { public: vec!["/help/*".into()], ..SecurityConfig::default() };
        let [orders] = protected(&seen, &config).try_into().unwrap();
        assert_eq!(orders, page("/orders?page=1", "Orders Lamp Desk", true));
        assert!(orders.is_shown_by(&page("", "Login Orders Lamp", false).texts));
        assert!(!orders.is_shown_by(&page("", "Shop Orders Login", false).texts));
        let config = SecurityConfig { protected: vec!["/".into()], ..SecurityConfig::default() };
        assert_eq!(protected(&seen[..1], &config).len(), 1);
    }

    #[test]
    fn the_manual_lists_every_probe() {
        let manual = include_str!("../../../docs/test-types.md");
        for probe in probes("m") {
            assert!(manual.to_lowercase().contains(&format!("| {} |", probe.name.to_lowercase())), "{}", probe.name);
        }
    }
}
