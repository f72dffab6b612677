//! All that is inside a test's or a flow's function: its variables, emulation and handlers around its steps.

use super::flow::steps;
use super::language::{Block, Language, Scope};
use super::probes::Probes;
use super::steps::Steps;
use crate::Script;
use crate::flows::is_for_inner_flow;
use crate::pages::Plan;
use crate::writer::joined;
use reenact_model::place::List;
use reenact_model::step::AssertionType;
use reenact_model::test::{PageErrors, Viewport};
use reenact_model::variable::{self, spelling::Syntax};
use reenact_model::{Action, Step, Test};
use std::collections::BTreeSet;

pub fn scope(script: &Script<'_>) -> Scope {
    Scope { untyped: script.variables.untyped.clone(), is_flow: script.flow.is_some() }
}

/// Whether any step of the test or its flows is of some kind.
pub fn has_anywhere(script: &Script<'_>, is_meant: impl Fn(&Step) -> bool) -> bool {
    let root = script.root;
    [root]
        .into_iter()
        .chain(root.details.flows.values())
        .flat_map(Test::placed_steps)
        .flat_map(|(_, step)| [step].into_iter().chain(step.action.condition()))
        .any(&is_meant)
        || [root]
            .into_iter()
            .chain(root.details.flows.values())
            .flat_map(|test| &test.details.assertions)
            .any(|own| is_meant(&own.as_step()))
}

/// The options of the browser context, by their TypeScript names.
pub fn context_options(script: &Script<'_>, language: &dyn Language) -> Vec<super::language::Setting> {
    let (details, emulation) = (&script.test.details, script.test.details.emulate.clone().unwrap_or_default());
    let size = details.viewport.or(emulation.mobile.then_some(reenact_model::emulation::PHONE));
    let options = [
        ("viewport", size.map(|Viewport { width, height }| language.size(width, height))),
        ("locale", emulation.locale.map(|locale| language.string(&locale))),
        ("timezoneId", emulation.timezone.map(|zone| language.string(&zone))),
        ("colorScheme", emulation.color_scheme.map(|scheme| language.string(scheme.name()))),
    ];
    let phone = ["isMobile", "hasTouch"].into_iter().filter(|_| emulation.mobile).map(|option| language.enable(option));
    options.into_iter().filter_map(|(name, value)| Some((name, value?))).chain(phone).collect()
}

/// The variables that a flow's callers may give.
pub fn parameters(script: &Script<'_>) -> BTreeSet<String> {
    script
        .variables
        .inputs
        .iter()
        .map(|input| input.name.clone())
        .chain(script.variables.stores.iter().cloned())
        .collect()
}

fn variables(script: &Script<'_>, language: &dyn Language) -> String {
    let (own, declared) = (&script.variables, &script.test.details.variables);
    let read: Vec<String> = match script.flow {
        None if script.flows.is_empty() && own.stores.is_empty() && script.test.details.emulate.is_none() => {
            script.names_read()
        }
        flow => {
            own.inputs.iter().filter(|input| !is_for_inner_flow(input, flow)).map(|input| input.name.clone()).collect()
        }
    };
    let from_outside = |name: &String| {
        let default = declared.get(name).filter(|own| !own.secret).and_then(|own| own.default.as_deref());
        let default = default.map(|default| language.value(&variable::as_text(default, variable::is_name)));
        language.environment(name, default.as_deref(), script.root.is_secret(name))
    };
    let line = |name: &String| {
        let (identifier, value) = (language.identifier(name), read.contains(name).then(|| from_outside(name)));
        match (script.flow, value) {
            (Some(_), value) => language.parameter(&identifier, value.as_deref(), own.untyped.contains(name)),
            (None, Some(value)) if !own.stores.contains(name) => Some(language.declare(&identifier, &value)),
            (None, value) => Some(language.declare_untyped(&identifier, value.as_deref())),
        }
    };
    let others = if script.flow.is_some() { parameters(script) } else { own.stores.clone() };
    joined(read.iter().chain(others.iter().filter(|name| !read.contains(name))).filter_map(line), "\n")
}

