//! The `mqtt` settings, and the pairing string that carries them in one paste.

use crate::wire::is_topic_level;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reenact_model::{Code, Error};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

const PAIRING: &str = "reenact:";
pub const DEFAULT_PREFIX: &str = "robotcorder";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Version {
    /// 5, or 3.1.1 if the broker turns that down.
    #[default]
    #[serde(rename = "auto")]
    Auto,
    #[serde(rename = "5")]
    V5,
    #[serde(rename = "3.1.1")]
    V3,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Broker {
    pub enabled: bool,
    pub url: String,
    pub client_id: String,
    pub prefix: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
    /// A password or a token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    pub version: Version,
    /// The broker's packet size, if it does not announce one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_packet_bytes: Option<u32>,
}

impl Default for Broker {
    fn default() -> Self {
        Self {
            enabled: false,
            url: String::new(),
            client_id: "browser".into(),
            prefix: DEFAULT_PREFIX.into(),
            username: None,
            password: None,
            version: Version::Auto,
            max_packet_bytes: None,
        }
    }
}

impl std::fmt::Debug for Broker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Broker({} {})", self.url, self.root())
    }
}

impl Broker {
    /// What all topics start with.
    pub fn root(&self) -> String {
        format!("{}/{}/", self.prefix, self.client_id)
    }

    /// The id that the broker knows the connection by. A broker allows one connection for each, whatever its topics.
    pub fn connection_id(&self) -> String {
        match self.client_id == Self::default().client_id && self.prefix != DEFAULT_PREFIX {
            true => format!("{}-{:08x}", self.client_id, reenact_model::text::hash(&self.prefix)),
            false => self.client_id.clone(),
        }
    }

    pub fn check_topics(&self) -> Result<(), Error> {
        let invalid = |message: &str| Err(Error::new(Code::InvalidRequest, message));
        if !is_topic_level(&self.client_id) {
            return invalid("The client id must not be empty, and cannot hold /, + or #.");
        }
        if !self.prefix.split('/').all(is_topic_level) || self.prefix.starts_with('$') || self.prefix.len() > 200 {
            return invalid("The topic prefix must be a topic without + or #, such as robotcorder or robotcorder/v1.");
        }
        Ok(())
    }

    pub fn check(&self) -> Result<(), Error> {
        let invalid = |message: &str| Err(Error::new(Code::InvalidRequest, message));
        match Url::parse(&self.url) {
            _ if self.url.is_empty() && !self.enabled => {}
            Ok(url) if !url.username().is_empty() || url.password().is_some() => {
                return invalid("Put the user name and password in their own fields, not in the broker URL.");
            }
            Ok(url) if matches!(url.scheme(), "ws" | "wss") => {}
            _ => {
                return invalid(
                    "The broker URL must start with ws:// or wss://: a browser reaches a broker by WebSocket.",
                );
            }
        }
        if self.max_packet_bytes.is_some_and(|bytes| bytes < 1024) {
            return invalid("The broker's packet size must be at least 1024 bytes.");
        }
        self.check_topics()
    }

    /// Whether others on the network could read the connection.
    pub fn is_exposed(&self) -> bool {
        Url::parse(&self.url).is_ok_and(|url| url.scheme() == "ws") && !self.is_local()
    }

    pub fn is_local(&self) -> bool {
        Url::parse(&self.url).is_ok_and(|url| match url.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => true,
        })
    }

    pub fn pairing(&self) -> String {
        format!("{PAIRING}{}", URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).unwrap_or_default()))
    }

    pub fn from_pairing(text: &str) -> Result<Self, Error> {
        // A terminal may have wrapped it.
        let text: String = text.split_whitespace().collect();
        let json = text.strip_prefix(PAIRING).and_then(|code| URL_SAFE_NO_PAD.decode(code).ok());
        let unreadable = || {
            Error::new(
                Code::InvalidRequest,
                "That is not a whole pairing string. It starts with reenact: and `reenact serve` prints it.",
            )
        };
        let broker: Self = json.and_then(|json| serde_json::from_slice(&json).ok()).ok_or_else(unreadable)?;
        broker.check().map(|()| broker)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(url: &str) -> Broker {
        Broker { enabled: true, url: url.into(), password: Some("t0ken".into()), ..Broker::default() }
    }

    #[test]
    fn only_a_plain_connection_to_another_machine_is_exposed() {
        let urls = ["ws://localhost:1", "ws://127.0.0.2", "ws://[::1]:9", "wss://broker.test", "ws://127.0.0.1.test"];
        assert_eq!(urls.map(|url| at(url).is_exposed()), [false, false, false, false, true]);
    }

    #[test]
    fn a_pairing_string_carries_the_settings() {
        let broker = at("ws://127.0.0.1:9001");
        assert_eq!(Broker::from_pairing(&format!(" {}\n", broker.pairing())).unwrap(), broker);
        assert!(Broker::from_pairing(&broker.pairing()[..40]).is_err());
        assert!(at("mqtt://broker.test").check().unwrap_err().message.contains("ws://"));
        assert!(Broker { client_id: "a/#".into(), ..broker }.check().is_err());
    }
}
