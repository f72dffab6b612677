//! An agent's steps in a recording, and the recording's steps as events for agents.

use super::{RecordContext, Recorder, Trace, coalesce};
use reenact_model::id::TabId;
use reenact_model::secret::{Secret, SecretKind};
use reenact_model::test::Origin;
use reenact_model::text::hash;
use reenact_model::time::Timestamp;
use reenact_model::{Action, Error, Step, Test, variable};

/// A step that an agent ran, with its element as the page described it.
pub struct PerformedStep {
    pub tab: TabId,
    /// Where the tab was before the step.
    pub address: String,
    pub step: Step,
    /// The origin of the step's frame.
    pub origin: String,
    /// What the field holds, if the agent typed a secret into it as plain text.
    pub secret: Option<SecretKind>,
    /// The secrets that the step names, each with its value.
    pub named: Vec<(String, Secret)>,
}

fn digest(step: &Step) -> u32 {
    hash(&serde_json::json!([step.action, step.path]).to_string())
}

impl Recorder {
    /// While an agent drives a tab, its pages report no gestures: the player tells the steps.
    pub fn drive(&mut self, id: TabId, driven: bool, now: Timestamp) {
        self.end_effects(now);
        if let Some(tab) = self.tab_mut(id) {
            tab.driven_until = if driven { Timestamp::NEVER } else { now.min(tab.driven_until) };
        }
    }

    /// Whether the tab's pages should report gestures.
    pub fn observes(&self, id: TabId) -> bool {
        !self.paused && self.tabs.iter().any(|tab| tab.id == id && !tab.closed && tab.driven_until < Timestamp::NEVER)
    }

    /// `context.now` is when the step began.
    pub fn performed(
        &mut self,
        context: &mut RecordContext<'_>,
        PerformedStep { tab, address, mut step, origin, secret, named }: PerformedStep,
    ) -> Result<(), Error> {
        if self.paused || matches!(step.action, Action::Tab { .. }) {
            return Ok(());
        }
        self.credit(context.test, Origin::LlmSuggested);
        self.visited(context.test, &origin);
        self.tab_opened(context, tab, true);
        if step.action != Action::Navigate && self.tab_mut(tab).is_some_and(|tab| tab.blank && !tab.used) {
            self.open_address(context, tab, &address)?;
        }
        for (name, value) in named {
            coalesce::declare_secret(context, name, value, &origin);
        }
        match &mut step.action {
            Action::Input { value, .. } if !value.is_empty() && variable::names(value).is_empty() => {
                let text = variable::fill(value, |_, _| String::new());
                if let Some(kind) = secret.or_else(|| SecretKind::of_value(&text)) {
                    *value = variable::reference(&coalesce::name_secret(context, kind, text, &origin).0);
                }
            }
            Action::Navigate => {
                step.path = step
                    .path
                    .map(|path| reenact_model::address::relative_text(&path, context.test.details.base_url.as_deref()));
            }
            _ => {}
        }
        step.leads_to = None;
        step.opens_tab = None;
        step.effect = None;
        let later = self.withdraw_consequences(context);
        let pushed = self.push_in(context, tab, step, Trace::default());
        later.into_iter().for_each(|(at, consequence)| self.attribute(context.test, at, consequence));
        pushed
    }

    /// Notes who is adding a step. The first step, which opens the page, is no one's.
    pub(super) fn credit(&mut self, test: &mut Test, author: Origin) {
        let alone = test.steps.len() <= 1 || test.details.origin == Some(author);
        test.details.origin = Some(if alone { author } else { Origin::Hybrid });
    }

    /// Notes an origin beside the base URL's that the test holds something of.
    pub(super) fn visited(&mut self, test: &mut Test, address: &str) {
        let base = test.details.base_url.as_deref().and_then(reenact_model::address::origin);
        if let Some(origin) = reenact_model::address::origin(address).filter(|origin| Some(origin) != base.as_ref()) {
            test.details.other_origins.insert(origin);
        }
    }

    /// The steps that have not been published as they now stand, each with its index. The last one may still be
    /// rewritten, so it is left out unless the person has `paused`, and if it could be the start of a card number
    /// until they have `finished`.
    pub fn untold(&mut self, test: &Test, paused: bool, finished: bool) -> Vec<(usize, Step)> {
        let is_digits =
            |value: &str| value.len() >= 7 && value.chars().all(|c| c.is_ascii_digit() || c == ' ' || c == '-');
        let last = self.cursor.checked_sub(1).and_then(|at| test.steps.get(at)).map(|step| &step.action);
        let settled = match last {
            Some(Action::Input { value, .. }) if is_digits(value) => finished,
            Some(Action::Input { .. } | Action::Click(_) | Action::Press { .. }) => paused || finished,
            _ => true,
        };
        let end = self.cursor.saturating_sub(usize::from(!settled)).min(test.steps.len());
        let steps = (self.told..end).zip(test.steps.iter().skip(self.told));
        let fresh: Vec<_> = steps
            .filter(|(at, step)| !self.told_as.contains(&(*at, digest(step))))
            .map(|(at, step)| (at, step.clone()))
            .collect();
        self.told = self.told.max(end);
        self.told_as.extend(fresh.iter().map(|(at, step)| (*at, digest(step))));
        self.told_as.drain(..self.told_as.len().saturating_sub(2 * super::REACH));
        fresh
    }

    pub fn has_untold(&self) -> bool {
        self.told < self.cursor
    }
}
