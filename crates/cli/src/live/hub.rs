//! Holds the sessions of all connections. It never waits for one, so a client that does not read stalls only itself.

use super::relay::{Heard, Relay};
use super::stream::NO_SESSION;
use crate::broker::connection::{Connection, now};
use crate::broker::{Address, Hosting};
use anyhow::Result;
use reenact_agent::live::{ErrorCode, LiveError, Message, Session, SessionOutput, Type};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio::sync::{mpsc, oneshot, watch};

/// How many lines a connection's writer is handed at a time.
const LINES_AHEAD: usize = 8;
/// A connection is not read while it has more than this to write, or this many calls under way.
const MOST_UNWRITTEN: usize = 2 * 1024 * 1024;
const MOST_CALLS: usize = 512;
const KEEP_BYTES: usize = 20 * 1024 * 1024;
const MOST_SESSIONS: usize = 256;
/// How long a session whose connection is gone can be resumed.
const RESUMABLE_MS: f64 = 600_000.0;

type Lines = Vec<Result<Message, LiveError>>;

enum Event {
    Opened(u64, mpsc::Sender<String>),
    /// The sender is told when the connection may be read again.
    Read(u64, Lines, oneshot::Sender<()>),
    InputEnded(u64),
    Drained,
    Closed(u64),
}

#[derive(Clone)]
pub struct Hub {
    events: mpsc::UnboundedSender<Event>,
    connections: Arc<AtomicU64>,
    /// Whether the browser is online.
    pub online: watch::Receiver<bool>,
    /// The ids of all browsers that are online, if no one was asked for.
    pub browsers: watch::Receiver<BTreeSet<String>>,
}

/// A connection's way in. Dropping it closes the connection; its sessions can be resumed from another.
pub struct Port(u64, mpsc::UnboundedSender<Event>);

impl Port {
    pub async fn deliver(&self, lines: Lines) {
        let (go_on, may) = oneshot::channel();
        if !lines.is_empty() && self.1.send(Event::Read(self.0, lines, go_on)).is_ok() {
            _ = may.await;
        }
    }

    pub fn end_input(&self) {
        _ = self.1.send(Event::InputEnded(self.0));
    }

    pub fn drained(&self) {
        _ = self.1.send(Event::Drained);
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        _ = self.1.send(Event::Closed(self.0));
    }
}

impl Hub {
    /// Without a `client_id`, calls go to the one browser that is online.
    pub async fn start(
        address: Address,
        hosting: Option<Hosting>,
        prefix: &str,
        client_id: Option<String>,
    ) -> Result<Self> {
        let ((events, mut received), (news, mut heard)) = (mpsc::unbounded_channel(), mpsc::channel(16));
        let post =
            Connection::new(address, hosting, Relay::subscriptions(prefix, client_id.as_deref()))?.start(news).await?;
        let ((announce, online), (roll, browsers)) = (watch::channel(false), watch::channel(BTreeSet::new()));
        let mut state =
            State { relay: Relay::new(prefix, client_id, post), peers: BTreeMap::new(), sessions: HashMap::new() };
        tokio::spawn(async move {
            let mut ticks = tokio::time::interval(Duration::from_millis(250));
            loop {
                tokio::select! {
                    event = received.recv() => match event {
                        Some(event) => state.event(event),
                        None => return,
                    },
                    Some(news) = heard.recv() => state.relay.hear(news),
                    _ = ticks.tick() => state.tick(),
                }
                state.flush();
                announce.send_if_modified(|online| std::mem::replace(online, state.relay.is_online()) != *online);
                if *roll.borrow() != *state.relay.browsers() {
                    roll.send_replace(state.relay.browsers().clone());
                }
            }
        });
        Ok(Self { events, connections: Arc::default(), online, browsers })
    }

    /// The receiver has the lines to write. It ends when the input has, and all is answered.
    pub fn connect(&self) -> (Port, mpsc::Receiver<String>) {
        let (number, (lines, outgoing)) =
            (self.connections.fetch_add(1, Ordering::Relaxed), mpsc::channel(LINES_AHEAD));
        _ = self.events.send(Event::Opened(number, lines));
        (Port(number, self.events.clone()), outgoing)
    }
}

struct Peer {
    lines: mpsc::Sender<String>,
    paused: Option<oneshot::Sender<()>>,
    input_ended: bool,
    /// The session that it spoke in last, which gets the errors of lines that name none.
    latest: Option<String>,
    /// For errors while it has no session.
    stray: Session,
}

struct State {
    relay: Relay,
    peers: BTreeMap<u64, Peer>,
    /// Each with its connection, which may have closed.
    sessions: HashMap<String, (u64, Session)>,
}

