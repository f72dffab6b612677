//! Puts a variable wherever a step spells out its value: in what it types, its address, its elements and its effect.

use super::builtin::UNIQUE;
use super::spelling::{Quotes, Syntax};
use super::{Part, all_names, join, parts, reference};
use crate::locator::selector::xpath_string;
use crate::locator::{By, Container, Element, Fingerprint, Locator, Phrase};
use crate::step::{AssertionType, element_texts, page_texts};
use crate::{Action, Step, Test, address};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A shorter text that has no digit stands for a variable only where it is the whole text.
const SHORTEST_PART: usize = 3;
const ROWS: &str = "tr, li, article, [role=row], [role=listitem], [role=article]";

/// A text that a page may show, and the variable that it is the value of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Known {
    pub text: String,
    pub name: String,
}

fn has_variable(template: &str) -> bool {
    !all_names(template).is_empty()
}

impl Known {
    /// Where the text stands as whole words. `$unique` is made to be joined to other letters.
    fn places_in(&self, sought: &str, text: &str) -> Vec<usize> {
        let is_short = sought.chars().count() < SHORTEST_PART && !sought.contains(|c: char| c.is_ascii_digit());
        let is_joined = |beside: Option<char>, own: Option<char>| {
            [beside, own].iter().all(|c| c.is_some_and(char::is_alphanumeric))
        };
        let is_whole = |at: &usize| {
            let (before, after) = (&text[..*at], &text[at + sought.len()..]);
            // In "1.17" or "17:30", 17 is a part of a number.
            let is_mark = |c: char| ".,:".contains(c);
            let is_in_number = before.strip_suffix(is_mark).is_some_and(|rest| rest.ends_with(char::is_numeric))
                || after.strip_prefix(is_mark).is_some_and(|rest| rest.starts_with(char::is_numeric));
            !is_joined(before.chars().next_back(), sought.chars().next())
                && !is_joined(after.chars().next(), sought.chars().next_back())
                && !is_in_number
        };
        let places = text
            .match_indices(sought)
            .map(|(at, _)| at)
            .filter(|_| !sought.is_empty() && (!is_short || text == sought));
        places.filter(|at| self.name == UNIQUE || is_whole(at)).collect()
    }

    fn replace(&self, sought: &str, template: &mut String, syntax: Syntax) -> bool {
        let (mut new, mut quotes, mut has_changed) = (Vec::new(), Quotes::default(), false);
        for part in parts(template) {
            let Part::Text(text) = &part else {
                new.push(part);
                continue;
            };
            let (mut kept, mut passed) = (0, 0);
            for at in self.places_in(sought, text) {
                text[passed..at].chars().for_each(|c| quotes.pass(c, syntax));
                passed = at;
                let is_meant = match syntax {
                    Syntax::XPath | Syntax::Css => quotes.open.is_some_and(|quote| !sought.contains(quote)),
                    Syntax::Address => text[..at].split_once("//").is_none_or(|(_, host)| host.contains('/')),
                    _ => true,
                };
                if is_meant {
                    new.extend([Part::Text(text[kept..at].to_owned()), Part::Variable(self.name.clone())]);
                    kept = at + sought.len();
                    has_changed = true;
                }
            }
            text[passed..].chars().for_each(|c| quotes.pass(c, syntax));
            new.push(Part::Text(text[kept..].to_owned()));
        }
        if has_changed {
            *template = join(&new);
        }
        has_changed
    }

    /// Returns whether the text was there.
    pub fn put_in(&self, template: &mut String, syntax: Syntax) -> bool {
        let spellings = match syntax {
            Syntax::Address => {
                let encoded = address::encode(&self.text);
                vec![encoded.replace("%20", "+"), encoded, self.text.clone()]
            }
            _ => vec![self.text.clone(), crate::text::normalize(&self.text)],
        };
        spellings.iter().filter(|sought| self.replace(sought, template, syntax)).count() > 0
    }

    fn is_in(&self, text: &str) -> bool {
        self.put_in(&mut text.to_owned(), Syntax::Text)
    }

    /// Whether a person would say that the element has the text. A value such as "submit" is in markup by chance.
    fn is_in_words_of(&self, print: &Fingerprint) -> bool {
        let in_markup =
            print.attributes.iter().filter(|(name, _)| !["class", "icon", "picture"].contains(&name.as_str()));
        let in_markup = in_markup.map(|(_, value)| value).filter(|_| self.text.contains(char::is_numeric));
        let of_row = print.row.iter().flat_map(|row| row.says.iter().chain(&row.also_says));
        let around = print.context.iter().map(|(_, text)| text).chain(of_row);
        [&print.name, &print.before, &print.after]
            .into_iter()
            .chain(around)
            .chain(in_markup)
            .any(|text| self.is_in(text))
    }

