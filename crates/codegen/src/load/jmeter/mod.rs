//! A JMeter 5 plan. JMeter has no thresholds, reads no environment and exits with 0 whatever happened, so the plan
//! does those in Groovy.

mod requests;
mod xml;

use super::{Flow, profile};
use crate::{Script, Translator};
use reenact_model::load::LoadProfile;
use xml::{collection, flag, groovy, groovy_string, node, number, part, text};

pub struct JMeter;

const NO_TRAFFIC: &str =
    "This test has no captured requests, which JMeter needs. Record it again with the capture of requests turned on.";

const FAIL: &str = "\
def fail = { reason ->
  log.error(reason)
  System.err.println(reason)
  if (org.apache.jmeter.JMeter.isNonGUI()) System.exit(1)
  SampleResult.setStopTestNow(true)
}
SampleResult.setIgnore()
";

const COUNT: &str = "\
def results = props.get('load.results')
if (sampleResult instanceof org.apache.jmeter.protocol.http.sampler.HTTPSampleResult) {
  results.times.add(sampleResult.time)
  if (!sampleResult.successful) results.errors.incrementAndGet()
  def failed = sampleResult.assertionResults.findAll { it.failure }*.name
  if (failed && !failed.contains('Status')) results.extractions.incrementAndGet()
}";

/// In BeanShell, which compiles nothing. JMeter's Groovy cannot read the classes of a newer Java than it knows. Each
/// thread then dies at its first script, and JMeter exits with 0.
const GUARD: &str = "\
SampleResult.setIgnore();
try {
  new javax.script.ScriptEngineManager().getEngineByName(\"groovy\").eval(\"new java.util.concurrent.atomic.AtomicLong()\");
} catch (Throwable failure) {
  String reason = \"The plan's Groovy does not run on Java \" + System.getProperty(\"java.version\") + \". Run JMeter 5 on Java 17 or 21.\";
  log.error(reason, failure);
  System.err.println(reason);
  if (org.apache.jmeter.JMeter.isNonGUI()) System.exit(1);
  SampleResult.setStopTestNow(true);
}";

fn failing(name: &str, reason: &str) -> String {
    groovy("JSR223Sampler", name, &format!("{FAIL}fail({})", groovy_string(reason)))
}

fn group(class: &str, name: &str, profile: &LoadProfile, children: &[String]) -> String {
    let loops = [
        flag("LoopController.continue_forever", false),
        number("LoopController.loops", profile.duration().map_or(1, |_| -1)),
    ];
    let properties = [
        number("ThreadGroup.num_threads", profile.users()),
        number("ThreadGroup.ramp_time", profile.ramp_up()),
        flag("ThreadGroup.scheduler", profile.duration().is_some()),
        number("ThreadGroup.duration", profile.duration().unwrap_or(0).saturating_add(profile.ramp_up())),
        flag("ThreadGroup.same_user_on_next_iteration", false),
        text("ThreadGroup.on_sample_error", if class == "SetupThreadGroup" { "continue" } else { "startnextloop" }),
        part("ThreadGroup.main_controller", "LoopController", &loops),
    ];
    node([class, &format!("{class}Gui")], name, &properties, children)
}

fn set_up(flow: &Flow<'_>) -> String {
    let entry = |(name, default): &(String, Option<String>)| {
        let default = default.as_deref().map_or("null".into(), groovy_string);
        let end = if flow.is_base_url(name) { r".replaceAll('/\\z', '')" } else { "" };
        format!("  '{name}': read('{name}', {default}){end},\n")
    };
    let script = format!(
        "{FAIL}def read = {{ name, fallback ->
  def value = [props.get(name), System.getenv(name), fallback].find {{ it != null }}
  value != null ? value : fail('Set the environment variable ' + name + '.')
}}
props.put('load.variables', [\n{}])
def counter = {{ new java.util.concurrent.atomic.AtomicLong() }}
props.put('load.results', [times: [].asSynchronized(), errors: counter(), extractions: counter(), flows: counter()])",
        flow.environment.iter().map(entry).collect::<String>()
    );
    let guard = [text("scriptLanguage", "beanshell"), text("script", GUARD)];
    group(
        "SetupThreadGroup",
        "Before",
        &LoadProfile::default(),
        &[
            node(["JSR223Sampler", "TestBeanGUI"], "Check that Groovy runs", &guard, &[]),
            groovy("JSR223Sampler", "Read the environment", &script),
        ],
    )
}

