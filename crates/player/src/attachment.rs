//! Takes control of a tab, and falls back to DOM events where Chrome does not allow that. A password manager's frame
//! throws the debugger out at any moment, also in the middle of a step.

use crate::Player;
use crate::driver::{DomEventDriver, InputDriver};
use reenact_model::{Code, Error};
use std::ops::Deref;

/// The input that the current tab takes just now.
pub(crate) enum Input<'a> {
    Trusted(&'a dyn InputDriver),
    DomEvents(DomEventDriver<'a>),
}

impl<'a> Deref for Input<'a> {
    type Target = dyn InputDriver + 'a;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Trusted(input) => *input,
            Self::DomEvents(input) => input,
        }
    }
}

/// Whether trusted input failed because the debugger was thrown out.
pub(crate) fn is_cut_off(error: &Error) -> bool {
    error.code == Code::Unsupported
}

impl Player {
    /// Takes control of the current tab unless it has. A popup keeps the size that its page gave it.
    pub(crate) async fn attach(&self) -> Result<(), Error> {
        let (was_attached, is_popup) = self.with_tab(|tab| (tab.attached, tab.is_popup));
        self.driver.attach(self.tab(), self.options.viewport.filter(|_| !is_popup)).await?;
        // All that was set in the tab went with the debugger, also if the driver has brought that back by itself.
        let is_bare = !was_attached || !self.with_tab(|tab| tab.is_prepared);
        if !(is_bare && self.prepared_tabs.borrow_mut().remove(&self.tab())) {
            return Ok(());
        }
        let prepared = Box::pin(self.prepare_tab(true)).await;
        self.prepared_tabs.borrow_mut().insert(self.tab());
        prepared.inspect_err(|_| self.with_tab(|tab| tab.is_prepared = false))
    }

    pub(crate) async fn input(&self) -> Input<'_> {
        match self.attach().await {
            Ok(()) => Input::Trusted(self.driver.trusted_input()),
            Err(refusal) => Input::DomEvents(DomEventDriver { pages: &*self.driver, refusal }),
        }
    }

    /// For a step that goes on without the debugger. It fails where the app would get requests that a mock was to answer.
    pub(crate) fn require_no_routes(&self, refusal: &Error) -> Result<(), Error> {
        if self.mocks.borrow().is_empty() && self.header_route.borrow().is_none() && self.failing_write.is_none() {
            return Ok(());
        }
        Err(Error::new(refusal.code, format!("{refusal} The test's mocks and headers do not hold without it.")))
    }

    /// Comes before each input by DOM events.
    pub(crate) fn fall_back(&self, refusal: &Error) -> Result<(), Error> {
        self.require_no_routes(refusal)?;
        if !self.has_reported_dom_events.replace(true) {
            let size = if self.options.viewport.is_some() { ", and not at the recorded viewport" } else { "" };
            let name = self.step.name.borrow();
            self.note(&format!(
                "{name} was played by DOM events, which a page can tell from a person's{size}. {refusal}"
            ));
        }
        Ok(())
    }

    /// The input for a click, typing or a key, which DOM events can stand in for.
    pub(crate) async fn input_or_fallback(&self) -> Result<Input<'_>, Error> {
        let input = self.input().await;
        if let Input::DomEvents(fallback) = &input {
            self.fall_back(&fallback.refusal)?;
        }
        Ok(input)
    }
}
