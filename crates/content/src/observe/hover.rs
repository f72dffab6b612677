//! Notices the hovers that revealed something. Which of them are steps is known only at the next click or key.

use super::{Change, Observer, hover_rules, outbox};
use crate::dom::{Node, Page, aria, document};
use reenact_chrome::global::now;
use reenact_model::time::Timestamp;
use reenact_protocol::gesture::{Gesture, Subject};
use std::collections::VecDeque;

/// A change this soon after the pointer arrived is the page's direct answer.
const AT_ONCE_MS: f64 = 80.0;
/// Menus and tooltips may wait this long, to be sure that the pointer means to stay.
const DELAYED_MS: f64 = 1200.0;
/// Staying this long on something that revealed a tooltip was done to see it.
const DWELL_MS: f64 = 350.0;
/// Chrome tells of the element under a resting pointer this soon after a scroll.
const AFTER_SCROLL_MS: f64 = 150.0;
const MOST_VISITS: usize = 80;
/// How many elements around the pointer are checked for being hidden.
const SURVEY: usize = 120;
const PAGE_SURVEY: usize = 3000;
/// How long a page is given to answer an action before it is surveyed.
pub const SURVEY_DELAY_MS: u32 = 300;

/// The pointer's stay on one element.
struct Visit {
    element: Node,
    from: Timestamp,
    until: Option<Timestamp>,
    /// The element came under a pointer that did not move.
    is_resting: bool,
    /// What was hidden nearby when the pointer arrived.
    hidden: Vec<Node>,
    revealed: Vec<Node>,
    /// The element as it was without what it revealed.
    subject: Option<Subject>,
}

/// The visits since the last click or key.
#[derive(Default)]
pub struct Trail {
    visits: Vec<Visit>,
    last_pressed: Option<Node>,
    /// What was hidden soon after the last action and no script has touched since. Kept only where style sheets
    /// cannot be read, to tell what a `:hover` rule has shown.
    dormant: Vec<Node>,
}

/// The outermost hidden elements among these and inside them, as far as a look at `effort` elements gets.
fn hidden_in(scopes: impl Iterator<Item = Node>, effort: usize) -> Vec<Node> {
    let (mut hidden, mut queue) = (Vec::new(), scopes.collect::<VecDeque<_>>());
    for _ in 0..effort {
        let Some(next) = queue.pop_front() else { break };
        if next.is_rendered() || next.is_visible() {
            queue.extend(next.children().take(effort / 6));
        } else if !next.matches("script, style, link, template, head") {
            hidden.push(next);
        }
    }
    hidden
}

fn hidden_near(element: &Node) -> Vec<Node> {
    let portals = document().query("body > *").rev().take(10);
    hidden_in(element.referenced("aria-controls").into_iter().chain(element.lineage().take(3)).chain(portals), SURVEY)
}

impl Trail {
    pub fn survey(&mut self) {
        if !hover_rules::are_readable() {
            self.dormant = hidden_in(document().query("body"), PAGE_SURVEY);
        }
    }

    pub fn visit(&mut self, element: &Node, is_resting: bool) {
        let from = now();
        self.visits.last_mut().into_iter().for_each(|last| last.until = last.until.or(Some(from)));
        if self.visits.len() >= MOST_VISITS {
            self.visits.remove(self.visits.iter().position(|visit| visit.revealed.is_empty()).unwrap_or(0));
        }
        let (element, hidden) = (element.operated(), hidden_near(element));
        self.visits.push(Visit { element, from, until: None, is_resting, hidden, revealed: Vec::new(), subject: None });
    }
}

impl Visit {
    /// Whether something that has just come into view is the page's answer to this visit, and not to an earlier click.
    fn explains(&self, shown: &Node) -> bool {
        let floats = || {
            shown
                .lineage()
                .take(3)
                .chain(shown.children().take(2))
                .any(|part| part.is_floating() && !part.holds(&self.element))
        };
        let adjacent = || {
            [shown.clone()]
                .into_iter()
                .chain(shown.children().take(2))
                .any(|part| part.is_visible() && part.rect().gap_to(self.element.rect()) < 40.0)
        };
        let related = || self.element.lineage().take(3).any(|outer| !outer.is_page() && outer.holds(shown));
        let has_content = !String::from(shown.raw_text().trim()).is_empty()
            || shown.matches(aria::CONTROLS)
            || shown.query(aria::CONTROLS).next().is_some();
        let at_once = now() - self.from < AT_ONCE_MS;
        has_content
            && !shown.holds(&self.element)
            && if self.is_resting {
                at_once && related()
            } else if at_once {
                related() || adjacent()
            } else {
                adjacent()
                    && (floats()
                        || shown.parent() == self.element.parent() && shown.matches("ul, [role=menu], [role=tooltip]"))
            }
    }
}

