//! One tool call's way to the browser and to its client. It may take several commands.

use super::workspace::Workspace;
use crate::live::{Client, Update};
use anyhow::{Context, Result, anyhow, bail};
use reenact_agent::wire::Report;
use rmcp::{Peer, RoleServer};
use serde_json::Value;
use std::time::Duration;
use tokio::sync::watch;

const ROOTS_TIMEOUT: Duration = Duration::from_secs(5);

/// `None` while it starts; then its session, or why there is none.
pub type Browser = watch::Receiver<Option<Result<Client, String>>>;

pub struct Caller {
    pub browser: Browser,
    pub peer: Peer<RoleServer>,
    /// What it is doing, in words.
    pub state: watch::Sender<String>,
    pub cancelled: watch::Receiver<bool>,
}

impl Caller {
    pub async fn call(&self, command: &str, arguments: Value) -> Result<Report> {
        let started = self.browser.clone().wait_for(Option::is_some).await?.clone();
        let client =
            started.context("no browser has started")?.map_err(|reason| anyhow!("there is no browser: {reason}"))?;
        let mut cancelled = self.cancelled.clone();
        if *cancelled.borrow_and_update() {
            bail!("Cancelled.");
        }
        let mut call = client.call(command, arguments).await;
        loop {
            let update = tokio::select! {
                Ok(()) = cancelled.changed() => {
                    client.interrupt(&call.id).await;
                    continue;
                }
                update = call.next() => update,
            };
            self.state.send_replace(match update {
                Update::Done(report) => return Ok(report),
                Update::Card(reason) => format!("Waiting for the person to answer a card in the browser. {reason}"),
                Update::Progress(words) => words,
            });
        }
    }

    /// The folders that the call's paths must be in.
    #[expect(deprecated, reason = "clients of the protocol's earlier versions name their folders this way")]
    pub async fn workspace(&self) -> Result<Workspace> {
        let has_roots = self.peer.peer_info().is_some_and(|client| client.capabilities.roots.is_some());
        let listed =
            if has_roots { tokio::time::timeout(ROOTS_TIMEOUT, self.peer.list_roots()).await.ok() } else { None };
        let roots = listed.and_then(Result::ok).map(|listed| listed.roots).unwrap_or_default();
        Workspace::new(
            ".".as_ref(),
            roots.iter().filter_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok()),
        )
    }
}
