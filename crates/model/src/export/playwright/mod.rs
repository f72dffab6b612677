//! Playwright Test, in TypeScript: the file around the steps.

mod locator;
mod steps;

use super::javascript::{identifier, string};
use super::script::in_closed_root;
use super::writer::Writer;
use super::{Script, Translator};
use crate::step::UploadRoute;
use crate::{Action, Step};

pub struct Playwright;

/// Playwright's own limit for a test, which a long recording outgrows.
const DEFAULT_TIMEOUT_SECONDS: usize = 30;

const REQUIRED: &str = "\
function required(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`Set the environment variable ${name}.`);
  return value;
}
";

impl Translator for Playwright {
    fn suffix(&self) -> &'static str {
        ".spec.ts"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::write(script).code
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (body, details, parameters) = (steps::write(script), &script.test.details, script.parameters());
        let mut out = Writer::new("  ");
        out.line(format!("import {{ {}test }} from '@playwright/test';", if body.expects { "expect, " } else { "" }));
        if !script.uploads().is_empty() {
            out.line("import path from 'node:path';");
        }
        if script.steps.iter().any(|(_, step)| matches!(step.action, Action::Upload { through: UploadRoute::Drop, .. }))
        {
            out.line("import { readFileSync } from 'node:fs';");
        }
        out.line(format!(
            "\nconst baseURL = (process.env.BASE_URL ?? {}).replace(/\\/$/, '');\n",
            string(script.base_url())
        ));
        if let Some(size) = details.viewport {
            out.line(format!("test.use({{ viewport: {{ width: {}, height: {} }} }});", size.width, size.height));
        }
        out.line("if (process.env.CHROME) test.use({ launchOptions: { executablePath: process.env.CHROME } });");
        out.line("if (process.env.HEADLESS) test.use({ headless: !/^(0|false|no)$/i.test(process.env.HEADLESS) });\n");
        if parameters.iter().any(|parameter| parameter.default.is_none()) {
            out.line(REQUIRED);
        }
        let tags: Vec<String> =
            script.tags().iter().map(|tag| string(&format!("@{}", tag.trim_start_matches('@')))).collect();
        let tags = if let [only] = tags.as_slice() { only.clone() } else { format!("[{}]", tags.join(", ")) };
        let intent = details.intent.as_deref().map(string);
        let intent = intent.map(|intent| format!(", annotation: {{ type: 'intent', description: {intent} }}"));
        let fixtures = if body.uses_context { "page, context" } else { "page" };
        let title = string(&details.title);
        out.line(format!(
            "test({title}, {{ tag: {tags}{} }}, async ({{ {fixtures} }}) => {{",
            intent.unwrap_or_default()
        ));
        out.indented(|out| {
            let seconds = script.steps.len() * if script.options.demo { 3 } else { 2 };
            if seconds > DEFAULT_TIMEOUT_SECONDS {
                out.line(format!("test.setTimeout({seconds}_000);"));
            }
            for parameter in &parameters {
                let value = match parameter.default {
                    Some(default) => format!("process.env.{} ?? {}", parameter.name, string(default)),
                    None => format!("required({})", string(&parameter.name)),
                };
                out.line(format!("const {} = {value};", identifier(&parameter.name)));
            }
            if !script.uploads().is_empty() {
                out.line("const folder = path.dirname(test.info().file);");
            }
            if !parameters.is_empty() {
                out.line("");
            }
            out.line(body.code.trim_end());
        });
        out.line("});");
        out.finish()
    }

    fn cannot(&self, step: &Step) -> Option<&'static str> {
        in_closed_root(step).then_some("Playwright cannot reach into a closed shadow root")
    }
}
