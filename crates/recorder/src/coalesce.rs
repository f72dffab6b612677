//! Merges a page's gestures: no click before typing, no second step for a label, one step for a double click.

use crate::{RecordContext, Recorder, Trace};
use reenact_model::id::{FrameId, TabId};
use reenact_model::locator::fingerprint::Family;
use reenact_model::point::Point;
use reenact_model::secret::{Secret, SecretKind};
use reenact_model::step::{Button, Choice, Click, LEAVE_QUESTION, LONGEST_HOLD_MS, Typing, UploadFile, UploadRoute};
use reenact_model::variable::{self, Variable};
use reenact_model::{Action, Error, Step, address};
use reenact_protocol::gesture::{Gesture, Subject};

/// Where a gesture happened.
pub(super) struct Source<'a> {
    pub tab: TabId,
    pub frame: FrameId,
    pub document: &'a str,
    pub origin: &'a str,
}

impl Source<'_> {
    fn trace(&self, node: u32) -> Trace {
        Trace { node: Some((self.document.to_owned(), node)), ..self.trace_without_element() }
    }

    fn trace_without_element(&self) -> Trace {
        Trace { frame: Some((self.tab, self.frame)), ..Trace::default() }
    }

    fn made(&self, trace: &Trace, node: u32) -> bool {
        trace.node.as_ref().is_some_and(|(document, made)| document == self.document && *made == node)
    }
}

fn is_click(step: &Step) -> bool {
    matches!(step.action, Action::Click(_))
}

fn is_paste(chord: &str) -> bool {
    ["ControlOrMeta+v", "Control+v", "Meta+v", "Shift+Insert"].contains(&chord)
}

impl Recorder {
    pub(super) fn gesture(
        &mut self,
        context: &mut RecordContext<'_>,
        from: &Source<'_>,
        gesture: Gesture,
    ) -> Result<(), Error> {
        match gesture {
            Gesture::Entered => {}
            Gesture::Pressed { on, click, unlocks } => {
                let approach = !unlocks && click.button == Button::Left;
                let trace = Trace { approach, ..from.trace(on.node) };
                self.push_in(context, from.tab, Step::on(Action::Click(click), on.element), trace)?;
            }
            Gesture::Repeated { count } => self.repeated(context, count),
            Gesture::Held { node, ms } => {
                let is_own = self.earlier(context.test, 0).is_some_and(|(_, trace)| from.made(trace, node));
                if is_own && let Some(Step { action: Action::Click(click), .. }) = self.earlier_mut(context.test, 0) {
                    click.hold_ms = ms.min(LONGEST_HOLD_MS);
                }
            }
            Gesture::AskedToLeave { at } => {
                // A page stays for a while after a yes too, until the next one answers.
                if self.tab_mut(from.tab).is_some_and(|tab| tab.set_out_at < at) {
                    self.answered(
                        context,
                        from,
                        Action::Dialog { accept: false, value: None, message: LEAVE_QUESTION.into() },
                    )?;
                }
            }
            Gesture::Withdrawn { node } => {
                self.pop_if(context.test, |step, trace| is_click(step) && from.made(trace, node));
            }
            Gesture::Dragged { on, drag } => {
                self.pop_if(context.test, |step, trace| is_click(step) && from.made(trace, on.node));
                // Text that is selected in a field and then typed over needs no step of its own.
                let print = on.element.target.fingerprint.as_ref();
                let trace = Trace {
                    approach: print.is_some_and(|print| print.family() == Family::Field && print.filled),
                    ..from.trace(on.node)
                };
                self.push_in(context, from.tab, Step::on(Action::Drag(drag), on.element), trace)?;
            }
            Gesture::Typed { on, value, typing, secret, fresh } => {
                self.typed(context, from, on, (value, typing, secret), fresh)?;
            }
            Gesture::Selected { on, values, multiple, by, group } => {
                let same = |step: &Step, trace: &Trace| {
                    matches!(step.action, Action::Select { .. }) && from.made(trace, on.node)
                };
                self.drop_approach(context, from, on.node);
                self.pop_if(context.test, same);
                let mut values: Vec<String> = values.iter().map(|value| variable::escape(value)).collect();
                let value =
                    if multiple || values.len() != 1 { Choice::Many(values) } else { Choice::One(values.remove(0)) };
                self.add(context, from, Action::Select { value, by, group }, Some(on))?;
            }
            Gesture::Checked { on, value } => self.checked(context, from, on, value)?,
            Gesture::Key { on, chord } => self.add(context, from, Action::Press { value: chord }, on)?,
            Gesture::KeyAbsorbed => {
                let is_key =
                    self.earlier(context.test, 0).is_some_and(|(step, _)| matches!(step.action, Action::Press { .. }));
                if let Some(trace) = self.recent.last_mut().filter(|_| is_key) {
                    trace.approach = true;
                }
            }
            Gesture::Hovered { on } => self.add(context, from, Action::Hover, Some(on))?,
            Gesture::Suggested { awaited } => {
                if let Some(Step { action: Action::Input { typing: typing @ Typing::Fill, .. }, .. }) =
                    self.earlier_mut(context.test, 0)
                {
                    *typing = Typing::Keys;
                }
                if awaited.is_some() {
                    self.add(context, from, Action::Wait { ms: None }, awaited)?;
                }
            }
            Gesture::Scrolled { on, x, y } => self.add(context, from, Action::Scroll { x, y }, on)?,
            Gesture::Wheeled { on, delta, offset } => self.wheeled(context, from, on, delta, offset)?,
            Gesture::Uploaded { on, opener, files, through } => {
                self.uploaded(context, from, on, opener, files, through)?
            }
            Gesture::Answered { accept, value, message } => {
                let value = value.as_deref().map(variable::escape);
                self.answered(context, from, Action::Dialog { accept, value, message })?;
            }
            Gesture::PageNavigates => {
                if let Some(tab) = self.tab_mut(from.tab) {
                    tab.page_navigates_at = context.now;
                }
            }
            Gesture::PageReplaces { address } => {
                if let Some(tab) = self.tab_mut(from.tab) {
                    tab.history.replace(&address);
                }
            }
            Gesture::Missed { reason } => self.missed(context, from.tab, reason)?,
        }
        Ok(())
    }