impl Observer {
    pub(super) fn hover_changed(&mut self, changes: &[Change]) {
        for change in changes.iter().filter(|change| change.attribute.as_ref().is_some_and(|name| !name.is_empty())) {
            self.hovers
                .dormant
                .retain(|hidden| *hidden != change.element && hidden.parent().as_ref() != Some(&change.element));
        }
        // What a scroll brings under the pointer, or loads, is not the pointer's doing.
        let scrolled_at = self.scroll.last_scroll_at;
        let is_live = |visit: &Visit| {
            now() - visit.from < DELAYED_MS
                && visit.from > scrolled_at + AFTER_SCROLL_MS
                && visit.element.is_connected()
                && !visit.element.is_page()
        };
        let Some(mut visit) = self.hovers.visits.pop_if(|visit| is_live(visit) && self.press.is_none()) else { return };
        visit.hidden.extend(
            changes.iter().filter(|change| change.attribute.is_none()).take(20).map(|change| change.element.clone()),
        );
        let is_shown =
            |candidate: &Node| candidate.is_visible() || candidate.children().take(2).any(|child| child.is_visible());
        let (shown, hidden): (Vec<_>, Vec<_>) =
            std::mem::take(&mut visit.hidden).into_iter().take(2 * SURVEY).partition(is_shown);
        visit.hidden = hidden;
        let revealed: Vec<Node> = shown.into_iter().filter(|shown| visit.explains(shown)).collect();
        if !revealed.is_empty() && visit.subject.is_none() {
            let added = revealed
                .iter()
                .filter(|shown| changes.iter().any(|change| change.attribute.is_none() && change.element == **shown));
            visit.subject =
                Some(self.subject_in(&Page::around(&visit.element).ignoring(added.cloned().collect()), &visit.element));
        }
        crate::watch::recording::hovered(&revealed);
        visit.revealed.extend(revealed);
        self.hovers.visits.push(visit);
    }

    /// Reports the hovers that a press on `target` depends on, and those that were made for their own sake.
    pub(super) fn report_hovers(&mut self, target: Option<&Node>) {
        let visits = std::mem::take(&mut self.hovers.visits);
        let mut hovers: Vec<(usize, Subject)> = Vec::new();
        // Backwards, since the item that opened a submenu was itself revealed by an earlier hover.
        let mut needed: Vec<Node> = target.into_iter().cloned().collect();
        for (at, visit) in visits.iter().enumerate().rev() {
            let Some(subject) = &visit.subject else { continue };
            let before = needed.len();
            needed.retain(|sought| !visit.revealed.iter().any(|shown| shown.holds(sought)));
            let dwelt = !visit.is_resting && visit.until.unwrap_or_else(now) - visit.from >= DWELL_MS;
            let on_the_way = target.is_some_and(|target| visit.element.holds(target) || target.holds(&visit.element));
            let repeated = hovers.iter().any(|(_, later)| later.node == subject.node);
            if needed.len() < before || (dwelt && !on_the_way && !repeated) {
                hovers.push((at, subject.clone()));
                needed.push(visit.element.clone());
            }
        }
        let dormant = std::mem::take(&mut self.hovers.dormant);
        if let Some(target) = target {
            // A submenu inside a hidden menu was first seen on the way.
            let opened_by_rule = target.drawn_lineage().any(|outer| dormant.contains(&outer));
            let seen_hidden = |element: &Node| {
                dormant.contains(element)
                    || (opened_by_rule && visits.iter().any(|visit| visit.hidden.contains(element)))
            };
            for (trigger, shown) in hover_rules::triggers(target, &seen_hidden) {
                let inside = |element: &Node| trigger.holds(element);
                // The pointer is there from the step before, on playback too.
                if self.hovers.last_pressed.as_ref().is_some_and(inside)
                    && visits.iter().all(|visit| inside(&visit.element))
                {
                    continue;
                }
                let has_text = |element: &Node| !String::from(element.raw_text().trim()).is_empty();
                let on_trigger = |visit: &Visit| {
                    inside(&visit.element)
                        && !shown.holds(&visit.element)
                        && !visit.element.holds(&shown)
                        && has_text(&visit.element)
                };
                let at = visits.iter().rposition(on_trigger);
                let label = || {
                    trigger
                        .query("*")
                        .take(30)
                        .find(|part| part.is_visible() && has_text(part) && !shown.holds(part) && !part.holds(&shown))
                };
                let element = at.map(|at| visits[at].element.clone()).or_else(label).unwrap_or_else(|| trigger.clone());
                let subject = self.subject_in(&Page::around(&element), &element);
                hovers.retain(|(_, other)| other.node != subject.node);
                hovers.push((at.unwrap_or(visits.len()), subject));
            }
            self.hovers.last_pressed = Some(target.clone());
        }
        crate::order::by_rank(hovers, |(at, _)| *at)
            .into_iter()
            .for_each(|(_, on)| outbox::push(Gesture::Hovered { on }));
    }
}
