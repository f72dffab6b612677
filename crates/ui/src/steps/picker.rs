//! Has the person point at an element of the page.

use super::assertions::Subject;
use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::reply::{Done, Pointed};
use reenact_api::request::{self, Request};
use reenact_protocol::page::Picked;
use reenact_widgets::backend::{Backend, backend, call};
use reenact_widgets::controls::Button;

#[derive(Clone, Copy)]
pub struct Picker {
    backend: Backend,
    /// The test that a pick is for.
    test: Memo<Option<String>>,
    /// How many picks have not been dealt with yet.
    awaited: RwSignal<u32>,
}

impl Picker {
    pub fn new() -> Self {
        let backend = backend();
        let test = backend.current(|current| current.details.id.clone());
        // Or the page would swallow the next click for an answer that no one takes.
        let cancel = || drop(reenact_chrome::runtime::send_message::<Done>(&Request::CancelPick));
        window_event_listener(leptos::ev::pagehide, move |_| cancel());
        Effect::new(move |before: Option<Option<String>>| {
            if before.flatten().is_some() {
                cancel();
            }
            test.get()
        });
        Self { backend, test, awaited: RwSignal::new(0) }
    }

    pub fn is_awaited(self) -> bool {
        self.awaited.get() > 0
    }

    pub fn pick(self, then: impl FnOnce(Picked) + 'static) {
        self.pick_subject(|subject| then(subject.picked));
    }

    pub fn pick_subject(self, then: impl FnOnce(Subject) + 'static) {
        let test = self.test.get_untracked();
        self.backend.toast.set(None);
        self.awaited.update(|picks| *picks += 1);
        spawn_local(async move {
            match call(request::Pick { tab_id: None }).await {
                Ok(Pointed { picked: Some(picked), known }) if self.test.get_untracked() == test => {
                    then(Subject { picked, known })
                }
                Ok(_) => {}
                Err(error) => self.backend.complain(error.message),
            }
            self.awaited.update(|picks| *picks -= 1);
        });
    }
}

#[component]
pub fn PickBanner() -> impl IntoView {
    let backend = backend();
    let is_picking = backend.about(|info| info.is_picking);
    move || {
        is_picking.get().then(|| {
            view! {
                <div class="message picking" role="status">
                    <p>"Click an element in the page, or focus it or select its text and press Enter. Esc cancels."</p>
                    <Button label="Cancel" class="link" act=move || backend.send(request::CancelPick) />
                </div>
            }
        })
    }
}