    fn add(
        &mut self,
        context: &mut RecordContext<'_>,
        from: &Source<'_>,
        action: Action,
        on: Option<Subject>,
    ) -> Result<(), Error> {
        match on {
            Some(on) => self.push_in(context, from.tab, Step::on(action, on.element), from.trace(on.node)),
            None => self.push_in(context, from.tab, Step::new(action), from.trace_without_element()),
        }
    }

    fn answered(&mut self, context: &mut RecordContext<'_>, from: &Source<'_>, answer: Action) -> Result<(), Error> {
        // The answer is heard of when the page goes on, and the page may have begun before it asked.
        let opener = self.recent.last().filter(|opener| opener.frame == Some((from.tab, from.frame)));
        self.replaces_since = opener.map(|opener| opener.began);
        self.add(context, from, answer, None)
    }

    /// Takes back the clicks on a control and the Tab presses that led to it.
    fn drop_approach(&mut self, context: &mut RecordContext<'_>, from: &Source<'_>, node: u32) {
        let led_here = |step: &Step, trace: &Trace| trace.approach && (!is_click(step) || from.made(trace, node));
        while self.pop_if(context.test, led_here).is_some() {}
    }

    fn repeated(&mut self, context: &mut RecordContext<'_>, count: u8) {
        let (Some((last, trace)), Some((before, earlier))) =
            (self.earlier(context.test, 0), self.earlier(context.test, 1))
        else {
            return;
        };
        // The first click may have redrawn the element, so that the second lands on a copy of it.
        let name = |step: &Step| {
            let print = step.target.as_ref()?.fingerprint.as_ref().filter(|print| !print.name.is_empty())?;
            Some((print.name.clone(), print.row.as_ref().map(|row| row.says.clone())))
        };
        let same_element = trace.node == earlier.node
            || last.path == before.path
            || name(last).is_some_and(|own| name(before) == Some(own));
        let continues = matches!((&before.action, &last.action), (Action::Click(first), Action::Click(second))
            if first.count.checked_add(1) == Some(count) && first.button == second.button);
        if same_element
            && continues
            && self.pop_if(context.test, |_, _| true).is_some()
            && let Some(Step { action: Action::Click(click), .. }) = self.earlier_mut(context.test, 0)
        {
            click.count = count;
            self.recent.last_mut().into_iter().for_each(|trace| trace.at = context.now);
        }
    }

    fn checked(
        &mut self,
        context: &mut RecordContext<'_>,
        from: &Source<'_>,
        on: Subject,
        value: bool,
    ) -> Result<(), Error> {
        // The click may already have opened a dialog or a page, so it is rewritten where it stands.
        let is_dialog = |back| {
            self.earlier(context.test, back).is_some_and(|(step, _)| matches!(step.action, Action::Dialog { .. }))
        };
        let back = (0..).find(|back| !is_dialog(*back)).unwrap_or(0);
        let click =
            self.earlier(context.test, back).filter(|(step, trace)| is_click(step) && from.made(trace, on.node));
        match click.map(|(step, _)| &step.action) {
            // Shift+click selects a range: the modifier is the point.
            Some(Action::Click(Click { modifiers, .. })) if !modifiers.is_empty() => {}
            Some(_) => {
                if let Some(step) = self.earlier_mut(context.test, back) {
                    step.action = Action::Check { value };
                }
                self.recent.iter_mut().rev().take(back + 1).for_each(|trace| trace.approach = false);
            }
            None => {
                self.drop_approach(context, from, on.node);
                self.add(context, from, Action::Check { value }, Some(on))?;
            }
        }
        Ok(())
    }

