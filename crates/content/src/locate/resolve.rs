//! Finds a recorded element again: by its first locator, or by healing, or says why it cannot.

use super::container::{is_in_row, row_likeness};
use super::describe::stable_attribute;
use super::find::{containers, distinct, find, with_text};
use super::fingerprint::{self, label, look_alikes};
use crate::dom::{Node, Page, aria, document};
use reenact_model::locator::fingerprint::Family;
use reenact_model::locator::generated::id_stem;
use reenact_model::locator::heal::{self, Candidate, Doubt, Verdict};
use reenact_model::locator::strategy::Ranking;
use reenact_model::locator::{By, Element, Fingerprint, Locator};
use reenact_model::text::count;
use reenact_model::{Code, Error, sentence};
use std::cell::RefCell;

/// How many look-alikes healing considers.
const MOST_CANDIDATES: usize = 300;

/// How many candidates a person is shown, and how like the recorded element they must be.
const MOST_SHOWN: usize = 3;
const LEAST_SHOWN: f64 = 0.3;

/// How many of the elements that a run has used are remembered.
const MOST_USED: usize = 50;

/// An element that a step found: the name that it sought, and what the element was called then.
struct Used {
    node: Node,
    sought: String,
    called: String,
}

thread_local!(static USED: RefCell<Vec<Used>> = const { RefCell::new(Vec::new()) });

pub struct Resolved {
    pub node: Node,
    pub healed: bool,
}

/// Everything that the element's first locator, or else its path, matches.
pub fn matches(page: &Page, element: &Element) -> Result<Vec<Node>, Error> {
    match element.target.locators.first() {
        Some(locator) => Ok(find(page, locator).collect()),
        None => document().evaluate(&element.path).ok_or_else(|| {
            Error::new(Code::InvalidTest, format!("{} is not an XPath that selects elements.", element.path))
        }),
    }
}

/// The one match, or the one that is visible; else how many there are.
fn single(mut found: Vec<Node>, visible_only: bool) -> Result<Node, usize> {
    let total = found.len();
    if total > 1 || visible_only {
        found.retain(Node::is_visible);
    }
    match (found.pop(), found.len()) {
        (Some(only), 0) => Ok(only),
        (Some(_), others) => Err(others + 1),
        (None, _) => Err(0),
    }
}

pub fn resolve(page: &Page, element: &Element, heal: bool, ranking: &Ranking) -> Result<Resolved, Error> {
    let resolved = identify(page, element, heal, ranking).map_err(|error| match error.code {
        Code::ElementNotFound => why_hidden(page, element).map_or(error, |why| Error::new(Code::ElementNotReady, why)),
        _ => error,
    })?;
    if let Some(recorded) = &element.target.fingerprint {
        let (node, sought, called) =
            (resolved.node.clone(), recorded.name.clone(), fingerprint::called(page, &resolved.node));
        USED.with_borrow_mut(|used| {
            used.retain(|earlier| earlier.node != node && earlier.node.is_connected());
            used.drain(..used.len().saturating_sub(MOST_USED));
            used.push(Used { node, sought, called });
        });
    }
    Ok(resolved)
}

/// Says so if what was not found is in the page but hidden. A row is known by the texts that it shows, so a hidden one
/// would pass for absent.
fn why_hidden(page: &Page, element: &Element) -> Option<String> {
    let first = element.target.locators.first().filter(|first| !first.is_fragile())?;
    let are_hidden = |found: Vec<Node>| !found.is_empty() && !found.iter().any(Node::is_visible);
    let row = element.target.fingerprint.as_ref().and_then(|recorded| recorded.row.as_ref());
    let container = match &first.by {
        By::Holding(container) => Some(container),
        _ => first.within.as_ref(),
    };
    match (row, container.filter(|container| !container.says.is_empty())) {
        (Some(row), Some(container)) if are_hidden(containers(page, container).collect()) => {
            Some(format!("The {} \"{}\" is there, but hidden.", row.noun, row.says.join("\" and \"")))
        }
        _ => are_hidden(find(page, first).collect())
            .then(|| format!("What matches {} is there, but hidden.", sentence::locator(first))),
    }
}

