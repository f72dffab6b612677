//! Sets a run up.

use crate::findings::Findings;
use crate::plan::Plan;
use crate::player::CurrentStep;
use crate::routes::FailingWrite;
use crate::scope::Scope;
use crate::trace::Tracer;
use crate::{Browser, Player, PlayerOptions, Runner, modes};
use reenact_model::id::TabId;
use reenact_model::{Code, Error};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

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
        if let Some(trace) = options.trace {
            options.hooks.push(Rc::new(Tracer::new(trace)));
        }
        let failing_write =
            options.failing_write.clone().map(|request| Rc::new(FailingWrite { request, ..FailingWrite::default() }));
        let (driver, started) = (browser.driver.clone(), browser.driver.now());
        let emulation = plan.test.details.emulate.clone().unwrap_or_default();
        let today = driver.date(emulation.clock_start().unwrap_or(started), emulation.timezone.as_deref());
        let today =
            today.ok_or_else(|| Error::new(Code::InvalidTest, "The browser does not know the timezone in emulate."))?;
        let scope = Scope::new(&plan, options.unique.clone(), today, Rc::new(move || driver.uuid()))?;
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
            started,
            scope: RefCell::new(scope),
            results: RefCell::default(),
            own_place: Cell::default(),
            played: Cell::default(),
            recent: RefCell::default(),
            is_handling: Cell::default(),
            is_tearing_down: Cell::default(),
            is_cleaning_up: Cell::default(),
            mocks: RefCell::default(),
            header_route: RefCell::default(),
            failing_write,
            credentials: RefCell::default(),
            reported_exceptions: RefCell::default(),
            prepared_tabs: RefCell::default(),
            has_reported_dom_events: Cell::default(),
        };
        player.prepare_headers()?;
        player.enter_tab(number, tab).await?;
        Ok(player)
    }
}
