//! Whether a change could make a test pass where it should fail. What cannot be shown to be harmless counts as that.

use crate::effect::observed::SERVER_ERROR;
use crate::effect::{Effect, FactKind};
use crate::locator::Element;
use crate::place::Place;
use crate::step::{Assertion, AssertionType};
use crate::{Action, Step, Test, sentence};

/// How like the recorded element a check's new one must be, unless its whole text is what is checked.
const ALIKE: f64 = 0.5;

/// What the page showed when a step was pointed at another element.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    /// The step's own element was not found there.
    pub old_is_gone: bool,
    /// The new element's text.
    pub text: String,
}

pub struct Judge<'a> {
    pub test: &'a Test,
    pub sighting: Sighting,
}

fn is_check(step: &Step) -> bool {
    matches!(step.action, Action::Assert(_) | Action::Store(_) | Action::Wait { ms: None })
}

fn is_lost(old: Option<&Effect>, new: Option<&Effect>) -> bool {
    old.is_some_and(|old| new.is_none_or(|new| old.iter().any(|fact| new.iter().all(|kept| kept.kind != fact.kind))))
}

/// A server error in any step's effect is let pass in the whole test.
fn expects_new_server_error(old: Option<&Effect>, new: Option<&Effect>) -> bool {
    new.into_iter().flatten().any(|fact| {
        let is_error = matches!(
            fact.kind,
            FactKind::Request { status: SERVER_ERROR, .. } | FactKind::Loads { status: Some(SERVER_ERROR) }
        );
        is_error && old.into_iter().flatten().all(|known| known.kind != fact.kind)
    })
}

fn sets_field(step: &Step) -> bool {
    matches!(step.action, Action::Input { .. } | Action::Select { .. } | Action::Check { .. } | Action::Press { .. })
}

/// The same check, or one for the whole text in the place of a part.
fn is_as_strict(old: &Assertion, new: &Assertion) -> bool {
    let whole = Assertion { kind: AssertionType::Equals, ..old.clone() };
    new == old || (old.kind == AssertionType::Contains && !old.not && *new == whole)
}

fn named(place: &Place, step: &Step) -> String {
    format!("{} ({})", crate::text::lower_first(&place.to_string()), sentence::step(step))
}