/// For an element that was approved or seen under a name: under another, it is not that element.
pub fn require_name(page: &Page, node: &Node, recorded: &Fingerprint, ranking: &Ranking) -> Result<(), Error> {
    let now = fingerprint::own(page, node, ranking);
    if recorded.same_name(&now) && recorded.attribute("href") == now.attribute("href") {
        return Ok(());
    }
    Err(Error::new(
        Code::ElementNotFound,
        format!("It has changed since it was shown, and is now {}.", label(page, node)),
    ))
}

/// Ends a run: what its steps used says nothing about the next.
pub fn forget_used() {
    USED.take();
}

fn identify(page: &Page, element: &Element, heal: bool, ranking: &Ranking) -> Result<Resolved, Error> {
    let locators = &element.target.locators;
    let mut found = matches(page, element)?;
    if element.target.first {
        let shown = found.iter().position(Node::is_visible).unwrap_or(0);
        found = found.into_iter().skip(shown).take(1).collect();
    }
    let first = single(found, locators.first().is_some_and(|first| first.visible));
    let sought = || locators.first().map_or_else(|| element.path.clone(), sentence::locator);
    let plain_miss = |found: usize| match found {
        0 => Error::new(Code::ElementNotFound, format!("Nothing matches {}.", sought())),
        _ => Error::new(
            Code::ElementAmbiguous,
            format!("{found} elements match {}, and nothing tells them apart.", sought()),
        ),
    };
    let (Some(recorded), Some(best)) = (&element.target.fingerprint, locators.first()) else {
        let by_other = |other| single(matches(page, other).unwrap_or_default(), false).ok();
        return first.map(|node| Resolved { node, healed: false }).or_else(|found| {
            let node = element.target.alternatives.iter().filter(|_| heal).find_map(by_other);
            node.map(|node| Resolved { node, healed: true }).ok_or_else(|| plain_miss(found))
        });
    };
    if let Ok(node) = &first {
        let print = if best.is_fragile() {
            fingerprint::of(page, node, ranking)
        } else {
            fingerprint::to_compare(page, node, recorded, ranking)
        };
        let in_row = recorded.row.as_ref().is_none_or(|row| is_in_row(page, node, row, &[]));
        let bearers = || look_alikes(page, recorded).filter(Node::is_visible).take(MOST_CANDIDATES);
        let hrefs = || bearers().map(|other| stable_attribute(&other, "href").unwrap_or_default()).collect::<Vec<_>>();
        let is_another = !recorded.same_name(&print) && heal::is_name_in_use(recorded, &hrefs());
        let found = Candidate { fingerprint: print, hits: vec![0], in_row, ..Candidate::default() };
        if !is_another && heal::confirm(recorded, best, &found).is_ok() {
            return Ok(Resolved { node: node.clone(), healed: false });
        }
    }
    let miss = plain_miss(first.err().unwrap_or(0));
    if !heal {
        return Err(miss);
    }
    let (nodes, candidates) = gather(page, recorded, locators, ranking);
    let not_found = |message: String| Err(Error::new(Code::ElementNotFound, message));
    match heal::judge(recorded, locators, &candidates) {
        Verdict::Same(at) => nodes.get(at).map(|node| Resolved { node: node.clone(), healed: true }).ok_or(miss),
        Verdict::Tie(tied) => Err(Error::new(
            Code::ElementAmbiguous,
            format!("{miss} {tied} elements are equally like the recorded one."),
        )),
        Verdict::Gone(None) => Err(miss),
        Verdict::Gone(Some((at, doubt))) => match (doubt, &recorded.row, nodes.get(at)) {
            (Doubt::OtherRow, Some(row), _) => {
                let others = candidates.iter().filter(|other| recorded.same_name(&other.fingerprint)).count().max(1);
                let (noun, says, thing) =
                    (&row.noun, row.says.join("\" and \""), sentence::noun(&recorded.role, &recorded.tag));
                let have = if others == 1 { "has" } else { "have" };
                not_found(format!(
                    "No {noun} with that {thing} says \"{says}\"; {} {have} one.",
                    count(others, &format!("other {noun}"))
                ))
            }
            (_, _, Some(node)) => not_found(format!(
                "{miss} The nearest is {}, but nothing shows that it is the same.",
                label(page, node)
            )),
            _ => Err(miss),
        },
    }
}

