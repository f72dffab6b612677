//! A binary WebSocket.

use crate::{ChromeError, field};
use gloo_events::EventListener;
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

/// Dropping it closes it, and no more events come.
pub struct Socket {
    socket: WebSocket,
    _listeners: [EventListener; 3],
}

impl Socket {
    pub fn open(url: &str, protocol: &str, listener: impl Fn(Event) + Clone + 'static) -> Result<Self, ChromeError> {
        let socket = WebSocket::new(url, protocol)?;
        js_sys::Reflect::set(&socket, &"binaryType".into(), &"arraybuffer".into())?;
        let on = |name: &'static str, read: fn(JsValue) -> Event| {
            let listener = listener.clone();
            EventListener::new(socket.unchecked_ref(), name, move |event| listener(read(field(event, "data"))))
        };
        // A text frame is no MQTT, and ends the connection.
        let message =
            |data: JsValue| if data.is_object() { Event::Data(Uint8Array::new(&data).to_vec()) } else { Event::Closed };
        let _listeners = [on("open", |_| Event::Opened), on("message", message), on("close", |_| Event::Closed)];
        Ok(Self { socket, _listeners })
    }

    /// A failure shows as `Event::Closed`.
    pub fn send(&self, bytes: &[u8]) {
        _ = self.socket.send(bytes);
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.socket.close();
    }
}