    pub fn put_in_element(&self, element: &mut Element) -> bool {
        if element.target.fingerprint.as_deref().is_some_and(|print| !self.is_in_words_of(print)) {
            return false;
        }
        let changed =
            element_texts(element).into_iter().map(|(syntax, text)| self.put_in(text, syntax)).filter(|is| *is).count();
        if changed > 0 {
            go_by_variable(element);
        }
        changed > 0
    }

    /// For a step of format 2, without the steps that it holds. Returns whether it has changed.
    pub fn put_in_step(&self, step: &mut Step) -> bool {
        let mut has_changed = false;
        let syntax = match &step.action {
            Action::Navigate | Action::Request(_) | Action::Mock(_) => Some(Syntax::Address),
            Action::Assert(check)
                if check.regex || check.kind == AssertionType::Count || check.kind.takes_yes_or_no() =>
            {
                None
            }
            Action::Assert(check) if check.kind == AssertionType::Url => Some(Syntax::Address),
            Action::Script(_) | Action::Store(_) | Action::Repeat(_) => None,
            _ => Some(Syntax::Text),
        };
        for (template, syntax) in step.templates_mut().into_iter().zip(std::iter::from_fn(|| syntax)) {
            has_changed |= self.put_in(template, syntax);
        }
        if let Some(mut element) = step.element()
            && self.put_in_element(&mut element)
        {
            let had_target = step.target.is_some();
            step.set_element(element);
            step.target.take_if(|_| !had_target);
            has_changed = true;
        }
        for element in step.action.parts_mut().elements {
            has_changed |= self.put_in_element(element);
        }
        let mut effect = Step { effect: step.effect.take(), ..Step::new(Action::Back) };
        for (syntax, text) in page_texts(&mut effect) {
            has_changed |= self.put_in(text, syntax);
        }
        step.effect = effect.effect;
        has_changed
    }
}

/// Where a variable now says which element it is, drops all that would still lead to the recorded one: its id, its
/// address, its position.
fn go_by_variable(element: &mut Element) {
    let Element { path, target } = element;
    let Some(print) = target.fingerprint.as_deref_mut() else {
        let names_it = has_variable(path);
        return target.alternatives.retain(|other| !names_it || has_variable(&other.path));
    };
    let row_key = print.row.iter().flat_map(|row| &row.says).find(|text| has_variable(text)).cloned();
    let is_named = !print.any_text && has_variable(&print.name);
    let names_it = |locator: &Locator| locator.clone().texts_mut().iter().any(|(_, text)| has_variable(text));
    if !is_named && row_key.is_none() && !target.locators.first().is_some_and(names_it) {
        return;
    }
    let (named, others): (Vec<_>, Vec<_>) = std::mem::take(&mut target.locators).into_iter().partition(names_it);
    target.locators = named;
    if target.locators.is_empty() {
        let by = match (print.name.clone(), print.role.clone()) {
            (name, role) if !role.is_empty() => {
                By::Role { role, name: if print.any_text { String::new() } else { name } }
            }
            (text, _) if is_named => By::Text { text, tag: print.tag.clone() },
            _ => others
                .into_iter()
                .map(|other| other.by)
                .find(|by| matches!(by, By::Text { .. } | By::Css { .. }))
                .unwrap_or(By::Css { css: print.tag.clone() }),
        };
        let within = row_key.clone().map(|text| Container {
            css: ROWS.into(),
            role: None,
            says: vec![Phrase { text, partial: false }],
        });
        target.locators.push(Locator { within, ..Locator::new(by) });
    }
    if !has_variable(path) {
        let says = |text: &str| format!("[normalize-space()={}]", xpath_string(text));
        let own = crate::locator::selector::xpath_tag(&print.tag, true)
            + &if print.name.is_empty() || print.any_text { String::new() } else { says(&print.name) };
        let row = row_key.map(|key| {
            format!(
                "//*[self::tr or self::li or self::article or @role=\"row\" or @role=\"listitem\"][.//*{}]",
                says(&key)
            )
        });
        *path = format!("{}//{own}", row.unwrap_or_default());
    }
    print
        .attributes
        .retain(|name, value| has_variable(value) || ["class", "icon", "picture", "type"].contains(&name.as_str()));
    print.row.iter_mut().for_each(|row| row.also_says.retain(|text| has_variable(text)));
}

