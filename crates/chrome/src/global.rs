//! The clock, timers, randomness and console, which pages and the service worker both have.

use gloo_timers::future::TimeoutFuture;
use js_sys::Uint8Array;
use reenact_model::time::Timestamp;
use std::pin::pin;
use std::task::Poll;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    pub fn log_error(message: &str);

    #[wasm_bindgen(js_name = reenactFailed)]
    fn failed(reason: &str);

    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_randomly(bytes: &Uint8Array);
}

pub fn now() -> Timestamp {
    Timestamp(js_sys::Date::now())
}

/// The ISO date at some time, in this time zone or else the browser's. `None` if there is no such zone.
pub fn date(at: Timestamp, timezone: Option<&str>) -> Option<String> {
    let options = timezone.map_or(JsValue::UNDEFINED, |zone| crate::to_js(&serde_json::json!({ "timeZone": zone })));
    // Sweden writes dates as ISO 8601 does.
    crate::call_method(&js_sys::Date::new(&at.0.into()), "toLocaleDateString", &["sv-SE".into(), options])
        .ok()?
        .as_string()
}

pub fn user_agent() -> String {
    crate::field(&crate::field(&js_sys::global(), "navigator"), "userAgent").as_string().unwrap_or_default()
}

pub fn is_mac() -> bool {
    crate::field(&crate::field(&js_sys::global(), "navigator"), "platform")
        .as_string()
        .is_some_and(|name| name.starts_with("Mac"))
}

pub fn is_headless() -> bool {
    user_agent().contains("HeadlessChrome")
}

pub async fn sleep(ms: u32) {
    // A timer takes a signed number, and a larger one would fire at once.
    TimeoutFuture::new(ms.min(i32::MAX as u32)).await;
}

/// The future's result, or `None` if it takes longer than `ms`.
pub async fn within<T>(ms: u32, future: impl Future<Output = T>) -> Option<T> {
    let (mut future, mut timer) = (pin!(future), pin!(sleep(ms)));
    std::future::poll_fn(|context| match future.as_mut().poll(context) {
        Poll::Ready(result) => Poll::Ready(Some(result)),
        Poll::Pending => timer.as_mut().poll(context).map(|()| None),
    })
    .await
}

/// A version 4 UUID. `crypto.randomUUID` is missing on http pages.
pub fn uuid() -> String {
    let bytes = Uint8Array::new_with_length(16);
    fill_randomly(&bytes);
    let spell = |(at, byte): (usize, u8)| match at {
        4 | 10 => format!("-{byte:02x}"),
        6 => format!("-{:02x}", byte & 0x0f | 0x40),
        8 => format!("-{:02x}", byte & 0x3f | 0x80),
        _ => format!("{byte:02x}"),
    };
    bytes.to_vec().into_iter().enumerate().map(spell).collect()
}

/// Has the loader deal with a panic. A message that was put together is left out, since it may quote a secret.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let reason = format!("{} at {place}", panic.payload().downcast_ref::<&str>().unwrap_or(&"A panic"));
        log_error(&reason);
        failed(&reason);
    }));
}
