//! Playwright Test: the spec file, and a file for each page object.

use super::flow;
use super::language::Language::TypeScript;
use super::probes::{EXPECT_ACCESSIBLE, Probes, fault_fixture};
use crate::javascript::{self, list, string};
use crate::pages::{Page, Plan};
use crate::prelude::{self, Definition, joined, mentions};
use crate::writer::Writer;
use crate::{File, PageWriter, Script, Translator};
use reenact_model::{Action, Step};

pub struct Playwright;

/// Playwright's own limit for a test, which a long recording outgrows.
const DEFAULT_TIMEOUT_SECONDS: usize = 30;

const DEFINITIONS: [Definition; 2] = [
    (
        "required(",
        "\
function required(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`Set the environment variable ${name}.`);
  return value;
}",
    ),
    ("expectAccessible(", EXPECT_ACCESSIBLE),
];

const BROWSER: &str = "\
if (process.env.CHROME) test.use({ launchOptions: { executablePath: process.env.CHROME } });
if (process.env.HEADLESS) test.use({ headless: !/^(0|false|no)$/i.test(process.env.HEADLESS) });";

fn folder(script: &Script<'_>) -> String {
    format!("{}-pages", script.name())
}

fn module(page: &Page) -> String {
    page.name.kebab()
}

fn import(code: &str, own: &[&str]) -> String {
    let expect = ["expect(", "expect.soft("].iter().any(|call| mentions(code, call)).then_some("expect");
    let types = [(": Locator;", "type Locator"), ("page: Page", "type Page")].into_iter();
    let types = types.filter(|(marker, _)| code.contains(marker)).map(|(_, name)| name);
    let names: Vec<&str> = expect.into_iter().chain(own.iter().copied()).chain(types).collect();
    format!("import {{ {} }} from '@playwright/test';", names.join(", "))
}

/// Tags, and the rest of the metadata as annotations.
fn details(script: &Script<'_>) -> String {
    let tag = |tag: &String| string(&format!("@{}", tag.trim_start_matches('@')));
    let tags = if let [only] = script.tags().as_slice() { tag(only) } else { list(script.tags().iter().map(tag)) };
    let annotation = |(name, value): (&str, String)| {
        format!("    {{ type: {}, description: {} }},\n", string(&name.to_lowercase()), string(&value))
    };
    let rest = script.facts().into_iter().filter(|(name, _)| !matches!(*name, "Type" | "Tags"));
    match rest.map(annotation).collect::<String>() {
        none if none.is_empty() => format!("{{ tag: {tags} }}"),
        annotations => format!("{{\n  tag: {tags},\n  annotation: [\n{annotations}  ],\n}}"),
    }
}

/// The time that the test may take, if that is more than Playwright would give it.
fn timeout(script: &Script<'_>, probes: Probes) -> Option<String> {
    let latency = script.test.details.chaos_config.as_ref().map_or(0, |config| config.latency_ms().div_ceil(1000));
    let extra = usize::from(script.options.demo) + 3 * usize::from(probes.accessibility) + latency as usize;
    let seconds = script.steps.len().saturating_mul(2 + extra);
    (seconds > DEFAULT_TIMEOUT_SECONDS).then(|| format!("test.setTimeout({seconds}_000);"))
}

fn test(script: &Script<'_>, plan: &Plan, probes: Probes) -> String {
    let mut out = Writer::new("  ");
    let fixtures = if probes.fault { "page, startFault" } else { "page" };
    out.line(format!(
        "test({}, {}, async ({{ {fixtures} }}) => {{",
        string(&script.test.details.title),
        details(script)
    ));
    let folder = (!script.uploads().is_empty()).then(|| "const folder = path.dirname(test.info().file);".to_owned());
    // With no page to wait for, the fault is there from the start.
    let at_once = probes.fault && !script.steps.iter().any(|(_, step)| step.action == Action::Navigate);
    let fault = at_once.then(|| "await startFault();".to_owned());
    let start =
        joined([timeout(script, probes), Some(javascript::variables(script)), folder, fault].iter().flatten(), "\n");
    out.indented(|out| out.line(joined([start, flow::test(script, plan, TypeScript, probes)], "\n\n").trim_end()));
    out.line("});");
    out.finish()
}

impl Translator for Playwright {
    fn suffix(&self) -> &'static str {
        ".spec.ts"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        flow::test(script, &Plan::new(script), TypeScript, Probes::default())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (plan, probes, details) = (Plan::new(script), Probes::of(script), &script.test.details);
        let test = test(script, &plan, probes);
        let functions = javascript::value_functions(&test, true);
        let code = joined(prelude::used(&DEFINITIONS, &test).into_iter().chain([functions.as_str(), &test]), "\n\n");
        let page = |page: &Page| {
            format!(
                "import {{ {} }} from {};",
                page.name.pascal(),
                string(&format!("./{}/{}", folder(script), module(page)))
            )
        };
        let imports = [
            probes.accessibility.then(|| "import { AxeBuilder } from '@axe-core/playwright';".to_owned()),
            Some(import(&code, &[if probes.fault { "test as base" } else { "test" }])),
            (!script.uploads().is_empty()).then(|| "import path from 'node:path';".to_owned()),
        ];
        let imports = joined(imports.into_iter().flatten().chain(plan.pages.iter().map(page)), "\n");
        let viewport = details
            .viewport
            .map(|size| format!("test.use({{ viewport: {{ width: {}, height: {} }} }});\n", size.width, size.height));
        let fault = details.chaos_config.as_ref().map(fault_fixture).unwrap_or_default();
        joined([imports, javascript::base_url(script), fault, viewport.unwrap_or_default() + BROWSER, code], "\n\n")
    }

    fn beside(&self, script: &Script<'_>) -> Vec<File> {
        Plan::new(script).pages.iter().map(|page| self.page(script, page).within(&folder(script))).collect()
    }

    fn remarks(&self, script: &Script<'_>) -> Vec<String> {
        script.left_out(!script.options.steps_only)
    }

    fn cannot(&self, step: &Step) -> Option<&'static str> {
        super::cannot(step)
    }
}

impl PageWriter for Playwright {
    fn page(&self, script: &Script<'_>, page: &Page) -> File {
        let mut out = Writer::new("  ");
        out.line(format!("export class {} {{", page.name.pascal()));
        out.indented(|out| {
            out.line("readonly page: Page;");
            page.members.iter().for_each(|(name, _)| out.line(format!("readonly {}: Locator;", name.camel())));
            out.line("\nconstructor(page: Page) {\n  this.page = page;");
            for (name, element) in &page.members {
                out.line(format!("  this.{} = {};", name.camel(), TypeScript.locate("page", element)));
            }
            out.line("}");
            for method in &page.methods {
                let parameters: Vec<_> = method.parameters.iter().map(|one| one.name.camel() + ": string").collect();
                out.line(format!("\nasync {}({}): Promise<void> {{", method.name.camel(), parameters.join(", ")));
                out.indented(|out| {
                    out.line(flow::method(script, page, method, TypeScript, Probes::of(script)).trim_end())
                });
                out.line("}");
            }
        });
        out.line("}");
        let class = out.finish();
        let base = if class.contains("`${baseURL}") { javascript::base_url(script) } else { String::new() };
        File::text(format!("{}.ts", module(page)), joined([import(&class, &[]), base, class], "\n\n"))
    }
}
