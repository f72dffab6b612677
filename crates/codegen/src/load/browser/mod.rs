//! k6's browser module: the steps, in a Chromium for each user.

mod steps;

use super::scenario::{self, from_environment};
use super::{profile, profile_warning};
use crate::javascript::{heading, identifier, string};
use crate::snippets;
use crate::step::in_closed_root;
use crate::writer::{Writer, joined};
use crate::{Script, Translator};
use reenact_model::step::UploadRoute;
use reenact_model::{Action, Step};

pub struct K6Browser;

const FRAMED: &str = "k6 can miss a click in a frame from another site, and go on. Assert what such a click does.";

impl Translator for K6Browser {
    fn suffix(&self) -> &'static str {
        ".k6-browser.js"
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        let profile = profile_warning(script);
        let is_framed = |(_, step): &(usize, Step)| step.target.as_ref().is_some_and(|on| !on.frames.is_empty());
        let framed = script.steps.iter().any(is_framed).then(|| FRAMED.to_owned());
        profile.into_iter().chain(framed).chain(script.omission_warnings(false)).collect()
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::write(script).out.finish()
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (body, profile, parameters, mut out) =
            (steps::write(script), profile(script), script.parameters(), Writer::new("  "));
        let functions = [snippets::VARIABLES_JS.resolve(&body.uses), snippets::K6_BROWSER.resolve(&body.uses)].concat();
        out.line(heading(script).trim_end());
        if body.uses.contains("check") {
            out.line("import { check } from 'k6';");
        }
        out.line("import { browser } from 'k6/browser';");
        if !body.files.is_empty() {
            out.line("import encoding from 'k6/encoding';");
        }
        out.line("import { Counter, Rate } from 'k6/metrics';\n");
        let thresholds = [
            format!("browser_http_req_duration: ['p(95)<={}']", profile.p95_ms()),
            format!("failed_flows: ['rate<={}']", profile.max_error_rate()),
        ];
        scenario::options(
            &mut out,
            script,
            2 * script.steps.len() as u64,
            &["options: { browser: { type: 'chromium' } }"],
            &thresholds,
        );
        if parameters.iter().any(|parameter| parameter.default.is_none()) {
            scenario::write_required(&mut out, &body.uses);
        }
        out.line(format!("const baseURL = (__ENV.BASE_URL ?? {}).replace(/\\/$/, '');", string(script.base_url())));
        out.line("const timeout = 1000 * Number(__ENV.STEP_TIMEOUT ?? 10);");
        for parameter in &parameters {
            out.line(format!(
                "const {} = {};",
                identifier(&parameter.name),
                from_environment(&parameter.name, parameter.default)
            ));
        }
        if !body.files.is_empty() {
            let paths: Vec<String> = body.files.iter().map(|path| string(&format!("./{path}"))).collect();
            out.line(format!("const files = [{}].map(path => encoding.b64encode(open(path, 'b')));", paths.join(", ")));
        }
        out.line(
            "const completedFlows = new Counter('completed_flows');\nconst failedFlows = new Rate('failed_flows');\n",
        );
        let steps = body.out.finish();
        out.line("export default async function () {");
        out.indented(|out| {
            let size = script.test.details.viewport;
            let size = size.map(|size| format!("{{ viewport: {{ width: {}, height: {} }} }}", size.width, size.height));
            out.line(format!("const context = await browser.newContext({});", size.unwrap_or_default()));
            out.line("let failed = true;\ntry {");
            out.indented(|out| {
                out.line("const page = await context.newPage();\npage.setDefaultTimeout(timeout);");
                out.line(steps.trim_end());
                out.line("completedFlows.add(1);\nfailed = false;");
            });
            out.line("} finally {\n  failedFlows.add(failed);\n  await context.close();\n}");
        });
        out.line("}");
        joined([out.finish().as_str()].into_iter().chain(functions), "\n\n")
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        if in_closed_root(step) {
            return Some("k6 cannot reach into a closed shadow root");
        }
        if let Some(reason) = crate::step::beyond_plain_input(step).or(crate::step::needs_label_first(step)) {
            return Some(reason);
        }
        match &step.action {
            Action::Dialog { accept: true, .. } => Some("k6 dismisses every dialog"),
            Action::Wheel { .. } => Some("k6 has no mouse wheel"),
            Action::Upload { through: UploadRoute::Chooser | UploadRoute::Drop, .. } => {
                Some("k6 uploads only through a file input")
            }
            Action::Navigate
            | Action::Back
            | Action::Forward
            | Action::Reload
            | Action::Click(_)
            | Action::Input { .. }
            | Action::Select { .. }
            | Action::Check { .. }
            | Action::Press { .. }
            | Action::Hover
            | Action::Scroll { .. }
            | Action::Drag(_)
            | Action::Upload { .. }
            | Action::Dialog { .. }
            | Action::Tab { .. }
            | Action::Wait { .. }
            | Action::Assert(_)
            | Action::Keyword(_)
            | Action::Unsupported { .. }
            | reenact_model::logic_actions!() => None,
        }
    }
}