impl Judge<'_> {
    /// A check may follow an element that is gone to one that is like it, or that says just what is checked.
    fn may_follow(&self, step: &Step, old: &Element, new: &Element) -> bool {
        let prints = old.target.fingerprint.as_deref().zip(new.target.fingerprint.as_deref());
        let is_alike = prints.is_some_and(|(old, new)| old.family() == new.family() && old.similarity(new) >= ALIKE);
        let says_it = |check: &Assertion| {
            let length = check.text().chars().count();
            matches!(check.kind, AssertionType::Contains | AssertionType::Equals)
                && length > 0
                && (1..=2 * length + 20).contains(&self.sighting.text.chars().count())
        };
        self.sighting.old_is_gone
            && match &step.action {
                // Any other element would pass these.
                Action::Assert(check) if check.not || check.is_about_all_matches() || check.state() != Some(true) => {
                    false
                }
                Action::Assert(check) => is_alike || (!check.regex && says_it(check)),
                _ => is_alike,
            }
    }

    fn sets_checked_field(&self, step: &Step) -> bool {
        let first_locator = |step: &Step| step.element().and_then(|element| element.target.locators.into_iter().next());
        let is_about_it = |other: &Step| {
            is_check(other)
                && ((other.path.is_some() && other.path == step.path)
                    || first_locator(other).is_some_and(|own| Some(own) == first_locator(step)))
        };
        sets_field(step) && self.test.every_step().iter().any(is_about_it)
    }

    /// Many XPaths lead to one field, so an XPath alone cannot be told from a field whose value is checked.
    fn may_set_checked_field(&self, step: &Step) -> bool {
        let has_only_path = step.element().is_some_and(|element| element.target.locators.is_empty());
        let reads_field = |other: &Step| matches!(&other.action, Action::Assert(check) if matches!(check.kind, AssertionType::Value | AssertionType::Checked));
        self.sets_checked_field(step)
            || (sets_field(step) && has_only_path && self.test.every_step().iter().any(reads_field))
    }

    fn objection_to_step(&self, old: &Step, new: &Step) -> Option<&'static str> {
        let elements = old.element().zip(new.element());
        let has_moved = old.element() != new.element();
        let acts_alike = match (&old.action, &new.action) {
            (Action::Assert(old), Action::Assert(new)) => is_as_strict(old, new),
            (Action::Input { .. }, Action::Input { .. } | Action::Select { .. })
            | (Action::Select { .. }, Action::Select { .. })
            | (Action::Click(_), Action::Click(_))
            | (Action::Scroll { .. }, Action::Scroll { .. })
            | (Action::Unsupported { .. }, _) => objection_to_action(&new.action).is_none(),
            (before, after) => before == after && (!before.has_address() || old.path == new.path),
        };
        let patience = |step: &Step| step.options.timeout_ms.unwrap_or(crate::run::DEFAULT_TIMEOUT_MS);
        let objections = [
            (new.disabled && !old.disabled, "disables"),
            (new.options.optional && (!old.options.optional || has_moved), "could skip"),
            (!acts_alike && is_check(old), "changes what is checked by"),
            (!acts_alike, "changes what is done by"),
            (
                is_lost(old.effect.as_ref(), new.effect.as_ref())
                    || (old.leads_to.is_some() && new.leads_to != old.leads_to),
                "drops the effect of",
            ),
            (expects_new_server_error(old.effect.as_ref(), new.effect.as_ref()), "expects a server error in"),
            (has_moved && self.may_set_checked_field(new) && !self.sets_checked_field(old), "sets a checked field in"),
            (patience(new) > patience(old), "allows more time for"),
            (
                is_check(old) && has_moved && !elements.is_some_and(|(from, to)| self.may_follow(old, &from, &to)),
                "checks another element in",
            ),
        ];
        objections.into_iter().find_map(|(applies, words)| applies.then_some(words))
    }

    /// For a change that leaves each step in its place. The answer goes on from "It".
    pub fn objection_to_change(&self, changed: &Test) -> Option<String> {
        let closing = (self.test.steps.len()..self.test.all_steps().len()).map(Place::step);
        let mut places = self.test.placed_steps().into_iter().map(|(place, _)| place).chain(closing);
        places.find_map(|place| {
            let old = self.test.step_or_assertion(&place)?;
            let words = match changed.step_or_assertion(&place) {
                Some(new) if new.action.blocks().len() == old.action.blocks().len() => {
                    self.objection_to_step(&old.alone(), &new.alone())?
                }
                _ => "removes",
            };
            Some(format!("{words} {}", named(&place, &old)))
        })
    }

    pub fn objection_to_insertion(&self, place: &Place, step: &Step) -> Option<String> {
        let is_last = place.in_steps() == Some(self.test.steps.len()) && self.test.details.assertions.is_empty();
        let leaves = matches!(
            step.action,
            Action::Navigate | Action::Back | Action::Forward | Action::Reload | Action::Tab { .. }
        );
        let words = match objection_to_action(&step.action) {
            Some(words) => words,
            None if leaves && !is_last => "could get round the steps before it",
            None if expects_new_server_error(None, step.effect.as_ref()) => "expects a server error",
            None if !is_last && matches!(step.action, Action::Wait { ms: Some(_) }) => "gives the next ones more time",
            None if !is_last && self.may_set_checked_field(step) => "could set a field that the test checks",
            None => return None,
        };
        Some(format!("adds a step that {words}: {}", sentence::step(step)))
    }

    pub fn objection_to_taking_out(&self, place: &Place, verb: &str) -> Option<String> {
        Some(format!("{verb} {}", named(place, &self.test.step_or_assertion(place)?)))
    }
}

