//! The DOM, read in a way that a page cannot subvert.
//!
//! A form's fields shadow its properties, even in a content script's world: with `<input name="parentNode">`,
//! `form.parentNode` is that input. So `Node` calls the prototypes' own getters and methods.

pub mod aria;
mod element;
pub mod events;
mod geometry;
pub mod index;
pub mod name;
mod page;
pub mod reading;

pub use geometry::{Rect, element_at, elements_at, viewport};
pub use page::{Matches, Page};

use js_sys::{Array, Function, JsString, Object};
use reenact_chrome::{field, with_string};
use std::cell::Cell;
use std::thread::LocalKey;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Any node: an element, a text, a document or a shadow root.
    #[wasm_bindgen(js_name = Node)]
    #[derive(Clone, Debug, PartialEq)]
    pub type Node;

    #[wasm_bindgen(js_name = Function)]
    type Native;

    #[wasm_bindgen(method, js_name = call)]
    fn node(this: &Native, on: &Node) -> Option<Node>;
    #[wasm_bindgen(method, js_name = call)]
    fn number(this: &Native, on: &Node) -> f64;
    #[wasm_bindgen(method, js_name = call)]
    fn string(this: &Native, on: &Node) -> Option<String>;
    #[wasm_bindgen(method, js_name = call)]
    fn value(this: &Native, on: &Node) -> JsValue;
    #[wasm_bindgen(method, js_name = call)]
    fn value_with(this: &Native, on: &Node, argument: &JsValue) -> JsValue;
    #[wasm_bindgen(method, js_name = call)]
    fn string_with(this: &Native, on: &Node, argument: &JsValue) -> Option<String>;
    #[wasm_bindgen(method, js_name = call)]
    fn slice(this: &Native, on: &Node, from: u32, length: u32) -> String;
    #[wasm_bindgen(method, catch, js_name = call)]
    fn try_with(this: &Native, on: &Node, argument: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = call)]
    fn try_test(this: &Native, on: &Node, argument: &JsValue) -> Result<bool, JsValue>;
    #[wasm_bindgen(method, catch, js_name = call)]
    fn try_on(this: &Native, on: &JsValue) -> Result<JsValue, JsValue>;
}

/// A getter or method from a prototype, looked up once.
macro_rules! native {
    ($class:literal, $member:literal, $call:ident($($argument:expr),*)) => {{
        thread_local!(static KNOWN: $crate::dom::Known = const { $crate::dom::Known::new(None) });
        $crate::dom::known(&KNOWN, $class, $member).$call($($argument),*)
    }};
}
use native;

type Known = Cell<Option<&'static Native>>;

