//! Spreads the runs over the browsers that are online on an outside broker, one at a time on each.

use super::cases::Case;
use super::terminal::Terminal;
use super::{Options, Outcome};
use crate::broker::Address;
use crate::live::{Client, Hub, Update, relay};
use crate::logging::OrLog;
use anyhow::{Result, bail};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use reenact_agent::broker::Broker;
use reenact_agent::wire::Report;
use reenact_model::{Code, text};
use serde_json::json;
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use tokio::time::{sleep, timeout};

/// How long to wait for the first browser, and then for the statuses of the others.
const FIRST_SIGHT: Duration = Duration::from_secs(10);
const CENSUS: Duration = Duration::from_millis(500);
/// A browser that is back within this time goes on with its run.
const ABSENCE: Duration = Duration::from_secs(5);
/// So that a test which crashes browsers does not end them all.
const MOST_LOSSES: usize = 2;

struct Browser {
    id: String,
    hub: Hub,
    client: Client,
}

enum End {
    Played(Report),
    /// It did not begin, for this reason.
    Declined(String),
    Lost,
}

struct Job<'a> {
    at: usize,
    case: &'a Case,
    /// The browsers that declined it, each with its reason.
    declined: Vec<(&'a str, String)>,
    lost_on: Vec<&'a str>,
}

impl Browser {
    async fn leaves(&self) {
        let mut online = self.hub.online.clone();
        while online.wait_for(|online| !online).await.is_ok() {
            if timeout(ABSENCE, online.wait_for(|online| *online)).await.is_err() {
                return;
            }
        }
    }

    async fn play(&self, case: &Case, options: &Options, terminal: &Terminal) -> End {
        let arguments = match case.arguments(options) {
            Ok(arguments) => arguments,
            Err(reason) => return End::Declined(reason),
        };
        let bar = terminal.begin(&format!("{} on {}", case.name, self.id));
        let (mut call, mut leaves) = (self.client.call("replay", arguments).await, std::pin::pin!(self.leaves()));
        let unfinished = loop {
            let update = tokio::select! {
                () = &mut leaves => break End::Lost,
                update = call.next() => update,
            };
            match update {
                Update::Progress(words) => bar.set_message(words),
                Update::Card(reason) => break End::Declined(format!("It would ask its person first. {reason}")),
                Update::Done(report) => return self.conclude(report).await,
            }
        };
        self.client.interrupt(&call.id).await;
        unfinished
    }

    async fn conclude(&self, report: Report) -> End {
        let result = report.result.clone().unwrap_or_default();
        let opened = result["openedTabs"].as_array().into_iter().flatten();
        for tab in result.get("tabId").into_iter().chain(opened) {
            let mut call = self.client.call("closeTab", json!({ "tabId": tab })).await;
            let answered = async { while let Update::Progress(_) = call.next().await {} };
            timeout(ABSENCE, answered).await.or_log(&format!("{} did not close tab {tab}", self.id));
            // In case it has become a card.
            self.client.interrupt(&call.id).await;
        }
        match &report.error {
            Some(error) if matches!(error.code, Code::OutcomeUnknown | Code::NotConnected) => End::Lost,
            Some(error) if result["run"].is_null() => End::Declined(error.message.clone()),
            _ => End::Played(report),
        }
    }
}

async fn gather(address: &Address, prefix: &str) -> Result<Vec<Browser>> {
    Broker { prefix: prefix.into(), ..Broker::default() }.check_topics()?;
    let mut census = Hub::start(address.clone(), None, prefix, None).await?;
    // A browser that another command launched for itself is not ours to use.
    let is_shared = |id: &&String| !id.starts_with(relay::LAUNCHED);
    _ = timeout(FIRST_SIGHT, census.browsers.wait_for(|ids| ids.iter().any(|id| is_shared(&id)))).await;
    sleep(CENSUS).await;
    let ids: Vec<String> = census.browsers.borrow().iter().filter(is_shared).cloned().collect();
    if ids.is_empty() {
        bail!(
            "no browser is online under {prefix}/, or this login may not read their status. Start one with: \
             reenact serve --launch --headless --broker URL"
        );
    }
    let join = async |id: String| {
        let mut hub = Hub::start(address.clone(), None, prefix, Some(id.clone())).await?;
        timeout(FIRST_SIGHT, hub.online.wait_for(|online| *online))
            .await
            .or_log(&format!("{id} was listed, but is not online"));
        Ok(Browser { client: Client::open(&hub, "run").await?, id, hub })
    };
    futures::future::try_join_all(ids.into_iter().map(join)).await
}

