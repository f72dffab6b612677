//! Selenium IDE's commands as steps.

use super::blocks::OpenBlock;
use super::dialogs::Arranged;
use super::values::{Stroke, Values};
use super::{Command, locator};
use crate::draft::{self, Draft, is_on};
use crate::selector::{by_xpath, frame_at};
use reenact_model::flow::Input;
use reenact_model::json::MAX_DEPTH;
use reenact_model::key::Modifier;
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{Choice, Click, Drag, OptionKey, TabMove, Typing};
use reenact_model::test::{MAX_STEPS, Viewport, too_many_steps};
use reenact_model::variable::Variable;
use reenact_model::{Action, Error, Step, address, variable};
use std::collections::BTreeMap;

pub const UNKNOWN: &str = "has no counterpart in Reenact";
pub const HARMLESS: &str = "does nothing to the page";

type Steps = Result<Vec<Step>, &'static str>;

/// One test, and what its commands so far have set up for the next.
#[derive(Default)]
pub struct Case {
    pub draft: Draft,
    pub values: Values,
    /// The project's URL, which may have a path.
    home: String,
    frames: Vec<Element>,
    frame_bytes: usize,
    /// The number of each tab, by the name of its handle.
    handles: BTreeMap<String, u32>,
    opened: u32,
    tab: u32,
    /// How many steps there were after a `mouseDown` that has not been released, and after the last release.
    pressed: Option<usize>,
    released: Option<(usize, Element)>,
    pub(super) blocks: Vec<OpenBlock>,
    pub(super) arranged: Option<Arranged>,
    /// How many steps there were after a dialog that was asserted and may yet be answered.
    pub(super) unanswered: Option<usize>,
}

fn pair(text: &str, separator: char) -> Option<Point> {
    let (x, y) = text.split_once(separator)?;
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    Some(Point { x: number(x)?, y: number(y)? }.rounded())
}

/// Where a script scrolls the page to, if that is all it does. It is how the IDE records scrolling.
pub fn scroll_of(command: &Command) -> Option<Point> {
    let call = command.target.trim().trim_end_matches(';').strip_prefix("window.scrollTo(")?;
    pair(call.strip_suffix(')')?, ',').filter(|_| ["runScript", "executeScript"].contains(&command.command.as_str()))
}

/// Without one, an option goes by its label first.
fn option_key(locator: &str) -> Option<OptionKey> {
    locator.starts_with("value=").then_some(OptionKey::Value)
}

/// Whether a locator is that of an option of a list.
fn is_option(locator: &str) -> bool {
    let mut depth = 0;
    let mut is_outside = |c: &char| {
        depth += i32::from("[(".contains(*c)) - i32::from("])".contains(*c));
        depth == 0 && !"])".contains(*c)
    };
    let bare: String = locator.chars().filter(&mut is_outside).collect();
    bare.rsplit(['/', ' ', '>', '=']).next().is_some_and(|last| last.split([':', '.', '#']).next() == Some("option"))
}

impl Case {
    pub fn new(home: &str, values: Values) -> Self {
        let mut case = Self { home: home.to_owned(), values, ..Self::default() };
        case.draft.test.details.base_url = address::origin(home);
        case
    }

    /// What the last command added to the test beyond its own size, in bytes.
    pub fn take_growth(&mut self) -> usize {
        self.values.growth.take() + self.frame_bytes
    }

    pub(super) fn is_in_frame(&self) -> bool {
        !self.frames.is_empty()
    }

    /// The next step is in another list, so it continues nothing.
    pub(super) fn leave_list(&mut self) {
        self.settle_arranged();
        (self.pressed, self.released, self.unanswered) = (None, None, None);
    }

    pub(super) fn in_frame(&self, mut element: Element) -> Element {
        element.target.frames.clone_from(&self.frames);
        element
    }

