//! Checkboxes, lists, dates, files and dialogs: what the browser's own widgets were set to.

use super::{Observer, later, outbox};
use crate::dom::{Node, Page, nodes};
use js_sys::Uint8Array;
use reenact_chrome::field;
use reenact_chrome::global::{now, sleep};
use reenact_model::step::{MAX_UPLOAD_BYTES, OptionKey, Typing, UploadFile, UploadRoute};
use reenact_model::text::hash;
use reenact_model::time::Timestamp;
use reenact_protocol::gesture::{Gesture, Subject};
use std::cell::Cell;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, File};

const MOST_FIELDS: usize = 100;

thread_local!(static READS: Cell<u32> = const { Cell::new(0) });

#[derive(Default)]
pub struct Pending {
    /// A checkbox that was just set, and to what. If the page undoes or removes it, the step stays a click.
    check: Option<(Node, Subject, bool)>,
    /// What the last click or key was on.
    pub opener: Option<Subject>,
    /// What opened the file chooser, and whether directly: as the input or its label, and not by script.
    pub chooser: Option<(Subject, bool)>,
    /// The option of a list box that was pressed last.
    pub option: Option<Subject>,
    /// A Tab key that has not moved the focus yet, with the page's `field_values` before it.
    pub tab_key: Option<(Event, u32)>,
    pub tab_had_suggestions: bool,
}

/// Resolves when no upload is being read any more.
pub async fn files_read() {
    while READS.get() > 0 {
        sleep(10).await;
    }
}

/// Reports an upload at once, since the page may submit it, and again with the files' content.
fn report_upload(on: Subject, opener: Option<u32>, list: JsValue, through: UploadRoute) {
    let chosen: Vec<File> = nodes(list)
        .map(JsCast::unchecked_into::<File>)
        .filter(|file| field(file, "arrayBuffer").is_function())
        .collect();
    let named = |file: &File| UploadFile { path: None, name: file.name(), media_type: file.type_(), content: None };
    let mut files: Vec<UploadFile> = chosen.iter().map(named).collect();
    outbox::push(Gesture::Uploaded { on: on.clone(), opener, files: files.clone(), through });
    READS.set(READS.get() + 1);
    wasm_bindgen_futures::spawn_local(async move {
        for (kept, file) in files.iter_mut().zip(&chosen).filter(|(_, file)| file.size() <= MAX_UPLOAD_BYTES as f64) {
            let bytes = JsFuture::from(file.array_buffer()).await.ok().map(|buffer| Uint8Array::new(&buffer));
            kept.content = bytes.and_then(|bytes| crate::dom::invoke(&bytes, "toBase64", &[]).as_string());
        }
        outbox::push(Gesture::Uploaded { on, opener: None, files, through });
        outbox::send();
        READS.set(READS.get() - 1);
    });
}

/// A hash of what the fields of an element's document hold, apart from one.
pub fn field_values(element: &Node, apart_from: Option<&Node>) -> u32 {
    let root = element.lineage().last().map_or_else(|| element.root(), |outermost| outermost.root());
    let fields = root.query("input:not([type=hidden i]), textarea, select").take(MOST_FIELDS);
    hash(&fields.filter(|other| Some(other) != apart_from).map(|other| other.value() + "\n").collect::<String>())
}

/// The selected options by label, with their group if that is needed, or by value where no label would say which.
fn selected(on: Subject, select: &Node) -> Gesture {
    let (options, multiple) = (select.labelled_options(), select.flag("multiple"));
    let chosen: Vec<&(Node, String)> = options.iter().filter(|(option, _)| option.flag("selected")).collect();
    let rivals = |(option, label): &(Node, String)| {
        options
            .iter()
            .filter(|(other, text)| other != option && text == label)
            .map(|(other, _)| other.option_group())
            .collect::<Vec<_>>()
    };
    let is_named =
        |one: &&(Node, String)| !one.1.is_empty() && one.0.children().next().is_none() && rivals(one).is_empty();
    let group = match chosen.as_slice() {
        [only] if !rivals(only).is_empty() && !rivals(only).contains(&only.0.option_group()) => only.0.option_group(),
        _ => None,
    };
    let by_label = group.is_some() || chosen.iter().all(is_named);
    let values: Vec<String> =
        chosen.iter().map(|(option, label)| if by_label { label.clone() } else { option.value() }).collect();
    let is_mistaken = |(other, label): &(Node, String)| {
        !other.flag("selected") && values.contains(&if by_label { other.value() } else { label.clone() })
    };
    let by = options.iter().any(is_mistaken).then_some(if by_label { OptionKey::Label } else { OptionKey::Value });
    Gesture::Selected { on, values, multiple, by, group }
}

