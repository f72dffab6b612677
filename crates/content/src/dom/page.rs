//! The document together with its shadow roots, for the length of one search.

use super::index::{self, Files};
use super::name::Name;
use super::{Node, NodeSet, document, nodes};
use js_sys::{Array, Map};
use reenact_model::locator::key;
use reenact_model::locator::selector::{css_attribute, css_tag};
use std::cell::{Cell, OnceCell, RefCell};
use wasm_bindgen::prelude::*;

/// Up to this many pieces of text are looked at without a search for a shorter way.
const FEW: u32 = 32;
/// After this many searches for an attribute's value, as in a scan, all its values are sorted once.
const SEARCHES_BEFORE_SORTING: u32 = 16;

/// An element with more children is a long list.
const WIDE: usize = 40;
/// How many names are remembered. One description asks for the same few again and again.
const NAMES_KEPT: usize = 4;

pub type Matches<'a> = Box<dyn Iterator<Item = Node> + 'a>;

pub struct Page {
    /// The document, then each shadow root after the root that its host is in.
    roots: Vec<Node>,
    is_root: NodeSet,
    has_closed_roots: bool,
    /// Elements to leave out, so as to see the page as it was before they appeared.
    ignored: Vec<Node>,
    files: OnceCell<Files>,
    /// What each selector matches in the whole page; and by an attribute's name, the elements with each value.
    queried: Map,
    sorted: Map,
    attribute_searches: Cell<u32>,
    /// Places among siblings that have been counted.
    pub places: Map,
    names: RefCell<Vec<(Node, bool, Name)>>,
}

/// The text nodes and named elements that could begin or end some name.
pub struct Pieces<'a> {
    page: &'a Page,
    lists: Vec<Array>,
}

impl<'a> Pieces<'a> {
    pub fn count(&self) -> u32 {
        self.lists.iter().map(Array::length).sum()
    }

    pub fn are_few(&self) -> bool {
        self.count() <= FEW
    }

    pub fn nodes(self) -> impl Iterator<Item = Node> + 'a {
        let all = self.lists.into_iter().flat_map(|list| nodes(list.into()));
        all.filter(|node| self.page.is_root.has(&node.root()) && self.page.shows(node))
    }
}

