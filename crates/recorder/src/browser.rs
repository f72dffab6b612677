//! Steps that come from the browser, not from a page: addresses, history and tabs.

use super::consequence::{CONSEQUENCE_MS, Consequence};
use super::{RecordContext, Recorder, Tab, Trace, navigate};
use reenact_model::id::TabId;
use reenact_model::step::TabMove;
use reenact_model::time::Timestamp;
use reenact_model::{Action, Error, Step, address};

/// How a tab came to its new address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transition {
    /// The person asked for this address, which a redirect may have turned into another.
    Typed(String),
    Reload,
    Traversal,
    /// The page loaded another: by a link, a form or a script.
    Followed,
    /// The address changed and the document stayed.
    Routed,
}

impl Recorder {
    pub fn navigated(
        &mut self,
        context: &mut RecordContext<'_>,
        id: TabId,
        to: &str,
        how: &Transition,
    ) -> Result<(), Error> {
        let (paused, current) = (self.paused, self.current);
        let Some(tab) = self.tab_mut(id) else { return Ok(()) };
        let first_page = tab.history.is_empty();
        if first_page && address::check_page(to).is_err() {
            return Ok(());
        }
        let by_page = context.now - std::mem::take(&mut tab.page_navigates_at) < CONSEQUENCE_MS;
        let (is_current, blank, driven) = (tab.number == current, tab.blank, context.now <= tab.driven_until);
        tab.strayed |= paused;
        let moved = if *how == Transition::Traversal { tab.history.traverse(to) } else { None };
        tab.history.push(to);
        if paused {
            return Ok(());
        }
        match (how, moved) {
            // The agent's own step says so.
            (Transition::Typed(_) | Transition::Reload | Transition::Traversal, _) if driven => Ok(()),
            (Transition::Typed(asked), _) => self.open_address(context, id, asked),
            _ if first_page && blank => self.open_address(context, id, to),
            (Transition::Reload, _) if !by_page => {
                self.push_in(context, id, Step::new(Action::Reload), Trace::in_tab(id))
            }
            (Transition::Traversal, Some(-1)) if !by_page => {
                self.push_in(context, id, Step::new(Action::Back), Trace::default())
            }
            (Transition::Traversal, Some(1)) if !by_page => {
                self.push_in(context, id, Step::new(Action::Forward), Trace::default())
            }
            // A jump, or a page from before the recording: playback has no such history.
            (Transition::Traversal, _) if !by_page => self.open_address(context, id, to),
            (Transition::Routed | Transition::Traversal, _) => Ok(()),
            (Transition::Followed | Transition::Reload, _) => {
                if let Err(error) = address::check_page(to) {
                    return self.missed(context, id, error.message);
                }
                let page = address::relative(address::without_query(to), context.test.details.base_url.as_deref());
                let page = context.vault.redact(&page);
                if is_current {
                    self.attribute(context.test, context.now, Consequence::Page(page));
                }
                Ok(())
            }
        }
    }

    /// The tab has begun to load a page, so if the browser asked whether to leave, the answer was yes.
    pub fn set_out(&mut self, id: TabId, at: Timestamp) {
        if let Some(tab) = self.tab_mut(id) {
            tab.set_out_at = at;
        }
    }

    /// A page in the recording opened a tab, or with `blank` the person opened an empty one.
    pub fn tab_opened(&mut self, context: &mut RecordContext<'_>, id: TabId, blank: bool) {
        if self.tab_mut(id).is_some() {
            return;
        }
        let in_steps = context.test.steps.iter().filter_map(|step| match step.action {
            Action::Tab { tab, .. } => Some(tab),
            _ => step.opens_tab,
        });
        let number = in_steps.chain(self.tabs.iter().map(|tab| tab.number)).max().unwrap_or(0).saturating_add(1);
        // What opened it during a pause is in no step, so playback has to open it by its address.
        self.tabs.push(Tab { id, number, blank: blank || self.paused, ..Tab::default() });
        if !blank {
            self.attribute(context.test, context.now, Consequence::Tab(number));
        }
    }

    pub fn tab_closed(&mut self, context: &mut RecordContext<'_>, id: TabId) -> Result<(), Error> {
        let Some(tab) = self.tab_mut(id).filter(|tab| !tab.closed) else { return Ok(()) };
        tab.closed = true;
        let (number, used) = (tab.number, tab.used);
        if !used {
            self.consequences.retain(|(_, consequence)| *consequence != Consequence::Tab(number));
            // A download or a hand-over to another program opens a tab for a moment.
            if let Some(at) = context.test.steps.iter().rposition(|step| step.opens_tab == Some(number)) {
                context.test.steps[at].opens_tab = None;
                self.touch(at);
            }
            return Ok(());
        }
        if self.open_tabs().next().is_none() {
            return Ok(());
        }
        self.push(context, Step::new(Action::Tab { value: TabMove::Close, tab: number }), Trace::default())
    }

    /// Notes a gap in the recording, once.
    pub fn missed(&mut self, context: &mut RecordContext<'_>, tab: TabId, reason: String) -> Result<(), Error> {
        let step = Step::new(Action::Unsupported { reason });
        if self.paused || self.earlier(context.test, 0).is_some_and(|(last, _)| *last == step) {
            return Ok(());
        }
        self.push_in(context, tab, step, Trace::default())
    }

    pub(super) fn open_address(&mut self, context: &mut RecordContext<'_>, tab: TabId, to: &str) -> Result<(), Error> {
        match address::check_page(to) {
            Ok(()) => self.push_in(context, tab, navigate(context.test, to), Trace::in_tab(tab)),
            Err(_) => self.missed(
                context,
                tab,
                format!("a visit to {}, which Chrome keeps from extensions", address::without_query(to)),
            ),
        }
    }
}
