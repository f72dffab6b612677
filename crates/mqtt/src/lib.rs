//! One MQTT connection in version 5 or 3.1.1, with QoS 1. It takes bytes and the time, and gives events.

mod packets;

use mqtt_protocol_core::mqtt::common::Cursor;
use mqtt_protocol_core::mqtt::connection::{Event as Core, role};
use mqtt_protocol_core::mqtt::packet::{GenericPacketTrait, Packet, Property};
use mqtt_protocol_core::mqtt::result_code::MqttError;
use mqtt_protocol_core::mqtt::{Connection, Version};
use std::collections::VecDeque;

/// A message this often also keeps a service worker alive.
const KEEP_ALIVE_S: u16 = 20;
const PING_AFTER_MS: f64 = 15_000.0;
/// A broker may ask for a ping every two seconds.
pub const TICK_MS: u32 = 1000;
const DEAD_AFTER_MS: f64 = 50_000.0;
const CONNECT_MS: f64 = 10_000.0;
const MOST_IN_FLIGHT: usize = 64;
/// How long the broker keeps messages for a client that is away.
pub const SESSION_S: u32 = 300;

#[derive(Clone, Default)]
pub struct Options {
    pub client_id: String,
    pub username: Option<String>,
    pub password: Option<String>,
    /// Speak 3.1.1.
    pub legacy: bool,
    /// Drop what the broker has kept for this client.
    pub clean: bool,
    /// A topic and a payload, retained, for the broker to publish if the connection breaks.
    pub will: Option<(String, String)>,
    pub subscriptions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub topic: String,
    pub payload: Vec<u8>,
    pub retained: bool,
    /// To `acknowledge` once the message is safe.
    pub packet: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    Credentials,
    /// The broker does not speak this version.
    Version,
    /// The broker has ended the connection because this client sent too much, or too fast.
    Quota,
    /// A sentence.
    Other(String),
}

/// Why a broker would not take a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    NotAuthorized,
    Quota,
    /// The reason's name in the standard.
    Other(String),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::NotAuthorized => "NotAuthorized",
            Self::Quota => "its quota is used up",
            Self::Other(name) => name,
        })
    }
}

const NO_RETAIN: &str =
    "The broker keeps no retained messages, which Reenact needs for its status. Turn them on there.";
const NO_QOS_1: &str = "The broker does not deliver with QoS 1, so commands could be lost. Allow QoS 1 there.";

/// What a reason code of version 5 means for the whole connection, where that can be said plainly.
fn known_trouble(code: u8) -> Option<LinkError> {
    Some(match code {
        0x8e => {
            LinkError::Other("Another client has connected with the same client id. Give each browser its own.".into())
        }
        0x96 | 0x97 => LinkError::Quota,
        0x9a => LinkError::Other(NO_RETAIN.into()),
        0x9b => LinkError::Other(NO_QOS_1.into()),
        _ => return None,
    })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Write(Vec<u8>),
    /// Connected and subscribed.
    Ready,
    Message(Message),
    /// The broker has answered a `publish`: with its reason, if it would not take it.
    Published(u16, Option<Refusal>),
    /// The connection is over, and its socket is to be closed.
    Ended(LinkError),
}

pub struct Link {
    connection: Connection<role::Client>,
    options: Options,
    events: VecDeque<Event>,
    /// The broker has accepted the connection, and then the subscriptions.
    accepted: bool,
    ready: bool,
    in_flight: usize,
    largest_packet: Option<usize>,
    ping_after_ms: f64,
    /// The subscriptions that the connection does without if they are refused, and that are not answered yet.
    optional_pending: usize,
    heard: f64,
    pinged: f64,
}

impl Link {
    /// Starts on a socket that has just opened.
    pub fn new(options: Options, now: f64) -> Self {
        let connection = Connection::new(if options.legacy { Version::V3_1_1 } else { Version::V5_0 });
        let events = VecDeque::new();
        let (accepted, ready, in_flight, largest_packet) = (false, false, 0, None);
        let mut link = Self {
            connection,
            options,
            events,
            accepted,
            ready,
            in_flight,
            largest_packet,
            ping_after_ms: PING_AFTER_MS,
            optional_pending: 0,
            heard: now,
            pinged: now,
        };
        link.send(packets::connect(&link.options));
        link
    }

    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    pub fn is_accepted(&self) -> bool {
        self.accepted
    }

    pub fn is_ready(&self) -> bool {
        self.ready
    }

    /// The broker's packet size, if it announced one.
    pub fn largest_packet(&self) -> Option<usize> {
        self.largest_packet
    }

    pub fn receive(&mut self, bytes: &[u8], now: f64) {
        self.heard = now;
        let mut cursor = Cursor::new(bytes);
        while (cursor.position() as usize) < bytes.len() && !matches!(self.events.back(), Some(Event::Ended(_))) {
            let events = self.connection.recv(&mut cursor);
            self.take(events);
        }
    }

