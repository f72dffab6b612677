//! Each action as SeleniumLibrary keywords.

use super::keywords;
use super::syntax::{address, cell, row, value};
use crate::export::Script;
use crate::export::writer::Writer;
use crate::key::{Chord, Modifier};
use crate::locator::selector::{css_attribute, is_identifier};
use crate::locator::{By, Element, Locator};
use crate::step::{AssertionType, Button, Check, Click, Drag, Point, TabMove, Typing, UploadRoute};
use crate::{Action, Step, variable};

pub struct Body {
    pub code: String,
    pub keywords: Vec<&'static str>,
}

struct Steps<'a> {
    script: &'a Script<'a>,
    out: Writer,
    keywords: Vec<&'static str>,
    /// The locators of the frames that Selenium is in.
    frames: Vec<String>,
    /// The tabs whose handle is in a variable.
    tabs: Vec<u32>,
}

/// The best locator that SeleniumLibrary has a strategy for. It has none for roles or labels: `path` says those.
fn locate(element: &Element) -> String {
    let locators = &element.target.locators;
    let position =
        locators.iter().find_map(|locator| if let By::Position { css } = &locator.by { Some(css) } else { None });
    let script = |css: &Vec<String>| {
        let hop = |selector: &String| format!("querySelector({})", serde_json::Value::from(selector.as_str()));
        format!("dom:document.{}", css.iter().map(hop).collect::<Vec<_>>().join("?.shadowRoot?."))
    };
    cell(&match (locators.first(), position) {
        (_, Some(css)) if element.target.shadow.is_some() || element.path.is_empty() => script(css),
        (Some(Locator { by, within: None, visible: false }), _) => match by {
            By::Attribute { attribute, value, .. } if attribute == "id" && is_identifier(value) => {
                format!("id:{value}")
            }
            By::Attribute { attribute, value, tag } => format!("css:{}", css_attribute(tag, attribute, value)),
            By::Css { css } => format!("css:{css}"),
            _ => format!("xpath:{}", element.path),
        },
        _ => format!("xpath:{}", element.path),
    })
}

fn modifier_name(modifier: Modifier) -> &'static str {
    match modifier {
        Modifier::Control => "CONTROL",
        Modifier::Alt => "ALT",
        Modifier::Meta => "META",
        Modifier::Shift => "SHIFT",
    }
}

fn keys(chord: &str) -> String {
    let Ok(chord) = Chord::parse(chord) else { return cell(chord) };
    let key = match chord.key.name() {
        "+" => "ADD".to_owned(),
        name if name.chars().count() == 1 => name.to_owned(),
        name => name.replace("Arrow", "ARROW_").replace("Page", "PAGE_").to_uppercase(),
    };
    cell(&chord.modifiers.iter().map(|held| modifier_name(*held)).chain([key.as_str()]).collect::<Vec<_>>().join("+"))
}

fn tab_variable(tab: u32) -> String {
    format!("${{tab{}}}", tab.saturating_add(1))
}

fn flag(value: bool) -> &'static str {
    if value { "${True}" } else { "${False}" }
}

pub fn write(script: &Script<'_>) -> Body {
    let mut steps =
        Steps { script, out: Writer::new("    "), keywords: Vec::new(), frames: Vec::new(), tabs: Vec::new() };
    if script.steps.iter().any(|(_, step)| matches!(step.action, Action::Tab { .. })) {
        steps.out.line(row(&[&format!("{}=", tab_variable(0)), "Switch Window", "CURRENT"]));
        steps.tabs.push(0);
    }
    let mut rest = script.steps.as_slice();
    while let [_, after @ ..] = rest {
        // While a dialog is open, Selenium can do nothing but answer it.
        let dialogs = after.iter().take_while(|(_, step)| matches!(step.action, Action::Dialog { .. })).count();
        let (group, after) = rest.split_at(1 + dialogs);
        steps.group(group);
        rest = after;
    }
    Body { code: steps.out.finish(), keywords: steps.keywords }
}

