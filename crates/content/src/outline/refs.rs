//! A ref stands for one element as it was when it was seen. A page that reuses the element ends the ref.

use super::draft::{DraftLine, Kind, Named};
use super::item;
use crate::dom::{Node, NodeSet, Page, aria};
use js_sys::WeakMap;
use reenact_model::text::hash;
use reenact_model::{Code, Error};
use reenact_protocol::outline::{FOCUS, Line, Piece};
use reenact_protocol::page::Reply;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

/// How much of the text around an element says which one it is.
const CONTEXT: u32 = 300;
/// For how many later refs the ref of a text that has changed is still good for an assertion.
const OUTDATED_KEPT: u32 = 5000;

#[derive(Clone, Copy, PartialEq)]
struct Identity {
    own: u32,
    /// Of the text around it, without its own.
    place: u32,
}

struct Seen {
    number: u32,
    node: Node,
    kind: Kind,
    /// Whether the text around it is part of what it is: it is in a row, or had namesakes.
    placed: bool,
    identity: Identity,
}

#[derive(Default)]
struct Refs {
    prefix: Option<String>,
    last: u32,
    numbers: WeakMap,
    /// In the order of their numbers.
    seen: Vec<Seen>,
}

impl Refs {
    fn get(&self, number: u32) -> Option<&Seen> {
        self.seen.get(self.seen.binary_search_by_key(&number, |seen| seen.number).ok()?)
    }

    /// The last that the node was given.
    fn number_of(&self, node: &Node) -> Option<u32> {
        self.numbers.get(node.unchecked_ref()).as_f64().map(|number| number as u32)
    }

    /// The number that the element had, if it is still the same thing, or else a new one.
    fn number_for(&mut self, Named { node, kind }: Named, name: &str, has_namesakes: bool) -> u32 {
        let known = self.number_of(&node).and_then(|number| self.get(number));
        if let Some(seen) = known.filter(|seen| seen.identity == identity(&node, kind, name, seen.placed)) {
            return seen.number;
        }
        let placed = kind != Kind::Section && (has_namesakes || node.closest(aria::ROWS).is_some());
        self.last += 1;
        self.numbers.set(node.unchecked_ref(), &self.last.into());
        self.seen.push(Seen { number: self.last, identity: identity(&node, kind, name, placed), node, kind, placed });
        self.last
    }
}

thread_local!(static REFS: RefCell<Refs> = RefCell::default());

/// The document's letters, which are `offered` if it has none yet.
pub fn prefix(offered: Option<String>) -> Option<String> {
    REFS.with_borrow_mut(|refs| {
        refs.prefix = refs.prefix.take().or(offered);
        refs.prefix.clone()
    })
}

fn opening(node: &Node) -> String {
    node.raw_text().trim().slice(0, CONTEXT).into()
}

fn identity(node: &Node, kind: Kind, name: &str, placed: bool) -> Identity {
    let role = if kind == Kind::Text { String::new() } else { item::role(node) };
    // A text and a bare box have no name but their text, and one link can be made to lead to another record.
    let is_bare = kind != Kind::Section && (kind != Kind::Control || !item::is_control(node));
    let text = if is_bare { opening(node) } else { String::new() };
    let around = || match node.closest(aria::ROWS) {
        Some(row) => crate::locate::row_parts(&row).iter().map(opening).collect::<String>(),
        None => {
            let own = node.raw_text().trim().length();
            let outer = node.lineage().take(6).find(|outer| outer.raw_text().trim().length() > own);
            outer.as_ref().map(opening).unwrap_or_default()
        }
    };
    Identity {
        own: hash(
            &[role.as_str(), if is_bare { &text } else { name }, &node.attribute("href").unwrap_or_default()]
                .join("\n"),
        ),
        place: if placed { hash(&around().replacen(&text, "", 1)) } else { 0 },
    }
}

/// Gives each element of some lines its ref.
pub fn assign(drafts: Vec<DraftLine>, prefix: &str) -> Vec<Line> {
    let (once, twice) = (js_sys::Set::new(&JsValue::UNDEFINED), js_sys::Set::new(&JsValue::UNDEFINED));
    let key = |role: &str, name: &str| JsValue::from(hash(name) ^ hash(role));
    // A text in an element that has a ref of its own needs none.
    let items = NodeSet::new();
    for (piece, named) in drafts.iter().flat_map(|line| &line.pieces) {
        if let (Piece::Item(item), Some(named)) = (piece, named) {
            let key = key(&item.role, &item.name);
            if once.has(&key) { &twice } else { &once }.add(&key);
            items.insert(&named.node);
        }
    }
    REFS.with_borrow_mut(|refs| {
        let mut lines = Vec::with_capacity(drafts.len());
        for DraftLine { depth, pieces: drafted, .. } in drafts {
            let mut pieces = Vec::with_capacity(drafted.len());
            for (mut piece, named) in drafted {
                let mut text_ref = None;
                match (&mut piece, named) {
                    (Piece::Item(item), Some(named)) => {
                        let number = refs.number_for(named, &item.name, twice.has(&key(&item.role, &item.name)));
                        item.reference = Some(format!("{prefix}{number}"));
                    }
                    (_, Some(named)) if !items.has(&named.node) => {
                        text_ref = Some(Piece::TextRef(format!("{prefix}{}", refs.number_for(named, "", false))));
                    }
                    _ => {}
                }
                pieces.push(piece);
                pieces.extend(text_ref);
            }
            lines.push(Line { depth, pieces });
        }
        let mut seen = std::mem::take(&mut refs.seen);
        let is_recent_text = |seen: &Seen| seen.kind != Kind::Control && seen.number + OUTDATED_KEPT > refs.last;
        seen.retain(|seen| {
            seen.node.is_connected() && (is_recent_text(seen) || refs.number_of(&seen.node) == Some(seen.number))
        });
        refs.seen = seen;
        lines
    })
}

pub fn hold(reference: &str, any_words: bool) -> Reply<()> {
    if reference == FOCUS {
        let focused = Node::focused().filter(|focused| !focused.matches(super::FRAMES));
        let field = focused.filter(|focused| !focused.is_page() || focused.is_editable());
        return field.map(crate::held::hold).ok_or_else(|| Error::new(Code::ElementNotFound, "Nothing has the focus."));
    }
    let stale = |reason: &str| Error::new(Code::StaleRef, format!("The ref {reference} no longer holds: {reason}."));
    REFS.with_borrow(|refs| {
        let number = refs.prefix.as_deref().and_then(|prefix| reference.strip_prefix(prefix)?.parse().ok());
        let number: u32 = number.ok_or_else(|| stale("its page has been left"))?;
        let Seen { node, kind, placed, identity: then, .. } =
            refs.get(number).filter(|seen| seen.node.is_connected()).ok_or_else(|| stale("its element is gone"))?;
        let now = identity(node, *kind, &item::name(&Page::new(false), node), *placed);
        if now.place != then.place || (now.own != then.own && !(any_words && *kind != Kind::Control)) {
            return Err(stale("its element now stands for something else"));
        }
        crate::held::hold(node.clone());
        Ok(())
    })
}
