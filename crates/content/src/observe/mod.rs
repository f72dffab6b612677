//! Watches the person use the page and reports gestures. It never cancels, delays or re-dispatches an event.

mod controls;
mod drag;
mod hover;
mod hover_rules;
mod keyboard;
mod leaving;
mod outbox;
mod pointer;
mod scroll;
mod typing;

use crate::dom::events::{Listeners, Watcher, point_of, target_of};
use crate::dom::{Node, Page, document, index, nodes, window};
use crate::{frames, locate, pick, secrets, watch};
use js_sys::{Array, Reflect, WeakMap, WeakSet};
use reenact_chrome::field;
use reenact_chrome::global::{now, sleep};
use reenact_model::locator::strategy::Ranking;
use reenact_model::point::Point;
use reenact_model::time::Timestamp;
use reenact_protocol::gesture::{Gesture, Report, Subject};
use reenact_protocol::page::{FromPage, Reply};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;
use web_sys::{Event, MutationRecord};

/// From static/page-world.js, which sees what a content script cannot.
const FROM_PAGE_WORLD: &str = "reenact:saw";
const TO_PAGE_WORLD: &str = "reenact:stop";

const EVENTS: [&str; 23] = [
    "pointerover",
    "pointerdown",
    "pointermove",
    "pointerup",
    "pointercancel",
    "click",
    "dragstart",
    "drop",
    "dragend",
    "keydown",
    "keyup",
    "beforeinput",
    "input",
    "compositionend",
    "paste",
    "focus",
    "focusin",
    "wheel",
    "scroll",
    "beforeunload",
    "pagehide",
    "pageshow",
    FROM_PAGE_WORLD,
];

/// How many records of one batch of mutations are looked at, so that a busy page is not slowed.
const MUTATIONS_PER_BATCH: u32 = 60;

thread_local!(static OBSERVER: RefCell<Option<Observer>> = const { RefCell::new(None) });

/// A change to the page.
struct Change {
    element: Node,
    /// `None` if it was added; otherwise the attribute that changed, or "" for its text.
    attribute: Option<String>,
}

struct Observer {
    ranking: Ranking,
    listeners: Listeners,
    watcher: Watcher,
    /// An event can arrive twice: from the stub that listened first, and from our own listener.
    handled: WeakSet,
    numbers: WeakMap,
    next_number: u32,
    /// The element described last, as it was then.
    described: Option<(Node, Subject)>,
    /// When the person last pressed a button or a key.
    acted_at: Timestamp,
    key_at: Timestamp,
    /// When the window last got the focus back.
    focused_at: Timestamp,
    /// When the background was last told to note where this frame is.
    entered_at: Timestamp,
    asked_to_leave: Option<Timestamp>,
    /// Where the pointer was last seen.
    pointer: Option<Point>,
    press: Option<pointer::Press>,
    /// Text that has just been selected, which is a step if the page answers.
    selection: Option<(Gesture, Timestamp)>,
    typing: Option<typing::Run>,
    controls: controls::Pending,
    hovers: hover::Trail,
    scroll: scroll::Tracker,
}

/// Runs `act` on the observer if there is one, then sends what it reported.
fn with(act: impl FnOnce(&mut Observer)) {
    OBSERVER.with(|observer| observer.try_borrow_mut().ok().and_then(|mut observer| observer.as_mut().map(act)));
    outbox::send();
}

/// Runs `act` once the page has had its turn with the current event, or after `ms`.
fn later(ms: u32, act: impl FnOnce(&mut Observer) + 'static) {
    wasm_bindgen_futures::spawn_local(async move {
        sleep(ms).await;
        with(act);
    });
}

fn stub() -> JsValue {
    field(&js_sys::global(), "reenactStub")
}

