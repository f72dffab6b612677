//! How a command gets to a browser: which broker, and whether it starts a Chrome of its own.

use crate::broker::{self, Address, Hosting};
use crate::chrome::{self, Chrome};
use crate::home::{self, Home};
use crate::live::{Hub, relay};
use anyhow::{Context, Result, bail};
use clap::Args;
use reenact_agent::broker::{Broker, DEFAULT_PREFIX};
use reenact_agent::policy::Policy;
use reenact_api::settings::Settings;
use reenact_model::storage_state::StorageState;
use serde_json::json;
use std::path::{Path, PathBuf};

const FIRST_PORT: u16 = 9471;

#[derive(Args)]
pub struct Options {
    /// Use this broker, not the embedded one: ws://, wss://, mqtt:// or mqtts://. A login goes in the URL, or in
    /// REENACT_BROKER_USERNAME and REENACT_BROKER_PASSWORD
    #[arg(long, value_name = "URL")]
    broker: Option<String>,
    /// The embedded broker's port. It is remembered; after a change, pair again
    #[arg(long, conflicts_with = "broker", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// The topic prefix in the browser's settings
    #[arg(long, default_value = DEFAULT_PREFIX)]
    prefix: String,
    /// The client id in the browser's settings. Without it, the one browser that is online is used
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Start a paired Chrome on a fresh profile
    #[arg(long)]
    launch: bool,
    /// Without a window. What would need a person's approval is refused
    #[arg(long, requires = "launch")]
    headless: bool,
    /// A JSON file with fields of execution_policy, for the launched Chrome
    #[arg(long, value_name = "FILE", requires = "launch")]
    policy: Option<PathBuf>,
    /// Give the launched Chrome the cookies and local storage in this Playwright storage state
    #[arg(long, value_name = "FILE", requires = "launch")]
    storage_state: Option<PathBuf>,
    #[command(flatten)]
    chrome: chrome::Choice,
}

/// The options with their files read, and their faults found.
pub struct Launch {
    options: Options,
    pub policy: Policy,
    state: Option<StorageState>,
    executable: Option<PathBuf>,
}

const NO_DISPLAY: &str = "There is no display, so the browser is headless, and what takes a person's approval is refused. \
    For a window, pass DISPLAY or WAYLAND_DISPLAY on to reenact.";

impl Options {
    /// Returns what it has said, if it did. An MCP client does not pass the display on to its servers.
    pub fn go_headless_without_display(&mut self) -> Option<&'static str> {
        let has_display = ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()));
        if !self.launch || self.headless || has_display || !cfg!(target_os = "linux") {
            return None;
        }
        self.headless = true;
        crate::files::warn(&[NO_DISPLAY.to_owned()]);
        Some(NO_DISPLAY)
    }

    pub fn check(self) -> Result<Launch> {
        let policy = Policy { is_disposable: self.headless, ..policy(self.policy.as_deref(), self.headless)? };
        let state = self.storage_state.as_deref().map(chrome::read_storage_state).transpose()?;
        let executable = self.launch.then(|| self.chrome.find()).transpose()?;
        Ok(Launch { options: self, policy, state, executable })
    }
}

pub struct BrowserConnection {
    pub hub: Hub,
    /// The settings that pair a browser, if the broker is one that a browser can reach.
    pub pairing: Option<Broker>,
    chrome: Option<Chrome>,
}

fn policy(file: Option<&Path>, headless: bool) -> Result<Policy> {
    let fresh = Policy { unattended: headless, ..Policy::for_fresh_profile() };
    let Some(file) = file else { return Ok(fresh) };
    let mut given = crate::files::read_json(file)?;
    let fields = given.get_mut("execution_policy").map(serde_json::Value::take).unwrap_or(given);
    // A misspelt field would leave the open default in force.
    let known = json!(Policy { unattended: true, ..Policy::default() });
    if let Some(name) = fields.as_object().into_iter().flat_map(|all| all.keys()).find(|name| known.get(name).is_none())
    {
        bail!("{}: {name} is not a field of execution_policy", file.display());
    }
    let changes = [("execution_policy".to_owned(), fields)].into_iter().collect();
    let settings = Settings { execution_policy: fresh, ..Settings::default() }
        .with(&changes)
        .with_context(|| file.display().to_string())?;
    Ok(Policy { unattended: headless || settings.execution_policy.unattended, ..settings.execution_policy })
}

/// The embedded broker that the person's browser is paired with.
fn lasting_broker(port: Option<u16>) -> Result<(Address, Hosting)> {
    let home = Home::open()?;
    let is_free = |port: &u16| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok();
    let first = || Ok(port.or_else(|| (FIRST_PORT..FIRST_PORT + 100).find(is_free)).unwrap_or(FIRST_PORT).to_string());
    let stored = || {
        home.setting("port", first)?
            .parse()
            .with_context(|| format!("{} does not hold a port", home.path("port").display()))
    };
    let hosting = Hosting { port: port.map_or_else(stored, Ok)?, token: home.token()? };
    Ok((hosting.address()?, hosting))
}

impl BrowserConnection {
    /// With `shared`, a launched Chrome is on the lasting broker, where other commands find it.
    pub async fn open(mut options: Options, shared: bool) -> Result<Self> {
        options.go_headless_without_display();
        Self::start(options.check()?, shared).await
    }

    pub async fn start(Launch { options, policy, state, executable }: Launch, shared: bool) -> Result<Self> {
        let (address, hosting) = match &options.broker {
            Some(url) => (Address::parse(url)?, None),
            None if options.launch && !shared && options.port.is_none() => (broker::host_private().await?, None),
            None => lasting_broker(options.port).map(|(address, hosting)| (address, Some(hosting)))?,
        };
        let made_up = || {
            Ok::<_, anyhow::Error>(format!(
                "{}{}",
                if shared { relay::SERVED } else { relay::LAUNCHED },
                home::random(4)?
            ))
        };
        let client_id = options.client_id.map(Ok).or_else(|| options.launch.then(made_up)).transpose()?;
        let settings = Broker {
            prefix: options.prefix,
            client_id: client_id.clone().unwrap_or(Broker::default().client_id),
            ..address.settings()
        };
        settings.check_topics()?;
        if executable.is_some() && settings.check().is_err() {
            bail!("--launch needs a ws:// or wss:// broker, since a browser reaches one by WebSocket");
        }
        let hub = Hub::start(address, hosting, &settings.prefix, client_id).await?;
        if let Some(port) = options.port {
            Home::open()?.write("port", &format!("{port}\n"))?;
        }
        let chrome = match executable {
            Some(executable) => {
                Some(Chrome::paired(&executable, options.headless, &settings, &policy, state.as_ref(), &hub).await?)
            }
            None => None,
        };
        // The person's own browser must not take the launched one's id.
        let own =
            if chrome.is_some() { Broker { client_id: Broker::default().client_id, ..settings } } else { settings };
        Ok(Self { hub, pairing: Some(own).filter(|settings| settings.check().is_ok()), chrome })
    }

    /// Does the work, unless the launched Chrome ends first.
    pub async fn during(mut self, work: impl Future<Output = Result<i32>>) -> Result<i32> {
        match &mut self.chrome {
            Some(chrome) => tokio::select! { outcome = work => outcome, ended = chrome.ended() => Err(ended) },
            None => work.await,
        }
    }
}
