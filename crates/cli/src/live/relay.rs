//! Carries calls to the browser on the `live/` topics, and sends again what may have been lost: the browser runs a
//! call's id only once.

use super::roll_call::{ANSWERS_MS, RollCall};
use crate::broker::connection::{News, Post, now};
use reenact_agent::live::{Message, Type};
use reenact_agent::parts::Joiner;
use reenact_agent::wire::{Presence, ROLL_CALL_ANSWER, Report, Status, is_topic_level, topic_below};
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use tokio::sync::mpsc;

/// The start of the client id of a Chrome that `serve` launched, which other commands may use, and of one that is a
/// single command's own.
pub const SERVED: &str = "served-";
pub const LAUNCHED: &str = "launched-";
/// How long a paired browser may take to notice a broker that has just started.
const FIRST_SIGHT_MS: f64 = 10_000.0;
/// How long a browser that has been seen may be away. Chrome restarts a dead worker within 30 s.
const ABSENCE_MS: f64 = 45_000.0;
/// The retained statuses of all browsers have come by then.
const CENSUS_MS: f64 = 100.0;
const MOST_BACKLOG: usize = 32 * 1024 * 1024;
/// So that one client's flood does not fill the browser's queue ahead of the others.
const MOST_SENT_PER_SESSION: usize = 32;

pub enum Heard {
    Report(String, Report),
    Progress(String, f64, String),
    State(Message, Value),
    /// The person's input or interrupt.
    Person(Message),
}

/// A call, or a question about the state.
struct Request {
    message: Message,
    line: String,
    since: Timestamp,
    /// It has gone out on this connection; and on any.
    sent: bool,
    ever_sent: bool,
    on_card: bool,
    cancelled: bool,
}

pub struct Relay {
    prefix: String,
    /// The browser that was asked for, and the one in use.
    wanted: Option<String>,
    browser: Option<String>,
    online: BTreeSet<String>,
    /// When the broker was reached, or why it is not.
    up: Result<Timestamp, String>,
    /// When the browser was last known to be online.
    seen: Option<Timestamp>,
    /// For each session, in order, each under its call's id or its correlation id.
    requests: BTreeMap<String, VecDeque<(String, Request)>>,
    /// The sessions that the browser has been told of.
    greeted: HashSet<String>,
    joiners: HashMap<String, Joiner>,
    heard: VecDeque<(String, Heard)>,
    post: mpsc::UnboundedSender<Post>,
    backlog: usize,
    questions: u64,
    roll_call: RollCall,
    /// The client ids with a dot that have answered it.
    dotted: BTreeSet<String>,
}

impl Relay {
    pub fn subscriptions(prefix: &str, client_id: Option<&str>) -> Vec<String> {
        ["status", "live/+/out"].map(|topic| format!("{prefix}/{}/{topic}", client_id.unwrap_or("+"))).into()
    }

    pub fn new(prefix: &str, wanted: Option<String>, post: mpsc::UnboundedSender<Post>) -> Self {
        Self {
            prefix: format!("{prefix}/"),
            browser: wanted.clone(),
            wanted,
            online: BTreeSet::new(),
            up: Ok(now()),
            seen: None,
            requests: BTreeMap::new(),
            greeted: HashSet::new(),
            joiners: HashMap::new(),
            heard: VecDeque::new(),
            post,
            backlog: 0,
            questions: 0,
            roll_call: RollCall::default(),
            dotted: BTreeSet::new(),
        }
    }

    pub fn next(&mut self) -> Option<(String, Heard)> {
        self.heard.pop_front()
    }

    pub fn is_online(&self) -> bool {
        self.browser.as_ref().is_some_and(|browser| self.online.contains(browser))
    }

    /// The ids of all that are online.
    pub fn browsers(&self) -> &BTreeSet<String> {
        &self.online
    }

    pub fn is_congested(&self) -> bool {
        self.backlog + self.requests.values().flatten().map(|(_, request)| request.line.len()).sum::<usize>()
            > MOST_BACKLOG
    }

