//! The broker: where it is, hosting the embedded one, and staying connected.

pub mod connection;
mod embedded;
mod transport;

use anyhow::{Context, Result, bail};
pub use embedded::{Hosting, host_private};
use reenact_agent::broker::Broker;
use url::Url;

#[derive(Clone)]
pub struct Address {
    /// Without the login, so that it can be shown.
    url: Url,
    username: Option<String>,
    password: Option<String>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        let mut url = Url::parse(text)
            .ok()
            .filter(Url::has_host)
            .context("--broker must be a URL, such as ws://localhost:9001")?;
        if !["ws", "wss", "mqtt", "mqtts"].contains(&url.scheme()) {
            bail!("--broker must start with ws://, wss://, mqtt:// or mqtts://");
        }
        let given = |part: &str, variable: &str| {
            let decoded =
                url::form_urlencoded::parse(format!("={}", part.replace('+', "%2B").replace('&', "%26")).as_bytes())
                    .map(|(_, text)| text.into_owned())
                    .next();
            decoded.filter(|text| !text.is_empty()).or_else(|| std::env::var(variable).ok())
        };
        let (username, password) = (
            given(url.username(), "REENACT_BROKER_USERNAME"),
            given(url.password().unwrap_or_default(), "REENACT_BROKER_PASSWORD"),
        );
        _ = (url.set_username(""), url.set_password(None));
        Ok(Self { url, username, password })
    }

    /// For the log. A path or query may hold a key.
    fn endpoint(&self) -> &str {
        &self.url[..url::Position::BeforePath]
    }

    /// The same, as the extension's settings.
    pub fn settings(&self) -> Broker {
        Broker {
            enabled: true,
            url: self.url.to_string(),
            username: self.username.clone(),
            password: self.password.clone(),
            ..Broker::default()
        }
    }
}
