//! Playwright Test: the spec file, and a file for each page object.

use super::language::{Language, Scope, TypeScript};
use super::probes::{Probes, fault_fixture};
use super::{body, flow};
use crate::flows::{self, Flow};
use crate::javascript::{self, list, string};
use crate::pages::{Page, Plan};
use crate::snippets;
use crate::uses::Uses;
use crate::writer::{Writer, joined};
use crate::{File, PageWriter, Script, Translator};
use reenact_model::{Action, Step, Test};

pub struct Playwright;

/// Playwright's own limit for a test, which a long recording outgrows.
const DEFAULT_TIMEOUT_SECONDS: usize = 30;
/// What a loop adds to that. Its rounds are not always known.
const LOOP_SECONDS: usize = 300;

fn folder(script: &Script<'_>) -> String {
    format!("{}-pages", script.name())
}

fn module(page: &Page) -> String {
    page.name.kebab()
}

/// The import from `@playwright/test`. With `extends`, the file declares its own `test`, which has a fixture.
fn import(uses: &Uses, extends: bool) -> String {
    let test = if extends { "test as base" } else { "test" };
    let types =
        ["BrowserContext", "Download", "Locator", "Page", "Request"].into_iter().filter(|name| uses.contains(name));
    let values = uses.select(&[("expect", "expect"), ("test", test)]).into_iter().map(str::to_owned);
    let names: Vec<String> = values.chain(types.map(|name| format!("type {name}"))).collect();
    format!("import {{ {} }} from '@playwright/test';", names.join(", "))
}

/// The imports of Node's modules, and of the flows in `folder` that a script calls.
fn other_imports(script: &Script<'_>, folder: &str, uses: &Uses) -> Vec<String> {
    let node = uses.select(&[
        ("readFile", "import { readFile } from 'node:fs/promises';"),
        ("path", "import path from 'node:path';"),
    ]);
    let flow = |flow: &Flow<'_>| {
        format!("import {{ {} }} from {};", flow.function.camel(), string(&format!("{folder}/{}", flow.module.kebab())))
    };
    node.into_iter().map(str::to_owned).chain(script.called_flows().into_iter().map(flow)).collect()
}

/// The snippets that `code` needs, and then that.
fn with_snippets(code: &str, uses: &Uses) -> String {
    let snippets =
        [snippets::PLAYWRIGHT, snippets::VARIABLES_TS, snippets::PLAYWRIGHT_RUN].map(|file| file.resolve(uses));
    joined(snippets.concat().into_iter().chain([code]), "\n\n")
}

/// Tags, and the rest of the metadata as annotations.
fn details(script: &Script<'_>) -> String {
    let tag = |tag: &String| string(&format!("@{}", tag.trim_start_matches('@')));
    let tags = if let [only] = script.tags().as_slice() { tag(only) } else { list(script.tags().iter().map(tag)) };
    let annotation = |(name, value): (&str, String)| {
        format!("    {{ type: {}, description: {} }},\n", string(&name.to_lowercase()), string(&value))
    };
    let rest = script.metadata().into_iter().filter(|(name, _)| !matches!(*name, "Type" | "Tags"));
    match rest.map(annotation).collect::<String>() {
        none if none.is_empty() => format!("{{ tag: {tags} }}"),
        annotations => format!("{{\n  tag: {tags},\n  annotation: [\n{annotations}  ],\n}}"),
    }
}

/// The time that the test may take, if that is more than Playwright would give it. A longer limit, or none, stays.
fn timeout(script: &Script<'_>, probes: Probes) -> Option<String> {
    let latency = script.test.details.chaos_config.as_ref().map_or(0, |config| config.latency_ms().div_ceil(1000));
    let extra = usize::from(script.options.demo) + 3 * usize::from(probes.accessibility) + latency as usize;
    let all = [script.root].into_iter().chain(script.root.details.flows.values()).flat_map(Test::placed_steps);
    let others = all.filter(|(_, step)| !step.disabled).map(|(place, step)| {
        let is_counted = script.flows.is_empty() && place.in_steps().is_some();
        let own = step.options.timeout_ms.map_or(0, |ms| ms.div_ceil(1000) as usize);
        own + if matches!(step.action, Action::Repeat(_)) { LOOP_SECONDS } else { 2 * usize::from(!is_counted) }
    });
    let failure = if script.has_teardown() { DEFAULT_TIMEOUT_SECONDS } else { 0 };
    let seconds = script.steps.len().saturating_mul(2 + extra) + others.sum::<usize>() + failure;
    (seconds > DEFAULT_TIMEOUT_SECONDS)
        .then(|| format!("if (test.info().timeout) test.setTimeout(Math.max(test.info().timeout, {seconds}_000));"))
}

fn test(script: &Script<'_>, plan: &Plan, probes: Probes, uses: &Uses) -> String {
    let (head, steps) = body::write(script, plan, &TypeScript(uses, body::scope(script)), probes);
    let mut out = Writer::new("  ");
    let fixtures = if probes.fault { "page, startFault" } else { "page" };
    out.line(format!(
        "{}({}, {}, async ({{ {fixtures} }}) => {{",
        uses.add("test"),
        string(&script.test.details.title),
        details(script)
    ));
    let folder = uses.contains("folder").then(|| "const folder = path.dirname(test.info().file);".to_owned());
    // With no page to wait for, the fault is there from the start.
    let at_once =
        probes.fault && !script.steps.iter().any(|(_, step)| matches!(step.action, Action::Navigate | Action::Call(_)));
    let fault = at_once.then(|| "await startFault();".to_owned());
    let start = joined([timeout(script, probes), Some(head), folder, fault].iter().flatten(), "\n");
    out.indented(|out| out.line(joined([start, steps], "\n\n").trim_end()));
    out.line("});");
    out.finish()
}

