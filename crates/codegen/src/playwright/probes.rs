//! What a chaos or accessibility test does in addition to its steps, in TypeScript.

use crate::Script;
use crate::javascript::{list, string};
use crate::pages::Part;
use crate::writer::Writer;
use reenact_model::Action;
use reenact_model::chaos::{ChaosConfig, Fault};
use reenact_model::step::TabMove;
use reenact_model::test::TestType;

#[derive(Clone, Copy, Default)]
pub struct Probes {
    pub fault: bool,
    pub accessibility: bool,
}

impl Probes {
    pub fn of(script: &Script<'_>) -> Self {
        let details = &script.test.details;
        Self { fault: details.chaos_config.is_some(), accessibility: details.test_type == TestType::Accessibility }
    }

    /// Whether axe runs after this part: it reaches a page, or ends the test on one.
    pub fn checks_after(self, part: &Part, is_last: bool) -> bool {
        let group = &part.last;
        let reaches = match group.step.action {
            Action::Navigate | Action::Back | Action::Forward | Action::Reload => true,
            Action::Tab { value: TabMove::Switch, .. } => true,
            Action::Tab { value: TabMove::Close, tab } if tab == group.tab => return false,
            Action::Click(_)
            | Action::Input { .. }
            | Action::Select { .. }
            | Action::Check { .. }
            | Action::Press { .. }
            | Action::Hover
            | Action::Scroll { .. }
            | Action::Wheel { .. }
            | Action::Drag(_)
            | Action::Upload { .. }
            | Action::Dialog { .. }
            | Action::Tab { .. }
            | Action::Wait { .. }
            | Action::Assert(_)
            | Action::Keyword(_)
            | Action::Unsupported { .. }
            | reenact_model::logic_actions!() => group.leads_to().is_some() && !group.precedes_closing(),
        };
        self.accessibility && (reaches || is_last)
    }
}

/// A target as a regular expression's source.
fn pattern(target: &str) -> String {
    let escape = |c: char| match c {
        '*' => ".*".to_owned(),
        c if "\\^$.|?+()[]{}".contains(c) => format!("\\{c}"),
        c => c.to_string(),
    };
    target.chars().map(escape).collect()
}

/// A fault through `page.route`: its setup, the code that starts it, and the call that stops it.
fn routing(config: &ChaosConfig, handler: &str) -> [String; 3] {
    let (targets, is_target) = match config.targets.as_slice() {
        [] => (String::new(), "['fetch', 'xhr'].includes(route.request().resourceType())"),
        targets => (
            format!(
                "const targets = {};",
                list(targets.iter().map(|one| format!("new RegExp({})", string(&pattern(one)))))
            ),
            "targets.some(target => target.test(route.request().url()))",
        ),
    };
    let start = format!(
        "await page.route('**/*', async route => {{\n  if (!{is_target}) return route.fallback();\n  {handler}\n}});"
    );
    [targets, start, "page.unrouteAll({ behavior: 'ignoreErrors' })".to_owned()]
}

/// The same three parts for a fault through CDP. Playwright's own `setOffline` would affect every tab.
fn emulating(method: &str, on: &str, off: &str) -> [String; 3] {
    let send = |settings| format!("session.send('{method}', {{ {settings} }})");
    let enable = if method.starts_with("Network") { "await session.send('Network.enable');\n" } else { "" };
    [
        "const session = await page.context().newCDPSession(page);".into(),
        format!("{enable}await {};", send(on)),
        send(off),
    ]
}

/// The `startFault` fixture. It is one because Playwright tears those down however the test ends.
pub fn fault_fixture(config: &ChaosConfig) -> String {
    let network = |offline| format!("offline: {offline}, latency: 0, downloadThroughput: -1, uploadThroughput: -1");
    let [setup, start, stop] = match config.fault_type {
        Fault::Latency => {
            let wait = format!("await new Promise(resolve => setTimeout(resolve, {}));", config.latency_ms());
            routing(config, &format!("{wait}\n  await route.fallback();"))
        }
        Fault::Error => routing(config, &format!("await route.fulfill({{ status: {} }});", config.status())),
        Fault::Drop => routing(config, "await route.abort('connectionreset');"),
        Fault::Offline if !config.targets.is_empty() => routing(config, "await route.abort('internetdisconnected');"),
        Fault::Offline => emulating("Network.emulateNetworkConditions", &network(true), &network(false)),
        Fault::Cpu => emulating("Emulation.setCPUThrottlingRate", &format!("rate: {}", config.cpu_rate()), "rate: 1"),
    };
    // A timer that is any longer fires at once.
    let duration_ms = config.duration.map(|seconds| (seconds * 1000.0).round().clamp(0.0, i32::MAX.into()));
    let mut out = Writer::new("  ");
    out.line(
        "const test = base.extend<{ startFault: () => Promise<void> }>({\n  startFault: async ({ page }, use) => {",
    );
    out.indented(|out| {
        out.indented(|out| {
            setup.lines().for_each(|line| out.line(line));
            out.line(format!("const lift = async (): Promise<unknown> => page.isClosed() || {stop};"));
            duration_ms.iter().for_each(|_| out.line("let timer: NodeJS.Timeout | undefined;"));
            out.line("await use(async () => {");
            out.indented(|out| {
                out.line(&start);
                duration_ms.iter().for_each(|ms| out.line(format!("timer = setTimeout(lift, {ms});")));
            });
            out.line("});");
            duration_ms.iter().for_each(|_| out.line("clearTimeout(timer);"));
            out.line("await lift();");
        });
    });
    out.line("  },\n});");
    out.finish()
}
