//! Knows when nothing on the page has moved for two frames, so that a step need not wait for two more to see it.

use crate::dom::events::{Listeners, Watcher, next_frame};
use crate::dom::{Node, NodeSet, Page, invoke, nodes};
use crate::highlight;
use crate::lease::Lease;
use reenact_chrome::field;
use reenact_chrome::global::now;
use std::cell::{Cell, RefCell};
use wasm_bindgen::JsCast;
use web_sys::{Event, MutationRecord};

const FRAMES: u8 = 2;
/// To ask more shadow roots than this takes longer than the frames do.
const MOST_ROOTS: usize = 50;
const MOST_POPUP_ROOTS: usize = 200;
const LONGEST_POPUP_MS: f64 = 600.0;
/// In pixels. What is lower is a floating label or a tooltip.
const LOWEST_POPUP: f64 = 40.0;
const MOTION: [&str; 5] = ["scroll", "resize", "load", "transitionend", "animationend"];
/// A page may answer these only when it next draws.
const INPUT: [&str; 4] = ["pointermove", "pointerup", "keydown", "input"];

struct Watch {
    roots: NodeSet,
    watcher: Watcher,
    listeners: Listeners,
}

thread_local! {
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
    /// How many frames must still be drawn after the last motion, and after the last motion or input.
    static OWED: Cell<(u8, u8)> = const { Cell::new((0, 0)) };
    static LEASE: Lease = const { Lease::new(|| drop(WATCH.take())) };
}

fn changed(records: js_sys::Array) {
    // Some frameworks copy what is typed into this attribute.
    let is_echo = |record: MutationRecord| record.attribute_name().is_some_and(|name| name == "value");
    if !records.iter().map(JsCast::unchecked_into).all(is_echo) {
        mark_unstable();
    }
}

fn heard(event: Event) {
    if INPUT.contains(&event.type_().as_str()) { owe(OWED.get().0) } else { mark_unstable() }
}

fn mark_unstable() {
    owe(FRAMES);
}

/// Frames are counted and not timed: a busy page draws few.
fn owe(after_motion: u8) {
    if OWED.replace((after_motion, FRAMES)).1 > 0 {
        return;
    }
    wasm_bindgen_futures::spawn_local(async {
        while OWED.get().1 > 0 {
            next_frame().await;
            let (motion, input) = OWED.get();
            OWED.set((motion.saturating_sub(1), input - 1));
        }
    });
}

fn is_animated(root: &Node) -> bool {
    nodes(invoke(root, "getAnimations", &[]))
        .any(|animation| field(&animation, "playState") == "running" && !highlight::is_ours(&animation))
}

/// Whether this is the brief animation of a dialog, menu or list that opens or closes.
fn moves_popup(animation: &Node) -> bool {
    let effect = field(animation, "effect");
    let Some(target) = Node::of(field(&effect, "target")) else { return false };
    let length = field(&invoke(&effect, "getComputedTiming", &[]), "endTime").as_f64();
    let property = field(animation, "transitionProperty").as_string();
    let has_content = || target.query("slot").next().is_some() || target.raw_text().trim().length() > 0;
    field(animation, "playState") == "running"
        && !highlight::is_ours(animation)
        && length.is_some_and(|ms| ms <= LONGEST_POPUP_MS)
        && property.is_none_or(|name| matches!(name.as_str(), "opacity" | "transform" | "scale" | "translate"))
        && field(&target, "offsetHeight").as_f64().is_some_and(|height| height > LOWEST_POPUP)
        && target.drawn_lineage().take(3).any(|outer| outer.is_floating())
        && target.closest("[role=alert], [role=status]").is_none()
        && has_content()
}

/// Whether something with words in it is briefly fading, sliding or unfolding.
pub fn is_text_in_motion(page: &Page) -> bool {
    let moves_text = |animation: Node| {
        let effect = field(&animation, "effect");
        let length = field(&invoke(&effect, "getComputedTiming", &[]), "endTime").as_f64();
        let property = field(&animation, "transitionProperty").as_string();
        field(&animation, "playState") == "running"
            && !highlight::is_ours(&animation)
            && length.is_some_and(|ms| ms <= 2.0 * LONGEST_POPUP_MS)
            && property.is_none_or(|name| {
                ["opacity", "transform", "visibility", "height"].iter().any(|own| name.ends_with(own))
            })
            && Node::of(field(&effect, "target")).is_some_and(|target| target.raw_text().trim().length() > 0)
    };
    page.roots_in(None).take(MOST_ROOTS).any(|root| nodes(invoke(root, "getAnimations", &[])).take(50).any(moves_text))
}

/// Libraries ignore a click that comes while their popup is on its way, also one that should close it.
pub async fn wait_for_popups(page: &Page) {
    let deadline = now() + LONGEST_POPUP_MS;
    let in_root = |root: &Node| nodes(invoke(root, "getAnimations", &[])).take(50).any(|each| moves_popup(&each));
    let mut owed = 0;
    loop {
        if now() < deadline && page.roots_in(None).take(MOST_POPUP_ROOTS).any(in_root) {
            owed = FRAMES;
        } else if owed == 0 {
            return;
        }
        next_frame().await;
        owed -= 1;
    }
}

/// With `after_input`, the page must also have had two frames to answer the last input.
pub fn is_stable(page: &Page, after_input: bool) -> bool {
    let roots = || page.roots_in(None);
    if roots().nth(MOST_ROOTS).is_some() {
        return false;
    }
    Lease::renew(&LEASE);
    WATCH.with_borrow_mut(|watch| {
        let watch = watch.get_or_insert_with(|| Watch {
            roots: NodeSet::new(),
            watcher: Watcher::new(changed),
            listeners: Listeners::new(true, heard).on_window(&MOTION).on_window(&INPUT),
        });
        for root in roots().filter(|root| watch.roots.insert(root)) {
            watch.watcher.watch_all(root);
            watch.listeners.add(root.unchecked_ref(), &MOTION);
            mark_unstable();
        }
        changed(watch.watcher.take());
    });
    let (motion, input) = OWED.get();
    motion == 0 && (input == 0 || !after_input) && !roots().any(is_animated)
}
