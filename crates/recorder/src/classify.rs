//! Proposes a test's type, tags, priority, intent and assertions, by rules.

use reenact_model::classification::{Classification, PRIORITY_REASON, TYPE_REASON};
use reenact_model::step::{AssertionType, Scalar};
use reenact_model::test::{ClosingAssertion, TestType, variables_used};
use reenact_model::text::{count, shorten, words};
use reenact_model::{Action, Step, Test, address, security, variable};
use reenact_protocol::page::{Ending, Remark};

/// A longer flow is no smoke test.
const SMOKE_STEPS: usize = 8;

/// The words by which a flow's pages and controls give it a tag, and how much such a flow matters.
const TOPICS: [(&str, &[&str], Weight); 8] = [
    ("payment", &["checkout", "pay", "payment", "purchase", "billing"], Weight::High),
    ("sign-up", &["register", "signup", "registration"], Weight::High),
    ("delete", &["delete", "remove"], Weight::Medium),
    ("create", &["add", "create", "new"], Weight::Medium),
    ("edit", &["edit", "save", "update", "change"], Weight::Medium),
    ("cart", &["cart", "basket"], Weight::Medium),
    ("search", &["search", "filter", "find"], Weight::Low),
    ("settings", &["settings", "preferences", "profile"], Weight::Low),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Low,
    Medium,
    High,
}

/// The steps that the rules look at.
struct Flow<'a> {
    test: &'a Test,
    steps: Vec<&'a Step>,
    /// The place of the step that types a password.
    login: Option<usize>,
}

fn name_of(step: &Step) -> &str {
    step.target.as_ref().and_then(|target| target.fingerprint.as_ref()).map_or("", |print| &print.name)
}

fn looks_like_an_attack(value: &str) -> bool {
    let signs = ["<script", "onerror=", "javascript:", "' or ", "'--", "union select", "../../", "${7*7}"];
    signs.iter().any(|sign| value.to_lowercase().contains(sign))
}

impl Flow<'_> {
    /// Those after the step that sends the login.
    fn after_login(&self) -> &[&Step] {
        let sends = |step: &&Step| matches!(step.action, Action::Click(_) | Action::Press { .. });
        let sent = self.login.map(|at| at + self.steps[at..].iter().position(sends).unwrap_or(0) + 1);
        &self.steps[sent.unwrap_or(0)..]
    }

    fn any(&self, test: impl Fn(&Action) -> bool) -> bool {
        self.steps.iter().any(|step| test(&step.action))
    }

    /// Each with the word that gave it.
    fn topics(&self) -> Vec<(&'static str, &'static str, Weight)> {
        let said = |step: &&Step| {
            let opened = step.path.as_deref().filter(|_| step.action == Action::Navigate).or(step.leads_to.as_deref());
            let page = opened.map(|page| address::relative(page, Some(page))).unwrap_or_default();
            words(&format!("{} {}", name_of(step), address::without_query(&page)))
        };
        let all: std::collections::BTreeSet<String> = self.steps.iter().flat_map(said).collect();
        let topic = |(tag, signs, weight): &(&'static str, &[&'static str], Weight)| {
            Some((*tag, *signs.iter().find(|sign| all.contains(**sign))?, *weight))
        };
        TOPICS.iter().filter_map(topic).collect()
    }

    fn kind(&self, default: TestType, ending: &Ending, changes_data: bool) -> (TestType, f64, String) {
        let details = &self.test.details;
        let by_keys = self.steps.len() > 3
            && self.any(|action| matches!(action, Action::Press { value } if value != "Enter"))
            && !self.any(|action| matches!(action, Action::Click(_) | Action::Hover | Action::Drag(_)));
        let attacks = self.any(|action| matches!(action, Action::Input { value, .. } if looks_like_an_attack(value)));
        let gaps = self.any(|action| matches!(action, Action::Unsupported { .. }));
        let refused = ending.message.as_ref().is_some_and(|message| message.is_error);
        let is_load = !details.traffic.is_empty() || details.load_profile.is_some();
        let is_glance = self.steps.len() <= SMOKE_STEPS && !changes_data;
        let rules = [
            (details.chaos_config.is_some(), TestType::Chaos, 0.95, "It has a fault to inject."),
            (is_load, TestType::Load, 0.9, "It has HTTP requests or a load profile."),
            (details.test_type != default, details.test_type, 0.9, "You chose this type."),
            (attacks, TestType::Security, 0.8, "It types text that looks like an attack."),
            (by_keys, TestType::Accessibility, 0.7, "It was done by keyboard alone."),
            (gaps, TestType::Manual, 0.6, "Some steps were not captured, so only a person can do them."),
            (default != TestType::default(), default, 0.6, "It is your default type, and no rule speaks for another."),
            (refused, TestType::Regression, 0.55, "It ends on an error message, as a test of a known fault does."),
            (is_glance, TestType::Smoke, 0.7, "It is short and changes no data."),
        ];
        let fallback = (true, default, if changes_data { 0.8 } else { 0.6 }, "It works through a feature of the app.");
        let (_, kind, confidence, reason) = rules.into_iter().find(|rule| rule.0).unwrap_or(fallback);
        (kind, confidence, format!("{TYPE_REASON}{}: {reason}", kind.name()))
    }

    fn intent(&self, ending: &Ending) -> Option<String> {
        let rest = self.after_login();
        let fields =
            rest.iter().filter(|step| matches!(step.action, Action::Input { .. } | Action::Select { .. })).count();
        let is_command = |step: &&&Step| matches!(step.action, Action::Click(_)) && !name_of(step).is_empty();
        let command = rest.iter().rev().filter(|step| !security::logs_out(step)).find(is_command);
        let seen = ending.message.as_ref().or(ending.heading.as_ref()).map(|remark| &remark.text);
        let mut parts: Vec<String> = [
            self.login.map(|_| "log in".to_owned()),
            (fields > 0).then(|| format!("fill in {}", count(fields, "field"))),
            command.map(|step| format!("use \"{}\"", shorten(name_of(step), 40))),
            seen.map(|text| format!("see \"{}\"", shorten(text, 60))),
        ]
        .into_iter()
        .flatten()
        .collect();
        let last = parts.pop()?;
        Some(format!("A user can {}{}{last}.", parts.join(", "), if parts.is_empty() { "" } else { " and " }))
    }
}

