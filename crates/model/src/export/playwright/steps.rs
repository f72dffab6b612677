//! Each action as Playwright statements.

use super::locator::locate;
use crate::export::Script;
use crate::export::javascript::{address, list, object, string, value};
use crate::export::writer::Writer;
use crate::key::{Chord, Modifier};
use crate::step::{AssertionType, Button, Check, Choice, Click, Drag, Point, TabMove, Typing, UploadFile, UploadRoute};
use crate::{Action, Step};

pub struct Body {
    pub code: String,
    pub expects: bool,
    pub uses_context: bool,
}

struct Steps<'a> {
    script: &'a Script<'a>,
    out: Writer,
    /// The variable that holds the current tab.
    page: String,
    /// The tabs that have a variable.
    tabs: Vec<u32>,
    expects: bool,
    uses_context: bool,
}

fn tab_variable(tab: u32) -> String {
    if tab == 0 { "page".into() } else { format!("page{}", tab.saturating_add(1)) }
}

fn point(point: Point) -> String {
    format!("{{ x: {}, y: {} }}", point.x, point.y)
}

/// `base`, plus or minus a distance.
fn shifted(base: &str, by: f64) -> String {
    format!("{base} {} {}", if by < 0.0 { '-' } else { '+' }, by.abs())
}

pub fn write(script: &Script<'_>) -> Body {
    let out = Writer::new("  ");
    let mut steps = Steps { script, out, page: tab_variable(0), tabs: vec![0], expects: false, uses_context: false };
    let mut rest = script.steps.as_slice();
    while let [(number, step), after @ ..] = rest {
        // A dialog blocks the action that opens it, so its answer has to be arranged first.
        let dialogs = after.iter().take_while(|(_, step)| matches!(step.action, Action::Dialog { .. })).count();
        let (dialogs, after) = after.split_at(dialogs);
        steps.step(*number, step, dialogs, after.first().map(|(_, step)| step));
        if script.options.demo {
            steps.out.line("await new Promise(resolve => setTimeout(resolve, 1000));");
        }
        rest = after;
    }
    Body { code: steps.out.finish(), expects: steps.expects, uses_context: steps.uses_context }
}

