//! What is stored about remote work. Changes gather here, and go to the disk together or not at all.

use super::audit::Log;
use super::sessions::Sessions;
use crate::storage::log::unawaited;
use crate::storage::outbox::{self, OutboundMessage};
use crate::storage::{packed, store, unpacked};
use reenact_agent::audit::Kind;
use reenact_agent::ledger::{self, Page, Receipt};
use reenact_agent::proposal::Route;
use reenact_agent::scheduler::{Job, JobId, Scheduler, SchedulerState};
use reenact_agent::wire::{self, Outbound, Report};
use reenact_chrome::global::now;
use reenact_chrome::storage::{Entries, LOCAL, SESSION};
use reenact_model::secret::Secrets;
use reenact_model::text::sha256;
use reenact_model::{Code, Error};
use serde_json::{Value, json};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

const SCHEDULER_STATE: &str = "agent/standing";
const OWN: &str = "agent/own";
/// In `storage.local`; and in `storage.session`, the job's values.
const JOB_PREFIX: &str = "agent/job/";
pub const SESSION_PREFIX: &str = "agent/session/";
/// In `storage.session`.
const SECRETS: &str = "agent/secrets";
const MOST_SECRETS: usize = 500;
const PAGES_KEPT: usize = 16;
const OWN_REMEMBERED: usize = 200;

#[derive(Default)]
pub struct Records {
    pub log: Log,
    pub secrets: Secrets,
    /// A null removes its key.
    changes: Entries,
    outbound_messages: Vec<(u64, OutboundMessage)>,
    /// The ledger's pages that are among the changes, or were used last.
    pages: HashMap<u16, Page>,
    state: SchedulerState,
    /// The keys of the jobs that have values in `storage.session`.
    with_values: HashSet<String>,
    /// The hashes of what was published on two-way topics, which a 3.1.1 broker sends back.
    own: VecDeque<String>,
    /// A message did not fit into the outbox.
    overflowed: bool,
}

fn page_key(page: u16) -> String {
    format!("agent/ids/{page}")
}