/// The longest run of a text's words that holds no digit. A number, date or id may differ on the next run.
fn lasting_part(text: &str) -> Option<String> {
    let all: Vec<&str> = text.split(' ').collect();
    let runs = all.split(|word| word.contains(|c: char| c.is_ascii_digit()));
    let longest = runs.map(|run| run[..run.len().min(12)].join(" ")).max_by_key(String::len)?;
    Some(longest).filter(|part| part.chars().filter(|c| c.is_alphabetic()).count() > 1)
}

/// Each with its reason.
fn assertions(test: &Test, ending: &Ending) -> Vec<(ClosingAssertion, &'static str)> {
    let check = |kind, text: &str| Action::assert(kind, Some(Scalar::Text(variable::escape(text))));
    let says = |remark: &Remark| {
        Some(Step::on(check(AssertionType::Contains, &lasting_part(&remark.text)?), remark.element.clone()))
    };
    let place = address::relative(&ending.address, test.details.base_url.as_deref());
    let has_moved = test.steps.first().is_some_and(|first| first.path.as_ref() != Some(&place));
    // An id in the path, or anything in the query, may differ on the next run.
    let lasts = place.starts_with('/') && !place.contains(|c: char| c.is_ascii_digit() || c == '?');
    let heading = ending.heading.as_ref().filter(|_| has_moved || ending.message.is_none());
    let has_title =
        lasting_part(&ending.title).as_ref() == Some(&ending.title) && ending.heading.is_none() && has_moved;
    let proposed = [
        (ending.message.as_ref().and_then(says), "The last page shows a message."),
        (heading.and_then(says), "The last page has a heading."),
        ((has_moved && lasts).then(|| Step::new(check(AssertionType::Url, &place))), "It ends on another page."),
        (has_title.then(|| Step::new(check(AssertionType::Title, &ending.title))), "The last page has a title."),
    ];
    let made = test.all_steps();
    let is_new = |step: &Step| !made.iter().any(|other| other.action == step.action && other.path == step.path);
    proposed
        .into_iter()
        .filter_map(|(step, reason)| Some((ClosingAssertion::of(&step.filter(is_new)?)?, reason)))
        .collect()
}

