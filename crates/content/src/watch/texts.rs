//! Finds the texts that have come to the page or gone from it.
//!
//! Mutations say where to look, and the page's whole text says whether a phrase is new. So a list that is drawn again
//! with the same rows has not changed.

use super::{Log, MOST_ROOTS};
use crate::dom::{Node, Page, aria, nodes};
use js_sys::{JsString, RegExp};
use reenact_chrome::global::now;
use reenact_model::effect::Role;
use reenact_model::effect::observed::What;
use reenact_model::effect::restless::PROMPT_MS;
use reenact_model::text::{is_glyph, normalize};
use reenact_model::time::Timestamp;
use wasm_bindgen::JsCast;
use web_sys::MutationRecord;

const MOST_TOUCHES: usize = 200;
/// How many nodes are read of one touched element, and in one look.
const EFFORT_EACH: usize = 150;
const EFFORT: usize = 1500;
/// How many texts that came, and how many that went, one look reports.
const MOST_TEXTS: usize = 12;
/// More numbers than this at once are a list's, and none of them is the one that a step made.
pub const MOST_NUMBERED: usize = 4;
const MOST_REMEMBERED: usize = 60;
const LONGEST: usize = 100;

const MESSAGES: &str = "[role=alert], [role=status], [aria-live]:not([aria-live=off]), output";
const DIALOGS: &str = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
const HEADINGS: &str = "h1, h2, h3, h4, h5, h6, [role=heading]";
const ROWS: &str = "tr, li, article, [role=row], [role=listitem], [role=option], [role=treeitem]";
/// Text that changes with the time or the pointer, or that is a field's. A "tooltip" with a control in it is a dialog.
const UNTELLING: &str = "time, textarea, select, :is([role=tooltip], .tooltip, .ui-tooltip):not(:has(button, input))";
/// A submenu that opens this long after the last input has opened for the pointer.
const HOVERED_MENU_MS: f64 = 500.0;

enum Mutation {
    Added,
    Removed,
    /// With what the text node said before.
    Rewritten(String),
    Restyled,
}

struct Touch {
    node: Node,
    /// The element that it is or was in. A restyled element is its own.
    parent: Node,
    mutation: Mutation,
    at: Timestamp,
}

/// A text that came, whose going may not be worth a report.
struct Arrival {
    text: String,
    at: Timestamp,
    /// Its going is not reported.
    is_muted: bool,
    /// It is a message, which may go when its time is up.
    is_passing: bool,
}

pub struct Texts {
    /// All that the page showed at the last look, folded.
    pub shown: JsString,
    touches: Vec<Touch>,
    arrivals: Vec<Arrival>,
    /// What the pointer has brought up by hovering.
    pub hovered: Vec<Node>,
    pub last_input: Timestamp,
    /// The latest texts that came and may have an id in them, each with its element and when it came.
    pub numbered: Vec<(String, Node, Timestamp)>,
}

/// Without white space and case, which styles change.
pub fn fold(text: &JsString) -> JsString {
    thread_local!(static UNSEEN: RegExp = RegExp::new("[\\s\u{ad}\u{200b}]+", "g"));
    UNSEEN.with(|unseen| text.replace_by_pattern(unseen, "")).to_upper_case()
}

pub fn includes(folded: &JsString, text: &str) -> bool {
    folded.includes(&String::from(fold(&text.into())), 0)
}

fn whole_text(page: &Page) -> JsString {
    let parts = page.roots_in(None).take(MOST_ROOTS).flat_map(|root| root.children().take(50));
    let texts: js_sys::Array =
        parts.filter(|part| !part.matches("style, script")).map(|part| part.shown_text()).collect();
    fold(&texts.join("|"))
}

/// `holder` may have left the page, and then `parent` is where it was.
fn surroundings(holder: &Node, parent: &Node) -> impl Iterator<Item = Node> {
    holder.lineage().chain(parent.lineage().filter(|_| !holder.is_connected())).filter(Node::is_element)
}

fn role_of(around: impl Iterator<Item = Node>) -> Role {
    let mut role = Role::Text;
    for outer in around {
        match role {
            _ if outer.matches(ROWS) => return Role::Row,
            _ if outer.matches(MESSAGES) => return Role::Message,
            Role::Text if outer.matches(HEADINGS) => role = Role::Heading,
            Role::Text if outer.matches(aria::CONTROLS) => role = Role::Control,
            _ => {}
        }
    }
    role
}

