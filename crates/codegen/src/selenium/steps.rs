//! Each action as Selenium calls.

use super::key_name;
use crate::Script;
use crate::javascript::list;
use crate::pages::{Method, Page, Plan};
use crate::python::{self, address, flag, string};
use crate::query::Query;
use crate::signals::ActionWithSignals;
use crate::step::{drag_moves, subject, takes_value};
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{Assertion, AssertionType, Button, Click, Drag, TabMove, Typing, UploadRoute};
use reenact_model::{Action, Step};
use std::collections::BTreeSet;

struct Steps<'a> {
    script: &'a Script<'a>,
    uses: &'a Uses,
    out: Writer,
    driver: &'static str,
    /// The page object that names elements here, and the code for it.
    object: Option<(&'a Page, String)>,
    method: Option<&'a Method>,
    /// The variables that hold a tab's handle.
    tabs: Vec<String>,
}

pub fn locator(element: &Element, uses: &Uses) -> String {
    let by = |kind: &str, text: &str| format!("({}.{kind}, {})", uses.add("By"), string(text));
    let parts = |element: &Element| match Query::to(element) {
        Query::Id(id) => vec![by("ID", &id)],
        Query::Css(css) => vec![by("CSS_SELECTOR", &css)],
        Query::XPath(xpath) => vec![by("XPATH", &xpath)],
        Query::Shadow(parts) => parts.iter().map(|css| by("CSS_SELECTOR", css)).collect(),
    };
    let parts: Vec<String> = element.target.frames.iter().chain([element]).flat_map(parts).collect();
    if let [only] = parts.as_slice() { only.clone() } else { list(parts.into_iter()) }
}

fn tab_variable(tab: u32) -> String {
    format!("tab{}", tab.saturating_add(1))
}

fn pair(offset: Option<Point>) -> Option<String> {
    offset.map(|at| format!("({}, {})", at.x, at.y))
}

/// A chain of actions, with keys held around it.
fn holding(modifiers: &[Modifier], actions: &str, uses: &Uses) -> String {
    let each = |verb| {
        modifiers
            .iter()
            .map(|key| match key {
                Modifier::ControlOrMeta => format!(".{verb}({})", uses.call("command_key", "")),
                _ => format!(".{verb}({}.{})", uses.add("Keys"), key.name().to_uppercase()),
            })
            .collect::<String>()
    };
    format!("{}{actions}{}.perform()", each("key_down"), each("key_up"))
}

fn steps<'a>(script: &'a Script<'a>, uses: &'a Uses) -> Steps<'a> {
    Steps {
        script,
        uses,
        out: Writer::new("    "),
        driver: "driver",
        object: None,
        method: None,
        tabs: vec![tab_variable(0)],
    }
}

pub fn test(script: &Script<'_>, plan: &Plan, uses: &Uses) -> String {
    let (mut steps, mut declared) = (steps(script, uses), BTreeSet::new());
    if script.steps.iter().any(|(_, step)| matches!(step.action, Action::Tab { .. })) {
        steps.out.line(format!("{} = driver.current_window_handle", tab_variable(0)));
    }
    for part in &plan.parts {
        steps.object = plan.page_of(part).map(|page| (page, page.name.snake()));
        if let Some((page, object)) = steps.object.clone().filter(|(_, object)| !declared.contains(object)) {
            steps.out.line(format!("\n{object} = {}(driver)", page.name.pascal()));
            declared.insert(object);
        }
        match plan.call_of(part).zip(steps.object.as_ref()) {
            Some(((method, values), (_, object))) => {
                let values: Vec<String> = values.iter().map(|value| python::value(value)).collect();
                steps.out.line(format!("{object}.{}({})", method.name.snake(), values.join(", ")));
            }
            None => steps.write(&part.last),
        }
    }
    steps.out.finish()
}

pub fn method(script: &Script<'_>, page: &Page, method: &Method, uses: &Uses) -> String {
    let mut steps = Steps {
        driver: "self.driver",
        object: Some((page, "self".into())),
        method: Some(method),
        ..steps(script, uses)
    };
    method.groups.iter().for_each(|group| steps.write(group));
    steps.out.finish()
}

