//! A chaos test: its fault is in force from when the first page has loaded, for its duration or to the end.

use crate::hooks::StepPlace;
use crate::routes::Route;
use crate::{Player, RunHooks};
use async_trait::async_trait;
use futures::channel::oneshot;
use reenact_model::chaos::ChaosConfig;
use reenact_model::id::TabId;
use reenact_model::run::Run;
use reenact_model::{Action, Error, Step};
use std::cell::Cell;

pub struct Chaos {
    config: ChaosConfig,
    /// The tab that has had the fault.
    tab: Cell<Option<TabId>>,
    /// A step has been played on a page.
    has_begun: Cell<bool>,
    /// How many requests the fault struck, once it has ended.
    struck: Cell<u32>,
    /// Starts the clock of the fault's duration.
    announce_start: Cell<Option<oneshot::Sender<()>>>,
    started: Cell<Option<oneshot::Receiver<()>>>,
}

impl Chaos {
    pub fn new(config: ChaosConfig) -> Self {
        let (announce_start, started) = oneshot::channel();
        Self {
            config,
            tab: Cell::new(None),
            has_begun: Cell::new(false),
            struck: Cell::new(0),
            announce_start: Cell::new(Some(announce_start)),
            started: Cell::new(Some(started)),
        }
    }

    async fn end_fault(&self, player: &Player) {
        let (Some(tab), route) = (self.tab.get(), Route::Fault(self.config.clone())) else { return };
        // Read first: the steps may end, and this future with them, while the driver is taking the route away.
        if let Some(hits) = player.registry.with_tab(tab, |tab| tab.routes.hits(&route)) {
            self.struck.set(hits);
            player.remove_route(tab, &route).await;
        }
    }
}

#[async_trait(?Send)]
impl RunHooks for Chaos {
    async fn before_step(&self, player: &Player, step: &Step, place: Option<StepPlace>) -> Result<(), Error> {
        if place.is_none() || self.tab.get().is_some() || !step.touches_page() {
            return Ok(());
        }
        if !self.has_begun.replace(true) && step.action == Action::Navigate {
            return Ok(());
        }
        player.check_origin(&player.current_address().await).await?;
        self.tab.set(Some(player.tab()));
        player.add_route(Route::Fault(self.config.clone())).await?;
        // Dropping the sender wakes the receiver.
        self.announce_start.take();
        Ok(())
    }

    async fn alongside_steps(&self, player: &Player) {
        let (Some(seconds), Some(started)) = (self.config.duration, self.started.take()) else { return };
        started.await.unwrap_or_default();
        player.driver.sleep((seconds * 1000.0).min(f64::from(i32::MAX)) as u32).await;
        self.end_fault(player).await;
    }

    async fn after_steps(&self, player: &Player, _run: &mut Run) {
        self.end_fault(player).await;
        player.note(&match self.tab.get() {
            Some(_) => self.config.report(self.struck.get()),
            None => "No step came after the first page had loaded, so no fault was injected.".into(),
        });
    }
}