    fn publish(&mut self, session: &str, line: String) {
        let Some(browser) = self.browser.clone().filter(|_| self.is_online()) else { return };
        let is_new = self.greeted.insert(session.to_owned());
        let greeting =
            is_new.then(|| Message::new(Type::SessionStart, session, json!({ "session_type": "relay" }), now()).line());
        for line in greeting.into_iter().chain([line]) {
            self.backlog += line.len();
            _ = self
                .post
                .send(Post::Publish { topic: format!("{}{browser}/live/{session}/in", self.prefix), payload: line });
        }
    }

    /// Passes on text for the side panel. While no browser is there, there is no panel to show it.
    pub fn tell(&mut self, message: Message) {
        let session = message.session_id.clone();
        if self.is_online() {
            self.publish(&session, Message { seq: None, ack_required: false, ..message }.line());
        } else if self.seen.is_none() && self.requests.get(&session).map_or(0, VecDeque::len) < 1000 {
            self.ask(message);
        }
    }

    pub fn ask(&mut self, message: Message) {
        self.questions += 1;
        let key = if message.kind == Type::ToolCallRequest {
            message.text("call_id").to_owned()
        } else {
            // Longer than any call's id.
            format!("{:0>201}", self.questions)
        };
        let correlation_id = (message.kind == Type::SessionState).then(|| key.clone());
        let line = Message { seq: None, ack_required: false, correlation_id, ..message.clone() }.line();
        let session = message.session_id.clone();
        let queue = self.requests.entry(session.clone()).or_default();
        if !queue.iter().any(|(known, _)| *known == key) {
            let message = Message { data: Default::default(), ..message };
            queue.push_back((
                key,
                Request {
                    message,
                    line,
                    since: now(),
                    sent: false,
                    ever_sent: false,
                    on_card: false,
                    cancelled: false,
                },
            ));
        }
        self.send(&session);
    }

    /// Sends what has not gone out, as far as the session's share allows.
    fn send(&mut self, session: &str) {
        let (online, mut lines, mut under_way) = (self.is_online(), Vec::new(), 0);
        let Some(queue) = self.requests.get_mut(session).filter(|_| online) else { return };
        queue.retain_mut(|(key, request)| {
            let is_call = request.message.kind == Type::ToolCallRequest;
            let goes = !request.sent && (under_way < MOST_SENT_PER_SESSION || !is_call);
            if goes {
                (request.sent, request.ever_sent) = (true, true);
                lines.push(request.line.clone());
                lines.extend(request.cancelled.then(|| interrupt(session, key)));
            }
            under_way += usize::from(!request.on_card);
            !goes || is_call || request.message.kind == Type::SessionState
        });
        lines.into_iter().for_each(|line| self.publish(session, line));
    }

    fn remove(&mut self, session: &str, key: &str) -> Option<Request> {
        let queue = self.requests.get_mut(session)?;
        let request = queue.remove(queue.iter().position(|(known, _)| known == key)?)?.1;
        if queue.is_empty() {
            self.requests.remove(session);
        }
        Some(request)
    }

    fn find(&mut self, session: &str, key: &str) -> Option<&mut Request> {
        self.requests.get_mut(session)?.iter_mut().find(|(known, _)| known == key).map(|(_, request)| request)
    }

    pub fn cancel(&mut self, session: &str, call: &str) {
        let Some(request) = self.find(session, call) else { return };
        request.cancelled = true;
        if request.ever_sent {
            return self.publish(session, interrupt(session, call));
        }
        self.remove(session, call);
        let report = Report::ended(Status::Refused, Error::new(Code::Cancelled, "Its sender cancelled it."));
        self.heard.push_back((session.to_owned(), Heard::Report(call.to_owned(), report)));
    }

    /// Tells the browser that a session is over, if it knows of it.
    pub fn end(&mut self, session: &str) {
        if self.greeted.contains(session) {
            self.publish(session, Message::new(Type::SessionEnd, session, json!({}), now()).line());
            self.greeted.remove(session);
        }
        self.joiners.remove(session);
    }