impl Job<'_> {
    fn why_unplayed(&self) -> String {
        if self.lost_on.len() >= MOST_LOSSES {
            return "Each browser that began it went away.".into();
        }
        let reasons = self.declined.iter().map(|(browser, reason)| format!(" {browser}: {reason}"));
        let test = &self.case.test;
        let has_secret = super::cases::input_names(test).iter().any(|name| test.is_secret(name));
        let hint = if has_secret { " Secrets are not sent over an outside broker." } else { "" };
        format!("No browser that is online would run it.{}{hint}", reasons.collect::<String>())
    }
}

/// An outcome for each case, with its place among them.
pub async fn run<'a>(
    url: &str,
    cases: &'a [Case],
    options: &Options,
    terminal: &Terminal,
) -> Result<Vec<(usize, Outcome<'a>)>> {
    let browsers = gather(&Address::parse(url)?, &options.prefix).await?;
    let ids: Vec<&str> = browsers.iter().map(|browser| browser.id.as_str()).collect();
    terminal.say(&format!("{}: {}", text::count(ids.len(), "browser"), ids.join(", ").replace(char::is_control, " ")));
    let mut outcomes = Vec::new();
    let mut end = |job: &Job<'_>, report, browser: Option<&str>, time| {
        let mut outcome = Outcome::new(&cases[job.at], report, time, options);
        outcome.lost_on = job.lost_on.iter().map(|id| (*id).to_owned()).collect();
        outcome.browser = browser.map(str::to_owned);
        terminal.end(&outcome);
        outcomes.push((job.at, outcome));
    };
    let mut queue = VecDeque::new();
    for (at, case) in cases.iter().enumerate() {
        let job = Job { at, case, declined: Vec::new(), lost_on: Vec::new() };
        match &case.values {
            Ok(_) if case.test.details.skip.is_some() => end(&job, Ok(case.skipped()), None, Duration::ZERO),
            Ok(_) => queue.push_back(job),
            Err(reason) => end(&job, Err(reason.clone()), None, Duration::ZERO),
        }
    }
    let (mut idle, mut running) = (browsers.iter().collect::<Vec<_>>(), FuturesUnordered::new());
    loop {
        for browser in std::mem::take(&mut idle) {
            let may_take =
                |job: &Job<'_>| job.lost_on.len() < MOST_LOSSES && job.declined.iter().all(|(id, _)| *id != browser.id);
            let next = queue.iter().position(may_take).filter(|_| *browser.hub.online.borrow());
            match next.and_then(|at| queue.remove(at)) {
                Some(job) => running.push(async move {
                    let started = Instant::now();
                    (browser.play(job.case, options, terminal).await, browser, job, started.elapsed())
                }),
                None => idle.push(browser),
            }
        }
        let Some((ending, browser, mut job, time)) = running.next().await else { break };
        idle.push(browser);
        match ending {
            End::Played(report) => {
                end(&job, Ok(report), Some(browser.id.as_str()), time);
                continue;
            }
            End::Declined(reason) => job.declined.push((browser.id.as_str(), reason)),
            End::Lost => job.lost_on.push(browser.id.as_str()),
        }
        queue.push_front(job);
    }
    queue.iter().for_each(|job| end(job, Err(job.why_unplayed()), None, Duration::ZERO));
    futures::future::join_all(browsers.iter().map(|browser| browser.client.close())).await;
    Ok(outcomes)
}
