//! The body of a test or method: each action, with the dialogs, pages and tabs that it waits for.

use super::language::{Block, DialogAnswer, Language, Signals};
use super::probes::Probes;
use super::steps::Steps;
use crate::Script;
use crate::pages::{Method, Page, Plan};
use crate::signals::{ActionWithSignals, group_list, page_variable};
use crate::step::leaves_load_to_next;
use crate::waits::{self, Settled, Waits};
use reenact_model::locator::Element;
use reenact_model::{Action, Step};
use std::collections::BTreeSet;

/// The time that a step has by Playwright's default, and where a teardown must still come within the test's time.
const USUAL_LIMIT_MS: u32 = 30_000;
const LIMIT_BEFORE_TEARDOWN_MS: u32 = reenact_model::run::DEFAULT_TIMEOUT_MS;

pub fn steps<'a>(script: &'a Script<'a>, language: &'a dyn Language) -> Steps<'a> {
    Steps {
        script,
        language,
        out: language.writer(),
        page: page_variable(0),
        object: None,
        method: None,
        has_loaded: false,
    }
}

pub fn method(script: &Script<'_>, page: &Page, method: &Method, language: &dyn Language, probes: Probes) -> String {
    let own = language.receiver();
    let object = Some((page, own.to_owned()));
    let mut steps = Steps { page: format!("{own}.page"), object, method: Some(method), ..steps(script, language) };
    method.groups.iter().for_each(|group| steps.write(group, probes));
    steps.out.finish()
}

impl<'a> Steps<'a> {
    /// Writes the test's own steps.
    pub fn own(&mut self, plan: &'a Plan, probes: Probes) {
        let (language, mut declared, mut started) = (self.language, BTreeSet::new(), false);
        for (index, part) in plan.parts.iter().enumerate() {
            self.page = page_variable(part.last.tab);
            self.object = plan.page_of(part).map(|page| (page, language.page_object_name(&page.name, part.last.tab)));
            if let Some((page, object)) = self.object.clone().filter(|(_, object)| !declared.contains(object)) {
                let instance = language.construct(&page.name.pascal(), &self.page);
                self.out.line(format!("\n{}", language.declare(&object, &instance)));
                declared.insert(object);
            }
            match plan.call_of(part).zip(self.object.clone()) {
                Some(((method, values), (_, object))) => {
                    let values: Vec<String> = values.iter().map(|value| language.value(value)).collect();
                    self.run(&format!("{object}.{}({})", language.name(&method.name), values.join(", ")));
                    self.has_loaded = false;
                }
                None => self.write(&part.last, probes),
            }
            if probes.checks_after(part, index + 1 == plan.parts.len()) {
                self.run(&language.uses().call("expectAccessible", &page_variable(part.tab_after())));
            }
            let opens_page = matches!(part.last.step.action, Action::Navigate | Action::Call(_));
            if probes.fault && opens_page && !std::mem::replace(&mut started, true) {
                self.run("startFault()");
            }
        }
        self.object = None;
    }

    /// Writes any other list, which starts in this tab.
    pub fn list(&mut self, steps: &[(usize, Step)], tab: u32) {
        let outer = (self.page.clone(), self.object.take());
        self.has_loaded = false;
        for group in group_list(self.script, steps, tab) {
            self.page = page_variable(group.tab);
            self.write(&group, Probes::default());
        }
        (self.page, self.object) = outer;
        self.has_loaded = false;
    }

    /// Sets the time that each action has, or with `None` sets it back.
    pub fn limit_steps(&mut self, ms: Option<u32>) {
        let ms = ms.unwrap_or(if self.script.has_teardown() { LIMIT_BEFORE_TEARDOWN_MS } else { USUAL_LIMIT_MS });
        self.out.line(self.language.end(&self.call(&self.page, "setDefaultTimeout", &[ms.to_string()])));
    }

