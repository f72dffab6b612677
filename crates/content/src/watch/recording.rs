//! The watch while recording, which looks when the page has changed and tells the background what it saw.

use super::controls::Own;
use super::texts::MOST_NUMBERED;
use super::{Watch, loading};
use crate::dom::events::Listeners;
use crate::dom::{Node, Page};
use crate::wire;
use reenact_chrome::global::{now, sleep};
use reenact_model::effect::observed::What;
use reenact_model::effect::restless::PROMPT_MS;
use reenact_model::locator::strategy::Ranking;
use reenact_model::time::Timestamp;
use reenact_protocol::page::FromPage;
use std::cell::{Cell, RefCell};
use wasm_bindgen_futures::spawn_local;

/// How long mutations are collected before a look.
const BATCH_MS: f64 = 30.0;
/// Looks take at most about one part in this many of a page's time.
const TIME_SHARE: f64 = 6.0;
/// A look that takes longer is not made while an input waits for it.
const QUICK_LOOK_MS: f64 = 4.0;
/// The pauses between the looks that follow an input, for the changes that make no mutation.
const PAUSES_MS: [u32; 4] = [30, 270, 400, 500];

struct Recording {
    watch: Watch,
    is_look_due: bool,
    /// How long the last look at a changed page took.
    cost_ms: f64,
    /// When a button or key last went down or up, unless a change at its element has been logged since.
    awaits_redraw_since: Timestamp,
    ranking: Ranking,
    /// How many more numbered texts are described before the next input, so that a counter costs nothing.
    descriptions_left: usize,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
    static UNTIL_PARSED: RefCell<Option<Listeners>> = const { RefCell::new(None) };
    /// When the first input came, if that was before the watch had started.
    static EARLY_INPUT: Cell<Option<Timestamp>> = const { Cell::new(None) };
}

fn with<T>(act: impl FnOnce(&mut Recording) -> T) -> Option<T> {
    RECORDING.with(|recording| recording.try_borrow_mut().ok()?.as_mut().map(act))
}

/// With `is_new_document`, the page has loaded during the recording.
pub fn start(is_new_document: bool, ranking: Ranking) {
    if !loading::is_parsed() {
        let listeners = Listeners::new(true, move |_| {
            let ranking = ranking.clone();
            spawn_local(async move { start(is_new_document, ranking) });
        });
        return UNTIL_PARSED.set(Some(listeners.on_window(&["DOMContentLoaded"])));
    }
    UNTIL_PARSED.take();
    // The load belongs to the step before the first input, however late the watch has started.
    let early_input = EARLY_INPUT.take();
    let began = early_input.map_or_else(now, |at| at + -1.0);
    let mut watch = Watch::new(|records| _ = with(|recording| recording.mutated(&records)));
    if is_new_document {
        watch.note_load(early_input.map(|_| began));
    } else {
        watch.log.push(began, None, What::Loaded { status: loading::status(), earlier: true });
        loading::fetched().into_iter().for_each(|what| watch.log.push(began, None, what));
    }
    if let Some(at) = early_input {
        watch.log.push(at, None, What::Input);
    }
    if watch.is_busy {
        watch.log.push(now(), None, What::Busy(true));
    }
    let awaits_redraw_since = Timestamp::EPOCH;
    RECORDING.set(Some(Recording {
        watch,
        is_look_due: false,
        cost_ms: 0.0,
        awaits_redraw_since,
        ranking,
        descriptions_left: MOST_NUMBERED,
    }));
    drop(report());
}

pub fn stop() {
    UNTIL_PARSED.take();
    EARLY_INPUT.take();
    RECORDING.take();
}

/// Looks now, and sends what is new. The future ends when the background has it.
pub fn report() -> impl Future<Output = ()> {
    let changes = with(|recording| {
        recording.look();
        recording.watch.take_changes()
    });
    let sent = changes.filter(|changes| !changes.is_empty()).map(|changes| wire::send(&FromPage::Saw { changes }));
    async move {
        if let Some(sent) = sent {
            sent.await;
        }
    }
}

