//! The browsers that are online on an outside broker, as workers.

use super::dispatch::{Setback, Worker};
use crate::broker::Address;
use crate::live::{Client, Hub, Update, relay};
use crate::logging::OrLog;
use anyhow::{Result, bail};
use indicatif::ProgressBar;
use reenact_agent::broker::Broker;
use reenact_agent::wire::Report;
use reenact_model::Code;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// How long to wait for the first browser, and then for the statuses of the others.
const FIRST_SIGHT: Duration = Duration::from_secs(10);
const CENSUS: Duration = Duration::from_millis(500);
/// A browser that is back within this time goes on with its run.
const ABSENCE: Duration = Duration::from_secs(5);

pub struct Browser {
    id: String,
    hub: Hub,
    client: Client,
}

impl Worker for Browser {
    fn id(&self) -> Option<&str> {
        Some(&self.id)
    }

    fn is_available(&self) -> bool {
        *self.hub.online.borrow()
    }

    async fn prepare(&mut self) -> Result<(), Setback> {
        Ok(())
    }

    async fn replay(&mut self, arguments: Value, bar: &ProgressBar) -> Result<Report, Setback> {
        let (mut call, mut leaves) = (self.client.call("replay", arguments).await, std::pin::pin!(self.leaves()));
        let setback = loop {
            let update = tokio::select! {
                () = &mut leaves => break Setback::Lost,
                update = call.next() => update,
            };
            match update {
                Update::Progress(words) => bar.set_message(words),
                Update::Card(reason) => break Setback::Declined(format!("It would ask its person first. {reason}")),
                Update::Done(report) => return self.conclude(report).await,
            }
        };
        self.client.interrupt(&call.id).await;
        Err(setback)
    }
}

impl Browser {
    /// Takes back what is still under way.
    pub async fn close(&self) {
        self.client.close().await;
    }

    async fn leaves(&self) {
        let mut online = self.hub.online.clone();
        while online.wait_for(|online| !online).await.is_ok() {
            if timeout(ABSENCE, online.wait_for(|online| *online)).await.is_err() {
                return;
            }
        }
    }

    async fn conclude(&self, report: Report) -> Result<Report, Setback> {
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
            Some(error) if matches!(error.code, Code::OutcomeUnknown | Code::NotConnected) => Err(Setback::Lost),
            Some(error) if result["run"].is_null() => Err(Setback::Declined(error.message.clone())),
            _ => Ok(report),
        }
    }
}

pub async fn gather(address: &Address, prefix: &str) -> Result<Vec<Browser>> {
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
