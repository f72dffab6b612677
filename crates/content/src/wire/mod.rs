//! Messages as JavaScript values, in the same shape as their JSON.
//!
//! Every page that is recorded or replayed loads this crate, and serde_json would make it half as large again: it
//! brings its own number formats, and has each type match field names and word errors. Here the browser parses, fields
//! are asked for in order, and an error says nothing, since both ends of a message ship in one build.

mod read;
mod write;

use reenact_chrome::runtime;
use reenact_protocol::page::{FromPage, Receipt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt;
use wasm_bindgen::JsValue;

#[derive(Debug)]
pub struct Misfit;

impl fmt::Display for Misfit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("The page's script cannot read this message.")
    }
}

impl std::error::Error for Misfit {}

pub fn read<T: DeserializeOwned>(value: JsValue) -> Result<T, Misfit> {
    T::deserialize(read::Reader(value))
}

pub fn write(value: &impl Serialize) -> JsValue {
    value.serialize(write::Writer).unwrap_or_default()
}

/// Sends a message to the background at once. There is no receipt if it has not been stored.
pub fn send(message: &FromPage) -> impl Future<Output = Option<Receipt>> + use<> {
    let reply = runtime::send_value(&write(message));
    async move { read(reply.await.ok()?).ok() }
}
