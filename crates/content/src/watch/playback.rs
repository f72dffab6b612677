//! The watch on playback, which looks when the player asks.

use super::controls::{Fields, Own};
use super::texts::includes;
use super::{Watch, loading};
use crate::dom::Page;
use crate::dom::events::Listeners;
use crate::held::held;
use crate::lease::Lease;
use js_sys::JsString;
use reenact_chrome::global::now;
use reenact_model::effect::observed::{Sight, What};
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use reenact_protocol::page::Reply;
use std::cell::{Cell, RefCell};

struct Playback {
    watch: Watch,
    /// What the page showed before the step, folded.
    shown_before: JsString,
    is_new_document: bool,
    is_redrawn: bool,
    /// They keep the watch going through a long step.
    _listeners: Listeners,
}

thread_local! {
    static PLAYBACK: RefCell<Option<Playback>> = const { RefCell::new(None) };
    /// The last step that this document has heard of. It outlasts the lease.
    static STEP: Cell<Timestamp> = const { Cell::new(Timestamp::EPOCH) };
    static LEASE: Lease = const { Lease::new(forget) };
}

pub fn forget() {
    PLAYBACK.take();
}

impl Playback {
    fn new() -> Self {
        let watch = Watch::new(|records| {
            PLAYBACK.with_borrow_mut(|playback| playback.as_mut().map(|playback| playback.mutated(&records)));
        });
        let listeners = Listeners::new(true, |_| Lease::renew(&LEASE)).on_window(&["keydown", "pointerup"]);
        let shown_before = watch.texts.shown.clone();
        Self { watch, shown_before, is_new_document: false, is_redrawn: false, _listeners: listeners }
    }

    fn mutated(&mut self, records: &js_sys::Array) {
        if !self.watch.mutated(records).is_empty() && !std::mem::replace(&mut self.is_redrawn, true) {
            self.watch.log.push(now(), None, What::Redrawn);
        }
    }

    /// Takes the page as it is now for granted.
    fn restart(&mut self) {
        let (page, watch) = (Page::new(false), &mut self.watch);
        watch.watcher.take();
        watch.follow_roots(&page);
        watch.texts.reread(&page);
        watch.fields = Fields::of(&page);
        watch.is_busy = super::is_busy(&page);
        watch.address = super::address();
        watch.take_changes();
        self.shown_before = watch.texts.shown.clone();
        self.is_new_document = false;
        self.is_redrawn = false;
    }
}

pub fn begin(step: Timestamp, on_held: bool) -> Reply<()> {
    let mut playback = PLAYBACK.take();
    playback.iter_mut().for_each(Playback::restart);
    let mut playback = playback.unwrap_or_else(Playback::new);
    playback.watch.own = held().ok().filter(|_| on_held).as_ref().map(Own::new);
    playback.watch.texts.last_input = now();
    PLAYBACK.set(Some(playback));
    STEP.set(step);
    Lease::renew(&LEASE);
    Ok(())
}

pub fn look(step: Timestamp, sought: &[String]) -> Reply<Sight> {
    let is_new_document = STEP.get() != step;
    if is_new_document && !loading::is_parsed() {
        return Err(Error::new(Code::ElementNotReady, "The page is still loading."));
    }
    if is_new_document {
        begin(step, false)?;
    }
    Lease::renew(&LEASE);
    PLAYBACK.with_borrow_mut(|playback| {
        let playback = playback.get_or_insert_with(Playback::new);
        if is_new_document {
            playback.is_new_document = true;
            playback.shown_before = "".into();
            playback.watch.note_load(None);
        }
        playback.mutated(&playback.watch.watcher.take());
        let Playback { watch, shown_before, is_new_document, .. } = playback;
        if !sought.is_empty() {
            watch.texts.reread_unless_touched(&Page::new(false));
        }
        watch.look();
        Ok(Sight {
            is_new_document: *is_new_document,
            changes: watch.take_changes(),
            shown: sought
                .iter()
                .map(|text| (includes(shown_before, text), includes(&watch.texts.shown, text)))
                .collect(),
            value: watch.own.as_ref().and_then(Own::value),
            states: watch.own.as_ref().map(Own::states).unwrap_or_default(),
            is_busy: watch.is_busy,
            address: watch.address.clone(),
        })
    })
}
