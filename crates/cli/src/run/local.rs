//! A browser of the command's own, which is kept from test to test and wiped between them.

use super::dispatch::{Setback, Worker};
use crate::broker::Address;
use crate::chrome::Chrome;
use crate::home;
use crate::live::{Client, Hub, Update, relay};
use anyhow::{Context, Result};
use indicatif::ProgressBar;
use reenact_agent::broker::Broker;
use reenact_agent::policy::Policy;
use reenact_agent::wire::{Report, Status};
use reenact_model::{Code, Error};
use serde_json::Value;
use std::path::Path;

/// After this many failed starts in a row, a worker takes no more tests.
const MOST_FAILED_STARTS: u32 = 3;
/// A browser's own caches and logs grow with every page, so it is replaced after this many tests.
const MOST_TESTS: u32 = 100;

pub struct Launched {
    chrome: Chrome,
    client: Client,
    _hub: Hub,
}

impl Launched {
    pub async fn start(executable: &Path, headless: bool, broker: &Address) -> Result<Self> {
        let settings = Broker { client_id: format!("{}{}", relay::LAUNCHED, home::random(4)?), ..broker.settings() };
        // To run this command on a test is to approve it. A security test has had its second yes as a flag.
        let policy = Policy {
            require_second_approval_for: Vec::new(),
            unattended: true,
            is_test_runner: true,
            is_disposable: true,
            ..Policy::for_fresh_profile()
        };
        let hub = Hub::start(broker.clone(), None, &settings.prefix, Some(settings.client_id.clone())).await?;
        let chrome = Chrome::paired(executable, headless, &settings, &policy, None, &hub).await?;
        Ok(Self { chrome, client: Client::open(&hub, "run").await?, _hub: hub })
    }

    /// It fails if the browser closes first.
    pub async fn call(&mut self, name: &str, arguments: Value, on_progress: impl Fn(String)) -> Result<Report> {
        let mut call = self.client.call(name, arguments).await;
        loop {
            tokio::select! {
                ended = self.chrome.ended() => return Err(ended),
                update = call.next() => match update {
                    Update::Done(report) => return Ok(report),
                    Update::Progress(words) | Update::Card(words) => on_progress(words),
                },
            }
        }
    }

    pub async fn state(&mut self) -> Result<Value> {
        tokio::select! {
            ended = self.chrome.ended() => Err(ended),
            state = self.client.state() => state.context("the browser gave no answer"),
        }
    }
}

pub struct LocalWorker<'a> {
    executable: &'a Path,
    headless: bool,
    broker: &'a Address,
    /// With how many tests it has played.
    browser: Option<(Launched, u32)>,
    failed_starts: u32,
}

impl<'a> LocalWorker<'a> {
    pub fn new(executable: &'a Path, headless: bool, broker: &'a Address) -> Self {
        Self { executable, headless, broker, browser: None, failed_starts: 0 }
    }

    async fn take_browser(&mut self) -> Result<(Launched, u32), Setback> {
        if let Some(browser) = self.browser.take() {
            return Ok(browser);
        }
        let started = Launched::start(self.executable, self.headless, self.broker).await;
        self.failed_starts = if started.is_ok() { 0 } else { self.failed_starts + 1 };
        started.map(|browser| (browser, 0)).map_err(Setback::NoBrowser)
    }
}

impl Worker for LocalWorker<'_> {
    fn id(&self) -> Option<&str> {
        None
    }

    fn is_available(&self) -> bool {
        self.failed_starts < MOST_FAILED_STARTS
    }

    async fn prepare(&mut self) -> Result<(), Setback> {
        self.browser = Some(self.take_browser().await?);
        Ok(())
    }

    async fn replay(&mut self, arguments: Value, bar: &ProgressBar) -> Result<Report, Setback> {
        loop {
            let (mut browser, played) = self.take_browser().await?;
            browser.chrome.remove_downloads();
            let report = match browser.call("replay", arguments.clone(), |words| bar.set_message(words)).await {
                Ok(report) => report,
                Err(error) => {
                    return Ok(Report::ended(Status::Failed, Error::new(Code::Browser, format!("{error:#}"))));
                }
            };
            let code = report.error.as_ref().map(|error| error.code);
            if played > 0 && code == Some(Code::WrongState) && report.result.is_none() {
                log::info!("a browser could not be wiped, so another takes its place");
                continue;
            }
            // In a window, a person may have granted a permission, which no wipe takes back.
            let is_sound =
                !matches!(code, Some(Code::Browser | Code::Fault | Code::OutcomeUnknown | Code::NotConnected));
            if self.headless && is_sound && played + 1 < MOST_TESTS {
                self.browser = Some((browser, played + 1));
            }
            return Ok(report);
        }
    }
}
