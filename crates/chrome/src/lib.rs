//! Typed bindings to the `chrome.*` calls that Reenact uses. No product logic.
//!
//! A call starts when it is made, not when its future is first polled, so calls reach the browser in order.

pub mod action;
pub mod alarms;
pub mod browsing_data;
pub mod content_settings;
pub mod debugger;
pub mod dom;
pub mod downloads;
pub mod file;
pub mod file_system;
pub mod global;
pub mod http;
pub mod runtime;
pub mod scripting;
pub mod side_panel;
pub mod socket;
pub mod storage;
pub mod tabs;
pub mod web_navigation;
pub mod web_request;
pub mod windows;

use js_sys::{Array, Function, JSON, Promise, Reflect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::fmt;
use std::pin::Pin;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// What the browser said when a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChromeError(pub String);

impl fmt::Display for ChromeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl From<JsValue> for ChromeError {
    fn from(thrown: JsValue) -> Self {
        Self(field(&thrown, "message").as_string().or(thrown.as_string()).unwrap_or("unknown error".into()))
    }
}

/// A call that is under way.
pub type Pending<T> = Pin<Box<dyn Future<Output = Result<T, ChromeError>>>>;

/// Lends a text as a JavaScript string. Making one costs more than most DOM calls, so the latest are kept.
pub fn with_string<T>(text: &str, act: impl FnOnce(&JsValue) -> T) -> T {
    act(&string(text).1)
}

fn string(text: &str) -> Rc<(String, JsValue)> {
    const SLOTS: usize = 509;
    type Slot = Option<Rc<(String, JsValue)>>;
    thread_local!(static KEPT: RefCell<[Slot; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) });
    KEPT.with_borrow_mut(|kept| {
        let slot = &mut kept[(text.as_ptr().addr() + text.len()) % SLOTS];
        slot.take_if(|known| known.0 != text);
        slot.get_or_insert_with(|| Rc::new((text.to_owned(), text.into()))).clone()
    })
}

/// A property of an object, or `undefined`.
pub fn field(object: &JsValue, name: &str) -> JsValue {
    with_string(name, |name| Reflect::get(object, name)).unwrap_or_default()
}

/// By way of JSON text, since users' JSON goes through here: serde-wasm-bindgen refuses a whole value for one integer
/// above 2^53, and takes a key named `__proto__` for the prototype.
pub fn to_js(value: &impl Serialize) -> JsValue {
    serde_json::to_string(value).ok().and_then(|text| JSON::parse(&text).ok()).unwrap_or_default()
}

/// The JSON text of a value; `undefined` counts as `null`.
pub fn to_json(value: &JsValue) -> String {
    JSON::stringify(value).ok().and_then(|text| text.as_string()).unwrap_or("null".into())
}

pub fn from_js<T: DeserializeOwned>(value: &JsValue) -> Result<T, ChromeError> {
    serde_wasm_bindgen::from_value(value.clone()).map_err(|error| JsValue::from(error).into())
}

fn call_method(object: &JsValue, name: &str, arguments: &[JsValue]) -> Result<JsValue, ChromeError> {
    let method =
        field(object, name).dyn_into::<Function>().map_err(|_| ChromeError(format!("{name} is not available")))?;
    Ok(method.apply(object, &arguments.iter().collect::<Array>())?)
}

/// Calls `chrome.<path>` and returns what it does.
fn invoke(path: &str, arguments: &[JsValue]) -> Result<JsValue, ChromeError> {
    let (mut owner, mut member) = (JsValue::UNDEFINED, field(&js_sys::global(), "chrome"));
    for name in path.split('.') {
        (member, owner) = (field(&member, name), member);
    }
    let function = member.dyn_into::<Function>().map_err(|_| ChromeError(format!("chrome.{path} is not available")))?;
    Ok(function.apply(&owner, &arguments.iter().collect::<Array>())?)
}

fn start(path: &str, arguments: &[JsValue]) -> impl Future<Output = Result<JsValue, ChromeError>> + use<> {
    let started = invoke(path, arguments).map(|result| JsFuture::from(Promise::resolve(&result)));
    async move { Ok(started?.await?) }
}

fn call<T: DeserializeOwned + 'static>(path: &str, arguments: &[JsValue]) -> Pending<T> {
    let started = start(path, arguments);
    Box::pin(async move { from_js(&started.await?) })
}

/// Makes a call whose result is of no interest.
fn run(path: &str, arguments: &[JsValue]) -> Pending<()> {
    let done = call::<serde::de::IgnoredAny>(path, arguments);
    Box::pin(async move { done.await.map(drop) })
}

/// Listens to an event for as long as this context lives.
fn listen(event: &str, listener: impl Fn(JsValue, JsValue, JsValue) -> JsValue + 'static) {
    let listener = Closure::<dyn Fn(JsValue, JsValue, JsValue) -> JsValue>::new(listener).into_js_value();
    if let Err(failure) = invoke(&format!("{event}.addListener"), &[listener]) {
        global::log_error(&failure.0);
    }
}

/// Listens to an event whose first argument is all that matters.
fn on<T: DeserializeOwned>(event: &str, listener: impl Fn(T) + 'static) {
    listen(event, move |first, _, _| {
        match from_js(&first) {
            Ok(value) => listener(value),
            Err(failure) => global::log_error(&failure.0),
        }
        JsValue::UNDEFINED
    });
}