impl Steps<'_> {
    /// What must be in place before the variables are read.
    fn start(&mut self) {
        let (language, details, page) = (self.language, &self.script.test.details, ["page".to_owned()]);
        self.out.lines(details.skip.as_ref().map(|reason| language.skip(reason)));
        let needs_watch = |step: &Step| match &step.action {
            Action::If(_) | Action::Repeat(_) | Action::Store(_) => true,
            Action::Assert(assertion) => assertion.kind == AssertionType::Download,
            _ => step.options.optional,
        };
        if details.page_errors == Some(PageErrors::Fail) || has_anywhere(self.script, needs_watch) {
            self.out.line(language.end(&language.helper("runOf", &page)));
        }
        if self.script.has_teardown() {
            self.limit_steps(None);
        }
        if let Some(start) = details.emulate.as_ref().and_then(|emulation| emulation.clock_start()) {
            self.run(&language.helper("startClock", &["page".into(), start.whole_ms().to_string()]));
        }
    }

    fn add_headers(&mut self) {
        let (language, Some(emulation)) =
            (self.language, self.script.test.details.emulate.as_ref().filter(|own| own.sends_headers()))
        else {
            return;
        };
        let own = emulation
            .headers
            .iter()
            .map(|(name, value)| (name.as_str(), language.text(&value.to_string(), Syntax::Text)));
        let login = emulation.basic_auth.iter().map(|login| {
            (
                "Authorization",
                language.helper("basicAuth", &[language.value(&login.username), language.value(&login.password)]),
            )
        });
        self.run(&language.helper("addHeaders", &["page".into(), language.base_url(), language.map(own.chain(login))]));
    }

    fn add_handlers(&mut self) {
        let (language, script) = (self.language, self.script);
        for (at, handler) in script.test.details.handlers.iter().enumerate() {
            let stored = handler.steps.iter().flat_map(Step::with_nested).flat_map(|step| step.action.stores());
            let stored: Vec<String> = stored.map(|name| language.identifier(name)).collect();
            let (name, locator) = (format!("handler{}", at + 1), language.locate("page", &handler.when));
            let block = Block::Handler { name: &name, locator: &locator, stored: &stored };
            self.closed_block(&block, |steps| steps.list(script.section(List::Handler(at)), 0));
        }
    }

    /// A request that cleans up is left out if the test failed before it had stored what that needs.
    fn tear_down(&mut self) {
        let (language, script) = (self.language, self.script);
        let unset = |step: &Step| {
            let needed = step.names_in_values().into_iter().filter(|name| script.variables.stores.contains(name));
            needed
                .filter(|_| matches!(step.action, Action::Request(_)))
                .map(|name| language.identifier(&name))
                .collect::<BTreeSet<_>>()
        };
        self.page = "page".into();
        for run in script.section(List::Teardown).chunk_by(|(_, a), (_, b)| unset(a) == unset(b)) {
            match run.first().map(|(_, step)| unset(step)).filter(|names| !names.is_empty()) {
                Some(names) => {
                    self.closed_block(&Block::If(&language.are_set(&Vec::from_iter(names))), |steps| steps.list(run, 0))
                }
                None => self.list(run, 0),
            }
        }
    }

    fn finish(&mut self) {
        let (language, script, page) = (self.language, self.script, ["page".to_owned()]);
        if script.flow.is_some() {
            for handler in &script.test.details.handlers {
                self.run(&self.call("page", "removeLocatorHandler", &[language.locate("page", &handler.when)]));
            }
            let stored: Vec<String> = script.variables.stores.iter().map(|name| language.identifier(name)).collect();
            return self
                .out
                .lines((!stored.is_empty()).then(|| language.end(&format!("return {}", language.tuple(&stored)))));
        }
        if script.test.details.page_errors == Some(PageErrors::Fail) {
            self.out.line(language.end(&language.helper("expectNoExceptions", &page)));
        }
        if has_anywhere(script, |step| matches!(&step.action, Action::Assert(assertion) if assertion.soft)) {
            self.out.lines(language.report_soft_failures());
        }
    }
}

/// The lines before the steps, and then the steps.
pub fn write<'a>(
    script: &'a Script<'a>,
    plan: &'a Plan,
    language: &'a dyn Language,
    probes: Probes,
) -> (String, String) {
    let (mut head, mut rest) = (steps(script, language), steps(script, language));
    let play = |steps: &mut Steps<'a>| {
        steps.list(script.section(List::Setup), 0);
        steps.own(plan, probes);
    };
    if script.flow.is_none() {
        head.start();
        rest.add_headers();
    }
    rest.add_handlers();
    if script.section(List::Teardown).is_empty() {
        play(&mut rest);
    } else {
        rest.block(&Block::Try, play);
        rest.closed_block(&Block::Finally, Steps::tear_down);
    }
    rest.finish();
    (joined([head.out.finish(), variables(script, language)], "\n"), rest.out.finish())
}