impl Steps<'_> {
    fn locate(&self, element: &Element) -> String {
        let member = |(page, code): &(&Page, String)| Some(format!("{code}.{}", page.member(element)?.snake()));
        self.object.as_ref().and_then(member).unwrap_or_else(|| locator(element, self.uses))
    }

    fn value(&self, template: &str) -> String {
        let parameter = self.method.and_then(|method| method.parameter(template));
        parameter.map_or_else(|| python::value(template), |parameter| parameter.name.snake())
    }

    /// A call of a snippet, with the driver as its first argument.
    fn call<T: AsRef<str>>(&self, function: &str, on: &str, rest: impl IntoIterator<Item = T>) -> String {
        let rest: String = rest.into_iter().map(|argument| format!(", {}", argument.as_ref())).collect();
        self.uses.call(function, &format!("{}, {on}{rest}", self.driver))
    }

    fn on(&self, function: &str, on: &str) -> String {
        self.call(function, on, None::<&str>)
    }

    fn write(&mut self, group: &ActionWithSignals) {
        if let Some(shown) = group.element_to_verify().filter(|_| self.script.options.verify) {
            self.out.line(self.on("wait_for", &self.locate(&shown)));
        }
        if group.opens().is_some() {
            self.out.line("known = driver.window_handles");
        }
        let code = group.steps().map(|step| self.step(group, step)).collect::<Vec<_>>().join("\n");
        if group.leads_to().is_some() {
            self.out.line(format!("with {}:", self.uses.call("loading", self.driver)));
            self.out.indented(|out| out.line(code));
        } else {
            self.out.line(code);
        }
        if let Some(tab) = group.opens() {
            self.out.line(format!("{} = {}", tab_variable(tab), self.on("new_tab", "known")));
        }
        self.tabs.extend(group.new_tab.map(tab_variable));
        if self.script.options.demo {
            self.out.line(python::sleep(1.0, self.uses));
        }
    }

    fn step(&self, group: &ActionWithSignals, step: &Step) -> String {
        let element = subject(step).map(|element| self.locate(&element));
        let (driver, on) = (self.driver, element.as_deref().unwrap_or("None"));
        match &step.action {
            Action::Navigate => {
                format!("{driver}.get({})", address(step.path.as_deref().unwrap_or_default(), self.uses))
            }
            Action::Back => format!("{driver}.back()"),
            Action::Forward => format!("{driver}.forward()"),
            Action::Reload => format!("{driver}.refresh()"),
            Action::Click(click) => self.click(on, click),
            Action::Input { value, .. } if takes_value(step) => self.call("set_value", on, [self.value(value)]),
            Action::Input { value, typing: Typing::Caret, .. } => {
                format!("{}\n{}", self.on("focus", on), self.on("type_text", &self.value(value)))
            }
            Action::Input { value, .. } => self.call("fill", on, [self.value(value)]),
            Action::Select { value, .. } => {
                let by_value = crate::step::chooses_by_value(step).then(|| "by_value=True".to_owned());
                self.call("select", on, value.items().iter().map(|choice| self.value(choice)).chain(by_value))
            }
            Action::Check { value } => self.call("set_checked", on, [flag(*value)]),
            Action::Press { value } => {
                let focus = element.as_ref().map(|on| self.on("focus", on) + "\n").unwrap_or_default();
                let (held, key) = Chord::parse(value).map_or((Vec::new(), string(value)), |chord| {
                    // Selenium's ENTER is the one on the number pad.
                    let named = key_name(&chord.key)
                        .map(|name| format!("{}.{}", self.uses.add("Keys"), name.replace("ENTER", "RETURN")));
                    (chord.modifiers, named.unwrap_or_else(|| string(&chord.key.key)))
                });
                focus
                    + &self.uses.call("ActionChains", driver)
                    + &holding(&held, &format!(".send_keys({key})"), self.uses)
            }
            Action::Hover => self.on("point_at", on) + ".perform()",
            Action::Scroll { x, y } => self.call("scroll", on, [x.to_string(), y.to_string()]),
            Action::Wheel { delta, offset } => {
                let by = delta.rounded();
                self.call("wheel", on, [by.x.to_string(), by.y.to_string()].into_iter().chain(pair(*offset)))
            }
            Action::Drag(drag) => self.drag(on, drag),
            Action::Upload { files, through } => {
                let path = |path: &String| python::upload_path(path, self.uses);
                self.call(
                    if *through == UploadRoute::Chooser { "choose_files" } else { "upload" },
                    on,
                    self.script.upload_paths(group.number, files).iter().map(path),
                )
            }
            Action::Dialog { accept: true, value: Some(text), .. } => self.on("answer_dialog", &self.value(text)),
            Action::Dialog { accept, .. } => self.on("answer_dialog", flag(*accept)),
            Action::Tab { value, tab } => self.tab(group, *value, *tab),
            Action::Wait { .. } if element.is_some() => self.on("wait_for", on),
            Action::Wait { ms } => python::sleep(f64::from(ms.unwrap_or(0)) / 1000.0, self.uses),
            Action::Assert(assertion) => self.assertion(on, assertion),
            Action::Call(call) => {
                let flow = self.script.flows.get(&call.test);
                let argument = |name: String| {
                    format!(
                        ", {}",
                        python::value(&call.with.get(&name).map(reenact_model::json::as_text).unwrap_or_default())
                    )
                };
                let arguments: String = flow.iter().flat_map(|flow| flow.test.variables()).map(argument).collect();
                format!("{}({driver}{arguments})", flow.map(|flow| flow.function.snake()).unwrap_or_default())
            }
            Action::Store(_)
            | Action::If(_)
            | Action::Repeat(_)
            | Action::Request(_)
            | Action::Mock(_)
            | Action::Script(_) => python::fail(crate::step::PLAYWRIGHT_ONLY, self.uses),
            Action::Keyword(call) => python::fail(&call.keyword, self.uses),
            Action::Unsupported { reason } => python::fail(reason, self.uses),
        }
    }

    fn click(&self, on: &str, click: &Click) -> String {
        if *click == Click::default() {
            return self.on("click", on);
        }
        let start = self.call("point_at", on, pair(click.offset));
        let clicks = match (click.button, click.count) {
            (Button::Left, 2) => ".double_click()".to_owned(),
            (Button::Left, count) => ".click()".repeat(count.into()),
            (Button::Right, count) => ".context_click()".repeat(count.into()),
            (Button::Middle, count) => {
                let click = "chain.w3c_actions.pointer_action.click(button=1)\n".repeat(count.into());
                return format!("chain = {start}\n{click}chain.perform()");
            }
        };
        start + &holding(&click.modifiers, &clicks, self.uses)
    }

    fn drag(&self, on: &str, drag: &Drag) -> String {
        let moves: String = drag_moves(drag).iter().map(|by| format!(".move_by_offset({}, {})", by.x, by.y)).collect();
        let held = format!("{}.click_and_hold(){moves}", self.call("point_at", on, pair(drag.offset)));
        match &drag.to {
            Some(to) => {
                format!(
                    "drag = {held}\n{}",
                    self.call("drop_on", "drag", [self.locate(to)].into_iter().chain(pair(drag.to_offset)))
                )
            }
            None => held + ".release().perform()",
        }
    }

    fn tab(&self, group: &ActionWithSignals, how: TabMove, tab: u32) -> String {
        let name = tab_variable(tab);
        let find = || {
            let found = group.new_tab.map(|_| self.on("new_tab", &list(self.tabs.iter().cloned())));
            found.map(|found| format!("{name} = {found}\n")).unwrap_or_default()
        };
        let switch = |name: &str| format!("driver.switch_to.window({name})");
        match how {
            TabMove::Open => format!("driver.switch_to.new_window(\"tab\")\n{name} = driver.current_window_handle"),
            TabMove::Switch => find() + &switch(&name),
            TabMove::Close => {
                let back =
                    if tab == group.tab { String::new() } else { format!("\n{}", switch(&tab_variable(group.tab))) };
                find() + &self.on("close_tab", &name) + &back
            }
        }
    }

    fn assertion(&self, on: &str, assertion: &Assertion) -> String {
        let (text, state) = (assertion.text(), python::state(assertion, false, self.uses));
        let (read, expected) = match assertion.kind {
            AssertionType::Contains | AssertionType::Equals => {
                let whole = format!("whole={}", flag(assertion.kind == AssertionType::Equals));
                return self.call("expect_text", on, [python::value(&text), whole]);
            }
            AssertionType::Visible if assertion.state().is_some() => return self.on("wait_for", on),
            AssertionType::Visible => (self.on("is_visible", on), state),
            AssertionType::Value => (self.on("find", on) + ".get_property(\"value\")", python::value(&text)),
            AssertionType::Hidden => (self.on("is_visible", on), python::state(assertion, true, self.uses)),
            AssertionType::Checked => (self.on("is_checked", on), state),
            AssertionType::Enabled => (self.on("is_enabled", on), state),
            AssertionType::Count => {
                let count =
                    text.parse::<u32>().map_or_else(|_| format!("int({})", python::value(&text)), |n| n.to_string());
                (format!("len({})", self.on("find_all", on)), count)
            }
            crate::step::playwright_only!() => return python::fail(crate::step::PLAYWRIGHT_ONLY, self.uses),
            AssertionType::Url => ("driver.current_url".to_owned(), address(&text, self.uses)),
            AssertionType::Title => {
                (self.uses.call("plain", "driver.title"), self.uses.call("plain", &python::value(&text)))
            }
        };
        self.call("expect", &format!("lambda: {read}"), [expected])
    }
}
