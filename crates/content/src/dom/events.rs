//! Listening to the page, and waiting for it.

use super::{Node, nodes, window};
use js_sys::{Array, Promise};
use reenact_chrome::global::within;
use reenact_model::point::Point;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AddEventListenerOptions, Event, EventTarget, MouseEvent, MutationObserver, MutationObserverInit};

/// Capturing listeners that are removed when this is dropped.
pub struct Listeners {
    callback: Closure<dyn Fn(Event)>,
    added: Vec<(EventTarget, &'static str)>,
    passive: bool,
}

impl Listeners {
    /// A `passive` listener cannot cancel or delay an event.
    pub fn new(passive: bool, handle: impl Fn(Event) + 'static) -> Self {
        Self { callback: Closure::new(handle), added: Vec::new(), passive }
    }

    pub fn on_window(mut self, types: &[&'static str]) -> Self {
        self.add(&window(), types);
        self
    }

    /// Adding one that is there already does no harm, and restores it after `document.open()`.
    pub fn add(&mut self, target: &EventTarget, types: &[&'static str]) {
        let options = AddEventListenerOptions::new();
        options.set_capture(true);
        options.set_passive(self.passive);
        for kind in types {
            _ = target.add_event_listener_with_callback_and_add_event_listener_options(kind, self.function(), &options);
            if !self.added.contains(&(target.clone(), kind)) {
                self.added.push((target.clone(), kind));
            }
        }
    }

    pub fn function(&self) -> &js_sys::Function {
        self.callback.as_ref().unchecked_ref()
    }
}

impl Drop for Listeners {
    fn drop(&mut self) {
        for (target, kind) in &self.added {
            _ = target.remove_event_listener_with_callback_and_bool(kind, self.function(), true);
        }
    }
}

/// A mutation observer that is disconnected when this is dropped.
pub struct Watcher {
    observer: Option<MutationObserver>,
    _callback: Closure<dyn Fn(Array)>,
}

impl Watcher {
    pub fn new(handle: impl Fn(Array) + 'static) -> Self {
        let callback = Closure::<dyn Fn(Array)>::new(handle);
        Self { observer: MutationObserver::new(callback.as_ref().unchecked_ref()).ok(), _callback: callback }
    }

    pub fn watch(&self, root: &Node) {
        let what = MutationObserverInit::new();
        what.set_attributes(true);
        self.observe(root, &what);
    }

    pub fn watch_all(&self, root: &Node) {
        let what = MutationObserverInit::new();
        what.set_attributes(true);
        what.set_character_data(true);
        self.observe(root, &what);
    }

    /// As `watch_all`, and a record of a changed text has what it said before.
    pub fn watch_with_old_text(&self, root: &Node) {
        let what = MutationObserverInit::new();
        what.set_attributes(true);
        what.set_character_data_old_value(true);
        self.observe(root, &what);
    }

    /// Watches for changes of text, and of only these attributes.
    pub fn watch_text(&self, root: &Node, attributes: &[&str]) {
        let what = MutationObserverInit::new();
        what.set_character_data(true);
        let names: Array = attributes.iter().copied().map(JsValue::from).collect();
        _ = js_sys::Reflect::set(&what, &"attributeFilter".into(), &names);
        self.observe(root, &what);
    }

    fn observe(&self, root: &Node, what: &MutationObserverInit) {
        what.set_subtree(true);
        what.set_child_list(true);
        if let Some(observer) = &self.observer {
            _ = observer.observe_with_options(root.unchecked_ref(), what);
        }
    }

    /// The records that it has not been told of yet.
    pub fn take(&self) -> Array {
        self.observer.as_ref().map(MutationObserver::take_records).unwrap_or_default()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.observer.iter().for_each(MutationObserver::disconnect);
    }
}

pub fn point_of(event: &Event) -> Point {
    // `clientX` is a whole number in web-sys, and a fraction in a pointer event.
    let read = |name| reenact_chrome::field(event, name).as_f64().unwrap_or_default();
    Point { x: read("clientX"), y: read("clientY") }
}

/// The element that an event is really on. Closed shadow roots hide it from listeners outside.
pub fn target_of(event: &Event) -> Option<Node> {
    let outermost = nodes(event.composed_path().into()).next().map(JsValue::from).or(event.target().map(JsValue::from));
    let seen = Node::of(outermost?)?.lineage().find(Node::is_element)?;
    let inner = |outer: &Node| match event.dyn_ref::<MouseEvent>() {
        Some(_) => outer.inner_at(point_of(event)),
        None => outer.any_root()?.node_property("activeElement"),
    };
    std::iter::successors(Some(seen), inner).last()
}

/// Resolves at the next frame. A hidden tab draws none, so a timer stands in.
pub async fn next_frame() {
    let frame = Promise::new(&mut |resolve, _| _ = window().request_animation_frame(&resolve));
    within(100, JsFuture::from(frame)).await;
}

/// Resolves when the document changes, or after `ms`: styles and shadow roots change unseen.
pub async fn next_change(ms: u32) {
    let mut watcher = None;
    let change = Promise::new(&mut |resolve, _| {
        watcher.insert(Watcher::new(move |_| _ = resolve.call0(&JsValue::UNDEFINED))).watch(&super::document());
    });
    if within(ms, JsFuture::from(change)).await.is_some() {
        next_frame().await;
    }
}
