//! Finds the way to the held element by keys, and the controls that a keyboard or a screen reader cannot use.

use super::held;
use crate::dom::events::{Listeners, Watcher};
use crate::dom::{Node, Page, aria, document, invoke};
use crate::{locate, outline};
use reenact_model::locator::strategy::Ranking;
use reenact_model::text::is_glyph;
use reenact_protocol::page::{Lapse, Reply, Steering};
use std::cell::{Cell, RefCell};

const FOCUSABLE: &str = "a[href], button, input, select, textarea, summary, iframe, [tabindex], [contenteditable]";
/// Tab stops once in each of these, and the arrow keys go on from there.
const GROUPS: &str = "[role=listbox], [role=menu], [role=menubar], [role=tablist], [role=tree], [role=treegrid], \
    [role=grid], [role=radiogroup], [role=toolbar]";
const SIDEWAYS: &str = ":is([role=menubar], [role=tablist], [role=toolbar]):not([aria-orientation=vertical]), \
    [aria-orientation=horizontal]";
/// They take the focus for what is in them, and are no controls.
const AREAS: &str =
    "body, main, dialog, [role$=dialog], [role=main], [role=tabpanel], [role=region], [role=application]";
const TOGGLES: &str = "[type=checkbox i], [type=radio i], [role=checkbox], [role=radio], [role=switch]";
const OWN_CONTROLS: &str = "[role=button], [role=link], [role=checkbox], [role=switch], [role=slider], [onclick]";
/// How often Tab may leave the focus where it is. A date field has several stops, and a frame a page of them.
const MOST_STOPS: u32 = 20;
const MOST_STOPS_IN_FRAME: u32 = 1000;
const MOST_LAPSES: usize = 30;

#[derive(Default)]
struct Way {
    backwards: bool,
    /// Where an arrow key has been pressed. To be at one of them again is to have found that arrows do not help.
    left_by_arrow: Vec<Node>,
    /// Where Tab has come to, and how often it has stayed at the last.
    visited: Vec<Node>,
    stayed: u32,
    answer: Option<(Watcher, Listeners, Node)>,
}

thread_local! {
    static WAY: RefCell<Way> = RefCell::default();
    static ANSWERED: Cell<bool> = const { Cell::new(false) };
    static LAST_KEY: RefCell<Option<web_sys::Event>> = const { RefCell::new(None) };
}

pub fn forget() {
    WAY.take();
    LAST_KEY.take();
}

fn focused() -> Option<Node> {
    Node::focused().filter(|focused| !focused.is_page() || (focused.is_editable() && focused.has_focus()))
}

fn precedes(first: &Node, second: &Node) -> bool {
    let position = invoke(first, "compareDocumentPosition", &[second.clone().into()]).as_f64().unwrap_or(0.0) as u16;
    position & (web_sys::Node::DOCUMENT_POSITION_FOLLOWING | web_sys::Node::DOCUMENT_POSITION_DISCONNECTED)
        == web_sys::Node::DOCUMENT_POSITION_FOLLOWING
}

/// Some widgets give the role of a menu or list to the button that opens it. While closed, it is only that button.
fn is_group(node: &Node) -> bool {
    node.matches(GROUPS) && !node.matches("[aria-expanded=false]")
}

/// The group around the target, if keys that go to `focused` move in it.
fn steered_group(target: &Node, focused: &Node) -> Option<Node> {
    let group = target.outer()?.closest(GROUPS).filter(is_group)?;
    let named = ["aria-controls", "aria-owns"].into_iter().flat_map(|name| focused.referenced(name));
    let offers = group.matches("[role=listbox], [role=menu]")
        && focused.matches("[role=combobox], [aria-autocomplete], [aria-haspopup][aria-expanded=true]");
    (group.holds(focused) || offers || named.into_iter().any(|named| named.holds(&group))).then_some(group)
}

/// What Enter would act on.
fn cursor(focused: &Node, group: Option<&Node>) -> Node {
    let selected = group.filter(|group| *group == focused || !group.holds(focused));
    let active = focused.referenced("aria-activedescendant").into_iter().next();
    active.or_else(|| selected?.query("[aria-selected=true]").next()).unwrap_or_else(|| focused.clone())
}

fn is_at(target: &Node, cursor: &Node, inside: bool) -> bool {
    let stands_for = || {
        let is_only_one = || Page::around(target).query(Some(target), FOCUSABLE).nth(1).is_none();
        let is_around =
            target.closest(FOCUSABLE).as_ref() == Some(cursor) && !is_group(cursor) && !cursor.matches(AREAS);
        is_around || (target.holds(cursor) && (inside || is_only_one()))
    };
    target == cursor || target.has_focus() || stands_for()
}

