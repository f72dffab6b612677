//! Reads and writes an origin's IndexedDB, in the shape that a storage state has.

use crate::dom::{invoke, options, window};
use js_sys::{Array, JSON, Object, Promise, Reflect};
use reenact_chrome::{field, to_json};
use reenact_model::{Code, Error};
use reenact_protocol::page::{Databases, Reply};
use std::cell::Cell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// A value that nests deeper may hold itself.
const DEEPEST: u32 = 20;

fn failed(_: JsValue) -> Error {
    Error::new(Code::Browser, "The page's IndexedDB refused.")
}

fn items(list: &JsValue) -> Vec<JsValue> {
    if list.is_object() { Array::from(list).iter().collect() } else { Vec::new() }
}

/// Waits until a request or a transaction calls this handler, and returns its result.
async fn finished(request: &JsValue, handler: &str) -> Reply<JsValue> {
    let ended = Promise::new(&mut |resolve, reject| {
        for (name, function) in [(handler, &resolve), ("onerror", &reject), ("onabort", &reject)] {
            _ = Reflect::set(request, &name.into(), function);
        }
    });
    JsFuture::from(ended).await.map_err(failed)?;
    Ok(field(request, "result"))
}

/// Whether a value is the same after a way through JSON. A date, a file or a key is not.
fn is_json(value: &JsValue, depth: u32) -> bool {
    let Some(object) = Object::try_from(value) else {
        return !value.is_bigint() && value.as_f64().is_none_or(f64::is_finite);
    };
    let is_plain = Array::is_array(value) || Object::get_prototype_of(&Object::get_prototype_of(value)).is_null();
    is_plain && depth < DEEPEST && Object::values(object).iter().all(|inner| is_json(&inner, depth + 1))
}

/// A store's or an index's key path, under the name that a storage state has for its kind.
fn written_key_path(of: &JsValue) -> (&'static str, JsValue) {
    let path = field(of, "keyPath");
    (
        if Array::is_array(&path) { "keyPathArray" } else { "keyPath" },
        if path.is_null() { JsValue::UNDEFINED } else { path },
    )
}

fn key_path(written: &JsValue) -> JsValue {
    Some(field(written, "keyPathArray")).filter(JsValue::is_truthy).unwrap_or_else(|| field(written, "keyPath"))
}

fn copied(from: &JsValue, name: &'static str) -> (&'static str, JsValue) {
    (name, field(from, name))
}

async fn read_store(database: &JsValue, name: JsValue, left_out: &mut u32) -> Reply<JsValue> {
    let transaction = invoke(database, "transaction", std::slice::from_ref(&name));
    let store = invoke(&transaction, "objectStore", &[name]);
    let index = |name: JsValue| {
        let own = invoke(&store, "index", &[name]);
        options(&[copied(&own, "name"), written_key_path(&own), copied(&own, "multiEntry"), copied(&own, "unique")])
    };
    let indexes: Array = items(&field(&store, "indexNames")).into_iter().map(index).collect();
    let requests = ["getAllKeys", "getAll"].map(|method| invoke(&store, method, &[]));
    finished(&transaction, "oncomplete").await?;
    let [keys, values] = requests.map(|request| items(&field(&request, "result")));
    let (records, has_own_keys) = (Array::new(), field(&store, "keyPath").is_null());
    for (key, value) in keys.into_iter().zip(values) {
        if is_json(&key, 0) && is_json(&value, 0) {
            records.push(&options(&[("key", if has_own_keys { key } else { JsValue::UNDEFINED }), ("value", value)]));
        } else {
            *left_out += 1;
        }
    }
    let (name, counts) = (copied(&store, "name"), copied(&store, "autoIncrement"));
    Ok(options(&[name, counts, written_key_path(&store), ("records", records.into()), ("indexes", indexes.into())]))
}

pub async fn read() -> Reply<Databases> {
    let (factory, all, mut left_out) = (field(&window(), "indexedDB"), Array::new(), 0);
    let listed = JsFuture::from(Promise::resolve(&invoke(&factory, "databases", &[]))).await.map_err(failed)?;
    for entry in items(&listed) {
        let database = finished(&invoke(&factory, "open", &[field(&entry, "name")]), "onsuccess").await?;
        let stores = Array::new();
        for name in items(&field(&database, "objectStoreNames")) {
            stores.push(&read_store(&database, name, &mut left_out).await?);
        }
        invoke(&database, "close", &[]);
        all.push(&options(&[copied(&entry, "name"), copied(&entry, "version"), ("stores", stores.into())]));
    }
    Ok(Databases { json: to_json(&all), left_out })
}

/// Returns how many of its records it could not add, such as those in Playwright's own encoding.
fn make_store(database: &JsValue, written: &JsValue) -> u32 {
    let settings = options(&[("keyPath", key_path(written)), copied(written, "autoIncrement")]);
    let store = invoke(database, "createObjectStore", &[field(written, "name"), settings]);
    for index in items(&field(written, "indexes")) {
        invoke(&store, "createIndex", &[field(&index, "name"), key_path(&index), index]);
    }
    let is_added = |record: &JsValue| {
        ["keyEncoded", "valueEncoded"].iter().all(|name| field(record, name).is_undefined())
            && invoke(&store, "put", &[field(record, "value"), field(record, "key")]).is_object()
    };
    items(&field(written, "records")).iter().filter(|record| !is_added(record)).count() as u32
}

pub async fn write(json: &str) -> Reply<u32> {
    let (factory, left_out) = (field(&window(), "indexedDB"), Rc::new(Cell::new(0)));
    for written in items(&JSON::parse(json).map_err(failed)?) {
        let opening = invoke(&factory, "open", &[field(&written, "name"), field(&written, "version")]);
        if !opening.is_object() {
            return Err(Error::new(Code::InvalidRequest, "A database needs a name and a version."));
        }
        let (request, counter) = (opening.clone(), left_out.clone());
        let fill = Closure::<dyn Fn()>::new(move || {
            for store in items(&field(&written, "stores")) {
                counter.set(counter.get() + make_store(&field(&request, "result"), &store));
            }
        });
        Reflect::set(&opening, &"onupgradeneeded".into(), fill.as_ref()).map_err(failed)?;
        invoke(&finished(&opening, "onsuccess").await?, "close", &[]);
    }
    Ok(left_out.get())
}