fn phrase(raw: &str) -> Option<String> {
    let text: String = normalize(raw).chars().take(LONGEST).collect();
    (!text.chars().all(is_glyph)).then(|| text.trim_end().to_owned())
}

/// The text nodes in a node, those of its messages and headings first.
fn runs<'a>(page: &'a Page, node: &Node) -> impl Iterator<Item = Node> + use<'a> {
    let is_parent = node.is_element() || *node == crate::dom::document();
    let prominent = is_parent.then(|| node.query(MESSAGES).take(3).chain(node.query(HEADINGS).take(3)));
    let prominent = prominent.into_iter().flatten().flat_map(move |part| page.walk(&part).take(12));
    // What a slot shows is in the markup of its root's host.
    let has_slot = node.is_element() && (node.tag() == "slot" || node.query("slot").next().is_some());
    let slotted = node.root().host().filter(|_| has_slot).into_iter().flat_map(move |host| page.walk(&host));
    prominent.chain(page.walk(node).chain(slotted).take(EFFORT_EACH))
}

impl Texts {
    pub fn of(page: &Page) -> Self {
        let (touches, arrivals, hovered) = (Vec::new(), Vec::new(), Vec::new());
        Self { shown: whole_text(page), touches, arrivals, hovered, last_input: Timestamp::EPOCH, numbered: Vec::new() }
    }

    pub fn is_touched(&self) -> bool {
        !self.touches.is_empty()
    }

    /// Takes the page as it is now for granted.
    pub fn reread(&mut self, page: &Page) {
        self.touches.clear();
        self.shown = whole_text(page);
    }

    /// For a change that no mutation tells of, as at the end of a transition.
    pub fn reread_unless_touched(&mut self, page: &Page) {
        if !self.is_touched() {
            self.reread(page);
        }
    }

    /// Returns the element that has changed.
    pub fn note(&mut self, record: &MutationRecord) -> Option<Node> {
        let target: Node = record.target()?.unchecked_into();
        let parent = target.lineage().find(Node::is_element)?;
        let mut touch = |node: Node, mutation| {
            let is_known = |touch: &Touch| touch.node == node && matches!(touch.mutation, Mutation::Restyled);
            let is_new = !matches!(mutation, Mutation::Restyled) || !self.touches.iter().rev().take(20).any(is_known);
            // Restyling, of which an animation makes much, leaves room for the rest.
            let room = if matches!(mutation, Mutation::Restyled) { MOST_TOUCHES / 2 } else { MOST_TOUCHES };
            if is_new && self.touches.len() < room {
                self.touches.push(Touch { node, parent: parent.clone(), mutation, at: now() });
            }
        };
        if record.attribute_name().is_some() {
            touch(target, Mutation::Restyled);
        } else if let Some(old) = record.old_value() {
            touch(target, Mutation::Rewritten(old));
        } else {
            nodes(record.added_nodes().into()).take(10).for_each(|node| touch(node, Mutation::Added));
            nodes(record.removed_nodes().into()).take(10).for_each(|node| touch(node, Mutation::Removed));
        }
        Some(parent)
    }

    /// Logs the messages and headings of a page that has loaded.
    pub fn note_prominent(&mut self, page: &Page, root: &Node, log: &mut Log) {
        let prominent = root.query(MESSAGES).take(3).chain(root.query(HEADINGS).take(6)).filter(Node::is_visible);
        for run in prominent.flat_map(|part| page.walk(&part).take(12)).filter(Node::is_text) {
            if let Some((text, holder)) =
                phrase(&run.data()).filter(|text| includes(&self.shown, text)).zip(run.outer())
            {
                self.came(text, &holder, (now(), &holder), log);
            }
        }
    }