    pub fn hear(&mut self, news: News) {
        match news {
            News::Up => self.up = Ok(now()),
            News::Down(reason) => {
                self.up = Err(reason);
                self.online.clear();
                self.dotted.clear();
                self.roll_call.connection_lost();
            }
            News::Taken(bytes) => self.backlog = self.backlog.saturating_sub(bytes),
            News::Message(message) => {
                let topic = topic_below(&message.topic, &self.prefix).unwrap_or_default();
                if topic == ROLL_CALL_ANSWER {
                    return self.follow(String::from_utf8_lossy(&message.payload).into_owned());
                }
                let known = self.wanted.iter().chain(&self.dotted);
                let restored =
                    known.filter_map(|id| Some(format!("{id}/{}", topic_below(topic, &format!("{id}/"))?))).next();
                match restored.as_deref().unwrap_or(topic).split('/').collect::<Vec<_>>()[..] {
                    [browser, "status"] => self.status(
                        browser,
                        serde_json::from_slice(&message.payload).is_ok_and(|status: Presence| status.online),
                    ),
                    [browser, "live", session, "out"]
                        if self.browser.as_deref() == Some(browser) && self.greeted.contains(session) =>
                    {
                        let whole = self.joiners.entry(session.to_owned()).or_default().take(message.payload);
                        match whole.map(|line| line.map(|line| Message::read(&line))) {
                            Ok(Some(Ok(message))) => self.answer(session, message),
                            Ok(Some(Err(error))) => log::warn!("dropped a message from {browser}: {:?}", error.code),
                            Err(error) => log::warn!("dropped a part of a message from {browser}: {:?}", error.code),
                            Ok(None) => {}
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// Subscribes to a browser that the wildcards miss. Its retained status comes then.
    fn follow(&mut self, id: String) {
        if self.wanted.is_none() && is_topic_level(&id) && self.dotted.insert(id.clone()) {
            let topics = Self::subscriptions(self.prefix.trim_end_matches('/'), Some(&id));
            topics.into_iter().for_each(|topic| _ = self.post.send(Post::TryToSubscribe(topic)));
        }
    }

    fn status(&mut self, browser: &str, online: bool) {
        log::info!("the browser {browser} is {}", if online { "online" } else { "offline" });
        if !online {
            self.online.remove(browser);
            return;
        }
        self.online.insert(browser.to_owned());
        if self.browser.as_deref() == Some(browser) {
            self.came_online();
        }
    }

    fn came_online(&mut self) {
        self.seen = Some(now());
        self.requests.values_mut().flatten().for_each(|(_, request)| request.sent = false);
        let sessions: BTreeSet<String> = self.greeted.drain().chain(self.requests.keys().cloned()).collect();
        for session in sessions {
            // Even an idle session listens for what the person types.
            self.publish(&session, Message::new(Type::Heartbeat, &session, json!({}), now()).line());
            self.send(&session);
        }
    }

    /// Makes a session known to the browser, so that the person can type to it before it has made a call.
    pub fn greet(&mut self, session: &str) {
        if !self.greeted.contains(session) {
            self.tell(Message::new(Type::Heartbeat, session, json!({}), now()));
        }
    }

    fn answer(&mut self, session: &str, message: Message) {
        let call = message.text("call_id").to_owned();
        let heard = match message.kind {
            Type::ToolCallResponse => {
                let report: Option<Report> = serde_json::from_value(Value::Object(message.data)).ok();
                match &report {
                    Some(Report { error: Some(error), .. }) => log::debug!("{call} of {session}: {:?}", error.code),
                    Some(report) => log::debug!("{call} of {session}: {:?}", report.status),
                    None => log::warn!("dropped the answer to {call} of {session}, which is not a report"),
                }
                report.zip(self.remove(session, &call)).map(|(report, _)| Heard::Report(call, report))
            }
            Type::ToolCallConfirmation => self.find(session, &call).map(|request| {
                request.on_card = true;
                Heard::Report(call, Report::pending(Some(message.get("details").clone())))
            }),
            Type::ToolExecutionStatus => Some(Heard::Progress(
                call,
                message.get("progress").as_f64().unwrap_or(0.0),
                message.text("message").into(),
            )),
            Type::SessionState => {
                let asked = self.remove(session, message.correlation_id.as_deref().unwrap_or_default());
                asked.map(|asked| Heard::State(asked.message, message.data.into()))
            }
            // The browser would not take the line of a call.
            Type::Error => {
                message.correlation_id.clone().filter(|call| self.remove(session, call).is_some()).map(|call| {
                    Heard::Report(
                        call,
                        Report::ended(Status::Refused, Error::new(Code::LimitExceeded, message.text("message"))),
                    )
                })
            }
            Type::UserInput | Type::Interrupt => Some(Heard::Person(message)),
            _ => None,
        };
        self.heard.extend(heard.map(|heard| (session.to_owned(), heard)));
        self.send(session);
    }

    /// The browsers that a command may use without naming them: one that `serve` launched before any other.
    fn candidates(&self) -> Vec<&String> {
        let served: Vec<&String> = self.online.iter().filter(|id| id.starts_with(SERVED)).collect();
        if served.is_empty() { self.online.iter().filter(|id| !id.starts_with(LAUNCHED)).collect() } else { served }
    }

    fn absence(&self) -> String {
        match (&self.up, &self.browser, self.candidates().as_slice()) {
            (Err(reason), ..) => format!("The broker is out of reach: {reason}."),
            (_, None, several @ [_, _, ..]) => {
                format!("Several browsers are online: {several:?}. Choose one with --client-id.")
            }
            (_, Some(browser), _) => format!(
                "The browser \"{browser}\" is not online. Start it, and see what \
                Reenact's popup says of the connection."
            ),
            _ => "No browser is connected. Start Chrome and pair it: run `reenact serve`, and paste the string that \
                it prints into Reenact's options. Or add --launch for a Chrome of its own."
                .into(),
        }
    }

    pub fn tick(&mut self) {
        if let (Ok(since), None, true) = (&self.up, &self.wanted, self.online.is_empty()) {
            self.roll_call.posts(&self.prefix, *since).into_iter().for_each(|post| _ = self.post.send(post));
        }
        // A call that one browser may have run is never sent to another.
        let is_free = self.wanted.is_none() && !self.requests.values().flatten().any(|(_, request)| request.ever_sent);
        if !self.is_online()
            && is_free
            && self.up.as_ref().is_ok_and(|since| now() - *since >= CENSUS_MS)
            && self.roll_call.called.is_none_or(|called| now() - called >= ANSWERS_MS)
            && let [only] = self.candidates()[..]
        {
            self.browser = Some(only.clone());
            self.came_online();
        }
        if self.is_online() {
            self.seen = Some(now());
            return;
        }
        let is_late = |request: &Request| match self.seen {
            Some(seen) => {
                now() - seen > ABSENCE_MS
                    && now() - request.since > if request.ever_sent { 0.0 } else { FIRST_SIGHT_MS }
            }
            None => now() - request.since > FIRST_SIGHT_MS,
        };
        let late = self.requests.iter().flat_map(|(session, queue)| {
            queue.iter().filter(|(_, request)| is_late(request)).map(|(key, _)| (session.clone(), key.clone()))
        });
        for (session, key) in late.collect::<Vec<_>>() {
            let Some(request) = self.remove(&session, &key) else { continue };
            let heard = match (request.message.kind, request.ever_sent) {
                (Type::SessionState, _) => Heard::State(
                    request.message,
                    json!({ "tabs": [], "running_test": null, "problem": self.absence() }),
                ),
                (Type::ToolCallRequest, true) => Heard::Report(
                    key,
                    Report::ended(
                        Status::Failed,
                        Error::new(
                            Code::OutcomeUnknown,
                            format!("It is not known whether this ran. {}", self.absence()),
                        ),
                    ),
                ),
                (Type::ToolCallRequest, false) => {
                    Heard::Report(key, Report::ended(Status::Refused, Error::new(Code::NotConnected, self.absence())))
                }
                _ => continue,
            };
            self.heard.push_back((session, heard));
        }
    }
}

fn interrupt(session: &str, call: &str) -> String {
    Message::new(Type::Interrupt, session, json!({ "call_id": call, "reason": "Its sender cancelled it." }), now())
        .line()
}
