//! Keeps the connection to the broker, for as long as the settings ask for one.

mod connection;

use crate::state;
use crate::storage::log::unawaited;
use crate::storage::outbox;
use connection::{Connection, Input, explain};
use futures::channel::mpsc::UnboundedSender;
use futures::future::LocalBoxFuture;
use reenact_agent::broker::Broker;
use reenact_agent::wire::{self, Presence};
use reenact_api::reply::{Connected, ConnectionState};
use reenact_chrome::alarms;
use reenact_chrome::global::{now, sleep};
use reenact_chrome::storage::SESSION;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use reenact_mqtt::{Event, Link, LinkError, Message, Options, SESSION_S};
use serde_json::json;
use std::cell::{Cell, RefCell};
use wasm_bindgen_futures::spawn_local;

/// It restarts a worker that has died while there was no connection to keep it awake.
const ALARM: &str = "connect";
const FIRST_RETRY_MS: f64 = 250.0;
const LONGEST_RETRY_MS: f64 = 15_000.0;
/// The embedded broker comes and goes with the `reenact` command, whose first call waits for the browser.
const LONGEST_LOCAL_RETRY_MS: f64 = 1500.0;
/// In `storage.session`: when the broker was last known to be there.
const LAST_ONLINE: &str = "agent/online";

#[derive(Default)]
struct State {
    /// `None` until the settings have been read.
    broker: Option<Broker>,
    /// Counts changes of the settings. A connection from an earlier one ends.
    era: u32,
    connection: Option<UnboundedSender<Input>>,
    trouble: Option<String>,
}

/// Takes a message, whose topic is given below the root, and is done when it has stored it.
type Receiver = fn(Option<String>, Message) -> LocalBoxFuture<'static, ()>;

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
    static RECEIVER: Cell<Option<Receiver>> = const { Cell::new(None) };
}

pub fn on_message(receiver: Receiver) {
    RECEIVER.set(Some(receiver));
}

/// The connection's state, and what last went wrong with it.
pub fn status() -> (ConnectionState, Option<String>) {
    STATE.with_borrow(|state| match (&state.connection, state.broker.as_ref().is_some_and(|broker| broker.enabled)) {
        (_, false) => (ConnectionState::Off, None),
        (None, true) => (ConnectionState::Connecting, state.trouble.clone()),
        (Some(_), true) => (ConnectionState::Connected, state.trouble.clone()),
    })
}

/// Has the connection look at the outbox.
pub fn nudge() {
    STATE.with_borrow(|state| {
        state.connection.iter().for_each(|connection| _ = connection.unbounded_send(Input::Nudge))
    });
}

pub fn configure(broker: &Broker) {
    if STATE.with_borrow(|state| state.broker.as_ref() == Some(broker)) {
        return;
    }
    nudge();
    let earlier = STATE.take();
    let era = earlier.era + 1;
    STATE.set(State { broker: Some(broker.clone()), era, ..State::default() });
    outbox::with(outbox::Outbox::broker_changed);
    if earlier.broker.is_some() {
        unawaited(SESSION.remove(&[LAST_ONLINE]));
    }
    unawaited(if broker.enabled { alarms::repeat(ALARM, 0.5) } else { alarms::clear(ALARM) });
    if broker.enabled {
        spawn_local(keep(broker.clone(), era));
    }
}

fn is_current(era: u32) -> bool {
    STATE.with_borrow(|state| state.era == era)
}

fn note(era: u32, change: impl FnOnce(&mut State)) {
    if is_current(era) {
        STATE.with_borrow_mut(change);
        state::announce();
    }
}

fn presence(online: bool) -> String {
    json!(Presence { online, version: env!("CARGO_PKG_VERSION").into() }).to_string()
}

async fn keep(broker: Broker, era: u32) {
    let (mut wait, mut hears_roll_call) = (FIRST_RETRY_MS, true);
    while is_current(era) {
        let last_online =
            SESSION.get(&[LAST_ONLINE]).await.unwrap_or_default().get(LAST_ONLINE).and_then(|time| time.as_f64());
        let options = Options {
            client_id: broker.connection_id(),
            // A 3.1.1 broker would keep commands for ever, and one without a `time` would then run as if new.
            clean: last_online.is_none_or(|time| now() - Timestamp(time) > f64::from(SESSION_S) * 1000.0),
            will: Some((broker.root() + wire::STATUS, presence(false))),
            subscriptions: wire::INBOUND.iter().map(|topic| broker.root() + topic).collect(),
            ..Options::default()
        };
        let trouble = match Connection::dial_lasting(&broker, options).await {
            Ok(mut connection) => {
                let since = now();
                if hears_roll_call {
                    connection.link.try_to_subscribe(format!("{}/{}", broker.prefix, wire::ROLL_CALL));
                }
                let trouble = serve(&mut connection, &broker, era).await;
                hears_roll_call &= !connection.link.is_trying_to_subscribe();
                if trouble == LinkError::Quota {
                    outbox::with(outbox::Outbox::was_over_quota);
                }
                wait = if now() - since > 1000.0 { FIRST_RETRY_MS } else { wait };
                trouble
            }
            Err(trouble) => trouble,
        };
        note(era, |state| (state.connection, state.trouble) = (None, Some(explain(trouble))));
        // Not all browsers of a restarted broker at the same instant.
        sleep((wait * (0.75 + js_sys::Math::random() / 2.0)) as u32).await;
        wait = (wait * 2.0).min(if broker.is_local() { LONGEST_LOCAL_RETRY_MS } else { LONGEST_RETRY_MS });
    }
}

