//! Puppeteer under Node's test runner: the file around the steps.

mod functions;
mod steps;

use super::javascript::{self, string};
use super::prelude::{self, joined, mentions};
use super::writer::Writer;
use super::{Script, Translator, query};
use reenact_model::Step;

pub struct Puppeteer;

const IMPORTS: [(&str, &str); 5] = [
    ("assert.", "import assert from 'node:assert/strict';"),
    ("path.", "import path from 'node:path';"),
    ("test(", "import { test } from 'node:test';"),
    ("sleep(", "import { setTimeout as sleep } from 'node:timers/promises';"),
    ("puppeteer.", "import puppeteer from 'puppeteer-core';"),
];

impl Translator for Puppeteer {
    fn suffix(&self) -> &'static str {
        ".test.mjs"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::write(script)
    }

    fn file(&self, script: &Script<'_>) -> String {
        let details = &script.test.details;
        let size = details.viewport.map(|size| format!("{{ width: {}, height: {} }}", size.width, size.height));
        let start = format!(
            "const browser = await launch({});\nt.after(() => shutDown(browser));\nconst [page] = await browser.pages();",
            size.unwrap_or_default()
        );
        let mut out = Writer::new("  ");
        out.line(format!("test({}, async t => {{", string(&details.title)));
        out.indented(|out| {
            out.line(joined([javascript::variables(script), start, self.steps(script)], "\n\n").trim_end())
        });
        out.line("});");
        let test = out.finish();
        let value_functions = javascript::value_functions(&test, false);
        let code =
            joined([test.as_str(), &value_functions].into_iter().chain(prelude::used(functions::ALL, &test)), "\n\n");
        let imports = joined(IMPORTS.iter().filter(|(marker, _)| mentions(&code, marker)).map(|(_, line)| line), "\n");
        let constants =
            javascript::base_url(script) + "\nconst timeout = 1000 * Number(process.env.STEP_TIMEOUT ?? 10);";
        joined([javascript::heading(script) + &imports, constants, code], "\n\n")
    }

    fn remarks(&self, script: &Script<'_>) -> Vec<String> {
        script.left_out(false)
    }

    fn cannot(&self, step: &Step) -> Option<&'static str> {
        query::cannot(step)
    }
}
