//! Sets a run up.

use crate::findings::Findings;
use crate::plan::Plan;
use crate::player::CurrentStep;
use crate::{Browser, Player, PlayerOptions, Runner, modes};
use reenact_model::Error;
use reenact_model::id::TabId;
use std::cell::{Cell, RefCell};

impl Player {
    /// Enters the tab that the plan starts in, which has `number` among the test's tabs. The runner must be
    /// registered, and whatever the result, the caller ends its run with [`Browser::finish`].
    pub async fn start(
        browser: Browser,
        runner: Runner,
        plan: Plan,
        mut options: PlayerOptions,
        (number, tab): (u32, TabId),
    ) -> Result<Self, Error> {
        options.hooks.extend(modes::hooks_for(&plan));
        let player = Self {
            driver: browser.driver,
            registry: browser.registry,
            runner,
            plan,
            timeout_ms: Cell::new(options.timeout_ms),
            options,
            tabs: RefCell::default(),
            tab_locks: RefCell::default(),
            current_tab: Cell::new(tab),
            step: CurrentStep::default(),
            findings: Findings::default(),
        };
        player.enter_tab(number, tab).await?;
        Ok(player)
    }
}
