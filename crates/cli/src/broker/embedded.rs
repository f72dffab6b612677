//! The embedded broker: on loopback, in memory, and for those who have the token.

use super::Address;
use crate::home;
use crate::logging::OrLog;
use anyhow::{Context, Result};
use futures::future::{BoxFuture, FutureExt, ready};
use mqtt5::broker::auth::{AuthProvider, AuthResult};
use mqtt5::broker::config::{StorageBackend, StorageConfig, WebSocketConfig};
use mqtt5::broker::{BrokerConfig, MqttBroker};
use mqtt5::packet::connect::ConnectPacket;
use mqtt5::protocol::v5::reason_codes::ReasonCode;
use reenact_agent::wire::MAX_MESSAGE_BYTES;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

/// An embedded broker that this command runs if no other does.
#[derive(Clone)]
pub struct Hosting {
    pub port: u16,
    pub token: String,
}

struct Token(String);

impl AuthProvider for Token {
    fn authenticate<'a>(
        &'a self,
        connect: &'a ConnectPacket,
        _: SocketAddr,
    ) -> BoxFuture<'a, mqtt5::Result<AuthResult>> {
        let admitted = connect.password.as_deref().is_some_and(|given| home::is_token(given, &self.0));
        ready(Ok(if admitted { AuthResult::success() } else { AuthResult::fail(ReasonCode::BadUsernameOrPassword) }))
            .boxed()
    }

    fn authorize_publish<'a>(&'a self, _: &str, _: Option<&'a str>, _: &'a str) -> BoxFuture<'a, bool> {
        ready(true).boxed()
    }

    fn authorize_subscribe<'a>(&'a self, _: &str, _: Option<&'a str>, _: &'a str) -> BoxFuture<'a, bool> {
        ready(true).boxed()
    }
}

impl Hosting {
    pub fn address(&self) -> Result<Address> {
        let url = format!("ws://127.0.0.1:{}/mqtt", self.port).parse()?;
        Ok(Address { url, username: Some("reenact".into()), password: Some(self.token.clone()) })
    }

    /// Starts the broker, which runs until the command ends, and returns its port. It fails if the port is taken.
    pub async fn host(&self) -> Result<u16> {
        let loopback = |port| vec![SocketAddr::from((Ipv4Addr::LOCALHOST, port))];
        let configuration = BrokerConfig {
            // It insists on a plain listener too.
            bind_addresses: loopback(0),
            websocket_config: Some(WebSocketConfig::new().with_bind_addresses(loopback(self.port))),
            storage_config: StorageConfig {
                backend: StorageBackend::Memory,
                cleanup_interval: Duration::from_secs(60),
                ..StorageConfig::default()
            },
            session_expiry_interval: Duration::from_secs(reenact_mqtt::SESSION_S.into()),
            max_packet_size: MAX_MESSAGE_BYTES + 4096,
            max_clients: 200,
            sys_topics_enabled: false,
            ..BrokerConfig::default()
        };
        let mut broker =
            MqttBroker::with_config(configuration).await?.with_auth_provider(Arc::new(Token(self.token.clone())));
        let port = broker.ws_local_addr().context("the port is taken")?.port();
        log::info!("hosting the broker on port {port}");
        tokio::spawn(async move { broker.run().await.or_log("the embedded broker has stopped") });
        Ok(port)
    }
}

/// A broker for this command and its own Chrome alone.
pub async fn host_private() -> Result<Address> {
    let hosting = Hosting { port: 0, token: home::random(24)? };
    Hosting { port: hosting.host().await.context("cannot start the embedded broker")?, ..hosting }.address()
}
