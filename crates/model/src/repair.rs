//! One repair for the suite: an element that was found anew in one test, and the steps of others that use it.

use crate::edit::Edit;
use crate::effect::{FactKind, shape};
use crate::locator::Element;
use crate::place::{List, Place};
use crate::{Action, Error, Step, Test, address, sentence};
use serde::{Deserialize, Serialize};

/// Both elements are as format 2 writes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    site: Option<String>,
    /// The shape of the page's path, if the test tells it.
    page: Option<String>,
    before: Element,
    after: Element,
}

/// A step, with the page that it is played on.
struct Use {
    place: Place,
    step: Step,
    page: Option<String>,
}

fn site_of(test: &Test) -> Option<String> {
    test.details.base_url.as_deref().and_then(address::origin)
}

fn page_after(step: &Step, page: Option<String>) -> Option<String> {
    let routed = step.effect.iter().flatten().find_map(|fact| match &fact.kind {
        FactKind::Address { path } => Some(path),
        _ => None,
    });
    let opened = step.path.as_ref().filter(|_| step.action == Action::Navigate);
    match (step.leads_to.as_ref().or(routed).or(opened), &step.action) {
        (Some(to), _) => {
            Some(shape::path(&address::path(to).unwrap_or_else(|| address::without_query(to).to_owned()), &[]))
        }
        (None, Action::Call(_) | Action::Back | Action::Forward | Action::Tab { .. }) => None,
        (None, _) => page,
    }
}

fn uses(test: &Test) -> Vec<Use> {
    let test = test.in_format_2();
    let mut steps: Vec<_> = test.placed_steps().into_iter().map(|(place, step)| (place, step.alone())).collect();
    let closing = (test.steps.len()..).map(Place::step).zip(test.details.assertions.iter().map(|own| own.as_step()));
    let end = steps.partition_point(|(place, _)| place.outermost().0 <= List::Steps);
    steps.splice(end..end, closing);
    let mut page = None;
    let with_page = |(place, step): (Place, Step)| {
        // The teardown and the handlers are played wherever the test has come to.
        let own = page.take().filter(|_| place.outermost().0 <= List::Steps);
        page = page_after(&step, own.clone());
        Use { place, step, page: own }
    };
    steps.into_iter().map(with_page).collect()
}

/// By what it is found first, and by what it was when it was recorded.
fn is_same_element(one: &Element, other: &Element) -> bool {
    let identity = |element: &Element| {
        let found_by = element.target.locators.first().cloned().ok_or_else(|| element.path.clone());
        let print = element.target.fingerprint.as_deref();
        (found_by, print.map(|print| (print.tag.clone(), print.name.clone(), print.place.clone())))
    };
    let with_frames =
        |element: &Element| element.target.frames.iter().chain([element]).map(identity).collect::<Vec<_>>();
    with_frames(one) == with_frames(other)
}

impl Repair {
    /// The elements that an edit has pointed steps away from, where it left them otherwise as they were.
    pub fn between(old: &Test, new: &Test) -> Vec<Self> {
        let repair = |(was, is): (Use, Use)| {
            let (before, after) = was.step.element().zip(is.step.element())?;
            let is_same_step = was.place == is.place
                && was.step.action == is.step.action
                && was.step.names_in_page_texts() == is.step.names_in_page_texts();
            // To prefer another of its locators is no repair.
            let is_reordered =
                before.target.fingerprint.is_some() && before.target.fingerprint == after.target.fingerprint;
            (is_same_step && !is_reordered && !is_same_element(&before, &after)).then(|| Self {
                site: site_of(old),
                page: was.page,
                before,
                after,
            })
        };
        uses(old).into_iter().zip(uses(new)).filter_map(repair).collect()
    }

    /// Adds later repairs. If one corrects an earlier one, as a second pick does, the others get the corrected element.
    pub fn add(known: &mut Vec<Self>, later: Vec<Self>) {
        for repair in later {
            match known.iter_mut().find(|earlier| is_same_element(&earlier.after, &repair.before)) {
                Some(earlier) => earlier.after = repair.after,
                None => known.insert(0, repair),
            }
        }
        known.retain(|repair| !is_same_element(&repair.before, &repair.after));
    }

    pub fn is_for_site_of(&self, base_url: Option<&str>) -> bool {
        self.site == base_url.and_then(address::origin)
    }

    fn applies_to(&self, Use { step, page, .. }: &Use) -> bool {
        let is_elsewhere = self.page.as_ref().zip(page.as_ref()).is_some_and(|(own, other)| own != other);
        !is_elsewhere && step.element().is_some_and(|element| is_same_element(&element, &self.before))
    }

    /// How the element was found, and how it is found now.
    pub fn in_words(&self) -> (String, String) {
        let found_by = |own: &Element| own.target.locators.first().map_or(own.path.clone(), sentence::locator);
        (found_by(&self.before), found_by(&self.after))
    }
}

fn matches<'a>(test: &Test, repairs: &'a [Repair]) -> Vec<(Use, &'a Repair)> {
    let for_site = || repairs.iter().filter(|repair| repair.is_for_site_of(test.details.base_url.as_deref()));
    let with_repair = |used: Use| for_site().find(|repair| repair.applies_to(&used)).map(|repair| (used, repair));
    uses(test).into_iter().filter_map(with_repair).collect()
}

/// The steps of a test that the repairs would change, in words.
pub fn affected_steps(test: &Test, repairs: &[Repair]) -> Vec<String> {
    let in_words = |(Use { place, step, .. }, _): (Use, _)| format!("{place}: {}", sentence::step(&step));
    matches(test, repairs).into_iter().map(in_words).collect()
}

impl Edit {
    pub fn repair(test: &Test, repairs: &[Repair]) -> Result<Self, Error> {
        Self::reworked(test, |test| {
            matches(test, repairs).into_iter().try_for_each(|(used, repair)| {
                test.change_step(&used.place, &mut |step| step.set_element(repair.after.clone()))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn test_on(site: &str, page: &str, name: &str) -> Test {
        let target = json!({
            "locators": [{ "by": "role", "role": "button", "name": name }],
            "fingerprint": { "tag": "button", "name": name },
        });
        let steps = json!([{ "action": "navigate", "path": page }, { "action": "click", "path": "//button", "target": target }]);
        Test::read(json!({ "base_url": site, "steps": steps })).unwrap()
    }

    #[test]
    fn a_repair_reaches_the_same_element_on_the_same_page_and_no_other() {
        let [old, new] = ["Save", "Keep"].map(|name| test_on("http://shop.test", "/orders/12", name));
        let repairs = Repair::between(&old, &new);
        let mut other = test_on("http://shop.test", "/orders/977?tab=2", "Save");
        assert_eq!(affected_steps(&other, &repairs), ["Step 2: Click \"Save\""]);
        Edit::repair(&other, &repairs).unwrap().apply_in_lowest_format(&mut other).unwrap();
        assert_eq!((other.details.format, other.steps[1].element()), (1, new.steps[1].element()));
        for (site, page, name) in [
            ("http://shop.test", "/profile", "Save"),
            ("http://bank.test", "/orders/12", "Save"),
            ("http://shop.test", "/orders/12", "Send"),
        ] {
            assert_eq!(affected_steps(&test_on(site, page, name), &repairs), [""; 0], "{site}{page} {name}");
        }
    }

    #[test]
    fn a_variable_in_a_locator_is_no_repair() {
        let old = test_on("http://shop.test", "/", "Save");
        let mut new = test_on("http://shop.test", "/", "{{VERB}}");
        new.details.format = 2;
        assert_eq!(Repair::between(&old, &new), []);
    }
}
