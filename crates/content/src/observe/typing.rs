//! Follows a run of typing in one field, and the suggestions that it brings up.

use super::controls::field_values;
use super::{Change, Observer, later, outbox};
use crate::dom::{Node, Page, invoke};
use crate::secrets;
use reenact_chrome::field;
use reenact_chrome::global::now;
use reenact_model::key::Chord;
use reenact_model::secret::SecretKind;
use reenact_model::step::Typing;
use reenact_model::text::normalize;
use reenact_protocol::gesture::{Gesture, Subject};
use web_sys::Event;

pub struct Run {
    field: Node,
    subject: Subject,
    secret: Option<SecretKind>,
    /// For an editor, whose content is not a value to put back: how the keys are to be typed.
    editor: Option<Typing>,
    /// What was typed, while that alone explains the field's content. A mask shows something else.
    keys: Option<String>,
    /// The page takes keys for itself, so putting the value in would not do.
    reacts_to_keys: bool,
    /// A key is down whose character is already in `keys`.
    counted: bool,
    /// What was last reported, or at first what the field held.
    reported: (String, Typing),
    fresh: bool,
    /// The person has done something whose result is not read yet. Other changes to the field are the page's.
    unread: bool,
    /// What has appeared or changed since the typing began.
    appeared: Vec<Node>,
    /// Those of them that are new to the page.
    added: Vec<Node>,
    /// The other fields' values when the run began.
    others: u32,
    /// The keys that have moved the caret since the text last changed.
    caret_keys: Vec<String>,
    /// A paste that the page is still handling, with its text.
    paste: Option<(Event, String)>,
}

/// Code editors and terminals read keys from a text area that is not shown.
fn is_key_catcher(field: &Node) -> bool {
    let is_tiny = |part: &Node| part.rect().width <= 4.0 || part.rect().height <= 4.0;
    let is_clipped = || field.parent().is_some_and(|parent| is_tiny(&parent) && parent.style("overflow") == "hidden");
    field.tag() == "textarea" && (is_tiny(field) || field.style("opacity") == "0" || is_clipped())
}

fn pasted_text(event: &Event) -> Option<String> {
    invoke(&field(event, "clipboardData"), "getData", &["text/plain".into()]).as_string()
}

impl Run {
    pub fn changed(&mut self, changes: &[Change]) {
        for Change { element, attribute } in changes {
            let may_show =
                attribute.as_deref().is_none_or(|name| matches!(name, "hidden" | "style" | "class" | "open"));
            if may_show && !element.holds(&self.field) && !self.field.holds(element) && !self.appeared.contains(element)
            {
                self.appeared.retain(Node::is_connected);
                self.appeared.truncate(40);
                self.appeared.push(element.clone());
                self.added.retain(|added| self.appeared.contains(added));
                self.added.extend(attribute.is_none().then(|| element.clone()));
            }
        }
    }

    /// The first suggestion on show. With `loosely`, a plain list near the field counts too.
    fn suggestion(&self, loosely: bool) -> Option<Node> {
        let lists: Vec<Node> =
            ["aria-controls", "aria-owns"].iter().flat_map(|name| self.field.referenced(name)).collect();
        let first = |css: &str, scope: &Node| {
            [scope.clone()].into_iter().chain(scope.query(css)).find(|item| item.matches(css) && item.is_visible())
        };
        let near =
            |item: &Node| item.rect().gap_to(self.field.rect()) < 60.0 && !normalize(&item.inner_text()).is_empty();
        let stated = self
            .appeared
            .iter()
            .chain(lists.iter().filter(|_| !self.appeared.is_empty()))
            .find_map(|scope| first("[role=option]", scope));
        let leaf = "li, a, :is(div, span):not(:has(div, li))";
        stated.or_else(|| self.appeared.iter().filter(|_| loosely).filter_map(|scope| first(leaf, scope)).find(near))
    }

    fn now(&self) -> (String, Typing) {
        let shown = self.field.value();
        match (self.editor, &self.keys) {
            (Some(typing), keys) => (keys.clone().unwrap_or_default(), typing),
            (None, Some(keys)) if *keys != shown && !keys.is_empty() => (keys.clone(), Typing::Keys),
            _ => (shown, if self.reacts_to_keys { Typing::Keys } else { Typing::Fill }),
        }
    }
}

