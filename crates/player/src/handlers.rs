//! What may or may not be on the page: an optional step's element, and whatever a handler is for.

use crate::Player;
use crate::driver::PAGE_TIMEOUT_MS;
use crate::elements::Purpose;
use crate::plan::FlowName;
use crate::run_loop::Outcome;
use crate::tab_state::TabState;
use reenact_model::place::{List, Place};
use reenact_model::step::{Assertion, AssertionType};
use reenact_model::test::Handler;
use reenact_model::time::Timestamp;
use reenact_model::{Action, Code, Error, Step, sentence};
use reenact_protocol::page::{Actionability, Frame};

/// How long a page must have had nothing under way to count as settled.
const SETTLED_MS: f64 = 400.0;
/// A request that takes longer is a stream or a long poll.
const LONGEST_READ_MS: f64 = 5000.0;
const POLL_MS: u32 = 50;

impl Player {
    /// Waits until the page has loaded and the requests that were under way have been answered, or `is_done`. Later
    /// requests do not count, or a page that polls would never settle.
    pub(crate) async fn wait_until_settled(&self, is_done: impl AsyncFn() -> bool) -> bool {
        let began = self.now();
        let (mut busy_at, deadline) = (began, began + f64::from(self.timeout_ms.get()));
        loop {
            let is_awaited = |since: &Timestamp| *since - began < SETTLED_MS && self.now() - *since < LONGEST_READ_MS;
            if self.with_tab(|tab: &mut TabState| tab.loading || tab.requests.values().any(is_awaited)) {
                busy_at = self.now();
            }
            let is_last =
                self.now() - busy_at >= SETTLED_MS || self.now() >= deadline || self.registry.is_stopped(self.runner);
            if is_done().await {
                return true;
            } else if is_last {
                return false;
            }
            self.driver.sleep(POLL_MS).await;
        }
    }

    /// Whether the step's element is not there once the page has settled. One that healing finds is there.
    pub(crate) async fn is_absent(&self, step: &Step) -> bool {
        let Some(element) = step.element().filter(|_| self.with_tab(|tab| tab.is_readable())) else { return false };
        let may_be_hidden = matches!(step.action, Action::Upload { .. } | Action::Select { .. } | Action::Check { .. });
        let need = if may_be_hidden { Actionability::Attached } else { Actionability::Visible };
        let is_there = async |heal| {
            let looking = self.look(self.search(&element, need, heal, 0), Purpose::Use(need));
            match self.driver.within(PAGE_TIMEOUT_MS, looking).await {
                Some(Err(error)) if matches!(error.code, Code::ElementNotFound | Code::ElementNotReady) => false,
                Some(Ok((_, Some(healed)))) => self.keeps_variables(&element, &healed),
                Some(Ok(_)) => true,
                // In doubt the step is played, and says what is wrong.
                Some(Err(_)) | None => heal,
            }
        };
        self.step.known.take();
        !self.wait_until_settled(async || is_there(false).await).await && !is_there(true).await
    }

    async fn shows(&self, handler: &Handler) -> bool {
        let trigger = self.scope.borrow().resolve(&handler.trigger());
        let Some(element) = trigger.ok().and_then(|trigger| trigger.element()) else { return false };
        let hidden = Assertion::new(AssertionType::Hidden, None);
        let looking = self.look(self.search(&element, Actionability::Attached, false, 0), Purpose::Assert(&hidden));
        matches!(self.driver.within(PAGE_TIMEOUT_MS, looking).await, Some(Err(error)) if error.code == Code::AssertionFailed)
    }

    /// The first handler whose element shows, of the test or of a flow that is being played.
    async fn due_handler(&self) -> Option<(FlowName, usize, &Handler)> {
        let flows = self.scope.borrow().flows();
        let of_flow = |flow: FlowName| {
            let handlers = self.plan.test.flow(flow.as_deref()).details.handlers.iter().enumerate();
            handlers.map(move |(at, handler)| (flow.clone(), at, handler))
        };
        let all: Vec<_> = flows.into_iter().flat_map(of_flow).collect();
        if all.is_empty() || self.is_handling.get() || !self.with_tab(|tab| tab.is_readable()) {
            return None;
        }
        let origin = self.driver.origin_of(Frame::top(self.tab())).await?;
        if !self.may_read(&origin).await {
            return None;
        }
        for (flow, at, handler) in all {
            if self.shows(handler).await {
                return Some((flow, at, handler));
            }
        }
        None
    }

    /// While a step waits for its element: fails if a handler has to come first, after which the step starts again.
    pub(crate) async fn yield_to_handlers(&self) -> Result<(), Error> {
        if self.step.yields_to_handlers.get() && !self.has_acted() && self.due_handler().await.is_some() {
            self.step.has_yielded.set(true);
            return Err(Error::new(Code::WrongState, "A handler comes first."));
        }
        Ok(())
    }

    /// Plays the handlers that are due before a step.
    pub(crate) async fn play_handlers(&self, step: &Step) -> Outcome {
        let mut outcome = Outcome::default();
        let mut played = Vec::new();
        while (step.element().is_some() || matches!(step.action, Action::Press { .. })) && !outcome.halts {
            let Some((flow, at, handler)) =
                self.due_handler().await.filter(|(flow, at, _)| !played.contains(&(flow.clone(), *at)))
            else {
                break;
            };
            self.is_handling.set(true);
            outcome.then(self.play_list(&flow, Place::new(List::Handler(at), 0), &handler.steps).await);
            self.is_handling.set(false);
            if !outcome.halts && !self.goes_away(handler).await {
                let element = sentence::element(&handler.when);
                let message = format!(
                    "Handler {}{} was played, and {element} still shows.",
                    at + 1,
                    flow.as_ref().map(|flow| format!(" of {flow}")).unwrap_or_default()
                );
                outcome.then(Outcome::halt(Error::new(Code::ElementNotReady, self.plan.secrets.redact(&message))));
            }
            played.push((flow, at));
        }
        outcome
    }

    async fn goes_away(&self, handler: &Handler) -> bool {
        let deadline = self.now() + f64::from(self.timeout_ms.get());
        while self.shows(handler).await {
            if self.now() > deadline || self.registry.is_stopped(self.runner) {
                return false;
            }
            self.driver.sleep(POLL_MS).await;
        }
        true
    }
}