    fn write(&mut self, group: &ActionWithSignals, probes: Probes) {
        let (language, options) = (self.language, &group.step.options);
        let own_limit = options.timeout_ms.filter(|_| !matches!(group.step.action, Action::Assert(_)));
        self.out.lines(options.note.as_ref().map(|note| language.comment(note)));
        own_limit.into_iter().for_each(|ms| self.limit_steps(Some(ms)));
        match self.subject(&group.step).filter(|_| options.optional) {
            Some(on) => {
                let is_present = language.awaited(&language.helper("isPresent", &[self.page.clone(), on]));
                self.closed_block(&Block::If(&is_present), |steps| steps.write_action(group, probes));
            }
            None => self.write_action(group, probes),
        }
        self.has_loaded &= !options.optional;
        own_limit.into_iter().for_each(|_| self.limit_steps(None));
    }

    fn write_action(&mut self, group: &ActionWithSignals, probes: Probes) {
        if let Some(shown) = group.element_to_verify().filter(|_| self.script.options.verify) {
            self.run(&self.call(&self.language.expect(&self.locate(&shown)), "toBeVisible", &[]));
        }
        let next = group.next.as_ref();
        let awaited = leaves_load_to_next(&group.step, next);
        let leaves_tab = next.is_some_and(|next| matches!(next.action, Action::Tab { .. }));
        let needless = if probes.accessibility { group.precedes_closing() } else { awaited || leaves_tab };
        // What follows a dialog is the answer's effect.
        let last = group.steps().last().unwrap_or(&group.step);
        let is_awaited = group.leads_to().is_none() && group.opens().is_none() && !group.precedes_closing();
        let Waits { responses, settled } =
            if self.script.test.details.chaos_config.is_none() { waits::after(last, next) } else { Waits::default() };
        let signals = Signals {
            responses: if is_awaited { responses } else { Vec::new() },
            popup: group.opens().map(page_variable),
            loads: group.leads_to().is_some() && !needless,
            dialogs: group.steps().filter_map(|step| self.dialog_answer(&step.action)).collect(),
        };
        if signals.loads && !self.has_loaded {
            // Or the late load of this page would be taken for that of the next.
            self.run(&self.call(&self.page, "waitForLoadState", &[]));
        }
        self.has_loaded = match group.step.action {
            Action::Navigate | Action::Reload | Action::Back | Action::Forward => true,
            Action::Call(_) | Action::Tab { .. } => false,
            _ => signals.loads || (self.has_loaded && group.leads_to().is_none()),
        };
        let call = self.action(group);
        self.language.write_with_signals(&mut self.out, &self.page, &signals, call);
        if let Action::Drag(drag) = &group.step.action {
            self.drag_keys("up", drag);
        }
        if let Some(settled) = settled.filter(|_| !group.precedes_closing()) {
            let element = group.step.element().filter(|_| group.leads_to().is_none());
            self.wait_until(&settled, &element.map(|element| element.target.frames).unwrap_or_default());
        }
        if self.script.options.demo {
            self.out.line(self.language.demo_pause());
        }
    }

    fn wait_until(&mut self, settled: &Settled, frames: &[Element]) {
        let language = self.language;
        let root = language.frame(&self.page, frames);
        let visible = |method, argument: &str| {
            self.call(&root, method, &[language.value(argument)])
                + &language.call("filter", &[], &[language.enable("visible")])
        };
        let none = |locator: String| self.call(&language.expect(&locator), "toHaveCount", &["0".into()]);
        let wait = match settled {
            Settled::Shown(text) => {
                self.call(&(visible("getByText", text) + &language.getter("first")), "waitFor", &[])
            }
            Settled::Gone(text) => none(visible("getByText", text)),
            Settled::NotBusy => none(visible("locator", "[aria-busy=true]")),
            Settled::After { ms } => self.call(&self.page, "waitForTimeout", &[ms.to_string()]),
        };
        self.run(&wait);
    }

    fn dialog_answer(&self, action: &Action) -> Option<DialogAnswer> {
        let Action::Dialog { accept, value, .. } = action else { return None };
        Some(if *accept {
            DialogAnswer::Accept(value.as_deref().map(|text| self.value(text)))
        } else {
            DialogAnswer::Dismiss
        })
    }
}