    fn came(&mut self, text: String, holder: &Node, (at, source): (Timestamp, &Node), log: &mut Log) {
        let is_unseen = holder.closest(MESSAGES).is_some_and(|message| message.rect().width <= 2.0);
        let role = if is_unseen { Role::Announcement } else { role_of(holder.lineage()) };
        let is_submenu =
            || holder.lineage().filter(|outer| outer.is_element() && outer.matches("[role=menu]")).count() > 1;
        let is_muted = holder.closest(UNTELLING).is_some()
            || self.hovered.iter().any(|shown| shown.holds(holder))
            || (at - self.last_input > HOVERED_MENU_MS && is_submenu());
        let is_toast = || {
            holder.lineage().take(6).any(|outer| outer.style("position") == "fixed")
                && holder.closest(DIALOGS).is_none()
        };
        let is_passing = role == Role::Message || is_toast();
        self.arrivals.retain(|arrival| arrival.text != text);
        self.arrivals.drain(..self.arrivals.len().saturating_sub(MOST_REMEMBERED));
        self.arrivals.push(Arrival { text: text.clone(), at, is_muted: is_muted || is_unseen, is_passing });
        if !is_muted && !is_unseen && self.numbered.len() < MOST_NUMBERED && reenact_model::advice::has_id(&text) {
            self.numbered.push((text.clone(), holder.clone(), at));
        }
        if !is_muted {
            log.push(at, Some(source), What::Came { role, text });
        }
    }

    fn went(&mut self, text: String, holder: &Node, touch: &Touch, log: &mut Log) {
        let around = || surroundings(holder, &touch.parent);
        let role = role_of(around());
        let arrival = self.arrivals.iter().find(|arrival| arrival.text == text);
        // A toast of an earlier step goes by its own timer, during whichever step.
        let is_earlier = arrival.is_none_or(|arrival| arrival.at < self.last_input);
        let is_passing = arrival.map_or(role == Role::Message, |arrival| arrival.is_passing);
        let has_expired = is_earlier && is_passing && touch.at - self.last_input > PROMPT_MS;
        // A menu closes whatever its item does, and may open again under a pointer that came only a moment before.
        let is_menus = is_earlier && around().any(|outer| outer.matches("[role=menu]"));
        let is_muted = is_menus
            || arrival.is_some_and(|arrival| arrival.is_muted)
            || around().any(|outer| outer.matches(UNTELLING));
        if !has_expired && !is_muted {
            log.push(touch.at, Some(&touch.parent), What::Went { role, text });
        }
    }

    /// Logs the texts that have come and gone since the last look. What is typed into `own` is not among them.
    pub fn compare(&mut self, page: &Page, own: Option<&Node>, log: &mut Log) {
        if !self.is_touched() {
            return;
        }
        let (before, touches) =
            (std::mem::replace(&mut self.shown, whole_text(page)), std::mem::take(&mut self.touches));
        if before == self.shown {
            return;
        }
        let editor = own.filter(|own| own.is_editable());
        let touches = touches.into_iter().filter(|touch| !editor.is_some_and(|editor| editor.holds(&touch.parent)));
        let touches = crate::order::by_rank(touches, |touch| usize::from(matches!(touch.mutation, Mutation::Restyled)));
        let (mut told, mut counts, mut effort) = (Vec::<String>::new(), [0, 0], EFFORT);
        let (mut named_in, mut rewritten) = (Vec::new(), Vec::new());
        for touch in &touches {
            let read = runs(page, &touch.node).take(effort).inspect(|_| effort -= 1).filter(Node::is_text);
            let mut phrases: Vec<_> = read.filter_map(|run| Some((phrase(&run.data())?, run.outer()))).collect();
            if let Mutation::Rewritten(old) = &touch.mutation {
                phrases.extend(phrase(old).map(|text| (text, None)));
            }
            for (text, holder) in phrases {
                let holder = holder.unwrap_or_else(|| touch.parent.clone());
                let (was_shown, is_shown) = (includes(&before, &text), includes(&self.shown, &text));
                if was_shown == is_shown {
                    let has_moved = is_shown && matches!(touch.mutation, Mutation::Added | Mutation::Rewritten(_));
                    if has_moved && rewritten.len() < 3 && holder.is_rendered() && holder.closest(UNTELLING).is_none() {
                        rewritten.push((touch, holder));
                    }
                    continue;
                }
                named_in.push(&touch.parent);
                let count = &mut counts[usize::from(is_shown)];
                if *count < MOST_TEXTS && !told.contains(&text) {
                    *count += 1;
                    told.push(text.clone());
                    match is_shown {
                        true => self.came(text, &holder, (touch.at, &touch.parent), log),
                        false => self.went(text, &holder, touch, log),
                    }
                }
            }
        }
        let is_hovered = |holder: &Node| self.hovered.iter().any(|shown| shown.holds(holder));
        for (touch, holder) in
            rewritten.iter().filter(|(touch, holder)| !named_in.contains(&&touch.parent) && !is_hovered(holder))
        {
            log.push(touch.at, Some(&touch.parent), What::Text { role: role_of(holder.lineage()) });
        }
    }
}
