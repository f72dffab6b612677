//! The body of a test or method: each action, with the dialogs, pages and tabs that it waits for.

use super::language::{DialogAnswer, Language, Signals};
use super::probes::Probes;
use super::steps::Steps;
use crate::Script;
use crate::pages::{Method, Page, Plan};
use crate::signals::{ActionWithSignals, page_variable};
use crate::step::is_link_or_form;
use crate::waits::{self, Settled, Waits};
use reenact_model::Action;
use reenact_model::locator::Element;
use std::collections::BTreeSet;

fn steps<'a>(script: &'a Script<'a>, language: &'a dyn Language) -> Steps<'a> {
    Steps { script, language, out: language.writer(), page: page_variable(0), object: None, method: None }
}

pub fn test(script: &Script<'_>, plan: &Plan, language: &dyn Language, probes: Probes) -> String {
    let (mut steps, mut declared, mut started) = (steps(script, language), BTreeSet::new(), false);
    for (index, part) in plan.parts.iter().enumerate() {
        steps.page = page_variable(part.last.tab);
        steps.object = plan.page_of(part).map(|page| (page, language.page_object_name(&page.name, part.last.tab)));
        if let Some((page, object)) = steps.object.clone().filter(|(_, object)| !declared.contains(object)) {
            let instance = language.construct(&page.name.pascal(), &steps.page);
            steps.out.line(format!("\n{}", language.declare(&object, &instance)));
            declared.insert(object);
        }
        match plan.call_of(part).zip(steps.object.clone()) {
            Some(((method, values), (_, object))) => {
                let values: Vec<String> = values.iter().map(|value| language.value(value)).collect();
                steps.run(&format!("{object}.{}({})", language.name(&method.name), values.join(", ")));
            }
            None => steps.write(&part.last, probes),
        }
        if probes.checks_after(part, index + 1 == plan.parts.len()) {
            steps.run(&language.uses().call("expectAccessible", &page_variable(part.tab_after())));
        }
        if probes.fault && part.last.step.action == Action::Navigate && !std::mem::replace(&mut started, true) {
            steps.run("startFault()");
        }
    }
    steps.out.finish()
}

pub fn method(script: &Script<'_>, page: &Page, method: &Method, language: &dyn Language, probes: Probes) -> String {
    let own = language.receiver();
    let object = Some((page, own.to_owned()));
    let mut steps = Steps { page: format!("{own}.page"), object, method: Some(method), ..steps(script, language) };
    method.groups.iter().for_each(|group| steps.write(group, probes));
    steps.out.finish()
}

impl Steps<'_> {
    fn write(&mut self, group: &ActionWithSignals, probes: Probes) {
        if let Some(shown) = group.element_to_verify().filter(|_| self.script.options.verify) {
            self.run(&self.call(&self.language.expect(&self.locate(&shown)), "toBeVisible", &[]));
        }
        // Playwright waits for the page that a link or form loads if the next step has an element to wait for.
        // A script may load its page at any time, and the old one could have an element of the same name.
        let next = group.next.as_ref();
        let awaited = is_link_or_form(&group.step) && next.is_some_and(|next| next.element().is_some());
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
            self.call(&root, method, &[language.string(argument)])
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
