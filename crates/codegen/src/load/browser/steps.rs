//! Each action as statements for k6's browser module.

use crate::Script;
use crate::javascript::{address, button, list, object, state, string, value};
use crate::step::needs_visible_element;
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::key::Chord;
use reenact_model::locator::selector::css_attribute;
use reenact_model::locator::{By, Element, Locator};
use reenact_model::point::Point;
use reenact_model::step::{Assertion, AssertionType, Click, Drag, TabMove, Typing};
use reenact_model::{Action, Step, sentence};
use std::collections::BTreeSet;

pub struct Steps<'a> {
    script: &'a Script<'a>,
    pub out: Writer,
    pub uses: Uses,
    /// The paths of the uploads.
    pub files: Vec<String>,
    /// The variable that holds the current tab.
    page: String,
    tabs: BTreeSet<u32>,
    frames: usize,
}

fn tab_variable(tab: u32) -> String {
    if tab == 0 { "page".into() } else { format!("page{}", u64::from(tab) + 1) }
}

fn css(locator: &Locator) -> Option<String> {
    match &locator.by {
        _ if locator.within.is_some() || locator.visible => None,
        By::Attribute { attribute, value, tag } => Some(css_attribute(tag, attribute, value)),
        By::Css { css } => Some(css.clone()),
        // k6 goes into a shadow root at each step of a chain, and not within one selector.
        By::Position { css } => Some(css.join(" >> ").replace(":host > ", "").replace(":host ", "")),
        _ => None,
    }
}

/// k6 cannot narrow a locator by its container's text, so there the XPath says it. That stops at a shadow root.
fn selector(element: &Element) -> String {
    let needs_css = element.path.is_empty() || element.target.shadow.is_some();
    let usable = element.target.locators.iter().take(if needs_css { usize::MAX } else { 1 }).find_map(css);
    usable.unwrap_or_else(|| format!("xpath={}", element.path))
}

/// The call that finds an element by its role or label. k6 puts the text into a selector without escaping it.
fn by_name(element: &Element) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || (matches!(c, ' '..='~') && !"'\"\\`>".contains(c));
    let is_safe = |text: &str| !text.is_empty() && text.chars().all(is_plain);
    let first =
        element.target.locators.first().filter(|first| first.within.is_none() && element.target.frames.is_empty())?;
    // In a role's name k6 keeps a lone line break, where a label's becomes a space.
    let is_label = |other: &&Locator| {
        other.within.is_none()
            && matches!((&first.by, &other.by), (By::Role { name, .. }, By::Label { .. }) if name.contains(' '))
    };
    let first = element.target.locators.iter().find(is_label).unwrap_or(first);
    match &first.by {
        By::Role { role, name } if is_safe(name) => {
            Some(format!("getByRole({}, {{ name: {}, exact: true }})", string(role), string(name)))
        }
        By::Label { text } if is_safe(text) && !first.visible => {
            Some(format!("getByLabel({}, {{ exact: true }})", string(text)))
        }
        _ => None,
    }
}

const SET_VALUE: &str = "(field, value) => {
  field.value = value;
  for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, { bubbles: true }));
}";

/// k6 fills neither a slider nor a colour.
fn is_unfillable(element: &Element) -> bool {
    element.target.fingerprint.as_ref().is_some_and(|print| ["range", "color"].contains(&print.input_type.as_str()))
}

/// A place in the box that is called `of`, by default its middle, and then `by` further.
fn point(of: &str, offset: Option<Point>, by: Point) -> String {
    let sum = match offset {
        Some(at) => format!("{of}.x + {}, {of}.y + {}", at.x + by.x, at.y + by.y),
        None if by == Point::default() => format!("{of}.x + {of}.width / 2, {of}.y + {of}.height / 2"),
        None => format!("{of}.x + {of}.width / 2 + {}, {of}.y + {of}.height / 2 + {}", by.x, by.y),
    };
    sum.replace("+ -", "- ")
}

pub fn write<'a>(script: &'a Script<'a>) -> Steps<'a> {
    let (out, page) = (Writer::new("  "), tab_variable(0));
    let mut steps = Steps { script, out, uses: Uses::default(), files: Vec::new(), page, tabs: [0].into(), frames: 0 };
    for (number, step) in &script.steps {
        steps.step(*number, step);
        if script.options.demo {
            steps.out.line("await new Promise(resolve => setTimeout(resolve, 1000));");
        }
    }
    steps
}

