//! Takes each message and browser event, and hands it to the features that it concerns.

pub mod browsing;
mod requests;
pub mod startup;
mod view;

use crate::recording;
use crate::state::lock_state_unless_unreadable;
use reenact_api::reply::envelope;
use reenact_chrome::runtime::{self, Responder, Sender};
use reenact_model::{Code, Error, json};
use reenact_protocol::page::{Frame, FromPage, Receipt};
use requests::answer;
use wasm_bindgen_futures::spawn_local;

/// Takes a message, and checks who sent it.
pub fn receive(text: String, sender: Sender, responder: Responder) {
    if sender.origin == runtime::origin() {
        let request =
            json::parse(&text, Code::InvalidRequest).and_then(|value| json::typed(value, Code::InvalidRequest));
        let locking = lock_state_unless_unreadable();
        return spawn_local(async move {
            responder.send(&envelope(async { answer(locking.await?, request?).await }.await));
        });
    }
    // A content script runs in a web page's process, and is trusted no further than the page.
    match (serde_json::from_str::<FromPage>(&text), sender.tab) {
        (Ok(message), Some(tab)) => {
            let receipt = recording::receive(Frame { tab: tab.id, id: sender.frame_id }, sender.origin, message);
            spawn_local(async move { responder.send(&receipt.await) });
        }
        (Ok(_), None) => responder.send(&Receipt { recording: false }),
        (Err(_), _) => {
            responder.send(&envelope(Err(Error::new(Code::Forbidden, "Only Reenact's own pages may ask for that."))))
        }
    }
}
