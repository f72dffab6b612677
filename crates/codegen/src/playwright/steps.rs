//! Each action as Playwright statements, in either language.

use super::language::{Language, Setting};
use crate::Script;
use crate::javascript::list;
use crate::pages::{Method, Page};
use crate::signals::{ActionWithSignals, page_variable};
use crate::writer::Writer;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::locator::selector::css_attribute;
use reenact_model::point::Point;
use reenact_model::step::{
    AssertionType, Button, Choice, Click, Drag, OptionKey, Source, TabMove, Typing, UploadFile, UploadRoute,
};
use reenact_model::{Action, Step};

/// Playwright has no clipboard of its own, so the page gets an event of the same kind.
const PASTE: &str = "(element, text) => { const clipboardData = new DataTransfer(); clipboardData.setData('text/plain', text); \
    element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true })); }";

pub struct Steps<'a> {
    pub script: &'a Script<'a>,
    pub language: &'a dyn Language,
    pub out: Writer,
    /// The code for the current tab.
    pub page: String,
    /// The page object that names elements here, and the code for it.
    pub object: Option<(&'a Page, String)>,
    pub method: Option<&'a Method>,
    /// The code so far has waited for the current page's `load` event.
    pub has_loaded: bool,
}

/// `base`, plus or minus a distance.
fn shifted(base: &str, by: f64) -> String {
    format!("{base} {} {}", if by < 0.0 { '-' } else { '+' }, by.abs())
}

/// Control on one system is Command on another.
fn modifier_name(modifier: Modifier) -> &'static str {
    if matches!(modifier, Modifier::Control | Modifier::Meta) { "ControlOrMeta" } else { modifier.name() }
}