impl State {
    fn event(&mut self, event: Event) {
        match event {
            Event::Opened(number, lines) => {
                let stray = Session::new(NO_SESSION, 0, now());
                self.peers.insert(number, Peer { lines, paused: None, input_ended: false, latest: None, stray });
            }
            Event::Read(number, lines, go_on) => {
                for line in lines {
                    if let Err(problem) = line.and_then(|message| self.take(number, message)) {
                        self.complain(number, &problem);
                    }
                }
                self.peers.entry(number).and_modify(|peer| peer.paused = Some(go_on));
            }
            Event::InputEnded(number) => {
                self.peers.entry(number).and_modify(|peer| peer.input_ended = true);
                let own = self.sessions.values_mut().filter(|(peer, session)| *peer == number && !session.is_over());
                own.for_each(|(_, session)| session.end("The input ended."));
            }
            Event::Drained => {}
            Event::Closed(number) => drop(self.peers.remove(&number)),
        }
    }

    fn complain(&mut self, number: u64, problem: &LiveError) {
        let Some(peer) = self.peers.get_mut(&number) else { return };
        let id = problem.session_id.as_ref().or(peer.latest.as_ref());
        match id.and_then(|id| self.sessions.get_mut(id)).filter(|(own, _)| *own == number) {
            Some((_, session)) => session.complain(problem, now()),
            None => peer.stray.complain(problem, now()),
        }
    }

    fn take(&mut self, number: u64, message: Message) -> Result<(), LiveError> {
        let id = message.session_id.clone();
        if !self.sessions.contains_key(&id) && self.sessions.len() >= MOST_SESSIONS {
            let unused =
                self.sessions.iter().filter(|(_, (peer, session))| session.is_over() || !self.peers.contains_key(peer));
            let oldest =
                unused.min_by(|(_, (_, a)), (_, (_, b))| a.heard.total_cmp(&b.heard)).map(|(id, _)| id.clone());
            self.forget(&oldest.ok_or_else(|| {
                LiveError::new(ErrorCode::ResourceExhausted, "The limit of 256 sessions is reached. End one first.")
            })?);
        }
        self.peers.entry(number).and_modify(|peer| peer.latest = Some(id.clone()));
        let (peer, session) =
            self.sessions.entry(id.clone()).or_insert_with(|| (number, Session::new(&id, KEEP_BYTES, now())));
        // The last lines of a connection that was cut may come after the first of the one that replaces it.
        if number > *peer || !self.peers.contains_key(peer) || message.kind == Type::SessionStart {
            *peer = number;
        }
        if message.kind == Type::SessionStart {
            self.relay.greet(&id);
        }
        for output in session.receive(message, now()) {
            match output {
                SessionOutput::Call(request) | SessionOutput::State(request) => self.relay.ask(request),
                SessionOutput::Cancel(call) => self.relay.cancel(&id, &call),
                SessionOutput::Show(message) => self.relay.tell(message),
            }
        }
        Ok(())
    }

    fn forget(&mut self, id: &str) {
        self.sessions.remove(id);
        self.relay.end(id);
    }

    fn tick(&mut self) {
        self.relay.tick();
        let is_left =
            |peer: &u64, session: &Session| !self.peers.contains_key(peer) && session.active_calls().len() == 0;
        let expired = self
            .sessions
            .iter()
            .filter(|(_, (peer, session))| is_left(peer, session) && now() - session.heard > RESUMABLE_MS);
        expired.map(|(id, _)| id.clone()).collect::<Vec<_>>().iter().for_each(|id| self.forget(id));
        self.sessions
            .values_mut()
            .filter(|(peer, _)| self.peers.contains_key(peer))
            .for_each(|(_, session)| session.tick(now()));
    }

    fn flush(&mut self) {
        while let Some((id, heard)) = self.relay.next() {
            let Some((_, session)) = self.sessions.get_mut(&id) else { continue };
            match heard {
                Heard::Report(call, report) => session.report(&call, report, now()),
                Heard::Progress(call, share, words) => session.progress(&call, share, &words, now()),
                Heard::State(asked, browser) => session.state(&asked, browser, now()),
                Heard::Person(message) => session.say(message.kind, message.data.into(), now()),
            }
        }
        self.peers.retain(|number, peer| {
            let (mut calls, mut unwritten, mut open) = (0, 0, false);
            let own = self
                .sessions
                .iter_mut()
                .filter(|(_, (own, _))| own == number)
                .map(|(id, (_, session))| (Some(id), session));
            for (id, session) in [(None, &mut peer.stray)].into_iter().chain(own) {
                while let Ok(room) = peer.lines.try_reserve()
                    && let Some(line) = session.pop(now())
                {
                    room.send(line);
                }
                (calls, unwritten) = (calls + session.active_calls().len(), unwritten + session.held_bytes());
                open |= id.is_some() && !session.is_over();
                id.filter(|_| session.is_over()).into_iter().for_each(|id| self.relay.end(id));
            }
            // What waits only for credits is no reason to stop reading: the credits come that way.
            let is_stuck = peer.lines.capacity() == 0 && unwritten > MOST_UNWRITTEN;
            if !is_stuck
                && calls < MOST_CALLS
                && !self.relay.is_congested()
                && let Some(go_on) = peer.paused.take()
            {
                _ = go_on.send(());
            }
            !peer.input_ended || open || unwritten > 0
        });
    }
}