/// The elements that anything speaks for: another locator, the same name or id, or being a form's one submit button.
fn gather(page: &Page, recorded: &Fingerprint, locators: &[Locator], ranking: &Ranking) -> (Vec<Node>, Vec<Candidate>) {
    let hits: Vec<Option<Node>> =
        locators.iter().map(|locator| single(find(page, locator).collect(), locator.visible).ok()).collect();
    // A recorded element that was hidden, like a file input, may be hidden now.
    let was_hidden = recorded.rect[2] == 0 || recorded.rect[3] == 0;
    let shown = |node: &Node| was_hidden || node.is_visible();
    let mut alike: Vec<Node> = look_alikes(page, recorded).filter(shown).take(MOST_CANDIDATES).collect();
    let twins = alike.len().saturating_sub(1) as u32;
    // In its row, a control may have been renamed together with those of all other rows.
    for locator in locators.iter().filter(|locator| recorded.row.is_some() && locator.within.is_some()) {
        if alike.is_empty() {
            alike = find(page, &Locator::new(locator.by.clone())).filter(shown).take(MOST_CANDIDATES).collect();
        }
    }
    let submits = recorded.submits.iter().flat_map(|_| fingerprint::submit_buttons(page)).filter(shown);
    let in_named_row = control_in_named_row(page, recorded).filter(|_| alike.is_empty());
    let stem = id_stem(recorded.attribute("id"));
    let has_stem = |node: &Node| node.attribute("id").is_some_and(|id| id_stem(&id) == stem);
    let with_its_id = match stem.is_empty() {
        true => Vec::new(),
        false => page.query(None, "a[id], button[id]").filter(has_stem).filter(shown).collect(),
    };
    let mut nodes = alike.clone();
    for node in hits.iter().flatten().cloned().chain(submits).chain(in_named_row.clone()).chain(with_its_id) {
        if !nodes.contains(&node) {
            nodes.push(node);
        }
    }
    let candidate = |node: &Node| Candidate {
        fingerprint: Fingerprint { twins, ..fingerprint::to_compare(page, node, recorded, ranking) },
        hits: (0..hits.len()).filter(|at| hits[*at].as_ref() == Some(node)).collect(),
        in_row: recorded.row.as_ref().is_none_or(|row| is_in_row(page, node, row, &alike)),
        row_likeness: recorded.row.as_ref().map_or(0, |row| row_likeness(page, node, row)),
        in_named_row: in_named_row.as_ref() == Some(node),
        taken: USED.with_borrow(|used| {
            used.iter().any(|used| {
                used.node == *node && used.sought != recorded.name && used.called == fingerprint::called(page, node)
            })
        }),
    };
    let candidates = nodes.iter().map(candidate).collect();
    (nodes, candidates)
}

/// For a checkbox that was named after its row: the one box of the one row that says that name.
fn control_in_named_row(page: &Page, recorded: &Fingerprint) -> Option<Node> {
    let is_named_after = |text: &&String| !text.is_empty() && recorded.name.ends_with(text.as_str());
    let says = Some(&recorded.after)
        .filter(is_named_after)
        .filter(|_| matches!(recorded.family(), Family::Toggle | Family::Radio))?;
    let row =
        single(distinct(with_text(page, None, says).filter_map(|holder| holder.closest(aria::ROWS))).collect(), true)
            .ok()?;
    single(row.query(&aria::selector(&recorded.role)).collect(), false).ok()
}

/// The elements that are most like one that was not found, the likeliest first.
pub fn nearest(page: &Page, element: &Element, ranking: &Ranking) -> Vec<Node> {
    let Some(recorded) = &element.target.fingerprint else { return Vec::new() };
    let (related, _) = gather(page, recorded, &element.target.locators, ranking);
    let kin = page.query(None, if recorded.family() == Family::Other { &recorded.tag } else { aria::CONTROLS });
    let all = distinct(related.iter().cloned().chain(kin.filter(Node::is_visible).take(MOST_CANDIDATES)));
    let scored = all.filter_map(|node| {
        let now = fingerprint::own(page, &node, ranking);
        let score = recorded.similarity(&now) + if related.contains(&node) { 0.3 } else { 0.0 };
        (now.family() == recorded.family() && score >= LEAST_SHOWN).then_some((node, score))
    });
    let ranked = crate::order::by_rank(scored, |(_, score)| ((2.0 - score) * 1000.0) as usize);
    ranked.into_iter().take(MOST_SHOWN).map(|(node, _)| node).collect()
}