impl Steps<'_> {
    /// The variable for the page or frame that an element is in.
    fn root(&mut self, element: &Element) -> String {
        element.target.frames.iter().fold(self.page.clone(), |parent, frame| {
            self.frames += 1;
            let (name, selector) = (format!("frame{}", self.frames), string(&selector(frame)));
            self.out.line(format!("const {name} = await (await {parent}.waitForSelector({selector})).contentFrame();"));
            name
        })
    }

    fn handle(&mut self, element: &Element) -> String {
        format!(
            "(await {}.waitForSelector({}, {{ state: 'attached' }}))",
            self.root(element),
            string(&selector(element))
        )
    }

    fn locate(&mut self, element: &Element) -> String {
        let call = by_name(element).unwrap_or_else(|| format!("locator({})", string(&selector(element))));
        format!("{}.{call}", self.root(element))
    }

    fn step(&mut self, number: usize, step: &Step) {
        let element = step.element();
        let needs_visible = needs_visible_element(&step.action);
        if let Some(element) = element.as_ref().filter(|_| self.script.options.verify && needs_visible) {
            let on = self.locate(element);
            self.out.line(format!("await {on}.waitFor();"));
        }
        let Some(action) = self.action(number, step, element.as_ref()) else { return };
        let opened = step.opens_tab.filter(|tab| self.script.uses_tab(*tab) && self.tabs.insert(*tab));
        let travels = step.leads_to.is_some() && !matches!(step.action, Action::Back | Action::Forward);
        self.out.line(match opened {
            Some(tab) => {
                format!("const [{}] = await Promise.all([context.waitForEvent('page'), {action}]);", tab_variable(tab))
            }
            None if travels => format!("await Promise.all([{}.waitForNavigation(), {action}]);", self.page),
            None => format!("await {action};"),
        });
    }

    /// Writes what must come first, and returns the promise that does the step itself.
    fn action(&mut self, number: usize, step: &Step, element: Option<&Element>) -> Option<String> {
        let page = self.page.clone();
        Some(match (&step.action, element) {
            (Action::Navigate, _) => {
                format!("{page}.goto({})", address(step.path.as_deref().unwrap_or_default(), &self.uses))
            }
            // k6 sees no navigation when a page comes back from the browser's cache.
            (Action::Back | Action::Forward, _) => {
                let way = if step.action == Action::Back { "back" } else { "forward" };
                self.out
                    .line(format!("const left{number} = {page}.url();\nawait {page}.evaluate(() => history.{way}());"));
                self.uses
                    .call("expect", &format!("'Step {number} goes {way}', async () => {page}.url() !== left{number}"))
            }
            (Action::Reload, _) => format!("{page}.reload()"),
            (Action::Click(click), Some(on)) => self.click(number, on, click),
            (Action::Input { value: text, .. }, Some(on)) if is_unfillable(on) => {
                format!("{}.evaluate({SET_VALUE}, {})", self.handle(on), value(text))
            }
            // k6's own focusing would move the caret.
            (Action::Input { value: text, typing: Typing::Caret, .. }, Some(on)) => {
                let handle = self.handle(on);
                self.out.line(format!("await {handle}.evaluate(field => field.focus());"));
                format!("{page}.keyboard.type({})", value(text))
            }
            (Action::Input { value: text, typing, .. }, Some(on)) => {
                let on = self.locate(on);
                if *typing == Typing::Keys {
                    self.out.line(format!("await {on}.clear();"));
                }
                format!("{on}.{}({})", if *typing == Typing::Fill { "fill" } else { "type" }, value(text))
            }
            (Action::Select { value: choice, .. }, Some(on)) => {
                // k6 takes labels or values, and a step may have either.
                let (choices, handle) = (list(choice.items().iter().map(|item| value(item))), self.handle(on));
                let by_label = if crate::step::chooses_by_value(step) { "" } else { "option.label === choice || " };
                let find = format!("[...list.options].find(option => {by_label}option.value === choice)?.value");
                let expect = self.uses.add("expect");
                self.out.line(format!(
                    "const values{number} = async () => {handle}.evaluate((list, choices) => choices.map(choice => {find}), {choices});
await {expect}('Step {number} finds its options', async () => (await values{number}()).every(value => typeof value === 'string'));"
                ));
                format!("{}.selectOption(await values{number}())", self.locate(on))
            }
            (Action::Check { value }, Some(on)) => {
                format!("{}.{}check()", self.locate(on), if *value { "" } else { "un" })
            }
            (Action::Press { value: chord }, _) => {
                if let Some(on) = element.map(|on| self.locate(on)) {
                    self.out.line(format!("await {on}.focus();"));
                }
                format!(
                    "{page}.keyboard.press({})",
                    string(&Chord::parse(chord).map_or(chord.clone(), |chord| chord.to_string()))
                )
            }
            (Action::Hover, Some(on)) => format!("{}.hover()", self.locate(on)),
            (Action::Scroll { x, y }, Some(on)) => {
                format!("{}.evaluate(element => element.scrollTo({x}, {y}))", self.handle(on))
            }
            (Action::Scroll { x, y }, None) => format!("{page}.evaluate(() => window.scrollTo({x}, {y}))"),
            (Action::Drag(drag), Some(on)) => self.drag(number, on, drag),
            (Action::Upload { files, .. }, Some(on)) => {
                let described = list(files.iter().zip(self.script.upload_paths(number, files)).map(|(file, path)| {
                    self.files.push(path);
                    let (name, kind, at) = (string(&file.name), string(&file.media_type), self.files.len() - 1);
                    format!("{{ name: {name}, mimetype: {kind}, buffer: files[{at}] }}")
                }));
                format!("{}.setInputFiles({described})", self.handle(on))
            }
            (Action::Dialog { .. }, _) => {
                self.out.line("// k6 dismisses the dialog by itself.");
                return None;
            }
            (Action::Tab { value, tab }, _) => return self.tab(*value, *tab),
            (Action::Wait { .. }, Some(on)) => format!("{}.waitFor()", self.locate(on)),
            (Action::Wait { ms }, None) => format!("{page}.waitForTimeout({})", ms.unwrap_or(0)),
            (Action::Assert(assertion), _) => self.assertion(number, step, assertion),
            (Action::Unsupported { reason }, _) => return self.fail(reason),
            // `Script` has replaced the first two with `Unsupported`, and the others are invalid without an element.
            (Action::Wheel { .. } | Action::Keyword(_) | reenact_model::logic_actions!(), _)
            | (
                Action::Click(_)
                | Action::Input { .. }
                | Action::Select { .. }
                | Action::Check { .. }
                | Action::Hover
                | Action::Drag(_)
                | Action::Upload { .. },
                None,
            ) => {
                return self.fail(&format!("Step {number} cannot be exported."));
            }
        })
    }

    /// Writes a failure, which leaves no promise to await.
    fn fail(&mut self, reason: &str) -> Option<String> {
        self.out.line(format!("throw new Error({});", string(reason)));
        None
    }

    /// k6's own `dblclick` sends two double clicks, and its `click` drops modifiers, and misplaces a position or a frame.
    fn click(&mut self, number: usize, on: &Element, click: &Click) -> String {
        let button = button(click.button);
        if click.count <= 1 && click.offset.is_none() && click.modifiers.is_empty() && on.target.frames.is_empty() {
            return format!("{}.click({})", self.locate(on), object(button.as_slice()));
        }
        let (page, root, area) = (self.page.clone(), self.root(on), format!("box{number}"));
        self.out.line(format!(
            "const target{number} = await {root}.waitForSelector({});
await target{number}.scrollIntoViewIfNeeded();
const {area} = await target{number}.boundingBox();",
            string(&selector(on))
        ));
        let keys = |how: &'static str| {
            let page = &page;
            click.modifiers.iter().map(move |held| format!("{page}.keyboard.{how}({})", string(held.name())))
        };
        let presses = (1..=click.count.clamp(1, 3)).flat_map(|count| {
            let options: Vec<String> = button.iter().cloned().chain([format!("clickCount: {count}")]).collect();
            ["down", "up"].map(|how| format!("{page}.mouse.{how}({})", object(&options)))
        });
        let approach = format!("{page}.mouse.move({})", point(&area, click.offset, Point::default()));
        let mut calls: Vec<String> =
            [approach].into_iter().chain(keys("down")).chain(presses).chain(keys("up")).collect();
        let last = calls.pop().unwrap_or_default();
        calls.iter().for_each(|call| self.out.line(format!("await {call};")));
        last
    }

    fn drag(&mut self, number: usize, from: &Element, drag: &Drag) -> String {
        let (page, handle) = (self.page.clone(), self.handle(from));
        let (start, end, here) = (format!("from{number}"), format!("to{number}"), Point::default());
        self.out
            .line(format!("await {handle}.scrollIntoViewIfNeeded();\nconst {start} = await {handle}.boundingBox();"));
        self.out.line(format!(
            "await {page}.mouse.move({});\nawait {page}.mouse.down();",
            point(&start, drag.offset, here)
        ));
        let mut stops: Vec<String> = drag.via.iter().map(|by| point(&start, drag.offset, *by)).collect();
        stops.push(match &drag.to {
            Some(to) => {
                let handle = self.handle(to);
                self.out.line(format!("const {end} = await {handle}.boundingBox();"));
                point(&end, drag.to_offset, here)
            }
            None => point(&start, drag.offset, drag.to_offset.unwrap_or_default()),
        });
        let steps = if drag.via.is_empty() { ", { steps: 10 }" } else { "" };
        stops.iter().for_each(|stop| self.out.line(format!("await {page}.mouse.move({stop}{steps});")));
        format!("{page}.mouse.up()")
    }

    fn tab(&mut self, how: TabMove, tab: u32) -> Option<String> {
        let name = tab_variable(tab);
        if self.tabs.insert(tab) {
            let found = match how {
                TabMove::Open => "await context.newPage()".to_owned(),
                TabMove::Switch | TabMove::Close => {
                    "context.pages().find(other => other !== page) ?? (await context.waitForEvent('page'))".to_owned()
                }
            };
            self.out.line(format!("const {name} = {found};"));
        }
        if how == TabMove::Close {
            self.out.line(format!("if (!{name}.isClosed()) await {name}.close();"));
            return None;
        }
        self.page = name;
        Some(format!("{}.bringToFront()", self.page))
    }

    fn assertion(&mut self, number: usize, step: &Step, assertion: &Assertion) -> String {
        let (page, expected, element) = (self.page.clone(), value(&assertion.text()), step.element());
        let element = element.filter(|_| assertion.kind.needs_element());
        // k6's own reading of these states leaves out ARIA.
        let is_read_in_page = matches!(assertion.kind, AssertionType::Checked | AssertionType::Enabled);
        let on =
            element.map(|on| if is_read_in_page { self.handle(&on) } else { self.locate(&on) }).unwrap_or_default();
        let mut wanted = state(assertion, assertion.kind == AssertionType::Hidden, &self.uses);
        if assertion.state().is_none() {
            // Outside the attempts, which would swallow the error for a value that is neither yes nor no.
            self.out.line(format!("const wanted{number} = {wanted};"));
            wanted = format!("wanted{number}");
        }
        let holds = match assertion.kind {
            AssertionType::Contains => format!("plain(await {on}.innerText()).includes(plain({expected}))"),
            AssertionType::Equals => format!("plain(await {on}.innerText()) === plain({expected})"),
            AssertionType::Value => format!("(await {on}.inputValue()) === {expected}"),
            AssertionType::Visible | AssertionType::Hidden => format!("(await {on}.isVisible()) === {wanted}"),
            AssertionType::Checked => format!("(await {on}.evaluate({})) === {wanted}", self.uses.add("isChecked")),
            AssertionType::Enabled => format!("(await {on}.evaluate({})) === {wanted}", self.uses.add("isEnabled")),
            AssertionType::Count => format!("(await {on}.count()) === Number({expected})"),
            crate::step::playwright_only!() => "false".to_owned(),
            AssertionType::Url => format!("{page}.url() === {}", address(&assertion.text(), &self.uses)),
            AssertionType::Title => format!("plain(await {page}.title()) === plain({expected})"),
        };
        let name = string(&crate::load::check_name(&sentence::step(step).to_string()));
        self.uses.call("expect", &format!("{name}, async () => {holds}"))
    }
}