fn objection_to_action(action: &Action) -> Option<&'static str> {
    matches!(action, crate::logic_actions!() | Action::Keyword(_)).then_some("could stand in for the app")
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn total(id: &str, tag: &str) -> Value {
        json!({ "locators": [{ "by": "css", "css": id }], "fingerprint": { "tag": tag, "any_text": true } })
    }

    fn test(change: impl Fn(&mut Value)) -> Test {
        let mut steps = json!([
            { "action": "input", "path": "//input", "value": "2" },
            { "action": "click", "path": "//button", "leads_to": "/done" },
            { "action": "assert", "assertionType": "contains", "expected": "Total: 12", "target": total("#total", "p") },
            { "action": "assert", "assertionType": "hidden", "path": "//dialog" },
        ]);
        change(&mut steps);
        Test::read(json!({ "format": 2, "steps": steps })).unwrap()
    }

    fn objection(at: usize, field: &str, value: Value, sighting: Sighting) -> Option<String> {
        Judge { test: &test(|_| {}), sighting }.objection_to_change(&test(|steps| steps[at][field] = value.clone()))
    }

    #[test]
    fn a_repair_passes_and_each_way_of_loosening_is_named() {
        let harmless = [
            (0, "value", json!("3")),
            (1, "path", json!("//a")),
            (2, "assertionType", json!("equals")),
            (1, "note", json!("x")),
        ];
        for (at, field, value) in harmless {
            assert_eq!(objection(at, field, value, Sighting::default()), None);
        }
        let loosening = [
            (0, "path", json!("//dialog"), "sets a checked field in step 1"),
            (1, "disabled", json!(true), "disables step 2"),
            (1, "optional", json!(true), "could skip step 2"),
            (1, "action", json!("hover"), "changes what is done by step 2"),
            (1, "leads_to", Value::Null, "drops the effect of step 2"),
            (
                1,
                "effect",
                json!([{ "fact": "request", "path": "/save", "status": 5 }]),
                "expects a server error in step 2",
            ),
            (2, "expected", json!("Total"), "changes what is checked by step 3"),
            (2, "soft", json!(true), "changes what is checked by step 3"),
            (2, "regex", json!(true), "changes what is checked by step 3"),
            (3, "timeout_ms", json!(60_000), "allows more time for step 4"),
            (3, "path", json!("//nothing"), "checks another element in step 4"),
        ];
        for (at, field, value, words) in loosening {
            let said = objection(at, field, value, Sighting { old_is_gone: true, text: String::new() });
            assert!(said.as_ref().is_some_and(|said| said.starts_with(words)), "{field}: {said:?}");
        }
    }

    #[test]
    fn a_check_follows_only_an_element_that_is_gone_and_not_to_the_whole_page() {
        let is_refused = |old_is_gone, text: &str| {
            objection(2, "target", total("#sum", "a"), Sighting { old_is_gone, text: text.into() }).is_some()
        };
        assert!(!is_refused(true, "Total: 12 kr"));
        assert!(is_refused(false, "Total: 12 kr"));
        assert!(is_refused(true, &"Total: 12, and the rest of the page. ".repeat(3)));
    }

    #[test]
    fn a_new_step_may_not_stand_in_for_the_app() {
        let judge = Judge { test: &test(|_| {}), sighting: Sighting::default() };
        let is_refused =
            |at, step: Value| judge.objection_to_insertion(&Place::step(at), &Step::read(step).unwrap()).is_some();
        assert!(!is_refused(1, json!({ "action": "click", "path": "//a" })));
        assert!(!is_refused(4, json!({ "action": "navigate", "path": "/done" })));
        assert!(is_refused(2, json!({ "action": "navigate", "path": "/done" })));
        assert!(is_refused(2, json!({ "action": "press", "path": "//dialog", "value": "Escape" })));
        assert!(!is_refused(2, json!({ "action": "press", "value": "Escape" })));
        assert!(is_refused(0, json!({ "action": "mock", "path": "/api/*" })));
        assert!(is_refused(2, json!({ "action": "wait", "ms": 60_000 })));
        let error = json!([{ "fact": "request", "path": "/save", "status": 5 }]);
        assert!(is_refused(4, json!({ "action": "click", "path": "//a", "effect": error })));
    }

    #[test]
    fn a_checked_field_is_not_set_under_another_xpath() {
        let test = test(|steps| {
            steps[3] = json!({ "action": "assert", "assertionType": "value", "path": "//input", "expected": "2" })
        });
        let typing = Step::read(json!({ "action": "input", "path": "(//input)[1]", "value": "2" })).unwrap();
        assert!(
            Judge { test: &test, sighting: Sighting::default() }
                .objection_to_insertion(&Place::step(3), &typing)
                .is_some()
        );
    }
}
