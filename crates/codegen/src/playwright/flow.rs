//! The body of a test or method: each action, with the dialogs, pages and tabs that it waits for.

use super::language::Language;
use super::probes::Probes;
use super::steps::Steps;
use crate::Script;
use crate::moves::{ActionWithSignals, is_link_or_form, page_variable};
use crate::pages::{Method, Page, Plan};
use crate::writer::Writer;
use reenact_model::{Action, Step};
use std::collections::BTreeSet;

fn steps<'a>(script: &'a Script<'a>, language: Language) -> Steps<'a> {
    let out = Writer::new(language.either("  ", "    "));
    Steps { script, language, out, page: page_variable(0), object: None, method: None }
}

pub fn test(script: &Script<'_>, plan: &Plan, language: Language, probes: Probes) -> String {
    let (mut steps, mut declared, mut started) = (steps(script, language), BTreeSet::new(), false);
    for (index, part) in plan.parts.iter().enumerate() {
        steps.page = page_variable(part.last.tab);
        steps.object = plan.page_of(part).map(|page| {
            let tab = if part.last.tab == 0 { String::new() } else { format!("_in_{}", steps.page) };
            (
                page,
                language.name(&page.name)
                    + &language.either(tab.replace("_in_page", "InTab"), tab.replace("page", "tab")),
            )
        });
        if let Some((page, object)) = steps.object.clone().filter(|(_, object)| !declared.contains(object)) {
            let made = format!("{}{}({})", language.either("new ", ""), page.name.pascal(), steps.page);
            steps.out.line(format!("\n{}", language.declare(&object, &made)));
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
            steps.run(&format!("expectAccessible({})", page_variable(part.tab_after())));
        }
        if probes.fault && part.last.step.action == Action::Navigate && !std::mem::replace(&mut started, true) {
            steps.run("startFault()");
        }
    }
    steps.out.finish()
}

pub fn method(script: &Script<'_>, page: &Page, method: &Method, language: Language, probes: Probes) -> String {
    let own = language.either("this", "self");
    let object = Some((page, own.to_owned()));
    let mut steps = Steps { page: format!("{own}.page"), object, method: Some(method), ..steps(script, language) };
    method.moves.iter().for_each(|made| steps.write(made, probes));
    steps.out.finish()
}

impl Steps<'_> {
    fn write(&mut self, made: &ActionWithSignals, probes: Probes) {
        if let Some(shown) = made.shown().filter(|_| self.script.options.verify) {
            self.run(&self.call(&format!("expect({})", self.locate(&shown)), "toBeVisible", &[]));
        }
        // Playwright waits for the page that a link or form loads if the next step has an element to wait for.
        // A script may load its page at any time, and the old one could have an element of the same name.
        let next = made.next.as_ref();
        let awaited = is_link_or_form(&made.step) && next.is_some_and(|next| next.element().is_some());
        let leaves_tab = next.is_some_and(|next| matches!(next.action, Action::Tab { .. }));
        let needless = if probes.accessibility { made.precedes_closing() } else { awaited || leaves_tab };
        let loads = made.leads_to().is_some() && !needless;
        let answers: Vec<&Step> = made.steps().filter(|step| matches!(step.action, Action::Dialog { .. })).collect();
        let action = self.action(made);
        match self.language {
            Language::TypeScript => self.await_all(made.opens(), loads, &answers, action),
            Language::Python => self.with_all(made.opens(), loads, &answers, action),
        }
        if self.script.options.demo {
            self.run(self.language.either("new Promise(resolve => setTimeout(resolve, 1000))", "time.sleep(1)"));
        }
    }

    fn await_all(&mut self, opens: Option<u32>, loads: bool, answers: &[&Step], action: Option<String>) {
        let page = &self.page;
        let answer = |later: Option<String>, step: &&Step| {
            let answer = match &step.action {
                Action::Dialog { accept: true, value, .. } => {
                    format!("dialog.accept({})", value.as_deref().map(|text| self.value(text)).unwrap_or_default())
                }
                _ => "dialog.dismiss()".to_owned(),
            };
            let answer = later.map_or(answer.clone(), |later| format!("Promise.all([{later}, {answer}])"));
            Some(format!("{page}.waitForEvent('dialog').then(dialog => {answer})"))
        };
        let tab = opens.map(|_| format!("{page}.context().waitForEvent('page')"));
        let load = loads.then(|| format!("{page}.waitForEvent('load')"));
        let promises: Vec<_> =
            [tab, load, answers.iter().rev().fold(None, answer), action].into_iter().flatten().collect();
        match promises.as_slice() {
            [] => {}
            [only] if opens.is_none() => self.run(only),
            _ => {
                let receiver = opens.map(|tab| format!("const [{}] = ", page_variable(tab))).unwrap_or_default();
                self.out.line(format!("{receiver}await Promise.all(["));
                self.out.indented(|out| promises.iter().for_each(|promise| out.line(format!("{promise},"))));
                self.out.line("]);");
            }
        }
    }

    fn with_all(&mut self, opens: Option<u32>, loads: bool, answers: &[&Step], action: Option<String>) {
        let page = &self.page;
        let answer = |step: &&Step| match &step.action {
            Action::Dialog { accept: true, value: Some(text), .. } => self.value(text),
            action => crate::python::flag(matches!(action, Action::Dialog { accept: true, .. })).to_owned(),
        };
        let answers = answers.iter().map(answer).collect::<Vec<_>>().join(", ");
        let waits = [
            opens.map(|_| format!("{page}.context.expect_page() as opened")),
            loads.then(|| format!("{page}.expect_event(\"load\")")),
            (!answers.is_empty()).then(|| format!("answering({page}, {answers})")),
        ];
        let waits = waits.into_iter().flatten().collect::<Vec<_>>().join(", ");
        if waits.is_empty() {
            return action.iter().for_each(|action| self.out.line(action));
        }
        self.out.line(format!("with {waits}:"));
        self.out.indented(|out| out.line(action.as_deref().unwrap_or("pass")));
        opens.iter().for_each(|tab| self.out.line(format!("{} = opened.value", page_variable(*tab))));
    }
}
