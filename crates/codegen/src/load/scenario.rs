//! What k6's two kinds of script share: the load profile as options, and the environment.

use super::profile;
use crate::Script;
use crate::javascript::string;
use crate::snippets;
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::load::LoadProfile;

/// The function that `from_environment` calls for a variable without a default, and a blank line.
pub fn write_required(out: &mut Writer, uses: &Uses) {
    out.line(snippets::K6.get("required", uses));
    out.line("");
}

pub fn from_environment(name: &str, default: Option<&str>) -> String {
    default
        .map_or_else(|| format!("required({})", string(name)), |default| format!("__ENV.{name} ?? {}", string(default)))
}

fn executor(profile: &LoadProfile) -> Vec<String> {
    let (users, ramp_up) = (profile.users(), profile.ramp_up());
    let Some(duration) = profile.duration() else {
        return vec!["executor: 'per-vu-iterations'".into(), format!("vus: {users}"), "maxDuration: '24h'".into()];
    };
    let stages = |target: u64| {
        let stage = |seconds| format!("{{ duration: '{seconds}s', target: {target} }}");
        format!("stages: [{}, {}]", stage(ramp_up), stage(duration))
    };
    let Some(rate) = profile.arrival_rate() else {
        return match ramp_up {
            0 => vec!["executor: 'constant-vus'".into(), format!("vus: {users}"), format!("duration: '{duration}s'")],
            _ => vec!["executor: 'ramping-vus'".into(), "startVUs: 1".into(), stages(users.into())],
        };
    };
    // k6 takes whole numbers only.
    let units = [("1s", 1.0), ("1m", 60.0), ("1h", 3600.0)];
    let (unit, seconds) = units.into_iter().find(|(_, seconds)| (rate * seconds).fract() == 0.0).unwrap_or(units[2]);
    let rate = ((rate * seconds).round() as u64).max(1);
    let own = match ramp_up {
        0 => ["executor: 'constant-arrival-rate'".into(), format!("rate: {rate}"), format!("duration: '{duration}s'")],
        _ => ["executor: 'ramping-arrival-rate'".into(), "startRate: 0".into(), stages(rate)],
    };
    own.into_iter().chain([format!("timeUnit: '{unit}'"), format!("preAllocatedVUs: {users}")]).collect()
}

/// `flow_seconds` is about the longest that one flow takes, and `more` goes into the scenario.
pub fn options(out: &mut Writer, script: &Script<'_>, flow_seconds: u64, more: &[&str], thresholds: &[String]) {
    let (profile, details) = (profile(script), &script.test.details);
    let list = |out: &mut Writer, lines: Vec<String>| {
        out.indented(|out| lines.iter().for_each(|line| out.line(format!("{line},"))))
    };
    out.line("export const options = {");
    out.indented(|out| {
        out.line(format!(
            "tags: {{ test: {}, labels: {} }},",
            string(&details.title),
            string(&script.tags().join(" "))
        ));
        out.line("scenarios: {");
        out.indented(|out| {
            out.line("flow: {");
            let stop = format!("gracefulStop: '{}s'", flow_seconds + 30);
            list(
                out,
                executor(&profile)
                    .into_iter()
                    .chain([stop])
                    .chain(more.iter().map(|line| (*line).to_owned()))
                    .collect(),
            );
            out.line("},");
        });
        out.line("},\nthresholds: {");
        let kept_up = profile.arrival_rate().map(|_| "dropped_iterations: ['count==0']".to_owned());
        list(out, thresholds.iter().cloned().chain(["completed_flows: ['count>0']".into()]).chain(kept_up).collect());
        out.line("},");
    });
    out.line("};\n");
}
