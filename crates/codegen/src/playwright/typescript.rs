//! Playwright Test: the spec file, and a file for each page object.

use super::flow;
use super::language::{Language, TypeScript};
use super::probes::{Probes, fault_fixture};
use crate::javascript::{self, list, string};
use crate::pages::{Page, Plan};
use crate::snippets;
use crate::uses::Uses;
use crate::writer::{Writer, joined};
use crate::{File, PageWriter, Script, Translator};
use reenact_model::{Action, Step};

pub struct Playwright;

/// Playwright's own limit for a test, which a long recording outgrows.
const DEFAULT_TIMEOUT_SECONDS: usize = 30;

fn folder(script: &Script<'_>) -> String {
    format!("{}-pages", script.name())
}

fn module(page: &Page) -> String {
    page.name.kebab()
}

/// The import from `@playwright/test`. With `extends`, the file declares its own `test`, which has a fixture.
fn import(uses: &Uses, extends: bool) -> String {
    let test = if extends { "test as base" } else { "test" };
    let names =
        uses.select(&[("expect", "expect"), ("test", test), ("Locator", "type Locator"), ("Page", "type Page")]);
    format!("import {{ {} }} from '@playwright/test';", names.join(", "))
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
    let seconds = script.steps.len().saturating_mul(2 + extra);
    (seconds > DEFAULT_TIMEOUT_SECONDS)
        .then(|| format!("if (test.info().timeout) test.setTimeout(Math.max(test.info().timeout, {seconds}_000));"))
}

fn test(script: &Script<'_>, plan: &Plan, probes: Probes, uses: &Uses) -> String {
    let steps = flow::test(script, plan, &TypeScript(uses), probes);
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
    let at_once = probes.fault && !script.steps.iter().any(|(_, step)| step.action == Action::Navigate);
    let fault = at_once.then(|| "await startFault();".to_owned());
    let start = joined(
        [timeout(script, probes), Some(javascript::variables(script, uses)), folder, fault].iter().flatten(),
        "\n",
    );
    out.indented(|out| out.line(joined([start, steps], "\n\n").trim_end()));
    out.line("});");
    out.finish()
}

impl Translator for Playwright {
    fn suffix(&self) -> &'static str {
        ".spec.ts"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        flow::test(script, &Plan::new(script), &TypeScript(&Uses::default()), Probes::default())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (plan, probes, details) = (Plan::new(script), Probes::of(script), &script.test.details);
        let uses = &Uses::default();
        let test = test(script, &plan, probes, uses);
        let browser = snippets::PLAYWRIGHT.get("browserOptions", uses);
        let code = [snippets::PLAYWRIGHT.resolve(uses), snippets::VARIABLES_TS.resolve(uses), vec![&test]];
        let code = joined(code.concat(), "\n\n");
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
            uses.contains("path").then(|| "import path from 'node:path';".to_owned()),
        ];
        let imports = joined(imports.into_iter().flatten().chain(plan.pages.iter().map(page)), "\n");
        let viewport = details
            .viewport
            .map(|size| format!("test.use({{ viewport: {{ width: {}, height: {} }} }});\n", size.width, size.height));
        let fault = details.chaos_config.as_ref().map(fault_fixture).unwrap_or_default();
        joined([imports, javascript::base_url(script), fault, viewport.unwrap_or_default() + browser, code], "\n\n")
    }

    fn extra_files(&self, script: &Script<'_>) -> Vec<File> {
        Plan::new(script).pages.iter().map(|page| self.page(script, page).within(&folder(script))).collect()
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
        let language: &dyn Language = &TypeScript(uses);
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
