//! The run's tabs: entering them, moving between them, and letting go of them.

use crate::routes::Interference;
use crate::{Browser, Player, Runner};
use reenact_model::id::TabId;
use reenact_model::step::TabMove;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use reenact_protocol::request;

/// How long a step that opened a tab when it was recorded has to do so again.
const OPENS_TAB_MS: f64 = 3000.0;
/// How long a popup has to close itself.
const CLOSES_ITSELF_MS: f64 = 700.0;

impl Player {
    pub(crate) async fn enter_tab(&self, number: u32, tab: TabId) -> Result<(), Error> {
        let is_taken = self.registry.with_tab(tab, |state| {
            state.uses += 1;
            *state.runner.get_or_insert(self.runner) != self.runner
        });
        if is_taken {
            return Err(Error::new(Code::WrongState, "Another run is using that tab."));
        }
        let is_first_time = !self.tab_locks.borrow().contains_key(&tab);
        if is_first_time {
            let lock = self.registry.tab_lock(tab).lock_owned().await;
            self.tab_locks.borrow_mut().insert(tab, lock);
        }
        let closed = |_| Error::new(Code::Browser, format!("Tab {} is closed.", number.saturating_add(1)));
        let window = match self.driver.tab(tab).await.map_err(closed)? {
            shown if shown.is_active => shown.window,
            _ => self.driver.activate_tab(tab).await.map_err(closed)?.window,
        };
        let first = self.tabs.borrow().values().next().copied().unwrap_or(tab);
        self.tabs.borrow_mut().insert(number, tab);
        self.current_tab.set(tab);
        let is_popup = first != tab && self.driver.tab(first).await.is_ok_and(|first| first.window != window);
        self.with_tab(|state| state.is_popup = is_popup);
        if let Err(refusal) = self.attach().await {
            log::info!("playing by DOM events: {refusal}");
        }
        self.prepare_tab(is_first_time).await
    }

    async fn next_opened_tab(&self, deadline: Timestamp) -> Option<TabId> {
        self.driver.by(deadline, self.registry.until(|state| state.take_opened_tab(self.runner))).await
    }

    /// Gives a number to the tab that the last step opened. If it opens later, the step that needs it waits.
    pub(crate) async fn claim_tab(&self, number: u32) {
        if let Some(tab) = self.next_opened_tab(self.now() + OPENS_TAB_MS).await {
            self.tabs.borrow_mut().insert(number, tab);
        }
    }

    pub(crate) async fn move_tab(&self, how: TabMove, number: u32) -> Result<(), Error> {
        let known = self.tabs.borrow().get(&number).copied();
        let tab = match (how, known) {
            (TabMove::Open, _) => match &self.options.authorizer {
                Some(authorizer) => authorizer.open_tab().await?,
                None => self.driver.open_tab().await?,
            },
            (TabMove::Switch, Some(tab)) => tab,
            (TabMove::Switch, None) => {
                let opened = self.next_opened_tab(self.deadline()).await;
                opened.ok_or_else(|| Error::new(Code::ElementNotFound, "No page opened a tab."))?
            }
            (TabMove::Close, Some(tab)) => return self.close_tab(tab).await,
            (TabMove::Close, None) => return Err(Error::new(Code::InvalidTest, "That tab was never opened.")),
        };
        self.enter_tab(number, tab).await
    }

    async fn close_tab(&self, tab: TabId) -> Result<(), Error> {
        if self.until(tab, self.now() + CLOSES_ITSELF_MS, |state| state.closed.then_some(())).await.is_some() {
            return Ok(());
        }
        if let Some(authorizer) = &self.options.authorizer {
            authorizer.check_close(tab).await?;
        }
        self.driver.close_tab(tab).await;
        Ok(())
    }
}

impl Browser {
    /// Ends a run, and leaves nothing of it in its tabs. The driver may linger in an agent's, whose next step is
    /// likely to come soon.
    pub async fn finish(&self, runner: Runner) {
        let Self { driver, registry } = self;
        for tab in registry.tabs_of(runner) {
            if registry.with_tab(tab, |state| state.routes.clear())
                && let Err(error) = driver.interfere(tab, Interference::default()).await
            {
                log::warn!("could not end a run's routes: {error}");
            }
            if registry.with_tab(tab, |state| state.is_readable()) {
                for frame in driver.all_frames(tab).await {
                    driver.notify(frame, request::Release);
                }
            }
            let is_usable = registry.with_tab(tab, |state| {
                state.runner = None;
                state.page_errors = None;
                state.exceptions = None;
                state.traffic = None;
                state.attached && !state.closed
            });
            driver.release(tab, matches!(runner, Runner::Agent(_)) && is_usable && !registry.is_stopped(runner)).await;
        }
        registry.unregister(runner);
    }
}