fn arrow(target: &Node, cursor: &Node, group: Option<&Node>) -> Option<&'static str> {
    let radio_name = |node: &Node| node.attribute("name").filter(|_| node.input_type() == "radio");
    let (from, to) = (cursor.rect(), target.rect());
    let (sideways, forwards) = match group {
        _ if radio_name(target).is_some() && radio_name(target) == radio_name(cursor) => {
            (false, precedes(cursor, target))
        }
        Some(group) if group == cursor || !group.holds(cursor) => (false, true),
        Some(group) if group.matches("[role$=grid]") && from.clip(to).height > 1.0 => (true, from.x < to.x),
        Some(group) => (group.matches(SIDEWAYS), precedes(cursor, target)),
        None => return None,
    };
    Some([["ArrowUp", "ArrowDown"], ["ArrowLeft", "ArrowRight"]][usize::from(sideways)][usize::from(forwards)])
}

/// Starts to watch for any sign that the page has taken a key.
fn arrived(target: &Node, cursor: &Node, focused: Node) -> Steering {
    let watcher = Watcher::new(|_| ANSWERED.set(true));
    [document(), target.root()].iter().for_each(|root| watcher.watch(root));
    let listeners = Listeners::new(true, |event| match event.type_().as_str() {
        "click" => ANSWERED.set(true),
        _ => LAST_KEY.set(Some(event)),
    });
    ANSWERED.set(false);
    LAST_KEY.take();
    let opens = focused.matches("[aria-expanded=false]");
    WAY.with_borrow_mut(|way| {
        way.answer = Some((watcher, listeners.on_window(&["click", "keydown", "contextmenu"]), focused))
    });
    let operate: &[&str] = match () {
        () if cursor.matches(TOGGLES) => &["Space"],
        () if cursor.is_text_field() || cursor.is_editable() || cursor.takes_value() || cursor.tag() == "select" => &[],
        () => &["Enter", "Space"],
    };
    let native = cursor.has_focus() && cursor.matches("a[href], button, input, summary");
    Steering { key: None, operate: operate.iter().map(|key| (*key).to_owned()).collect(), native, opens }
}

pub fn steer(begin: bool, inside: bool) -> Reply<Steering> {
    let held = held()?;
    let target = held.labelled_control().filter(|_| !held.matches(FOCUSABLE)).unwrap_or(held);
    let focused = focused();
    if begin {
        let backwards = focused.as_ref().is_some_and(|focused| precedes(&target, focused) && !target.holds(focused));
        WAY.set(Way { backwards, ..Way::default() });
    }
    let mut key = None;
    if let Some(focused) = focused {
        let group = steered_group(&target, &focused);
        let cursor = cursor(&focused, group.as_ref());
        if is_at(&target, &cursor, inside) || (focused == target && group.is_none()) {
            return Ok(arrived(&target, &cursor, focused));
        }
        WAY.with_borrow_mut(|way| {
            key = arrow(&target, &cursor, group.as_ref()).filter(|_| !way.left_by_arrow.contains(&cursor));
            way.left_by_arrow.extend(key.map(|_| cursor));
        });
    }
    let tab = if WAY.with_borrow(|way| way.backwards) { "Shift+Tab" } else { "Tab" };
    Ok(Steering { key: Some(key.unwrap_or(tab).into()), ..Steering::default() })
}

pub fn has_lapped(begin: bool) -> bool {
    WAY.with_borrow_mut(|way| {
        if begin {
            (way.visited, way.stayed) = (Vec::new(), 0);
        }
        match focused().filter(|focused| way.visited.last() != Some(focused)) {
            Some(focused) if way.visited.contains(&focused) => true,
            Some(focused) => {
                way.visited.push(focused);
                way.stayed = 0;
                false
            }
            None => {
                way.stayed += 1;
                way.stayed > if outline::focus_is_in_frame() { MOST_STOPS_IN_FRAME } else { MOST_STOPS }
            }
        }
    })
}

pub fn has_answered() -> bool {
    let focus_moved =
        WAY.with_borrow(|way| way.answer.as_ref().is_none_or(|(.., then)| focused().as_ref() != Some(then)));
    ANSWERED.get()
        || focus_moved
        || LAST_KEY.with_borrow(|key| key.as_ref().is_some_and(web_sys::Event::default_prevented))
}

pub fn lapses(ranking: &Ranking) -> Vec<Lapse> {
    let page = Page::new(true);
    let lapse = |control: Node| {
        let needs_name =
            [aria::CONTROLS, aria::COMPOUND_CONTROLS, "[role=textbox]"].iter().any(|css| control.matches(css));
        let unnamed = needs_name && page.name(&control).text.replace(is_glyph, "").trim().is_empty();
        let unfocusable = control.matches(OWN_CONTROLS)
            && control.is_enabled()
            && control.closest(GROUPS).is_none()
            && control.closest(FOCUSABLE).is_none_or(|around| around.matches(AREAS))
            && page.query(Some(&control), FOCUSABLE).next().is_none();
        (unnamed || unfocusable).then(|| Lapse {
            element: locate::describe(&page, &control, ranking),
            unnamed,
            unfocusable,
        })
    };
    outline::controls(&page).filter_map(lapse).take(MOST_LAPSES).collect()
}