/// The texts that stand for the test's variables on a page, the longest first. `run_values` are those of its last run.
pub fn known_values(test: &Test, run_values: &BTreeMap<String, String>) -> Vec<Known> {
    let mut known: Vec<Known> =
        run_values.iter().map(|(name, text)| Known { text: text.clone(), name: name.clone() }).collect();
    for (name, variable) in &test.details.variables {
        let Some(default) = &variable.default else { continue };
        let with = |unique: &str| {
            super::fill(default, |own, _| if own == UNIQUE { unique.to_owned() } else { reference(own) })
        };
        let texts = match test.details.format {
            ..2 => vec![default.clone()],
            // Until the next run, the page has the text as it was recorded.
            _ => run_values
                .get(UNIQUE)
                .map(|unique| with(unique))
                .into_iter()
                .chain([with("").trim().to_owned()])
                .collect(),
        };
        known.extend(texts.into_iter().map(|text| Known { text, name: name.clone() }));
    }
    known.retain(|known| known.text.chars().count() >= SHORTEST_PART);
    known.sort_by_key(|known| std::cmp::Reverse(known.text.len()));
    known
}

/// For a step that has just been made from a page, for a test in `format`: its texts stay text, but for known values.
pub fn adopt(step: &mut Step, known: &[Known], format: u32) {
    let is_known = |name: &String| known.iter().any(|known| known.name == *name);
    if step.names_in_page_texts().iter().any(is_known) {
        return;
    }
    let mut general = step.clone();
    page_texts(&mut general).into_iter().for_each(|(_, text)| *text = super::escape(text));
    let changed = known.iter().filter(|known| known.put_in_step(&mut general)).count();
    if changed > 0 || format > 1 {
        *step = general;
    }
}

/// A text of the page as a template, with each variable in the place of its value.
pub fn template_of(text: &str, syntax: Syntax, known: &[Known]) -> String {
    let mut template = super::escape(text);
    known.iter().for_each(|known| _ = known.put_in(&mut template, syntax));
    template
}

/// The reverse. A variable whose value is not known stays as it is written.
pub fn fill_known(template: &str, syntax: Syntax, known: &[Known]) -> String {
    let value = |name: &str| known.iter().find(|known| known.name == name).map(|known| known.text.clone());
    super::spelling::fill(template, syntax, |name| value(name).unwrap_or_else(|| reference(name)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn generalised(text: &str, step: Value) -> Value {
        let mut step = Step::read(step).unwrap();
        Known { text: text.into(), name: "V".into() }.put_in_step(&mut step);
        json!(step)
    }

    #[test]
    fn only_whole_words_and_whole_numbers_are_replaced() {
        let expected = |text, expected| {
            generalised(text, json!({ "action": "assert", "assertionType": "title", "expected": expected }))["expected"]
                .clone()
        };
        assert_eq!(expected("Ben", "Ben, Benjamin (Ben)"), "{{V}}, Benjamin ({{V}})");
        assert_eq!(expected("17", "#17, 170, 1.17, 17:30"), "#{{V}}, 170, 1.17, 17:30");
        assert_eq!(expected("a", "a cat"), "a cat");
        assert_eq!(
            generalised("a b", json!({ "action": "navigate", "path": "/?q=a+b&r=a%20b" }))["path"],
            "/?q={{V}}&r={{V}}"
        );
        assert_eq!(
            generalised("2", json!({ "action": "click", "path": "//li[2]/a[.='No 2']" }))["path"],
            "//li[2]/a[.='No {{V}}']"
        );
    }

    #[test]
    fn nothing_is_left_that_leads_to_the_recorded_row() {
        let print = json!({ "tag": "button", "role": "button", "name": "Cancel", "attributes": { "id": "cancel-a" }, "row": { "noun": "row", "says": ["Alpha's \"order\""] } });
        let locators = json!([{ "by": "attribute", "attribute": "id", "value": "cancel-a" }, { "by": "position", "css": ["tr button"] }]);
        let click = json!({ "action": "click", "path": "//*[@id='cancel-a']", "target": { "locators": locators, "fingerprint": print } });
        let step = generalised("Alpha's \"order\"", click);
        assert!(!step.to_string().contains("cancel-a") && !step.to_string().contains("Alpha"), "{step}");
        assert_eq!(
            step["target"]["locators"],
            json!([{ "by": "role", "role": "button", "name": "Cancel", "within": { "css": ROWS, "says": [{ "text": "{{V}}" }] } }])
        );
        assert!(step["path"].as_str().unwrap().contains("\"{{V}}\""));
    }

    #[test]
    fn a_value_that_is_in_the_markup_by_chance_stays() {
        let click = json!({ "action": "click", "path": "//*[@type='submit']", "target": { "fingerprint": { "tag": "button", "name": "Send", "attributes": { "type": "submit" } } } });
        assert_eq!(generalised("submit", click)["path"], "//*[@type='submit']");
    }
}
