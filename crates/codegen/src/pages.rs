//! Page objects, independent of language: the elements and methods of each page, and the test that calls them.

use super::Script;
use super::name::{Name, Names};
use super::signals::{ActionWithSignals, group_steps};
use super::step::fingerprint;
use reenact_model::locator::Element;
use reenact_model::scan::Control;
use reenact_model::step::{Choice, Click, TabMove, Typing};
use reenact_model::{Action, Step, address, sentence, variable};
use serde_json::json;
use std::collections::BTreeMap;

/// A long form becomes several methods, so that a call can be read.
const MOST_PARAMETERS: usize = 4;

pub struct Page {
    pub name: Name,
    pub members: Vec<(Name, Element)>,
    pub methods: Vec<Method>,
    /// Where each member and method is in its list, by its identity.
    places: BTreeMap<String, usize>,
    names: Names,
}

pub struct Method {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// The steps, whose values are placeholders for the parameters.
    pub groups: Vec<ActionWithSignals>,
}

pub struct Parameter {
    pub name: Name,
    pub secret: bool,
}

/// One statement of the test.
pub struct Part {
    /// The step itself, or the last step of the method that is called.
    pub last: ActionWithSignals,
    pub page: Option<usize>,
    /// The page's method, and the values for it.
    pub call: Option<(usize, Vec<String>)>,
}

/// Without the `page_objects` option there are no pages, and each step is a part.
pub struct Plan {
    pub pages: Vec<Page>,
    pub parts: Vec<Part>,
}

fn placeholder(index: usize) -> String {
    variable::reference(&format!("p{index}"))
}

/// A key that is equal for two elements that a script locates in the same way.
fn identity(element: &Element) -> String {
    let frames: Vec<String> = element.target.frames.iter().map(identity).collect();
    // In a shadow root the path is the host's, and the position says the rest.
    let position = element.target.shadow.and(super::query::position(element));
    json!([element.path, element.target.locators.first(), position, frames]).to_string()
}

/// What a person calls the element, with the row that it is in.
fn label(element: &Element) -> String {
    let Some(print) = &element.target.fingerprint else {
        return element.path.rsplit(['"', '\'']).nth(1).unwrap_or_default().to_owned();
    };
    let hints = ["title", "placeholder", "name", "id", "icon"].map(|name| print.hint(name));
    let own = [print.name.as_str()].into_iter().chain(hints).find(|hint| !hint.is_empty()).unwrap_or_default();
    let row = print.row.iter().flat_map(|row| row.says.first()).map(String::as_str);
    [own].into_iter().chain(row).collect::<Vec<_>>().join(" ")
}

fn noun(element: &Element) -> String {
    let print = element.target.fingerprint.clone().unwrap_or_default();
    Name::of(sentence::noun(&print.role, &print.tag), "element").snake()
}

/// A method is named after its last step, such as the click that submits a form.
fn method_name(last: &Step, label: &str) -> Name {
    let role = fingerprint(last).map_or("", |print| print.role.as_str());
    let named = Name::of(label, &last.element().map_or("page".to_owned(), |element| noun(&element)));
    match &last.action {
        Action::Click(_) if role == "button" && !named.is_reserved() => named,
        Action::Click(_) if role == "link" => named.after("open"),
        Action::Press { value } if value == "Enter" => Name::of("submit", ""),
        Action::Press { value } => Name::of(value, "key").after("press"),
        Action::Input { .. } => named.after("fill"),
        Action::Check { value: false } => named.after("uncheck"),
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Click(_)
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Upload { .. }
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Wait { .. }
        | Action::Assert(_)
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | reenact_model::logic_actions!() => named.after(last.action.name()),
    }
}

impl Method {
    /// The parameter that a value in one of its steps stands for.
    pub fn parameter(&self, value: &str) -> Option<&Parameter> {
        self.parameters.iter().enumerate().find(|(index, _)| placeholder(*index) == value).map(|(_, found)| found)
    }

    /// A key that is equal for two methods that do the same.
    fn identity(&self) -> String {
        let step = |step: &Step| json!([step.action, step.element().as_ref().map(identity), step.leads_to.is_some()]);
        let steps: Vec<_> = self.groups.iter().flat_map(ActionWithSignals::steps).map(step).collect();
        let parameters: Vec<_> = self.parameters.iter().map(|one| (one.name.snake(), one.secret)).collect();
        // What a step waits for can depend on the step after it.
        let last = self.groups.last().filter(|last| last.leads_to().is_some());
        let next = last.and_then(|last| last.next.as_ref()).map(|next| next.element().is_some());
        json!([steps, parameters, next]).to_string()
    }
}