pub fn start(ranking: Ranking) -> Reply<()> {
    let for_watch = ranking.clone();
    if OBSERVER
        .with_borrow_mut(|observer| observer.as_mut().map(|observer| observer.ranking = ranking.clone()))
        .is_some()
    {
        return Ok(());
    }
    let mut observer = Observer {
        ranking,
        listeners: Listeners::new(true, |event| with(|observer| observer.event(&event))),
        watcher: Watcher::new(|records| with(|observer| observer.mutations(&records))),
        handled: WeakSet::new(),
        numbers: WeakMap::new(),
        next_number: 0,
        described: None,
        acted_at: Timestamp::EPOCH,
        key_at: Timestamp::EPOCH,
        focused_at: Timestamp::EPOCH,
        entered_at: Timestamp::EPOCH,
        asked_to_leave: None,
        pointer: None,
        press: None,
        selection: None,
        typing: None,
        controls: controls::Pending::default(),
        hovers: hover::Trail::default(),
        scroll: scroll::Tracker::default(),
    };
    outbox::reset();
    if !frames::is_framed() {
        // Only a page that loaded during the recording has a stub, and so a page before it.
        if stub().is_object() {
            outbox::inherit();
        }
        wasm_bindgen_futures::spawn_local(outbox::keep_awake(|| OBSERVER.with_borrow(Option::is_some)));
    }
    index::keep(true);
    later(0, |observer| {
        observer.hovers.survey();
        Page::new(false);
    });
    // A stub stays when its recording ends, so only its first taker finds a page that has just loaded.
    let is_new_document = stub().is_object() && field(&stub(), "forward").is_undefined();
    observer.listen();
    observer.watcher.watch(&document());
    let missed = field(&stub(), "missed");
    _ = Reflect::set(&stub(), &"forward".into(), observer.listeners.function());
    OBSERVER.set(Some(observer));
    if let Some(missed) = missed.dyn_ref::<Array>() {
        missed
            .splice(0, missed.length(), &JsValue::NULL)
            .iter()
            .filter(JsValue::is_object)
            .for_each(|event| with(|observer| observer.event(event.unchecked_ref())));
    }
    watch::recording::start(is_new_document, for_watch);
    Ok(())
}

/// After a panic: if the page is being recorded, marks the gap and asks to go on.
pub fn resume(fault: &str) {
    outbox::push(Gesture::Missed { reason: format!("what happened as Reenact hit a fault of its own ({fault})") });
    outbox::send();
    drop(crate::wire::send(&FromPage::Hello));
}

/// Reports what is still pending, stops, and hands over all that is not acknowledged.
pub async fn flush() -> Report {
    with(Observer::conclude);
    controls::files_read().await;
    watch::recording::report().await;
    stop();
    outbox::unacknowledged()
}

fn stop() {
    crate::dom::invoke(&stub(), "remove", &[]);
    OBSERVER.take();
    watch::recording::stop();
    index::keep(false);
    frames::forget();
    hover_rules::forget();
    if let Ok(event) = Event::new(TO_PAGE_WORLD) {
        _ = window().dispatch_event(&event);
    }
}

impl Observer {
    fn listen(&mut self) {
        self.listeners.add(&window(), &EVENTS);
        if let Ok(navigation) = field(&window(), "navigation").dyn_into() {
            self.listeners.add(&navigation, &["navigate"]);
        }
        frames::listen();
    }

    fn event(&mut self, event: &Event) {
        let kind = event.type_();
        let scripted_is_fine = matches!(kind.as_str(), FROM_PAGE_WORLD | "input" | "click");
        if (!event.is_trusted() && !scripted_is_fine) || self.handled.has(event) || pick::is_active() {
            return;
        }
        self.handled.add(event);
        // These may come after the next page has loaded, and are no doing of the person's.
        if !matches!(kind.as_str(), "beforeunload" | "pagehide" | "pageshow") {
            outbox::stamp();
        }
        match kind.as_str() {
            "pointermove" => return self.pointer_moved(event),
            "focus" if event.target().is_some_and(|target| JsValue::from(target) == JsValue::from(window())) => {
                return self.focused_at = now();
            }
            "focus" => return,
            "scroll" => return self.scrolled(event),
            "pagehide" => {
                self.conclude();
                drop(watch::recording::report());
                return outbox::bequeath();
            }
            // Back from the cache, perhaps after the recording has ended: the reply to a report says so.
            "pageshow" => {
                self.hovers.survey();
                return outbox::push(Gesture::Entered);
            }
            "beforeunload" => return self.about_to_leave(event),
            "navigate" => return self.page_navigates(event),
            FROM_PAGE_WORLD => return self.page_world_saw(&field(event, "detail")),
            _ => {}
        }
        let Some(target) = target_of(event) else { return };
        if matches!(kind.as_str(), "pointerover" | "pointerdown" | "focusin" | "keydown") {
            self.enter(&target);
        }
        self.tell_watch(&kind, event, &target);
        match kind.as_str() {
            "pointerover" => {
                self.hovers.visit(&target, self.pointer == Some(point_of(event)));
                index::catch_up();
            }
            "pointerdown" => self.pointer_down(event, &target),
            "pointerup" | "pointercancel" | "dragstart" | "drop" | "dragend" => self.press_event(&kind, event, &target),
            "click" => self.clicked(event, &target),
            "keydown" => self.key_down(event, &target),
            "focusin" => self.focus_moved(&target),
            "wheel" => self.wheel(event, &target),
            "paste" if !target.is_text_field() && !target.is_editable() => self.pasted_on_page(event, &target),
            "input" if !target.is_text_field() && !target.is_editable() => self.control_changed(event, &target),
            _ => self.text_event(&kind, event, &target),
        }
    }

