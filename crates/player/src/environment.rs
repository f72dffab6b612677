//! What a test asks of each tab that it is played in: its emulation, its mocks, and a watch on the page's exceptions.

use crate::Player;
use crate::driver::PAGE_TIMEOUT_MS;
use crate::plan::RunMode;
use crate::routes::Route;
use base64::Engine;
use reenact_model::test::PageErrors;
use reenact_model::variable::spelling::Syntax;
use reenact_model::{Code, Error, Step, address};

/// A page that throws in a loop says no more after this many.
const MOST_REPORTED: usize = 10;

impl Player {
    /// Works out the headers that the test adds to the requests to its own origin.
    pub(crate) fn prepare_headers(&self) -> Result<(), Error> {
        let Some(emulation) = self.plan.test.details.emulate.as_ref().filter(|own| own.sends_headers()) else {
            return Ok(());
        };
        let no_base =
            || Error::new(Code::InvalidTest, "The headers in emulate go to the base URL, and the test has none.");
        let origin = self.plan.base_url.as_deref().and_then(address::origin).ok_or_else(no_base)?;
        let text = |template: &str| {
            let resolved = self.scope.borrow().resolve_text(template, Syntax::Text)?;
            self.plan.check_origin(&Step::navigate(resolved.clone()), &origin)?;
            Ok::<_, Error>(self.plan.expose(&resolved, Syntax::Text))
        };
        let mut headers = Vec::new();
        for (name, value) in &emulation.headers {
            headers.push((name.clone(), text(&value.to_string())?.replace(char::is_control, " ")));
        }
        if let Some(login) = &emulation.basic_auth {
            let pair = format!("{}:{}", text(&login.username)?, text(&login.password)?);
            headers.push((
                "Authorization".into(),
                format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(pair)),
            ));
        }
        self.header_route.replace(Some(Route::Headers { origin, headers }));
        Ok(())
    }

    pub(crate) fn emulated_headers(&self, url: &str) -> Vec<(String, String)> {
        self.header_route.borrow().iter().flat_map(|route| route.added_headers(url)).collect()
    }

    /// For a tab that the run has just entered.
    pub(crate) async fn prepare_tab(&self, is_first_time: bool) -> Result<(), Error> {
        // Now, so that losing the debugger meanwhile takes it back.
        self.with_tab(|tab| tab.is_prepared |= is_first_time);
        if let Some(emulation) = self.plan.test.details.emulate.as_ref().filter(|_| is_first_time) {
            let clock_shift_ms = emulation.clock_start().map(|start| start - self.started);
            self.driver.emulate(self.tab(), emulation, clock_shift_ms).await?;
        }
        let mocks: Vec<Route> = self.mocks.borrow().iter().map(|mock| Route::Mock(Box::new(mock.clone()))).collect();
        let header_route = self.header_route.borrow().clone();
        if self.options.trace.is_some() {
            self.with_tab(|tab| _ = tab.traffic.get_or_insert_default());
        }
        let failing = self.failing_write.clone().map(Route::FailingWrite);
        for route in header_route.into_iter().chain(failing).chain(mocks) {
            if self.with_tab(|tab| tab.routes.hits(&route).is_none()) {
                self.add_route(route).await?;
            }
        }
        self.prepared_tabs.borrow_mut().insert(self.tab());
        let watches = is_first_time && self.options.is_test && self.plan.mode == RunMode::Plain;
        if watches && self.with_tab(|tab| tab.attached && !tab.unresponsive && !tab.crashed) {
            self.driver.within(PAGE_TIMEOUT_MS, self.driver.watch_console(self.tab(), true)).await;
            // Only now, since starting to watch tells of the exceptions from before the test too.
            self.with_tab(|tab| tab.exceptions = Some(Vec::new()));
        }
        Ok(())
    }

    /// Reports what the page has thrown since the last step, and fails if the test says so.
    pub(crate) async fn check_page_exceptions(&self) -> Result<(), Error> {
        let thrown = self.with_tab(|tab| tab.exceptions.as_mut().map(std::mem::take)).unwrap_or_default();
        for error in thrown {
            if !self.may_read(&error.origin).await {
                continue;
            } else if self.plan.test.details.page_errors == Some(PageErrors::Fail) {
                return Err(Error::new(
                    Code::ScriptError,
                    format!("{}.", reenact_model::text::upper_first(&error.what)),
                ));
            }
            let mut reported = self.reported_exceptions.borrow_mut();
            if reported.len() < MOST_REPORTED && reported.insert(error.what.clone()) {
                self.note(&format!("{}: {}.", self.step.name.borrow(), error.what));
            }
        }
        Ok(())
    }
}