impl Steps<'_> {
    fn expect(&mut self, subject: &str) -> String {
        self.expects = true;
        format!("expect({subject})")
    }

    fn step(&mut self, number: usize, step: &Step, dialogs: &[(usize, Step)], next: Option<&Step>) {
        let on = step.element().map(|element| locate(&self.page, &element));
        let shown = !matches!(step.action, Action::Assert(_) | Action::Wait { .. } | Action::Upload { .. });
        if let Some(on) = on.as_deref().filter(|_| self.script.options.verify && shown) {
            let expect = self.expect(on);
            self.out.line(format!("await {expect}.toBeVisible();"));
        }
        let group = || [step].into_iter().chain(dialogs.iter().map(|(_, dialog)| dialog));
        let mut promises = Vec::new();
        let opened = group()
            .find_map(|step| step.opens_tab)
            .filter(|tab| self.script.uses_tab(*tab) && !self.tabs.contains(tab));
        if let Some(tab) = opened {
            self.uses_context = true;
            self.tabs.push(tab);
            promises.push("context.waitForEvent('page')".to_owned());
        }
        // Playwright waits for the page that a link or form loads if the next step has an element to wait for.
        // A script may load its page at any time, and the old one could have an element of the same name.
        let awaited = is_link_or_form(step) && next.is_some_and(|next| next.element().is_some());
        let leaves_tab = next.is_some_and(|next| matches!(next.action, Action::Tab { .. }));
        if group().any(|step| step.leads_to.is_some()) && !awaited && !leaves_tab {
            promises.push(format!("{}.waitForEvent('load')", self.page));
        }
        promises.extend(self.answers(dialogs));
        promises.extend(self.action(number, step, on.as_deref(), next));
        let receiver = opened.map(|tab| format!("const [{}] = ", tab_variable(tab))).unwrap_or_default();
        match promises.as_slice() {
            [] => {}
            [only] if opened.is_none() => self.out.line(format!("await {only};")),
            _ => {
                self.out.line(format!("{receiver}await Promise.all(["));
                self.out.indented(|out| promises.iter().for_each(|promise| out.line(format!("{promise},"))));
                self.out.line("]);");
            }
        }
    }

    /// A promise that answers these dialogs in turn.
    fn answers(&self, dialogs: &[(usize, Step)]) -> Option<String> {
        dialogs.iter().rev().fold(None, |later, (_, step)| Some(self.answer(step, later)))
    }

    fn answer(&self, step: &Step, later: Option<String>) -> String {
        let answer = match &step.action {
            Action::Dialog { accept: true, value: text, .. } => {
                format!("dialog.accept({})", text.as_deref().map(value).unwrap_or_default())
            }
            _ => "dialog.dismiss()".to_owned(),
        };
        let answer = later.map_or(answer.clone(), |later| format!("Promise.all([{later}, {answer}])"));
        format!("{}.waitForEvent('dialog').then(dialog => {answer})", self.page)
    }

    /// Writes what must come first, and returns the promise that does the step itself.
    fn action(&mut self, number: usize, step: &Step, element: Option<&str>, next: Option<&Step>) -> Option<String> {
        let (page, on) = (self.page.clone(), element.unwrap_or_default());
        Some(match &step.action {
            Action::Navigate => format!("{page}.goto({})", address(step.path.as_deref().unwrap_or_default())),
            Action::Back => format!("{page}.goBack()"),
            Action::Forward => format!("{page}.goForward()"),
            Action::Reload => format!("{page}.reload()"),
            Action::Click(click) => click_on(on, click),
            Action::Input { value: text, typing } => match typing {
                _ if text.is_empty() && *typing != Typing::Caret => format!("{on}.clear()"),
                Typing::Fill => format!("{on}.fill({})", value(text)),
                Typing::Keys | Typing::Caret => {
                    if *typing == Typing::Keys {
                        self.out.line(format!("await {on}.clear();"));
                    }
                    format!("{on}.pressSequentially({})", value(text))
                }
            },
            Action::Select { value: Choice::One(choice) } => format!("{on}.selectOption({})", value(choice)),
            Action::Select { value: Choice::Many(choices) } => {
                format!("{on}.selectOption({})", list(choices.iter().map(|choice| value(choice))))
            }
            Action::Check { value: true } => format!("{on}.check()"),
            Action::Check { value: false } => format!("{on}.uncheck()"),
            Action::Press { value: chord } => press(&page, element, chord),
            Action::Hover => format!("{on}.hover()"),
            Action::Scroll { x, y } => self.scroll(element, *x, *y, next),
            Action::Wheel { delta, offset } => {
                let position = offset.map(|offset| format!("position: {}", point(offset)));
                self.out.line(format!("await {on}.hover({});", object(position.as_slice())));
                format!("{page}.mouse.wheel({}, {})", delta.x, delta.y)
            }
            Action::Drag(drag) => self.drag(number, on, drag),
            Action::Upload { files, through } => self.upload(number, on, files, *through),
            Action::Dialog { .. } => self.answer(step, None),
            Action::Tab { value, tab } => return self.tab(*value, *tab),
            Action::Wait { .. } if element.is_some() => format!("{on}.waitFor()"),
            Action::Wait { ms } => format!("{page}.waitForTimeout({})", ms.unwrap_or(0)),
            Action::Assert(check) => self.assertion(on, check),
            Action::Keyword(_) => return None,
            Action::Unsupported { reason } => {
                self.out.line(format!("throw new Error({});", string(reason)));
                return None;
            }
        })
    }

    fn scroll(&mut self, on: Option<&str>, x: i32, y: i32, next: Option<&Step>) -> String {
        let scroll = match on {
            Some(on) => format!("{on}.evaluate(element => element.scrollTo({x}, {y}))"),
            None => format!("{}.evaluate(() => window.scrollTo({x}, {y}))", self.page),
        };
        let Some(sought) = next.filter(|next| !matches!(next.action, Action::Assert(_))).and_then(Step::element) else {
            return scroll;
        };
        // A list that loads as it scrolls gets only part of the way each time.
        let appears = self.expect(&locate(&self.page, &sought));
        format!(
            "expect(async () => {{\n  await {scroll};\n  await {appears}.toBeAttached({{ timeout: 1000 }});\n}}).toPass()"
        )
    }

    fn drag(&mut self, number: usize, on: &str, drag: &Drag) -> String {
        let (page, position) =
            (self.page.clone(), |name, at: Option<Point>| at.map(|at| format!("{name}: {}", point(at))));
        if let (Some(to), true) = (&drag.to, drag.via.is_empty()) {
            // Unforced, Playwright refuses to drop where the dragged thing itself is under the pointer.
            self.out.line(format!("await {on}.hover({});", object(position("position", drag.offset).as_slice())));
            let positions = [position("sourcePosition", drag.offset), position("targetPosition", drag.to_offset)];
            let options: Vec<_> =
                positions.into_iter().flatten().chain(["steps: 10".into(), "force: true".into()]).collect();
            return format!("{on}.dragTo({}, {})", locate(&page, to), object(&options));
        }
        let frame = format!("box{number}");
        self.out.line(format!("await {on}.hover({});", object(position("position", drag.offset).as_slice())));
        self.out.line(format!("const {frame} = (await {on}.boundingBox())!;"));
        self.out.line(format!("await {page}.mouse.down();"));
        let (x, y) = match drag.offset {
            Some(_) => (format!("{frame}.x"), format!("{frame}.y")),
            None => (format!("{frame}.x + {frame}.width / 2"), format!("{frame}.y + {frame}.height / 2")),
        };
        let end = drag.to_offset.filter(|_| drag.to.is_none());
        for stop in drag.via.iter().copied().chain(end).map(|stop| stop.plus(drag.offset.unwrap_or_default())) {
            let steps = if drag.via.is_empty() { ", { steps: 10 }" } else { "" };
            self.out.line(format!("await {page}.mouse.move({}, {}{steps});", shifted(&x, stop.x), shifted(&y, stop.y)));
        }
        if let Some(to) = &drag.to {
            let options: Vec<_> =
                position("position", drag.to_offset).into_iter().chain(["force: true".into()]).collect();
            self.out.line(format!("await {}.hover({});", locate(&page, to), object(&options)));
        }
        format!("{page}.mouse.up()")
    }

    fn upload(&mut self, number: usize, on: &str, files: &[UploadFile], through: UploadRoute) -> String {
        let path = |file: &UploadFile| format!("path.join(folder, {})", string(&self.script.upload_path(number, file)));
        let paths = if let [only] = files { path(only) } else { list(files.iter().map(path)) };
        match through {
            UploadRoute::Input => format!("{on}.setInputFiles({paths})"),
            UploadRoute::Chooser => {
                self.out.line(format!("const chooser{number} = {}.waitForEvent('filechooser');", self.page));
                self.out.line(format!("await {on}.click();"));
                format!("(await chooser{number}).setFiles({paths})")
            }
            UploadRoute::Drop => {
                let entry = |file: &UploadFile| {
                    let (name, kind) = (string(&file.name), string(&file.media_type));
                    format!("{{ name: {name}, type: {kind}, bytes: [...readFileSync({})] }}", path(file))
                };
                self.out.line(format!("const transfer{number} = await {on}.evaluateHandle((_, files) => {{"));
                self.out.line("  const transfer = new DataTransfer();");
                self.out.line("  for (const { name, type, bytes } of files) transfer.items.add(new File([new Uint8Array(bytes)], name, { type }));");
                self.out.line(format!("  return transfer;\n}}, {});", list(files.iter().map(entry))));
                format!("{on}.dispatchEvent('drop', {{ dataTransfer: transfer{number} }})")
            }
        }
    }

    fn tab(&mut self, how: TabMove, tab: u32) -> Option<String> {
        let name = tab_variable(tab);
        if !self.tabs.contains(&tab) {
            self.tabs.push(tab);
            self.uses_context = true;
            let found = match how {
                TabMove::Open => "await context.newPage()".to_owned(),
                TabMove::Switch | TabMove::Close => {
                    format!("context.pages()[{tab}] ?? (await context.waitForEvent('page'))")
                }
            };
            self.out.line(format!("const {name} = {found};"));
        }
        if how == TabMove::Close {
            // A popup that has done its work closes itself, and must be given the time to.
            let close = format!("await {name}.waitForEvent('close', {{ timeout: 2000 }}).catch(() => {name}.close());");
            self.out.line(format!("if (!{name}.isClosed()) {close}"));
        } else {
            self.page = name;
        }
        None
    }

    fn assertion(&mut self, on: &str, check: &Check) -> String {
        let expected = check.text();
        let matcher = match check.kind {
            AssertionType::Contains => format!("toContainText({}, {{ useInnerText: true }})", value(&expected)),
            AssertionType::Equals => format!("toHaveText({}, {{ useInnerText: true }})", value(&expected)),
            AssertionType::Value => format!("toHaveValue({})", value(&expected)),
            AssertionType::Visible => "toBeVisible()".into(),
            AssertionType::Hidden => "toBeHidden()".into(),
            AssertionType::Checked => if check.state() { "toBeChecked()" } else { "not.toBeChecked()" }.into(),
            AssertionType::Enabled => if check.state() { "toBeEnabled()" } else { "toBeDisabled()" }.into(),
            AssertionType::Count => match expected.parse::<u32>() {
                Ok(count) => format!("toHaveCount({count})"),
                Err(_) => format!("toHaveCount(Number({}))", value(&expected)),
            },
            AssertionType::Url => format!("toHaveURL({})", address(&expected)),
            AssertionType::Title => format!("toHaveTitle({})", value(&expected)),
        };
        let subject = if check.kind.needs_element() { on.to_owned() } else { self.page.clone() };
        format!("{}.{matcher}", self.expect(&subject))
    }
}

