//! Each action as SeleniumLibrary keywords.

use super::resources;
use super::syntax::{address, argument, cell, exact, row, value};
use crate::Script;
use crate::name::Name;
use crate::pages::{Method, Page, Plan};
use crate::query::{Query, in_shadow};
use crate::script::{has_keys, starts_with_variable};
use crate::selenium::key_name;
use crate::signals::ActionWithSignals;
use crate::step::own_elements;
use crate::step::{drag_moves, fingerprint, needs_visible_element, takes_value};
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{
    Argument, Assertion, AssertionType, Button, Click, Drag, Keyword, TabMove, Typing, UploadRoute,
};
use reenact_model::{Action, Step};

struct Steps<'a> {
    script: &'a Script<'a>,
    uses: &'a Uses,
    out: Writer,
    /// The page object that names elements here.
    page: Option<&'a Page>,
    method: Option<&'a Method>,
    /// The locators of the frames that Selenium is in.
    frames: Vec<String>,
    /// The tabs whose handle is in a variable.
    tabs: Vec<u32>,
}

/// The best locator that SeleniumLibrary has a strategy for, in the element's frame.
pub fn locator(element: &Element) -> String {
    exact(&match Query::to(element) {
        Query::Id(id) => format!("id:{id}"),
        Query::Css(css) => format!("css:{css}"),
        Query::XPath(xpath) => format!("xpath:{xpath}"),
        shadow @ Query::Shadow(_) => format!("dom:{}", shadow.script()),
    })
}

/// All resource files share one scope, so a page's variables and keywords carry its name.
pub fn member_variable(page: &Page, member: &Name) -> String {
    format!("${{{}_{}}}", page.name.snake(), member.snake()).to_uppercase()
}

pub fn keyword_name(page: &Page, method: &Method) -> String {
    format!("{} On {}", method.name.title(), page.name.title())
}

fn modifier_name(modifier: Modifier) -> &'static str {
    match modifier {
        Modifier::Control => "CONTROL",
        Modifier::Alt => "ALT",
        Modifier::Meta => "META",
        Modifier::Shift => "SHIFT",
        Modifier::ControlOrMeta => "${{'COMMAND' if sys.platform == 'darwin' else 'CONTROL'}}",
    }
}

fn keys(chord: &str) -> String {
    let Ok(chord) = Chord::parse(chord) else { return cell(chord) };
    let key = key_name(&chord.key).unwrap_or_else(|| chord.key.name().replace('+', "ADD"));
    chord.modifiers.iter().map(|held| modifier_name(*held)).chain([cell(&key).as_str()]).collect::<Vec<_>>().join("+")
}

fn tab_variable(tab: u32) -> String {
    format!("${{tab{}}}", tab.saturating_add(1))
}

fn flag(value: bool) -> &'static str {
    if value { "${True}" } else { "${False}" }
}

fn steps<'a>(script: &'a Script<'a>, uses: &'a Uses) -> Steps<'a> {
    Steps { script, uses, out: Writer::new("    "), page: None, method: None, frames: Vec::new(), tabs: Vec::new() }
}

pub fn test(script: &Script<'_>, plan: &Plan, uses: &Uses) -> String {
    let mut steps = steps(script, uses);
    if script.has(|action| matches!(action, Action::Tab { .. })) {
        steps.call(&[&format!("{}=", tab_variable(0)), "Switch Window", "CURRENT"]);
        steps.tabs.push(0);
    }
    for part in &plan.parts {
        steps.page = plan.page_of(part);
        let Some(((method, values), page)) = plan.call_of(part).zip(steps.page) else {
            steps.write(&part.last);
            continue;
        };
        steps.enter(Vec::new());
        let cells: Vec<String> =
            [keyword_name(page, method)].into_iter().chain(values.iter().map(|one| value(one))).collect();
        steps.out.line(cells.join("    "));
    }
    steps.out.finish()
}

/// A page's keyword starts and ends outside any frame.
pub fn method(script: &Script<'_>, page: &Page, method: &Method, uses: &Uses) -> String {
    let mut steps = Steps { page: Some(page), method: Some(method), ..steps(script, uses) };
    method.groups.iter().for_each(|group| steps.write(group));
    steps.enter(Vec::new());
    steps.out.finish()
}