/// `default` is the person's default type.
pub fn classify(test: &Test, ending: &Ending, default: TestType) -> Classification {
    let steps: Vec<&Step> = test.steps.iter().filter(|step| !step.disabled).collect();
    let types = |step: &Step, start: &str| variables_used([step]).iter().any(|name| name.starts_with(start));
    let flow = Flow { test, login: steps.iter().position(|step| types(step, "PASSWORD")), steps };
    let mut tags: Vec<(&str, String, Weight)> = Vec::new();
    tags.extend(flow.login.map(|_| ("login", "it types a password".into(), Weight::Medium)));
    tags.extend(
        flow.topics()
            .into_iter()
            .map(|(tag, word, weight)| (tag, format!("a page or control says \"{word}\""), weight)),
    );
    if flow.steps.iter().any(|step| types(step, "CARD")) && !tags.iter().any(|(tag, ..)| *tag == "payment") {
        tags.push(("payment", "it types a card number".into(), Weight::High));
    }
    if flow.any(|action| matches!(action, Action::Upload { .. })) {
        tags.push(("upload", "it uploads a file".into(), Weight::Medium));
    }
    let searches = tags.iter().any(|(tag, ..)| *tag == "search");
    let enters =
        |step: &&Step| matches!(step.action, Action::Input { .. } | Action::Select { .. } | Action::Check { .. });
    let changes_data = tags.iter().any(|(tag, _, weight)| *tag != "login" && *weight > Weight::Low)
        || flow.any(|action| matches!(action, Action::Drag(_)))
        || (flow.after_login().iter().any(enters) && !searches);
    let (test_type, confidence, reason) = flow.kind(default, ending, changes_data);
    let (priority, why) = match tags.iter().map(|(.., weight)| *weight).max() {
        Some(Weight::High) => ("high", "money or new accounts depend on it"),
        _ if flow.login.is_some() && !changes_data => ("high", "all else depends on logging in"),
        _ if changes_data => ("medium", "it changes data"),
        _ => ("low", "it only reads"),
    };
    let (assertions, grounds): (Vec<_>, Vec<_>) = assertions(test, ending).into_iter().unzip();
    let reasons = [reason, format!("{PRIORITY_REASON}{priority}: {why}.")]
        .into_iter()
        .chain(tags.iter().map(|(tag, why, _)| format!("Tag {tag}: {why}.")))
        .chain(grounds.into_iter().map(|ground| format!("Assertion: {ground}")));
    Classification {
        title: None,
        test_type: Some(test_type),
        reasons: reasons.collect(),
        tags: tags.into_iter().map(|(tag, ..)| tag.to_owned()).collect(),
        priority: test.details.priority.clone().or(Some(priority.into())),
        intent: test.details.intent.clone().or_else(|| flow.intent(ending)),
        assertions,
        confidence: Some(confidence),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use reenact_model::locator::Element;
    use serde_json::{Value, json};

    fn click(name: &str) -> Value {
        json!({ "action": "click", "path": "//a", "target": { "fingerprint": { "tag": "a", "name": name } } })
    }

    fn input(value: &str) -> Value {
        json!({ "action": "input", "path": "//input", "value": value })
    }

    fn test_of(steps: &[Value]) -> Test {
        let all: Vec<_> = [json!({ "action": "navigate", "path": "/" })].into_iter().chain(steps.to_vec()).collect();
        Test::read(json!({ "base_url": "http://app.test", "steps": all })).unwrap()
    }

    fn remark(text: &str, is_error: bool) -> Option<Remark> {
        Some(Remark { element: Element { path: "//p".into(), ..Element::default() }, text: text.into(), is_error })
    }

    #[test]
    fn each_rule_gives_its_type() {
        let kind =
            |steps: &[Value]| classify(&test_of(steps), &Ending::default(), TestType::Functional).test_type.unwrap();
        let press = |key| json!({ "action": "press", "value": key });
        assert_eq!(kind(&[input("kim"), input("{{PASSWORD}}"), click("Log in"), click("Orders")]), TestType::Smoke);
        assert_eq!(kind(&[input("Lamp"), click("OK")]), TestType::Functional);
        assert_eq!(kind(&[input("x' OR 1=1"), click("Go")]), TestType::Security);
        assert_eq!(kind(&[press("Tab"), input("a"), press("Enter")]), TestType::Accessibility);
        assert_eq!(kind(&[json!({ "action": "unsupported", "reason": "a menu" })]), TestType::Manual);
        let mut test = test_of(&[click("Orders")]);
        let refused = Ending { message: remark("Not allowed", true), ..Ending::default() };
        assert_eq!(classify(&test, &refused, TestType::Functional).test_type, Some(TestType::Regression));
        test.details.test_type = TestType::Manual;
        assert_eq!(classify(&test, &refused, TestType::Manual).test_type, Some(TestType::Manual));
        test.details.load_profile = Some(Default::default());
        assert_eq!(classify(&test, &refused, TestType::Manual).test_type, Some(TestType::Load));
    }

    #[test]
    fn a_checkout_is_described_and_checked_by_what_lasts() {
        let mut test =
            test_of(&[input("{{PASSWORD}}"), click("Log in"), input("Oslo"), click("Pay now"), click("Sign out")]);
        let ending = Ending {
            address: "http://app.test/orders/41".into(),
            title: "Order 41".into(),
            message: remark("Order 41 was placed, thank you", false),
            heading: remark("#41", false),
        };
        let proposed = classify(&test, &ending, TestType::Functional);
        assert_eq!((proposed.tags.join(" "), proposed.priority.as_deref()), ("login payment".into(), Some("high")));
        let intent = "A user can log in, fill in 1 field, use \"Pay now\" and see \"Order 41 was placed, thank you\".";
        assert_eq!(proposed.intent.as_deref(), Some(intent));
        assert_eq!(
            proposed.assertions.iter().map(|made| made.check.text()).collect::<Vec<_>>(),
            ["was placed, thank you"]
        );
        assert_eq!(proposed.reasons.len(), 5);
        test.details.tags = vec!["mine".into(), "login".into()];
        proposed.apply(&mut test.details);
        assert_eq!(test.details.tags, ["mine", "login", "payment"]);
        assert_eq!(classify(&test, &ending, TestType::Functional).assertions, []);
    }
}
