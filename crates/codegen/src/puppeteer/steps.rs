//! Each action as Puppeteer calls.

use crate::Script;
use crate::javascript::{address, answers, await_all, button, list, object, point, state, string, value};
use crate::query::{self, Query};
use crate::signals::{ActionWithSignals, group_steps, page_variable};
use crate::step::{drag_moves, takes_value};
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::Action;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{Assertion, AssertionType, Click, Drag, TabMove, Typing, UploadRoute};

fn selector(element: &Element) -> String {
    // Chrome's name for an element follows `text-transform` and keeps stray spaces, unless an attribute gives it.
    let aria =
        query::aria(element).filter(|_| element.path.contains("[@aria-label=") && element.target.shadow.is_none());
    string(&match (aria, Query::to(element)) {
        (Some(aria), _) => format!("aria/{aria}"),
        (_, Query::Id(id)) => format!("#{id}"),
        (_, Query::Css(css)) => css,
        (_, Query::XPath(xpath)) => format!("xpath/{xpath}"),
        (_, Query::Shadow(parts)) => parts.join(" >>>> "),
    })
}

fn locate(element: &Element) -> String {
    match element.target.frames.as_slice() {
        [] => selector(element),
        frames => list(frames.iter().chain([element]).map(selector)),
    }
}

pub fn write(script: &Script<'_>, uses: &Uses) -> String {
    let mut out = Writer::new("  ");
    for group in group_steps(script) {
        let steps = Steps { script, uses, group: &group, page: page_variable(group.tab) };
        if let Some(shown) = group.element_to_verify().filter(|_| script.options.verify) {
            out.line(format!("await {};", steps.call("waitFor", &locate(&shown), [])));
        }
        steps.write(&mut out);
        if script.options.demo {
            out.line(format!("await {};", uses.call("sleep", "1000")));
        }
    }
    out.finish()
}

struct Steps<'a> {
    script: &'a Script<'a>,
    uses: &'a Uses,
    group: &'a ActionWithSignals,
    page: String,
}

