//! An MQTT connection over a WebSocket.

use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use reenact_agent::broker::{Broker, Version};
use reenact_chrome::global::{now, sleep, within};
use reenact_chrome::socket::{self, Socket};
use reenact_mqtt::{Event, Link, LinkError, Message, Options, TICK_MS};

const OPEN_MS: u32 = 10_000;

pub enum Input {
    Socket(socket::Event),
    Tick,
    /// The message with this number is stored.
    Acknowledge(u16),
    /// There may be something to send, or the settings have changed.
    Nudge,
}

pub struct Connection {
    pub link: Link,
    pub inputs: UnboundedSender<Input>,
    /// What the broker had kept, and sent before the subscriptions were confirmed.
    pub early: Vec<Message>,
    socket: Socket,
    received: UnboundedReceiver<Input>,
}

pub fn explain(trouble: LinkError) -> String {
    match trouble {
        LinkError::Credentials => "The broker refused the user name or password.".into(),
        LinkError::Version => "The broker closed the connection. It may not speak this version of MQTT.".into(),
        LinkError::Quota => "The broker ended the connection: this browser is over its quota there.".into(),
        LinkError::Other(sentence) => sentence,
    }
}

impl Connection {
    /// Connects in the version that the settings ask for, or the first that the broker takes.
    pub async fn dial(broker: &Broker, options: Options) -> Result<Self, LinkError> {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let (username, password) = (given(&broker.username), given(&broker.password));
        let options = Options { username, password, legacy: broker.version == Version::V3, ..options };
        match Self::open(&broker.url, options.clone()).await {
            Err(LinkError::Version) if broker.version == Version::Auto => {
                Self::open(&broker.url, Options { legacy: true, ..options }).await
            }
            outcome => outcome,
        }
    }

    /// As `dial`, for a session that outlasts the connection. In 3.1.1 one that starts clean does not, so that only
    /// clears the way for a second.
    pub async fn dial_lasting(broker: &Broker, options: Options) -> Result<Self, LinkError> {
        let mut first = Self::dial(broker, options.clone()).await?;
        if !options.clean || !first.link.is_legacy() {
            return Ok(first);
        }
        first.link.disconnect();
        while first.drain().is_some() {}
        // The broker closes it once it has dropped the session.
        within(1000, async {
            while !matches!(first.received.next().await, Some(Input::Socket(socket::Event::Closed)) | None) {}
        })
        .await;
        drop(first);
        Self::dial(&Broker { version: Version::V3, ..broker.clone() }, Options { clean: false, ..options }).await
    }

    async fn open(url: &str, options: Options) -> Result<Self, LinkError> {
        let (inputs, mut received) = mpsc::unbounded();
        let (from_socket, ticks) = (inputs.clone(), inputs.clone());
        let socket = Socket::open(url, "mqtt", move |event| _ = from_socket.unbounded_send(Input::Socket(event)));
        let socket = socket.map_err(|failure| LinkError::Other(failure.0))?;
        if !matches!(within(OPEN_MS, received.next()).await, Some(Some(Input::Socket(socket::Event::Opened)))) {
            let secure = if url.starts_with("wss") { ", and that Chrome trusts its certificate" } else { "" };
            return Err(LinkError::Other(format!(
                "Could not reach {url}. Check that the broker runs, that this port takes WebSockets{secure}."
            )));
        }
        wasm_bindgen_futures::spawn_local(async move {
            while ticks.unbounded_send(Input::Tick).is_ok() {
                sleep(TICK_MS).await;
            }
        });
        let mut connection = Self { link: Link::new(options, now().0), inputs, early: Vec::new(), socket, received };
        loop {
            match connection.next().await {
                Some(Event::Ready) => return Ok(connection),
                Some(Event::Ended(trouble)) => return Err(trouble),
                Some(Event::Message(message)) => connection.early.push(message),
                _ => {}
            }
        }
    }

    /// Writes what is to be written, up to the link's next other event.
    pub fn drain(&mut self) -> Option<Event> {
        loop {
            match self.link.next_event()? {
                Event::Write(bytes) => self.socket.send(&bytes),
                other => return Some(other),
            }
        }
    }

    /// The next event, or `None` after an input that brought none.
    pub async fn next(&mut self) -> Option<Event> {
        if let Some(event) = self.drain() {
            return Some(event);
        }
        match self.received.next().await? {
            Input::Socket(socket::Event::Data(bytes)) => self.link.receive(&bytes, now().0),
            Input::Socket(_) if !self.link.is_accepted() => return Some(Event::Ended(LinkError::Version)),
            Input::Socket(_) => {
                return Some(Event::Ended(LinkError::Other("The connection to the broker was lost.".into())));
            }
            Input::Tick => self.link.tick(now().0),
            Input::Acknowledge(packet) => self.link.acknowledge(packet),
            Input::Nudge => {}
        }
        self.drain()
    }
}
