//! A session inside this process, for `run` and `mcp`.

use super::hub::{Hub, Port};
use crate::broker::connection::now;
use anyhow::Result;
use reenact_agent::live::{Message, Type};
use reenact_agent::wire::{MAX_MESSAGE_BYTES, Report, Status, too_large};
use reenact_model::{Code, Error};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::sync::{mpsc, oneshot};

pub enum Update {
    /// How far it is, in words.
    Progress(String),
    /// A card waits for the person, for this reason.
    Card(String),
    Done(Report),
}

#[derive(Default)]
struct Shared {
    calls: HashMap<String, mpsc::UnboundedSender<Update>>,
    made: u64,
    /// What the person has said in the side panel.
    said: Vec<String>,
    /// Who waits for the browser's state.
    asker: Option<oneshot::Sender<Value>>,
}

impl Shared {
    fn take(&mut self, message: Message) {
        let call = message.correlation_id.clone().unwrap_or_default();
        let update = match message.kind {
            Type::ToolExecutionStatus => Update::Progress(message.text("message").into()),
            Type::ToolCallConfirmation => {
                Update::Card(message.get("details")["reason"].as_str().unwrap_or_default().into())
            }
            Type::Error => {
                Update::Done(Report::ended(Status::Refused, Error::new(Code::LimitExceeded, message.text("message"))))
            }
            Type::SessionState => {
                _ = self.asker.take().map(|asker| asker.send(message.data.into()));
                return;
            }
            Type::UserInput => return self.said.push(message.text("content").into()),
            Type::Interrupt => return self.said.push("(They pressed Interrupt: stop, and ask what they want.)".into()),
            Type::ToolCallResponse => match serde_json::from_value(message.data.into()) {
                Ok(report) => Update::Done(report),
                Err(_) => return log::warn!("dropped the answer to {call}, which is not a report"),
            },
            _ => return,
        };
        let listener =
            if matches!(update, Update::Done(_)) { self.calls.remove(&call) } else { self.calls.get(&call).cloned() };
        _ = listener.map(|listener| listener.send(update));
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone)]
pub struct Client {
    session: String,
    port: Arc<Port>,
    shared: Arc<Mutex<Shared>>,
}

pub struct Call {
    pub id: String,
    updates: mpsc::UnboundedReceiver<Update>,
}

impl Call {
    pub async fn next(&mut self) -> Update {
        let lost =
            || Update::Done(Report::ended(Status::Failed, Error::new(Code::NotConnected, "The session has ended.")));
        self.updates.recv().await.unwrap_or_else(lost)
    }
}

impl Client {
    pub async fn open(hub: &Hub, kind: &str) -> Result<Self> {
        let (port, mut lines) = hub.connect();
        let client = Self {
            session: format!("{kind}-{}", crate::home::random(6)?),
            port: Arc::new(port),
            shared: Arc::default(),
        };
        // Weak, so that the connection closes with the last client.
        let (shared, port) = (client.shared.clone(), Arc::downgrade(&client.port));
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await {
                serde_json::from_str(&line).into_iter().for_each(|message| lock(&shared).take(message));
                port.upgrade().iter().for_each(|port| port.drained());
            }
        });
        client.send(Type::SessionStart, json!({ "session_type": "relay" })).await;
        Ok(client)
    }

    fn with<T>(&self, act: impl FnOnce(&mut Shared) -> T) -> T {
        act(&mut lock(&self.shared))
    }

    async fn send(&self, kind: Type, data: Value) {
        self.port.deliver(vec![Ok(Message::new(kind, &self.session, data, now()))]).await;
    }

    pub async fn call(&self, name: &str, arguments: Value) -> Call {
        let (listener, updates) = mpsc::unbounded_channel();
        if arguments.to_string().len() > MAX_MESSAGE_BYTES - 1024 {
            _ = listener.send(Update::Done(Report::ended(Status::Refused, too_large())));
            return Call { id: String::new(), updates };
        }
        let id = self.with(|shared| {
            shared.made += 1;
            shared.calls.insert(format!("call-{}", shared.made), listener);
            format!("call-{}", shared.made)
        });
        log::debug!("{id} of {}: {name}", self.session);
        self.send(Type::ToolCallRequest, json!({ "call_id": id, "name": name, "args": arguments })).await;
        Call { id, updates }
    }

    /// What the browser says of its tabs and its recording.
    pub async fn state(&self) -> Option<Value> {
        let (asker, answer) = oneshot::channel();
        self.with(|shared| shared.asker = Some(asker));
        self.send(Type::SessionState, json!({})).await;
        answer.await.ok()
    }

    pub async fn interrupt(&self, call: &str) {
        self.send(Type::Interrupt, json!({ "call_id": call })).await;
    }

    /// Takes back what is still under way, since no one will hear the answers.
    pub async fn close(&self) {
        self.send(Type::Interrupt, json!({})).await;
        self.send(Type::SessionEnd, json!({})).await;
        // For those two to reach the broker.
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
    }

    pub fn take_said(&self) -> Vec<String> {
        self.with(|shared| std::mem::take(&mut shared.said))
    }
}
