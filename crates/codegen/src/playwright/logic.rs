//! The steps that steer a run, keep its values or speak HTTP, as Playwright statements.

use super::language::{Block, Setting};
use super::steps::Steps;
use crate::flows::is_for_inner_flow;
use crate::signals::ActionWithSignals;
use reenact_model::json::as_text;
use reenact_model::place::List;
use reenact_model::step::{ApiRequest, Call, Exchange, If, Repeat, Script, Source, Store, rounds};
use reenact_model::variable::spelling::{Syntax, script_function};
use reenact_model::{Action, Step, variable};
use std::collections::BTreeSet;

impl Steps<'_> {
    /// Writes a block's heading and its body.
    pub fn block(&mut self, block: &Block<'_>, body: impl FnOnce(&mut Self)) {
        self.out.line(self.language.open(block));
        let start = self.out.indent();
        body(self);
        if self.out.length() == start {
            self.out.lines(self.language.nothing());
        }
        self.out.dedent();
    }

    pub fn close(&mut self, block: &Block<'_>) {
        self.out.lines(self.language.close(block));
    }

    pub fn closed_block(&mut self, block: &Block<'_>, body: impl FnOnce(&mut Self)) {
        self.block(block, body);
        self.close(block);
    }

    fn inner(&mut self, group: &ActionWithSignals, list: List) {
        self.list(self.script.list_in(group.number, list), group.tab);
    }

    /// As `action`, for the steps of this module.
    pub fn logic(&mut self, group: &ActionWithSignals, on: &str) -> Option<String> {
        match &group.step.action {
            // A dialog that it opens is answered beside it.
            Action::Script(script) if script.name.is_none() => return Some(self.script_call(script)),
            Action::Script(script) => self.assign(script.name.as_deref()?, &self.script_result(script)),
            Action::Call(call) => self.call_flow(call),
            Action::Store(store) => self.store(on, store),
            Action::If(branch) => self.branch(group, branch),
            Action::Repeat(repeat) => self.repeat(group, repeat),
            Action::Request(request) => self.request(group.number, &group.step, request),
            Action::Mock(exchange) => self.mock(&group.step, exchange),
            _ => {}
        }
        None
    }

    fn branch(&mut self, group: &ActionWithSignals, branch: &If) {
        self.block(&Block::If(&self.condition(&branch.condition.0)), |steps| steps.inner(group, List::Then));
        if !branch.otherwise.is_empty() {
            self.block(&Block::Else, |steps| steps.inner(group, List::Else));
        }
        self.close(&Block::Else);
    }

    fn repeat(&mut self, group: &ActionWithSignals, repeat: &Repeat) {
        let (language, round) = (self.language, format!("round{}", group.number));
        let times = repeat.times.as_ref().map(|times| {
            rounds(&times.to_string()).map_or_else(
                |_| language.helper("rounds", &[language.value(&times.to_string())]),
                |count| count.to_string(),
            )
        });
        let items = repeat.each.as_ref().map(|list| language.helper("items", &[language.json(list)]));
        let (item, condition) = (
            language.identifier(repeat.item.as_deref().unwrap_or_default()),
            repeat.condition.as_ref().map(|own| self.condition(&own.0)),
        );
        let endless = condition.as_ref().map(|_| language.helper("untilTheLimit", &[])).unwrap_or_default();
        let block = match (&times, &items) {
            (Some(count), _) => Block::Times { round: &round, count },
            (_, Some(items)) => Block::Each { item: &item, items, is_new: false },
            (None, None) => Block::Each { item: &round, items: &endless, is_new: true },
        };
        self.closed_block(&block, |steps| {
            if let Some(condition) = condition {
                steps.closed_block(&Block::If(&language.negated(&condition)), |steps| {
                    steps.out.line(language.end("break"))
                });
            }
            steps.inner(group, List::Body);
        });
    }

    fn call_flow(&mut self, call: &Call) {
        let (language, script) = (self.language, self.script);
        let Some(flow) = script.flows.get(&call.test) else { return };
        let (own, theirs) = (&script.variables, &flow.variables);
        let has = |name: &String| {
            own.stores.contains(name)
                || script.flow.is_some()
                    && own.inputs.iter().any(|input| input.name == *name && is_for_inner_flow(input, script.flow))
        };
        let passed =
            theirs.inputs.iter().filter(|input| !input.is_declared || has(&input.name)).map(|input| &input.name);
        // What it may not get to store must stay as it is.
        let names: BTreeSet<&String> =
            passed
                .chain(theirs.stores.difference(&theirs.surely_stores))
                .chain(call.with.keys().filter(|name| {
                    theirs.stores.contains(*name) || theirs.inputs.iter().any(|input| input.name == **name)
                }))
                .collect();
        let argument = |name: &String| {
            let given = call.with.get(name).cloned().unwrap_or_else(|| variable::reference(name).into());
            (
                language.identifier(name),
                if theirs.untyped.contains(name) { language.json(&given) } else { language.value(&as_text(&given)) },
            )
        };
        let function = language.name(&flow.function);
        let called = language.call_flow(
            language.uses().add(&function),
            &self.page,
            &names.into_iter().map(argument).collect::<Vec<_>>(),
        );
        let stored: Vec<String> = theirs.stores.iter().map(|name| language.identifier(name)).collect();
        self.out.line(if stored.is_empty() {
            language.statement(&called)
        } else {
            language.assign(&language.tuple(&stored), &language.awaited(&called))
        });
    }

    fn assign(&mut self, name: &str, value: &str) {
        self.out.line(self.language.assign(&self.language.identifier(name), value));
    }

    fn store(&mut self, on: &str, store: &Store) {
        let (language, page) = (self.language, self.page.clone());
        let pattern = store.pattern.as_ref().map(|pattern| language.pattern(pattern));
        let read = match store.from {
            Some(Source::Text) => language.helper("shownText", &[on.into()]),
            Some(Source::Value) => self.call(on, "inputValue", &[]),
            Some(Source::Attribute) => {
                self.call(on, "getAttribute", &[language.value(store.attribute.as_deref().unwrap_or_default())])
            }
            Some(Source::Url) => page.clone() + &language.getter("url"),
            Some(Source::Title) => self.call(&page, "title", &[]),
            Some(Source::Count) => {
                self.run(&language.helper("settled", &[page]));
                return self.assign(&store.name, &language.awaited(&self.call(on, "count", &[])));
            }
            None => {
                let value = language.json(store.value.as_ref().unwrap_or(&serde_json::Value::Null));
                let taken = |pattern| {
                    language.helper("take", &[language.helper("asText", std::slice::from_ref(&value)), pattern])
                };
                return self.assign(&store.name, &pattern.map_or(value.clone(), taken));
            }
        };
        let arguments: Vec<String> = [page, language.thunk(&read)].into_iter().chain(pattern).collect();
        self.assign(&store.name, &language.awaited(&language.helper("readPage", &arguments)));
    }

    fn script_call(&self, script: &Script) -> String {
        let (language, (function, names)) = (self.language, script_function(&script.value));
        let values = crate::javascript::list(names.iter().map(|name| language.variable(name, "")));
        language.helper("runScript", &[self.page.clone(), language.string(&function), values])
    }

    pub fn script_result(&self, script: &Script) -> String {
        self.language.awaited(&self.script_call(script))
    }

    fn exchange_options(&self, exchange: &Exchange, address: &str) -> Vec<Setting> {
        let (language, headers) = (self.language, exchange.all_headers());
        let header = |(_, value): (&String, &reenact_model::step::Scalar)| {
            language.text_for(&value.to_string(), Syntax::Text, address)
        };
        let options = [
            ("method", exchange.method().map(|method| language.string(&method))),
            (
                "headers",
                (!headers.is_empty())
                    .then(|| language.map(headers.iter().map(|entry| (entry.0.as_str(), header(entry))))),
            ),
            ("body", exchange.body().map(|body| language.text_for(&body.template, body.syntax, address))),
            ("status", exchange.status.map(|status| status.to_string())),
        ];
        options.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    fn request(&mut self, number: usize, step: &Step, request: &ApiRequest) {
        let language = self.language;
        let mut address = language.address(step.path.as_deref().unwrap_or_default());
        if step.names_in_values().iter().any(|name| name.starts_with("$cookie")) {
            let name = format!("address{number}");
            self.out.line(language.declare(&name, &std::mem::replace(&mut address, name.clone())));
        }
        let sent = language.helper_with(
            "send",
            &[self.page.clone(), address.clone()],
            &self.exchange_options(&request.exchange, &address),
        );
        if request.store.is_empty() {
            return self.run(&sent);
        }
        let answer = format!("answer{number}");
        self.out.line(language.declare(&answer, &language.awaited(&sent)));
        for (name, pointer) in &request.store {
            self.assign(name, &language.helper("valueAt", &[answer.clone(), language.string(pointer)]));
        }
    }

    fn mock(&mut self, step: &Step, exchange: &Exchange) {
        let (language, path) = (self.language, step.path.as_deref().unwrap_or_default());
        let address = if path.starts_with('*') { language.text(path, Syntax::Address) } else { language.address(path) };
        self.run(&language.helper_with("mock", &[self.page.clone(), address], &self.exchange_options(exchange, "")));
    }
}