impl Steps<'_> {
    fn call(&mut self, cells: &[&str]) {
        self.out.line(row(cells));
    }

    fn define(&mut self, keyword: &'static str) {
        if !self.keywords.contains(&keyword) {
            self.keywords.push(keyword);
        }
    }

    fn eventually(&mut self, cells: &[&str]) {
        self.call(&[&["Wait Until Keyword Succeeds", "${TIMEOUT}", "0.2s"], cells].concat());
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
    fn group(&mut self, group: &[(usize, Step)]) {
        let loads = group.iter().any(|(_, step)| step.leads_to.is_some());
        let opened = group.iter().find_map(|(_, step)| step.opens_tab).filter(|tab| self.script.uses_tab(*tab));
        if loads {
            self.define(keywords::NOTE_PAGE);
            self.enter(Vec::new());
            self.call(&["Note The Page"]);
        }
        if opened.is_some() {
            self.call(&["${windows}=", "Get Window Handles"]);
        }
        for (number, step) in group {
            self.step(*number, step);
        }
        if let Some(tab) = opened {
            self.find_tab(tab, "${windows}");
        }
        if loads {
            self.enter(Vec::new());
            self.call(&["Wait For The Next Page"]);
        }
        if self.script.options.demo {
            self.call(&["Sleep", "1s"]);
        }
    }

    fn find_tab(&mut self, tab: u32, known: &str) {
        self.define(keywords::NEW_WINDOW);
        self.tabs.push(tab);
        let receiver = format!("{}=", tab_variable(tab));
        self.call(&[&receiver, "Wait Until Keyword Succeeds", "${TIMEOUT}", "0.2s", "Get New Window", known]);
    }

    fn step(&mut self, number: usize, step: &Step) {
        let element = step.element();
        if !matches!(step.action, Action::Dialog { .. } | Action::Tab { .. }) {
            self.enter(element.iter().flat_map(|element| &element.target.frames).map(locate).collect());
        }
        let on = &element.as_ref().map_or("None".to_owned(), locate);
        let shown = !matches!(step.action, Action::Assert(_) | Action::Wait { .. } | Action::Upload { .. });
        let in_shadow = element.as_ref().is_some_and(|element| element.target.shadow.is_some());
        if element.is_some() && shown && self.script.options.verify {
            self.call(&["Wait Until Element Is Visible", on]);
        } else if shown && in_shadow {
            // Selenium's implicit wait does not apply to elements that a script finds.
            self.call(&["Wait Until Page Contains Element", on]);
        }
        match &step.action {
            Action::Navigate => self.call(&["Go To", &address(step.path.as_deref().unwrap_or_default())]),
            Action::Back => self.call(&["Go Back"]),
            Action::Forward => {
                self.call(&["${library}=", "Get Library Instance", "SeleniumLibrary"]);
                self.call(&["Evaluate", "$library.driver.forward()"]);
            }
            Action::Reload => self.call(&["Reload Page"]),
            // Selenium takes text that is slotted into a button for something that covers it.
            Action::Click(click) if in_shadow && *click == Click::default() => {
                self.call(&["Wait Until Element Is Visible", on]);
                self.call(&["Click Element", on, "action_chain=True"]);
            }
            Action::Click(click) => self.click(on, click),
            Action::Input { value, typing } => self.input(step, on, value, *typing),
            Action::Select { value: choice } => {
                self.define(keywords::SELECT_OPTIONS);
                let choices: Vec<String> = choice.items().iter().map(|choice| value(choice)).collect();
                self.eventually(&[vec!["Select Options", on], choices.iter().map(String::as_str).collect()].concat());
            }
            Action::Check { value } => {
                self.define(keywords::SET_CHECKED);
                self.define(keywords::CLICK_WHEN_READY);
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
                self.define(keywords::SCROLL);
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
                    self.define(keywords::OPEN_CHOOSER);
                    self.define(keywords::CLICK_WHEN_READY);
                    self.call(&["${input}=", "Open File Chooser", on]);
                    input = "${input}";
                }
                let path = |file| format!("${{CURDIR}}/{}", cell(&self.script.upload_path(number, file)));
                self.call(&["Choose File", input, &files.iter().map(path).collect::<Vec<_>>().join("\\n")]);
            }
            Action::Dialog { accept: true, value: Some(text), .. } => {
                self.call(&["Input Text Into Alert", &value(text)])
            }
            Action::Dialog { accept, .. } => self.call(&["Handle Alert", if *accept { "ACCEPT" } else { "DISMISS" }]),
            Action::Tab { value, tab } => self.tab(*value, *tab),
            Action::Wait { .. } if element.is_some() => self.call(&["Wait Until Element Is Visible", on]),
            Action::Wait { ms } => self.call(&["Sleep", &format!("{}ms", ms.unwrap_or(0))]),
            Action::Assert(check) => self.assertion(on, check),
            Action::Keyword(_) => {}
            Action::Unsupported { reason } => self.call(&["Fail", &cell(reason)]),
        }
    }

    fn input(&mut self, step: &Step, on: &str, text: &str, typing: Typing) {
        let print = step.target.as_ref().and_then(|target| target.fingerprint.as_ref());
        let secret = variable::names(text).iter().any(|name| self.script.test.is_secret(name));
        let keyword = if secret { "Input Password" } else { "Input Text" };
        if print.is_some_and(|print| crate::locator::fingerprint::takes_value(&print.input_type)) {
            self.define(keywords::SET_VALUE);
            self.call(&["Set Value", on, &value(text)]);
            return;
        }
        // WebDriver types a line break as Enter, which may send a message. These hold Shift for it.
        let typed = &value(&text.replace('\n', "\u{e008}\n\u{e000}"));
        if print.is_some_and(|print| print.tag == "body") {
            // WebDriver takes a frame's body to have the focus already.
            self.call(&["Click Element", on]);
        }
        if typing == Typing::Caret {
            self.call(&[keyword, on, typed, "clear=False"]);
        } else if print.is_some_and(|print| print.filled) && !text.is_empty() {
            self.define(keywords::SELECT_CONTENT);
            self.call(&["Select Content", on]);
            self.call(&[keyword, on, typed, "clear=False"]);
        } else {
            self.call(&[keyword, on, typed]);
        }
    }

    fn pointer(&mut self, keyword: &[&str], on: &str, offset: Option<Point>) {
        self.define(keywords::POINTER);
        let offset: Vec<String> = offset.iter().flat_map(|at| [at.x.to_string(), at.y.to_string()]).collect();
        self.call(&keyword.iter().copied().chain([on]).chain(offset.iter().map(String::as_str)).collect::<Vec<_>>());
    }

    fn click(&mut self, on: &str, click: &Click) {
        let held: Vec<&str> = click.modifiers.iter().map(|held| modifier_name(*held)).collect();
        match (click.button, click.count, click.offset, held.is_empty()) {
            (Button::Left, 1, None, plain) => {
                self.define(keywords::CLICK_WHEN_READY);
                self.call(&["Click When Ready", on, &held.join("+")][..if plain { 2 } else { 3 }]);
            }
            (Button::Left, 2, None, true) => self.call(&["Double Click Element", on]),
            (Button::Right, 1, None, true) => self.call(&["Open Context Menu", on]),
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
        let (mut at, mut moves) = (Point::default(), String::new());
        // Pages take a drag to begin with a small move.
        let nudge = drag.via.is_empty().then_some(Point { x: 6.0, y: 6.0 });
        for stop in
            nudge.into_iter().chain(drag.via.iter().copied()).chain(drag.to_offset.filter(|_| drag.to.is_none()))
        {
            let by = stop.minus(std::mem::replace(&mut at, stop)).rounded();
            moves += &format!(".move_by_offset({}, {})", by.x, by.y);
        }
        self.call(&["Evaluate", &format!("$chain.click_and_hold(){moves}")]);
        if let Some(to) = &drag.to {
            self.pointer(&["Move Pointer To", "${chain}"], &locate(to), drag.to_offset);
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
        self.define(keywords::GO_TO_WINDOW);
        self.frames.clear();
        if how == TabMove::Close {
            self.define(keywords::CLOSE_WINDOW);
            self.call(&["Close Window Unless It Does", &tab_variable(tab)]);
        } else {
            self.call(&["Go To Window", &tab_variable(tab)]);
        }
    }

    fn assertion(&mut self, on: &str, check: &Check) {
        let expected = &value(&check.text());
        match check.kind {
            AssertionType::Contains | AssertionType::Equals => {
                self.define(keywords::TEXT_SHOULD_BE);
                let whole = format!("whole={}", flag(check.kind == AssertionType::Equals));
                self.eventually(&["Element Should Say", on, expected, &whole]);
            }
            AssertionType::Value => self.eventually(&["Element Attribute Value Should Be", on, "value", expected]),
            AssertionType::Visible => self.call(&["Wait Until Element Is Visible", on]),
            AssertionType::Hidden => self.call(&["Wait Until Element Is Not Visible", on]),
            AssertionType::Checked => {
                self.define(keywords::CHECKED_SHOULD_BE);
                self.eventually(&["Checked Should Be", on, flag(check.state())]);
            }
            AssertionType::Enabled if check.state() => self.call(&["Wait Until Element Is Enabled", on]),
            AssertionType::Enabled => self.eventually(&["Element Should Be Disabled", on]),
            AssertionType::Count => self.call(&["Wait Until Page Contains Element", on, &format!("limit={expected}")]),
            AssertionType::Url => self.call(&["Wait Until Location Is", &address(&check.text())]),
            AssertionType::Title => self.eventually(&["Title Should Be", expected]),
        }
    }
}
