//! The document together with its shadow roots, for the length of one search.

use super::{Node, document, invoke, look_up, nodes};
use js_sys::Array;
use reenact_chrome::field;
use wasm_bindgen::prelude::*;

pub struct Page {
    /// The document, then each shadow root after the root that its host is in.
    roots: Vec<Node>,
    /// Elements to leave out, so as to see the page as it was before they appeared.
    ignored: Vec<Node>,
}

impl Page {
    /// Looking for closed roots takes a call into the browser for each element, so it is done only on request.
    pub fn new(closed_roots: bool) -> Self {
        let mut roots = vec![document()];
        let mut at = 0;
        while let Some(root) = roots.get(at) {
            let all = root.query_list("*");
            let hosts = nodes(if closed_roots { all } else { open_hosts(&all) });
            roots.extend(hosts.filter_map(|host| host.any_root()));
            at += 1;
        }
        Self { roots, ignored: Vec::new() }
    }

    /// The page as far as it has to be opened to reach this element.
    pub fn around(element: &Node) -> Self {
        Self::new(element.in_closed_root())
    }

    pub fn ignoring(self, ignored: Vec<Node>) -> Self {
        Self { ignored, ..self }
    }

    pub fn ignores(&self, node: &Node) -> bool {
        self.ignored.contains(node)
    }

    /// The scope itself and the shadow roots inside it; or, without one, all roots.
    pub fn roots_in<'a>(&'a self, scope: Option<&'a Node>) -> impl Iterator<Item = &'a Node> {
        let inside = move |root: &&Node| match scope {
            Some(scope) => root.host().is_some_and(|host| host.lineage().any(|node| node == *scope)),
            None => true,
        };
        scope.into_iter().chain(self.roots.iter().filter(inside))
    }

    pub fn query<'a>(&'a self, scope: Option<&'a Node>, css: &str) -> impl Iterator<Item = Node> + use<'a> {
        let css = css.to_owned();
        let shown = |node: &Node| self.ignored.is_empty() || !node.lineage().any(|outer| self.ignores(&outer));
        self.roots_in(scope).flat_map(move |root| root.query(&css)).filter(shown)
    }
}

/// The elements of a list that have an open shadow root. The engine does the filtering, not one call for each.
fn open_hosts(elements: &JsValue) -> JsValue {
    thread_local!(static HAS_ROOT: JsValue = {
        let getter = JsValue::from(look_up("Element", "shadowRoot"));
        invoke(&field(&getter, "call"), "bind", &[getter])
    });
    HAS_ROOT.with(|test| invoke(&field(&Array::new(), "filter"), "call", &[elements.clone(), test.clone()]))
}

impl Node {
    /// The shadow roots that the node is in, innermost first.
    pub fn shadow_roots(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.root()), |root| Some(root.host()?.root())).filter(|root| root.host().is_some())
    }

    pub fn in_closed_root(&self) -> bool {
        self.shadow_roots().any(|root| root.text_property("mode") == "closed")
    }
}