impl Steps<'_> {
    pub fn run(&mut self, call: &str) {
        self.out.line(self.language.statement(call));
    }

    pub fn locate(&self, element: &Element) -> String {
        let member =
            |(page, code): &(&Page, String)| Some(format!("{code}.{}", self.language.name(page.member(element)?)));
        self.object.as_ref().and_then(member).unwrap_or_else(|| self.language.locate(&self.page, element))
    }

    /// The locator of a step's element. What is counted is all that it matches.
    pub fn subject(&self, step: &Step) -> Option<String> {
        let mut element = step.element()?;
        element.target.first &= match &step.action {
            Action::Assert(assertion) => assertion.kind != AssertionType::Count,
            Action::Store(store) => store.from != Some(Source::Count),
            _ => true,
        };
        Some(self.locate(&element))
    }

    pub fn value(&self, template: &str) -> String {
        let parameter = self.method.and_then(|method| method.parameter(template));
        parameter.map_or_else(|| self.language.value(template), |parameter| self.language.name(&parameter.name))
    }

    pub fn call(&self, on: &str, method: &str, arguments: &[String]) -> String {
        on.to_owned() + &self.language.call(method, arguments, &[])
    }

    fn position(&self, name: &'static str, at: Option<Point>) -> Vec<Setting> {
        at.map(|at| (name, self.language.point(at))).into_iter().collect()
    }

    fn hover(&mut self, on: &str, options: &[Setting]) {
        self.run(&(on.to_owned() + &self.language.call("hover", &[], options)));
    }

    /// Writes what must come first, and returns the call that does the step itself.
    pub fn action(&mut self, group: &ActionWithSignals) -> Option<String> {
        let has_position = match &group.step.action {
            Action::Click(click) => click.offset.is_some(),
            Action::Drag(drag) => drag.offset.is_some(),
            _ => false,
        };
        let to_its_box =
            |element: &Element| if has_position { self.language.to_recorded_box(element) } else { String::new() };
        let element =
            self.subject(&group.step).zip(group.step.element()).map(|(on, element)| on + &to_its_box(&element));
        let (language, page, on) = (self.language, &self.page.clone(), element.as_deref().unwrap_or_default());
        Some(match &group.step.action {
            Action::Navigate => {
                self.call(page, "goto", &[language.address(group.step.path.as_deref().unwrap_or_default())])
            }
            Action::Back => self.call(page, "goBack", &[]),
            Action::Forward => self.call(page, "goForward", &[]),
            Action::Reload => self.call(page, "reload", &[]),
            Action::Click(click) => self.click(on, click),
            Action::Input { value, typing, .. } => match typing {
                Typing::Paste => self.call(on, "evaluate", &[language.page_function(PASTE), self.value(value)]),
                _ if value.is_empty() && *typing != Typing::Caret => self.call(on, "clear", &[]),
                Typing::Fill => self.call(on, "fill", &[self.value(value)]),
                Typing::Keys | Typing::Caret => {
                    if *typing == Typing::Keys {
                        self.run(&self.call(on, "clear", &[]));
                    }
                    self.call(on, "pressSequentially", &[self.value(value)])
                }
            },
            Action::Select { value: Choice::One(choice), group: Some(group), .. } => {
                let group = self.call(on, "locator", &[language.string(&css_attribute("optgroup", "label", group))]);
                language.select_element(
                    on,
                    &(group + &language.call("getByText", &[self.value(choice)], &[language.enable("exact")])),
                )
            }
            Action::Select { value, by: Some(key), .. } => {
                let texts: Vec<String> = value.items().iter().map(|choice| self.value(choice)).collect();
                language.select_by(on, if *key == OptionKey::Label { "label" } else { "value" }, &texts)
            }
            Action::Select { value: Choice::One(choice), .. } => self.call(on, "selectOption", &[self.value(choice)]),
            Action::Select { value: Choice::Many(choices), .. } => {
                self.call(on, "selectOption", &[list(choices.iter().map(|choice| self.value(choice)))])
            }
            Action::Check { value } => self.call(on, if *value { "check" } else { "uncheck" }, &[]),
            Action::Press { value } => self.press(element.as_deref(), value),
            Action::Hover => self.call(on, "hover", &[]),
            Action::Scroll { x, y } => self.scroll(element.as_deref(), *x, *y, group.scroll_target()),
            Action::Wheel { delta, offset } => {
                self.hover(on, &self.position("position", *offset));
                format!("{page}.mouse.wheel({}, {})", delta.x, delta.y)
            }
            Action::Drag(drag) => self.drag(group.number, on, drag),
            Action::Upload { files, through } => self.upload(group.number, on, files, *through),
            Action::Tab { value, tab } => return self.tab(*value, *tab, group.new_tab.is_some()),
            Action::Wait { .. } if element.is_some() => self.call(on, "waitFor", &[]),
            Action::Wait { ms } => self.call(page, "waitForTimeout", &[ms.unwrap_or(0).to_string()]),
            Action::Assert(assertion) => self.assertion(group.number, on, &group.step, assertion),
            reenact_model::logic_actions!() => return self.logic(group, on),
            // A dialog is written as a signal of its step, and `Script` has replaced a keyword with `Unsupported`.
            Action::Dialog { .. } | Action::Keyword(_) => return None,
            Action::Unsupported { reason } => {
                self.out.line(language.fail(reason));
                return None;
            }
        })
    }

    fn click(&self, on: &str, click: &Click) -> String {
        let (language, mut options) = (self.language, Vec::new());
        match click.button {
            Button::Left => {}
            Button::Middle => options.push(("button", language.string("middle"))),
            Button::Right => options.push(("button", language.string("right"))),
        }
        if click.count > 2 {
            options.push(("clickCount", click.count.to_string()));
        }
        if !click.modifiers.is_empty() {
            options.push(("modifiers", list(click.modifiers.iter().map(|held| language.string(modifier_name(*held))))));
        }
        if click.hold_ms > 0 {
            options.push(("delay", click.hold_ms.to_string()));
        }
        options.extend(self.position("position", click.offset));
        on.to_owned() + &language.call(if click.count == 2 { "dblclick" } else { "click" }, &[], &options)
    }

    fn press(&self, on: Option<&str>, chord: &str) -> String {
        let parsed = Chord::parse(chord).ok();
        // Playwright's keyboard is American: any other character has to be typed, not pressed.
        let foreign = parsed.as_ref().is_some_and(|chord| chord.key.code.is_empty() && chord.modifiers.is_empty());
        let chord = [self.language.string(&parsed.map_or(chord.to_owned(), |chord| chord.to_string()))];
        match on {
            Some(on) => self.call(on, if foreign { "pressSequentially" } else { "press" }, &chord),
            None => self.call(&format!("{}.keyboard", self.page), if foreign { "type" } else { "press" }, &chord),
        }
    }

    fn scroll(&self, on: Option<&str>, x: i32, y: i32, scroll_target: Option<Element>) -> String {
        let function = on.map_or("() => window", |_| "element => element").to_owned() + &format!(".scrollTo({x}, {y})");
        let function = self.language.page_function(&function);
        let scroll = self.call(on.unwrap_or(&self.page), "evaluate", &[function]);
        let Some(scroll_target) = scroll_target.map(|scroll_target| self.locate(&scroll_target)) else { return scroll };
        self.language.scroll_until_attached(&scroll, &scroll_target)
    }

    /// Presses the keys that are held for a drag, or lets them go, as `method` says.
    pub fn drag_keys(&mut self, method: &str, drag: &Drag) {
        for held in &drag.modifiers {
            self.run(&self.call(
                &format!("{}.keyboard", self.page),
                method,
                &[self.language.string(modifier_name(*held))],
            ));
        }
    }

    fn drag(&mut self, number: usize, on: &str, drag: &Drag) -> String {
        self.drag_keys("down", drag);
        let (language, mouse) = (self.language, format!("{}.mouse", self.page));
        self.hover(on, &self.position("position", drag.offset));
        // Unforced, Playwright refuses to drop where the dragged thing itself is under the pointer.
        let (smooth, force) = (vec![("steps", "10".to_owned())], vec![language.enable("force")]);
        if let (Some(to), true) = (&drag.to, drag.via.is_empty() && drag.hold_ms == 0) {
            let ends = [self.position("sourcePosition", drag.offset), self.position("targetPosition", drag.to_offset)];
            return on.to_owned()
                + &language.call("dragTo", &[self.locate(to)], &[ends.concat(), smooth, force].concat());
        }
        let bounds = format!("box{number}");
        if drag.to.is_none() || !drag.via.is_empty() {
            self.out.line(language.declare(&bounds, &language.bounding_box(on)));
        }
        self.run(&format!("{mouse}.down()"));
        if drag.hold_ms > 0 {
            self.run(&self.call(&self.page, "waitForTimeout", &[drag.hold_ms.to_string()]));
        }
        let field = |name: &str| language.field(&bounds, name);
        let start = |edge, size| drag.offset.map_or(format!("{} + {} / 2", field(edge), field(size)), |_| field(edge));
        let end = drag.to_offset.filter(|_| drag.to.is_none());
        for stop in drag.via.iter().copied().chain(end).map(|stop| stop.plus(drag.offset.unwrap_or_default())) {
            let place = [shifted(&start("x", "width"), stop.x), shifted(&start("y", "height"), stop.y)];
            self.run(
                &(mouse.clone() + &language.call("move", &place, if drag.via.is_empty() { &smooth } else { &[] })),
            );
        }
        if let Some(to) = &drag.to {
            self.hover(&self.locate(to), &[self.position("position", drag.to_offset), force].concat());
        }
        format!("{mouse}.up()")
    }

    fn upload(&mut self, number: usize, on: &str, files: &[UploadFile], through: UploadRoute) -> String {
        let language = self.language;
        let each: Vec<String> =
            self.script.upload_paths(number, files).iter().map(|path| language.upload_path(path)).collect();
        let paths = if let [only] = each.as_slice() { only.clone() } else { list(each.iter().cloned()) };
        match through {
            UploadRoute::Input => self.call(on, "setInputFiles", &[paths]),
            UploadRoute::Drop => language.drop_files(on, &paths),
            UploadRoute::Chooser => language.choose_files(&mut self.out, number, &self.page, on, &paths),
        }
    }

    fn tab(&mut self, how: TabMove, tab: u32, is_new: bool) -> Option<String> {
        let (language, name) = (self.language, page_variable(tab));
        if is_new {
            let found = match how {
                TabMove::Open => language.new_tab(),
                TabMove::Switch | TabMove::Close => language.find_tab(tab),
            };
            self.out.line(language.declare(&name, &found));
        }
        if how == TabMove::Close {
            self.out.line(language.close_tab(&name));
        }
        None
    }
}