impl Observer {
    pub(super) fn control_changed(&mut self, event: &Event, target: &Node) {
        // A picker of the browser's or of an assistive tool may report by script. The page's own scripts act in
        // answer to a gesture, and on controls that do not have the focus.
        let on_behalf = target.input_type() == "file"
            || (target.has_focus() && !target.is_toggle() && now() - self.acted_at > 250.0);
        if !event.is_trusted() && !on_behalf {
            return;
        }
        self.report_typing();
        // The browser's own pickers take their input outside the page.
        if !target.is_toggle() {
            crate::watch::recording::input(outbox::stamped(), target, false);
        }
        if target.is_toggle() {
            self.toggled(target);
        } else if target.tag() == "select" {
            let on = self.earlier_subject(target);
            outbox::push(selected(on, target));
        } else if target.takes_value() {
            let on = self.earlier_subject(target);
            outbox::push(Gesture::Typed {
                on,
                value: target.value(),
                typing: Typing::Fill,
                secret: None,
                fresh: false,
            });
        } else if target.input_type() == "file" {
            let files = field(target, "files");
            match self.controls.chooser.take() {
                // The script may do more than open the chooser, like noting which row the file is for.
                Some((by, false)) => report_upload(by.clone(), Some(by.node), files, UploadRoute::Chooser),
                // A script has moved files here from a drop, which is a step already.
                None if !event.is_trusted() && now() - self.acted_at < 250.0 => {}
                by => report_upload(self.earlier_subject(target), by.map(|(by, _)| by.node), files, UploadRoute::Input),
            }
        }
    }

    fn toggled(&mut self, control: &Node) {
        self.report_check();
        let by_pointer = self.acted_at > self.key_at + 50.0 || self.key_at == Timestamp::EPOCH;
        let operates = |element: &Node| element == control || element.labelled_control().as_ref() == Some(control);
        let on = match self.described.clone() {
            Some((element, subject)) if operates(&element) && (by_pointer || element != *control) => subject,
            // The page has forwarded a click on something else, and that click is the step.
            _ if by_pointer && now() - self.acted_at < 1000.0 => return,
            _ => {
                let label = control.labels().into_iter().next().map(|label| super::pointer::pressed(&label));
                self.subject(label.as_ref().unwrap_or(control))
            }
        };
        self.controls.check = Some((control.clone(), on, control.flag("checked")));
        if by_pointer { later(0, Self::report_check) } else { self.report_check() }
    }

    pub(super) fn report_check(&mut self) {
        let kept =
            |(control, _, value): &(Node, Subject, bool)| control.is_connected() && control.flag("checked") == *value;
        if let Some((_, on, value)) = self.controls.check.take().filter(kept) {
            outbox::push(Gesture::Checked { on, value });
        }
    }

    pub(super) fn dropped_from_outside(&mut self, event: &Event, target: &Node) {
        self.begin_action(None);
        let files = field(&field(event, "dataTransfer"), "files");
        if nodes(files.clone()).next().is_none() {
            outbox::push(Gesture::Missed { reason: "a drag from another frame, window or program".into() });
        } else if target.input_type() != "file" {
            let on = self.subject_in(&Page::around(target), &target.operated());
            report_upload(on, None, files, UploadRoute::Drop);
        }
    }

    pub(super) fn page_world_saw(&mut self, detail: &JsValue) {
        let (files, answer) = (field(detail, "files"), field(detail, "answer"));
        if files.is_object() {
            match self.controls.opener.take() {
                Some(on) => report_upload(on.clone(), Some(on.node), files, UploadRoute::Chooser),
                None => {
                    outbox::push(Gesture::Missed { reason: "an upload through a chooser that no click opened".into() })
                }
            }
        } else if let Some(message) = field(detail, "message").as_string() {
            self.report_typing();
            self.report_check();
            // The release of the button that opened the dialog went to the dialog.
            self.press = None;
            let accept = !answer.is_null() && answer != JsValue::FALSE;
            outbox::push(Gesture::Answered {
                accept,
                value: answer.as_string(),
                message: reenact_model::text::shorten(&message, 200),
            });
        }
    }
}