fn is_link_or_form(step: &Step) -> bool {
    let Some(print) = step.target.as_ref().and_then(|target| target.fingerprint.as_ref()) else { return true };
    print.role == "link" || print.place.split(' ').any(|place| place == "form")
}

/// Control on one system is Command on another.
fn modifier_name(modifier: Modifier) -> &'static str {
    if matches!(modifier, Modifier::Control | Modifier::Meta) { "ControlOrMeta" } else { modifier.name() }
}

fn click_on(on: &str, click: &Click) -> String {
    let mut options = Vec::new();
    match click.button {
        Button::Left => {}
        Button::Middle => options.push("button: 'middle'".to_owned()),
        Button::Right => options.push("button: 'right'".to_owned()),
    }
    if click.count > 2 {
        options.push(format!("clickCount: {}", click.count));
    }
    if !click.modifiers.is_empty() {
        options.push(format!("modifiers: {}", list(click.modifiers.iter().map(|held| string(modifier_name(*held))))));
    }
    options.extend(click.offset.map(|offset| format!("position: {}", point(offset))));
    format!("{on}.{}({})", if click.count == 2 { "dblclick" } else { "click" }, object(&options))
}

fn press(page: &str, on: Option<&str>, chord: &str) -> String {
    let parsed = Chord::parse(chord).ok();
    // Playwright's keyboard is American: any other character has to be typed, not pressed.
    let foreign = parsed.as_ref().is_some_and(|chord| chord.key.code.is_empty() && chord.modifiers.is_empty());
    let chord = string(&parsed.map_or(chord.to_owned(), |chord| chord.to_string()));
    match (on, foreign) {
        (Some(on), false) => format!("{on}.press({chord})"),
        (Some(on), true) => format!("{on}.pressSequentially({chord})"),
        (None, false) => format!("{page}.keyboard.press({chord})"),
        (None, true) => format!("{page}.keyboard.type({chord})"),
    }
}
