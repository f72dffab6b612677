//! Stays connected to the broker, and takes over as the embedded one when the command that hosted it ends.

use super::transport::{self, Incoming};
use super::{Address, Hosting};
use crate::logging::OrLog;
use anyhow::{Result, anyhow};
use futures::{SinkExt, StreamExt};
use reenact_agent::parts;
use reenact_agent::wire::MAX_MESSAGE_BYTES;
use reenact_model::time::Timestamp;
use reenact_mqtt::{Event, Link, LinkError, Message, Options, TICK_MS};
use std::collections::VecDeque;
use std::time::{Duration, SystemTime};
use tokio::sync::mpsc;
use tokio::time::{interval, sleep, timeout};

const CONNECT: Duration = Duration::from_secs(10);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

/// Milliseconds since the epoch.
pub fn now() -> Timestamp {
    Timestamp(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64)
}

pub enum News {
    /// Connected again. What was sent or awaited before may have been lost.
    Up,
    Down(String),
    Message(Message),
    /// This many bytes of what was posted have gone, or been dropped.
    Taken(usize),
}

/// What the connection is to do.
pub enum Post {
    Publish {
        topic: String,
        payload: String,
    },
    /// These two may be refused, and no one is told.
    TryToPublish(String),
    TryToSubscribe(String),
}

struct OpenSocket {
    link: Link,
    incoming: Incoming,
    /// Written by a task of its own: a broker that is busy writing to us must not keep us from reading.
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    early: Vec<Message>,
}

pub struct Connection {
    address: Address,
    hosting: Option<Hosting>,
    options: Options,
}

impl OpenSocket {
    async fn open(address: &Address, options: Options) -> Result<Self, LinkError> {
        let (incoming, mut wire) =
            transport::open(&address.url).await.map_err(|error| LinkError::Other(format!("{error:#}")))?;
        let (outgoing, mut unwritten) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(bytes) = unwritten.recv().await {
                wire.send(bytes).await.or_log("could not write to the broker")?;
            }
            wire.close().await.or_log("could not close the connection to the broker")
        });
        let mut line = Self { link: Link::new(options, now().0), incoming, outgoing, early: Vec::new() };
        loop {
            match line.drain() {
                Some(Event::Ready) => return Ok(line),
                Some(Event::Ended(trouble)) => return Err(trouble),
                Some(Event::Message(message)) => line.early.push(message),
                Some(_) => {}
                None => line.link.receive(&line.incoming.next().await.ok_or(LinkError::Version)?, now().0),
            }
        }
    }

    fn drain(&mut self) -> Option<Event> {
        loop {
            match self.link.next_event()? {
                Event::Write(bytes) => _ = self.outgoing.send(bytes),
                other => return Some(other),
            }
        }
    }
}

impl Connection {
    pub fn new(address: Address, hosting: Option<Hosting>, subscriptions: Vec<String>) -> Result<Self> {
        let (client_id, username, password) =
            (format!("reenact-{}", crate::home::random(6)?), address.username.clone(), address.password.clone());
        Ok(Self {
            address,
            hosting,
            options: Options { client_id, username, password, subscriptions, clean: true, ..Options::default() },
        })
    }

    async fn dial(&self) -> Result<OpenSocket> {
        // If another command hosts it already, this fails and that one is joined.
        let hosted = match &self.hosting {
            Some(hosting) => {
                hosting.host().await.or_log("not hosting the broker, so joining the one on its port").is_some()
            }
            None => false,
        };
        let endpoint = self.address.endpoint();
        let dialling = async {
            match OpenSocket::open(&self.address, self.options.clone()).await {
                Err(LinkError::Version) => {
                    log::info!("{endpoint} did not take MQTT 5, so trying 3.1.1");
                    OpenSocket::open(&self.address, Options { legacy: true, ..self.options.clone() }).await
                }
                outcome => outcome,
            }
        };
        let url = &self.address.url;
        let time_limit = if self.hosting.is_some() { CONNECT / 3 } else { CONNECT };
        timeout(time_limit, dialling)
            .await
            .unwrap_or(Err(LinkError::Other(
                "it does not \
            answer"
                    .into(),
            )))
            .inspect(|_| log::info!("connected to the broker at {endpoint}"))
            .inspect_err(|error| log::warn!("could not connect to the broker at {endpoint}: {error:?}"))
            .map_err(|trouble| match (trouble, &self.hosting) {
                (LinkError::Credentials, Some(Hosting { port, .. })) => {
                    anyhow!(
                        "the broker on port {port} has another token. Stop the reenact that runs it, or choose a free \
                    port with --port"
                    )
                }
                (_, Some(Hosting { port, .. })) if !hosted => {
                    anyhow!(
                        "port {port} is in use by another program. Stop that, or choose a free port with --port and \
                    pair again"
                    )
                }
                (LinkError::Credentials, None) => anyhow!(
                    "{url} refused the login. Put it in the URL, or in \
                REENACT_BROKER_USERNAME and REENACT_BROKER_PASSWORD"
                ),
                (LinkError::Quota, _) => {
                    anyhow!("{url} takes no more connections from this login: its quota is used up")
                }
                (LinkError::Version, _) => anyhow!("{url} closed the connection. Check that this port speaks MQTT"),
                (LinkError::Other(reason), _) => anyhow!(
                    "cannot connect to {url}: {}. Check that the broker runs there",
                    reason.trim_end_matches('.')
                ),
            })
    }

