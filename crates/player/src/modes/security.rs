//! A security test: watches the steps as they were recorded, and then has `attack` probe what they showed.

use super::attack;
use crate::driver::PAGE_TIMEOUT_MS;
use crate::hooks::StepPlace;
use crate::tab_state::PageError;
use crate::{Player, RunHooks};
use async_trait::async_trait;
use reenact_model::finding::Defect;
use reenact_model::id::TabId;
use reenact_model::run::{Run, Status};
use reenact_model::security::{SecurityConfig, Sighting};
use reenact_model::{Error, Step, address};
use reenact_protocol::request::{self, PageRequest};
use std::cell::RefCell;
use std::collections::BTreeSet;

/// How long a page has to draw what has come from the server.
const DRAWING_MS: u32 = 120;

/// Where a step started.
pub struct StepStart {
    pub tab: TabId,
    /// How many pages that tab had loaded.
    pub loads: u32,
    pub address: String,
}

/// What was seen while the steps were played as recorded.
#[derive(Default)]
pub struct Survey {
    pub starts: Vec<StepStart>,
    /// The page after each step that ended on the recorded origin, by the step's position in the plan.
    pub pages: Vec<(usize, Sighting)>,
}

impl Survey {
    /// The recorded origin: the base URL's, or else that of the first page.
    pub fn home(&self, player: &Player) -> Option<String> {
        address::origin(player.plan.base_url.as_ref().or(self.pages.first().map(|(_, page)| &page.address))?)
    }
}

pub struct Security {
    config: SecurityConfig,
    survey: RefCell<Survey>,
}

impl Security {
    pub fn new(config: SecurityConfig) -> Self {
        Self { config, survey: RefCell::default() }
    }

    fn home(&self, player: &Player) -> Option<String> {
        self.survey.borrow().home(player)
    }
}

#[async_trait(?Send)]
impl RunHooks for Security {
    async fn before_step(&self, player: &Player, _step: &Step, place: Option<StepPlace>) -> Result<(), Error> {
        if place.is_none_or(|place| place.is_inner) {
            return Ok(());
        }
        let (tab, address) = (player.tab(), player.current_address().await);
        self.survey.borrow_mut().starts.push(StepStart { tab, loads: player.with_tab(|tab| tab.loads), address });
        if player.with_tab(|tab| tab.page_errors.is_none() && tab.is_readable()) {
            player.driver.watch_console(tab, true).await?;
            // Only now, since starting to watch tells of the exceptions from before the test too.
            player.with_tab(|tab| tab.page_errors = Some(Vec::new()));
        }
        Ok(())
    }

    async fn after_step(&self, player: &Player, place: Option<StepPlace>, passed: bool) -> Result<(), Error> {
        let Some(StepPlace { position, index, is_inner: false }) = place.filter(|_| passed) else { return Ok(()) };
        let address = player.current_address().await;
        let here = address::origin(&address).filter(|_| player.with_tab(|tab| tab.is_readable()));
        if let Some(here) = here.filter(|here| self.home(player).is_none_or(|home| home == *here)) {
            let page = Sighting { step: index, address, texts: texts(player, &here).await, logged_in: false };
            self.survey.borrow_mut().pages.push((position, page));
        }
        report_page_errors(player, self.home(player).as_deref(), "", "With the recorded values, ", true);
        Ok(())
    }

    async fn after_steps(&self, player: &Player, run: &mut Run) {
        let last = player.findings.current_step.get();
        if run.error().is_some() {
            return player.note("The steps did not pass, so no form was probed.");
        }
        if let (Err(error), Some(step)) =
            (attack::run(player, self.survey.take(), &self.config).await, run.steps.get_mut(last))
        {
            let message = player.plan.secrets.redact(&format!("The security checks were cut short. {error}"));
            step.status = Status::Failed;
            step.error = Some(Error::new(error.code, message));
        }
    }
}

/// The replies of the tab's frames that are on the recorded origin.
pub async fn ask_home<R: PageRequest + Clone>(player: &Player, home: &str, request: R) -> Vec<R::Reply> {
    player.driver.sleep(DRAWING_MS).await;
    let mut replies = Vec::new();
    let frames = player.driver.origins(player.tab()).await.into_iter();
    for (frame, _) in frames.filter(|(_, origin)| origin.as_deref() == Some(home)) {
        let asking = player.driver.call_or_inject(frame, request.clone());
        replies.extend(player.driver.within(4 * PAGE_TIMEOUT_MS, asking).await.and_then(Result::ok));
    }
    replies
}

/// What the tab says on the recorded origin.
pub async fn texts(player: &Player, home: &str) -> BTreeSet<String> {
    ask_home(player, home, request::Texts).await.into_iter().flatten().collect()
}

/// Makes findings of what has gone wrong on the recorded origin since the last call.
pub fn report_page_errors(player: &Player, home: Option<&str>, subject: &str, occasion: &str, exceptions_count: bool) {
    let errors = player.with_tab(|tab| tab.page_errors.as_mut().map(std::mem::take));
    for PageError { origin, kind, what } in errors.unwrap_or_default() {
        let subject = if kind == Defect::ServerError { format!("{subject} {what}") } else { what.clone() };
        if Some(origin.as_str()) == home && (kind == Defect::ServerError || exceptions_count) {
            player.report_defect(kind, &subject, &format!("{occasion}{what}."));
        }
    }
}