impl Steps<'_> {
    /// Writes a keyword and its arguments, after the variable that it assigns to, if any.
    fn call(&mut self, cells: &[&str]) {
        if let Some(keyword) = cells.iter().find(|cell| !cell.ends_with('=')) {
            self.uses.add(keyword);
        }
        self.out.line(row(cells));
    }

    fn locate(&self, element: &Element) -> String {
        let member = |page: &Page| Some(member_variable(page, page.member(element)?));
        self.page.and_then(member).unwrap_or_else(|| locator(element))
    }

    fn value(&self, template: &str) -> String {
        let parameter = self.method.and_then(|method| method.parameter(template));
        parameter.map_or_else(|| value(template), |parameter| format!("${{{}}}", parameter.name.snake()))
    }

    /// Retries a keyword until it passes.
    fn eventually(&mut self, keyword: &str, arguments: &[&str]) {
        let retry = ["Wait Until Keyword Succeeds", "${TIMEOUT}", "0.2s", self.uses.add(keyword)];
        self.call(&[&retry, arguments].concat());
    }

    fn enter(&mut self, frames: Vec<String>) {
        if !frames.starts_with(&self.frames) {
            self.call(&["Unselect Frame"]);
            self.frames.clear();
        }
        for frame in &frames[self.frames.len()..] {
            self.call(&["Select Frame", frame]);
        }
        self.frames = frames;
    }

    /// Writes a step and the dialogs that it opens, and waits for the page or tab that they lead to.
    fn write(&mut self, group: &ActionWithSignals) {
        let (loads, opened) = (group.leads_to().is_some(), group.opens());
        if loads {
            self.enter(Vec::new());
            self.call(&["Note The Page"]);
        }
        if opened.is_some() {
            self.call(&["${windows}=", "Get Window Handles"]);
        }
        group.steps().for_each(|step| self.step(group.number, step));
        if let Some(tab) = opened {
            self.find_tab(tab, "${windows}");
        }
        if loads {
            self.enter(Vec::new());
            self.call(&["Wait For The Next Page"]);
        } else if group.next.is_none() && group.steps().any(|step| matches!(step.action, Action::Dialog { .. })) {
            // The page's script goes on after the answer, and closing the browser would cut it off. This one waits for it.
            self.call(&["Run Keyword And Ignore Error", "Execute Javascript", "return"]);
        }
        if self.script.options.demo {
            self.call(&["Sleep", "1s"]);
        }
    }

    fn find_tab(&mut self, tab: u32, known: &str) {
        self.tabs.push(tab);
        let receiver = format!("{}=", tab_variable(tab));
        let keyword = self.uses.add("Get New Window");
        self.call(&[&receiver, "Wait Until Keyword Succeeds", "${TIMEOUT}", "0.2s", keyword, known]);
    }

    fn step(&mut self, number: usize, step: &Step) {
        let element = step.element();
        if !matches!(step.action, Action::Dialog { .. } | Action::Tab { .. }) {
            self.enter(
                own_elements(step).iter().take(1).flat_map(|element| &element.target.frames).map(locator).collect(),
            );
        }
        let on = &element.as_ref().map_or("None".to_owned(), |element| self.locate(element));
        let needs_visible = needs_visible_element(&step.action);
        let in_shadow = in_shadow(step);
        if element.is_some() && needs_visible && self.script.options.verify {
            self.call(&["Wait Until Element Is Visible", on]);
        } else if needs_visible && in_shadow {
            // Selenium's implicit wait does not apply to elements that a script finds.
            self.call(&["Wait Until Page Contains Element", on]);
        }
        match &step.action {
            Action::Navigate => {
                let address = self.address(step.path.as_deref().unwrap_or_default());
                self.call(&["Go To", &address]);
            }
            Action::Back => self.call(&["Go Back"]),
            Action::Forward => {
                self.call(&["${library}=", "Get Library Instance", "SeleniumLibrary"]);
                self.call(&["Evaluate", "$library.driver.forward()"]);
            }
            Action::Reload => self.call(&["Reload Page"]),
            // Selenium takes text that is slotted into a button for something that covers it.
            Action::Click(click) if in_shadow && *click == Click::default() => {
                self.call(&["Wait Until Element Is Visible", on]);
                self.call_when_still(&["Click Element", on, "action_chain=True"], on);
            }
            Action::Click(click) => self.click(on, click),
            Action::Input { value, typing, .. } => self.input(step, on, value, *typing),
            Action::Call(call) => {
                let Some(flow) = self.script.flows.get(&call.test) else { return };
                let argument =
                    |name: String| value(&call.with.get(&name).map(reenact_model::json::as_text).unwrap_or_default());
                let cells: Vec<String> = [flow.function.title()]
                    .into_iter()
                    .chain(flow.test.variables().into_iter().map(argument))
                    .collect();
                self.out.line(cells.join("    "));
            }
            Action::Store(_)
            | Action::If(_)
            | Action::Repeat(_)
            | Action::Request(_)
            | Action::Mock(_)
            | Action::Script(_) => {
                self.call(&["Fail", crate::step::PLAYWRIGHT_ONLY]);
            }
            Action::Select { value: choice, by, .. } => {
                let choices: Vec<String> = choice.items().iter().map(|choice| self.value(choice)).collect();
                self.eventually(
                    if *by == Some(reenact_model::step::OptionKey::Value) { "Select Values" } else { "Select Options" },
                    &[vec![on.as_str()], choices.iter().map(String::as_str).collect()].concat(),
                );
            }
            Action::Check { value } => {
                self.call(&["Set Checked", on, flag(*value)]);
            }
            Action::Press { value } => {
                // Given a locator, Press Keys clicks it first.
                if element.is_some() {
                    self.call(&["Set Focus To Element", on]);
                }
                self.call(&["Press Keys", "None", &keys(value)]);
            }
            Action::Hover => self.call(&["Mouse Over", on]),
            Action::Scroll { x, y } => {
                let scroller = if element.is_some() { on } else { "dom:document.scrollingElement" };
                self.call(&["Scroll To", scroller, &x.to_string(), &y.to_string()]);
            }
            Action::Wheel { delta, offset } => {
                self.pointer(&["${chain}=", "Start Pointer At"], on, *offset);
                let (origin, by) = ("selenium.webdriver.common.actions.wheel_input.ScrollOrigin", delta.rounded());
                self.call(&["${element}=", "Get WebElement", on]);
                let wheel = format!("$chain.scroll_from_origin({origin}.from_element($element), {}, {})", by.x, by.y);
                self.call(&["Evaluate", &format!("{wheel}.perform()")]);
            }
            Action::Drag(drag) => self.drag(on, drag),
            Action::Upload { files, through } => {
                let mut input = on.as_str();
                if *through == UploadRoute::Chooser {
                    self.call(&["${input}=", "Open File Chooser", on]);
                    input = "${input}";
                }
                let path = |path: &String| format!("${{CURDIR}}/{}", cell(path));
                let paths: Vec<String> = self.script.upload_paths(number, files).iter().map(path).collect();
                self.call(&["Choose File", input, &paths.join("\\n")]);
            }
            Action::Dialog { accept: true, value: Some(text), .. } => {
                self.call(&["Input Text Into Alert", &self.value(text)])
            }
            Action::Dialog { accept, .. } => self.call(&["Handle Alert", if *accept { "ACCEPT" } else { "DISMISS" }]),
            Action::Tab { value, tab } => self.tab(*value, *tab),
            Action::Wait { .. } if element.is_some() => self.call(&["Wait Until Element Is Visible", on]),
            Action::Wait { ms } => self.call(&["Sleep", &format!("{}ms", ms.unwrap_or(0))]),
            Action::Assert(assertion) => self.assertion(on, assertion),
            Action::Keyword(call) => self.keyword(call),
            Action::Unsupported { reason } => self.call(&["Fail", &cell(reason)]),
        }
    }

    fn keyword(&mut self, call: &Keyword) {
        let written = |given: &Argument| match given {
            Argument::Text(text) => argument(&value(text)),
            Argument::Element(element) => argument(&self.locate(element)),
        };
        let cells: Vec<String> =
            [resources::full_name(call)].into_iter().chain(call.arguments.iter().map(written)).collect();
        self.out.line(cells.join("    "));
    }

    fn input(&mut self, step: &Step, on: &str, text: &str, typing: Typing) {
        let (print, typed) = (fingerprint(step), &self.value(text));
        if takes_value(step) {
            return self.call(&["Set Value", on, typed]);
        }
        let parameter = self.method.and_then(|method| method.parameter(text));
        let secret = parameter.map_or_else(|| self.script.is_secret(text), |parameter| parameter.secret);
        // A page's keyword may be called with any of the test's values.
        let keyword = match secret {
            _ if has_keys(text) || (parameter.is_some() && !secret && self.script.types_keys) => "Input Any Text",
            true => "Input Password",
            false => "Input Text",
        };
        if print.is_some_and(|print| print.tag == "body") {
            // WebDriver takes a frame's body to have the focus already.
            self.call(&["Click Element", on]);
        }
        if typing == Typing::Caret {
            self.call(&[keyword, on, typed, "clear=False"]);
        } else if print.is_some_and(|print| print.filled) && !text.is_empty() {
            self.call(&["Select Content", on]);
            self.call(&[keyword, on, typed, "clear=False"]);
        } else {
            self.call(&[keyword, on, typed]);
        }
    }

    fn call_when_still(&mut self, cells: &[&str], on: &str) {
        self.call(&["Wait Until Still", on]);
        self.call(cells);
    }

    fn pointer(&mut self, keyword: &[&str], on: &str, offset: Option<Point>) {
        let offset: Vec<String> = offset.iter().flat_map(|at| [at.x.to_string(), at.y.to_string()]).collect();
        self.call(&keyword.iter().copied().chain([on]).chain(offset.iter().map(String::as_str)).collect::<Vec<_>>());
    }

    fn click(&mut self, on: &str, click: &Click) {
        let held: Vec<&str> = click.modifiers.iter().map(|held| modifier_name(*held)).collect();
        match (click.button, click.count, click.offset, held.is_empty()) {
            (Button::Left, 1, None, plain) => {
                self.call(&["Click When Ready", on, &held.join("+")][..if plain { 2 } else { 3 }]);
            }
            (Button::Left, 2, None, true) => self.call_when_still(&["Double Click Element", on], on),
            (Button::Right, 1, None, true) => self.call_when_still(&["Open Context Menu", on], on),
            (button, count, offset, _) => {
                self.pointer(&["${chain}=", "Start Pointer At"], on, offset);
                let each =
                    |verb| held.iter().map(|key| format!(".{verb}(selenium.webdriver.Keys.{key})")).collect::<String>();
                let clicks = if button == Button::Right { ".context_click()" } else { ".click()" }.repeat(count.into());
                self.call(&["Evaluate", &format!("$chain{}{clicks}{}.perform()", each("key_down"), each("key_up"))]);
            }
        }
    }

    fn drag(&mut self, on: &str, drag: &Drag) {
        self.pointer(&["${chain}=", "Start Pointer At"], on, drag.offset);
        let moves: String = drag_moves(drag).iter().map(|by| format!(".move_by_offset({}, {})", by.x, by.y)).collect();
        self.call(&["Evaluate", &format!("$chain.click_and_hold(){moves}")]);
        if let Some(to) = &drag.to {
            self.pointer(&["Move Pointer To", "${chain}"], &self.locate(to), drag.to_offset);
        }
        self.call(&["Evaluate", "$chain.move_by_offset(0, 0).release().perform()"]);
    }

    fn tab(&mut self, how: TabMove, tab: u32) {
        if how == TabMove::Open {
            self.call(&["${windows}=", "Get Window Handles"]);
            self.call(&["Execute Javascript", "window.open()"]);
            self.find_tab(tab, "${windows}");
        } else if !self.tabs.contains(&tab) {
            let known: Vec<String> = self.tabs.iter().map(|tab| format!("$tab{}", tab.saturating_add(1))).collect();
            self.find_tab(tab, &format!("${{{{[{}]}}}}", known.join(", ")));
        }
        self.frames.clear();
        if how == TabMove::Close {
            self.call(&["Close Window Unless It Does", &tab_variable(tab)]);
        } else {
            self.call(&["Go To Window", &tab_variable(tab)]);
        }
    }

    /// The cell for an address, after the line that completes it, if only the run can.
    fn address(&mut self, template: &str) -> String {
        if !starts_with_variable(template) {
            return address(template, self.uses);
        }
        self.call(&["${absolute_address}=", "Absolute Address", &address(template, self.uses)]);
        "${absolute_address}".to_owned()
    }

    fn state_should_be(&mut self, keyword: &str, on: &str, assertion: &Assertion) {
        let negated = assertion.kind == AssertionType::Hidden;
        let wanted = match assertion.state() {
            Some(state) => flag(state != negated),
            None => {
                self.call(&["${expected_state}=", "Yes Or No", &value(&assertion.text())]);
                if negated { "${{not $expected_state}}" } else { "${expected_state}" }
            }
        };
        self.eventually(keyword, &[on, wanted]);
    }

    fn assertion(&mut self, on: &str, assertion: &Assertion) {
        let expected = &value(&assertion.text());
        match assertion.kind {
            AssertionType::Contains | AssertionType::Equals => {
                let whole = format!("whole={}", flag(assertion.kind == AssertionType::Equals));
                self.eventually("Element Should Say", &[on, expected, &whole]);
            }
            AssertionType::Value => self.eventually("Element Attribute Value Should Be", &[on, "value", expected]),
            AssertionType::Visible | AssertionType::Hidden => {
                self.state_should_be("Visibility Should Be", on, assertion)
            }
            AssertionType::Checked => self.state_should_be("Checked Should Be", on, assertion),
            AssertionType::Enabled => self.state_should_be("Enabled Should Be", on, assertion),
            AssertionType::Count => self.call(&["Wait Until Page Contains Element", on, &format!("limit={expected}")]),
            AssertionType::Url => {
                let address = self.address(&assertion.text());
                self.call(&["Wait Until Location Is", &address]);
            }
            crate::step::playwright_only!() => self.call(&["Fail", crate::step::PLAYWRIGHT_ONLY]),
            AssertionType::Title => self.eventually("Title Should Say", &[expected]),
        }
    }
}
