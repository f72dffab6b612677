//! The steps as a script takes them: each with the dialogs that it opens, and the tab that it happens in.

use super::Script;
use reenact_model::locator::{Element, Fingerprint};
use reenact_model::point::Point;
use reenact_model::step::{Drag, TabMove};
use reenact_model::{Action, Step};

/// A dialog blocks the action that opens it, so no framework can treat the two apart.
#[derive(Clone)]
pub struct ActionWithSignals {
    pub number: usize,
    pub step: Step,
    pub dialogs: Vec<Step>,
    /// The step after the dialogs.
    pub next: Option<Step>,
    /// The current tab, before the move.
    pub tab: u32,
    /// The tab that the script first meets here and must keep hold of: one that opens, or that a `tab` step names.
    pub new_tab: Option<u32>,
}

impl ActionWithSignals {
    pub fn alone(step: Step) -> Self {
        Self { number: 0, step, dialogs: Vec::new(), next: None, tab: 0, new_tab: None }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        [&self.step].into_iter().chain(&self.dialogs)
    }

    /// The address of the page that it loads, other than by navigating.
    pub fn leads_to(&self) -> Option<&str> {
        self.steps().filter_map(|step| step.leads_to.as_deref()).last()
    }

    /// The tab that its action opens, if a later step goes on there.
    pub fn opens(&self) -> Option<u32> {
        self.new_tab.filter(|_| !matches!(self.step.action, Action::Tab { .. }))
    }

    /// The element that the `verify` option asserts to be visible.
    pub fn shown(&self) -> Option<Element> {
        self.step.element().filter(|_| needs_visible_element(&self.step.action))
    }

    /// What a scroll is meant to bring into the page.
    pub fn sought(&self) -> Option<Element> {
        self.next.as_ref().filter(|next| !matches!(next.action, Action::Assert(_))).and_then(Step::element)
    }

    /// Whether the next step closes a tab, which may have closed itself by then.
    pub fn precedes_closing(&self) -> bool {
        self.next.as_ref().is_some_and(|next| matches!(next.action, Action::Tab { value: TabMove::Close, .. }))
    }
}

pub fn moves(script: &Script<'_>) -> Vec<ActionWithSignals> {
    let (mut moves, mut known, mut current) = (Vec::new(), vec![0], 0);
    let mut rest = script.steps.as_slice();
    while let [(number, step), after @ ..] = rest {
        let is_dialog = |(_, step): &&(usize, Step)| matches!(step.action, Action::Dialog { .. });
        let dialogs: Vec<Step> = after.iter().take_while(is_dialog).map(|(_, dialog)| dialog.clone()).collect();
        rest = &after[dialogs.len()..];
        let next = rest.first().map(|(_, next)| next.clone());
        let mut made = ActionWithSignals {
            number: *number,
            dialogs,
            next,
            tab: current,
            ..ActionWithSignals::alone(step.clone())
        };
        let met = if let Action::Tab { value, tab } = step.action {
            current = if value == TabMove::Close { current } else { tab };
            Some(tab)
        } else {
            made.steps().find_map(|step| step.opens_tab).filter(|tab| script.uses_tab(*tab))
        };
        made.new_tab = met.filter(|tab| !known.contains(tab));
        known.extend(made.new_tab);
        moves.push(made);
    }
    moves
}

/// The element that a step acts on. A test file may give one to a step that has no use for it.
pub fn subject(step: &Step) -> Option<Element> {
    let is_used = match &step.action {
        Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Upload { .. }
        | Action::Wait { .. } => true,
        Action::Assert(check) => check.kind.needs_element(),
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Keyword(_)
        | Action::Unsupported { .. } => false,
    };
    step.element().filter(|_| is_used)
}

/// Whether the action's element, if it has one, must be visible first. A file input is often hidden.
pub fn needs_visible_element(action: &Action) -> bool {
    match action {
        Action::Upload { .. } | Action::Wait { .. } | Action::Assert(_) => false,
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Keyword(_)
        | Action::Unsupported { .. } => true,
    }
}

pub fn fingerprint(step: &Step) -> Option<&Fingerprint> {
    step.target.as_ref()?.fingerprint.as_deref()
}

/// Whether the step's field is set to a value, not typed into.
pub fn takes_value(step: &Step) -> bool {
    fingerprint(step).is_some_and(|print| reenact_model::locator::fingerprint::takes_value(&print.input_type))
}

/// Whether the browser itself loads the next page, and so at once. A script may load one at any time.
pub fn is_link_or_form(step: &Step) -> bool {
    fingerprint(step).is_none_or(|print| print.role == "link" || print.place.split(' ').any(|place| place == "form"))
}

/// `page`, `page2`, `page3`.
pub fn page_variable(tab: u32) -> String {
    if tab == 0 { "page".into() } else { format!("page{}", tab.saturating_add(1)) }
}

/// The way that a pointer takes in a drag, as distances from each stop to the next, before any element that it ends on.
pub fn drag_legs(drag: &Drag) -> Vec<Point> {
    // Pages take a drag to begin with a small move.
    let nudge = drag.via.is_empty().then_some(Point { x: 6.0, y: 6.0 });
    let stops = nudge.into_iter().chain(drag.via.iter().copied()).chain(drag.to_offset.filter(|_| drag.to.is_none()));
    let mut at = Point::default();
    stops.map(|stop| stop.rounded().minus(std::mem::replace(&mut at, stop.rounded()))).collect()
}