fn thresholds(profile: &LoadProfile) -> String {
    let (p95, rate) = (profile.p95_ms(), profile.max_error_rate());
    let script = format!(
        "{FAIL}def results = props.get('load.results')
def times = results.times.toSorted()
def p95 = times ? times[(int) Math.ceil(times.size() * 0.95) - 1] : 0
def crossed = []
if (p95 > {p95}) crossed << 'One request in twenty took ' + p95 + ' ms or more, over the threshold of {p95} ms.'
if (results.errors.get() > times.size() * {rate}) crossed << results.errors.get() + ' of ' + times.size() + ' requests failed.'
if (results.extractions.get() > 0) crossed << results.extractions.get() + ' responses lacked a value to extract.'
if (results.flows.get() == 0) crossed << 'No flow came to its end.'
if (crossed) fail(crossed.join(' '))"
    );
    group(
        "PostThreadGroup",
        "After",
        &LoadProfile::default(),
        &[groovy("JSR223Sampler", "Check the thresholds", &script)],
    )
}

/// A step of each flow that is no request, and is left out of the results.
fn unreported(name: &str, script: &str) -> String {
    groovy("JSR223Sampler", name, &format!("SampleResult.setIgnore()\n{script}"))
}

/// Holds each flow back until its turn at the arrival rate.
fn pacing(per_second: f64) -> String {
    let properties = [number("throughput", per_second * 60.0), "<intProp name=\"calcMode\">4</intProp>".into()];
    let timer = node(["ConstantThroughputTimer", "TestBeanGUI"], "Arrival rate", &properties, &[]);
    let pause = [
        number("ActionProcessor.action", 1),
        number("ActionProcessor.target", 0),
        number("ActionProcessor.duration", 0),
    ];
    node(["TestAction", "TestActionGui"], "Wait for a turn", &pause, &[timer])
}

impl Translator for JMeter {
    fn suffix(&self) -> &'static str {
        ".jmx"
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        if script.test.details.traffic.is_empty() { vec![NO_TRAFFIC.into()] } else { Flow::new(script).warnings() }
    }

    fn steps(&self, script: &Script<'_>) -> String {
        let flow = Flow::new(script);
        let samplers: Vec<String> = flow.requests.iter().map(|request| requests::sampler(&flow, request)).collect();
        (if samplers.is_empty() { failing("No requests", NO_TRAFFIC) } else { samplers.join("\n") }) + "\n"
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (profile, details) = (profile(script), &script.test.details);
        let cookies = [collection("CookieManager.cookies", &[]), flag("CookieManager.clearEachIteration", true)];
        let mut flow = vec![node(["CookieManager", "CookiePanel"], "A new session for each flow", &cookies, &[])];
        flow.extend(profile.arrival_rate().map(pacing));
        flow.extend([
            unreported("Set the variables", "vars.putAll(props.get('load.variables'))"),
            self.steps(script).trim_end().to_owned(),
            unreported("Count the flow", "props.get('load.results').flows.incrementAndGet()"),
            groovy("JSR223Listener", "Count for the thresholds", COUNT),
        ]);
        let about = script.metadata().into_iter().map(|(name, value)| format!("{name}: {value}"));
        let properties = [
            text("TestPlan.comments", about.collect::<Vec<_>>().join("\n").as_str()),
            flag("TestPlan.tearDown_on_shutdown", true),
            part("TestPlan.user_defined_variables", "Arguments", &[collection("Arguments.arguments", &[])]),
        ];
        let groups = [set_up(&Flow::new(script)), group("ThreadGroup", "Users", &profile, &flow), thresholds(&profile)];
        xml::document(node(["TestPlan", "TestPlanGui"], &details.title, &properties, &groups))
    }
}
