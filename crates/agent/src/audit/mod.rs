//! The audit log: JSON Lines in which each entry holds the SHA-256 of the line before it.

mod row;

pub use row::Row;

use crate::time;
use reenact_model::text::sha256;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The `prev` of the first entry.
const NOTHING: &str = "0000000000000000000000000000000000000000000000000000000000000000";
/// Each line ends in the hash of its own other fields, so that a change to the last line shows too.
const CHECK: &str = ",\"check\":\"";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Proposal,
    /// By the policy or the person.
    Decision,
    Result,
    /// A change to the policy, the privacy settings or the broker.
    Policy,
    Sharing,
    /// The person saved the entries up to `through` elsewhere, and removed them.
    Archive,
}

/// The end of the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The number of the last entry. The first is 1.
    pub seq: u64,
    pub hash: String,
}

impl Default for Head {
    fn default() -> Self {
        Self { seq: 0, hash: NOTHING.into() }
    }
}

impl Head {
    /// The next line, without a line break. `details` is an object.
    pub fn append(&mut self, kind: Kind, details: Value, now: Timestamp) -> String {
        self.seq += 1;
        let mut entry = json!({ "seq": self.seq, "time": time::rfc3339(now), "kind": kind });
        if let (Some(entry), Value::Object(details)) = (entry.as_object_mut(), details) {
            details
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .for_each(|(name, value)| _ = entry.entry(name).or_insert(value));
        }
        entry["prev"] = self.hash.as_str().into();
        let mut line = entry.to_string();
        let check = sha256(line.as_bytes());
        line.pop();
        line.extend([CHECK, &check, "\"}"]);
        self.hash = sha256(line.as_bytes());
        line
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verified {
    pub entries: u64,
    /// The number of the first entry: above 1 if earlier ones were archived.
    pub first: u64,
    pub head: Head,
}

/// Checks a log line by line.
#[derive(Default)]
pub struct Verifier {
    seen: Verified,
    lines: u64,
    /// Where the log must say that it was archived, if it does not start at 1.
    unexplained: Option<Head>,
}

impl Verifier {
    pub fn line(&mut self, line: &str) -> Result<(), Error> {
        self.lines += 1;
        let line = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        if line.trim().is_empty() {
            return Ok(());
        }
        let broken = |fault: &str| Error::new(Code::DamagedEntry, format!("Line {} {fault}.", self.lines));
        let entry: Value = serde_json::from_str(line).map_err(|_| broken("is not valid JSON"))?;
        let (seq, prev) =
            entry["seq"].as_u64().zip(entry["prev"].as_str()).ok_or_else(|| broken("is not an audit entry"))?;
        let own = line
            .rsplit_once(CHECK)
            .filter(|(body, end)| *end == format!("{}\"}}", sha256(format!("{body}}}").as_bytes())));
        own.ok_or_else(|| broken("has been changed: it does not match its own hash"))?;
        let before = Head { seq: seq.saturating_sub(1), hash: prev.to_owned() };
        if self.seen.entries == 0 {
            self.seen.first = seq;
            self.unexplained = Some(before).filter(|before| *before != Head::default());
        } else if before != self.seen.head {
            return Err(broken("does not follow the line before it: entries were changed, removed or reordered"));
        }
        self.unexplained.take_if(|cut| entry["kind"] == "archive" && entry["through"] == json!(cut));
        (self.seen.entries, self.seen.head) = (self.seen.entries + 1, Head { seq, hash: sha256(line.as_bytes()) });
        Ok(())
    }

    pub fn finish(self) -> Result<Verified, Error> {
        match self.unexplained {
            None => Ok(self.seen),
            Some(cut) => Err(Error::new(
                Code::DamagedEntry,
                format!("The log starts after entry {}, and nothing in it says that those were archived.", cut.seq),
            )),
        }
    }
}

pub fn verify(log: &str) -> Result<Verified, Error> {
    let mut verifier = Verifier::default();
    log.lines().try_for_each(|line| verifier.line(line))?;
    verifier.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(head: &mut Head, entries: usize) -> Vec<String> {
        (0..entries)
            .map(|at| head.append(Kind::Proposal, json!({ "id": format!("c{at}"), "seq": 0 }), Timestamp(1.7e12)))
            .collect()
    }

    #[test]
    fn each_entry_holds_the_hash_of_the_line_before() {
        let mut head = Head::default();
        let lines = log(&mut head, 3);
        assert_eq!(serde_json::from_str::<Value>(&lines[2]).unwrap()["prev"], sha256(lines[1].as_bytes()));
        assert_eq!(verify(&lines.join("\r\n")).unwrap(), Verified { entries: 3, first: 1, head });
    }

    #[test]
    fn any_change_shows_and_names_its_line() {
        let lines = log(&mut Head::default(), 4);
        for at in 0..4 {
            let mut changed = lines.clone();
            changed[at] = changed[at].replace("proposal", "decision");
            assert!(verify(&changed.join("\n")).unwrap_err().message.starts_with(&format!("Line {} ", at + 1)));
            let mut shorter = lines.clone();
            shorter.remove(at);
            // Only the hash of the last entry, kept elsewhere, shows that the end was cut off.
            assert_eq!(verify(&shorter.join("\n")).is_ok(), at == 3);
        }
    }

    #[test]
    fn a_log_may_start_where_it_says_that_it_was_archived() {
        let mut head = Head::default();
        log(&mut head, 2);
        let through = json!({ "through": head });
        let rest = [log(&mut head, 1).remove(0), head.append(Kind::Archive, through, Timestamp::EPOCH)];
        assert_eq!(verify(&rest.join("\n")).unwrap().first, 3);
        assert!(verify(&rest[1]).unwrap_err().message.contains("after entry 3"));
    }
}
