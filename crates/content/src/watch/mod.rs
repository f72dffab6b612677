//! Watches what a page does after a gesture, in the same way while recording and on playback.

mod controls;
mod loading;
pub mod playback;
pub mod recording;
mod texts;

use crate::dom::events::Watcher;
use crate::dom::{Node, NodeSet, Page, document, window};
use controls::{Fields, Own};
use js_sys::{Array, WeakMap};
use reenact_chrome::global::now;
use reenact_model::effect::observed::{Change, What};
use reenact_model::time::Timestamp;
use texts::Texts;
use wasm_bindgen::JsCast;
use web_sys::MutationRecord;

/// How many records of one batch of mutations are looked at, so that a busy page is not slowed.
const MUTATIONS_PER_BATCH: u32 = 100;
/// A look reads no more shadow roots than this.
const MOST_ROOTS: usize = 300;

/// The changes that have not been handed over yet.
struct Log {
    changes: Vec<Change>,
    sources: WeakMap,
    last_source: u32,
}

impl Log {
    /// `source` is the element that changed, unless it is the page as a whole.
    fn push(&mut self, at: Timestamp, source: Option<&Node>, what: What) {
        let source = source.map_or(0, |node| match self.sources.get(node.unchecked_ref()).as_f64() {
            Some(number) => number as u32,
            None => {
                self.last_source += 1;
                self.sources.set(node.unchecked_ref(), &self.last_source.into());
                self.last_source
            }
        });
        self.changes.push(Change { at, source, what });
    }
}

struct Watch {
    watcher: Watcher,
    roots: NodeSet,
    log: Log,
    texts: Texts,
    fields: Fields,
    own: Option<Own>,
    is_busy: bool,
    address: String,
}

/// The path of the page's address, with its fragment if that is a route.
fn address() -> String {
    let location = window().location();
    let route = location.hash().ok().filter(|fragment| fragment.starts_with("#/") || fragment.starts_with("#!"));
    location.pathname().unwrap_or_default()
        + route.as_deref().and_then(|route| route.split('?').next()).unwrap_or_default()
}

fn is_busy(page: &Page) -> bool {
    page.query(None, "[aria-busy=true]").take(20).any(|busy| busy.is_visible())
}

impl Watch {
    /// It takes the page as it is now for granted. `on_mutations` must hand them to `mutated`.
    fn new(on_mutations: fn(Array)) -> Self {
        let page = Page::new(false);
        let mut watch = Self {
            watcher: Watcher::new(on_mutations),
            roots: NodeSet::new(),
            log: Log { changes: Vec::new(), sources: WeakMap::new(), last_source: 0 },
            texts: Texts::of(&page),
            fields: Fields::of(&page),
            own: None,
            is_busy: is_busy(&page),
            address: address(),
        };
        watch.follow_roots(&page);
        watch
    }

    fn follow_roots(&mut self, page: &Page) {
        for root in page.roots_in(None).take(MOST_ROOTS).filter(|root| self.roots.insert(root)) {
            self.watcher.watch_with_old_text(root);
        }
    }

    /// Returns the elements that have changed.
    fn mutated(&mut self, records: &Array) -> Vec<Node> {
        let records = records.slice(0, MUTATIONS_PER_BATCH);
        records.iter().filter_map(|record| self.texts.note(record.unchecked_ref::<MutationRecord>())).collect()
    }

    /// Logs what is different from the last look.
    fn look(&mut self) {
        let page = Page::new(false);
        self.follow_roots(&page);
        self.texts.compare(&page, self.own.as_ref().map(Own::element), &mut self.log);
        self.look_at_state(&page);
    }

    /// The quick part of a look: values, states and the address, which change with no mutation to tell when.
    fn look_at_state(&mut self, page: &Page) {
        self.fields.compare(page, self.own.as_ref().map(Own::element), &mut self.log);
        if let Some(own) = &mut self.own {
            own.compare(&mut self.log);
        }
        if std::mem::replace(&mut self.is_busy, is_busy(page)) != self.is_busy {
            self.log.push(now(), None, What::Busy(self.is_busy));
        }
        if std::mem::replace(&mut self.address, address()) != self.address {
            self.log.push(now(), None, What::Address(self.address.clone()));
        }
    }

    /// Logs the document as one that has just loaded, or at the time `before_input` if it has had input since. Then its
    /// texts are left out, as they may be that input's doing.
    fn note_load(&mut self, before_input: Option<Timestamp>) {
        let at = before_input.unwrap_or_else(now);
        self.log.push(at, None, What::Loaded { status: loading::status(), earlier: false });
        if before_input.is_none() {
            self.log.push(at, None, What::Address(self.address.clone()));
            self.texts.note_prominent(&Page::new(false), &document(), &mut self.log);
        }
    }

    fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.log.changes)
    }
}