/// The person has pressed a button or a key on an element, and the page has not had its turn yet.
/// Without `is_press` the input only goes on with the last one, if it is on the same element, as a typed letter does.
pub fn input(at: Timestamp, element: &Node, is_press: bool) {
    let watched = with(|recording| {
        let (watch, page) = (&mut recording.watch, Page::new(false));
        // What is pending belongs to the step before. A mutation has its own time, and the rest is dated back.
        if recording.cost_ms < QUICK_LOOK_MS {
            watch.texts.compare(&page, watch.own.as_ref().map(Own::element), &mut watch.log);
        }
        let own = Own::new(element);
        if watch.own.as_ref().is_none_or(|last| last.element() != own.element()) || is_press {
            let logged = watch.log.changes.len();
            watch.fields.forget(own.element());
            watch.look_at_state(&page);
            watch.log.changes.iter_mut().skip(logged).for_each(|change| change.at = at + -1.0);
            watch.own = Some(own);
        }
        watch.log.push(at, None, What::Input);
        watch.texts.last_input = at;
        recording.descriptions_left = MOST_NUMBERED;
        recording.awaits_redraw_since = at;
    });
    if watched.is_none() {
        EARLY_INPUT.set(EARLY_INPUT.get().or(Some(at)));
    }
    follow_up();
}

/// The button has come up, over `target`.
pub fn released(at: Timestamp, pressed: &Node, target: &Node) {
    let on_element =
        pressed.is_connected() && (pressed.holds(target) || target.labelled_control().as_ref() == Some(pressed));
    with(|recording| {
        recording.watch.log.push(at, None, What::Released { on_element });
        recording.watch.texts.last_input = at;
        recording.awaits_redraw_since = at;
    });
    follow_up();
}

/// These have come into view because the pointer hovers, which is no doing of the last step.
pub fn hovered(shown: &[Node]) {
    with(|recording| {
        let hovered = &mut recording.watch.texts.hovered;
        hovered.retain(Node::is_visible);
        hovered.drain(..hovered.len().saturating_sub(20));
        hovered.extend_from_slice(shown);
    });
}

fn follow_up() {
    let last_input = || with(|recording| recording.watch.texts.last_input);
    let followed = last_input();
    spawn_local(async move {
        for pause in PAUSES_MS {
            sleep(pause).await;
            if last_input() != followed {
                return;
            }
            if with(|recording| recording.is_look_due) == Some(false) {
                drop(report());
            }
        }
    });
}

impl Recording {
    fn look(&mut self) {
        self.watch.mutated(&self.watch.watcher.take());
        let (began, is_touched) = (now(), self.watch.texts.is_touched());
        self.watch.look();
        if is_touched {
            // One slow look may only mean that the machine was busy.
            self.cost_ms = (now() - began).min(2.0 * self.cost_ms + QUICK_LOOK_MS);
        }
        self.describe_numbered();
    }

    /// Logs where the page shows what may be an id, in case a later step uses it.
    fn describe_numbered(&mut self) {
        let mut numbered = std::mem::take(&mut self.watch.texts.numbered);
        if numbered.len() >= MOST_NUMBERED || crate::frames::is_framed() {
            return;
        }
        numbered.retain(|(_, holder, _)| holder.is_visible());
        numbered.truncate(self.descriptions_left);
        self.descriptions_left -= numbered.len();
        for (text, holder, at) in numbered {
            let element = Box::new(crate::locate::describe_holder(&Page::around(&holder), &holder, &self.ranking));
            self.watch.log.push(at, Some(&holder), What::Numbered { text, element });
        }
    }

    fn mutated(&mut self, records: &js_sys::Array) {
        let changed = self.watch.mutated(records);
        if let Some(own) = self.watch.own.as_ref().filter(|_| now() - self.awaits_redraw_since < PROMPT_MS / 2.0) {
            let around = own.element().lineage().take(3).filter(|outer| !outer.is_page()).last();
            if around.is_some_and(|around| changed.iter().take(20).any(|element| around.holds(element))) {
                self.awaits_redraw_since = Timestamp::EPOCH;
                self.watch.log.push(now(), None, What::Redrawn);
            }
        }
        if !std::mem::replace(&mut self.is_look_due, true) {
            let pause = BATCH_MS.max(TIME_SHARE * self.cost_ms).min(2000.0);
            spawn_local(async move {
                sleep(pause as u32).await;
                with(|recording| recording.is_look_due = false);
                drop(report());
            });
        }
    }
}