    /// To be called every `TICK_MS`.
    pub fn tick(&mut self, now: f64) {
        if now - self.heard > if self.ready { DEAD_AFTER_MS } else { CONNECT_MS } {
            self.end(LinkError::Other("The broker does not answer.".into()));
        } else if self.ready && now - self.pinged >= self.ping_after_ms {
            self.pinged = now;
            self.send(packets::ping(self.options.legacy));
        }
    }

    pub fn can_publish(&self) -> bool {
        self.ready
            && self.in_flight < MOST_IN_FLIGHT
            && self.connection.get_receive_maximum_vacancy_for_send() != Some(0)
    }

    /// Returns the number that `Event::Published` will have. Only while `can_publish`.
    pub fn publish(&mut self, topic: &str, payload: &[u8], retain: bool) -> Option<u16> {
        let packet = self.connection.acquire_packet_id().ok()?;
        self.in_flight += 1;
        self.send(packets::publish(self.options.legacy, packet, topic, payload, retain));
        Some(packet)
    }

    /// Subscribes to one more topic, if the broker allows that. Only once it is ready.
    pub fn try_to_subscribe(&mut self, topic: String) {
        self.optional_pending += 1;
        let packet = self.connection.acquire_packet_id();
        self.send(packet.and_then(|packet| packets::subscribe(self.options.legacy, &[topic], packet)));
    }

    /// Some brokers refuse a subscription by ending the connection.
    pub fn is_trying_to_subscribe(&self) -> bool {
        self.optional_pending > 0
    }

    pub fn is_legacy(&self) -> bool {
        self.options.legacy
    }

    pub fn acknowledge(&mut self, packet: u16) {
        self.send(packets::acknowledge(self.options.legacy, packet));
    }

    /// Says goodbye, so that the broker does not publish the will.
    pub fn disconnect(&mut self) {
        self.send(packets::disconnect(self.options.legacy));
    }

    fn end(&mut self, trouble: LinkError) {
        self.ready = false;
        if !self.events.iter().any(|event| matches!(event, Event::Ended(_))) {
            self.events.push_back(Event::Ended(trouble));
        }
    }

    fn send(&mut self, packet: Result<Packet, MqttError>) {
        let events = packet.map_or_else(|error| vec![Core::NotifyError(error)], |packet| self.connection.send(packet));
        self.take(events);
    }

    fn take(&mut self, events: Vec<Core>) {
        let mut closes = false;
        for event in events {
            match event {
                Core::RequestSendPacket { packet, .. } => {
                    self.events.push_back(Event::Write(packet.to_continuous_buffer()))
                }
                Core::NotifyPacketReceived(packet) => self.packet(packet),
                // A 3.1.1 broker answers version 5 in its own format.
                Core::NotifyError(_) if !self.accepted && !self.options.legacy => self.end(LinkError::Version),
                Core::NotifyError(error) => self.end(LinkError::Other(format!("The MQTT exchange failed: {error:?}."))),
                Core::RequestClose => closes = true,
                _ => {}
            }
        }
        if closes {
            self.end(LinkError::Other("The connection was closed.".into()));
        }
    }

    fn packet(&mut self, packet: Packet) {
        match packet {
            Packet::V5_0Connack(reply) => {
                for property in reply.props() {
                    match property {
                        Property::MaximumPacketSize(size) => self.largest_packet = Some(size.val() as usize),
                        Property::ServerKeepAlive(seconds) if seconds.val() > 0 => {
                            self.ping_after_ms = PING_AFTER_MS.min(f64::from(seconds.val()) * 500.0);
                        }
                        Property::RetainAvailable(available) if available.val() == 0 && self.options.will.is_some() => {
                            return self.end(LinkError::Other(NO_RETAIN.into()));
                        }
                        Property::MaximumQos(most) if most.val() == 0 => {
                            return self.end(LinkError::Other(NO_QOS_1.into()));
                        }
                        _ => {}
                    }
                }
                self.connected(reply.reason_code() as u8, format!("{:?}", reply.reason_code()));
            }
            Packet::V3_1_1Connack(reply) => {
                self.connected(reply.return_code() as u8, format!("{:?}", reply.return_code()))
            }
            Packet::V5_0Suback(reply) => {
                self.subscribed(reply.reason_codes().into_iter().map(|code| code as u8).collect())
            }
            Packet::V3_1_1Suback(reply) => {
                self.subscribed(reply.return_codes().into_iter().map(|code| code as u8).collect())
            }
            Packet::V5_0Publish(sent) => {
                self.message(sent.topic_name(), sent.payload().as_slice(), sent.retain(), sent.packet_id())
            }
            Packet::V3_1_1Publish(sent) => {
                self.message(sent.topic_name(), sent.payload().as_slice(), sent.retain(), sent.packet_id())
            }
            Packet::V5_0Puback(reply) => {
                let refusal = reply.reason_code().filter(|code| *code as u8 >= 0x80);
                self.published(
                    reply.packet_id(),
                    refusal.map(|code| match code as u8 {
                        0x87 => Refusal::NotAuthorized,
                        0x97 => Refusal::Quota,
                        _ => Refusal::Other(format!("{code:?}")),
                    }),
                );
            }
            Packet::V3_1_1Puback(reply) => self.published(reply.packet_id(), None),
            Packet::V5_0Disconnect(notice) => {
                let name = notice.reason_code().map(|code| format!(": {code:?}")).unwrap_or_default();
                let known = notice.reason_code().and_then(|code| known_trouble(code as u8));
                self.end(known.unwrap_or_else(|| LinkError::Other(format!("The broker ended the connection{name}."))));
            }
            _ => {}
        }
    }