impl Steps<'_> {
    /// A call of a snippet, with the page as its first argument.
    fn call(&self, function: &str, on: &str, rest: impl IntoIterator<Item = String>) -> String {
        let rest: String = rest.into_iter().filter(|one| !one.is_empty()).map(|one| format!(", {one}")).collect();
        self.uses.call(function, &format!("{}, {on}{rest}", self.page))
    }

    fn write(&self, out: &mut Writer) {
        let (group, page) = (self.group, &self.page);
        let answers = answers(group);
        let loads = group.leads_to().is_some() && !group.precedes_closing();
        let promises = [
            group.opens().map(|_| self.uses.call("newTab", "browser")),
            loads.then(|| format!("{page}.waitForNavigation({{ timeout }})")),
            (!answers.is_empty()).then(|| self.call("answerDialogs", &answers, [])),
            self.action(out),
        ];
        await_all(out, group.opens().map(page_variable).as_deref(), promises);
    }

    /// Writes what must come first, and returns the call that does the step itself.
    fn action(&self, out: &mut Writer) -> Option<String> {
        let (step, page) = (&self.group.step, &self.page);
        let element = step.element().as_ref().map(locate);
        let on = element.as_deref().unwrap_or("null");
        Some(match &step.action {
            Action::Navigate => {
                format!("{page}.goto({})", address(step.path.as_deref().unwrap_or_default(), self.uses))
            }
            Action::Back => format!("{page}.goBack()"),
            Action::Forward => format!("{page}.goForward()"),
            Action::Reload => format!("{page}.reload()"),
            Action::Click(click) => self.click(on, click),
            Action::Input { value: text, .. } if takes_value(step) => self.call("setValue", on, [value(text)]),
            Action::Input { value: text, typing: Typing::Caret, .. } => {
                out.line(format!("await {};", self.call("focus", on, [])));
                self.call("typeText", &value(text), [])
            }
            Action::Input { value: text, .. } => self.call("fill", on, [value(text)]),
            Action::Select { value: choice, by, .. } => self.call(
                if *by == Some(reenact_model::step::OptionKey::Value) { "selectValues" } else { "select" },
                on,
                choice.items().iter().map(|one| value(one)),
            ),
            Action::Check { value } => self.call("setChecked", on, [value.to_string()]),
            Action::Press { value } => {
                element.iter().for_each(|on| out.line(format!("await {};", self.call("focus", on, []))));
                self.press(value)
            }
            Action::Hover => self.call("hover", on, []),
            Action::Scroll { x, y } => self.call("scroll", on, [x.to_string(), y.to_string()]),
            Action::Wheel { delta, offset } => {
                out.line(format!("await {};", self.call("hover", on, offset.map(point))));
                format!("{page}.mouse.wheel({{ deltaX: {}, deltaY: {} }})", delta.x, delta.y)
            }
            Action::Drag(drag) => self.drag(on, drag),
            Action::Upload { files, through } => {
                let path = |path: &String| self.uses.call("beside", &string(path));
                let function = match through {
                    UploadRoute::Input => "upload",
                    UploadRoute::Chooser => "chooseFiles",
                    UploadRoute::Drop => "dropFiles",
                };
                self.call(function, on, self.script.upload_paths(self.group.number, files).iter().map(path))
            }
            Action::Tab { value, tab } => return self.tab(out, *value, *tab),
            Action::Wait { .. } if element.is_some() => self.call("waitFor", on, []),
            Action::Wait { ms } => self.uses.call("sleep", &ms.unwrap_or(0).to_string()),
            Action::Assert(assertion) => self.assertion(on, assertion),
            // A dialog is written as a signal of its step, and `Script` has replaced a keyword with `Unsupported`.
            Action::Dialog { .. } | Action::Keyword(_) | reenact_model::logic_actions!() => return None,
            Action::Unsupported { reason } => {
                out.line(format!("{}.fail({});", self.uses.add("assert"), string(reason)));
                return None;
            }
        })
    }

    fn holding(&self, modifiers: &[Modifier], action: String) -> String {
        if modifiers.is_empty() {
            return action;
        }
        self.call("holding", &list(modifiers.iter().map(|held| string(held.name()))), [format!("() => {action}")])
    }

    fn click(&self, on: &str, click: &Click) -> String {
        let button = button(click.button);
        let count = (click.count > 1).then(|| format!("count: {}", click.count));
        let offset = click.offset.map(|at| format!("offset: {}", point(at)));
        let options: Vec<String> = [button, count, offset].into_iter().flatten().collect();
        self.holding(&click.modifiers, self.call("click", on, [object(&options)]))
    }

    fn press(&self, chord: &str) -> String {
        let Ok(Chord { modifiers, key }) = Chord::parse(chord) else {
            return format!("{}.keyboard.press({})", self.page, string(chord));
        };
        // Puppeteer's keyboard is American: any other character has to be typed, not pressed.
        let method = if key.code.is_empty() { "type" } else { "press" };
        self.holding(&modifiers, format!("{}.keyboard.{method}({})", self.page, string(key.name())))
    }

    fn drag(&self, on: &str, drag: &Drag) -> String {
        let at = |name: &str, offset: Option<Point>| offset.map(|at| format!("{name}: {}", point(at)));
        let moves = format!("by: {}", list(drag_moves(drag).iter().map(|by| format!("[{}, {}]", by.x, by.y))));
        let to = drag.to.iter().flat_map(|to| [Some(format!("to: {}", locate(to))), at("toOffset", drag.to_offset)]);
        let options: Vec<String> = [at("offset", drag.offset), Some(moves)].into_iter().chain(to).flatten().collect();
        self.call("drag", on, [object(&options)])
    }

    fn tab(&self, out: &mut Writer, how: TabMove, tab: u32) -> Option<String> {
        let name = page_variable(tab);
        if self.group.new_tab.is_some() {
            let found = match how {
                TabMove::Open => "browser.newPage()".to_owned(),
                TabMove::Switch | TabMove::Close => {
                    let fail = format!("{}.fail('No tab opened')", self.uses.add("assert"));
                    self.uses.call("eventually", &format!("async () => (await browser.pages())[{tab}] ?? {fail}"))
                }
            };
            out.line(format!("const {name} = await {found};"));
        }
        match how {
            TabMove::Open => None,
            TabMove::Switch => Some(format!("{name}.bringToFront()")),
            TabMove::Close => Some(self.uses.call("closeTab", &name)),
        }
    }

    fn assertion(&self, on: &str, assertion: &Assertion) -> String {
        let text = assertion.text();
        let read = |what: &str| self.call("read", on, [format!("element => {what}")]);
        let (found, expected) = match assertion.kind {
            AssertionType::Contains | AssertionType::Equals => {
                let whole = format!("{{ whole: {} }}", assertion.kind == AssertionType::Equals);
                return self.call("expectText", on, [value(&text), whole]);
            }
            AssertionType::Visible if assertion.state().is_some() => return self.call("waitFor", on, []),
            AssertionType::Visible => (self.call("isVisible", on, []), state(assertion, false, self.uses)),
            AssertionType::Hidden => (self.call("isVisible", on, []), state(assertion, true, self.uses)),
            AssertionType::Value => (read("element.value"), value(&text)),
            AssertionType::Checked => (self.call("isChecked", on, []), state(assertion, false, self.uses)),
            AssertionType::Enabled => (self.call("isEnabled", on, []), state(assertion, false, self.uses)),
            AssertionType::Count => {
                let count = text.parse::<u32>().map_or_else(|_| format!("Number({})", value(&text)), |n| n.to_string());
                (self.call("findAll", on, []) + ".then(found => found.length)", count)
            }
            crate::step::playwright_only!() => {
                return format!("{}.fail({})", self.uses.add("assert"), string(crate::step::PLAYWRIGHT_ONLY));
            }
            AssertionType::Url => (format!("{}.url()", self.page), address(&text, self.uses)),
            AssertionType::Title => {
                (format!("{}.title().then(title => plain(title))", self.page), self.uses.call("plain", &value(&text)))
            }
        };
        self.uses.call("expect", &format!("() => {found}, {expected}"))
    }
}