impl Page {
    /// Looking for closed roots takes a call into the browser for each element, so it is done only on request.
    pub fn new(closed_roots: bool) -> Self {
        let (mut roots, is_root, mut searched) = (vec![document()], NodeSet::new(), 0);
        is_root.insert(&document());
        while let Some(new) = roots.get(searched..).filter(|new| !new.is_empty()) {
            let inner: Vec<Node> = match closed_roots {
                true => new.iter().flat_map(|root| root.query("*")).filter_map(|host| host.any_root()).collect(),
                false => index::open_hosts(new)
                    .filter(|host| is_root.has(&host.root()))
                    .filter_map(|host| host.open_root())
                    .collect(),
            };
            searched = roots.len();
            roots.extend(inner.into_iter().filter(|root| is_root.insert(root)));
        }
        Self {
            has_closed_roots: closed_roots && roots.iter().any(Node::in_closed_root),
            roots,
            is_root,
            ignored: Vec::new(),
            files: OnceCell::new(),
            queried: Map::new(),
            sorted: Map::new(),
            attribute_searches: Cell::new(0),
            places: Map::new(),
            names: RefCell::default(),
        }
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

    fn shows(&self, node: &Node) -> bool {
        self.ignored.is_empty() || !node.lineage().any(|outer| self.ignores(&outer))
    }

    pub fn has_closed_roots(&self) -> bool {
        self.has_closed_roots
    }

    /// The scope itself and the shadow roots inside it; or, without one, all roots.
    pub fn roots_in<'a>(&'a self, scope: Option<&'a Node>) -> impl Iterator<Item = &'a Node> {
        let inside = move |root: &&Node| scope.is_none_or(|scope| root.host().is_some_and(|host| host.is_in(scope)));
        scope.into_iter().chain(self.roots.iter().filter(inside))
    }

    fn list(&self, scope: Option<&Node>, css: &str) -> JsValue {
        match self.roots.as_slice() {
            [only] => scope.unwrap_or(only).query_list(css),
            _ => self.roots_in(scope).flat_map(|root| root.query(css)).collect::<Array>().into(),
        }
    }

    pub fn query<'a>(&'a self, scope: Option<&Node>, css: &str) -> Matches<'a> {
        let list = match scope {
            // In a long list, the first matches come soon, and are usually all that is wanted.
            Some(scope) if self.roots.len() == 1 && scope.is_wide() => {
                let css = css.to_owned();
                return Box::new(self.walk(scope).skip(1).filter(move |node| node.is_element() && node.matches(&css)));
            }
            Some(_) => self.list(scope, css),
            None => remembered(&self.queried, &css.into(), || self.list(None, css)),
        };
        Box::new(nodes(list).filter(|node| self.shows(node)))
    }

    /// The elements with this value in an attribute, and with this tag unless that is empty.
    pub fn with_attribute<'a>(&'a self, scope: Option<&Node>, tag: &'a str, name: &str, value: &str) -> Matches<'a> {
        let searches = self.attribute_searches.get() + u32::from(scope.is_none());
        self.attribute_searches.set(searches);
        if scope.is_some() || searches <= SEARCHES_BEFORE_SORTING {
            return self.query(scope, &css_attribute(tag, name, value));
        }
        let by_value = remembered(&self.sorted, &name.into(), || {
            let by_value = Map::new();
            for element in self.query(None, &format!("[{}]", css_tag(name))) {
                let own = element.attribute(name).unwrap_or_default();
                remembered(&by_value, &own.into(), || Array::new().into()).unchecked_ref::<Array>().push(&element);
            }
            by_value.into()
        });
        let found = nodes(by_value.unchecked_ref::<Map>().get(&value.into()));
        Box::new(found.filter(move |element| tag.is_empty() || element.tag() == tag))
    }

    pub(super) fn remember_name(&self, element: &Node, variant: bool, find: impl FnOnce() -> Name) -> Name {
        if let Some((.., name)) = self.names.borrow().iter().find(|(node, own, _)| *own == variant && node == element) {
            return name.clone();
        }
        let (name, mut names) = (find(), self.names.borrow_mut());
        // The first ones are the described element's own.
        names.truncate(NAMES_KEPT - 1);
        names.push((element.clone(), variant, name.clone()));
        name
    }

    fn filed(&self, keys: &[u32]) -> Pieces<'_> {
        Pieces { page: self, lists: self.files.get_or_init(|| index::files(&self.roots)).under(keys) }
    }

    /// At least one piece of everything that goes by this name, or with `cut` by one that starts so.
    pub fn pieces(&self, name: &str, cut: bool) -> Pieces<'_> {
        let [mut firsts, lasts] = key::of_name(name, cut).map(|keys| self.filed(&keys));
        // Either is enough, unless CSS has added words at that end.
        match (firsts.count(), lasts.count()) {
            (first, last) if first + last <= FEW => {
                let others: Vec<Array> = lasts.lists.into_iter().filter(|list| !firsts.lists.contains(list)).collect();
                firsts.lists.extend(others);
                firsts
            }
            (first, last) if first == 0 || (1..first).contains(&last) => lasts,
            _ => firsts,
        }
    }

    /// At least the elements whose `aria-labelledby` names this one.
    pub fn named_after(&self, element: &Node) -> impl Iterator<Item = Node> {
        element.attribute("id").into_iter().flat_map(|id| self.filed(&[key::of_id(&id)]).nodes())
    }
}

fn remembered(known: &Map, key: &JsValue, find: impl FnOnce() -> JsValue) -> JsValue {
    let mut value = known.get(key);
    if value.is_undefined() {
        value = find();
        known.set(key, &value);
    }
    value
}

impl Node {
    fn is_wide(&self) -> bool {
        self.children().nth(WIDE).is_some()
    }

    /// The shadow roots that the node is in, innermost first.
    pub fn shadow_roots(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.root()), |root| Some(root.host()?.root())).filter(|root| root.host().is_some())
    }

    pub fn in_closed_root(&self) -> bool {
        self.shadow_roots().any(|root| root.text_property("mode") == "closed")
    }
}