    fn typed(
        &mut self,
        context: &mut RecordContext<'_>,
        from: &Source<'_>,
        mut on: Subject,
        (text, typing, secret): (String, Typing, Option<SecretKind>),
        fresh: bool,
    ) -> Result<(), Error> {
        // Where the caret is matters to typing that keeps what is there, so the click that put it there stays.
        if typing.replaces() {
            self.drop_approach(context, from, on.node);
        }
        if typing == Typing::Paste {
            self.pop_if(context.test, |step, _| matches!(&step.action, Action::Press { value } if is_paste(value)));
        }
        let superseded = |step: &Step, trace: &Trace| {
            matches!(step.action, Action::Input { typing, .. } if typing != Typing::Paste)
                && from.made(trace, on.node)
                && (!fresh || typing.replaces())
        };
        if let Some((step, trace)) = self.pop_if(context.test, superseded) {
            on.element = step.element().unwrap_or(on.element);
            if let Some(name) = trace.declares {
                context.vault.remove(&name);
                context.test.details.variables.remove(&name);
            }
        } else if !fresh && self.earlier(context.test, 0).is_some_and(|(step, trace)| superseded(step, trace)) {
            // The typing has loaded another page, and this is a late word from the old one.
            return Ok(());
        }
        let mut trace = from.trace(on.node);
        let value = match secret.or_else(|| SecretKind::of_value(&text)).filter(|_| !text.is_empty()) {
            Some(kind) => {
                let (name, new) = name_secret(context, kind, text, from.origin);
                trace.declares = new.then(|| name.clone());
                variable::reference(&name)
            }
            None => variable::escape(&text),
        };
        self.push_in(context, from.tab, Step::on(Action::input(value, typing), on.element), trace)
    }

    fn wheeled(
        &mut self,
        context: &mut RecordContext<'_>,
        from: &Source<'_>,
        on: Subject,
        mut delta: Point,
        offset: Point,
    ) -> Result<(), Error> {
        let same = |step: &Step, trace: &Trace| {
            matches!(step.action, Action::Wheel { delta: before, offset: Some(at) }
                if at.distance(offset) < 5.0 && before.y * delta.y >= 0.0)
                && from.made(trace, on.node)
        };
        if let Some((Step { action: Action::Wheel { delta: before, .. }, .. }, _)) = self.pop_if(context.test, same) {
            delta = delta.plus(before);
        }
        self.add(context, from, Action::Wheel { delta, offset: Some(offset) }, Some(on))
    }

    fn uploaded(
        &mut self,
        context: &mut RecordContext<'_>,
        from: &Source<'_>,
        on: Subject,
        opener: Option<u32>,
        files: Vec<UploadFile>,
        through: UploadRoute,
    ) -> Result<(), Error> {
        let awaits_content = |back: &usize| {
            self.earlier(context.test, *back).is_some_and(|(step, trace)| {
                matches!(&step.action, Action::Upload { files: named, .. }
                    if named.iter().all(|file| file.content.is_none())
                        && named.iter().map(|file| &file.name).eq(files.iter().map(|file| &file.name)))
                    && from.made(trace, on.node)
            })
        };
        if let Some(step) =
            (0..self.recent.len()).find(awaits_content).and_then(|back| self.earlier_mut(context.test, back))
        {
            step.action = Action::Upload { files, through };
            return Ok(());
        }
        let opened_chooser = |step: &Step, trace: &Trace| {
            matches!(step.action, Action::Click(_) | Action::Press { .. })
                && opener.is_some_and(|node| from.made(trace, node))
        };
        self.pop_if(context.test, opened_chooser);
        self.add(context, from, Action::Upload { files, through }, Some(on))
    }
}

/// The variable for a secret, and whether it is new. The same value typed again on the same origin is the same one.
pub(super) fn name_secret(
    context: &mut RecordContext<'_>,
    kind: SecretKind,
    value: String,
    origin: &str,
) -> (String, bool) {
    let (details, foreign) = (&context.test.details, foreign_origin(context, origin));
    let same = |name: &&String| {
        name.starts_with(kind.variable()) && details.variables.get(*name).is_some_and(|known| known.origin == foreign)
    };
    if let Some(name) = context.vault.names_of(&value).find(same) {
        return (name.clone(), false);
    }
    let numbered =
        |number| if number == 1 { kind.variable().to_owned() } else { format!("{}_{number}", kind.variable()) };
    let name = (1..).map(numbered).find(|name| !details.variables.contains_key(name)).unwrap_or_default();
    declare_secret(context, name.clone(), Secret::new(value), origin);
    (name, true)
}

fn foreign_origin(context: &RecordContext<'_>, origin: &str) -> Option<String> {
    address::origin(origin)
        .filter(|origin| context.test.details.base_url.as_deref().and_then(address::origin).as_ref() != Some(origin))
}

/// A secret that the test has already keeps its value and its origin.
pub(super) fn declare_secret(context: &mut RecordContext<'_>, name: String, value: Secret, origin: &str) {
    if context.vault.get(&name).is_none() {
        let origin = foreign_origin(context, origin);
        context.test.details.variables.insert(name.clone(), Variable { secret: true, origin, ..Variable::default() });
        context.vault.insert(name, value);
    }
}
