//! Collects what follows the person's gestures, and has the recorder turn that into effects.

use super::lock_in_order;
use crate::driver::requests::{self, Following};
use crate::state::App;
use reenact_chrome::downloads;
use reenact_chrome::global::{now, sleep};
use reenact_model::effect::observed::{Change, What};
use reenact_model::time::Timestamp;
use reenact_protocol::page::Frame;
use reenact_recorder::Timeline;
use std::cell::RefCell;

/// What is seen within this time shares one write.
const NOTE_AFTER_MS: u32 = 500;
/// No look of a content script's yields more.
const MOST_CHANGES: usize = 200;
/// How many of the ids that pages show are kept, to be offered as variables.
const MOST_MADE: usize = 50;

struct Watch {
    timeline: Timeline,
    is_note_due: bool,
    _requests: Following,
}

thread_local!(static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) });

pub fn listen() {
    requests::set_listener(|tab, event| update(|timeline| timeline.requests.entry(tab).or_default().apply(event)));
    downloads::on_created(|download| {
        if download.by_extension_id.is_none() {
            update(|timeline| timeline.add(None, vec![Change { at: now(), source: 0, what: What::Download }]));
            crate::driver::registry().downloaded();
        }
    });
}

pub fn start(since: Timestamp) {
    WATCH.set(Some(Watch { timeline: Timeline::new(since), is_note_due: false, _requests: requests::follow() }));
}

pub fn stop() {
    WATCH.take();
}

pub fn saw(frame: Frame, mut changes: Vec<Change>) {
    changes.truncate(MOST_CHANGES);
    update(|timeline| timeline.add(Some(frame), changes));
}

/// For a new step, whose consequences may have been heard of first.
pub fn note_soon() {
    update(|_| {});
}

fn update(change: impl FnOnce(&mut Timeline)) {
    let was_due = WATCH.with_borrow_mut(|watch| {
        let watch = watch.as_mut()?;
        change(&mut watch.timeline);
        Some(std::mem::replace(&mut watch.is_note_due, true))
    });
    if was_due == Some(false) {
        wasm_bindgen_futures::spawn_local(async {
            sleep(NOTE_AFTER_MS).await;
            note(&mut *lock_in_order().await).await;
        });
    }
}

/// Brings the effects of the latest steps up to date.
pub async fn note(app: &mut App) {
    WATCH.with_borrow_mut(|watch| watch.as_mut().map(|watch| watch.is_note_due = false));
    let mut made = Vec::new();
    app.record(|recorder, context| {
        WATCH.with_borrow(|watch| {
            made.extend(watch.iter().flat_map(|watch| recorder.note_effects(context, &watch.timeline)))
        });
        Ok(())
    })
    .await;
    for made in made {
        let known = &mut app.seen.made;
        if known.len() < MOST_MADE && known.iter().all(|known| known.value != made.value) {
            known.push(made);
        }
    }
}