    fn connected(&mut self, code: u8, name: String) {
        match code {
            0 if self.options.subscriptions.is_empty() => {
                self.accepted = true;
                self.subscribed(Vec::new());
            }
            0 => {
                self.accepted = true;
                let packet = self.connection.acquire_packet_id();
                self.send(
                    packet.and_then(|packet| {
                        packets::subscribe(self.options.legacy, &self.options.subscriptions, packet)
                    }),
                );
            }
            0x01 | 0x84 => self.end(LinkError::Version),
            0x04 | 0x05 | 0x86 | 0x87 => self.end(LinkError::Credentials),
            _ => self.end(
                known_trouble(code).unwrap_or(LinkError::Other(format!("The broker refused the connection: {name}."))),
            ),
        }
    }

    /// Each code is the QoS that was granted, or a refusal.
    fn subscribed(&mut self, codes: Vec<u8>) {
        if self.ready {
            self.optional_pending = self.optional_pending.saturating_sub(1);
            return;
        } else if codes.contains(&0) {
            return self.end(LinkError::Other(NO_QOS_1.into()));
        }
        let refused = codes.iter().position(|code| *code >= 0x80);
        if let Some(topic) = refused.and_then(|at| self.options.subscriptions.get(at)) {
            return self.end(LinkError::Other(format!("The broker does not let this user subscribe to {topic}.")));
        }
        self.ready = true;
        self.events.push_back(Event::Ready);
    }

    fn message(&mut self, topic: &str, payload: &[u8], retained: bool, packet: Option<u16>) {
        self.events.push_back(Event::Message(Message {
            topic: topic.into(),
            payload: payload.into(),
            retained,
            packet,
        }));
    }

    fn published(&mut self, packet: u16, refusal: Option<Refusal>) {
        self.in_flight = self.in_flight.saturating_sub(1);
        self.events.push_back(Event::Published(packet, refusal));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answered(legacy: bool, bytes: &[u8]) -> (Link, Vec<Event>) {
        let mut link = Link::new(Options { client_id: "c".into(), legacy, clean: true, ..Options::default() }, 0.0);
        assert!(matches!(link.next_event(), Some(Event::Write(_))));
        bytes.iter().for_each(|byte| link.receive(&[*byte], 1.0));
        let events =
            std::iter::from_fn(|| link.next_event()).filter(|event| !matches!(event, Event::Write(_))).collect();
        (link, events)
    }

    #[test]
    fn a_refusal_says_why() {
        assert_eq!(answered(false, &[0x20, 3, 0, 0x86, 0]).1, [Event::Ended(LinkError::Credentials)]);
        assert_eq!(answered(true, &[0x20, 2, 0, 5]).1, [Event::Ended(LinkError::Credentials)]);
        assert_eq!(answered(false, &[0x20, 2, 0, 1]).1, [Event::Ended(LinkError::Version)]);
    }

    #[test]
    fn it_heeds_what_the_broker_says_of_itself() {
        let (mut link, _) = answered(false, &[0x20, 6, 0, 0, 3, 0x13, 0, 4]);
        link.tick(2500.0);
        assert_eq!(link.next_event(), Some(Event::Write(vec![0xc0, 0])));
        assert_eq!(answered(false, &[0x20, 5, 0, 0, 2, 0x24, 0]).1, [Event::Ended(LinkError::Other(NO_QOS_1.into()))]);
        assert_eq!(answered(false, &[0x20, 3, 0, 0x9a, 0]).1, [Event::Ended(LinkError::Other(NO_RETAIN.into()))]);
        let packet = link.publish("a", b"b", false).unwrap();
        link.receive(&[0x40, 3, 0, packet as u8, 0x97], 3000.0);
        assert_eq!(link.events.pop_back(), Some(Event::Published(packet, Some(Refusal::Quota))));
    }

    #[test]
    fn it_pings_and_gives_up_on_a_silent_broker() {
        let (mut link, events) = answered(false, &[0x20, 8, 0, 0, 5, 0x27, 0, 0, 4, 0]);
        assert_eq!((events, link.largest_packet()), (vec![Event::Ready], Some(1024)));
        link.tick(16_000.0);
        assert_eq!(link.next_event(), Some(Event::Write(vec![0xc0, 0])));
        link.tick(51_000.0);
        assert!(matches!(link.next_event(), Some(Event::Ended(_))));
    }
}