impl Translator for Playwright {
    fn suffix(&self) -> &'static str {
        ".spec.ts"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        body::write(script, &Plan::new(script), &TypeScript(&Uses::default(), body::scope(script)), Probes::default()).1
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (plan, probes, details) = (Plan::new(script), Probes::of(script), &script.test.details);
        let uses = &Uses::default();
        let test = test(script, &plan, probes, uses);
        let browser = snippets::PLAYWRIGHT.get("browserOptions", uses);
        let code = with_snippets(&test, uses);
        let page = |page: &Page| {
            format!(
                "import {{ {} }} from {};",
                page.name.pascal(),
                string(&format!("./{}/{}", folder(script), module(page)))
            )
        };
        let imports = [
            probes.accessibility.then(|| "import { AxeBuilder } from '@axe-core/playwright';".to_owned()),
            Some(import(uses, probes.fault)),
        ];
        let imports = joined(
            imports
                .into_iter()
                .flatten()
                .chain(other_imports(script, &format!("./{}", flows::FOLDER), uses))
                .chain(plan.pages.iter().map(page)),
            "\n",
        );
        let options = body::context_options(script, &TypeScript(uses, Scope::default()));
        let viewport = (!options.is_empty())
            .then(|| format!("test{};\n", TypeScript(uses, Scope::default()).call("use", &[], &options)));
        let fault = details.chaos_config.as_ref().map(fault_fixture).unwrap_or_default();
        joined([imports, javascript::base_url(script), fault, viewport.unwrap_or_default() + browser, code], "\n\n")
    }

    fn extra_files(&self, script: &Script<'_>) -> Vec<File> {
        Plan::new(script).pages.iter().map(|page| self.page(script, page).within(&folder(script))).collect()
    }

    fn takes_format_2(&self) -> bool {
        true
    }

    fn calls_flows(&self) -> bool {
        true
    }

    fn skips(&self) -> bool {
        true
    }

    fn flow_file(&self, script: &Script<'_>, flow: &Flow<'_>) -> Option<File> {
        let (plan, uses) = (Plan::new(script), &Uses::default());
        let language: &dyn Language = &TypeScript(uses, body::scope(script));
        let (head, steps) = body::write(script, &plan, language, Probes::default());
        let field = |name: &String| {
            format!(
                "{}?: {}",
                language.identifier(name),
                if flow.variables.untyped.contains(name) { "unknown" } else { "string" }
            )
        };
        let fields: Vec<String> = body::parameters(script).iter().map(field).collect();
        let given =
            if fields.is_empty() { String::new() } else { format!(", given: {} = {{}}", javascript::object(&fields)) };
        let result = ["void", "unknown"].get(flow.variables.stores.len()).unwrap_or(&"unknown[]");
        let folder = uses.contains("folder").then(|| {
            format!("const folder = path.join(path.dirname({}.info().file), '{}');", uses.add("test"), flows::FOLDER)
        });
        let mut out = Writer::new("  ");
        out.line(language.comment(&flow.test.details.title));
        out.line(format!(
            "export async function {}(page: {}{given}): Promise<{result}> {{",
            flow.function.camel(),
            uses.add("Page")
        ));
        out.indented(|out| out.line(joined([head + &folder.unwrap_or_default(), steps], "\n\n").trim_end()));
        out.line("}");
        let code = with_snippets(&out.finish(), uses);
        let imports = joined([import(uses, false)].into_iter().chain(other_imports(script, ".", uses)), "\n");
        let base = if uses.contains("baseURL") { javascript::base_url(script) } else { String::new() };
        Some(File::text(format!("{}.ts", flow.module.kebab()), joined([imports, base, code], "\n\n")))
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        script.omission_warnings(!script.options.steps_only)
    }

    fn waits_for_effects(&self) -> bool {
        true
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        super::unsupported_reason(step)
    }
}

impl PageWriter for Playwright {
    fn page(&self, script: &Script<'_>, page: &Page) -> File {
        let uses = &Uses::default();
        let language: &dyn Language = &TypeScript(uses, Scope::default());
        let mut out = Writer::new("  ");
        out.line(format!("export class {} {{", page.name.pascal()));
        out.indented(|out| {
            out.line(format!("readonly page: {};", uses.add("Page")));
            for (name, _) in &page.members {
                out.line(format!("readonly {}: {};", name.camel(), uses.add("Locator")));
            }
            out.line("\nconstructor(page: Page) {\n  this.page = page;");
            for (name, element) in &page.members {
                out.line(format!("  this.{} = {};", name.camel(), language.locate("page", element)));
            }
            out.line("}");
            for method in &page.methods {
                let parameters: Vec<_> = method.parameters.iter().map(|one| one.name.camel() + ": string").collect();
                out.line(format!("\nasync {}({}): Promise<void> {{", method.name.camel(), parameters.join(", ")));
                out.indented(|out| {
                    out.line(flow::method(script, page, method, language, Probes::of(script)).trim_end())
                });
                out.line("}");
            }
        });
        out.line("}");
        let class = out.finish();
        let base = if uses.contains("baseURL") { javascript::base_url(script) } else { String::new() };
        File::text(format!("{}.ts", module(page)), joined([import(uses, false), base, class], "\n\n"))
    }
}
