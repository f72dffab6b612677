//! A Chaos Toolkit experiment, with the two Playwright tests that it runs: one plain, and one under the fault.

use crate::javascript::string;
use crate::snippets;
use crate::uses::Uses;
use crate::{File, Script, Translator, export_as};
use reenact_model::chaos::{ChaosConfig, Fault};
use reenact_model::format::{Format, Options};
use reenact_model::{Step, Test};
use serde_json::{Value, json};

pub struct ChaosToolkit;

/// The script that runs the tests. It keeps the outcome under the fault for a probe, since Chaos Toolkit goes on when
/// an action of the method fails, and judges by the steady state alone.
fn runner(script: &Script<'_>) -> File {
    let [imports, commands] = ["imports", "commands"].map(|name| snippets::CHAOS_RUNNER.get(name, &Uses::default()));
    let heading = "// Runs the Playwright tests of the experiment beside it.";
    let name = string(&script.name());
    File::text(runner_name(script), format!("{heading}\n{imports}\n\nconst name = {name};\n{commands}\n"))
}

fn config(test: &Test) -> ChaosConfig {
    test.details.chaos_config.clone().unwrap_or_default()
}

fn fault(config: &ChaosConfig) -> String {
    match config.fault_type {
        Fault::Latency => format!("requests delayed by {} ms", config.latency_ms()),
        Fault::Error => format!("requests answered with {}", config.status()),
        Fault::Drop => "connections dropped".into(),
        Fault::Offline => "no network".into(),
        Fault::Cpu => format!("the CPU {} times slower", config.cpu_rate()),
    }
}

/// The runner's file name is the only text from the test in an activity. As a slug, it has no `${...}` for Chaos
/// Toolkit to replace.
fn runner_name(script: &Script<'_>) -> String {
    script.name() + ".chaos.mjs"
}

/// A probe that raises an error on failure. A process probe would only be out of tolerance, and an experiment on an
/// app that was broken from the start would end as "completed".
fn probe(script: &Script<'_>, name: &str, command: &str) -> Value {
    let arguments = json!({ "args": ["node", runner_name(script), command] });
    let provider = json!({ "type": "python", "module": "subprocess", "func": "check_call", "arguments": arguments });
    json!({ "type": "probe", "name": name, "tolerance": 0, "provider": provider })
}

fn method(script: &Script<'_>) -> Value {
    let name = format!("Run the Playwright test with {}", fault(&config(script.test)));
    let provider = json!({ "type": "process", "path": "node", "arguments": [runner_name(script), "fault"] });
    json!([{ "type": "action", "name": name, "provider": provider }])
}

/// JSON in ASCII, since Chaos Toolkit reads the file in the system's encoding.
fn ascii(value: &Value) -> String {
    let text = serde_json::to_string_pretty(value).unwrap_or_default() + "\n";
    let spell = |unit: u16| {
        u8::try_from(unit).ok().filter(u8::is_ascii).map_or(format!("\\u{unit:04x}"), |c| char::from(c).into())
    };
    text.encode_utf16().map(spell).collect()
}

impl Translator for ChaosToolkit {
    fn suffix(&self) -> &'static str {
        ".experiment.json"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        ascii(&method(script))
    }

    fn file(&self, script: &Script<'_>) -> String {
        let details = &script.test.details;
        let title = details.shown_title();
        let claim = format!("The flow still works with {}.", fault(&config(script.test)));
        let probes = [
            probe(script, "The Playwright test has not failed under the fault", "coped"),
            probe(script, "The Playwright test passes without the fault", "steady"),
        ];
        ascii(&json!({
            "title": title,
            "description": details.intent.as_ref().filter(|intent| !intent.is_empty()).unwrap_or(&claim),
            "tags": script.tags(),
            "steady-state-hypothesis": { "title": claim, "probes": probes },
            "method": method(script),
            "rollbacks": [],
        }))
    }

    fn takes_format_2(&self) -> bool {
        true
    }

    fn skips(&self) -> bool {
        true
    }

    fn extra_files(&self, script: &Script<'_>) -> Vec<File> {
        let options = Options { page_objects: false, ..script.options.clone() };
        let spec = |name, chaos_config| {
            let mut test = script.test.clone();
            test.details.chaos_config = chaos_config;
            // A chaos test with no fault of its own would get the default one.
            if test.details.chaos_config.is_none() {
                test.details.test_type = reenact_model::test::TestType::Functional;
            }
            export_as(name, &test, Format::Playwright, &options).files
        };
        let mut files = vec![runner(script)];
        // The plain test's uploads are this export's own.
        files.extend(spec(script.name(), None).into_iter().filter(|file| file.encoding.is_none()));
        let faulty = spec(script.name() + ".fault", Some(config(script.test)));
        files.extend(faulty.into_iter().filter(|file| !file.is_shared() || file.encoding.is_some()));
        files
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        let default =
            || format!("The test has no fault, so the experiment runs it with {}.", fault(&config(script.test)));
        script
            .test
            .details
            .chaos_config
            .is_none()
            .then(default)
            .into_iter()
            .chain(script.omission_warnings(true))
            .collect()
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        crate::translator(Format::Playwright).unsupported_reason(step)
    }
}