    /// Marks where one input's consequences end and the next one's begin.
    fn tell_watch(&self, kind: &str, event: &Event, target: &Node) {
        let at = outbox::stamped();
        match (kind, &self.press) {
            ("pointerdown", _) => watch::recording::input(at, &pointer::pressed(target), true),
            ("pointerup" | "drop", Some(press)) => watch::recording::released(at, &press.element, target),
            ("keydown", _) if keyboard::is_modifier(event) => {}
            ("keydown" | "paste" | "drop", _) => {
                let is_letter = field(event, "key").as_string().is_some_and(|key| key.chars().count() == 1);
                watch::recording::input(at, &target.editor().unwrap_or_else(|| target.clone()), !is_letter);
            }
            ("wheel", _) if at - self.scroll.last_scroll_at > 200.0 => watch::recording::input(at, target, true),
            _ => {}
        }
    }

    /// Follows the person into shadow roots and frames.
    fn enter(&mut self, target: &Node) {
        for root in target.shadow_roots() {
            self.watcher.watch(&root);
            self.listeners.add(root.unchecked_ref(), &["scroll"]);
        }
        if now() - self.entered_at > 2000.0 && frames::is_framed() {
            self.entered_at = now();
            outbox::push(Gesture::Entered);
        }
    }

    fn mutations(&mut self, records: &Array) {
        let mut changes = Vec::new();
        for record in records.slice(0, MUTATIONS_PER_BATCH).iter().map(JsCast::unchecked_into::<MutationRecord>) {
            let Some(target) = record.target().map(JsCast::unchecked_into::<Node>) else { continue };
            if target == document() {
                // `document.open()` has removed every listener.
                self.listen();
            }
            let added: Vec<Node> = nodes(record.added_nodes().into()).take(20).filter(Node::is_element).collect();
            if added.is_empty() && target.is_element() {
                changes.push(Change { element: target, attribute: Some(record.attribute_name().unwrap_or_default()) });
            }
            changes.extend(added.into_iter().map(|element| Change { element, attribute: None }));
        }
        self.answered_selection(&changes);
        self.scroll.changed(&changes);
        self.press.iter_mut().for_each(|press| press.changed(&changes));
        self.typing.iter_mut().for_each(|run| run.changed(&changes));
        self.hover_changed(&changes);
    }

    /// Reports everything that waits for the next gesture to show that it is complete.
    fn conclude(&mut self) {
        self.report_typing();
        self.report_check();
        self.report_scroll();
        self.report_hovers(None);
    }

    /// The person begins something new, on `target` if with the pointer.
    fn begin_action(&mut self, target: Option<&Node>) {
        self.selection = None;
        self.report_staying();
        self.report_typing();
        self.report_check();
        self.report_scroll();
        self.report_hovers(target);
        self.acted_at = now();
        let acted_at = self.acted_at;
        later(hover::SURVEY_DELAY_MS, move |observer| {
            if observer.acted_at == acted_at {
                observer.hovers.survey();
            }
        });
        // The action may be the click that unmasks one.
        secrets::mark_masked(&target.map_or_else(document, Node::root));
    }

    fn subject_in(&mut self, page: &Page, element: &Node) -> Subject {
        let node = self.numbers.get(element.unchecked_ref()).as_f64().map_or_else(
            || {
                self.next_number += 1;
                self.numbers.set(element.unchecked_ref(), &self.next_number.into());
                self.next_number
            },
            |number| number as u32,
        );
        Subject { node, element: locate::describe(page, element, &self.ranking) }
    }

    /// Describes an element as it is now, and remembers that.
    fn subject(&mut self, element: &Node) -> Subject {
        let subject = self.subject_in(&Page::around(element), element);
        self.described = Some((element.clone(), subject.clone()));
        subject
    }

    /// The element as it was when the person turned to it, before their gesture changed the page.
    fn earlier_subject(&mut self, element: &Node) -> Subject {
        match &self.described {
            Some((described, subject)) if described == element => subject.clone(),
            _ => self.subject(element),
        }
    }

    fn page_navigates(&mut self, event: &Event) {
        self.report_typing();
        let (kind, by_person) = (field(event, "navigationType"), field(event, "userInitiated").is_truthy());
        if !by_person && (kind == "traverse" || kind == "reload") {
            outbox::push(Gesture::PageNavigates);
        }
        // The background hears of it too, but cannot tell it from a frame that reloads.
        if by_person && kind == "traverse" && frames::is_framed() {
            outbox::push(Gesture::Missed { reason: "Back or Forward within a frame".into() });
        }
        let address = field(&field(event, "destination"), "url")
            .as_string()
            .filter(|_| kind == "replace" && !frames::is_framed());
        if let Some(address) = address.filter(|address| window().location().href().is_ok_and(|here| here != *address)) {
            outbox::push(Gesture::PageReplaces { address });
        }
    }
}
