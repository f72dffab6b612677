//! Which nodes carry which text. It is built on first use and then follows the page's changes, so that a search by
//! name costs no more on a large page than on a small one.
//!
//! Nothing is ever taken out: whoever gets a node from here checks that it is on the page, and what it says now.

use super::events::Watcher;
use super::{Node, NodeSet, document, invoke, look_up, nodes};
use crate::lease::Lease;
use js_sys::{Array, Map};
use reenact_chrome::field;
use reenact_model::locator::key;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;
use web_sys::MutationRecord;

const NAMING: [&str; 4] = ["aria-label", "title", "placeholder", "alt"];
pub const INPUT_BUTTONS: &str = "input:is([type=submit i], [type=button i], [type=reset i])";
/// Leaves out the commonest of the elements that cannot have a shadow root.
const MAY_HOST: &str = ":not(a, b, br, button, i, img, input, label, li, option, path, svg, td, th, tr)";
const SHOW_TEXT: u32 = 4;
/// After this many changes, or stale entries beyond the live ones, starting afresh is cheaper.
const MOST_CHANGES: u32 = 5000;
const MOST_LOST_ROOTS: usize = 500;

thread_local! {
    static INDEX: RefCell<Option<Index>> = const { RefCell::new(None) };
    static LEASE: Lease = const { Lease::new(forget) };
}

struct Index {
    /// Arrays of nodes by their keys.
    filed: Map,
    roots: NodeSet,
    root_count: usize,
    /// No mutation tells of a new shadow root, so these are asked each time.
    possible_hosts: Array,
    watcher: Watcher,
    changes: Array,
    /// How many entries came with the roots, and how many with changes.
    built: u32,
    added: u32,
}

/// The entries, as they are once the index has caught up with the page.
pub struct Files(Map);

impl Files {
    /// One list for each key that has entries.
    pub fn under(&self, keys: &[u32]) -> Vec<Array> {
        keys.iter()
            .map(|key| self.0.get(&(*key).into()))
            .filter(JsValue::is_object)
            .map(JsCast::unchecked_into)
            .collect()
    }
}

impl Index {
    fn new() -> Self {
        let changes = Array::new();
        let noted = changes.clone();
        let watcher = Watcher::new(move |records| {
            if noted.length() + records.length() > MOST_CHANGES {
                return forget();
            }
            records.iter().for_each(|record| _ = noted.push(&record));
        });
        Self {
            filed: Map::new(),
            roots: NodeSet::new(),
            root_count: 0,
            possible_hosts: Array::new(),
            watcher,
            changes,
            built: 0,
            added: 0,
        }
    }

    fn file(&mut self, key: u32, node: &Node) {
        let (key, list) = (JsValue::from(key), self.filed.get(&key.into()));
        match list.is_object() {
            true => _ = list.unchecked_ref::<Array>().push(node),
            false => _ = self.filed.set(&key, &Array::of1(node)),
        }
        self.added += 1;
    }

    fn file_text(&mut self, text: &str, node: &Node) {
        key::of_piece(text).into_iter().flatten().for_each(|key| self.file(key, node));
    }

    fn file_own(&mut self, node: &Node) {
        if !node.is_element() {
            return self.file_text(&node.data(), node);
        }
        let button = node.matches(INPUT_BUTTONS).then(|| node.attribute("value").unwrap_or_else(|| node.input_type()));
        for text in NAMING.into_iter().filter_map(|name| node.attribute(name)).chain(button) {
            self.file_text(&text, node);
        }
        for id in node.attribute("aria-labelledby").unwrap_or_default().split_whitespace() {
            self.file(key::of_id(id), node);
        }
    }

    fn file_inside(&mut self, top: &Node) {
        let document: web_sys::Document = document().unchecked_into();
        if let Ok(texts) = document.create_tree_walker_with_what_to_show(top.unchecked_ref(), SHOW_TEXT) {
            while let Ok(Some(text)) = texts.next_node() {
                let text: &Node = text.unchecked_ref();
                self.file_text(&text.data(), text);
            }
        }
        thread_local!(static NAMED: String = format!("[{}], [aria-labelledby], {INPUT_BUTTONS}", NAMING.join("], [")));
        NAMED.with(|named| top.query(named)).for_each(|element| self.file_own(&element));
        let own = Some(top.clone()).filter(|top| top.is_element() && top.matches(MAY_HOST));
        for element in own.into_iter().chain(top.query(MAY_HOST)) {
            self.possible_hosts.push(&element);
            self.added += 1;
        }
    }

    fn catch_up(&mut self, roots: &[Node]) {
        let (mut arrived, is_new) = (Vec::new(), NodeSet::new());
        for record in self.changes.concat(&self.watcher.take()).iter().map(JsCast::unchecked_into::<MutationRecord>) {
            match record.target().filter(|_| record.type_() != "childList") {
                Some(changed) => self.file_own(changed.unchecked_ref()),
                None => arrived.extend(nodes(record.added_nodes().into()).filter(|node| is_new.insert(node))),
            }
        }
        self.changes.set_length(0);
        for node in arrived.iter().filter(|node| node.parent_node().is_some_and(|parent| !is_new.has(&parent))) {
            if node.is_element() {
                self.file_inside(node);
            }
            if node.is_element() || node.is_text() {
                self.file_own(node);
            }
        }
        let added = self.added;
        for root in roots {
            if self.roots.insert(root) {
                self.root_count += 1;
                self.watcher.watch_text(root, &[&NAMING[..], &["aria-labelledby", "value", "type"]].concat());
                self.file_inside(root);
            }
        }
        self.built += std::mem::replace(&mut self.added, added) - added;
    }
}

fn forget() {
    INDEX.with(|index| index.try_borrow_mut().map(|mut index| index.take()).ok());
}

/// A recording keeps the index however seldom it is used.
pub fn keep(kept: bool) {
    LEASE.with(|lease| lease.held.set(kept));
}

fn with<T>(roots: &[Node], read: impl FnOnce(&Index) -> T) -> T {
    Lease::renew(&LEASE);
    INDEX.with_borrow_mut(|index| {
        index.take_if(|index| index.added > index.built + MOST_CHANGES);
        let index = index.get_or_insert_with(Index::new);
        index.catch_up(roots);
        read(index)
    })
}

/// `roots` are all that the page has. An index that is mostly of others, which have left it, is started afresh.
pub fn files(roots: &[Node]) -> Files {
    INDEX.with_borrow_mut(|index| index.take_if(|index| index.root_count > 2 * roots.len() + MOST_LOST_ROOTS));
    with(roots, |index| Files(index.filed.clone()))
}

/// Takes in the page's changes now, so that the next search does not have to.
pub fn catch_up() {
    with(&[document()], |_| ());
}

/// At least the elements in these roots that have an open shadow root. The engine does the filtering.
pub fn open_hosts(roots: &[Node]) -> impl Iterator<Item = Node> + use<> {
    thread_local!(static HAS_ROOT: JsValue = {
        let getter = JsValue::from(look_up("Element", "shadowRoot"));
        invoke(&field(&getter, "call"), "bind", &[getter])
    });
    nodes(with(roots, |index| invoke(&index.possible_hosts, "filter", &[HAS_ROOT.with(JsValue::clone)])))
}