    /// Connects, and from then on stays connected. It does what is posted.
    pub async fn start(self, news: mpsc::Sender<News>) -> Result<mpsc::UnboundedSender<Post>> {
        let mut line = Ok(self.dial().await?);
        let (post, mut posted) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let mut wait = Duration::from_millis(100);
            loop {
                let reason = match line {
                    Ok(line) => {
                        wait = Duration::from_millis(100);
                        let reason = carry(line, &mut posted, &news).await?;
                        log::warn!("disconnected: {reason}");
                        reason
                    }
                    Err(error) => format!("{error:#}"),
                };
                news.send(News::Down(reason)).await.ok()?;
                sleep(wait).await;
                wait = (wait * 2).min(LONGEST_RETRY);
                while let Ok(dropped) = posted.try_recv() {
                    let Post::Publish { payload, .. } = dropped else { continue };
                    log::debug!("dropped a message of {} bytes while the broker was away", payload.len());
                    news.send(News::Taken(payload.len())).await.ok()?;
                }
                line = self.dial().await;
            }
            #[expect(unreachable_code, reason = "it gives the block its type")]
            Some(())
        });
        Ok(post)
    }
}

/// Returns why the connection ended, or `None` if no one listens any more.
async fn carry(
    mut line: OpenSocket,
    posted: &mut mpsc::UnboundedReceiver<Post>,
    news: &mpsc::Sender<News>,
) -> Option<String> {
    news.send(News::Up).await.ok()?;
    let mut arrived: VecDeque<Message> = std::mem::take(&mut line.early).into();
    let (mut pieces, mut ticks) =
        (VecDeque::<(String, String)>::new(), interval(Duration::from_millis(TICK_MS.into())));
    let mut tried = None;
    loop {
        while line.link.can_publish()
            && let Some((topic, payload)) = pieces.pop_front()
        {
            line.link.publish(&topic, payload.as_bytes(), false);
        }
        while let Some(event) = arrived.pop_front().map(Event::Message).or_else(|| line.drain()) {
            match event {
                Event::Ended(LinkError::Other(reason)) => return Some(reason),
                Event::Ended(LinkError::Quota) => return Some("the broker's quota is used up".into()),
                Event::Published(packet, _) if tried == Some(packet) => tried = None,
                Event::Ended(_) => return Some("the broker ended the connection".into()),
                Event::Published(_, Some(reason)) => crate::files::complain(&format!(
                    "the broker refused a message: {reason}. Check its access rules and limits."
                )),
                Event::Message(message) => {
                    message.packet.into_iter().for_each(|packet| line.link.acknowledge(packet));
                    news.send(News::Message(message)).await.ok()?;
                }
                _ => {}
            }
        }
        if line.link.can_publish() && !pieces.is_empty() {
            continue;
        }
        tokio::select! {
            bytes = line.incoming.next() => match bytes {
                Some(bytes) => line.link.receive(&bytes, now().0),
                None => return Some("the connection to the broker was lost".into()),
            },
            letter = posted.recv(), if pieces.is_empty() => {
                let (topic, payload) = match letter? {
                    Post::Publish { topic, payload } => (topic, payload),
                    Post::TryToPublish(topic) => {
                        tried = line.link.can_publish().then(|| line.link.publish(&topic, b"{}", false)).flatten();
                        continue;
                    }
                    Post::TryToSubscribe(topic) => {
                        line.link.try_to_subscribe(topic);
                        continue;
                    }
                };
                // A browser's WebSocket and a broker's both take frames of 16 MiB at most, header included.
                let largest = line.link.largest_packet().unwrap_or(usize::MAX).min(MAX_MESSAGE_BYTES / 2);
                let room = largest.saturating_sub(topic.len() + 16);
                pieces.extend(parts::split(&payload, room).into_iter().map(|piece| (topic.clone(), piece)));
                news.send(News::Taken(payload.len())).await.ok()?;
            }
            _ = ticks.tick() => line.link.tick(now().0),
        }
    }
}
