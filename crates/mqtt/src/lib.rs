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
    /// A sentence.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Write(Vec<u8>),
    /// Connected and subscribed.
    Ready,
    Message(Message),
    /// The broker has answered a `publish`: with its reason, if it would not take it.
    Published(u16, Option<String>),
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
    heard: f64,
    pinged: f64,
}

impl Link {
    /// Starts on a socket that has just opened.
    pub fn new(options: Options, now: f64) -> Self {
        let connection = Connection::new(if options.legacy { Version::V3_1_1 } else { Version::V5_0 });
        let events = VecDeque::new();
        let (accepted, ready, in_flight, largest_packet) = (false, false, 0, None);
        let mut link =
            Self { connection, options, events, accepted, ready, in_flight, largest_packet, heard: now, pinged: now };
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

    /// To be called every few seconds.
    pub fn tick(&mut self, now: f64) {
        if now - self.heard > if self.ready { DEAD_AFTER_MS } else { CONNECT_MS } {
            self.end(LinkError::Other("The broker does not answer.".into()));
        } else if self.ready && now - self.pinged >= PING_AFTER_MS {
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
                let size = |property: &Property| {
                    if let Property::MaximumPacketSize(size) = property { Some(size.val() as usize) } else { None }
                };
                self.largest_packet = reply.props().iter().find_map(size);
                self.connected(reply.reason_code() as u8, format!("{:?}", reply.reason_code()));
            }
            Packet::V3_1_1Connack(reply) => {
                self.connected(reply.return_code() as u8, format!("{:?}", reply.return_code()))
            }
            Packet::V5_0Suback(reply) => {
                self.subscribed(reply.reason_codes().into_iter().position(|code| code as u8 >= 0x80))
            }
            Packet::V3_1_1Suback(reply) => {
                self.subscribed(reply.return_codes().into_iter().position(|code| code as u8 >= 0x80))
            }
            Packet::V5_0Publish(sent) => {
                self.message(sent.topic_name(), sent.payload().as_slice(), sent.retain(), sent.packet_id())
            }
            Packet::V3_1_1Publish(sent) => {
                self.message(sent.topic_name(), sent.payload().as_slice(), sent.retain(), sent.packet_id())
            }
            Packet::V5_0Puback(reply) => {
                let refusal = reply.reason_code().filter(|code| *code as u8 >= 0x80);
                self.published(reply.packet_id(), refusal.map(|code| format!("{code:?}")));
            }
            Packet::V3_1_1Puback(reply) => self.published(reply.packet_id(), None),
            Packet::V5_0Disconnect(notice) => self.end(LinkError::Other(match notice.reason_code() {
                Some(code) if code as u8 == 0x8e => "Another client has connected with the same client id.".into(),
                Some(code) => format!("The broker ended the connection: {code:?}."),
                None => "The broker ended the connection.".into(),
            })),
            _ => {}
        }
    }

    fn connected(&mut self, code: u8, name: String) {
        match code {
            0 if self.options.subscriptions.is_empty() => {
                self.accepted = true;
                self.subscribed(None);
            }
            0 => {
                self.accepted = true;
                let packet = self.connection.acquire_packet_id();
                self.send(packet.and_then(|packet| packets::subscribe(&self.options, packet)));
            }
            0x01 | 0x84 => self.end(LinkError::Version),
            0x04 | 0x05 | 0x86 | 0x87 => self.end(LinkError::Credentials),
            _ => self.end(LinkError::Other(format!("The broker refused the connection: {name}."))),
        }
    }

    fn subscribed(&mut self, refused: Option<usize>) {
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

    fn published(&mut self, packet: u16, refusal: Option<String>) {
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
    fn it_pings_and_gives_up_on_a_silent_broker() {
        let (mut link, events) = answered(false, &[0x20, 8, 0, 0, 5, 0x27, 0, 0, 4, 0]);
        assert_eq!((events, link.largest_packet()), (vec![Event::Ready], Some(1024)));
        link.tick(16_000.0);
        assert_eq!(link.next_event(), Some(Event::Write(vec![0xc0, 0])));
        link.tick(51_000.0);
        assert!(matches!(link.next_event(), Some(Event::Ended(_))));
    }
}