    pub(super) fn element(&self, command: &Command) -> Result<Element, &'static str> {
        let recorded = command.targets.as_deref().unwrap_or_default();
        Ok(self.in_frame(locator::with_alternatives(&self.values.in_locator(&command.target)?, recorded)?))
    }

    /// Adds a command's steps. The inner error says why the command cannot be played.
    pub fn take(&mut self, command: &Command) -> Result<Result<(), &'static str>, Error> {
        if let Some(outcome) = (!command.skip).then(|| self.steer(command)).flatten() {
            return Ok(outcome);
        }
        let steps = match (command.command.as_str(), command.skip) {
            ("", _) => Ok(Vec::new()),
            (_, false) => self.steps(command),
            (_, true) => self.plain(command).map_err(|_| "is commented out"),
        };
        let mut steps = match steps {
            Ok(steps) => steps,
            Err(why) => return Ok(Err(why)),
        };
        if let Some(step) = steps.first_mut().filter(|_| !command.comment.is_empty()) {
            step.unknown.insert("comment".into(), command.comment.as_str().into());
        }
        if command.opens_window && !command.skip {
            self.opened += 1;
            self.handles.extend(command.window_handle_name.clone().map(|name| (name, self.opened)));
            steps.last_mut().into_iter().for_each(|step| step.opens_tab = Some(self.opened));
        }
        steps.into_iter().try_for_each(|step| self.draft.push(Step { disabled: command.skip, ..step })).map(Ok)
    }

    /// The commands that depend on those before them, or set something up for those after.
    fn steps(&mut self, command: &Command) -> Steps {
        if let Some(steps) = self.dialog(command)? {
            return Ok(steps);
        }
        let (name, length) = (command.command.as_str(), self.draft.test.steps.len());
        let nothing = |()| Vec::new();
        match name {
            "runScript" | "executeScript" | "executeAsyncScript" if scroll_of(command).is_none() => {
                return self.run_script(command);
            }
            "storeWindowHandle" => {
                self.handles.insert(command.target.clone(), self.tab);
                return Ok(Vec::new());
            }
            _ if name.starts_with("store") => return self.store(name.trim_start_matches("store"), command),
            "assert" | "verify" => return self.check_variable(command),
            "setWindowSize" => {
                let size = pair(&command.target, 'x').filter(|size| size.x.min(size.y) >= 1.0).ok_or("has no size")?;
                let size = Viewport { width: size.x as u32, height: size.y as u32 };
                let same = *self.draft.test.details.viewport.get_or_insert(size) == size;
                return if same { Ok(Vec::new()) } else { Err("resizes the page in the middle of a test") };
            }
            "selectFrame" => return self.select_frame(command).map(nothing),
            "selectWindow" => return self.select_window(&command.target),
            "close" => return Ok(vec![Step::new(Action::Tab { value: TabMove::Close, tab: self.tab })]),
            "mouseDown" | "mouseDownAt" => {
                self.pressed = Some(length + 1);
                let click = Click { offset: pair(&command.value, ','), ..Click::default() };
                return Ok(vec![Step::on(Action::Click(click), self.element(command)?)]);
            }
            "mouseMoveAt" if self.pressed == Some(length) => return Ok(Vec::new()),
            "mouseUp" | "mouseUpAt" => return self.release(command),
            "addSelection" | "removeSelection" => return self.change_selection(command),
            "open" => {
                (self.frames, self.frame_bytes) = (Vec::new(), 0);
                let base = &mut self.draft.test.details.base_url;
                *base = base.take().or_else(|| address::origin(&command.target));
            }
            "type" | "select" | "editContent" => {
                if let Ok(on) = self.element(command) {
                    self.draft.drop_approach(&on);
                }
            }
            "click" => {
                let on = self.element(command)?;
                let last = self.draft.test.steps.last().filter(|step| !step.disabled);
                // The IDE also records the click that ends a press, and those that chose from a list.
                let chose = last.is_some_and(|last| {
                    matches!(last.action, Action::Select { .. }) && (is_on(last, &on) || is_option(&command.target))
                });
                let is_same = |other: &Element| {
                    is_on(&Step::on(Action::Hover, other.clone()), &on) || last.is_some_and(|press| is_on(press, &on))
                };
                let ends_press = self.released.take().is_some_and(|(at, other)| at == length && is_same(&other));
                if (chose || ends_press) && !command.opens_window {
                    return Ok(Vec::new());
                }
            }
            "doubleClick" | "doubleClickAt" => {
                let on = self.element(command)?;
                if self.draft.clicked(0, &on) && self.draft.clicked(1, &on) {
                    self.draft.test.steps.truncate(length - 2);
                }
            }
            _ => {}
        }
        self.plain(command)
    }

    /// The commands that stand alone.
    fn plain(&self, command: &Command) -> Steps {
        let name = command.command.as_str();
        if let Some(what) = ["assert", "verify", "waitFor"].iter().find_map(|verb| name.strip_prefix(verb)) {
            return self.check(what, command).map(|step| vec![step]);
        }
        let alone = |action| Ok(vec![Step::new(action)]);
        let click = |count| {
            let offset = pair(&command.value, ',').filter(|_| name.ends_with("At"));
            Action::Click(Click { count, offset, ..Click::default() })
        };
        let action = match name.trim_end_matches("AndWait") {
            "open" => return Ok(vec![Step::navigate(self.address(&command.target)?)]),
            "goBack" => return alone(Action::Back),
            "refresh" => return alone(Action::Reload),
            "pause" => {
                let ms = [&command.target, &command.value].map(|ms| self.values.constant(ms).ok()?.trim().parse().ok());
                return alone(Action::Wait { ms: Some(ms[0].or(ms[1]).ok_or("has no number of milliseconds")?) });
            }
            "runScript" | "executeScript" => {
                let to = scroll_of(command).ok_or(UNKNOWN)?;
                let scroll = Action::Scroll { x: to.x as i32, y: to.y as i32 };
                if self.frames.is_empty() {
                    return alone(scroll);
                }
                return Ok(vec![Step::on(scroll, self.in_frame(by_xpath("/html".into())))]);
            }
            "echo" | "setSpeed" | "debugger" => return Err(HARMLESS),
            // The pointer leaves when the next step moves it.
            "mouseOut" => return Ok(Vec::new()),
            "sendKeys" => return self.send_keys(command),
            "submit" => {
                let form = locator::first(&locator::exactly(&self.values.in_locator(&command.target)?)?)?;
                let takes_enter = "not(@type='hidden' or @type='button' or @type='reset' or @type='file' or @disabled)";
                let field = by_xpath(format!("({form}/ancestor-or-self::form[1]//input[{takes_enter}])[1]"));
                return Ok(vec![Step::on(Action::Press { value: "Enter".into() }, self.in_frame(field))]);
            }
            "click" | "clickAt" => click(1),
            "doubleClick" | "doubleClickAt" => click(2),
            "mouseOver" | "mouseMoveAt" => Action::Hover,
            "check" | "uncheck" => Action::Check { value: name.starts_with("check") },
            "type" if command.value.contains("${KEY_") => {
                let clear = Step::on(draft::fill(String::new()), self.element(command)?);
                return Ok([clear].into_iter().chain(self.send_keys(command)?).collect());
            }
            "type" => match self.values.constant(&command.value).ok().and_then(|text| draft::upload(&text)) {
                Some(upload) => upload,
                None => draft::fill(self.values.template(&command.value)?),
            },
            "editContent" => {
                let lines = command.value.replace("</p><p>", "\n").replace("<div>", "\n");
                let text = ["<p>", "</p>", "</div>", "<br>"].iter().fold(lines, |text, tag| text.replace(tag, ""));
                let text =
                    Some(text).filter(|text| !text.contains('<')).ok_or("sets markup, where Reenact types text")?;
                let entities = [("&nbsp;", " "), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
                let text = entities.iter().fold(text, |text, (entity, plain)| text.replace(entity, plain));
                draft::fill(self.values.template(&text)?)
            }
            "select" => Action::Select {
                value: Choice::One(self.option(&command.value)?),
                by: option_key(&command.value),
                group: None,
            },
            "dragAndDropToObject" => {
                let to = locator::with_alternatives(&self.values.in_locator(&command.value)?, &[])?;
                Action::Drag(Box::new(Drag { to: Some(self.in_frame(to)), ..Drag::default() }))
            }
            _ => return Err(UNKNOWN),
        };
        Ok(vec![Step::on(action, self.element(command)?)])
    }

    /// Resolves an address against the project's URL as a browser would.
    fn address(&self, target: &str) -> Result<String, &'static str> {
        let (template, base) = (self.values.verbatim(target.trim())?, self.draft.test.details.base_url.as_deref());
        if template.starts_with("{{") || (template.starts_with('/') && !template.starts_with("//")) {
            return Ok(template);
        }
        // Parsing would spoil the variables, so only what comes before the first is resolved.
        let (start, rest) = template.split_at(template.find("{{").unwrap_or(template.len()));
        if !rest.is_empty() && start.contains("://") {
            return Ok(address::relative_text(&template, base));
        }
        let whole =
            address::resolve(start, Some(&self.home)).map_err(|_| "opens what is not an http or https address")?;
        Ok(address::relative(&whole, base) + rest)
    }

    fn option(&self, locator: &str) -> Result<String, &'static str> {
        match locator.split_once('=') {
            Some(("label" | "value", option)) => self.values.template(option),
            Some(("index" | "id", _)) => {
                Err("chooses an option by index or id, where Reenact needs its label or value")
            }
            _ => self.values.template(locator),
        }
    }

    fn change_selection(&mut self, command: &Command) -> Steps {
        let (on, option) = (self.element(command)?, self.option(&command.value)?);
        let chosen =
            |step: &mut Step| matches!(step.action, Action::Select { .. }) && !step.disabled && is_on(step, &on);
        let (earlier, mut by) =
            (self.draft.test.steps.pop_if(chosen).map(|step| step.action), option_key(&command.value));
        by.take_if(|_| matches!(earlier, Some(Action::Select { by: None, .. })));
        let mut options = match earlier {
            Some(Action::Select { value: Choice::Many(options), .. }) => options,
            Some(Action::Select { value: Choice::One(option), .. }) => vec![option],
            _ if command.command == "addSelection" => Vec::new(),
            _ => return Err("needs to know what else is selected"),
        };
        self.values.growth.set(self.values.growth.get() + options.len());
        options.retain(|other| *other != option);
        options.extend((command.command == "addSelection").then_some(option));
        Ok(vec![Step::on(Action::Select { value: Choice::Many(options), by, group: None }, on)])
    }

    fn send_keys(&self, command: &Command) -> Steps {
        let (on, mut held, mut actions) = (self.element(command)?, String::new(), Vec::new());
        for stroke in self.values.strokes(&command.value)? {
            match stroke {
                // A modifier stays down until the command ends.
                Stroke::Key(key) if Modifier::ALL.iter().any(|modifier| modifier.name() == key) => {
                    held += &if held.contains(&key) { String::new() } else { key + "+" };
                }
                Stroke::Key(key) => actions.push(draft::press(format!("{held}{key}"))),
                Stroke::Text(value) if held.is_empty() => actions.push(Action::input(value, Typing::Caret)),
                Stroke::Text(text) if !variable::names(&text).is_empty() => return Err("holds a key over a variable"),
                Stroke::Text(text) => actions.extend(text.chars().map(|c| draft::press(format!("{held}{c}")))),
            }
        }
        let bytes = actions.len().saturating_mul(command.bytes - command.value.len() + self.frame_bytes);
        if actions.len() > MAX_STEPS || bytes > reenact_model::json::MAX_FILE_BYTES {
            return Err("presses more keys than a test has room for");
        }
        self.values.growth.set(self.values.growth.get() + bytes);
        // Tab takes the focus on, and the keys after it go there.
        let mut in_field = true;
        let step = |action: Action| match &action {
            Action::Press { value } => {
                let step = if in_field { Step::on(action.clone(), on.clone()) } else { Step::new(action.clone()) };
                in_field &= !value.ends_with("Tab");
                Ok(step)
            }
            _ if in_field => Ok(Step::on(action, on.clone())),
            _ => Err("types into whatever field comes next"),
        };
        actions.into_iter().map(step).collect()
    }

    /// Makes the press before it a drag, if the pointer has moved.
    fn release(&mut self, command: &Command) -> Steps {
        let (to, length) = (self.element(command)?, self.draft.test.steps.len());
        let press = self.draft.test.steps.last_mut().filter(|_| self.pressed.take() == Some(length));
        let press = press.ok_or("does not follow a mouseDown")?;
        self.released = Some((length, to.clone()));
        let Action::Click(Click { offset, .. }) = press.action else { return Ok(Vec::new()) };
        let end = pair(&command.value, ',');
        let drag = match (is_on(press, &to), offset.zip(end)) {
            (true, Some((start, end))) if start.distance(end) > 3.0 => {
                Drag { offset, to_offset: Some(end.minus(start)), ..Drag::default() }
            }
            (true, _) => return Ok(Vec::new()),
            (false, _) => Drag { offset, to: Some(to), to_offset: end, ..Drag::default() },
        };
        press.action = Action::Drag(Box::new(drag));
        Ok(Vec::new())
    }

    fn select_frame(&mut self, command: &Command) -> Result<(), &'static str> {
        match command.target.split_once('=') {
            Some(("relative", "top")) => self.frames.clear(),
            Some(("relative", "parent" | "up")) => drop(self.frames.pop()),
            _ if self.frames.len() >= MAX_DEPTH => return Err("goes more than 64 frames deep"),
            Some(("index", index)) => self.frames.push(frame_at(index.parse().map_err(|_| "has no valid index")?)),
            _ => {
                let mut frame = self.element(command)?;
                frame.target.frames.clear();
                self.frames.push(frame);
            }
        }
        self.frame_bytes = serde_json::to_string(&self.frames).map_or(0, |text| text.len());
        Ok(())
    }

    fn select_window(&mut self, target: &str) -> Steps {
        let handle = target.strip_prefix("handle=${").and_then(|name| name.strip_suffix('}'));
        let tab = match (handle, target.trim_start_matches("name=")) {
            (Some(name), _) => self.handles.get(name).copied(),
            (None, "win_ser_local" | "null" | "") => Some(0),
            (None, other) => {
                other.strip_prefix("win_ser_").or(other.strip_prefix("tab=")).and_then(|tab| tab.parse().ok())
            }
        };
        self.tab = tab.ok_or("names a window that no command before it opened or stored")?;
        (self.frames, self.frame_bytes) = (Vec::new(), 0);
        Ok(vec![Step::new(Action::Tab { value: TabMove::Switch, tab: self.tab })])
    }

    /// `is_shared` says whether another test may store a variable for it.
    pub fn finish(mut self, is_shared: impl Fn(&str) -> bool) -> Result<Draft, Error> {
        self.leave_list();
        if !self.blocks.is_empty() {
            while self.close().is_ok() {}
            let reason = "a branch or a loop of Selenium IDE's has no \"end\"".into();
            self.draft.test.steps.insert(0, Step::new(Action::Unsupported { reason }));
        }
        if self.draft.test.placed_steps().len() > MAX_STEPS {
            return Err(too_many_steps());
        }
        self.draft
            .test
            .steps
            .iter()
            .filter(|step| !step.action.blocks().is_empty())
            .try_for_each(reenact_model::test::check_nesting)?;
        // A constant is declared by the tests that use it.
        if !self.values.are_known() {
            self.values.declared.clear();
        }
        for name in self.draft.test.every_step().iter().flat_map(Step::names_in_values) {
            let default = self.values.default_of(&name).cloned();
            self.values
                .declared
                .extend(default.map(|default| (name, Variable { default: Some(default), ..Variable::default() })));
        }
        self.draft.test.details.variables = self.values.declared;
        self.draft.settle_format(&self.values.stand_ins.take());
        for Input { name, is_declared, .. } in self.draft.test.inputs() {
            if !is_declared && !is_shared(&name) {
                self.draft.warn(&format!("Nothing in the test gives ${{{name}}} a value. Give it one to run it."));
            }
        }
        Ok(self.draft)
    }
}
