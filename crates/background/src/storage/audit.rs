//! Stores the audit log in chunks, and reads, checks and archives it for the person.

use super::records::Records;
use super::{packed, unpacked};
use crate::storage::store::read_error;
use reenact_agent::audit::{Head, Kind, Row, Verified, Verifier};
use reenact_agent::scheduler::SchedulerState;
use reenact_api::reply::AuditLog;
use reenact_chrome::global::now;
use reenact_chrome::storage::LOCAL;
use reenact_model::text::sha256;
use reenact_model::{Code, Error};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const PREFIX: &str = "audit/";
const ENDS: &str = "audit/ends";
const CHUNK: u64 = 16;
/// How many chunks are read at a time.
const BATCH: usize = 200;
/// From here on the person is asked to archive.
const LARGE: u64 = 20_000;
/// One message from the worker holds 64 MiB at most.
const LARGEST_EXPORT: usize = 40 * 1024 * 1024;

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    head: Head,
    /// The number of the last entry that was archived.
    archived: u64,
    /// The text of the last chunk.
    #[serde(skip)]
    tail: String,
}

fn chunk_of(seq: u64) -> u64 {
    seq.saturating_sub(1) / CHUNK
}

fn key(chunk: u64) -> String {
    format!("{PREFIX}{chunk}")
}

fn seq_of(line: &str) -> u64 {
    line.strip_prefix("{\"seq\":").and_then(|rest| rest.split(',').next()?.parse().ok()).unwrap_or(0)
}

fn head_after(line: &str) -> Head {
    Head { seq: seq_of(line), hash: sha256(line.as_bytes()) }
}

async fn chunks(numbers: &[u64]) -> Result<Vec<String>, Error> {
    let keys: Vec<String> = numbers.iter().copied().map(key).collect();
    let stored = LOCAL.get(&keys).await.map_err(read_error)?;
    Ok(keys.iter().map(|key| stored.get(key).and_then(Value::as_str).unwrap_or_default().to_owned()).collect())
}

impl Log {
    /// `keys` are all the keys in storage.
    pub async fn load(keys: &[String]) -> Result<Self, Error> {
        let log = match unpacked(&LOCAL.get(&[ENDS]).await.map_err(read_error)?, ENDS) {
            Some(log) => log,
            None => Self::from_chunks(keys).await?,
        };
        Ok(Self { tail: chunks(&[chunk_of(log.head.seq)]).await?.concat(), ..log })
    }

    /// Finds the log's ends in its entries, so that losing the note of them never starts the log again.
    async fn from_chunks(keys: &[String]) -> Result<Self, Error> {
        let numbers = keys.iter().filter_map(|key| key.strip_prefix(PREFIX)?.parse::<u64>().ok());
        let (Some(first), Some(last)) = (numbers.clone().min(), numbers.max()) else { return Ok(Self::default()) };
        let text = chunks(&[first, last]).await?.concat();
        let archived = text.lines().next().map_or(0, seq_of).saturating_sub(1);
        let head = text.lines().next_back().map(head_after).unwrap_or_default();
        Ok(Self { archived: archived.min(head.seq), head, tail: String::new() })
    }

    /// Returns what to store.
    pub fn append(&mut self, kind: Kind, details: Value) -> [(String, Value); 2] {
        if self.head.seq.is_multiple_of(CHUNK) {
            self.tail.clear();
        }
        self.tail += &(self.head.append(kind, details, now()) + "\n");
        [(key(chunk_of(self.head.seq)), self.tail.as_str().into()), (ENDS.into(), packed(self))]
    }

    pub fn is_large(&self) -> bool {
        self.head.seq - self.archived >= LARGE
    }

    fn numbers(&self) -> Vec<u64> {
        (chunk_of(self.archived + 1)..=chunk_of(self.head.seq)).collect()
    }

    /// From the start, as much as one message holds. Its `head` is that of the part returned.
    async fn export(&self) -> Result<AuditLog, Error> {
        let mut log = String::new();
        for batch in self.numbers().chunks(BATCH) {
            log.extend(chunks(batch).await?);
            if log.len() > LARGEST_EXPORT {
                break;
            }
        }
        let head = log.lines().next_back().map(head_after);
        Ok(AuditLog { log, entries: self.head.seq - self.archived, head: head.unwrap_or_default() })
    }

    pub async fn read(&self, query: &str, limit: Option<usize>) -> Result<AuditLog, Error> {
        let Some(limit) = limit else { return self.export().await };
        let mut found = Vec::new();
        let matches = |line: &&str| query.is_empty() || Row::of(line).matches(query);
        for batch in self.numbers().rchunks(if query.is_empty() { 8 } else { BATCH }) {
            found.extend(chunks(batch).await?.concat().lines().rev().filter(matches).map(|line| format!("{line}\n")));
            if found.len() >= limit {
                break;
            }
        }
        found.truncate(limit);
        Ok(AuditLog {
            log: found.into_iter().rev().collect(),
            entries: self.head.seq - self.archived,
            head: self.head.clone(),
        })
    }

    pub async fn verify(&self) -> Result<Verified, Error> {
        let mut verifier = Verifier::default();
        for batch in self.numbers().chunks(BATCH) {
            chunks(batch).await?.concat().lines().try_for_each(|line| verifier.line(line))?;
        }
        let cut = || Error::new(Code::DamagedEntry, "The log's last entries are missing.");
        Some(verifier.finish()?).filter(|verified| verified.head == self.head).ok_or_else(cut)
    }
}

/// Removes the entries that the person has saved, and says so in the log.
pub async fn archive(records: &mut Records, state: &SchedulerState, through: Head) -> Result<(), Error> {
    let last = chunk_of(through.seq);
    let text = chunks(&[last]).await?.concat();
    if !text.lines().any(|line| seq_of(line) == through.seq && sha256(line.as_bytes()) == through.hash) {
        return Err(Error::new(Code::InvalidRequest, "The log has no such entry. Export it again."));
    }
    let rest: String = text.lines().filter(|line| seq_of(line) > through.seq).map(|line| format!("{line}\n")).collect();
    (chunk_of(records.log.archived + 1)..last).for_each(|chunk| records.put(key(chunk), Value::Null));
    records.put(key(last), if rest.is_empty() { Value::Null } else { rest.as_str().into() });
    if last == chunk_of(records.log.head.seq) {
        records.log.tail = rest;
    }
    records.log.archived = through.seq;
    records.audit(Kind::Archive, json!({ "through": through }));
    records.commit(state).await.map(drop)
}