impl Page {
    fn new(name: Name) -> Self {
        // pytest takes a class whose name starts with "Test" for tests.
        let name = if name.snake().starts_with("test") { name.after("app") } else { name };
        Self { name, places: BTreeMap::new(), members: Vec::new(), methods: Vec::new(), names: Names::default() }
    }

    /// A member for each control, and a method for each thing that can be done with it.
    pub fn scanned(title: &str, path: &str, controls: &[&Control], has_templates: bool) -> Self {
        let mut page = Self::new(Name::of(title, "home").ending("page"));
        let open = vec![ActionWithSignals::without_signals(Step::navigate(variable::escape(path)))];
        page.methods.push(Method {
            name: page.names.unique(Name::of("open", "")),
            parameters: Vec::new(),
            groups: open,
        });
        for control in controls {
            let mut element = Element { path: control.path.clone(), target: control.target.clone() };
            let texts = reenact_model::step::element_texts(&mut element).into_iter().filter(|_| has_templates);
            texts.for_each(|(_, text)| *text = variable::escape(text));
            page.add_member(&element, &control.name);
            let actions = match control.kind.as_str() {
                "text" | "password" | "textarea" | "range" | "textbox" | "searchbox" => {
                    vec![Action::input(placeholder(0), Typing::Fill)]
                }
                "select" => vec![Action::select(Choice::One(placeholder(0)))],
                "checkbox" | "switch" => vec![Action::Check { value: true }, Action::Check { value: false }],
                "radio" => vec![Action::Check { value: true }],
                "file" => Vec::new(),
                _ => vec![Action::Click(Click::default())],
            };
            for action in actions {
                let typed = matches!(action, Action::Input { .. });
                let value = Parameter { name: Name::of("value", ""), secret: control.kind == "password" };
                let parameters = if typed || control.kind == "select" { vec![value] } else { Vec::new() };
                let verb = if matches!(action, Action::Click(_)) { Some("click") } else { None };
                let step = Step::on(action, element.clone());
                let name = match verb {
                    Some(verb) => Name::of(&control.name, &noun(&element)).after(verb),
                    None => method_name(&step, &control.name),
                };
                page.methods.push(Method {
                    name: page.names.unique(name),
                    parameters,
                    groups: vec![ActionWithSignals::without_signals(step)],
                });
            }
        }
        page
    }

    pub fn member(&self, element: &Element) -> Option<&Name> {
        self.members.get(*self.places.get(&identity(element))?).map(|(name, _)| name)
    }

    fn add_member(&mut self, element: &Element, label: &str) {
        let has_variable = || !Step::on(Action::Hover, element.clone()).names_in_page_texts().is_empty();
        if self.member(element).is_none() && !has_variable() {
            let noun = noun(element);
            self.places.insert(identity(element), self.members.len());
            self.members.push((self.names.unique(Name::with_kind(label, &noun)), element.clone()));
        }
    }

    /// Makes a method of these steps, unless the page has one that does the same.
    fn add_method(&mut self, mut groups: Vec<ActionWithSignals>, script: &Script<'_>) -> Option<(usize, Vec<String>)> {
        let (mut parameters, mut values, mut names) = (Vec::new(), Vec::new(), Names::default());
        for step in groups.iter_mut().flat_map(|group| [&mut group.step].into_iter().chain(&mut group.dialogs)) {
            let name = Name::of(&step.element().map_or("answer".to_owned(), |element| label(&element)), "value");
            let name = if name.is_reserved() { name.ending("value") } else { name };
            for value in step.templates_mut().into_iter().filter(|value| !value.is_empty()) {
                let secret = script.is_secret(value);
                values.push(std::mem::replace(value, placeholder(parameters.len())));
                parameters.push(Parameter { name: names.unique(name.clone()), secret });
            }
        }
        let last = &groups.last()?.step;
        let name = method_name(last, &last.element().as_ref().map(label).unwrap_or_default());
        let mut method = Method { name, parameters, groups };
        let index = *self.places.entry(method.identity()).or_insert_with(|| {
            method.name = self.names.unique(method.name.clone());
            self.methods.push(method);
            self.methods.len() - 1
        });
        Some((index, values))
    }
}

/// An address's path without the parts that name a record, so that `/users/3/edit` and `/users/8/edit` are one page.
fn page_key(address: &str) -> String {
    let path = address::relative_text(address::without_query(address), Some(address));
    let fixed =
        |part: &&str| !part.is_empty() && !part.contains("{{") && !part.starts_with(|c: char| c.is_ascii_digit());
    path.split('/').filter(fixed).map(|part| part.trim_end_matches(".html")).collect::<Vec<_>>().join("/")
}

/// The pages that each tab has shown, and which of them it shows.
#[derive(Default)]
struct Histories(BTreeMap<u32, (Vec<String>, usize)>);