impl Records {
    pub async fn load(same_browser: bool) -> Result<(Self, Scheduler, Sessions), Error> {
        let mut keys = LOCAL.keys().await.map_err(store::read_error)?;
        let log = Log::load(&keys).await?;
        keys.retain(|key| {
            [SCHEDULER_STATE, OWN, JOB_PREFIX, SESSION_PREFIX, outbox::KEY_PREFIX]
                .iter()
                .any(|start| key.starts_with(start))
        });
        let stored = LOCAL.get(&keys).await.map_err(store::read_error)?;
        keys.retain(|key| key.starts_with(JOB_PREFIX));
        keys.push(SECRETS.into());
        let session = SESSION.get(&keys).await.map_err(store::read_error)?;
        let sessions = stored
            .keys()
            .filter_map(|key| Some((key.strip_prefix(SESSION_PREFIX)?.to_owned(), unpacked(&stored, key)?)));
        // The last read. The outbox is filled only after it, since a load that fails is tried again.
        let sessions = Sessions::load(sessions.collect()).await?;
        let numbered = |prefix: &'static str| {
            stored.keys().filter_map(move |key| Some((key.strip_prefix(prefix)?.parse::<u64>().ok()?, key)))
        };
        for (number, key) in numbered(outbox::KEY_PREFIX) {
            unpacked(&stored, key).into_iter().for_each(|outbound| outbox::with(|outbox| outbox.add(number, outbound)));
        }
        let job = |(job_id, key): (JobId, &String)| {
            let mut job: Job = unpacked(&stored, key)?;
            job.proposal.values = unpacked(&session, key).unwrap_or_default();
            Some((job_id, job))
        };
        let jobs: BTreeMap<JobId, Job> =
            numbered(JOB_PREFIX).map(|(number, key)| (JobId(number), key)).filter_map(job).collect();
        let records = Self {
            log,
            secrets: unpacked(&session, SECRETS).unwrap_or_default(),
            state: unpacked(&stored, SCHEDULER_STATE).unwrap_or_default(),
            with_values: session.keys().filter(|key| key.starts_with(JOB_PREFIX)).cloned().collect(),
            own: unpacked(&stored, OWN).unwrap_or_default(),
            ..Self::default()
        };
        let scheduler = Scheduler::recover(records.state.clone(), jobs, same_browser, now());
        Ok((records, scheduler, sessions))
    }

    pub fn put(&mut self, key: String, value: Value) {
        self.changes.insert(key, value);
    }

    pub fn audit(&mut self, kind: Kind, details: Value) {
        self.changes.extend(self.log.append(kind, details));
    }

    pub fn keep(&mut self, job_id: JobId, job: Option<&Job>) {
        let key = format!("{JOB_PREFIX}{job_id}");
        match job.map(|job| &job.proposal.values) {
            Some(values) if !values.is_empty() => {
                self.with_values.insert(key.clone());
                unawaited(SESSION.set(&json!({ &key: packed(values) })));
            }
            _ if self.with_values.remove(&key) => unawaited(SESSION.remove(&[&key])),
            _ => {}
        }
        self.put(key, job.map_or(Value::Null, packed));
    }

    pub fn learn_secrets(&mut self, secrets: Secrets) {
        if !secrets.is_empty() {
            for (name, secret) in secrets {
                // A value that is replaced can no longer be named, but is still masked.
                if let Some(old) = self
                    .secrets
                    .insert(name, secret.clone())
                    .filter(|old| old.0 != secret.0 && self.secrets.len() < MOST_SECRETS)
                {
                    self.secrets.insert(format!("earlier {}", self.secrets.len()), old);
                }
            }
            let plain: BTreeMap<_, _> =
                self.secrets.iter().map(|(name, (secret, origin))| (name, (secret.expose(), origin))).collect();
            unawaited(SESSION.set(&json!({ SECRETS: packed(&plain) })));
        }
    }

    /// Under names that no variable can have, secrets are masked for agents, and none can type them.
    pub fn mask_secrets(&mut self, secrets: Secrets) {
        let unnamed =
            secrets.into_values().map(|placed| (format!("masked {}", sha256(placed.0.expose().as_bytes())), placed));
        self.learn_secrets(unnamed.collect());
    }

    async fn page(&mut self, route: &Route) -> Result<&mut Page, Error> {
        let number = ledger::page_of(route);
        Ok(match self.pages.entry(number) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let stored = LOCAL.get(&[page_key(number)]).await.map_err(store::read_error)?;
                place.insert(unpacked(&stored, &page_key(number)).unwrap_or_default())
            }
        })
    }

    pub async fn receipt(&mut self, route: &Route) -> Result<Option<Receipt>, Error> {
        Ok(self.page(route).await?.get(route).cloned())
    }

    pub async fn note(&mut self, route: &Route, digest: &str, report: &Report) {
        if let Ok(page) = self.page(route).await {
            page.note(route, digest, report);
            let value = packed(page);
            self.put(page_key(ledger::page_of(route)), value);
        }
    }

    pub fn publish(&mut self, message: &Outbound) {
        let mut payload = json!(message).to_string();
        if let (true, Outbound::Result { id, .. }) = (payload.len() > wire::MAX_MESSAGE_BYTES, message) {
            let report = Report::ended(
                wire::Status::Failed,
                Error::new(Code::LimitExceeded, "It ran, but its result is over the limit of 16 MiB."),
            );
            payload = json!(Outbound::Result { id: id.clone(), report }).to_string();
        }
        if [wire::PLANS, wire::ASSERTIONS].contains(&message.topic()) {
            self.own.drain(..self.own.len().saturating_sub(OWN_REMEMBERED));
            self.own.push_back(sha256(payload.as_bytes()));
            self.put(OWN.into(), packed(&self.own));
        }
        self.post(OutboundMessage { topic: message.topic().into(), payload });
    }

    pub fn is_own(&self, payload: &[u8]) -> bool {
        !self.own.is_empty() && self.own.contains(&sha256(payload))
    }

    pub fn post(&mut self, outbound: OutboundMessage) {
        if !outbox::with(|outbox| outbox.has_room(&outbound)) {
            self.overflowed = true;
            return;
        }
        let number = outbox::with(outbox::Outbox::next_number);
        self.put(outbox::key(number), packed(&outbound));
        self.outbound_messages.push((number, outbound));
    }

    /// The notice for the person, once, if a message has been dropped.
    pub fn take_overflow(&mut self) -> Option<Error> {
        let message =
            "The outbox for the broker is at its limit, so messages are not published. The recording is not affected.";
        std::mem::take(&mut self.overflowed).then(|| Error::new(Code::LimitExceeded, message))
    }

    /// Returns whether there was anything to write. If the disk takes nothing, the changes wait for the next time,
    /// and the messages go all the same.
    pub async fn commit(&mut self, state: &SchedulerState) -> Result<bool, Error> {
        if self.state != *state {
            self.state = state.clone();
            self.put(SCHEDULER_STATE.into(), packed(state));
        }
        if self.changes.is_empty() {
            self.forget_pages();
            return Ok(false);
        }
        let written = store::write(&self.changes).await;
        for (number, outbound) in std::mem::take(&mut self.outbound_messages) {
            self.changes.remove(&outbox::key(number));
            outbox::with(|outbox| outbox.add(number, outbound));
        }
        written?;
        let removed: Vec<String> = std::mem::take(&mut self.changes)
            .into_iter()
            .filter(|(_, value)| value.is_null())
            .map(|(key, _)| key)
            .collect();
        if !removed.is_empty() {
            unawaited(LOCAL.remove(&removed));
        }
        self.forget_pages();
        Ok(true)
    }

    fn forget_pages(&mut self) {
        if self.pages.len() > PAGES_KEPT {
            self.pages.clear();
        }
    }
}