impl Observer {
    /// The run of typing in this field, which begins now if there is none.
    fn run(&mut self, field: &Node) -> &mut Run {
        self.follow_redrawn_field(field);
        if self.typing.as_ref().is_some_and(|run| run.field != *field) {
            self.report_typing();
            self.typing = None;
        }
        let run = self.typing.take().unwrap_or_else(|| {
            self.begin_action(None);
            let editor = match field.is_editable() {
                // With an `EditContext`, the text is the script's, and the element may be empty whatever that is.
                true if field.flag("isContentEditable") && normalize(&field.inner_text()).is_empty() => {
                    Some(Typing::Keys)
                }
                true => Some(Typing::Caret),
                false => is_key_catcher(field).then_some(Typing::Caret),
            };
            let held = field.value();
            let selected = ["selectionStart", "selectionEnd"].map(|end| reenact_chrome::field(field, end).as_f64());
            let replaced = selected == [Some(0.0), Some(held.encode_utf16().count() as f64)];
            Run {
                subject: self.earlier_subject(field),
                secret: secrets::kind(&Page::around(field), field),
                keys: (editor.is_some() || replaced || !held.contains(char::is_alphanumeric)).then(String::new),
                reported: editor.map_or((held, Typing::Fill), |typing| (String::new(), typing)),
                field: field.clone(),
                editor,
                reacts_to_keys: false,
                counted: false,
                fresh: true,
                unread: false,
                appeared: Vec::new(),
                added: Vec::new(),
                others: field_values(field, Some(field)),
                caret_keys: Vec::new(),
                paste: None,
            }
        });
        self.acted_at = now();
        self.typing.insert(Run { unread: true, ..run })
    }

    /// Some pages put a new field in the old one's place on every key. To the person it is the same field.
    fn follow_redrawn_field(&mut self, field: &Node) {
        let Some(mut run) = self.typing.take_if(|run| !run.field.is_connected()) else { return };
        if self.earlier_subject(field).element.path == run.subject.element.path {
            run.field = field.clone();
        }
        self.typing = Some(run);
    }

    pub(super) fn character_typed(&mut self, field: &Node, character: char) {
        let run = self.run(field);
        // The page may not have finished with the key before.
        run.reacts_to_keys |= run.keys.as_ref().is_some_and(|keys| !keys.is_empty() && *keys != field.value());
        // Or it has answered a part of the text, as by looking up a postcode.
        run.reacts_to_keys |= !run.reacts_to_keys && run.others != field_values(field, Some(field));
        run.caret_keys.clear();
        run.keys.iter_mut().for_each(|keys| keys.push(character));
        run.counted = true;
        later(0, Self::finish_key);
    }

    /// Takes a key that is not a character as part of the typing, if it can be.
    pub(super) fn edited(&mut self, field: &Node, chord: &Chord, only_edits: bool) -> bool {
        if field.is_editable() || is_key_catcher(field) {
            let pastes = chord.is_shortcut() && chord.key.key.eq_ignore_ascii_case("v");
            let keys = self.typing.as_mut().filter(|run| run.field == *field).and_then(|run| run.keys.as_mut());
            let erased =
                chord.key.key == "Backspace" && chord.modifiers.is_empty() && keys.and_then(String::pop).is_some();
            self.typing.iter_mut().for_each(|run| run.unread = true);
            later(0, Self::finish_key);
            return erased || pastes;
        }
        if only_edits {
            self.report_typing();
            let run = self.run(field);
            run.reacts_to_keys |= run.now().1 == Typing::Keys;
            run.keys = None;
            let selects_all = chord.is_shortcut() && chord.key.key.eq_ignore_ascii_case("a");
            if selects_all || chord.key.key.starts_with("Arrow") || matches!(chord.key.key.as_str(), "Home" | "End") {
                run.caret_keys.push(chord.to_string());
            }
            later(0, Self::finish_key);
        }
        only_edits
    }

