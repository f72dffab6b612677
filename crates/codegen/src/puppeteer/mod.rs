//! Puppeteer under Node's test runner: the file around the steps.

mod steps;

use super::javascript::{self, string};
use super::snippets;
use super::uses::Uses;
use super::writer::{Writer, joined};
use super::{Script, Translator, query};
use reenact_model::Step;

pub struct Puppeteer;

const IMPORTS: [(&str, &str); 5] = [
    ("assert", "import assert from 'node:assert/strict';"),
    ("path", "import path from 'node:path';"),
    ("test", "import { test } from 'node:test';"),
    ("sleep", "import { setTimeout as sleep } from 'node:timers/promises';"),
    ("puppeteer", "import puppeteer from 'puppeteer-core';"),
];

impl Translator for Puppeteer {
    fn suffix(&self) -> &'static str {
        ".test.mjs"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::write(script, &Uses::default())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (details, uses) = (&script.test.details, &Uses::default());
        let size = details.viewport.map(|size| format!("{{ width: {}, height: {} }}", size.width, size.height));
        let start = format!(
            "const browser = await {};\nt.after(() => {});\nconst [page] = await browser.pages();",
            uses.call("launch", &size.unwrap_or_default()),
            uses.call("shutDown", "browser")
        );
        let mut out = Writer::new("  ");
        out.line(format!("{}({}, async t => {{", uses.add("test"), string(&details.title)));
        out.indented(|out| {
            out.line(
                joined([javascript::variables(script, uses), start, steps::write(script, uses)], "\n\n").trim_end(),
            )
        });
        out.line("});");
        let test = out.finish();
        let code = [vec![test.as_str()], snippets::VARIABLES_JS.resolve(uses), snippets::PUPPETEER.resolve(uses)];
        let code = joined(code.concat(), "\n\n");
        let imports = joined(uses.select(&IMPORTS), "\n");
        let constants =
            javascript::base_url(script) + "\nconst timeout = 1000 * Number(process.env.STEP_TIMEOUT ?? 10);";
        joined([javascript::heading(script) + &imports, constants, code], "\n\n")
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        script.omission_warnings(false)
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        query::unsupported_reason(step)
    }
}
