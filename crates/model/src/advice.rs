//! Values that a page made while it was recorded, such as an order's number, and that a later step relies on.

use crate::locator::Element;
use crate::step::{Source, Store};
use crate::variable::generalise::Known;
use crate::variable::spelling::Spelling;
use crate::{Action, Step, Test, variable};
use serde::{Deserialize, Serialize};

const MOST_OFFERS: usize = 5;

/// A value, and the `store` step that would read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Made {
    /// How many steps come before that one.
    pub at: usize,
    pub value: String,
    /// What the text or the address calls it, such as "order".
    pub noun: String,
    /// The element whose text has it. Without one, it is in the address.
    pub element: Option<Element>,
    pub pattern: String,
}

/// A value that the person can have stored, and the first step that would then use it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub made: Made,
    pub name: String,
    pub used_at: usize,
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// The words of a text that may be ids, each with where it starts. An amount or a time is none.
fn ids(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c| !is_word_character(c)).filter(|word| word.contains(|c: char| c.is_ascii_digit()));
    let placed = words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word));
    placed.filter(|(at, word)| {
        let is_mark = |c: char| ".,:".contains(c);
        !text[..*at].strip_suffix(is_mark).is_some_and(|rest| rest.ends_with(char::is_numeric))
            && !text[at + word.len()..].strip_prefix(is_mark).is_some_and(|rest| rest.starts_with(char::is_numeric))
    })
}

pub fn has_id(text: &str) -> bool {
    ids(text).next().is_some()
}

impl Made {
    /// The ids in an element's text, or without one in an address's path.
    pub fn all_in(text: &str, element: Option<&Element>, at: usize) -> Vec<Self> {
        let made = |(start, value): (usize, &str)| {
            let before = &text[..start];
            let lead = before.trim_end_matches(|c: char| !c.is_alphanumeric());
            let noun = &lead[lead.trim_end_matches(char::is_alphabetic).len()..];
            let shape = if value.bytes().all(|byte| byte.is_ascii_digit()) { r"(\d+)" } else { r"([\w-]*\d[\w-]*)" };
            let lead = if noun.is_empty() { "" } else { &before[lead.len() - noun.len()..] };
            let pattern = variable::escape(&Spelling::Pattern.spell(lead)) + shape;
            let takes_it =
                crate::pattern::Pattern::new(&pattern).is_ok_and(|pattern| pattern.take(text) == Some(value));
            takes_it.then(|| Self {
                at,
                value: value.to_owned(),
                noun: noun.to_owned(),
                element: element.cloned(),
                pattern,
            })
        };
        ids(text).filter_map(made).collect()
    }

    pub fn step(&self, name: &str) -> Step {
        let from = if self.element.is_some() { Source::Text } else { Source::Url };
        let store =
            Store { name: name.to_owned(), from: Some(from), pattern: Some(self.pattern.clone()), ..Store::default() };
        let action = Action::Store(Box::new(store));
        self.element.clone().map_or_else(|| Step::new(action.clone()), |element| Step::on(action.clone(), element))
    }
}

/// Whether a step's element or values have the text. Its neighbours and its effect may have it by the way.
fn relies_on(step: &Step, known: &Known) -> bool {
    let mut step = Step { effect: None, ..step.alone() };
    let (before, first) = (step.names_in_values(), |step: &Step| {
        step.target.as_ref().and_then(|target| target.locators.first().cloned())
    });
    let located_by = (first(&step), step.path.clone().filter(|_| first(&step).is_none()));
    known.put_in_step(&mut step)
        && (step.names_in_values() != before
            || located_by != (first(&step), step.path.clone().filter(|_| first(&step).is_none())))
}

/// `seen` are the values that the recording saw come. Those in the addresses that steps led to are found here.
pub fn offers(test: &Test, seen: &[Made]) -> Vec<Offer> {
    let of_address = |(at, step): (usize, &Step)| {
        let path = crate::address::relative_text(step.leads_to.as_deref()?, step.leads_to.as_deref());
        // A link leads to what was there before.
        let is_link = step
            .target
            .as_ref()
            .and_then(|target| target.fingerprint.as_ref())
            .is_some_and(|print| print.role == "link");
        let is_followed_by_dialog =
            test.steps.get(at + 1).is_some_and(|next| matches!(next.action, Action::Dialog { .. }));
        (!is_link && !is_followed_by_dialog).then(|| Made::all_in(&path, None, at + 1))
    };
    let mut all: Vec<Made> =
        test.steps.iter().enumerate().filter_map(of_address).flatten().chain(seen.iter().cloned()).collect();
    all.sort_by_key(|made| made.at);
    all.truncate(10 * MOST_OFFERS);
    let (steps, mut offers) = (if all.is_empty() { Vec::new() } else { test.all_steps() }, Vec::<Offer>::new());
    let mut taken: Vec<String> = test.details.variables.keys().cloned().collect();
    taken.extend(test.placed_steps().iter().flat_map(|(_, step)| step.action.stores()).cloned());
    for made in all {
        let known = Known { text: made.value.clone(), name: "VALUE".into() };
        let mentions =
            |step: &Step| serde_json::json!(step).to_string().contains(&made.value) && relies_on(step, &known);
        let is_new = offers.len() < MOST_OFFERS && offers.iter().all(|offer| offer.made.value != made.value);
        if let Some(used_at) = is_new
            .then(|| steps.iter().take(made.at + 200).position(mentions))
            .flatten()
            .filter(|used_at| *used_at >= made.at)
        {
            let name = variable::unused_name(&format!("{} id", made.noun.trim_end_matches('s')), &taken);
            taken.push(name.clone());
            offers.push(Offer { made, name, used_at });
        }
    }
    offers
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_id_is_taken_by_the_word_before_it() {
        let found =
            |text| Made::all_in(text, None, 0).into_iter().map(|made| (made.value, made.pattern)).collect::<Vec<_>>();
        assert_eq!(found("Order #1041 for 12.50 at 10:30"), [("1041".into(), r"Order #(\d+)".into())]);
        assert_eq!(found("/tickets/T-7a/edit"), [("T-7a".into(), r"tickets/([\w-]*\d[\w-]*)".into())]);
    }

    #[test]
    fn a_value_is_offered_only_if_a_later_step_uses_it_and_no_earlier_one() {
        let offered = |typed: &str, opened: &str| {
            let steps = json!([{ "action": "input", "path": "//input", "value": typed },
                { "action": "click", "path": "//button", "leads_to": "http://a.test:81/orders/17" }, { "action": "navigate", "path": opened }]);
            offers(&Test::read(json!({ "steps": steps })).unwrap(), &[])
                .into_iter()
                .map(|offer| (offer.name, offer.made.at, offer.used_at))
                .collect::<Vec<_>>()
        };
        assert_eq!(offered("x", "/orders/17/edit"), [("ORDER_ID".into(), 2, 2)]);
        assert_eq!((offered("17", "/orders/17/edit"), offered("x", "/orders/170")), (Vec::new(), Vec::new()));
    }
}