    pub(super) fn text_event(&mut self, kind: &str, event: &Event, target: &Node) {
        let element = target.editor().unwrap_or_else(|| target.clone());
        if !element.is_text_field() && !element.is_editable() {
            return;
        }
        if kind == "keyup" {
            // Some masks rewrite the field only now, after this listener.
            self.typing.iter_mut().for_each(|run| run.unread |= std::mem::take(&mut run.counted));
            return later(0, Self::finish_key);
        }
        // A password manager fills fields by script, on the person's behalf.
        let by_manager = element.input_type() == "password" || element.matches("[autocomplete~=username]");
        if !event.is_trusted() && (!by_manager || self.typing.as_ref().is_some_and(|run| run.field == element)) {
            return;
        }
        let input_type = field(event, "inputType").as_string().unwrap_or_default();
        let is_editor = element.is_editable() || is_key_catcher(&element);
        let inserted = match (kind, input_type.as_str()) {
            ("compositionend", _) | ("beforeinput", "insertText") => field(event, "data").as_string(),
            ("paste", _) => pasted_text(event),
            _ => None,
        };
        // Enter announces a line break even in a field that has one line.
        let breaks_line = input_type == "insertLineBreak";
        if (is_editor && inserted.is_none()) || (breaks_line && element.tag() != "textarea") {
            return;
        }
        if kind == "beforeinput" && breaks_line {
            outbox::push(Gesture::KeyAbsorbed);
        }
        let unannounced = kind == "input" && self.typing.as_ref().is_none_or(|run| run.field != element);
        let run = self.run(&element);
        if kind == "input" {
            run.caret_keys.clear();
        }
        if kind == "paste" && !is_editor {
            run.paste = inserted.clone().map(|text| (event.clone(), text));
        }
        if unannounced {
            // Autofill sends no `beforeinput`, so what the field held at first was not seen.
            run.reported = ('\0'.into(), Typing::Fill);
        }
        match (is_editor, kind == "beforeinput" && run.counted) {
            (_, true) => {}
            (true, false) => run.keys.iter_mut().for_each(|keys| keys.extend(inserted.as_deref())),
            (false, false) if kind == "input" && run.counted => {}
            (false, false) => run.keys = None,
        }
        if kind == "input" {
            self.report_typing();
        }
        later(0, Self::finish_key);
    }

    fn finish_key(&mut self) {
        self.report_typing();
        self.typing.iter_mut().for_each(|run| run.unread = false);
    }

    pub(super) fn report_typing(&mut self) {
        let Some(run) = self.typing.as_mut().filter(|run| run.unread) else { return };
        if let Some((_, value)) = run.paste.take().filter(|(event, _)| event.default_prevented()) {
            outbox::push(Gesture::Typed {
                on: run.subject.clone(),
                value,
                typing: Typing::Paste,
                secret: run.secret,
                fresh: true,
            });
            self.typing = None;
            return;
        }
        let (value, typing) = run.now();
        if (&value, typing) != (&run.reported.0, run.reported.1) {
            run.reported = (value.clone(), typing);
            let fresh = std::mem::take(&mut run.fresh);
            outbox::push(Gesture::Typed { on: run.subject.clone(), value, typing, secret: run.secret, fresh });
        }
    }

    /// Ends the run, because of a key or of a press on `pressed`, which may be something that the typing brought up.
    pub(super) fn end_typing(&mut self, pressed: Option<&Node>) {
        let Some(run) = self.typing.take() else { return };
        let is_suggestion = |pressed: &Node| {
            // A Save button that the typing merely restyled is no suggestion.
            let shown = if pressed.matches("button, input") { &run.added } else { &run.appeared };
            shown.iter().any(|new| new.holds(pressed))
        };
        if pressed.is_some_and(is_suggestion) && !run.fresh {
            outbox::push(Gesture::Suggested { awaited: None });
        }
        // A button may act on the caret or the selection. Another field cannot.
        if pressed.is_some_and(|pressed| !pressed.is_field()) {
            for chord in run.caret_keys {
                outbox::push(Gesture::Key { on: Some(run.subject.clone()), chord });
            }
        }
    }

    /// A paste outside any field, as into a grid. The keys alone would paste whatever playback finds on the clipboard.
    pub(super) fn pasted_on_page(&mut self, event: &Event, target: &Node) {
        let element = Node::focused().unwrap_or_else(|| target.clone());
        outbox::push(match pasted_text(event).filter(|text| !text.is_empty()) {
            Some(value) => {
                Gesture::Typed { on: self.subject(&element), value, typing: Typing::Paste, secret: None, fresh: true }
            }
            None => Gesture::Missed { reason: "a paste of something that is not text".into() },
        });
    }

    pub(super) fn is_suggesting(&self) -> bool {
        self.typing.as_ref().is_some_and(|run| run.suggestion(false).is_some())
    }

    /// Before a key that acts on suggestions, notes the first one for playback to wait for.
    pub(super) fn await_suggestions(&mut self, field: &Node, key: &str) {
        let run = self.typing.as_ref().filter(|run| run.field == *field && !run.fresh);
        let suggestion = match key {
            "ArrowDown" | "ArrowUp" => run.and_then(|run| run.suggestion(true)),
            "Enter" | "Tab" => run.and_then(|run| run.suggestion(false)),
            _ => None,
        };
        self.controls.tab_had_suggestions = suggestion.is_some() || field.matches("[aria-expanded=true]");
        if let Some(suggestion) = suggestion {
            let awaited = Some(self.subject_in(&Page::around(&suggestion), &suggestion));
            outbox::push(Gesture::Suggested { awaited });
        }
    }
}
