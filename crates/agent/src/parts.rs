//! Splitting a message that is larger than the broker takes, and joining it again.

use super::wire::{MAX_MESSAGE_BYTES, Outbound, too_large};
use reenact_model::{Code, Error};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What a part needs beside its text.
const OVERHEAD: usize = 120;
const MOST_UNFINISHED: usize = 8;

/// Goes on the topic of the whole message, which is the `data` of all parts, joined in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    /// The same for all parts of one message.
    pub whole: String,
    /// From 0.
    pub index: u32,
    pub count: u32,
    pub data: String,
}

/// The payloads that carry a message, none of them over `limit` bytes.
pub fn split(message: &str, limit: usize) -> Vec<String> {
    if message.len() <= limit {
        return vec![message.to_owned()];
    }
    let room = limit.saturating_sub(OVERHEAD).max(6);
    let (mut pieces, mut start, mut used) = (Vec::new(), 0, 0);
    for (at, c) in message.char_indices() {
        let escaped = match c {
            '"' | '\\' => 2,
            ..' ' => 6,
            _ => c.len_utf8(),
        };
        if used + escaped > room {
            pieces.push(&message[start..at]);
            (start, used) = (at, 0);
        }
        used += escaped;
    }
    pieces.push(&message[start..]);
    // The same message cut another way is another whole.
    let whole = reenact_model::text::sha256(format!("{limit} {message}").as_bytes())[..24].to_owned();
    let part = |(index, data): (u32, &&str)| {
        let part = Part { whole: whole.clone(), index, count: pieces.len() as u32, data: (*data).to_owned() };
        serde_json::to_string(&Outbound::Part(part)).unwrap_or_default()
    };
    (0..).zip(&pieces).map(part).collect()
}

#[derive(Debug, Default)]
pub struct Joiner {
    /// Oldest first, each with the bytes that it holds.
    unfinished: Vec<(String, usize, BTreeMap<u32, String>)>,
}

impl Joiner {
    /// Takes any payload, and returns the message once it is whole.
    pub fn take(&mut self, payload: Vec<u8>) -> Result<Option<Vec<u8>>, Error> {
        #[derive(Deserialize)]
        struct Kind<'a> {
            #[serde(rename = "type")]
            name: &'a str,
        }
        if payload.len() > MAX_MESSAGE_BYTES {
            return Err(too_large());
        }
        if !serde_json::from_slice::<Kind<'_>>(&payload).is_ok_and(|kind| kind.name == "part") {
            return Ok(Some(payload));
        }
        let invalid = |reason: String| Error::new(Code::InvalidRequest, format!("Could not read the part: {reason}."));
        let part: Part = serde_json::from_slice(&payload).map_err(|error| invalid(error.to_string()))?;
        if part.index >= part.count {
            return Err(invalid("index must be less than count".into()));
        }
        let known = self.unfinished.iter().position(|(whole, ..)| *whole == part.whole);
        let (whole, mut bytes, mut pieces) =
            known.map_or((part.whole, 0, BTreeMap::new()), |at| self.unfinished.remove(at));
        // An empty part takes memory too.
        bytes += part.data.len().max(32);
        bytes -= pieces.insert(part.index, part.data).map_or(0, |repeated| repeated.len().max(32));
        if bytes > MAX_MESSAGE_BYTES {
            return Err(too_large());
        }
        if pieces.len() >= part.count as usize {
            return Ok(Some(pieces.into_values().collect::<String>().into_bytes()));
        }
        self.unfinished.drain(..self.unfinished.len().saturating_sub(MOST_UNFINISHED));
        self.unfinished.push((whole, bytes, pieces));
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None,
            ..Default::default() })]

        #[test]
        fn parts_fit_and_join_in_any_order(text in "[\"\\\\\n\u{1}aé🙂]{0,900}", limit in 130..400usize) {
            let (payloads, mut joiner) = (split(&text, limit), Joiner::default());
            prop_assert!(payloads.iter().all(|payload| payload.len() <= limit));
            let take = |payload: String| joiner.take(payload.into_bytes()).unwrap();
            let joined: Vec<_> = payloads.into_iter().rev().filter_map(take).collect();
            prop_assert_eq!(joined, [text.into_bytes()]);
        }
    }
}