fn known(slot: &'static LocalKey<Known>, class: &str, member: &str) -> &'static Native {
    let native = slot.get().unwrap_or_else(|| Box::leak(Box::new(look_up(class, member))));
    slot.set(Some(native));
    native
}

fn look_up(class: &str, member: &str) -> Native {
    let prototype = field(&field(&js_sys::global(), class), "prototype");
    let descriptor = Object::get_own_property_descriptor::<JsValue>(prototype.unchecked_ref(), &JsValue::from(member));
    let getter = field(&descriptor, "get");
    if getter.is_undefined() { field(&descriptor, "value") } else { getter }.unchecked_into()
}

const ELEMENT: f64 = 1.0;
const TEXT: f64 = 3.0;
const FRAGMENT: f64 = 11.0;

pub fn window() -> web_sys::Window {
    js_sys::global().unchecked_into()
}

pub fn document() -> Node {
    field(&js_sys::global(), "document").unchecked_into()
}

/// A JavaScript object with these fields, for the DOM's option arguments.
pub fn options(fields: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in fields {
        _ = js_sys::Reflect::set(&object, &(*name).into(), value);
    }
    object.into()
}

/// Calls a method by name; `undefined` if there is none or it throws.
pub fn invoke(on: &JsValue, method: &str, arguments: &[JsValue]) -> JsValue {
    let function = field(on, method).dyn_into::<Function>().ok();
    function.and_then(|function| function.apply(on, &arguments.iter().collect()).ok()).unwrap_or_default()
}

/// The nodes of a `NodeList`, collection or array. Nothing, for anything else.
pub fn nodes(list: JsValue) -> impl DoubleEndedIterator<Item = Node> {
    let length = if list.is_object() { list.unchecked_ref::<Array>().length() } else { 0 };
    (0..length).map(move |at| list.unchecked_ref::<Array>().get(at).unchecked_into())
}

pub struct NodeSet(js_sys::Set);

impl NodeSet {
    #[expect(clippy::new_without_default, reason = "nothing needs one")]
    pub fn new() -> Self {
        Self(js_sys::Set::new(&JsValue::UNDEFINED))
    }

    pub fn has(&self, node: &Node) -> bool {
        self.0.has(node)
    }

    /// Whether it was new.
    pub fn insert(&self, node: &Node) -> bool {
        !self.has(node) && self.0.add(node).is_object()
    }
}

impl Node {
    /// The node that an event target or property value is, if it is one.
    pub fn of(value: JsValue) -> Option<Self> {
        // Not `instanceof`: a node keeps the prototype of the frame that made it.
        let is_node = value.is_object() && native!("Node", "nodeType", try_on(&value)).is_ok();
        is_node.then(|| value.unchecked_into())
    }

    fn kind(&self) -> f64 {
        native!("Node", "nodeType", number(self))
    }

    pub fn is_element(&self) -> bool {
        self.kind() == ELEMENT
    }

    pub fn is_text(&self) -> bool {
        self.kind() == TEXT
    }

    pub fn is_connected(&self) -> bool {
        native!("Node", "isConnected", value(self)).is_truthy()
    }

    pub fn parent(&self) -> Option<Self> {
        native!("Node", "parentElement", node(self))
    }

    pub fn parent_node(&self) -> Option<Self> {
        native!("Node", "parentNode", node(self))
    }

    pub fn next(&self) -> Option<Self> {
        native!("Node", "nextSibling", node(self))
    }

    pub fn previous(&self) -> Option<Self> {
        native!("Node", "previousSibling", node(self))
    }

    pub fn first_child(&self) -> Option<Self> {
        native!("Node", "firstChild", node(self))
    }

    pub fn last_child(&self) -> Option<Self> {
        native!("Node", "lastChild", node(self))
    }

    pub fn child_nodes(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.first_child(), Self::next)
    }

    pub fn children(&self) -> impl Iterator<Item = Self> + use<> {
        let first = self.child_nodes().find(Self::is_element);
        std::iter::successors(first, |child| native!("Element", "nextElementSibling", node(child)))
    }

    /// The document or shadow root that the node is in.
    pub fn root(&self) -> Self {
        native!("Node", "getRootNode", value(self)).unchecked_into()
    }

    /// For a shadow root, its element.
    pub fn host(&self) -> Option<Self> {
        (self.kind() == FRAGMENT).then(|| Self::of(field(self, "host"))).flatten()
    }

    /// The parent element, or the host at the top of a shadow root.
    pub fn outer(&self) -> Option<Self> {
        self.parent().or_else(|| self.parent_node()?.host())
    }

    /// The node and the elements around it, out through shadow roots.
    pub fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::outer)
    }

    /// The elements around it within its root.
    pub fn parents(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// Whether it is `scope`, or is in its markup or its shadow roots.
    pub fn is_in(&self, scope: &Self) -> bool {
        self.lineage().any(|outer| outer == *scope)
    }

    /// The element that it is drawn inside, which for slotted content is in a shadow root.
    pub fn drawn_outer(&self) -> Option<Self> {
        self.slot().or_else(|| self.outer())
    }

    pub fn drawn_lineage(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::drawn_outer)
    }

    /// Whether `other` is this node or is drawn inside it.
    pub fn holds(&self, other: &Self) -> bool {
        other.drawn_lineage().any(|node| node == *self)
    }

    /// What a text node says.
    pub fn data(&self) -> String {
        native!("Node", "nodeValue", string(self)).unwrap_or_default()
    }

    pub fn data_up_to(&self, length: u32) -> String {
        native!("CharacterData", "substringData", slice(self, 0, length))
    }

    pub fn raw_text(&self) -> JsString {
        let text = native!("Node", "textContent", value(self));
        if text.is_string() { text.unchecked_into() } else { "".into() }
    }

    /// Nothing for a selector that does not parse.
    pub fn query(&self, css: &str) -> impl DoubleEndedIterator<Item = Self> + use<> {
        nodes(self.query_list(css))
    }

    fn query_list(&self, css: &str) -> JsValue {
        with_string(css, |css| match self.kind() {
            ELEMENT => native!("Element", "querySelectorAll", try_with(self, css)),
            FRAGMENT => native!("DocumentFragment", "querySelectorAll", try_with(self, css)),
            _ => native!("Document", "querySelectorAll", try_with(self, css)),
        })
        .unwrap_or_default()
    }

    /// The elements that an XPath selects from here, or `None` if it is not valid.
    pub fn evaluate(&self, xpath: &str) -> Option<Vec<Self>> {
        let (document, snapshot) = (document(), web_sys::XPathResult::ORDERED_NODE_SNAPSHOT_TYPE);
        let document: &web_sys::Document = document.unchecked_ref();
        let result = document.evaluate_with_opt_callback_and_type(xpath, self.unchecked_ref(), None, snapshot).ok()?;
        let found = (0..result.snapshot_length().ok()?).filter_map(|at| result.snapshot_item(at).ok()?);
        Some(found.map(JsCast::unchecked_into).filter(Self::is_element).collect())
    }

    /// How many nodes an XPath selects from here.
    pub fn count(&self, xpath: &str) -> usize {
        let document: web_sys::Document = document().unchecked_into();
        let result = document.evaluate(&format!("count({xpath})"), self.unchecked_ref());
        result.and_then(|result| result.number_value()).unwrap_or_default() as usize
    }

    /// A property that is text. On a form, whose field could stand in for it, it would not be.
    pub fn text_property(&self, name: &str) -> String {
        field(self, name).as_string().unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        field(self, name) == JsValue::TRUE
    }

    pub fn node_property(&self, name: &str) -> Option<Self> {
        Self::of(field(self, name))
    }

    pub fn dispatch(&self, event: &web_sys::Event) {
        native!("EventTarget", "dispatchEvent", value_with(self, event));
    }
}