impl Histories {
    fn of(&mut self, tab: u32) -> &mut (Vec<String>, usize) {
        // A recording does not note the address that a new tab starts at.
        let first = || if tab == 0 { String::new() } else { format!("tab {}", tab.saturating_add(1)) };
        self.0.entry(tab).or_insert_with(|| (vec![first()], 0))
    }

    fn current(&mut self, tab: u32) -> String {
        let (keys, at) = self.of(tab);
        keys.get(*at).cloned().unwrap_or_default()
    }

    fn follow(&mut self, group: &ActionWithSignals) {
        let (keys, at) = self.of(group.tab);
        let opened = group.step.path.as_deref().filter(|_| group.step.action == Action::Navigate);
        if group.step.action == Action::Back {
            *at = at.saturating_sub(1);
        } else if group.step.action == Action::Forward {
            *at = (*at + 1).min(keys.len() - 1);
        } else if let Some(address) = group.leads_to().or(opened) {
            *at += 1;
            keys.truncate(*at);
            keys.push(page_key(address));
        }
    }
}

/// A page object has no variables, and its methods run straight through.
fn needs_the_test(step: &Step) -> bool {
    step.options.optional || step.options.timeout_ms.is_some() || !step.names_in_page_texts().is_empty()
}

/// Whether a step belongs in the test: it checks something, moves between pages or tabs, or needs the test's files.
fn stays_in_test(group: &ActionWithSignals) -> bool {
    match group.step.action {
        Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Wait { .. } => group.new_tab.is_some() || needs_the_test(&group.step),
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Upload { .. }
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Assert(_)
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | reenact_model::logic_actions!() => true,
    }
}

fn ends_method(group: &ActionWithSignals) -> bool {
    let commands = fingerprint(&group.step).is_none_or(|print| matches!(print.role.as_str(), "button" | "link"));
    group.leads_to().is_some()
        || matches!(&group.step.action, Action::Click(_) if commands)
        || matches!(&group.step.action, Action::Press { value } if value == "Enter")
}

impl Plan {
    pub fn new(script: &Script<'_>) -> Self {
        let (mut plan, mut histories) = (Self { pages: Vec::new(), parts: Vec::new() }, Histories::default());
        let splits = script.options.page_objects && !script.options.steps_only;
        let (mut names, mut places, mut method) = (Names::default(), BTreeMap::new(), Vec::new());
        let mut rest = group_steps(script).into_iter().peekable();
        while let Some(group) = rest.next() {
            let (key, inline) = (histories.current(group.tab), !splits || stays_in_test(&group));
            histories.follow(&group);
            let elements = super::step::own_elements(&group.step);
            let page = (splits && !(inline && elements.is_empty()))
                .then(|| *places.entry(key).or_insert_with_key(|key| plan.add_page(key, &mut names)));
            let Some(known) = page.and_then(|page| plan.pages.get_mut(page)) else {
                plan.parts.push(Part { last: group, page, call: None });
                continue;
            };
            elements.iter().for_each(|element| known.add_member(element, &label(element)));
            if inline {
                plan.parts.push(Part { last: group, page, call: None });
                continue;
            }
            method.push(group.clone());
            let has_value =
                |group: &ActionWithSignals| matches!(group.step.action, Action::Input { .. } | Action::Select { .. });
            let is_full = || method.iter().filter(|group| has_value(group)).count() >= MOST_PARAMETERS;
            if ends_method(&group)
                || rest.peek().is_none_or(|next| stays_in_test(next) || (has_value(next) && is_full()))
            {
                let call = known.add_method(std::mem::take(&mut method), script);
                plan.parts.push(Part { last: group, page, call });
            }
        }
        plan
    }

    fn add_page(&mut self, key: &str, names: &mut Names) -> usize {
        let parts: Vec<&str> = key.split('/').collect();
        let mut page = Page::new(Name::of(&parts[parts.len().saturating_sub(2)..].join(" "), "home").ending("page"));
        page.name = names.unique(page.name);
        self.pages.push(page);
        self.pages.len() - 1
    }

    pub fn page_of(&self, part: &Part) -> Option<&Page> {
        self.pages.get(part.page?)
    }

    pub fn call_of<'a>(&'a self, part: &'a Part) -> Option<(&'a Method, &'a [String])> {
        let (method, values) = part.call.as_ref()?;
        Some((self.page_of(part)?.methods.get(*method)?, values))
    }
}

impl Part {
    /// The tab that is current after this statement.
    pub fn tab_after(&self) -> u32 {
        if let Action::Tab { value: TabMove::Open | TabMove::Switch, tab } = self.last.step.action {
            tab
        } else {
            self.last.tab
        }
    }
}
