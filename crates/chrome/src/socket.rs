//! A binary WebSocket.

use crate::{ChromeError, field};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type WebSocket;

    #[wasm_bindgen(constructor, catch)]
    fn new(url: &str, protocol: &str) -> Result<WebSocket, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn send(this: &WebSocket, bytes: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method)]
    fn close(this: &WebSocket);
}

pub enum Event {
    Opened,
    Data(Vec<u8>),
    /// The browser does not say why.
    Closed,
}

const HANDLERS: [&str; 3] = ["onopen", "onmessage", "onclose"];

/// Dropping it closes it, and no more events come.
pub struct Socket {
    socket: WebSocket,
    _handler: Closure<dyn Fn(JsValue)>,
}

impl Socket {
    pub fn open(url: &str, protocol: &str, listener: impl Fn(Event) + 'static) -> Result<Self, ChromeError> {
        let socket = WebSocket::new(url, protocol)?;
        let handler = Closure::<dyn Fn(JsValue)>::new(move |event: JsValue| {
            listener(match field(&event, "type").as_string().as_deref() {
                Some("open") => Event::Opened,
                Some("message") if field(&event, "data").is_object() => {
                    Event::Data(Uint8Array::new(&field(&event, "data")).to_vec())
                }
                _ => Event::Closed,
            });
        });
        js_sys::Reflect::set(&socket, &"binaryType".into(), &"arraybuffer".into())?;
        for name in HANDLERS {
            js_sys::Reflect::set(&socket, &name.into(), handler.as_ref())?;
        }
        Ok(Self { socket, _handler: handler })
    }

    /// A failure shows as `Event::Closed`.
    pub fn send(&self, bytes: &[u8]) {
        _ = self.socket.send(bytes);
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        HANDLERS.into_iter().for_each(|name| _ = js_sys::Reflect::set(&self.socket, &name.into(), &JsValue::NULL));
        self.socket.close();
    }
}