fn answer_roll_call(link: &mut Link, broker: &Broker) {
    if link.can_publish() {
        link.publish(&(broker.root() + wire::STATUS), presence(true).as_bytes(), true);
    }
    if link.can_publish() && broker.client_id.contains('.') {
        link.publish(&format!("{}/{}", broker.prefix, wire::ROLL_CALL_ANSWER), broker.client_id.as_bytes(), false);
    }
}

async fn serve(connection: &mut Connection, broker: &Broker, era: u32) -> LinkError {
    let (root, status) = (broker.root(), broker.root() + wire::STATUS);
    if is_current(era) {
        outbox::with(outbox::Outbox::connection_lost);
        connection.link.publish(&status, presence(true).as_bytes(), true);
        note(era, |state| (state.connection, state.trouble) = (Some(connection.inputs.clone()), None));
        std::mem::take(&mut connection.early).into_iter().for_each(|message| deliver(message, &root, connection));
    }
    let (mut noted_at, mut resumes_at) = (Timestamp::EPOCH, Timestamp::EPOCH);
    while is_current(era) {
        if now() - noted_at > 10_000.0 {
            noted_at = now();
            unawaited(SESSION.set(&json!({ LAST_ONLINE: noted_at })));
        }
        if outbox::with(|outbox| outbox.send(&mut connection.link, &root, broker.max_packet_bytes))
            && now() >= resumes_at
        {
            resumes_at = now() + 200.0;
            spawn_local(async {
                sleep(210).await;
                nudge();
            });
        }
        match connection.next().await.filter(|_| is_current(era)) {
            Some(Event::Ended(trouble)) => return trouble,
            Some(Event::Message(message)) => {
                if wire::topic_below(&message.topic, &broker.prefix).and_then(|rest| rest.strip_prefix('/'))
                    == Some(wire::ROLL_CALL)
                {
                    answer_roll_call(&mut connection.link, broker);
                }
                deliver(message, &root, connection);
            }
            Some(Event::Published(packet, refusal)) => {
                if let Some(trouble) = outbox::with(|outbox| outbox.published(packet, refusal)) {
                    note(era, |state| state.trouble = Some(trouble));
                }
            }
            _ => {}
        }
    }
    // Without room for that message, a connection that just breaks has the will say the same.
    if connection.link.can_publish() {
        connection.link.publish(&status, presence(false).as_bytes(), true);
        connection.link.disconnect();
    }
    while connection.drain().is_some() {}
    LinkError::Other(String::new())
}

/// Hands a message on, and acknowledges it once it is stored.
fn deliver(message: Message, root: &str, connection: &Connection) {
    let Some(receive) = RECEIVER.get() else { return };
    let (packet, inputs) = (message.packet, connection.inputs.clone());
    let storing = receive(wire::topic_below(&message.topic, root).map(str::to_owned), message);
    spawn_local(async move {
        storing.await;
        packet.into_iter().for_each(|packet| _ = inputs.unbounded_send(Input::Acknowledge(packet)));
    });
}

/// Whether the broker takes these settings. It is asked under another client id, so as not to displace the real one.
/// The reply names the address that was tried.
pub async fn try_out(broker: &Broker) -> Result<Connected, Error> {
    Broker { enabled: true, ..broker.clone() }.check()?;
    let subscriptions = vec![broker.root() + wire::CONTROL];
    let options = Options {
        client_id: format!("{}-test", broker.connection_id()),
        clean: true,
        subscriptions,
        ..Options::default()
    };
    let mut connection =
        Connection::dial(broker, options).await.map_err(|trouble| Error::new(Code::NotConnected, explain(trouble)))?;
    connection.link.disconnect();
    while connection.drain().is_some() {}
    Ok(Connected { url: broker.url.clone() })
}
