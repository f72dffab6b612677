//! Groups each step with its signals: the dialogs, the page load and the tab that it causes.

use super::Script;
use super::step::needs_visible_element;
use reenact_model::locator::Element;
use reenact_model::step::TabMove;
use reenact_model::{Action, Step};

/// A dialog blocks the action that opens it, so a script must handle the two together.
#[derive(Clone)]
pub struct ActionWithSignals {
    pub number: usize,
    pub step: Step,
    pub dialogs: Vec<Step>,
    /// The step after the dialogs.
    pub next: Option<Step>,
    /// The current tab, before the step.
    pub tab: u32,
    /// A tab that needs a variable from here on: one that the step opens, or that a `tab` step first names.
    pub new_tab: Option<u32>,
}

impl ActionWithSignals {
    pub fn without_signals(step: Step) -> Self {
        Self { number: 0, step, dialogs: Vec::new(), next: None, tab: 0, new_tab: None }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        [&self.step].into_iter().chain(&self.dialogs)
    }

    /// The address of the page that the step or its dialogs load, other than by `navigate`.
    pub fn leads_to(&self) -> Option<&str> {
        self.steps().filter_map(|step| step.leads_to.as_deref()).last()
    }

    /// The tab that the step opens, if a later step goes on there.
    pub fn opens(&self) -> Option<u32> {
        self.new_tab.filter(|_| !matches!(self.step.action, Action::Tab { .. }))
    }

    /// The element that the `verify` option asserts to be visible.
    pub fn element_to_verify(&self) -> Option<Element> {
        self.step.element().filter(|_| needs_visible_element(&self.step.action))
    }

    /// The next step's element, which a scroll is meant to load.
    pub fn scroll_target(&self) -> Option<Element> {
        self.next.as_ref().filter(|next| !matches!(next.action, Action::Assert(_))).and_then(Step::element)
    }

    /// Whether the next step closes a tab, which may have closed itself by then.
    pub fn precedes_closing(&self) -> bool {
        self.next.as_ref().is_some_and(|next| matches!(next.action, Action::Tab { value: TabMove::Close, .. }))
    }
}

pub fn group_steps(script: &Script<'_>) -> Vec<ActionWithSignals> {
    group_list(script, &script.steps, 0)
}

/// For any list of the script, which starts in the tab `current`.
pub fn group_list(script: &Script<'_>, mut rest: &[(usize, Step)], mut current: u32) -> Vec<ActionWithSignals> {
    let (mut groups, mut known) = (Vec::new(), Vec::from_iter(0..=current.min(100)));
    while let [(number, step), after @ ..] = rest {
        let is_dialog = |(_, step): &&(usize, Step)| matches!(step.action, Action::Dialog { .. });
        let dialogs: Vec<Step> = after.iter().take_while(is_dialog).map(|(_, dialog)| dialog.clone()).collect();
        rest = &after[dialogs.len()..];
        let next = rest.first().map(|(_, next)| next.clone());
        let mut group = ActionWithSignals {
            number: *number,
            dialogs,
            next,
            tab: current,
            ..ActionWithSignals::without_signals(step.clone())
        };
        let mentioned = if let Action::Tab { value, tab } = step.action {
            current = if value == TabMove::Close { current } else { tab };
            Some(tab)
        } else {
            group.steps().find_map(|step| step.opens_tab).filter(|tab| script.uses_tab(*tab))
        };
        group.new_tab = mentioned.filter(|tab| !known.contains(tab));
        known.extend(group.new_tab);
        groups.push(group);
    }
    groups
}

/// The variable for a tab: `page`, `page2`, `page3`.
pub fn page_variable(tab: u32) -> String {
    if tab == 0 { "page".into() } else { format!("page{}", tab.saturating_add(1)) }
}
